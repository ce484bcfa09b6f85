import os
import subprocess
import sys
import time
from importlib.metadata import packages_distributions

import numpy as np
import pytest
import torch
from sklearn.neighbors import NearestCentroid

from reproduce.benchmarks import timed_fit
from reproduce.benchmarks.timed_fit import NETWORKS, SYNTHETIC, Trial
from reproduce.experiments import lmklnet_timing
from reproduce.runs.planning import plan_study
from reproduce.runs.records import read_records

# What a bare installation of torch, NumPy, SciPy, scikit-learn and pandas holds.
BARE = """reproduce torch numpy scipy scikit-learn pandas joblib threadpoolctl cloudpickle narwhals
python-dateutil pytz tzdata six filelock typing_extensions sympy mpmath networkx jinja2 markupsafe
fsspec setuptools triton"""
HIDE = """from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {} else find(name, *rest)
"""


@pytest.fixture
def bare_installation(tmp_path, monkeypatch):
    """Every other installed package fails to import, in each new process."""
    blocked = [
        module
        for module, owners in packages_distributions().items()
        if module.isidentifier()
        and module not in {*sys.stdlib_module_names, "__pycache__"}
        and not any(o.lower() in BARE.split() or o.startswith(("nvidia", "cuda")) for o in owners)
    ]
    assert {"numba", "psutil", "tqdm", "platformdirs", "matplotlib", "cvxpy"} <= set(blocked)
    (tmp_path / "sitecustomize.py").write_text(HIDE.format(blocked))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_the_gpu_path_runs_on_a_bare_installation(bare_installation, tmp_path):
    options = ["--device", "cpu", "--scale", "smoke", "--results-dir", str(tmp_path / "out")]
    command = [sys.executable, "-m", lmklnet_timing.__name__, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    records = read_records(tmp_path / "out")
    assert len(records) == 12 and {record["method"] for record in records} == set(NETWORKS)
    assert all(record["hardware"] and record["copy"] == "synthetic" for record in records)
    assert lmklnet_timing.main(options) == 0 and read_records(tmp_path / "out") == records


def test_a_failure_of_the_measuring_process_is_reported(bare_installation):
    with pytest.raises(ChildProcessError, match="numba"):
        timed_fit.measure_apart(Trial(SYNTHETIC, "OBSCURE", 20, 2, 1))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can reset the peak")
def test_obscure_s_memory_is_that_of_its_kernels_and_not_its_parent_s():
    ballast = np.ones(10**8)
    values = timed_fit.measure_apart(Trial(SYNTHETIC, "OBSCURE", 1500, 2, 2))
    kernels = 1500**2 * 10 * 4 / 1e6
    assert 0.9 * kernels < values["training_memory_mb"] < 1.6 * kernels
    assert values["peak_memory_mb"] < ballast.nbytes / 1e6
    assert values["curve_accuracy"][-1] == pytest.approx(values["accuracy"], abs=0.01)
    assert values["curve_seconds"][-1] == values["seconds"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_is_reported_at_once(tmp_path, capsys):
    with pytest.raises(SystemExit):
        lmklnet_timing.main(["--results-dir", str(tmp_path)])
    assert "'cuda' is not available" in capsys.readouterr().err


def test_the_command_stops_when_its_time_is_up(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(lmklnet_timing, "_TIME_LIMIT", 0)
    monkeypatch.setattr(lmklnet_timing, "prepare", lambda run: lambda: time.sleep(1))
    assert lmklnet_timing.main(["--device", "cpu", "--results-dir", str(tmp_path)]) == 0
    assert "Time is up" in capsys.readouterr().out and not read_records(tmp_path)


def test_only_a_gpu_gets_the_paper_s_size_at_book_scale():
    on_cpu = plan_study("lmklnet_timing").planned
    assert not any("n=20000" in run.setting or "mixed" in run.method for run in on_cpu)
    on_gpu = plan_study("lmklnet_timing", device="cuda").planned
    assert all((run.device == "cuda") == (run.method in NETWORKS) for run in on_gpu)
    assert [run.method for run in on_gpu if "n=20000, classes=1000," in run.setting] == [*NETWORKS]


@pytest.mark.parametrize("n_classes", [2, 10, 100])
def test_the_synthetic_problems_are_about_equally_hard(n_classes):
    X, y = timed_fit.synthetic(6000, n_classes, seed=0)
    assert X.shape == (6000, 128) and X.min() >= 0 and X.max() <= 1
    assert 0.85 < NearestCentroid().fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) < 0.97
