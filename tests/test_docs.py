"""Examples in the docs and in docstrings run as written, links resolve, and the API reference is current."""

import ast
import doctest
import json
import re
import shlex
from functools import partial
from importlib import import_module
from pathlib import Path

import generate_api
import pytest
from IPython.core.formatters import DisplayFormatter

import graphedit_core as ge
from graphedit_core.cli import main

REPOSITORY_ROOT = Path(__file__).parents[1]
EXAMPLE_TOPICS = [
    "app",
    "attributes",
    "cli",
    "evidence",
    "formats",
    "framework",
    "networks",
    "queries",
    "repair",
    "restyling",
    "synthesis",
    "twins",
]
EXAMPLE_PAGES = ["README.md", *(f"docs/{topic}.md" for topic in EXAMPLE_TOPICS)]


def find_markdown_pages():
    patterns = ["*.md", "docs/**/*.md", "checkpoints/*.md"]
    paths = [path for pattern in patterns for path in REPOSITORY_ROOT.glob(pattern)]
    return sorted(path.relative_to(REPOSITORY_ROOT).as_posix() for path in paths)


def find_doctest_modules():
    module_names = []
    for path in sorted(REPOSITORY_ROOT.glob("graphedit_core/**/*.py")):
        if re.search(r"^\s*>>> ", path.read_text("utf-8"), re.MULTILINE):
            parts = path.relative_to(REPOSITORY_ROOT).with_suffix("").parts
            module_names.append(".".join(parts).removesuffix(".__init__"))
    return module_names


def read_heading_anchors(path):
    headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def fit_two_steps(fit, *arguments, **options):
    return fit(*arguments, **options | {"steps": 2})


@pytest.mark.parametrize("page", EXAMPLE_PAGES)
def test_page_examples_run(page, tmp_path, monkeypatch):
    """A page's code blocks run in order, in one namespace and an empty working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(vars(ge), "fit", partial(fit_two_steps, ge.fit))
    code_blocks = re.findall(r"```(python|sh)\n(.*?)```", (REPOSITORY_ROOT / page).read_text("utf-8"), re.DOTALL)
    assert code_blocks
    namespace = {}
    for language, code in code_blocks:
        if language == "python":
            exec(code, namespace)
        for command in re.findall(r"^graphedit (.+)", code, re.MULTILINE):
            assert main(shlex.split(command, comments=True)) == 0, command


def test_example_notebook_runs_and_displays_its_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = json.loads((REPOSITORY_ROOT / "docs/example.ipynb").read_text("utf-8"))["cells"]
    namespace = {}
    mime_types = []
    for source in ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"):
        *statements, expression = map(ast.unparse, ast.parse(source).body)
        exec("\n".join(statements), namespace)
        if (value := eval(expression, namespace)) is not None:
            mime_types += DisplayFormatter().format(value)[0]
    assert mime_types.count("text/html") == 6
    assert mime_types.count("image/png") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["karate.html", "karate.png"]


@pytest.mark.parametrize("module_name", find_doctest_modules())
def test_docstring_examples_pass(module_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(import_module(module_name), verbose=False, optionflags=doctest.ELLIPSIS)
    assert results.attempted > 0
    assert results.failed == 0


@pytest.mark.parametrize("page", find_markdown_pages())
def test_link_targets_exist(page):
    page_path = REPOSITORY_ROOT / page
    for relative_path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page_path.read_text("utf-8")):
        target_path = page_path.parent / relative_path if relative_path else page_path
        assert target_path.exists(), relative_path
        if anchor:
            assert anchor in read_heading_anchors(target_path), f"{relative_path}#{anchor}"


def test_api_reference_is_current():
    stored_reference = generate_api.OUTPUT_PATH.read_text("utf-8")
    assert stored_reference == generate_api.render_api_reference(), "docs/api.md is stale: run `make docs`"
