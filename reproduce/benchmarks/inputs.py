"""What a reader's classifier is given: kernel stacks, their average, or the samples' columns."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from reproduce.benchmarks.tabular import Columns, Widths
from reproduce.benchmarks.task import Task
from reproduce.benchmarks.views import Views
from reproduce.core.errors import InputError
from reproduce.core.stack import LazyStack, combine

STACK, AVERAGE, COLUMNS = "the kernel stack", "the average kernel", "the samples' columns"
#: Their estimators take a matrix. A class from anywhere else is taken to be a kernel method.
_LIBRARIES = ("sklearn", "imblearn", "xgboost", "lightgbm", "catboost")


def _home(estimator: Any) -> list[str]:
    """The package and the modules in which an estimator's ``fit`` was written."""
    return str(getattr(getattr(estimator, "fit", None), "__module__", "")).split(".")


def _first_step(estimator: Any) -> Any:
    """The estimator within a library's pipelines, searches and ensembles that meets the input."""
    if _home(estimator)[0] not in _LIBRARIES:
        return estimator
    steps = getattr(estimator, "steps", None) or getattr(estimator, "estimators", ())
    inner = [step for _, step in steps] + [getattr(estimator, "estimator", None)]
    return next((_first_step(step) for step in inner if hasattr(step, "fit")), estimator)


def input_of(estimator: Any) -> str:
    """``STACK``, ``AVERAGE`` or ``COLUMNS``."""
    step = _first_step(estimator)
    package, *modules = _home(step)
    if package == "reproduce":
        return STACK if "benchmarks" in modules or get_tags(step).input_tags.pairwise else COLUMNS
    if package not in _LIBRARIES or get_tags(step).no_validation:
        return STACK
    return AVERAGE if get_tags(step).input_tags.pairwise else COLUMNS


def columns_of(task: Task) -> tuple[Any, Any]:
    """The training and the test samples as matrices; None and None if they have no columns."""
    protocol = task.protocol
    if task.X_train is not None:
        return task.X_train, task.X_test
    if isinstance(protocol, Views):
        (X_train, _), (X_test, _) = protocol.corrupted(task.seed)
        return X_train, X_test
    if isinstance(protocol, Columns | Widths):
        X = protocol.samples().X
        return X[task.train], X[task.test]
    return None, None


def as_input(task: Task, estimator: Any) -> Task:
    """The task with the estimator's input in place of its stacks, as a copy that it may write to.

    A lazy stack stays lazy if it is too large.
    """
    from reproduce.core.memory import memory_limit

    task = replace(task, y_train=task.y_train.copy())
    if (wanted := input_of(estimator)) == COLUMNS:
        X_train, X_test = deepcopy(columns_of(task))
        if X_train is None:
            raise InputError(
                f"It takes columns, and the samples of {task.dataset} have none. Only a "
                'classifier over kernels can run here, such as SVC(kernel="precomputed").'
            )
        return task.with_stacks(X_train, X_test)
    if wanted == AVERAGE:
        if getattr(_first_step(estimator), "metric", None) == "precomputed":
            raise InputError('It takes distances, and a task has kernels. Use "kNN-ave".')
        equal = np.full(task.Ks_train.shape[2], 1 / task.Ks_train.shape[2])
        return task.with_stacks(combine(task.Ks_train, equal), combine(task.Ks_test, equal))
    ours = type(estimator).__module__.startswith("reproduce.")  # reads any stack, writes to none
    if ours or (isinstance(task.Ks_train, LazyStack) and task.nbytes > memory_limit(None)):
        return task
    return task.with_stacks(np.array(task.Ks_train), np.array(task.Ks_test))
