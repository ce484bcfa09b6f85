"""Tables, the figure and the verdicts of LMKL-Net §4.3.

A ratio is only ever taken between records of one source and scale. They are of one processor too,
except where the paper itself sets a GPU against a CPU.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from reproduce.benchmarks import timed_fit
from reproduce.benchmarks.timed_fit import EXACT, NETWORKS, SYNTHETIC
from reproduce.experiments.lmklnet_timing import METHODS, NAME, PAPER_CLASSES, PAPER_SIZE
from reproduce.report.cells import where
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import look
from reproduce.report.tables import Html, paragraph, table
from reproduce.report.verdicts import (
    COST,
    INCONCLUSIVE,
    NO_RECORD,
    NOT_MEASURED,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
    Claim,
    conditions,
    quadratic,
    without_gpu,
)
from reproduce.runs.study import Results

#: The paper's figures (§4.3).
TIME_RATIO, MEMORY_RATIO, GPU_EPOCH_SECONDS = 0.0083, 0.013, 6.0

#: The common accuracy, as a share of the lower of the best ones of LMKL-Net and OBSCURE.
COMMON_SHARE = 0.98
#: Factors within which a ratio counts as the published one, and two times as similar.
RATIO_SLACK, SIMILAR = 2.0, 1.25

#: The source and the scale of some records.
_Origin = tuple[str, str]

_PROBLEM = ["dataset", "n_train", "n_classes", "epochs"]
_EPOCH = "seconds-an-epoch"
_NEEDS_GPU = "; a CPU cannot refute a claim about a GPU"
_MEASURES = ["epoch_seconds", "peak_memory_mb", "training_memory_mb", "gpu_memory_mb"]
#: The tables of CPU runs: each one's column of the records, and its title.
_QUANTITIES = {
    "time": ("to_common", "Seconds to the common accuracy"),
    "accuracy": ("accuracy", "Test accuracy at the end of training, %"),
    "epoch": ("epoch_seconds", "Seconds an epoch"),
    "memory": ("training_memory_mb", "Training memory, MB"),
    "peak": ("peak_memory_mb", "Peak memory of the process, MB"),
}
_NEEDED = [*_PROBLEM[2:], *_MEASURES, "hardware", "curve_seconds", "curve_accuracy"]


def seconds_to_reach(seconds: list[float], accuracies: list[float], target: float) -> float:
    """The first time at which a curve is at ``target`` or above; infinity if it never is."""
    return next((t for t, a in zip(seconds, accuracies, strict=True) if a >= target), np.inf)


def _with_common_accuracy(frame: pd.DataFrame) -> pd.DataFrame:
    """The records, with the columns ``common`` and ``to_common`` where both CPU runs exist."""
    frame = frame.reindex(columns=list(dict.fromkeys([*frame, *_NEEDED])))
    frame["common"] = frame["to_common"] = np.nan
    curves = frame[frame["curve_accuracy"].notna()]
    for _, split in curves.groupby(["source", "scale", "dataset", "setting", "seed"]):
        pair = split[split["method"].isin([EXACT, "OBSCURE"]) & (split["device"] == "cpu")]
        if len(pair) == 2:
            target = COMMON_SHARE * pair["curve_accuracy"].map(max).min()
            frame.loc[split.index, "common"] = target
            frame.loc[split.index, "to_common"] = [
                seconds_to_reach(row.curve_seconds, row.curve_accuracy, target)
                for row in split.itertuples()
            ]
    return frame


def _machines(results: Results, gpu: bool = False) -> Iterator[tuple[_Origin, str, pd.DataFrame]]:
    """The origin, a label, and the means by problem and method, of each group of like records.

    The book's come first, and of those the ones with the largest problems.
    """
    frame = _with_common_accuracy(results.frame)
    frame = frame[(frame["device"] != "cpu") == gpu]
    frame = frame.sort_values(["source", "n_train"], ascending=[True, False])
    for (source, scale, hardware), part in frame.groupby(
        ["source", "scale", "hardware"], sort=False
    ):
        columns = [*_MEASURES, "accuracy", "common", "to_common"]
        means = part.groupby([*_PROBLEM, "method"], as_index=False)[columns].mean()
        who = "Measured" if source == "book" else "Your rerun"
        repeats = part["seed"].nunique()
        runs = "one run a cell" if repeats == 1 else f"means of up to {repeats} runs"
        label = f"{who} on {hardware}, at {scale} scale; {runs}."
        yield (source, scale), label, means.assign(gpu=gpu)


def _pairs(results: Results, column: str, gpu: bool = False) -> pd.DataFrame:
    """LMKL-Net beside OBSCURE on the first machine that has both; the hardest problem last.

    With ``gpu``, the network ran on one and OBSCURE on a CPU, as in the paper.
    """
    for origin, _, means in _machines(results, gpu):
        beside = (
            [cpu for other, _, cpu in _machines(results) if other == origin] if gpu else [means]
        )
        for rivals in beside:
            net = where(means, method=EXACT).dropna(subset=column)
            rival = where(rivals, method="OBSCURE").dropna(subset=column)
            pairs = net.merge(rival[rival[column] > 0], on=_PROBLEM, suffixes=("", "_rival"))
            if not pairs.empty:
                order = ["n_train", "n_classes", "dataset"]
                return pairs.sort_values(order, ascending=[True, True, False])
    return pd.DataFrame()


def _where(row: pd.Series) -> str:
    kind = "synthetic" if row["dataset"] == SYNTHETIC else row["dataset"]
    return f"{row['n_train']:,.0f} {kind} samples, {row['n_classes']:,.0f} classes"


def _conditions(row: pd.Series) -> str:
    return conditions(row["n_train"] < PAPER_SIZE, row["dataset"] == SYNTHETIC)


def _ratio(row: pd.Series, column: str, published: float) -> tuple[str, str]:
    """LMKL-Net's cost over OBSCURE's, as text, and the verdict on it."""
    ratio = row[column] / row[f"{column}_rival"]
    short = PARTLY if ratio < 1 else NOT_REPRODUCED
    return _number(ratio), REPRODUCED if ratio <= RATIO_SLACK * published else short


def _cost_claim(cost: str, published: str, section: str) -> Claim:
    """A claim about a ratio, as yet unmeasured."""
    statement = f"LMKL-Net trains in a small fraction of OBSCURE's {cost}"
    measured, case = f"{NO_RECORD} of both methods on one machine", f"{cost}, against OBSCURE"
    return Claim(statement, published, measured, NOT_MEASURED, NAME, COST, case, section=section)


def _time_claim(results: Results) -> Claim:
    published = f"{TIME_RATIO:g} times as long, on a GPU against a CPU"
    claim = _cost_claim("time", published, "seconds-to-a-common-accuracy")
    if len(pairs := _pairs(results, "to_common", gpu=True)):
        ratio, verdict = _ratio(row := pairs.iloc[-1], "to_common", TIME_RATIO)
        measured = f"{ratio} times as long, on a GPU against one CPU thread ({_where(row)})"
        claim = replace(claim, section="on-a-gpu")
    elif len(pairs := _pairs(results, "to_common")):
        ratio, verdict = _ratio(row := pairs.iloc[-1], "to_common", TIME_RATIO)
        verdict = without_gpu(verdict)
        measured = f"{ratio} times as long with both on one CPU thread ({_where(row)})"
        measured += _NEEDS_GPU * (verdict == INCONCLUSIVE)
    else:
        return claim
    return replace(claim, measured=measured, verdict=verdict, conditions=_conditions(row))


def _memory_claim(results: Results) -> Claim:
    claim = _cost_claim("memory", f"{MEMORY_RATIO:g} times as much", "memory")
    if (pairs := _pairs(results, "training_memory_mb")).empty:
        return claim
    ratio, verdict = _ratio(row := pairs.iloc[-1], "training_memory_mb", MEMORY_RATIO)
    measured = f"{ratio} times as much ({_where(row)})"
    return replace(claim, measured=measured, verdict=verdict, conditions=_conditions(row))


def _sweep_ends(
    results: Results, method: str, varied: str, fixed: str
) -> tuple[pd.Series, pd.Series, float] | None:
    """The ends of a method's longest synthetic sweep, and the ratio of its epochs there.

    The book's records come first, and of those a GPU's, since the paper timed its network on one.
    """
    machines = chain(_machines(results, gpu=True), _machines(results))
    for *_, means in sorted(machines, key=lambda machine: machine[0][0] != "book"):
        rows = where(means, method=method, dataset=SYNTHETIC).dropna(subset="epoch_seconds")
        points = rows.groupby(fixed)[varied].nunique().sort_index(ascending=False)
        if (points > 1).any():
            rows = rows[rows[fixed] == points.idxmax()].sort_values(varied)
            low, high = rows.iloc[0], rows.iloc[-1]
            return low, high, high["epoch_seconds"] / low["epoch_seconds"]
    return None


def _exponent(ratio: float, low: float, high: float) -> float:
    """The power of a size at which a time grows by ``ratio`` between two sizes."""
    return float(np.log(ratio) / np.log(high / low))


def _classes_claim(results: Results, method: str, grows: bool) -> Claim:
    verb = "grows with" if grows else "takes as long whatever"
    statement = f"{method}'s epoch {verb} the number of classes"
    claim = Claim(statement, "§4.3, in words", NO_RECORD, NOT_MEASURED, NAME, section=_EPOCH)
    if not (ends := _sweep_ends(results, method, "n_classes", "n_train")):
        return claim
    few, many, ratio = ends
    measured = (
        f"{_number(ratio)} times as long with {many['n_classes']:,.0f} classes as with "
        f"{few['n_classes']:,.0f} ({few['n_train']:,.0f} synthetic samples)"
    )
    flat, steep = (NOT_REPRODUCED, REPRODUCED) if grows else (REPRODUCED, NOT_REPRODUCED)
    verdict = flat if ratio <= SIMILAR else PARTLY if ratio <= RATIO_SLACK else steep
    if method in NETWORKS and not many["gpu"]:
        verdict = without_gpu(verdict)
        measured += _NEEDS_GPU * (verdict == INCONCLUSIVE)
    return replace(claim, measured=measured, verdict=verdict, conditions=_conditions(many))


def _growth_claim(results: Results) -> Claim:
    """Both the parameters and an epoch's steps are proportional to N, which makes N²."""
    statement = "LMKL-Net's cost is linear in its parameters and its steps"
    published = "§3.2, which makes an epoch O(N²)"
    claim = Claim(statement, published, NO_RECORD, NOT_MEASURED, NAME, section=_EPOCH)
    if not (ends := _sweep_ends(results, EXACT, "n_train", "n_classes")):
        return claim
    first, last, ratio = ends
    low, high = first["n_train"], last["n_train"]
    exponent = _exponent(ratio, low, high)
    measured = f"an epoch grows as N^{exponent:.2f}, "
    measured += f"for N from {low:,.0f} to {high:,.0f} synthetic samples"
    verdict = quadratic(exponent)
    return replace(claim, measured=measured, verdict=verdict, conditions=_conditions(last))


def _gpu_claim(results: Results) -> Claim:
    claim = Claim(
        f"On a GPU, an epoch of {PAPER_SIZE:,} samples in {PAPER_CLASSES:,} classes is quick",
        f"{GPU_EPOCH_SECONDS:g} s (GTX 1080)",
        *(f"{NO_RECORD} from a GPU", NOT_MEASURED, NAME),
        section="on-a-gpu",
    )
    frame = _with_common_accuracy(results.frame).sort_values("source")
    frame = where(frame, method=EXACT, n_train=PAPER_SIZE, n_classes=PAPER_CLASSES)
    if (frame := frame[frame["device"] != "cpu"]).empty:
        return claim
    row = frame.iloc[0]
    verdict = REPRODUCED if row["epoch_seconds"] <= SIMILAR * GPU_EPOCH_SECONDS else NOT_REPRODUCED
    measured = f"{_number(row['epoch_seconds'])} s ({row['hardware']}; {_where(row)})"
    return replace(claim, measured=measured, verdict=verdict, conditions=_conditions(row))


def claims(results: Results) -> list[Claim]:
    """The claims of §4.3, and one of §3.2."""
    return [
        _time_claim(results),
        _memory_claim(results),
        _classes_claim(results, EXACT, grows=False),
        _gpu_claim(results),
        _classes_claim(results, "OBSCURE", grows=True),
        _growth_claim(results),
    ]


def _one_cpu_finding(results: Results) -> Html:
    """Our own comparison of the two algorithms, which is no claim of the paper."""
    if (pairs := _pairs(results, "to_common")).empty:
        return Html()
    row = pairs.iloc[-1]
    ratio = row["to_common"] / row["to_common_rival"]
    return paragraph(
        f"With both on one CPU thread, LMKL-Net takes {_number(ratio)} times as long as OBSCURE to "
        f"reach the common accuracy on the largest problem ({_where(row)}). This finding is our "
        "own: the paper ran its network on a GPU."
    )


def _number(value: float) -> str:
    if np.isnan(value):
        return NOT_MEASURED
    if np.isinf(value):
        return "not reached"
    return f"{value:,.0f}" if value >= 100 else f"{value:#.2g}".rstrip(".")


def _problem(dataset: str, n_train: float, n_classes: float) -> list[str]:
    name = "synthetic" if dataset == SYNTHETIC else dataset
    return [name, f"{n_train:,.0f}", f"{n_classes:,.0f}"]


def _titled(heading: str, label: str, index: int) -> str:
    """The first machine's table has the plain title."""
    return f"{heading} ({label.partition(';')[0]})" if index else heading


def _cpu_tables(results: Results, quantity: str) -> str:
    column, heading = _QUANTITIES[quantity]
    methods = [m for m in METHODS if m in results.methods and (m, quantity) != ("UNIFORM", "epoch")]
    goal = ["Epochs", "Common accuracy"] if quantity == "time" else []
    with_ratio = quantity != "accuracy"
    header = ["Data", "Samples", "Classes", *goal, *methods, *["LMKL-Net ÷ OBSCURE"] * with_ratio]
    tables = []
    for index, (_, label, means) in enumerate(_machines(results)):
        rows = []
        for (dataset, n_train, n_classes, epochs), part in _largest_first(means):
            if not epochs and not column.endswith("_mb"):
                continue
            values = part.set_index("method")[column].reindex(METHODS)
            row = _problem(dataset, n_train, n_classes)
            if goal:
                common = part["common"].max()
                row += [f"{epochs:.0f}", NOT_MEASURED if np.isnan(common) else f"{common:.1f}%"]
            row += [(_number if with_ratio else _percent)(values[method]) for method in methods]
            ratio = values[EXACT] / values["OBSCURE"] if values["OBSCURE"] else np.nan
            rows.append(row + [_number(ratio)] * with_ratio)
        tables += [table(header, rows, label, _titled(heading, label, index))] if rows else []
    return "".join(tables)


def _percent(value: float) -> str:
    return NOT_MEASURED if np.isnan(value) else f"{value:.1f}"


def _largest_first(means: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Each problem's rows, from the one nearest to the paper's."""
    ordered = means.sort_values(["n_train", "n_classes"], ascending=False, kind="stable")
    return iter(ordered.groupby(_PROBLEM, sort=False))


def cpu_table(results: Results, quantity: str) -> Html:
    """Each machine's tables of the ``"epoch"``, ``"time"`` or ``"memory"``.

    The times come with the final accuracies, and the training memory with the process's peak.
    """
    if not (first := _cpu_tables(results, quantity)):
        return paragraph("Not measured: there is no record of a CPU run.")
    if quantity == "time":
        return Html(_one_cpu_finding(results) + first + _cpu_tables(results, "accuracy"))
    return Html(first + (_cpu_tables(results, "peak") if quantity == "memory" else ""))


def growth_table(results: Results) -> Html:
    """The ends of the sweeps that the claims about an epoch rest on."""
    rows = []
    for method, noun, varied, fixed in (
        (EXACT, "classes", "n_classes", "n_train"),
        ("OBSCURE", "classes", "n_classes", "n_train"),
        (EXACT, "samples", "n_train", "n_classes"),
    ):
        if ends := _sweep_ends(results, method, varied, fixed):
            first, last, ratio = ends
            low, high = first[varied], last[varied]
            rows.append(
                [
                    *(method, "GPU" if last["gpu"] else "CPU", noun, f"{low:,.0f}", f"{high:,.0f}"),
                    *(_number(ratio), f"{_exponent(ratio, low, high):.2f}"),
                ]
            )
    header = ["Method", "Device", "What grows", "From", "To", "Times as long", "Exponent"]
    note = "An exponent of 1 means a time in proportion to the size, and 2 to its square."
    return table(header, rows, note, "How the time of an epoch grows") if rows else Html()


def gpu_table(results: Results) -> Html:
    """One table for each graphics card, or a sentence that says that there is no record of one."""
    header = ["Data", "Samples", "Classes", "Method", "Seconds an epoch", "GPU memory, MB"]
    header += ["Accuracy, %", "Seconds to the common accuracy"]
    tables = []
    for index, (_, label, means) in enumerate(_machines(results, gpu=True)):
        rows = [
            [
                *(*_problem(*row[_PROBLEM[:3]]), row["method"], _number(row["epoch_seconds"])),
                *(_number(row["gpu_memory_mb"]), _percent(row["accuracy"])),
                _number(row["to_common"]),
            ]
            for _, part in _largest_first(means)
            for _, row in part.iterrows()
        ]
        tables.append(table(header, rows, label, _titled("The networks on a GPU", label, index)))
    if len(pairs := _pairs(results, "to_common", gpu=True)):
        pairs["ratio"] = pairs["to_common"] / pairs["to_common_rival"]
        seconds = ["to_common", "to_common_rival", "ratio"]
        rows = [
            [*_problem(*row[_PROBLEM[:3]]), *map(_number, row[seconds])]
            for _, row in pairs[::-1].iterrows()
        ]
        header = [*header[:3], "LMKL-Net on a GPU", "OBSCURE on a CPU", "LMKL-Net ÷ OBSCURE"]
        tables.insert(0, table(header, rows, title="Seconds to the common accuracy, GPU and CPU"))
    nothing = "There is no record from a GPU, so the paper's times on one are not measured here."
    return Html("".join(tables)) if tables else paragraph(nothing)


def growth_figure(results: Results, ax: Canvas = None) -> Drawn:
    """Seconds an epoch and training memory, against the samples and against the classes."""
    *_, means = next(_machines(results), (None, "", None))
    if means is None:
        return None
    means = means[(means["dataset"] == SYNTHETIC) & (means["epochs"] > 0)]
    if means.empty:
        return None
    panels = Panels(ax, 2, 2, figsize=(7.5, 5.6), sharex="col", sharey="row", layout="constrained")
    sweeps = (("n_train", "n_classes", "Training samples"), ("n_classes", "n_train", "Classes"))
    measures = (
        ("epoch_seconds", "Seconds an epoch"),
        ("training_memory_mb", "Training memory, MB"),
    )
    for (varied, fixed, x_label), column in zip(sweeps, panels.axes.T, strict=True):
        level = means.groupby(fixed)[varied].nunique().idxmax()
        sweep = means[means[fixed] == level].sort_values(varied)
        column[1].set_xlabel(x_label)
        for (measure, y_label), panel in zip(measures, column, strict=True):
            for method in METHODS:
                points = sweep[(sweep["method"] == method) & (sweep[measure] > 0)]
                panel.plot(points[varied], points[measure], label=method, **look(method))
            if (sweep[measure] > 0).any():
                panel.set(xscale="log", yscale="log")
            panel.set_title(f"{level:,.0f} {'classes' if fixed == 'n_classes' else 'samples'}")
            ticks = sweep[varied].unique()
            panel.set_xticks(ticks, [f"{tick:,.0f}" for tick in ticks])
            panel.set_xticks([], minor=True)
            panel.set_ylabel(y_label if varied == "n_train" else "")
    panels.legend(4, side="upper")
    return panels.drawn


def protocol() -> Html:
    """The settings, from the code that uses them."""
    obscure, uniform = timed_fit.SYNTHETIC_PARAMS.values()
    texts = (
        f"The synthetic data have aloi's {timed_fit.N_FEATURES} features. Each class is a Gaussian "
        f"in {timed_fit.N_LATENT} hidden dimensions, spread so that the best possible accuracy is "
        f"about {timed_fit.BEST_ACCURACY:.0%}. Up to {timed_fit.N_TEST} further samples are the "
        "test part.",
        f"LMKL-Net has its default settings, and its anchored form reads {timed_fit.ANCHORS} "
        f"kernel columns, or all if there are fewer. OBSCURE has C = {obscure['C']:g} and "
        f"p = {obscure['p']:g}, and up to five online epochs before those listed. UNIFORM has "
        f"C = {uniform['C']:g}. These three values were chosen once, on another draw of the data.",
        "A method can be quick by being inaccurate, so we time each to a common accuracy. That is "
        f"{COMMON_SHARE:.0%} of the best test accuracy of LMKL-Net or of OBSCURE, whichever is "
        "lower.",
        "A published ratio is judged on the largest problem that has it. It is reproduced if ours "
        f"is at most {RATIO_SLACK:g} times as large, and partly if ours is below 1. Epochs "
        f"count as equally long within a factor of {SIMILAR:g}.",
    )
    return Html("".join(map(paragraph, texts)))
