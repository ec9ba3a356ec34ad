"""The manual is true: its examples run, its output is real, its links work, and nothing is stale."""

import re
import shlex
from pathlib import Path

import pytest

import algorithms
import bounds
from bounds.cli import main
from bounds.show import reference
from tests.command import run
from tests.effort import CHEAPEST_CERTIFICATE, using

pytestmark = pytest.mark.xdist_group("docs")

ROOT = Path(__file__).parent.parent
PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def blocks(path, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[path], re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize(
        "path", [path for path in PAGES if blocks(path, language)], ids=lambda path: path.name
    )


@pages_with("python")
def test_python_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(path, "python")), str(path), "exec"), {"__name__": "__main__"})


@pytest.mark.full_effort
@pages_with("console")
def test_commands_print_what_is_shown(path, tmp_path, monkeypatch):
    """A line of its own with "…" stands for output that is left out."""
    monkeypatch.chdir(tmp_path)
    for example in re.split(r"^\$ ", "".join(blocks(path, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        assert program == "tdbounds"
        with using({} if shown.strip() else CHEAPEST_CERTIFICATE):
            printed = " ".join(run(shlex.join(arguments)).stdout.split())
        for part in re.split(r"^…$", shown, flags=re.MULTILINE):
            assert " ".join(part.split()) in printed


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    prose = re.sub(r"```.*?```|\$\$.*?\$\$|\$[^$\n]*\$", "", PAGES[path], flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", prose):
        assert (path.parent / target).exists(), target


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = PAGES[ROOT / "README.md"]
    assert [
        path.name for path in PAGES if path.parent.name == "docs" and f"docs/{path.name}" not in readme
    ] == []
    [command] = [
        line for block in blocks(ROOT / "README.md", "sh") for line in block.splitlines() if "pytest" in line
    ]
    assert command in (ROOT / ".ci/run").read_text(encoding="utf-8")


def test_every_command_and_public_name_is_documented():
    command_line, python = PAGES[ROOT / "docs/command-line.md"], PAGES[ROOT / "docs/python.md"]
    assert [name for name in main.commands if f"`{name}" not in command_line] == []
    assert [
        name
        for name in (*bounds.__all__, *algorithms.__all__)
        if not re.search(rf"`(\w+\.)?{name}\b", python)
    ] == []


def test_generated_pages_are_current():
    stale = [name for name, page in reference.pages().items() if PAGES.get(ROOT / "docs" / name) != page]
    assert not stale, "run: python -m bounds.show.reference docs"
