"""One method's lead over another: on one set, set by set, and on average."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from reproduce.benchmarks.scoring import read_hits
from reproduce.core.stack import Array
from reproduce.report.evidence import extent, label, nearest, where
from reproduce.report.verdicts import SPLIT, Difference, margin, paired_difference, per_split


def mean_difference(leads: Array | pd.Series) -> Difference:
    """The mean of independent differences, with its t interval."""
    half = margin(stats.sem(leads), len(leads))
    return Difference(leads.mean(), leads.mean() - half, leads.mean() + half, len(leads))


def gap(a: pd.DataFrame, b: pd.DataFrame) -> Difference | None:
    """Accuracy of the cell ``a`` minus that of ``b``, over the repetitions that they share.

    Repetitions on a single split say nothing of the luck of its test images. Their interval is
    taken over those images instead, each with its mean outcome over the repetitions.
    """
    if not all("hits" in cell and cell["hits"].count() for cell in (a, b)):
        return paired_difference(a, b)
    if not (seeds := [*set(a["seed"]) & set(b["seed"])]):
        return None
    first, second = (
        np.mean([*map(read_hits, where(cell, seed=seeds).to_dict("records"))], axis=0)
        for cell in (a, b)
    )
    return mean_difference(100 * (first - second))


def gaps(frame: pd.DataFrame, method: str, by: str = "Set") -> pd.DataFrame:
    """The lead of ``method`` over each other one, in a column for each value of ``by``."""
    found = {
        value: {
            label(rival): gap(where(part, method=method), records)
            for rival, records in part.groupby("method", sort=False)
            if rival != method
        }
        for value, part in frame.groupby(by, sort=False)
    }
    return pd.DataFrame(found).rename_axis("Lead over")


def average_gap(frame: pd.DataFrame, a: str, b: str) -> Difference | None:
    """``a`` minus ``b``, averaged over the sets that they share.

    Each seed that covers all those sets is one repetition, so no set counts more than another.
    """
    first, second = (per_split(where(frame, method=method)) for method in (a, b))
    if first.empty or second.empty or (shared := first[SPLIT].merge(second[SPLIT])).empty:
        return None
    n_sets = shared.groupby("seed")["dataset"].transform("size")
    shared = shared[n_sets == shared["dataset"].nunique()]

    def averaged(records: pd.DataFrame) -> pd.DataFrame:
        seeds = records.merge(shared).groupby("seed", as_index=False)
        means = seeds[["accuracy", "n_train", "n_test"]].mean()
        return means.assign(dataset="average", copy="", scale="")

    return paired_difference(averaged(first), averaged(second))


@dataclass(frozen=True)
class Lead:
    """One method minus another: on ``each`` set of ``records``, by title, and on ``average``."""

    records: pd.DataFrame
    each: dict[str, Difference]
    average: Difference | None

    @property
    def n_ahead(self) -> int:
        """The number of sets on which the first has the higher mean."""
        return sum(found.mean > 0 for found in self.each.values())

    @property
    def basis(self) -> str:
        """On how many of which sets the first is ahead; empty if they share none."""
        return f"ahead on {self.n_ahead} of {extent(self.records)}" if self.average else ""


def lead(frame: pd.DataFrame, a: str, b: str) -> Lead:
    """``a`` minus ``b`` on each set's nearest runs, and the mean of that over the sets.

    One large run on one set must not cost the whole average its interval. So the interval is that
    of each set's most repeated runs, with n splits, moved to the mean of the nearest runs. Of k
    sets, one whose nearest runs have only m splits adds s² (1/m - 1/n) / k² to the variance, where
    s² is the variance between the splits of its repeated runs. A set that has fewer than n splits
    at every size adds s² / k², with the mean s² of the others.
    """
    records, repeated = nearest(frame, a, b), nearest(frame, a, b, most_splits=True)
    variances, most = {}, repeated.groupby("Set")["seed"].nunique().max()
    for title, runs in repeated.groupby("Set"):
        if runs["seed"].nunique() == most > 1:
            splits = runs.set_index(["method", "seed"])["accuracy"]
            variances[title] = (splits[a] - splits[b]).var()
    if variances:
        repeated = where(repeated, Set=[*variances])
    if (usual := average_gap(repeated, a, b)) is None:
        return Lead(records, {}, None)
    each = gaps(records, a).loc[label(b)].to_dict()
    mean, half = float(np.mean([found.mean for found in each.values()])), usual.high - usual.mean
    if usual.n > 1:
        added = sum(
            variances[title] * max(1 / found.n - 1 / usual.n, 0)
            if title in variances
            else np.mean([*variances.values()])
            for title, found in each.items()
        )
        added_half = margin(np.sqrt(added), usual.n)
        half = np.hypot(half * len(variances), added_half) / len(each)
    return Lead(records, each, Difference(mean, mean - half, mean + half, usual.n))


def leads(frame: pd.DataFrame, method: str, rivals: Iterable[str]) -> pd.DataFrame:
    """The :func:`lead` over each rival, with a row for each set and a last one, ``Average``."""
    found = {label(rival): lead(frame, method, rival) for rival in rivals}
    each = pd.DataFrame({name: one.each for name, one in found.items()})
    each.loc["Average"] = [one.average for one in found.values()]
    return each.rename_axis("Set")
