"""The manual's examples run as printed."""

import re
import sys

import matplotlib.pyplot as plt
import pytest
from sklearn.datasets import load_iris

import reproduce.experiments
from reproduce.baselines import BASELINES
from reproduce.core.files import book_root, data_folder
from reproduce.datasets import CATALOGUE


def examples(page):
    text = (book_root() / page).read_text(encoding="utf-8")
    return re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "book/baselines.md"])
def test_the_first_example_prints_weights(page, capsys):
    exec(examples(page)[0], {})
    assert re.search(r"\[\d\.\d*\s", capsys.readouterr().out)


@pytest.mark.parametrize("dataset", ["utkinect", "iris"])
def test_the_ten_lines_on_comparing(dataset, real_data, tmp_path, monkeypatch, capsys):
    comparing, tasks, *_ = examples("book/extending.md")
    assert len(comparing.splitlines()) == 10
    if dataset == "utkinect":
        real_data("timeseries/utkinect.tar.xz")
    monkeypatch.chdir(tmp_path)
    exec(comparing.replace("utkinect", dataset) + tasks, names := {})
    plt.close("all")
    row = names["result"].frame.loc["Mine"]
    assert row["n_runs"] == 10 and 75 < row["accuracy"] < 100
    assert (row["low"] < row["lead"] < 0) == (dataset == "utkinect")
    assert f"Mine & ${row['accuracy']:.1f}$" in capsys.readouterr().out
    assert (tmp_path / "wine-3.npz").exists()


def test_a_new_method_and_a_new_set_run_in_a_new_experiment(tmp_path, monkeypatch, capsys):
    _, _, method, dataset, experiment, study = examples("book/extending.md")
    data_folder().mkdir()
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "species"})
    iris.to_csv(data_folder() / "plants.csv", index=False)
    (tmp_path / "contrast.py").write_text(experiment)
    package = reproduce.experiments
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
    # So that the examples' additions are undone.
    monkeypatch.setitem(BASELINES, "Contrast-SVM", None)
    monkeypatch.setitem(CATALOGUE, "plants", None)
    names = {}
    try:
        exec(method + dataset + study, names)
    finally:
        sys.modules.pop("reproduce.experiments.contrast", None)
    assert names["gap"].n == 3
    assert names["ours"]["accuracy"].min() > 85
    assert all(
        weights[2] > weights[1] for weights in names["ours"]["weights"]
    )  # petals over sepals
    assert str(names["gap"]) in capsys.readouterr().out
