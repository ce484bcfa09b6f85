import sys

import numpy as np
import pytest
from sklearn.neighbors import NearestCentroid

from reproduce.benchmarks.networks import HIDDEN, SEPARATE
from reproduce.experiments.lmklnet_timing import ON_A_GPU, SYNTHETIC, Problem, measure, synthetic
from reproduce.runs.measuring import in_fresh_process
from reproduce.runs.planning import plan_study
from reproduce.runs.records import Run


def test_a_failure_of_the_measuring_process_is_reported():
    with pytest.raises(ChildProcessError, match="ValueError: invalid literal"):
        in_fresh_process(int, "none")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can reset the peak")
def test_obscure_s_memory_is_that_of_its_kernels_and_not_its_parent_s():
    ballast = np.ones(10**8)
    run = Run("lmklnet_timing", SYNTHETIC, "OBSCURE")
    values = in_fresh_process(measure, run, Problem(1500, 2, 2), threads=1)
    kernels = 1500**2 * 10 * 4 / 1e6
    assert 0.9 * kernels < values["training_memory_mb"] < 1.6 * kernels
    assert values["peak_memory_mb"] < ballast.nbytes / 1e6
    assert values["curve_accuracy"][-1] == pytest.approx(values["accuracy"], abs=0.01)
    assert values["curve_seconds"][-1] == values["seconds"]


def test_only_a_gpu_gets_the_paper_s_size_at_book_scale():
    on_cpu = plan_study("lmklnet_timing").planned
    assert not any("n=20000" in run.setting or "mixed" in run.method for run in on_cpu)
    on_gpu = plan_study("lmklnet_timing", device="cuda").planned
    assert all((run.device == "cuda") == run.method.startswith("LMKL-Net") for run in on_gpu)
    first = [run.method for run in on_gpu if "n=20000, classes=1000," in run.setting]
    assert first == [*ON_A_GPU, SEPARATE, HIDDEN]


@pytest.mark.parametrize("n_classes", [2, 10, 100])
def test_the_synthetic_problems_are_about_equally_hard(n_classes):
    X, y = synthetic(6000, n_classes, seed=0)
    assert X.shape == (6000, 128) and X.min() >= 0 and X.max() <= 1
    assert 0.85 < NearestCentroid().fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) < 0.97
