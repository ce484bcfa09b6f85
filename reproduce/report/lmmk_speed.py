"""Tables, the figure and the verdicts of ``lmmk_speed``."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reproduce.experiments.lmmk_speed import BOTH
from reproduce.report import verdicts
from reproduce.report.cells import tested_on, where
from reproduce.report.comparisons import joint_finding
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import BLUE, GREY, RED
from reproduce.report.tables import Html, dataset_title, paragraph, series, table
from reproduce.report.verdicts import Claim, Finding
from reproduce.runs.study import Results

_AXES = {"samples": ("n_train", "training samples"), "kernels": ("n_kernels", "kernels")}


def _benchmark(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    return frame[frame["setting"].astype(str).str.split().str[0] == name] if len(frame) else frame


def _each(results: Results, name: str) -> Iterator[tuple[str, pd.Series]]:
    """A benchmark's records, each with a mark that is empty for the book's own."""
    for part in series(results.frame):
        for _, record in _benchmark(part.frame, name).iterrows():
            yield "" if part.label == "Measured" else f" [{part.label.lower()}]", record


def _table(header: list[str], rows: list[list[str]], note: str, title: str) -> Html:
    if not rows:
        return paragraph("Not measured: there is no record of this benchmark.")
    return table(header, rows, note, title=title)


def _seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{1000 * value:.3g} ms"


def _ratio(value: float) -> str:
    return np.format_float_positional(value, 2, fractional=False, trim="-")


def _shape(r: pd.Series) -> str:
    return f"{r.n_train:,.0f} samples, {r.n_kernels:.0f} kernels, {r.n_classes:.0f} classes"


def _exponent(records: pd.DataFrame, column: str) -> float:
    if records.empty or records[column].nunique() < 2:
        return np.nan
    return np.polyfit(np.log(records[column]), np.log(records["seconds"]), 1)[0]


def claims(results: Results) -> list[Claim]:
    """The two claims of §3.3."""
    frame = series(results.frame)[0].frame
    return _growth(_benchmark(frame, "samples")) + _cost(where(frame, method=BOTH))


def _growth(records: pd.DataFrame) -> list[Claim]:
    exponent = _exponent(records, "n_train")
    found = Finding()
    if not np.isnan(exponent):
        low, high = records["n_train"].agg(["min", "max"])
        basis = f"with our solver, for N from {low:,.0f} to {high:,.0f}"
        found = Finding(f"N^{exponent:.2f}", verdicts.quadratic(exponent), basis)
    claim = found.on("LMMK's time grows as N²", "O(N²)", "lmmk_speed")
    return tested_on(records, [claim], "growth", stand_in=True)


def _cost(records: pd.DataFrame) -> list[Claim]:
    ratios = {
        dataset_title(str(name), runs["copy"].iloc[0]): runs["seconds"].sum()
        / runs["kernel_seconds"].sum()
        for name, runs in records.groupby("dataset")
    }
    each = {name: Finding(_ratio(x), verdicts.comparable(x)) for name, x in ratios.items()}
    claim = joint_finding(each, "a fit's time over that of its kernels").on(
        "Solving costs about as much as computing the base kernels", "§3.3, in words", "lmmk_speed"
    )
    return tested_on(records, [claim], "against-computing-the-kernels")


def machine(results: Results) -> Html:
    """The hardware and the peers' versions."""
    texts = []
    for part in series(results.frame):
        if len(part.frame):
            versions = {name: v for found in part.frame["versions"] for name, v in found.items()}
            used = (name for name in ("numpy", "scipy", "cvxpy", "tslearn") if name in versions)
            listed = ", ".join(f"{name} {versions[name]}" for name in used)
            texts.append(f"{part.label} on {'; '.join(set(part.frame['hardware']))}: {listed}.")
    return paragraph(" ".join(texts))


def solver_table(results: Results) -> Html:
    """One round against cvxpy and HiGHS."""
    rows, note = [], ""
    for mark, r in _each(results, "peers"):
        rows.append([f"Tuned solver{mark}", _seconds(r.seconds), "1", f"{r.objective:.7f}"])
        for peer, name in (("highs", "HiGHS"), ("cvxpy", "cvxpy's default")):
            seconds, objective = r[f"{peer}_seconds"], r[f"{peer}_objective"]
            ratio = f"{seconds / r.seconds:,.0f}"
            rows.append([name + mark, _seconds(seconds), ratio, f"{objective:.7f}"])
        note = f"{dataset_title(r.dataset, r['copy'])}: {_shape(r)}."
    return _table(["Solver", "Time", "Times ours", "Objective"], rows, note, "One round, by solver")


def kernels_table(results: Results) -> Html:
    """A whole fit against computing its kernels, on the paper's sets."""
    rows = [
        [
            f"{dataset_title(r.dataset, r['copy'])}: {_shape(r)}{mark}",
            _seconds(r.kernel_seconds),
            _seconds(r.seconds),
            _ratio(r.seconds / r.kernel_seconds),
        ]
        for name in ("series", "images")
        for mark, r in _each(results, name)
    ]
    header = ["Training set", "Kernels", "Fit", "Fit over kernels"]
    return _table(header, rows, "", "A fit against computing its kernels")


def shapes_table(results: Results) -> Html:
    """One round on many samples and on many kernels, and the whole of ``LMMKCV``."""
    rows, note = [], "Our targets are 80 products with many kernels, and 300 s for LMMKCV."
    for name in ("large", "wide", "noise", "tuned"):
        for mark, r in _each(results, name):
            products = r.seconds / r.get("product_seconds", np.nan)
            work = "LMMKCV on two cores" if name == "tuned" else "One round"
            cells = [_seconds(r.seconds), "–" if np.isnan(products) else f"{products:.0f}"]
            cells += [f"{r.duality_gap:.1g}", f"{r.n_selected:.0f}"]
            rows.append([f"{work}: {_shape(r)}{mark}", *cells])
            if name == "large":
                note += (
                    f" With {r.n_train:,.0f} samples the process peaks at "
                    f"{r.peak_memory_mb / r.stack_mb:.2f} times the stack's {r.stack_mb:,.0f} MB."
                )
    header = ["Synthetic shape", "Time", "Products K @ w", "Gap", "Selected"]
    return _table(header, rows, note, "The largest shapes")


def selector_table(results: Results) -> Html:
    """The selector's time and memory on long and on wide tables."""
    rows = [
        [
            f"{r.n_train:,.0f} rows, {r.n_kernels:,.0f} columns{mark}",
            _seconds(r.seconds),
            f"{r.peak_memory_mb:,.0f}",
        ]
        for mark, r in _each(results, "table")
    ]
    note = "Memory is the whole process's, with Python and the table. Our target is 2,000 MB."
    return _table(["Synthetic table", "Time", "Peak MB"], rows, note, "Selecting 20 columns")


def genes_table(results: Results) -> Html:
    """The selector against HSIC Lasso on the wide sets."""
    times = [(r.dataset + mark, r.seconds, r.hsic_seconds) for mark, r in _each(results, "genes")]
    if times:
        ours, theirs = np.mean([pair for _, *pair in times], axis=0)
        times.append(("Mean", ours, theirs))
    rows = [[name, _seconds(a), _seconds(b), f"{b / a:.1f}"] for name, a, b in times]
    header = ["Set", "LMMKSelector", "HSIC Lasso", "Ratio"]
    return _table(header, rows, "Our target is a ratio of 3 in the mean.", "Selecting 20 genes")


def alignment_table(results: Results) -> Html:
    """The alignment kernel against tslearn, and against a log-space reference on long series."""
    rows = [
        [
            f"{r.n_kernels:.0f}{mark}",
            f"{1e9 * r.seconds / r.n_cells:.2f}",
            f"{1e9 * r.tslearn_seconds / r.n_cells:.1f}",
            f"{r.tslearn_seconds / r.seconds:.1f}",
            f"{r.difference:.0e}",
        ]
        for mark, r in _each(results, "channels")
    ]
    note = " ".join(
        f"At length {r.length:,.0f}, where tslearn overflows, log k differs from a log-space "
        f"reference by at most {r.difference:.0e}{mark}."
        for mark, r in _each(results, "long")
    )
    header = ["Channels", "Ours, ns a cell", "tslearn, ns a cell", "Ratio", "Largest difference"]
    return _table(header, rows, note, "The alignment kernel against tslearn")


def plot_growth(results: Results, ax: Canvas = None) -> Drawn:
    """Time and memory of one round against the numbers of samples and of kernels."""
    axes = Panels(ax, 2, 2, figsize=(7, 5.4), sharex="col").axes
    for (name, (column, label)), (time, memory) in zip(_AXES.items(), axes.T, strict=True):
        for part, colour in zip(series(results.frame), (BLUE, RED), strict=False):
            records = _benchmark(part.frame, name)
            if records.empty:
                continue
            points = records.groupby(column)[["seconds", "stack_mb", "working_mb"]].mean()
            slope = f"{part.label}: slope {_exponent(records, column):.2f}"
            time.loglog(points["seconds"], "o-", color=colour, label=slope)
            memory.loglog(points["working_mb"], "o-", color=colour, label=f"{part.label}: solver")
            if colour == BLUE:
                power = 2 if name == "samples" else 1
                line = points["seconds"].iloc[-1] * (points.index / points.index[-1]) ** power
                time.loglog(points.index, line, ":", color=GREY, label=f"§3.3: slope {power}")
                memory.loglog(points["stack_mb"], "s--", color=GREY, label="The stack itself")
                memory.set_xticks(points.index, [f"{size:,.0f}" for size in points.index])
                memory.set_xticks([], minor=True)
        time.set(ylabel="seconds a round")
        memory.set(xlabel=label, ylabel="peak memory (MB)")
        for panel in (time, memory):
            if panel.lines:
                panel.legend()
    return axes
