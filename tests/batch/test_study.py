import errno
import os
import re
import sys
import time

import pytest

from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import committed_results, rerun_folder
from reproduce.experiments import run_study
from reproduce.runs import runner, workers
from reproduce.runs.planning import plan_study
from reproduce.runs.records import Run, read_records, write_record
from reproduce.runs.workers import count_workers


def test_the_default_only_reads(toy):
    assert run_study("toy").frame.empty
    assert not toy.starts() and not rerun_folder().exists()


def test_missing_fills_gaps_and_all_recomputes(toy):
    assert run_study("toy", rerun="missing", methods="MEAN").n_computed == 2
    results = run_study("toy", rerun="missing")
    assert (results.n_computed, len(results.frame), results.absent) == (2, 4, ["auslan"])
    assert [run_study("toy", rerun="all").n_computed for _ in range(2)] == [4, 4]
    assert len(toy.starts()) == 12
    assert len([path for path in rerun_folder().rglob("*") if path.is_file()]) == 4


@pytest.mark.parametrize(("name", "left"), [("toy", 0), ("toy_timing", 2)])
def test_a_gpu_s_record_fills_a_gap_unless_it_is_a_timing(toy, name, left):
    run_study(name, rerun="all", methods="mean")
    for record in read_records(rerun_folder()):
        write_record(record | {"method": "median", "device": "cuda"}, rerun_folder())
    assert len(plan_study(name, rerun="missing").pending) == left


def test_a_named_set_must_be_present(toy):
    with pytest.raises(MissingDataError, match="reproduce data fetch auslan"):
        run_study("toy", rerun="all", datasets="wine,auslan")


def test_runs_planned_on_a_gpu_wait_for_one(toy):
    assert {run.device for run in plan_study("toy").planned} == {"cpu"}
    planned = plan_study("toy", device="mps").planned
    assert {(run.method, run.device) for run in planned} == {
        ("mean", "cpu"),
        ("median", "cpu"),
        ("network", "mps"),
    }


@pytest.mark.parametrize(
    "parameters",
    [{"scale": "big"}, {"rerun": "yes"}, {"repeats": 0}, {"n_jobs": 0}, {"device": "gpu"}],
)
def test_bad_parameters_are_named(toy, parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        run_study("toy", **parameters)


def test_smoke_records_are_never_committed(toy):
    with pytest.raises(InputError, match="never stored"):
        run_study("toy", scale="smoke", results_dir=committed_results())


def test_a_failure_is_raised_after_the_other_runs(toy):
    toy.tell("fail-mean-0")
    with pytest.raises(ArithmeticError, match="1 of 4 runs failed"):
        run_study("toy", rerun="all")
    assert len(toy.values()) == 3


def test_an_interrupted_rerun_of_all_resumes(toy, monkeypatch):
    run_study("toy", rerun="all")
    execute = workers.execute

    def interrupted(run):
        if run.method == "median":
            raise KeyboardInterrupt
        return execute(run)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(workers, "execute", interrupted)
        run_study("toy", rerun="all")
    assert [run.method for run in plan_study("toy", rerun="all").pending] == ["median"] * 2
    assert [run_study("toy", rerun="all").n_computed for _ in range(2)] == [2, 4]


def test_a_full_disk_names_the_file_and_keeps_the_old_record(toy, monkeypatch):
    run_study("toy", rerun="missing")
    before = toy.values()
    path = Run.of(before[0]).path(rerun_folder())
    sync = os.fsync

    def full(descriptor):
        if len(toy.starts()) > 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=f"No space left.*{re.escape(path.name)}"):
        run_study("toy", rerun="all")
    assert toy.values() == before and len(toy.starts()) == 5


@pytest.mark.parametrize(("cores", "asked", "given"), [(4, "", 4), (4, "64", 4), (4, "2", 2)])
def test_thread_caps_never_rise(monkeypatch, cores, asked, given):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert set(workers.thread_limits(cores).values()) == {str(given)}


def test_benchmarks_go_last_and_alone(toy):
    calls = []

    def backend(runs, n_workers):
        calls.append(({run.experiment for run in runs}, n_workers))
        yield from workers.in_this_process(runs)

    runs = [run for name in ("toy_timing", "toy") for run in plan_study(name, rerun="all").pending]
    assert not runner.compute([(run, rerun_folder()) for run in runs], backend, 8, {})
    assert calls == [({"toy"}, 8), ({"toy_timing"}, 1)]


@pytest.mark.parametrize(("n_jobs", "count"), [(None, 1), (3, 3), (-1, 4), (-2, 3), (-9, 1)])
def test_workers_are_counted_as_joblib_counts_them(monkeypatch, n_jobs, count):
    monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda: 4)
    assert count_workers(n_jobs) == count


def test_a_worker_that_has_grown_is_renewed_without_a_warning(recwarn):
    def grow(size):
        sys.ballast = b"x" * size
        time.sleep(1.1)  # loky looks at its memory once a second
        return size

    sizes = [1, 400_000_000, 2]
    with workers.Worker({}) as worker:
        assert [worker.outcome(worker.submit(grow, size)) for size in sizes] == sizes
    assert not recwarn.list
