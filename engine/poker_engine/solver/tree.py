"""The public betting tree of a heads-up hand, found by playing it. It knows nothing of cards."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from poker_engine.hand.state import State, payouts, with_ranking
from poker_engine.rules.records import Array
from poker_engine.solver.lanes import LANES, padded
from poker_engine.terms import Action, Outcome, Street

#: The actions to try in a state, by menu index.
Menu = Callable[[State], Mapping[int, Action]]

#: A decision, as the passes read it. Its children's value rows follow each other, as do its edges.
NODE = np.dtype(
    [
        (name, "i4")
        for name in ("player", "num_actions", "first_edge", "first_child", "value_row", "reach_row", "locked")
    ]
)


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
    exit_reach_rows: Array  #: `[player, exit]`
    all_in_rows: list[int]  #: the all-ins that are valued without dealing out their boards
    leaf_rows: Array  #: the entries at which a depth limit stops the betting
    endings: list[Endings]  #: by player

    @property
    def num_rows(self) -> int:
        """With a spare row, to which the endings that fill up a block are written."""
        return len(self.rows) + 1


class Players:
    """What the tree needs to know of a hand: who the two players are, and what they win."""

    def __init__(self, root: State) -> None:
        live = [seat for seat, gone in enumerate(np.add(root.folded, root.out).tolist()) if not gone]
        if root.to_act < 0 or len(live) != 2:
            raise ValueError("a betting tree needs an unfinished hand with two players in it")
        #: Player 0 is the seat to act at the root.
        self.seats = root.to_act, sum(live) - root.to_act
        self._showdowns: dict[tuple[int, ...], tuple[float, ...]] = {}

    def _lead(self, finished: State) -> float:
        """What player 0 wins. Dead money counts as paid half by each, which makes the game zero-sum."""
        paid, committed = payouts(finished), finished.committed
        first, second = self.seats
        return (paid[first] - committed[first] - paid[second] + committed[second]) / 2

    def payoffs(self, finished: State) -> tuple[float, ...]:
        """What player 0 wins with the better holding, an equal one and the worse."""
        if finished.outcome is Outcome.UNCONTESTED:
            return (self._lead(finished),) * 3
        stakes = tuple(finished.committed)
        if stakes not in self._showdowns:
            rankings = ({self.seats[0]: strength, self.seats[1]: 1} for strength in (2, 1, 0))
            self._showdowns[stakes] = tuple(self._lead(with_ranking(finished, each)) for each in rankings)
        return self._showdowns[stakes]


def board_sizes(root: State) -> tuple[int, ...]:
    """How many board cards show in each round, from that of `root` to the last."""
    return root.config.rules.board_sizes[root.street :]


def _is_exit(state: State, street: int, last: bool) -> bool:
    """Whether more cards come before anything else happens. After an all-in, that is in every round."""
    if state.to_act >= 0:
        return state.street != street
    return not last and state.outcome is not Outcome.UNCONTESTED


def _endings(ends: list[tuple[int, Row]], players: Players, spare_row: int) -> list[Endings]:
    """Blocks of eight, showdowns first. The last block is filled up with endings that pay nothing.

    A leaf pays both players 1, which gives the weight of the opponent's holdings that each holding can meet.
    """
    won, leaves = np.zeros((padded(len(ends)), 3)), np.zeros(padded(len(ends)))
    rows = np.full((len(won), 3), (0, 0, spare_row))
    if ends:
        leaves[: len(ends)] = is_leaf = [node.state.to_act >= 0 for _, node in ends]
        pairs = zip(ends, is_leaf, strict=True)
        won[: len(ends)] = [(0, 0, 0) if leaf else players.payoffs(node.state) for (_, node), leaf in pairs]
        rows[: len(ends)] = [(*node.reach_rows, row) for row, node in ends]
    folds = won[:, 0] == won[:, 2]
    order = np.argsort(folds, kind="stable")
    won, blocks = won[order], np.ascontiguousarray(rows[order].T).reshape(3, -1, LANES)
    endings = []
    for player, (win, tie, loss) in enumerate((won.T, -won.T[::-1])):
        payoffs = (
            np.stack([win - tie, tie - loss, loss + leaves[order]])
            .reshape(3, -1, LANES)
            .swapaxes(0, 1)
            .reshape(-1, LANES)
        )
        endings.append(Endings(blocks[1 - player], blocks[2], payoffs, padded(int((~folds).sum())) // LANES))
    return endings


def build_tree(
    root: State, menu: Menu, grown: Callable[[int, int], object] | None = None, until: Street | None = None
) -> list[Round]:
    """The rounds from `root` on. The first decisions of the street `until` are leaves.

    `grown(depth, actions)` hears of each decision, and may raise to stop. An all-in is an exit too, unless
    nothing else would need its boards and they are many: before the flop, or on a flop that is solved alone.
    """
    players, sizes = Players(root), board_sizes(root)
    rounds: list[Round] = []
    entries, alone = [root], sizes[-1] - sizes[0] == 5 or (until == root.street + 1 and len(sizes) > 2)
    for depth, board_size in enumerate(sizes):
        street, last = root.street + depth, depth == len(sizes) - 1
        nodes = [Row(state, entry, (entry, entry)) for entry, state in enumerate(entries)]
        decisions, records, exits, all_ins, ends, edges = [], [], [], [], [], [0, 0]
        for row, node in enumerate(nodes):  # the list grows as it is read, so parents come before children
            state, entry, (first, second) = node
            if alone and not depth and state.outcome is Outcome.SHOWDOWN:
                all_ins.append(row)
            elif _is_exit(state, street, last):
                exits.append((row, node))
            elif (seat := state.to_act) < 0 or street == until:
                ends.append((row, node))
            else:
                player, actions = players.seats.index(seat), menu(state)
                decisions.append(Decision(state, player, actions, edges[player], entry, row, len(nodes)))
                records.append(
                    (player, len(actions), edges[player], len(nodes), row, node.reach_rows[player], False)
                )
                for reach, action in enumerate(actions.values(), len(entries) + edges[player]):
                    nodes.append(
                        Row(state.child(action), entry, (first, reach) if player else (reach, second))
                    )
                edges[player] += len(actions)
                if grown:
                    grown(depth, len(actions))
        rounds.append(
            Round(
                board_size=board_size,
                num_entries=len(entries),
                rows=nodes,
                num_edges=(edges[0], edges[1]),
                decisions=decisions,
                decision_at={decision.row: decision for decision in decisions},
                exit_at={row: entry for entry, (row, _) in enumerate(exits)},
                nodes=np.array(records, NODE),
                exits=[node.state for _, node in exits],
                exit_rows=np.array([row for row, _ in exits], np.int64),
                exit_reach_rows=np.array([node.reach_rows for _, node in exits], np.int64).reshape(-1, 2).T,
                all_in_rows=all_ins,
                leaf_rows=np.array([row for row, node in ends if node.state.to_act >= 0], np.int64),
                endings=_endings(ends, players, len(nodes)),
            )
        )
        entries = rounds[-1].exits
        if not entries:
            break
    return rounds
