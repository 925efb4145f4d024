// The controls of the person's turn: buttons, a slider, and a size that can be typed.

import { button, h } from "poker/dom.js";

const chips = (total) => total.toLocaleString("en");

/** `act` is given the words that would be typed in a terminal. The server reads them, and checks them. */
export function turnControls(turn, act) {
  const [low, high] = turn.bounds;
  const size = h("input", {
    type: "text",
    "aria-label": "Size",
    autocomplete: "off",
    oninput: () => follow(size.value),
  });
  const slider = h("input", {
    type: "range",
    "aria-label": "Total",
    min: low,
    max: high,
    oninput: () => setSize(+slider.value),
  });
  const foldButton = button("Fold", fold, { id: "fold" });
  const raiseButton = button("", raise, { id: "raise", "data-focus": "raise" });
  const stayButton = turn.stay && button(turn.stay, stay, { id: "stay", "data-focus": "stay" });
  let mustConfirm = turn.free;

  function follow(text) {
    const total = /^\d+$/.test(text) ? Number(text) : undefined;
    if (total) slider.value = total;
    const words = total === turn.allIn ? "All-in" : turn.raise;
    raiseButton.textContent = `${words} ${total ? chips(total) : text}`;
  }

  function setSize(total) {
    size.value = total;
    follow(size.value);
  }

  function fold() {
    if (!mustConfirm) return act("fold");
    mustConfirm = false;
    foldButton.textContent = "Fold anyway?";
  }

  function stay() {
    if (turn.stay) act("call");
  }

  function raise() {
    if (turn.raise) act(`raise ${size.value}`);
  }

  function typeSize() {
    size.focus();
    size.select();
  }

  size.addEventListener("keydown", ({ key, repeat }) => {
    if (key === "Enter" && !repeat) raise();
    if (key === "Escape") size.blur();
  });
  setSize(low);
  const presets = turn.sizes.map(([name, total]) =>
    button(name, () => setSize(total), { title: chips(total) })
  );
  const element = h(
    "div.turn",
    {},
    low < high && h("div.sizing", {}, h("div.presets", {}, presets), slider, size),
    h("div.moves", {}, foldButton, stayButton, turn.raise && raiseButton),
    h("p.note", {}, turn.odds),
  );
  return { element, fold, stay, raise, typeSize, preset: (place) => presets[place]?.click() };
}
