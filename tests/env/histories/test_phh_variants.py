"""Limit hold'em, spots, sessions and straddles in hand histories."""

import random
import tomllib
import warnings

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from site_hands import tournament_text
from support import final_stacks, hand, play_out, sample_masked

LIMIT = pe.TableConfig(variant="limit")
RIVER = pe.Spot(board="Ks9d5c2h7s", ranges=("random", "QQ+, AKs"), pot=200, stack=900)
ODD_FLOP = pe.Spot(board="Ks9d5c", ranges=("random", "random"), pot=75, stack=120)
TABLES = {
    "limit": {"variant": "limit", "num_players": 4},
    "river": {"spot": RIVER},
    "odd pot": {"spot": ODD_FLOP},
    "straddle": {"straddle": 20, "num_players": 4},
    "session": {"episode": "session", "max_hands": 5, "num_players": 3},
}


def pokerkit_stacks(path):
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [
            [*history][-1].stacks for history in pytest.importorskip("pokerkit").HandHistory.load_all(file)
        ]


@pytest.mark.parametrize("options", TABLES.values(), ids=TABLES)
def test_we_and_pokerkit_read_back_every_kind_of_table(tmp_path, options):
    path, agents = tmp_path / "h.phhs", ["random", "call", "call", "random"][: options.get("num_players", 2)]
    poker_env.simulate(agents, 20, seed=1, history=path, **options)
    hands = list(poker_env.read_hands(path))
    assert [read.as_recorded for read in hands] == [True] * 20
    for read, stacks in zip(hands, pokerkit_stacks(path), strict=True):
        assert stacks == pytest.approx(read.finishing_stacks, abs=2)


@pytest.mark.parametrize("name", ["limit", "river", "odd pot", "straddle"])
def test_a_dataset_holds_what_the_table_showed(tmp_path, name):
    hands, rng = pe.Hands.deal(1, seed=3, **TABLES[name]), np.random.default_rng(1)
    rows = []
    while not hands.done[0]:
        mask = hands.action_mask()
        actions = sample_masked(mask * (np.arange(mask.shape[1]) > 0), rng)
        rows.append([*hands.observation()[0], *mask[0], *actions])
        hands.apply(actions)
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(hands.state(0))
    data = poker_env.load_dataset(tmp_path / "h.phhs")
    assert np.column_stack([data.observations, data.action_masks, data.actions]) == pytest.approx(
        np.array(rows)
    )


def test_any_mix_of_forced_bets_is_read_back_finished_or_not(tmp_path):
    rng, writer, states = random.Random(1), poker_env.HistoryWriter(tmp_path / "h.phhs"), []
    for seed in range(300):
        extra = rng.choice([{"straddle": 25}, {"first_street": rng.randint(1, 3)}, {"variant": "limit"}])
        config = pe.TableConfig(rng.choice([0, 5, 10]), 10, rng.choice([0, 4]), rng.choice([0, 7]), **extra)
        stacks = [rng.choice([rng.randint(1, 30), 200]) for _ in range(rng.choice([2, 2, 3, 6]))]
        state = pe.new_hand(config, stacks, len(stacks) - 1, pe.shuffled_deck(seed))
        states.append(play_out(state, seed) if seed % 5 else state)
        writer.write(state)

    def course(state):
        return state.history, state.stacks, state.to_act, pe.is_terminal(state) and pe.payouts(state)

    for read, state in zip(poker_env.read_hands(writer.path), states, strict=True):
        assert read.error is None and course(read.state) == course(state)


def test_a_bomb_pot_opens_on_the_flop(tmp_path):
    (tmp_path / "bomb.phh").write_text(
        "variant = 'NT'\nantes = [10, 10, 10]\nblinds_or_straddles = [0, 0, 0]\nmin_bet = 10\n"
        "starting_stacks = [100, 100, 100]\nactions = ['d dh p1 ????', 'd dh p2 ????', 'd dh p3 ????',"
        " 'd db 2c7d9h', 'p1 cbr 10', 'p2 f', 'p3 f']"
    )
    (read,) = poker_env.read_hands(tmp_path / "bomb.phh")
    assert read.finishing_stacks == [120, 90, 90] and read.state.config.first_street is pe.Street.FLOP


@pytest.mark.parametrize("variant", ["kuhn", "leduc", "flop"])
def test_a_variant_that_phh_lacks_is_refused_by_name(tmp_path, variant):
    with pytest.raises(ValueError, match=variant):
        poker_env.env(variant=variant, history=tmp_path / "h.phhs")
    assert not (tmp_path / "h.phhs").exists()
    with pytest.raises(ValueError, match=variant):
        poker_env.HistoryWriter(tmp_path / "h.phhs").write(pe.TableOptions(variant=variant).new_hand())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("big_bet = 20", "big_bet = 30"), "twice the small_bet"),
        (("cbr 20", "cbr 25"), "the only raise in limit hold'em is to 20"),
        (("p1 cc", "p1 cbr 50"), "at most 3 bets and raises"),
    ],
)
def test_what_limit_does_not_allow_is_named(tmp_path, change, cause):
    path = tmp_path / "h.phhs"
    poker_env.HistoryWriter(path).write(
        hand([100, 100], "raise 20", "raise 30", "raise 40", "call", config=LIMIT)
    )
    assert {"variant": "FT", "small_bet": 10, "big_bet": 20}.items() <= tomllib.loads(path.read_text())[
        "1"
    ].items()
    path.write_text(path.read_text().replace(*change))
    assert cause in next(poker_env.read_hands(path)).error


def test_a_dataset_takes_one_variant(tmp_path):
    writer = poker_env.HistoryWriter(tmp_path / "h.phhs")
    writer.write(hand([100, 100], "raise 20", "fold", config=LIMIT), ["a", "b"])
    writer.write(hand([100, 100], "fold"), ["a", "b"])
    with pytest.raises(ValueError, match="hand 2 is no-limit, after limit hands: choose one with variant="):
        poker_env.load_dataset(writer.path)
    data = poker_env.load_dataset(writer.path, variant="limit", player="a")
    assert (data.actions.tolist(), data.skipped, data.options.variant) == ([2], 1, "limit")
    assert len(poker_env.load_dataset(writer.path, variant="no-limit", player="b")) == 0
    with pytest.raises(ValueError, match="named 'c'"):
        poker_env.load_dataset(writer.path, variant="limit", player="c")


def limit_hand(seed):
    rng = random.Random(seed)
    stacks = [rng.choice([rng.randint(1, 60), rng.randint(13, 300), 1000]) for _ in range(rng.randint(2, 10))]
    config = pe.TableConfig(ante=rng.choice([0, 0, 2]), variant="limit")
    return play_out(pe.new_hand(config, stacks, len(stacks) - 1, pe.shuffled_deck(seed)), seed)


def test_any_limit_hand_is_read_back_from_phh_and_from_a_site(tmp_path):
    states, writer = list(map(limit_hand, range(100))), poker_env.HistoryWriter(tmp_path / "h.phhs")
    for state in states:
        writer.write(state)
    (tmp_path / "site.txt").write_text("".join(tournament_text(s, game="Hold'em Limit") for s in states))
    assert [(read.finishing_stacks, read.state.history) for read in poker_env.read_hands(tmp_path)] == [
        (final_stacks(state), state.history) for state in states
    ] * 2
