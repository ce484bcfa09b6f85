"""Tables, figures and verdicts of ``lmmk_hyperparameters``."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reproduce.benchmarks.methods import READINGS
from reproduce.experiments.lmmk_hyperparameters import SWEEPS, TUNED
from reproduce.experiments.lmmk_table3 import ROWS
from reproduce.report import image_pages, verdicts
from reproduce.report.cells import committed, judged, tested_on, title, where
from reproduce.report.comparisons import (
    accuracy_finding,
    controls,
    difference_finding,
    gap,
    joint_finding,
    lead_finding,
)
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.published import published
from reproduce.report.style import BLUE, RED
from reproduce.report.tables import Html, dataset_title, mean_and_spread, table
from reproduce.report.verdicts import NOT_REPRODUCED, PARTLY, REPRODUCED, Claim, Finding
from reproduce.runs.study import Results

_PAGE = "lmmk_hyperparameters"
_TABLES = {"flowers17": "lmmk_flowers17", "voc2007": "lmmk_voc"}
_UNPENALISED = "lam=0"
_AXES = {"lam": "λ", "lam_ratio": "λ / λ_max", "mu": "μ", "n_neighbors": "k"}
_MEASURES = {"n_selected": "kernels selected", "accuracy": "accuracy (%)"}
#: The first set's markers are larger, so that they show where the second's lie on top.
_SET_LOOKS = ((BLUE, "o", 6), (RED, "s", 3))
_LINES: dict[str, dict[str, Any]] = {"LMMK": {}, image_pages.NEAREST: {"ls": "--", "mfc": "none"}}


def sweep(records: pd.DataFrame, name: str, measure: str = "accuracy") -> pd.DataFrame:
    """One method's ``measure`` along a sweep: a row for each value, a column for each seed.

    Seeds that lack a point are left out, so that all points rest on the same splits.
    """
    points = records[records["setting"].astype(str).str.startswith(f"{name}=")]
    values = [float(setting.partition("=")[2]) for setting in points["setting"]]
    wide = points.assign(value=values).pivot(index="value", columns="seed", values=measure)
    return wide.dropna(axis=1).astype(float)


def _curve(records: pd.DataFrame, name: str, measure: str = "accuracy") -> pd.Series:
    return sweep(records, name, measure).mean(axis=1).dropna()


def _paper(dataset: str) -> tuple[float, float]:
    """LMMK's published accuracies with λ = 0 and with λ tuned."""
    rows = pd.concat([published("lmmk", 0), published("lmmk", 3)])
    plain, tuned = where(rows, dataset=dataset, method="LMMK")["accuracy"]
    return plain, tuned


def _either_range(paper_range: bool, full_range: bool) -> str:
    return REPRODUCED if paper_range else PARTLY if full_range else NOT_REPRODUCED


def _fewer(records: pd.DataFrame) -> Finding | None:
    kept, further = _curve(records, "lam", "n_selected"), _curve(records, "lam_ratio", "n_selected")
    further = further[further.index < 1]
    if kept.empty or further.empty:
        return None
    first, last, far = kept.iloc[0], kept.iloc[-1], further.iloc[-1]
    verdict = _either_range(last <= first - 1, far <= first - 1)
    basis = f"kernels at λ = 0, at λ = 14 and at {further.index[-1]:g} λ_max"
    return Finding(f"{first:.1f}, {last:.1f} and {far:.1f}", verdict, basis)


def _harm(records: pd.DataFrame) -> Finding | None:
    near, far = _curve(records, "lam"), _curve(records, "lam_ratio")
    far = far[far.index < 1]
    if near.empty or far.empty:
        return None
    losses = near.iloc[-1] - near.max(), far.iloc[-1] - max(near.max(), far.max())
    verdict = _either_range(*(loss < -verdicts.CLOSE for loss in losses))
    basis = f"points at λ = 14 and at {far.index[-1]:g} λ_max, against the best λ up to there"
    return Finding(f"{losses[0]:+z.1f} and {losses[1]:+z.1f}", verdict, basis)


def _at(records: pd.DataFrame, name: str, value: float) -> pd.DataFrame:
    """The records at one point of a sweep, on the splits that have all its points."""
    seeds = sweep(records, name).columns
    return where(records[records["seed"].isin(seeds)], setting=f"{name}={value:g}")


def _good_range(records: pd.DataFrame, name: str, low: float, high: float) -> Finding | None:
    curve = _curve(records, name)
    if (advised := curve[(low <= curve.index) & (curve.index <= high)]).empty:
        return None
    best = f"{_AXES[name]} = {curve.idxmax():g}"
    if advised.max() == curve.max():
        return Finding(f"{best} is best", REPRODUCED)
    lead = gap(_at(records, name, advised.idxmax()), _at(records, name, curve.idxmax()))
    verdict = verdicts.keeps_up(lead, 0)
    chosen = f"{_AXES[name]} = {advised.idxmax():g}"
    return difference_finding(lead, verdict, f"{chosen} against the best, {best}")


def _large_k(records: pd.DataFrame) -> Finding | None:
    curve = _curve(records, "n_neighbors")
    small, large = curve[curve.index < 10], curve[curve.index >= 10]
    if small.empty or large.empty:
        return None
    best = _at(records, "n_neighbors", small.idxmax())
    losses = (gap(best, _at(records, "n_neighbors", k)) for k in large.index)
    verdict = verdicts.overall(verdicts.beats(loss, verdicts.IN_WORDS) for loss in losses)
    changes = large - small.max()
    span = f"{changes.min():+.1f} to {changes.max():+.1f}"
    return difference_finding(span, verdict, "against the best k under 10")


def _controls(results: Results, frame: pd.DataFrame, dataset: str) -> list[verdicts.Control]:
    """The baselines of Table 3, which has the same kernels and splits."""
    table3 = committed(_TABLES[dataset], results, "book")
    table3 = table3[table3["copy"].isin(frame["copy"]) & table3["method"].isin(ROWS)]
    theirs = where(published("lmmk", 3), dataset=dataset).set_index("method")["accuracy"]
    return controls(table3[~table3["method"].isin(READINGS)], theirs.drop("LMMK"), "kNN-ave")


def _penalty_claims(results: Results, dataset: str) -> list[Claim]:
    records = where(judged(results), dataset=dataset, method="LMMK")
    plain, (theirs, tuned) = where(records, setting=_UNPENALISED), _paper(dataset)
    place = title(records, dataset)
    found = [
        lead_finding(gap(where(records, setting=TUNED), plain), tuned - theirs).on(
            f"A tuned λ gains accuracy over λ = 0 on {place}",
            f"{tuned - theirs:+.1f}",
            *(_PAGE, verdicts.PENALTY, dataset_title(dataset)),
        ),
        accuracy_finding(plain, theirs, _controls(results, records, dataset)).on(
            f"With λ = 0, LMMK has the accuracy of the paper's best baselines on {place}",
            f"{theirs}%",
            _PAGE,
        ),
    ]
    return tested_on(records, found, "does-0-gain-accuracy")


def claims(results: Results) -> list[Claim]:
    """The claims of §4.6, and the advice of §4.3, judged on LMMK with all impostors."""
    frame = judged(results)
    sets = ("flowers17", "voc2007") if results.scale == "smoke" else results.datasets

    def on_each(statement: str, theirs: str, find: Callable[..., Finding | None]) -> Claim:
        cells = {name: where(frame, dataset=name, method="LMMK") for name in results.datasets}
        found = {title(frame, name): find(records) for name, records in cells.items()}
        parts = {name: each for name, each in found.items() if each}
        return joint_finding(parts).on(statement, theirs, _PAGE)

    swept = [
        on_each("A larger λ selects fewer kernels", "from λ = 0 to 14", _fewer),
        on_each("A large λ costs accuracy", "by λ = 14", _harm),
        on_each(
            "A μ near 0.5 does well", "μ from 0.5 to 0.6", lambda r: _good_range(r, "mu", 0.5, 0.6)
        ),
        on_each(
            "A small k does well", "k from 1 to 5", lambda r: _good_range(r, "n_neighbors", 1, 5)
        ),
        on_each("A large k costs accuracy", "from k = 10", _large_k),
    ]
    found = [claim for dataset in sets for claim in _penalty_claims(results, dataset)]
    return found + tested_on(frame, swept, "the-four-panels")


def _draw(ax: Axes, frame: pd.DataFrame, datasets: list[str], name: str, measure: str) -> None:
    for dataset, (colour, marker, size) in zip(datasets, _SET_LOOKS, strict=False):
        for method, style in _LINES.items():
            runs = sweep(where(frame, dataset=dataset, method=method), name, measure)
            if runs.empty:
                continue
            mean, spread = runs.mean(axis=1), runs.std(axis=1).fillna(0)
            label = f"{title(frame, dataset)}: {method}"
            ax.plot(mean, color=colour, marker=marker, lw=1.2, ms=size, label=label, **style)
            ax.fill_between(
                mean.index, mean - spread, mean + spread, color=colour, alpha=0.15, lw=0
            )
    ax.set(xlabel=_AXES[name], ylabel=_MEASURES[measure])
    if name == "lam":
        ax.set_xticks(SWEEPS[name])
    if name == "lam_ratio":
        ax.set_xscale("log")
    if measure == "n_selected":
        ax.set_ylim(bottom=-0.3)


def _plot(results: Results, contents: dict[str, tuple[str, str]], ax: Canvas) -> Drawn:
    frame, n_rows = judged(results), len(contents) // 2
    if frame.empty:
        return None
    panels = Panels(ax, n_rows, 2, figsize=(7.4, 0.8 + 2.9 * n_rows))
    for panel, (heading, (name, measure)) in zip(panels.axes.flat, contents.items(), strict=True):
        _draw(panel, frame, results.datasets, name, measure)
        panel.set_title(heading)
    panels.legend(2)
    return panels.drawn


def plot_figure2(results: Results, ax: Canvas = None) -> Drawn:
    """The paper's four panels."""
    contents = {
        "(a) Sparsity against λ": ("lam", "n_selected"),
        "(b) Accuracy against λ": ("lam", "accuracy"),
        "(c) Accuracy against μ": ("mu", "accuracy"),
        "(d) Accuracy against k": ("n_neighbors", "accuracy"),
    }
    return _plot(results, contents, ax)


def plot_whole_range(results: Results, ax: Canvas = None) -> Drawn:
    """Panels (a) and (b) again, up to the λ that zeroes every weight."""
    contents = {"Sparsity": ("lam_ratio", "n_selected"), "Accuracy": ("lam_ratio", "accuracy")}
    return _plot(results, contents, ax)


def _sweep_columns(records: pd.DataFrame, names: Sequence[str]) -> dict[str, list[object]]:
    """At each point of these sweeps: the accuracy, the kernels, and the lead over the best."""
    points = {
        f"{_AXES[name]} = {value:g}": _at(records, name, value)
        for name in names
        for value in _curve(records, name).index
    }
    best = max(points, key=lambda point: points[point]["accuracy"].mean(), default="")
    return {
        point: [
            mean_and_spread(each["accuracy"]),
            f"{each['n_selected'].mean():.1f}",
            "best" if point == best else gap(each, points[best]) or "",
        ]
        for point, each in points.items()
    }


def sweep_tables(results: Results) -> Html:
    """The points of the figures' solid lines, which the verdicts rest on."""
    frame, parts = where(judged(results), method="LMMK"), []
    sets = {title(frame, name): where(frame, dataset=name) for name in frame["dataset"].unique()}
    measures = ("accuracy, %", "kernels", "against its best")
    header = ["Setting", *(f"{name}: {measure}" for name in sets for measure in measures)]
    for names in (("lam", "lam_ratio"), ("mu",), ("n_neighbors",)):
        columns = [_sweep_columns(records, names) for records in sets.values()]
        rows = [
            [point, *(cell for each in columns for cell in each.get(point, [""] * len(measures)))]
            for point in dict.fromkeys(point for each in columns for point in each)
        ]
        if rows:
            parts.append(table(header, rows, title=f"LMMK as {_AXES[names[0]]} varies"))
    return Html("".join(parts))


def _penalty_row(records: pd.DataFrame) -> list[object]:
    plain, tuned = where(records, setting=_UNPENALISED), where(records, setting=TUNED)
    absolute = _curve(records, "lam")
    best = np.max([*absolute.iloc[1:], *_curve(records, "lam_ratio")], initial=-np.inf)
    return [
        len(tuned),
        f"{tuned['lam_max'].median():,.0f}",
        *(mean_and_spread(each["accuracy"]) for each in (plain, tuned)),
        gap(tuned, plain) or "",
        f"{best - absolute.iloc[0]:+z.1f}" if np.isfinite(best) else "",
    ]


def penalty_table(results: Results) -> Html:
    """What λ > 0 gains when it is tuned, and at best, under what it gains in the paper."""
    header = ["Set", "Method", "Runs", "λ_max", "λ = 0, %", "Tuned λ, %", "Gain", "Gain at best"]
    parts = []
    for heading, frame in image_pages.groups(results):
        rows, held = [], []
        for dataset in results.datasets:
            if dataset in _TABLES:
                plain, tuned = _paper(dataset)
                theirs = ["", "", plain, tuned, f"{tuned - plain:+.1f}", ""]
                rows.append([dataset_title(dataset), "The paper's LMMK", *theirs])
            for method in READINGS:
                records = where(frame, dataset=dataset, method=method)
                if {_UNPENALISED, TUNED} <= set(records["setting"]):
                    rows.append([title(frame, dataset), method, *_penalty_row(records)])
                    usual = image_pages.usual_setting(where(records, setting=TUNED))
                    held.append(f"{method} on {dataset_title(dataset)}: {usual}.")
        note = f"Tuning chose these settings most often. {' '.join(held)}" if held else ""
        parts.append(table(header, rows, note, f"What λ gains {heading}"))
    return Html("".join(parts))
