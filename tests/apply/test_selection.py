import base64
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reproduce.apply import fit_model, select, selection, training, tuning
from reproduce.apply.rivals import ON_ALL, ON_SELECTED
from reproduce.apply.steps import MarkCategories
from reproduce.core.errors import InputError
from reproduce.report.selection import selection_page


@pytest.fixture(autouse=True)
def small_search(monkeypatch):
    for name, values in (("_NEIGHBORS", [1]), ("_MUS", [0.5]), ("_LAM_RATIOS", [0, 0.03, 0.3])):
        monkeypatch.setattr(tuning, name, values)
    monkeypatch.setattr(selection, "_RESAMPLES", 10)


@pytest.mark.usefixtures("without_rivals")
def test_the_planted_column_is_found_whatever_the_units(load, table):
    result = select(load(table))
    assert result.weights["signal"] > 0.8
    assert result.folds_selected["signal"] == 5
    assert (result.stability["signal"], result.stable()) == (1, ["signal"])
    assert (result.accuracy, result.confusion) == (100, [[20, 0], [0, 20]])
    assert result.baselines["majority class"]["accuracy"] == 50
    rescaled = table.assign(signal=table["signal"] * 1e-200, noise=table["noise"] * 1e200)
    assert select(load(rescaled)).weights == pytest.approx(result.weights, abs=1e-5)


@pytest.mark.usefixtures("without_rivals")
def test_groups_stop_a_subjects_rows_from_giving_each_other_away(load):
    rng = np.random.default_rng(0)
    subjects = pd.DataFrame({"x": np.arange(16.0), "class": ["a", "b"] * 8})
    table = subjects.assign(who=[f"s{i}" for i in range(16)]).loc[np.arange(64) % 16]
    table["x"] += rng.normal(size=64) / 100
    assert select(load(table), folds="shuffled").accuracy > 90
    result = select(load(table))
    assert result.accuracy < 60 and "each 'who' together (16 in all)" in result.folds


@pytest.mark.parametrize(("jitter", "words"), [(0, "each copy of a row"), (0.1, "stretches")])
def test_related_rows_of_noise_score_as_noise_with_no_option(load, jitter, words):
    rng, source = np.random.default_rng(0), np.arange(160) // 4
    X = rng.normal(size=(40, 5))[source] + jitter * rng.normal(size=(160, 5))
    samples = load(pd.DataFrame(X, columns=list("abcde")).assign(y=source % 2))
    result = select(samples)
    assert words in result.folds and words in selection_page(result, "noise.csv")
    assert max(each["accuracy"] for each in result.scores().values()) < 70
    assert any("no better than" in note for note in result.notes)
    fit_model(samples, "kNN-ave")
    assert any(words in note for note in samples.notes) and "no better than" in samples.notes[-1]


def test_a_class_that_is_one_subject_cannot_be_tested(load, table):
    table["site"] = np.where(table["class"] == "a", "t", table["site"])
    with pytest.raises(InputError, match=r"too few groups.*--folds shuffled"):
        select(load(table, groups="site"))


@pytest.mark.parametrize("method", ["LMMK", "lmmk+svm"])
@pytest.mark.usefixtures("without_rivals")
def test_a_limit_holds_in_the_final_fit_the_folds_and_the_resamples(load, method):
    X = np.random.default_rng(0).normal(size=(60, 4))
    table = pd.DataFrame(X, columns=list("abcd")).assign(y=np.where(X[:, :3].sum(1) > 0, "p", "n"))
    result = select(load(table), method=method, max_kernels=2)
    assert np.count_nonzero(list(result.weights.values())) == 2
    assert sum(result.folds_selected.values()) <= 2 * result.n_folds
    assert sum(result.stability.values()) <= 2
    assert next(iter(result.scores())) == result.method == method.upper()
    assert ("C" in result.params) == (method != "LMMK")


def test_columns_that_act_together_get_a_note(load, monkeypatch):
    monkeypatch.setattr(selection, "_FOLDS", 3)
    X = np.random.default_rng(0).normal(size=(160, 4))
    for combine, together in ((np.prod, True), (np.sum, False)):
        y = np.where(combine(X[:, :2], axis=1) > 0, "p", "n")
        result = select(load(pd.DataFrame(X, columns=list("abcd")).assign(y=y)))
        assert set(result.stable()) == {"a", "b"}
        assert any("act together" in note for note in result.notes) == together
        assert list(result.baselines) == [
            ON_SELECTED,
            ON_ALL,
            "kNN-ave",
            "SVM-ave",
            "majority class",
        ]


@pytest.mark.usefixtures("without_rivals")
def test_views_are_kept_or_dropped_whole(load, table):
    table = table.rename(columns={"noise": "u:1", "site": "u:2", "signal": "v:1"})
    result = select(load(table.assign(**{"v:2": table["u:1"][::-1].to_numpy()}), views=":"))
    assert result.weights == {"v": 1, "u": 0}


def test_other_methods_and_impossible_limits_are_refused(load, table):
    with pytest.raises(InputError, match=r"Known: LMMK, LMMK\+SVM\."):
        select(load(table), method="SVM-ave")
    with pytest.raises(ValueError, match="--max-kernels must"):
        select(load(table), max_kernels=0)


def test_too_little_to_resample_is_a_note(load):
    result = select(load("x,class\n0,a\n0.1,a\n5,b\n5.2,b\n"))
    assert (result.stability, result.n_resamples) == ({}, 0)
    assert any("too few samples to resample" in note for note in result.notes)
    assert "too little to resample" in selection_page(result, "tiny.csv")


@pytest.mark.parametrize(("n_groups", "n_halves"), [(2, 0), (4, 0), (5, 20)])
@pytest.mark.usefixtures("without_rivals")
def test_few_groups_give_few_resamples_or_none(load, table, n_groups, n_halves, monkeypatch):
    monkeypatch.setattr(selection, "_RESAMPLES", 40)
    result = select(load(table.assign(site=np.arange(40) * n_groups // 40), groups="site"))
    assert (result.n_resamples, bool(result.stability)) == (n_halves, n_halves > 0)
    assert any("too few groups to resample" in note for note in result.notes) == (not n_halves)


def test_a_pipeline_learns_nothing_from_other_rows(load, table):
    table.loc[[0, 35], "noise"] = np.nan
    samples = load(table)
    altered = replace(samples, X=samples.X.copy())
    altered.X.loc[36:, ["noise", "site"]] = [1e6, "new"]
    stacks = []
    for each in (samples, altered):
        trained = training.train(each, np.arange(30), training.Recipe("kNN-ave"))
        stacks.append([trained.X, trained.pipeline[:-1].transform(each.X[35:36])])
    np.testing.assert_equal(*stacks)


@pytest.mark.parametrize("method", ["LMMK", "LMMK+SVM"])
@pytest.mark.usefixtures("without_rivals")
def test_no_fold_trains_on_what_it_tests(load, table, monkeypatch, method):
    calls, transform = [], MarkCategories.transform
    monkeypatch.setattr(
        MarkCategories, "transform", lambda step, X: calls.append({*X.index}) or transform(step, X)
    )
    monkeypatch.setattr(tuning, "TUNING_ROWS", 16)
    monkeypatch.setattr(selection, "cpu_count", lambda: 1)
    result = select(load(table), method=method, max_rows=24)
    trained, tested = calls[1::2], calls[2::2]  # the final fit comes first
    assert all(len(a) == 24 and not a & b for a, b in zip(trained, tested, strict=True))
    assert set.union(*tested) == set(range(40))
    notes = " ".join(result.notes)
    assert "subsample of 24 of the 40" in notes
    assert ("tuned on a stratified subsample of 16" in notes) == (method != "LMMK")
    assert result.accuracy == 100


@pytest.mark.usefixtures("without_rivals")
def test_names_stay_text_in_the_report(load, table):
    name = r"<script>$\frac{$ 長さ"
    result = select(load(table.rename(columns={"signal": name})))
    page = selection_page(replace(result, classes=["<b>", "&"]), "<i>.csv")
    assert not re.search("<script|<b>|<i>|https?:", page)
    svg = base64.b64decode(re.search('base64,([^"]*)', page)[1]).decode()
    assert r">&lt;script&gt;$\frac{$ 長さ</text>" in svg


def test_the_sparsest_penalty_within_a_standard_error_wins():
    tried = {
        "lam_ratio": np.array([0, 0, 0.1, 0.3]),
        "on_path": np.array([False, True, True, True]),
        "mean_test_score": np.array([0.9, 0.9, 0.885, 0.87]),
        "std_test_score": np.full(4, 0.04),  # a standard error of 0.02 in five folds
        "mean_n_selected": np.array([1, 30, 6, 2]),
    }
    assert tuning.sparsest_good_ratio(tried, 5) == 0.1


def test_a_note_says_when_selecting_costs_accuracy(load, monkeypatch):
    monkeypatch.setattr(selection, "_FOLDS", 3)
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 20)) + y[:, None]  # each column helps a little
    result = select(load(pd.DataFrame(X).add_prefix("c").assign(y=y)), max_kernels=1)
    assert result.baselines[ON_ALL]["accuracy"] > 90 > result.baselines[ON_SELECTED]["accuracy"]
    assert any(note.startswith("Selecting costs accuracy") for note in result.notes)


@pytest.mark.usefixtures("without_rivals")
def test_it_names_the_columns_that_matter_inside_a_view(load):
    y, names = np.arange(50) % 2, [f"{view}:{m}" for view in ("rna", "cnv") for m in range(12)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 24)), columns=names)
    table["rna:7"] += 4 * y
    result = select(load(table.assign(y=y), views=":"), max_kernels=1)
    assert list(result.inside) == ["rna"]
    assert (len(result.inside["rna"]), result.inside_rows()[0][:2]) == (10, ("rna", "rna:7"))


@pytest.mark.usefixtures("without_rivals")
def test_a_long_table_has_fewer_folds_that_train_on_as_much(load, table, monkeypatch):
    monkeypatch.setattr(selection, "MAX_ROWS", 24)
    for rows, n_folds in ((table, 3), (table[:32], 4), (table[:26], 5)):
        result = select(load(rows))
        assert (result.n_folds, result.n_tested, result.accuracy) == (n_folds, len(rows), 100)
