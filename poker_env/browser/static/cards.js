// A four-colour deck. A card is a name such as "Ah", or "" if it is face down.

import { h } from "poker/dom.js";

const SYMBOLS = { c: "♣\ufe0e", d: "♦\ufe0e", h: "♥\ufe0e", s: "♠\ufe0e" };

export function card(name, faint = false) {
  if (!name) return h("span.card.back", { role: "img", "aria-label": "face down" });
  const faces = [h("b", {}, name[0]), h("i", {}, SYMBOLS[name[1]])];
  return h(`span.card.${name[1]}.${faint ? "faint" : ""}`, { role: "img", "aria-label": name }, faces);
}

export const smallCards = (names) => h("span.small-cards", {}, names.map((name) => card(name)));

/** Text in which each card that stands as a word of its own is drawn. */
export function withCards(text) {
  const parts = text.split(/(?<!\S)([2-9TJQKA][cdhs])(?![^\s:])/);
  return parts.map((part, place) => (place % 2 ? smallCards([part]) : part));
}
