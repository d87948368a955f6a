"""Runs the manual's and the docstrings' examples, and checks the links and the API reference."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docs.api import generate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "notebooks/README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "samesplit").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def blocks(page, language):
    """A page's code blocks, but for those marked as needing a download or other files."""
    pattern = rf"(<!-- not run: [^\n]* -->\n)?```{language}\n(.*?)```"
    return [code for skip, code in re.findall(pattern, page.read_text("utf-8"), re.S) if not skip]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def links(page):
    """The file and the anchor, if any, of each link that stays in the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=name_of)
def test_python_examples_run(page):
    namespace = {"__name__": "__main__"}
    for code in blocks(page, "python"):
        exec(compile(code, str(page), "exec"), namespace)
    assert len(namespace) > 2


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=name_of)
def test_commands_on_the_samples_run(page):
    lines = (line for code in blocks(page, "sh") for line in code.splitlines())
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for line in lines:
        if re.match(r"samesplit \w+ sample\b|echo .*\| samesplit predict", line):
            assert subprocess.run(line, shell=True, env=env).returncode == 0, line


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target.name}#{anchor}"


def test_the_readme_leads_to_every_page():
    indexes = (ROOT / "README.md", ROOT / "docs/api/README.md")
    linked = {target for index in indexes for target, _ in links(index)}
    assert [name_of(page) for page in PAGES[1:] if page.resolve() not in linked] == []


def test_the_api_reference_is_current():
    pages = generate.pages()
    stale = [name_of(page) for page, text in pages.items() if page.read_text("utf-8") != text]
    assert not stale, "Rewrite the reference: python docs/api/generate.py"
    text = "".join(pages.values())
    assert " at 0x" not in text
    assert not re.findall(r"\| `(.*)` \|  \|", text), "These public members need a docstring."


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(importlib.import_module(name), optionflags=flags).failed == 0
