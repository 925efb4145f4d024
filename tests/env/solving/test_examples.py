import re
import runpy

import pytest

from support import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def example(monkeypatch, capsys):
    pytest.importorskip("torch")

    def run(name, *arguments):
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_a_little_rebel_is_far_less_exploitable_than_random_play(example):
    printed = example("rebel.py", "--generations", 2, "--spots", 200, "--steps", 100, "--iterations", 20)
    assert float(printed.split()[-1]) < 1  # random play has 2.37


def test_a_little_river_network_is_closer_than_checking_down(example):
    printed = example("river_values.py", "--rivers", 80, "--steps", 100)
    checking_down, network = map(float, re.findall(r"off by ([\d.]+)%", printed))
    assert network < checking_down
