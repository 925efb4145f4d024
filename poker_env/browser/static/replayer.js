// The replayer: a list of hands to sort and filter, beside the hand that is open.

import { smallCards } from "poker/cards.js";
import { button, h, redraw, signed } from "poker/dom.js";
import { handViewer } from "poker/hand.js";
import { address, openPage, setAddress } from "poker/shell.js";

const ROWS_AT_ONCE = 100;
const RESULTS = { Won: (net) => net > 0, Lost: (net) => net < 0 };

function menu(label, any, choices, onchange) {
  const options = choices.map((choice) => h("option", { value: choice }, choice));
  return h("select", { "aria-label": label, onchange }, h("option", { value: "" }, any), options);
}

/** The names, the commonest first. */
function byCount(names) {
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts.keys()].filter(Boolean).sort((a, b) => counts.get(b) - counts.get(a));
}

export function start(data) {
  // A row is one seat of one hand.
  const seatsByHand = data.hands.map((hand, number) =>
    hand.seats.map(([name, position, cards, net, cost, ...ranks], seat) => (
      { hand, number, seat, name, position, cards, net, cost, ranks }
    ))
  );
  const everySeat = seatsByHand.flat();
  const player = menu("Player", "Any player", byCount(everySeat.map((row) => row.name)), filter);
  const position = menu("Position", "Any position", byCount(everySeat.map((row) => row.position)), filter);
  const result = menu("Result", "Any result", Object.keys(RESULTS), filter);
  const order = menu("Order", "As listed", data.orders, filter);
  const [count, heading] = [h("p.note.count"), h("div.about")];
  const list = h("div.rows", { role: "listbox", "aria-label": "Hands", tabindex: 0, onscroll: extendList });
  const cardsButton = button("Hide cards", toggleCards, { id: "cards" });
  let rows = [], open, reveal = true;
  const viewer = handViewer({
    beside: cardsButton,
    onStep: (step) => setAddress(`${open.number + 1}/${open.seat}/${step}`),
  });

  /** Of a hand's seats that pass the filters, the list has the first in the order, or else the winner. */
  function listRows() {
    const column = data.orders.indexOf(order.value);
    const before = column < 0 ? (a, b) => b.net - a.net : (a, b) => a.ranks[column] - b.ranks[column];
    const passes = (row) =>
      (!player.value || row.name === player.value) && (!position.value || row.position === position.value) &&
      (!result.value || RESULTS[result.value](row.net));
    rows = seatsByHand.flatMap((seats) => seats.filter(passes).sort(before).slice(0, 1));
    if (column >= 0) rows.sort(before);
    count.textContent = `${rows.length.toLocaleString("en")} of ${
      data.hands.length.toLocaleString("en")
    } hands`;
    list.replaceChildren();
    list.scrollTop = 0;
    addRows(ROWS_AT_ONCE);
  }

  function filter() {
    listRows();
    if (rows.length) show(rows[0], 0);
  }

  function drawRow(row) {
    const net = row.net === null ? "?" : `${signed(row.net, 1)} ${row.hand.unit}`;
    return h(
      "div.row",
      { role: "option", id: `hand-${row.number}`, "aria-selected": false, onclick: () => pick(row) },
      smallCards(row.cards),
      h("span.who", {}, h("b", {}, row.position), " ", row.name),
      h(`span.net.${row.net > 0 ? "up" : row.net < 0 ? "down" : ""}`, {}, net),
      h("span.number", {}, `#${row.hand.name}`, row.cost !== null && ` · cost ${row.cost.toFixed(1)}`),
      smallCards(row.hand.board),
    );
  }

  function addRows(upTo) {
    list.append(...rows.slice(list.childElementCount, upTo).map(drawRow));
  }

  function extendList() {
    if (list.scrollTop + 2 * list.clientHeight > list.scrollHeight) {
      addRows(list.childElementCount + ROWS_AT_ONCE);
    }
  }

  const placeInList = () => rows.findIndex((row) => row.hand === open.hand);

  function markInList() {
    addRows(placeInList() + ROWS_AT_ONCE);
    list.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", false);
    const element = list.children[placeInList()];
    if (!element) return;
    element.setAttribute("aria-selected", true);
    list.setAttribute("aria-activedescendant", element.id);
    const lowest = element.offsetTop + element.offsetHeight - list.clientHeight;
    list.scrollTop = Math.max(lowest, Math.min(list.scrollTop, element.offsetTop));
  }

  function show(row, step) {
    const { hand } = (open = row);
    const play = JSON.parse(hand.play);
    for (const decision of Object.values(play.decisions)) {
      if ("cells" in decision) decision.cells = JSON.parse(data.grids[decision.cells]);
    }
    redraw(heading, h("h2", {}, `Hand ${hand.name}`), h("p.note", {}, hand.about.join(" · ")));
    viewer.show({ play, own: row.seat, reveal, labels: data.labels[hand.variant] }, step);
    markInList();
  }

  function pick(row) {
    show(row, 0);
    scrollTo(0, 0); // on a phone, the list is below the table
  }

  function move(down) {
    const next = rows[placeInList() + (down ? 1 : -1)];
    if (next) show(next, 0);
  }

  function toggleCards() {
    reveal = !reveal;
    cardsButton.textContent = reveal ? "Hide cards" : "Show cards";
    show(open);
  }

  function followAddress() {
    const [number, seat, step] = address().split("/").map((part) => Number.parseInt(part) || 0);
    show(seatsByHand[number - 1]?.[seat ?? 0] ?? rows[0], step ?? 0);
  }

  const filters = h("div.filters", {}, player, position, result, order);
  const neighbours = h("nav", {}, button("Previous", () => move(false)), button("Next", () => move(true)));
  const keys = [
    [["ArrowUp", "ArrowDown"], "The hand before or after", move],
    ...viewer.keys,
    [["C"], "Show or hide the others' cards", toggleCards],
  ];
  openPage(
    { name: "Replayer", about: data.notes.join(" "), keys },
    h(
      "main.replayer",
      {},
      h("section.panel.list", {}, filters, count, list),
      h("section", {}, h("div.heading", {}, heading, neighbours), viewer.element),
    ),
  );
  [player.value, order.value] = [data.player, data.order];
  listRows();
  followAddress();
  addEventListener("hashchange", followAddress);
}
