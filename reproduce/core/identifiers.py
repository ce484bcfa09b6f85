"""Columns that identify the rows or keep the time.

They measure nothing, yet give away the class of samples that were collected class by class. The
rules never see the labels, so no measurement is lost for separating the classes well.
"""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from reproduce.core.stack import Array

IDENTIFIER, CLOCK = "identifies the rows", "keeps the time"
#: In fewer rows, any pattern may be chance.
MIN_ROWS = 10
#: No serial number is larger, nor a Unix time in nanoseconds.
LARGEST = 1e19
#: These names suffice.
ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uuid)|unnamed: 0|#|row[ _.]?names?)|.*[a-z]I[dD]")
#: These names need values that fit them.
SERIAL_NAME = re.compile(
    r"(?i:(index|level_0|row|obs|record|case|sample|specimen|serial|ticket|order|account|chart"
    r"|hospital|accession|barcode|mrn|seqn|[efip]id|patient|subject|participant|customer)"
    r"[ _.-]?(id|no|nr|num|number|code|key|#)?|(.*[ _])?n[or]\.?|id[ _.-].*)|X|\.\.\.1"
)
_STAMP_NAME = re.compile(r"(?i).*(time[ _.]?stamp|date[ _.]?time|unix[ _.]?time).*")
_TIME_NAME = re.compile(
    r"(?i)(t|ts|time|date|clock|elapsed([ _.]time)?|(time[ _.]?)?step|frame|tick|sec(ond)?s?|ms)"
    r"([ _.]?[(\[]?([mnµu]?s|sec(ond)?s?|min(ute)?s?|h|hours?|days?|utc)[)\]]?)?"
)
_MOST = 0.8  # of the steps
# Shares of a clock's step. The gaps in one long sorted measurement vary by far more than either.
_JITTER, _SLACK = 0.15, 0.5
_NEIGHBOURS = 20  # a measurement that had so many values one apart would repeat some
_AGES = (10, 120)  # or scores; a numbering starts lower or ends higher
_LONG = 10**5
_UNIX_TIMES = (1e9, 2.2e9)  # from 2001 to 2039, in seconds


def bookkeeping_columns(X: Array, names: Sequence[str] = ()) -> dict[int, str]:
    """The positions of the columns that measure nothing, each with ``IDENTIFIER`` or ``CLOCK``.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_columns)
        Numbers in the order of the file, with NaN where missing.
    names : sequence of str, optional
        The columns' names, if they have any.
    """
    names = [str(name) for name in names] or [""] * X.shape[1]
    found = {index: IDENTIFIER for index, name in enumerate(names) if ID_NAME.fullmatch(name)}
    if len(X) < MIN_ROWS or not names:
        return found
    unnamed = []
    for index in _suspects(X, names):
        values, name = X[np.isfinite(X[:, index]), index].astype(np.float64), names[index]
        if index in found or len(values) < max(MIN_ROWS, _MOST * len(X)):
            continue
        if _is_serial(values, name, first=index == 0):
            found[index] = IDENTIFIER
            unnamed += [] if SERIAL_NAME.fullmatch(name) else [index]
        elif is_clock([values], name):
            found[index] = CLOCK
    are_ranks = len(unnamed) > max(2, X.shape[1] / 2)  # every column was replaced by its ranks
    return {index: found[index] for index in sorted(found) if not (are_ranks and index in unnamed)}


def _suspects(X: Array, names: Sequence[str]) -> list[int]:
    """The columns worth a look. A quick pass over a few rows clears most of a wide table."""
    start = np.nan_to_num(X[: 3 * MIN_ROWS].astype(np.float64))
    steps = np.diff(start, axis=0)
    ordered = np.maximum((steps >= 0).mean(axis=0), (steps <= 0).mean(axis=0)) > _MOST
    serial = ~(start % 1).any(axis=0)
    varied = np.diff(np.sort(start, axis=0), axis=0).astype(bool).mean(axis=0) > 0.5
    named = np.array([bool(_TIME_NAME.fullmatch(n) or _STAMP_NAME.fullmatch(n)) for n in names])
    suspect = named | (varied & (ordered | serial)) | (start.max(axis=0) > _UNIX_TIMES[0])
    return list(compress(range(len(names)), suspect & (abs(start).max(axis=0) < LARGEST)))


def _is_serial(values: Array, name: str, first: bool) -> bool:
    """Whole numbers that never repeat, and that were dealt out and not measured."""
    gaps = np.diff(np.sort(values))
    if (values % 1).any() or not gaps.all():
        return False
    if SERIAL_NAME.fullmatch(name) and (first or name != "X"):
        return True
    low, high = values.min(), values.max()
    crowded = (gaps == 1).sum() >= _NEIGHBOURS and not _AGES[0] < low < high < _AGES[1]
    if crowded or (np.diff(values) == 1).mean() > _MOST:
        return True
    # Else it takes three of four signs, since a file may be sorted by a measurement too.
    long = low >= _LONG and len(f"{low:.0f}") == len(f"{high:.0f}")
    return sum([first, bool((np.diff(values) > 0).all()), bool(long), is_flat(values)]) >= 3


def is_flat(values: Array) -> bool:
    """Whether values are spread as evenly as a uniform sample: no bell, no tail and no gap."""
    n, gaps = len(values), np.diff(np.sort(values))
    spread = values.std() / np.ptp(values) * (n - 1) / (n + 1) * np.sqrt(12)  # 1 if uniform
    return bool(abs(spread - 1) < 1.2 / np.sqrt(n) and gaps.max() < gaps.mean() * (np.log(n) + 4))


def is_clock(recordings: Sequence[Array], name: str = "", dated: bool = False) -> bool:
    """Whether a column keeps the time, given its finite values in each recording.

    It does if it ticks, holds Unix times, or runs on through the recordings. If it is ``dated`` or
    named as a time, it is enough that it seldom goes back, or would tick once sorted.
    """
    values = np.concatenate(recordings)
    steps = np.concatenate([np.diff(each) for each in recordings])
    if len(steps) < MIN_ROWS - 1 or not np.ptp(values):
        return False
    if _STAMP_NAME.fullmatch(name) or _are_unix_times(values):
        return True
    if len(recordings) > 1 and (steps > 0).all():  # it may run on from one to the next
        starts = sorted(filter(len, recordings), key=lambda each: each[0])
        if (np.diff(np.concatenate(starts)) > 0).all() or re.search("(?i)time|clock", name):
            return True
    if _ticks(steps, _SLACK if len(recordings) == 1 and len(steps) > 3 * MIN_ROWS else _JITTER):
        return True
    if not (dated or _TIME_NAME.fullmatch(name)):
        return False
    moves = steps[steps != 0]
    one_way = len(moves) >= MIN_ROWS - 1 and abs(np.sign(moves).mean()) > _MOST
    return bool(one_way or _ticks(np.diff(np.sort(values))))


def _ticks(steps: Array, jitter: float = _JITTER) -> bool:
    """Whether all steps go one way, and most are of one size."""
    usual = np.median(steps)
    return bool((steps * usual > 0).all() and (abs(steps / usual - 1) < jitter).mean() > _MOST)


def _are_unix_times(values: Array) -> bool:
    """In seconds or thousandths of them, and within about ten years."""
    low, high = values.min(), values.max()
    return bool(high - low < 0.2 * low) and any(
        _UNIX_TIMES[0] < low / unit < _UNIX_TIMES[1] for unit in (1, 1e3, 1e6, 1e9)
    )
