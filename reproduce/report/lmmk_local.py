"""Tables, figures and verdicts of ``lmmk_local``."""

import numpy as np
import pandas as pd

from reproduce.datasets import load
from reproduce.datasets.synthetic import XOR
from reproduce.experiments.lmmk_local import BASELINE_ROWS, JOINT, n_noise
from reproduce.report import verdicts
from reproduce.report.cells import judged, label, tested_on, where
from reproduce.report.comparisons import best_finding
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import BLUE, GREY, RED, looks
from reproduce.report.tables import Html, mean_and_spread, series, table
from reproduce.report.verdicts import Claim, Difference
from reproduce.runs.study import Results

#: The claim is judged on XOR alone, and among the most noise.
_JUDGED = {"noise=0": "alone", "noise=58": "among 58 columns of noise"}


def _settings(frame: pd.DataFrame) -> list[str]:
    return sorted(set(frame["setting"]), key=n_noise)


def _lead(frame: pd.DataFrame, setting: str, rival: str) -> Difference | None:
    ours, theirs = (where(frame, setting=setting, method=name) for name in ("LMMK", rival))
    return verdicts.paired_difference(ours, theirs)


def claims(results: Results) -> list[Claim]:
    """The paper gives no figure, so its gain counts as the least that is claimed in words."""
    frame, found = judged(results), []
    for setting, case in _JUDGED.items():
        leads = {rival: _lead(frame, setting, rival) for rival in BASELINE_ROWS}
        statement = f"LMMK beats every multi-class baseline on XOR {case}"
        finding = best_finding(leads, verdicts.IN_WORDS)
        found.append(finding.on(statement, "§1, in words", "lmmk_local"))
    return tested_on(frame, found, "accuracy-as-the-noise-grows", smaller=False, stand_in=True)


def _header(settings: list[str]) -> list[str]:
    return ["Method", *(f"{n_noise(setting)} noise columns" for setting in settings)]


def accuracy_tables(results: Results) -> Html:
    """Each method at each amount of noise: a table for the book's records and one for a rerun."""
    tables = []
    for part in series(results.frame, results.added):
        frame = part.frame.drop_duplicates(["method", "setting", "seed"])
        settings = _settings(frame)
        rows = [
            [label(method)]
            + [mean_and_spread(where(frame, method=method, setting=s).accuracy) for s in settings]
            for method in results.methods
        ]
        note = f"Mean ± standard deviation over up to {frame['seed'].nunique()} runs."
        tables.append(table(_header(settings), rows, note, f"Accuracy on XOR, %: {part.label}"))
    return Html("".join(tables))


def leads_table(results: Results) -> Html:
    """LMMK's paired difference from each other method."""
    frame = series(results.frame, results.added)[0].frame
    settings = _settings(frame)
    rows = [
        [label(rival), *(_lead(frame, setting, rival) or "" for setting in settings)]
        for rival in results.methods
        if rival != "LMMK"
    ]
    return table(
        _header(settings), rows, "", "LMMK's lead on XOR, in points, with its 95% interval"
    )


def plot_data(ax: Canvas = None) -> Drawn:
    """The two columns that matter, and the first of them against a column of noise."""
    data, panels = load(XOR), Panels(ax, 1, 2, figsize=(7, 3.6))
    X, y = data.X[:300], data.y[:300]
    for axes, column, name in zip(panels.axes[0], (1, 2), ("y", "a noise column"), strict=True):
        for value, colour, marker in ((0, BLUE, "o"), (1, RED, "x")):
            points = X[y == value][:, [0, column]].T
            axes.plot(*points, marker, color=colour, ms=4, label=f"class {value}")
        axes.set(xlabel="x", ylabel=name)
    panels.legend(ncols=2)
    return panels.drawn


def plot_accuracy(results: Results, ax: Canvas = None) -> Drawn:
    """Mean accuracy against the noise. The paper's baselines are a band from worst to best."""
    frame = series(results.frame, results.added)[0].frame
    if frame.empty:
        return None
    means = frame.assign(noise=frame["setting"].map(n_noise)).pivot_table(
        "accuracy", "noise", "method"
    )
    panels = Panels(ax, figsize=(7, 4))
    axes, pack = panels.axes.item(), means.filter(BASELINE_ROWS)
    if pack.size:
        bounds = pack.min(axis=1), pack.max(axis=1)
        axes.fill_between(means.index, *bounds, color=GREY, alpha=0.3, label="the MKL baselines")
    named = [name for name in ("LMMK", "LMMK+SVM", *JOINT, *results.added) if name in means]
    for name, look in looks(named).items():
        axes.plot(means[name], **look, label=name)
    axes.set(xlabel="noise columns", ylabel="accuracy (%)", xticks=np.array(means.index))
    panels.legend(ncols=3)
    return panels.drawn
