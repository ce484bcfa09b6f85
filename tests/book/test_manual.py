"""The manual's examples run as printed."""

import re
import sys

import matplotlib.pyplot as plt
import pytest
from sklearn.datasets import load_iris

import reproduce.experiments
from reproduce.core.files import book_root
from reproduce.datasets import CATALOGUE
from reproduce.report.compare import sets


def examples(page):
    text = (book_root() / page).read_text(encoding="utf-8")
    return re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "book/baselines.md"])
def test_the_first_example_prints_weights(page, capsys):
    exec(examples(page)[0], {})
    assert re.search(r"\[\d\.\d*\s", capsys.readouterr().out)


@pytest.fixture
def extending(tmp_path, monkeypatch):
    """The page's examples, in a folder with its method's file and a table of plants."""
    method, *others = examples("book/extending.md")
    (tmp_path / "contrast.py").write_text(method)
    assert len([line for line in method.splitlines() if line]) <= 10
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "species"})
    iris.sample(60, random_state=0).to_csv(tmp_path / "plants.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield others
    plt.close("all")
    for module in ("contrast", "reproduce.experiments.plants"):
        sys.modules.pop(module, None)


def test_the_method_of_ten_lines_ends_up_in_table_4(extending, real_data, capsys):
    real_data("timeseries/utkinect.tar.xz")
    exec(extending[0].replace('"utkinect"', '"utkinect", 1'), names := {})
    frame = names["result"].frame
    assert frame.loc["LMMK", "published"] == 95.6 and frame.loc["Contrast", "accuracy"] > 90
    assert f"{frame.loc['Contrast', 'accuracy']:.1f}" in capsys.readouterr().out


def test_the_examples_on_comparing_follow_on(extending, tmp_path, monkeypatch):
    comparing, across, own, own_tasks, tasks, *_ = extending
    monkeypatch.setattr(sets, "USUAL_METHODS", ("kNN-ave",))
    quick = across.replace('"breast_cancer"]', "], 1") + own.replace("samples))", "samples, 2))")
    exec(comparing.replace('"utkinect"', '"iris", 2') + quick + own_tasks + tasks, names := {})
    assert names["result"].frame.loc["Contrast", "accuracy"] > 85
    assert {"Contrast", "SVC", "LMMK"} < set(names["ranking"].ranks.index)
    assert (tmp_path / "wine-3.npz").exists()


def test_a_new_set_runs_in_a_new_experiment(extending, tmp_path, monkeypatch, capsys):
    *_, dataset, experiment, study = extending
    monkeypatch.setenv("REPRODUCE_DATA", str(tmp_path))
    (tmp_path / "plants.py").write_text(experiment)
    package = reproduce.experiments
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
    monkeypatch.setitem(CATALOGUE, "plants", None)  # so that the example's addition is undone
    exec(dataset + study, names := {})
    assert names["gap"].n == 3 and names["ours"]["accuracy"].min() > 80
    assert str(names["gap"]) in capsys.readouterr().out
