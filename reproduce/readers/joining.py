"""Joining tables by their samples' ids."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from scipy.optimize import linear_sum_assignment

from reproduce.core.errors import InputError
from reproduce.core.identifiers import MIN_ROWS, SERIAL_NAME, bookkeeping_columns
from reproduce.core.text import tidy
from reproduce.readers.cells import Column
from reproduce.readers.layout import SAMPLE_ID, Table
from reproduce.readers.samples import LABEL_NAMES, Request, Schema, count, listing, present
from reproduce.readers.subjects import is_identifier


def numbers_rows(column: Column) -> bool:
    """Whether a column counts the rows from 0 or 1, as pandas and R do."""
    n = len(column.cells)
    return any(list(column.cells) == [*map(str, range(start, start + n))] for start in (0, 1))


def id_columns(table: Table, other: Table | None = None) -> list[Column]:
    """The columns that could hold ids: by name, as words that seldom repeat, or as serials.

    Numbers that an ``other`` table has too also count.
    """
    found = _shared_numbers(table, other) if other else []
    for column in table.columns.values():
        first = column is table.first
        if column.name == SAMPLE_ID or SERIAL_NAME.fullmatch(column.name):
            fits = column.plain is None or not (column.plain % 1).any()
        elif column.plain is None:
            fits = 2 * len(set(column.cells)) > len(column.cells) and column.guess_type() == "text"
        else:
            values = column.plain[:, None]
            fits = first and (numbers_rows(column) or bool(bookkeeping_columns(values)))
        found += [column] if fits or is_identifier(column, first and table.header) else []
    return found


def _shared_numbers(table: Table, other: Table) -> list[Column]:
    """Whole numbers that never repeat, and recur in the other's like-named or first column."""
    found = []
    for column in table.columns.values():
        twin = other.columns.get(column.name, other.first if column is table.first else None)
        if twin and column.plain is not None and not (column.plain % 1).any():
            n, cells = len(column.cells), set(column.cells)
            shared = len(cells.intersection(twin.cells))
            enough = shared == n or (len(cells) == n and shared > max(n / 2, MIN_ROWS))
            found += [column] if enough and not numbers_rows(twin) else []
    return found


def _respelt(column: Column, model: Column) -> Column:
    """Ids in the other column's capitals and punctuation, which R changes in a header."""

    def form(cell: str) -> str:
        return re.sub(r"[ _-]", ".", cell.casefold())

    exact = set(model.cells)
    spelling = {form(cell): cell for cell in exact.difference(column.cells)}
    cells = [cell if cell in exact else spelling.get(form(cell), cell) for cell in column.cells]
    return replace(column, cells=cells)


def matching_ids(ours: list[Column], theirs: list[Column]) -> tuple[Column, Column] | None:
    """The two columns that share the most ids, if that is most of one's, in the first's spelling.

    Row numbers are a last resort, since any two files have some in common.
    """
    real = all(any(not numbers_rows(column) for column in side) for side in (ours, theirs))
    best, most = None, (False, 0)
    for one, other in product(ours, theirs):
        pair = one, _respelt(other, one)
        a, b = (set(column.cells) - {""} for column in pair)
        shared, fewer = len(a & b), min(len(a), len(b))
        counted = any(map(numbers_rows, pair))
        same = pair[0].name.casefold() == pair[1].name.casefold() != "column 1"
        if counted and not same:
            as_many = len(pair[0].cells) == len(pair[1].cells)
            if real or shared < fewer or (as_many and len(a) != len(b)):
                continue
        if 2 * shared > fewer and (not counted, shared) > most:
            best, most = pair, (not counted, shared)
    return best


def view_names(paths: list[Path]) -> list[str]:
    """What tells the files apart: ``rna`` and ``protein`` for omics_rna.csv, omics_protein.csv."""
    stems = [Path(re.sub(r"\.(gz|bz2|xz|zip)$", "", path.name)).stem for path in paths]
    starts = (stems[0][: gap.end()] for gap in re.finditer("[ _.-]", stems[0]))
    start = max((s for s in starts if all(stem.startswith(s) for stem in stems)), default="")
    for names in (
        [stem.removeprefix(start) for stem in stems],
        stems,
        [path.resolve().parent.name for path in paths],
        [path.name for path in paths],
    ):
        if len(set(names)) == len(paths) and all(name.strip("0123456789") for name in names):
            return [tidy(name) for name in names]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A file is given twice.")
    return [tidy(str(path)) for path in paths]


def join_views(tables: dict[str, Table], request: Request, notes: list[str]) -> Table:
    """One table from several. A name that differing columns share gets its view as a prefix.

    Training takes the samples that all files have, since a view may be absent for one class only.
    """
    trained = request.trained and (request.trained.whole or request.trained)
    if trained and len(trained.files) == len(tables):
        tables = _as_trained(tables, trained, notes)
    tables, key = _aligned(tables, trained is None, notes)
    prefixed = _to_predict(tables, trained) if trained else _clashing(tables, key, request)
    columns = {key.name: key} if key else {}
    keys, views, nominal = list(columns), {view: list[str]() for view in tables}, set()
    for view, table in tables.items():
        for name, column in table.columns.items():
            joined = f"{view}:{name}" if (view, name) in prefixed else name
            if joined in columns:
                continue
            columns[joined] = replace(column, name=joined)
            views[view].append(joined)
            if is_identifier(column, table.header and column is table.first):
                keys.append(joined)
            if name in table.nominal:
                nominal.add(joined)
    first = next(iter(tables.values()))
    return Table(
        columns,
        header=all(table.header for table in tables.values()),
        delimiter=first.delimiter,
        nominal=nominal,
        keys=keys,
        skipped={name for table in tables.values() for name in table.skipped},
        views=views,
    )


def _clashing(
    tables: dict[str, Table], key: Column | None, request: Request
) -> set[tuple[str, str]]:
    """The views and names of the columns that need a prefix. A copy of another is read once."""
    seen: dict[str, Sequence[str]] = {}
    names = {key.name, *key.cells} if key else set()  # a matrix has a column for each id
    for table in tables.values():
        names |= {k for k, c in table.columns.items() if seen.setdefault(k, c.cells) != c.cells}
    if labels := present(
        [request.target] if request.target else LABEL_NAMES, [*names & seen.keys()]
    ):
        raise InputError(f"The files disagree on some samples' {labels[0]!r}. Keep it in one.")
    return set(product(tables, names))


def _to_predict(tables: dict[str, Table], trained: Schema) -> set[tuple[str, str]]:
    """The same for a model, which must get no column from another view's file."""
    pairs = [(view, name) for view, table in tables.items() for name in table.columns]
    if trained.kind != "table":
        return {(view, name) for view, name in pairs if name != trained.target}
    views = zip(trained.names, trained.views, strict=False)
    homes = {column: view for view, columns in views for column in columns if view in tables}
    return {(v, name) for v, name in pairs if f"{v}:{name}" in homes or homes.get(name, v) != v}


def _as_trained(tables: dict[str, Table], trained: Schema, notes: list[str]) -> dict[str, Table]:
    """Each file under the model's name for it: by its columns, else its name, else its place."""
    columns = dict(zip(trained.names, trained.views, strict=False))
    merit = [
        [
            4 * all(c.removeprefix(f"{view}:") in table.columns for c in columns.get(view, ()))
            + 2 * (view in re.split(r"[ _.-]", name) or view == name)
            + 0.5 * (place == index)
            for index, (name, table) in enumerate(tables.items())
        ]
        for place, view in enumerate(trained.files)
    ]
    names = [list(tables)[index] for index in linear_sum_assignment(merit, maximize=True)[1]]
    if names != list(trained.files):
        notes.append(f"Took the files {listing(names)} as the views {listing(trained.files)}.")
    return {view: tables[name] for view, name in zip(trained.files, names, strict=True)}


def _aligned(
    tables: dict[str, Table], training: bool, notes: list[str]
) -> tuple[dict[str, Table], Column | None]:
    """The tables with their rows in one order and without their ids, and those ids."""
    (lead, first), *others = tables.items()
    keys: dict[str, Column] = {}
    for view, table in others:
        ours = [keys[lead]] if keys else id_columns(first, table)
        if pair := matching_ids(ours, id_columns(table, first)):
            keys[lead], keys[view] = pair
    if len(keys) < len(tables):
        real = {view: c for view, t in tables.items() for c in id_columns(t) if not numbers_rows(c)}
        sizes = [len(table.first.cells) for table in tables.values()]
        if len(real) > 1 or len(set(sizes)) > 1:
            shown = "".join(f" {view} has {listing(c.cells, 3)}." for view, c in real.items())
            raise InputError(
                f"The files have {listing(sizes)} rows, and no column of ids in common.{shown} "
                "Give each the samples' ids, or --transpose if each column is a sample."
            )
        notes.append("The files share no ids, so their rows were taken to be in one order.")
        return tables, None
    rows: dict[str, Sequence[int]]
    if all(key.cells == keys[lead].cells for key in keys.values()):
        ids, rows = list(keys[lead].cells), {view: range(len(keys[lead].cells)) for view in keys}
    else:
        ids, rows = _rows_by_id(keys, training, notes)
    notes.append(f"Joined the files by {keys[lead].name!r}.")
    aligned = {}
    for view, table in tables.items():
        columns = {k: c for k, c in table.columns.items() if k != keys[view].name}
        aligned[view] = replace(table, columns=columns).take(rows[view])
    return aligned, replace(keys[lead].take(rows[lead]), cells=ids)


def _rows_by_id(
    keys: dict[str, Column], training: bool, notes: list[str]
) -> tuple[list[str], dict[str, Sequence[int]]]:
    """The samples' ids, and the row of each in every file; -1 where it has none."""
    places = {}
    for view, key in keys.items():
        [(cell, n)] = Counter(key.cells).most_common(1)
        if n > 1 or "" in key.cells:
            problem = f"is on {n} rows of {view}" if n > 1 else f"is no id, in {view}"
            raise key.fault(cell if n > 1 else "", f"{problem}. Give each sample one row and id.")
        places[view] = {cell: row for row, cell in enumerate(key.cells)}
    tally = Counter(cell for key in keys.values() for cell in key.cells)
    if partial := [cell for cell, n in tally.items() if n < len(keys)]:
        fate = "Dropped" if training else "Some values are missing for"
        notes.append(
            f"{fate} {count(len(partial), 'sample')} that a file lacks: {listing(partial)}."
        )
    ids = [cell for cell, n in tally.items() if n == len(keys) or not training]
    if not ids:
        raise InputError("No sample is in all of the files.")
    return ids, {view: [rows.get(cell, -1) for cell in ids] for view, rows in places.items()}
