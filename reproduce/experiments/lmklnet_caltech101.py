"""LMKL-Net's §4.2 on Caltech-101: 15 training and 15 test images of each of 102 classes."""

from dataclasses import replace

from reproduce.benchmarks import Protocol, Task, load_protocol, methods
from reproduce.benchmarks.image_rows import in_order
from reproduce.benchmarks.image_variants import centred
from reproduce.benchmarks.networks import GATELESS, NET, measure_network
from reproduce.benchmarks.table import TaskExperiment
from reproduce.benchmarks.tuning import UNIFORM
from reproduce.runs.records import Record, Run

CENTRED = "LMKL-Net (centred kernels)"
NETWORKS = (NET, GATELESS, CENTRED)
_PER_CLASS, _SMOKE_PER_CLASS = 15, 10


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Both scales have the paper's size. The book's networks have fewer epochs and runs."""

    def count(method: str) -> int:
        few = scale == "book" and method in NETWORKS
        return repeats or (1 if scale == "smoke" else 3 if few else 10)

    dataset = "digits" if scale == "smoke" else "caltech101"
    return in_order(
        Run("lmklnet_caltech101", dataset, method, "", scale, seed)
        for method in (UNIFORM, *NETWORKS)
        for seed in range(count(method))
    )


def protocol(run: Run) -> Protocol:
    size = _SMOKE_PER_CLASS if run.scale == "smoke" else _PER_CLASS
    return load_protocol(run.dataset, kernels="descriptors", n_per_class=size, background=True)


def measure(run: Run, task: Task) -> Record:
    if run.method != CENTRED:
        return methods.measure(run, task)
    task = task.with_stacks(*centred(task.Ks_train, task.Ks_test))
    return measure_network(replace(run, method=NET, setting="centred"), task)


EXPERIMENT = TaskExperiment(
    plan,
    protocol=protocol,
    measure=measure,
    uses_device=lambda run: run.method in NETWORKS,
    model_row=UNIFORM,
)
