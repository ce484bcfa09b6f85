from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reproduce import LMMK, lmmk_path
from reproduce.benchmarks.planted import planted_stack
from reproduce.lmmk import pruning, reference, solver
from reproduce.lmmk.problem import Samples
from reproduce.lmmk.rounds import first_problem, run_rounds

quick = settings(max_examples=20, deadline=None, derandomize=True, database=None)


@pytest.mark.filterwarnings("ignore:Keeping the weights")
@pytest.mark.parametrize(
    "params", [{"n_rounds": 1}, {"n_rounds": 3}, {"n_rounds": 2, "impostors": "nearest", "mu": 1}]
)
def test_each_point_is_the_cold_fit(params):
    Ks, y = planted_stack(90, 12, 3)
    y[0], y[1:3] = 7, 8  # classes with fewer than k targets
    found = lmmk_path(Ks, y, n_lams=13, **params)
    for lam, weights, objective in zip(found.lams, found.weights, found.objectives, strict=True):
        cold = LMMK(lam=lam, **params).fit(Ks, y)
        assert objective == pytest.approx(cold.objective_, rel=1e-8)
        np.testing.assert_allclose(weights, cold.weights_, rtol=1e-6)
    assert found.lam_max == cold.lam_max_


def test_the_points_agree_with_cvxpy_however_few_share_a_pass(monkeypatch):
    monkeypatch.setattr(solver, "_n_lanes", lambda problem: 2)
    Ks, y = planted_stack(30, 5, 3)
    found = lmmk_path(Ks, y, lam_ratios=[0.5, 0, 0.02, 0.1, 0.2, 0.9])
    assert found.lam_ratios == pytest.approx([0, 0.02, 0.1, 0.2, 0.5, 0.9])
    problem = first_problem(Samples(Ks, y), 3, 0.5, 0, "all")
    expected = [reference.solve(replace(problem, lam=lam)).objective for lam in found.lams]
    assert found.objectives == pytest.approx(expected, rel=1e-6)


@quick
@given(st.integers(0, 999), st.integers(1, 8), st.integers(1, 25), st.booleans())
def test_a_dearer_weight_is_bought_less(seed, n_kernels, n_lams, tied):
    Ks, y = planted_stack(24, n_kernels, 2, seed=seed)
    found = lmmk_path(Ks.round(1) if tied else Ks, y, n_lams=n_lams, mu=1)
    assert found.weights.shape == (n_lams, n_kernels)
    assert (np.diff(found.weights.sum(axis=1)) <= 1e-6).all()
    assert (np.diff(found.objectives) > 0).all()
    assert found.duality_gaps.max() < 1e-6


def test_bad_input_names_the_cause():
    Ks, y = planted_stack(20, 2, 2)
    for params in ({"n_lams": 0}, {"lam_ratios": [1]}, {"mu": 2}, {"impostors": "few"}):
        with pytest.raises(ValueError, match=f"{next(iter(params))} must"):
            lmmk_path(Ks, y, **params)
    with pytest.raises(ValueError, match="No lam helps"):
        lmmk_path(np.ones_like(Ks), y)


@pytest.mark.filterwarnings("ignore:Keeping the weights")
@quick
@given(st.integers(0, 999), st.integers(1, 10), st.sampled_from([0, 0.1, 0.8]))
def test_max_kernels_keeps_some_of_the_free_fits_kernels(seed, n, ratio):
    Ks, y = planted_stack(36, 10, 3, seed=seed)
    lam = ratio * LMMK(n_rounds=1).fit(Ks, y).lam_max_
    free, limited = (LMMK(lam=lam, max_kernels=most).fit(Ks, y) for most in (None, n))
    assert 1 <= np.count_nonzero(limited.weights_) <= n
    assert not limited.weights_[free.weights_ == 0].any()
    if np.count_nonzero(free.weights_) <= n:
        np.testing.assert_array_equal(limited.weights_, free.weights_)


def test_max_kernels_prefers_a_kernel_that_adds_to_one_that_repeats():
    """Four classes need one of the clean, alike columns 0 and 1, and the noisier column 2."""
    rng = np.random.default_rng(0)
    y = np.arange(120) % 4
    X = np.c_[y % 2, y % 2, y // 2, 0 * y] + rng.normal(size=(120, 4)) * [0.15, 0.15, 0.25, 1]
    Ks = np.exp(-((X[:, None] - X) ** 2))
    for units in (1, [3, 3, 0.3, 1]):
        kept = np.flatnonzero(LMMK(lam=0, max_kernels=2).fit(Ks * units, y).weights_)
        assert kept.tolist() in ([0, 2], [1, 2])


def test_a_kernel_is_left_even_if_the_heaviest_is_not_worth_its_price():
    Ks, y = planted_stack(60, 4, 3)
    Ks[:, :, 2] = 0.99 + 0.01 * np.eye(60)  # every sample is equally far from every other
    rounds = run_rounds(
        first_problem(Samples(Ks, y), 3, 0.5, 0, "all").at_ratio(0.999), 1, solver.solve
    )
    gains = rounds.problem.gains
    rounds.solutions[0].weights[gains.argmin()] = 100
    left = pruning.prune(rounds, 1, solver.solve).solutions[-1].weights
    assert np.flatnonzero(left).tolist() == [gains.argmax()]
