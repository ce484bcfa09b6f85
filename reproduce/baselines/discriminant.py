"""DLK, MKL-DR and MKL-TR: weights for a kernel discriminant analysis, then kNN in its space."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.linalg import (
    LinAlgError,
    cho_factor,
    cho_solve,
    cholesky,
    eigh,
    eigh_tridiagonal,
    lapack,
)

from reproduce.baselines.base import Grid, VotingBaseline, in_memory, uniform
from reproduce.baselines.descent import (
    Objective,
    Point,
    Result,
    minimise,
    nonnegative_quadratic,
    onto_simplex,
    prune,
    simplex_bound,
    spectral_descent,
)
from reproduce.baselines.passes import quadratic_forms, training_kernel
from reproduce.baselines.search import search_grid
from reproduce.core.search import usable_folds
from reproduce.core.stack import Array, Stack, combine, diagonal, row_blocks
from reproduce.core.validation import check_number

_NEIGHBORS = (1, 3, 5, 9)
_STEP_LENGTHS = (1, 0.5, 0.25, 0.1, 0.01)


class Classes:
    """The class structure of the training samples, applied to matrices with a row for each."""

    def __init__(self, labels: Array) -> None:
        shares = np.bincount(labels)[labels] ** -0.5
        #: Orthonormal class indicators, of shape (n_train, n_classes).
        self.basis = sparse.csr_array((shares, (np.arange(len(labels)), labels)))
        self._sums = self.basis.T.tocsr()
        self.n_dimensions = int(labels.max())

    def within(self, Y: Array) -> Array:
        """Each row less the mean of its class."""
        return Y - self.basis @ (self._sums @ Y)

    def between(self, Y: Array) -> Array:
        """Each class's mean less the overall mean, times the root of the class's size."""
        return self._sums @ (Y - Y.mean(axis=0))


def _quadratic_forms(Ks: Stack, T: Array) -> Array:
    """trace(Tᵀ K_m T) for every kernel."""
    return quadratic_forms(Ks, np.arange(len(T)), lambda run: T[run] @ T[: run.stop].T)


def _leading_eigenpairs(matrix: Array, count: int) -> tuple[Array, Array]:
    """``eigh`` for the largest eigenvalues, by MRRR: on a subset it would take slower bisection."""
    n = len(matrix)
    lwork = int(lapack.dsytrd_lwork(n, lower=True)[0])
    reflectors, *bands, tau, _ = lapack.dsytrd(matrix.T, lower=True, lwork=lwork, overwrite_a=True)
    values, V = eigh_tridiagonal(*bands, False, "i", (n - count, n - 1), lapack_driver="stemr")
    V[1:] = lapack.dormqr("L", "N", reflectors[1:, :-1], tau, V[1:], lwork=64 * (n + 65))[0]
    return values, V


def _factor(K: Array) -> Array:
    """Z with Z Zᵀ = K, without the negative part if K is indefinite."""
    try:
        return cholesky(K, lower=True, check_finite=False)
    except LinAlgError:
        values, vectors = eigh(K, driver="evd")
        return vectors * np.sqrt(np.maximum(values, 0))


def _solve_ridge(K: Array, ridge: float, targets: Array) -> Array:
    """(K + ridge I)⁻¹ targets, without the negative part of K if the sum is indefinite."""
    shifted = K.copy()
    shifted[np.diag_indices_from(K)] += ridge
    try:
        return cho_solve(cho_factor(shifted.T, overwrite_a=True, check_finite=False), targets)
    except LinAlgError:
        values, vectors = eigh(K, driver="evd")
        return vectors / (np.maximum(values, 0) + ridge) @ (vectors.T @ targets)


class _Discriminant(VotingBaseline):
    """Samples are embedded as ``Ks @ weights_ @ projection_``, and classified there by kNN."""

    tol: float
    max_iter: int

    def _learn(self, Ks: Stack, classes: Classes) -> Result:
        """The weights, with the projection as their ``solution``."""
        raise NotImplementedError

    def _on_simplex(self, objective: Objective, n_kernels: int) -> Result:
        points = spectral_descent(objective, uniform(n_kernels), onto_simplex)
        result = minimise(points, simplex_bound, self.tol, self.max_iter)
        return result._replace(point=prune(objective, result.point))

    def _fit(self, Ks: Stack, labels: Array) -> None:
        Ks = in_memory(Ks)
        point, self.n_iter_, self.converged_ = self._learn(Ks, Classes(labels))
        total = point.weights.sum()
        self.weights_, self.projection_ = point.weights / total, point.solution * total
        self.objective_ = float(abs(point.value))
        embedding = self._embed(Ks)
        self.centre_ = embedding.mean(axis=0)
        self.embedding_, self.labels_ = embedding - self.centre_, labels

    def _embed(self, Ks: Stack) -> Array:
        blocks = row_blocks(Ks)
        return np.concatenate(
            [combine(part, self.weights_) @ self.projection_ for _, part in blocks]
        )

    def _distances(self, Ks: Stack) -> Array:
        products = (self._embed(Ks) - self.centre_) @ self.embedding_.T
        return (self.embedding_**2).sum(axis=1) - 2 * products

    def _n_voters(self, class_weight: Array) -> int:
        if self.class_weight == "balanced":
            return super()._n_voters(class_weight)
        # Each class is drawn to a point here, so only a wider vote lets a heavier one win.
        return round(self.n_neighbors * class_weight.max() / class_weight.min())

    def _path(self, Ks: Stack, labels: Array, Ks_new: Stack) -> Iterator[Array]:
        self._fit(Ks, labels)
        distances = self._distances(Ks_new)
        for _ in self._walk():
            yield self._vote(distances)


class DLK(_Discriminant):
    """DLK (Ye, Ji and Chen, 2008): the kernel for regularised discriminant analysis.

    Minimises trace(Hᵀ (I + K / λ)⁻¹ H), where H codes the classes and K is a convex combination
    of the kernels, each centred and scaled to unit trace. The problem is convex. The authors use
    semidefinite and related programs; this solver is projected gradient descent.

    Parameters
    ----------
    ridge
        λ.
    n_neighbors
        Voters in the discriminant space.
    tol
        The relative duality gap at which to stop.
    max_iter
        The most gradient steps.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    """

    grid: ClassVar[Grid] = {"ridge": (0.1, 1e-2, 1e-3, 1e-4, 1e-5), "n_neighbors": _NEIGHBORS}

    def __init__(
        self,
        ridge: float = 0.01,
        n_neighbors: int = 3,
        tol: float = 0.01,
        max_iter: int = 200,
        class_weight: Any = None,
    ) -> None:
        self.ridge = ridge
        self.n_neighbors = n_neighbors
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight

    def _learn(self, Ks: Stack, classes: Classes) -> Result:
        n_train = len(Ks)
        raw = diagonal(Ks).sum(axis=0)
        traces = raw - _quadratic_forms(Ks, np.ones((n_train, 1))) / n_train
        # A constant kernel has no trace once centred, and takes no part.
        varying = traces > 100 * np.finfo(Ks.dtype).eps * np.abs(raw)
        if not varying.any():
            nothing = np.zeros((n_train, 1))
            return Result(Point(uniform(len(raw)), 0, np.zeros_like(raw), nothing), 1, True)
        scaling = np.eye(len(raw))[:, varying] / traces[varying]
        H = np.sqrt(n_train) * classes.basis.toarray()
        H -= H.mean(axis=0)

        def objective(shares: Array) -> Point:
            K = training_kernel(Ks, scaling @ shares)
            K -= K.mean(axis=0)
            K -= K.mean(axis=1, keepdims=True)
            T = _solve_ridge(K, self.ridge, H)
            T -= T.mean(axis=0)
            gradient = -self.ridge * _quadratic_forms(Ks, T) @ scaling
            return Point(shares, self.ridge * np.vdot(H, T), gradient, T)

        result = self._on_simplex(objective, varying.sum())
        return result._replace(point=result.point._replace(weights=scaling @ result.point.weights))


class MKLDR(_Discriminant):
    """MKL-DR (Lin, Liu and Fuh, 2011), with the graphs of linear discriminant analysis.

    Alternates between a projection to n_classes - 1 dimensions, from a generalised eigenproblem,
    and non-negative weights that lower the projected scatter within classes over that between them.
    The authors relax the second step to a semidefinite program; here it is a step of non-negative
    inverse iteration.

    With all directions counted alike, the two steps minimise different things, and the rounds can
    climb to a few useless kernels. Here the second step weighs the directions so that both lower
    one objective: the mean share of a direction's scatter that lies within classes.

    Parameters
    ----------
    ridge
        Added to the within-class scatter, as a multiple of the total scatter's mean eigenvalue.
    n_neighbors
        Voters in the discriminant space.
    tol
        The relative fall in the objective below which to stop.
    max_iter
        The most rounds.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    """

    grid: ClassVar[Grid] = {"ridge": (1.0, 0.1, 1e-2, 1e-3, 1e-4), "n_neighbors": _NEIGHBORS}

    def __init__(
        self,
        ridge: float = 0.01,
        n_neighbors: int = 3,
        tol: float = 1e-3,
        max_iter: int = 100,
        class_weight: Any = None,
    ) -> None:
        self.ridge = ridge
        self.n_neighbors = n_neighbors
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight

    def _learn(self, Ks: Stack, classes: Classes) -> Result:
        start = np.sqrt(uniform(Ks.shape[2]))
        ridge = self.ridge * (training_kernel(Ks, start).var(axis=0).sum() or 1)

        def project(weights: Array) -> Point:
            weights = weights / np.linalg.norm(weights)
            A, shares = fisher_directions(training_kernel(Ks, weights), classes, ridge)
            value = 1 - (1 - shares).sum() / classes.n_dimensions
            return Point(weights, value, np.empty(0), (A, shares))

        point, n_iter, converged = project(start), 0, False
        while n_iter < self.max_iter and not converged:
            n_iter, before = n_iter + 1, point.value
            if before < 1:  # otherwise the classes' means coincide
                A, shares = point.solution
                within, between = kernel_scatters(Ks, A, shares, classes, ridge)
                within += 1e-12 * np.trace(within) * np.eye(len(within))
                target = nonnegative_quadratic(within, between @ point.weights)
                trials = (project((1 - t) * point.weights + t * target) for t in _STEP_LENGTHS)
                point = next((trial for trial in trials if trial.value < before), point)
            converged = bool(before - point.value <= self.tol * before)
        return Result(point._replace(solution=point.solution[0]), n_iter, converged)


def fisher_directions(K: Array, classes: Classes, ridge: float) -> tuple[Array, Array]:
    """Regularised kernel LDA: the leading solutions of K B K a = μ (K W K + ridge I) a.

    The between-class matrix B has a rank below n_classes, so one linear solve leaves an
    eigenproblem of that size. Returns the directions, each of unit total scatter with the ridge
    included, and for each the share of that scatter that lies within classes.
    """
    residuals, means = classes.within(K), classes.between(K)
    solved = _solve_ridge(residuals.T @ residuals, ridge, means.T)
    values, vectors = eigh(means @ solved)
    values, vectors = np.maximum(values[1:], 0), vectors[:, 1:]
    kept = values > 1e-12 * max(values[-1], 1e-12)
    directions = solved @ vectors[:, kept] / np.sqrt(values * (1 + values))[kept]
    return directions, 1 / (1 + values[kept])


def kernel_scatters(
    Ks: Stack, A: Array, shares: Array, classes: Classes, ridge: float
) -> tuple[Array, Array]:
    """The scatters within and between classes of Σ_m β_m K_m A, as quadratic forms in β.

    A direction counts 1 - share in the first and share in the second. Their ratio then has the
    gradient of the summed shares, which the projection minimises, up to a positive factor.
    """
    n_train, _, n_kernels = Ks.shape
    # Each K_m is symmetric, so a block of rows takes one product for all the kernels.
    Y = sum(A[rows].T @ block.reshape(len(block), -1) for rows, block in row_blocks(Ks))
    Y = np.reshape(Y, (-1, n_train, n_kernels)).swapaxes(0, 1).reshape(n_train, -1)

    def form(deviations: Array, counts: Array) -> Array:
        rows = (deviations * np.repeat(np.sqrt(counts), n_kernels)).reshape(-1, n_kernels)
        return rows.T @ rows

    penalty = ridge * (A**2).sum(axis=0) @ (1 - shares) * np.eye(n_kernels)
    return form(classes.within(Y), 1 - shares) + penalty, form(classes.between(Y), shares)


class MKLTR(_Discriminant):
    """A reconstruction of MKL-TR (Jiang and Chung, 2014): weights for the best trace ratio.

    Maximises the scatter between classes over that within them, after an orthogonal projection of
    the combined kernel's space to n_classes - 1 dimensions. The weights lie on the simplex. The
    problem is not concave, so the result is a local maximum.

    The ratio can be highest with fewer directions, which split off one class and merge the others.
    The learnt weights are then kept, and the projection is that of Fisher's discriminant.

    Parameters
    ----------
    ridge
        Added to the within-class scatter for each dimension, in the units of the kernels. No one
        value suits most data, so ``"auto"`` takes the best of the grid in three folds: ``ridge_``.
    n_neighbors
        Voters in the discriminant space.
    tol
        The relative gain, to first order, below which to stop.
    max_iter
        The most gradient steps.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    """

    grid: ClassVar[Grid] = {"ridge": (10.0, 1.0, 0.1, 1e-2, 1e-3, 1e-4), "n_neighbors": _NEIGHBORS}
    _ranges: ClassVar = {
        key: rule for key, rule in VotingBaseline._ranges.items() if key != "ridge"
    }

    def __init__(
        self,
        ridge: float | str = "auto",
        n_neighbors: int = 3,
        tol: float = 0.01,
        max_iter: int = 200,
        class_weight: Any = None,
    ) -> None:
        self.ridge = ridge
        self.n_neighbors = n_neighbors
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight

    def _fit(self, Ks: Stack, labels: Array) -> None:
        self.ridge_: Any = self.ridge
        if self.ridge == "auto":
            folds = usable_folds(3, labels)
            model = MKLTR(tol=self.tol, max_iter=self.max_iter)
            tried = search_grid(model, Ks, labels, folds) if folds else [({"ridge": 0.1}, 0.0)]
            self.ridge_ = max(tried, key=lambda point: point[1])[0]["ridge"]
        check_number("ridge", self.ridge_, 0, above=True)
        super()._fit(Ks, labels)

    def _learn(self, Ks: Stack, classes: Classes) -> Result:
        ratio = 0.0

        def objective(weights: Array) -> Point:
            nonlocal ratio
            point = trace_ratio(Ks, classes, self.ridge_, weights, ratio, self.tol / 10)
            ratio = point.value
            return point._replace(value=-point.value, gradient=-point.gradient)

        result = self._on_simplex(objective, Ks.shape[2])
        if result.point.solution.shape[1] == classes.n_dimensions:
            return result
        K = training_kernel(Ks, result.point.weights)
        A, _ = fisher_directions(K, classes, self.ridge_ * (K.var(axis=0).sum() or 1))
        return result._replace(point=result.point._replace(solution=A))


def trace_ratio(
    Ks: Stack, classes: Classes, ridge: float, weights: Array, guess: float, tol: float
) -> Point:
    """The best ratio ρ on the kernel ``Ks @ weights``, its gradient, and the projection.

    With scatters B between and W within classes, the best directions are the leading eigenvectors
    of B - ρ W. Recomputing ρ from them is Newton's method, and converges from any ``guess``.
    """
    Z = _factor(training_kernel(Ks, weights))
    n_dimensions = classes.n_dimensions
    residuals, means = classes.within(Z), classes.between(Z)
    within, between = residuals.T @ residuals, means.T @ means
    ratio = guess
    for _ in range(100):
        guess = ratio
        values, V = _leading_eigenpairs(between - guess * within, n_dimensions)
        kept = values > 1e-12 * np.trace(between)
        values, Y = values[kept], Z @ V[:, kept]
        spread, apart = classes.within(Y), classes.between(Y)
        denominator = np.vdot(spread, spread) + ridge * n_dimensions
        ratio = np.vdot(apart, apart) / denominator
        if abs(ratio - guess) <= tol * ratio:
            break
    # By the eigenvalue equation, these coefficients give K A = Y without inverting K.
    A = (classes.basis @ apart - guess * spread) / values
    return Point(weights, ratio, _quadratic_forms(Ks, A * np.sqrt(values)) / denominator, A)
