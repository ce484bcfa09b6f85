"""What Tables 1 and 2 of the LMKL-Net paper share: every method on the same kernels and splits."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from reproduce.benchmarks import Task, methods
from reproduce.benchmarks.networks import (
    ANCHORED,
    EPOCHS,
    GATELESS,
    HIDDEN,
    NET,
    REPEATS,
    measure_network,
)
from reproduce.benchmarks.table import TaskExperiment, of_kind
from reproduce.benchmarks.tabular import RBF_SIZES
from reproduce.benchmarks.tuning import UNIFORM, baseline_repeats
from reproduce.core.errors import InputError
from reproduce.runs.records import Record, Run

#: The setting of the exact network at the paper's size, but with the book's number of epochs.
SHORT = f"{EPOCHS['book']} epochs"
#: The networks whose first run at the paper's size is scored after every epoch.
_WITH_CURVES = (NET, GATELESS)


def _measure(run: Run, task: Task) -> Record:
    if run.scale == "paper" and (run.setting == SHORT or run.method == ANCHORED):
        return measure_network(run, task, epochs=EPOCHS["book"])
    if run.scale == "paper" and run.method in _WITH_CURVES and run.seed == 0:
        with suppress(InputError):  # a checkpoint that was begun without curves goes on without
            return measure_network(run, task, curves=True)
    return methods.measure(run, task)


def table_experiment(
    name: str, n_classes: Mapping[str, int], smoke_set: str, rivals: Sequence[str]
) -> TaskExperiment:
    """UNIFORM, the networks and the ``rivals`` on each of the sets in ``n_classes``."""

    def plan(scale: str, repeats: int | None) -> list[Run]:
        (n_train, _), usual = RBF_SIZES[scale], REPEATS[scale]
        sets = [smoke_set] if scale == "smoke" else list(n_classes)

        def count(dataset: str, method: str) -> int:
            if repeats is not None or scale == "smoke" or method not in (UNIFORM, *rivals):
                return repeats or usual
            return baseline_repeats(method, n_train, n_classes[dataset], usual)

        # The other reading of Fig. 2 is compared at book scale on the gate's page.
        networks = (GATELESS, ANCHORED, NET, *([] if scale == "book" else [HIDDEN]))
        runs = [
            Run(name, dataset, method, scale=scale, seed=seed)
            for seed in range(repeats or usual)
            for method in (UNIFORM, *networks, *rivals)
            for dataset in sets
            if seed < count(dataset, method)
        ]
        if scale == "paper" and "letter" in sets:
            runs.insert(0, Run(name, "letter", NET, SHORT, scale))
        return runs

    return TaskExperiment(plan, protocol=of_kind("rbf"), measure=_measure, model_row=UNIFORM)
