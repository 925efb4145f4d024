// Making elements. A string always becomes a text node, so no name from a file is ever read as HTML.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") {
      for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    } else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

/** An element, from a tag with any classes, such as "div.seat.away". Falsy children are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...present(classes));
  return fill(element, attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace an element's children. The focus moves to the new element with the same `data-focus`. */
export function redraw(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.focus;
  parent.replaceChildren(...present(children));
  if (focused) parent.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus();
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", "data-focus": label, onclick, ...attributes }, label);
}

/** Buttons of which one is pressed. */
export function switches(label, names, chosen, choose) {
  const one = (name, index) => button(name, () => choose(index), { "aria-pressed": index === chosen });
  return h("div.switches", { role: "group", "aria-label": label }, names.map(one));
}

export function figures(headings, rows) {
  const row = (tag, cells) => h("tr", {}, cells.map((cell) => h(tag, {}, cell)));
  return h("table", {}, h("thead", {}, row("th", headings)), h("tbody", {}, rows.map((r) => row("td", r))));
}

export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;

export function signed(number, digits = 2) {
  const size = Math.abs(number).toFixed(digits);
  return (Number(size) ? (number < 0 ? "−" : "+") : "") + size;
}
