"""Tables, figures and verdicts of ``lmmk_voc`` and ``lmmk_flowers17``."""

import numpy as np
import pandas as pd

from reproduce.benchmarks.images import DESCRIPTORS_OF
from reproduce.benchmarks.methods import READINGS
from reproduce.benchmarks.ranking import RANKERS
from reproduce.experiments.lmmk_table3 import ROWS
from reproduce.report import image_pages
from reproduce.report.cells import column, judged, label, title, where
from reproduce.report.comparisons import gap
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.published import published
from reproduce.report.style import BLUE, GREY
from reproduce.report.tables import Html, mean_and_spread, table
from reproduce.report.verdicts import Claim
from reproduce.runs.study import Results

_SETS = {"lmmk_voc": "voc2007", "lmmk_flowers17": "flowers17"}
_FLOWERS_TARGET = 80


def _paper(results: Results) -> pd.Series:
    column = where(published("lmmk", 3), dataset=_SETS[results.experiment])
    return column.set_index("method")["accuracy"]


def claims(results: Results) -> list[Claim]:
    """The claims of §4.4.2 or §4.4.3."""
    dataset, page = results.datasets[0], results.experiment
    return image_pages.headline_claims(judged(results), _paper(results), ROWS, dataset, page)


def targets(results: Results) -> list[Claim]:
    """Our target for the descriptors of Flowers17."""
    frame, theirs = judged(results), _paper(results)["SVM-ave"]
    return [image_pages.quality_target(frame, _FLOWERS_TARGET, theirs, results.experiment)]


def leads_table(results: Results) -> Html:
    """LMMK's lead over each method, beside the published one, and each one's over SVM-ave."""
    frame, paper, rows = image_pages.with_added(results), _paper(results), []
    frame = frame[frame["method"].isin(methods := image_pages.shown_methods(results, ROWS))]
    lmmk, svm = where(frame, method="LMMK"), where(frame, method="SVM-ave")
    for method in methods:
        records = where(frame, method=method)
        is_baseline = method in paper and method not in READINGS
        rows.append(
            [
                *(label(method), len(records) or ""),
                "" if method == "LMMK" else gap(lmmk, records) or "",
                f"{paper['LMMK'] - paper[method]:+.1f}" if is_baseline else "",
                "" if method == "SVM-ave" else gap(records, svm) or "",
                mean_and_spread(column(records, "balanced_accuracy")),
            ]
        )
    notes = [image_pages.data_note(frame)]
    if len(frame):
        rate = frame["majority_rate"].mean()
        notes.append(f"Always naming the largest class would score {rate:.1f}%.")
    notes += [image_pages.collapse_note(frame), image_pages.cost_notes(frame)]
    header = ["Method", "Runs", "LMMK's lead", "LMMK's lead in the paper", "Lead over SVM-ave"]
    name = f"Paired differences on {title(frame, results.datasets[0])}"
    return table([*header, "Mean per class, %"], rows, " ".join(filter(None, notes)), name)


def ranking_table(results: Results) -> Html:
    """Four methods under VOC's own measure, beside the paper's accuracies."""
    paper, parts = _paper(results), []
    for heading, frame in image_pages.groups(results):
        frame = frame[frame["method"].isin(RANKERS)]
        precisions = {name: where(frame, method=row) for row, name in RANKERS.items()}
        rows = [
            [name, paper.get(name, "–"), mean_and_spread(column(each, "mean_average_precision"))]
            for name, each in precisions.items()
        ]
        header = ["Method", "Paper's accuracy, %", "Our mean average precision, %"]
        note = image_pages.data_note(frame)
        parts.append(table(header, rows, note, f"Mean average precision {heading}"))
    return Html("".join(parts))


def plot_table3(results: Results, ax: Canvas = None) -> Drawn:
    """Each method's published and measured accuracy, joined by a line."""
    frame, paper = image_pages.with_added(results), _paper(results)
    methods = [name for name in (*ROWS, *results.added) if len(where(frame, method=name))]
    if not methods:
        return None
    ours = frame.groupby("method")["accuracy"].agg(["mean", "std"]).loc[methods].fillna(0)
    theirs = paper.reindex(["LMMK" if name in READINGS else name for name in methods])
    panels = Panels(ax, figsize=(7, 1.4 + 0.24 * len(methods)))
    panel = panels.axes[0, 0]
    places = np.arange(len(methods))
    panel.hlines(places, ours["mean"], theirs, color="#bbbbbb", lw=1)
    panel.plot(theirs, places, "s", color=GREY, mfc="none", label="published")
    panel.errorbar(ours["mean"], places, xerr=ours["std"], fmt="o", color=BLUE, label="measured")
    panel.set_yticks(places, map(label, methods), parse_math=False)
    panel.set(xlabel="accuracy (%)", title=title(frame, frame["dataset"].iloc[0]))
    panel.invert_yaxis()
    panels.legend(2)
    return panels.drawn


def weights_table(results: Results) -> Html:
    """Each method's mean share of the weight on each descriptor, and its usual setting."""
    frame, rows = image_pages.with_added(results), []
    names = DESCRIPTORS_OF[results.datasets[0]]
    for method in (*ROWS, *results.added):
        records = where(frame, method=method)
        if stored := [each for each in column(records, "weights") if len(each) == len(names)]:
            weights = np.abs(stored)
            totals = weights.sum(axis=1, keepdims=True)
            shares = (100 * weights / np.where(totals > 0, totals, 1)).mean(axis=0)
            usual = image_pages.usual_setting(records) if method in ROWS else ""
            rows.append([label(method), *(f"{share:.0f}" for share in shares), usual])
    header = ["Method", *names, "Most frequent setting"]
    return table(header, rows, title="Each descriptor's share of the weight, %") if rows else Html()


def attempts(results: Results) -> Html:
    """What was tried to reach the published accuracy."""
    return image_pages.attempts_table(judged(results), _paper(results), ROWS)
