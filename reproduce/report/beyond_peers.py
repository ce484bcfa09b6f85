"""Tables, figures and outcomes of ``beyond_peers``."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from reproduce.experiments.beyond_peers import METHODS, OURS, PEERS, REFERENCE, TIMING
from reproduce.report import verdicts
from reproduce.report.cells import column
from reproduce.report.fields import numbers
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import looks
from reproduce.report.tables import Html, dataset_title, mean_and_spread, paragraph, series, table
from reproduce.report.verdicts import NOT_MEASURED, Claim
from reproduce.runs.study import Results

_PAGE = "beyond_peers"
#: The method that the targets judge.
ENTRANT = OURS[0]
#: The share of the weight by which kernels are counted a second time.
BULK = 0.99
_APART = (
    "† From the method's own run, on a machine that may have been busy, since no record times "
    "the methods side by side on this set."
)


def n_bulk(weights: list[float]) -> int:
    """How few kernels hold ``BULK`` of the weight. This ignores weights that are nearly zero."""
    running = np.cumsum(sorted(weights, reverse=True))
    return int(np.sum(running < BULK * running[-1] * (1 - 1e-9))) + bool(running[-1])


@dataclass(frozen=True)
class Cell:
    """One method on one set. ``seconds`` is on the first split, side by side unless ``apart``."""

    method: str
    records: pd.DataFrame
    seconds: float
    apart: bool

    @property
    def accuracy(self) -> float:
        """The mean over the splits."""
        return self.records["accuracy"].mean()

    @property
    def kernels(self) -> float:
        """The mean count of non-zero weights."""
        return column(self.records, "n_selected").mean()

    @property
    def bulk(self) -> float:
        """The mean of :func:`n_bulk`."""
        return column(self.records, "weights").map(n_bulk).mean()

    @property
    def time(self) -> str:
        """The seconds as tables show them."""
        return numbers("{}" + "†" * self.apart, Decimal(_figure(self.seconds)))


def _figure(value: float) -> str:
    """Two significant digits, or more before the point."""
    return f"{value:.0f}" if value >= 9.95 else f"{value:#.2g}"


def _cells(frame: pd.DataFrame, dataset: str) -> dict[str, Cell]:
    """The scales share their splits, so they pool. Where both have a run, ``paper`` counts."""
    chosen = frame[frame["dataset"] == dataset].sort_values(["seed", "scale"])
    chosen = chosen.drop_duplicates(["method", "seed"], keep="last").assign(scale="")
    timing = chosen[chosen["method"] == TIMING]
    times = timing.iloc[0]["times"] if len(timing) else {}
    cells = {}
    for method in dict.fromkeys((*METHODS, *chosen["method"])):
        if method != TIMING and len(records := chosen[chosen["method"] == method]):
            seconds = times.get(method, records.iloc[0]["cpu_seconds"])
            cells[method] = Cell(method, records, seconds, method not in times)
    return cells


def _n_kernels(cells: dict[str, Cell]) -> int:
    lengths = (len(each) for cell in cells.values() for each in column(cell.records, "weights"))
    return max(lengths, default=0)


def _measured(results: Results) -> dict[str, dict[str, Cell]]:
    frame = series(results.frame, results.added)[0].frame
    return {name: cells for name in results.datasets if (cells := _cells(frame, name))}


@dataclass(frozen=True)
class Contest:
    """One of our methods against both peers on one set, over the splits that all three have."""

    title: str
    ours: Cell
    best: Cell
    quickest: Cell
    lead: verdicts.Difference

    @property
    def as_accurate(self) -> bool:
        """Whether its mean accuracy is at least the best peer's, but for rounding in records."""
        return self.lead.mean > -1e-3

    @property
    def sparser(self) -> bool:
        """Whether it has fewer kernels than the most accurate peer, by both counts."""
        return self.ours.kernels < self.best.kernels and self.ours.bulk < self.best.bulk

    @property
    def speed_up(self) -> float:
        """The quicker peer's time over its own."""
        return self.quickest.seconds / self.ours.seconds


def contests(results: Results, method: str = ENTRANT) -> list[Contest]:
    """One for each set on which the method and both peers have run."""
    found = []
    for dataset, cells in _measured(results).items():
        if not {method, *PEERS} <= set(cells):
            continue
        three = [cells[name] for name in (method, *PEERS)]
        shared = set.intersection(*(set(cell.records["seed"]) for cell in three))
        ours, *peers = (
            Cell(c.method, c.records[c.records["seed"].isin(shared)], c.seconds, c.apart)
            for c in three
        )
        best = max(peers, key=lambda peer: peer.accuracy)
        if lead := verdicts.paired_difference(ours.records, best.records):
            quickest = min(peers, key=lambda peer: peer.seconds)
            found.append(Contest(dataset_title(dataset), ours, best, quickest, lead))
    return found


def claims(results: Results) -> list[Claim]:
    """The three targets. Each is met only if it holds on every set."""
    found = contests(results)

    def target(
        aim: str, holds: Callable[[Contest], bool], span: str, value: Callable[[Contest], float]
    ) -> Claim:
        aim = f"{ENTRANT} {aim}"
        if not found:
            return Claim(aim, "on every set", "no set has all three methods", NOT_MEASURED, _PAGE)
        n, values = sum(map(holds, found)), [value(contest) for contest in found]
        verdict = verdicts.PARTLY if 0 < n < len(results.datasets) else verdicts.meets(n > 0)
        measured = f"on {n} of {len(found)} sets; {span.format(min(values), max(values))}"
        if n_absent := len(results.datasets) - len(found):
            measured += f"; {n_absent} more not measured"
        return Claim(aim, "on every set", measured, verdict, _PAGE, section="set-by-set")

    return [
        target(
            "is as accurate as the better of himalaya and EasyMKL",
            lambda contest: contest.as_accurate,
            "by set, the difference is {:+.1f} to {:+.1f} points",
            lambda contest: contest.lead.mean,
        ),
        target(
            "keeps fewer kernels than that peer",
            lambda contest: contest.sparser,
            "{:.0%} to {:.0%} of the peer's count",
            lambda contest: contest.ours.kernels / contest.best.kernels,
        ),
        target(
            "is faster than both peers",
            lambda contest: contest.speed_up > 1,
            "{:.1f} to {:.1f} times the quicker one's speed",
            lambda contest: contest.speed_up,
        ),
    ]


def left_out(results: Results) -> Html:
    """What this execution could not run, and how to install it."""
    return Html("".join(paragraph(f"Left out: {remedy}") for remedy in results.lacking))


def against_the_best(results: Results) -> Html:
    """One row for each set: the entrant beside the most accurate peer."""
    found = contests(results)
    if not found:
        return paragraph("Not measured: no set has a record of LMMK+SVM and of both peers.")
    accuracy = [
        [c.title, c.best.method, f"{c.ours.accuracy:.1f}", f"{c.best.accuracy:.1f}", c.lead]
        for c in found
    ]
    costs = [
        [
            c.title,
            *(f"{c.ours.kernels:.3g}", f"{c.best.kernels:.3g}"),
            f"{c.ours.kernels / c.best.kernels:.0%}",
            *(c.ours.time, c.quickest.time, f"{c.speed_up:.1f}"),
        ]
        for c in found
    ]
    apart = any(c.ours.apart or c.quickest.apart for c in found)
    first = ["Set", "Best peer", f"{ENTRANT}, %", "Best peer, %", "Our lead"]
    second = ["Set", "Our kernels", "Best peer's kernels", "Our share of its count"]
    second += ["Our seconds", "Quicker peer's seconds", "Times as fast"]
    return Html(
        table(first, accuracy, title=f"{ENTRANT} against the best peer: accuracy")
        + table(second, costs, _APART * apart, f"{ENTRANT} against the peers: kernels and time")
    )


def losses(results: Results) -> Html:
    """Every set on which one of our methods is behind, in accuracy, sparsity or time."""
    measured, parts = _measured(results), []
    for method in OURS:
        found = contests(results, method)
        below_average = [
            f"{dataset_title(dataset)} (by {-gap.mean:.1f})"
            for dataset, cells in measured.items()
            if {method, REFERENCE} <= set(cells)
            and (gap := verdicts.paired_difference(cells[method].records, cells[REFERENCE].records))
            and gap.mean <= -1e-3
        ]
        lists = {
            "is less accurate than the best peer on": [
                f"{c.title} (by {-c.lead.mean:.1f} points)" for c in found if not c.as_accurate
            ],
            f"is less accurate than {REFERENCE}, which learns no weights, on": below_average,
            "is not sparser than the best peer, by one count or both, on": [
                c.title for c in found if not c.sparser
            ],
            "is slower than a peer on": [
                f"{c.title} ({1 / c.speed_up:.1f} times the time of {c.quickest.method})"
                for c in found
                if c.speed_up <= 1
            ],
        }
        sentences = [f"{start} {', '.join(sets)}." for start, sets in lists.items() if sets]
        if found:
            text = " It ".join(sentences) or "loses on none of the sets measured."
            parts.append(paragraph(f"{method} {text}"))
    return Html("".join(parts)) if parts else paragraph("Not measured.")


def every_method(results: Results) -> Html:
    """One table for each set, and another for each of a reader's reruns."""
    header = ["Method", "Accuracy, %", "Kernels", f"Holding {BULK:.0%}", "Seconds", "Splits"]
    shown = [method for method in results.methods if method != TIMING]
    tables: list[str] = []
    for dataset in results.datasets:
        every = series(results.frame, results.added)
        parts = [part for part in every if (part.frame["dataset"] == dataset).any()]
        if not parts:
            tables.append(paragraph(f"{dataset_title(dataset)}: not measured."))
        for part in parts:
            cells, rows, notes = _cells(part.frame, dataset), [], []
            timing = part.frame.query("dataset == @dataset and method == @TIMING")
            times = timing.iloc[-1]["times"] if len(timing) else {}
            for method in shown or METHODS:
                if (cell := cells.get(method)) is None:
                    time = _figure(times[method]) if method in times else ""
                    rows.append([method, NOT_MEASURED, "", "", time, ""])
                    continue
                accuracy = mean_and_spread(cell.records["accuracy"])
                counts = ("" if np.isnan(n) else f"{n:.1f}" for n in (cell.kernels, cell.bulk))
                rows.append([method, accuracy, *counts, cell.time, str(len(cell.records))])
                written = cell.records.get("note", pd.Series()).dropna().unique()
                notes += [f"{method}: {note}" for note in written]
            if cells:
                first = next(iter(cells.values())).records.iloc[0]
                sizes = f"{first.n_train:,.0f} training and {first.n_test:,.0f} test samples"
                notes.insert(0, f"{sizes}; {_n_kernels(cells)} kernels.")
            label = "" if part.label == "Measured" else f": {part.label.lower()}"
            tables.append(table(header, rows, " ".join(notes), dataset_title(dataset) + label))
    return Html("".join(tables))


def plot_accuracy_against_kernels(results: Results, ax: Canvas = None) -> Drawn:
    """A panel for each set, with a point for each method."""
    measured = _measured(results)
    if not measured:
        return None
    n_columns, style = min(len(measured), 3), looks([*METHODS, *results.added])
    n_rows = -(-len(measured) // n_columns)
    panels = Panels(ax, n_rows, n_columns, figsize=(7, 0.6 + 2.3 * n_rows))
    for spare in panels.axes.flat[len(measured) :]:
        spare.set_axis_off()
    handles = {}
    for number, (dataset, cells) in enumerate(measured.items()):
        panel = panels.axes.flat[number]
        for method, cell in cells.items():  # hollow, since the dense methods often coincide
            kept = np.nan_to_num(cell.kernels, nan=_n_kernels(cells))  # no weights: all count
            (handles[method],) = panel.plot(
                kept, cell.accuracy, **style[method], ms=8, ls="", mfc="none", mew=1.3
            )
        panel.set(title=dataset_title(dataset), xlim=(0, 1.1 * max(_n_kernels(cells), 1)))
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        panel.margins(y=0.15)
        panel.set(xlabel="kernels kept", ylabel="accuracy (%)" * (number % n_columns == 0))
    panels.legend(5, handles)
    return panels.drawn


def plot_times(results: Results, ax: Canvas = None) -> Drawn:
    """A row for each set, with each method's seconds on a logarithmic axis."""
    measured = _measured(results)
    if not measured:
        return None
    panels = Panels(ax, figsize=(7, 1.2 + 0.35 * len(measured)))
    panel = panels.axes[0, 0]
    handles, names, style = {}, [], looks([*METHODS, *results.added])
    for row, (dataset, cells) in enumerate(measured.items()):
        names.append(dataset_title(dataset) + "†" * any(cell.apart for cell in cells.values()))
        for method, cell in cells.items():
            (handles[method],) = panel.plot(
                cell.seconds, row, **style[method], ms=8, ls="", mfc="none", mew=1.3
            )
    panel.set_yticks(range(len(names)), names)
    panel.set(
        xscale="log", xlabel="seconds to tune, fit and predict", ylim=(len(names) - 0.5, -0.5)
    )
    panel.xaxis.set_major_formatter("{x:g}")
    panels.legend(5, handles)
    return panels.drawn
