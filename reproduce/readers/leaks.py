"""Columns that give the class away without saying anything about it."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import gammaln

from reproduce.core.identifiers import (
    CLOCK,
    IDENTIFIER,
    LARGEST,
    MIN_ROWS,
    bookkeeping_columns,
    is_clock,
    is_flat,
)
from reproduce.core.stack import Array
from reproduce.readers.samples import Request, Samples, listing, present, require

_LABEL = "spells the label again"
_COPIES = 10  # more columns of numbers that follow the classes are their markers, not their copies
_MANY_ROWS = 60  # fewer do not show whether numbers are spread evenly
_CHANCE = 0.01  # that any column of a table follows the classes by accident


def left_out(names: Iterable[str], reason: str) -> str:
    """The note on such columns."""
    return f"Left out column {listing(names)}, which {reason}; --keep uses it."


def find_leaks(samples: Samples, request: Request) -> set[str]:
    """The columns or channels to leave out. The samples get a note, and their clock or ids."""
    schema = samples.schema
    if schema.kind not in ("table", "libsvm", "series") or samples.y is None:
        return set()
    if schema.kind != "table" or schema.variables:  # a table's reader has checked them
        for name in request.keep if schema.series is None and not schema.ucr else ():
            require(name, schema.columns, "--keep")
    frame = _one_value_each(samples).drop(
        columns=present(request.keep, schema.columns), errors="ignore"
    )
    numbers = frame.select_dtypes("number")
    names = list(numbers)
    found = {names[i]: why for i, why in bookkeeping_columns(numbers.to_numpy(), names).items()}
    found |= dict.fromkeys(_dealt_by_class(numbers, samples.y), IDENTIFIER)
    found |= dict.fromkeys(_clocks(samples, present(request.keep, schema.columns)), CLOCK)
    found |= dict.fromkeys(_label_copies(frame, samples.y, schema.target or ""), _LABEL)
    for reason in (IDENTIFIER, CLOCK, _LABEL):
        if not (named := [name for name in schema.columns if found.get(name) == reason]):
            continue
        samples.notes.append(left_out(named, reason))
        if reason == CLOCK and schema.kind == "table":
            samples.clock = numbers[numbers[named].nunique().idxmax()].to_numpy()
        if reason == IDENTIFIER and schema.kind == "table" and schema.identifier is None:
            samples.schema = replace(schema, identifier=named[0])
    return set(found)


def _one_value_each(samples: Samples) -> pd.DataFrame:
    """The columns that could leak, with a row for each sample."""
    X, names = samples.X, np.array(samples.schema.columns)
    if samples.schema.kind == "libsvm":  # a number may be zero in one row, and a code in one class
        zeros = X.shape[0] - np.bincount(X.indices[X.data != 0], minlength=X.shape[1])
        full = np.isin(zeros, [0, 1, *pd.Series(samples.y).value_counts()])
        return pd.DataFrame(X[:, np.flatnonzero(full)].toarray(), columns=names[full])
    if samples.schema.kind == "series":
        steady = np.all([np.ptp(series, axis=1) == 0 for series in X], axis=0) & (len(names) > 1)
        return pd.DataFrame([series[steady, 0] for series in X], columns=names[steady])
    return X


def _clocks(samples: Samples, kept: list[str]) -> list[str]:
    """The channels and the columns of dates that keep the time."""
    schema, found = samples.schema, []
    if schema.kind == "series" and len(schema.names) > 1:
        for place, name in enumerate(schema.names):
            channels = [series[place][np.isfinite(series[place])] for series in samples.X]
            found += [name] if is_clock(channels, name) else []
    for name, kind in zip(schema.columns, schema.types, strict=False):
        if kind.startswith("date") and not re.search("(?i)birth|born|dob", name):
            days = samples.X[name].dropna().to_numpy()
            stamps = len(days) >= MIN_ROWS and (days % 1).any() and np.ptp(days) > 1
            found += [name] if stamps or is_clock([days], dated=True) else []
    return [name for name in found if name not in kept]


def _dealt_by_class(numbers: pd.DataFrame, y: Array) -> list[str]:
    """Serial numbers of one length, spread evenly, of which each class took the next stretch.

    The classes of a measurement would overlap, or else lie apart.
    """
    codes, found = pd.factorize(y)[0], []
    low, high = numbers.min(), numbers.max()
    serial = (low >= 100) & (high < LARGEST) & (high / 10 < low) & (low % 1 == 0) & (high % 1 == 0)
    for name in numbers.columns[serial] if len(y) >= _MANY_ROWS else ():
        values = numbers[name].to_numpy()
        order = np.argsort(values)
        gaps, borders = np.diff(values[order]), np.diff(codes[order]) != 0
        if gaps.all() and borders.sum() == codes.max() > 0 and not (values % 1).any():
            found += [name] if is_flat(values) and gaps[borders].max() < 5 * gaps.mean() else []
    return found


def _label_copies(frame: pd.DataFrame, y: Array, target: str) -> list[str]:
    """The columns with one value in each class that, alone or together, tell all classes apart."""
    codes = pd.factorize(y)[0]
    sizes = np.bincount(codes)
    ways = gammaln(len(y) + 1) - gammaln(sizes + 1).sum() - gammaln(len(sizes) + 1)
    if len(y) < MIN_ROWS or ways < np.log(max(frame.shape[1], 1) / _CHANCE):
        return []
    # Comparing each row with the next of its class clears most columns at once.
    numbers = frame.select_dtypes("number")
    rows = np.argsort(codes, kind="stable")[:: max(1, len(y) // 200)]
    steps = np.diff(numbers.iloc[rows].to_numpy(), axis=0)[np.diff(codes[rows]) == 0]
    suspects = frame.drop(columns=numbers.columns[(abs(steps) > 0).any(axis=0)])
    classes = suspects.mask(suspects.isin([""])).groupby(codes)
    values = classes.first().loc[:, (classes.nunique() == 1).all()]
    values = values.loc[:, values.nunique() > 1]
    if len(markers := values.columns.intersection(numbers.columns)) > len(sizes) + _COPIES:
        values = values.drop(columns=markers)
    named = [name for name in values if len(target) > 2 and target.casefold() in name.casefold()]
    alone = [name for name in values if name in named or values[name].is_unique]
    rest = values.drop(columns=alone)
    return alone if rest.empty or rest.duplicated().any() else list(values)
