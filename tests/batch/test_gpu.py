"""``reproduce gpu``, on the CPU."""

import os
import subprocess
import sysconfig
import time
import venv
import zipfile
from concurrent.futures import Future
from dataclasses import replace
from importlib.metadata import distribution
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import torch
from packaging.requirements import Requirement
from sklearn.datasets import dump_svmlight_file

from reproduce.batch import gpu
from reproduce.benchmarks.networks import GATELESS, NET
from reproduce.cli import main
from reproduce.core.files import cache_folder, checkout, data_folder, rerun_folder
from reproduce.experiments import lmklnet_tables
from reproduce.lmklnet.selftest import TESTS
from reproduce.runs import deadline, planning
from reproduce.runs.deadline import TimedWorker, compute_in_time
from reproduce.runs.experiment import execute
from reproduce.runs.records import Run, new_record, read_records, write_record


@pytest.fixture
def tiny_phishing():
    """Thirty rows in the place of a real set's file, in this test's own data folder."""
    y = np.arange(30) % 2
    X = np.random.default_rng(0).random((30, 68)) + y[:, None]
    (data_folder() / "libsvm").mkdir(parents=True)
    dump_svmlight_file(X, y, str(data_folder() / "libsvm" / "phishing"), zero_based=False)


def test_the_most_valuable_runs_come_first(tiny_phishing, tmp_path, monkeypatch):
    book = tmp_path / "book"
    for module in (gpu, planning):
        monkeypatch.setattr(module, "committed_results", lambda: book)
    on_cpu = Run("lmklnet_binary", "phishing", GATELESS, scale="paper", copy="other")
    write_record(new_record(on_cpu, {"accuracy": 90}), book)
    runs, absent = gpu.missing_runs("cuda", rerun_folder(), smoke=False)
    assert {run.device for run in runs} == {"cuda"} and len(set(runs)) == len(runs)
    assert "letter" in absent and "phishing" not in absent
    assert [name for name, _ in groupby(run.experiment for run in runs)] == [
        *("lmklnet_binary", "lmklnet_timing", "lmklnet_binary")
    ]
    assert [run.seed for run in runs if (run.dataset, run.method) == ("phishing", NET)] == [0, 1, 2]
    assert runs[-1] == replace(on_cpu, device="cuda")


def test_a_run_that_time_cuts_short_goes_on_from_its_last_epoch(tiny_phishing, monkeypatch):
    monkeypatch.setitem(lmklnet_tables.EPOCHS, "paper", 3)
    run = Run("lmklnet_binary", "phishing", GATELESS, scale="paper", copy="official")
    whole = execute(run)
    monkeypatch.setenv(deadline._DEADLINE, "1")
    for epoch in (1, 2):
        with pytest.raises(TimeoutError, match=f"epoch {epoch} of 3"):
            execute(run)
    assert execute(run)["curves"] == whole["curves"]
    assert not list(cache_folder().rglob("*.pt"))


def test_a_checkpoint_begun_without_curves_goes_on(tiny_phishing, monkeypatch):
    monkeypatch.setitem(lmklnet_tables.EPOCHS, "paper", 2)
    monkeypatch.setenv(deadline._DEADLINE, "1")
    run = Run("lmklnet_binary", "phishing", GATELESS, scale="paper", copy="official")
    with monkeypatch.context() as earlier, pytest.raises(TimeoutError):
        earlier.setattr(lmklnet_tables, "_WITH_CURVES", ())
        execute(run)
    assert "curves" not in execute(run)


def test_work_that_cannot_save_itself_is_ended():
    with TimedWorker(time.time() + deadline._KILL + 0.2) as worker:
        for _ in range(2):
            with pytest.raises(TimeoutError):
                worker.call(time.sleep, 10**4)
        assert worker._executor is None


class Scripted(TimedWorker):
    """Gives each seed's outcome at once, or never if it has none."""

    def __init__(self, outcomes, seconds=60):
        super().__init__(time.time() + deadline._KILL + seconds)
        self.outcomes, self.seeds = outcomes, []

    def submit(self, _, run):
        self.seeds.append(run.seed)
        future, outcome = Future(), self.outcomes.get(run.seed)
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
        elif outcome:
            future.set_result(new_record(run, outcome))
        return future


DONE = {"accuracy": 90, "seconds": 1}


def test_a_failed_run_is_reported_and_stops_no_other(tmp_path, capsys):
    runs = [Run("lmklnet_timing", "x", NET, seed=seed) for seed in range(5)]
    worker = Scripted({0: RuntimeError("out of memory"), 1: DONE, 2: TimeoutError()}, seconds=0.5)
    assert compute_in_time(runs, tmp_path, [worker]) == 1
    said = capsys.readouterr().out
    assert "out of memory" in said and "Time is up" in said
    assert "1 of 5 runs are done and 1 failed" in said and 4 not in worker.seeds
    assert [record["seed"] for record in read_records(tmp_path)] == [1]


def test_workers_share_the_runs_but_not_the_timings(tmp_path):
    names = ["lmklnet_timing"] * 2 + ["lmklnet_binary"] * 2
    runs = [Run(name, "x", NET, seed=seed) for seed, name in enumerate(names)]
    workers = [Scripted(dict.fromkeys(range(4), DONE)) for _ in range(2)]
    assert compute_in_time(runs, tmp_path, workers) == 0
    assert [worker.seeds for worker in workers] == [[0, 1, 2], [3]]


def test_the_archive_holds_each_record_before_the_next_run_begins(tmp_path, monkeypatch):
    archive, counts = tmp_path / "records.zip", []

    def submit(_, __, run):
        with zipfile.ZipFile(archive) as records:
            counts.append(len(records.namelist()))
        return Scripted({0: DONE}).submit(None, run)

    monkeypatch.setattr(TimedWorker, "submit", submit)
    monkeypatch.setattr(gpu, "STAGES", [gpu.Stage("lmklnet_binary")])
    main(["gpu", "--smoke", "--skip-tests", "--device", "cpu", "--archive", str(archive)])
    assert counts == [0, 1, 2, 3]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_nothing_is_computed_on_a_device_that_is_absent_or_fails(monkeypatch, capsys):
    monkeypatch.setattr(TimedWorker, "call", lambda _, function, *arguments: function(*arguments))
    assert main(["gpu", "--smoke"]) == 1
    assert "'cuda' is not available" in capsys.readouterr().err
    monkeypatch.setattr(gpu, "_device_tests", lambda device: False)
    assert main(["gpu", "--smoke", "--device", "cpu"]) == 1
    assert "--skip-tests" in capsys.readouterr().err and not read_records(rerun_folder())


#: All that the manual asks of the GPU's machine.
BARE = ("torch", "numpy", "scipy", "scikit-learn", "pandas", "numba", "joblib")


def with_requirements(names):
    """The installed distributions of these names and of all that they require, without extras."""
    found, waiting = {}, list(names)
    while waiting:
        if (each := distribution(waiting.pop())).name not in found:
            found[each.name] = each
            needs = map(Requirement, each.requires or ())
            waiting += [n.name for n in needs if not n.marker or n.marker.evaluate({"extra": ""})]
    return found.values()


@pytest.fixture
def bare_python(tmp_path):
    """Runs an interpreter in the checkout. It and its workers have only ``BARE`` installed."""
    venv.create(home := tmp_path / "bare", symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    for each in with_requirements(BARE):
        for name in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(each.locate_file(name))
    unset = "PYTHONPATH", "REPRODUCE_CACHE"
    environment = {name: value for name, value in os.environ.items() if name not in unset}

    def run(*arguments):
        command = [home / "bin" / "python", *arguments]
        done = subprocess.run(
            command, cwd=checkout(), env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_every_stage_runs_on_a_bare_machine(bare_python, tmp_path):
    others = "platformdirs", "nbformat", "matplotlib", "psutil", "tqdm", "pyarrow", "pytest"
    found = f"from importlib.util import find_spec; print(*filter(find_spec, {others}))"
    assert bare_python("-c", found).split() == []
    runs, _ = gpu.missing_runs("cpu", rerun_folder(), smoke=True)
    archive = tmp_path / "records.zip"
    said = bare_python("-m", "reproduce", "gpu", "--smoke", "--device", "cpu", "--archive", archive)
    assert said.count(": passed") == len(TESTS)
    with zipfile.ZipFile(archive) as records:
        assert set(records.namelist()) == {run.path(Path()).as_posix() for run in runs}
    assert {run.experiment for run in runs} == {stage.experiment for stage in gpu.STAGES}
    assert gpu.missing_runs("cpu", rerun_folder(), smoke=True) == ([], [])


def test_a_bare_machine_reads_a_file_and_trains_at_the_paper_s_protocol(bare_python, tiny_phishing):
    """The stages are cut to one, since the timings at the paper's size would come first."""
    bare_python(
        "-c",
        "from reproduce.batch import gpu; from reproduce.cli import main;"
        f"gpu.STAGES = [gpu.Stage('lmklnet_binary', methods=({NET!r},), repeats=1)];"
        "raise SystemExit(main(['gpu', '--device', 'cpu', '--skip-tests']))",
    )
    records = read_records(rerun_folder())
    assert {(record["dataset"], record["scale"]) for record in records} == {("phishing", "paper")}
    assert min(record["accuracy"] for record in records) == 100
