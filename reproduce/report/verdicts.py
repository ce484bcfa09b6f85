"""Paired differences, and the thresholds that turn a measurement into a verdict."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from reproduce.core.stack import Array

REPRODUCED, PARTLY, NOT_REPRODUCED = "reproduced", "partly", "not reproduced"
#: Measured, but the measurement can neither support the claim nor refute it.
INCONCLUSIVE = "inconclusive"
NOT_MEASURED = "not measured"
#: The usual reason for that verdict.
NO_RECORD = "no record"
#: The outcomes of a target of our own, which is no claim of a paper. It can be ``PARTLY`` met too.
MET, MISSED = "met", "missed"

#: How our test of a claim compares with the paper's.
AS_PUBLISHED, SMALLER, STAND_IN = "as published", "smaller", "on stand-in data"
SMALLER_STAND_IN = f"{SMALLER}, {STAND_IN}"

#: Points below a published accuracy that still count as reproduced, and as partly reproduced.
CLOSE, NEAR = 2.0, 5.0
#: Near 100% two points are no test. So an accuracy may also have at most this many times the
#: published errors, unless it lies within this many of the published standard deviations.
MORE_ERRORS, SPREADS = 1.2, 2.0
#: Points of accuracy that count as no difference. Twice as many count as partly none.
SAME = 1.0
#: The gain taken as published where a paper claims one in words only.
IN_WORDS = SAME
#: The share of a published gain under which ours is far below it.
FAR_BELOW = 0.5

#: The fields that name a split.
SPLIT = ["dataset", "copy", "scale", "seed"]
_MEASURED = ["accuracy", "n_train", "n_test"]


@dataclass(frozen=True)
class Difference:
    """A mean paired difference with its 95% interval, which is unbounded for a single pair."""

    mean: float
    low: float
    high: float
    n: int

    def holds(self, *values: float) -> bool:
        """Whether the interval holds all these values."""
        return all(self.low <= value <= self.high for value in values)

    def __str__(self) -> str:
        interval = f"{self.low:+z.1f} to {self.high:+z.1f}" if self.n > 1 else "one split"
        return f"{self.mean:+z.1f} ({interval})"


def margin(standard_error: float, n: int) -> float:
    """Half the width of the 95% t interval of a mean over ``n`` values."""
    return stats.t.ppf(0.975, n - 1) * standard_error


def _without_reruns(records: pd.DataFrame) -> pd.DataFrame:
    """The records, less the reruns of splits that have a committed one."""
    if "source" not in records or records["source"].nunique() == 1:
        return records
    marked = records[SPLIT].assign(committed=records["source"] == "book")
    exists = marked.groupby(SPLIT, dropna=False)["committed"].transform("any")
    return records[marked["committed"].to_numpy() == exists.to_numpy()]


def _means(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Array]:
    """The mean of each key's rows. On a table's few records, pandas is far slower."""
    groups = defaultdict(list)
    for key, row in pairs:
        groups[key].append(row)
    return {key: np.mean(rows, axis=0) for key, rows in groups.items()}


def _splits(records: pd.DataFrame) -> dict[Any, Array]:
    records = _without_reruns(records)
    keys = zip(*(records[name].tolist() for name in SPLIT), strict=True)
    values = np.column_stack([records[name].to_numpy(float) for name in _MEASURED])
    return _means(zip(keys, values, strict=True))


def per_split(records: pd.DataFrame) -> pd.DataFrame:
    """A row for each split, with its sizes and the mean accuracy of its records."""
    rows = [(*split, *values) for split, values in _splits(records).items()]
    return pd.DataFrame(rows, columns=[*SPLIT, *_MEASURED])


def paired_difference(a: pd.DataFrame, b: pd.DataFrame) -> Difference | None:
    """Accuracy of records ``a`` minus that of ``b`` over the splits that they share, if any.

    A split counts once, however many records it has: a committed record goes before its rerun,
    and other duplicates are averaged, as are scales that share a seed and its sizes.

    Repetitions share training samples, so the variance of the mean has Nadeau and Bengio's
    correction: s² (1/n + n_test/n_train) in place of s²/n. An accuracy moves in steps of one
    test sample, so s² is at least the variance of rounding to them, even if all gaps are equal.
    """
    if a.empty or b.empty:
        return None
    theirs = _splits(b)
    pairs = _means(
        ((dataset, copy, seed, *sizes), [accuracy - other[0], *sizes])
        for (dataset, copy, scale, seed), (accuracy, *sizes) in _splits(a).items()
        if (other := theirs.get((dataset, copy, scale, seed))) is not None
    )
    if not pairs:
        return None
    gaps, n_train, n_test = np.transpose(list(pairs.values()))
    n, half = len(gaps), np.inf
    if n > 1:
        overlap = (n_test / n_train).mean()
        variance = max(gaps.var(ddof=1), (100 / n_test.mean()) ** 2 / 12)
        half = margin(np.sqrt(variance * (1 / n + overlap)), n)
    return Difference(gaps.mean(), gaps.mean() - half, gaps.mean() + half, n)


def graded(fully: bool, partly: bool = False) -> str:
    """The verdict on a claim that holds ``fully``, or else ``partly``, or neither."""
    return REPRODUCED if fully else PARTLY if partly else NOT_REPRODUCED


def _short_by(points: float) -> str:
    return REPRODUCED if points <= CLOSE else PARTLY if points <= NEAR else NOT_REPRODUCED


def reaches(measured: float, published: float, spread: float = np.nan) -> str:
    """The verdict on "the accuracy is ``published`` ± ``spread``". NaN is a figure not given."""
    if np.isnan(measured):
        return NOT_MEASURED
    verdict = _short_by(shortfall := round(published - measured, 9))
    alike = shortfall <= round((MORE_ERRORS - 1) * (100 - published), 9)
    if verdict == REPRODUCED and not (alike or shortfall <= SPREADS * spread):
        return PARTLY
    return verdict


def beats(difference: Difference | None, published: float | None = None) -> str:
    """The verdict on "A beats B": the whole interval is above 0, only the mean is, or neither.

    Given the ``published`` gain, an interval that holds 0 shows no gain: it is inconclusive if it
    holds that gain too, and else refutes it. A gain far below it holds only partly.
    """
    if difference is None:
        return NOT_MEASURED
    if published is not None:
        if difference.holds(0):
            return INCONCLUSIVE if difference.holds(published) else NOT_REPRODUCED
        if 0 < difference.mean < FAR_BELOW * published and not difference.holds(published):
            return PARTLY
    return REPRODUCED if difference.low > 0 else PARTLY if difference.mean > 0 else NOT_REPRODUCED


def _no_difference(holds: bool, in_doubt: bool, by_mean: str) -> str:
    """Only the whole interval confirms it, and a mean tells nothing while zero is in that too."""
    if holds:
        return REPRODUCED
    return INCONCLUSIVE if in_doubt else PARTLY if by_mean == REPRODUCED else by_mean


def keeps_up(difference: Difference | None, published: float) -> str:
    """The verdict on "A keeps up with B", where the paper has A ``published`` points ahead."""
    if difference is None:
        return NOT_MEASURED
    holds, in_doubt = published - difference.low <= CLOSE, difference.high >= published
    return _no_difference(holds, in_doubt, _short_by(published - difference.mean))


def agreement(points: float) -> str:
    """The verdict on "A is no more accurate than B", when it is so by ``points``."""
    return REPRODUCED if points <= SAME else PARTLY if points <= 2 * SAME else NOT_REPRODUCED


def level(difference: Difference | None, either_way: bool = True) -> str:
    """The verdict on "A is as accurate as B", or, if not ``either_way``, on "A is no better"."""
    if difference is None:
        return NOT_MEASURED
    holds = difference.high <= SAME and (difference.low >= -SAME or not either_way)
    return _no_difference(holds, difference.holds(0), agreement(abs(difference.mean)))


def keeps_few(kept: float, published: float, total: int) -> str:
    """The verdict on "only ``published`` of the ``total`` kernels are kept"."""
    return REPRODUCED if kept <= published else PARTLY if kept < total else NOT_REPRODUCED


def without_gpu(verdict: str) -> str:
    """The verdict on a claim about a GPU, from that on a CPU, which cannot refute it."""
    return INCONCLUSIVE if verdict == NOT_REPRODUCED else verdict


def quadratic(exponent: float) -> str:
    """The verdict on "the time is O(N²)", from the slope of log time on log N."""
    return REPRODUCED if exponent <= 2.2 else PARTLY if exponent <= 2.5 else NOT_REPRODUCED


def comparable(ratio: float) -> str:
    """The verdict on "A costs about as much as B", when it takes ``ratio`` times as long."""
    return REPRODUCED if ratio <= 2 else PARTLY if ratio <= 10 else NOT_REPRODUCED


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


def conditions(smaller: bool, stand_in: bool) -> str:
    """How our test of a claim compares with the paper's, in words."""
    if stand_in:
        return SMALLER_STAND_IN if smaller else STAND_IN
    return SMALLER if smaller else AS_PUBLISHED
