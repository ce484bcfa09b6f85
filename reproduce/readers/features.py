"""The last step for samples from whichever format: what is left out, views, and notes."""

from dataclasses import replace
from pathlib import Path

from reproduce.core.errors import InputError
from reproduce.core.text import decode
from reproduce.readers.content import unpack
from reproduce.readers.grids import split_text
from reproduce.readers.leaks import find_leaks
from reproduce.readers.samples import Request, Samples, count, listing


def finish(samples: Samples, request: Request) -> Samples:
    """Samples as a model takes them. A file to predict gets the model's schema."""
    if (trained := request.trained) is None:
        samples = _for_training(samples, request)
    else:
        narrow = samples if trained.kind == "images" else samples.only(trained.columns)
        samples = replace(narrow, schema=trained)
    if samples.schema.kind == "table":
        _note_gaps(samples)
    return samples


def _for_training(samples: Samples, request: Request) -> Samples:
    notes = samples.notes
    samples.schema = replace(
        samples.schema,
        literals=request.literals,
        missing=tuple(request.missing),
        encoding=request.encoding,
    )
    if (subjects := samples.grouped_by) and request.groups is None:
        role = "" if subjects in samples.schema.columns else ", which is then no feature"
        notes.append(f"Took the subjects from {subjects!r}{role}; --groups names another column.")
    leaks = find_leaks(samples, request)
    if request.views:
        samples = _in_views(samples, _views(list(samples.X), leaks, request, notes))
    if leaks and leaks >= set(samples.schema.columns):
        raise InputError("No column is left to learn from.")
    samples = samples.only(set(samples.schema.columns) - leaks)
    schema = samples.schema
    types = dict(zip(schema.columns, schema.types, strict=False))
    for prefix, reading in (("text", "categories"), ("date", "dates or times, in days")):
        if names := [name for name, kind in types.items() if kind.startswith(prefix)]:
            notes.append(f"Read as {reading}: {listing(names)}.")
    if schema.views:
        sizes = (f"{n} ({len(v):,})" for n, v in zip(schema.names, schema.views, strict=True))
        notes.append(f"Built a kernel for each view, of so many columns: {listing(sizes)}.")
    return samples


def _note_gaps(samples: Samples) -> None:
    for gaps, treatment in (
        (samples.X.select_dtypes("number").isna().sum(), "take the median of the training rows"),
        ((samples.X.select_dtypes(exclude="number") == "").sum(), "form a category of their own"),
    ):
        if gaps.any():
            samples.notes.append(
                f"Missing values {treatment}: {count(int(gaps.sum()), 'cell')} in "
                f"{listing(gaps.index[gaps > 0])}."
            )


def _in_views(samples: Samples, views: dict[str, list[str]]) -> Samples:
    types = dict(zip(samples.X, samples.schema.types, strict=True))
    schema = replace(samples.schema, names=tuple(views), views=tuple(map(tuple, views.values())))
    schema = replace(schema, types=tuple(types[name] for name in schema.columns), whole=None)
    return replace(samples, schema=schema, X=samples.X[list(schema.columns)])


def _views(
    names: list[str], leaks: set[str], request: Request, notes: list[str]
) -> dict[str, list[str]]:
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
    alone = known - {column for column, _ in pairs}
    if used := sorted(alone - leaks):
        notes.append(f"These columns are in no view, so each is its own: {listing(used)}.")
    for name in sorted(alone):
        found.setdefault(name, []).append(name)
    return found
