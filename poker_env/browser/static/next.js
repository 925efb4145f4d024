// The explorer between two streets: a picker for the next card, and a table over all of them.

import { card, smallCards } from "poker/cards.js";
import { figures, h, percent, redraw, signed } from "poker/dom.js";
import { mixBar, moveFocus, swatch } from "poker/grid.js";
import { ask } from "poker/shell.js";

export const cardOf = (path) => path.slice(-2);

const summaries = new Map(); // by path

function picker(paths, link) {
  const [ranks, suits] = [0, 1].map((letter) => [...new Set(paths.map((path) => cardOf(path)[letter]))]);
  const place = (name) => {
    const path = paths.find((path) => cardOf(path) === name);
    return path ? link("pick", path, card(name)) : h("span");
  };
  const cards = [..."shdc"].filter((s) => suits.includes(s)).map((s) => ranks.map((rank) => place(rank + s)));
  const onkeydown = (event) => moveFocus(event, ranks.length);
  return h("div.deck", { style: { "--columns": ranks.length }, onkeydown }, cards);
}

/** The rows come one at a time, for as long as the table is on the page. */
async function fillTable(table, paths, unit, link) {
  const row = (path) => {
    const { actions, equity, value } = summaries.get(path);
    const chances = actions.map((action) => action.chance);
    const label = link("plain", path, [smallCards([cardOf(path)]), mixBar(actions, chances)], {
      tabindex: -1,
    });
    return [label, ...chances.map((chance) => percent(chance)), percent(equity), signed(value)];
  };
  const draw = (problem) => {
    const known = paths.filter((path) => summaries.has(path));
    const actions = (summaries.get(known[0])?.actions ?? []).map((action) => [swatch(action), action.name]);
    const note = problem ?? (known.length < paths.length && `${paths.length - known.length} more to come…`);
    redraw(
      table,
      figures(["Card", ...actions, "Equity", `Value, ${unit}`], known.map(row)),
      h("p.note", {}, note),
    );
  };
  draw();
  for (const path of paths.filter((path) => !summaries.has(path))) {
    const reply = await ask("summary", { path });
    if (!reply.problem) summaries.set(path, reply);
    draw(reply.problem);
    if (reply.problem || !table.isConnected) return;
  }
}

/** `link(kind, path, content)` makes a button that goes to a path. */
export function nextCards({ heading, cards: paths }, unit, link) {
  const table = h("div.next-cards");
  fillTable(table, paths, unit, link);
  return [
    h("section.panel.picker", {}, h("h2", {}, `Choose the ${heading.toLowerCase()}`), picker(paths, link)),
    h(
      "section.panel",
      {},
      h("h2", {}, "The first decision on each card, and player 0's equity and value"),
      table,
    ),
  ];
}
