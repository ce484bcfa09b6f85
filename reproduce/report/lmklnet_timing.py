"""Tables, the figure and the verdicts of LMKL-Net §4.3.

A ratio is only ever taken between records of one source and scale. They are of one processor too,
except where the paper itself sets a GPU against a CPU.
"""

from collections.abc import Iterator
from dataclasses import replace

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
        yield (source, scale), f"{who} on {hardware}, at {scale} scale; {runs}.", means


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
    """The ends of a method's longest synthetic sweep, and the ratio of its epochs there."""
    for *_, means in _machines(results):
        rows = where(means, method=method, dataset=SYNTHETIC).dropna(subset="epoch_seconds")
        points = rows.groupby(fixed)[varied].nunique().sort_index(ascending=False)
        if (points > 1).any():
            rows = rows[rows[fixed] == points.idxmax()].sort_values(varied)
            low, high = rows.iloc[0], rows.iloc[-1]
            return low, high, high["epoch_seconds"] / low["epoch_seconds"]
    return None


def _classes_claim(results: Results, method: str, grows: bool) -> Claim:
    verb = "grows with" if grows else "takes as long whatever"
    statement = f"{method}'s epoch {verb} the number of classes"
    claim = Claim(statement, "§4.3, in words", NO_RECORD, NOT_MEASURED, NAME, section=_EPOCH)
    if not (ends := _sweep_ends(results, method, "n_classes", "n_train")):
        return claim
    few, many, ratio = ends
    measured = (
        f"{_number(ratio)} times as long with {many['n_classes']:,.0f} classes as with "
        f"{few['n_classes']:,.0f} (synthetic)"
    )
    flat, steep = (NOT_REPRODUCED, REPRODUCED) if grows else (REPRODUCED, NOT_REPRODUCED)
    verdict = flat if ratio <= SIMILAR else PARTLY if ratio <= RATIO_SLACK else steep
    if method in NETWORKS:  # the paper timed its network on a GPU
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
    exponent = np.log(ratio) / np.log(high / low)
    measured = f"N^{exponent:.2f}, for N from {low:,.0f} to {high:,.0f} (synthetic)"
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


def _cell(row: pd.Series, quantity: str) -> str:
    if quantity == "memory":
        return f"{row['peak_memory_mb']:,.0f} (+{row['training_memory_mb']:,.0f})"
    if quantity == "time":
        return f"{_number(row['to_common'])} ({row['accuracy']:.1f}%)"
    return _number(row["epoch_seconds"])


def _problem(dataset: str, n_train: float, n_classes: float) -> list[str]:
    name = "synthetic" if dataset == SYNTHETIC else dataset
    return [name, f"{n_train:,.0f}", f"{n_classes:,.0f}"]


def cpu_table(results: Results, quantity: str) -> Html:
    """One table for each machine, of the ``"epoch"``, ``"time"`` or ``"memory"``."""
    methods = [m for m in METHODS if m in results.methods and (m, quantity) != ("UNIFORM", "epoch")]
    column = {"epoch": "epoch_seconds", "time": "to_common", "memory": "training_memory_mb"}[
        quantity
    ]
    extra = ["Epochs", "Common accuracy"] if quantity == "time" else []
    header = ["Data", "Samples", "Classes", *extra, *methods, "LMKL-Net ÷ OBSCURE"]
    tables = [_one_cpu_finding(results)] if quantity == "time" else []
    for _, label, means in _machines(results):
        rows = []
        for (dataset, n_train, n_classes, epochs), part in means.groupby(_PROBLEM):
            if not epochs and quantity != "memory":
                continue
            cells = part.set_index("method")
            ours, theirs = cells[column].reindex([EXACT, "OBSCURE"])
            common = cells["common"].max()
            goal = [f"{epochs:.0f}", NOT_MEASURED if np.isnan(common) else f"{common:.1f}%"]
            rows.append(
                _problem(dataset, n_train, n_classes)
                + (goal if extra else [])
                + [
                    _cell(cells.loc[m], quantity) if m in cells.index else NOT_MEASURED
                    for m in methods
                ]
                + [_number(ours / theirs if theirs else np.nan)]
            )
        tables.append(table(header, rows, label))
    nothing = "Not measured: there is no record of a CPU run. The command below makes them."
    return Html("".join(tables)) if any(tables) else paragraph(nothing)


def gpu_table(results: Results) -> Html:
    """One table for each graphics card, or an empty one that says what is not measured."""
    header = ["Data", "Samples", "Classes", "Method", "Seconds an epoch", "GPU memory, MB"]
    header += ["Accuracy, %", "Seconds to the common accuracy"]
    columns = ["epoch_seconds", "gpu_memory_mb", "accuracy", "to_common"]
    tables = [
        table(
            header,
            (
                [*_problem(*row[_PROBLEM[:3]]), row["method"], *map(_number, row[columns])]
                for _, row in means.iterrows()
            ),
            label,
        )
        for _, label, means in _machines(results, gpu=True)
    ]
    if tables:
        return Html("".join(tables))
    problem = _problem(SYNTHETIC, PAPER_SIZE, PAPER_CLASSES)
    rows = [[*problem, method, *[NOT_MEASURED] * len(columns)] for method in NETWORKS]
    return table(header, rows, "There is no record of a run on a GPU.")


def growth_figure(results: Results, ax: Canvas = None) -> Drawn:
    """Seconds an epoch and training memory, against the samples and against the classes."""
    _, label, means = next(_machines(results), (None, "", None))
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
        column[0].set_title(f"{level:,.0f} {'classes' if fixed == 'n_classes' else 'samples'}")
        column[1].set_xlabel(x_label)
        for (measure, y_label), panel in zip(measures, column, strict=True):
            for method in METHODS:
                points = sweep[(sweep["method"] == method) & (sweep[measure] > 0)]
                panel.plot(points[varied], points[measure], label=method, **look(method))
            if (sweep[measure] > 0).any():
                panel.set(xscale="log", yscale="log")
            ticks = sweep[varied].unique()
            panel.set_xticks(ticks, [f"{tick:,.0f}" for tick in ticks])
            panel.set_xticks([], minor=True)
            panel.set_ylabel(y_label if varied == "n_train" else "")
    panels.legend(4, side="upper")
    panels.figure.supxlabel(f"Synthetic data. {label}", fontsize="small")
    return panels.drawn


def protocol() -> Html:
    """The settings, from the code that uses them."""
    obscure, uniform = timed_fit.OBSCURE_SETTINGS, timed_fit.UNIFORM_SETTINGS
    return paragraph(
        f"The synthetic data have aloi's {timed_fit.N_FEATURES} features. Each class is a Gaussian "
        f"in {timed_fit.N_LATENT} hidden dimensions, spread so that the best possible accuracy is "
        f"about {timed_fit.BEST_ACCURACY:.0%}; up to {timed_fit.N_TEST} further samples are the "
        f"test part. LMKL-Net has its default settings, and its anchored form reads "
        f"{timed_fit.ANCHORS} kernel columns, or all if there are fewer. OBSCURE has "
        f"C = {obscure['C']:g} and p = {obscure['p']:g}, and up to five online epochs before those "
        f"listed. UNIFORM has C = {uniform['C']:g}. These three values were chosen once, on "
        f"another draw of the data. The common accuracy of a problem is {COMMON_SHARE:.0%} of the "
        "lower of the best test accuracies of LMKL-Net and OBSCURE. A ratio is reproduced if it is "
        f"at most {RATIO_SLACK:g} times the published one, and partly if it is below 1; it is "
        "judged on the largest problem that has it. Two times count as alike within a factor of "
        f"{SIMILAR:g}."
    )
