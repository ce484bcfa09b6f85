"""LMKL and GS-MKL, whose kernel weights vary from sample to sample.

Both gate the kernels with η = softmax(G V), where a row of G describes a sample, and minimise the
SVM's value on the kernel Σ_m η[i, m] K_m[i, j] η[j, m] over V. That problem is not convex.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_random_state

from reproduce.baselines.base import Grid, in_memory, uniform
from reproduce.baselines.descent import Objective, Point, Result
from reproduce.baselines.passes import gated_kernel
from reproduce.baselines.svm import SVM_GRID, SVMBaseline
from reproduce.baselines.wrapper import SVMProblem
from reproduce.core.stack import Array, Stack, combine
from reproduce.core.svm import column_blocks
from reproduce.core.validation import check_number

_ANCHORS = 512
_BACKTRACKS = 8


def gated_value(problem: SVMProblem, inputs: Array, V: Array) -> Point:
    """The SVM's value, and its gradient in V, with the gates softmax(inputs @ V)."""
    gates = softmax(inputs @ V, axis=1)
    duals = problem.solve(gated_kernel(problem.Ks, gates, dtype=np.float32))
    forms = problem.forms(duals, gates)
    by_logit = gates * forms.sum(axis=1, keepdims=True) - forms
    return Point(V, duals.total() - forms.sum() / 2, inputs.T @ by_logit, duals)


def _shrunk(objective: Objective, shrinkage: float) -> Objective:
    """The objective times 1 + shrinkage × the mean square of V."""

    def shrunk(V: Array) -> Point:
        point, factor = objective(V), 1 + shrinkage * np.mean(V**2)
        gradient = factor * point.gradient + point.value * 2 * shrinkage * V / V.size
        return point._replace(value=factor * point.value, gradient=gradient)

    return shrunk


def _descend(objective: Objective, start: Array, tol: float, max_iter: int) -> Result:
    """Gradient descent, until the gains shrink, to less than the share ``tol`` of the value."""
    point, length, last_gain = objective(start), 1.0, 0.0
    for n_iter in range(1, max_iter + 1):
        direction = -point.gradient / (np.linalg.norm(point.gradient, axis=1).max() or 1)
        slope = np.vdot(point.gradient, direction)
        for _ in range(_BACKTRACKS):
            trial = objective(point.weights + length * direction)
            gain = point.value - trial.value
            if gain >= -0.1 * length * slope:
                break
            length /= 3
        if gain <= min(tol * abs(point.value), last_gain):
            return Result(trial if gain > 0 else point, n_iter, True)
        point, length, last_gain = trial, 2 * length, gain
    return Result(point, max_iter, False)


def _to_anchors(Ks: Stack, anchors: Array) -> Array:
    blocks = column_blocks(Ks, anchors)
    return np.concatenate([combine(block, uniform(Ks.shape[2])) for _, block in blocks])


def _principal_axes(Ks: Stack, anchors: Array) -> tuple[Array, Array, Array]:
    """Nyström's PCA of the average kernel: the anchors, the axes, and the samples' coordinates."""
    K = _to_anchors(Ks, anchors)
    values, vectors = eigh(K[anchors])
    kept = np.flatnonzero(values > 1e-6 * max(values[-1], 0))[::-1]
    axes = vectors[:, kept] / np.sqrt(values[kept]) if len(kept) else vectors[:, :1]
    return anchors, axes, K @ axes


class _Localized(SVMBaseline):
    """The gate sees a sample's coordinates in the space of the average kernel."""

    tol: float
    max_iter: int
    random_state: Any
    shrinkage: float = 0.0  # LMKL has none

    def kernel_weights(self, Ks: Any) -> Array:
        """Each sample's gates, of shape (n_samples, n_kernels). Rows sum to 1."""
        return self._gates(self._check_predict(Ks))

    def _learn_inputs(self, coordinates: Array, labels: Array, rng: Any) -> None:
        raise NotImplementedError

    def _inputs(self, coordinates: Array) -> Array:
        raise NotImplementedError

    def _start(self, shape: tuple[int, int], rng: Any) -> Array:
        return np.zeros(shape)

    def _gates(self, Ks: Stack) -> Array:
        coordinates = _to_anchors(Ks, self.anchors_) @ self.axes_
        return softmax(self._inputs(coordinates) @ self.gate_coef_, axis=1)

    def _prepare(self, Ks: Stack, labels: Array) -> tuple[Array, Array]:
        """The training samples' gate inputs, and the first V."""
        rng = check_random_state(self.random_state)
        anchors = np.sort(rng.permutation(len(labels))[:_ANCHORS])
        found = self._once(("axes", self.random_state), lambda: _principal_axes(Ks, anchors))
        self.anchors_, self.axes_, coordinates = found
        self._learn_inputs(coordinates, labels, rng)
        inputs = self._inputs(coordinates)
        return inputs, self._start((inputs.shape[1], Ks.shape[2]), rng)

    def _train(self, Ks: Stack, labels: Array, inputs: Array, start: Array) -> bool:
        """Descend from ``start``; return whether C limited any SVM on the way."""
        problem = SVMProblem(Ks, labels, self._prices(labels), self.tol)
        objective = _shrunk(partial(gated_value, problem, inputs), self.shrinkage)
        (point, self.n_iter_, self.converged_), bounded = self._learnt(
            lambda: (_descend(objective, start, self.tol, self.max_iter), problem.bounded)
        )
        self.gate_coef_, self.objective_ = point.weights, float(point.value)
        gates, final = softmax(inputs @ self.gate_coef_, axis=1), problem.machine(point.solution)
        if self.multi_class != "ovo":
            final = self._classifier(gated_kernel(Ks, gates), labels)
        self._keep(final)
        self.weights_, self.support_gates_ = gates.mean(axis=0), gates[self.support_]
        return bounded or final.reaches(problem.C)

    def _fit(self, Ks: Stack, labels: Array) -> None:
        Ks = in_memory(Ks)
        self._train(Ks, labels, *self._prepare(Ks, labels))

    def _path(self, Ks: Stack, labels: Array, Ks_new: Stack) -> Iterator[Array]:
        prepared, binding = self._prepare(Ks, labels), True
        for _ in self._walk():
            if binding:
                binding = self._train(Ks, labels, *prepared)
                scores = self._scores(Ks_new)
            yield scores

    def _scores(self, Ks: Stack) -> Array:
        machine, gates = self._machine(), self._gates(Ks)
        return np.concatenate(
            [
                machine.scores(gated_kernel(block, self.support_gates_, gates[rows]))
                for rows, block in column_blocks(Ks, machine.support)
            ]
        )


class LMKL(_Localized):
    """LMKL (Gönen and Alpaydın, 2008): a softmax gate, linear in the sample.

    The original gates on the raw features. A stack has none, so the gate reads the leading
    principal components of the average kernel, standardised.

    Parameters
    ----------
    C
        The price of a margin violation.
    n_components
        Principal components that the gate reads.
    tol
        The relative fall in the objective below which to stop.
    max_iter
        The most gradient steps.
    random_state
        Seeds the first gate, and the samples from which the components are found.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    multi_class
        The final SVMs: ``"ovo"`` for each pair of classes, ``"ovr"`` for each against the rest.

    Attributes
    ----------
    weights_ : ndarray of shape (n_kernels,)
        The training samples' mean gates; :meth:`kernel_weights` gives each sample's own.
    """

    grid: ClassVar[Grid] = SVM_GRID

    def __init__(
        self,
        C: float = 10.0,
        n_components: int = 20,
        tol: float = 1e-3,
        max_iter: int = 200,
        random_state: Any = None,
        class_weight: Any = None,
        multi_class: str = "ovo",
    ) -> None:
        self.C = C
        self.n_components = n_components
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.class_weight = class_weight
        self.multi_class = multi_class

    def _learn_inputs(self, coordinates: Array, labels: Array, rng: Any) -> None:
        self.axes_ = self.axes_[:, : self.n_components]
        leading = coordinates[:, : self.n_components]
        spread = leading.std(axis=0)
        self.centre_ = leading.mean(axis=0)
        self.spread_ = np.where(spread > 1e-9 * np.abs(leading).max(), spread, 1)

    def _inputs(self, coordinates: Array) -> Array:
        standard = (coordinates[:, : len(self.centre_)] - self.centre_) / self.spread_
        return np.column_stack([standard, np.ones(len(standard))])

    def _start(self, shape: tuple[int, int], rng: Any) -> Array:
        return rng.uniform(-0.01, 0.01, shape)


class GSMKL(_Localized):
    """GS-MKL (Yang, Tian, Duan, Huang and Gao, 2012): kernel weights for each group of samples.

    k-means splits each class into groups, once, before training. Every sample, old or new, then
    joins the group with the nearest centre in any class, so that no label reaches the gate.

    Parameters
    ----------
    C
        The price of a margin violation.
    n_groups
        The most groups in a class.
    tol
        The relative fall in the objective below which to stop.
    max_iter
        The most gradient steps.
    random_state
        Seeds the grouping.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    multi_class
        The final SVMs: ``"ovo"`` for each pair of classes, ``"ovr"`` for each against the rest.
    shrinkage
        Holds the gates near equal weights: the SVM's value is multiplied by 1 + ``shrinkage`` ×
        the mean square of their logits. At 0 each group ends on one kernel, which overfits.

    Attributes
    ----------
    weights_ : ndarray of shape (n_kernels,)
        The training samples' mean gates; :meth:`kernel_weights` gives each sample's own.
    """

    grid: ClassVar[Grid] = {"shrinkage": (100.0, 30.0, 1.0), "n_groups": (1, 2, 4), **SVM_GRID}

    def __init__(
        self,
        C: float = 10.0,
        n_groups: int = 2,
        tol: float = 1e-3,
        max_iter: int = 200,
        random_state: Any = None,
        class_weight: Any = None,
        multi_class: str = "ovo",
        shrinkage: float = 0.0,
    ) -> None:
        self.C = C
        self.n_groups = n_groups
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.class_weight = class_weight
        self.multi_class = multi_class
        self.shrinkage = shrinkage

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("shrinkage", self.shrinkage, 0)

    def _learn_inputs(self, coordinates: Array, labels: Array, rng: Any) -> None:
        def centres(members: Array) -> Array:
            rounded = np.round(members / (np.abs(members).max() or 1), 6)
            n_groups = min(self.n_groups, len(set(map(tuple, rounded.tolist()))))
            return KMeans(n_groups, random_state=rng).fit(members).cluster_centers_

        classes = (coordinates[labels == label] for label in range(labels.max() + 1))
        key = "centres", self.n_groups, self.random_state
        self.centres_ = self._once(key, lambda: np.concatenate(list(map(centres, classes))))

    def _inputs(self, coordinates: Array) -> Array:
        nearest = pairwise_distances_argmin(coordinates, self.centres_)
        return (nearest[:, None] == np.arange(len(self.centres_))).astype(np.float64)
