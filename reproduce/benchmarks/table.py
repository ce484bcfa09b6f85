"""An experiment whose runs each measure one method on one task."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Any

from reproduce.benchmarks import methods
from reproduce.benchmarks.guests import book_splits, guest_runs
from reproduce.benchmarks.loading import load_protocol, shared_task
from reproduce.benchmarks.networks import trains_network
from reproduce.benchmarks.task import Protocol, Task
from reproduce.runs.changes import parse_changes
from reproduce.runs.experiment import Experiment, GuestRun
from reproduce.runs.records import Record, Run


def of_kind(kernels: str, **changes: Any) -> Callable[[Run], Protocol]:
    """For a page's ``protocol``: this kind of kernels on each run's set, at the run's scale."""
    return lambda run: load_protocol(run.dataset, run.scale, kernels=kernels, **changes)


@dataclass(frozen=True, kw_only=True)
class TaskExperiment(Experiment):
    """An experiment on tasks, made from its ``plan`` and a ``protocol`` for each run.

    Attributes
    ----------
    protocol
        ``protocol(run)`` says how the run's task is made.
    measure
        ``measure(run, task)`` is the timed work. By default it evaluates the method of that name.
    warm_up
        ``warm_up(run)`` imports or compiles, off the clock.
    model_row
        If the page has a table of methods, a row that fills every cell. A reader's estimators get
        the same runs.
    settable
        ``settable(run)`` lists the names in the notebook parameter ``params`` that the run takes.
    """

    protocol: Callable[[Run], Protocol]
    measure: Callable[[Run, Task], Record] = methods.measure
    warm_up: Callable[[Run], object] = lambda run: None
    model_row: str | None = None
    uses_device: Callable[[Run], bool] = trains_network
    settable: Callable[[Run], Collection[str]] = methods.settable
    prepare: Callable[[Run], Callable[[], Record]] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "prepare", self._prepare)

    def _prepare(self, run: Run) -> Callable[[], Record]:
        if self.uses_device(run):
            import_module("reproduce.lmklnet")
        self.warm_up(run)
        task = shared_task(self.protocol(run), run.seed, run.scale)
        fixed = parse_changes(run.changes)
        task = task.widened(fixed.pop("width")) if "width" in fixed else task
        return partial(self.measure, run, replace(task, fixed=fixed))

    def params_of(self, run: Run) -> Collection[str]:
        return self.settable(run)

    def cells(self, runs: Sequence[Run]) -> list[Run]:
        """Those of the runs whose tasks a further method must do, to get a row on the page."""
        return [run for run in runs if run.method == self.model_row]

    def guest_runs(
        self, estimators: Mapping[str, Any], cells: Sequence[Run]
    ) -> dict[Run, GuestRun]:
        cells = self.cells(cells)
        groups = defaultdict(list)
        for cell in cells:
            groups[self.protocol(cell), cell.scale].append(cell)
        found: dict[Run, GuestRun] = {}
        for (protocol, scale), group in groups.items():
            splits = book_splits(protocol, [cell.seed for cell in group], scale)
            for name, estimator in estimators.items():
                guests = guest_runs(name, estimator, splits)
                found |= dict(
                    zip((replace(cell, method=name) for cell in group), guests, strict=True)
                )
        # Runs on one task are adjacent, so that they share its kernels.
        place = {replace(cell, method=""): index for index, cell in enumerate(cells)}
        return dict(sorted(found.items(), key=lambda pair: place[replace(pair[0], method="")]))
