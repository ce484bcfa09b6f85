"""Tables, figures and verdicts of ``lmmk_voc`` and ``lmmk_flowers17``."""

import numpy as np
import pandas as pd

from reproduce.benchmarks.images import DESCRIPTORS_OF
from reproduce.benchmarks.methods import READINGS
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


def table3(results: Results) -> Html:
    """Published against measured."""
    measures = {"accuracy": "Measured, %"}
    if results.experiment == "lmmk_voc":  # the classes of Flowers17 are of one size
        measures["balanced_accuracy"] = "Mean per class, %"
    header = ["Method", "Paper, %", *measures.values(), "Runs", "LMMK's lead"]
    paper, parts = _paper(results), []
    for heading, frame in image_pages.groups(results):
        frame, rows = frame[frame["method"].isin(ROWS)], []
        for method in (name for name in ROWS if name in results.methods):
            records = where(frame, method=method)
            lead = None if method == "LMMK" else gap(where(frame, method="LMMK"), records)
            rows.append(
                [
                    label(method),
                    paper.get("LMMK" if method in READINGS else method, "–"),
                    *(mean_and_spread(column(records, name)) for name in measures),
                    len(records) or "",
                    lead or "",
                ]
            )
        notes = [image_pages.data_note(frame)]
        if len(frame):
            rate = frame["majority_rate"].mean()
            notes.append(f"The majority-class rate, from always naming one class, is {rate:.1f}%.")
        notes += [image_pages.collapse_note(frame), image_pages.cost_notes(frame)]
        parts.append(heading + table(header, rows, " ".join(filter(None, notes))))
    return Html("".join(parts))


def plot_table3(results: Results, ax: Canvas = None) -> Drawn:
    """Each method's published and measured accuracy, joined by a line."""
    frame, paper = judged(results), _paper(results)
    methods = [name for name in ROWS if len(where(frame, method=name))]
    if not methods:
        return None
    ours = frame.groupby("method")["accuracy"].agg(["mean", "std"]).loc[methods].fillna(0)
    theirs = paper.reindex(["LMMK" if name in READINGS else name for name in methods])
    panels = Panels(ax, figsize=(7, 1.4 + 0.24 * len(methods)))
    panel = panels.axes[0, 0]
    places = np.arange(len(methods))
    panel.hlines(places, ours["mean"], theirs.fillna(ours["mean"]), color="#bbbbbb", lw=1)
    panel.plot(theirs, places, "s", color=GREY, mfc="none", label="published")
    panel.errorbar(ours["mean"], places, xerr=ours["std"], fmt="o", color=BLUE, label="measured")
    panel.set_yticks(places, map(label, methods))
    panel.set(xlabel="accuracy (%)", title=title(frame, frame["dataset"].iloc[0]))
    panel.invert_yaxis()
    panels.legend(2)
    return panels.drawn


def weights_table(results: Results) -> Html:
    """Each method's mean share of the weight on each descriptor, and its usual setting."""
    frame, rows = judged(results), []
    names = DESCRIPTORS_OF[results.datasets[0]]
    for method in ROWS:
        if len(records := where(frame, method=method)):
            weights = np.array(records["weights"].tolist())
            totals = weights.sum(axis=1, keepdims=True)
            shares = (100 * weights / np.where(totals > 0, totals, 1)).mean(axis=0)
            cells = [f"{share:.0f}" for share in shares]
            rows.append([label(method), *cells, image_pages.usual_setting(records)])
    return table(["Method", *names, "Usual setting"], rows) if rows else Html()


def attempts(results: Results) -> Html:
    """What was tried to reach the published accuracy."""
    return image_pages.attempts_table(judged(results), _paper(results))
