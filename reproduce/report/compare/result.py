"""What ``compare`` returns, and its forms as text, HTML, LaTeX and a figure."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.report.compare import latex, ranking
from reproduce.report.panels import Panels
from reproduce.report.style import BLACK, GREY, RED
from reproduce.report.tables import paragraph

_SETS_A_TABLE = 4
_TABLE_STYLE = "overflow-x: auto; margin: 1em 0"


def _as_text(block: str | pd.DataFrame) -> str:
    return block if isinstance(block, str) else block.to_string(na_rep="")


def _as_html(block: str | pd.DataFrame) -> str:
    if isinstance(block, str):
        return paragraph(block)
    table = block.to_html(na_rep="", index_names=False, col_space=70, justify="left")
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{_TABLE_STYLE}">{table}</div>'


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

    def _caption(self) -> str:
        lead = f" The lead is over {self.against}, with its 95% interval." if self.against else ""
        return f"Accuracy in percent on {self.title}.{lead}"

    def _blocks(self) -> list[str | pd.DataFrame]:
        """The sentences and tables to show."""
        return [self._caption(), self.frame.round(1), *self.notes]

    def __repr__(self) -> str:
        return "\n".join(map(_as_text, self._blocks()))

    def _repr_html_(self) -> str:
        return "".join(map(_as_html, self._blocks()))

    def _accuracy_cells(self, rows: pd.DataFrame, records: pd.DataFrame) -> pd.Series:
        """A row from another copy of the set is marked, and cannot be the best."""
        paired = pd.Index(records.loc[records["paired"], "method"].unique())
        foreign = rows.index.isin(records["method"]) & ~rows.index.isin(paired)
        return latex.accuracies(rows, paired) + np.where(foreign, "$^\\dagger$", "")

    def _legend(self) -> str:
        foreign = "" if self.records["paired"].all() else " A dagger marks another copy of the set."
        return f" Mean and standard deviation over the runs, with the best in bold.{foreign}"

    def to_latex(self) -> str:
        """The table for a paper, with mean ± deviation and the best in bold.

        It needs the packages ``booktabs`` and ``graphicx``.
        """
        rows = self.frame
        lead, low, high = (latex.numbers(rows[name], "+z.1f") for name in ("lead", "low", "high"))
        cells = {
            "Accuracy": self._accuracy_cells(rows, self.records),
            "Runs": latex.numbers(rows["n_runs"].replace(0, np.nan), ".0f"),
            "Kernels": latex.numbers(rows["n_selected"]),
            "Published": latex.numbers(rows["published"]),
            "Lead": lead + (" (" + low + ", " + high + ")").where(low != "", ""),
        }
        return latex.PREAMBLE + latex.table(pd.DataFrame(cells), self._caption() + self._legend())

    def plot(self, ax: Any = None) -> Any:
        """Each method's accuracy with its standard deviation, and the published one.

        It draws on ``ax``, or on a new figure, and returns the axes.
        """
        rows = self.frame.sort_values(["accuracy", "published"], na_position="first")
        panels = Panels(ax, figsize=(7, 1.6 + 0.27 * len(rows)), layout="constrained")
        ax, place, yours = panels.axes.item(), np.arange(len(rows)), rows.index.isin(self.yours)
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
        panels.legend(ncols=3)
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

    def _caption(self) -> str:
        return f"Accuracy in percent on {self.title}."

    def _tests(self) -> str:
        n_sets, n_methods = self.accuracies.shape
        text = f"Mean ranks of {n_methods} methods on {n_sets} set{'s' * (n_sets > 1)}."
        if not np.isnan(self.friedman):
            text += f" Friedman's test that they rank alike has p = {self.friedman:.2g}."
        if self.against in self.accuracies and n_methods > 1:
            text += (
                f" Wins, ties and losses are against {self.against}, and p is from Wilcoxon's "
                "signed-rank test with Holm's correction over all pairs."
            )
        if not ranking.can_differ(n_sets, n_methods):
            text += " With so few sets for so many methods, no pair can differ significantly."
        return text

    def _standings(self) -> pd.DataFrame:
        """The summary as text."""
        summary = self.summary
        duels = summary[["wins", "ties", "losses"]].dropna()
        record = {name: "/".join(map(str, row)) for name, *row in duels.itertuples()}
        cells = {
            "Mean rank": summary["rank"].map("{:.2f}".format),
            "Mean accuracy": summary["accuracy"].map("{:.1f}".format),
            "Wins/ties/losses": pd.Series(record, dtype=object),
            "p": summary["p"].dropna().map("{:.2g}".format),
        }
        return pd.DataFrame(cells, summary.index, dtype=object)

    def _in_parts(self, table: pd.DataFrame) -> list[pd.DataFrame]:
        """A table with a column for each set, in parts that are narrow enough for a page."""
        table = table.set_axis(self.headings, axis=1)
        parts = np.array_split(range(len(self.headings)), -(-len(self.headings) // _SETS_A_TABLE))
        return [table.iloc[:, part].dropna(how="all") for part in parts]

    def _blocks(self) -> list[str | pd.DataFrame]:
        blocks = [self._tests(), self._standings()] if len(self.ranks) else []
        if unranked := [name for name in self.table.index if name not in self.ranks]:
            blocks.append(f"Not ranked, since they lack runs on some set: {', '.join(unranked)}.")
        return [*blocks, self._caption(), *self._in_parts(self.table.round(1)), *self.notes]

    def to_latex(self) -> str:
        """The tables for a paper: methods by sets, a few sets at a time, and then the ranks.

        They need the packages ``booktabs`` and ``graphicx``.
        """
        cells = {
            name: self._accuracy_cells(
                rows.droplevel("dataset"), self.records[self.records["dataset"] == name]
            )
            for name, rows in self.frame.groupby("dataset", sort=False)
        }
        parts = self._in_parts(pd.DataFrame(cells).reindex(self.table.index))
        text = latex.PREAMBLE + latex.tables(parts, self._caption() + self._legend())
        return text + (latex.table(self._standings(), self._tests()) if len(self.ranks) else "")

    def plot(self, ax: Any = None) -> Any:
        """The critical-difference diagram: a bar joins methods that ``pairs`` cannot tell apart.

        It draws on ``ax``, or on a new figure, and returns the axes.
        """
        from scikit_posthocs import critical_difference_diagram

        ranks = self.ranks
        if len(ranks) < 2:
            raise InputError("The diagram needs two methods that have runs on every set.")
        p = self.pairs["p"].unstack().reindex(ranks.index, columns=ranks.index).fillna(1.0)
        panels = Panels(ax, figsize=(8, 1.3 + 0.14 * len(ranks)), layout="constrained")
        ax = panels.axes.item()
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
