from itertools import permutations

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents.loading import seat
from poker_engine.solver.showdowns import Runouts
from poker_env.evaluation.aivat import Player, luck
from support import Caller

PLAIN = {"duplicate": False, "all_in_ev": False}


class Linear:
    """A random policy, which depends on all of its observation but the suits."""

    stateless = True

    def __init__(self, seed, variant="leduc"):
        table = pe.TableOptions(variant=variant)
        self.weights = np.random.default_rng(seed).normal(0, 0.6, (table.layout.size, 3))
        for name in ("hole_cards", "community_cards") if variant == "leduc" else ():
            cards = self.weights[table.layout[name]]
            cards[1::2] = cards[::2]

    def action_probabilities(self, observations, masks):
        chances = np.exp(observations @ self.weights) * masks
        return chances / chances.sum(axis=1, keepdims=True)


def endings(state, policies, chance=1.0):
    if state.to_act < 0:
        yield state, chance
        return
    menu = pe.menu(state)
    mask = np.array([[index in menu for index in range(3)]])
    chances = policies[state.to_act].action_probabilities(pe.observe(state)[None], mask)[0]
    for index, action in menu.items():
        yield from endings(state.child(action), policies, chance * chances[index])


def every_hand(variant, policies, button=0):
    """Each way that a hand can go, with its chance and seat 0's result."""
    options = pe.TableOptions(variant=variant)
    cards = options.config.rules.deck
    deals = list(permutations(cards, 3))
    by_ranks = {}
    for deal in deals:
        by_ranks.setdefault(tuple(card // 4 for card in deal), []).append(deal)
    for deal, *alike in by_ranks.values():
        root = options.new_hand(button, [*deal, *(card for card in cards if card not in deal)])
        for state, chance in endings(root, policies, (1 + len(alike)) / len(deals)):
            yield state, chance, pe.payouts(state)[0] - state.committed[0]


@pytest.mark.parametrize(
    ("variant", "known"),
    [
        ("kuhn", (False, True)),
        ("kuhn", (False, False)),
        pytest.param("leduc", (True, True), marks=pytest.mark.slow),
        pytest.param("leduc", (True, False), marks=pytest.mark.slow),
    ],
)
def test_over_every_hand_the_mean_is_exactly_the_true_value(variant, known):
    policies = Linear(1, variant), Linear(2, variant)
    table = pe.TableOptions(variant=variant)
    players = [Player.of(seat(each, table)) if k else None for each, k in zip(policies, known, strict=True)]
    states, chances, results = zip(*every_hand(variant, policies), strict=True)
    estimates = np.subtract(results, [luck(state, table, players, None) for state in states])
    value = np.dot(chances, results)
    assert np.dot(chances, estimates) == pytest.approx(value, abs=1e-8)
    assert np.dot(chances, (estimates - value) ** 2) < 0.8 * np.dot(chances, (results - value) ** 2)


@pytest.mark.slow
def test_a_leduc_match_covers_the_exact_value_with_a_narrower_interval():
    policies = Linear(1), Linear(2)
    value = sum(chance * won for button in (0, 1) for _, chance, won in every_hand("leduc", policies, button))
    plain, sharp = (
        poker_env.match(policies, 400, seed=1, variant="leduc", aivat=aivat, **PLAIN)
        for aivat in (False, True)
    )
    assert abs(sharp.bb_per_100[0] - 100 * value / 2) < sharp.ci95[0] < 0.7 * plain.ci95[0]
    assert sharp.bb_per_100[1] == pytest.approx(-sharp.bb_per_100[0])


@pytest.mark.parametrize("board", ["Ks9d5c2h7s", "KsKd5s2s"])
def test_margins_agree_with_the_plain_evaluator(board):
    board, generator = pe.parse_cards(board), np.random.default_rng(1)
    ranges = generator.random((9, 1326)) * (generator.random(1326) < 0.02)
    runouts = Runouts("no-limit", board, 48, generator)
    margins, unblocked = runouts.margins(ranges), runouts.unblocked(ranges)
    held = np.flatnonzero(ranges[0]).tolist()
    for mine in held[:6]:
        wanted, weight = np.zeros((2, 9))
        for theirs in held:
            one, other = pe.HOLE_PAIRS[[mine, theirs]].tolist()
            if len(seen := {*one, *other, *board}) == 4 + len(board):
                boards = [board] if len(board) == 5 else [[*board, c] for c in range(52) if c not in seen]
                signs = [np.sign(pe.evaluate(one + full) - pe.evaluate(other + full)) for full in boards]
                wanted, weight = wanted + ranges[:, theirs] * np.mean(signs), weight + ranges[:, theirs]
        assert margins[:, mine] == pytest.approx(wanted) and unblocked[:, mine] == pytest.approx(weight)


def test_sampled_runouts_have_no_bias():
    board, generator = pe.parse_cards("Ks9s5c"), np.random.default_rng(1)
    weights = pe.range_weights("AsQs, 99")[None]
    exact = Runouts("no-limit", board, 2000, generator).margins(weights)[0]
    samples = np.array([Runouts("no-limit", board, 24, generator).margins(weights)[0] for _ in range(300)])
    assert (abs(samples.mean(axis=0) - exact) <= 5 * samples.std(axis=0) / 300**0.5 + 1e-9).all()


@pytest.mark.parametrize(
    "table",
    [
        {},
        {"variant": "limit"},
        {"variant": "flop"},
        {"push_fold": True, "stack": 100},
        {"stack_range": (30, 90)},
    ],
)
def test_where_only_the_cards_decide_no_luck_is_left(table):
    result = poker_env.match(["maniac", "call"], 6, seed=1, aivat=True, keep_deals=True, **PLAIN, **table)
    assert result.deal_results == pytest.approx(np.zeros((6, 2)), abs=1e-6)


def test_a_spot_is_valued_by_its_ranges():
    spot = pe.Spot("Ks9d5c2h", ("AA, 76s", "KQ:0.5, 99"), pot=200, stack=200)
    result = poker_env.match(["maniac", "maniac"], 4, seed=1, aivat=True, spot=spot, keep_deals=True, **PLAIN)
    share = pe.equity(list(spot.ranges), "Ks9d5c2h", exact=True).equity[0]
    assert abs(result.deal_results) == pytest.approx(np.full((4, 2), abs(60 * share - 30)))


@pytest.mark.slow
def test_it_helps_against_an_agent_that_states_nothing_and_asks_it_no_more():
    class Counting(Caller):
        turns = 0

        def act(self, *seen):
            self.turns += 1
            return super().act(*seen)

    others = Counting(), Counting()
    plain, sharp = (
        poker_env.match(["trained", other], 40, seed=1, aivat=aivat, **PLAIN)
        for other, aivat in zip(others, (False, True), strict=True)
    )
    assert others[0].turns == others[1].turns and sharp.ci95[0] < plain.ci95[0]


@pytest.mark.slow
def test_threads_change_nothing():
    one, three = (
        poker_env.match(["trained", "tight"], 18, seed=1, aivat=True, threads=threads) for threads in (1, 3)
    )
    assert one == three


def test_a_policy_is_read_before_it_learns_from_the_hand():
    class Flips:
        """Bets or calls in one hand, and checks or folds in the next."""

        bold = False

        def action_probabilities(self, observations, masks):
            return np.eye(3)[2 - masks[:, ::-1].argmax(axis=1) if self.bold else masks.argmax(axis=1)]

        def end_hand(self, *seen):
            self.bold = not self.bold

    assert poker_env.match([Flips(), "call"], 20, seed=1, aivat=True, variant="kuhn").bb_per_100 == [0, 0]


def test_a_policy_that_does_not_keep_to_its_word_is_named():
    class Fickle:
        def action_probabilities(self, observations, masks):
            return np.eye(3)[np.full(len(masks), 1 if len(masks) == 3 else 2)] + 1e-9 * masks * (
                masks[:, 2:] == 0
            )

    with pytest.raises(ValueError, match="aivat cannot use the strategy of Fickle"):
        poker_env.match([Fickle(), "call"], 2, seed=1, aivat=True, variant="kuhn")


@pytest.mark.parametrize(
    ("agents", "settings", "cause"),
    [(3, {}, "heads-up"), (2, {"episode": "session"}, "in a session"), (2, {"aivat": "yes"}, "aivat")],
)
def test_what_it_cannot_measure_is_refused(agents, settings, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        poker_env.match(["call"] * agents, 10, **{"aivat": True} | settings)
