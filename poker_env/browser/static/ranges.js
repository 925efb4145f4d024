// The explorer's view of one node: a player's range on the grid, a cell's hands, and both equity curves.

import { smallCards } from "poker/cards.js";
import { lineChart } from "poker/chart.js";
import { figures, h, percent, signed } from "poker/dom.js";
import { grid, mixBar, strategyLook, swatch } from "poker/grid.js";

export const MODES = ["Strategy", "Range", "Value", "Equity"];

/** From orange at -1, through grey, to blue at 1. */
function heat(share) {
  const end = share < 0 ? "var(--low)" : "var(--high)";
  return `color-mix(in oklab, ${end} ${percent(Math.abs(share))}, var(--middle))`;
}

export function rangeGrid(labels, player, actions, mode, chosen, choose) {
  const values = player.values.filter((_, cell) => player.cells[cell].length);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const lookOf = (cell) => {
    const [[fill], value, equity] = [player.cells[cell], player.values[cell], player.equities[cell]];
    if (!fill) return {};
    if (mode === "Strategy" && actions.length) return strategyLook(actions, player.cells[cell]);
    if (mode === "Value") {
      return { fill, background: heat(value / (value < 0 ? -low : high || 1)), text: signed(value, 1) };
    }
    if (mode === "Equity") return { fill, background: heat(2 * equity - 1), text: percent(equity, 0) };
    return { fill, background: "var(--high)", text: `${fill}%` };
  };
  return grid(labels, lookOf, chosen, choose);
}

/** Each hand of a cell. Under each action is its chance, over its value. */
export function cellHands(label, player, actions, chosen) {
  const row = ([, name, weight, value, equity, chances, values]) => [
    [
      smallCards(name.match(/../g)),
      mixBar(actions, chances),
    ],
    percent(weight, 0),
    percent(equity),
    signed(value),
    ...actions.map((
      _,
      i,
    ) => [h("div.chance", {}, percent(chances[i])), h("small.value", {}, signed(values[i]))]),
  ];
  const rows = player.hands.filter(([cell]) => cell === chosen).map(row);
  const headings = [
    label,
    "Weight",
    "Equity",
    "Value",
    ...actions.map((action) => [swatch(action), action.name]),
  ];
  return h(
    "div.combinations",
    {},
    rows.length ? figures(headings, rows) : h("p.note", {}, `${label} is not in this range.`),
  );
}

export function comparison(players, unit) {
  const row = (player, number) => [
    [h(`span.key.series-${number}`), player.name],
    percent(player.equity),
    signed(player.value),
  ];
  const axes = {
    ticks: [0, 0.5, 1],
    format: (tick) => percent(tick, 0),
    ends: ["weakest hands", "strongest"],
  };
  return [
    h("div.players", {}, figures(["Range", "Equity", `Value, ${unit}`], players.map(row))),
    lineChart("Each range's equity, from its weakest hand up", players.map((player) => player.curve), axes),
  ];
}
