"""Tables, figures and verdicts of ``lmmk_descriptor_weights``."""

from itertools import combinations

import numpy as np
import pandas as pd

from reproduce.benchmarks.images import DESCRIPTORS_OF
from reproduce.benchmarks.methods import READINGS
from reproduce.report import image_pages, verdicts
from reproduce.report.cells import column, judged, tested_on, title, where
from reproduce.report.comparisons import gap
from reproduce.report.fields import numbers
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.published import published
from reproduce.report.style import GREY, look
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import NOT_MEASURED, NOT_REPRODUCED, PARTLY, REPRODUCED, Claim
from reproduce.runs.study import Results

_PAGE = "lmmk_descriptor_weights"
#: A rank correlation from which larger weights count as going to the better descriptors.
_CLEAR = 0.5
#: What §4.4.1 says of particular descriptors, and whether it has them selected.
_NAMED = (
    ("LMMK drops the weak descriptors", ("C2-SWP", "PHOG"), False),
    ("LMMK drops strong but redundant descriptors", ("GB", "SIFT-SPM"), False),
    ("LMMK keeps a mediocre but complementary descriptor", ("GIST",), True),
)


def _paper() -> pd.DataFrame:
    return published("lmmk", 2).set_index("descriptor")


def _names(results: Results) -> list[str]:
    return list(DESCRIPTORS_OF[results.datasets[0]])


def relative_weights(frame: pd.DataFrame, method: str, names: list[str]) -> pd.DataFrame:
    """A row for each run, scaled as in Table 2, so that its largest weight is 1."""
    stored = column(where(frame, method=method), "weights")
    weights = pd.DataFrame(stored.tolist(), columns=names, dtype=float)
    return weights.div(weights.max(axis=1), axis=0).fillna(0)


def _rank_correlation(a: pd.Series, b: pd.Series) -> float:
    """Spearman's, over the names that both have; NaN if either is constant there."""
    both = pd.concat([a, b], axis=1).dropna().astype(float)
    return both.corr("spearman").iloc[0, 1]


def _alone(frame: pd.DataFrame, classifier: str) -> pd.Series:
    """The classifier's mean accuracy on each single descriptor."""
    return where(frame, method=classifier).groupby("setting")["accuracy"].mean()


def claims(results: Results) -> list[Claim]:
    """The claims of §4.4.1 on Table 2."""
    frame, paper = judged(results), _paper()
    weights = relative_weights(frame, "LMMK", _names(results))
    n_paper, kept = (paper["weight"] > 0).sum(), (weights > 0).sum(axis=1).mean()
    agreement = _rank_correlation(weights.mean(), _alone(frame, "kNN"))

    few = ordered = verdicts.NO_RECORD, NOT_MEASURED
    if len(weights):
        total = weights.shape[1]
        few = f"{kept:.1f} of {total}", verdicts.keeps_few(kept, n_paper, total)
    if not np.isnan(agreement):
        verdict = REPRODUCED if agreement >= _CLEAR else PARTLY if agreement > 0 else NOT_REPRODUCED
        ordered = f"{agreement:.2f}", verdict
    found = [
        Claim(
            f"LMMK keeps few descriptors on {title(frame, results.datasets[0])}",
            f"{n_paper} of {len(paper)}",
            *few,
            *(_PAGE, verdicts.FEW_KERNELS, "Caltech-101"),
        ),
        Claim(
            "LMMK gives larger weights to the descriptors that are better alone",
            f"rank correlation {_rank_correlation(paper['weight'], paper['accuracy']):.2f}",
            *ordered,
            _PAGE,
        ),
    ]
    for statement, names, selected in _NAMED:
        counts = {name: (weights[name] > 0).sum() for name in names if name in weights}
        counts = counts if len(weights) else {}
        parts = [
            REPRODUCED if (2 * count > len(weights)) == selected else NOT_REPRODUCED
            for count in counts.values()
        ]
        text = ", ".join(f"{name} kept in {n} of {len(weights)} runs" for name, n in counts.items())
        theirs = f"{' and '.join(names)} {'kept' if selected else 'dropped'}"
        found.append(
            Claim(statement, theirs, text or verdicts.NO_RECORD, verdicts.overall(parts), _PAGE)
        )
    return tested_on(frame, found, "reading-the-table")


def table2(results: Results) -> Html:
    """Each descriptor's own accuracy and its weights, published against measured."""
    header = ["Descriptor", "Paper's kNN, %", "Our kNN, %", "Our SVM, %", "Paper's weight"]
    for method in READINGS:
        header += [f"{method}: weight", f"{method}: runs kept"]
    paper, parts = _paper(), []
    for heading, frame in image_pages.groups(results):
        weights = [relative_weights(frame, method, _names(results)) for method in READINGS]
        rows = []
        for name in _names(results):
            row = [name, paper["accuracy"].get(name, "–")]
            for method in ("kNN", "SVM"):
                row.append(mean_and_spread(where(frame, method=method, setting=name)["accuracy"]))
            row.append(f"{paper['weight'][name]:.2f}" if name in paper.index else "–")
            for runs in weights:
                kept = numbers("{} of {runs}", (runs[name] > 0).sum(), runs=len(runs))
                row += [mean_and_spread(runs[name], 2), kept if len(runs) else ""]
            rows.append(row)
        note = f"{image_pages.data_note(frame)} {image_pages.collapse_note(frame)}".strip()
        parts.append(table(header, rows, note, f"LMMK's Table 2 {heading}"))
    return Html("".join(parts))


def _against(points: float) -> str:
    return f"{abs(points):.1f} points {'below' if points < 0 else 'above'}"


def against_the_best_alone(results: Results) -> Html:
    """What combining descriptors gains over the best single one, in the paper and here."""
    frame, paper = judged(results), _paper()["accuracy"]
    alone, svm, ours = _alone(frame, "kNN"), _alone(frame, "SVM"), where(frame, method="LMMK")
    if alone.empty or ours.empty:
        return paragraph("")
    lead = gap(ours, where(frame, method="kNN", setting=alone.idxmax()))
    theirs = where(published("lmmk", 1), method="LMMK")["accuracy"].iloc[-1]
    under_svm = f", and with an SVM {_against((svm - paper).mean())}" if len(svm) else ""
    return paragraph(
        f"Taken one at a time, our descriptors are on average {_against((alone - paper).mean())} "
        f"the paper's with kNN{under_svm}. Combining them gives LMMK a lead of {lead} points "
        f"over kNN on our best single one, {alone.idxmax()}. In the paper its lead over the best "
        f"one, {paper.idxmax()}, is {theirs - paper.max():+.1f} points."
    )


def _selection_row(name: str, weights: pd.DataFrame, alone: pd.Series) -> list[object]:
    kept, shares = weights > 0, weights.div(weights.sum(axis=1), axis=0).to_numpy()
    moved = [50 * np.abs(a - b).sum() for a, b in combinations(shares, 2)]
    agreement = _rank_correlation(weights.mean(), alone)
    return [
        name,
        f"{kept.sum(axis=1).mean():.1f}",
        ", ".join(kept.columns[kept.all()]) or "none",
        ", ".join(kept.columns[kept.any() & ~kept.all()]) or "none",
        ", ".join(kept.columns[~kept.any()]) or "none",
        "" if np.isnan(agreement) else f"{agreement:.2f}",
        f"{np.mean(moved):.0f}%" if moved else "",
    ]


def stability(results: Results) -> Html:
    """Which descriptors are kept, and how alike the weights of different splits are."""
    frame, paper = judged(results), _paper()
    rows = [_selection_row("The paper's LMMK", paper[["weight"]].T, paper["accuracy"])]
    for method in READINGS:
        weights = relative_weights(frame, method, _names(results))
        if len(weights := weights[weights.any(axis=1)]):
            rows.append(_selection_row(method, weights, _alone(frame, "kNN")))
    header = ["Method", "Descriptors kept", "Always kept", "Sometimes kept", "Never kept"]
    header += ["Rank correlation", "Weight that moves"]
    return table(header, rows, title="The descriptors that LMMK keeps")


def plot_weights(results: Results, ax: Canvas = None) -> Drawn:
    """Every run's weights, over the published ones."""
    frame, names = judged(results), _names(results)
    if not frame["method"].isin(READINGS).any():
        return None
    panels = Panels(ax)
    panel = panels.axes[0, 0]
    places = np.arange(len(names))
    theirs = _paper()["weight"].reindex(names).fillna(0)
    panel.bar(places, theirs, color="none", edgecolor=GREY, label="published")
    for method, shift in zip(READINGS, (-0.2, 0.2), strict=True):
        if len(weights := relative_weights(frame, method, names)):
            x = places + shift + np.linspace(-0.12, 0.12, len(weights))[:, None]
            panel.scatter(x, weights, s=20, lw=0, label=method, **look(method))
    panel.set_xticks(places, names, rotation=30, ha="right")
    panel.set(ylabel="weight, relative to the largest", ylim=(-0.04, 1.05))
    panel.grid(axis="x", visible=False)
    panels.legend(3)
    return panels.drawn
