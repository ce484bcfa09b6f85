"""The rows of LMMK's image tables, and our attempts to make the paper's claims hold."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from reproduce.benchmarks import image_tuning, image_variants, methods
from reproduce.benchmarks.image_methods import SearchedLMMK
from reproduce.benchmarks.image_tuning import WIDE_GRID
from reproduce.benchmarks.images import Images
from reproduce.benchmarks.methods import READINGS, WITH_SVM
from reproduce.benchmarks.oracle import best_weights
from reproduce.benchmarks.scoring import evaluate, judge
from reproduce.benchmarks.task import Task
from reproduce.core.neighbors import kernel_vote
from reproduce.core.stack import Array, diagonal
from reproduce.runs.records import Record, Run

LITERAL, CENTRED = "LMMK (literal bandwidth)", "LMMK (centred kernels)"
ORACLE = "kNN (oracle weights)"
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


def _other_kernels(task: Task, protocol: Images, method: str) -> Task:
    stacks = task.Ks_train, task.Ks_test
    if method == CENTRED:
        stacks = image_variants.centred(*stacks)
    elif method in WIDTHS:
        stacks = image_variants.powered(*stacks, WIDTHS[method])
    elif method == LITERAL:
        powers = image_variants.literal_powers(protocol.distances(), task.train)
        stacks = image_variants.powered(*stacks, powers)
    return task.with_stacks(*stacks)


def _oracle(task: Task, learnt: Array) -> Record:
    classes, labels = np.unique(task.y_train, return_inverse=True)
    truth, starts = np.searchsorted(classes, task.y_test), [np.ones(len(learnt)), learnt]
    weights, k = best_weights(task.Ks_test, labels, truth, starts)
    norms = diagonal(task.Ks_train) @ weights
    votes = kernel_vote(task.Ks_test, weights, norms, labels, len(classes), k)
    return judge(classes[votes.argmax(axis=1)], task) | {
        "n_selected": np.count_nonzero(weights),
        "weights": weights.round(6),
        "params": {"n_neighbors": k},
    }


def measure(run: Run, task: Task) -> Record:
    """The run's method on its task. An attempt changes one thing, and keeps LMMK's tuning."""
    if run.method == WITH_SVM or run.method not in ATTEMPTS:
        return methods.measure(run, task)
    protocol = task.protocol
    assert isinstance(protocol, Images)
    grid = WIDE_GRID if run.method == WIDE_GRID else "LMMK"
    lmmk = SearchedLMMK(partial(image_tuning.search, grid, protocol, task.scale, task.seed))
    record = evaluate(lmmk, _other_kernels(task, protocol, run.method))
    if run.method != ORACLE:
        return record
    learnt = np.array(record["weights"]) if record["n_selected"] else np.ones(len(lmmk.weights_))
    tuning = {name: record[name] for name in ("tuning_seconds", "note") if name in record}
    return _oracle(task, learnt) | tuning
