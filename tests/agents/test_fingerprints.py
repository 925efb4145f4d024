import argparse
import hashlib
import json
import os
import subprocess
import sys
import threading
from dataclasses import dataclass

import numpy as np
import pytest

import poker_engine as pe
from poker_agents import Pool, Search, TextAgent, TightBot, TrainedAgent, make_agent
from poker_agents.fingerprints import difference, fingerprint, unknown_part
from support import ROOT

SOURCE = '''
import random
import numpy as np
LIMIT = 3
def strong(cards):
    return cards[0] > LIMIT
class Mine:
    """Calls."""
    def __init__(self, share=0.5, key="secret"):
        self.share, self.key, self.table, self.rng = share, key, np.arange(3), random.Random()
    def act(self, player, public, legal):
        """Decides."""
        return strong(player.hole_cards) and player.seat in {"a", "b", "c"}  # a comment
'''


def mine(source=SOURCE, **arguments):
    space = {"__name__": "mine"}
    exec(source, space)
    return space["Mine"](**arguments)


def differs(before, now):
    return difference(json.loads(json.dumps(fingerprint(before))), fingerprint(now), "agent")


def test_a_built_in_agent_is_known_by_its_arguments_and_members():
    assert fingerprint(make_agent("tight", seed=1)) == fingerprint(TightBot()) == {"class": "TightBot"}
    pools = [make_agent(Pool(["maniac", "fold"], weights)) for weights in ([1, 0], [0, 1])]
    assert differs(*pools) == "agent.weights[0] was 1.0, and is now 0.0"
    assert differs(TrainedAgent(trim=0.4), TrainedAgent(trim=0)) == "agent.trim was 0.4, and is now 0.0"
    assert differs(Search(), Search(river_iterations=7)) == "agent.river_iterations was 200, and is now 7"
    assert differs(Search(), Search(seed=3)) is None
    assert unknown_part(fingerprint(Search())) is None


def test_a_table_is_known_by_the_options_that_are_not_defaults():
    assert fingerprint(pe.TableOptions(6, stack=100)) == {
        "class": "TableOptions",
        "num_players": 6,
        "stack": 100,
    }
    spots = [pe.TableOptions(spot=pe.Spot("2c7d9h", (hands, "KK"), 20, 100)) for hands in ("AA", "QQ")]
    assert differs(*spots) == "agent.spot.ranges[0] was 'AA', and is now 'QQ'"


def test_your_own_class_is_known_by_its_code_and_attributes():
    assert unknown_part(fingerprint(mine())) is None
    assert differs(mine(), mine(SOURCE.replace("a comment", "\n").replace("Decides", "Acts"))) is None
    assert differs(mine(), mine(share=0.6)) == "agent.share was 0.5, and is now 0.6"
    assert differs(mine(), mine(key="other")) == "agent.key has changed"
    for old, new in [("LIMIT = 3", "LIMIT = 4"), ("> LIMIT", "< LIMIT"), ('"c"', '"d"')]:
        assert differs(mine(), mine(SOURCE.replace(old, new))) == "agent.code has changed"
    changed = mine()
    changed.table[0] = 1
    assert differs(mine(), changed) == "agent.table has changed"
    assert "secret" not in json.dumps(fingerprint(mine()))


def test_a_fingerprint_is_the_same_in_another_process():
    script = f"{SOURCE}\nfrom poker_agents.fingerprints import *\nprint(json.dumps(fingerprint(Mine())))"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert json.loads(printed) == fingerprint(mine())


def test_a_file_that_an_agent_names_counts_by_its_contents(tmp_path):
    (path := tmp_path / "weights").write_text("1")
    before = fingerprint(mine(key=str(path)))
    path.write_text("2")
    assert difference(before, fingerprint(mine(key=str(path)))) == "key has changed"


def test_a_torch_module_counts_by_its_layers_and_weights():
    torch = pytest.importorskip("torch")

    def agent(seed, between=torch.nn.ReLU):
        torch.manual_seed(seed)
        return mine(key=torch.nn.Sequential(torch.nn.Linear(2, 2), between()))

    assert unknown_part(fingerprint(agent(1))) is None
    assert differs(agent(1), agent(1)) is None
    holders = [mine(key=argparse.Namespace(policy=agent(seed).key)) for seed in (1, 2)]  # a library's class
    assert unknown_part(fingerprint(holders[0])) and differs(*holders) == "agent.key has changed"
    assert (
        differs(agent(1), agent(2)) == differs(agent(1), agent(1, torch.nn.Tanh)) == "agent.key has changed"
    )


def test_a_subclass_or_a_patch_of_a_built_in_agent_is_another_agent():
    class Wilder(TightBot):
        def __init__(self, share):
            super().__init__()
            self.share = share

    patched = TightBot()
    patched.act = lambda *views: None
    assert differs(Wilder(1), Wilder(1)) is None
    assert differs(Wilder(1), Wilder(2)) == "agent.share was 1, and is now 2"
    assert differs(TightBot(), patched) == "agent.act was the default, and is now set"


def test_what_cannot_be_read_is_unknown_and_the_rest_still_counts():
    def agent(model):
        client = threading.Thread()
        return TextAgent(lambda prompt: client.ask(model, prompt))

    assert unknown_part(fingerprint(agent("small"))) == "an object of class Thread cannot be fingerprinted"
    assert differs(agent("small"), agent("small")) is None
    assert differs(agent("small"), agent("large")) == "agent.ask has changed"


def test_a_class_may_state_its_own_fingerprint():
    @dataclass
    class Stated:
        version: int | None
        memory: object

        def __fingerprint__(self):
            return self.version and {"version": self.version}

    assert fingerprint(Stated(1, np.ones(2))) == {"class": "Stated", "version": 1}
    assert unknown_part(fingerprint(Stated(None, 0))) and differs(Stated(1, 0), Stated(None, 0)) is None


def test_an_agent_may_hold_itself():
    agent = mine()
    agent.key = [agent, {1: agent}]
    assert differs(agent, agent) is None


@pytest.mark.parametrize(
    ("file", "digest"),
    [
        ("0.2/heads_up.safetensors", "8207e3b713c56203"),
        ("0.3/leduc.safetensors", "8fc105605aa95e14"),
        ("0.3/sequence/policy.safetensors", "10e51c44a576d2c7"),
    ],
)
def test_a_stored_agent_keeps_the_fingerprint_that_journals_and_runs_have_stored(file, digest):
    taken = json.dumps(fingerprint(make_agent(ROOT / "tests/release" / file)), sort_keys=True)
    assert hashlib.sha256(taken.encode()).hexdigest()[:16] == digest
