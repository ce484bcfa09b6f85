"""LMMK's outer loop (§3.1): solve, choose the neighbours again, and solve again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reproduce.core.stack import Array
from reproduce.lmmk.problem import Problem, Samples, Solution, pose

Solver = Callable[[Problem, Array | None], Solution]
BatchSolver = Callable[[list[Problem], list[Array]], list[Solution]]


class ZeroWeightsError(ValueError):
    """λ is at least ``lam_max``, so the optimum gives every kernel a weight of zero."""

    def __init__(self, lam: float, lam_max: float, mu: float) -> None:
        super().__init__(lam, lam_max, mu)
        self.lam, self.lam_max, self.mu = lam, lam_max, mu

    def __str__(self) -> str:
        remedy = "Choose a smaller lam, or let LMMKCV choose it."
        if self.lam_max <= 0:
            remedy = (
                f"No lam helps, because at mu={self.mu:g} no kernel keeps impostors far enough "
                "beyond the targets. Try a larger mu, impostors='all', or other kernels."
            )
        return (
            f"lam={self.lam:g} makes every kernel weight zero: it must be below "
            f"λ_max (lam_max) = {self.lam_max:.6g}. {remedy}"
        )


@dataclass(frozen=True)
class Rounds:
    """The last round solved, the solutions of all rounds, and the collapse that ended them."""

    problem: Problem
    solutions: list[Solution]
    collapse: ZeroWeightsError | None


def first_problem(
    samples: Samples, n_neighbors: int, mu: float, lam: float, impostors: str
) -> Problem:
    """Round 1, whose neighbours are those under equal weights."""
    return pose(samples, np.ones(samples.Ks.shape[2]), n_neighbors, mu, lam, impostors)


def run_rounds(
    problem: Problem, n_rounds: int, solve: Solver, start: Array | None = None
) -> Rounds:
    """Solve up to ``n_rounds`` rounds from ``problem``, stopping once the neighbours settle.

    A round whose optimum is β = 0 ends them, since such weights rank no neighbours. Its solution
    is kept only if it is the first.
    """
    if problem.lam >= problem.lam_max:
        value = problem.mu * problem.total_weight  # α = μ is dual feasible, and has this value too
        zero = Solution(np.zeros(len(problem.pull)), value, value)
        return Rounds(problem, [zero], ZeroWeightsError(problem.lam, problem.lam_max, problem.mu))
    first = Rounds(problem, [solve(problem, start)], None)
    return later_rounds([first], n_rounds, lambda new, starts: list(map(solve, new, starts)))[0]


def later_rounds(fits: list[Rounds], n_rounds: int, solve: BatchSolver) -> list[Rounds]:
    """Take several fits from their first round to their last, solving each round for them all."""
    fits, going = list(fits), list(range(len(fits)))
    for _ in range(n_rounds - 1):
        posed = {}
        for index in going:
            old, solutions = fits[index].problem, fits[index].solutions
            new = old.posed_again(old.samples, solutions[-1].weights)
            if _same(new.targets, old.targets) and _same(new.impostors, old.impostors):
                continue
            if new.lam >= new.lam_max:
                fits[index] = Rounds(old, solutions, ZeroWeightsError(new.lam, new.lam_max, new.mu))
            else:
                posed[index] = new
        if not (going := list(posed)):
            break
        starts = [fits[index].solutions[-1].weights for index in going]
        for index, solution in zip(going, solve(list(posed.values()), starts), strict=True):
            fits[index] = Rounds(posed[index], [*fits[index].solutions, solution], None)
    return fits


def _same(a: Array, b: Array) -> bool:
    return np.array_equal(np.sort(a, axis=1), np.sort(b, axis=1))
