"""A user's samples as tasks, so that ``compare`` can run any method on them."""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import joblib
import numpy as np
from sklearn.pipeline import make_pipeline

from reproduce.apply.rows import arranged, folds, groups_of, labels_of, subsample, take, testable
from reproduce.apply.steps import kernel_steps
from reproduce.benchmarks.guests import OWN, Splits
from reproduce.benchmarks.task import Given, Task
from reproduce.core.errors import InputError
from reproduce.core.folds import Split, stratified_folds
from reproduce.core.memory import memory_limit, size_text
from reproduce.core.stack import Array
from reproduce.core.text import count
from reproduce.core.validation import check_choice, check_number
from reproduce.kernels.encoding import TableEncoder
from reproduce.readers import Samples
from reproduce.runs.provenance import revision

_OPTIONS = ("split", "test", "n_train", "n_test", "folds")
_HALVES, _TUNING_FOLDS = 10, 5


@dataclass(frozen=True)
class _Split:
    """``train`` has rows of ``samples``, and ``test`` rows of ``tested``, which may be the same."""

    content: str
    protocol: Given
    seed: int
    scale: str
    samples: Samples = field(compare=False)
    tested: Samples = field(compare=False)
    train: Array = field(compare=False)
    test: Array = field(compare=False)


@lru_cache(maxsize=1)  # adjacent runs share it
def _task(split: _Split) -> Task:
    """Every scale, filling and width is learnt from the training rows."""
    samples, tested, train, test = split.samples, split.tested, split.train, split.test
    steps, y = make_pipeline(*kernel_steps(samples.schema)), labels_of(samples)[train]
    old, new = take(samples.X, train, against=train), take(tested.X, test, against=train)
    groups, X_train, X_test = groups_of(samples, train), None, None
    if samples.schema.tabular:
        encoder = TableEncoder().fit(steps[0].transform(old))
        X_train, X_test = (encoder.indicators(encoder.encode(table)) for table in (old, new))
    return Task(
        Ks_train=steps.fit_transform(old),
        y_train=y,
        Ks_test=np.asarray(steps.transform(new)),
        y_test=labels_of(tested)[test],
        train=train,
        test=test,
        kernel_names=samples.schema.names,
        protocol=split.protocol,
        seed=split.seed,
        scale=split.scale,
        folds=None if samples.groups is None else folds(y, groups, _TUNING_FOLDS),
        X_train=X_train,
        X_test=X_test,
    )


def _halves(samples: Samples, order: Array, repeats: int) -> list[Split]:
    y, groups = labels_of(samples)[order], None if samples.groups is None else samples.groups[order]
    halves = (stratified_folds(y, 2, seed, groups)[-1] for seed in range(repeats))
    return testable([(order[train], order[test]) for train, test in halves], samples.seen)


def _given(split: Any, n_samples: int) -> list[Split]:
    """One pair of positions, or several."""
    try:
        found = [
            list(map(np.asarray, pair)) for pair in ([split] if type(split) is tuple else split)
        ]
    except TypeError:
        found = []
    if not found or not all(
        len(pair) == 2
        and all(rows.ndim == 1 and rows.dtype.kind in "iu" for rows in pair)
        and np.isin(np.concatenate(pair), np.arange(n_samples)).all()
        for pair in found
    ):
        raise InputError(
            "split must be a tuple (train, test), or a list of such tuples, with positions from 0 "
            f"to {n_samples - 1}."
        )
    if any(np.isin(test, train).any() for train, test in found):
        raise InputError("split has a sample among both the training and the test samples.")
    return [(train, test) for train, test in found]


def _check(samples: Samples, train: Array, test: Array) -> None:
    if len(set(labels_of(samples)[train])) < 2 or not len(test):
        raise InputError("A split needs two classes to train on, and a sample to test on.")
    size = 8 * len(train) * (len(train) + len(test)) * len(samples.schema.names)
    if size > (limit := memory_limit(None)):
        raise InputError(
            f"The kernels of {len(train):,} training and {len(test):,} test samples would take "
            f"{size_text(size)}, and the memory limit is {size_text(limit)}. Give n_train and "
            "n_test to use fewer."
        )


def sample_splits(
    name: str, samples: Samples, repeats: int | None, scale: str, **options: Any
) -> tuple[Splits, str, list[str]]:
    """The tasks of ``compare`` on these samples, a few words on the splits, and notes.

    They are random halves that keep related rows together, unless there is a ``split`` of
    positions or a ``test`` set. ``n_train`` and ``n_test`` limit the parts, and ``folds`` is the
    commands' ``--folds``.
    """
    for option in options:
        check_choice("For your own samples, an option", option, _OPTIONS)
    split, tested, n_train, n_test, folding = map(options.get, _OPTIONS)
    for option in {"n_train", "n_test"} & options.keys():
        check_number(option, options[option], 2, integer=True)
    samples, order, how = arranged(samples, folding or "auto")
    notes = list(samples.notes)

    if tested is not None:
        matching = isinstance(tested, Samples) and tested.schema.matches(samples.schema)
        if not matching or split is not None:
            raise InputError(
                "test stands in place of split, and must be read as the training samples were: "
                "load_samples(path, Request(trained=samples.schema))."
            )
        if tested.y is None or (tested.y == "").any():
            raise InputError("Each of the test samples needs a label.")
        pairs, remark = [(order, np.arange(len(tested.y)))], "its own test set"
    elif split is not None:
        pairs = testable(_given(split, len(order)), samples.seen) or [(order, order[:0])]
        remark = count(len(pairs), "given split")
    else:
        pairs, remark = _halves(samples, order, repeats or _HALVES), "random halves"
        notes += [] if samples.groups is None else [f"The halves are {how}."]
    fixed = split is not None or tested is not None
    protocol = Given(name, only_split=fixed and len(pairs) == 1)
    if len(pairs) < (repeats := repeats or len(pairs)) and not protocol.one_split:
        raise InputError(f"repeats is {repeats}, but split has only {len(pairs)} pairs.")

    tested = tested or samples
    y, y_tested = labels_of(samples), labels_of(tested)
    pairs = [(subsample(y, a, n_train), subsample(y_tested, b, n_test)) for a, b in pairs]
    for train, test in pairs:
        _check(samples, train, test)
    first = pairs if fixed else pairs[0]  # so that more repeats keep the earlier runs
    content = joblib.hash((samples, tested, first, revision()))
    tasks = {
        seed: partial(_task, _Split(content, protocol, seed, scale, samples, tested, *pair))
        for seed, pair in enumerate((pairs * repeats)[:repeats])
    }
    limits = [
        f"{option}={options[option]}" for option in ("n_train", "n_test") if option in options
    ]
    return Splits(tasks, OWN, name, scale, OWN, content), ", ".join([remark, *limits]), notes
