"""The papers' tables of accuracy in their own layout, with our figure beside each of theirs."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from reproduce.benchmarks.methods import READINGS
from reproduce.datasets.entry import STAND_INS
from reproduce.report.cells import is_smaller, label
from reproduce.report.fields import Line, Stacked
from reproduce.report.published import published
from reproduce.report.tables import Html, dataset_title, on_one_device, table
from reproduce.runs.records import ON_ANY_DEVICE
from reproduce.runs.study import Results, stored_results

_AVERAGE = "average"
_MARKS = {
    "†": "On a reduced, rebuilt or partial copy of the set.",
    "‡": "With fewer training samples or epochs than the paper's, so not comparable with a cell "
    "without this mark.",
}
_KERNELS = "kernels"


def _by_set(cells: pd.DataFrame) -> pd.Series:
    return cells["dataset"].map(dataset_title)


def _by_size(cells: pd.DataFrame) -> pd.Series:
    return cells["setting"].str.removeprefix("n_per_class=") + " a class"


@dataclass(frozen=True)
class Layout:
    """One published table: a row for each method, and a ``column`` for each set or size.

    ``kernels`` adds a column with the number kept, and ``across`` puts the methods in the columns.
    """

    paper: str
    number: int
    subject: str
    pages: tuple[str, ...]
    column: Callable[[pd.DataFrame], pd.Series] = _by_set
    digits: int = 1
    kernels: bool = False
    averaged: bool = False
    across: bool = False
    note: str = ""

    def published(self) -> pd.DataFrame:
        """The paper's cells, one to a row."""
        return published(self.paper.lower().replace("-", ""), self.number)


_OWN_DESCRIPTORS = "The image descriptors are our own."
LAYOUTS = (
    Layout("LMMK", 1, "Caltech-101", ("lmmk_caltech101",), _by_size, note=_OWN_DESCRIPTORS),
    Layout("LMMK", 3, "VOC, Flowers17", ("lmmk_voc", "lmmk_flowers17"), note=_OWN_DESCRIPTORS),
    Layout(
        *("LMMK", 4, "time series", ("lmmk_mts",)),
        kernels=True,
        note="AUSLAN has 22 channels, where the paper counts 128.",
    ),
    Layout("LMKL-Net", 1, "two-class sets", ("lmklnet_binary",), digits=2, averaged=True),
    Layout(
        *("LMKL-Net", 2, "multiclass sets", ("lmklnet_multiclass",)),
        digits=2,
        averaged=True,
        across=True,
    ),
)


def _largest(records: pd.DataFrame) -> pd.DataFrame:
    """Of one cell's records, those that are nearest to the paper's protocol."""
    nearness = 2 * (records["scale"] == "paper") + ~records["copy"].isin(STAND_INS)
    nearest = records[nearness == nearness.max()]
    return on_one_device(nearest[nearest["copy"] == nearest["copy"].iloc[0]])


def _marks(records: pd.DataFrame) -> str:
    """That a copy is small needs no second mark, so that ‡ tells the sizes of one column apart."""
    whole_copy = records.assign(n_train=np.inf)
    return "†" * bool(records["copy"].isin(STAND_INS).any()) + "‡" * is_smaller(whole_copy)


def _summary(records: pd.DataFrame, measure: str, own: bool) -> dict[str, object]:
    """One cell: the book's records, or those of a reader's ``own`` method, and any rerun."""
    records = records.dropna(subset=measure)
    book, rerun = (records[records["source"] == source] for source in ("book", "rerun"))
    if own or (records["scale"] == "smoke").any():
        book, rerun = rerun, book
    found: dict[str, object] = {}
    if len(book):
        values = (chosen := _largest(book))[measure].astype(float)
        found |= {"ours": values.mean(), "std": values.std(), "runs": len(values)}
        found |= {"marks": _marks(chosen)}
    if len(rerun):
        rerun = _largest(rerun)
        pairs = rerun.merge(on_one_device(book), on=ON_ANY_DEVICE, suffixes=("", "_book"))
        found["yours"] = (pairs if len(pairs) else rerun)[measure].mean()
        found |= {"your_marks": _marks(rerun), "same_seeds": pairs[f"{measure}_book"].mean()}
    return found


def cells(layout: Layout, records: pd.DataFrame, added: tuple[str, ...] = ()) -> pd.DataFrame:
    """The published and the measured values, indexed by method and column in the paper's order."""
    theirs = layout.published()
    methods = [*theirs["method"].unique(), *(READINGS if layout.paper == "LMMK" else ()), *added]
    plain = (records["setting"] == "") | theirs["setting"].any()
    records = records[records["method"].isin(methods) & plain]
    measures = {"accuracy": "", **({"n_selected": f", {_KERNELS}"} if layout.kernels else {})}
    found: dict[tuple[str, str], dict[str, object]] = {}
    for (_, row), column in zip(theirs.iterrows(), layout.column(theirs), strict=True):
        for measure, suffix in measures.items():
            spread = row["spread"] if measure == "accuracy" else np.nan
            found[row["method"], column + suffix] = {"paper": row[measure], "spread": spread}
    for (method, column), part in records.groupby(["method", layout.column(records)]):
        for measure, suffix in measures.items():
            summary = _summary(part, measure, method in added)
            found.setdefault((method, column + suffix), {}).update(summary)
    fields = [
        "paper",
        "spread",
        "ours",
        "std",
        "runs",
        "marks",
        "yours",
        "your_marks",
        "same_seeds",
    ]
    frame = pd.DataFrame.from_dict(found, orient="index").reindex(columns=fields)
    order = [name for name in dict.fromkeys(methods) if name in frame.index]
    columns = frame.index.unique(1)
    if layout.column is _by_size:
        columns = sorted(columns, key=lambda name: int(name.split()[0]))
    return frame.reindex(pd.MultiIndex.from_product([order, columns])).fillna({"marks": ""})


def _with_average(frame: pd.DataFrame) -> pd.DataFrame:
    """A method has an average only over all the sets. A half rounds up, as in the paper."""
    methods = frame.groupby(level=0, sort=False)
    means = methods[["paper", "ours"]].agg(lambda values: values.mean(skipna=False) + 1e-9)
    means["marks"] = methods["marks"].agg(lambda marks: "".join(sorted(set("".join(marks)))))
    return pd.concat([frame, pd.concat({_AVERAGE: means}).swaplevel()])


def _cell(values: pd.Series, best: pd.Series, digits: int, counts: bool) -> Stacked:
    """Our figure over the paper's, and the reader's rerun under them."""
    shown = values.drop(["marks", "your_marks"]).dropna()
    whole = ["runs", *["paper"] * counts]
    text = {name: f"{value:.{0 if name in whole else digits}f}" for name, value in shown.items()}

    def line(name: str, spread: str, before: str = "", after: str = "") -> Line:
        figure = text[name] + (f" ± {text[spread]}" if spread in text and not counts else "")
        strong = name in best and round(values[name], digits) == round(best[name], digits)
        return Line(before + figure + after, name, strong)

    lines = []
    if "ours" in text:
        lines.append(line("ours", "std", after=values["marks"]))
    elif "paper" in text:
        lines.append(Line("not measured", "absent"))
    if "paper" in text:
        lines.append(line("paper", "spread", "paper "))
    if "yours" in text:
        lines.append(line("yours", "", "yours ", values["your_marks"]))
    if "same_seeds" in text:
        lines.append(line("same_seeds", "", "book, same seeds "))
    names = {"ours": "", "spread": "paper's std", "same_seeds": "book, same seeds"}
    fields = {names.get(name, name): Decimal(figure) for name, figure in text.items()}
    return Stacked.of(
        lines or [Line("–")], fields | ({"marks": m} if (m := values["marks"]) else {})
    )


def paper_table(results: Results) -> Html:
    """The table that a page reproduces. Its columns from another page are the committed ones."""
    (layout,) = (each for each in LAYOUTS if results.experiment in each.pages)
    others = (page for page in layout.pages if page != results.experiment)
    frames = [results.frame, *(stored_results(page, results.scale).frame for page in others)]
    records = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
    frame = cells(layout, records, tuple(results.added))
    frame = _with_average(frame) if layout.averaged else frame

    methods, columns = frame.index.unique(0), frame.index.unique(1)
    shown = {}
    for column in columns:
        part, counts = frame.xs(column, level=1), column.endswith(_KERNELS)
        rivals = part.drop([name for name in READINGS if name != "LMMK"], errors="ignore")
        best = rivals[["ours", "paper"]].agg("min" if counts else "max")
        shown[column] = [_cell(part.loc[m], best, layout.digits, counts) for m in methods]
    names = [Stacked.of([Line(label(m), "method", m == layout.paper)], {}) for m in methods]
    header, rows = ["Method", *columns], [*zip(names, *shown.values(), strict=True)]
    if layout.across:
        header, rows = ["Set", *names], [(column, *row) for column, row in shown.items()]

    runs = frame["runs"].dropna().astype(int)
    used = "".join([*frame["marks"], *frame["your_marks"].dropna()])
    note = [
        "Accuracy in percent. Each cell has our mean ± standard deviation"
        + (f" over up to {runs.max()} runs" if len(runs) else "")
        + ", and under it the paper's figure. The best of ours and the best of the paper's are in "
        "bold. A dash is a cell that the paper leaves blank.",
        *(f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in used),
        layout.note,
    ]
    title = f"{layout.paper}'s Table {layout.number}: {layout.subject}"
    return table(header, rows, " ".join(filter(None, note)), title)
