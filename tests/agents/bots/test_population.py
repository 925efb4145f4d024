"""Styled bots play as their habits say, compiled or not, and a population's splits share no member."""

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import StyledBot, exploiters, make_agent, population
from poker_agents.fingerprints import fingerprint
from support import hand


def chances(bot, state, cards):
    return poker_env.strategy(bot, state)[pe.range_weights(cards).argmax()]


def test_a_share_of_the_starting_hands_is_that_of_a_range_and_shrinks_at_a_full_table():
    bot = StyledBot(opens=0.2, limps=0.6)
    heads_up, six = (poker_env.strategy(bot, pe.TableOptions(seats).new_hand()) for seats in (2, 6))
    opened = heads_up[:, 2:].sum(axis=1)
    assert np.abs(opened - pe.range_weights("20%")).sum() <= 12
    assert heads_up[:, 0].mean() == pytest.approx(0.4, abs=0.01)
    assert 1 - six[:, 0].mean() == pytest.approx(0.6**2.2, abs=0.01)


def test_after_the_flop_each_kind_of_hand_has_its_own_chances_and_size():
    bot = StyledBot(
        bets=(0.1, 0.2, 0.3, 0.4, 0.5), value_size=2, bluff_size=0.33, calls_large=(0, 0, 0, 0.5, 1)
    )
    checked_to = hand([1000] * 2, "call", "check", deck=pe.make_deck([None, None], "Kh9h4c", seed=1))
    for kind, cards in enumerate(("7s2d", "6h5h", "9s8d", "KsQd", "9s9d")):
        assert chances(bot, checked_to, cards)[7 if kind > 2 else 2] == pytest.approx((kind + 1) / 10)
    small, large = (checked_to.child(pe.Action(pe.Kind.RAISE, amount)) for amount in (10, 11))
    assert [chances(bot, state, "KsQd")[0] for state in (small, large)] == pytest.approx([0, 0.85 * 0.5])


def test_it_plays_what_it_states():
    bot, batch = (
        population(1, seed=3)[0],
        poker_env.BatchEnv(4000, seed=1, spot=pe.Spot("Kh9h4c", ("KsQd", "AsAd"), 20, 990)),
    )
    batch.reset()
    played = np.bincount(batch.actions(bot), minlength=9) / 4000
    stated = chances(bot, batch.hands().state(0), "KsQd")
    assert 0 < stated[1] < 1 and played == pytest.approx(stated, abs=0.03)


@pytest.mark.parametrize("table", [{}, {"variant": "limit"}, {"episode": "game", "stack": 200}])
def test_it_plays_the_same_in_and_out_of_compiled_code(table):
    class Asked(StyledBot):
        def _adapter(self, table, samples):
            adapter = super()._adapter(table, samples)
            adapter.bot = -1
            return adapter

    pure = {
        "bets": (1, 0, 0, 1, 1),
        "raises": (0, 1, 0, 0, 1),
        "calls": (0, 1, 1, 1, 1),
        "calls_large": (0, 0, 1, 1, 1),
    }
    compiled, asked = (
        poker_env.simulate([kind(**pure), "tight", kind(opens=1, **pure)], 300, seed=1, **table)
        for kind in (StyledBot, Asked)
    )
    assert (compiled.winnings, compiled.decisions) == (asked.winnings, asked.decisions)


def test_the_splits_share_no_member_and_a_seed_repeats_them():
    train, test = (population(50, seed=1, split=split) for split in ("train", "test"))
    assert (
        len({bot.name for bot in train + test})
        == len({repr(fingerprint(bot)) for bot in train + test})
        == 100
    )
    assert fingerprint(population(5, seed=1)) == fingerprint(train[:5]) != fingerprint(population(5, seed=2))


def test_a_members_name_describes_its_play():
    members = population(24, seed=1)
    results = [poker_env.match([bot, "tight"], 2000, seed=1) for bot in members]

    def mean(word, measure):
        return np.mean(
            [getattr(r, measure)[0] for bot, r in zip(members, results, strict=True) if word in bot.name]
        )

    assert mean("loose", "vpip") > mean("tight", "vpip") + 0.15
    assert mean("aggressive", "aggression") > mean("passive", "aggression") + 0.05


def test_an_exploiter_keeps_its_own_sizes_at_any_table():
    state, by_name = pe.TableOptions().new_hand(), {bot.name: bot for bot in exploiters()}
    views = pe.player_data(state, state.to_act), pe.simulation_data(state), pe.legal_actions(state)
    assert by_name["steals with a minimum raise"].act(*views).amount == 20
    assert by_name["shoves any two"].act(*views).amount == 1000
    seen = []

    class Folder:
        def act(self, me, public, legal):
            seen.append(public.bet_round_data.current_bet)
            return pe.Action(pe.Kind.FOLD)

    poker_env.match([by_name["steals with a minimum raise"], Folder()], 4, seed=1)
    assert 20 in seen


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: StyledBot(opens=50), "opens must be from 0 to 1"),
        (lambda: StyledBot(bets=(1, 1)), "a chance for each of nothing"),
        (lambda: make_agent("poker_agents:StyledBot(value_size='big')"), "value_size must be a number"),
        (lambda: population(10**9), "count"),
        (lambda: population(3, split="dev"), "'train', 'test'"),
        (lambda: poker_env.match([StyledBot(), "call"], 4, variant="leduc"), "cannot play leduc"),
    ],
)
def test_bad_input_is_refused(make, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make()
