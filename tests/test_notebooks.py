"""Every notebook runs at smoke scale, and every results page has the same form."""

import html
import os
import re
import shlex

import jupytext
import nbformat
import pytest

from reproduce.batch.notebook import execute_notebook, find_notebook
from reproduce.batch.steps import stored_steps
from reproduce.core.files import book_root, rerun_folder
from reproduce.datasets import CATALOGUE
from reproduce.report.claims import groups
from reproduce.report.paper_tables import LAYOUTS
from reproduce.report.worked import agrees, book_record
from reproduce.runs.experiment import get_experiment, settable
from reproduce.runs.planning import plan_study
from reproduce.runs.records import Run, read_records

NOTEBOOKS = sorted((book_root() / "notebooks").glob("*.py"))
RESULTS = [path for path in NOTEBOOKS if "run_study(" in path.read_text(encoding="utf-8")]
each_notebook = pytest.mark.parametrize("script", NOTEBOOKS, ids=lambda path: path.stem)
each_results_page = pytest.mark.parametrize("script", RESULTS, ids=lambda path: path.stem)

REPLICATIONS = {group["page"] for group in groups() if {"page", "paper"} <= {*group}}
#: The pages that open with a table of the paper's.
WITH_A_TABLE = {page for layout in LAYOUTS for page in layout.pages}
WITH_A_TABLE |= {"lmmk_descriptor_weights", "lmklnet_timing"}
WITH_A_TABLE |= {"lmklnet_curves", "lmklnet_gates"}
WITH_A_TABLE |= {"lmmk_hyperparameters", "lmklnet_caltech101"}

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


def tags(cell):
    return set(cell.metadata.get("tags", ()))


@each_notebook
def test_papermill_runs_it_at_smoke_scale_without_data(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook, out = find_notebook(script.stem), tmp_path / "out.ipynb"
    # A classifier that reports no weights, beside the page's own.
    guest = (
        {"estimators": "sklearn.dummy:DummyClassifier"} if "estimators" in notebook.defaults else {}
    )
    assert execute_notebook(notebook, {"scale": "smoke", **guest}, out, dict(os.environ)) is None
    cells = nbformat.read(out, as_version=4).cells
    outputs = [out["data"] for cell in cells for out in cell.get("outputs", []) if "data" in out]
    assert outputs
    assert not any("image/png" in data for data in outputs), "pass each figure to show_figure"
    if script in RESULTS:
        shown = [data.get("text/html", "") for data in outputs]
        assert {record["scale"] for record in read_records(rerun_folder())} == {"smoke"}
        verdicts = next(each for each in shown[:3] if 'class="results claims' in each)
        assert (verdicts != shown[0]) == (script.stem in WITH_A_TABLE)
        assert "".join(shown).count("data-worked=") == 1
        check_the_rerun_commands(notebook, shown[-1])
        specs = map(get_experiment, notebook.experiments)
        assert bool(guest) == any(getattr(spec, "model_row", None) for spec in specs)
        runs = plan_study(*notebook.experiments).planned
        assert ("params" in notebook.defaults) == any(map(settable, runs))
        if guest:
            assert "DummyClassifier" not in verdicts, "a reader's method changes no verdict"
            assert re.search(r"DummyClassifier(</span>)?</t[dh]>.*?>\d+\.\d", "".join(shown))


def check_the_rerun_commands(notebook, section):
    blocks = re.findall("<pre>(.*?)</pre>", section, re.DOTALL)
    assert blocks
    for block in blocks:
        *fetch, command = map(shlex.split, html.unescape(block).splitlines())
        assert command[:3] == ["reproduce", "run", notebook.name]
        options = command[3:]
        assert set(options[::3]) == {"-p"}
        given = dict(zip(options[1::3], options[2::3], strict=True))
        assert given["rerun"] == "all"
        assert set(given) <= set(notebook.defaults)
        chosen = {name: given[name] for name in ("scale", "datasets", "methods") if name in given}
        sets = {run.dataset for run in plan_study(*notebook.experiments, **chosen).planned}
        needed = {name for name in sets & set(CATALOGUE) if CATALOGUE[name].copies[0].files}
        assert {name for command in fetch for name in command[3:]} == needed


@each_results_page
def test_a_page_opens_with_its_table_and_verdicts_and_closes_with_what_differs(script):
    cells = jupytext.read(script).cells
    first = next(n for n, cell in enumerate(cells) if "run_study(" in cell.source)
    assert "**Our answer.**" in cells[0].source
    verdicts = cells[first + 2 * (script.stem in WITH_A_TABLE)]
    assert re.search(r"(claims|targets)_table\(", verdicts.source)
    assert cells[first + 1].source == "rerun_note(results)"
    assert tags(cells[first]) == {"verdicts"}, "the call that runs the table is visible"
    assert not any(re.search("^## ", cell.source, re.MULTILINE) for cell in cells[:first])
    of_a_paper = script.stem in {*REPLICATIONS, "image_descriptors"}
    differences = "What differs from the paper" if of_a_paper else "Limits"
    assert re.findall("^## (.+)", prose(script), re.MULTILINE)[-2:] == [differences, "Rerun"]
    assert "rerun_section(" in cells[-1].source


@each_results_page
def test_a_page_shows_one_run_in_a_few_lines(script):
    cells = [cell for cell in jupytext.read(script).cells if cell.cell_type == "code"]
    steps = [cell.source for cell in cells if tags(cell) == {"step"}]
    assert len(steps) >= 2
    assert 10 <= len([line for step in steps for line in step.splitlines() if line]) <= 25
    assert not re.search(r"reproduce\.(experiments|report)|\._[a-z]|worked", "".join(steps))
    assert find_notebook(script.stem).defaults["example"] == "auto"


@each_results_page
def test_stored_output_is_of_the_present_lines_and_record(script):
    steps = [cell.source for cell in jupytext.read(script).cells if "step" in tags(cell)]
    if not (stored := stored_steps(script.stem)):
        dataset = re.search(r'dataset = "(.+?)"', steps[0])
        assert not (dataset and dataset[1] in CATALOGUE and CATALOGUE[dataset[1]].copies[0].files)
        return
    assert [cell["source"] for cell in stored["cells"]] == steps
    assert agrees(book_record(Run(**stored["run"])), stored["values"], stored["tolerance"])


@each_notebook
def test_a_boolean_parameter_may_be_given_as_text(script):
    defaults = find_notebook(script.stem).defaults
    for name in (name for name, value in defaults.items() if isinstance(value, bool)):
        assert f'as_bool("{name}", {name})' in script.read_text(encoding="utf-8")


@each_notebook
def test_no_measured_figure_is_typed_in_prose(script):
    assert FIGURE.findall(prose(script)) == [], "compute the sentence from the records"


def test_the_pattern_for_figures():
    assert len(FIGURE.findall("91.7%, or 2.5 points, 39 times as fast; 95% interval, k = 3")) == 3


def test_the_front_page_has_every_replication_and_extension():
    assert {script.stem for script in RESULTS} == {g["page"] for g in groups() if "page" in g}
