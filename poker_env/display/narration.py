"""A hand in words, for replays and for the terminal table."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import poker_engine as pe

YOU = "You"
_POSTS = ("an ante of", "an ante of", "the small blind,", "the big blind,", "a straddle of", "a blind of")


class Line(NamedTuple):
    """`brief` is the same news for a crowded screen, and empty if the screen shows it some other way."""

    text: str
    brief: str
    heading: bool = False


def printable(text: str) -> str:
    """Text from a file, with line breaks and terminal escapes made visible and harmless."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def uncalled_bet(state: pe.State) -> tuple[int, int]:
    """The seat and the chips of the part of a finished hand's last pot that is only a bet coming back."""
    stakes = [total - dead for total, dead in zip(state.committed, state._by_seat("dead"), strict=True)]
    seat = stakes.index(max(stakes))
    return seat, 0 if state.folded[seat] else stakes[seat] - sorted(stakes)[-2]


@dataclass
class Narrator:
    names: Sequence[str]
    known: Container[int] = range(52)  # other cards are told as ??
    money: Callable[[int], str] = "{:,}".format

    def cards(self, cards: Sequence[int]) -> str:
        return " ".join(pe.card_str(card) if card in self.known else "??" for card in cards)

    def _does(self, seat: int, verb: str) -> str:
        name = self.names[seat]
        return f"{name} {verb}" + ("" if name == YOU else "s")

    def betting(self, state: pe.State, board_size: int = 5) -> Iterator[Line]:
        """The forced bets, the actions and the streets, as far as `board_size` cards."""
        behind, bets, board = state.starting_stacks, [0] * state.num_seats, list[int]()
        for event in pe.events(state):
            if isinstance(event, pe.StreetDealt):
                board += event.cards
                if len(board) > board_size:
                    return
                bets, street = [0] * state.num_seats, event.street.name.title()
                pot = sum(state.starting_stacks) - sum(behind)
                yield Line(f"{street}: {self.cards(board)} (pot {self.money(pot)})", street, heading=True)
            elif isinstance(event, pe.Posted):
                paid = min(event.amount, behind[event.seat])
                behind[event.seat] -= paid
                bets[event.seat] += paid * (event.kind > pe.PostKind.DEAD_ANTE)
                text = f"{self._does(event.seat, 'post')} {_POSTS[event.kind]} {self.money(paid)}"
                if paid:
                    yield Line(text + ("" if behind[event.seat] else ", all-in"), "")
            elif isinstance(event, pe.Acted):
                text = self._action(event, opens=not any(bets))
                paid = event.amount - (bets[event.seat] if event.kind is pe.Kind.RAISE else 0)
                behind[event.seat] -= paid
                bets[event.seat] += paid
                text += "" if behind[event.seat] else " (all-in)"
                yield Line(text, text)

    def _action(self, acted: pe.Acted, opens: bool) -> str:
        if acted.kind is pe.Kind.RAISE:
            verb = self._does(acted.seat, "bet") if opens else f"{self._does(acted.seat, 'raise')} to"
        else:
            verb = self._does(acted.seat, acted.kind.name.lower())
        return f"{verb} {self.money(acted.amount)}" if acted.amount else verb

    def _holding(self, state: pe.State, seat: int) -> str | None:
        cards = state.hole(seat) + state.board
        shown = state.outcome is pe.Outcome.SHOWDOWN and all(card in self.known for card in cards)
        return pe.describe_strength(pe.evaluate(cards)) if shown else None

    def result(self, state: pe.State) -> Iterator[Line]:
        """The showdown, and who won what."""
        for seat in range(state.num_seats):
            if not (state.folded[seat] or state.out[seat]) and (holding := self._holding(state, seat)):
                verb = f"{self.names[seat]} {'have' if self.names[seat] == YOU else 'has'}"
                yield Line(f"{verb} {self.cards(state.hole(seat))}: {holding}", "")
        pots = [list(pot.shares) for pot in pe.pots(state)]
        seat, returned = uncalled_bet(state)
        if returned:
            pots[-1][seat] -= returned
            yield Line(f"{self._does(seat, 'take')} back {self.money(returned)} that nobody called", "")
        pots = [shares for shares in pots if any(shares)]
        for number, shares in enumerate(pots):
            source = "" if len(pots) == 1 else f" from side pot {number}" if number else " from the main pot"
            for seat, share in enumerate(shares):
                if share:
                    holding = self._holding(state, seat)
                    text = f"{self._does(seat, 'win')} {self.money(share)}{source}"
                    text += f" with {holding}" if holding else ""
                    yield Line(text, text)
