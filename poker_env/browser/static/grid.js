// The grid of starting hands, and the bars of a decision's actions. Every page uses them.

import { card } from "poker/cards.js";
import { figures, h, percent, signed } from "poker/dom.js";

const SIDE = 13;

/** A background with a band for each action, as wide as its chance. */
function bands(actions, chances) {
  const total = chances.reduce((sum, chance) => sum + chance, 0) || 1;
  let end = 0;
  const stops = actions.map(({ colour }, i) =>
    `${colour} ${percent(end)} ${percent(end += chances[i] / total)}`
  );
  return `linear-gradient(90deg, ${stops.join(", ")})`;
}

/** A cell that shows a strategy, from its fill and its actions' chances in percent. */
export function strategyLook(actions, [fill, ...chances]) {
  const tip = actions.map(({ name }, i) => chances[i] && `${name} (${chances[i]}%)`).filter(Boolean).join(
    ", ",
  );
  return { fill, tip, background: bands(actions, chances) };
}

export function mixBar(actions, chances) {
  return actions.length && h("span.mix", { style: { background: bands(actions, chances) } });
}

/** The arrows move among the buttons of a grid, and over its gaps. Returns the one that has the focus now. */
export function moveFocus(event, columns) {
  const cells = [...event.currentTarget.children];
  const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!move) return;
  event.preventDefault();
  let place = cells.indexOf(event.target) + move;
  while (cells[place] && !cells[place].matches("button")) place += move;
  cells[place]?.focus();
  return cells[place];
}

/** `lookOf(cell)` gives its fill in percent, its background, and any text and tip. */
export function grid(labels, lookOf, chosen, choose) {
  const cell = (label, number) => {
    const { fill = 0, background, text, tip } = lookOf(number);
    const attributes = {
      type: "button",
      title: tip ? `${label}: ${tip}` : label,
      tabindex: number === (chosen ?? 0) ? 0 : -1,
      "data-focus": `cell ${number}`,
      "aria-pressed": number === chosen,
      onclick: () => choose(number),
    };
    return h(
      `button.cell.${fill ? "" : "empty"}`,
      attributes,
      fill && h("span.fill", { style: { height: `${fill}%`, background } }),
      labels.length < SIDE ? card(label) : h("span.label", {}, label),
      fill && text && h("span.number", {}, text),
    );
  };
  const onkeydown = (event) => moveFocus(event, SIDE)?.click();
  const style = { "--columns": Math.min(labels.length, SIDE) };
  return h(
    "div.grid",
    { style, role: "group", "aria-label": "Hands", onkeydown },
    labels.map(cell),
  );
}

export const swatch = ({ colour }) => h("span.swatch", { style: { background: colour } });

/** A row for each action, with its chance, and its value if it has one. */
export function actionBars(heading, actions, played) {
  const hasValues = actions.some((action) => "value" in action);
  const row = (action, place) => [
    [swatch(action), action.name, place === played && h("span.played", {}, "played")],
    h("span.bar", {}, h("span", { style: { width: percent(action.chance), background: action.colour } })),
    h("span.chance", {}, percent(action.chance)),
    ...(hasValues ? [h("span.value", {}, signed(action.value))] : []),
  ];
  return h(
    "div.actions",
    {},
    figures([heading, "", "Chance", ...(hasValues ? ["Value"] : [])], actions.map(row)),
  );
}
