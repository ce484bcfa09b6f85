"""Our LMKL-Net against its speed and memory targets. These are ours, not the paper's."""

import pandas as pd

from reproduce.benchmarks.networks import ANCHORED, NET
from reproduce.experiments.lmklnet_speed import ANCHORS, MEMORY, NO_GATE, SHARING, THROUGHPUT
from reproduce.report import tables
from reproduce.report.cells import where
from reproduce.report.leads import Lead, lead, set_table
from reproduce.report.nearest import evidence, groups, table_records
from reproduce.report.tables import Html, paragraph, table
from reproduce.report.verdicts import NO_RECORD, SAME, Claim, meets
from reproduce.runs.study import Results

_TARGETS = {
    THROUGHPUT: ("An exact epoch runs near the rate of a plain matrix product", "70% or more"),
    NO_GATE: ("An epoch without the gate costs little more than its products", "1.5 times or less"),
    ANCHORS: ("Anchors make an epoch much faster", "20 times or more"),
    MEMORY: ("Exact training needs a fraction of the stack's memory", "under 2 GB"),
}
#: Each benchmark's quantities: a field of its record, or two fields for their ratio.
_QUANTITIES: dict[str, dict[str, tuple[str, ...]]] = {
    THROUGHPUT: {
        "An exact epoch, GFLOP/s": ("epoch_gflops",),
        "A plain matrix product, GFLOP/s": ("matmul_gflops",),
        "The epoch ÷ the product": ("epoch_gflops", "matmul_gflops"),
    },
    NO_GATE: {
        "An epoch, seconds": ("epoch_seconds",),
        "Its matrix products alone, seconds": ("products_seconds",),
        "The epoch ÷ its products": ("epoch_seconds", "products_seconds"),
    },
    ANCHORS: {
        "An exact epoch, seconds": ("epoch_seconds",),
        "An epoch with anchors, seconds": ("anchored_seconds",),
        "Exact ÷ anchored": ("epoch_seconds", "anchored_seconds"),
    },
    MEMORY: {"Peak memory, MB": ("peak_memory_mb",), "The whole stack, MB": ("stack_mb",)},
    SHARING: {
        "An epoch of Fig. 1, seconds": ("separate_seconds",),
        "Of Fig. 2 in our reading, seconds": ("shared_seconds",),
        "Of Fig. 2 in the second reading, seconds": ("hidden_seconds",),
    },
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
    elif setting == NO_GATE:
        ratio = mean["epoch_seconds"] / mean["products_seconds"]
        text = (
            f"{ratio:.2f} times: {mean['epoch_seconds']:.2f} s against "
            f"{mean['products_seconds']:.2f} s"
        )
        met = ratio <= 1.5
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
    return f"{text}, on {mean['n_train']:,.0f} samples", met


def _anchors_lead(results: Results) -> Lead:
    return lead(where(table_records(results), dataset="letter", scale="paper"), ANCHORED, NET)


def claims(results: Results) -> list[Claim]:
    """Our targets. Smoke runs meet or miss nothing."""
    rows: list[tuple[str, str, str, bool | None]] = []
    for setting, (aim, target) in _TARGETS.items():
        records = where(evidence(results), setting=setting, scale="book")
        text, met = _reading(setting, records) if len(records) else (NO_RECORD, None)
        rows.append((aim, target, text, met))
    gap = _anchors_lead(results).average
    text = f"lead over the exact network: {gap}" if gap else "needs both networks' records"
    aim, target = "Anchors cost little accuracy on all of letter", f"at most {SAME:g} point"
    rows.insert(-1, (aim, target, text, gap.mean >= -SAME if gap else None))
    return [Claim(*row[:3], meets(row[3]), results.experiment) for row in rows]


def targets_table(results: Results) -> Html:
    """:func:`claims` as a table."""
    return tables.targets_table(claims(results))


def measurements_table(results: Results) -> Html:
    """Every source's measurements, with the machine that made them."""
    parts = []
    for place, frame in groups(results):
        rows = []
        for setting, quantities in _QUANTITIES.items():
            records = where(frame, setting=setting)
            for quantity, fields in quantities.items() if len(records) else ():
                value, *divisor = records[list(fields)].mean()
                value /= divisor[0] if divisor else 1
                shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
                rows.append([setting, f"{records['n_train'].max():,.0f}", quantity, shown])
        machines = "; ".join(frame["hardware"].unique())
        note = f"Measured on {machines}. Threads: {frame['threads'].max():.0f}."
        if without := [name for name in _QUANTITIES if name not in set(frame["setting"])]:
            note += f" These benchmarks have no record: {', '.join(without)}."
        header = ["Benchmark", "Samples", "Quantity", "Value"]
        parts.append(table(header, rows, note, f"The benchmarks {place}"))
    return Html("".join(parts)) if parts else paragraph("Not measured: no run is recorded.")


def anchors_table(results: Results) -> Html:
    """The accuracy with anchors against the exact network's, on all of letter."""
    names = ("With anchors", "Exact")
    return set_table(_anchors_lead(results), names, "What the anchors cost in accuracy")
