"""An agent says which tables it learned at."""

import pytest

import poker_engine as pe
from poker_agents import CallBot, Pool
from poker_agents.loading import seat
from poker_agents.trained_for import TrainedFor
from poker_env.sitting.advice import Adviser
from poker_env.sitting.verdicts import Turn

WIDE = TrainedFor(players=(3, 6), stacks=(20, 200), ante=(0, 0.2))


@pytest.mark.parametrize(
    ("table", "misses"),
    [
        ({"num_players": 6, "ante": 2, "stack": 2000}, []),
        ({"num_players": 3, "stack": (9000, 1000, 1000)}, []),
        ({"num_players": 2}, ["fewer than 3 players"]),
        ({"num_players": 9, "ante": 5}, ["more than 6 players", "antes outside 0 to 0.2 bb"]),
        ({"num_players": 4, "big_blind_ante": 10, "straddle": 20}, ["big-blind antes", "straddles"]),
        ({"num_players": 3, "stack": 100}, ["stacks outside 20 to 200 bb"]),
    ],
)
def test_it_names_each_way_in_which_a_hand_lies_outside_them(table, misses):
    assert WIDE.misses(pe.TableOptions(**table).new_hand()) == misses


@pytest.mark.parametrize(
    "table",
    [
        {"num_players": 4, "ante": 1, "big_blind_ante": 7, "straddle": 20, "small_blind": 1, "big_blind": 3},
        {"stack_range": (30, 70)},
        {"variant": "leduc"},
        {"spot": pe.Spot("Ks9d5c", ("AA", "KK"), 101, 300)},
    ],
)
def test_an_agent_was_trained_for_its_own_table(table):
    options = pe.TableOptions(**table)
    assert TrainedFor.of(options).misses(options.new_hand()) == []


def test_a_pool_was_trained_only_for_what_all_of_its_members_were():
    one, other, options = CallBot(), CallBot(), pe.TableOptions(3)
    one.trained_for, other.trained_for = WIDE, TrainedFor()
    untrained = [
        seat(each, options).untrained(options.new_hand()) for each in (one, Pool([one, other, "call"]))
    ]
    assert untrained == [[], ["more than 2 players"]]


def test_a_hint_says_when_its_policy_is_outside_its_training():
    class Even:
        stateless, trained_for = True, WIDE

        def action_probabilities(self, observations, masks):
            return masks

    tables = (pe.TableOptions(seats, variant="limit") for seats in (3, 7))
    inside, outside = (
        Adviser(table, [seat(Even(), table)]).hint(Turn(table.new_hand(), False)) for table in tables
    )
    assert outside == inside.replace(
        ". Not graded", ". It was not trained for more than 6 players. Not graded"
    )
    assert outside != inside
