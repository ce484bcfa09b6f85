import os
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from reproduce import LMMK, compare, load_task
from reproduce.baselines import AverageKNN
from reproduce.batch import verify
from reproduce.benchmarks import load_protocol
from reproduce.benchmarks.fingerprint import fingerprint
from reproduce.cli import main
from reproduce.core.errors import InputError
from reproduce.core.files import committed_results, rerun_folder
from reproduce.experiments import run_study
from reproduce.report.compare import _consult_book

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
        "knn": AverageKNN(),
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
    book = _consult_book(load_protocol(dataset, **protocol), "book")
    cells = [(record["method"], record["seed"]) for record in book.records]
    assert (row, 0) in cells and len(cells) == len(set(cells))
    assert len({record["n_train"] for record in book.records}) == 1
    assert not any("oracle" in method for method, _ in cells)
    assert book.published.get(row) == paper


def test_a_changed_protocol_shares_no_cell_and_no_record():
    book = _consult_book(load_protocol("utkinect", length=10), "book")
    assert not book.records and not book.published
    compare({"Mine": AverageKNN()}, "digits", 1, kernels="alignment")
    standard = stored()
    result = compare({"Mine": AverageKNN()}, "digits", 1, kernels="alignment", length=4)
    assert standard.items() < stored().items()
    assert result.records["setting"].tolist() == ["kernels=alignment, length=4"]


def test_a_repeated_call_computes_only_what_is_new():
    first = compare({"Mine": typed_in(), "Other": AverageKNN()}, "wine", 2, **SMALL)
    before = stored()
    assert first.frame["accuracy"].min() > 80  # the second saw kernels that the first did not spoil
    compare({"Mine": typed_in()}, "wine", 3, **SMALL)
    assert before.items() < stored().items() and len(stored()) == 5
    changed = compare({"Mine": typed_in(CODE.replace("argmax", "argmin"))}, "wine", 2, **SMALL)
    assert changed.frame.loc["Mine", "accuracy"] < 20


@pytest.mark.parametrize(
    "edit", [("POWER = 1", "POWER = 2"), ("Ks.mean", "Ks.max"), ("argmax", "argmin")]
)
def test_any_edit_changes_the_fingerprint(edit):
    assert fingerprint(typed_in()) == fingerprint(typed_in())
    assert fingerprint(typed_in()) != fingerprint(typed_in(CODE.replace(*edit)))


def test_parameters_that_a_repr_hides_change_the_fingerprint():
    long = np.zeros(5000)
    models = [
        *(FunctionTransformer(f) for f in (lambda K: K + 1, lambda K: K + 2, np.exp, np.log)),
        *(FunctionTransformer(lambda K, c=c: K + c) for c in (1, 2)),
        *(FunctionTransformer(kw_args={"w": w}) for w in (long, np.arange(5000) == 2500.0)),
    ]
    assert len({fingerprint(make_pipeline(model, SVC())) for model in models}) == len(models)


def test_a_fingerprint_is_the_same_in_a_new_process_until_an_imported_file_changes(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from sklearn.svm import SVC\nclass Mine(SVC):\n"
        "    def fit(self, Ks, y):\n        import helper\n        return y in {'a', 'b', 'c'}\n"
    )
    script = (
        "import mine, pathlib\nfrom reproduce.benchmarks.fingerprint import fingerprint\n"
        "for text in 'ab':\n    pathlib.Path('helper.py').write_text(text)\n"
        "    __import__('importlib').invalidate_caches(); print(fingerprint(mine.Mine()))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}
        ).split()
        for seed in "12"
    )
    assert first == second and first[0] != first[1]


def test_a_failure_is_named_with_its_seed_and_the_others_go_on():
    class Fragile(AverageKNN):
        def __init__(self, n_neighbors=1, random_state=None):
            self.n_neighbors, self.random_state = n_neighbors, random_state

        def predict(self, Ks):
            return super().predict(Ks)[:: 1 - self.random_state]

    with pytest.warns(UserWarning, match="Fragile failed with seed 1: slice step"):
        result = compare({"Fragile": Fragile(), "Sound": AverageKNN()}, "wine", 2, n_jobs=2)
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
    with pytest.raises(InputError, match="my_rows:Absent cannot be made"):
        run_study("lmmk_mts", estimators="my_rows:Absent")
    with pytest.raises(InputError, match="no table of methods"):
        run_study("lmmk_speed", estimators="my_rows:Nearest")


def test_verify_leaves_a_readers_estimators_out():
    compare({"Mine": AverageKNN()}, "wine", 1, **SMALL)
    assert verify.candidates(rerun_folder(), [], 60) == ([], {"of your own estimators": 1})


def test_results_filters_by_experiment_set_and_method(capsys):
    compare({"Mine": AverageKNN()}, "wine", 1, **SMALL)
    capsys.readouterr()
    main(["results", "--csv", "--dataset", "UTKinect,wine", "--method", "dlk,mine"])
    assert len(capsys.readouterr().out.splitlines()) == 1 + 10 + 1
    main(["results", "--experiment", "beyond_svm", "--dataset", "auslan"])
    assert len(capsys.readouterr().out.splitlines()) == 2
    assert main(["results", "--method", "nobody"])
    assert "Known: " in capsys.readouterr().err
