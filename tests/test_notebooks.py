"""Every notebook runs at smoke scale, and every results page has the same beginning and end."""

import os
import re
import shlex

import jupytext
import pytest
from nbformat import v4
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from reproduce.batch.execution import shared_kernel
from reproduce.batch.notebook import find_notebook
from reproduce.core.files import book_root, rerun_folder
from reproduce.report import overview
from reproduce.runs.records import read_records
from reproduce.runs.study import plan_study

NOTEBOOKS = sorted((book_root() / "notebooks").glob("*.py"))
RESULTS = [path for path in NOTEBOOKS if "run_study(" in path.read_text(encoding="utf-8")]
each_notebook = pytest.mark.parametrize("script", NOTEBOOKS, ids=lambda path: path.stem)
each_results_page = pytest.mark.parametrize("script", RESULTS, ids=lambda path: path.stem)

REPLICATIONS = {page for pages in overview.PAGES.values() for page in pages}

#: A percentage, a difference in points or a speed-up: what a measurement looks like in prose.
FIGURE = re.compile(
    r"\d[\d.]*\s?%(?!\s+interval)|\d\.\d+\s+points|\d\s+times\s+(?:as|faster|slower|less|more)"
)


def prose(script):
    cells = jupytext.read(script).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


@each_notebook
def test_the_pair_agrees_and_has_no_outputs(script):
    def content(notebook):
        return [(c.cell_type, c.source, c.metadata.get("tags", [])) for c in notebook.cells]

    notebook = jupytext.read(script.with_suffix(".ipynb"))
    assert content(notebook) == content(jupytext.read(script)), "run `make notebooks`"
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.fixture(scope="module")
def execute():
    with shared_kernel(dict(os.environ), timeout=600) as function:
        yield function


@each_notebook
def test_smoke_scale_runs_without_data(script, execute, tmp_path):
    notebook = load_notebook_node(str(script.with_suffix(".ipynb")))
    notebook = parameterize_notebook(notebook, {"scale": "smoke"})
    folders = {name: value for name, value in os.environ.items() if name.startswith("REPRODUCE_")}
    notebook.cells.insert(0, v4.new_code_cell(f"__import__('os').environ.update({folders!r})"))
    execute(notebook, tmp_path)
    outputs = [out for cell in notebook.cells for out in cell.get("outputs", []) if "data" in out]
    assert outputs
    if script in RESULTS:
        assert {record["scale"] for record in read_records(rerun_folder())} == {"smoke"}
        assert 'class="results claims' in outputs[0]["data"].get("text/html", "")


@each_results_page
def test_a_page_opens_with_its_verdicts_and_closes_with_what_differs(script):
    cells = jupytext.read(script).cells
    first = next(n for n, cell in enumerate(cells) if "run_study(" in cell.source)
    assert re.search(r"(claims|targets)_table\(", cells[first].source)
    assert not any(re.search("^## ", cell.source, re.MULTILINE) for cell in cells[:first])
    of_a_paper = script.stem in {*REPLICATIONS, "image_descriptors"}
    differences = "What differs from the paper" if of_a_paper else "Limits"
    assert re.findall("^## (.+)", prose(script), re.MULTILINE)[-2:] == [differences, "Rerun"]
    assert "provenance_note(results)" in cells[-1].source


@each_results_page
def test_the_rerun_command_is_valid(script):
    closing = prose(script).rpartition("## Rerun")[2].replace("\\\n", "")
    commands = re.findall("^papermill .*", closing, re.MULTILINE)
    assert commands
    for command in commands:
        _, notebook, _, *options = shlex.split(command, comments=True)
        assert notebook == f"notebooks/{script.stem}.ipynb"
        assert set(options[::3]) == {"-p"}
        given = dict(zip(options[1::3], options[2::3], strict=True))
        assert given["rerun"] in ("all", "missing")
        assert set(given) <= set(find_notebook(script.stem).defaults)
    for name, value in re.findall(r"-p\s+(datasets|methods|scale)\s+(\"[^\"]+\"|[^\s`]+)", closing):
        assert plan_study(script.stem, **{name: value.strip('"')}).planned


@each_notebook
def test_no_measured_figure_is_typed_in_prose(script):
    assert FIGURE.findall(prose(script)) == [], "compute the sentence from the records"


def test_the_pattern_for_figures():
    assert len(FIGURE.findall("91.7%, or 2.5 points, 39 times as fast; 95% interval, k = 3")) == 3


def test_the_front_page_has_every_replication_and_extension():
    ours = {"image_descriptors", "lmklnet_epochs", "lmklnet_speed", "select_speed"}  # no paper's
    assert {script.stem for script in RESULTS} - ours == REPLICATIONS | set(overview.BEYOND)
