import sys
from dataclasses import replace
from typing import ClassVar

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from reproduce import LMMK, compare, load_task
from reproduce.baselines import BASELINES, AverageKNN
from reproduce.baselines.svm import WeightsFirstSVM
from reproduce.batch import verify
from reproduce.benchmarks import load_protocol
from reproduce.cli import main
from reproduce.core.errors import InputError
from reproduce.core.files import committed_results, rerun_folder
from reproduce.core.folds import stratified_folds
from reproduce.datasets import CATALOGUE, Dataset
from reproduce.datasets.entry import Copy
from reproduce.experiments import run_study
from reproduce.kernels import FeatureKernels
from reproduce.report.compare.book import book_rows

SMALL = {"n_train": 30, "n_test": 30}

#: A classifier with no base class, which uses a constant and a helper, and spoils its input.
CODE = """
import numpy as np
POWER = 1
def mix(Ks):
    return Ks.mean(axis=2) ** POWER
class Nearest:
    def fit(self, Ks, y):
        self.y, Ks[:] = y, 0
        return self
    def predict(self, Ks):
        return self.y[mix(Ks).argmax(axis=1)]
"""


def typed_in(code=CODE):
    """As in a notebook, where a class has no file."""
    exec(code, names := {"__name__": "__main__"})
    return names["Nearest"]()


def stored():
    return {path: path.stat().st_mtime_ns for path in rerun_folder().rglob("*.json")}


def test_the_rows_are_those_of_a_plain_loop():
    average = FunctionTransformer(np.mean, kw_args={"axis": 2})
    models = {
        "knn": AverageKNN(n_neighbors=5),
        "pipeline": make_pipeline(average, SVC(kernel="precomputed")),
        "search": GridSearchCV(LMMK(), {"n_neighbors": [1, 3]}, cv=2),
    }
    result = compare(models, "wine", repeats=4, **SMALL)
    tasks = [load_task("wine", seed, **SMALL) for seed in range(4)]
    accuracy = {
        name: [100 * model.fit(t.Ks_train, t.y_train).score(t.Ks_test, t.y_test) for t in tasks]
        for name, model in models.items()
    }
    assert " ".join(result.frame) == "accuracy std n_runs n_selected published lead low high"
    for name, values in accuracy.items():
        row = result.frame.loc[name, ["accuracy", "std", "n_runs"]].tolist()
        assert row == pytest.approx([np.mean(values), np.std(values, ddof=1), 4], abs=1e-3)
    leads = np.subtract(accuracy["search"], accuracy["knn"])
    half = stats.t.ppf(0.975, 3) * leads.std(ddof=1) * np.sqrt(1 / 4 + 30 / 30)
    found = result.frame.loc["search", ["lead", "low", "high"]].tolist()
    assert found == pytest.approx(leads.mean() + np.array([0, -half, half]), abs=1e-2)
    assert 0 < result.frame.loc["search", "n_selected"] <= 13


def test_on_utkinect_a_copy_of_a_row_ties_with_it(real_data):
    real_data("timeseries/utkinect.tar.xz")
    result = compare({"Mine": "kNN-ave", "LMMK": AverageKNN()}, "utkinect", 2, "kNN-ave")
    assert result.frame.loc["Mine", "lead"] == 0
    assert result.frame.loc["LMMK", ["published", "n_runs"]].tolist() == [95.6, 10]
    assert result.frame.loc["LMMK (yours)", "n_runs"] == 2


@pytest.mark.parametrize(
    ("dataset", "protocol", "row", "paper"),
    [
        ("caltech101", {}, "LMMK", 88.6),
        ("caltech101", {"n_per_class": 15, "background": True}, "LMKL-Net", 75.2),
        ("voc2007", {}, "LMMK", 69.4),
        ("letter", {}, "LMKL-Net", 98.35),
        ("flowers17", {"kernels": "pretrained"}, "LMMK", None),
        ("NATOPS", {}, "himalaya", None),
    ],
)
def test_each_protocol_finds_its_own_rows(dataset, protocol, row, paper):
    book = book_rows(load_protocol(dataset, **protocol), "book")
    cells = [(record["method"], record["seed"]) for record in book.records]
    assert (row, 0) in cells and len(cells) == len(set(cells))
    assert len({record["n_train"] for record in book.records}) == 1
    assert not any("oracle" in method for method, _ in cells)
    assert book.published.get(row) == paper


def test_a_changed_protocol_shares_no_cell_and_no_record():
    book = book_rows(load_protocol("utkinect", length=10), "book")
    assert not book.records and not book.published
    compare({"Mine": AverageKNN()}, "digits", 1, kernels="alignment")
    standard = stored()
    result = compare({"Mine": AverageKNN()}, "digits", 1, kernels="alignment", length=4)
    assert standard.items() < stored().items()
    assert result.records["setting"].tolist() == ["kernels=alignment, length=4"]


def mine(estimator, *arguments, **options):
    result = compare({"Mine": estimator}, *arguments or ("wine", 2), **SMALL | options)
    return result.records.query("method == 'Mine'")["accuracy"].tolist()


def test_a_call_computes_again_and_resumes_only_when_asked():
    first = compare({"Mine": typed_in(), "Other": AverageKNN()}, "wine", 3, **SMALL)
    assert first.frame["accuracy"].min() > 80  # the second saw kernels that the first did not spoil
    edited = typed_in(CODE.replace("argmax", "argmin"))
    assert max(mine(edited)) < 20
    before = stored()
    assert max(mine(edited, "wine", 3, resume=True)) < 20  # the first version's third run is gone
    assert before.items() < stored().items() and len(stored()) == len(before) + 1


def test_resuming_notices_a_changed_parameter():
    assert min(mine(SVC(C=10.0, kernel="precomputed"), resume=True)) > 80
    assert max(mine(SVC(C=1e-6, kernel="precomputed"), resume=True)) < 50


class Weak(WeightsFirstSVM):
    """Its defaults predict one class. Its path is no C, which its parent's shortcut assumes."""

    grid: ClassVar = {"C": (1e-6, 10.0), "kernel": (2, 6)}

    def __init__(self, C=1e-6, kernel=2):
        self.C, self.kernel = C, kernel

    def _weigh(self, Ks, labels):
        return np.eye(Ks.shape[2])[self.kernel]


def test_a_baseline_is_tuned_but_for_the_parameters_that_were_set():
    result = compare({"Tuned": Weak(), "Held": Weak(C=1e-5)}, "wine", 1, **SMALL)
    task = load_task("wine", **SMALL)
    search = GridSearchCV(Weak(), Weak.grid, cv=stratified_folds(task.y_train, 5, 0))
    search.fit(task.Ks_train, task.y_train)
    tuned, held = result.records.to_dict("records")
    assert tuned["params"] == search.best_params_ == {"C": 10.0, "kernel": 6}
    assert held["params"]["C"] == 1e-5 and held["accuracy"] < 50 < tuned["accuracy"]
    assert result.notes == ["Tuned was tuned over C and kernel.", "Held was tuned over kernel."]


@pytest.mark.parametrize("name", ["kNN-ave", "SVM-ave", "DLK"])
def test_an_object_of_the_books_equals_its_name(name):
    assert mine(BASELINES[name]()) == mine(name)


def test_a_registered_baseline_reaches_the_workers_and_is_never_stale(monkeypatch):
    class Local(Weak):
        pass

    monkeypatch.setitem(BASELINES, "Local", Local)
    options = {"methods": ["Local"], **SMALL}
    assert compare({}, "wine", 1, n_jobs=2, **options).frame["accuracy"].item() > 65
    Local._weigh = lambda self, Ks, labels: np.eye(Ks.shape[2])[2]
    assert compare({}, "wine", 1, **options).frame["accuracy"].item() < 65


@pytest.fixture
def another_copy(monkeypatch):
    """The book's rows of NATOPS are on a mirror. Here it is official, and holds other series."""
    rng, y = np.random.default_rng(0), np.arange(360) % 2
    data = Dataset(list(rng.normal(y[:, None, None], size=(360, 2, 4))), y, n_train=180)
    entry = replace(CATALOGUE["NATOPS"], copies=(Copy("official", (), lambda: data),))
    monkeypatch.setitem(CATALOGUE, "NATOPS", entry)


def test_runs_on_different_copies_are_never_paired(another_copy):
    with pytest.warns(UserWarning, match="cannot be paired"):
        result = compare({"Mine": AverageKNN()}, ["NATOPS"])
    assert result.frame["lead"].isna().all() and list(result.ranks.index) == ["Mine"]
    assert result.to_latex().count("textbf") == 1 and "†" in result.to_latex()
    with pytest.warns(UserWarning, match="cannot be paired"):
        result = compare({"Mine": AverageKNN()}, "NATOPS", against="kNN-ave")
    assert result.frame["lead"].dropna().to_dict() == {"Mine": 0}
    assert result.records.query("method == 'kNN-ave'")["copy"].tolist() == ["official"]


@pytest.mark.parametrize(
    ("estimator", "given"),
    [
        (RandomForestClassifier(5, random_state=0), "columns"),
        (GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [1]}, cv=2), "columns"),
        (make_pipeline(FeatureKernels(), AverageKNN()), "columns"),
        (OneVsRestClassifier(SVC(kernel="precomputed")), "average"),
    ],
)
def test_a_plain_classifier_gets_the_columns_or_the_average_kernel(estimator, given):
    task, X = load_task("wine", **SMALL), load_wine().data
    train, test = X[task.train], X[task.test]
    if given == "average":
        train, test = task.Ks_train.mean(axis=2), task.Ks_test.mean(axis=2)
    expected = 100 * estimator.fit(train, task.y_train).score(test, task.y_test)
    assert mine(estimator, "wine", 1) == pytest.approx([expected], abs=1e-3)


def test_a_forest_sees_the_corruption_that_the_kernels_have():
    forest, views = {"Forest": RandomForestClassifier(5)}, {"kernels": "views"}
    clean, noisy = (
        compare(forest, "digits", 2, corruption=each, **views).frame["accuracy"].item()
        for each in ("clean", "three noisy")
    )
    assert noisy < clean - 10


@pytest.mark.parametrize(
    ("estimator", "message"),
    [(SVC(), "have none"), (KNeighborsClassifier(metric="precomputed"), "takes distances")],
)
def test_a_classifier_whose_input_a_task_lacks_is_told_so(estimator, message):
    with pytest.warns(UserWarning, match=f"with seeds 0, 1: .*{message}"):
        compare({"Mine": estimator}, "digits", 2, kernels="alignment")


def test_uniform_and_svm_ave_are_one_method():
    book = book_rows(load_protocol("letter"), "book")
    assert "UNIFORM" not in {*book.published, *(record["method"] for record in book.records)}
    assert "SVM-ave" in book.published
    result = compare({"UNIFORM": "UNIFORM"}, "wine", 1, "UNIFORM", methods="SVM-ave", **SMALL)
    assert list(result.frame.index) == [result.against] == ["SVM-ave"]
    assert run_study("lmklnet_binary", scale="smoke", methods="SVM-ave").methods == ["UNIFORM"]


def test_a_failure_is_named_with_its_seed_and_the_others_go_on():
    class Fragile(AverageKNN):
        grid: ClassVar = {}

        def __init__(self, n_neighbors=1, random_state=None):
            self.n_neighbors, self.random_state = n_neighbors, random_state

        def predict(self, Ks):
            return super().predict(Ks)[:: 1 - self.random_state]

    with pytest.warns(UserWarning, match="Fragile failed with seed 1: slice step"):
        result = compare({"Fragile": Fragile(), "Sound": AverageKNN()}, "wine", 2, **SMALL)
    assert list(result.failures) == [("Fragile", 1)]
    assert result.frame["n_runs"].tolist() == [1, 2]


def test_names_stay_text_in_every_form():
    name = r"=50% <b>&_$\x$"
    result = compare({name: AverageKNN()}, "iris", 2, against="SVM-ave", **SMALL)
    assert r"=50\% \textless{}b\textgreater{}\&\_\$\textbackslash{}x\$" in result.to_latex()
    assert "<b>" not in result._repr_html_() and name in repr(result)
    figure, ax = plt.subplots()
    assert result.plot(ax) is ax
    figure.canvas.draw()
    assert {label.get_text() for label in ax.get_yticklabels()} == {name, "SVM-ave"}
    plt.close(figure)


@pytest.mark.parametrize(
    ("estimators", "options", "message"),
    [
        (AverageKNN(), {}, "must map names"),
        ({"a": AverageKNN}, {}, r"Pass an instance: AverageKNN\(\)"),
        ({"a": 3}, {}, "lacks fit or predict"),
        ({"a": AverageKNN()}, {"against": "nobody"}, "got 'nobody'"),
        ({"a": AverageKNN()}, {"repeats": 0}, "repeats must be"),
        ({"a": AverageKNN()}, {"results_dir": committed_results()}, "never stored"),
    ],
)
def test_a_wrong_call_is_refused_before_any_run(estimators, options, message):
    with pytest.raises(ValueError, match=message):
        compare(estimators, "wine", **options)
    assert not stored()


def test_a_page_takes_estimators_from_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "my_rows.py").write_text(CODE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    estimators = "my_rows:Nearest, reproduce:LMMK"
    results = run_study("lmmk_mts", scale="smoke", methods="kNN-ave", estimators=estimators)
    assert results.methods == ["kNN-ave", "Nearest", "reproduce:LMMK"]
    rows = results.frame.set_index("method")
    assert set(rows["experiment"]) == {"lmmk_mts"}
    same = compare({"LMMK": LMMK()}, "digits", 1, kernels="alignment")
    assert rows.loc["reproduce:LMMK", "accuracy"] == same.frame.loc["LMMK", "accuracy"]
    assert "Nearest" not in set(
        run_study("lmmk_mts", scale="smoke", methods="kNN-ave").frame.method
    )
    (tmp_path / "my_rows.py").write_text(CODE.replace("mix(Ks).argmax", "(-mix(Ks)).argmax"))
    page = {"scale": "smoke", "methods": "kNN-ave", "estimators": "my_rows:Nearest"}
    edited = run_study("lmmk_mts", **page).frame.iloc[-1]
    assert edited["accuracy"] < 20 < 80 < rows.loc["Nearest", "accuracy"]
    assert run_study("lmmk_mts", **page, rerun="missing").n_computed == 0
    with pytest.raises(InputError, match="my_rows:Absent cannot be made"):
        run_study("lmmk_mts", estimators="my_rows:Absent")
    with pytest.raises(InputError, match="no table of methods"):
        run_study("lmmk_speed", estimators="my_rows:Nearest")


def test_verify_leaves_a_readers_estimators_out():
    compare({"Mine": AverageKNN()}, "wine", 1, **SMALL)
    assert verify.candidates(rerun_folder(), [], 60) == ([], {"of your own estimators": 1})


def test_results_filters_by_experiment_set_and_method(capsys):
    compare({"Mine": AverageKNN()}, "digits", 1, **SMALL)
    capsys.readouterr()
    main(["results", "--csv", "--dataset", "UTKinect,digits", "--method", "dlk,mine"])
    assert len(capsys.readouterr().out.splitlines()) == 1 + 10 + 1
    main(["results", "--experiment", "beyond_svm", "--dataset", "auslan"])
    assert len(capsys.readouterr().out.splitlines()) == 2
    assert main(["results", "--method", "nobody"])
    assert "Known: " in capsys.readouterr().err
