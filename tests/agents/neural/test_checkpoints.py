import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

import poker_agents
import poker_env
from poker_agents.neural.checkpoint import Checkpoint
from poker_engine import Tokens
from support import ROOT

SHIPPED = Path(poker_agents.__file__).with_name("shipped")
UNCHECKED = ROOT / "tests/release/0.1/run/policy.safetensors"  # written before there were checksums


@pytest.fixture
def saved(tmp_path):
    Checkpoint.load(UNCHECKED).save(tmp_path / "policy.safetensors")
    return tmp_path / "policy.safetensors"


def contents(path):
    with safe_open(path, "numpy") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names}, file.metadata()


def rewrite(path, drop=None, tensors=None, **metadata):
    old_tensors, old_metadata = contents(UNCHECKED)
    old_tensors.pop(drop, None)
    save_file(old_tensors | (tensors or {}), path, old_metadata | metadata)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(UNCHECKED.read_bytes()[:-100]), "truncated"),
        (lambda path: path.write_bytes(b""), "not a checkpoint"),
        (lambda path: rewrite(path, format="other"), "not a poker-env checkpoint"),
        (lambda path: rewrite(path, format_version="3"), "format is version 3"),
        (lambda path: rewrite(path, observation_layout='{"version": 7}'), "observation layout is version 7"),
        (lambda path: rewrite(path, table_options='{"bet_sizes": [1]}'), "menu of 4 actions"),
        (lambda path: rewrite(path, training="[" * 10**5), "recursion|overflow"),
        (lambda path: rewrite(path, drop="policy.0.bias"), "lacks"),
        (lambda path: rewrite(path, tensors={"policy.0.bias": np.zeros(8, np.int8)}), "not floats"),
        (lambda path: rewrite(path, tensors={"policy.0.bias": np.full(8, np.nan)}), "not finite"),
    ],
)
def test_a_bad_checkpoint_says_why(tmp_path, damage, cause):
    damage(tmp_path / "bad.safetensors")
    with pytest.raises(ValueError, match=cause):
        poker_agents.make_agent(tmp_path / "bad.safetensors")


@pytest.mark.parametrize("name", [None, "trained"])
def test_a_checkpoint_whose_second_half_is_zeroed_is_refused(saved, name):
    content = (SHIPPED / f"{name}.safetensors" if name else saved).read_bytes()
    saved.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.raises(ValueError, match="checksum does not match"):
        poker_agents.make_agent(saved)


def mutated(content, rng):
    content, header = bytearray(content), 8 + int.from_bytes(content[:8], "little")
    at = int(rng.integers(header if rng.random() < 0.7 else len(content)))
    match rng.integers(5):
        case 0:
            content[at] ^= 1 << rng.integers(8)
        case 1:
            content[at] = rng.choice(list(b'0123456789-e.[]{}",'))
        case 2:
            content[at : at + 4] = rng.bytes(4)
        case 3:
            del content[at : at + int(rng.integers(1, 2000))]
        case 4:
            content[at:] = bytes(len(content) - at)
    return content


def plays_or_is_refused(path):
    step = poker_env.BatchEnv(4, seed=0).reset()
    try:
        agent = poker_agents.TrainedAgent(path)
    except ValueError as error:
        assert str(path) in str(error)
        return False
    try:
        probabilities = agent.action_probabilities(step.observation, step.action_mask)
    except ValueError as error:
        assert "overflow" in str(error) or str(path) in str(error)
        return False
    assert probabilities.sum(axis=1) == pytest.approx(1)
    return True


def test_fuzzed_bytes_are_refused_or_change_nothing(saved):
    rng, content, whole = np.random.default_rng(0), saved.read_bytes(), Checkpoint.load(saved)
    for _ in range(500):
        saved.write_bytes(mutated(content, rng))
        if plays_or_is_refused(saved):
            loaded = Checkpoint.load(saved)
            assert (loaded.options, loaded.training) == (whole.options, whole.training)
            assert all(np.array_equal(loaded.tensors[name], x) for name, x in whole.tensors.items())


@pytest.mark.filterwarnings("error")
def test_fuzzed_files_with_no_checksum_play_or_get_a_clear_error(saved):
    rng, content, (tensors, metadata) = np.random.default_rng(1), UNCHECKED.read_bytes(), contents(UNCHECKED)
    odd = [None, True, -1, 10**400, 1e308, float("nan"), "", "x", [], [[]], [0], [10**400], {}, {"a": 1}]
    options, played = json.loads(contents(saved)[1]["table_options"]), 0
    for _ in range(250):
        saved.write_bytes(mutated(content, rng))
        played += plays_or_is_refused(saved)
    for value in odd:
        for name in metadata:
            rewrite(saved, **{name: json.dumps(value)})
            played += plays_or_is_refused(saved)
        for name in options:
            rewrite(saved, table_options=json.dumps(options | {name: value}))
            played += plays_or_is_refused(saved)
    for name, tensor in tensors.items():
        kinds = [tensor.astype(kind) for kind in (bool, np.float16, np.float64, np.complex64)]
        for changed in [*kinds, tensor[:0], tensor[None], np.array(1.0), np.full_like(tensor, 3e38)]:
            rewrite(saved, tensors={name: changed})
            played += plays_or_is_refused(saved)
    assert 0 < played < 300


def test_a_failed_save_names_the_file_and_leaves_the_old_one(saved, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match=r"No space left on device: .*policy\.safetensors'"):
        Checkpoint.load(SHIPPED / "trained.safetensors").save(saved)
    assert list(saved.parent.iterdir()) == [saved] and saved.read_bytes() == before


def test_what_could_not_be_loaded_is_not_saved(saved):
    before, checkpoint = saved.read_bytes(), Checkpoint.load(saved)
    checkpoint.tensors["policy.0.bias"][0] = np.inf
    with pytest.raises(ValueError, match="not finite"):
        checkpoint.save(saved)
    assert saved.read_bytes() == before


def test_a_transposed_tensor_is_saved_as_it_reads(saved):
    checkpoint = Checkpoint.load(saved)
    weight = checkpoint.tensors["policy.0.weight"] = np.asfortranarray(checkpoint.tensors["policy.0.weight"])
    checkpoint.save(saved)
    assert np.array_equal(Checkpoint.load(saved).tensors["policy.0.weight"], weight)


def test_a_save_waits_for_a_file_that_windows_holds_open(saved, monkeypatch):
    pauses, replace = [], Path.replace

    def held_open(temporary, path):
        if len(pauses) < 3:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(temporary, path)

    monkeypatch.setattr(Path, "replace", held_open)
    monkeypatch.setattr("time.sleep", pauses.append)
    Checkpoint.load(SHIPPED / "trained.safetensors").save(saved)
    assert len(pauses) == 3 and saved.stat().st_size > 10**5 and list(saved.parent.iterdir()) == [saved]


def test_a_save_clears_the_temporary_files_of_dead_writers_and_nothing_else(saved):
    dead = [saved.with_name(f".{'a' * 32}.999999999.tmp")]
    others = [saved.with_name(f".{'a' * 32}.{os.getppid()}.tmp"), saved.with_name(".my-paper.tmp")]
    for path in dead + others:
        path.touch()
    Checkpoint.load(saved).save(saved)
    assert set(saved.parent.iterdir()) == {saved, *others}


def test_our_perceptron_on_features_stays_in_format_1_and_other_networks_are_format_2(saved):
    assert contents(saved)[1]["format_version"] == "1"
    tensors = {"policy.w": np.ones(3, np.float32)}
    Checkpoint(
        poker_env.TableOptions(), tensors, network="os:abort", observation="tokens", features_version=2
    ).save(saved)
    loaded = Checkpoint.load(saved)
    assert contents(saved)[1]["format_version"] == "2"
    assert (loaded.network, loaded.observation) == ("os:abort", Tokens(16))


@pytest.mark.parametrize(
    ("network", "observation", "cause"),
    [
        ("sequence", '{"name": "tokens", "version": 0, "length": 9}', "lacks 'policy.ranks.weight'"),
        ("sequence", '{"name": "flat"}', "needs the observation 'tokens'"),
        ("a:b", '{"name": "tokens", "version": 1, "length": 9}', "token observation is version 1"),
        ("a:b", '{"name": "pixels"}', "observation must be"),
        ("mlp", '{"name": "flat"}', "takes 189 values"),
    ],
)
def test_a_bad_checkpoint_of_format_2_says_why(saved, network, observation, cause):
    rewrite(saved, format_version="2", network=network, observation=observation)
    with pytest.raises(ValueError, match=cause):
        Checkpoint.load(saved)
