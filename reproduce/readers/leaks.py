"""Columns that give the class away without saying anything about it."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.readers.cells import Column
from reproduce.readers.samples import listing

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|unnamed: 0|#|row[ _.]?names?)|.*[a-z]I[dD]"
)
# What pandas, R and people call a first column of row numbers.
_INDEX_NAME = re.compile(r"(?i:column 1|index|level_0|row|obs|n[or]\.?)|X|\.\.\.1")
_TIME_NAME = re.compile(r"(?i)^t$|time|step|frame|date|day|week|second")


def is_identifier(column: Column, first: bool) -> bool:
    """Named as one, or numbering the rows: such a column gives away a file sorted by class."""
    if _ID_NAME.fullmatch(column.name):
        return True
    numbers = column.plain
    if numbers is None or len(numbers) < 10 or (numbers % 1).any():
        return False
    if first and _INDEX_NAME.fullmatch(column.name):
        return len(set(numbers)) == len(numbers)
    steps = np.diff(numbers)
    return bool((steps > 0).all() and (steps == 1).mean() > 0.8)


def note_identifiers(values: Array, names: Iterable[str], y: Array, notes: list[str]) -> None:
    """Name the columns of whole numbers that never repeat, and whose order gives the class away."""
    codes, suspects = pd.factorize(y)[0], []
    by_chance = (len(y) - 1) * (1 - np.square(np.bincount(codes) / len(y)).sum())
    for name, column in zip(names, values.T, strict=True):
        if len(y) >= 10 and not (column % 1).any() and len(np.unique(column)) == len(y):
            changes = np.count_nonzero(np.diff(codes[np.argsort(column)])) - codes.max()
            suspects += [str(name)] if changes < by_chance / 3 else []
    if suspects:
        notes.append(
            f"Column {listing(suspects)} may be an identifier: its whole numbers never repeat, and "
            "predict the class on their own. If so, leave it out, or the accuracy means nothing."
        )


def check_subjects(columns: list[Column], kept: set[str], y: Array, notes: list[str]) -> None:
    """Look for columns with several values in a class, each on several rows of that class.

    A table in which such rows follow a clock is refused, unless that column is ``kept``.
    """
    n_classes, subjects = len(set(y)), []
    for column in columns:
        whole = column.plain is None or not (column.plain % 1).any()
        if not (whole and n_classes < (distinct := len(set(column.cells))) <= len(y) / 3):
            continue
        if len(set(zip(column.cells, y, strict=True))) > distinct:
            continue
        clocks = (other.name for other in columns if _is_clock(other, column))
        if column.name not in kept and (clock := next(clocks, None)):
            raise InputError(
                f"Its rows look like the steps of {distinct:,} series, and as samples they would "
                f"give each other away. Give --series {column.name!r} --time {clock!r}. If each "
                f"row is a sample, give --groups {column.name!r} to hold related rows out "
                f"together, or --keep {column.name!r} if that column is a feature."
            )
        subjects += [column.name] if distinct >= max(2 * n_classes, 6) else []
    if subjects:
        notes.append(
            f"Took each row as a sample, but rows that agree in {listing(subjects)} all have one "
            "class, and so give each other away. If they are the steps of a series, give --series "
            "and --time; if they come from one subject, --groups."
        )


def _is_clock(column: Column, subject: Column) -> bool:
    """Whether all subjects take their steps from this column, or it is named as time and rises."""
    if len(set(zip(subject.cells, column.cells, strict=True))) < len(column.cells):
        return False
    values = pd.Series(column.cells if column.plain is None else column.plain)
    each = values.groupby(np.array(subject.cells))
    rises = _TIME_NAME.search(column.name) and each.is_monotonic_increasing.all()
    return bool(rises or values.nunique() == each.size().max())
