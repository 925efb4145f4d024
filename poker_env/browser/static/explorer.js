// The explorer: a ribbon of the line, over the node that it leads to or the cards that can come next.

import { card } from "poker/cards.js";
import { button, h, percent, redraw, switches } from "poker/dom.js";
import { actionBars, swatch } from "poker/grid.js";
import { cardOf, nextCards } from "poker/next.js";
import { cellHands, comparison, MODES, rangeGrid } from "poker/ranges.js";
import { address, ask, openPage, setAddress } from "poker/shell.js";

const NOT_IN_FILE = "This file has only part of one street. For the whole tree, run poker view SOLUTION.";

export function start(data) {
  const [where, ribbon, body] = [h("div.stop.where"), h("nav.ribbon"), h("div.node")];
  const problem = h("p.problem", { role: "alert" });
  let node, wanted, side, cell, mode = 0;

  async function go(path, { isNew = true } = {}) {
    wanted = path;
    const reply = data.nodes ? data.nodes[path] : await ask("node", { path });
    if (wanted !== path) return;
    if (!reply?.ribbon) {
      if (!node && path) await go("", { isNew: false });
      problem.textContent = reply?.problem ?? NOT_IN_FILE;
      return;
    }
    if (isNew && path !== node?.path) setAddress(path, { keepOld: true });
    [node, side, problem.textContent] = [reply, reply.player ?? 0, ""];
    drawRibbon();
    if (node.players) return drawNode();
    redraw(body, nextCards(node.ribbon.at(-1), data.unit, link));
    body.querySelector(".pick").focus({ preventScroll: true });
  }

  function link(kind, path, content, attributes = {}) {
    const behaviour = { type: "button", "data-focus": `${kind} ${path}`, onclick: () => go(path) };
    return h(`button.${kind}`, { ...behaviour, ...attributes }, content);
  }

  function drawStop(stop, place) {
    const taken = node.ribbon[place + 1]?.path;
    const choice = (action) => {
      const content = [swatch(action), action.name, h("small", {}, percent(action.chance, 0))];
      return link("choice", action.path, content, { "aria-pressed": action.path === taken });
    };
    const content = stop.actions?.map(choice) ?? link("dealt", stop.path, card(taken && cardOf(taken)));
    return h(`div.stop.${taken ? "" : "current"}`, {}, link("title", stop.path, stop.heading), content);
  }

  function drawRibbon() {
    const board = node.board.map((name) => card(name));
    redraw(where, h("div.title", {}, "Pot ", h("b", {}, node.pot)), h("div.dealt", {}, board));
    redraw(ribbon, node.ribbon.map(drawStop));
    ribbon.scrollLeft = ribbon.scrollWidth;
  }

  const andDraw = (change) => (value) => {
    change(value);
    if (node.players) drawNode();
  };
  const [setMode, setSide, setCell] = [(m) => (mode = m), (s) => (side = s), (c) => (cell = c)].map(andDraw);

  function drawNode() {
    const [player, choices] = [node.players[side], node.ribbon.at(-1).actions];
    const actions = side === node.player ? choices : [];
    const chosen = cell ?? player.cells.findIndex(([fill]) => fill);
    const names = node.players.map(({ name }) => name);
    const modes = [switches("Player", names, side, setSide), switches("Show", MODES, mode, setMode)];
    const hands = rangeGrid(data.labels, player, actions, MODES[mode], Math.max(chosen, 0), setCell);
    const notes = node.notes.map((note) => h("p.note", {}, note));
    const details = [
      h("div.panel", {}, notes, choices.length && actionBars(`${names[node.player]} to act`, choices)),
      chosen >= 0 && h("div.panel", {}, cellHands(data.labels[chosen], player, actions, chosen)),
      h("div.panel.comparison", {}, comparison(node.players, data.unit)),
    ];
    redraw(
      body,
      h("section.panel", {}, h("div.heading", {}, modes), hands),
      h("section.details", {}, details),
    );
  }

  function take(place) {
    const action = node.ribbon.at(-1).actions?.[place];
    if (action) go(action.path);
  }

  const back = () => go(node.ribbon.at(-2)?.path ?? "");
  const focusGrid = () => body.querySelector(".cell[tabindex='0'], .pick")?.focus();
  const keys = [
    [[..."123456789"], "Take that action", take],
    [["Backspace"], "Go back one action or card", back],
    [MODES.map((name) => name[0]), "Strategy, range, value or equity", setMode],
    [["P"], "The other player's range", () => setSide(1 - side)],
    [["G"], "Go to the grid or the cards, where the arrows move", focusGrid],
  ];
  const main = h("main.explorer", {}, h("div.line", {}, where, ribbon), problem, body);
  openPage({ name: "Explorer", about: data.title, tools: [button("Back", back)], keys }, main);
  go(address(), { isNew: false });
  addEventListener("popstate", () => go(address(), { isNew: false }));
}
