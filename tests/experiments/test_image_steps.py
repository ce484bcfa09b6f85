"""The lines that an image page shows do what its experiment does.

Their real sets take too long to describe, so the two are compared on the digits.
"""

from dataclasses import replace

import jupytext
import numpy as np
import pytest

from reproduce.core.files import book_root
from reproduce.experiments import image_descriptors
from reproduce.report.worked import WorkedCell, worked_cell
from reproduce.runs.experiment import get_experiment
from reproduce.runs.records import Run

PAGES = "lmmk_caltech101 lmmk_descriptor_weights lmmk_voc lmmk_flowers17 lmmk_hyperparameters"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return str(tmp_path_factory.mktemp("cache"))


@pytest.mark.parametrize("page", [*PAGES.split(), "lmklnet_caltech101", "image_descriptors"])
def test_the_worked_lines_give_the_experiments_record(page, cache, monkeypatch):
    monkeypatch.setenv("REPRODUCE_CACHE", cache)
    cells = jupytext.read(book_root() / "notebooks" / f"{page}.py").cells
    steps = [cell.source for cell in cells if "step" in cell.metadata.get("tags", ())]
    names, shown = {"worked_cell": worked_cell, "example": "bundled", "scale": "book"}, {}
    monkeypatch.setattr(WorkedCell, "beside_record", staticmethod(shown.update))
    exec("\n".join(steps[:2]), names)
    if page == "lmklnet_caltech101":  # its experiment has one size, which the digits can hold
        names["n_per_class"] = 15
    exec("\n".join(steps[2:]), names)
    run = Run.of(names["worked"].record)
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
