"""What the built package tells an installer."""

from importlib.metadata import PathDistribution

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from support import ROOT


@pytest.fixture
def metadata(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    folder = pytest.importorskip("hatchling.build").prepare_metadata_for_build_wheel(str(tmp_path))
    return PathDistribution(tmp_path / folder).metadata


def test_a_python_that_pettingzoo_has_no_release_for_is_refused(metadata):
    assert "3.15" not in SpecifierSet(metadata["Requires-Python"])


def test_the_readme_says_where_the_package_installs(metadata):
    pythons = list(SpecifierSet(metadata["Requires-Python"]).filter(f"3.{minor}" for minor in range(30)))
    assert f"Python {pythons[0]} to {pythons[-1]}" in metadata["Description"]
    assert "Intel Mac" in metadata["Description"]


@pytest.mark.parametrize(
    ("name", "too_old"),
    [
        ("open-spiel", "1.6.11"),  # it lacks functions that we call
        ("tensorboard", "2.16.2"),  # it fails on numpy 2
    ],
)
def test_no_extra_allows_a_release_that_is_known_to_fail(metadata, name, too_old):
    asked = [each for each in map(Requirement, metadata.get_all("Requires-Dist")) if each.name == name]
    assert asked and not any(too_old in each.specifier for each in asked)
