"""Readers for users' own files. The format is told from the content."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from reproduce.core.errors import InputError
from reproduce.core.text import decode
from reproduce.readers.arrays import read_arrays
from reproduce.readers.content import binary_format, unpack
from reproduce.readers.folders import holds_images, read_folder
from reproduce.readers.grids import split_arff, split_parquet, split_text, split_workbook
from reproduce.readers.samples import Request, Samples, Schema
from reproduce.readers.svmlight import is_svmlight, read_svmlight
from reproduce.readers.tables import read_table
from reproduce.readers.uea import read_uea

__all__ = ["Request", "Samples", "Schema", "explaining", "read_samples"]

# The first line of a .ts or ARFF file that is no comment.
_KEYWORD = re.compile(
    r"(?i)(?:\s*[#%].*\n)*+\s*@(relation|problemname|timestamps|missing|univariate|dimensions?"
    r"|equallength|serieslength|classlabel|targetlabel|data)(\s|$)"
)
_TABLE = "target groups ignore keep labels decimal transpose views series time ucr"
# For each format: the options that it takes, and the kinds of samples that it gives.
_FORMATS = {
    "a CSV or ARFF file": (f"{_TABLE} encoding", "table series"),
    "a workbook": (f"{_TABLE} sheet encoding", "table series"),
    "a Parquet file": (f"{_TABLE} encoding", "table series"),
    "a LIBSVM file": ("groups distances encoding", "libsvm kernels distances"),
    "a .ts file": ("encoding", "series"),
    "a file of arrays": (
        "target groups ignore labels distances transpose views time encoding",
        "table series kernels distances",
    ),
    "a folder of images": ("", "images"),
}


def read_samples(path: str | Path, request: Request | None = None) -> Samples:
    """Read a file or a folder of images. Every :class:`InputError` starts with the path."""
    request = request or Request()
    notes: list[str] = []
    with explaining(path, notes):
        samples = _read(Path(path), request, notes)
    if request.trained is not None:
        samples = (
            samples if samples.schema.kind == "images" else samples.only(request.trained.columns)
        )
        # A file to predict has the model's schema, whatever its reader made of it.
        return replace(samples, schema=request.trained)
    schema = replace(samples.schema, literals=request.literals, encoding=request.encoding)
    return replace(samples, schema=schema)


@contextmanager
def explaining(path: str | Path, notes: list[str]) -> Iterator[None]:
    """Put the path before an error, and the notes after it: what was assumed may be its cause."""
    try:
        yield
    except InputError as error:
        raise InputError("\nnote: ".join([f"{path}: {error}", *notes])) from None
    except MemoryError:
        raise InputError(
            f"{path}: The machine ran out of memory while reading it. Save a subsample as a "
            "smaller file."
        ) from None


def _read(path: Path, request: Request, notes: list[str]) -> Samples:
    if not path.exists():
        raise InputError("There is no such file or folder.")
    if holds_images(path):
        _check("a folder of images", request)
        return read_folder(path, request, notes)
    content = unpack(path, request.max_memory)
    if found := binary_format(content):
        _check(found, request)
        if found == "a file of arrays":
            return read_arrays(content, _by_position(request), notes)
        split = split_workbook if found == "a workbook" else split_parquet
        return read_table(split(content, request, notes), request, notes)

    remembered = request.trained.encoding if request.trained else None
    text = decode(content, request.encoding, notes, remembered)
    text = text.replace("\ufeff", "").rstrip("\x1a\0")
    start = text[:4000]
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", start)) > 8 or 3 * start[:40].count("\0") > 40:
        raise InputError(
            "It is in no format that can be read; --help lists them. If it is UTF-16 text with no "
            "byte-order mark, give --encoding utf-16le or utf-16be."
        )
    if not text.strip():
        raise InputError("It is empty.")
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
    return read_table(split_arff(text, request) if keyword else split_text(text), request, notes)


def _by_position(request: Request) -> Request:
    """A format without names must hold all that the training file did."""
    return replace(request, trained=request.trained and (request.trained.whole or request.trained))


def _check(found: str, request: Request) -> None:
    """Refuse options that this format would ignore, and a model trained on another."""
    options, kinds = (words.split() for words in _FORMATS[found])
    for option in f"{_TABLE} sheet distances encoding".split():
        if getattr(request, option) and option not in options:
            raise InputError(f"It is {found}, to which --{option} does not apply.")
    if request.trained is not None and request.trained.kind not in kinds:
        wanted = [name for name, (_, each) in _FORMATS.items() if request.trained.kind in each]
        raise InputError(f"It is {found}, but the model was trained on {' or '.join(wanted)}.")
