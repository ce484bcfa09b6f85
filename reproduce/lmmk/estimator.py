"""The LMMK classifier."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from reproduce.core.estimator import StackClassifier, class_weights
from reproduce.core.neighbors import kernel_vote, n_voters, sharpness, vote, without_selves
from reproduce.core.scoring import unweighted
from reproduce.core.stack import Array, combine, substack
from reproduce.core.validation import check_choice, check_number
from reproduce.lmmk import solver
from reproduce.lmmk.problem import Problem, Samples
from reproduce.lmmk.pruning import prune
from reproduce.lmmk.rounds import Solver, first_problem, run_rounds

_ACCEPTED_GAP = 1e-6


def check_gap(gap: float, stacklevel: int) -> None:
    """Warn of a solution that is not proved optimal. ``stacklevel`` counts from the caller."""
    if gap > _ACCEPTED_GAP:
        message = f"The solver stopped at a duality gap of {gap:.1e}."
        warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel + 1)


def class_shares(labels: Array, class_weight: Array | None) -> Array:
    """The vote of all the training samples."""
    totals = np.bincount(labels, minlength=0 if class_weight is None else len(class_weight))
    totals = totals if class_weight is None else totals * class_weight
    return totals / totals.sum()


class WeightLearner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, StackClassifier):
    """A classifier whose kernel weights are LMMK's: the rounds and the fitted attributes."""

    impostors: str
    n_rounds: int
    solver: str
    max_kernels: int | None
    class_weight: Any

    def _samples(self, X: Any, y: Any) -> Samples:
        Ks, labels = self._check_fit(X, y)
        self.class_weight_ = class_weights(self.class_weight, self.classes_, labels)
        return Samples(Ks, labels, self.class_weight_)

    def _checked_solver(self, rough: bool = False) -> Solver:
        check_choice("impostors", self.impostors, ("all", "nearest"))
        check_number("n_rounds", self.n_rounds, 1, integer=True)
        check_choice("solver", self.solver, ("auto", "cvxpy"))
        if self.max_kernels is not None:
            check_number("max_kernels", self.max_kernels, 1, integer=True)
        if self.solver == "cvxpy":
            from reproduce.lmmk import reference  # cvxpy is slow to import

            return reference.solve
        return solver.solve_roughly if rough else solver.solve

    def _fit_rounds(self, problem: Problem, n_neighbors: int, solve: Solver) -> None:
        rounds = run_rounds(problem, self.n_rounds, solve)
        last = rounds.solutions[-1]
        if rounds.collapse is not None:
            if last.weights.any():
                outcome = f"Keeping the weights of round {len(rounds.solutions)}. In the next,"
            elif problem.lam_max > 0:
                raise rounds.collapse
            else:  # the data is the cause, not λ, and "no kernel helps" is a valid answer
                outcome = "LMMK selected no kernel, and will predict the largest class:"
            warnings.warn(f"{outcome} {rounds.collapse}", ConvergenceWarning, stacklevel=3)
        rounds = prune(rounds, self.max_kernels, solve)
        last = rounds.solutions[-1]
        check_gap(last.gap, stacklevel=3)
        self.weights_ = last.weights
        self.objective_ = last.objective
        self.duality_gap_ = last.gap
        self.objectives_ = np.array([solution.objective for solution in rounds.solutions])
        self.lam_max_ = problem.lam_max
        self.targets_ = rounds.problem.targets
        self.n_neighbors_ = int(n_neighbors)
        self._labels = problem.samples.labels
        self._norms = problem.samples.diagonal @ last.weights

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    @property
    def _n_features_out(self) -> int:
        return self.n_features_in_

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each column of :meth:`transform`, that is, for each training sample.

        In a pipeline ``input_features`` names the kernels; ``weights_ > 0`` picks those selected.
        """
        check_is_fitted(self)
        of_kernels = input_features is not None and len(input_features) == self.n_kernels_
        return super().get_feature_names_out(None if of_kernels else input_features)

    def transform(self, X: Any) -> Array:
        """The combined kernel ``X / kernel_scales_ @ weights_``, of shape (n_samples, n_train)."""
        return combine(self._check_predict(X), self.weights_)


class BaseLMMK(WeightLearner):
    """What LMMK and LMMKCV share: a vote of the nearest neighbours under the learnt kernel."""

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the nearest training samples, of shape (n_samples, n_classes).

        Samples that tie for the last places share those votes. Of tied classes, the one with the
        nearest member gets 1e-9 of a vote more. Under class weights, the wider vote is calibrated
        on the training samples.
        """
        return unweighted(self._votes(X) ** self._sharpness, self.class_weight_)

    def predict(self, X: Any) -> Array:
        """The class with the largest share of the nearest training samples, once it is weighted."""
        winners = self._votes(X).argmax(axis=1)
        return self.classes_[winners]

    def _calibrate(self, Ks: Array) -> None:
        labels, class_weight = self._labels, self.class_weight_
        k = n_voters(self.n_neighbors_, labels, class_weight)

        def own_votes(probes: Array) -> Array:
            kernel = combine(substack(Ks, probes, np.arange(len(Ks))), self.weights_)
            distances = without_selves(self._norms - 2 * kernel, probes)
            return vote(distances, labels, len(class_weight), k, class_weight)

        self._sharpness = sharpness(own_votes, labels, class_weight) if self.weights_.any() else 1.0

    def _votes(self, X: Any) -> Array:
        Ks = self._check_predict(X)
        if not self.weights_.any():  # every training sample is equally near
            return np.tile(class_shares(self._labels, self.class_weight_), (len(Ks), 1))
        voting = self._labels, len(self.classes_), self.n_neighbors_, self.class_weight_
        return kernel_vote(Ks, self.weights_, self._norms, *voting)


class LMMK(BaseLMMK):
    """Large-margin multiple kernel learning: sparse kernel weights for a kNN classifier.

    With D(i, j) the squared distance under the kernel Σ β_m K_m, it solves the paper's Eq. 7::

        min  (1 - μ) Σ_ij D(i, j)  +  μ Σ_ijl max(0, 1 + D(i, j) - D(i, l))  +  λ Σ_m β_m

    over β ≥ 0, where j runs over the targets of sample i (its nearest of the same class) and l
    over its impostors. X is a kernel stack of shape (n_samples, n_train, n_kernels).

    Parameters
    ----------
    n_neighbors : int
        k: the targets of each sample, and the voters in a prediction. A smaller class gives its
        members as many targets as it can.
    mu : float in (0, 1]
        μ: the weight of pushing impostors away, against that of pulling targets in.
    lam : float
        λ: the price of a unit of weight. At ``lam_max_`` or above every weight would be zero,
        and ``fit`` raises a ValueError that gives the bound. If the bound is not positive, no λ
        helps: ``fit`` warns, selects no kernel, and the model predicts the largest class.
    impostors : {"all", "nearest"}
        Every sample of another class, as the paper's §3.3 counts them, or the k nearest, as its
        §2.2 defines them. ``"nearest"`` usually needs a larger μ.
    n_rounds : int
        The most times that the program is solved. Round 1 chooses neighbours under equal weights,
        and each later round under the last solution.
    solver : {"auto", "cvxpy"}
        The tuned solver, or the slow reference, which builds every triple.
    max_kernels : int, optional
        The most kernels that may keep a weight. While more do, the lightest are dropped and the
        program is solved again on the rest. A limit that the fit already meets changes nothing.
    class_weight : "balanced" or dict, optional
        As in scikit-learn. A sample counts that many times in Eq. 7 and in the vote. The vote also
        widens, to k times the ratio of the largest weight to the smallest, so that it reaches
        members of a rare class. :meth:`predict_proba` is not weighted.

    Attributes
    ----------
    weights_ : ndarray of shape (n_kernels,)
        β, for the kernels once they are on one scale. Unselected kernels have exactly 0.
    kernel_scales_ : ndarray of shape (n_kernels,)
        What each kernel is divided by; 1 for a kernel with a unit diagonal.
    repaired_ : ndarray
        The positions of the indefinite kernels, whose negative eigenvalues were set to zero.
    objective_, duality_gap_ : float
        The last round's objective over all its triples, and the gap to a feasible dual point,
        divided by max(objective, 1).
    objectives_ : ndarray
        The objective of each round solved, and then of each step down to ``max_kernels``.
    lam_max_ : float
        The smallest λ that zeroes every weight in round 1.
    targets_ : ndarray of shape (n_train, k)
        The last round's targets, padded with -1.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.pipeline import make_pipeline
    >>> from reproduce import LMMK
    >>> from reproduce.kernels import FeatureKernels
    >>> X, y = load_wine(return_X_y=True)
    >>> model = make_pipeline(FeatureKernels(), LMMK()).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        mu: float = 0.5,
        lam: float = 1.0,
        impostors: str = "all",
        n_rounds: int = 3,
        solver: str = "auto",
        max_kernels: int | None = None,
        class_weight: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mu = mu
        self.lam = lam
        self.impostors = impostors
        self.n_rounds = n_rounds
        self.solver = solver
        self.max_kernels = max_kernels
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any) -> "LMMK":
        """Learn the weights from a square training stack."""
        self.__dict__.pop("weights_", None)  # a failed refit must not leave a half-new model
        samples, solve = self._checked(X, y)
        problem = first_problem(samples, self.n_neighbors, self.mu, self.lam, self.impostors)
        self._fit_rounds(problem, self.n_neighbors, solve)
        self._calibrate(samples.Ks)
        return self

    def _checked(self, X: Any, y: Any) -> tuple[Samples, Solver]:
        check_number("n_neighbors", self.n_neighbors, 1, integer=True)
        check_number("mu", self.mu, 0, 1, above=True)
        check_number("lam", self.lam, 0)
        solve = self._checked_solver()
        return self._samples(X, y), solve
