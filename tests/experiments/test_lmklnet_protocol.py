from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from scipy import sparse

from reproduce import load_task
from reproduce.benchmarks.networks import GATELESS, NET, measure_network
from reproduce.benchmarks.tabular import Widths
from reproduce.core.files import cache_folder
from reproduce.datasets import Dataset
from reproduce.experiments.lmklnet_epochs import tuned_network
from reproduce.runs.experiment import get_experiment
from reproduce.runs.records import Run


def split(data, n_train, n_test, seed):
    with patch.object(Widths, "samples", return_value=data):
        return Widths("any", n_train, n_test).split(seed)


def test_a_set_sorted_by_class_is_split_70_30_and_sampled_in_proportion():
    data = Dataset(None, np.repeat([1, -1], [100, 900]))
    train, test = split(data, 5000, 5000, 0)
    assert (len(train), sorted([*train, *test])) == (700, list(range(1000)))
    few, _ = split(data, 200, 50, 0)
    assert len(few) == 200 and set(few) < set(train)
    assert (data.y[few] == 1).sum() == pytest.approx(20, abs=1)


def test_an_official_split_is_kept():
    train, test = split(Dataset(None, np.arange(100) % 2, n_train=60), 20, 10, 3)
    assert (len(train), len(test)) == (20, 10)
    assert train.max() < 60 <= test.min()


def test_repeats_are_counted_and_widths_ignore_the_test_rows(monkeypatch):
    X = sparse.csr_matrix([[0.0, 0], [1, 0], [0, 0], [0, 1], [1, 0], [0, 50]])
    monkeypatch.setattr(Widths, "samples", lambda self: Dataset(X, np.arange(6) % 2, n_train=2))
    problem = Widths("any").task()
    assert problem.facts["test_repeats"] == 50
    assert problem.Ks_train[0, 1, -1] == pytest.approx(np.exp(-0.5))


def test_a_long_run_records_gates_by_class_and_removes_its_checkpoint():
    run = Run("lmklnet_binary", "breast_cancer", NET, scale="paper")
    record = measure_network(run, load_task(run.dataset, kernels="rbf", n_train=30), epochs=2)
    assert list(record["gate_mean"]) == ["0", "1"]
    assert record["gate_mean"]["1"].sum() == pytest.approx(1, abs=1e-3)
    assert (cache_folder() / "checkpoints").is_dir()
    assert not list(cache_folder().rglob("*.pt"))


def test_the_tables_plan_three_seeds_and_one_short_exact_run():
    plan = get_experiment("lmklnet_multiclass").plan
    assert len([run for run in plan("book", None) if run.method == NET]) == 8 * 3
    extra = [run for run in plan("paper", None) if run.setting]
    assert [replace(run, experiment="") for run in extra] == [
        Run("", "letter", NET, "50 epochs", "paper")
    ]


def test_the_epochs_are_chosen_without_the_test_part():
    run = Run("lmklnet_epochs", "digits", GATELESS)
    problem = load_task("digits", kernels="rbf", n_train=100, n_test=50)
    record = tuned_network(run, problem, (40, 1))
    assert record["validation"]["40"] > record["validation"]["1"]
    plain = measure_network(run, problem, epochs=40)
    assert (record["params"], record["accuracy"]) == (plain["params"], plain["accuracy"])
    misled = tuned_network(run, replace(problem, y_test=(problem.y_test + 1) % 10), (40, 1))
    assert (misled["params"], misled["validation"]) == (record["params"], record["validation"])
