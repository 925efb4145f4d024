"""The docs' examples run, and their tables match the code."""

import doctest
import importlib
import io
import re
import shlex
from dataclasses import asdict
from string import Template

import pytest

import poker_agents
import poker_engine
import poker_env
from poker_env.cli import main
from poker_env.cli.parser import build_parser
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: .* -->\n)?```(python|sh)\n((?s:.*?))```")


def commands(block):
    """The arguments of each `poker` command, with continued lines joined and variables filled in."""
    variables = {}
    for line in block.replace("\\\n", " ").replace("python -m poker_env.play", "poker play").splitlines():
        if assignment := re.fullmatch(r'(\w+)="(.*)"', line):
            variables[assignment[1]] = Template(assignment[2]).substitute(variables)
        elif line.startswith("poker "):
            yield shlex.split(Template(line).substitute(variables), comments=True)[1:]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for not_run, language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            code = compile(block, page.name, "exec")
            if not not_run:
                exec(code, names)
        for arguments in commands(block) if language == "sh" else ():
            monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 5))
            assert build_parser().parse_args(arguments).command if not_run else main(arguments) == 0
    if page.name == "tutorial.md":
        check_that_every_run_learns(names)


def check_that_every_run_learns(tutorial):
    """Each draws a curve, which ends well below the 2.37 of random play."""
    for folders in tutorial["runs"].values():
        curves = [tutorial["read_curves"](folder)["exploitability"] for folder in folders]
        assert all(len(curve) > 2 and curve[-1][1] < 2 for curve in curves), curves


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def rows(page):
    return re.findall(r"(?m)^\| `(\w+)` \| `([^`]*)` \|", (ROOT / "docs" / page).read_text("utf-8"))


@pytest.mark.parametrize("n", [2, 6, 10])
def test_the_observation_table_is_the_layout(n):
    sizes = [(name, eval(size, {"n": n, "h": min(8 + 2 * n, 24)})) for name, size in rows("observations.md")]
    fields = poker_env.ObservationLayout(n, game=True).fields
    assert sizes == [(name, part.stop - part.start) for name, part in fields.items()]


def test_the_options_table_has_every_default():
    defaults = {name: repr(value) for name, value in asdict(poker_env.TableOptions()).items()}
    assert dict(rows("environments.md")[: len(defaults)]) == defaults


@pytest.mark.parametrize("package", [poker_engine, poker_agents, poker_env], ids=lambda p: p.__name__)
def test_every_public_name_exists_and_its_docstring_examples_run(package):
    homes = {getattr(getattr(package, name), "__module__", package.__name__) for name in package.__all__}
    for home in sorted(home for home in homes if home.startswith("poker_")):
        assert doctest.testmod(importlib.import_module(home)).failed == 0
