import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_env import solve

RIVER = {"spot": pe.Spot("Ks9d5c2h7s", ("8h6h, 4h3h", "AcKd"), 100, 100), "tree": pe.BetTree(["all-in"])}
TURN = {"spot": pe.Spot("Kh8h3h5c", ("AA, 76s", "QQ, 64s"), 100, 150), "tree": pe.BetTree()}
NUTS, AIR = (pe.range_weights(hand).argmax() for hand in ("8h6h", "4h3h"))


def always(*chances):
    return np.tile(chances, (1326, 1))


@pytest.mark.parametrize(("calls", "bluffs"), [(0.3, 1), (0.7, 0)])
def test_a_lock_stays_and_the_rest_exploits_it(calls, bluffs):
    solution = solve(**RIVER, lock={"all-in": always(1 - calls, calls)}, target=1e-4)
    assert solution.at("all-in").strategy[pe.range_weights("AcKd").argmax()] == pytest.approx(
        [1 - calls, calls]
    )
    assert solution.at().strategy[[NUTS, AIR], 1] == pytest.approx([1, bluffs], abs=1e-3)
    # Air that bluffs wins 5 from a fold and loses 15 to a call.
    assert solution.values[0] == pytest.approx((5 + 10 * calls + max(5 - 20 * calls, -5)) / 2, abs=1e-3)
    assert solution.exploitability <= 1e-4 < poker_env.exploitability(solution).exploitability


def test_a_lock_on_a_later_street_holds_on_every_card_unless_one_is_named():
    locks = {("check, check", "2s"): always(0, 1), "check, check": always(1, 0)}
    solution, aces = solve(**TURN, lock=locks, iterations=5), pe.range_weights("AsAh").argmax()
    bets = [solution.at("check, check", card).strategy[aces, 1] for card in ("2s", "2d", "Jc")]
    assert bets == [1, 0, 0]


@pytest.mark.parametrize(("agent", "player"), [("random", 0), ("maniac", 1)])
def test_against_a_locked_agent_the_other_player_finds_the_best_response(agent, player):
    solution = solve(variant="leduc", lock={player: agent}, target=1e-4)
    best = poker_env.exploitability(agent, variant="leduc").best_response[1 - player]
    assert solution.values[1 - player] == pytest.approx(best, abs=3e-4)


def test_a_locked_agents_bets_become_the_trees_nearest():
    spot = pe.Spot("Ks9d5c2h7s", ("QQ+, 43s", "random"), 100, 900)
    node = solve(spot=spot, tree=pe.BetTree([0.6]), lock={0: "trained"}, iterations=3).at()
    checks = poker_env.strategy("trained", pe.TableOptions(spot=spot).new_hand(), spot=spot)[:, 1]
    held = node.ranges[0] > 0
    assert node.strategy[held] == pytest.approx(np.column_stack([checks, 1 - checks])[held], abs=1e-5)


@pytest.mark.parametrize(
    ("lock", "message"),
    [
        (
            {"check": always(1, 0, 0)},
            r"shape \(1326, 2\), got \(1326, 3\): each hand's chance of check, bet 50",
        ),
        ({"check": always(0.5, 0.4)}, "must sum to 1, and those of 6c 4c sum to 0.9"),
        ({"check": always(2, -1)}, "not negative"),
        ({"check": always(np.nan, 1)}, "finite"),
        ({"check": "tight"}, "must be an array"),
        ({"bet 60": always(1, 0)}, "bet 60 is not in the tree"),
        ({"bet 50, fold": always(1, 0)}, "no decision there"),
        ({("check", "2s"): always(1, 0)}, "more cards than the line deals"),
        ({2: "tight"}, "a locked player"),
        ({0: always(1, 0)}, "must be an agent"),
        ({None: "tight"}, "a lock's key"),
        (["check"], "lock must be of type Mapping"),
    ],
)
def test_bad_locks_are_refused(lock, message):
    with pytest.raises((TypeError, ValueError), match=message):
        solve(**TURN, lock=lock)


def test_a_locked_solution_says_so_and_so_does_its_file(tmp_path):
    locked = solve(**RIVER, lock={1: "call"})
    locked.save(tmp_path / "locked")
    for each in (locked, poker_env.Solution.load(tmp_path / "locked")):
        assert each.locked and repr(each).startswith("<Solution: locked")
    assert not (free := solve(**RIVER)).locked and "locked" not in repr(free)


@pytest.mark.parametrize(("bluffs", "calls"), [(0.2, 0), (0.9, 1)])
def test_a_row_of_nan_leaves_its_hand_free(bluffs, calls):
    strategy = always(np.nan, np.nan)
    strategy[AIR] = 1 - bluffs, bluffs
    solution = solve(**RIVER, lock={"": strategy}, target=1e-4)
    assert solution.at().strategy[AIR] == pytest.approx([1 - bluffs, bluffs])
    # Beside a check, the nuts win 10 from a call, and a bluff loses 10 to it and wins 10 from a fold.
    assert solution.values[0] == pytest.approx(5 * (1 - bluffs if calls else bluffs), abs=1e-3)
    assert solution.exploitability <= 1e-4 and solution.at().strategy[NUTS, 1] >= min(2 * bluffs, 1) - 0.01
