"""Readers for users' own files. The format is told from the content."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from reproduce.core.errors import InputError
from reproduce.readers.arff import split_arff
from reproduce.readers.arrays import read_arrays
from reproduce.readers.content import binary_format, text_of, unpack
from reproduce.readers.features import finish
from reproduce.readers.folders import holds_images, read_folder
from reproduce.readers.grids import Grid, split_binary, split_frame, split_text
from reproduce.readers.joining import view_names
from reproduce.readers.samples import Request, Samples, Schema
from reproduce.readers.svmlight import is_svmlight, read_svmlight
from reproduce.readers.tables import find_in, read_tables
from reproduce.readers.uea import read_uea

__all__ = ["Request", "Samples", "Schema", "Source", "explaining", "read_samples"]

Source: TypeAlias = str | Path | Sequence[str | Path] | pd.DataFrame

# The first line of a .ts or ARFF file that is no comment.
_KEYWORD = re.compile(
    r"(?i)(?:\s*[#%].*\n)*+\s*@(relation|problemname|timestamps|missing|univariate|dimensions?"
    r"|equallength|serieslength|classlabel|targetlabel|data)(\s|$)"
)
_ARRAYS = "target groups ignore keep labels distances transpose views time encoding"
_TABLE = f"{_ARRAYS} decimal missing series ucr"
_ANY = "table series kernels distances"
# For each format: the options that it takes, and the kinds of samples that it gives.
_FORMATS = {
    **dict.fromkeys(("a CSV or ARFF file", "a Parquet file", "a Stata file"), (_TABLE, _ANY)),
    "a DataFrame": (_TABLE, _ANY),
    "a workbook": (f"{_TABLE} sheet", _ANY),
    "a LIBSVM file": ("groups keep distances encoding", "libsvm kernels distances"),
    "a .ts file": ("keep encoding", "series"),
    "a file of arrays": (_ARRAYS, _ANY),
    "a folder of images": ("", "images"),
}


def read_samples(path: Source, request: Request | None = None) -> Samples:
    """Read a file, a file for each view, a folder of images or a DataFrame.

    Every :class:`InputError` starts with the path.
    """
    request = request or Request()
    notes: list[str] = []
    with explaining(path, notes):
        return finish(_read(path, request, notes), request)


@contextmanager
def explaining(source: Source, notes: list[str]) -> Iterator[None]:
    """Put the path before an error, and the notes after it: what was assumed may be its cause."""
    name = ", ".join(map(str, _paths(source))) or "The DataFrame"
    try:
        yield
    except InputError as error:
        raise InputError("\nnote: ".join([f"{name}: {error}", *notes])) from None
    except MemoryError:
        raise InputError(
            f"{name}: The machine ran out of memory while reading it. Save a subsample as a "
            "smaller file."
        ) from None


def _paths(source: Any) -> list[Path]:
    """An empty list, if it is a DataFrame of pandas or of polars."""
    if isinstance(source, pd.DataFrame) or hasattr(source, "to_pandas"):
        return []
    given = source if isinstance(source, list | tuple) and source else [source]
    if not all(isinstance(each, str | PathLike) for each in given):
        raise InputError(f"Expected a path, a list of paths or a DataFrame; got {type(source)}.")
    return [Path(each) for each in given]


def _read(source: Any, request: Request, notes: list[str]) -> Samples:
    if not (paths := _paths(source)):
        _check("a DataFrame", request)
        frame = source if isinstance(source, pd.DataFrame) else source.to_pandas()
        return read_tables(
            {"": find_in(split_frame(frame, request), request, notes)}, request, notes
        )
    tables, arrays = {}, {}
    for name, path in zip(view_names(paths), paths, strict=True):
        with explaining(name, []) if len(paths) > 1 else nullcontext():
            match _open(path, request, notes):
                case Grid() as grid:
                    tables[name] = find_in(grid, request, notes)
                    del grid
                case bytes() as content:
                    arrays[name] = content
                case Samples() as samples if len(paths) == 1:
                    return samples
    if len(tables) == len(paths):
        return read_tables(tables, request, notes)
    if len(arrays) == len(paths):
        return read_arrays(arrays, _by_position(request), notes)
    raise InputError("Several files must all be tables, or all be files of arrays.")


def _open(path: Path, request: Request, notes: list[str]) -> Grid | bytes | Samples:
    """A table's cells, the content of a file of arrays, or the samples of any other format."""
    if not path.exists():
        raise InputError("There is no such file or folder.")
    if holds_images(path):
        _check("a folder of images", request)
        return read_folder(path, request, notes)
    content = unpack(path, request.max_memory)
    if found := binary_format(content):
        _check(found, request)
        if found == "a file of arrays":
            return content
        return split_binary(found, content, request, notes)
    text = text_of(content, request, notes)
    keyword = _KEYWORD.match(text)
    if keyword and keyword[1].lower() != "relation":
        _check("a .ts file", request)
        return read_uea(text, _by_position(request), notes)
    # Rows with no features leave nothing to tell a LIBSVM file by.
    bare = request.trained and request.trained.kind == "libsvm" and not set(text) & set(",;")
    if bare or (not keyword and is_svmlight(text)):
        _check("a LIBSVM file", request)
        return read_svmlight(text, _by_position(request), notes)
    _check("a CSV or ARFF file", request)
    return split_arff(text, request) if keyword else split_text(text)


def _by_position(request: Request) -> Request:
    """A format without names must hold all that the training file did."""
    return replace(request, trained=request.trained and (request.trained.whole or request.trained))


def _check(found: str, request: Request) -> None:
    """Refuse options that this format would ignore, and a model trained on another."""
    options, kinds = (words.split() for words in _FORMATS[found])
    for option in f"{_TABLE} sheet".split():
        if getattr(request, option) and option not in options:
            raise InputError(f"It is {found}, to which --{option} does not apply.")
    if request.trained is not None and request.trained.kind not in kinds:
        wanted = [name for name, (_, each) in _FORMATS.items() if request.trained.kind in each]
        raise InputError(f"It is {found}, but the model was trained on {' or '.join(wanted)}.")
