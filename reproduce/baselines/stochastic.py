"""OBSCURE and UFO-MKL: stochastic solvers of multiclass MKL in the primal, without a bias."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d

from reproduce.baselines.base import Grid, MarginBaseline, fits_in_memory, in_memory
from reproduce.core.stack import Array, Stack, combine, diagonal, row_blocks
from reproduce.core.validation import check_number

_C_GRID = (0.01, 0.1, 1.0, 10.0, 100.0, 1e3, 1e4)


class _Dual(NamedTuple):
    """The arrays that :mod:`reproduce.baselines.visits` describes."""

    coef: Array
    partial: Array
    squares: Array


class _Epoch(NamedTuple):
    """After an epoch: its mean loss, and the model, which scores ``Ks @ weights @ coef.T``."""

    loss: float
    weights: Array
    coef: Array
    online: bool = False


class _Stochastic(MarginBaseline):
    C: float
    epochs: int
    random_state: Any

    def fit(self, Ks: Any, y: Any, eval_set: tuple[Any, Any] | None = None) -> Self:
        """Learn from a stack of shape (n_train, n_train, n_kernels) and labels of any type.

        ``eval_set``, a stack of other samples and their labels, is scored after every epoch for
        ``history_``. It has no effect on the model.
        """
        self._check_parameters()
        Ks, labels = self._check_fit(Ks, y)
        if eval_set is not None:
            eval_set = in_memory(self._check_predict(eval_set[0])), column_or_1d(eval_set[1])
            check_consistent_length(*eval_set)
        self._fit(Ks, labels, eval_set)
        self._warn_of_flaws()
        return self

    def _epochs(self, Ks: Stack, labels: Array, dual: _Dual, sweep: Callable) -> Iterator[_Epoch]:
        """Train. ``sweep(loop, *arguments)`` runs a compiled loop over all samples, shuffled."""
        raise NotImplementedError

    def _trained_on(self, Ks: Stack) -> Stack:
        """The stack, or the sum of its kernels if the method gives them all one weight."""
        return in_memory(Ks)

    def _fit(self, Ks: Stack, labels: Array, eval_set: tuple[Stack, Array] | None = None) -> None:
        n_train, _, n_kernels = Ks.shape
        Ks, n_classes = self._trained_on(Ks), labels.max() + 1
        partial = np.zeros((1 if n_classes == 2 else n_classes, *Ks.shape[1:]))
        dual = _Dual(np.zeros((n_classes, n_train)), partial, np.zeros(Ks.shape[2]))
        rng = check_random_state(self.random_state)
        chances = self._class_weights(labels)[labels]
        ready: set[Callable] = set()
        start = time.perf_counter()

        def sweep(loop: Callable, *arguments: Any) -> float:
            nonlocal start
            if self.class_weight is None:
                order = rng.permutation(n_train)
            else:  # visits in proportion to the weights give the weighted loss's gradient
                order = rng.choice(n_train, n_train, p=chances / chances.sum())
            rest = (labels, tuple(dual), *arguments)
            if loop not in ready:  # compile it, off the clock
                before = time.perf_counter()
                _visit(loop, Ks, order[:0], rest)
                start += time.perf_counter() - before
                ready.add(loop)
            return _visit(loop, Ks, order, rest) / n_train

        history = []
        for epoch in self._epochs(Ks, labels, dual, sweep):
            entry = {"seconds": time.perf_counter() - start, "loss": epoch.loss}
            entry["online"] = epoch.online
            if eval_set is not None:
                self._keep(epoch, n_kernels)
                predicted = self.classes_[self._scores(eval_set[0]).argmax(axis=1)]
                entry["eval_accuracy"] = np.mean(predicted == eval_set[1])
            history.append(entry)
            start = time.perf_counter()
        self._keep(epoch, n_kernels)
        self.history_ = {name: np.array([entry[name] for entry in history]) for name in history[0]}

    def _keep(self, epoch: _Epoch, n_kernels: int) -> None:
        weights = np.broadcast_to(epoch.weights, n_kernels)
        total = weights.sum()
        self.weights_ = weights / (total or 1)
        self.dual_coef_ = epoch.coef * total

    def _scores(self, Ks: Stack) -> Array:
        coef = self.dual_coef_.T
        if 20 * np.count_nonzero(coef) < coef.size:  # with many classes, a sample has few rivals
            coef = sparse.csr_array(coef)
        return np.concatenate([combine(block, self.weights_) @ coef for _, block in row_blocks(Ks)])


def _visit(loop: Callable, Ks: Stack, order: Array, rest: tuple) -> float:
    """The loop's summed loss. A lazy stack computes only the rows of samples that have one."""
    from reproduce.core.compiled import read_only

    if isinstance(Ks, np.ndarray) and Ks.flags.c_contiguous:
        return loop(read_only(Ks), order, order, *rest)
    no_rows, place = read_only(np.empty((0, *Ks.shape[1:]), Ks.dtype)), np.zeros(1, order.dtype)
    total = loop(no_rows, place[:0], order[:0], *rest)
    for sample in order[:, None]:
        loss = loop(no_rows, place, sample, *rest)
        total += loop(read_only(Ks[sample]), place, sample, *rest) if math.isnan(loss) else loss
    return total


class OBSCURE(_Stochastic):
    """OBSCURE (Orabona, Jie and Caputo, 2010): an online stage, then a stochastic batch stage.

    Minimises (λ/2) (Σ_m ‖w_m‖^p)^(2/p) plus the mean multiclass hinge loss, with
    λ = 1 / (C n_train). The online stage gives a starting point and a bound on the optimum's norm.

    Parameters
    ----------
    C
        The price of a margin violation.
    p
        In (1, 2]. Near 1 few kernels carry the weight; at 2 all weigh the same.
    epochs
        Passes of the batch stage. The method has no stopping rule, so it makes them all.
    online_epochs
        The most passes of the online stage, which ends early after one without a loss.
    random_state
        Seeds the order of the samples.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.

    Attributes
    ----------
    history_ : dict of arrays, one entry for each epoch
        ``seconds`` (without compilation and evaluation), ``loss``, ``online`` (the stage) and,
        given an ``eval_set``, ``eval_accuracy`` from 0 to 1.
    """

    grid: ClassVar[Grid] = {"p": (2.0, 1.25, 1.05), "C": _C_GRID}

    def __init__(
        self,
        C: float = 10.0,
        p: float = 1.25,
        epochs: int = 200,
        online_epochs: int = 5,
        random_state: Any = None,
        class_weight: Any = None,
    ) -> None:
        self.C = C
        self.p = p
        self.epochs = epochs
        self.online_epochs = online_epochs
        self.random_state = random_state
        self.class_weight = class_weight

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("p", self.p, 1, 2, above=True)
        check_number("online_epochs", self.online_epochs, 0, integer=True)

    def _trained_on(self, Ks: Stack) -> Stack:
        if self.p == 2 and fits_in_memory(8 * len(Ks) ** 2):
            return self._once("sum", lambda: combine(Ks, np.ones(Ks.shape[2]))[:, :, None])
        return in_memory(Ks)

    def _epochs(self, Ks: Stack, labels: Array, dual: _Dual, sweep: Callable) -> Iterator[_Epoch]:
        from reproduce.baselines import visits

        q, lam = float(self.p / (self.p - 1)), float(1 / (self.C * len(labels)))
        weights = np.zeros(Ks.shape[2])
        # The norm of a loss's subgradient, at most: √2 M^(1/q) for kernels with a unit diagonal.
        reach = np.sqrt(2) * max(visits.link(row, q, 0.0, weights) for row in diagonal(Ks)) or 1.0
        norm = visits.link(dual.squares, q, 0.0, weights)
        for _ in range(self.online_epochs):
            loss = sweep(visits.obscure_online, q, 2 / reach**2)
            norm = visits.link(dual.squares, q, 0.0, weights)
            yield _Epoch(loss, weights / q, dual.coef, online=True)
            if loss == 0:
                break

        # The optimum's penalty exceeds neither the objective here nor that at 0, which is 1.
        scores = dual.partial @ weights / q
        losses = _hinge(np.vstack([scores, -scores]) if len(scores) == 1 else scores, labels)
        loss = np.average(losses, weights=self._class_weights(labels)[labels])
        objective = lam / 2 * (norm / q) ** 2 + float(loss)
        radius = np.sqrt(2 * min(objective, 1) / lam)
        clock = np.array([0.0, 0.0, 1.0])
        for _ in range(self.epochs):
            loss = sweep(visits.obscure_batch, clock, q, lam, radius, reach)
            visits.link(dual.squares, q, 0.0, weights)
            yield _Epoch(loss, weights * clock[2] / q, dual.coef)


def _hinge(scores: Array, labels: Array) -> Array:
    """Each sample's multiclass hinge loss, from scores of shape (n_classes, n)."""
    own = np.arange(len(scores))[:, None] == labels
    return (scores + ~own).max(axis=0) - scores[labels, np.arange(len(labels))]


class UFOMKL(_Stochastic):
    """UFO-MKL (Orabona and Jie, 2011): OBSCURE's penalty plus a group lasso, by dual averaging.

    Minimises (λ/2) (Σ_m ‖w_m‖^p)^(2/p) + α Σ_m ‖w_m‖ plus the mean multiclass hinge loss, with
    λ = 1 / (C n_train) and p conjugate to q = max(2, 2 ln n_kernels).

    Parameters
    ----------
    C
        The price of a margin violation.
    alpha
        The weight of the group lasso. Larger values give more kernels a weight of exactly 0.
    epochs
        Passes over the samples. The method has no stopping rule, so it makes them all.
    random_state
        Seeds the order of the samples.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.

    Attributes
    ----------
    history_ : dict of arrays
        As for :class:`OBSCURE`.
    """

    grid: ClassVar[Grid] = {"alpha": (1e-2, 1e-3, 1e-4), "C": _C_GRID}

    def __init__(
        self,
        C: float = 10.0,
        alpha: float = 1e-3,
        epochs: int = 200,
        random_state: Any = None,
        class_weight: Any = None,
    ) -> None:
        self.C = C
        self.alpha = alpha
        self.epochs = epochs
        self.random_state = random_state
        self.class_weight = class_weight

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("alpha", self.alpha, 0)

    def _epochs(self, Ks: Stack, labels: Array, dual: _Dual, sweep: Callable) -> Iterator[_Epoch]:
        from reproduce.baselines import visits

        q, lam = max(2.0, 2 * np.log(Ks.shape[2])), float(1 / (self.C * len(labels)))
        weights, clock = np.zeros(Ks.shape[2]), np.zeros(1)
        for _ in range(self.epochs):
            loss = sweep(visits.ufo, clock, q, lam, float(self.alpha))
            visits.link(dual.squares, q, self.alpha * clock[0], weights)
            yield _Epoch(loss, weights / (lam * clock[0]), dual.coef)
