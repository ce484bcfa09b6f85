"""What ``compare`` returns, and its forms as text, HTML, LaTeX and a figure."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.text import count
from reproduce.report.compare import ranking
from reproduce.report.latex import Line, to_latex
from reproduce.report.render import Cell, Spread, as_lines, paragraph, table
from reproduce.report.style import BLACK, GREY, RED

_SETS_A_TABLE = 4
_BOLD = ", with the best in bold"
_FORMATS = {"Mean rank": ".2f", "p": ".2g"}

#: A table's cells, its title and its note.
_Table = tuple[pd.DataFrame, str, str]


def _accuracies(rows: pd.DataFrame, records: pd.DataFrame) -> pd.Series:
    """The best, as printed, is in bold. A row from another copy is marked, and cannot be best."""
    rows = rows.dropna(subset="accuracy")
    paired = rows.index.isin(records.loc[records["paired"], "method"])
    best = f"{rows['accuracy'][paired].max():.1f}"
    cells = []
    for row, same_copy in zip(rows.itertuples(), paired, strict=True):
        text = str(Spread(row.accuracy, row.std, row.n_runs)) + "†" * (not same_copy)
        line = Line(text, strong=same_copy and f"{row.accuracy:.1f}" == best)
        cells.append(Cell([line], {"": row.accuracy, "std": row.std}))
    return pd.Series(cells, rows.index, dtype=object)


def _lead(row: pd.Series) -> Cell | None:
    text = f"{row.lead:+z.1f}" + f" ({row.low:+z.1f} to {row.high:+z.1f})" * pd.notna(row.low)
    fields = {"": row.lead, "low": row.low, "high": row.high}
    return Cell([Line(text)], fields) if pd.notna(row.lead) else None


def _axes(ax: Any, width: float, height: float) -> Any:
    return ax or plt.subplots(figsize=(width, height), layout="constrained")[1]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What :func:`~reproduce.compare` found on one set.

    Attributes
    ----------
    frame : DataFrame
        A row for each method, yours first. ``accuracy`` and ``std`` are in percent over ``n_runs``
        runs, ``n_selected`` is the mean count of kernels with a weight, and ``published`` is the
        paper's accuracy. ``lead`` is the row's accuracy minus that of ``against`` on the splits
        that they share, with the 95% interval from ``low`` to ``high``.
    against : str or None
    records : DataFrame
        A row for each run. ``source`` is ``"book"`` for a committed one, and ``paired`` is false
        if that is on another copy of the set than your runs.
    title : str
        The data, with how its tasks were made.
    failures : dict
        The exception of each (name, seed) that failed; across sets, of each (set, name, seed).
    yours : list of str
        The names of your rows.
    notes : list of str
        What was guessed in reading your data, what was tuned, what each classifier was given,
        and what failed.
    accuracies : DataFrame
        Sets by methods: the mean accuracies behind the ranks, over the runs that all share. It has
        the methods with runs on your copy of every set.
    headings : list of str
        The sets' names as the tables print them.
    """

    frame: pd.DataFrame
    against: str | None
    records: pd.DataFrame
    title: str
    failures: dict[tuple[Any, ...], Exception] = field(default_factory=dict)
    yours: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    accuracies: pd.DataFrame = field(default_factory=pd.DataFrame)
    headings: list[str] = field(default_factory=list)

    @property
    def ranks(self) -> pd.Series:
        """Each method's mean rank over the sets, best first."""
        return ranking.mean_ranks(self.accuracies)

    def _legend(self) -> str:
        foreign = "" if self.records["paired"].all() else " A dagger marks another copy of the set."
        return f"Mean and standard deviation over the runs{_BOLD}.{foreign}"

    def _tables(self) -> list[_Table]:
        rows = self.frame
        cells = {
            "Accuracy": _accuracies(rows, self.records),
            "Runs": rows["n_runs"].astype("Int64").replace(0, pd.NA),
            "Kernels": rows["n_selected"],
            "Published": rows["published"],
            "Lead": pd.Series([_lead(row) for _, row in rows.iterrows()], rows.index, dtype=object),
        }
        lead = f" The lead is over {self.against}, with its 95% interval." if self.against else ""
        title = f"Accuracy in percent on {self.title}"
        return [(pd.DataFrame(cells, rows.index), title, self._legend() + lead)]

    def _shown(self) -> list[_Table]:
        """The tables without their empty rows and columns."""
        return [
            (cells.dropna(how="all").dropna(how="all", axis=1).rename_axis("Method"), title, note)
            for cells, title, note in self._tables()
            if cells.notna().any(axis=None)
        ]

    def __repr__(self) -> str:
        blocks = []
        for cells, title, note in self._shown():
            texts = as_lines(cells, _FORMATS).map(lambda lines: lines[0].text)
            blocks += [title, texts.to_string(index=False), note.replace(_BOLD, "")]
        return "\n".join([*blocks, *self.notes])

    def _repr_html_(self) -> str:
        tables = (table(*each, _FORMATS) for each in self._shown())
        return "".join([*tables, *map(paragraph, self.notes)])

    def to_latex(self) -> str:
        """The tables for a paper, with mean ± deviation and the best in bold.

        They need the packages ``booktabs``, ``graphicx`` and, for very long names, ``longtable``.
        """
        return "".join(to_latex(as_lines(cells, _FORMATS), *text) for cells, *text in self._shown())

    def plot(self, ax: Any = None) -> Any:
        """Each method's accuracy with its standard deviation, and the published one.

        It draws on ``ax``, or on a new figure, and returns the axes.
        """
        rows = self.frame.sort_values(["accuracy", "published"], na_position="first")
        ax = _axes(ax, 7, 1.6 + 0.27 * len(rows))
        place, yours = np.arange(len(rows)), rows.index.isin(self.yours)
        for name, chosen, colour, marker in (
            ("yours", yours, RED, "D"),
            ("book", ~yours, BLACK, "o"),
        ):
            if (part := rows[chosen])["accuracy"].notna().any():
                look = {"color": colour, "marker": marker, "ls": "", "label": name}
                ax.errorbar(part["accuracy"], place[chosen], xerr=part["std"].fillna(0), **look)
        if rows["published"].notna().any():
            ax.plot(rows["published"], place, "x", color=GREY, label="published")
        ax.set_yticks(place, rows.index, parse_math=False)
        ax.set_xlabel("accuracy (%), mean ± standard deviation")
        ax.set_title(self.title, parse_math=False, wrap=True)
        ax.legend()
        return ax


class Ranking(Comparison):
    """What :func:`~reproduce.compare` found across sets. ``frame`` is by (dataset, method)."""

    @property
    def friedman(self) -> float:
        """The p-value of Friedman's test that all methods rank alike."""
        return ranking.friedman(self.accuracies)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """By (method, rival): ``wins``, ``ties`` and ``losses`` over the sets, and ``p``.

        ``p`` is from Wilcoxon's signed-rank test, with Holm's correction over all pairs.
        """
        return ranking.pairs(self.accuracies)

    @property
    def summary(self) -> pd.DataFrame:
        """Each method's ``rank``, mean ``accuracy``, and its row of ``pairs`` with ``against``."""
        duels = self.pairs[self.pairs.index.get_level_values("rival") == self.against]
        duels = duels.droplevel("rival").astype(dict.fromkeys(("wins", "ties", "losses"), "Int64"))
        return self.ranks.to_frame().assign(accuracy=self.accuracies.mean()).join(duels)

    @property
    def table(self) -> pd.DataFrame:
        """Methods by sets: the mean accuracy. The ranked methods are first, in their order."""
        measured = self.frame["accuracy"].dropna()
        methods = dict.fromkeys([*self.ranks.index, *measured.index.unique("method")])
        return measured.unstack("dataset").reindex(list(methods), columns=self.accuracies.index)

    def _tests(self) -> str:
        n_sets, n_methods = self.accuracies.shape
        text = ""
        if not np.isnan(self.friedman):
            text += f" Friedman's test that they rank alike has p = {self.friedman:.2g}."
        if self.against in self.accuracies and n_methods > 1:
            text += (
                f" Wins, ties and losses are against {self.against}, and p is from Wilcoxon's "
                "signed-rank test with Holm's correction over all pairs."
            )
        if not ranking.can_differ(n_sets, n_methods):
            text += " With so few sets for so many methods, no pair can differ significantly."
        return text.strip()

    def _tables(self) -> list[_Table]:
        """The ranks, and then methods by sets, a few sets at a time."""
        n_sets, n_methods = self.accuracies.shape
        names = {"rank": "Mean rank", "accuracy": "Mean accuracy", "p": "p"}
        standings = self.summary.rename(columns=lambda name: names.get(name, name.title()))
        title = f"Mean ranks of {count(n_methods, 'method')} on {count(n_sets, 'set')}"
        tables = [(standings, title, self._tests())]
        by_set = {
            name: _accuracies(rows.droplevel(0), self.records[self.records["dataset"] == name])
            for name, rows in self.frame.groupby("dataset", sort=False)
        }
        cells = pd.DataFrame(by_set, self.table.index, self.table.columns)
        cells.columns = self.headings
        note = self._legend()
        if unranked := [name for name in self.table.index if name not in self.ranks]:
            note += f" Not ranked, since they lack runs on some set: {', '.join(unranked)}."
        parts = np.array_split(range(n_sets), -(-n_sets // _SETS_A_TABLE))
        for number, part in enumerate(parts, 1):
            title = f"Accuracy in percent on {self.title}" + f", part {number}" * (len(parts) > 1)
            tables.append((cells.iloc[:, part], title, note if number == 1 else self._legend()))
        return tables

    def plot(self, ax: Any = None) -> Any:
        """The critical-difference diagram: a bar joins methods that ``pairs`` cannot tell apart.

        It draws on ``ax``, or on a new figure, and returns the axes.
        """
        from scikit_posthocs import critical_difference_diagram

        ranks = self.ranks
        if len(ranks) < 2:
            raise InputError("The diagram needs two methods that have runs on every set.")
        p = self.pairs["p"].unstack().reindex(ranks.index, columns=ranks.index).fillna(1.0)
        ax = _axes(ax, 8, 1.3 + 0.14 * len(ranks))
        with plt.rc_context({"text.parse_math": False}):
            critical_difference_diagram(
                ranks,
                p,
                alpha=ranking.ALPHA,
                ax=ax,
                label_fmt_left="{label} ({rank:.2f}) ",
                label_fmt_right=" ({rank:.2f}) {label}",
                color_palette={name: RED if name in self.yours else BLACK for name in ranks.index},
                elbow_props={"linewidth": 0.7},
                crossbar_props={"color": GREY, "linewidth": 4},
            )
        ax.grid(False)
        ax.set_title("Mean rank", pad=20)
        return ax
