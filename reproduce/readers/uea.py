"""The UEA and UCR archives' ``.ts`` format for time series."""

import re

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.core.stack import Array
from reproduce.readers.cells import categories
from reproduce.readers.content import tidy
from reproduce.readers.samples import Request, Samples, Schema, count, excerpt, listing

_OUTSIDE_BRACKETS = re.compile(r"\([^()]*\)|(:)")


def is_uea(text: str) -> bool:
    """Whether the first line that is no comment is one of the format's keywords."""
    lines = (line.strip() for line in text[: 2**20].split("\n"))
    first = next((line for line in lines if line and line[0] not in "#%"), "")
    if first.lower().startswith("@relation"):
        raise InputError("It is an ARFF file. Save it as CSV, or as .ts if it holds series.")
    keywords = "problemname|timestamps|missing|univariate|dimensions?|equallength|serieslength"
    return bool(re.match(rf"@({keywords}|classlabel|targetlabel|data)(\s|$)", first.lower()))


def read_uea(text: str, request: Request, notes: list[str]) -> Samples:
    """One (channels, time) array for each line after ``@data``.

    Gaps are interpolated within their own series. A channel with no value at all stays NaN.
    """
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), start=1)]
    lines = [(number, line) for number, line in lines if line and line[0] not in "#%"]
    header, rows = _header(lines)

    def declared(keyword: str) -> bool:
        return " ".join(header.get(keyword, [])[:1]).lower() == "true"

    if declared("targetlabel") and request.trained is None:
        raise InputError("@targetLabel marks a continuous target, but these methods classify.")
    labelled = declared("classlabel") or declared("targetlabel")
    if "classlabel" not in header and not labelled:
        raise InputError("The header has no @classLabel line to say whether labels follow.")
    if not labelled and request.trained is None:
        raise InputError("It has no labels (@classLabel false), so it can only be predicted.")
    classes = {name.casefold(): name for name in header.get("classlabel", [])[1:]}
    stated = "".join(header.get("dimensions", header.get("dimension", [])))
    width = int(stated) if stated.isdecimal() else None

    X, labels, n_gaps, n_uneven, size = [], [], 0, 0, 0
    for number, line in rows:
        fields = _OUTSIDE_BRACKETS.sub(lambda found: "\n" if found[1] else found[0], line)
        parts = [part.strip() for part in fields.split("\n")]
        if labelled:
            label = tidy(parts.pop())
            unknown = request.trained is not None and label in ("", "?")
            if classes and label not in header["classlabel"][1:] and not unknown:
                if label.casefold() not in classes:
                    raise InputError(
                        f"Line {number} ends in {excerpt(label)!r}, which is not among the "
                        f"header's labels, {listing(classes.values())}."
                    )
                label = classes[label.casefold()]
            labels.append(label)
        width = width or len(parts)
        if len(parts) != width or not parts:
            raise InputError(f"Line {number} has {count(len(parts), 'channel')}, not {width or 1}.")
        try:
            channels = [_channel(part) for part in parts]
        except ValueError as error:
            raise InputError(f"Line {number}: {error}.") from None
        present = [times[~np.isnan(values)] for times, values in channels]
        grid = np.unique(np.concatenate([times for times, _ in channels]))
        if not any(map(len, present)):
            raise InputError(f"Line {number} has no values.")
        grid = grid[grid <= np.concatenate(present).max()]  # archives pad short series with ?
        size += 8 * width * len(grid)
        if size > 1e6:
            check_memory(size, request.max_memory, "Reading these series", "Keep a subsample")
        series = np.full((width, len(grid)), np.nan)
        for index, (times, (_, values)) in enumerate(zip(present, channels, strict=True)):
            if len(times):
                series[index] = np.interp(grid, times, values[~np.isnan(values)])
        n_gaps += series.size - sum(map(len, present))
        n_uneven += len(grid) < max(len(times) for times, _ in channels)
        X.append(series)

    if n_gaps:
        notes.append(
            f"Filled {count(n_gaps, 'missing value')} by interpolation within the series; a "
            "channel with no value takes its mean over the training series."
        )
    if n_uneven:
        notes.append(f"Dropped the missing values that pad the end of {n_uneven:,} series.")
    if "(" in rows[0][1]:
        notes.append("Timestamps order the values and line up the channels; spacing is not used.")
    literals = (*request.literals, *(name for name in classes.values() if name != "?"))
    y = categories(labels, "the labels", notes, literals) if labelled else None
    if request.trained is None and y is not None and not all(y):
        raise InputError(f"Line {rows[list(y).index('')][0]} has no label.")
    names = tuple(f"channel {index + 1}" for index in range(len(X[0])))
    if request.trained is not None and len(names) != len(request.trained.names):
        raise InputError(
            f"It has {count(len(names), 'channel')}; the model needs {len(request.trained.names)}."
        )
    schema = request.trained or Schema("series", names, len(X), literals=request.literals)
    return Samples(schema, X, y, notes=notes)


def _header(lines: list[tuple[int, str]]) -> tuple[dict[str, list[str]], list[tuple[int, str]]]:
    header: dict[str, list[str]] = {}
    for index, (number, line) in enumerate(lines):
        keyword, *words = tidy(line).split() or [""]
        if keyword.lower() == "@data":
            if index + 1 == len(lines):
                raise InputError(f"No series follows @data at line {number}.")
            return header, lines[index + 1 :]
        if not keyword.startswith("@"):
            raise InputError(f"Line {number}: expected an @keyword, or @data before the series.")
        header[keyword[1:].lower()] = words
    raise InputError("It has no @data line.")


def _channel(text: str) -> tuple[Array, Array]:
    """Rising times, and values with NaN where missing."""
    if "(" not in text:
        values = _values(text.split(",")) if text else np.empty(0)
        return np.arange(len(values), dtype=np.float64), values
    pair = r"\(([^()]*),([^(),]*)\)"
    if rest := re.sub(pair, "", text).strip(", \t"):
        raise ValueError(f"expected (time,value) pairs; got {excerpt(rest)!r}")
    stamps, cells = zip(*re.findall(pair, text), strict=True)
    try:
        times = np.array(stamps, dtype=np.float64)
    except ValueError:
        parsed = pd.to_datetime(
            [s.strip() for s in stamps], format="ISO8601", errors="coerce", utc=True
        )
        times = np.asarray((parsed - pd.Timestamp(0, tz="UTC")).total_seconds())
    if not np.isfinite(times).all():
        bad = stamps[int(np.argmin(np.isfinite(times)))]
        raise ValueError(f"the time {excerpt(bad)!r} is neither a number nor YYYY-MM-DD hh:mm:ss")
    if len(set(times)) < len(times):
        raise ValueError("a channel has two values at one time")
    order = np.argsort(times)
    return times[order], _values(list(cells))[order]


def _values(cells: list[str]) -> Array:
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        try:
            values[index] = np.nan if cell.strip() == "?" else float(cell)
        except ValueError:
            raise ValueError(f"{excerpt(cell)!r} is neither a number nor ?") from None
    if np.isinf(values).any():
        raise ValueError("a value is infinite")
    return values
