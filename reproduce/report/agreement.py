"""Every cell of the papers' accuracy tables, published against measured."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from reproduce.datasets.entry import STAND_INS
from reproduce.report.downloads import download_links, to_csv
from reproduce.report.figures import show_figure
from reproduce.report.latex import to_latex
from reproduce.report.published import published
from reproduce.report.style import BLUE, GREEN, GREY, ORANGE, PINK
from reproduce.report.tables import Html, on_one_device, paragraph
from reproduce.runs.study import stored_results

#: Each paper's tables: what they hold, and the pages that measure them.
_TABLES = {
    "LMMK": {
        1: ("Caltech-101", ["lmmk_caltech101"]),
        2: ("single descriptors", ["lmmk_descriptor_weights"]),
        3: ("VOC, Flowers17", ["lmmk_voc", "lmmk_flowers17"]),
        4: ("time series", ["lmmk_mts"]),
    },
    "LMKL-Net": {1: ("two classes", ["lmklnet_binary"]), 2: ("multiclass", ["lmklnet_multiclass"])},
}
_LOOKS = {1: (BLUE, "o"), 2: (ORANGE, "s"), 3: (GREEN, "^"), 4: (PINK, "D")}
_CELL = ["dataset", "method", "setting"]


def _table_cells(paper: str, number: int, pages: list[str]) -> pd.DataFrame:
    theirs = published(paper.lower().replace("-", ""), number)
    if "descriptor" in theirs:  # each alone, under kNN
        theirs = theirs.assign(dataset="caltech101", method="kNN", setting=theirs["descriptor"])
    keys = [*_CELL, "scale", "copy"]
    records = pd.concat(
        on_one_device(stored_results(page).frame)[[*keys, "accuracy"]] for page in pages
    )
    means = records.groupby(keys, as_index=False).agg(measured=("accuracy", "mean"))
    ours = means.sort_values("scale").drop_duplicates(_CELL, keep="last")  # paper before book
    theirs = theirs.assign(paper=paper, published=theirs["accuracy"])
    return theirs[["paper", "table", *_CELL, "published"]].merge(ours, on=_CELL, how="left")


def cells() -> pd.DataFrame:
    """One row for each published accuracy, with our mean at the largest scale that has records."""
    found = (
        _table_cells(paper, number, pages)
        for paper, tables in _TABLES.items()
        for number, (_, pages) in tables.items()
    )
    return pd.concat(found, ignore_index=True)


def plot_cells(frame: pd.DataFrame | None = None) -> np.ndarray:
    """A panel for each paper. Its own method is filled, and its baselines are hollow."""
    frame = (cells() if frame is None else frame).dropna(subset="measured")
    _, axes = plt.subplots(1, len(_TABLES), figsize=(7.4, 3.9))
    for ax, (paper, tables) in zip(axes, _TABLES.items(), strict=True):
        rows = frame[frame["paper"] == paper]
        for (number, own), marks in rows.groupby(["table", rows["method"] == paper]):
            colour, marker = _LOOKS[number]
            ax.plot(
                marks["published"],
                marks["measured"],
                ls="none",
                color=colour,
                marker=marker,
                ms=6 if own else 4.5,
                mfc=colour if own else "none",
                mec="black" if own else colour,
                mew=0.7,
                zorder=2 + own,
                label="" if own else f"Table {number}: {tables[number][0]}",
            )
        limits = rows[["published", "measured"]].min(axis=None) - 4, 102
        ax.plot(limits, limits, color=GREY, lw=0.8, zorder=1)
        ax.set(xlim=limits, ylim=limits, title=f"{paper} (filled) and its baselines (hollow)")
        ax.set(xlabel="published accuracy (%)", ylabel="measured accuracy (%)")
        ax.legend(fontsize=7.5, handletextpad=0, borderaxespad=0.1)
    return axes


def agreement_figure() -> Html:
    """The figure, with its count of cells and their values to download."""
    frame = cells()
    gaps = (frame["measured"] - frame["published"]).groupby(frame["paper"], sort=False).median()
    description = (
        "Published against measured accuracy, as a scatter plot for each paper. "
        + " ".join(
            f"The median cell of the {paper} paper is {abs(gap):.1f} points "
            f"{'below' if gap < 0 else 'above'} its published value."
            for paper, gap in gaps.items()
        )
    )
    note = paragraph(
        f"{frame['measured'].count()} of the {len(frame)} published cells have records. Where a "
        "cell was run at two sizes, the mark is that of the larger. "
        f"{frame['copy'].isin(STAND_INS).sum()} marks rest on a reduced or rebuilt copy of their "
        "set. The image descriptors are our own, and some cells of LMKL-Net's tables have fewer "
        "training samples than the paper's, so a gap need not be the method's fault.",
        "table-note",
    )
    title, values = "Published and measured accuracy of every cell", frame.round(2)
    files = {"csv": to_csv(values).encode(), "tex": to_latex(values).encode()}
    links = f'<p class="table-note">The values: {download_links(title, files)}</p>'
    return Html(show_figure(plot_cells(frame), description) + note + links)
