"""Selecting and comparing records, for all of LMKL-Net's pages."""

from collections.abc import Iterator

import pandas as pd

from reproduce.report.tables import dataset_title, series
from reproduce.report.verdicts import (
    NO_RECORD,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
    Difference,
    paired_difference,
)
from reproduce.runs.study import Results, stored_results

_SPLIT = ["dataset", "copy", "scale", "seed"]
#: Points of accuracy that count as no difference. Twice as many count as partly none.
SAME = 1.0


def where(frame: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The records with these values."""
    for name, value in values.items():
        frame = frame[frame[name] == value]
    return frame


def agreement(points: float) -> str:
    """The verdict on "A is no more accurate than B", when it is so by ``points``."""
    return REPRODUCED if points <= SAME else PARTLY if points <= 2 * SAME else NOT_REPRODUCED


def by_scale(results: Results) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """The label, scale and records of each group that may share a table; at least one group."""
    for part in series(results.frame):
        for scale in sorted(set(part.frame["scale"])) or [results.scale]:
            yield part.label, scale, where(part.frame, scale=scale)


def judged(results: Results) -> pd.DataFrame:
    """The records that verdicts and figures rest on: those at the page's scale, else the book's."""
    frame = series(results.frame)[0].frame
    chosen = where(frame, scale=results.scale)
    return where(frame, scale="book") if chosen.empty else chosen


def committed(experiment: str, results: Results, scale: str) -> pd.DataFrame:
    """Another page's committed records at one scale; none if ``results`` is a smoke test."""
    return where(series(stored_results(experiment, results.scale).frame)[0].frame, scale=scale)


def title(frame: pd.DataFrame, dataset: str) -> str:
    """A set's name, marked if its records are on a stand-in."""
    return dataset_title(dataset, next(iter(where(frame, dataset=dataset)["copy"]), ""))


def gaps(frame: pd.DataFrame, a: str, b: str) -> dict[str, Difference]:
    """Method ``a`` minus method ``b``, on each set where they share a split."""
    found = {
        str(dataset): paired_difference(where(part, method=a), where(part, method=b))
        for dataset, part in frame.groupby("dataset")
    }
    return {dataset: gap for dataset, gap in found.items() if gap is not None}


def average_gap(frame: pd.DataFrame, a: str, b: str) -> Difference | None:
    """``a`` minus ``b``, averaged over the sets that they share.

    Each seed that covers all those sets is one repetition, so no set counts more than another.
    """
    first, second = where(frame, method=a), where(frame, method=b)
    shared = first[_SPLIT].merge(second[_SPLIT])
    if shared.empty:
        return None
    shared = shared[
        shared.groupby("seed")["dataset"].transform("size") == shared["dataset"].nunique()
    ]

    def averaged(records: pd.DataFrame) -> pd.DataFrame:
        seeds = records.merge(shared).groupby("seed", as_index=False)
        means = seeds[["accuracy", "n_train", "n_test"]].mean()
        return means.assign(dataset="average", copy="", scale="")

    return paired_difference(averaged(first), averaged(second))


def scope(frame: pd.DataFrame, datasets: list[str]) -> str:
    """How many sets a figure covers, how many of them are stand-ins, and their size."""
    stand_ins = sum(title(frame, name) != dataset_title(name) for name in datasets)
    largest = frame.loc[frame["dataset"].isin(datasets), "n_train"].max()
    sets = f"{len(datasets)} set{'s' * (len(datasets) != 1)}"
    marked = f"{stand_ins} on stand-in data; " if stand_ins else ""
    return f"{sets} ({marked}N ≤ {largest:,.0f})"


def comparison(frame: pd.DataFrame, a: str, b: str) -> tuple[Difference | None, str]:
    """:func:`average_gap`, and a sentence that gives it with its extent."""
    average, each = average_gap(frame, a, b), gaps(frame, a, b)
    if average is None:
        return None, NO_RECORD
    ahead = sum(gap.mean > 0 for gap in each.values())
    return average, f"{average}; ahead on {ahead} of {scope(frame, list(each))}"
