// The table. The server keeps the game; this shows its present moment, and asks for the next.

import { turnControls } from "poker/betting.js";
import { lineChart } from "poker/chart.js";
import { decisionPanel } from "poker/decision.js";
import { button, figures, h, redraw, signed } from "poker/dom.js";
import { felt, log } from "poker/felt.js";
import { handViewer } from "poker/hand.js";
import { ask, dialog, openPage } from "poker/shell.js";

const MILLISECONDS_TO_SEE = 300; // so that a second click cannot answer a bet that has only just appeared

function resultsPanel({ hands, unit, headings, totals, figures: lines, curve }, history) {
  const ticks = [0, Math.min(...curve), Math.max(...curve)];
  const axes = { ticks, format: (tick) => signed(tick, 0), ends: ["start", `hand ${hands}`] };
  return [
    h("h2", {}, hands ? `Results after hand ${hands}` : "Results"),
    figures(headings, totals),
    hands > 1 && lineChart(`Your total in ${unit}`, [curve], axes),
    h("dl.facts", {}, lines.map(([label, text]) => [h("dt", {}, label), h("dd", {}, text)])),
    history && h("p.note", {}, `Each hand is saved to ${history}`),
  ];
}

export function start(first) {
  const [title, table, controls] = [h("div.heading"), h("div"), h("div.panel.controls")];
  const [story, hintPanel, results] = [
    h("div.panel.story"),
    h("div.panel", { hidden: true }),
    h("div.panel.results"),
  ];
  const message = h("p.problem", { role: "status" });
  let now, turn, timer, readyAt = 0, hasLeft = false;

  const tell = (text) => (message.textContent = text ?? "");

  async function send(route, form) {
    const reply = await ask(route, { moment: now.moment, ...form });
    if (hasLeft) return;
    if (reply.moment > now.moment) show(reply);
    if (route === "act" || reply.lost) tell(reply.problem);
  }

  const act = (typed) => performance.now() >= readyAt && send("act", { typed });
  const deal = () => performance.now() >= readyAt && now.phase === "result" && send("advance");

  function waitingControls() {
    const thinker = now.scene.seats.find((seat) => seat.acting);
    if (!now.news) {
      return h("p.waiting", {}, thinker ? `Waiting for ${thinker.name}…` : "All-in: dealing the board…");
    }
    const next = now.phase === "over"
      ? button("Finish", leave, { id: "next" })
      : button("Next hand", deal, { id: "next" });
    return [
      h("p.news", { role: "status" }, now.news),
      h("div.moves", {}, button("Review hand", review), next),
    ];
  }

  function show(moment) {
    now = moment;
    clearTimeout(timer);
    tell("");
    readyAt = performance.now() + MILLISECONDS_TO_SEE;
    turn = now.turn && turnControls(now.turn, act);
    redraw(title, h("h2", {}, now.title), h("p", {}, now.atStake));
    hintPanel.hidden = true;
    redraw(table, felt(now.scene));
    redraw(controls, turn?.element ?? waitingControls());
    redraw(story, log(now.log));
    redraw(results, resultsPanel(now.results, now.history));
    if (!now.turn && !now.news) timer = setTimeout(() => send("advance"), 1000 * now.pause);
  }

  async function hint() {
    tell("Solving…");
    const [asked, reply] = [now, await ask("hint")];
    tell(reply.problem);
    if (reply.problem || asked !== now) return;
    redraw(
      hintPanel,
      decisionPanel(reply.decision, reply.labels, now.scene.seats[0], { faceUp: true, withGrade: true }),
    );
    hintPanel.hidden = false;
    hintPanel.querySelector(".actions").scrollIntoView({ block: "nearest" });
  }

  async function review() {
    tell("Solving…");
    const reply = await ask("last");
    tell(reply.problem);
    if (reply.problem) return;
    const viewer = handViewer();
    viewer.show({ play: reply.play, own: 0, reveal: false, labels: reply.labels });
    if (!reply.play.steps[0].seats[0].acting) viewer.nextTurn();
    dialog(reply.title, viewer.element, viewer.keys).classList.add("wide");
  }

  async function rebuy() {
    const reply = await ask("rebuy");
    tell(reply.answer ?? reply.problem);
  }

  async function leave() {
    const reply = await ask("leave");
    tell(reply.problem);
    if (reply.problem) return;
    [hasLeft, turn] = [true, undefined];
    clearTimeout(timer);
    for (const tool of tools) tool?.remove();
    const farewell = [...reply.farewell, "You can close this tab."].map((line) => h("p", {}, line));
    main.replaceChildren(h("div.panel.farewell", {}, farewell, resultsPanel(reply.results, now.history)));
  }

  function confirmLeaving() {
    const words = h("p", {}, "This ends the game. A hand whose betting is not over does not count.");
    const box = dialog("Leave the table?", [words, button("Leave now", () => leave(box.close()))]);
  }

  const whileSeated = ([names, meaning, work]) => [names, meaning, (place) => hasLeft || work(place)];
  const keys = [
    [["F"], "Fold", () => turn?.fold()],
    [["C"], "Check or call", () => turn?.stay()],
    [["R"], "Bet or raise", () => turn?.raise()],
    [[..."123456"], "Choose a size", (place) => turn?.preset(place)],
    [["S"], "Type a size, such as 60, 1/2, 3x or 2.5bb, and then Enter", () => turn?.typeSize()],
    [["N", "Enter"], "The next hand", deal],
    [["H"], "A hint", hint],
    [["L"], "The last hand", review],
  ].map(whileSeated);
  const tools = [
    button("Hint", hint),
    button("Last hand", review),
    first.rebuys ? button("Rebuy", rebuy) : undefined,
    button("Leave", confirmLeaving),
  ];
  const middle = h("div.middle", {}, title, table, controls, message);
  const main = h("main.hand.playing", {}, middle, h("aside", {}, hintPanel, story, results));
  openPage({ name: "Table", tools, keys }, main);
  show(first);
}
