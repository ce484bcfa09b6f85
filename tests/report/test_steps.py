import json

import jupytext
import nbformat
import pytest

from reproduce.batch import steps
from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import book_root
from reproduce.report.worked import worked_cell


def test_the_worked_cell_names_the_set_that_it_ran_on():
    run = "lmmk_mts", "utkinect", "LMMK"
    worked = worked_cell(*run, bundled="digits")
    assert (worked.dataset, worked.real) == ("digits", False)
    assert "reproduce data fetch utkinect" in worked.markup
    assert worked.beside_record(accuracy=worked.record["accuracy"]).facts["state"] == "bundled"
    with pytest.raises(MissingDataError):
        worked_cell(*run, bundled="digits", example="real")


def test_a_real_worked_cell_agrees_only_with_its_record(monkeypatch):
    monkeypatch.setattr("reproduce.report.worked.copy_present", lambda name: "mirror")
    run = "lmmk_mts", "utkinect", "kNN-ave"
    worked = worked_cell(*run, bundled="digits")
    accuracy = worked.record["accuracy"]
    assert worked.beside_record(accuracy=accuracy).facts["state"] == "agrees"
    assert worked.beside_record(accuracy=accuracy + 0.01).facts["state"] == "differs"
    for options in ({"slow": True}, {"scale": "smoke"}, {"example": "bundled"}):
        assert worked_cell(*run, bundled="digits", **options).dataset == "digits"


@pytest.fixture
def page():
    return jupytext.read(book_root() / "notebooks" / "lmmk_mts.ipynb")


def test_without_its_set_a_page_shows_stored_output_and_says_so(page):
    steps.use_stored_steps("lmmk_mts", page)
    for cell in page.cells:
        tags = cell.metadata.get("tags", ())
        assert ("step" in tags) == ("skip-execution" in tags)
    outputs = str([cell.get("outputs") for cell in page.cells])
    assert "(100, 100, 60)" in outputs
    assert "built without that set" in outputs and 'data-steps="live"' not in outputs


def test_with_its_set_a_page_runs_its_steps(page, monkeypatch):
    monkeypatch.setattr(steps, "copy_present", lambda name: "mirror")
    steps.use_stored_steps("lmmk_mts", page)
    assert "skip-execution" not in str(page)


def test_output_of_other_lines_is_never_shown(page):
    next(cell for cell in page.cells if "step" in cell.metadata.get("tags", ())).source += "\n1"
    with pytest.raises(InputError, match="--store-steps lmmk_mts"):
        steps.use_stored_steps("lmmk_mts", page)


def test_progress_bars_are_not_stored(tmp_path, monkeypatch):
    kept = steps.stored_steps("lmmk_mts")
    bar = {"output_type": "stream", "name": "stderr", "text": "\rDescribing images 1%"}

    def execute(notebook, parameters, path, environment):
        document = nbformat.read(path, as_version=4)
        lines = [cell for cell in document.cells if "step" in cell.metadata.tags]
        for cell, stored in zip(lines, kept["cells"], strict=True):
            cell.outputs = nbformat.from_dict([bar, *stored["outputs"]])
        nbformat.write(document, path)

    monkeypatch.setattr(steps, "execute_notebook", execute)
    monkeypatch.setattr(steps, "_path", lambda page: tmp_path / page)
    (path,) = steps.store_steps(["lmmk_mts"])
    assert json.loads(path.read_bytes()) == kept
