"""Time series: filling their gaps, and gathering them from a table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.readers.cells import Column, categories, convert
from reproduce.readers.labels import table_groups
from reproduce.readers.layout import Table
from reproduce.readers.leaks import ID_NAME
from reproduce.readers.samples import (
    LABEL_NAMES,
    Request,
    Samples,
    Schema,
    count,
    listing,
    position,
)


def series_samples(
    X: list[Array],
    y: Array | None,
    groups: Array | None,
    places: Sequence[str],
    request: Request,
    notes: list[str],
    times: Sequence[Array] = (),
    **remembered: Any,
) -> Samples:
    """Samples from (channels, time) arrays with NaN where missing, which errors call ``places``.

    Gaps are interpolated within their own series. A channel with no value at all stays NaN.
    """
    n_gaps = n_padded = 0
    for index, series in enumerate(X):
        if np.isinf(series).any() or np.isnan(series).all():
            raise InputError(f"{places[index]} has no values, or an infinite one.")
        if request.trained is None and y is not None and not y[index]:
            raise InputError(f"{places[index]} has no label.")
        length = np.flatnonzero(~np.isnan(series).all(axis=0))[-1] + 1
        n_padded += length < series.shape[1]
        X[index] = series = series[:, :length].astype(np.float64)
        steps = times[index][:length] if times else np.arange(length)
        for channel, gaps in zip(series, np.isnan(series), strict=True):
            n_gaps += int(gaps.sum())
            if gaps.any() and not gaps.all():
                channel[gaps] = np.interp(steps[gaps], steps[~gaps], channel[~gaps])
    if n_gaps:
        notes.append(
            f"Filled {count(n_gaps, 'missing value')} by interpolation within the series; a "
            "channel with no value takes its mean over the training series."
        )
    if n_padded:
        notes.append(f"Dropped the missing values that pad the end of {n_padded:,} series.")
    names = tuple(f"channel {index + 1}" for index in range(len(X[0])))
    schema = Schema("series", names, len(X), literals=request.literals)
    schema = request.trained or replace(schema, **remembered)
    if len(names) != len(schema.names):
        raise InputError(
            f"It has {count(len(names), 'channel')}; the model needs {len(schema.names)}."
        )
    return Samples(schema, X, y, groups, notes=notes)


def rows_as_series(table: Table, request: Request, notes: list[str]) -> Samples:
    """The UCR archive's layout: a label, first unless it is named, and then one channel's steps."""
    names, trained = list(table.columns), request.trained
    target = table.named(request.target, "--target").name if request.target else None
    usual = [trained.target] if trained and trained.target and table.header else LABEL_NAMES
    named = [names[i] for name in usual if (i := position(name, names)) is not None]
    target = target or [*named, names[0]][0]
    y = categories(table.columns[target].cells, "the labels", notes, request.literals)
    others = {target, *(table.named(name, "--ignore").name for name in request.ignore)}
    others |= {table.named(request.groups, "--groups").name} if request.groups else set()
    steps = [c for n, c in table.columns.items() if n not in others and not ID_NAME.fullmatch(n)]
    if not steps:
        raise InputError("No column is left for the steps.")
    converted = convert(steps, ["number"] * len(steps), table.delimiter, request, notes)
    X = np.column_stack([values for values, _ in converted])[:, None]
    notes.append(f"Read each row as a series of {len(steps):,} steps, labelled by {target!r}.")
    places, groups = (
        [f"Line {line}" for line in steps[0].lines],
        table_groups(table, request, notes),
    )
    remembered = {"target": target, "ucr": True, "transpose": bool(request.transpose)}
    return series_samples(list(X), y, groups, places, request, notes, (), **remembered)


def gather_steps(steps: Samples, table: Table, request: Request) -> Samples:
    """Series from a table's samples, which are the steps of those that ``request.series`` names."""
    key, notes = table.named(request.series or "", "--series"), steps.notes
    if "" in key.cells:
        raise key.fault("", "names no series. With --series every row needs one.")
    times = np.arange(len(key.cells), dtype=np.float64)
    if request.time is None:
        notes.append("Took each series' steps in the order of the rows; --time names a column.")
    else:
        clock = table.named(request.time, "--time")
        if (kind := clock.guess_type()) == "text":
            raise InputError(f"--time needs numbers or dates, and {clock.name!r} holds text.")
        times = convert([clock], [kind], table.delimiter, request, notes)[0][0]
        if np.isnan(times).any():
            raise clock.fault(clock.cells[int(np.isnan(times).argmax())], "is no time. Give one.")
    codes, ids = pd.factorize(np.array(key.cells, dtype=object))
    order = np.lexsort((times, codes))
    if (twice := order[1:][(np.diff(codes[order]) == 0) & (np.diff(times[order]) == 0)]).size:
        raise InputError(
            f"Line {key.lines[twice[0]]} repeats a time of series {key.cells[twice[0]]!r}. Give "
            "each series a name of its own, one row for each step and a column for each channel."
        )
    parts = np.split(order, np.cumsum(np.bincount(codes))[:-1])
    values, lengths = steps.X.to_numpy(np.float64), sorted({len(rows) for rows in parts})
    notes.append(
        f"Read {len(parts):,} series of {count(values.shape[1], 'channel')} and "
        f"{' to '.join(map(str, dict.fromkeys([lengths[0], lengths[-1]])))} steps."
    )
    samples = series_samples(
        [values[rows].T for rows in parts],
        _one_each(steps.y, parts, key, "labels"),
        _one_each(steps.groups, parts, key, "groups"),
        [f"Series {name!r}" for name in ids],
        request,
        notes,
        times=[times[rows] for rows in parts],
    )
    samples.ids = [str(name) for name in ids]
    samples.schema = request.trained or replace(
        steps.schema, kind="series", n_samples=len(parts), identifier=key.name
    )
    return samples


def _one_each(values: Array | None, parts: list[Array], key: Column, what: str) -> Array | None:
    """Each series' one value, which some of its rows may leave out."""
    if values is None:
        return None
    found = [list(dict.fromkeys(filter(None, values[rows]))) or [""] for rows in parts]
    for rows, given in zip(parts, found, strict=True):
        if len(given) > 1:
            raise InputError(
                f"Line {key.lines[rows[list(values[rows]).index(given[1])]]}: series "
                f"{key.cells[rows[0]]!r} has several {what}, {listing(given)}. Cut it into series "
                "that have one each."
            )
    return np.array([given[0] for given in found], dtype=object)
