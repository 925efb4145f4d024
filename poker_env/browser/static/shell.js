// What every page has: its data, its header, the theme, the keys, its address, and requests to its server.

import { button, h } from "poker/dom.js";

export function pageData() {
  const packed = Uint8Array.from(atob(document.getElementById("data").textContent), (c) => c.charCodeAt(0));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** The server's reply. If there is none, `lost` is set, and `problem` says so. */
export async function ask(route, form = {}) {
  try {
    return await (await fetch(route, { method: "POST", body: new URLSearchParams(form) })).json();
  } catch {
    return { lost: true, problem: "The server does not answer. Is the poker command still running?" };
  }
}

/** Inside a notebook, a page may have neither storage nor an address of its own. */
function ifAllowed(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export const address = () => ifAllowed(() => decodeURIComponent(location.hash.slice(1))) ?? "";

export function setAddress(text, { keepOld = false } = {}) {
  ifAllowed(() => history[keepOld ? "pushState" : "replaceState"](null, "", `#${text}`));
}

function setTheme(theme) {
  document.documentElement.style.colorScheme = theme ?? "";
  if (theme) ifAllowed(() => localStorage.setItem("poker-env theme", theme));
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((document.documentElement.style.colorScheme || system) === "dark" ? "light" : "dark");
}

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space" };

/** `keys` are rows of the keys, what they do in words, and a function of the key's place in that row. */
function listen(element, keys) {
  element.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const isTyping = target.matches("input[type=text], select") ||
      (target.matches("input") && /^(Arrow|Home|End|Page)/.test(key));
    const isPressing = target.matches("button") && (key === "Enter" || key === " ");
    const isTaken = event.defaultPrevented || (target.closest("dialog") ?? document) !== element;
    if (isTyping || isPressing || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    for (const [names, , act] of keys) {
      const place = names.findIndex((name) => name.toLowerCase() === key.toLowerCase());
      if (place < 0) continue;
      event.preventDefault();
      if (!event.repeat || key.startsWith("Arrow")) act(place);
    }
  });
}

/** Show a window over the page, with keys of its own. */
export function dialog(title, content, keys = []) {
  const heading = h("div.heading", {}, h("h2", {}, title), button("Close", () => box.close()));
  const box = h(
    "dialog",
    { tabindex: -1, "aria-label": title, onclose: () => box.remove() },
    heading,
    content,
  );
  listen(box, keys);
  document.body.append(box);
  box.showModal();
  box.focus();
  return box;
}

function showKeys(keys) {
  const caps = (names) => (names.length > 4 ? [`${names[0]} to ${names.at(-1)}`] : names);
  const row = ([names, meaning]) => [
    h("dt", {}, caps(names).map((name) => h("kbd", {}, KEY_NAMES[name] ?? name))),
    h("dd", {}, meaning),
  ];
  dialog("Keys", h("dl.keys", {}, keys.map(row), row([["Tab"], "Move to the next control"])));
}

export function openPage({ name, about, tools = [], keys }, main) {
  const all = [...keys, [["T"], "Light or dark", switchTheme], [["?"], "These keys", () => showKeys(all)]];
  listen(document, all);
  setTheme(ifAllowed(() => localStorage.getItem("poker-env theme")));
  document.title = `${name} · poker-env`;
  const controls = [
    ...tools,
    button("Theme", switchTheme),
    button("Keys", () => showKeys(all), { id: "keys" }),
  ];
  const brand = h("h1", {}, h("span.brand", {}, "♠\ufe0e poker-env"), name);
  document.body.append(h("header", {}, brand, h("p", {}, about), h("nav", {}, controls)), main);
}
