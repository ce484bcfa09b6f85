"""One method's lead over another on LMKL-Net's pages, from the runs nearest to the paper's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from reproduce.report.cells import at_full_size, title, where
from reproduce.report.comparisons import average_gap, difference_finding, gaps, notes
from reproduce.report.nearest import SIZES, by_set, extent, nearest, sizes
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import Difference, Finding

_NOTE = (
    "Leads are in points of accuracy, with a 95% interval. On each set they come from the runs "
    "nearest to the paper's protocol that both methods have, and every set counts the same in an "
    "average."
)
_BORROWED = (
    " Where those runs have fewer splits than the set's smaller runs, the average's interval takes "
    "the spread between splits from the smaller runs, and is widened for the splits that it lacks. "
    "A set with no repeated runs is given the mean variance of the others."
)


@dataclass(frozen=True)
class Lead:
    """Method ``a`` minus method ``b``: on ``each`` set of ``records``, and on ``average``."""

    a: str
    b: str
    records: pd.DataFrame
    each: dict[str, Difference]
    average: Difference | None

    @property
    def n_ahead(self) -> int:
        """The number of sets on which ``a`` has the higher mean."""
        return sum(gap.mean > 0 for gap in self.each.values())

    @property
    def borrows(self) -> bool:
        """Whether the average's interval rests on more splits than some set has."""
        return any(self.average and gap.n < self.average.n for gap in self.each.values())

    def finding(self, verdict: str, label: str = "") -> Finding:
        """The average with its extent, under a verdict. ``label`` says whose lead it is."""
        if self.average is None:
            return Finding()
        basis = notes(label, f"ahead on {self.n_ahead} of {extent(self.records)}")
        return difference_finding(self.average, verdict, basis)


def lead(frame: pd.DataFrame, a: str, b: str) -> Lead:
    """``a`` minus ``b`` on each set's nearest runs, and the mean of that over the sets.

    One large run on one set must not cost the whole average its interval. So the interval is that
    of each set's most repeated runs, with n splits, moved to the mean of the nearest runs. Of k
    sets, one whose nearest runs have only m splits adds s² (1/m - 1/n) / k² to the variance, where
    s² is the variance between the splits of its repeated runs. A set that has no repeated runs adds
    s² / k², with the mean s² of those that do.
    """
    records, repeated = nearest(frame, a, b), nearest(frame, a, b, most_splits=True)
    variances = {}
    for name, runs in by_set(repeated).items():
        if runs["seed"].nunique() > 1:
            splits = runs.set_index(["method", "seed"])["accuracy"]
            variances[name] = (splits[a] - splits[b]).var()
    if variances:
        repeated = repeated[repeated["dataset"].isin(variances)]
    if (usual := average_gap(repeated, a, b)) is None:
        return Lead(a, b, records, {}, None)
    each = gaps(records, a, b)
    mean, half = float(np.mean([gap.mean for gap in each.values()])), usual.high - usual.mean
    if usual.n > 1:
        added = sum(
            variances[name] * max(1 / gap.n - 1 / usual.n, 0)
            if name in variances
            else np.mean([*variances.values()])
            for name, gap in each.items()
        )
        added_half = stats.t.ppf(0.975, usual.n - 1) * np.sqrt(added)
        half = np.hypot(half * len(variances), added_half) / len(each)
    return Lead(a, b, records, each, Difference(mean, mean - half, mean + half, usual.n))


def set_table(found: Lead, names: tuple[str, str], heading: str, fitted: bool = False) -> Html:
    """A lead set by set, and its average. ``fitted`` adds the first method's training accuracy."""
    if found.average is None:
        return paragraph(f"{heading}: not measured, since the two share no recorded split.")
    rows = []
    for name, records in by_set(found.records).items():
        first, second = (where(records, method=method) for method in (found.a, found.b))
        accuracies = (mean_and_spread(part["accuracy"]) for part in (first, second))
        row = [title(records, name), *sizes(records), *accuracies, found.each[name]]
        rows.append([*row, f"{first['train_accuracy'].mean():.1f}"] if fitted else row)
    if len(rows) > 1:
        rows.append(["Average", *[""] * (len(SIZES) + 2), found.average, *[""] * fitted])
    header = ["Set", *SIZES, *(f"{name}, %" for name in names), "Lead"]
    header += ["Training accuracy, %"] * fitted
    return table(header, rows, _NOTE + _BORROWED * found.borrows, heading)


def average_table(
    leads: Iterable[Lead], heading: str, published: Mapping[str, float] | None = None
) -> Html:
    """One method's average lead over each of several, beside the ``published`` leads if given."""
    if not (leads := [found for found in leads if found.average]):
        return paragraph(f"{heading}: not measured, since no two methods share a recorded split.")
    rows = []
    for found in leads:
        n_large = found.records[at_full_size(found.records)]["dataset"].nunique()
        row = [found.b, found.average, len(found.each), found.n_ahead, n_large]
        if published is not None:
            row.insert(2, f"{published[found.b]:+.2f}" if found.b in published else "–")
        rows.append(row)
    header = ["Lead over", "Average lead", *["Published lead"] * (published is not None)]
    header += ["Sets", "Sets with a lead", "Sets at the paper's size"]
    return table(header, rows, _NOTE + _BORROWED * any(found.borrows for found in leads), heading)
