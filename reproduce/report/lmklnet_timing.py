"""Tables, the figure and the verdicts of LMKL-Net §4.3.

A ratio is only ever taken between records of one source and scale. They are of one processor too,
except where the paper itself sets a GPU against a CPU.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from reproduce.benchmarks import timed_fit
from reproduce.benchmarks.timed_fit import EXACT, NETWORKS, SYNTHETIC
from reproduce.experiments.lmklnet_timing import (
    ALOI,
    ALOI_BRIEFLY,
    METHODS,
    NAME,
    PAPER_CLASSES,
    PAPER_SIZE,
)
from reproduce.report.cells import where
from reproduce.report.comparisons import notes
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import look
from reproduce.report.tables import Html, paragraph, table
from reproduce.report.verdicts import (
    COST,
    INCONCLUSIVE,
    NOT_MEASURED,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
    Claim,
    Finding,
    conditions,
    quadratic,
    without_gpu,
)
from reproduce.runs.study import Results

#: The paper's figures (§4.3).
TIME_RATIO, MEMORY_RATIO, GPU_EPOCH_SECONDS = 0.0083, 0.013, 6.0
_PAPERS_ROWS = (
    ("LMKL-Net, published", "GTX 1080", "6", "300", "260"),
    ("OBSCURE, published", "i7-6850K, several threads", "–", "over 36,000", "20,000"),
)
#: The accuracies, in percent, to which the methods are timed on aloi.
LEVELS = (70, 80, 85, 88)

#: The common accuracy, as a share of the lower of the best ones of LMKL-Net and OBSCURE.
COMMON_SHARE = 0.98
#: Factors within which a ratio counts as the published one, and two times as similar.
RATIO_SLACK, SIMILAR = 2.0, 1.25

#: The source and the scale of some records.
_Origin = tuple[str, str]

_PROBLEM = ["dataset", "n_train", "n_classes", "epochs"]
_TWINS = ("source", "dataset", "copy", "method", "seed")
_ALOI, _EPOCH = "on-aloi", "seconds-an-epoch"
_NEEDS_GPU = "a CPU cannot refute a claim about a GPU"
_MEASURES = ["epoch_seconds", "training_memory_mb", "gpu_memory_mb"]
#: The tables of the synthetic problems: each one's column of the records, and its title.
_QUANTITIES = {
    "time": ("to_common", "Seconds to the common accuracy"),
    "accuracy": ("accuracy", "Test accuracy at the end of training, %"),
    "epoch": ("epoch_seconds", "Seconds an epoch"),
    "memory": ("training_memory_mb", "Training memory, MB"),
}
_NEEDED = [*_PROBLEM[2:], *_MEASURES, "hardware", "curve_seconds", "curve_accuracy"]


def seconds_to_reach(seconds: list[float], accuracies: list[float], target: float) -> float:
    """The first time at which a curve is at ``target`` or above; infinity if it never is."""
    return next((t for t, a in zip(seconds, accuracies, strict=True) if a >= target), np.inf)


def _projected(frame: pd.DataFrame) -> pd.DataFrame:
    """The brief CPU run on aloi in the place of the whole one, where that has no record.

    Its curve is that of the same network and seed on a GPU, at the CPU's pace.
    """
    brief = frame["setting"] == ALOI_BRIEFLY.setting
    rows = []
    for run in frame[brief].to_dict("records"):
        twins = where(frame, setting=ALOI.setting, **{name: run[name] for name in _TWINS})
        if not where(twins, device="cpu").empty:
            continue
        run |= dict.fromkeys(("accuracy", "curve_seconds", "curve_accuracy"), np.nan)
        for twin in twins.to_dict("records")[:1]:
            run |= {name: twin[name] for name in ("accuracy", "curve_accuracy")}
            run["curve_seconds"] = list(run["epoch_seconds"] * np.arange(1, ALOI.epochs + 1))
        rows.append(run | {"setting": ALOI.setting, "epochs": ALOI.epochs, "projected": True})
    kept = frame[~brief].assign(projected=False)
    return pd.DataFrame([*kept.to_dict("records"), *rows], columns=kept.columns)


def _with_common_accuracy(frame: pd.DataFrame) -> pd.DataFrame:
    """The records, with ``common`` and ``to_common`` where LMKL-Net and OBSCURE both ran."""
    frame = _projected(frame.reindex(columns=list(dict.fromkeys([*frame, *_NEEDED]))))
    frame["common"] = frame["to_common"] = np.nan
    curves = frame[frame["curve_accuracy"].notna()]
    for _, split in curves.groupby(["source", "scale", "dataset", "setting", "seed"]):
        best = split["curve_accuracy"].map(max).groupby(split["method"]).min()
        if {EXACT, "OBSCURE"} <= set(best.index):
            target = COMMON_SHARE * best[[EXACT, "OBSCURE"]].min()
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


def _ratio(row: pd.Series, column: str, published: float, unit: str, basis: str = "") -> Finding:
    """LMKL-Net's cost over OBSCURE's."""
    ratio = row[column] / row[f"{column}_rival"]
    short = PARTLY if ratio < 1 else NOT_REPRODUCED
    verdict = REPRODUCED if ratio <= RATIO_SLACK * published else short
    return Finding(f"{_number(ratio)} {unit}", verdict, notes(_where(row), basis))


def _on_cpu(found: Finding) -> Finding:
    """A CPU's finding on a claim about a GPU."""
    verdict = without_gpu(found.verdict)
    return Finding(
        found.measured, verdict, notes(found.basis, _NEEDS_GPU * (verdict == INCONCLUSIVE))
    )


def _claim(
    statement: str, published: str, found: Finding | None, row: pd.Series | None, *headline: str
) -> Claim:
    """A claim whose finding, if it has one, rests on the problem of this row."""
    if found is None or row is None:
        return Finding(basis="the runs that it compares are not all recorded").on(
            statement, published, NAME, *headline
        )
    section = _EPOCH if row["dataset"] == SYNTHETIC else _ALOI
    claim = found.on(statement, published, NAME, *headline)
    return replace(claim, conditions=_conditions(row), section=section)


def _time_claim(results: Results) -> Claim:
    found = row = None
    if len(pairs := _pairs(results, "to_common", gpu=True)):
        basis = "to a common accuracy, on a GPU against one CPU thread"
        found = _ratio(row := pairs.iloc[-1], "to_common", TIME_RATIO, "times as long", basis)
    elif len(pairs := _pairs(results, "to_common")):
        basis = "to a common accuracy, with both on one CPU thread"
        found = _on_cpu(
            _ratio(row := pairs.iloc[-1], "to_common", TIME_RATIO, "times as long", basis)
        )
    statement = "LMKL-Net trains in a small fraction of OBSCURE's time"
    published = f"{TIME_RATIO:g} times as long"
    return _claim(statement, published, found, row, COST, "time, against OBSCURE")


def _memory_claim(results: Results) -> Claim:
    found = row = None
    if len(pairs := _pairs(results, "training_memory_mb")):
        row, basis = pairs.iloc[-1], "both on a CPU"
        found = _ratio(row, "training_memory_mb", MEMORY_RATIO, "times as much", basis)
    statement = "LMKL-Net trains in a small fraction of OBSCURE's memory"
    published = f"{MEMORY_RATIO:g} times as much"
    return _claim(statement, published, found, row, COST, "memory, against OBSCURE")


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


def _device(row: pd.Series) -> str:
    return f"on a {'GPU' if row['gpu'] else 'CPU'}"


def _classes_claim(results: Results, method: str, grows: bool) -> Claim:
    found = many = None
    if ends := _sweep_ends(results, method, "n_classes", "n_train"):
        few, many, ratio = ends
        flat, steep = (NOT_REPRODUCED, REPRODUCED) if grows else (REPRODUCED, NOT_REPRODUCED)
        verdict = flat if ratio <= SIMILAR else PARTLY if ratio <= RATIO_SLACK else steep
        basis = f"{_where(many)} against {few['n_classes']:,.0f}, {_device(many)}"
        found = Finding(f"{_number(ratio)} times as long", verdict, basis)
        found = _on_cpu(found) if method in NETWORKS and not many["gpu"] else found
    verb = "grows with" if grows else "takes as long whatever"
    return _claim(f"{method}'s epoch {verb} the number of classes", "§4.3, in words", found, many)


def _growth_claim(results: Results) -> Claim:
    """Both the parameters and an epoch's steps are proportional to N, which makes N²."""
    found = last = None
    if ends := _sweep_ends(results, EXACT, "n_train", "n_classes"):
        first, last, ratio = ends
        low, high = first["n_train"], last["n_train"]
        exponent = _exponent(ratio, low, high)
        basis = f"an epoch, for N from {low:,.0f} to {high:,.0f} synthetic samples, {_device(last)}"
        found = Finding(f"N^{exponent:.2f}", quadratic(exponent), basis)
    statement = "LMKL-Net's cost is linear in its parameters and its steps"
    return _claim(statement, "§3.2, which makes an epoch O(N²)", found, last)


def _gpu_claim(results: Results) -> Claim:
    frame = _with_common_accuracy(results.frame).sort_values(["source", "dataset"])
    frame = where(frame, method=EXACT, n_train=PAPER_SIZE, n_classes=PAPER_CLASSES)
    found = row = None
    if len(frame := frame[frame["device"] != "cpu"]):
        row = frame.iloc[0]
        quick = row["epoch_seconds"] <= SIMILAR * GPU_EPOCH_SECONDS
        basis = notes(_where(row), row["hardware"])
        found = Finding(
            f"{_number(row['epoch_seconds'])} s", REPRODUCED if quick else NOT_REPRODUCED, basis
        )
    statement = (
        f"On a GPU, an epoch of {PAPER_SIZE:,} samples in {PAPER_CLASSES:,} classes is quick"
    )
    return _claim(statement, f"{GPU_EPOCH_SECONDS:g} s on a GTX 1080", found, row)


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


def _number(value: float) -> str:
    if np.isnan(value):
        return NOT_MEASURED
    if np.isinf(value):
        return "not reached"
    return f"{value:,.0f}" if value >= 100 else f"{value:#.2g}".rstrip(".")


def _on_aloi(results: Results) -> pd.DataFrame:
    """The first repetition on aloi of each source, with a ``label`` and the ``machine``."""
    frame = where(_with_common_accuracy(results.frame), dataset=ALOI.dataset, seed=0)
    frame = frame[frame["method"].isin([*NETWORKS, *METHODS])]
    order = {method: place for place, method in enumerate((*NETWORKS, *METHODS[2:]))}
    frame = frame.assign(cpu=frame["device"] == "cpu", place=frame["method"].map(order))
    frame = frame.sort_values(["source", "cpu", "place"])
    marks = zip(frame["method"], frame["projected"], frame["source"], strict=True)
    labels = [m + " †" * bool(p) + ", your rerun" * (s != "book") for m, p, s in marks]
    machines = [re.sub(r", \d+ cores$", ", one thread", name) for name in frame["hardware"]]
    return frame.assign(label=labels, machine=machines)


def aloi_tables(results: Results) -> Html:
    """What a whole fit costs on aloi, beside the paper's figures, and the time to each accuracy."""
    if (frame := _on_aloi(results)).empty:
        return paragraph("Not measured: there is no record on aloi.")
    costs, times = [[*row, "–"] for row in _PAPERS_ROWS], []
    for run in frame.itertuples():
        whole = run.curve_seconds[-1] if isinstance(run.curve_seconds, list) else np.nan
        memory = run.training_memory_mb if run.cpu else run.gpu_memory_mb
        epoch = "–" if run.method == "UNIFORM" else _number(run.epoch_seconds)
        name = [run.label, run.machine]
        costs.append([*name, epoch, _number(whole), _number(memory), _percent(run.accuracy)])
        if not np.isnan(whole):
            levels = (seconds_to_reach(run.curve_seconds, run.curve_accuracy, x) for x in LEVELS)
            times.append([*name, *map(_number, (*levels, run.to_common))])
    note = f"{_where(frame.iloc[0])}, and {ALOI.epochs} epochs; one run a row. On a GPU, the "
    note += "memory is the card's."
    if frame["projected"].any():
        note += (
            f" † Timed for {ALOI_BRIEFLY.epochs} epochs. Its later times are that pace times the "
            "epochs, and its accuracies are those of the same run on the GPU."
        )
    header = ["Method", "Machine", "Seconds an epoch", "Seconds in all", "Memory, MB"]
    goals = [*(f"{level}%" for level in LEVELS), f"Common, {_percent(frame['common'].max())}%"]
    return Html(
        table([*header, "Accuracy, %"], costs, note, "LMKL-Net's §4.3: time and memory on aloi")
        + table([*header[:2], *goals], times, title="Seconds to each test accuracy on aloi")
    )


def aloi_figure(results: Results, ax: Canvas = None) -> Drawn:
    """Test accuracy on aloi against the training time, solid on a GPU and dashed on a CPU."""
    frame = _on_aloi(results).dropna(subset="curve_seconds")
    if (frame := frame[frame["method"].isin(METHODS)]).empty:
        return None
    panels = Panels(ax, figsize=(7.5, 4.2))
    panel = panels.axes.item()
    for run in frame.itertuples():
        label, line = f"{run.label}, {'CPU' if run.cpu else 'GPU'}", "--" if run.cpu else "-"
        style = look(run.method) | {"ls": line, "markevery": [-1], "lw": 1.3}
        panel.plot(run.curve_seconds, run.curve_accuracy, label=label, **style)
    panel.set(xscale="log", ylim=(50, 95), xlabel="Seconds of training", ylabel="Test accuracy, %")
    panels.legend(3, side="upper")
    return panels.drawn


def _percent(value: float) -> str:
    return NOT_MEASURED if np.isnan(value) else f"{value:.1f}"


def synthetic_tables(results: Results, quantity: str) -> Html:
    """Each machine's table of the ``"epoch"``, ``"time"``, ``"accuracy"`` or ``"memory"``."""
    column, heading = _QUANTITIES[quantity]
    tables = []
    for (source, scale), label, means in chain(_machines(results), _machines(results, gpu=True)):
        on_gpu, means = means["gpu"].any(), where(means, dataset=SYNTHETIC)
        means = means[means["method"].isin([*NETWORKS, *METHODS])]
        shown = "gpu_memory_mb" if on_gpu and quantity == "memory" else column
        if (means := means.dropna(subset=shown)).empty:
            continue
        cells = means.pivot(index=_PROBLEM[1:], columns="method", values=shown)
        text = cells.sort_index(ascending=False).map(
            _percent if quantity == "accuracy" else _number
        )
        rows = [[*map("{:,.0f}".format, problem), *row] for problem, row in text.iterrows()]
        name = f"{heading}, {_device(means.iloc[0])}"
        name += "" if (source, scale) == ("book", "book") else f" ({label.partition(';')[0]})"
        tables.append(table(["Samples", "Classes", "Epochs", *text], rows, label, name))
    return Html("".join(tables)) if tables else paragraph("Not measured: there is no record.")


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


def growth_figure(results: Results, ax: Canvas = None) -> Drawn:
    """Seconds an epoch and training memory, against the samples and against the classes."""
    synthetic = (
        where(each, dataset=SYNTHETIC).query("epochs > 0") for *_, each in _machines(results)
    )
    if (means := next(filter(len, synthetic), None)) is None:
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
        "kernel columns, or all if there are fewer. OBSCURE has up to five online epochs before "
        "those listed. On aloi the baselines are tuned as in Table 2, off the clock, and the test "
        f"part is {timed_fit.N_REAL_TEST:,} samples. On the synthetic data OBSCURE has "
        f"C = {obscure['C']:g} and p = {obscure['p']:g}, and UNIFORM C = {uniform['C']:g}, chosen "
        "once on another draw.",
        "A method can be quick by being inaccurate, so we time each to a common accuracy. That is "
        f"{COMMON_SHARE:.0%} of the best test accuracy of LMKL-Net or of OBSCURE, whichever is "
        "lower.",
        "A published ratio is judged on the largest problem that has it. It is reproduced if ours "
        f"is at most {RATIO_SLACK:g} times as large, and partly if ours is below 1. Epochs "
        f"count as equally long within a factor of {SIMILAR:g}.",
    )
    return Html("".join(map(paragraph, texts)))
