"""Every cell of the papers' accuracy tables, published against measured."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from reproduce.datasets.entry import STAND_INS
from reproduce.report.downloads import download_links, to_csv
from reproduce.report.evidence import committed
from reproduce.report.figures import show_figure
from reproduce.report.paper_tables import CELL, LAYOUTS, Layout, measured
from reproduce.report.published import published
from reproduce.report.render import Html, paragraph
from reproduce.report.style import BLUE, GREEN, GREY, ORANGE, PINK

_TABLES = (*LAYOUTS, Layout("LMMK", 2, "single descriptors", ("lmmk_descriptor_weights",)))
_LOOKS = {1: (BLUE, "o"), 2: (ORANGE, "s"), 3: (GREEN, "^"), 4: (PINK, "D")}


def _table_cells(layout: Layout) -> pd.DataFrame:
    theirs = published(layout.paper, layout.number).rename(columns={"accuracy": "published"})
    if "descriptor" in theirs:  # each alone, under kNN
        theirs = theirs.assign(dataset="caltech101", method="kNN", setting=theirs["descriptor"])
    theirs = theirs.assign(paper=layout.paper, subject=layout.subject)
    ours = measured(committed(*layout.pages)).rename(columns={"ours": "measured"})
    return theirs[["paper", "table", "subject", *CELL, "published"]].merge(
        ours[[*CELL, "scale", "copy", "measured"]], on=CELL, how="left"
    )


def cells() -> pd.DataFrame:
    """One row for each published accuracy, with our mean at the largest scale that has records."""
    return pd.concat(map(_table_cells, _TABLES), ignore_index=True)


def plot_cells(frame: pd.DataFrame) -> np.ndarray:
    """A panel for each paper. Its own method is filled, and its baselines are hollow."""
    papers = frame.dropna(subset="measured").groupby("paper", sort=False)
    _, axes = plt.subplots(1, len(papers), figsize=(7.4, 3.9))
    for ax, (paper, rows) in zip(axes, papers, strict=True):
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
                label="" if own else f"Table {number}: {marks['subject'].iloc[0]}",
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
    files = {"csv": to_csv(values).encode()}
    links = f'<p class="table-note">The values: {download_links(title, files)}</p>'
    return Html(show_figure(plot_cells(frame), description) + note + links)
