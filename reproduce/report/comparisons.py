"""Setting methods against each other and against the papers, for every page."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from reproduce.benchmarks.scoring import read_hits
from reproduce.datasets.entry import STAND_INS
from reproduce.report import verdicts
from reproduce.report.cells import column, label, percent, title, where
from reproduce.report.tables import dataset_title
from reproduce.report.verdicts import (
    INCONCLUSIVE,
    NO_RECORD,
    NOT_MEASURED,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
    SPLIT,
    Control,
    Difference,
    Finding,
    paired_difference,
    per_split,
)


def gap(a: pd.DataFrame, b: pd.DataFrame) -> Difference | None:
    """Accuracy of the cell ``a`` minus that of ``b``, over the repetitions that they share.

    Repetitions on a single split say nothing of the luck of its test images. Their interval is
    taken over those images instead, each with its mean outcome over the repetitions.
    """
    if column(a, "hits").empty or column(b, "hits").empty:
        return paired_difference(a, b)
    seeds = set(a["seed"]) & set(b["seed"])
    if not seeds:
        return None
    first, second = (
        np.mean([read_hits(one) for one in cell.to_dict("records") if one["seed"] in seeds], axis=0)
        for cell in map(verdicts.without_reruns, (a, b))
    )
    leads = 100 * (first - second)
    half = stats.t.ppf(0.975, len(leads) - 1) * stats.sem(leads)
    return Difference(leads.mean(), leads.mean() - half, leads.mean() + half, len(leads))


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
    if first.empty or second.empty:
        return None
    first, second = per_split(first), per_split(second)
    shared = first[SPLIT].merge(second[SPLIT])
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


def controls(baselines: pd.DataFrame, theirs: pd.Series, *named: str) -> list[Control]:
    """The best baseline and the ``named`` ones: from our records, and the paper's by method."""
    means = baselines["accuracy"].astype(float).groupby(baselines["method"]).mean()
    found = [Control(name, means.get(name, np.nan), theirs[name]) for name in named]
    return [Control("the best baseline", means.max(), theirs.max()), *found]


def accuracy_finding(
    records: pd.DataFrame, published: float, checks: Sequence[Control], spread: float = np.nan
) -> Finding:
    """On "the accuracy is ``published``".

    Other data cannot confirm it, and a shortfall counts only if every control passes.
    """
    verdict = verdicts.reaches(records["accuracy"].astype(float).mean(), published, spread)
    basis = ""
    if verdict == REPRODUCED and records["copy"].isin(STAND_INS).any():
        verdict, basis = INCONCLUSIVE, "other data cannot confirm an accuracy"
    elif verdict in (PARTLY, NOT_REPRODUCED):
        failed = [check for check in checks if not check.passes]
        verdict = INCONCLUSIVE if failed else verdict
        basis = f"the control {'fails' if failed else 'passes'}: "
        basis += ", and ".join(map(str, failed or checks))
    return Finding(percent(records), verdict, basis)


def notes(*parts: str) -> str:
    """Those of the parts that are not empty, as one basis."""
    return "; ".join(filter(None, parts))


def doubt(verdict: str) -> str:
    """Why the verdict on a difference is inconclusive, if it is."""
    return "too uncertain to decide" * (verdict == INCONCLUSIVE)


def difference_finding(difference: object, verdict: str, basis: str = "") -> Finding:
    """A verdict that rests on a difference, which is None without records."""
    return Finding(str(difference or NO_RECORD), verdict, notes(basis, doubt(verdict)))


def lead_finding(lead: Difference | None, published: float) -> Finding:
    """On "A beats B by ``published`` points"."""
    verdict = verdicts.beats(lead, published)
    small = lead is not None and lead.low > 0 and verdict != REPRODUCED
    return difference_finding(lead, verdict, "far below the published gain" if small else "")


def best_finding(leads: Mapping[str, Difference | None], published: float) -> Finding:
    """On "A beats every baseline, the best by ``published`` points", from its lead over each.

    The figure is the smallest of the leads that decide the verdict.
    """
    each = {rival: verdicts.beats(lead, published) for rival, lead in leads.items()}
    found = {rival: lead for rival, lead in leads.items() if lead}
    verdict = verdicts.against_all(each.values())
    if verdict == NOT_MEASURED:
        return Finding(basis=f"only {len(found)} of {len(leads)} baselines have run" * bool(found))
    rival = min((name for name in found if each[name] == verdict), key=lambda n: found[n].mean)
    return difference_finding(found[rival], verdict, f"against {label(rival)}")


def joint_finding(parts: Mapping[str, Finding], basis: str = "") -> Finding:
    """The findings on several sets, by the sets' titles, as one."""
    measured = notes(*(f"{part.measured} on {name}" for name, part in parts.items()))
    bases = {name: part.basis for name, part in parts.items() if part.basis}
    shared = len(bases) == len(parts) and len(set(bases.values())) == 1
    each = [*bases.values()][:1] if shared else [f"on {n}, {text}" for n, text in bases.items()]
    verdict = verdicts.overall(part.verdict for part in parts.values())
    return Finding(measured or NO_RECORD, verdict, notes(basis * bool(parts), *each))
