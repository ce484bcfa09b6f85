"""The files that describe the project agree with each other."""

import re
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIRED = {
    Requirement(text)
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    for text in group
}
CONDA_NAMES = {
    "pytorch": "torch",
    "matplotlib-base": "matplotlib",
    "jupyter_client": "jupyter-client",
}


def pins_on(system):
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = [Requirement(text) for line in lines if (text := line.partition("#")[0])]
    return {
        canonicalize_name(pin.name): str(pin.specifier).removeprefix("==")
        for pin in pins
        if not pin.marker or pin.marker.evaluate({"sys_platform": system})
    }


def test_the_conda_environment_has_the_same_requirements():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    listed = set()
    for text in [*conda, *pip["pip"]]:
        if not text.startswith("-e"):
            name = re.match(r"[\w-]+", text)[0]
            listed.add(Requirement(text.replace(name, CONDA_NAMES.get(name, name))))
    python = Requirement("python" + PROJECT["requires-python"] + ",<3.14")
    assert listed == REQUIRED | {python, Requirement("pip")}
    # Unlike pip, conda tells a hyphen from an underscore.
    assert set(CONDA_NAMES) <= {re.match(r"[\w-]+", text)[0] for text in conda}


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
def test_every_requirement_has_a_pin_that_satisfies_it(system):
    pins = pins_on(system)
    for requirement in REQUIRED:
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_every_pin_installs_on_the_oldest_python_that_we_name():
    oldest = PROJECT["requires-python"].removeprefix(">=")
    pins = pins_on(sys.platform)
    needs = {
        each.name: each.metadata.get("Requires-Python", "")
        for each in distributions()
        if pins.get(canonicalize_name(each.name)) == each.version
    }
    assert not {name: need for name, need in needs.items() if oldest not in SpecifierSet(need)}


def test_the_table_of_contents_lists_every_page():
    listed = set(re.findall(r"(?:file|root): (\S+)", (ROOT / "_toc.yml").read_text()))
    pages = [*ROOT.glob("book/*.md"), *ROOT.glob("notebooks/*.py")]
    assert {name.removesuffix(".ipynb") for name in listed} == {
        f"{page.parent.name}/{page.stem}" for page in pages
    }


def test_the_citation_file_describes_this_release_and_both_papers():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert (citation["version"], citation["license"]) == (PROJECT["version"], PROJECT["license"])
    papers = re.findall(
        r"eprint = {(\S+)}, keywords = {paper}", (ROOT / "book/references.bib").read_text("utf-8")
    )
    assert [paper["url"].rpartition("/")[2] for paper in citation["references"]] == papers


def test_the_manual_lists_every_extra():
    listed = re.findall(r"^\| `([a-z]+)` \|", (ROOT / "book/install.md").read_text(), re.MULTILINE)
    assert listed == list(PROJECT["optional-dependencies"])


def test_the_links_of_the_readme_lead_to_files():
    links = re.findall(r"\]\((?!https:)([^)#]+)", (ROOT / "README.md").read_text("utf-8"))
    assert links
    assert [link for link in links if not (ROOT / link).exists()] == []
