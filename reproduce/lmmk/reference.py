"""Eq. 7 written out for cvxpy: slow, but easy to check against the paper."""

import cvxpy as cp
import numpy as np

from reproduce.core.stack import Array
from reproduce.lmmk.problem import Problem, Solution


def solve(problem: Problem, start: Array | None = None) -> Solution:
    """Minimise Eq. 7 over all triples at once with cvxpy's default solver; ``start`` is unused."""
    K, mu, lam = problem.samples.Ks, problem.mu, problem.lam

    def D(i: Array, j: Array) -> Array:  # Eq. 9, before the weights are applied
        return K[i, i].astype(np.float64) + K[j, j] - 2.0 * K[i, j]

    anchor, slot = np.nonzero(problem.targets >= 0)
    pairs = D(anchor, problem.targets[anchor, slot])
    i, target, impostor = problem.triples().T
    A = D(i, impostor) - D(i, target)
    w = problem.samples.sample_weight  # all 1, unless the classes are weighted

    beta = cp.Variable(K.shape[2])
    xi = cp.Variable(len(A))
    pull = (1 - mu) * (w[anchor] @ pairs) @ beta
    push = mu * (w[i] * w[impostor]) @ xi
    sparsity = lam * cp.sum(beta)
    margin, beta_sign = A @ beta >= 1 - xi, beta >= 0
    program = cp.Problem(cp.Minimize(pull + push + sparsity), [margin, xi >= 0, beta_sign])
    program.solve()
    if beta.value is None:
        raise RuntimeError(f"cvxpy found no solution: {program.status}.")

    # An interior point has no exact zeros. By complementarity either a weight or its multiplier
    # vanishes at the optimum: compare the two, in units in which the kernel's scale cancels.
    scale = problem.samples.scale
    weights = np.where(beta.value * scale > beta_sign.dual_value / scale, beta.value, 0.0)
    prices = mu * w[i] * w[impostor]
    alpha = np.clip(margin.dual_value, 0, prices)
    objective = problem.cost @ weights + prices @ np.maximum(1 - A @ weights, 0)
    return Solution(weights, float(objective), problem.lower_bound(alpha.sum(), alpha @ A))
