"""Our LMKL-Net against its speed and memory targets. These are ours, not the paper's."""

import pandas as pd

from reproduce.benchmarks.networks import ANCHORED, NET
from reproduce.experiments.lmklnet_speed import ANCHORS, MEMORY, THROUGHPUT
from reproduce.experiments.lmklnet_tables import SHORT
from reproduce.report import tables
from reproduce.report.cells import by_scale, committed, judged, where
from reproduce.report.comparisons import gaps
from reproduce.report.tables import Html, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, Claim, meets
from reproduce.runs.study import Results

_TARGETS = {
    THROUGHPUT: ("An exact epoch runs near the rate of a plain matrix product", "70% or more"),
    ANCHORS: ("Anchors make an epoch much faster", "20 times or more"),
    MEMORY: ("Exact training needs a fraction of the stack's memory", "under 2 GB"),
}


def _reading(setting: str, records: pd.DataFrame) -> tuple[str, bool]:
    """The measurement in words, and whether it meets its target."""
    mean = records.mean(numeric_only=True)
    if setting == THROUGHPUT:
        share = mean["epoch_gflops"] / mean["matmul_gflops"]
        text = (
            f"{share:.0%}: {mean['epoch_gflops']:.0f} against {mean['matmul_gflops']:.0f} GFLOP/s"
        )
        met = share >= 0.7
    elif setting == ANCHORS:
        ratio = mean["epoch_seconds"] / mean["anchored_seconds"]
        text = (
            f"{ratio:.1f} times: {mean['anchored_seconds']:.2f} s with {mean['n_anchors']:.0f} "
            f"anchors against {mean['epoch_seconds']:.2f} s"
        )
        met = ratio >= 20
    else:
        peak = records["peak_memory_mb"].max() / 1000
        text, met = f"{peak:.2f} GB against a stack of {mean['stack_mb'] / 1000:.3g} GB", peak < 2
    return f"{text}, at N = {mean['n_train']:,.0f}", met


def _row(statement: str, target: str, text: str, met: bool | None) -> list[str]:
    return [statement, target, text, meets(met)]


def _accuracy_row(results: Results) -> list[str]:
    letter = where(committed("lmklnet_multiclass", results, "paper"), dataset="letter")
    alike = letter[(letter["method"] == ANCHORED) | (letter["setting"] == SHORT)]
    gap = gaps(alike, ANCHORED, NET).get("letter")
    text = f"lead over the exact network: {gap}" if gap else "needs both networks' records"
    statement = "Anchors cost little accuracy on all of letter"
    return _row(statement, "at most 1 point", text, gap.mean >= -1 if gap else None)


def targets(results: Results) -> list[list[str]]:
    """Each aim, its target, the measurement and the outcome. Smoke runs meet or miss nothing."""
    found = []
    for setting, target in _TARGETS.items():
        records = where(judged(results), setting=setting, scale="book")
        reading = _reading(setting, records) if len(records) else (NO_RECORD, None)
        found.append(_row(*target, *reading))
    return [*found[:2], _accuracy_row(results), found[2]]


def targets_table(results: Results) -> Html:
    """:func:`targets` as a table."""
    return tables.targets_table(
        Claim(aim, target, measured, outcome, results.experiment)
        for aim, target, measured, outcome in targets(results)
    )


def measurements_table(results: Results) -> Html:
    """Every source's measurements, with the machine that made them."""
    rows = []
    for label, _, frame in by_scale(results):
        for setting in _TARGETS:
            if (records := where(frame, setting=setting)).empty:
                rows.append([label, setting, NOT_MEASURED, ""])
                continue
            machine = f"{records['hardware'].iloc[0]}; threads: {records['threads'].max():.0f}"
            rows.append([label, setting, _reading(setting, records)[0], machine])
    return table(
        ["Records", "Benchmark", "Result", "Machine"],
        rows,
        "A benchmark is not measured when it has no record; the command below computes it.",
    )
