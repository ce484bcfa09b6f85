"""The lines that an image page shows do what its experiment does.

Their real sets take too long to describe, so the two are compared on the digits.
"""

from dataclasses import replace
from types import SimpleNamespace

import jupytext
import numpy as np
import pytest

from reproduce.core.files import book_root
from reproduce.experiments import image_descriptors
from reproduce.report.worked import worked_cell
from reproduce.runs.experiment import get_experiment

PAGES = "lmmk_caltech101 lmmk_descriptor_weights lmmk_voc lmmk_flowers17 lmmk_hyperparameters"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return str(tmp_path_factory.mktemp("cache"))


@pytest.mark.parametrize("page", [*PAGES.split(), "lmklnet_caltech101", "image_descriptors"])
def test_the_worked_lines_give_the_experiments_record(page, cache, monkeypatch):
    monkeypatch.setenv("REPRODUCE_CACHE", cache)
    cells = jupytext.read(book_root() / "notebooks" / f"{page}.py").cells
    code = [cell for cell in cells if cell.cell_type == "code"]
    names = {"worked_cell": worked_cell, "example": "bundled", "scale": "book"}
    exec(next(cell.source for cell in code if "= worked_cell(" in cell.source), names)
    run, shown = names["worked"].run, {}
    assert names["worked"].record, "the page names a run that the book has"

    # Told that the set is real, the lines use the real sizes. The digits have 20 images a class.
    real = page == "lmklnet_caltech101"
    names["worked"] = SimpleNamespace(dataset="digits", real=real, beside_record=shown.update)
    exec("\n".join(cell.source for cell in code if not cell.metadata.get("tags")), names)
    on_digits = replace(run, dataset="digits", setting=run.setting.replace("=30", "=12"))
    record = get_experiment(page).prepare(on_digits)()
    shown.pop("tolerance", None)
    assert shown == pytest.approx({name: record[name] for name in shown}, abs=1e-4)
    # The digits are easy, so equal accuracies say little. What was learnt must be equal too.
    if page == "image_descriptors":
        points, _ = image_descriptors._points("digits", "book", run.method)
        expected = image_descriptors._distances(points, run.method, run.setting)
        assert np.array_equal(np.triu(names["D"], 1), np.triu(expected, 1))
    elif page == "lmklnet_caltech101":
        gate = names["model"].kernel_weights(names["Ks_test"]).mean(axis=0)
        assert gate == pytest.approx(record["gate_mean"]["all"], abs=1e-5)
    else:
        assert list(names["model"].weights_) == pytest.approx(record["weights"], rel=1e-5)
