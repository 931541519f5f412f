"""The manual's code runs, its links lead somewhere, and its reference is current."""

import re
import sys
import types
from pathlib import Path

import pytest

from workbench import Experiment
from workbench.reference import plugin_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "example.py"
    script.write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    module = types.ModuleType("example")
    module.__file__ = str(script)
    monkeypatch.setitem(sys.modules, "example", module)
    exec(compile(script.read_text(encoding="utf-8"), script, "exec"), vars(module))
    assert any(not name.startswith("__") for name in vars(module))


@each_page
def test_experiment_files_are_valid(page):
    for text in blocks(page, "toml"):
        if re.search(r"^stream =", text, re.MULTILINE) and re.search(r"^learners =", text, re.MULTILINE):
            assert Experiment.from_toml(text).learners


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_reference_is_current():
    written = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert written == plugin_reference(), "run: workbench list --markdown > docs/reference.md"
