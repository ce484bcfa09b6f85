"""The outcomes of beyond_classifiers, and the causes that other pages name, on invented records."""

import pytest

from reproduce.benchmarks.classifiers import CLASSIFIERS
from reproduce.benchmarks.table_peers import PEERS
from reproduce.experiments import Results
from reproduce.experiments.beyond_classifiers import FEW, SETS, TABLES, WEIGHTS
from reproduce.report import beyond_classifiers, causes
from reproduce.runs.records import to_frame

COMMON = {"dataset": "utkinect", "scale": "book", "copy": "official", "device": "cpu"}
COMMON |= {"setting": "", "seed": 0, "n_train": 99, "n_test": 99, "n_selected": 20}


def results(*records):
    frame = to_frame(COMMON | record for record in records).assign(source="book")
    return Results("", "book", frame, list(SETS), list(CLASSIFIERS))


@pytest.mark.parametrize(("accuracy", "outcome"), [(94.5, "met"), (94.4, "missed")])
def test_the_target_is_the_best_baseline_on_the_same_splits(monkeypatch, accuracy, outcome):
    table = results(
        {"method": "SVM-ave", "accuracy": 90},
        {"method": "SVM-ave", "accuracy": 100, "seed": 1},
        {"method": "DLK", "accuracy": 95},
        {"method": "DLK", "accuracy": 80, "seed": 1},
        {"method": "LMMK", "accuracy": 99},
    )
    monkeypatch.setattr(beyond_classifiers, "stored_results", lambda page: table)
    found = beyond_classifiers.claims(
        results(
            {"method": "MKLClassifier", "accuracy": accuracy},
            {"method": "MKLClassifier", "accuracy": 96, "setting": FEW},
        )
    )
    absent = "not measured"
    assert [claim.verdict for claim in found] == [*[absent] * 9, outcome, absent, "met"]
    assert found[9].measured.endswith("over DLK")


@pytest.mark.parametrize(("ridge", "blamed"), [(95, "its classifier"), (81, "its weights")])
def test_the_likely_cause_is_the_change_that_gains_more(monkeypatch, ridge, blamed):
    better = {("LMMK's weights", "Kernel ridge"): ridge, ("DLK's weights", "kNN"): 83}
    crossed = [
        {"setting": weights, "method": name, "accuracy": better.get((weights, name), 80)}
        for weights in WEIGHTS
        for name in CLASSIFIERS
    ]
    monkeypatch.setattr(causes, "stored_results", lambda page: results(*crossed))
    sentence = causes.likely_cause("utkinect", "auslan")
    assert f">{blamed}</a>" in sentence
    assert causes.gains(causes.crossed(results(*crossed).frame, "utkinect")) == (ridge - 80, 3)
    assert not causes.likely_cause("auslan")


@pytest.mark.parametrize(
    ("accuracy", "loss", "missing", "outcome"),
    [
        (81, 0.4, 0, "met"),
        (80.9, 0.4, 0, "missed"),
        (90, 0.41, 0, "missed"),
        (90, 0, 1, "not measured"),
    ],
)
def test_the_target_on_tables_needs_a_lead_a_log_loss_and_every_cell(
    accuracy, loss, missing, outcome
):
    scores = dict.fromkeys(PEERS, (80, 0.4)) | {"MKLClassifier": (accuracy, loss)}
    records = [
        {"dataset": name, "setting": "columns", "method": method, "accuracy": a, "log_loss": b}
        for name in TABLES["KEEL"]
        for method, (a, b) in scores.items()
    ]
    assert beyond_classifiers.claims(results(*records[missing:]))[0].verdict == outcome
