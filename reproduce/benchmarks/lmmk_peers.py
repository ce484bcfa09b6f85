"""Other implementations of LMMK's program and of the alignment kernel, to race and to check."""

import warnings
from importlib.util import find_spec

import numpy as np
from scipy.optimize import linprog

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.lmmk.problem import Problem


def highs_objective(problem: Problem, presolve: bool) -> float:
    """The optimum by HiGHS on the full dual, which has few rows."""
    A = problem.rows(problem.triples())
    options = {"presolve": presolve}
    result = linprog(-np.ones(len(A)), A.T, problem.cost, bounds=(0, problem.mu), options=options)
    if not result.success:
        raise RuntimeError(f"HiGHS failed: {result.message}")
    return -result.fun


def tslearn_alignment(A: Array, B: Array, sigma: float) -> Array:
    """tslearn's normalised alignment kernel for each channel. It overflows on long series."""
    if not find_spec("tslearn"):
        raise InputError("This benchmark needs tslearn, from the `test` extra.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about optional packages that are not needed here
        from tslearn.metrics import cdist_gak

    channels = range(A.shape[1])
    return np.stack([cdist_gak(A[:, m, :, None], B[:, m, :, None], sigma) for m in channels], -1)


def log_space_alignment(x: Array, y: Array, sigma: float, band: int = 0) -> float:
    """log of the normalised alignment kernel of two single channels, in plain NumPy."""
    width = band + abs(len(x) - len(y)) if band else np.inf

    def log_alignment(x: Array, y: Array) -> float:
        # Anti-diagonal d of the table holds T[i, d - i] at position i.
        older, old = np.full((2, len(x) + 1), -np.inf)
        older[0] = 0
        for d in range(2, len(x) + len(y) + 1):
            i = np.arange(max(1, d - len(y)), min(len(x), d - 1) + 1)
            i = i[np.abs(2 * i - d) < width]
            log_g = -((x[i - 1] - y[d - i - 1]) ** 2) / (2 * sigma**2)
            log_g += np.log1p(-np.abs(2 * i - d) / width)
            new = np.full(len(x) + 1, -np.inf)
            paths = np.logaddexp(np.logaddexp(old[i], old[i - 1]), older[i - 1])
            new[i] = log_g - np.log(2 - np.exp(log_g)) + paths
            older, old = old, new
        return old[-1]

    return log_alignment(x, y) - (log_alignment(x, x) + log_alignment(y, y)) / 2
