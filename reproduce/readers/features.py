"""What rows of features share, from whichever format: views, and notes on their values."""

from dataclasses import replace
from pathlib import Path

from reproduce.core.errors import InputError
from reproduce.core.text import decode
from reproduce.readers.content import unpack
from reproduce.readers.grids import split_text
from reproduce.readers.leaks import note_identifiers
from reproduce.readers.samples import Request, Samples, count, listing


def finish_table(samples: Samples, request: Request) -> Samples:
    """Add the notes on a table, and group its columns as ``request.views`` asks."""
    X, schema, notes = samples.X, samples.schema, samples.notes
    numbers = X.select_dtypes(include="number")
    for gaps, treatment in (
        (numbers.isna().sum(), "take the median of the training rows"),
        ((X.select_dtypes(exclude="number") == "").sum(), "form a category of their own"),
    ):
        if gaps.any():
            notes.append(
                f"Missing values {treatment}: {count(int(gaps.sum()), 'cell')} in "
                f"{listing(gaps.index[gaps > 0])}."
            )
    if request.trained is None and samples.y is not None:
        types = dict(zip(X, schema.types, strict=True))
        plain = [name for name in numbers if types[name].startswith("number")]
        note_identifiers(numbers[plain].to_numpy(), plain, samples.y, notes)
        if request.views:
            views = _views(list(X), request, notes)
            schema = replace(schema, names=tuple(views), views=tuple(map(tuple, views.values())))
            samples.schema = replace(schema, types=tuple(types[name] for name in schema.columns))
            samples.X = X[list(schema.columns)]
        if schema.views:
            sizes = (f"{n} ({len(v):,})" for n, v in zip(schema.names, schema.views, strict=True))
            notes.append(f"Built a kernel for each view, of so many columns: {listing(sizes)}.")
    return samples


def _views(names: list[str], request: Request, notes: list[str]) -> dict[str, list[str]]:
    """Each view's columns: from a file of lines ``column,view``, or by their names' prefixes."""
    option = str(request.views)
    if Path(option).is_file():
        text = decode(unpack(Path(option), request.max_memory), request.encoding, notes)
        pairs = [(c[0], c[1]) for _, c in split_text(text).rows if len(c) > 1 and c[1]]
    else:
        pairs = [
            (name, name.partition(option)[0].strip()) for name in names if name.find(option) > 0
        ]
    known, found = set(names), dict[str, list[str]]()
    for column, view in dict.fromkeys(pairs):
        if column in known:
            found.setdefault(view, []).append(column)
    if not found:
        raise InputError(
            f"--views {option!r} is neither a separator in the columns' names nor a file of lines "
            f"'column,view' that names any of them. They are {listing(names)}."
        )
    if absent := [column for column, _ in pairs[1:] if column not in known]:  # after any header
        notes.append(f"The views name columns that are absent or left out: {listing(absent)}.")
    if alone := known - {column for column, _ in pairs}:
        notes.append(f"These columns are in no view, so each is its own: {listing(sorted(alone))}.")
    for name in sorted(alone):
        found.setdefault(name, []).append(name)
    return found
