"""Claims, and the rules that turn records into verdicts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

REPRODUCED, PARTLY, NOT_REPRODUCED = "reproduced", "partly", "not reproduced"
#: Measured, but the measurement can neither support the claim nor refute it.
INCONCLUSIVE = "inconclusive"
NOT_MEASURED = "not measured"
#: The usual reason for that verdict.
NO_RECORD = "no record"
#: The outcomes of a target of our own, which is no claim of a paper. It can be ``PARTLY`` met too.
MET, MISSED = "met", "missed"

#: How a test compares with the paper's. One that differs in both ways has the last.
AS_PUBLISHED, SMALLER, STAND_IN = "as published", "smaller", "on stand-in data"
SMALLER_STAND_IN = f"{SMALLER}, {STAND_IN}"

#: What a headline claim is about. The front page has a line for each.
ACCURACY, BEST = "reaches its published accuracy", "beats every baseline"
OVER_KNN, FEW_KERNELS = "beats kNN on the average kernel", "keeps few kernels"
PENALTY, GATE = "gains accuracy from its penalty λ", "gains accuracy from its gate"
COST = "trains as cheaply as claimed"

#: Points below a published accuracy that still count as reproduced, and as partly reproduced.
CLOSE, NEAR = 2.0, 5.0


@dataclass(frozen=True)
class Claim:
    """A paper's claim, or a target of ours, beside our measurement.

    ``page`` is the notebook with the evidence, and ``section`` the anchor of its place there. Where
    the verdict is "not measured" or "inconclusive", ``measured`` says why. A headline claim has a
    ``topic``, and a ``case`` of a word or two, such as a set. ``conditions`` says how our test
    compares with the paper's; it is empty for a target, and where nothing was measured.
    """

    statement: str
    published: str
    measured: str
    verdict: str
    page: str
    topic: str = ""
    case: str = ""
    conditions: str = ""
    section: str = ""


@dataclass(frozen=True)
class Difference:
    """A mean paired difference with its 95% interval, which is unbounded for a single pair."""

    mean: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        interval = f"{self.low:+z.1f} to {self.high:+z.1f}" if self.n > 1 else "one split"
        return f"{self.mean:+z.1f} ({interval})"


def paired_difference(a: pd.DataFrame, b: pd.DataFrame) -> Difference | None:
    """Accuracy of records ``a`` minus that of ``b`` over the splits that they share, if any.

    Repetitions share training samples, so the variance of the mean has Nadeau and Bengio's
    correction: s² (1/n + n_test/n_train) in place of s²/n. An accuracy moves in steps of one
    test sample, so s² is at least the variance of rounding to them, even if all gaps are equal.
    """
    if a.empty or b.empty:
        return None
    pairs = a.merge(b, on=["dataset", "copy", "scale", "seed"], suffixes=("", "_b"))
    if pairs.empty:
        return None
    gaps = pairs["accuracy"] - pairs["accuracy_b"]
    n, half = len(gaps), np.inf
    if n > 1:
        overlap = (pairs["n_test"] / pairs["n_train"]).mean()
        variance = max(gaps.var(), (100 / pairs["n_test"].mean()) ** 2 / 12)
        half = stats.t.ppf(0.975, n - 1) * np.sqrt(variance * (1 / n + overlap))
    return Difference(gaps.mean(), gaps.mean() - half, gaps.mean() + half, n)


def reaches(measured: float, published: float) -> str:
    """The verdict on "the accuracy is ``published``"; ``measured`` is NaN without a record."""
    if np.isnan(measured):
        return NOT_MEASURED
    shortfall = published - measured
    return REPRODUCED if shortfall <= CLOSE else PARTLY if shortfall <= NEAR else NOT_REPRODUCED


def beats(difference: Difference | None) -> str:
    """The verdict on "A beats B": the whole interval is above 0, only the mean is, or neither."""
    if difference is None:
        return NOT_MEASURED
    return REPRODUCED if difference.low > 0 else PARTLY if difference.mean > 0 else NOT_REPRODUCED


def quadratic(exponent: float) -> str:
    """The verdict on "the time is O(N²)", from the slope of log time on log N."""
    return REPRODUCED if exponent <= 2.2 else PARTLY if exponent <= 2.5 else NOT_REPRODUCED


def meets(holds: bool | None) -> str:
    """The outcome of a target; ``holds`` is None without a record."""
    return NOT_MEASURED if holds is None else MET if holds else MISSED


def overall(verdicts: Iterable[str]) -> str:
    """The verdict on a claim with several parts: what the decided parts agree on, or partly.

    An inconclusive part may hold or fail, so with one the whole is neither reproduced nor refuted.
    """
    measured = set(verdicts) - {NOT_MEASURED}
    if measured == {INCONCLUSIVE, NOT_REPRODUCED}:
        return INCONCLUSIVE
    return PARTLY if len(measured) > 1 else next(iter(measured), NOT_MEASURED)


def against_all(verdicts: Iterable[str]) -> str:
    """The verdict on "A beats every rival", from that on each: the least favourable of them."""
    found = set(verdicts)
    order = NOT_REPRODUCED, NOT_MEASURED, INCONCLUSIVE, PARTLY, REPRODUCED
    return next((verdict for verdict in order if verdict in found), NOT_MEASURED)
