"""LMMK's Table 3 on PASCAL VOC 2007, and four of its rows under VOC's own measure."""

from dataclasses import replace

from reproduce.benchmarks import Task, ranking
from reproduce.benchmarks.ranking import RANKERS
from reproduce.experiments.lmmk_table3 import table3_experiment
from reproduce.runs.records import Record, Run

_TABLE = table3_experiment("lmmk_voc", "voc2007")


def plan(scale: str, repeats: int | None) -> list[Run]:
    """The table's runs, then one of each ranker."""
    runs = list(_TABLE.plan(scale, repeats))
    return runs + [replace(runs[0], method=method) for method in RANKERS]


def warm_up(run: Run) -> None:
    if run.method in RANKERS and run.scale != "smoke":
        ranking.every_voc_image(run.dataset)


def measure(run: Run, task: Task) -> Record:
    return ranking.measure(run.method, task) if run.method in RANKERS else _TABLE.measure(run, task)


EXPERIMENT = replace(_TABLE, plan=plan, measure=measure, warm_up=warm_up)
