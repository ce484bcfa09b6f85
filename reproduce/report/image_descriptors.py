"""The descriptors' page: the cost of extraction, and that of the shortcuts in matching."""

import pandas as pd

from reproduce.experiments.image_descriptors import (
    AS_USED,
    EXACT,
    EXTRACTION,
    FOLDS,
    PLAIN,
    SETS,
    SVM_C,
)
from reproduce.report.tables import Html, dataset_title, paragraph, series, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, Claim, meets
from reproduce.runs.study import Results

MOST_HOURS, MOST_GB = 5, 8
_FORMS = {AS_USED: "as used", EXACT: "exact", PLAIN: "exact and raw"}
_SCORES = {"knn_accuracy": "1-NN", "accuracy": "SVM"}


def claims(results: Results) -> list[Claim]:
    """Our targets for extraction. One core's time bounds the wait, however many cores share it."""
    frame = series(results.frame[results.frame["method"] == EXTRACTION])[0].frame
    aims = {
        "All three sets are described in an afternoon": f"under {MOST_HOURS} hours",
        "Extraction fits a laptop's memory": f"under {MOST_GB} GB",
    }
    outcomes: list[tuple[str, bool | None]] = [(NO_RECORD, None)] * 2
    if set(frame["dataset"]) >= set(SETS):
        minutes, gb = frame["cpu_seconds"].sum() / 60, frame["peak_memory_mb"].max() / 1000
        outcomes = [
            (f"{minutes:.0f} minutes of one core", minutes < 60 * MOST_HOURS),
            (f"{gb:.1f} GB", gb < MOST_GB),
        ]
    section = "what-extraction-costs"
    return [
        Claim(aim, target, measured, meets(holds), "image_descriptors", section=section)
        for (aim, target), (measured, holds) in zip(aims.items(), outcomes, strict=True)
    ]


def _costs(seconds: float, megabytes: float) -> tuple[str, str]:
    return f"{seconds / 60:.1f}", f"{megabytes / 1000:.1f}"


def extraction_table(results: Results) -> Html:
    """Processor time and memory for each set."""
    frame = results.frame[results.frame["method"] == EXTRACTION]
    rows = []
    for part in series(frame):
        for row in part.frame.itertuples():
            sizes = f"{row.n_images:,.0f}", f"{row.n_descriptors:.0f}"
            costs = _costs(row.cpu_seconds, row.peak_memory_mb)
            rows.append((dataset_title(row.dataset, row.copy), part.label, *sizes, *costs))
        if len(sets := part.frame) > 1:
            costs = _costs(sets["cpu_seconds"].sum(), sets["peak_memory_mb"].max())
            rows.append(("Together", part.label, f"{sets['n_images'].sum():,.0f}", "", *costs))
    if not rows:
        return paragraph("The cost of extraction is not measured: there is no record.")
    note = (
        "From the encoded images to every pair's distances, with an empty cache, on "
        f"{' and '.join(sorted(set(frame['hardware'])))}. Minutes are summed over the cores."
    )
    header = "Set", "Source", "Images", "Descriptors", "Core-minutes", "Peak GB"
    return table(header, rows, note, "The cost of extraction")


def _value(cell: pd.DataFrame, field: str, digits: int = 1) -> str:
    return NOT_MEASURED if cell.empty else f"{cell[field].iloc[0]:.{digits}f}"


def _shortcuts(frame: pd.DataFrame, label: str) -> Html:
    rows = []
    for name, own in frame.groupby("method", sort=False):
        cells = {setting: own[own["setting"] == setting] for setting in _FORMS}
        accuracies = [_value(cell, score) for score in _SCORES for cell in cells.values()]
        rows.append((name, *accuracies, _value(cells[EXACT], "rank_correlation", 3)))
    first = frame.iloc[0]
    note = (
        f"On {first['n_train']:.0f} training images from {first['n_classes']:.0f} classes of "
        f"{dataset_title(first['dataset'], first['copy'])}, so one image is "
        f"{100 / first['n_train']:.1f} points of accuracy. The SVM has C = {SVM_C:g} and is scored "
        f"on {FOLDS} folds. An image has {frame['mean_points'].mean():.0f} edge points on average."
    )
    columns = [f"{score}, {form}" for score in _SCORES.values() for form in _FORMS.values()]
    header = ("Descriptor", *columns, "Rank correlation")
    title = (
        f"Accuracy in % with and without the shortcuts, {label.lower()} at {first['scale']} scale"
    )
    scores = [frame.pivot(index="method", columns="setting", values=score) for score in _SCORES]
    summary = ""
    for setting, change in ((EXACT, "In the exact form"), (PLAIN, "In the exact and raw form")):
        if {setting, AS_USED} <= set(frame["setting"]):
            knn, svm = ((score[setting] - score[AS_USED]).mean() for score in scores)
            summary += (
                f"{change}, the mean accuracy changes by {knn:+.1f} points for the nearest "
                f"neighbour and {svm:+.1f} for the SVM. "
            )
    return Html(table(header, rows, note, title) + paragraph(summary))


def shortcuts_table(results: Results) -> Html:
    """The matching distance as used, beside its exact forms."""
    frame = results.frame[results.frame["method"] != EXTRACTION]
    if frame.empty:
        return paragraph("The cost of the shortcuts is not measured: there is no record.")
    parts = [(p.label, each) for p in series(frame) for _, each in p.frame.groupby("scale")]
    return Html("".join(_shortcuts(each, label) for label, each in parts))
