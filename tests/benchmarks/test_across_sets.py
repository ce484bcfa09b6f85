"""``compare`` across sets, and on a reader's own tasks."""

import shutil
import subprocess
from itertools import combinations, product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.svm import SVC

from reproduce import Task, compare, load_task
from reproduce.baselines import AverageKNN
from reproduce.core.files import rerun_folder
from reproduce.experiments import suite
from reproduce.report.compare import ranking

NAME = r"=50% <b>&_$\x$ {0}"


def signed_rank_p(leads):
    """By trying every assignment of signs."""
    leads = leads[leads != 0]
    ranks = pd.Series(np.abs(leads)).rank().to_numpy()
    sums = np.array([ranks @ signs for signs in product((-1, 1), repeat=len(leads))])
    return np.mean(np.abs(sums) >= abs(ranks @ np.sign(leads)))


@settings(max_examples=6)
@given(arrays(int, (6, 3), elements=st.integers(0, 6), fill=st.nothing()))
def test_the_statistics_equal_their_definitions(values):
    table = pd.DataFrame(values, columns=list("abc"))
    above, equal = ((f(values[:, None], values[:, :, None])).sum(2) for f in (np.greater, np.equal))
    ranks = above + (equal + 1) / 2
    assert ranking.mean_ranks(table).sort_index().tolist() == pytest.approx(ranks.mean(axis=0))
    if spread := ((ranks - 2) ** 2).sum():
        statistic = 2 * ((ranks - 2).sum(axis=0) ** 2).sum() / spread
        assert ranking.friedman(table) == pytest.approx(np.exp(-statistic / 2))

    pairs, holm = ranking.pairs(table), 0
    raw = {(a, b): signed_rank_p((table[a] - table[b]).values) for a, b in combinations("abc", 2)}
    for place, (a, b) in enumerate(sorted(raw, key=raw.get)):
        holm = min(1, max(holm, (3 - place) * raw[a, b]))
        counts = [(table[a] > table[b]).sum(), (table[a] == table[b]).sum()]
        assert pairs.loc[(a, b), ["wins", "ties", "p"]].tolist() == pytest.approx([*counts, holm])
        assert pairs.loc[(b, a), ["losses", "ties", "p"]].tolist() == pytest.approx([*counts, holm])


@pytest.mark.parametrize("n_methods", [7, 8])
def test_the_note_on_too_few_sets_is_exact(n_methods):
    table = pd.DataFrame(np.outer(np.arange(1, 11), np.arange(n_methods)))
    assert (ranking.pairs(table)["p"] < 0.05).any() == ranking.can_differ(10, n_methods)


def test_ranks_use_shared_runs_and_equal_hits_tie():
    hits = {"a": [1, 1, 4, 0], "b": [2, 2, 2], "c": [6, 6]}
    records = pd.DataFrame(
        {
            "dataset": "d",
            "method": name,
            "seed": seed,
            "accuracy": round(100 * n / 6, 4),
            "n_test": 6,
        }
        for name, each in hits.items()
        for seed, n in enumerate(each)
    )
    accuracies = ranking.shared_accuracies(records, {"d": range(3)})
    assert ranking.mean_ranks(accuracies).to_dict() == {"a": 1.5, "b": 1.5}


@pytest.fixture(scope="module")
def book():
    return compare({}, "suite")


def test_the_suite_needs_no_data_and_gives_its_methods_the_same_runs(book):
    assert list(book.accuracies.index) == list(suite.SETS)
    assert set(suite.METHODS) <= set(book.ranks.index)
    runs = book.frame["n_runs"].unstack()[book.ranks.index]
    assert (runs.nunique(axis=1) == 1).all() and set(runs.min(axis=1)) == {1, suite.REPEATS}
    assert book.ranks.sum() == pytest.approx(len(book.ranks) * (len(book.ranks) + 1) / 2)


def test_a_few_of_the_books_methods_are_ranked_without_data():
    result = compare({}, ["utkinect", "auslan"], methods=["kNN-ave", "DLK"])
    assert result.ranks.to_dict() == {"DLK": 1, "kNN-ave": 2} and len(result.frame) == 4


def test_a_reader_computes_only_their_own_rows():
    result = compare({NAME: AverageKNN()}, ["wine", "IRIS"], methods=["kNN-ave", "DLK"])
    assert len(list(rerun_folder().rglob("*.json"))) == 6
    assert result.frame.index.names == ["dataset", "method"] and result.against == NAME
    assert result.summary.loc["kNN-ave", ["wins", "ties", "losses", "p"]].tolist() == [0, 2, 0, 1]
    assert result.ranks[NAME] == result.ranks["kNN-ave"]
    assert "<b>" not in result._repr_html_() and NAME in repr(result)
    ax = result.plot()
    ax.figure.canvas.draw()
    assert sum(NAME in text.get_text() for text in ax.texts) == 1 and len(ax.texts) == 3
    plt.close(ax.figure)


def test_the_latex_has_deviations_and_the_best_in_bold(book):
    text = book.to_latex()
    assert "Method & UTKinect & AUSLAN" in text
    for name, rows in book.frame.dropna(subset="accuracy").groupby("dataset"):
        best = rows.loc[rows["accuracy"].idxmax()]
        spread = f" $\\pm$ {best['std']:.1f}" if best["n_runs"] > 1 else ""
        assert f"\\textbf{{{best['accuracy']:.1f}{spread}}}" in text, name


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_one_of_two_columns(book, tmp_path):
    one = compare({NAME: AverageKNN()}, "wine", 2)
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "t.tex").write_text(
        f"{preamble}\n{one.to_latex()}{book.to_latex()}\\end{{document}}"
    )
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, text=True)
    assert "Overfull" not in log and "too large" not in log


def own_tasks(name="", seeds=range(2)):
    tasks = (load_task("iris", seed, n_train=24, n_test=24) for seed in seeds)
    return [Task(t.Ks_train, list(t.y_train), t.Ks_test, t.y_test, name=name) for t in tasks]


def test_own_tasks_give_what_the_books_same_tasks_give():
    models, rivals = {"SVC": SVC(kernel="precomputed")}, ["SVM-ave", "kNN-ave"]
    own = compare(models, own_tasks("wine"), methods=rivals)  # a name of the book's means nothing
    book = compare(models, "iris", 2, methods=rivals, n_train=24, n_test=24)
    pd.testing.assert_frame_equal(own.frame, book.frame)


def test_the_books_methods_run_once_on_own_data_and_again_on_other_data():
    def stamps(tasks):
        result = compare({}, tasks, methods=["kNN-ave"])
        return result, {path.stat().st_mtime_ns for path in rerun_folder().rglob("*.json")}

    first = stamps(own_tasks())[1]
    assert stamps(own_tasks())[1] == first
    assert len(stamps(own_tasks(seeds=(2, 3)))[1] - first) == 2


def test_tasks_with_several_names_are_ranked_and_one_task_has_an_interval():
    models = {"a": AverageKNN(1), "b": AverageKNN(15)}
    ranked = compare(models, own_tasks("x") + own_tasks("y", [5]), methods=[])
    assert ranked.frame["n_runs"].to_dict() == {
        (name, method): n for name, n in (("x", 2), ("y", 1)) for method in "ab"
    }
    row = compare(models, own_tasks()[0], methods=[]).frame.loc["b"]
    assert row["low"] < row["lead"] < row["high"]


def test_wrong_data_is_refused_before_any_run():
    task = own_tasks()[0]
    turned = Task(task.Ks_train.T, task.y_train, task.Ks_test.T, task.y_test)
    renamed = Task(task.Ks_train, task.y_train, task.Ks_test, task.y_test.astype(str))
    for data, options, message in (
        (turned, {}, r"shapes \(24, 24, n_kernels\)"),
        (renamed, {}, "No label"),
        (task, {"n_train": 5}, "n_train cannot apply"),
        ([task], {"repeats": 2}, "each run needs a Task"),
        (np.ones((3, 3)), {}, "got ndarray"),
        ([], {}, "at least one"),
        (["wine", "utkinect"], {}, "data fetch utkinect"),
    ):
        with pytest.raises((ValueError, OSError), match=message):
            compare({"Mine": AverageKNN()}, data, **options)
    assert not list(rerun_folder().rglob("*.json"))
