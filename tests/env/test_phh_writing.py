import copy
import tomllib
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import poker_engine as pe
import poker_env
from poker_engine.hand.recording import deal_order
from support import Caller, final_stacks, hand, new_hands, play_out, sample_masked


@settings(max_examples=300)
@given(new_hands(), st.integers(0, 10**6), st.lists(st.text(max_size=8), min_size=10, max_size=10))
def test_writing_then_reading_gives_the_same_hand(tmp_path_factory, state, seed, names):
    path, seats = tmp_path_factory.mktemp("phh") / "one.phhs", deal_order(state)
    poker_env.HistoryWriter(path).write(play_out(state, seed), names[: state.num_seats])
    (read,) = poker_env.read_hands(path)
    assert read.finishing_stacks == read.recorded_stacks == [final_stacks(state)[seat] for seat in seats]
    assert read.players == [names[seat] for seat in seats]
    assert read.state.board == state.board
    assert [read.state.hole(place) for place in range(len(seats))] == list(map(state.hole, seats))
    assert [(seats[a.seat], a.action, a.amount) for a in read.state.history] == [
        (a.seat, a.action, a.amount) for a in state.history
    ]


def test_straddles_and_unfinished_hands_are_written(tmp_path):
    stacks = [100] * 5
    extra = [pe.Posted(3, pe.PostKind.LIVE_POST, 10), pe.Posted(2, pe.PostKind.STRADDLE, 20)]
    state = hand(stacks, "call", button=4, posts=pe.forced_bets(pe.TableConfig(), stacks, 4) + extra)
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(state)
    (read,) = poker_env.read_hands(tmp_path / "h.phhs")
    assert read.incomplete and pe.simulation_data(read.state) == pe.simulation_data(state)


@pytest.mark.parametrize(
    "options", [{}, {"ante": 2}, {"big_blind_ante": 10}, {"ante": 2, "big_blind_ante": 10}]
)
@pytest.mark.parametrize("players", [2, 6])
def test_pokerkit_reads_what_we_write(tmp_path, players, options):
    pokerkit, path = pytest.importorskip("pokerkit"), tmp_path / "h.phhs"
    poker_env.simulate(
        ["random", "call", "tight"][:players] + ["random"] * (players - 3),
        40,
        seed=1,
        history=path,
        **options,
    )
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        histories = list(pokerkit.HandHistory.load_all(file))
        assert len(histories) == 40
        for history in histories:
            *_, state = history
            assert not state.status and state.stacks == pytest.approx(history.finishing_stacks, abs=2)


def test_earlier_hands_are_kept_and_numbers_go_on(tmp_path):
    path = tmp_path / "h.phhs"
    path.write_bytes(b"\xef\xbb\xbf[41]\r\n_mine = 1")
    one, other = poker_env.HistoryWriter(path), poker_env.HistoryWriter(path)
    for writer in (one, other, one):
        writer.write(hand([100, 100], "fold"))
    assert path.read_bytes().startswith(b"\xef\xbb\xbf[41]\r\n_mine = 1\n")
    assert list(tomllib.loads(path.read_text("utf-8-sig"))) == ["41", "42", "43", "44"]


@pytest.mark.parametrize(
    ("name", "content"), [("h.txt", b""), ("h.phhs", b"variant = 'NT'"), ("h.phhs", "[1]".encode("utf-16"))]
)
def test_a_file_that_cannot_take_hands_is_left_alone(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match="phhs"):
        poker_env.env(history=tmp_path / name)
    assert (tmp_path / name).read_bytes() == content


def test_an_interrupted_run_leaves_every_finished_hand(tmp_path):
    class Interrupted(Caller):
        def act(self, *seen):
            if len(self.seen) == 4 * 7 + 2:
                raise KeyboardInterrupt
            return super().act(*seen)

    with pytest.raises(KeyboardInterrupt):
        poker_env.simulate([Interrupted(), "call"], 100, history=tmp_path / "h.phhs")
    assert [bool(read.finishing_stacks) for read in poker_env.read_hands(tmp_path / "h.phhs")] == [True] * 7


def test_envs_record_their_hands_and_copies_do_not(tmp_path):
    env = poker_env.env(history=tmp_path / "aec.phhs", episode="game", max_hands=3)
    env.reset(seed=0)
    copy.deepcopy(env).step(0)
    for _ in range(3):
        env.step(0)
    assert len(list(poker_env.read_hands(tmp_path / "aec.phhs"))) == 3

    batch, rng, rewards = (
        poker_env.BatchEnv(4, seed=0, history=tmp_path / "batch.phhs"),
        np.random.default_rng(0),
        [],
    )
    step = batch.reset()
    for _ in range(20):
        step = batch.step(sample_masked(step.action_mask, rng))
        rewards += list(step.rewards[step.done, 0])
    nets = [
        read.net[read.players.index("player_0")] / 10
        for read in poker_env.read_hands(tmp_path / "batch.phhs")
    ]
    assert nets == pytest.approx(rewards)


def test_a_dataset_holds_what_the_env_showed(tmp_path):
    env, rng, rows = poker_env.env(num_players=4, history=tmp_path / "h.phhs"), np.random.default_rng(0), []
    for number in range(30):
        env.reset(seed=number)
        decisions = []
        while not env.terminations["player_0"]:
            observation = env.last()[0]
            action = sample_masked(observation["action_mask"], rng)
            decisions.append(
                (env.agent_selection, [*observation["observation"], *observation["action_mask"], action])
            )
            env.step(action)
        rows += [[*row, env.rewards[agent], number] for agent, row in decisions]
    data = poker_env.load_dataset(tmp_path / "h.phhs")
    columns = np.column_stack([data.observations, data.action_masks, data.actions, data.rewards, data.hands])
    assert columns == pytest.approx(np.array(rows, float)) and data.options == env.options


def test_a_dataset_takes_the_nearest_size_and_leaves_out_unknown_cards(tmp_path):
    path, state = tmp_path / "h.phhs", hand([1000, 1000], "raise 33", "fold")
    poker_env.HistoryWriter(path).write(state)
    path.write_text(
        path.read_text().replace(pe.cards_str(state.hole(1)).replace(" ", ""), "????") + "[2]\nvariant = 1"
    )
    with pytest.raises(ValueError, match="hand 2"):
        poker_env.load_dataset(path)
    data = poker_env.load_dataset(path, skip_bad=True, num_players=3)
    assert (data.actions.tolist(), data.rewards.tolist(), data.skipped) == ([5], [1.0], 1)
    assert data.observations.shape == (1, pe.ObservationLayout(3).size)


def test_a_write_that_fails_loses_no_reward_and_no_hand(tmp_path):
    folder = tmp_path / "removable"
    folder.mkdir()
    env, batch = poker_env.env(history=folder / "a.phhs"), poker_env.BatchEnv(1, history=folder / "b.phhs")
    env.reset()
    batch.reset()
    folder.rename(tmp_path / "away")
    for fold in (lambda: env.step(0), lambda: batch.step([0])):
        with pytest.raises(FileNotFoundError):
            fold()
    (tmp_path / "away").rename(folder)
    env.step(0)
    assert sorted(env.rewards.values()) == sorted(batch.step([0]).rewards[0]) == [-0.5, 0.5]
    assert [read.net for path in folder.iterdir() for read in poker_env.read_hands(path)] == [[5, -5]] * 2
