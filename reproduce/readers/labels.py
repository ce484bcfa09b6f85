"""Finding a table's labels and groups."""

import re
from collections import Counter
from collections.abc import Sequence

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.readers.cells import Column, categories, is_number, to_number
from reproduce.readers.layout import SAMPLE_ID, Table
from reproduce.readers.samples import LABEL_NAMES, Request, count, listing, present

# Names that speak against the last column, and those that count only if it cannot be the labels.
_STRONG_HINT = re.compile(
    r"(?i)(.*[ _.])?(class|label|target|outcome|diagnosis|pheno(type)?)([ _.].*|\d)?"
)
_WEAK_HINT = re.compile(
    r"(?i)(.*[ _.])?(group|condition|status|disease|dx|response|category|(sub)?type|treatment)"
)


def table_labels(
    table: Table, taken: set[str], request: Request, notes: list[str]
) -> tuple[str | None, Array]:
    """The name of the column of labels, unless they have a file of their own, and the labels."""
    target = None if request.labels else _target(table, taken, request, notes)
    column = table.columns[target or table.target or ""]
    y = categories(column.cells, f"column {column.name!r}", notes, request.literals)
    _refuse_lost_class(column.cells, y)
    return target, y


def _refuse_lost_class(cells: Sequence[str], y: Array) -> None:
    """``NA`` may be a class if it is as common as one, or is spelt like the others."""
    classes = Counter(filter(None, y))
    lost = Counter(cell for cell, label in zip(cells, y, strict=True) if not label)
    for word, n in lost.items():
        if word.isalpha() and n > 1 and not all(map(is_number, classes)):
            alike = all(len(c) == len(word) and c.isupper() == word.isupper() for c in classes)
            if alike or (n > 4 and 2 * n * len(classes) >= classes.total()):
                raise InputError(
                    f"{count(n, 'row')} have the label {word!r}, beside {listing(classes)}. Give "
                    f"--literal {word} if that is a class, or --missing {word} if they have none."
                )


def _target(table: Table, taken: set[str], request: Request, notes: list[str]) -> str:
    names = list(table.columns)
    # A column y beside a column x is a coordinate.
    usual = [name for name in LABEL_NAMES if name != "y" or not present(["x"], names)]
    wanted = [request.target] if request.target else [*filter(None, [table.target]), *usual]
    named = present(wanted, names)
    free = [name for name in names if name not in taken and name not in table.keys]
    plain = not (request.transpose or request.ucr)
    if plain and not (named or request.target):
        named = _evident([table.columns[name] for name in free])
    if not named and request.transpose is None and not (request.series or request.ucr):
        _refuse_other_layouts(table, wanted, request)
    if request.target is not None:
        if (target := table.named(request.target, "--target").name) in taken:
            raise InputError(f"{request.target!r} is the target, so it cannot have another role.")
        return target
    if request.ucr:
        unnamed = [name for name in free if name != SAMPLE_ID][:1]
    elif request.transpose:  # the last row is a measurement like the others
        texts = [n for n in free if n != SAMPLE_ID and table.columns[n].guess_type() == "text"]
        unnamed = [name for name in texts if name not in table.columns[name].cells]
    else:
        doubtful = table.header and _ends_a_run([table.columns[name] for name in free])
        unnamed = [] if doubtful or table.views else free[-1:]
    named = [name for name in named if name in free]
    if not named and len(unnamed) != 1:
        raise InputError("It is not clear where the labels are. Give --target or --labels.")
    target = (named or unnamed)[0]
    notes.append(f"Took column {target!r} as the labels; --target names another.")
    return target


def _evident(columns: list[Column]) -> list[str]:
    """The column whose name suggests labels, if the last one is evidently a feature."""

    def hinted(hint: re.Pattern[str]) -> list[str]:
        found = (column for column in columns if hint.fullmatch(column.name))
        return [c.name for c in found if 1 < len(set(c.cells)) <= len(c.cells) / 2]

    strong, weak = hinted(_STRONG_HINT), hinted(_WEAK_HINT)
    if not (hints := strong or weak) or columns[-1].name in (*strong, *weak):
        return []
    feature = _is_measured(columns[-1]) or _ends_a_run(columns)
    if feature and len(hints) == 1:
        return hints
    if feature or strong:
        raise InputError(
            f"The labels may be in {listing(hints)}, or in the last column, {columns[-1].name!r}. "
            "Name them with --target."
        )
    return []


def _ends_a_run(columns: list[Column]) -> bool:
    """Whether the last column is like the two before it, in its numbered name and its values."""
    if len(columns) < 3 or columns[-1].name.isdecimal():
        return False
    stems = {re.split(r"\d", column.name)[0] for column in columns[-3:]}
    values = [set(column.cells) for column in columns[-3:]]
    return (
        len(stems) == 1
        and values[-1] <= values[0] | values[1]
        and len(values[0]) <= 2 * len(values[-1])
    )


def _is_measured(column: Column) -> bool:
    return column.guess_type() == "number" and not _are_codes(column)


def table_groups(table: Table, request: Request, notes: list[str]) -> Array | None:
    """Each row's value in the column that ``request.groups`` names."""
    if request.groups is None:
        return None
    column = table.named(request.groups, "--groups")
    groups = categories(column.cells, f"column {column.name!r}", notes, request.literals)
    if "" in groups:
        cell = column.cells[list(groups).index("")]
        raise column.fault(cell, "names no group. With --groups every row needs one.")
    return groups


def _refuse_other_layouts(table: Table, wanted: list[str], request: Request) -> None:
    """With no column named as the labels, refuse a table whose last column is unlikely to be."""
    columns = list(table.columns.values())
    first, last = columns[0], columns[-1]
    if len(columns) < 4:
        return
    heads = [cell.casefold() for cell in (*table.units[:1], *first.cells)]
    in_a_row = any(heads.count(name.casefold()) == 1 for name in wanted)
    row_names = first.guess_type() == "text" and 2 * len(set(heads)) > len(heads)
    words = len(table.units) >= len(columns) and all(table.units[1 : len(columns)])
    numbered = len({re.sub(r"\d", "", column.name) for column in columns[-3:]}) == 1
    measured = _is_measured(last)
    guessed = request.target is None and table.header
    if in_a_row or (guessed and row_names and (words or numbered or measured)):
        raise InputError(
            "No column is named as the labels, and it looks as if each column were a sample. If "
            "so, give --transpose. If each row is one, name the column of labels with --target."
        )
    labelled = _are_codes(first) or first.guess_type() == "text"
    if not (request.target or table.header) and labelled and measured:
        raise InputError(
            "It has no header, and the labels seem to come first. If each row is a series, as in "
            "the UCR archive, give --ucr. If the columns are features, give --target 'column 1'."
        )


def _are_codes(column: Column) -> bool:
    """Whether most cells hold one of a few whole numbers."""
    tally = Counter(column.cells)
    values = ((to_number(cell, "."), n) for cell, n in tally.items())
    whole = [n for value, n in values if value is not None and not value % 1]
    return 2 * sum(whole) > tally.total() >= 2 * len(whole) > 2
