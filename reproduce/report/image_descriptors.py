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


def extraction_table(results: Results) -> Html:
    """Processor time and memory for each set."""
    frame = results.frame[results.frame["method"] == EXTRACTION]
    rows = [
        (
            dataset_title(row["dataset"], row["copy"]),
            part.label,
            f"{row['n_images']:,.0f}",
            f"{row['n_descriptors']:.0f}",
            f"{row['cpu_seconds'] / 60:.1f}",
            f"{row['peak_memory_mb'] / 1000:.1f}",
        )
        for part in series(frame)
        for _, row in part.frame.iterrows()
    ]
    if not rows:
        return paragraph("The cost of extraction is not measured: there is no record.")
    note = (
        "From the encoded images to every pair's distances, with an empty cache, on "
        f"{' and '.join(sorted(set(frame['hardware'])))}. Minutes are summed over the cores."
    )
    return table(("Set", "Source", "Images", "Descriptors", "Core-minutes", "Peak GB"), rows, note)


def _both(cell: pd.DataFrame) -> str:
    if cell.empty:
        return NOT_MEASURED
    return f"{cell['knn_accuracy'].iloc[0]:.1f} / {cell['accuracy'].iloc[0]:.1f}"


def _shortcuts(frame: pd.DataFrame, label: str) -> Html:
    rows = []
    for name, own in frame.groupby("method", sort=False):
        cells = {setting: own[own["setting"] == setting] for setting in (AS_USED, EXACT, PLAIN)}
        exact = cells[EXACT]
        agreement = NOT_MEASURED if exact.empty else f"{exact['rank_correlation'].iloc[0]:.3f}"
        rows.append((name, *map(_both, cells.values()), agreement))
    first = frame.iloc[0]
    note = (
        f"{label}: accuracy in % of the nearest neighbour (leaving one out) / of an SVM "
        f"(C = {SVM_C:g}, {FOLDS} folds), on {first['n_train']:.0f} training images from "
        f"{first['n_classes']:.0f} classes of {dataset_title(first['dataset'], first['copy'])}. "
        f"One image is {100 / first['n_train']:.1f} points. An image has "
        f"{frame['mean_points'].mean():.0f} edge points on average. The last column compares the "
        "distances of the first two."
    )
    header = ("Descriptor", *(s.capitalize() for s in (AS_USED, EXACT, PLAIN)), "Rank correlation")
    scores = [
        frame.pivot(index="method", columns="setting", values=score)
        for score in ("knn_accuracy", "accuracy")
    ]
    summary = ""
    for setting, change in ((EXACT, "Without the shortcuts"), (PLAIN, "Without the whitening too")):
        if {setting, AS_USED} <= set(frame["setting"]):
            knn, svm = ((score[setting] - score[AS_USED]).mean() for score in scores)
            summary += (
                f"{change}, the mean accuracy changes by {knn:+.1f} points for the nearest "
                f"neighbour and {svm:+.1f} for the SVM. "
            )
    return Html(table(header, rows, note) + paragraph(summary))


def shortcuts_table(results: Results) -> Html:
    """The matching distance as used, beside its exact forms."""
    frame = results.frame[results.frame["method"] != EXTRACTION]
    if frame.empty:
        return paragraph("The cost of the shortcuts is not measured: there is no record.")
    parts = [(p.label, each) for p in series(frame) for _, each in p.frame.groupby("scale")]
    return Html("".join(_shortcuts(each, label) for label, each in parts))
