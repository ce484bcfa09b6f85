"""LMMK with its hyper-parameters chosen by cross-validation."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from reproduce.core.folds import Split
from reproduce.core.interrupts import in_threads
from reproduce.core.neighbors import kernel_vote
from reproduce.core.scoring import Scorer, scorer
from reproduce.core.search import checked_grid, usable_folds
from reproduce.core.stack import Array, substack
from reproduce.core.validation import check_n_jobs
from reproduce.lmmk.estimator import BaseLMMK, class_shares
from reproduce.lmmk.problem import Problem, Samples, checked_ratios
from reproduce.lmmk.pruning import prune
from reproduce.lmmk.rounds import Solver, first_problem, run_rounds

# The paper advises 0.5 to 0.7. With the nearest impostors such values often zero every weight.
_MUS = {"all": (0.5, 0.6, 0.7), "nearest": (0.5, 0.7, 0.9, 0.99)}


class _Candidate(NamedTuple):
    n_neighbors: int
    mu: float
    lam_ratio: float


class LMMKCV(BaseLMMK):
    """:class:`LMMK` tuned as the paper's §4.3 advises: first k and μ together, then λ.

    The best mean validation score wins, and among equals the fewest kernels. A setting that zeroes
    every weight on a fold has an accuracy of 0 there. The winner is fitted on all the samples. With
    more than 64 kernels the fits on the folds stop just short of the exact optimum.

    Parameters
    ----------
    n_neighbors : sequence of int
        Values of k. The default, like that of ``mus``, is the range that the paper advises.
    mus : sequence of float, optional
        Values of μ. By default 0.5, 0.6 and 0.7; with the nearest impostors 0.5, 0.7, 0.9
        and 0.99.
    lam_ratios : sequence of float in [0, 1)
        Values of λ / λ_max, since the useful range of λ itself grows with the square of the
        number of samples. The smallest is used while k and μ are chosen.
    impostors, n_rounds, solver
        As in :class:`LMMK`.
    cv : int, splitter, or list of (train, validation) positions
        A number means that many shuffled, stratified folds.
    n_jobs : int
        Threads, each holding a copy of one fold's stack; -1 for one on each core.
    random_state : int, optional
        Seed of the folds.
    verbose : bool
        Show progress on standard error.
    max_kernels, class_weight
        As in :class:`LMMK`. Both apply on the folds too.
    scoring : str or callable, optional
        A scikit-learn scorer or its name, such as ``"balanced_accuracy"`` or ``"roc_auc"``. It may
        ask for predictions or probabilities. The default is accuracy under the class weights.

    Attributes
    ----------
    best_params_ : dict
        ``n_neighbors``, ``mu`` and ``lam``, as :class:`LMMK` takes them.
    best_score_ : float
        The winner's mean validation score, which its selection biases upwards.
    cv_results_ : dict of arrays
        For each setting tried: ``n_neighbors``, ``mu``, ``lam_ratio``, ``mean_test_score``,
        ``std_test_score``, ``mean_n_selected``, and ``on_path``, which marks the λ path of the
        chosen k and μ.
    weights_, objective_, duality_gap_, objectives_, lam_max_, targets_
        As in :class:`LMMK`.
    """

    def __init__(
        self,
        n_neighbors: Sequence[int] = (1, 2, 3, 4, 5),
        mus: Sequence[float] | None = None,
        lam_ratios: Sequence[float] = (0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3),
        impostors: str = "all",
        n_rounds: int = 3,
        solver: str = "auto",
        cv: Any = 5,
        n_jobs: int = 1,
        random_state: Any = 0,
        verbose: bool = False,
        max_kernels: int | None = None,
        class_weight: Any = None,
        scoring: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mus = mus
        self.lam_ratios = lam_ratios
        self.impostors = impostors
        self.n_rounds = n_rounds
        self.solver = solver
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.max_kernels = max_kernels
        self.class_weight = class_weight
        self.scoring = scoring

    def fit(self, X: Any, y: Any, groups: Any = None) -> "LMMKCV":
        """Tune on a square training stack, then fit. Each of ``groups`` stays in one fold."""
        self.__dict__.pop("weights_", None)  # a failed refit must not leave a half-new model
        solve = self._checked_solver()
        ks, mus, ratios = self._grids()
        check_n_jobs(self.n_jobs)
        samples = self._samples(X, y)
        score = scorer(self.scoring, self.classes_, self.class_weight_)
        on_folds = self._checked_solver(rough=True)
        folds = self._folds(samples, groups)

        # For each candidate, its (score, kernels selected) on each fold.
        tried: dict[_Candidate, Array] = {}

        def ranked(candidates: Any) -> list[_Candidate]:
            def loss(candidate: _Candidate) -> tuple[float, float]:
                mean_score, n_selected = tried[candidate].mean(axis=0)
                return -round(mean_score, 12), n_selected

            return sorted(candidates, key=loss)

        from tqdm import tqdm  # `reproduce gpu` runs without it

        n_fits = len(folds) * (len(ks) * len(mus) + len(ratios) - 1)
        with (
            tqdm(desc="Tuning LMMK", total=n_fits, unit="fit", disable=not self.verbose) as bar,
            threadpool_limits(1),  # the solver's matrices are too small to gain from more
        ):

            def evaluate(candidates: list[_Candidate]) -> None:
                task = partial(self._on_fold, samples, candidates, on_folds, score, bar)
                scores = in_threads(task, folds, self.n_jobs)
                tried.update(zip(candidates, np.swapaxes(scores, 0, 1), strict=True))

            evaluate([_Candidate(k, mu, ratios[0]) for k, mu in product(ks, mus)])
            path = [ranked(tried)[0]._replace(lam_ratio=ratio) for ratio in ratios]
            if path[1:]:
                evaluate(path[1:])

        # Whether a μ can work at all depends on the samples, so the winner may fail on the whole.
        for best in ranked(tried):
            if (problem := self._problem(samples, best)).lam_max > 0:
                break
        self._fit_rounds(problem, best.n_neighbors, solve)
        self._calibrate(samples.Ks)
        self.best_params_ = {"n_neighbors": best.n_neighbors, "mu": best.mu, "lam": problem.lam}
        self.best_score_ = float(tried[best][:, 0].mean())
        table = np.array(list(tried.values()))
        self.cv_results_ = {
            **{name: np.array([getattr(c, name) for c in tried]) for name in _Candidate._fields},
            "mean_test_score": table[:, :, 0].mean(axis=1),
            "std_test_score": table[:, :, 0].std(axis=1),
            "mean_n_selected": table[:, :, 1].mean(axis=1),
            "on_path": np.array([candidate in path for candidate in tried]),
        }
        return self

    def _grids(self) -> tuple[list[int], list[float], list[float]]:
        ratios = checked_ratios(self.lam_ratios)
        mus = _MUS[self.impostors] if self.mus is None else self.mus
        ks = checked_grid("n_neighbors", self.n_neighbors, 1, integer=True)
        return ks, checked_grid("mus", mus, 0, 1, above=True), ratios

    def _folds(self, samples: Samples, groups: Any) -> list[Split]:
        usable = usable_folds(self.cv, samples.labels, groups, self.random_state)
        if not usable:
            raise ValueError(
                "Too few samples to cross-validate: no fold trains on two classes, one of them "
                "with two members. Use LMMK with fixed parameters."
            )
        return usable

    def _problem(self, samples: Samples, candidate: _Candidate) -> Problem:
        problem = first_problem(samples, candidate.n_neighbors, candidate.mu, 0, self.impostors)
        return problem.at_ratio(candidate.lam_ratio)

    def _on_fold(
        self,
        whole: Samples,
        candidates: list[_Candidate],
        solve: Solver,
        score: Scorer,
        bar: Any,
        fold: Split,
    ) -> Array:
        train, held_out = fold
        samples, truth = whole.subset(train), whole.labels[held_out]
        Ks, class_weight = substack(whole.Ks, held_out, train), whole.class_weight
        scores, start = np.zeros((len(candidates), 2)), None
        for row, candidate in zip(scores, candidates, strict=True):
            rounds = run_rounds(self._problem(samples, candidate), self.n_rounds, solve, start)
            if rounds.solutions[0].weights.any():
                start = rounds.solutions[0].weights
                weights = prune(rounds, self.max_kernels, solve).solutions[-1].weights
                voting = samples.labels, len(class_weight), candidate.n_neighbors, class_weight
                votes = kernel_vote(Ks, weights, samples.diagonal @ weights, *voting)
                row[:] = score(truth, votes), np.count_nonzero(weights)
            elif self.scoring is not None:  # 0 is not the worst value of every score
                guess = class_shares(samples.labels, class_weight)
                row[0] = score(truth, np.tile(guess, (len(truth), 1)))
            bar.update()
        return scores
