"""The releases' folders: files that a release wrote, and in `expected.json` what it made of them."""

import json
from pathlib import Path

import pytest

EXPECTED = {
    path.parent: json.loads(path.read_text())
    for path in sorted(Path(__file__).parent.glob("*/expected.json"))
}


def each(topic):
    """Runs a test on `folder, name, expected` for all that any release recorded under a topic."""
    cases = [
        pytest.param(folder, name, expected, id=f"{folder.name}/{name}")
        for folder, topics in EXPECTED.items()
        for name, expected in topics.get(topic, {}).items()
    ]
    assert cases, topic
    return pytest.mark.parametrize(("folder", "name", "expected"), cases)
