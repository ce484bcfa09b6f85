import pytest

from reproduce.benchmarks.selection_protocol import SELECTORS
from reproduce.datasets import wide
from reproduce.report import beyond_selection as page
from reproduce.runs.records import Run, new_record, to_frame
from reproduce.runs.study import Results


def results(accuracy, methods=SELECTORS):
    """Two folds that share one of two columns, and HSIC Lasso at four times the others' time."""
    folds, times = [[[0, 1], [1, 2]]], dict.fromkeys(methods, 1) | {"HSIC Lasso": 4}
    cells = {
        (name, method): {"counts": [20], "accuracies": [accuracy(name, method)], "columns": folds}
        for name in wide.GENES
        for method in methods
    } | {(name, "timing"): {"times": times} for name in wide.GENES}
    records = (new_record(Run("beyond_selection", *cell), values) for cell, values in cells.items())
    frame = to_frame(records).assign(source="book")
    return Results("beyond_selection", "book", frame, list(wide.GENES), list(methods))


@pytest.mark.parametrize(("ours", "outcome"), [(75, "met"), (73, "missed")])
def test_the_lead_is_over_the_peer_with_the_best_mean(ours, outcome):
    def accuracy(name, method):
        return {"LMMK": ours, "mRMR": 72, "F-test": 99 if name == "colon" else 60}.get(method, 50)

    lead, speed = page.claims(results(accuracy))
    assert lead.measured.startswith(f"+{ours - 72}.0 ")
    assert (lead.measured[-4:], lead.verdict) == ("mRMR", outcome)
    assert (speed.measured, speed.verdict) == ("4.0 times as fast", "met")
    assert f"{ours - 99}.0, F-test" in page.losses(results(accuracy))


def test_there_is_no_verdict_without_every_peer():
    partial = results(lambda *_: 70, ["LMMK", "F-test"])
    assert page.claims(partial)[0].verdict == "not measured"
    assert ">50<" in page.stability_table(partial)
