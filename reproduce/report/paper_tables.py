"""The papers' tables of accuracy in their own layout, with our figure beside each of theirs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reproduce.benchmarks.methods import READINGS
from reproduce.datasets.entry import STAND_INS
from reproduce.report.evidence import (
    committed,
    dataset_title,
    is_smaller,
    label,
    on_one_device,
    shown,
    where,
)
from reproduce.report.latex import Line
from reproduce.report.published import published
from reproduce.report.render import Cell, Html, table
from reproduce.runs.study import Results

_AVERAGE, _KERNELS = "average", ", kernels"
_MARKS = {
    "†": "On a reduced, rebuilt or partial copy of the set.",
    "‡": "With fewer training samples or epochs than the paper's, so not comparable with a cell "
    "without this mark.",
}
#: The fields that name a published cell.
CELL = ["dataset", "method", "setting"]


@dataclass(frozen=True)
class Layout:
    """One published table: a row for each method, and a column for each set or size.

    ``kernels`` adds a column with the number kept, and ``across`` puts the methods in the columns.
    """

    paper: str
    number: int
    subject: str
    pages: tuple[str, ...]
    digits: int = 1
    kernels: bool = False
    averaged: bool = False
    across: bool = False
    note: str = ""


_OWN_DESCRIPTORS = "The image descriptors are our own."
_CHANNELS = "AUSLAN has 22 channels, where the paper counts 128."
LAYOUTS = (
    Layout("LMMK", 1, "Caltech-101", ("lmmk_caltech101",), note=_OWN_DESCRIPTORS),
    Layout("LMMK", 3, "VOC, Flowers17", ("lmmk_voc", "lmmk_flowers17"), note=_OWN_DESCRIPTORS),
    Layout("LMMK", 4, "time series", ("lmmk_mts",), kernels=True, note=_CHANNELS),
    Layout("LMKL-Net", 1, "two-class sets", ("lmklnet_binary",), 2, averaged=True),
    Layout("LMKL-Net", 2, "multiclass sets", ("lmklnet_multiclass",), 2, False, True, True),
)


def measured(records: pd.DataFrame, measure: str = "accuracy") -> pd.DataFrame:
    """For each :data:`CELL`, a summary of its runs that are nearest to the paper's protocol."""
    records = on_one_device(records.dropna(subset=measure))
    on_stand_in = records["copy"].isin(STAND_INS)
    nearness = 2 * (records["scale"] == "paper") + ~on_stand_in
    records = records[nearness == nearness.groupby([records[n] for n in CELL]).transform("max")]
    # That a copy is small needs no second mark, so that ‡ tells the sizes of one column apart.
    smaller = is_smaller(records.assign(n_train=np.inf))
    marks = on_stand_in.map({True: "†", False: ""}) + smaller.map({True: "‡", False: ""})
    cells = records.assign(value=records[measure].astype(float), marks=marks).groupby(CELL)
    found = cells["value"].agg(ours="mean", std="std", runs="size")
    return found.join(cells[["marks", "scale", "copy"]].first()).reset_index()


def _cells(layout: Layout, records: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """The published and the measured values, indexed by method and column in the paper's order."""
    theirs = published(layout.paper, layout.number)
    by_size = theirs["setting"].any()
    records = where(records, method=methods, **({} if by_size else {"setting": ""}))
    parts = []
    measures = [("accuracy", ""), ("n_selected", _KERNELS)][: 1 + layout.kernels]
    for measure, suffix in measures:
        paper = theirs[CELL].assign(paper=theirs[measure], spread=theirs["spread"])
        both = paper.merge(measured(records, measure), "outer", CELL)
        sizes = both["setting"].str.removeprefix("n_per_class=")
        order = pd.unique(pd.concat([theirs["dataset"], both["dataset"]])).tolist()
        both["place"] = sizes.astype(int) if by_size else both["dataset"].map(order.index)
        both["column"] = sizes + " a class" if by_size else both["dataset"].map(dataset_title)
        parts.append(both.assign(column=both["column"] + suffix))
    frame = pd.concat(parts).sort_values("place", kind="stable")
    rows = [name for name in methods if name in set(frame["method"])]
    every = pd.MultiIndex.from_product([rows, frame["column"].unique()])
    return frame.set_index(["method", "column"]).reindex(every).fillna({"marks": ""})


def _with_average(frame: pd.DataFrame) -> pd.DataFrame:
    """A method has an average only over all the sets. A half rounds up, as in the paper."""
    methods = frame.groupby(level=0, sort=False)
    means = methods[["paper", "ours"]].agg(lambda values: values.mean(skipna=False) + 1e-9)
    means["marks"] = methods["marks"].agg(lambda marks: "".join(sorted(set("".join(marks)))))
    return pd.concat([frame, pd.concat({_AVERAGE: means}).swaplevel()])


def _cell(values: Any, best: pd.Series, layout: Layout, counts: bool) -> Cell:
    """Our figure over the paper's. Those of the paper's own method stand out."""
    digits, own = layout.digits, " own" * (values.Index[0] == layout.paper)

    def line(name: str, spread: float, digits: int, text: str) -> Line:
        value = getattr(values, name)
        figure = f"{value:.{digits}f}" + f" ± {spread:.{digits}f}" * (spread >= 0 and not counts)
        is_best = round(value, digits) == round(best[name], digits)
        return Line(text.format(figure), name + own, is_best)

    lines = []
    if pd.notna(values.ours):
        lines.append(line("ours", values.std, digits, "{}" + values.marks))
    if pd.notna(values.paper):
        lines = lines or [Line("not measured", "absent" + own)]
        lines.append(line("paper", values.spread, 0 if counts else digits, "paper {}"))
    fields = {"": values.ours, "std": values.std, "runs": values.runs, "paper": values.paper}
    fields |= {"paper's std": None if counts else values.spread, "marks": values.marks or None}
    return Cell(lines or [Line("–")], {name: x for name, x in fields.items() if pd.notna(x)})


def paper_table(results: Results) -> Html:
    """The table that a page reproduces, with a row for each of a reader's own methods."""
    (layout,) = (each for each in LAYOUTS if results.experiment in each.pages)
    others = [committed(page) for page in layout.pages if page != results.experiment]
    records = pd.concat([shown(results), *others], ignore_index=True)
    theirs = published(layout.paper, layout.number)["method"]
    readings = READINGS if layout.paper == "LMMK" else ()
    frame = _cells(layout, records, [*dict.fromkeys([*theirs, *readings, *results.added])])
    frame = _with_average(frame) if layout.averaged else frame

    cells = pd.DataFrame(index=frame.index.unique(0))
    for column, part in frame.groupby(level=1, sort=False):
        counts = str(column).endswith(_KERNELS)
        rivals = part.drop([name for name in readings if name != "LMMK"], errors="ignore", level=0)
        best = rivals[["ours", "paper"]].agg("min" if counts else "max")
        cells[column] = [_cell(values, best, layout, counts) for values in part.itertuples()]
    if layout.across:
        cells = cells.rename(index=label).T.rename_axis("Set")
    else:
        names = [Line(label(name), "method", name == layout.paper) for name in cells.index]
        cells.insert(0, "Method", [Cell([name], {"": name.text}) for name in names])

    note = [
        "Accuracy in percent. Each cell has our mean ± standard deviation over up to "
        f"{frame['runs'].max():.0f} runs, and under it the paper's figure. The best of ours and "
        "the best of the paper's are in bold. A dash is a cell that the paper leaves blank.",
        *(f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in frame["marks"].sum()),
        layout.note,
    ]
    title = f"{layout.paper}'s Table {layout.number}: {layout.subject}"
    return table(cells, title, " ".join(filter(None, note)))
