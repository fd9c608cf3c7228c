"""GraphEdit as pip installs it, outside the checkout. The dependencies are borrowed, so nothing is downloaded."""

import ast
import json
import site
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distributions, packages_distributions
from pathlib import Path

import pytest
from app_driver import Server, Tab
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

from graphedit_core.ui.frame import PAGES

CHECKOUT = Path(__file__).parents[2]
SOURCES = [
    "pyproject.toml",
    "README.md",
    ".gitignore",
    ".streamlit",
    "app.py",
    "pages",
    "checkpoints",
    "graphedit_core",
]


def run_command(*command, **options):
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout


def install_package(source, directory):
    """Into a new environment. Returns its scripts and its packages folders."""
    venv.create(directory)
    paths = sysconfig.get_paths("venv", {"base": directory, "platbase": directory})
    scripts = Path(paths["scripts"])
    packages = Path(paths["purelib"])
    # Python does not read the .pth files of a folder added in this way, so the checkout's editable install stays out.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    run_command(
        scripts / "python",
        "-m",
        "pip",
        "install",
        *offline,
        "--ignore-installed",
        "--no-compile",
        source,
        cwd=directory,
    )
    return scripts, packages


def list_package_files(packages):
    files = packages.glob("graphedit_core/**/*")
    return {file.relative_to(packages) for file in files if file.is_file() and file.suffix != ".pyc"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    return install_package(
        next(WheelBuilder(str(CHECKOUT)).build(directory=str(directory), versions=["standard"])), directory / "env"
    )


def test_the_command_repairs_a_file(installed, tmp_path):
    scripts, packages = installed
    weights = run_command(
        scripts / "python", "-c", "import graphedit_core.paths as p; print(p.PRETRAINED_WEIGHTS_PATH)", cwd=tmp_path
    )
    assert Path(weights.strip()).is_relative_to(packages.resolve())

    (tmp_path / "square.csv").write_text("source,target\na,b\nb,c\nc,d\nd,a\na,c\n")
    output = run_command(
        scripts / "graphedit", "expand", "square.csv", "--top=1", "--output=out.csv", "--json", cwd=tmp_path
    )
    assert json.loads(output)["accepted"] == 1
    assert (tmp_path / "out.csv").read_text().splitlines()[-1].startswith("b,d,")


@pytest.mark.browser
def test_the_command_starts_the_app_with_its_theme_weights_and_pages(installed, browser, tmp_path):
    with Server(tmp_path, program=[str(installed[0] / "graphedit")]) as server, browser.new_context() as context:
        tab = Tab(context.new_page())
        tab.open_url(server.url)
        expect(tab.get_button("Show me an example")).to_have_css("background-color", "rgb(0, 114, 178)")
        tab.click_button("Show me an example")
        tab.rows.first.wait_for()
        for title, _ in PAGES.values():
            tab.open_page(title)
            expect(tab.page.get_by_test_id("stException")).to_have_count(0)
        assert "Traceback" not in server.read_log()


def test_a_git_url_installs_the_same_files(installed, tmp_path):
    """From a commit of the working tree, so that changes are tested before they are committed."""
    run_command("git", "init", repository := tmp_path / "repository")
    git = ["git", f"--git-dir={repository / '.git'}", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    run_command(*git, "add", *SOURCES, cwd=CHECKOUT)
    run_command(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Test", cwd=CHECKOUT)
    _, packages = install_package(f"git+{repository.as_uri()}", tmp_path / "env")
    assert list_package_files(packages) == list_package_files(installed[1])


def test_every_library_that_the_package_imports_is_a_declared_dependency(installed):
    """Borrowing the dependencies would hide a missing one."""
    imported = set()
    for file in installed[1].glob("graphedit_core/**/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    libraries = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names - {"graphedit_core"}
    providers = packages_distributions()
    needed = {canonicalize_name(providers.get(name, [name])[0]) for name in libraries}
    (graphedit,) = distributions(path=[str(installed[1])])
    assert "torch" in needed
    assert needed <= {canonicalize_name(Requirement(line).name) for line in graphedit.requires}
