"""``compare``: a reader's estimators beside the book's methods, on its sets or on the reader's."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from reproduce.benchmarks.guests import OWN, forget, open_grid, resolved
from reproduce.benchmarks.inputs import STACK, input_of
from reproduce.core.errors import InputError
from reproduce.experiments import suite
from reproduce.report.compare.book import one_name
from reproduce.report.compare.ranking import shared_accuracies
from reproduce.report.compare.result import Comparison, Ranking
from reproduce.report.compare.rows import Rows, measure
from reproduce.report.compare.sets import DataSet, data_sets
from reproduce.report.evidence import dataset_title
from reproduce.runs.estimators import listed
from reproduce.runs.planning import PAPERS_METHODS, results_folder
from reproduce.runs.runner import explain
from reproduce.runs.workers import count_workers

__all__ = ["Comparison", "Ranking", "compare"]


def compare(
    estimators: Mapping[str, Any],
    dataset: Any,
    repeats: int | None = None,
    against: str | None = None,
    *,
    methods: str | list[str] | None = None,
    resume: bool = False,
    scale: str = "book",
    n_jobs: int | None = 1,
    results_dir: str | Path = "",
    **protocol: Any,
) -> Comparison:
    """Run classifiers on one set or several, and set them beside the book's methods.

    A run that fails is named in a warning and in the result's ``failures``, and the others go on.

    Parameters
    ----------
    estimators : dict
        Classifiers by name. Each run fits a clone to a task's training part. A ``Baseline`` is
        tuned as in the book's tables; any other must tune itself, as a ``GridSearchCV`` does. One
        of scikit-learn's gets the samples' columns, or the average kernel if it takes a
        precomputed one. A ``random_state`` of None gets the run's seed. A text, such as
        ``"SVM-ave"``, stands for the book's method of that name.
    dataset : str, Samples, Task, or a list or dict of these
        A name as in :func:`load_task`, or ``"suite"`` for the book's small sets; what
        ``load_samples`` returns; or your own tasks, of which those with one name are the runs of
        one set. The keys of a dict name your sets.
    repeats : int, optional
        The runs on each set, with seeds from 0. On one set the default is its table's number, or
        10. Across the book's sets it is 3, or 1 where a set has a single official split.
    against : str, optional
        The row that leads, wins and losses are measured from. The default on one set is the
        paper's own method, and across sets your first. If the book lacks that row, it is run.
    methods : list of str or "all", optional
        The book's methods to show. The runs that it lacks are computed once, and stored. The
        default is the rows that it has or, on your own data, seven quick methods.
    resume : bool
        Whether to reuse the stored runs of your estimators, as after an interruption. A change to
        their code goes unnoticed, so by default they are computed again.
    scale : {"book", "paper"}
    n_jobs : int
        Worker processes; -1 for one on each core.
    results_dir : path, optional
        Where the records go. The default is your rerun folder.
    **protocol
        For the book's sets, as in :func:`load_task`; only rows that were measured under the same
        protocol are shown. For your samples: ``n_train``, ``n_test``, and ``split`` or ``test``.

    Returns
    -------
    Comparison, or across sets a Ranking
    """
    if not isinstance(estimators, Mapping) or not all(isinstance(key, str) for key in estimators):
        raise InputError('estimators must map names to classifiers, as in {"Mine": MyMKL()}.')
    n_workers, folder = count_workers(n_jobs), results_folder(results_dir, scale, own=True)
    sets, across = data_sets(dataset, repeats, scale, protocol)

    named = list(suite.METHODS) if methods == "all" else listed(methods)
    own, wanted = _sorted_out({name: name for name in named}, estimators, sets)
    if against is not None and against not in own:
        against = one_name(against)
        own |= _sorted_out({against: against}, {}, sets)[0]  # if it is a class of the reader's
    plans = [_plan(data, own, wanted, against, only=methods is not None) for data in sets]
    if not any(rows.paired() for rows in plans):
        raise InputError("There is nothing to compare: give an estimator, or name some methods.")

    if unpaired := list(_unpaired(plans)):
        warnings.warn("\n".join(unpaired), stacklevel=2)
    runs = {run: name for rows in plans for run, name in rows.runs.items()}
    if not resume:
        forget((run for run, name in runs.items() if name in own), folder)
    outcomes = measure(list(runs), folder, n_workers)
    failures = {
        (rows.data.name, name, run.seed): error
        for rows in plans
        for run, name in rows.runs.items()
        if isinstance(error := outcomes[run], Exception)
    }
    if failed := list(_failed(failures, across)):
        warnings.warn("\n".join(failed), stacklevel=2)

    by_set = {rows.data.name: rows.records(outcomes) for rows in plans}
    if against is None:
        order = (*own, *PAPERS_METHODS) if across else (*PAPERS_METHODS, *own)
        against = _first_on_every_set(order, by_set.values())
    frames = {rows.data.name: rows.summary(by_set[rows.data.name], against) for rows in plans}
    records = pd.concat(by_set.values(), ignore_index=True)
    read = [f"{data.name}: " * across + note for data in sets for note in data.notes]
    seeds = {data.name: data.seeds[: data.n_ranked] for data in sets}
    return (Ranking if across else Comparison)(
        frame=pd.concat(frames, names=["dataset"]) if across else frames[sets[0].name],
        against=against,
        records=records,
        title=_title(plans),
        failures={key if across else key[1:]: error for key, error in failures.items()},
        yours=list(own),
        notes=[*read, *_treatment(own), *unpaired, *failed],
        accuracies=shared_accuracies(records[records["paired"]], seeds),
        headings=list(map(_heading, plans)),
    )


def _sorted_out(
    named: Mapping[str, str], estimators: Mapping[str, Any], sets: Collection[DataSet]
) -> tuple[dict[str, Any], list[str]]:
    """The reader's estimators, under names that no row of the book has; and the book's methods."""
    given = [(name, resolved(name, model)) for name, model in (*estimators.items(), *named.items())]
    wanted = [one_name(name) for name, model in given if isinstance(model, str) and model == name]
    taken = set(wanted).union(
        *(data.usual_methods for data in sets),
        *(data.book.published for data in sets),
        (record["method"] for data in sets for record in data.book.records),
    )
    own = {
        f"{name} (yours)" if name in taken else name: model
        for name, model in given
        if not (isinstance(model, str) and model == name)
    }
    return own, wanted


def _plan(
    data: DataSet, own: Mapping[str, Any], wanted: list[str], against: str | None, only: bool
) -> Rows:
    """A set's rows, with ``against`` among them, and ``only`` the wanted of the book's or all."""
    wanted = [*wanted, *(() if only else data.usual_methods)]
    rows = Rows.planned(data, own, wanted, only)
    if against is None or against in rows.paired():
        return rows
    return Rows.planned(data, own, [*wanted, against], only)


def _first_on_every_set(names: Iterable[str], sets: Iterable[pd.DataFrame]) -> str | None:
    """None too if it would have no rival."""
    common = set.intersection(*(set(each.loc[each["paired"], "method"]) for each in sets))
    return next((name for name in names if name in common and len(common) > 1), None)


def _heading(rows: Rows) -> str:
    return rows.data.name if rows.copy == OWN else dataset_title(rows.data.name, rows.copy)


def _title(plans: Sequence[Rows]) -> str:
    title = _heading(plans[0]) if len(plans) == 1 else f"{len(plans)} sets"
    remarks = dict.fromkeys(rows.data.remark for rows in plans if rows.data.remark)
    return f"{title} ({'; '.join(remarks)})" if remarks else title


def _treatment(own: Mapping[str, Any]) -> Iterator[str]:
    for name, model in own.items():
        if grid := open_grid(model):
            yield f"{name} was tuned over {' and '.join(grid)}."
        if (given := input_of(model)) != STACK:
            yield f"{name} was given {given}."


def _unpaired(plans: Iterable[Rows]) -> Iterator[str]:
    for rows in plans:
        if others := {record["copy"] for record in rows.committed} - {rows.copy}:
            yield (
                f"The book's rows are on the {min(others)} copy of {rows.data.name}, and yours is "
                f"the {rows.copy} one, so they cannot be paired with your runs, and have no lead "
                'or rank. To run its methods on your copy, name them: methods=["LMMK", "DLK"].'
            )


def _failed(failures: Mapping[tuple[str, str, int], Exception], across: bool) -> Iterator[str]:
    """A sentence for each cause."""
    seeds: dict[tuple[str, str], list[str]] = {}
    for (dataset, name, seed), error in failures.items():
        who = f"{name} failed on {dataset}" if across else f"{name} failed"
        seeds.setdefault((who, explain(error)), []).append(str(seed))
    for (who, why), each in seeds.items():
        yield f"{who} with seed{'s' * (len(each) > 1)} {', '.join(each)}: {why}"
