"""What Tables 1 and 2 of the LMKL-Net paper share: every method on the same kernels and splits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from reproduce.benchmarks.lmklnet_protocol import (
    ANCHORED,
    GATELESS,
    NET,
    SIZES,
    make_problem,
    network_work,
    trains_network,
)
from reproduce.benchmarks.tuning import baseline_repeats, measure_baseline
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

UNIFORM = "UNIFORM"
#: The setting of the exact network at the paper's size, but with the book's number of epochs.
SHORT = f"{SIZES['book'].epochs} epochs"


def _prepare(run: Run) -> Callable[[], Record]:
    size = SIZES[run.scale]
    if run.scale == "paper" and (run.setting == SHORT or run.method == ANCHORED):
        size = replace(size, epochs=SIZES["book"].epochs)
    if trains_network(run):
        return network_work(run, size)
    problem = make_problem(run.dataset, size, run.seed)
    parts = (problem.Ks_train, problem.y_train, problem.Ks_test, problem.y_test)
    return lambda: (
        measure_baseline(run.method, *parts, run.seed) | {"test_repeats": problem.test_repeats}
    )


def table_experiment(
    name: str, n_classes: Mapping[str, int], smoke_set: str, rivals: Sequence[str]
) -> Experiment:
    """UNIFORM, the three networks and the ``rivals`` on each of the sets in ``n_classes``."""

    def plan(scale: str, repeats: int | None) -> list[Run]:
        size = SIZES[scale]
        sets = [smoke_set] if scale == "smoke" else list(n_classes)

        def count(dataset: str, method: str) -> int:
            if repeats is not None or scale == "smoke" or method not in (UNIFORM, *rivals):
                return repeats or size.repeats
            return baseline_repeats(method, size.n_train, n_classes[dataset], size.repeats)

        runs = [
            Run(name, dataset, method, scale=scale, seed=seed)
            for seed in range(repeats or size.repeats)
            for method in (UNIFORM, GATELESS, ANCHORED, NET, *rivals)
            for dataset in sets
            if seed < count(dataset, method)
        ]
        if scale == "paper" and "letter" in sets:
            runs.insert(0, Run(name, "letter", NET, SHORT, scale))
        return runs

    return Experiment(plan, _prepare, uses_device=trains_network)
