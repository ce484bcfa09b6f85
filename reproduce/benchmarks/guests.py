"""Runs of a reader's own estimators on the book's tasks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from reproduce.benchmarks.fingerprint import fingerprint
from reproduce.benchmarks.loading import changes, shared_task
from reproduce.benchmarks.methods import book_method, method_names
from reproduce.benchmarks.scoring import evaluate
from reproduce.benchmarks.task import Protocol, Task
from reproduce.core.errors import InputError
from reproduce.core.stack import LazyStack
from reproduce.core.validation import check_choice
from reproduce.datasets import locate
from reproduce.runs.experiment import GUEST, GuestRun
from reproduce.runs.records import Record


def _check(name: str, estimator: Any) -> None:
    if isinstance(estimator, str):
        return check_choice("A method of the book", estimator, method_names())
    if isinstance(estimator, type):
        raise InputError(f"{name} is a class. Pass an instance: {estimator.__name__}().")
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise InputError(f"{name} is no classifier, since it lacks fit or predict: {estimator!r}.")


def _seeded(estimator: Any, seed: int) -> Any:
    """A fresh copy, with the run's seed in each ``random_state`` that was left at None."""
    model = clone(estimator, safe=False)
    params = model.get_params() if hasattr(model, "get_params") else {}
    unset = [key for key in params if key.endswith("random_state") and params[key] is None]
    return model.set_params(**dict.fromkeys(unset, seed)) if unset else model


def _private(task: Task, model: Any) -> Task:
    """Plain arrays that the model may write to. A lazy task stays lazy if it is too large."""
    from reproduce.core.memory import memory_limit

    if type(model).__module__.startswith("reproduce."):  # it reads any stack, and writes to none
        return task
    task = replace(task, y_train=task.y_train.copy())
    if isinstance(task.Ks_train, LazyStack) and task.nbytes > memory_limit(None):
        return task
    return task.with_stacks(np.array(task.Ks_train), np.array(task.Ks_test))


def _prepare(estimator: Any, protocol: Protocol, seed: int, scale: str) -> Callable[[], Record]:
    task = shared_task(protocol, seed, scale)
    model = book_method(estimator, task) if isinstance(estimator, str) else _seeded(estimator, seed)
    return partial(evaluate, model, _private(task, model))


def guest_runs(
    name: str, estimator: Any, protocol: Protocol, seeds: list[int], scale: str
) -> list[GuestRun]:
    """The runs of an estimator, or of the book's method of that name, on a protocol's tasks.

    A run's ``setting`` has the changes to the standard protocol, and its ``method`` ends in a
    digest of the estimator and the data. So a record is shared only by runs that are the same.
    """
    located = locate(protocol.dataset)
    _check(name, estimator)
    digest = fingerprint(_identity(estimator), repr(protocol), located.checksum())
    cell = GUEST, protocol.dataset, f"{name} #{digest}", changes(protocol, scale), scale
    return [
        GuestRun(
            *cell,
            seed,
            located.copy.kind,
            prepare=partial(_prepare, estimator, protocol, seed, scale),
        )
        for seed in seeds
    ]


def _identity(estimator: Any) -> Any:
    """What is fitted is a clone, so earlier fits do not count. If cloning fails, so do the runs."""
    try:
        return clone(estimator, safe=False)
    except Exception:
        return estimator
