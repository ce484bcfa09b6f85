"""The experiments and pages on LMMK+SVM, the λ path and stability."""

from importlib import import_module

import numpy as np
import pytest

from reproduce import load_task
from reproduce.benchmarks import series
from reproduce.benchmarks.planted import planted_series, planted_stack, with_decoys
from reproduce.datasets import Dataset
from reproduce.experiments import Results, beyond_path, beyond_svm
from reproduce.runs.records import Run, new_record, to_frame


def test_no_subject_is_on_both_sides():
    subjects = np.arange(199) % 10
    halves = set()
    for seed in range(5):
        train, test = series.subject_split(subjects, seed)
        assert sorted([*train, *test]) == list(range(199))
        assert len(set(subjects[train])) == len(set(subjects[test])) == 5
        halves.add(frozenset(subjects[train]))
    assert len(halves) > 1


def test_only_planted_channels_know_the_class():
    X, y = planted_series(4000, 3, [1, 0.5])
    between = np.var([X[y == label].mean(axis=0) for label in range(4)], axis=0).mean(axis=1)
    assert between == pytest.approx([1, 0.25, 0], rel=0.25, abs=0.01)


def test_a_decoy_is_its_kernel_in_another_order():
    Ks, _ = planted_stack(12, 2, 2)
    real, decoys = np.split(with_decoys(Ks, 0), 2, axis=2)
    np.testing.assert_array_equal(real, Ks)
    assert not np.allclose(decoys, Ks)
    np.testing.assert_allclose(*(np.linalg.eigvalsh(each.T) for each in (decoys, Ks)))


def test_a_channels_summaries():
    found = beyond_path.summaries(np.arange(30.0)[None])
    assert found[0] == pytest.approx([2, 7, 12, 17, 22, 27, np.std(range(30)), 0, 29])


def test_every_selector_finds_the_one_channel_that_matters(monkeypatch):
    X, y = planted_series(48, 4, [3])
    monkeypatch.setattr(series, "load", lambda name: Dataset(list(X[:, [1, 2, 0, 3]]), y))
    monkeypatch.setattr(beyond_path, "_TREES", 30)
    split = beyond_path.Selectors(load_task("auslan"))
    for method in set(beyond_path.METHODS) - {beyond_path.WEIGHTED}:
        assert split.choose(method, 1).tolist() == [2]


def outcomes(page, *runs):
    sizes = {"source": "book", "n_train": 100, "n_test": 100}
    frame = to_frame(new_record(Run(page, *key), sizes | values) for key, values in runs)
    frame["source"] = "book"
    results = Results(page, "book", frame, ["utkinect", "auslan"], [])
    return [claim.verdict for claim in import_module(f"reproduce.report.{page}").claims(results)]


@pytest.mark.parametrize("page", ["beyond_svm", "beyond_path", "beyond_stability"])
def test_without_records_nothing_is_claimed(page):
    assert set(outcomes(page)) == {"not measured"}


def test_an_accuracy_counts_only_within_the_limit_and_on_the_random_halves():
    assert outcomes(
        "beyond_svm",
        (("utkinect", "LMMK+SVM", beyond_svm.SUBJECTS), {"accuracy": 50, "n_selected": 30}),
        (("utkinect", "LMMK+SVM"), {"accuracy": 96, "n_selected": 20}),
        (("auslan", "LMMK+SVM"), {"accuracy": 99, "n_selected": 17}),
    ) == ["met", "missed"]


def test_the_path_is_judged_in_both_units_and_against_the_better_ranking():
    timing = {"seconds": 6, "fit_seconds": 1, "default_fit_seconds": 2, "objective_difference": 0}
    accuracies = {"LMMK": 80, "mutual information": 70, "random forest": 81}
    sweep = [(("auslan", name, "n=2"), {"accuracy": value}) for name, value in accuracies.items()]
    found = outcomes("beyond_path", (("auslan", "LMMK", "timing"), timing), *sweep)
    assert found == ["missed", "met", "met", "missed"]


def test_false_selections_do_not_count_as_recovered():
    counts = {"n_real": 5, "n_noise": 35, "n_selected": 6, "n_false": 2}
    found = outcomes("beyond_stability", (("synthetic", "stability", "weak"), counts))
    assert found == ["missed", "missed", "not measured"]
