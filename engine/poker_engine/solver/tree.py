"""The public betting tree of a heads-up hand, found by playing it. It knows nothing of cards."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from poker_engine.compiled.jit import DirectKernel
from poker_engine.hand.state import State, payouts
from poker_engine.rules.pots import award_pots, net_chips
from poker_engine.rules.records import Array, hand_in, seat_of
from poker_engine.solver.lanes import LANES, padded
from poker_engine.terms import Action, Outcome, Street

#: The actions to try in a state, by menu index.
Menu = Callable[[State], Mapping[int, Action]]

#: A decision, as the passes read it. Its children's value rows follow each other, as do its edges.
#: `locked` is 0, `ALL_LOCKED`, or the row of `Betting.free` that says which holdings are not locked.
NODE = np.dtype(
    [
        (name, "i4")
        for name in ("player", "num_actions", "first_edge", "first_child", "value_row", "reach_row", "locked")
    ]
)
ALL_LOCKED = -1


class Limit(NamedTuple):
    """A depth limit: the betting stops where a street begins, at *leaves* that a model values."""

    street: Street
    deal: bool = True  #: whether the leaves come after that street's cards, or before them
    all_ins: bool = False  #: whether the all-ins of the last street are leaves too, with no chips behind


class Payoffs(NamedTuple):
    """The chips that one player wins with the better holding, an equal one and the worse."""

    win: float
    tie: float
    loss: float


class Decision(NamedTuple):
    state: State
    player: int
    menu: Mapping[int, Action]
    first_edge: int  #: the row of its first action, among this player's actions in the round
    entry: int  #: the way into the round that leads here
    row: int  #: among the round's nodes
    first_child: int  #: the row that its first action leads to

    @property
    def edges(self) -> slice:
        return slice(self.first_edge, self.first_edge + len(self.menu))


class Endings(NamedTuple):
    """One player's folds and showdowns in a round, in blocks of eight, as `value_endings` reads them."""

    reach_rows: Array  #: the opponent's
    value_rows: Array
    payoffs: Array  #: three rows a block, in chips
    num_showdown_blocks: int  #: these come first


class Row(NamedTuple):
    state: State
    entry: int
    reach_rows: tuple[int, int]  #: a player's reach changes only at its own actions, so nodes share rows


@dataclass(frozen=True, slots=True)
class Round:
    """Every line of one betting round. The exits of one round are the entries of the next, in order.

    Value rows are the entries and then all other nodes. A player's reach rows are the entries and its edges.
    """

    board_size: int
    num_entries: int
    rows: list[Row]
    num_edges: tuple[int, int]
    decisions: list[Decision]
    decision_at: dict[int, Decision]  #: by row
    nodes: Array
    exits: list[State]
    exit_rows: Array
    exit_at: dict[int, int]  #: by row, the entry of the next round that it is
    reach_rows: Array  #: `[player, row]`
    #: The rows of the all-ins that are valued without dealing out their boards, by what they pay.
    all_in_rows: dict[tuple[Payoffs, ...], list[int]]
    leaf_rows: Array  #: where a depth limit stops the betting
    totals: set[float]  #: what the two players can win together at its endings
    endings: list[Endings]  #: by player

    @property
    def num_rows(self) -> int:
        """With a spare row, to which the endings that fill up a block are written."""
        return len(self.rows) + 1


def live_seats(state: State) -> list[int]:
    """The seats that are still in a hand."""
    return [seat for seat, gone in enumerate(zip(state.folded, state.out, strict=True)) if not any(gone)]


def first_after_the_flop(state: State) -> int:
    """The seat that is out of position: of those in the hand, the first to the left of the button."""
    return min(live_seats(state), key=lambda seat: (seat - state.button - 1) % state.num_seats)


@DirectKernel
def _shown_down(record: bytearray, first: int, second: int, strength: int) -> tuple[int, int]:
    """What two seats win if the first has this strength, and the second has 1."""
    hand = hand_in(record)
    seat_of(hand, first).strength, seat_of(hand, second).strength = strength, 1
    award_pots(hand)
    return net_chips(hand, first), net_chips(hand, second)


class Players:
    """What the tree needs to know of a hand: who the two players are, and what they win."""

    def __init__(self, root: State) -> None:
        if root.to_act < 0:
            raise ValueError("the hand is over, so there is nothing to solve")
        if len(live := live_seats(root)) != 2:
            raise ValueError(f"the solver needs a hand with two players left, and this one has {len(live)}")
        #: Player 0 is the seat to act at the root.
        self.seats = root.to_act, sum(live) - root.to_act
        #: The player who is the first to act on later streets.
        self.first = self.seats.index(first_after_the_flop(root))
        self._showdowns: dict[tuple[int, ...], tuple[Payoffs, ...]] = {}

    def payoffs(self, state: State) -> tuple[Payoffs, ...]:
        """Each player's, for the whole hand. From the start of a street, they are those of a check-down."""
        if state.outcome is Outcome.UNCONTESTED:
            paid, committed = payouts(state), state.committed
            return tuple(Payoffs(*[paid[seat] - committed[seat]] * 3) for seat in self.seats)
        if (stakes := tuple(state.committed)) not in self._showdowns:
            results = (
                _shown_down.call(state._record.copy(), *self.seats, strength) for strength in (2, 1, 0)
            )
            first, second = zip(*results, strict=True)
            self._showdowns[stakes] = Payoffs(*first), Payoffs(*second[::-1])
        return self._showdowns[stakes]


def board_sizes(root: State) -> tuple[int, ...]:
    """How many board cards show in each round, from that of `root` to the last."""
    return root.config.rules.board_sizes[root.street :]


def _is_exit(state: State, street: int, last: bool) -> bool:
    """Whether more cards come before anything else happens. After an all-in, that is in every round."""
    if state.to_act >= 0:
        return state.street != street
    return not last and state.outcome is not Outcome.UNCONTESTED


def _endings(ends: dict[int, tuple[Payoffs, ...]], reach_rows: Array) -> list[Endings]:
    """Blocks of eight, showdowns first. The last block is filled up with endings that pay nothing."""
    won, rows = np.zeros((padded(len(ends)), 2, 3)), np.full((3, padded(len(ends))), 0)
    rows[2] = reach_rows.shape[1]  # the spare row
    if ends:
        won[: len(ends)], rows[:, : len(ends)] = list(ends.values()), [*reach_rows[:, list(ends)], list(ends)]
    folds = won[:, 0, 0] == won[:, 0, 2]
    order = np.argsort(folds, kind="stable")
    blocks, showdowns = rows.take(order, axis=1).reshape(3, -1, LANES), padded(int((~folds).sum())) // LANES
    endings = []
    for player, (win, tie, loss) in enumerate(won[order].transpose(1, 2, 0)):
        steps = np.stack([win - tie, tie - loss, loss]).reshape(3, -1, LANES).swapaxes(0, 1)
        endings.append(Endings(blocks[1 - player], blocks[2], steps.reshape(-1, LANES), showdowns))
    return endings


#: A leaf pays 1, which gives the weight of the opponent's holdings that each holding can meet.
_LEAF = (Payoffs(1, 1, 1),) * 2


def build_tree(
    root: State, menu: Menu, grown: Callable[[int, int], object] | None = None, limit: Limit | None = None
) -> list[Round]:
    """The rounds from `root` on. `grown(depth, actions)` hears of each decision, and may raise to stop.

    An all-in is an exit too, unless nothing else would need its boards and they are many.
    """
    players, sizes = Players(root), board_sizes(root)
    rounds: list[Round] = []
    entries, alone = [root], sizes[-1] - sizes[0] == 5
    if limit and limit.street == root.street + 1:
        alone |= len(sizes) > 2 or (not limit.deal and root.config.rules.hole_cards == 2)
    for depth, board_size in enumerate(sizes):
        street, last = root.street + depth, depth == len(sizes) - 1
        stops = limit is not None and street == limit.street - (not limit.deal)
        nodes = [Row(state, entry, (entry, entry)) for entry, state in enumerate(entries)]
        decisions, records, exits, leaves, edges = [], [], [], [], [0, 0]
        ends: dict[int, tuple[Payoffs, ...]] = {}
        all_ins: dict[tuple[Payoffs, ...], list[int]] = {}
        for row, node in enumerate(nodes):  # the list grows as it is read, so parents come before children
            state, entry, (first, second) = node
            seat, showdown = state.to_act, state.outcome is Outcome.SHOWDOWN
            if (
                limit
                and stops
                and (state.street == limit.street if seat >= 0 else showdown and limit.all_ins)
            ):
                leaves.append(row)
            elif alone and not depth and showdown:
                all_ins.setdefault(players.payoffs(state), []).append(row)
            elif _is_exit(state, street, last):
                exits.append(row)
            elif seat < 0:
                ends[row] = players.payoffs(state)
            else:
                player, actions = players.seats.index(seat), menu(state)
                decisions.append(Decision(state, player, actions, edges[player], entry, row, len(nodes)))
                records.append(
                    (player, len(actions), edges[player], len(nodes), row, node.reach_rows[player], 0)
                )
                for reach, action in enumerate(actions.values(), len(entries) + edges[player]):
                    nodes.append(
                        Row(state.child(action), entry, (first, reach) if player else (reach, second))
                    )
                edges[player] += len(actions)
                if grown:
                    grown(depth, len(actions))
        reach_rows = np.array([node.reach_rows for node in nodes], np.int64).T
        paid = {*ends.values(), *all_ins, *(players.payoffs(nodes[row].state) for row in leaves)}
        rounds.append(
            Round(
                board_size=board_size,
                num_entries=len(entries),
                rows=nodes,
                num_edges=(edges[0], edges[1]),
                decisions=decisions,
                decision_at={decision.row: decision for decision in decisions},
                exit_at={row: entry for entry, row in enumerate(exits)},
                nodes=np.array(records, NODE),
                exits=[nodes[row].state for row in exits],
                exit_rows=np.array(exits, np.int64),
                reach_rows=reach_rows,
                all_in_rows=all_ins,
                leaf_rows=np.array(leaves, np.int64),
                totals={mine + theirs for a, b in paid for mine, theirs in zip(a, b[::-1], strict=True)},
                endings=_endings(ends | dict.fromkeys(leaves, _LEAF), reach_rows),
            )
        )
        entries = rounds[-1].exits
        if not entries:
            break
    return rounds
