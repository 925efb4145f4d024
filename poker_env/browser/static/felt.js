// The table and its log, for the replayer and for play.

import { card, withCards } from "poker/cards.js";
import { h } from "poker/dom.js";

const STATUSES = { fold: "Fold", out: "Out", check: "Check", "all-in": "All-in" };

/** From -1 to 1 across and down. Seats go clockwise from the bottom, around a squared-off oval. */
function placeOf(turn) {
  const squared = (value) => Math.sign(value) * Math.abs(value) ** 0.8;
  const [x, y] = [-Math.sin(2 * Math.PI * turn), Math.cos(2 * Math.PI * turn)];
  return { "--x": squared(x).toFixed(3), "--y": squared(y).toFixed(3) };
}

function drawSeat(seat, style, { faceUp, said, equity, five }) {
  const away = seat.status === "fold" || seat.status === "out";
  const faces = faceUp ? seat.cards : seat.cards.map(() => "");
  const cards = faces.filter((name) => name || !away).map((name) => card(name, five && !five.includes(name)));
  const word = seat.status === "all-in" ? STATUSES[seat.status] : said ?? STATUSES[seat.status];
  const classes = [
    away && "away",
    seat.acting && "acting",
    seat.gain && "winner",
    style["--y"] < 0.1 && "far",
  ];
  const chips = seat.gain ? h("div.bet.gain", {}, seat.gain) : seat.bet && h("div.bet", {}, seat.bet);
  return h(
    ["div.seat", ...classes.filter(Boolean)].join("."),
    { style, role: "group", "aria-label": seat.name },
    h("div.hole", {}, cards),
    h(
      "div.plate",
      {},
      h("div.name", { title: seat.name }, seat.name),
      h("div.stack", {}, h("span.position", {}, seat.position), h("span.chips", {}, seat.chips)),
      seat.button && h("span.button", { title: "The button" }, "D"),
      equity && seat.equity && h("span.equity", { title: "Equity" }, seat.equity),
      word && h("span.said", {}, word),
    ),
    chips,
  );
}

/** `own` is the seat at the bottom. Other seats are face down until a showdown, unless `reveal`. */
export function felt(scene, own = 0, reveal = false) {
  const { seats, board } = scene;
  const isFaceUp = (seat, number) => reveal || number === own || seat.shown;
  const equity = seats.every((seat, number) => !seat.equity || isFaceUp(seat, number));
  const winners = seats.filter((seat) => seat.gain && seat.shown && seat.five.length);
  const five = winners.length ? winners.flatMap((seat) => seat.five) : undefined;
  const named = winners[0] ?? seats.find((seat, number) => seat.acting && isFaceUp(seat, number)) ??
    seats[own];
  const slots = Array.from({ length: scene.places - board.length }, () => h("span.card.slot"));
  const [main, ...side] = scene.pots;
  return h(
    `div.felt.${seats.length > 6 ? "crowded" : ""}`,
    {},
    h(
      "div.cloth",
      {},
      h(
        "div.pot",
        {},
        "Pot ",
        h("b", {}, scene.pot),
        main && h("small", {}, ` main ${main}, side ${side.join(", ")}`),
      ),
      h("div.board", {}, board.map((name) => card(name, five && !five.includes(name))), slots),
      h("div.holding", {}, named.holding && [h("b", {}, named.name), `: ${named.holding}`]),
    ),
    seats.map((seat, number) => {
      const said = scene.last?.[0] === number ? scene.last[1] : undefined;
      const look = {
        faceUp: isFaceUp(seat, number),
        said,
        equity,
        five: winners.includes(seat) ? five : undefined,
      };
      return drawSeat(seat, placeOf((number - own) / seats.length), look);
    }),
  );
}

/** The hand so far, with a row for each street. */
export function log(lines) {
  const rows = [];
  for (const [stage, text] of lines.filter(([, text]) => text)) {
    if (rows.at(-1)?.stage !== stage) rows.push({ stage, texts: [] });
    rows.at(-1).texts.push(h("span.told", {}, withCards(text)));
  }
  return h("dl.log", {}, rows.map(({ stage, texts }) => [h("dt", {}, stage), h("dd", {}, texts)]));
}
