"""Eq. 7 as a linear program, for one choice of targets and impostors.

With D_ij the vector of Eq. 9's distances and a_t = D_il - D_ij for the triple t = (i, j, l)::

    primal   min  c·β + μ Σ_t max(0, 1 - a_t·β),   β ≥ 0,   c = (1 - μ) Σ D_ij + λ
    dual     max  Σ_t α_t,   Aᵀα ≤ c,   0 ≤ α ≤ μ

With class weights, D_ij counts as often as sample i's weight, and a triple as often as the product
of i's and l's, as if the samples had been repeated.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reproduce.core.compiled import read_only
from reproduce.core.interrupts import slices
from reproduce.core.search import checked_grid
from reproduce.core.stack import Array, Stack, diagonal, substack
from reproduce.core.validation import check_ratio
from reproduce.lmmk import passes


class Samples:
    """A training stack with labels 0..n_classes-1, and the sums that every round can share."""

    def __init__(self, Ks: Stack, labels: Array, class_weight: Array | None = None) -> None:
        self.Ks = read_only(Ks)
        self.diagonal = np.ascontiguousarray(diagonal(self.Ks))
        self.labels = np.array(labels, dtype=np.int64)
        self.class_weight = np.ones(self.labels.max() + 1) if class_weight is None else class_weight
        self.sample_weight = self.class_weight[self.labels]
        self.everyone = np.empty((len(labels), 0), dtype=np.int64)

    def with_kernels(self, kept: Array) -> "Samples":
        """The same samples under these kernels alone."""
        return Samples(self.Ks.take(kept, axis=2), self.labels, self.class_weight)

    def subset(self, rows: Array) -> "Samples":
        """These samples alone, with the same class weights."""
        return Samples(substack(self.Ks, rows, rows), self.labels[rows], self.class_weight)

    def run(self, a_pass: Callable[..., None], *arguments: Any, n_lanes: int = 1) -> None:
        """Make one of the :mod:`passes` over the whole stack."""
        n, _, n_kernels = self.Ks.shape
        for start, stop in slices(n, n * (n_kernels + 16) * n_lanes):
            a_pass(start, stop, self.Ks, self.diagonal, *arguments)

    def nearest(self, weights: Array, k: int, *, same: bool) -> Array:
        """Each sample's k nearest of its own class, or of the others, padded with -1."""
        chosen = np.full((len(self.labels), min(int(k), len(self.labels) - 1)), -1)
        self.run(passes.nearest, self.labels, weights, same, chosen)
        return chosen

    def distance_sums(self, lists: Array, *, weighted: bool = False) -> Array:
        """Each sample's summed distance vectors to the samples in its row of ``lists``."""
        factors = self.sample_weight if weighted else np.ones(len(lists))
        sums = np.zeros(self.diagonal.shape)
        self.run(passes.distance_sums, self.labels, lists, factors, sums)
        return sums

    @cached_property
    def foreign_sums(self) -> Array:
        """Each sample's weighted sum of distance vectors to all samples of other classes."""
        return self.distance_sums(self.everyone, weighted=True)

    @cached_property
    def n_foreign(self) -> Array:
        """How many samples of other classes each sample has."""
        return len(self.labels) - np.bincount(self.labels)[self.labels]

    @cached_property
    def foreign_weight(self) -> Array:
        """The total weight of the other classes, for each sample."""
        totals = np.bincount(self.labels, self.sample_weight)
        return totals.sum() - totals[self.labels]

    @cached_property
    def scale(self) -> Array:
        """Each kernel's mean distance between classes; 1 for a kernel that has none."""
        mean = np.abs(self.foreign_sums).sum(axis=0) / self.foreign_weight.sum()
        return np.where(mean > 0, mean, 1.0)

    @cached_property
    def pair_distances(self) -> Array:
        """D_ij / ``scale`` in float32, in row i (i - 1) / 2 + j for j < i."""
        n, _, n_kernels = self.Ks.shape
        packed = np.empty((n * (n - 1) // 2, n_kernels), dtype=np.float32)
        self.run(passes.pair_distances, 1 / self.scale, packed)
        return packed


@dataclass(frozen=True)
class Problem:
    """One round's linear program. It holds no triple, only what generates them.

    ``impostors`` has no columns if every sample of another class is one. ``pull`` is Σ D_ij over
    the target pairs, and ``push`` is Σ a_t over all ``n_triples`` triples, whose weights add up to
    ``total_weight``.
    """

    samples: Samples
    targets: Array
    impostors: Array
    mu: float
    lam: float
    pull: Array
    push: Array
    n_triples: int
    total_weight: float

    @property
    def cost(self) -> Array:
        """The vector c."""
        return (1 - self.mu) * self.pull + self.lam

    @property
    def gains(self) -> Array:
        """What each kernel's first unit of weight takes off the objective, before λ is paid."""
        return self.mu * self.push - (1 - self.mu) * self.pull

    @property
    def lam_max(self) -> float:
        """β = 0 is optimal exactly when λ is at least this."""
        return float(np.max(self.gains))

    def at_ratio(self, ratio: float) -> "Problem":
        """The same program with λ at this share of λ_max."""
        return replace(self, lam=ratio * max(self.lam_max, 0.0))

    def posed_again(self, samples: Samples, weights: Array) -> "Problem":
        """The program with the same parameters, and neighbours chosen under these weights."""
        impostors = "nearest" if self.impostors.size else "all"
        return pose(samples, weights, self.targets.shape[1], self.mu, self.lam, impostors)

    def triples(self) -> Array:
        """Every (i, j, l), of shape (n_triples, 3). For reference solvers: it can be huge."""
        labels = self.samples.labels
        blocks = []
        for i, own in enumerate(self.targets):
            listed = self.impostors[i]
            others = listed[listed >= 0] if len(listed) else np.flatnonzero(labels != labels[i])
            grid = np.meshgrid([i], own[own >= 0], others, indexing="ij")
            blocks.append(np.stack(grid, axis=-1).reshape(-1, 3))
        return np.concatenate(blocks)

    def rows(self, triples: Array) -> Array:
        """The rows a_t of these triples."""
        rows = np.zeros((len(triples), len(self.pull)))
        passes.triple_rows(self.samples.Ks, self.samples.diagonal, triples, rows)
        return rows

    def triple_weights(self, triples: Array) -> Array:
        """How often each of these triples counts."""
        return self.samples.sample_weight[triples[:, ::2]].prod(axis=1)

    def lower_bound(self, alpha_sum: float, row_sum: Array) -> float:
        """The dual objective of an α in [0, μ], given Σ α and Aᵀα, shrunk until Aᵀα ≤ c."""
        rounding = 1e-11 * max(alpha_sum, self.mu) * self.samples.scale
        over = row_sum > self.cost + rounding
        return float(alpha_sum * np.min(self.cost[over] / row_sum[over], initial=1.0))


@dataclass(frozen=True)
class Solution:
    """Weights, their objective on the full problem, and a dual objective that bounds it."""

    weights: Array
    objective: float
    lower_bound: float

    @property
    def gap(self) -> float:
        """The duality gap, relative to the objective, or to 1 if that is larger."""
        return max(self.objective - self.lower_bound, 0.0) / max(self.objective, 1.0)


def checked_ratios(lam_ratios: Any) -> list[float]:
    """Values of λ / λ_max in [0, 1), in ascending order."""
    ratios = checked_grid("lam_ratios", lam_ratios, 0, 1)
    check_ratio("lam_ratios", ratios[-1])
    return ratios


def pose(
    samples: Samples, weights: Array, n_neighbors: int, mu: float, lam: float, impostors: str
) -> Problem:
    """Choose targets and impostors under ``weights``, and state their linear program."""
    targets = samples.nearest(weights, n_neighbors, same=True)
    sample_weight = samples.sample_weight
    if impostors == "all":
        listed, far, n_far = samples.everyone, samples.foreign_sums, samples.n_foreign
        far_weight = samples.foreign_weight
    else:
        listed = samples.nearest(weights, n_neighbors, same=False)
        far, n_far = samples.distance_sums(listed, weighted=True), (listed >= 0).sum(axis=1)
        far_weight = (sample_weight[listed] * (listed >= 0)).sum(axis=1)
    near, n_near = samples.distance_sums(targets, weighted=True), (targets >= 0).sum(axis=1)
    if not n_near.any():
        raise ValueError("Every class has one member, so no sample has a target neighbour.")
    pull = near.sum(axis=0)
    near_weight = sample_weight * n_near  # a target is of its sample's class
    push = near_weight @ far - far_weight @ near
    counts = int(n_near @ n_far), float(near_weight @ far_weight)
    return Problem(samples, targets, listed, float(mu), float(lam), pull.clip(min=0), push, *counts)
