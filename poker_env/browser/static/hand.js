// Stepping through one hand: in the replayer, and as the last hand at the table.

import { decisionList, decisionPanel, gradeBars } from "poker/decision.js";
import { button, h, redraw } from "poker/dom.js";
import { felt, log } from "poker/felt.js";

const MILLISECONDS_A_STEP = 900;

/** Each step after the first has only what changed. */
function wholeScenes([first, ...later]) {
  const scenes = [first];
  for (const changes of later) {
    const seats = scenes.at(-1).seats.map((seat, number) => ({ ...seat, ...changes.seats[number] }));
    scenes.push({ ...scenes.at(-1), ...changes, seats });
  }
  return scenes;
}

/** `onStep` is told each step that is shown. `beside` adds controls to those for stepping. */
export function handViewer({ onStep = () => {}, beside = [] } = {}) {
  const [table, story, graded, side] = [h("div"), h("div.panel.story"), h("div.panel"), h("aside.panel")];
  const slider = h("input", {
    type: "range",
    min: 0,
    "aria-label": "Step",
    oninput: () => jump(+slider.value),
  });
  const playButton = button("Play", togglePlay, { id: "play" });
  let hand, scenes, timer, step = 0;

  function draw() {
    const [scene, decision] = [scenes[step], hand.play.decisions[step]];
    slider.value = step;
    redraw(table, felt(scene, hand.own, hand.reveal));
    redraw(story, log(hand.play.log.slice(0, scene.told)));
    side.hidden = !hand.labels;
    const faceUp = hand.reveal || decision?.seat === hand.own;
    const panel = decision && decisionPanel(decision, hand.labels, scene.seats[decision.seat], { faceUp });
    redraw(side, panel ?? decisionList(hand.play.decisions, hand.own, scene.seats[hand.own].name, jump));
    redraw(graded, decision && faceUp && gradeBars(decision));
    onStep(step);
  }

  function stop() {
    timer = clearInterval(timer);
    playButton.textContent = "Play";
  }

  function jump(to) {
    stop();
    step = Math.max(0, Math.min(to, scenes.length - 1));
    draw();
  }

  function togglePlay() {
    if (timer) return stop();
    jump((step + 1) % scenes.length);
    playButton.textContent = "Pause";
    timer = setInterval(() => {
      if (step + 1 === scenes.length || !table.isConnected) return stop();
      step += 1;
      draw();
    }, MILLISECONDS_A_STEP);
  }

  function nextTurn() {
    const turns = [...scenes.keys()].filter((number) => scenes[number].seats[hand.own].acting);
    jump(turns.find((number) => number > step) ?? turns[0] ?? step);
  }

  const stepper = (sign, label, to) => button(sign, () => jump(to()), { "aria-label": label, title: label });
  const transport = h(
    "div.transport",
    {},
    stepper("«", "Start", () => 0),
    stepper("‹", "Back", () => step - 1),
    playButton,
    stepper("›", "Forward", () => step + 1),
    stepper("»", "End", () => Infinity),
    slider,
    beside,
  );
  return {
    element: h("div.hand", {}, h("div.middle", {}, table, transport, story, graded), side),
    keys: [
      [["ArrowLeft", "ArrowRight"], "A step back or forward", (forward) => jump(step + (forward ? 1 : -1))],
      [["Home", "End"], "The start or the end of the hand", (end) => jump(end ? Infinity : 0)],
      [["D"], "The next decision of the seat at the bottom", nextTurn],
      [[" "], "Play or pause", togglePlay],
    ],
    nextTurn,
    /** `shown` has the hand's `play`, the `own` seat, whether to `reveal` the rest, and the grid's `labels`. */
    show(shown, at = step) {
      hand = shown;
      scenes = wholeScenes(hand.play.steps);
      slider.max = scenes.length - 1;
      jump(at);
    },
  };
}
