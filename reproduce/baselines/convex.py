"""Five solvers of convex MKL, which minimise the SVM's value J over the kernel weights.

Can-MKL, SimpleMKL and Lasso-MKL solve the same problem, on the simplex, by different routes.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from reproduce.baselines.base import Grid, uniform
from reproduce.baselines.descent import (
    Point,
    Result,
    minimise,
    prune,
    simplex_bound,
    spectral_descent,
)
from reproduce.baselines.svm import SVM_GRID
from reproduce.baselines.wrapper import SVMProblem, Wrapper
from reproduce.core.stack import Array
from reproduce.core.validation import check_choice, check_number


class _SimplexMKL(Wrapper):
    def __init__(
        self,
        C: float = 10.0,
        tol: float = 0.01,
        max_iter: int = 500,
        class_weight: Any = None,
        multi_class: str = "ovo",
    ) -> None:
        self.C = C
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.multi_class = multi_class


class CanonicalMKL(_SimplexMKL):
    """Can-MKL: the problem of Bach, Lanckriet and Jordan (2004), solved by cutting planes.

    Each SVM gives a plane below J. The next weights minimise the upper envelope of the planes, a
    linear program whose value bounds the optimum. The authors' own solver is a form of SMO.

    Parameters
    ----------
    C
        The price of a margin violation.
    tol
        The relative duality gap at which to stop.
    max_iter
        The most planes.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    multi_class
        The final SVMs: ``"ovo"`` for each pair of classes, ``"ovr"`` for each against the rest.
    """

    def _minimise(self, problem: SVMProblem, start: Array | None) -> Result:
        n_kernels = problem.Ks.shape[2]
        envelope = _Envelope(n_kernels)

        def points() -> Iterator[Point]:
            weights: Array | None = uniform(n_kernels) if start is None else start
            while weights is not None:
                point = problem(weights)
                weights = envelope.cut(point.solution.total() + point.gradient, point.value)
                yield point

        return minimise(points(), lambda _: envelope.floor, self.tol, self.max_iter)


class _Envelope:
    """The least value on the simplex of the highest of some planes, by a linear program.

    Its variables are the weights and that value. Each solve starts from the last one's basis.
    """

    def __init__(self, n_kernels: int) -> None:
        import highspy  # the GPU command runs without it

        self.floor, self._unit = -np.inf, 0.0
        self._columns = np.arange(n_kernels + 1)
        self._program = program = highspy.Highs()
        program.setOptionValue("output_flag", False)
        lowest = np.append(np.zeros(n_kernels), -np.inf)
        program.addVars(n_kernels + 1, lowest, np.full(n_kernels + 1, np.inf))
        program.changeColCost(n_kernels, 1)
        program.addRow(1, 1, n_kernels, self._columns[:-1], np.ones(n_kernels))

    def cut(self, plane: Array, size: float) -> Array | None:
        """Add a plane, by its values at the vertices. Return the best weights, if any are found."""
        self._unit, program = self._unit or abs(size), self._program
        row = np.append(plane / self._unit, -1)
        program.addRow(-np.inf, 0, len(row), self._columns, row)
        program.run()
        if program.getModelStatus().name != "kOptimal":
            return None
        *weights, floor = program.getSolution().col_value
        self.floor = floor * self._unit
        kept = np.maximum(weights, 0)
        return kept / kept.sum()


class SimpleMKL(_SimplexMKL):
    """SimpleMKL (Rakotomamonjy, Bach, Canu and Grandvalet, 2008): reduced gradient descent.

    Parameters
    ----------
    C
        The price of a margin violation.
    tol
        The relative duality gap at which to stop.
    max_iter
        The most descent directions.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    multi_class
        The final SVMs: ``"ovo"`` for each pair of classes, ``"ovr"`` for each against the rest.
    """

    def _minimise(self, problem: SVMProblem, start: Array | None) -> Result:
        start = uniform(problem.Ks.shape[2]) if start is None else start
        return minimise(_reduced_gradient(problem, start), simplex_bound, self.tol, self.max_iter)


def _reduced_gradient(problem: SVMProblem, start: Array) -> Iterator[Point]:
    point = problem(start)
    while True:
        yield point
        before = point.value
        direction = point.gradient[point.weights.argmax()] - point.gradient
        # Go from face to face of the simplex while J falls, then search the last stretch.
        while True:
            direction[(point.weights == 0) & (direction < 0)] = 0
            direction[point.weights.argmax()] -= direction.sum()
            falling = np.flatnonzero(direction < 0)
            if not len(falling) or not point.gradient @ direction < 0:
                break
            lengths = -point.weights[falling] / direction[falling]
            weights = np.maximum(point.weights + lengths.min() * direction, 0)
            weights[falling[lengths.argmin()]] = 0
            edge = problem(weights / weights.sum())
            if edge.value >= point.value:
                point = _line_search(problem, point, edge)
                break
            point = edge
        if point.value >= before:
            return


def _line_search(problem: SVMProblem, near: Point, far: Point) -> Point:
    """A point between two at which J is lower than at ``near`` and nearly level, if one exists."""
    direction = far.weights - near.weights
    best, first_slope = near, near.gradient @ direction
    for _ in range(20):
        down, up = near.gradient @ direction, far.gradient @ direction
        share = np.clip(down / (down - up), 0.1, 0.9) if up > 0 else 0.5
        middle = problem((1 - share) * near.weights + share * far.weights)
        slope = middle.gradient @ direction
        best = middle if middle.value < best.value else best
        if best is middle and abs(slope) <= 0.3 * abs(first_slope):
            break
        near, far = (middle, far) if slope < 0 else (near, middle)
    return best


def _norm(values: Array, order: float) -> float:
    """The norm of a non-negative vector, without overflow at large orders."""
    top = values.max()
    return top * float(np.linalg.norm(values / top, order)) if top > 0 else 0.0


def _alternate(problem: SVMProblem, start: Array | None, p: float) -> Iterator[Point]:
    """Alternate between the SVM and the best weights, of p-norm 1, for its ‖w_m‖."""
    weights = uniform(problem.Ks.shape[2])
    if start is not None:
        weights = 0.02 * weights + start  # a weight of 0 would never recover
    while weights.any():
        point = problem(weights / _norm(weights, p))
        yield point
        norms = point.weights * np.sqrt(np.maximum(-2 * point.gradient, 0))
        weights = norms ** (2 / (p + 1))


class LassoMKL(_SimplexMKL):
    """Lasso-MKL (Xu, Jin, Yang, King and Lyu, 2010): MKL as a group lasso.

    The weights have a closed form given the SVM. They approach 0 without reaching it, so at the
    end small, shrinking weights are set to 0 if that does not raise the objective.

    Parameters
    ----------
    C
        The price of a margin violation.
    tol
        The relative duality gap at which to stop.
    max_iter
        The most updates of the weights.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    multi_class
        The final SVMs: ``"ovo"`` for each pair of classes, ``"ovr"`` for each against the rest.
    """

    def _minimise(self, problem: SVMProblem, start: Array | None) -> Result:
        result = minimise(_alternate(problem, start, 1), simplex_bound, self.tol, self.max_iter)
        return result._replace(point=prune(problem, result.point))


class LpMKL(Wrapper):
    """Lp-MKL (Kloft, Brefeld, Sonnenburg and Zien, 2011): dense weights of p-norm 1.

    Parameters
    ----------
    C
        The price of a margin violation.
    p
        Above 1. As it grows, the kernel tends to the plain sum.
    tol
        The relative duality gap at which to stop.
    max_iter
        The most updates of the weights.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    multi_class
        The final SVMs: ``"ovo"`` for each pair of classes, ``"ovr"`` for each against the rest.
    """

    grid: ClassVar[Grid] = {"p": (8.0, 4.0, 2.0, 4 / 3), **SVM_GRID}

    def __init__(
        self,
        C: float = 10.0,
        p: float = 2.0,
        tol: float = 0.01,
        max_iter: int = 500,
        class_weight: Any = None,
        multi_class: str = "ovo",
    ) -> None:
        self.C = C
        self.p = p
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.multi_class = multi_class

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("p", self.p, 1, above=True)

    def _minimise(self, problem: SVMProblem, start: Array | None) -> Result:
        def dual(point: Point) -> float:
            halves = np.maximum(-point.gradient, 0)
            return point.solution.total() - _norm(halves, self.p / (self.p - 1))

        return minimise(_alternate(problem, start, self.p), dual, self.tol, self.max_iter)


class SPGGMKL(Wrapper):
    """SPG-GMKL (Jain, Vishwanathan and Varma, 2012): spectral projected gradient.

    Minimises J(d) + r(d) over weights d ≥ 0, whose sum is free.

    Parameters
    ----------
    C
        The price of a margin violation.
    penalty
        ``"l2"`` for r = σ ‖d‖² / 2, or ``"l1"`` for r = σ Σ d.
    sigma
        The penalty's weight σ. It trades off exactly against C, so the grid leaves it at 1.
    tol
        The relative duality gap at which to stop.
    max_iter
        The most gradient steps.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    multi_class
        The final SVMs: ``"ovo"`` for each pair of classes, ``"ovr"`` for each against the rest.
    """

    grid: ClassVar[Grid] = {"penalty": ("l2", "l1"), **SVM_GRID}

    def __init__(
        self,
        C: float = 10.0,
        penalty: str = "l2",
        sigma: float = 1.0,
        tol: float = 0.01,
        max_iter: int = 500,
        class_weight: Any = None,
        multi_class: str = "ovo",
    ) -> None:
        self.C = C
        self.penalty = penalty
        self.sigma = sigma
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.multi_class = multi_class

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("penalty", self.penalty, ("l1", "l2"))

    def _penalty(self, weights: Array) -> tuple[float, Array]:
        if self.penalty == "l1":
            return self.sigma * weights.sum(), np.full_like(weights, self.sigma)
        return self.sigma * float(weights @ weights) / 2, self.sigma * weights

    def _minimise(self, problem: SVMProblem, start: Array | None) -> Result:
        def objective(weights: Array) -> Point:
            point = problem(weights)
            value, gradient = self._penalty(weights)
            return point._replace(value=point.value + value, gradient=point.gradient + gradient)

        def dual(point: Point) -> float:
            halves = np.maximum(self._penalty(point.weights)[1] - point.gradient, 0)
            if self.penalty == "l2":
                return point.solution.total() - halves @ halves / (2 * self.sigma)
            # Shrink the dual variables until every aᵀ K_m a / 2 is at most σ.
            return point.solution.total() * np.sqrt(self.sigma / max(halves.max(), self.sigma))

        start = uniform(problem.Ks.shape[2]) if start is None else start
        points = spectral_descent(objective, start, lambda weights: np.maximum(weights, 0))
        return minimise(points, dual, self.tol, self.max_iter)
