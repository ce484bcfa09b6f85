"""Backward elimination of a table's columns under LMMK's smoothed program, with no kernel stack.

Only the pairs of samples that are in a triple are computed, and only for a working set of kernels.
A kernel joins that set when the gradient, which is taken over all kernels, says that it would help.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from reproduce.core.stack import Array
from reproduce.kernels.columns import ColumnKernels
from reproduce.lmmk.newton import Triples, minimise_smoothed, smoothed_loss

_PAIRS = 24_000  # past this, each sample gets a random sample of its impostors
_FEWEST_IMPOSTORS = 8
_MOST_TARGETS = 30  # of those drawn at random
_WORKING_SET = 512  # kernels
_MAX_PASSES = 4  # over all kernels, to renew the working set
_GROWTH = 1.4  # of a class's parts, for each column that counts
_ENTRIES = 2**22  # of a block of distances
_SCREENED = 2**22  # cells of a sparse matrix that are written out in full
_WIDTH = 2.0  # of the smoothed hinge; a sharper one selects slightly worse


class Step(NamedTuple):
    """The kernels that are left, in ascending order; all kernels' weights; and a ranking.

    That lists the kernels that took part, from the best to the first that was dropped.
    """

    kept: Array
    weights: Array
    order: Array


def sizes_up_to(most: int) -> list[int]:
    """The numbers of kernels at which elimination stops, each about a fifth below the last."""
    sizes = [1]
    while sizes[-1] < most:
        sizes.append(min(sizes[-1] + max(sizes[-1] // 4, 1), most))
    return sizes[::-1]


class Program:
    """Eq. 7 on encoded rows. By default ``lam`` is ``lam_ratio`` times λ_max under equal weights.

    With ``local`` a sample's targets are its nearest, as in LMMK, which shows columns that act
    together. Otherwise they are drawn at random from its class, which shows weak shifts between
    overlapping classes, and does not flatter a column of few values.

    Of a large sparse Z only the kernels that best tell the classes apart on their own take part,
    though at least ``n_wanted``.
    """

    def __init__(
        self,
        kernels: ColumnKernels,
        Z: Any,
        labels: Array,
        class_weight: Array,
        *,
        n_neighbors: int,
        mu: float,
        lam_ratio: float,
        seed: int,
        local: bool = True,
        n_wanted: int = 1,
        lam: float | None = None,
    ) -> None:
        self.n_given = len(kernels.kernel_names_)
        self.screened = np.arange(self.n_given)
        if sparse.issparse(Z):
            room = _SCREENED * self.n_given // (Z.shape[0] * Z.shape[1])
            merits = np.bincount(kernels.kernel_of_, _between_classes(Z, labels))
            self.screened = _best(merits, max(room, n_wanted))
            kernels, columns = kernels.take(self.screened)
            Z = Z[:, columns].toarray()
        self.kernels, self.Z, self.labels = kernels, Z, labels
        self.n_neighbors, self.mu, self.local = n_neighbors, mu, local
        self.sample_weight = class_weight[labels]
        self.n_kernels = len(kernels.kernel_names_)
        self.rng = np.random.default_rng(seed)
        self._choose_impostors()
        self._pair_with(self._nearest(np.ones(self.n_kernels)) if local else self._classmates())
        self.gains = -self._gradient(np.zeros(self.pairs.shape[1], dtype=np.float32))
        self.lam = lam_ratio * max(float(self.gains.max()), 0.0) if lam is None else lam

    def _choose_impostors(self) -> None:
        n = len(self.labels)
        n_foreign = n - np.bincount(self.labels)[self.labels]
        n_drawn = min(max(_PAIRS // n, _FEWEST_IMPOSTORS), n_foreign.max())
        impostors = np.empty((n, n_drawn), dtype=int)
        for label in np.unique(self.labels):
            own = self.labels == label
            # Dealt out in turn, so that all are used equally often.
            others = self.rng.permutation(np.flatnonzero(~own))
            impostors[own] = np.resize(others, (own.sum(), n_drawn))
        drawn = np.arange(n_drawn) < n_foreign[:, None]
        inclusion_probability = np.minimum(n_drawn / n_foreign, 1)
        weight = (self.mu * self.sample_weight / inclusion_probability)[:, None] * drawn
        self.prices = (weight * self.sample_weight[impostors]).astype(np.float32)
        own = np.arange(n)[:, None]
        codes = np.maximum(own, impostors) * n + np.minimum(own, impostors)
        distinct, self.far = np.unique(codes, return_inverse=True)
        self.far_pairs = np.array(np.divmod(distinct, n))

    def _classmates(self) -> Array:
        """For each sample, about as many others of its class as it has impostors."""
        targets = np.full((len(self.labels), min(self.far.shape[1], _MOST_TARGETS)), -1)
        for label in np.unique(self.labels):
            members = self.rng.permutation(np.flatnonzero(self.labels == label))
            for slot in range(min(targets.shape[1], len(members) - 1)):
                targets[members, slot] = np.roll(members, slot + 1)
        return targets

    def _nearest(self, weights: Array) -> Array:
        """Each sample's nearest of its own class under these weights, padded with -1.

        Under a few columns a large class has neighbours at almost no distance, whether the columns
        are informative or not. So a class is split at random into parts, and targets are sought
        within a part. The more columns share the weight, the larger the parts.
        """
        dimension = weights.sum() ** 2 / (weights @ weights)  # the participation ratio
        most = min((self.n_neighbors + 1) * _GROWTH ** min(dimension, 50), np.sqrt(_ENTRIES))
        targets = np.full((len(self.labels), min(self.n_neighbors, len(self.labels))), -1)
        for label in np.unique(self.labels):
            members = self.rng.permutation(np.flatnonzero(self.labels == label))
            for part in np.array_split(members, max(round(len(members) / most), 1)):
                similarity = self.kernels.combined(self.Z[part], self.Z[part], weights)
                np.fill_diagonal(similarity, -np.inf)
                k = min(self.n_neighbors, len(part) - 1)
                targets[part, :k] = part[_smallest(-similarity, k)]
        return targets

    def _pair_with(self, targets: Array) -> None:
        anchors, slots = np.nonzero(targets >= 0)
        self.pairs = np.c_[self.far_pairs, [anchors, targets[anchors, slots]]]
        near = np.full(targets.shape, -1)
        near[anchors, slots] = np.arange(self.far_pairs.shape[1], self.pairs.shape[1])
        self.triples = Triples(near, self.far, self.prices)
        self.pull = np.zeros(self.pairs.shape[1], dtype=np.float32)
        self.pull[near[anchors, slots]] = (1 - self.mu) * self.sample_weight[anchors]

    def _distances(self, kept: Array, pairs: Array | slice = slice(None)) -> Array:
        """Eq. 9 for these kernels, of shape (n_pairs, len(kept))."""
        first, second = self.pairs[:, pairs]
        values = self.kernels.between(self.Z, first, second, kept)
        return np.multiply(np.subtract(1, values, out=values), 2, out=values)

    def _gradient(self, distances: Array) -> Array:
        """The objective's gradient in every kernel's weight, leaving out λ."""
        factors = smoothed_loss(distances, *self.triples, _WIDTH)[1] + self.pull
        pairs, every = np.flatnonzero(factors), np.arange(self.n_kernels)
        gradient = np.zeros(self.n_kernels)
        for part in np.array_split(pairs, 1 + len(pairs) * self.Z.shape[1] // _ENTRIES):
            gradient += factors[part] @ self._distances(every, part)
        return gradient

    def _solve(self, kept: Array, weights: Array) -> tuple[Array, Array, Array]:
        """New weights on the kept kernels, the pairs' distances, and each kernel's merit.

        A kernel's merit is its weight in units of its mean distance between classes, or if it has
        none, the negative of its gradient.
        """
        D = self._distances(kept)
        cost = (self.pull @ D).astype(float) + self.lam
        x = minimise_smoothed(D, self.triples, cost, weights[kept], [_WIDTH])
        distances = D @ x.astype(np.float32)
        gradient = cost + smoothed_loss(distances, *self.triples, _WIDTH)[1] @ D
        scale = D[: self.far_pairs.shape[1]].mean(axis=0)
        weights, merits = np.zeros(self.n_kernels), np.full(self.n_kernels, -np.inf)
        weights[kept] = x
        idle = np.where(scale > 0, -gradient.clip(min=0), -np.finfo(float).max)
        merits[kept] = np.where(x > 0, x * scale, idle)
        return weights, distances, merits

    def _solve_all(self, n_wanted: int) -> tuple[Array, Array]:
        """Weights and merits under all kernels, by renewing the idle part of the working set."""
        size = max(_WORKING_SET, 2 * n_wanted)
        kept, weights = _best(self.gains, size), np.zeros(self.n_kernels)
        for _ in range(_MAX_PASSES):
            weights, distances, merits = self._solve(kept, weights)
            if len(kept) == self.n_kernels:
                break
            gains = -self._gradient(distances) - self.lam
            if np.delete(gains, kept).max() <= 0:
                break
            heaviest = _best(merits, min(int(np.count_nonzero(weights)), 3 * size // 4))
            gains[heaviest] = np.inf
            kept = _best(gains, size)
        return weights, merits

    def eliminate(self, sizes: Sequence[int]) -> Iterator[Step]:
        """The best kernels at each of these descending sizes."""
        weights, merits = self._solve_all(sizes[0])
        on_the_way = [size for size in sizes_up_to(2 * _WORKING_SET) if size > sizes[0]]
        order = np.argsort(-self.gains, kind="stable")
        for size in [*on_the_way, *sizes]:
            kept, order = _best(merits, size), order[np.argsort(-merits[order], kind="stable")]
            if size < np.count_nonzero(weights):
                weights = np.bincount(kept, weights[kept], self.n_kernels)
                if self.local:
                    self._pair_with(self._nearest(weights))
                weights, _, merits = self._solve(kept, weights)
            if size <= sizes[0]:
                every = np.bincount(self.screened, weights, self.n_given)
                yield Step(self.screened[kept], every, self.screened[order])


def _between_classes(Z: Any, labels: Array) -> Array:
    """Each sparse column's sum of squares between the classes."""
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    sums = sparse.csr_array(members @ Z)
    return 1 / np.bincount(labels).clip(min=1) @ sums**2 - sums.sum(axis=0) ** 2 / len(labels)


def _smallest(values: Array, k: int) -> Array:
    """The positions of each row's k smallest. Ties go to the lower position.

    Columns of few levels tie often, and ``np.argpartition`` leaves ties to the processor.
    """
    next_one = np.partition(values, k, axis=1)[:, [k]]
    side = (values > next_one).astype(np.int8) - (values < next_one)
    return np.argsort(side, axis=1, kind="stable")[:, :k]


def _best(merits: Array, n: int) -> Array:
    """The positions of the n largest, in ascending order."""
    return np.sort(np.argsort(-merits, kind="stable")[:n])
