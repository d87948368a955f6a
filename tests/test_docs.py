"""Runs the examples: the manual's Python and shell blocks, and the docstrings'."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page):
    namespace = {"__name__": "__main__"}
    for code in blocks(page, "python"):
        exec(compile(code, str(page), "exec"), namespace)
    assert len(namespace) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_on_the_samples_run_and_links_lead_somewhere(page):
    lines = (line for code in blocks(page, "sh") for line in code.splitlines())
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for line in lines:
        if re.match(r"samesplit \w+ sample\b|echo .*\| samesplit predict", line):
            assert subprocess.run(line, shell=True, env=env).returncode == 0, line
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(importlib.import_module(name), optionflags=flags).failed == 0
