import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reproduce.batch import verify
from reproduce.cli import main
from reproduce.core.files import rerun_folder
from reproduce.experiments import run_study
from reproduce.runs.records import read_records, write_record


def test_without_data_it_says_that_it_skipped(capsys):
    assert main(["verify"]) == 0
    assert "skipped: there is no data" in capsys.readouterr().out


def test_it_passes_true_records_and_catches_an_edited_one(toy, monkeypatch, capsys):
    monkeypatch.setattr("reproduce.core.files.committed_results", rerun_folder)
    toy.write_data()
    run_study("toy", rerun="all")
    assert main(["verify", "--budget", "600"]) == 0
    assert "8 agree, 0 differ" in capsys.readouterr().out
    record = read_records(rerun_folder())[0]
    path = write_record(record | {"accuracy": record["accuracy"] + 0.1}, rerun_folder())
    edited = path.read_bytes()
    assert main(["verify", "toy", "--budget", "600"]) == 1
    out = capsys.readouterr().out
    assert f"{path}: accuracy is stored as" in out and "7 agree, 1 differ" in out
    assert path.read_bytes() == edited


def test_what_cannot_be_compared_is_left_out(toy):
    toy.write_data()
    run_study("toy", rerun="all")
    run_study("toy_timing", rerun="all", datasets="wine", repeats=1)
    toy.write_data(seed=1)
    write_record(read_records(rerun_folder(), "toy")[-1] | {"cpu_seconds": 16}, rerun_folder())
    usable, left_out = verify.candidates(rerun_folder(), [], budget=60)
    assert [record["dataset"] for record in usable] == ["wine"] * 3
    assert left_out == {
        "measured on another copy of the data": 4,
        "timings": 2,
        "too long for the budget": 1,
    }


def test_edited_inputs_are_caught(toy, capsys):
    run_study("toy", rerun="all", repeats=1)
    path = next(rerun_folder().rglob("*.json"))
    path.write_text(path.read_text().replace('"seed": 0', '"seed": 7'))
    assert main(["verify", "--results-dir", str(rerun_folder())]) == 1
    assert "its inputs were edited" in capsys.readouterr().err


def test_the_budget_ends_a_run_that_hangs(toy, capsys):
    run_study("toy", rerun="all", methods="mean", repeats=1)
    toy.tell("hold-mean-0")
    began = time.monotonic()
    assert main(["verify", "--results-dir", str(rerun_folder()), "--budget", "1"]) == 0
    out = capsys.readouterr().out
    assert "no time" in out and "Verification skipped" in out and time.monotonic() < began + 60


@pytest.mark.parametrize(
    ("method", "edit", "caught"),
    [
        ("mean", {"seconds": 99}, False),
        ("mean", {"accuracy": 80.02}, True),
        ("mean", {"accuracy": None}, True),
        ("mean", {"accuracy": float("nan")}, True),
        ("mean", {"n_train": 1}, True),
        ("LMKL", {"accuracy": 80.9, "weights": [1.0, 1.0]}, False),
        ("LMKL", {"accuracy": 81.1}, True),
        ("mean", {"n_selected": 3}, True),
        ("mean", {"weights": [2.0, 0.01]}, False),
        ("mean", {"weights": [2.0, 0.03]}, True),
        ("mean", {"weights": [2.0]}, True),
        ("network", {"accuracy": 80.9}, False),
        ("network", {"accuracy": 81.1}, True),
    ],
)
def test_tolerances(toy, method, edit, caught):
    run_study("toy", rerun="all", repeats=1, methods="mean")
    fresh = read_records(rerun_folder())[0] | {"method": method, "accuracy": 80.0}
    fresh |= {"n_test": 1000, "n_selected": 1, "weights": [2.0, 0.0]}
    assert bool(verify.differences(fresh | edit, fresh)) == caught


@given(st.lists(st.sampled_from("abc")), st.integers(0, 99))
def test_the_sample_is_seeded_and_starts_with_every_experiment(names, seed):
    records = [{"experiment": name, "seed": index} for index, name in enumerate(names)]
    order = verify.sample_order(records, seed)
    assert order == verify.sample_order(records, seed)
    assert sorted(order, key=lambda record: record["seed"]) == records
    assert {record["experiment"] for record in order[: len(set(names))]} == set(names)
