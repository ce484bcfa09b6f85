"""The tuned solver against cvxpy, HiGHS, nested loops and optima derived by hand."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from reproduce.benchmarks.planted import planted_stack
from reproduce.kernels import FeatureKernels
from reproduce.lmmk import reference, solver
from reproduce.lmmk.problem import Samples
from reproduce.lmmk.rounds import first_problem
from reproduce.lmmk.simplex import minimise_hinges


def problem_of(Ks, y, k=3, mu=0.5, lam=1.0, impostors="all"):
    return first_problem(Samples(Ks, y), k, mu, lam, impostors)


def by_loops(Ks, y, k, impostors):
    """Σ D_ij and the rows a_t, straight from the paper's definitions."""
    n = len(y)

    def D(i, j):
        return Ks[i, i] + Ks[j, j] - 2 * Ks[i, j]

    pull, rows = 0, []
    for i in range(n):
        order = sorted((j for j in range(n) if j != i), key=lambda j: D(i, j).sum())
        others = [j for j in order if y[j] != y[i]]
        for j in [j for j in order if y[j] == y[i]][:k]:
            pull = pull + D(i, j)
            rows += [D(i, other) - D(i, j) for other in others[: n if impostors == "all" else k]]
    return pull, np.array(rows)


def by_highs(problem):
    A = problem.rows(problem.triples())
    return -linprog(-np.ones(len(A)), A_ub=A.T, b_ub=problem.cost, bounds=(0, problem.mu)).fun


@pytest.mark.parametrize(("impostors", "mu"), [("all", 0.5), ("nearest", 0.95)])
def test_objective_is_the_papers_with_unequal_diagonals(impostors, mu):
    Ks, y = planted_stack(33, 5, 3)
    norms = np.random.default_rng(0).uniform(0.8, 1.25, (33, 1, 5))
    Ks = Ks * norms * norms.transpose(1, 0, 2)
    pull, A = by_loops(Ks, y, 2, impostors)
    problem = problem_of(Ks, y, 2, mu, 0.1, impostors)
    found = solver.solve(problem)
    beta = found.weights
    assert beta.any()
    expected = (1 - mu) * pull @ beta + mu * np.maximum(1 - A @ beta, 0).sum() + 0.1 * beta.sum()
    assert found.objective == pytest.approx(expected, rel=1e-12)
    assert problem.n_triples == len(A)
    assert problem.lam_max == pytest.approx((mu * A.sum(axis=0) - (1 - mu) * pull).max())


@pytest.mark.parametrize("solve", [solver.solve, reference.solve])
def test_four_points_on_a_line(solve):
    """Classes {0, 1} and {3, 4} under a linear kernel, with a second, constant kernel.

    Each target is at squared distance 1, so the rows are 3, 3, 8, 8, 8, 8, 15, 15 and, at μ = 1/2
    and λ = 2, c = 4. Past β = 1/8 only the two 3s are violated, and the slope is 4 - 3 > 0; before
    it the slope is 4 - 19. So β = 1/8, and the objective is 4/8 + (1 - 3/8) = 9/8.
    """
    x = np.array([0.0, 1, 3, 4])
    Ks = np.stack([np.outer(x, x), np.ones((4, 4))], axis=-1)
    problem = problem_of(Ks, np.array([0, 0, 1, 1]), k=1, lam=2)
    found = solve(problem)
    assert problem.lam_max == 68 / 2 - 2
    assert found.weights[0] == pytest.approx(1 / 8)
    assert found.weights[1] == 0
    assert found.objective == pytest.approx(9 / 8)


@pytest.mark.parametrize(
    ("shape", "impostors", "mu"),
    [((40, 30, 4), "all", 0.5), ((24, 70, 3), "all", 0.7), ((60, 12, 3), "nearest", 0.9)],
)
def test_both_solvers_find_the_same_optimum_and_zeros(shape, impostors, mu):
    problem = problem_of(*planted_stack(*shape), mu=mu, impostors=impostors)
    tuned, literal = solver.solve(problem), reference.solve(problem)
    assert 0 < np.count_nonzero(tuned.weights) < shape[1]
    assert tuned.objective == pytest.approx(literal.objective, rel=1e-6)
    np.testing.assert_array_equal(tuned.weights == 0, literal.weights == 0)
    assert tuned.gap <= 1e-9
    assert literal.gap <= 1e-6


@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**31),
    n=st.integers(6, 32),
    n_kernels=st.integers(1, 45),
    n_classes=st.integers(2, 5),
    k=st.integers(1, 4),
    mu=st.sampled_from([0.1, 0.5, 0.9, 1.0]),
    ratio=st.sampled_from([0, 0.01, 0.3, 0.999]),
    impostors=st.sampled_from(["all", "nearest"]),
    discrete=st.booleans(),
)
def test_random_problems_agree_with_cvxpy(
    seed, n, n_kernels, n_classes, k, mu, ratio, impostors, discrete
):
    rng = np.random.default_rng(seed)
    y = np.unique(rng.integers(n_classes, size=n), return_inverse=True)[1]
    X = rng.normal(size=(n, n_kernels)) + y[:, None] * rng.exponential(size=n_kernels)
    assume(y.any())
    Ks = FeatureKernels().fit_transform(np.round(X / 2) if discrete else X)
    problem = problem_of(Ks, y, k, mu, 0, impostors)
    assume(problem.lam_max > 1e-9)
    problem = replace(problem, lam=ratio * problem.lam_max)
    tuned, literal = solver.solve(problem), reference.solve(problem)
    assert tuned.weights.any()
    assert tuned.objective == pytest.approx(literal.objective, rel=1e-6, abs=1e-6)
    assert tuned.lower_bound <= literal.objective * (1 + 1e-9) + 1e-9
    assert tuned.gap <= 3e-7


@pytest.mark.parametrize("discrete", [False, True])
def test_sampling_reaches_the_optimum_of_all_triples(discrete):
    """Far more triples than one model holds; if discrete, thousands are exactly on the margin."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(130, 4))
    y = (X[:, 0] + X[:, 1] + rng.normal(size=130) > 0).astype(int)
    problem = problem_of(FeatureKernels().fit_transform(X > 0 if discrete else X), y)
    assert problem.n_triples > 20_000
    cold, warm = solver.solve(problem), solver.solve(problem, np.array([9.0, 0, 0, 5]))
    expected = by_highs(problem)
    for found in (cold, warm):
        assert found.objective == pytest.approx(expected, rel=1e-8)
        assert found.lower_bound == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["heavy tails", "one rounded column"])
@pytest.mark.parametrize(("mu", "lam"), [(1, 1), (0.5, 0)])
def test_awkward_columns_are_solved_too(kind, mu, lam, seed):
    """Rows of wildly different sizes mislead the sample; a few distinct rows leave it no step."""
    rng = np.random.default_rng(seed)
    y = np.arange(110) % 2
    X = rng.normal(size=(110, 12)) + y[:, None] * rng.exponential(size=12) * 10 ** (seed % 2)
    X = np.exp(np.clip(2 * X, -20, 20)) if kind == "heavy tails" else np.round(X[:, :1] / 2)
    problem = problem_of(FeatureKernels().fit_transform(X), y, mu=mu, lam=lam)
    found = solver.solve(problem)
    slack = np.maximum(1 - problem.rows(problem.triples()) @ found.weights, 0).sum()
    assert found.objective == pytest.approx(problem.cost @ found.weights + mu * slack, abs=1e-6)
    assert found.gap <= 3e-7


def test_an_unfinished_solve_has_an_honest_gap(monkeypatch):
    problem = problem_of(*planted_stack(150, 6, 5))
    optimum = solver.solve(problem).objective
    monkeypatch.setattr(solver, "_MAX_STEPS", 1)
    early = solver.solve(problem)
    assert early.lower_bound < optimum < early.objective
    assert early.gap > 1e-4


def test_lam_max_is_where_the_weights_vanish():
    problem = problem_of(*planted_stack(24, 4, 3))
    at_zero = problem.mu * problem.n_triples
    assert by_highs(replace(problem, lam=1.001 * problem.lam_max)) == pytest.approx(at_zero)
    assert by_highs(replace(problem, lam=0.999 * problem.lam_max)) < at_zero - 1e-3


def test_units_and_order_of_kernels_do_not_change_the_optimum():
    Ks, y = planted_stack(60, 8, 3)
    problem = problem_of(Ks, y, lam=0)
    units = 10.0 ** np.arange(-8, 8, 2)
    other = problem_of((Ks * units)[:, :, ::-1], y, lam=0)
    near = other.samples.distance_sums(problem.targets).sum(axis=0)
    other = replace(other, targets=problem.targets, pull=near)
    first, second = solver.solve(problem), solver.solve(other)
    assert second.objective == pytest.approx(first.objective, rel=1e-9)
    np.testing.assert_allclose(second.weights[::-1] * units, first.weights, rtol=1e-7)


@given(seed=st.integers(0, 2**31), n_columns=st.integers(1, 50), warm=st.booleans())
def test_simplex_against_highs(seed, n_columns, warm):
    rng = np.random.default_rng(seed)
    A, b = rng.normal(0.2, 1, (120, n_columns)), rng.uniform(0.5, 1.5, 120)
    g, w = rng.uniform(0.1, 20, n_columns), rng.exponential(size=120)
    vertex = minimise_hinges(g, A, b, w, warm * rng.exponential(size=n_columns))
    expected = -linprog(-b, A_ub=A.T, b_ub=g, bounds=np.c_[0 * w, w]).fun
    assert g @ vertex.x + w @ np.maximum(b - A @ vertex.x, 0) == pytest.approx(expected)
    assert b @ vertex.alpha == pytest.approx(expected)


@pytest.mark.parametrize("n_kernels", [5, 70])
@pytest.mark.parametrize("impostors", ["all", "nearest"])
def test_class_weights_agree_with_cvxpy(n_kernels, impostors):
    samples = Samples(*planted_stack(24, n_kernels, 3), np.array([3, 1, 0.4]))
    problem = first_problem(samples, 2, 0.9, 0.1, impostors)
    tuned = solver.solve(problem)
    assert tuned.weights.any()
    assert tuned.objective == pytest.approx(reference.solve(problem).objective, rel=1e-6)
    assert tuned.gap <= 3e-7
    assert solver.solve_roughly(problem).objective == pytest.approx(tuned.objective, rel=0.02)
