"""How a method is fitted and scored on one split of an image set (§4.4 of LMMK)."""

import base64
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from reproduce.benchmarks import image_variants
from reproduce.benchmarks.image_kernels import (
    DESCRIPTORS_OF,
    PER_CLASS,
    classic_distances,
    image_split,
    split_kernels,
)
from reproduce.benchmarks.image_tuning import WIDE_GRID, Search, estimator, search
from reproduce.benchmarks.methods import READINGS
from reproduce.benchmarks.oracle import best_weights
from reproduce.benchmarks.scoring import scores, selection
from reproduce.benchmarks.tuning import tune
from reproduce.core.neighbors import kernel_vote
from reproduce.core.stack import Array, combine, diagonal
from reproduce.lmmk import LMMK
from reproduce.lmmk.problem import Problem, Samples
from reproduce.lmmk.rounds import first_problem
from reproduce.runs.records import Record, Run

LITERAL, CENTRED = "LMMK (literal bandwidth)", "LMMK (centred kernels)"
WITH_SVM, ORACLE = "LMMK+SVM", "kNN (oracle weights)"
#: The factor by which δ is divided.
WIDTHS = {"LMMK (wide kernels)": 0.25, "LMMK (narrow kernels)": 4.0}
#: What was tried to make the paper's claims hold. The paper has none of these.
ATTEMPTS = (LITERAL, *WIDTHS, CENTRED, WIDE_GRID, WITH_SVM, ORACLE)
#: The rows that have the paper's ten repetitions at book scale.
PRINCIPAL = ("kNN-ave", "SVM-ave", *READINGS)
#: The set whose repetitions all share one split.
ONE_SPLIT = "voc2007"


def count_repeats(method: str, scale: str, repeats: int | None) -> int:
    """A method's repetitions: those that the reader asks for, else the scale's."""
    return repeats or (
        1 if scale == "smoke" else 10 if scale == "paper" or method in PRINCIPAL else 3
    )


def in_order(runs: Iterable[Run]) -> list[Run]:
    """One repetition after another. Runs of one split stay adjacent, and share its kernels."""
    return sorted(runs, key=lambda run: run.seed)


@dataclass(frozen=True)
class Task:
    """One run's stacks and labels."""

    run: Run
    n_per_class: int | None
    Ks_train: Array
    y_train: Array
    Ks_test: Array
    y_test: Array

    @classmethod
    def of(cls, run: Run, n_per_class: int | None = None) -> "Task":
        """The task of a run; ``n_per_class`` is None for the set's largest training size."""
        seed = 0 if run.dataset == ONE_SPLIT else run.seed
        return cls(run, n_per_class, *split_kernels(run.dataset, seed, n_per_class))

    def search(self, method: str, descriptor: str | None = None) -> Search:
        """The method's tuning for this repetition."""
        run = self.run
        return search(method, run.dataset, run.scale, run.seed, self.n_per_class, descriptor)

    def judge(self, predicted: Array) -> Record:
        """The scores. Where there is one split, ``hits`` tells which test images were right."""
        record = {"n_train": len(self.y_train), **scores(self.y_test, predicted)}
        if self.run.dataset == ONE_SPLIT:
            packed = np.packbits(predicted == self.y_test).tobytes()
            record["hits"] = base64.b64encode(packed).decode()
        return record


def read_hits(record: Mapping[str, Any]) -> Array:
    """For each test image of a record that has ``hits``, 1 if it was classified correctly."""
    packed = np.frombuffer(base64.b64decode(record["hits"]), dtype=np.uint8)
    return np.unpackbits(packed, count=int(record["n_test"]))


def _tuning_facts(found: Search, remark: str = "") -> Record:
    note = f"{found.note} {remark}".strip()
    return {"tuning_seconds": found.seconds, **({"note": note} if note else {})}


def measure_baseline(task: Task, method: str, descriptor: str | None = None) -> Record:
    """Tune, fit and score a baseline, on all kernels or on one descriptor's."""
    found = task.search(method, descriptor)
    Ks_train, Ks_test = task.Ks_train, task.Ks_test
    if descriptor:
        index = DESCRIPTORS_OF[task.run.dataset].index(descriptor)
        Ks_train, Ks_test = (Ks.take([index], axis=2) for Ks in (Ks_train, Ks_test))
    model = estimator(method, task.run.seed).set_params(**found.ranking[0])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # see the note
        model.fit(Ks_train, task.y_train)
    remark = "" if getattr(model, "converged_", True) else "The solver stopped unconverged."
    facts = {"params": found.ranking[0], **selection(model), **_tuning_facts(found, remark)}
    return task.judge(model.predict(Ks_test)) | facts


class LMMKFits:
    """LMMK on one task under one reading of the impostors, with λ given as a share of λ_max."""

    def __init__(self, task: Task, impostors: str = "all") -> None:
        self.task, self.impostors = task, impostors
        samples = Samples(task.Ks_train, np.unique(task.y_train, return_inverse=True)[1])
        pose = partial(first_problem, samples, mu=1, lam=0, impostors=impostors)
        self._problem: Callable[[int], Problem] = cache(pose)

    def lam_max(self, params: Mapping[str, Any]) -> float:
        """The λ that zeroes every weight at this k and μ; not positive if every λ does."""
        return replace(self._problem(params["n_neighbors"]), mu=params["mu"]).lam_max

    def choose(self, found: Search) -> dict[str, Any]:
        """The best setting of a search that selects a kernel here, if there is one."""
        return next((each for each in found.ranking if self.lam_max(each) > 0), found.ranking[0])

    def measure(self, params: Mapping[str, Any]) -> Record:
        """Fit and score at ``n_neighbors``, ``mu``, and ``lam`` if given, else ``lam_ratio``."""
        task, lam_max = self.task, self.lam_max(params)
        used = {name: params[name] for name in ("n_neighbors", "mu")}
        used["lam"] = params.get("lam", params["lam_ratio"] * max(lam_max, 0))
        facts = {"params": used, "lam_max": lam_max}
        if used["lam"] >= lam_max:  # β = 0, under which all images are equally near
            classes, counts = np.unique(task.y_train, return_counts=True)
            predicted = np.full(len(task.y_test), classes[counts.argmax()])
            nothing = {"n_selected": 0, "weights": [0.0] * task.Ks_train.shape[2]}
            return task.judge(predicted) | nothing | facts
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LMMK(**used, impostors=self.impostors).fit(task.Ks_train, task.y_train)
        facts |= {"objectives": model.objectives_, "duality_gap": model.duality_gap_}
        return task.judge(model.predict(task.Ks_test)) | selection(model) | facts


def _other_kernels(task: Task, method: str) -> Task:
    stacks = task.Ks_train, task.Ks_test
    if method == CENTRED:
        stacks = image_variants.centred(*stacks)
    elif method in WIDTHS:
        stacks = image_variants.powered(*stacks, WIDTHS[method])
    elif method == LITERAL:
        train, _ = image_split(task.run.dataset, task.run.seed, task.n_per_class)
        powers = image_variants.literal_powers(classic_distances(task.run.dataset), train)
        stacks = image_variants.powered(*stacks, powers)
    return replace(task, Ks_train=stacks[0], Ks_test=stacks[1])


def _with_svm(task: Task, weights: Array) -> Record:
    K_train, K_test = (combine(Ks, weights / weights.sum()) for Ks in (task.Ks_train, task.Ks_test))
    tuned = tune("SVM-ave", K_train, task.y_train, task.run.seed)
    return task.judge(tuned.model.predict(K_test)) | {"params": tuned.params}


def _oracle(task: Task, learnt: Array) -> Record:
    classes, labels = np.unique(task.y_train, return_inverse=True)
    truth, starts = np.searchsorted(classes, task.y_test), [np.ones(len(learnt)), learnt]
    weights, k = best_weights(task.Ks_test, labels, truth, starts)
    norms = diagonal(task.Ks_train) @ weights
    votes = kernel_vote(task.Ks_test, weights, norms, labels, len(classes), k)
    return task.judge(classes[votes.argmax(axis=1)]) | {
        "n_selected": np.count_nonzero(weights),
        "weights": weights.round(6),
        "params": {"n_neighbors": k},
    }


def measure(task: Task) -> Record:
    """The run's method on its task. An attempt changes one thing, and keeps LMMK's tuning."""
    method = task.run.method
    if method not in (*READINGS, *ATTEMPTS):
        return measure_baseline(task, method)
    found = task.search(method if method in (*READINGS, WIDE_GRID) else "LMMK")
    fits = LMMKFits(_other_kernels(task, method), READINGS.get(method, "all"))
    record = fits.measure(fits.choose(found))
    if method in (WITH_SVM, ORACLE):
        weights = np.array(record["weights"])
        weights = weights if weights.any() else np.ones(len(weights))
        kept = {name: record[name] for name in ("n_selected", "weights")}
        record = kept | (_with_svm if method == WITH_SVM else _oracle)(task, weights)
    return record | _tuning_facts(found)


def short_classes(dataset: str, y_test: Array) -> Record:
    """How many classes have fewer test images than the protocol asks for, and the fewest."""
    counts = np.unique(y_test, return_counts=True)[1]
    return {"n_short": np.sum(counts < PER_CLASS[dataset][1]), "fewest_tested": counts.min()}
