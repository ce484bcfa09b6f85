"""The column that says which samples come from one subject."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.identifiers import ID_NAME, SERIAL_NAME, bookkeeping_columns
from reproduce.core.stack import Array
from reproduce.readers.cells import Column, is_missing
from reproduce.readers.grids import as_cell
from reproduce.readers.layout import Table
from reproduce.readers.samples import Request, Samples, present

_WHO = (
    "patient|subject|subj|participant|person|individual|volunteer|donor|user|customer|client"
    "|speaker|writer|animal|mouse|rat"
)
_NUMBER = "[ _.-]?(id|no|nr|num|number|code|name|key|#)"
SUBJECT_NAME = re.compile(
    rf"(?i)(id[ _.-])?({_WHO})({_NUMBER})?|(.*[ _.-])?({_WHO}|family|household|litter)[ _.-]?id"
    r"|mrn|fid|pid|ptid|u?subjid|subjects"
)
_UNIT_NAME = re.compile(rf"(?i)(name|recording|trial|session|run|series|file|video)({_NUMBER})?")
PIVOT = (
    "Pivot it to a row for each sample and a column for each measurement, as pandas' pivot does."
)
_ALIKE = 0.6  # squared distances within a subject, as a share of those to the next subject
_REPEATS, _COLUMNS = 8, 200  # the fewest repeated rows, and the most columns, to judge that by


def is_identifier(column: Column, first: bool) -> bool:
    """Whether its name says that a column identifies rows or subjects, and its cells agree."""
    if ID_NAME.fullmatch(column.name):
        return True
    if SUBJECT_NAME.fullmatch(column.name):  # but not yes and no, or a few school subjects
        values = set(column.cells)
        numbered = all(re.search(r"\d", value) for value in values)
        return len(values) > (2 if numbered else 4) and _is_whole(column)
    unnamed = first and column.name in ("column 1", "X", "...1")
    serial = unnamed or (SERIAL_NAME.fullmatch(column.name) and column.name != "X")
    return bool(serial) and len(set(column.cells)) == len(column.cells) >= 10 and _is_whole(column)


def _is_whole(column: Column) -> bool:
    return column.plain is None or not (column.plain % 1 > 0).any()


def with_subjects(
    samples: Samples, columns: list[Column], table: Table, request: Request
) -> Samples:
    """Group training samples by one of these columns, which have a cell for each sample."""
    if request.trained is not None or samples.y is None:
        return samples
    if request.groups is not None:
        return replace(samples, grouped_by=table.named(request.groups, "--groups").name)
    taken = {samples.schema.target, table.target, request.series, request.time}
    taken |= set(present(request.keep, list(table.columns)))
    rows = samples.X if samples.schema.kind == "table" else pd.DataFrame()
    numbers, free = rows.select_dtypes("number"), [c for c in columns if c.name not in taken]
    column = _subjects(free, numbers, samples.y)
    if column is None:
        return samples
    samples = replace(samples, groups=(groups := _groups(column)), grouped_by=column.name)
    _refuse_long_table(numbers, groups, columns)
    if _may_be_measured(column):
        return samples
    if not (features := set(samples.schema.columns) - {column.name}):
        raise InputError(f"No column is left to learn from, since {column.name!r} names subjects.")
    return samples.only(features)


def find_subjects(frame: pd.DataFrame, y: Array) -> tuple[Hashable, Array, bool] | None:
    """The column of a DataFrame that names subjects, or None.

    With it come each row's group, and whether the column may also be a measurement.
    """
    numbers = frame.select_dtypes("number", exclude="timedelta").rename(columns=str)
    numbers = numbers.reset_index(drop=True).astype(float)
    names, lines = {str(name): name for name in frame}, range(1, len(frame) + 1)
    measured = set(numbers.columns[(numbers % 1 > 0).any()])
    measured |= {name for name in numbers.columns[_COLUMNS:] if not _is_named(name)}
    columns = []
    for name in (name for name in names if name not in measured):
        values = frame[names[name]].astype(object)
        columns.append(Column(name, [*map(as_cell, values.where(values.notna(), None))], lines))
    column = _subjects(columns, numbers, np.asarray(y))
    if column is None:
        return None
    return names[column.name], _groups(column), _may_be_measured(column)


def _subjects(columns: list[Column], numbers: pd.DataFrame, y: Array) -> Column | None:
    """The column whose name shows it, or else whose values each have several rows, of one class.

    Of several, the one with the fewest values holds the most rows together.
    """
    claims = [(_claim(column, numbers, y), column) for column in columns if _is_whole(column)]
    best = max(claims, key=lambda claim: (claim[0], -len(set(claim[1].cells))), default=None)
    return best[1] if best and best[0] else None


def _groups(column: Column) -> Array:
    """Each row's subject. A row with none is a group of its own."""
    keys = enumerate(_keys(column), start=1)
    return np.array([str(key) or f"row {row}" for row, key in keys], dtype=object)


def _may_be_measured(column: Column) -> bool:
    """Whether a number that a subject's rows share may be its weight, say, and not its number."""
    if column.plain is None or _is_named(column.name):
        return False
    numbers = pd.unique(column.plain)
    counted = (np.diff(np.sort(numbers)) == 1).mean() > 0.8
    return not (counted or bookkeeping_columns(numbers[:, None]))


def _is_named(name: str) -> bool:
    return any(each.fullmatch(name) for each in (SUBJECT_NAME, ID_NAME, SERIAL_NAME, _UNIT_NAME))


def _keys(column: Column) -> list[str]:
    """Each row's subject, or nothing. Ids such as ``309_1`` and ``309_2`` share their start."""
    if column.plain is not None:
        return list(column.cells)
    if len(set(column.cells)) == len(column.cells):
        return [re.sub(r"[ _.-][^ _.-]+$", "", cell) for cell in column.cells]
    return ["" if is_missing(cell) else cell for cell in column.cells]


def _claim(column: Column, numbers: pd.DataFrame, y: Array) -> int:
    """How surely a column names subjects, from 0 to 3."""
    keys = _keys(column)
    sizes = Counter(filter(None, keys))
    if not 2 < len(sizes) < sizes.total():
        return 0
    stems = len(set(column.cells)) == len(keys)
    named = not stems and _is_named(column.name)
    pure = len({pair for pair in zip(keys, y, strict=True) if pair[0]}) == len(sizes)
    if pure and len(sizes) == len(set(y)):  # the subjects are the classes
        return 0
    if named and SUBJECT_NAME.fullmatch(column.name) and is_identifier(column, first=False):
        return 3
    if pure and len(sizes) >= max(6, 2 * len(set(y))):
        repeated = sizes.total() >= 1.5 * len(sizes) and len(sizes) >= 10
        spellings = {re.sub(r"\d+", "0", key) for key in sizes}
        coded = len(spellings) == 1 and re.search(r"^[^\W\d].*0", spellings.pop())  # P01, P02
        if named or (repeated and coded and not stems) or _are_alike(column, numbers, y):
            return 2
    numbered = named and ID_NAME.fullmatch(column.name)
    return int(bool(numbered) and (len(sizes) >= 10 or column.name.lower() == "id"))


def _are_alike(column: Column, numbers: pd.DataFrame, y: Array) -> bool:
    """Whether rows with one key are much closer than rows with the next, in the same class.

    Neighbouring values of a measurement would be about as close as equal ones.
    """
    keys, numbers = _keys(column), numbers.drop(columns=column.name, errors="ignore")
    if numbers.empty:
        return False
    numbers = numbers.iloc[:, :: 1 + numbers.shape[1] // _COLUMNS]
    order = pd.Series(keys if column.plain is None else column.plain)
    rows = ~numbers.duplicated() & (pd.Series(keys) != "")  # copies of a row prove nothing
    ranks = numbers[rows].rank().fillna(rows.sum() / 2)
    subjects = ranks.groupby([pd.Series(y)[rows], order[rows]])
    if (repeats := len(ranks) - subjects.ngroups) < _REPEATS:
        return False
    within = np.square(ranks - subjects.transform("mean")).to_numpy().sum() / repeats
    steps: Array = subjects.first().groupby(level=0).diff().dropna().to_numpy()
    return bool(len(steps) and 2 * within < _ALIKE * np.square(steps).sum(axis=1).mean())


def _refuse_long_table(numbers: pd.DataFrame, keys: Array, columns: list[Column]) -> None:
    """One column of numbers varies within a subject, and one of words says what each is."""
    if not 0 < numbers.shape[1] <= _COLUMNS or len(keys) < 3 * len(set(keys)):
        return
    if (numbers.groupby(keys).nunique().max() > 1).sum() != 1:
        return
    for column in columns:
        once = len(set(zip(keys, column.cells, strict=True))) == len(keys)
        if once and 2 * len(set(column.cells)) <= len(keys) and column.guess_type() == "text":
            raise InputError(
                f"It has a row for each measurement, which {column.name!r} names. {PIVOT} If each "
                "row is a sample, name the column of subjects with --groups."
            )
