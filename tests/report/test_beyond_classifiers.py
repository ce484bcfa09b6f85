"""The measures of the classifiers' targets, on invented records."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reproduce.benchmarks.table_peers import PEERS
from reproduce.experiments.beyond_classifiers import LARGE, TABLES
from reproduce.report.measures import classifier

COMMON = {"dataset": "utkinect", "Set": "UTKinect", "scale": "book", "copy": "official"}
COMMON |= {"experiment": "", "device": "cpu", "method": "MKLClassifier", "setting": "", "seed": 0}
COMMON |= {"n_train": 99, "n_test": 99, "changes": ""}


def frame(*records):
    return pd.DataFrame([COMMON | record for record in records])


@pytest.mark.parametrize(("accuracy", "outcome"), [(94.5, "met"), (94.4, "missed")])
def test_the_target_is_the_best_baseline_on_the_same_splits(accuracy, outcome):
    records = frame(
        {"accuracy": accuracy},
        {"method": "SVM-ave", "accuracy": 90},
        {"method": "SVM-ave", "accuracy": 100, "seed": 1},
        {"method": "RMKL", "accuracy": 100, "n_train": 500},
        {"method": "DLK", "accuracy": 95},
        {"method": "DLK", "accuracy": 80, "seed": 1},
        {"method": "LMMK", "accuracy": 99},
    )
    found = classifier.near_the_best(records, within=0.5)
    assert found.verdict == outcome and found.measured.endswith("over DLK")


@pytest.mark.parametrize(
    ("accuracy", "loss", "outcome"), [(81, 0.4, "met"), (80.9, 0.4, "missed"), (90, 0.41, "missed")]
)
def test_the_target_on_tables_needs_a_lead_and_a_log_loss(accuracy, loss, outcome):
    scores = dict.fromkeys(PEERS, (80, 0.4)) | {"MKLClassifier": (accuracy, loss)}
    records = [
        {"dataset": name, "setting": "columns", "method": method, "accuracy": a, "log_loss": b}
        for name in TABLES["KEEL"]
        for method, (a, b) in scores.items()
    ]
    assert classifier.leads_on_tables(frame(*records), "KEEL", by=1).verdict == outcome


@pytest.mark.parametrize(
    ("sets", "accuracy", "outcome"),
    [(LARGE, 89.5, "met"), (LARGE[:3], 89.5, "partly"), (LARGE[:3], 89.4, "missed")],
)
def test_uniform_is_that_of_the_same_split_at_the_papers_size(sets, accuracy, outcome):
    uniform = {"method": "UNIFORM", "scale": "paper", "accuracy": 90}
    others = [uniform | {"accuracy": 99, "seed": 1}, uniform | {"accuracy": 99, "scale": "book"}]
    runs = {"accuracy": accuracy}, uniform, *others
    records = frame(*(run | {"dataset": name, "Set": name} for name in sets for run in runs))
    assert classifier.near_uniform(records, within=0.5).verdict == outcome


@pytest.mark.parametrize(("kept", "outcome"), [(20, "met"), (21, "missed")])
def test_an_accuracy_counts_only_if_every_run_keeps_the_limit(kept, outcome):
    records = frame({"accuracy": 95, "n_selected": 3}, {"accuracy": 97, "n_selected": kept})
    assert classifier.on_few_kernels(records, "MKLClassifier", 96, 20).verdict == outcome


@pytest.mark.parametrize(
    ("seconds", "memory", "accuracy", "outcomes"),
    [
        (180, 4000, 90, ["met", "met"]),
        (181, 4000, 90, ["missed", "missed"]),
        (180, 4001, 90, ["missed", "missed"]),
        (180, 4000, 89, ["met", "missed"]),
    ],
)
def test_the_limits_on_a_fit(seconds, memory, accuracy, outcomes):
    long = {"setting": "long", "cpu_seconds": seconds, "yardstick_seconds": 90}
    long |= {"peak_memory_mb": memory, "accuracy": accuracy}
    records = frame(long, {"setting": "short", "accuracy": 90})
    assert outcomes == [
        classifier.fits_within(frame(long), yardsticks=2, megabytes=4000).verdict,
        classifier.scales(records, "short", "long", seconds=180, megabytes=4000).verdict,
    ]


def run(method, accuracy, weights, seconds):
    values = {"accuracy": accuracy, "weights": weights, "n_selected": sum(map(bool, weights))}
    return values | {"method": method, "cpu_seconds": seconds}


def against_libraries(*records):
    peers = run("himalaya", 96, [1, 1, 1, 1e-9], 8), run("EasyMKL", 94, [1, 1, 1, 1], 4)
    aims = "accuracy", "kernels", "time"
    return [classifier.against_libraries(frame(*records, *peers), by).verdict for by in aims]


def test_a_tie_is_met_and_a_negligible_weight_is_not_held_against_a_library():
    assert against_libraries(run("LMMK+SVM", 96, [1, 1, 0, 0], 1)) == ["met"] * 3
    assert against_libraries(run("LMMK+SVM", 95.5, [1, 1, 1, 0], 6)) == ["missed"] * 3


def test_times_taken_side_by_side_overrule_those_of_separate_runs():
    timing = {"method": "timing", "times": {"LMMK+SVM": 3, "himalaya": 2, "EasyMKL": 9}}
    assert against_libraries(run("LMMK+SVM", 96, [1, 1, 0, 0], 1), timing)[2] == "missed"


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=30))
def test_the_bulk_is_the_fewest_kernels_that_hold_it(weights):
    n, heaviest = classifier.n_bulk(weights), sorted(weights, reverse=True)
    assert 100 * sum(heaviest[:n]) >= 99 * sum(weights)
    assert n == 0 or 100 * sum(heaviest[: n - 1]) < 99 * sum(weights)
