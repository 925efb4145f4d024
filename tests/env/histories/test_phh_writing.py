import copy
import os
import tomllib
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import poker_engine as pe
import poker_env
from poker_agents.loading import seat_all
from poker_engine.hand.recording import deal_order
from poker_engine.tables.tables import Tables
from poker_env.histories.writer import hand_text
from poker_env.running.lineup import Lineup
from poker_env.running.recording import hand_texts
from support import Caller, final_stacks, hand, new_hands, play_out, sample_masked, stacked_deck


@settings(max_examples=150)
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
    post, straddle = pe.Posted(3, pe.PostKind.LIVE_POST, 10), pe.Posted(2, pe.PostKind.STRADDLE, 20)
    state = hand(
        stacks, "call", button=4, posts=[post, *pe.forced_bets(pe.TableConfig(), stacks, 4), straddle]
    )
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(state)
    (read,) = poker_env.read_hands(tmp_path / "h.phhs")
    assert read.incomplete and pe.simulation_data(read.state) == pe.simulation_data(state)


@pytest.mark.parametrize("blinds", [{}, {"small_blind": 10**11, "big_blind": 10**12, "add_blind": 10**12}])
def test_stacks_and_blinds_that_have_grown_in_a_game_are_read_back(tmp_path, blinds):
    path, players = tmp_path / "h.phhs", 10 if blinds else 2
    agents = ["call" if blinds else "random"] * players
    poker_env.simulate(agents, 60, seed=1, episode="game", stack=10**12, history=path, **blinds)
    hands = list(poker_env.read_hands(path))
    assert [read.as_recorded for read in hands] == [True] * 60
    assert max(max(read.state.starting_stacks) for read in hands) > 10**12
    assert not blinds or max(read.state.config.big_blind for read in hands) > 10**12
    assert poker_env.load_dataset(path).skipped == 0


def test_what_could_not_be_read_back_is_refused_and_not_written(tmp_path):
    writer, stacks = poker_env.HistoryWriter(tmp_path / "h.phhs"), [100] * 4
    blinds = pe.forced_bets(pe.TableConfig(), stacks, 3)
    for extra in (pe.Posted(2, pe.PostKind.STRADDLE, 7), pe.Posted(0, pe.PostKind.LIVE_POST, 10)):
        with pytest.raises(ValueError, match="cannot state this hand's forced bets"):
            writer.write(hand(stacks, button=3, posts=[*blinds, extra]))
    with pytest.raises(ValueError, match="longer than the limit"):
        writer.write(hand([100, 100], "fold"), ["a" * 2**20, "b"])
    assert writer.path.read_bytes() == b""


def test_a_name_that_is_not_unicode_is_still_written(tmp_path):
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(hand([100, 100], "fold"), ["caf\udce9", "b"])
    assert next(poker_env.read_hands(tmp_path / "h.phhs")).players == ["b", "caf\ufffd"]


@pytest.mark.parametrize("kind", [list, tuple, np.array, lambda amounts: list(np.float32(amounts))])
def test_fields_may_have_floats_and_numpys_numbers(tmp_path, kind):
    fields = {
        "variant": "NT",
        "antes": kind([0, 0]),
        "blinds_or_straddles": kind([0.5, 1.0]),
        "min_bet": 1.0,
        "starting_stacks": kind([100, 99.25]),
        "actions": ("d dh p1 ????", "d dh p2 ????", "p2 f"),
        "table": None,
    }
    writer = poker_env.HistoryWriter(tmp_path / "h.phhs")
    writer.write_fields(fields)
    with pytest.raises(ValueError, match="TOML has no such value"):
        writer.write_fields(fields | {"_mine": {1j}})
    assert [read.finishing_stacks for read in poker_env.read_hands(writer.path)] == [[100.5, 98.75]]


@pytest.mark.parametrize("options", [{}, {"episode": "game", "add_blind": 5, "shuffle_seats": True}])
def test_many_tables_are_written_at_once_as_each_would_be_alone(options):
    stakes = {"stack_range": (30, 90), "ante": 4, "big_blind_ante": 7, "straddle": 20}
    tables, names = Tables(40, pe.TableOptions(10, **stakes, **options)), ["a", 'é"\n', "", "b" * 3000]
    seating, seen = np.random.default_rng(1).integers(4, size=(40, 10)), []

    def compare(rows):
        alone = [
            hand_text(tables.state(row), [names[i] for i in seating[row, tables.players[row]]])
            for row in rows
        ]
        assert hand_texts(tables, rows, names, seating) == alone
        seen.extend(alone)

    tables.listeners.append(compare)
    tables.seed(1, hands=10)
    tables.start_episodes(tables.all_rows())
    Lineup(tables, seat_all(["random"] * 10, tables.options)).run(
        tables.all_rows(), np.zeros((40, 10), np.int64)
    )
    assert len(seen) == 400


def test_a_history_that_was_cut_back_is_numbered_on_from_what_is_left(tmp_path):
    writer, texts = poker_env.HistoryWriter(tmp_path / "h.phhs"), [hand_text(hand([100, 100], "fold"))] * 3
    writer.append(texts)
    start = writer.path.read_bytes()
    writer.append(texts)
    whole = writer.path.read_bytes()
    writer.path.write_bytes(start)
    for text in texts:
        writer.append([text])
    assert writer.path.read_bytes() == whole and list(tomllib.loads(whole.decode())) == [*"123456"]


def test_numbers_go_on_from_the_highest_in_a_long_file(tmp_path):
    path, text = tmp_path / "h.phhs", hand_text(hand([100, 100], "fold"))
    poker_env.HistoryWriter(path).append([text + b"_list = [999999]\n"] * 40_000)
    path.write_bytes(path.read_bytes().replace(b"[20000]", b"[ '70000' ]"))
    poker_env.HistoryWriter(path).append([text])
    assert path.read_bytes().endswith(b"\n[70001]\n" + text)


def pokerkit_states(path):
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        histories = pytest.importorskip("pokerkit").HandHistory.load_all(file)
        return [(history, [*history][-1]) for history in histories]


def test_with_equal_blinds_pokerkit_too_lets_the_button_open(tmp_path):
    path, config = tmp_path / "h.phhs", pe.TableConfig(10, 10)
    state = hand([100, 100], "check", "raise 30", "fold", config=config)
    poker_env.HistoryWriter(path).write(state)
    ((_, theirs),), (read,) = pokerkit_states(path), poker_env.read_hands(path)
    assert theirs.stacks == read.finishing_stacks == [110, 90] and read.state.config == config
    assert next(op.player_index for op in theirs.operations if "Calling" in type(op).__name__) == 1


def test_uneven_antes_are_untrimmed_for_pokerkit_and_exact_for_us(tmp_path):
    path, config = tmp_path / "h.phhs", pe.TableConfig(5, 10, ante=5, big_blind_ante=10)
    for short in ("2c3d", "AhAd"):
        deck = stacked_deck(["KhKd", "QhQd", short], "5s7c9dJh4c", 2)
        poker_env.HistoryWriter(path).write(hand([100, 100, 2], "fold", button=2, config=config, deck=deck))
    (loses, theirs), (_, differs) = pokerkit_states(path)
    assert loses.ante_trimming_status is False and theirs.stacks == [90, 112, 0]
    assert [read.finishing_stacks for read in poker_env.read_hands(path)] == [[90, 112, 0], [90, 96, 16]]
    assert differs.stacks == [90, 90, 22]  # untrimmed, the short stack wins every ante whole


@pytest.mark.parametrize(
    "options",
    [{"small_blind": 10}, {}, {"ante": 2}, {"big_blind_ante": 10}, {"ante": 2, "big_blind_ante": 10}],
)
@pytest.mark.parametrize("players", [2, 6])
def test_pokerkit_reads_what_we_write(tmp_path, players, options):
    path = tmp_path / "h.phhs"
    poker_env.simulate(
        ["random", "call", "tight"][:players] + ["random"] * (players - 3),
        20,
        seed=1,
        history=path,
        **options,
    )
    replays = pokerkit_states(path)
    assert len(replays) == 20
    for history, state in replays:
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
    ("name", "content"),
    [
        ("h.txt", b""),
        ("h.phhs", b"variant = 'NT'"),
        ("h.phhs", "[1]".encode("utf-16")),
        ("h.phhs", "[1]\n_a = 'é'".encode("cp1252")),
        ("h.phhs", "[1]\n_a = 'é".encode()[:-1]),
    ],
)
def test_a_file_that_cannot_take_hands_is_left_alone(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match="phhs"):
        poker_env.env(history=tmp_path / name)
    assert (tmp_path / name).read_bytes() == content


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_cut_off_anywhere_takes_the_next_hand_or_refuses_it_first(tmp_path, line_end):
    path, state, refused = tmp_path / "h.phhs", hand([100, 100], "fold"), 0
    whole = '[6]\n_a = 1\n[7]\nactions = [\n"p1 f",\n[9]\n]\n_note = """\n[12]\n"""\n'.replace("\n", line_end)
    for end in range(whole.index("[7]") + 3, len(whole) + 1):
        path.write_bytes(whole[:end].encode())
        try:
            poker_env.HistoryWriter(path).write(state)
        except ValueError as error:
            refused += 1
            assert "middle of hand 7" in str(error) and path.read_bytes() == whole[:end].encode()
        else:
            *_, last = poker_env.read_hands(path)
            assert (last.name, last.finishing_stacks) == ("8", [105, 95])
    assert 10 < refused < 30


def test_a_file_that_is_cut_off_between_two_hands_is_noticed(tmp_path):
    writer = poker_env.HistoryWriter(tmp_path / "h.phhs")
    writer.write(hand([100, 100], "fold"))
    with writer.path.open("a") as file:
        file.write("[2]\nactions = [")
    with pytest.raises(ValueError, match="middle of hand 2"):
        writer.write(hand([100, 100], "fold"))


def test_only_an_ordinary_file_takes_hands(tmp_path):
    (tmp_path / "device.phhs").symlink_to("/dev/zero")
    (tmp_path / "folder.phhs").mkdir()
    os.mkfifo(tmp_path / "pipe.phhs")
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="not an ordinary"):
            poker_env.HistoryWriter(path)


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
