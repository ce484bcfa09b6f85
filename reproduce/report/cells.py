"""Picking the records behind a cell or a claim, and naming them, for every page."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from reproduce.baselines import RECONSTRUCTIONS
from reproduce.benchmarks.tabular import RBF_SIZES
from reproduce.datasets.entry import STAND_INS
from reproduce.report import verdicts
from reproduce.report.tables import dataset_title, mean_and_spread, series
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, Claim
from reproduce.runs.records import KEY
from reproduce.runs.study import Results, stored_results


def where(frame: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The records with these values."""
    kept = np.ones(len(frame), dtype=bool)
    for name, value in values.items():
        kept &= frame[name].to_numpy() == value
    return frame[kept]


def cell(frame: pd.DataFrame, dataset: str, method: str) -> pd.DataFrame:
    """One cell's records, a repetition each, on a page whose scales share their splits."""
    return where(frame, dataset=dataset, method=method).drop_duplicates("seed").assign(scale="")


def column(records: pd.DataFrame, name: str) -> pd.Series:
    """The values of a field that some records, or all, may lack."""
    return records[name].dropna() if name in records else pd.Series(dtype=float)


def by_scale(results: Results) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """The label, scale and records of each group that may share a table; at least one group."""
    for part in series(results.frame, results.added):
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


def label(method: str) -> str:
    """A method's name in tables."""
    return f"{method} (reconstruction)" if method in RECONSTRUCTIONS else method


def percent(records: pd.DataFrame) -> str:
    """A cell's accuracy in a claim."""
    return f"{mean_and_spread(records['accuracy'])}%" if len(records) else NO_RECORD


def at_full_size(records: pd.DataFrame) -> pd.Series:
    """Which runs of LMKL-Net's pages had as many samples as the paper's. A small copy has not."""
    small_copy = records["copy"].isin(STAND_INS) & (records["n_train"] < RBF_SIZES["paper"][0])
    return (records["scale"] == "paper") & ~small_copy


def is_smaller(records: pd.DataFrame) -> bool:
    """Whether any run trained on fewer samples, or for fewer epochs, than the paper's did.

    LMMK's sets have their full size at book scale, but for the copy of VOC 2007 with no test part.
    """
    records = records.reindex(columns=[*KEY, "n_train"])
    scale, copy = records["scale"], records["copy"]
    network = records["experiment"].astype(str).str.startswith("lmklnet")
    cut_short = ~at_full_size(records) | (records["setting"] != "")
    half_of_voc = (records["dataset"] == "voc2007") & (copy == "reduced")
    return bool(((scale == "smoke") | (network & cut_short) | half_of_voc).any())


def tested_on(
    records: pd.DataFrame,
    claims: Iterable[Claim],
    section: str,
    *,
    smaller: bool | None = None,
    stand_in: bool | None = None,
) -> list[Claim]:
    """The claims, with the conditions of the records that they rest on, and their section.

    ``smaller`` and ``stand_in`` overrule what the records' scale and copy say.
    """
    if smaller is None:
        smaller = is_smaller(records)
    if stand_in is None:
        stand_in = bool(records["copy"].isin([*STAND_INS, "synthetic"]).any())
    found = verdicts.conditions(smaller, stand_in)
    return [
        replace(claim, section=section, conditions="" if claim.verdict == NOT_MEASURED else found)
        for claim in claims
    ]
