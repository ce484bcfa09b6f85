"""What every baseline shares: the input checks, a tuning grid and the decision rule."""

import math
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from reproduce.core.estimator import StackClassifier, class_weights
from reproduce.core.neighbors import n_voters, sharpness, vote, without_selves
from reproduce.core.scoring import unweighted
from reproduce.core.stack import Array, LazyStack, Stack, row_blocks, substack
from reproduce.core.validation import check_choice, check_number

Grid = dict[str, tuple[Any, ...]]
T = TypeVar("T")

_MEMORY_BYTES = 2**31

_POSITIVE: dict[str, Any] = {"low": 0, "above": True}
_COUNT: dict[str, Any] = {"low": 1, "integer": True}


class Baseline(StackClassifier):
    """A classifier over kernel stacks that knows its own tuning grid.

    The last parameter of ``grid`` is its *path*: values in order of cost, along which a method can
    reuse its work. A subclass implements ``_fit`` and ``_scores`` on checked input.
    """

    grid: ClassVar[Grid]
    weights_: Array
    class_weight: Any = None  # for a subclass that has no such parameter
    _shared: dict[Hashable, Any] | None = None  # in a search, by all the models of one fold
    _ranges: ClassVar[dict[str, dict[str, Any]]] = {
        **dict.fromkeys(("C", "tol", "sigma", "gamma", "ridge"), _POSITIVE),
        **dict.fromkeys(("max_iter", "epochs", "n_neighbors", "n_groups", "n_components"), _COUNT),
    }

    def fit(self, Ks: Any, y: Any) -> Self:
        """Learn from a stack of shape (n_train, n_train, n_kernels) and labels of any type."""
        self._check_parameters()
        Ks, labels = self._check_fit(Ks, y)
        self._fit(Ks, labels)
        self._calibrate(Ks)
        self._warn_of_flaws()
        return self

    def predict(self, Ks: Any) -> Array:
        """The labels of new samples, from a stack of shape (n_samples, n_train, n_kernels)."""
        best = self._scores(self._check_predict(Ks)).argmax(axis=1)
        return self.classes_[best]

    def _check_parameters(self) -> None:
        if not isinstance(self.class_weight, Mapping):
            check_choice("class_weight", self.class_weight, (None, "balanced"))
        for name, value in self.get_params().items():
            if name in self._ranges:
                check_number(name, value, **self._ranges[name])

    def _class_weights(self, labels: Array) -> Array:
        """How much a sample of each class counts."""
        named = isinstance(self.class_weight, Mapping)
        classes = self.classes_ if named else np.arange(labels.max() + 1)
        return class_weights(self.class_weight, classes, labels)

    def _fit(self, Ks: Stack, labels: Array) -> None:
        raise NotImplementedError

    def _scores(self, Ks: Stack) -> Array:
        """Scores of shape (n_samples, n_classes); the largest of a row is the prediction."""
        raise NotImplementedError

    def _calibrate(self, Ks: Stack) -> None:
        """Prepare the probabilities, if the method has any. A search needs none."""

    def _condense(self, Ks: Stack) -> Stack:
        """A stack that cross-validates to the same result as ``Ks``, at less cost if possible."""
        return in_memory(Ks)

    def _path(self, Ks: Stack, labels: Array, Ks_new: Stack) -> Iterator[Array]:
        """Train at each value of the path in turn, and yield the scores of ``Ks_new``."""
        for _ in self._walk():
            self._fit(Ks, labels)
            yield self._scores(Ks_new)

    def _once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """``compute()``, which a search calls once on each fold for all points with this key."""
        shared = {} if self._shared is None else self._shared
        if key not in shared:
            shared[key] = compute()
        return shared[key]

    def _walk(self) -> Iterator[None]:
        """Set the path's parameter to each of its values in turn."""
        name, values = list(self.grid.items())[-1]
        for value in values:
            setattr(self, name, value)
            yield

    def _warn_of_flaws(self) -> None:
        name = type(self).__name__
        if not getattr(self, "converged_", True):
            message = f"{name} stopped before it converged. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        if not self.weights_.any():
            message = (
                f"{name} gave every kernel a weight of 0, so it predicts one class for all "
                "samples. Weaken its penalty."
            )
            warnings.warn(message, stacklevel=3)


class MarginBaseline(Baseline):
    """A baseline whose scores are those of a large-margin classifier."""

    def decision_function(self, Ks: Any) -> Array:
        """A score for each sample and class; with two classes, the second's lead over the first."""
        scores = self._scores(self._check_predict(Ks))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


class VotingBaseline(Baseline):
    """A baseline whose scores are the votes of nearest neighbours."""

    n_neighbors: int
    labels_: Array

    def _calibrate(self, Ks: Stack) -> None:
        def own_votes(probes: Array) -> Array:
            distances = self._distances(substack(Ks, probes, np.arange(len(Ks))))
            return self._vote(without_selves(distances, probes))

        self._sharpness = sharpness(own_votes, self.labels_, self._class_weights(self.labels_))

    def predict_proba(self, Ks: Any) -> Array:
        """Each class's share of the vote. Class weights move only :meth:`predict`."""
        votes = self._scores(self._check_predict(Ks))
        return unweighted(votes**self._sharpness, self._class_weights(self.labels_))

    def _distances(self, Ks: Stack) -> Array:
        """Squared distances to the training samples, up to a constant in each row."""
        raise NotImplementedError

    def _n_voters(self, class_weight: Array) -> int:
        return n_voters(self.n_neighbors, self.labels_, class_weight)

    def _vote(self, distances: Array) -> Array:
        weights = self._class_weights(self.labels_)
        return vote(distances, self.labels_, len(weights), self._n_voters(weights), weights)

    def _scores(self, Ks: Stack) -> Array:
        return np.concatenate([self._vote(self._distances(block)) for _, block in row_blocks(Ks)])


def fits_in_memory(n_bytes: float) -> bool:
    """Whether a solver may keep this much, to be quicker."""
    return n_bytes <= _MEMORY_BYTES


def in_memory(Ks: Stack) -> Stack:
    """The stack in the quickest form that takes at most 2 GB, for solvers that read it often."""
    if not isinstance(Ks, LazyStack):
        return Ks
    fits = fits_in_memory(math.prod(Ks.shape) * Ks.dtype.itemsize)
    return np.asarray(Ks) if fits else Ks.quickened(_MEMORY_BYTES)


def uniform(n_kernels: int) -> Array:
    """Equal weights that sum to 1."""
    return np.full(n_kernels, 1 / n_kernels)
