import dataclasses
import hashlib

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from support import sample_masked


def plain_observation(me, public, options, hands_dealt):
    """The table of docs/observations.md, worked out from the typed views."""
    game, deal, street, n = public.game_data, public.round_data, public.bet_round_data, public.num_players
    unit = 100 * deal.big_blind

    def ones(indices, size):
        return np.isin(np.arange(size), indices)

    def rotated(values):
        return np.roll(np.array(values, float), -me.seat)

    def shares(values):
        return rotated(values) / max(sum(values), 1)

    cost = (
        min(street.current_bet - street.bets[street.to_act], game.chips[street.to_act])
        if street.to_act >= 0
        else 0
    )
    history = np.zeros((options.layout.history_length, 4))
    for row, acted in zip(history, reversed(deal.history), strict=False):
        row[:] = ((acted.seat - me.seat) % n + 1) / 10, acted.street / 3, acted.kind / 3, acted.amount / unit
    dealt_in = np.add(deal.total_bets, game.chips) > 0
    return {
        "hole_cards": ones(me.hole_cards, 52),
        "hole_ranks": sorted([card // 4 / 12 for card in me.hole_cards], reverse=True) or [0, 0],
        "suited": [me.suited],
        "pocket_pair": [me.pocket_pair],
        "category": ones([me.category] if me.hole_cards else [], 9),
        "community_cards": ones(deal.community_cards, 52),
        "bet_round": ones(deal.bet_round, 4),
        "pot": [deal.pot / unit],
        "current_bet": [street.current_bet / unit],
        "min_raise": [street.min_raise / unit],
        "call_cost": [cost / unit],
        "pot_odds": [cost / (deal.pot + cost)],
        "small_blind": [deal.small_blind / unit],
        "chips": rotated(game.chips) / unit,
        "bets": rotated(street.bets) / unit,
        "total_bets": rotated(deal.total_bets) / unit,
        "in_hand": rotated(dealt_in & ~np.array(deal.folded)),
        "all_in": rotated(deal.all_in),
        "dealer": rotated(ones(deal.dealer, n)),
        "to_act": rotated(ones(street.to_act, n)),
        "history": history.ravel(),
        "out": rotated(game.out),
        "wins": shares(game.wins),
        "chip_wins": shares(game.chip_wins),
        "chip_win_amounts": shares(game.chip_win_amounts),
        "big_blind": [deal.big_blind / options.big_blind / 100],
        "add_blind": [deal.add_blind / unit],
        "game_progress": [hands_dealt / (options.max_hands or np.inf)],
        "non_out_players": [game.non_out_players / n],
    }


GAME = {"episode": "game", "add_blind": 3, "max_hands": 9, "shuffle_seats": True}


@pytest.mark.parametrize("players", [2, 5, 10])
@pytest.mark.parametrize("options", [{"ante": 1}, GAME], ids=["hand", "game"])
def test_the_vector_says_what_the_views_say(players, options):
    env, rng = poker_env.env(num_players=players, stack_range=(30, 900), **options), np.random.default_rng(0)
    env.reset(seed=players)
    for _ in range(400):
        if not env.agents:
            env.reset()
        agent = env.possible_agents[rng.integers(players)]
        vector, dealt = env.observe(agent)["observation"], env._tables.records["episode_hands"][0]
        expected = plain_observation(env.player_data(agent), env.simulation_data(), env.options, dealt)
        for name, part in env.layout.fields.items():
            assert vector[part] == pytest.approx(np.array(expected[name], float), rel=1e-5), name
        assert env.observation_space(agent)["observation"].contains(vector)
        observation, _, terminated, truncated, _ = env.last()
        action = 1 if rng.random() < 0.8 else sample_masked(observation["action_mask"], rng)
        env.step(None if terminated or truncated else action)


def test_the_views_of_a_known_spot():
    env = poker_env.env(num_players=4, observation="structured", ante=1)
    env.reset(seed=0, options={"deck": range(52), "button": 0, "stacks": [200, 100, 7, 300]})
    env.step(pe.Action(pe.Kind.RAISE, 35))
    env.step(0)
    public = env.simulation_data()
    assert env.player_data() == pe.PlayerData(1, (0, 1), False, True, 0x100000, 1)
    assert public.game_data.chips == (199, 94, 0, 264)
    assert public.bet_round_data == pe.BetRoundData(
        to_act=1, current_bet=35, min_raise=25, bets=(0, 5, 6, 35)
    )
    deal = public.round_data
    assert (deal.big_blind, deal.big_blind_bet, deal.pot, deal.players_in_round, deal.all_in_players) == (
        10,
        6,
        50,
        3,
        1,
    )
    assert (deal.dealer, deal.small_blind_seat, deal.big_blind_seat, deal.total_bets) == (
        0,
        1,
        2,
        (1, 6, 7, 36),
    )

    nested = env.last()[0]["observation"]
    assert nested["player_data"]["hole_cards"].tolist() == [0, 1]
    arrays = nested["simulation_data"]["round_data"]
    assert arrays.keys() == dataclasses.asdict(deal).keys() - {
        "rake",
        "rake_cap",
        "shown_cards",
        "payouts",
        "straddle",
        "first_street",
        "posts",
        "spot",
    }
    assert arrays["history"][:3].tolist() == [[3, 3, 35, 0], [0, 0, 0, 0], [-1] * 4]


def test_no_two_layouts_share_a_size():
    for layout in (pe.ObservationLayout(n, game) for n in range(2, 11) for game in (False, True)):
        assert pe.ObservationLayout.of_size(layout.size) == layout


def test_layout_version_0_and_its_deals_do_not_change():
    """Users' policies depend on these values. A different layout belongs in a new env version."""
    batch, digest = poker_env.BatchEnv(16, num_players=4, seed=1, **GAME), hashlib.sha256()
    step = batch.reset()
    for _ in range(50):
        digest.update(step.observation.tobytes())
        step = batch.step(batch.actions("random"))
    assert digest.hexdigest()[:16] == "d55604d842789c37"
