"""What an experiment is, and how one of its runs becomes a record."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules
from typing import Any

from reproduce.core.errors import InputError
from reproduce.datasets import CATALOGUE, locate
from reproduce.datasets.catalogue import PREFERRED
from reproduce.datasets.entry import KINDS
from reproduce.runs import provenance
from reproduce.runs.measuring import costs
from reproduce.runs.records import Record, Run, new_record

#: The ``experiment`` of the records of a reader's own estimators.
GUEST = "compare"
_PACKAGE = "reproduce.experiments"


@dataclass(frozen=True)
class GuestRun(Run):
    """A run of a reader's own estimator. No experiment knows it, so it carries its own work."""

    prepare: Callable[[], Callable[[], Record]] = field(kw_only=True, compare=False, repr=False)


@dataclass(frozen=True)
class Experiment:
    """A list of runs and how to do each: ``EXPERIMENT`` in the module of its name.

    Attributes
    ----------
    plan
        ``plan(scale, repeats)`` lists every run at that scale, in a good order to do them.
        ``repeats`` is None for the experiment's own numbers of repetitions. A data set that is
        not in the catalogue is synthetic: the experiment makes it, and its name says so.
    prepare
        ``prepare(run)`` loads the data and builds the kernels, and returns the function that
        does the timed work and gives the measured values. These may overrule ``seconds``.
    uses_device
        Whether the run's method can use a device other than the CPU.
    benchmark
        Whether the values are timings: of every run, or of those that a function picks. Such
        runs go one at a time, and cannot be verified.
    lacks
        For a run that needs an optional package which is absent, how to install it; else None.
        Reruns and verification leave such a run out.
    """

    plan: Callable[[str, int | None], Sequence[Run]]
    prepare: Callable[[Run], Callable[[], Record]]
    uses_device: Callable[[Run], bool] = lambda run: False
    benchmark: bool | Callable[[Run], bool] = False
    lacks: Callable[[Run], str | None] = lambda run: None

    def params_of(self, run: Run) -> Collection[str]:
        """The names in the notebook parameter ``params`` that a run takes."""
        return ()

    def guest_runs(
        self, estimators: Mapping[str, Any], cells: Sequence[Run]
    ) -> dict[Run, GuestRun]:
        """A row for each estimator in the table of these cells, with the run behind each."""
        return {}


def get_experiment(name: str) -> Experiment:
    """The experiment of this name."""
    module = f"{_PACKAGE}.{name}"
    if name.isidentifier() and find_spec(module):
        experiment = getattr(import_module(module), "EXPERIMENT", None)
        if experiment is not None:
            return experiment
    raise InputError(f"There is no experiment named {name!r}.")


def experiment_names() -> list[str]:
    """The names of all the package's experiments."""
    modules = (each.name for each in iter_modules(import_module(_PACKAGE).__path__))
    return [name for name in modules if hasattr(import_module(f"{_PACKAGE}.{name}"), "EXPERIMENT")]


def is_benchmark(run: Run) -> bool:
    """Whether the run's values are timings."""
    benchmark = run.experiment != GUEST and get_experiment(run.experiment).benchmark
    return benchmark(run) if callable(benchmark) else benchmark


def lacks(run: Run) -> str | None:
    """How to install the optional package that the run needs, if it is absent."""
    return None if run.experiment == GUEST else get_experiment(run.experiment).lacks(run)


def settable(run: Run) -> Collection[str]:
    """The names in ``params`` that the run takes. A timing takes none."""
    return () if is_benchmark(run) else get_experiment(run.experiment).params_of(run)


@contextmanager
def variable(name: str, value: str) -> Iterator[None]:
    """Set one of our environment variables for a block, and for the processes that it starts."""
    before, os.environ[name] = os.environ.get(name, ""), value
    try:
        yield
    finally:
        os.environ[name] = before


def _data_of(run: Run) -> dict[str, str]:
    if run.dataset not in CATALOGUE:
        return {"data_checksum": ""}
    located = locate(run.dataset)
    if run.copy not in (located.copy.kind, located.kind):
        raise InputError(
            f"This run needs the {run.copy} copy of {run.dataset}, but the data folder has "
            f"the {located.kind} one."
        )
    return {"data_checksum": located.checksum(), "data_digest": located.digest()}


def execute(run: Run) -> Record:
    """Do one run, on the copy of the data that it names, and return its record unstored."""
    prepare = (
        run.prepare
        if isinstance(run, GuestRun)
        else partial(get_experiment(run.experiment).prepare, run)
    )
    with variable(PREFERRED, run.copy if run.copy in KINDS else ""):
        data, revision = _data_of(run), provenance.revision()
        work = prepare()
        with costs() as spent:
            values = work()
    origin = data | {
        "revision": revision,
        "versions": provenance.library_versions(),
        "hardware": provenance.hardware(run.device),
        "date": datetime.now(UTC).date().isoformat(),
    }
    measured = {name: value for name, value in (spent | origin).items() if name not in values}
    return new_record(run, values | measured)
