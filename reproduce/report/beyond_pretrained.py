"""Tables, figures and outcomes of ``beyond_pretrained``."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reproduce.benchmarks.methods import WITH_SVM
from reproduce.benchmarks.pretrained import LAYERS, RANDOM
from reproduce.experiments.beyond_pretrained import SINGLE_KNN, SINGLE_SVM
from reproduce.report import verdicts
from reproduce.report.cells import by_scale, column, judged, percent, title, where
from reproduce.report.comparisons import gap
from reproduce.report.fields import numbers
from reproduce.report.image_pages import cost_notes, data_note
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import BLUE, GREY, ORANGE
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, Claim
from reproduce.runs.study import Results

_PAGE = "beyond_pretrained"
#: Each set's target, whether it must be exceeded, and the accuracy of the paper's LMMK.
TARGETS = {
    "caltech101": (92.0, False, 88.6),
    "flowers17": (98.0, False, 93.8),
    "voc2007": (69.4, True, 69.4),
}
#: For each of our methods, the plain average and the best single kernel under its classifier.
_RIVALS = {"LMMK": ("kNN-ave", SINGLE_KNN), WITH_SVM: ("SVM-ave", SINGLE_SVM)}


def claims(results: Results) -> list[Claim]:
    """A target is met if LMMK reaches it, and partly if it takes an SVM on LMMK's kernel."""
    frame, found = judged(results), []
    for dataset, (target, strict, paper) in TARGETS.items():
        if results.scale != "smoke" and dataset not in results.datasets:
            continue
        cells = [where(frame, dataset=dataset, method=method) for method in _RIVALS]
        means = np.array([cell["accuracy"].astype(float).mean() for cell in cells]).round(6)
        alone, with_svm = means > target if strict else means >= target
        verdict = verdicts.PARTLY if with_svm and not alone else verdicts.meets(bool(alone))
        measured = f"{percent(cells[0])}; with an SVM, {percent(cells[1])}"
        found.append(
            Claim(
                f"LMMK with pretrained kernels on {title(frame, dataset)}",
                f"above the paper's {paper}%"
                if strict
                else f"{target:g}% (the paper has {paper}%)",
                *((measured, verdict) if len(cells[0]) else (NO_RECORD, NOT_MEASURED)),
                _PAGE,
                section="accuracy",
            )
        )
    return found


def _sets(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    """The title and records of each set that has any."""
    frame = judged(results)
    for dataset in results.datasets:
        if len(records := where(frame, dataset=dataset)):
            yield title(frame, dataset), records


def _kept(records: pd.DataFrame) -> str:
    """How many kernels a cell's runs kept; their names, if each run kept one."""
    if column(records, "kernels").empty:  # no record, or a reader's method
        return f"{counts.mean():.1f}" if len(counts := column(records, "n_selected")) else ""
    if (records["n_selected"] == 1).all():
        pairs = zip(records["kernels"], records["weights"], strict=True)
        return "; ".join(dict.fromkeys(names[np.argmax(weights)] for names, weights in pairs))
    total = len(records["kernels"].iloc[0])
    return numbers("{:.1f} of {total}", records["n_selected"].mean(), total=total)


def accuracies(results: Results) -> Html:
    """One table for each set, and another for each of a reader's reruns."""
    header = ["Method", "Accuracy, %", "Mean of classes, %", "Kernels", "Runs"]
    parts = [paragraph(f"Left out: {remedy}") for remedy in results.lacking]
    for source, scale, frame in by_scale(results):
        for dataset in results.datasets:
            records, rows = where(frame, dataset=dataset), []
            if records.empty and source != "Measured":
                continue
            for method in results.methods:
                cell = where(records, method=method)
                scores = (column(cell, name) for name in ("accuracy", "balanced_accuracy"))
                rows.append([method, *map(mean_and_spread, scores), _kept(cell), len(cell) or ""])
            heading = f"{title(frame, dataset)}: {source.lower()} at {scale} scale"
            note = f"{data_note(records)} {cost_notes(records)}"
            if scale == "smoke":
                note += " The networks are tiny and untrained."
            parts.append(table(header, rows, note, heading))
    return Html("".join(parts))


def leads(results: Results) -> Html:
    """What learning the weights is worth, against the two ways of not learning them."""
    rows, found = [], []
    for name, records in _sets(results):
        for method, rivals in _RIVALS.items():
            pair = [gap(where(records, method=method), where(records, method=r)) for r in rivals]
            rows.append([name, method, *(each or NOT_MEASURED for each in pair)])
            found.append(pair)
    sentences = []
    for index, rival in enumerate(("the plain average", "the best single kernel")):
        if gaps := [each for pair in found if (each := pair[index])]:
            ahead = sum(round(each.mean, 1) > 0 for each in gaps)
            sentences.append(
                f"Against {rival}, the learnt weights are ahead in {ahead} of {len(gaps)} "
                f"comparisons. The interval lies above zero in {sum(each.low > 0 for each in gaps)}"
                f", and below it in {sum(each.high < 0 for each in gaps)}."
            )
    if not sentences:
        return paragraph("Not measured.")
    header = ["Set", "Method", "Lead over the average", "Lead over the best single kernel"]
    heading = "Lead of the learnt weights, in points"
    return Html(table(header, rows, title=heading) + paragraph(" ".join(sentences)))


def _is_deep(kernel: str) -> bool:
    return kernel.removeprefix(RANDOM).startswith(tuple(LAYERS))


def _shares(records: pd.DataFrame) -> pd.Series:
    """Each kernel's mean percentage of LMMK's weight, over the runs that kept any."""
    cell = where(records, method="LMMK")
    if cell.empty:
        return pd.Series(dtype=float)
    weights = pd.DataFrame(cell["weights"].tolist(), columns=cell["kernels"].iloc[0])
    return 100 * weights.div(weights.sum(axis=1), axis=0).mean().dropna()


def classic_share(results: Results) -> Html:
    """How much of LMMK's weight the classic descriptors keep."""
    parts = [
        f"{sum(share for kernel, share in shares.items() if not _is_deep(kernel)):.0f}% on {name}"
        for name, records in _sets(results)
        if len(shares := _shares(records))
    ]
    text = f"The classic descriptors' share of LMMK's weight is {', '.join(parts)}."
    return paragraph(text if parts else "Not measured.")


def plot_kernels(results: Results, ax: Canvas = None) -> Drawn:
    """For each set, every kernel's accuracy alone beside its share of LMMK's weight."""
    sets = [
        (name, shares, np.mean(column(records, "alone").tolist(), axis=0))
        for name, records in _sets(results)
        if len(shares := _shares(records)) and len(column(records, "alone"))
    ]
    if not sets:
        return None
    heights = [len(shares) + 1 for _, shares, _ in sets]
    size = (7, 0.5 + 0.19 * sum(heights))
    panels = Panels(
        ax, len(sets), 2, figsize=size, sharex="col", sharey="row", height_ratios=heights
    )
    rows = panels.axes
    for (name, shares, alone), (left, right) in zip(sets, rows, strict=True):
        kernels = list(shares.index)
        colours = [(BLUE if "DINO" in k else ORANGE) if _is_deep(k) else GREY for k in kernels]
        for panel, values in ((left, alone), (right, shares.to_numpy())):
            bars = panel.barh(kernels, values, color=colours)
            labels = [f"{x:.0f}" if x >= 1 else "< 1" if x else "" for x in values]
            panel.bar_label(bars, labels, padding=2, fontsize=8)
            panel.grid(False, axis="y")
        left.set(ylim=(len(kernels) - 0.4, -0.6), xlim=(0, 108))
        left.set_title(name, loc="left")
        left.tick_params(axis="y", labelsize=8)
    rows[-1, 0].set_xlabel("accuracy alone, on training images (%)")
    rows[-1, 1].set_xlabel("share of LMMK's weight (%)")
    rows[-1, 1].margins(x=0.1)
    return panels.drawn
