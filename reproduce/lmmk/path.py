"""LMMK's weights for many values of λ at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator
from threadpoolctl import threadpool_limits

from reproduce.core.stack import Array
from reproduce.core.validation import check_number
from reproduce.lmmk.estimator import LMMK, check_gap
from reproduce.lmmk.problem import Problem, Solution, checked_ratios
from reproduce.lmmk.rounds import Rounds, ZeroWeightsError, first_problem, later_rounds
from reproduce.lmmk.solver import solve_together

_SMALLEST_RATIO = 1e-3

#: Each wave solves the points at this stride, expecting residuals to move this far from its starts.
_WAVES = ((10, 0.2), (2, 0.1), (1, 0.005))


@dataclass(frozen=True)
class LMMKPath:
    """What :func:`lmmk_path` returns. Each array has an entry for each λ, from the smallest up.

    Attributes
    ----------
    lams : ndarray
        λ, as :class:`LMMK` takes it.
    lam_max : float
        The smallest λ that zeroes every weight.
    weights : ndarray of shape (n_lams, n_kernels)
        β. Unselected kernels have exactly 0.
    objectives, duality_gaps : ndarray
        As in :class:`LMMK`.
    """

    lams: Array
    lam_max: float
    weights: Array
    objectives: Array
    duality_gaps: Array

    @property
    def lam_ratios(self) -> Array:
        """λ / λ_max."""
        return self.lams / self.lam_max

    @property
    def n_selected(self) -> Array:
        """How many kernels keep a weight."""
        return np.count_nonzero(self.weights, axis=1)


def lmmk_path(
    X: Any,
    y: Any,
    *,
    n_lams: int = 20,
    lam_ratios: Sequence[float] | None = None,
    n_neighbors: int = 3,
    mu: float = 0.5,
    impostors: str = "all",
    n_rounds: int = 1,
    class_weight: Any = None,
) -> LMMKPath:
    """LMMK's solutions along λ, each the optimum that :class:`LMMK` reaches with these parameters.

    Most points start from weights interpolated between their solved neighbours, and the points
    share their passes over the stack. If no λ keeps a kernel, a ValueError says why.

    Parameters
    ----------
    X, y
        A square kernel stack of shape (n, n, n_kernels), and its labels.
    n_lams : int
        The number of points, evenly spaced in log λ from λ_max / 1000 to just below λ_max.
    lam_ratios : sequence of float in [0, 1), optional
        Values of λ / λ_max to use instead.
    n_neighbors, mu, impostors, n_rounds, class_weight
        As in :class:`LMMK`, but the default is one round. All points then have the same neighbours,
        and lie on the path of one linear program.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from reproduce import lmmk_path
    >>> from reproduce.kernels import FeatureKernels
    >>> X, y = load_wine(return_X_y=True)
    >>> path = lmmk_path(FeatureKernels().fit_transform(X), y)
    >>> path.weights.shape, bool(path.n_selected[0] > path.n_selected[-1])
    ((20, 13), True)
    """
    check_number("n_lams", n_lams, 1, integer=True)
    grid = np.geomspace(_SMALLEST_RATIO, 1, n_lams, endpoint=False)
    ratios = np.array(checked_ratios(grid if lam_ratios is None else lam_ratios))
    model = LMMK(n_neighbors, mu, 0, impostors, n_rounds, class_weight=class_weight)
    samples, _ = model._checked(X, y)
    problem = first_problem(samples, n_neighbors, mu, 0, impostors)
    if problem.lam_max <= 0:
        raise ZeroWeightsError(0, problem.lam_max, mu)
    with threadpool_limits(1):  # the solver's matrices are too small to gain from more
        fits = later_rounds(_first_rounds(problem, ratios), n_rounds, solve_together)
    last = [fit.solutions[-1] for fit in fits]
    gaps = np.array([solution.gap for solution in last])
    check_gap(gaps.max(), stacklevel=2)
    return LMMKPath(
        lams=np.array([fit.problem.lam for fit in fits]),
        lam_max=problem.lam_max,
        weights=np.array([solution.weights for solution in last]),
        objectives=np.array([solution.objective for solution in last]),
        duality_gaps=gaps,
    )


def _first_rounds(problem: Problem, ratios: Array) -> list[Rounds]:
    """Solve a few points from cold, and then fill in between them."""
    problems = [problem.at_ratio(ratio) for ratio in ratios.tolist()]
    places = range(len(problems))
    solved: dict[int, Solution] = {}
    for stride, radius in _WAVES:
        wave = sorted({*places[::stride], places[-1]} - set(solved))
        starts: Any = [None] * len(wave)
        if solved and wave:
            known = sorted(solved)
            curve = PchipInterpolator(known, [solved[place].weights for place in known])
            starts = np.ascontiguousarray(curve(wave).clip(min=0))
        solutions = solve_together([problems[place] for place in wave], starts, radius)
        solved.update(zip(wave, solutions, strict=True))
    return [Rounds(problems[place], [solved[place]], None) for place in places]
