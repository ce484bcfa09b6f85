"""Measures for the claims and targets about LMKL-Net's time and memory."""

import numpy as np
import pandas as pd

from reproduce.benchmarks.networks import HIDDEN, NET, SEPARATE
from reproduce.report import verdicts
from reproduce.report.evidence import where
from reproduce.report.rules import Finding, notes

#: The common accuracy, as a share of the lower of the best ones of LMKL-Net and OBSCURE.
_COMMON_SHARE = 0.98
#: Factors within which a ratio counts as the published one, and two times as equal.
_SLACK, _SIMILAR = 2.0, 1.25
_PROBLEM = ["dataset", "setting", "scale", "seed"]


def seconds_to(runs: pd.DataFrame, accuracy: float | pd.Series) -> pd.Series:
    """When each run first has this test accuracy; NaN if it never does."""
    points = runs.assign(goal=accuracy).explode(["curve_seconds", "curve_accuracy"])
    reached = points[points["curve_accuracy"].astype(float) >= points["goal"]]
    return reached["curve_seconds"].astype(float).groupby(level=0).min().reindex(runs.index)


def timed_runs(records: pd.DataFrame) -> pd.DataFrame:
    """The runs with their problem's ``common`` accuracy, and their seconds ``to_common``."""
    pair = where(records, method=[NET, "OBSCURE"])
    runs = records.assign(best=pair["curve_accuracy"].map(max, na_action="ignore"))
    runs["common"] = _COMMON_SHARE * runs.groupby(_PROBLEM)["best"].transform("min")
    return runs.assign(to_common=seconds_to(runs, runs["common"]))


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:#.2g}"


def _problem(runs: pd.DataFrame) -> str:
    run = runs.iloc[-1]
    samples = f"{run['n_train']:,.0f} {run['dataset'].partition('-')[0]} samples"
    return f"{samples}, {run['n_classes']:,.0f} classes"


def against_obscure(
    records: pd.DataFrame, cost: str, device: str, claimed: float, unit: str
) -> Finding:
    """The network's ``cost`` on a ``device``, over OBSCURE's on a CPU."""
    runs = timed_runs(records)
    ours = where(runs, method=NET, device=device)
    ratio = ours[cost].mean() / where(runs, method="OBSCURE")[cost].mean()
    verdict = verdicts.graded(ratio <= _SLACK * claimed, ratio < 1)
    return Finding(f"{_figure(ratio)} {unit}", verdict, _problem(ours), f"{claimed:g} {unit}")


def epoch_within(records: pd.DataFrame, seconds: float) -> Finding:
    """On "an epoch takes no more than these ``seconds``"."""
    ours = records["epoch_seconds"].mean()
    verdict = verdicts.graded(ours <= _SIMILAR * seconds)
    basis = notes(_problem(records), *records["hardware"].unique())
    return Finding(f"{_figure(ours)} s", verdict, basis, f"{seconds:g} s")


def _growth(runs: pd.DataFrame, size: str) -> tuple[float, float, float]:
    """The least and the largest ``size``, and how many times as long an epoch takes at that."""
    seconds = runs.groupby(size)["epoch_seconds"].mean()
    return seconds.index[0], seconds.index[-1], seconds.iloc[-1] / seconds.iloc[0]


def with_the_classes(records: pd.DataFrame, method: str, grows: bool) -> Finding:
    """On a CPU, whether an epoch ``grows`` with the classes. The paper's network had a GPU."""
    runs = where(records, method=method).sort_values("n_classes")
    fewest, _, ratio = _growth(runs, "n_classes")
    flat, steep = ratio <= _SIMILAR, ratio > _SLACK
    verdict = verdicts.graded(steep if grows else flat, not (flat or steep))
    verdict = verdicts.without_gpu(verdict) if method == NET else verdict
    doubt = "a CPU cannot refute a claim about a GPU" * (verdict == verdicts.INCONCLUSIVE)
    basis = notes(f"{_problem(runs)} against {fewest:,.0f}, on a CPU", doubt)
    return Finding(f"{_figure(ratio)} times as long", verdict, basis)


def with_the_samples(records: pd.DataFrame) -> Finding:
    """The power of N with which an epoch grows."""
    low, high, ratio = _growth(records, "n_train")
    exponent = np.log(ratio) / np.log(high / low)
    basis = f"an epoch, for N from {low:,.0f} to {high:,.0f} synthetic samples, on a CPU"
    return Finding(f"N^{exponent:.2f}", verdicts.quadratic(exponent), basis)


def sharing_is_faster(records: pd.DataFrame) -> Finding:
    """Fig. 1's epoch over that of each reading of Fig. 2."""
    seconds = records.groupby("method")["epoch_seconds"].mean()
    ratios = seconds[SEPARATE] / seconds[[NET, HIDDEN]]
    each = (verdicts.graded(ratio >= _SIMILAR) for ratio in ratios)
    basis = notes(_problem(records), *records["hardware"].unique())
    return Finding("{:.2f} and {:.2f} times as fast".format(*ratios), verdicts.overall(each), basis)


def benchmark(
    records: pd.DataFrame,
    field: str,
    shown: str,
    per: str = "",
    least: float = 0,
    most: float = np.inf,
) -> Finding:
    """On our target for a ``field``, or for its ratio to the field ``per``.

    ``shown`` is a format for that ``{value}``, and for the records' other fields.
    """
    means = records.mean(numeric_only=True)
    value = means[field] / means.get(per, 1)
    basis = "{n_train:,.0f} samples, {threads:.0f} threads".format(**means)
    basis = notes(basis, *records["hardware"].unique())
    return Finding(
        shown.format(value=value, **means), verdicts.meets(least <= value <= most), basis
    )
