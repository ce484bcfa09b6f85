"""Tables, figures and verdicts of ``lmmk_caltech101``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from reproduce.benchmarks.methods import READINGS
from reproduce.experiments.lmmk_caltech101 import PRINTED, ROWS, SIZES, SMOKE_SIZES, setting
from reproduce.report import image_pages, verdicts
from reproduce.report.cells import column, judged, label, tested_on, title, where
from reproduce.report.comparisons import difference_finding, gap
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.published import published
from reproduce.report.style import GREY, looks
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import Claim, Finding
from reproduce.runs.study import Results

_PAGE = "lmmk_caltech101"
_TARGET = 70
_PANELS_A_ROW = 4


def _sizes(results: Results) -> tuple[int, ...]:
    return SMOKE_SIZES if results.scale == "smoke" else SIZES


def _means(
    frame: pd.DataFrame, sizes: Sequence[int], methods: Sequence[str] = ROWS
) -> pd.DataFrame:
    """Mean accuracies, with a row for each method and a column for each size."""
    means = frame.groupby(["method", "setting"])["accuracy"].mean().unstack()
    means = means.reindex(index=list(methods), columns=list(map(setting, sizes)))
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
    most = few = Finding(basis="not every baseline has run")
    if means.drop([*PRINTED, image_pages.NEAREST]).notna().all(axis=None):
        wins = (ours > 0).sum()
        verdict = verdicts.PARTLY if wins else verdicts.NOT_REPRODUCED
        verdict = verdicts.REPRODUCED if 2 * wins > len(ours) else verdict
        most = Finding(f"{wins} of {len(ours)}", verdict)
        behind = []
        for size, rival in means.drop(list(READINGS)).idxmax().iloc[:2].items():
            part = where(frame, setting=setting(size))
            behind.append(gap(where(part, method="LMMK"), where(part, method=rival)))
        verdict = verdicts.overall(map(verdicts.keeps_up, behind, theirs))
        few = difference_finding(" and ".join(map(str, behind)), verdict)
    over_sizes = [
        most.on(
            f"LMMK is the best method at most training sizes on {title(frame, dataset)}",
            f"{(theirs > 0).sum()} of {len(theirs)}",
            _PAGE,
        ),
        few.on(
            f"At {sizes[0]} and {sizes[1]} images a class, LMMK is only just behind the best",
            " and ".join(f"{lead:+.1f}" for lead in theirs.iloc[:2]),
            _PAGE,
        ),
    ]
    return found + tested_on(frame, over_sizes, "paired-differences")


def targets(results: Results) -> list[Claim]:
    """Our target for the descriptors, at the largest training size."""
    theirs = _paper().loc["SVM-ave", SIZES[-1]]
    return [image_pages.quality_target(_largest(results), _TARGET, theirs, _PAGE)]


def run_notes(results: Results) -> Html:
    """The data at the largest size, and the runs that ended badly."""
    frame, largest = judged(results), _largest(results)
    notes = [
        f"At {_sizes(results)[-1]} a class: " * len(largest[:1]) + image_pages.data_note(largest)
    ]
    notes.append(image_pages.collapse_note(frame))
    if stalled := [at for at, note in column(frame, "note").items() if "unconverged" in note]:
        names = ", ".join(frame.loc[stalled, "method"].unique())
        notes.append(f"Stopped unconverged in some runs: {names}.")
    return paragraph(" ".join(filter(None, notes)), "table-note")


def _paper_curves(methods: Sequence[str], sizes: Sequence[int]) -> pd.DataFrame:
    """The published row of each of these methods. Both readings have the paper's one LMMK."""
    names = ["LMMK" if method in READINGS else method for method in methods]
    return _paper().reindex(index=names, columns=list(sizes)).set_axis(list(methods))


def leads_table(results: Results) -> Html:
    """At each size, the paired differences that the verdicts rest on, beside the paper's."""
    frame, sizes, rows = judged(results), _sizes(results), []
    paper, rivals = _paper().reindex(columns=list(sizes)), _means(frame, sizes).drop([*READINGS])
    for size in (size for size in sizes if rivals[size].count()):
        part, best, theirs = where(frame, setting=setting(size)), rivals[size].idxmax(), paper[size]
        row = [size, label(best)]
        for a, b, claimed in (
            ("LMMK", best, _leads(paper)[size]),
            ("LMMK", "kNN-ave", theirs["LMMK"] - theirs["kNN-ave"]),
            ("kNN-ave", "SVM-ave", theirs["kNN-ave"] - theirs["SVM-ave"]),
        ):
            row.append(gap(where(part, method=a), where(part, method=b)) or "")
            row.append("–" if np.isnan(claimed) else f"{claimed:+.1f}")
        rows.append(row)
    header = ["Images a class", "Our best baseline", "LMMK over best", "Paper's LMMK over best"]
    header += ["LMMK over kNN-ave", "Paper's LMMK over kNN-ave"]
    header += ["kNN-ave over SVM-ave", "Paper's kNN-ave over SVM-ave"]
    return table(header, rows, title="Differences in points of accuracy") if rows else Html()


def plot_curves(results: Results, ax: Canvas = None) -> Drawn:
    """Accuracy against training size, in a panel for each method that is set against LMMK."""
    others = [name for name in image_pages.shown_methods(results, ROWS) if name != "LMMK"]
    methods, sizes = ["LMMK", *others], _sizes(results)
    ours = _means(image_pages.with_added(results), sizes, methods)
    if ours.isna().all(axis=None):
        return None
    paper, marks, titles = _paper_curves(methods, sizes), looks(methods), others or ["LMMK"]
    n_rows, n_columns = -(-len(titles) // _PANELS_A_ROW), min(len(titles), _PANELS_A_ROW)
    figsize = 7.4, 0.9 + 1.85 * n_rows
    panels = Panels(ax, n_rows, n_columns, figsize=figsize, sharey=True)
    for panel, name in zip(panels.axes.flat, titles, strict=False):
        for method in dict.fromkeys(("LMMK", name)):
            panel.plot(ours.loc[method].dropna(), **marks[method], lw=1.5, ms=4)
            if method == "LMMK" or method not in READINGS:
                panel.plot(paper.loc[method].dropna(), color=marks[method]["color"], lw=1, ls="--")
        panel.set_xticks(sizes)
        panel.set_title(label(name), size=9, parse_math=False)
    for panel in panels.axes.flat[len(titles) :]:
        panel.set_visible(False)
    for panel in panels.axes.flat[: len(titles)][-n_columns:]:
        panel.set_xlabel("images a class")
    for panel in panels.axes[:, 0]:
        panel.set_ylabel("accuracy (%)")
    handles = {}
    for name, style in (("LMMK", marks["LMMK"]), ("the panel's method", {"color": GREY})):
        handles[f"{name}, measured"] = Line2D([], [], **style, lw=1.5, ms=4)
        handles[f"{name}, published"] = Line2D([], [], color=style["color"], lw=1, ls="--")
    panels.legend(2, handles)
    return panels.drawn


def sizes_table(results: Results) -> Html:
    """For each training size: the test set, and what LMMK chose and scored."""
    frame, rows = judged(results), []
    for size in _sizes(results):
        if len(ours := where(frame, method="LMMK", setting=setting(size))):
            first = ours.iloc[0]
            rows.append(
                [
                    size,
                    f"{first.n_test:,.0f}",
                    f"{first.n_short:.0f}",
                    f"{first.fewest_tested:.0f}",
                    mean_and_spread(ours["balanced_accuracy"]),
                    image_pages.usual_setting(ours),
                ]
            )
    header = ["Images a class", "Test images", "Short classes", "Fewest tests of a class"]
    header += ["LMMK's mean per class, %", "LMMK's tuned setting"]
    return table(header, rows, title="The test set at each training size") if rows else Html()


def attempts(results: Results) -> Html:
    """What was tried to reach the published accuracy, at the largest training size."""
    return image_pages.attempts_table(_largest(results), _paper()[SIZES[-1]], ROWS)
