"""The UEA and UCR archives' ``.ts`` format for time series."""

import re

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.core.stack import Array
from reproduce.core.text import tidy
from reproduce.readers.cells import categories
from reproduce.readers.content import SMALLER
from reproduce.readers.samples import Request, Samples, count, excerpt, listing
from reproduce.readers.series import series_samples

_OUTSIDE_BRACKETS = re.compile(r"\([^()]*\)|(:)")


def read_uea(text: str, request: Request, notes: list[str]) -> Samples:
    """One (channels, time) array for each line after ``@data``."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), start=1)]
    lines = [(number, line) for number, line in lines if line and line[0] not in "#%"]
    header, rows = _header(lines)

    def declared(keyword: str) -> bool:
        return " ".join(header.get(keyword, [])[:1]).lower() == "true"

    def stated(keyword: str) -> int:
        return int(word) if (word := "".join(header.get(keyword, []))).isdecimal() else 0

    if declared("targetlabel") and request.trained is None:
        raise InputError("@targetLabel marks a continuous target, but these methods classify.")
    labelled = declared("classlabel") or declared("targetlabel")
    if "classlabel" not in header and not labelled:
        raise InputError("The header has no @classLabel line to say whether labels follow.")
    if not labelled and request.trained is None:
        raise InputError("It has no labels (@classLabel false), so it can only be predicted.")
    classes = {name.casefold(): name for name in header.get("classlabel", [])[1:]}
    width, length = stated("dimensions") or stated("dimension"), stated("serieslength")
    width = width or int(declared("univariate"))

    X, grids, labels, size = [], [], [], 0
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
        lengths = {len(values) for _, values in channels}
        length = length or max(lengths)
        if declared("equallength") and lengths - {length}:
            raise InputError(
                f"Line {number} has a channel of {count(min(lengths - {length}), 'value')}, but "
                f"@equalLength true promises {length}. Complete it, or write @equalLength false."
            )
        grids.append(grid := np.unique(np.concatenate([times for times, _ in channels])))
        # Channels that share no timestamps fill far more than the file holds.
        if (size := size + 16 * width * len(grid)) > 25 * len(text):
            check_memory(size, request.max_memory, "Reading these series", SMALLER)
        X.append(series := np.full((width, len(grid)), np.nan))
        for row, (times, values) in zip(series, channels, strict=True):
            row[np.searchsorted(grid, times)] = values

    if "(" in rows[0][1]:
        notes.append("Timestamps order the values and line up the channels; spacing is not used.")
    literals = (*request.literals, *(name for name in classes.values() if name != "?"))
    y = categories(labels, "the labels", notes, literals) if labelled else None
    places = [f"Line {number}" for number, _ in rows]
    return series_samples(X, y, None, places, request, notes, times=grids)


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
    return values
