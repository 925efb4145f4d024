"""A seed gives the deals, observations, info keys and results that it gave in every release."""

import poker_engine as pe
from release import outputs
from release.stored import each


def table_and_seed(name):
    table, seed = name.rsplit(" ", 1)
    return outputs.TABLES[table], int(seed)


@each("decks")
def test_a_seed_gives_the_same_deck(folder, name, expected):
    assert pe.shuffled_deck(int(name)).tolist() == expected


@each("envs_and_bots")
def test_each_env_shows_the_same_and_bots_win_the_same(folder, name, expected):
    assert outputs.envs_and_bots(*table_and_seed(name)) == expected


@each("deals_and_keys")
def test_variants_and_sessions_keep_their_deals_layouts_and_info_keys(folder, name, expected):
    assert outputs.deals_and_keys(*table_and_seed(name)) == expected


@each("network_inputs")
def test_tokens_and_each_version_of_the_features_stay_the_same(folder, name, expected):
    assert outputs.network_inputs(*table_and_seed(name)) == expected
