"""Time series: filling their gaps, and gathering them from a table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.readers.cells import Column, categories, convert, to_number
from reproduce.readers.labels import table_groups, table_labels
from reproduce.readers.layout import Table
from reproduce.readers.samples import LABEL_NAMES, Request, Samples, Schema, count, listing, present
from reproduce.readers.subjects import PIVOT, is_identifier, with_subjects


def series_samples(
    X: list[Array],
    y: Array | None,
    groups: Array | None,
    places: Sequence[str],
    request: Request,
    notes: list[str],
    times: Sequence[Array] = (),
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
    if request.trained and len(names) != (needed := len(request.trained.names)):
        raise InputError(f"It has {count(len(names), 'channel')}; the model needs {needed}.")
    return Samples(request.trained or Schema("series", names, len(X)), X, y, groups, notes=notes)


def rows_as_series(table: Table, request: Request, notes: list[str]) -> Samples:
    """The UCR archive's layout: a label, first unless it is named, and then one channel's steps."""
    columns, roles = list(table.columns.values()), table.roles(request)
    roles |= {c.name for c in columns if table.header and is_identifier(c, c is columns[0])}
    if request.trained is None:
        target, y = table_labels(table, roles, request, notes)
    elif (target := _labels_beside_steps(table, request.trained)) is not None:
        y = categories(table.columns[target].cells, "the labels", notes, request.literals)
    else:
        y = None
    steps = [
        column
        for column in columns
        if column.name not in (target, *roles, *table.keys, *table.aside)
    ]
    if not steps:
        raise InputError("No column is left for the steps.")
    converted = convert(steps, ["number"] * len(steps), table.delimiter, request, notes)
    X = np.column_stack([values for values, _ in converted])[:, None]
    notes.append(f"Read each row as a series, from column {steps[0].name!r} to {steps[-1].name!r}.")
    places = [f"Line {line}" for line in steps[0].lines]
    samples = series_samples(
        list(X), y, table_groups(table, request, notes), places, request, notes
    )
    samples.schema = replace(
        samples.schema, target=target, ucr=True, transpose=bool(request.transpose)
    )
    used = {target, *(column.name for column in steps)}
    return with_subjects(samples, [c for c in columns if c.name not in used], table, request)


def _labels_beside_steps(table: Table, trained: Schema) -> str | None:
    """The labels' column in a file to predict. With no header, fractions show that it has none."""
    names = list(table.columns)
    if table.header:
        return next(iter(present([trained.target or "", *LABEL_NAMES], names)), None)
    if trained.ucr and trained.target is None:
        return None
    name = trained.target if trained.target in names else names[0]
    values = (to_number(cell, ".") for cell in table.columns[name].cells)
    return None if any(value and value % 1 for value in values) else name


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
            raise InputError(
                f"--time needs numbers or dates, and {clock.name!r} holds text. Leave --time out "
                f"to take the steps in the order of the rows. If it names measurements: {PIVOT}"
            )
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
    samples.schema = replace(steps.schema, kind="series", n_samples=len(parts), identifier=key.name)
    firsts = [rows[0] for rows in parts]
    steady = [
        column.take(firsts)
        for column in table.columns.values()
        if len(set(zip(codes, column.cells, strict=True))) == len(parts)
    ]
    return with_subjects(samples, steady, table, request)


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
