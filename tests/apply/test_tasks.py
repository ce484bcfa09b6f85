"""``compare`` on what ``load_samples`` returns."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from reproduce import compare
from reproduce.apply import Request, load_samples
from reproduce.apply.tasks import sample_splits
from reproduce.benchmarks.methods import method_names
from reproduce.core.errors import InputError
from reproduce.report.compare import sets


def table(seed=0, n=48):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    frame = pd.DataFrame({"a": rng.normal(2 * y), "b": rng.normal(size=n), "class": y})
    return frame.assign(colour=rng.choice(["red", "green"], n)).sample(frac=1, random_state=seed)


def tasks(samples, repeats=None, **options):
    splits, *_ = sample_splits("mine", samples, repeats, "book", **options)
    return [make() for make in splits.tasks.values()]


def test_each_view_is_one_kernel_and_the_books_methods_run_beside_a_forest(tmp_path, monkeypatch):
    assert set(sets.USUAL_METHODS) < set(method_names())
    monkeypatch.setattr(sets, "USUAL_METHODS", ("kNN-ave", "SVM-ave"))
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    views = {f"view{m}": rng.normal(y[:, None], size=(30, 5 + m)) for m in range(3)}
    savemat(tmp_path / "views.mat", views | {"Y": y})
    forest = RandomForestClassifier(10)
    frame = compare({"Forest": forest}, load_samples(tmp_path / "views.mat"), 1).frame
    assert list(frame.index) == ["Forest", "kNN-ave", "SVM-ave"]
    assert frame.loc["SVM-ave", "n_selected"] == 3 and frame.loc["Forest", "accuracy"] > 80


def test_a_given_split_and_a_test_file_are_kept():
    frame = table()
    whole, first = load_samples(frame), load_samples(frame[:30])
    rest = load_samples(frame[30:], Request(trained=first.schema))
    models = {"Tree": DecisionTreeClassifier(max_depth=1), "SVC": SVC(kernel="precomputed")}
    split = compare(models, whole, methods=[], split=(range(30), range(30, 48))).frame
    pd.testing.assert_frame_equal(split, compare(models, first, methods=[], test=rest).frame)
    X, y = frame[["a", "b"]], frame["class"]
    expected = 100 * models["Tree"].fit(X[:30], y[:30]).score(X[30:], y[30:])
    assert split.loc["Tree", ["accuracy", "n_runs"]].tolist() == pytest.approx([expected, 1], 1e-4)


def test_nothing_is_learnt_from_the_test_rows():
    frame, split = table(), (np.arange(30), np.arange(30, 48))
    frame.iloc[[3, 40], 0] = np.nan
    changed = frame.copy()
    changed.iloc[41:, :2] *= 3
    (one,), (other,) = (tasks(load_samples(each), split=split) for each in (frame, changed))
    for part in ("Ks_train", "X_train"):
        np.testing.assert_array_equal(getattr(one, part), getattr(other, part))
    np.testing.assert_array_equal(one.X_test[:11], other.X_test[:11])


def test_a_subjects_rows_stay_together_in_testing_and_in_tuning():
    samples = load_samples(table().assign(site=np.arange(48) // 4), Request(groups="site"))
    found = tasks(samples, 3)
    assert len({tuple(task.train) for task in found}) == 3
    for task in found:
        trained = samples.groups[task.train]
        assert set(trained).isdisjoint(samples.groups[task.test])
        assert all(set(trained[fit]).isdisjoint(trained[held]) for fit, held in task.folds)


def test_own_sets_are_ranked_with_the_books():
    data = {"Plants": load_samples(table()), "iris": "iris"}
    result = compare({"SVC": SVC(kernel="precomputed")}, data, 2, methods=["kNN-ave"])
    assert list(result.table) == ["Plants", "iris"] and result.ranks.sum() == 3


def test_a_wrong_option_is_refused(monkeypatch):
    samples = load_samples(table())
    for options, message in (
        ({"split": (range(30), range(29, 48))}, "both the training and the test"),
        ({"split": (range(30), range(30, 49))}, "positions from 0 to 47"),
        ({"split": 0.5}, "positions from 0 to 47"),
        ({"split": [(range(9), [9]), (range(9), [10])], "repeats": 3}, "only 2 pairs"),
        ({"test": load_samples(table(1, 30))}, "trained=samples.schema"),
        ({"length": 3}, "got 'length'"),
    ):
        with pytest.raises(ValueError, match=message):
            tasks(samples, **options)
    monkeypatch.setattr("reproduce.apply.tasks.memory_limit", lambda _: 10_000)
    with pytest.raises(InputError, match="Give n_train"):
        tasks(samples)
    assert tasks(samples, 1, n_train=10, n_test=12)[0].Ks_test.shape == (12, 10, 3)
