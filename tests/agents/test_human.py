import pytest

import poker_agents
import poker_engine as pe
import poker_env
from poker_agents.human import describe_prices, parse_command
from support import CALL, CHECK, FOLD, hand, play_out, raise_to

FACING = [1500, 1500], "raise 30"  # 20 to call, and a pot of 60 after that
FREE = [1530, 1530], "raise 30", "call"  # the flop, with a pot of 60
SHORT = [1500, 100], "raise 400"


def parse(typed, spot):
    state = hand(*spot)
    return parse_command(typed, pe.legal_actions(state), pe.simulation_data(state))


@pytest.mark.parametrize(
    ("spot", "action", "lines"),
    [
        (
            FACING,
            raise_to(60),
            "raise 60|r 60|R60| bet  60 |b 60|raise to 60|60|2x|r 6bb|1/2|half pot|bet 50%",
        ),
        (FACING, raise_to(90), "pot|p|r pot|raise to pot|r 3x|3X|100%|1 pot|9 bb"),
        (FACING, raise_to(75), "2.5x|r 7.5bb|3/4|3/4 pot|.75 pot|75% pot"),
        (FACING, raise_to(50), "min|r min|1/3"),
        (FACING, raise_to(1500), "allin|a|all in|All-in|r 1,500|allin 1500|raise all in|max|jam"),
        (FACING, CALL, "|c|call|call 20"),
        (FACING, FOLD, "f|Fold"),
        (FREE, CHECK, "|x|check|c"),
        (FREE, raise_to(30), "1/2|bet 50%|30|3bb|half"),
        (FREE, raise_to(25), "r 2.5bb|42%"),
        (FREE, raise_to(120), "2 pot|2x pot|200%"),
        (SHORT, CALL, "allin|call"),
    ],
)
def test_what_a_person_may_type(spot, action, lines):
    assert {typed: parse(typed, spot) for typed in lines.split("|")} == dict.fromkeys(
        lines.split("|"), action
    )


@pytest.mark.parametrize(
    ("spot", "cause", "lines"),
    [
        (FACING, "cannot check", "check|x"),
        (FACING, "too small", "r 49|1|1.5x|2bb|1/10|0%"),
        (FACING, "more than you have", "r 1501|51x|30 pot|151bb"),
        (
            FACING,
            "not a whole number",
            "r -60|r 6o|60.5|1/0|1,00|2,5bb|3bb pot|6 0|1e2|r \uff16\uff10|" + "9" * 5000,
        ),
        (FACING, "Unknown command", "call 50|fold 3|\x00|bb|pott|allin 20|rr 60"),
        (FACING, "how much", "raise|r"),
        (FREE, "no bet to multiply", "3x"),
        (SHORT, "cannot raise", "pot|r 800"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_typo_is_never_played(spot, cause, lines):
    for typed in lines.split("|"):
        with pytest.raises(ValueError, match=cause):
            parse(typed, spot)


@pytest.mark.parametrize(
    ("spot", "prices"),
    [
        (FACING, "Pot odds 2.0 to 1: a call needs 33%. Sizes: 2.5x = 75, pot = 90."),
        (FREE, "Sizes: 1/3 = 20, 1/2 = 30, 3/4 = 45, pot = 60."),
        (SHORT, "Pot odds 1.2 to 1: a call needs 45%."),  # 90 to win 110: the other 300 go back
    ],
)
def test_the_prompt_has_the_pot_odds_and_some_legal_sizes(spot, prices):
    state = hand(*spot)
    assert describe_prices(pe.legal_actions(state), pe.simulation_data(state)) == prices


@pytest.mark.parametrize(
    ("spot", "typed", "action"),
    [
        (FREE, ["f", "y"], FOLD),
        (FREE, ["f", "fold"], FOLD),
        (FREE, ["f", ""], CHECK),
        (FREE, ["f", "n", "f", "pot"], raise_to(60)),
        (FREE, ["y", ""], CHECK),
        (FACING, ["f"], FOLD),
    ],
)
def test_folding_when_a_check_is_free_asks_first(spot, typed, action):
    state, lines = hand(*spot), iter(typed)
    human = poker_agents.Human(lambda situation, problem: next(lines), confirm_folds=True)
    views = pe.player_data(state, state.to_act), pe.simulation_data(state), pe.legal_actions(state)
    assert human.act(*views) == action and not list(lines)


def test_a_person_is_an_agent_like_any_other():
    lines = iter(["oops", "fold", "quit"])
    human = poker_agents.Human(lambda situation, problem: next(lines))
    assert poker_env.simulate([human, "maniac"], 1, seed=1).winnings[0] < 0
    with pytest.raises(poker_agents.Quit):
        poker_env.simulate([human, "maniac"], 1, seed=1)


def test_a_share_of_the_pot_is_the_menus_raise_of_that_size():
    checked = []

    def check(state):
        legal = pe.legal_actions(state)
        for typed, size in (("29%", 0.29), ("1/3", 1 / 3), ("pot", 1.0)):
            action = pe.menu(state, [size]).get(2) if legal.can_raise else None
            if action and action.amount > legal.min_raise_to:
                checked.append(parse_command(typed, legal, pe.simulation_data(state)) == action)

    for seed in range(20):
        play_out(hand([10**5] * 4, config=pe.TableConfig(ante=seed)), seed, check)
    assert len(checked) > 50 and all(checked)


def test_in_limit_a_raise_needs_no_amount():
    state = hand([1000, 1000], config=pe.TableConfig(variant="limit"))
    views = pe.legal_actions(state), pe.simulation_data(state)
    assert {parse_command(typed, *views) for typed in ("raise", "b", "r 20", "2x")} == {raise_to(20)}
    for typed in ("allin", "r 30", "pot"):
        with pytest.raises(ValueError, match="limit is fixed"):
            parse_command(typed, *views)
