"""How often LMMK selects each kernel over resamples: stability selection."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length, check_random_state
from threadpoolctl import threadpool_limits

from reproduce.core.folds import stratified_folds, stratified_sample
from reproduce.core.interrupts import in_threads
from reproduce.core.related import group_codes, related_rows, stack_as_table, unit_name
from reproduce.core.search import can_train
from reproduce.core.stack import Array
from reproduce.core.validation import check_n_jobs, check_number, check_ratio
from reproduce.lmmk.estimator import LMMK
from reproduce.lmmk.pruning import prune
from reproduce.lmmk.rounds import first_problem, run_rounds

#: The share of resamples from which a kernel counts as stable.
THRESHOLD = 0.75
#: The default λ / λ_max: large enough that noise is seldom selected beside an informative kernel.
LAM_RATIO = 0.05

_PATIENCE = 300  # draws in a row without a new half that can train, before giving up


class CannotResampleError(ValueError):
    """Half of the samples, or of the groups, is too little to train on."""


@dataclass(frozen=True)
class Stability:
    """What :func:`lmmk_stability` returns.

    Attributes
    ----------
    weights : ndarray of shape (n_resamples, n_kernels)
        β on each resample.
    """

    weights: Array

    @property
    def frequencies(self) -> Array:
        """For each kernel, the share of the resamples that selected it."""
        return np.mean(self.weights > 0, axis=0)

    def stable(self, threshold: float = THRESHOLD) -> Array:
        """The positions of the kernels whose frequency is at least ``threshold``."""
        check_number("threshold", threshold, 0, 1, above=True)
        return np.flatnonzero(self.frequencies >= threshold)

    def false_selection_bound(self, threshold: float = THRESHOLD) -> float:
        """Meinshausen and Bühlmann's bound on the expected number of stable kernels that are noise.

        It is q² / ((2 ``threshold`` - 1) M) if a resample selects q of the M kernels on average.
        It assumes that the noise kernels are interchangeable, and is loose unless q is small.
        """
        check_number("threshold", threshold, 0.5, 1, above=True)
        return float(self.frequencies.sum() ** 2 / ((2 * threshold - 1) * self.weights.shape[1]))


def lmmk_stability(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    n_resamples: int = 40,
    max_samples: int | None = None,
    lam_ratio: float = LAM_RATIO,
    max_kernels: int | None = None,
    n_neighbors: int = 3,
    mu: float = 0.5,
    impostors: str = "all",
    n_rounds: int = 3,
    n_jobs: int = 1,
    random_state: Any = 0,
    class_weight: Any = None,
) -> Stability:
    """Fit LMMK to random halves of the samples, and count how often each kernel is selected.

    The halves are stratified, and come in complementary pairs. A kernel that carries something of
    its own is selected in nearly all. Kernels that repeat each other take turns, so each can be
    rare although one of them is needed.

    The counts mean little if each half keeps most of the kernels, as it does at a small λ or when
    no kernel is informative. Raise ``lam_ratio`` or set ``max_kernels`` until it does not.

    Parameters
    ----------
    X, y
        A square kernel stack of shape (n, n, n_kernels), and its labels.
    groups : array of shape (n,), optional
        Each sample's subject, session or the like. A half is then a random half of the groups.
        By default copies of a sample stay together, and if samples that follow each other are
        alike, the groups are stretches of them. ``np.arange(n)`` takes all as independent.
    n_resamples : int
        The most halves. None is used twice, so two groups give only 2, and four give 6: too few
        to tell noise from signal.
    max_samples : int, optional
        A larger half is cut to a sample of this size, which keeps rare classes, to save time.
    lam_ratio : float in [0, 1)
        λ as a share of each half's own λ_max.
    max_kernels, n_neighbors, mu, impostors, n_rounds, class_weight
        As in :class:`LMMK`.
    n_jobs : int
        Threads, each holding a copy of one half's stack; -1 for one on each core.
    random_state : int, optional
        Seed of the halves.

    Examples
    --------
    >>> import numpy as np
    >>> from reproduce import lmmk_stability
    >>> from reproduce.kernels import FeatureKernels
    >>> X = np.random.default_rng(0).normal(size=(120, 10))
    >>> y = X[:, 2] + X[:, 7] > 0
    >>> lmmk_stability(FeatureKernels().fit_transform(X), y).stable()
    array([2, 7])
    """
    check_number("n_resamples", n_resamples, 1, integer=True)
    check_ratio("lam_ratio", lam_ratio)
    check_n_jobs(n_jobs)
    model = LMMK(n_neighbors, mu, 0, impostors, n_rounds, "auto", max_kernels, class_weight)
    whole, solve = model._checked(X, y)
    if max_samples is not None:
        check_number("max_samples", max_samples, len(model.classes_) + 1, integer=True)
    if groups is None:
        groups = related_rows(stack_as_table(whole.Ks), whole.labels).groups
    else:
        check_consistent_length(whole.labels, groups)
        groups = group_codes(groups)

    def weights(rows: Array) -> Array:
        samples = whole.subset(rows)
        problem = first_problem(samples, n_neighbors, mu, 0, impostors).at_ratio(lam_ratio)
        return prune(run_rounds(problem, n_rounds, solve), max_kernels, solve).solutions[-1].weights

    draws = random_halves(whole.labels, groups, max_samples, check_random_state(random_state))
    halves = list(islice(draws, n_resamples))
    with threadpool_limits(1):  # the solver's matrices are too small to gain from more
        found = in_threads(weights, halves, n_jobs)
    return Stability(np.array(found))


def random_halves(
    labels: Array, groups: Array | None, max_samples: int | None, rng: np.random.RandomState
) -> Iterator[Array]:
    """Different random halves on which LMMK can train, until no new one turns up."""
    seen: set[bytes] = set()
    n_failures, found = 0, False
    while n_failures < _PATIENCE:
        seed = rng.randint(2**31)
        pair = [train for train, _ in stratified_folds(labels, 2, seed, groups)]
        n_failures += 1
        for rows in pair:
            if rows.tobytes() in seen:
                continue
            seen.add(rows.tobytes())
            if max_samples is not None and len(rows) > max_samples:
                rows = rows[stratified_sample(labels[rows], max_samples, seed)]
            if can_train(labels[rows]):
                n_failures, found = 0, True
                yield rows
    if not found:
        raise CannotResampleError(
            f"There are too few {unit_name(groups)} to resample: a half must have two classes, one "
            "of them with two samples."
        )
