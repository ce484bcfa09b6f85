"""Tables, figures and verdicts of ``lmmk_hyperparameters``."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reproduce.experiments.lmmk_hyperparameters import SWEEPS, TUNED
from reproduce.report import lmmk_images as shared
from reproduce.report import verdicts
from reproduce.report.lmklnet_common import judged, title, where
from reproduce.report.published import published
from reproduce.report.style import BLUE, RED
from reproduce.report.tables import Html, dataset_title, mean_and_spread, table
from reproduce.report.verdicts import NOT_MEASURED, NOT_REPRODUCED, PARTLY, REPRODUCED, Claim
from reproduce.runs.study import Results

_PAGE = "lmmk_hyperparameters"
_UNPENALISED = "lam=0"
_AXES = {"lam": "λ", "lam_ratio": "λ / λ_max", "mu": "μ", "n_neighbors": "k"}
_MEASURES = {"n_selected": "kernels selected", "accuracy": "accuracy (%)"}
#: The first set's markers are larger, so that they show where the second's lie on top.
_SET_LOOKS = ((BLUE, "o", 6), (RED, "s", 3))
_LINES: dict[str, dict[str, Any]] = {"LMMK": {}, shared.NEAREST: {"ls": "--", "mfc": "none"}}

#: A set's finding on one claim, from that set's records: the text and the verdict.
Finding = tuple[str, str]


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
    text = f"{first:.1f} kernels at λ = 0, {last:.1f} at 14, {far:.1f} near λ_max"
    return text, _either_range(last <= first - 1, far <= first - 1)


def _harm(records: pd.DataFrame) -> Finding | None:
    near, far = _curve(records, "lam"), _curve(records, "lam_ratio")
    far = far[far.index < 1]
    if near.empty or far.empty:
        return None
    losses = near.iloc[-1] - near.max(), far.iloc[-1] - max(near.max(), far.max())
    text = f"{losses[0]:+.1f} points at λ = 14, {losses[1]:+.1f} near λ_max"
    return text, _either_range(*(loss < -verdicts.CLOSE for loss in losses))


def _good_range(records: pd.DataFrame, name: str, low: float, high: float) -> Finding | None:
    curve = _curve(records, name)
    if (advised := curve[(low <= curve.index) & (curve.index <= high)]).empty:
        return None
    loss, best = curve.max() - advised.max(), f"{_AXES[name]} = {curve.idxmax():g}"
    text = f"{loss:.1f} points behind {best}" if loss else f"{best} is best"
    return text, verdicts.reaches(advised.max(), curve.max())


def _large_k(records: pd.DataFrame) -> Finding | None:
    curve = _curve(records, "n_neighbors")
    small, large = curve[curve.index < 10], curve[curve.index >= 10]
    if small.empty or large.empty:
        return None
    changes = large - small.max()
    verdict = verdicts.overall(REPRODUCED if each < 0 else NOT_REPRODUCED for each in changes)
    return (
        f"{changes.min():+.1f} to {changes.max():+.1f} points against the best smaller k",
        verdict,
    )


def _penalty_claims(frame: pd.DataFrame, dataset: str) -> list[Claim]:
    records, place = where(frame, dataset=dataset, method="LMMK"), title(frame, dataset)
    plain, (theirs, tuned) = where(records, setting=_UNPENALISED), _paper(dataset)
    gain, verdict = shared.gap(where(records, setting=TUNED), plain), NOT_MEASURED
    if gain:
        verdict = _either_range(gain.mean >= tuned - theirs - verdicts.CLOSE, gain.low > 0)
    return [
        Claim(
            f"A tuned λ gains accuracy over λ = 0 on {place}",
            f"{tuned - theirs:+.1f}",
            str(gain or verdicts.NO_RECORD),
            *(verdict, _PAGE, verdicts.PENALTY, dataset_title(dataset)),
        ),
        Claim(
            f"With λ = 0, LMMK has the accuracy of the paper's best baselines on {place}",
            f"{theirs}%",
            shared.percent(plain),
            verdicts.reaches(plain["accuracy"].astype(float).mean(), theirs),
            _PAGE,
        ),
    ]


def claims(results: Results) -> list[Claim]:
    """The claims of §4.6, and the advice of §4.3, judged on LMMK with all impostors."""
    frame = judged(results)
    sets = ("flowers17", "voc2007") if results.scale == "smoke" else results.datasets

    def on_each(statement: str, theirs: str, find: Callable[..., Finding | None]) -> Claim:
        cells = {name: where(frame, dataset=name, method="LMMK") for name in results.datasets}
        found = {name: each for name, records in cells.items() if (each := find(records))}
        text = "; ".join(f"{title(frame, name)}: {text}" for name, (text, _) in found.items())
        verdict = verdicts.overall(verdict for _, verdict in found.values())
        return Claim(statement, theirs, text or verdicts.NO_RECORD, verdict, _PAGE)

    return [
        *(claim for dataset in sets for claim in _penalty_claims(frame, dataset)),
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


def _plot(results: Results, panels: dict[str, tuple[str, str]]) -> None:
    frame, n_rows = judged(results), len(panels) // 2
    if frame.empty:
        return
    figure, axes = plt.subplots(n_rows, 2, figsize=(7.4, 0.8 + 2.9 * n_rows), squeeze=False)
    handles: dict[str, Any] = {}
    for ax, (heading, (name, measure)) in zip(axes.flat, panels.items(), strict=True):
        _draw(ax, frame, results.datasets, name, measure)
        ax.set_title(heading)
        handles |= {str(line.get_label()): line for line in ax.lines}
    if handles:
        figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=2)


def plot_figure2(results: Results) -> None:
    """The paper's four panels."""
    panels = {
        "(a) Sparsity against λ": ("lam", "n_selected"),
        "(b) Accuracy against λ": ("lam", "accuracy"),
        "(c) Accuracy against μ": ("mu", "accuracy"),
        "(d) Accuracy against k": ("n_neighbors", "accuracy"),
    }
    _plot(results, panels)


def plot_whole_range(results: Results) -> None:
    """Panels (a) and (b) again, up to the λ that zeroes every weight."""
    _plot(results, {"Sparsity": ("lam_ratio", "n_selected"), "Accuracy": ("lam_ratio", "accuracy")})


def penalty_table(results: Results) -> Html:
    """What λ > 0 gains when it is tuned, and at best."""
    header = ["Set", "Method", "Runs", "λ_max", "λ = 0, %", "Tuned λ, %", "Gain", "Gain at best"]
    parts = []
    for heading, frame in shared.groups(results):
        rows, held = [], []
        for (dataset, method), records in frame.groupby(["dataset", "method"]):
            plain, tuned = where(records, setting=_UNPENALISED), where(records, setting=TUNED)
            if plain.empty or tuned.empty:
                continue
            absolute = _curve(records, "lam")
            best = np.max([*absolute.iloc[1:], *_curve(records, "lam_ratio")], initial=-np.inf)
            rows.append(
                [
                    *(title(frame, dataset), method, len(tuned)),
                    f"{tuned['lam_max'].median():,.0f}",
                    *(mean_and_spread(each["accuracy"]) for each in (plain, tuned)),
                    shared.gap(tuned, plain) or "",
                    f"{best - absolute.iloc[0]:+.1f}" if np.isfinite(best) else "",
                ]
            )
            held.append(f"{dataset_title(dataset)}, {method}: {shared.usual_setting(tuned)}")
        note = f"The settings that tuning chose most often. {'. '.join(held)}." if held else ""
        parts.append(heading + table(header, rows, note))
    return Html("".join(parts))
