"""From whatever ``compare`` is given as data to a list of sets."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from reproduce.benchmarks import Task, load_protocol
from reproduce.benchmarks.guests import Splits, book_splits, given_splits
from reproduce.benchmarks.loading import changes
from reproduce.benchmarks.task import Given
from reproduce.core.errors import InputError
from reproduce.core.validation import check_number
from reproduce.experiments import suite
from reproduce.readers import Samples
from reproduce.report.compare.book import BookRows, book_rows

SUITE = "suite"
#: The methods that run on a reader's own data unless others are named: the papers' two, the
#: baselines that do best for their cost, and ours.
USUAL_METHODS = ("LMMK", "LMKL-Net", "kNN-ave", "SVM-ave", "DLK", "MKLClassifier")
_REPEATS = 10


@dataclass(frozen=True)
class DataSet:
    """One set of a comparison.

    ``splits()`` needs the data, so it is called only if something is to be computed. A method is
    ranked if it has the first ``n_ranked`` of the runs. ``remark`` says how the tasks were made,
    and ``notes`` what was dropped or guessed in reading them.
    """

    name: str
    splits: Callable[[], Splits]
    seeds: Sequence[int]
    n_ranked: int
    book: BookRows = field(default_factory=BookRows)
    usual_methods: Sequence[str] = ()
    remark: str = ""
    notes: Sequence[str] = ()


def _named(
    name: str, repeats: int | None, scale: str, options: Mapping[str, Any], alone: bool
) -> DataSet:
    protocol = load_protocol(name, scale, **options)
    book, common = book_rows(protocol, scale), 1 if protocol.one_split else suite.REPEATS
    if alone:
        repeats = repeats or book.repeats or (1 if protocol.one_split else _REPEATS)
    else:
        repeats = repeats or common
        book.records = [record for record in book.records if record["seed"] < repeats]
    splits = cache(partial(book_splits, protocol, range(repeats), scale))
    remark = changes(protocol, scale)
    return DataSet(protocol.dataset, splits, range(repeats), common, book, remark=remark)


def _own(
    name: str, data: Any, repeats: int | None, scale: str, options: Mapping[str, Any]
) -> DataSet:
    if isinstance(data, Samples):
        from reproduce.apply.tasks import sample_splits

        splits, remark, notes = sample_splits(name, data, repeats, scale, **options)
    else:
        splits, remark, notes = given_splits(name, _tasks(data, repeats, options), scale), "", []
    return DataSet(
        name,
        lambda: splits,
        seeds=list(splits.tasks),
        n_ranked=len(splits.tasks),
        usual_methods=USUAL_METHODS,
        remark=remark,
        notes=notes,
    )


def _tasks(data: Any, repeats: int | None, options: Mapping[str, Any]) -> list[Task]:
    tasks = list(data) if isinstance(data, list | tuple) else [data]
    if not tasks or not all(isinstance(task, Task) for task in tasks):
        raise InputError(
            "The data must be a set's name, the result of load_samples(path), a Task, or a list or "
            f"dict of those; got {type(data).__name__}."
        )
    if options:
        raise InputError(f"A Task has its split and its kernels, so {min(options)} cannot apply.")
    if (repeats or 0) > len(tasks):
        raise InputError(f"repeats is {repeats}, but each run needs a Task; got {len(tasks)}.")
    return tasks[:repeats]


def _by_name(items: Sequence[Any]) -> dict[str, Any]:
    """Tasks of one name are the runs of one set."""
    named: dict[str, Any] = {}
    tasks = defaultdict(list)
    for place, item in enumerate(items, 1):
        if isinstance(item, Task):
            tasks[item.dataset].append(item)
        else:
            named[item if isinstance(item, str) else f"{Given.dataset} {place}"] = item
    if both := named.keys() & tasks.keys():
        raise InputError(f"{min(both)} is both a set of the book and the name of a Task.")
    return named | tasks


def data_sets(
    data: Any, repeats: int | None, scale: str, options: Mapping[str, Any]
) -> tuple[list[DataSet], bool]:
    """The sets, and whether they are to be ranked across rather than shown as one table."""
    if repeats is not None:
        check_number("repeats", repeats, 1, integer=True)
    if isinstance(data, str) and data.lower() == SUITE:
        data = suite.SETS
    if isinstance(data, Mapping):
        named, across = dict(data), True
    elif isinstance(data, list | tuple):
        named = _by_name(data)
        across = len(named) > 1 or not all(isinstance(item, Task) for item in data)
    else:
        named, across = {data.dataset if isinstance(data, Task) else Given.dataset: data}, False
    if not named:
        raise InputError("Give at least one data set.")
    sets = [
        _named(item, repeats, scale, options, alone=not across)
        if isinstance(item, str)
        else _own(str(name), item, repeats, scale, options)
        for name, item in named.items()
    ]
    return list({each.name: each for each in sets}.values()), across
