"""Tables, figures and verdicts of ``lmmk_caltech101``."""

from html import escape

import numpy as np
import pandas as pd

from reproduce.benchmarks.methods import READINGS
from reproduce.experiments.lmmk_caltech101 import PRINTED, ROWS, SIZES, SMOKE_SIZES, setting
from reproduce.report import image_pages, verdicts
from reproduce.report.cells import column, judged, label, tested_on, title, where
from reproduce.report.comparisons import doubt, gap
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.published import published
from reproduce.report.style import look
from reproduce.report.tables import Html, mean_and_spread, table
from reproduce.report.verdicts import NOT_MEASURED, Claim
from reproduce.runs.study import Results

_PAGE = "lmmk_caltech101"
_TARGET = 70


def _sizes(results: Results) -> tuple[int, ...]:
    return SMOKE_SIZES if results.scale == "smoke" else SIZES


def _means(frame: pd.DataFrame, sizes: tuple[int, ...]) -> pd.DataFrame:
    """Mean accuracies, with a row for each method of the table and a column for each size."""
    means = frame.groupby(["method", "setting"])["accuracy"].mean().unstack()
    means = means.reindex(index=list(ROWS), columns=list(map(setting, sizes)))
    return means.set_axis(list(sizes), axis=1).astype(float)


def _paper() -> pd.DataFrame:
    return _means(published("lmmk", 1), SIZES)


def _largest(results: Results) -> pd.DataFrame:
    return where(judged(results), setting=setting(_sizes(results)[-1]))


def _leads(means: pd.DataFrame) -> pd.Series:
    """At each size, LMMK's mean less that of the best baseline."""
    return means.loc["LMMK"] - means.drop(list(READINGS)).max()


def claims(results: Results) -> list[Claim]:
    """The claims of §4.4.1 on Table 1."""
    dataset, sizes = results.datasets[0], _sizes(results)
    paper, at = _paper(), f" at {sizes[-1]} images a class"
    last, frame = paper[SIZES[-1]].dropna(), judged(results)
    found = image_pages.headline_claims(_largest(results), last, ROWS, dataset, _PAGE, at)
    means = _means(frame, sizes)
    ours, theirs = _leads(means), _leads(paper)
    most = few = "not every baseline has run", NOT_MEASURED
    if means.drop([*PRINTED, image_pages.NEAREST]).notna().all(axis=None):
        wins = (ours > 0).sum()
        verdict = verdicts.PARTLY if wins else verdicts.NOT_REPRODUCED
        most = f"{wins} of {len(ours)}", verdicts.REPRODUCED if 2 * wins > len(ours) else verdict
        behind = []
        for size, rival in means.drop(list(READINGS)).idxmax().iloc[:2].items():
            part = where(frame, setting=setting(size))
            behind.append(gap(where(part, method="LMMK"), where(part, method=rival)))
        verdict = verdicts.overall(map(verdicts.keeps_up, behind, theirs))
        few = " and ".join(map(str, behind)) + doubt(verdict), verdict
    over_sizes = [
        Claim(
            f"LMMK is the best method at most training sizes on {title(frame, dataset)}",
            f"{(theirs > 0).sum()} of {len(theirs)}",
            *most,
            _PAGE,
        ),
        Claim(
            f"At {sizes[0]} and {sizes[1]} images a class, LMMK is only just behind the best",
            " and ".join(f"{lead:+.1f}" for lead in theirs.iloc[:2]),
            *few,
            _PAGE,
        ),
    ]
    return found + tested_on(frame, over_sizes, "published-and-measured")


def targets(results: Results) -> list[Claim]:
    """Our target for the descriptors, at the largest training size."""
    theirs = _paper().loc["SVM-ave", SIZES[-1]]
    return [image_pages.quality_target(_largest(results), _TARGET, theirs, _PAGE)]


def table1(results: Results) -> Html:
    """Measured accuracies, each above the published one."""
    sizes, parts = _sizes(results), []
    paper = _paper().reindex(columns=list(sizes))
    for heading, frame in image_pages.groups(results):
        frame, rows = frame[frame["method"].isin(ROWS)], []
        for method in (name for name in ROWS if name in results.methods):
            cells = [where(frame, method=method, setting=setting(size)) for size in sizes]
            theirs = paper.loc["LMMK" if method in READINGS else method]
            counts = sorted({len(records) for records in cells} - {0})
            runs = "–".join(map(str, dict.fromkeys(counts[:1] + counts[-1:])))
            rows.append([label(method), *map(_cell, cells, theirs), runs])
        largest = where(frame, setting=setting(sizes[-1]))
        notes = [f"At {sizes[-1]} a class: " * len(largest[:1]) + image_pages.data_note(largest)]
        notes.append(image_pages.collapse_note(frame))
        if (frame["scale"] == "book").any():
            notes.append("Each method is tuned once for each size, as “Method” below describes.")
        stalled = [at for at, note in column(frame, "note").items() if "unconverged" in note]
        if stalled:
            names = ", ".join(frame.loc[stalled, "method"].unique())
            notes.append(f"Stopped unconverged in some runs: {names}.")
        header = ["Method", *(f"{size} a class" for size in sizes), "Runs"]
        parts.append(heading + table(header, rows, " ".join(filter(None, notes))))
    return Html("".join(parts))


def _cell(records: pd.DataFrame, theirs: float) -> str:
    ours = mean_and_spread(records["accuracy"])
    if np.isnan(theirs):
        return ours if len(records) else "–"
    ours = escape(ours).replace(" ", "&nbsp;")
    return Html(f"{ours}<br><small>paper&nbsp;{theirs}</small>")


def plot_curves(results: Results, ax: Canvas = None) -> Drawn:
    """Accuracy against training size: published on the left, measured on the right."""
    ours = _means(judged(results), _sizes(results))
    panels = Panels(ax, 1, 2, figsize=(7.4, 5.2), sharey=True)
    handles = {}
    for panel, name, means in zip(
        panels.axes[0], ("Published", "Measured"), (_paper(), ours), strict=True
    ):
        for method in (method for method in ROWS if method in results.methods):
            if len(curve := means.loc[method].dropna()):
                bold = method in ("LMMK", "kNN-ave", "SVM-ave")
                style = {"lw": 2, "zorder": 3} if bold else {"lw": 0.7}
                (handles[label(method)],) = panel.plot(curve, **look(method), **style)
        panel.set(title=name, xlabel="training images a class", xticks=means.columns)
    panels.axes[0, 0].set_ylabel("accuracy (%)")
    panels.legend(4, handles)
    return panels.drawn


def sizes_table(results: Results) -> Html:
    """For each training size: the test set, and what LMMK chose and gained."""
    frame, rows = judged(results), []
    for size in _sizes(results):
        part = where(frame, setting=setting(size))
        if len(ours := where(part, method="LMMK")):
            first = ours.iloc[0]
            rows.append(
                [
                    size,
                    f"{first.n_test:,.0f}",
                    f"{first.n_short:.0f}",
                    f"{first.fewest_tested:.0f}",
                    mean_and_spread(ours["balanced_accuracy"]),
                    gap(ours, where(part, method="kNN-ave")) or "",
                    image_pages.usual_setting(ours),
                ]
            )
    header = ["Images a class", "Test images", "Short classes", "Fewest tested"]
    header += ["LMMK's mean per class, %", "Its lead over kNN-ave", "Its setting"]
    return table(header, rows) if rows else Html()


def attempts(results: Results) -> Html:
    """What was tried to reach the published accuracy, at the largest training size."""
    return image_pages.attempts_table(_largest(results), _paper()[SIZES[-1]])
