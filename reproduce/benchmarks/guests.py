"""Runs of a reader's own estimators, on the book's tasks or on the reader's."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone

from reproduce.baselines import BASELINES
from reproduce.baselines.base import Baseline
from reproduce.benchmarks.inputs import as_input, columns_of
from reproduce.benchmarks.loading import changes, shared_task
from reproduce.benchmarks.methods import book_method, method_names
from reproduce.benchmarks.scoring import evaluate
from reproduce.benchmarks.task import Given, Protocol, Task
from reproduce.benchmarks.tuning import TunedBaseline
from reproduce.core.errors import InputError
from reproduce.core.validation import as_stack, check_choice
from reproduce.datasets import locate
from reproduce.runs.experiment import GUEST, GuestRun
from reproduce.runs.provenance import source_digest
from reproduce.runs.records import Record

#: The ``dataset`` and the ``copy`` of a run on a reader's data. Its ``setting`` is the data's name.
OWN = "own"


@dataclass(frozen=True)
class Splits:
    """What makes each seed's task, and the fields of a record that name the data.

    ``content`` is text that changes whenever the tasks do.
    """

    tasks: Mapping[int, Callable[[], Task]]
    dataset: str
    setting: str
    scale: str
    copy: str
    content: str


def book_splits(protocol: Protocol, seeds: Iterable[int], scale: str) -> Splits:
    """A protocol's tasks, on the copy of its set that is present."""
    located = locate(protocol.dataset)
    tasks = {seed: partial(shared_task, protocol, seed, scale) for seed in seeds}
    names = protocol.dataset, changes(protocol, scale), scale, located.kind
    return Splits(tasks, *names, content=f"{protocol} {located.digest()}")


def given_splits(name: str, tasks: Sequence[Task], scale: str) -> Splits:
    """A reader's tasks on one set. Unless their seeds differ, they get 0, 1, 2 and so on."""
    seeds = [task.seed for task in tasks]
    seeds = seeds if len(set(seeds)) == len(seeds) else list(range(len(seeds)))
    protocol = Given(name, only_split=len(tasks) == 1)
    checked = [
        replace(_checked(task), protocol=protocol, seed=seed, scale=scale)
        for seed, task in zip(seeds, tasks, strict=True)
    ]
    makers = {task.seed: partial(replace, task) for task in checked}
    return Splits(makers, OWN, name, scale, OWN, joblib.hash(checked))


def _checked(task: Task) -> Task:
    Ks_train, Ks_test = as_stack(task.Ks_train), as_stack(task.Ks_test)
    y_train, y_test = np.ravel(task.y_train), np.ravel(task.y_test)
    square = len(y_train), len(y_train), Ks_train.shape[2]
    if (Ks_train.shape, Ks_test.shape) != (square, (len(y_test), *square[1:])):
        raise InputError(
            f"With {len(y_train)} training and {len(y_test)} test labels, a task's stacks must "
            f"have the shapes ({len(y_train)}, {len(y_train)}, n_kernels) and ({len(y_test)}, "
            f"{len(y_train)}, n_kernels); got {Ks_train.shape} and {Ks_test.shape}. "
            "np.dstack makes a stack from a list of kernels."
        )
    if set(y_train.tolist()).isdisjoint(y_test.tolist()):
        raise InputError("No label of the task's y_test is among those of its y_train.")
    X_train, X_test = columns_of(task)
    task = replace(task, y_train=y_train, y_test=y_test, X_train=X_train, X_test=X_test)
    return task.with_stacks(Ks_train, Ks_test)


def _is_ours(thing: Any) -> bool:
    return thing.__module__.startswith("reproduce.")


def open_grid(estimator: Any) -> dict[str, Sequence[Any]]:
    """The part of a baseline's grid that is searched: the parameters left at their defaults."""
    if not isinstance(estimator, Baseline):
        return {}
    defaults = signature(type(estimator)).parameters
    return {
        name: values
        for name, values in getattr(estimator, "grid", {}).items()
        if name not in defaults
        or np.array_equal(getattr(estimator, name), defaults[name].default)
        or defaults[name].default is Parameter.empty
    }


def _tuned(model: Baseline, task: Task) -> TunedBaseline:
    """The tables' search, on a class whose grid holds the parameters that the reader has set."""
    kind = type(model)
    grid = {name: (getattr(model, name),) for name in model.grid} | open_grid(model)
    # Our shortcuts along a grid assume our classes' own steps, which a subclass may have replaced.
    shortcuts = [name for name in ("_path", "_condense") if _is_ours(getattr(kind, name))]
    plain = {} if _is_ours(kind) else {name: getattr(Baseline, name) for name in shortcuts}
    searched = type(kind.__name__, (kind,), {"grid": grid, **plain})
    return TunedBaseline(searched(**model.get_params(deep=False)), task.seed, task.folds)


def _seeded(estimator: Any, seed: int) -> Any:
    """A fresh copy, with the run's seed in each ``random_state`` that was left at None."""
    model = clone(estimator, safe=False)
    params = model.get_params() if hasattr(model, "get_params") else {}
    unset = [key for key in params if key.endswith("random_state") and params[key] is None]
    return model.set_params(**dict.fromkeys(unset, seed)) if unset else model


def _prepare(estimator: Any, make_task: Callable[[], Task]) -> Callable[[], Record]:
    task = make_task()
    if isinstance(estimator, str):
        return partial(evaluate, book_method(estimator, task), task)
    model = _seeded(estimator, task.seed)
    task = as_input(task, model)
    return partial(evaluate, _tuned(model, task) if open_grid(model) else model, task)


def resolved(name: str, estimator: Any) -> Any:
    """A classifier, or the name of one of the book's.

    A class that a reader has put among ``BASELINES`` becomes an object, which a worker can be sent.
    """
    if isinstance(estimator, str):
        check_choice("A method of the book", estimator, method_names())
        kind = BASELINES.get(estimator)
        return estimator if kind is None or _is_ours(kind) else kind()
    if isinstance(estimator, type):
        raise InputError(f"{name} is a class. Pass an instance: {estimator.__name__}().")
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise InputError(f"{name} is no classifier, since it lacks fit or predict: {estimator!r}.")
    return estimator


def guest_runs(name: str, estimator: Any, splits: Splits) -> list[GuestRun]:
    """The runs of an estimator, or of the book's method of that name.

    A run's ``method`` ends in a digest of the data, of this package and of the estimator's printed
    parameters. A reader's code has no part in it, so a stored record may be out of date.
    """
    estimator = resolved(name, estimator)
    printed = re.sub(r" at 0x\w+", "", repr(estimator))
    digest = joblib.hash((name, printed, splits.content, splits.scale, source_digest()))[:12]
    cell = GUEST, splits.dataset, f"{name} #{digest}", splits.setting, splits.scale
    return [
        GuestRun(*cell, seed, splits.copy, prepare=partial(_prepare, estimator, make_task))
        for seed, make_task in splits.tasks.items()
    ]


def forget(runs: Iterable[GuestRun], folder: Path) -> None:
    """Delete these runs' earlier records, and those of further seeds, so that none is resumed."""
    for place, digest in {(run.path(folder).parent, run.method.split("#")[-1]) for run in runs}:
        for path in place.glob(f"*{digest}*.json"):
            path.unlink(missing_ok=True)
