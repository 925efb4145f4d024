"""MkDocs hooks that make the manual from what is in the repository, with no list to keep up by hand.

The README is the front page. Every page that mkdocs.yml does not place is a guide, in the order of the
README's links. The reference has each command's help, and a page for each package and for each module of
`poker_env` whose `__all__` adds a name.
"""

import ast
import os
import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
PACKAGES = [ROOT / "poker_env", ROOT / "agents" / "poker_agents", ROOT / "engine" / "poker_engine"]
FRONT_PAGES = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "changelog.md"}
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


class Docstrings(griffe.Extension):
    """Takes an attribute's comment as its docstring, and shows `>>>` examples as code."""

    def on_attribute_instance(self, *, node, attr, agent, **_):
        lines = agent.code.splitlines()
        words, above = lines[attr.endlineno - 1].partition("  #")[2].lstrip(": "), attr.lineno - 2
        while lines[above].lstrip().startswith("#:"):
            words, above = f"{lines[above].lstrip()[2:]} {words}", above - 1
        value = getattr(node, "value", None)  # a property has none
        if isinstance(value, ast.Call) and ast.unparse(value.func) == "setting":  # a flag's help
            words = value.args[1].value
        if words.strip() and not attr.docstring and not words.startswith(("noqa", "type:", "fmt:")):
            attr.docstring = griffe.Docstring(words.strip(), parent=attr)

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)


def exports(path):
    """The names in a module's `__all__`, read from its stub if it has one."""
    source = path / "__init__.py" if path.is_dir() else path
    source = next(file for file in (source.with_suffix(".pyi"), source) if file.exists())
    for node in ast.parse(source.read_text("utf-8")).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return ast.literal_eval(node.value)
    return []


def public_names():
    """For each public module, the names that it offers."""
    modules = {package.name: exports(package) for package in PACKAGES}
    for path in sorted([*PACKAGES[0].glob("[!_]*.py"), *PACKAGES[0].glob("*/__init__.py")]):
        path = path.parent if path.name == "__init__.py" else path
        names = [name for name in exports(path) if name not in modules["poker_env"]]
        if names and path.stem != "cli":
            modules[f"poker_env.{path.stem}"] = names
    return modules


def page_for(path):
    """Where a file of the repository is in the manual."""
    if path in FRONT_PAGES:
        return FRONT_PAGES[path]
    if path.is_relative_to(DOCS) and path.suffix != ".py":
        return path.relative_to(DOCS).as_posix()
    return f"source/{path.relative_to(ROOT).as_posix()}.md"


def linked_files(page):
    return [(page.parent / target).resolve() for target in LINK.findall(page.read_text("utf-8"))]


def on_config(config):
    pages = sorted(DOCS.rglob("*.md"))
    ordered = [page for page in linked_files(ROOT / "README.md")[::-1] if page in pages]
    ordered = list(dict.fromkeys(ordered))[::-1]  # each at its last link, which is in the table of pages
    placed = {name for section in config.nav for names in section.values() for name in names}
    guides = [name for name in map(page_for, dict.fromkeys(ordered + pages)) if name not in placed]
    reference = ["commands.md", *({module: f"api/{module}.md"} for module in public_names())]
    config.nav = ["index.md", {"Guides": guides}, {"Reference": reference}, *config.nav]


def commands_page():
    from poker_env.cli.parser import build_parser

    (commands,) = (action.choices for action in build_parser()._actions if action.dest == "command")
    helps = (
        f"\n## poker {name}\n\n```text\n{parser.format_help()}```\n" for name, parser in commands.items()
    )
    return "# Commands\n" + "".join(helps)


def on_files(files, config):
    def add(name, content, **more):
        files.append(File.generated(config, name, content=content, **more))

    for path, name in FRONT_PAGES.items():
        add(name, path.read_text("utf-8"))
    add("commands.md", commands_page())
    for module, names in public_names().items():
        entries = "".join(f"\n::: {module}.{name}\n" for name in sorted(names, key=str.lower))
        add(f"api/{module}.md", f"# {module}\n{entries}")
    linked = {file for page in [*FRONT_PAGES, *DOCS.rglob("*.md")] for file in linked_files(page)}
    for file in linked:
        if file.is_file() and page_for(file).startswith("source/"):
            language, text = "python" if file.suffix == ".py" else "text", file.read_text("utf-8")
            listing = f"# {file.relative_to(ROOT).as_posix()}\n\n````{language}\n{text}\n````\n"
            add(page_for(file), listing, inclusion=InclusionLevel.NOT_IN_NAV)


def on_page_markdown(markdown, page, **_):
    """Links are written for the repository, so those that leave docs/ are led to the manual's copy."""
    name = page.file.src_uri
    if name.startswith(("api/", "source/", "commands.md")):
        return markdown
    folder = ROOT if name in FRONT_PAGES.values() else (DOCS / name).parent

    def in_manual(link):
        target = (folder / link[0]).resolve()
        if not target.is_file():
            return link[0]
        return Path(os.path.relpath(page_for(target), Path(name).parent)).as_posix()

    return LINK.sub(in_manual, markdown)
