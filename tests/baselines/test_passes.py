"""The compiled passes against einsum, and the warm-started SVMs against libsvm."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from reproduce.baselines import passes, wrapper
from reproduce.baselines.wrapper import SVMProblem
from reproduce.core.svm import solve_svm
from reproduce.kernels import RBFBank


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, lambda lazy: lazy])
def test_passes_over_blocks_of_any_stack(form, monkeypatch):
    monkeypatch.setattr(passes, "_BLOCK_ENTRIES", 200)
    rng = np.random.default_rng(0)
    Ks = form(RBFBank((0.2, 0.5, 1.0)).fit_transform(rng.normal(size=(17, 2))))
    dense, gates, T = np.asarray(Ks), rng.random((17, 3)), rng.normal(size=(17, 2))
    some = np.flatnonzero(rng.random(17) < 0.7)
    P = np.zeros((17, 17))
    P[np.ix_(some, some)] = among = T[some] @ T[some].T
    assert passes.training_kernel(Ks, gates[0]) == pytest.approx(dense @ gates[0])
    expected = np.einsum("im,ijm,jm->ij", gates, dense, gates)
    assert passes.gated_kernel(Ks, gates) == pytest.approx(expected)
    forms = passes.quadratic_forms(Ks, some, lambda run: among[run])
    assert forms == pytest.approx(np.einsum("ij,ijm->m", P, dense))
    forms = passes.quadratic_forms(Ks, some, lambda run: among[run], gates)
    assert forms == pytest.approx(np.einsum("ij,im,ijm,jm->im", P, gates, dense, gates))


def test_gates_of_another_shape_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        passes.gated_kernel(np.ones((2, 4, 3)), np.ones((3, 3)), np.ones((2, 3)))


def noisy(seed, n_classes):
    rng = np.random.default_rng(seed)
    y = rng.permutation(150) % n_classes
    X = rng.normal(size=(150, 3)) + y[:, None] / 2
    X[1] = X[0]  # a repeated sample, often with another label
    return np.exp(-((X[:, None] - X) ** 2)), y, rng


@pytest.mark.parametrize("seed", range(12))
def test_each_solve_agrees_with_libsvm_whatever_came_before(seed, monkeypatch):
    monkeypatch.setattr("reproduce.core.interrupts._OPERATIONS", 1e5)  # so that it must resume
    Ks, y, rng = noisy(seed, n_classes := 2 + seed % 4)
    prices = 10 ** rng.uniform(-1, 2, n_classes)
    problem = SVMProblem(Ks, y, prices, tol=1e-5)
    for weights in rng.random((3, 3)):
        K = Ks @ weights
        found, expected = problem.machine(problem(weights).solution), solve_svm(K, y, prices, 1e-6)
        scores = [each.scores(K[:, each.support]) for each in (found, expected)]
        assert scores[0] == pytest.approx(scores[1], abs=2e-3)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_libsvm_is_called_as_scikit_learn_calls_it(n_classes):
    Ks, y, _ = noisy(0, n_classes)
    K = Ks.sum(axis=2)
    machine, peer = solve_svm(K, y, 3.0), SVC(C=3, kernel="precomputed").fit(K, y)
    assert machine.support.tolist() == peer.support_.tolist()
    assert np.array_equal(machine.dual_coef * (-1 if n_classes == 2 else 1), peer.dual_coef_)


def test_running_out_of_steps_warns(monkeypatch):
    monkeypatch.setattr(wrapper, "MAX_STEPS", 0)
    Ks, y, _ = noisy(0, 2)
    with pytest.warns(ConvergenceWarning, match="limit of steps"):
        SVMProblem(Ks, y, 1e4, tol=1e-5)(np.ones(3))
