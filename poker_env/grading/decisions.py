"""`decisions`: graded decisions as plain data, to train and to test a language model."""

import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import count as counting
from itertools import islice
from typing import Any

import numpy as np

from poker_agents.adapter import agent_name
from poker_agents.loading import AgentSpec
from poker_agents.text.agent import first_prompt, reply_for
from poker_engine.cards.text import cards_str
from poker_engine.hand.state import State
from poker_engine.observations.views import simulation_data
from poker_engine.rules.records import Array
from poker_engine.solver.boards import deck_of
from poker_engine.solver.showdowns import unblocked
from poker_engine.solver.tree import live_seats
from poker_engine.terms import Kind, Street
from poker_engine.threads import thread_count
from poker_engine.validation import choice, seed_or_entropy, whole
from poker_env.evaluation.spots import reach_a_spot
from poker_env.grading.grades import Grader, Prices
from poker_env.grading.leaks import chosen_streets, grading_table
from poker_env.grading.rows import Row, hand_text
from poker_env.running.jobs import solving_jobs

_MOST_ROWS = 10**7
_SURE_FOLD, _SURE_FOLDS_KEPT = 0.99, 0.1
_RARE = 0.005  # a line that is reached less often is left out
_TEST_EVERY = 10
_MOST_EMPTY_SOLVES = 200


def _turns(grader: Grader, root: State, seat: int, ranges: Array) -> Iterator[tuple[State, Prices, Array]]:
    """Each decision of a seat on the street, with each holding's chance of getting there."""
    deck, other = deck_of(root.config.variant), sum(live_seats(root)) - seat

    def weights(ranges: Array) -> Array:
        both: Array = ranges[seat] * unblocked(deck, ranges[[other]])[0]
        return both

    waiting, whole_weight = [(root, ranges)], weights(ranges).sum()
    while waiting:
        state, ranges = waiting.pop()
        if state.to_act < 0 or state.street is not root.street:
            continue
        if (here := weights(ranges) / whole_weight).sum() < _RARE:
            continue
        prices = grader.prices(state, seat=seat)
        if state.to_act == seat:
            yield state, prices, here
        for action, chances in zip(prices.actions, prices.chances.T, strict=True):
            narrower = ranges.copy()
            narrower[state.to_act] *= chances
            waiting.append((state.child(action), narrower))


def _is_for_testing(state: State, holdings: Array) -> Array:
    """By the ranks and the actions alone, so that no change of suits leads from one split to the other."""
    public = zlib.crc32(
        repr(
            (sorted(card // 4 for card in state.board), [(int(a.kind), a.amount) for a in state.history])
        ).encode()
    )
    classes = (
        np.array([zlib.crc32(bytes(divmod(kind, 13)), public) for kind in range(169)]) % _TEST_EVERY == 0
    )
    chosen: Array = classes[holdings.max(axis=1) // 4 * 13 + holdings.min(axis=1) // 4]
    return chosen


def _rows_of_a_solve(
    grader: Grader,
    name: str,
    street: Street,
    split: str | None,
    most: int,
    number: int,
    rng: np.random.Generator,
) -> list[Row]:
    policy = grader.policy
    line = reach_a_spot(policy, street, rng)[1]
    seat = int(rng.choice(live_seats(line.now)))
    turns = list(_turns(grader, line.now, seat, grader.ranges(line, seat)))
    weights = np.zeros((len(turns), len(policy.holdings)))
    for weight, (state, prices, reached) in zip(weights, turns, strict=True):
        folds = prices.chances[:, 0] * (prices.actions[0].kind is Kind.FOLD)
        weight[:] = reached * np.where(folds > _SURE_FOLD, _SURE_FOLDS_KEPT, 1)
        if split:
            weight *= _is_for_testing(state, policy.holdings) == (split == "test")
    if not (size := min(most, int((weights > weights.max(initial=0) * 1e-3).sum()))):
        return []
    drawn = rng.choice(weights.size, size, replace=False, p=weights.ravel() / weights.sum())

    which, places = np.divmod(drawn, weights.shape[1])
    dealt = policy.tables([turn[0] for turn in turns]).with_cards(which, policy.holdings[places])
    rows, shared = [], {}
    for row, (turn, place) in enumerate(zip(which.tolist(), places.tolist(), strict=True)):
        state, prices, _ = turns[turn]
        if turn not in shared:
            replies = [reply_for(action, state) for action in prices.actions]
            shared[turn] = (
                simulation_data(state),
                dealt.legal_actions(row),
                replies,
                hand_text(state, grader, name),
            )
        public, legal, replies, hand = shared[turn]
        seen, values = dealt.player_data(row, state.to_act), prices.values[place]
        rows.append(
            {
                "prompt": first_prompt(seen, public, legal),
                "best": replies[values.argmax()],
                "replies": list(replies),
                "costs": (values.max() - values).round(4).tolist(),
                "chances": prices.chances[place].round(4).tolist(),
                "street": street.name.lower(),
                "cards": cards_str(seen.hole_cards),
                "board": cards_str(state.board),
                "pot": state.pot / state.config.big_blind,
                "solve": number,
                "hand": hand,
            }
        )
    return rows


def each_decision(
    count: int,
    seed: int | None,
    street: str | None,
    split: str | None,
    per_solve: int,
    policy: AgentSpec,
    threads: int | None,
    options: dict[str, Any],
) -> Generator[Row, None, None]:
    """`decisions`, one at a time. The arguments are checked at the first."""
    count, seed = whole("count", count, 1, _MOST_ROWS), seed_or_entropy(seed)
    grader, most = Grader(grading_table("decisions", options), policy), whole("per_solve", per_solve, 1)
    streets = grader.streets if street is None else chosen_streets(grader, [street])
    if split is not None:
        choice("split", split, "train", "test")
    threads = thread_count(threads) if grader.policy.stateless else 1
    # An object may have the name of a built-in agent, and still play otherwise.
    name = policy if isinstance(policy, str) else f"the object {agent_name(policy)}"

    def rows_of(number: int) -> list[Row]:
        rng = np.random.default_rng([seed, number])
        return _rows_of_a_solve(grader, name, streets[number % len(streets)], split, most, number, rng)

    def rows(solves: Iterator[list[Row]]) -> Iterator[Row]:
        empty = 0
        for found in solves:
            if (empty := 0 if found else empty + 1) == _MOST_EMPTY_SOLVES:
                raise ValueError(f"this game is so small that the split {split!r} has no decision")
            yield from found

    with solving_jobs(rows_of, counting(), threads) as solves:
        yield from islice(rows(solves), count)


def decisions(
    count: int,
    *,
    seed: int | None = None,
    street: str | None = None,
    split: str | None = None,
    per_solve: int = 50,
    policy: AgentSpec = "trained",
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> list[Row]:
    """Graded decisions with two players left, as dicts of plain JSON values. A larger `count` only adds rows.

    `policy` plays itself to a street, which is then solved: `street`, or each in turn. Up to `per_solve`
    decisions of one seat are drawn from that solve, as often as they arise, but for sure folds at a tenth of
    that. With `split="train"` or `"test"`, no decision is in both, whatever the seeds and the suits.

    - `prompt`, `best`: what a `TextAgent` would be asked, and the reply that is worth the most.
    - `replies`, `costs`, `chances`: for each action of the tree, a reply, its cost in big blinds, and how
      often the equilibrium plays it.
    - `street`, `cards`, `board`, and `pot` in big blinds: to filter by.
    - `solve`: a number that the rows of one solve share.
    - `hand`: what `reply_cost` needs. It has no hidden card.

    `progress` is given 1 for each row. Other keywords are table options.
    """
    rows = []
    with closing(each_decision(count, seed, street, split, per_solve, policy, threads, options)) as found:
        for row in found:
            rows.append(row)
            if progress:
                progress(1)
    return rows
