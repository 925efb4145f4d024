"""Who gets the pots of a written hand, whose players may muck, hide cards or run the board twice."""

import poker_engine as pe
from poker_engine.cards.text import distinct
from poker_engine.hand.state import with_ranking
from poker_env.histories.actions import Amount, Cards, Move
from poker_env.histories.phh import Written

_UNSHOWN = 100  # as a strength: above every muck, and far below any real hand


class Showdown:
    """What the players did with their cards once the betting was over."""

    def __init__(self, written: Written, known: frozenset[int]) -> None:
        self.written, self.known = written, known
        self.mucked: list[int] = []
        self.shown: set[int] = set()
        self.hidden: set[int] = set()  # stayed in without showing
        self.half_shown: dict[int, int] = {}  # the one card of a seat that has shown no other

    def muck(self, seat: int) -> None:
        if seat not in self.mucked:
            self.mucked.append(seat)

    def follow(self, move: Move) -> None:
        cards = [card for card in move.cards if card is not None]
        if move.verb == "muck":
            self.muck(move.seat)
        elif move.cards and not cards:
            self.hidden.add(move.seat)
        elif len(cards) != 1 or self.half_shown.get(move.seat, cards[0]) != cards[0]:
            self.shown.add(move.seat)
            self.half_shown.pop(move.seat, None)
        elif move.seat not in self.shown:
            self.half_shown[move.seat] = cards[0]

    def _unknown(self, state: pe.State) -> set[int]:
        """The seats whose cards cannot play: the file lacks them, or their player kept them face down."""
        seats = set(range(state.num_seats)).difference(self.half_shown)
        lacking = {seat for seat in seats if not self.known.issuperset(state.hole(seat))}
        face_down, folded = seats & self.hidden - self.shown, state.folded
        # Some sites' logs have every player keep their cards down, which then says nothing.
        left = {seat for seat in range(state.num_seats) if not folded[seat]}.difference(self.mucked)
        return lacking if left <= face_down else lacking | face_down

    def why_unsettled(self, state: pe.State, board_size: int) -> str | None:
        """Why the file does not say who gets the pots of a finished hand, if it does not."""
        if state.outcome is pe.Outcome.UNCONTESTED:
            return None
        unknown = self._unknown(state)
        face_up = self.shown.union(self.half_shown) - unknown
        for pot in pe.pots(state):
            left = set(pot.contenders).difference(self.mucked)
            if len(left) < 2:
                continue
            if board_size < 5:
                return "the actions stop before the whole board is dealt"
            if not self.known.issuperset(state.board):
                return "a card of the board is unknown"
            # A player who chose not to show loses to any hand that was shown.
            if left & unknown and not (left & unknown <= self.hidden and left & face_up):
                needed = ", ".join(map(self.written.label, sorted(left & unknown)))
                return f"the showdown needs the cards of {needed}"
        return None

    def _paid_on(self, state: pe.State, board: list[int] | None = None) -> pe.State:
        """The showdown on the state's own board, or on another."""
        unknown, ranking = self._unknown(state), dict[int, int]()
        if board:
            seats = set(range(state.num_seats)) - unknown
            ranking |= {seat: pe.evaluate(state.hole(seat) + board) for seat in seats - set(self.half_shown)}
        ranking |= {
            seat: pe.evaluate([card, *(board or state.board)]) for seat, card in self.half_shown.items()
        }
        # A pot that everyone mucks goes to the last to do so.
        ranking |= dict.fromkeys(unknown, _UNSHOWN) | {seat: order for order, seat in enumerate(self.mucked)}
        return with_ranking(state, ranking) if ranking else state

    def _other_board(self, state: pe.State, cards: Cards) -> list[int]:
        board = [card for card in cards if card is not None]
        if len(cards) != 5 or len(board) != 5:
            raise ValueError("each board of a hand that is run more than once needs five known cards")
        held = [card for seat in range(state.num_seats) for card in state.hole(seat) if card in self.known]
        distinct("this hand", held + board)
        return board

    def pay(self, state: pe.State) -> tuple[pe.State, list[int]]:
        """The state with its pots paid, and the chips that each seat won or lost."""
        site, runs = self.written.site, [state]
        if state.outcome is pe.Outcome.SHOWDOWN:
            boards = [self._other_board(state, cards) for cards in site.other_boards] if site else []
            runs = [self._paid_on(state, board) for board in (None, *boards)]
        payouts = _shared(list(map(pe.payouts, runs))) if len(runs) > 1 else pe.payouts(runs[0])
        net = [won - spent for won, spent in zip(payouts, state.committed, strict=True)]
        if site:
            net[-1] += self.written.chips(site.added)  # which the button posted on loan
        return runs[0], net


def _shared(runs: list[list[int]]) -> list[int]:
    """Each board is played for an equal share of every pot. Odd chips go with the first."""
    totals = [sum(payouts) for payouts in zip(*runs, strict=True)]
    shares = [total // len(runs) for total in totals]
    claims = sorted(range(len(totals)), key=lambda seat: (-(totals[seat] % len(runs)), -runs[0][seat]))
    for seat in claims[: sum(runs[0]) - sum(shares)]:
        shares[seat] += 1
    return shares


def agrees_after_rake(written: Written, state: pe.State, stacks: list[Amount]) -> bool:
    """Whether a site paid these stacks, less just the rake that it states, taken only from those who won."""
    site, recorded = written.site, written.recorded
    if site is None or site.rake is None or recorded is None:
        return False
    odd_chips = site.chip * len(pe.pots(state)) * (1 + len(site.other_boards))  # sites share them otherwise
    payments = zip(stacks, recorded, site.cash_outs, site.insurance, strict=True)
    taken = [ours - paid + sold + insured for ours, paid, sold, insured in payments]
    return sum(taken) == site.rake and all(
        part >= -odd_chips if won else not part for part, won in zip(taken, site.winnings, strict=True)
    )
