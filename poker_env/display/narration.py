"""A hand in words, for replays and for the table."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import poker_engine as pe
from poker_engine.hand.state import uncalled_bet

YOU = "You"
RESULT = "Result"
_POSTS = ("an ante of", "an ante of", "the small blind,", "the big blind,", "a straddle of", "a blind of")
_RANK_NAMES = "two three four five six seven eight nine ten jack queen king ace"


class Line(NamedTuple):
    """`brief` is the same news for a crowded screen, and empty if the screen shows it some other way.

    `stage` is the street, or the part of the ending, that the line belongs to.
    """

    text: str
    brief: str
    heading: bool = False
    stage: str = ""
    is_action: bool = False

    @property
    def indented(self) -> str:
        """As a transcript has it."""
        return self.text if self.heading else f"  {self.text}"


def contested_pots(state: pe.State) -> list[pe.Pot]:
    """The pots of a finished hand, without the bet that nobody called."""
    pots = pe.pots(state)
    if uncalled := uncalled_bet(state):
        (owner, chips), last = uncalled, pots.pop()
        shares = tuple(share - chips * (seat == owner) for seat, share in enumerate(last.shares))
        if last.amount > chips:
            pots.append(last._replace(amount=last.amount - chips, shares=shares))
    return pots


def deciding_card(winner: int, loser: int) -> str:
    """What parts two strengths that a dealer would announce alike, or "" if their names tell them apart."""
    if winner <= loser or pe.describe_strength(winner) != pe.describe_strength(loser):
        return ""
    place = ((winner ^ loser).bit_length() - 1) // 4 * 4  # a strength lists its ranks, four bits each
    higher, lower = (_RANK_NAMES.split()[strength >> place & 15] for strength in (winner, loser))
    kicker = "" if pe.category_name(winner) == "flush" else " kicker"
    return f"the {higher}{kicker} beats the {lower}"


@dataclass
class Narrator:
    names: Sequence[str]
    known: Container[int] = range(52)  # other cards are told as ??
    money: Callable[[int], str] = "{:,}".format

    def knows(self, cards: Sequence[int]) -> bool:
        return all(card in self.known for card in cards)

    def cards(self, cards: Sequence[int]) -> str:
        return " ".join(pe.card_str(card) if card in self.known else "??" for card in cards)

    def does(self, seat: int, verb: str) -> str:
        name = self.names[seat]
        return f"{name} {verb if name == YOU else 'has' if verb == 'have' else verb + 's'}"

    def choice(self, action: pe.Action, state: pe.State) -> str:
        """An action that the seat to act could take, as players say it."""
        if action.kind is not pe.Kind.RAISE:
            return action.kind.name.lower()
        if action.amount == state.bets[state.to_act] + state.stacks[state.to_act]:
            return "all-in"
        return f"{'raise to' if state.current_bet else 'bet'} {self.money(action.amount)}"

    def betting(self, state: pe.State, board_size: int = 5) -> Iterator[Line]:
        """The forced bets, the actions and the streets, as far as `board_size` cards."""
        behind, bets, board = state.starting_stacks, [0] * state.num_seats, list[int]()
        for event in pe.events(state):
            if isinstance(event, pe.StreetDealt):
                board += event.cards
                if len(board) > board_size:
                    return
                if event.street < state.config.first_street:
                    continue
                bets, street = [0] * state.num_seats, event.street.name.title()
                new = board if event.street is state.config.first_street else event.cards
                text = f"{street}: {self.cards(board)} (pot {self.money(_pot(state, behind))})"
                yield Line(text, self.cards(new), heading=True, stage=street)
            elif isinstance(event, pe.Posted):
                paid = min(event.amount, behind[event.seat])
                behind[event.seat] -= paid
                bets[event.seat] += paid * (event.kind > pe.PostKind.DEAD_ANTE)
                text = f"{self.does(event.seat, 'post')} {_POSTS[event.kind]} {self.money(paid)}"
                if paid:
                    yield Line(text + ("" if behind[event.seat] else ", all-in"), "")
            elif isinstance(event, pe.Acted):
                text = self._action(event, opens=not any(bets))
                paid = event.amount - (bets[event.seat] if event.kind is pe.Kind.RAISE else 0)
                behind[event.seat] -= paid
                bets[event.seat] += paid
                text += "" if behind[event.seat] else " (all-in)"
                yield Line(text, text, stage=event.street.name.title(), is_action=True)

    def _action(self, acted: pe.Acted, opens: bool) -> str:
        if acted.kind is pe.Kind.RAISE:
            verb = self.does(acted.seat, "bet") if opens else f"{self.does(acted.seat, 'raise')} to"
        else:
            verb = self.does(acted.seat, acted.kind.name.lower())
        return f"{verb} {self.money(acted.amount)}" if acted.amount else verb

    def result(self, state: pe.State) -> Iterator[Line]:
        """The bet that comes back, the showdown, and who won what."""
        yield from self.returned(state)
        yield from self.showdown(state)

    def returned(self, state: pe.State) -> Iterator[Line]:
        if uncalled := uncalled_bet(state):
            text = f"{self.does(uncalled[0], 'take')} back {self.money(uncalled[1])} that nobody called"
            yield Line(text, text, stage="Returned")

    def showdown(self, state: pe.State) -> Iterator[Line]:
        shown = self._shown_strengths(state)
        for seat, strength in shown.items():
            has, name = self.does(seat, "have"), pe.describe_strength(strength)
            cards, hole = state.hole(seat) + state.board, self.cards(state.hole(seat))
            five = f" ({self.cards(pe.best_five(cards))})" if len(cards) > 5 else ""
            yield Line(f"{has} {hole}: {name}{five}", f"{has} {hole}: {name}", stage="Showdown")
        if state.rake:
            text = f"The house takes a rake of {self.money(state.rake)}"
            yield Line(text, text, stage="Rake")
        yield from self._wins(contested_pots(state), shown)

    def _wins(self, pots: Sequence[pe.Pot], shown: Mapping[int, int]) -> Iterator[Line]:
        for number, pot in enumerate(pots):
            source = "" if len(pots) == 1 else f" from side pot {number}" if number else " from the main pot"
            beaten = [shown[seat] for seat in pot.contenders if seat in shown and seat not in pot.winners]
            for seat in pot.winners:
                prize = self.money(pot.shares[seat]) + source
                text = f"{self.does(seat, 'win')} {prize}"
                if seat in shown:
                    decider = deciding_card(shown[seat], max(beaten)) if beaten else ""
                    text += f" with {pe.describe_strength(shown[seat])}" + (f": {decider}" if decider else "")
                text += " (a split pot)" * (len(pot.winners) > 1)
                again = number and pot.winners == pots[number - 1].winners == (seat,)
                yield Line(text, prize if again else text, stage=RESULT)

    def _shown_strengths(self, state: pe.State) -> dict[int, int]:
        """By seat, the strength of each hand that reached a showdown with all its cards known."""
        if state.outcome is not pe.Outcome.SHOWDOWN:
            return {}
        return {
            seat: pe.player_data(state, seat).strength
            for seat in in_the_hand(state)
            if self.knows(state.hole(seat) + state.board)
        }


def in_the_hand(state: pe.State) -> list[int]:
    """The seats that were dealt in and have not folded."""
    folded, out = state.folded, state.out
    return [seat for seat in range(state.num_seats) if not (folded[seat] or out[seat])]


def _pot(state: pe.State, behind: Sequence[int]) -> int:
    """The pot when the seats have `behind` left. Once the betting is over, an uncalled bet is not in it."""
    pot = sum(state.starting_stacks) - sum(behind)
    uncalled = uncalled_bet(state) if pe.is_terminal(state) and pot == state.pot else None
    return pot - uncalled[1] if uncalled else pot
