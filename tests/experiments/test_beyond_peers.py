import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.optimize import Bounds, LinearConstraint, minimize
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import KernelCenterer

from reproduce.batch import verify
from reproduce.benchmarks import load_protocol, mkl_peers
from reproduce.benchmarks.planted import planted_stack
from reproduce.cli import main
from reproduce.core.errors import InputError
from reproduce.core.files import rerun_folder
from reproduce.core.stack import substack
from reproduce.datasets import Dataset, mfeat
from reproduce.experiments import beyond_peers, run_study
from reproduce.runs.experiment import is_benchmark
from reproduce.runs.records import Run, new_record, write_record

TRAIN, HELD = np.arange(45), np.arange(45, 90)


@pytest.fixture
def no_mklpy(monkeypatch):
    monkeypatch.setitem(mkl_peers.PACKAGES, "EasyMKL", "MKLpy_absent")


def test_himalaya_is_kernel_ridge_with_the_weights_and_ridge_that_it_reports():
    Ks, y = planted_stack(90, 4, 3)
    Ks_train, Ks_held = substack(Ks, TRAIN, TRAIN), substack(Ks, HELD, TRAIN)
    model = mkl_peers.Himalaya(n_iter=10).fit(Ks_train, y[TRAIN])
    K, K_held = Ks_train @ model.weights_, Ks_held @ model.weights_
    centre, Y = KernelCenterer().fit(K), np.eye(3)[y[TRAIN]]
    ridge = KernelRidge(model.best_params_["alpha"], kernel="precomputed")
    outputs = ridge.fit(centre.transform(K), Y - Y.mean(axis=0)).predict(centre.transform(K_held))
    assert model.predict(Ks_held).tolist() == (outputs + Y.mean(axis=0)).argmax(axis=1).tolist()


def test_himalaya_loses_nothing_to_float32_when_kernels_are_far_from_centred():
    Ks, y = planted_stack(90, 4, 3)

    def predicted(Ks):
        model = mkl_peers.Himalaya(n_iter=1)
        model.ALPHAS = np.array([1e-5])
        return model.fit(substack(Ks, TRAIN, TRAIN), y[TRAIN]).predict(substack(Ks, HELD, TRAIN))

    assert predicted(Ks + 100).tolist() == predicted(Ks).tolist()


class PlainEasyMKL:
    """The program of Aiolli and Donini (2015), behind the one call that we make to MKLpy."""

    def __init__(self, lam):
        self.lam = lam

    def combine_kernels(self, kernels, signs):
        Ks, sides = torch.stack(kernels), np.array([signs > 0, signs < 0], dtype=float)
        signed = Ks.numpy() * np.outer(signs, signs)
        Q = (1 - self.lam) * signed.sum(axis=0) + self.lam * np.eye(len(signs))
        gamma = minimize(
            lambda gamma: (gamma @ Q @ gamma, 2 * Q @ gamma),
            (1 / sides.sum(axis=1)) @ sides,
            jac=True,
            bounds=Bounds(0),
            constraints=LinearConstraint(sides, 1, 1),
            tol=1e-10,
        ).x
        margins = torch.from_numpy(signed @ gamma @ gamma)
        weights = margins / margins.sum()
        return SimpleNamespace(weights=weights, ker_matrix=torch.tensordot(weights, Ks, dims=1))


def test_the_search_for_easymkl_scores_as_the_library_does(monkeypatch):
    """The stored values are from MKLpy 0.6: its own multiclass fit, at each λ and C."""
    monkeypatch.setitem(sys.modules, "MKLpy.algorithms", SimpleNamespace(EasyMKL=PlainEasyMKL))
    Ks, y = planted_stack(90, 4, 3)
    kernels = mkl_peers._tensors(substack(Ks, TRAIN, TRAIN))
    weights = mkl_peers._each_class(kernels, y[TRAIN], 0.1, [])[0][0]
    assert weights == pytest.approx([0.13412, 0.574, 0.10072, 0.19116], abs=1e-3)
    correct = mkl_peers.EasyMKL().correct_on_fold(Ks, y, TRAIN, HELD)
    assert correct.tolist() == [[39, 40, 41], [39, 40, 41], [39, 40, 41], [39, 40, 42]]


@pytest.mark.parametrize("dataset", ["mfeat", "NATOPS"])
def test_test_samples_do_not_touch_the_training_kernels(monkeypatch, dataset):
    rng, y = np.random.default_rng(0), np.arange(20) % 2
    X = rng.normal(size=(20, 649) if dataset == "mfeat" else (20, 3, 7))
    protocol = load_protocol(dataset, n_train=8)
    monkeypatch.setattr(type(protocol), "samples", lambda self: Dataset(X, y, n_train=8))
    first = protocol.task()
    X[first.test] *= 3
    second = protocol.task()
    before, test_before = first.Ks_train, first.Ks_test
    after, test_after = second.Ks_train, second.Ks_test
    assert before.shape == (8, 8, len(mfeat.VIEWS) if dataset == "mfeat" else 3)
    assert np.array_equal(before, after) and not np.allclose(test_before, test_after)


def test_official_splits_are_not_repeated_and_only_timings_are_benchmarks():
    runs = beyond_peers.plan("book", 4)
    assert {run.seed for run in runs if run.dataset == "NATOPS"} == {0}
    assert {run.seed for run in runs if run.dataset == "mfeat"} == {0, 1, 2, 3}
    assert {run.method for run in runs if is_benchmark(run)} == {"timing"}


def test_a_rerun_without_mklpy_says_how_to_install_it_and_does_the_rest(no_mklpy, capsys):
    results = run_study("beyond_peers", scale="smoke", methods="EasyMKL,SVM-ave")
    assert results.frame["method"].tolist() == ["SVM-ave"]
    assert "pip install MKLpy" in results.lacking[0]
    assert main(["run", "beyond_peers", "-p", "scale", "smoke", "--dry-run"]) == 0
    assert "pip install MKLpy" in capsys.readouterr().out
    with pytest.raises(InputError, match="pip install MKLpy"):
        run_study("beyond_peers", scale="smoke", methods="EasyMKL")


def test_verification_without_mklpy_leaves_its_records_out(no_mklpy):
    for method in ("EasyMKL", "SVM-ave", "timing"):
        run = Run("beyond_peers", "digits", method, scale="smoke", copy="bundled")
        write_record(new_record(run, {"data_checksum": ""}), rerun_folder())
    usable, left_out = verify.candidates(rerun_folder(), [], budget=60)
    assert [record["method"] for record in usable] == ["SVM-ave"]
    assert left_out == {"whose package is not installed": 1, "timings": 1}
