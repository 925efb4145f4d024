// A decision: the solver's values, and an agent's chances and range.

import { smallCards } from "poker/cards.js";
import { button, figures, h, redraw } from "poker/dom.js";
import { actionBars, grid, strategyLook } from "poker/grid.js";

export const gradeBars = ({ grade }) =>
  grade && [actionBars("solver", grade.actions, grade.played), h("p.cost", {}, grade.cost)];

/** `seat` is the one that decides. While it is face down, only its range is shown. */
export function decisionPanel(decision, labels, seat, { faceUp, withGrade }) {
  const [own, range] = [faceUp ? decision.own : undefined, h("div")];
  const { agent } = decision;
  const lookOf = (cell) => strategyLook(decision.range, decision.cells[cell]);

  function choose(cell) {
    const about = cell === undefined ? "" : `${labels[cell]}: ${lookOf(cell).tip || "not in its range"}`;
    redraw(range, grid(labels, lookOf, cell, choose), h("p.cell-mix", { "aria-live": "polite" }, about));
  }

  if (decision.cells) choose(own && decision.cell);
  const actions = own ?? decision.range;
  const title = h("h2", {}, `${seat.name} to act`);
  return h(
    "div.decision",
    {},
    h("div.heading", {}, title, own && smallCards(seat.cards)),
    faceUp && withGrade && gradeBars(decision),
    actions && actionBars(own ? agent : `${agent}, with its range`, actions, decision.played),
    decision.notes.map((note) => h("p.note", {}, note)),
    decision.cells && [h("h3", {}, `The range of ${agent}`), range],
  );
}

/** A row for each of one seat's decisions, which come by step, with a column for each of their facts. */
export function decisionList(decisions, seat, name, jump) {
  const own = Object.entries(decisions).filter(([, decision]) => decision.seat === seat && decision.facts);
  if (!own.length) return h("p.note", {}, `${name} made no decision with known cards.`);
  const { agent, facts } = own[0][1];
  const rows = own.map(([step, { street, facts }]) => [
    button(street, () => jump(+step), { "data-focus": `step ${step}` }),
    ...Object.values(facts),
  ]);
  return [h("h2", {}, `${name}, beside ${agent}`), figures(["", ...Object.keys(facts)], rows)];
}
