import time
from itertools import groupby
from operator import itemgetter
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reproduce.batch import verify
from reproduce.cli import main
from reproduce.core.files import committed_results, rerun_folder
from reproduce.experiments import run_study
from reproduce.runs import matching
from reproduce.runs.records import Run, new_record, read_records, write_record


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
    assert bool(matching.differences(fresh | edit, fresh)) == caught


def network(experiment, seed, accuracy):
    run = Run(experiment, "protein", "LMKL-Net (no gate)", seed=seed)
    return new_record(run, {"accuracy": accuracy, "n_train": 2010, "n_test": 861})


def test_a_networks_tolerance_is_three_spreads_of_the_other_records():
    """The cells have standard deviations of 0, 1 and 2, whatever the checked record says."""
    others = [network("lmklnet_epochs", seed, 65) for seed in (0, 2)]
    for page, step in (("lmklnet_multiclass", 1), ("lmklnet_gates", 2)):
        others += [network(page, seed, 60 + step * seed) for seed in range(3)]
    others += [other | {"n_train": 100, "accuracy": 9 * other["seed"]} for other in others]
    fresh = network("lmklnet_epochs", 1, 66)
    for accuracy, caught in ((68.9, False), (69.1, True), (99, True)):
        stored = fresh | {"accuracy": accuracy}
        spread = matching.seed_spread(stored, [*others, stored])
        assert spread == 1
        assert bool(matching.differences(stored, fresh, spread=spread)) == caught
    assert matching.seed_spread(fresh, [fresh]) == 0


def test_the_committed_spread_admits_what_an_intel_processor_gave():
    records = read_records(committed_results())
    inputs = {"experiment": "lmklnet_epochs", "dataset": "protein", "seed": 1}
    (stored,) = (record for record in records if inputs.items() <= record.items())
    spread = matching.seed_spread(stored, records)
    assert not matching.differences(stored, stored | {"accuracy": 67.60}, spread=spread)
    assert matching.differences(stored, stored | {"accuracy": 71}, spread=spread)


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 2), st.integers(0, 6))), st.integers()
)
def test_the_sample_is_seeded_and_starts_with_quick_records_of_every_page(drawn, seed):
    records = [
        new_record(Run(page, "wine", str(index), seed=split), {"cpu_seconds": seconds})
        for index, (page, split, seconds) in enumerate(drawn)
    ]
    order = verify.sample_order(records, seed)
    assert order == verify.sample_order(records, seed)
    assert sorted(order, key=lambda record: int(record["method"])) == records
    slow = [record["cpu_seconds"] > 3 for record in order]
    assert slow == sorted(slow)
    pages = {page for page, _, seconds in drawn if seconds <= 3}
    assert pages <= {record["experiment"] for record in order[: 6 * len(pages)]}


def test_pages_go_through_the_splits_together():
    runs = [Run(p, "wine", m, seed=seed) for p in "ab" for m in "xyz" for seed in range(9)]
    order = verify.sample_order([new_record(run, {}) for run in runs], seed=0)
    assert [len(list(same)) for _, same in groupby(order, itemgetter("seed"))] == [6] * 9


def test_the_kernels_of_many_series_count_towards_the_budget(monkeypatch):
    monkeypatch.setattr(verify, "locate", lambda *_: SimpleNamespace(is_behind=bool))
    usable, _ = verify.candidates(committed_results(), ["lmmk_mts"], budget=60)
    assert {record["dataset"] for record in usable} == {"utkinect"}
