"""Readers for users' own files. The format is told from the content."""

from pathlib import Path

from reproduce.core.errors import InputError
from reproduce.readers.arrays import read_arrays
from reproduce.readers.content import MATLAB, NUMPY, ZIP, decode, unpack, zip_kind
from reproduce.readers.folders import is_image, is_image_archive, read_folder
from reproduce.readers.grids import split_text, split_workbook
from reproduce.readers.samples import Request, Samples, Schema
from reproduce.readers.svmlight import is_svmlight, read_svmlight
from reproduce.readers.tables import read_table
from reproduce.readers.uea import is_uea, read_uea

__all__ = ["Request", "Samples", "Schema", "read_samples"]

# For each format: the options that it takes, and the kinds of samples that it gives.
_FORMATS = {
    "a CSV file": ("target groups ignore keep decimal", "table"),
    "a workbook": ("target groups ignore keep decimal sheet", "table"),
    "a LIBSVM file": ("groups", "libsvm"),
    "a .ts file": ("", "series"),
    "a file of arrays": ("target groups ignore labels distances", "table kernels distances"),
    "a folder of images": ("", "images"),
}


def read_samples(path: str | Path, request: Request | None = None) -> Samples:
    """Read a file or a folder of images. Every :class:`InputError` starts with the path."""
    try:
        return _read(Path(path), request or Request(), [])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read(path: Path, request: Request, notes: list[str]) -> Samples:
    if not path.exists():
        raise InputError("There is no such file or folder.")
    if path.is_dir() or is_image(path) or is_image_archive(path):
        _check("a folder of images", request)
        return read_folder(path, request, notes)
    with path.open("rb") as stream:
        content = unpack(stream, request.max_memory)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("It is an old .xls workbook, or has a password. Save it as xlsx or CSV.")
    if content[257:262] == b"ustar":
        raise InputError("It is a tar archive. Unpack it.")
    if content.startswith(ZIP) and zip_kind(content) == "xlsx":
        _check("a workbook", request)
        return read_table(split_workbook(content, request, notes), request, notes)
    if content.startswith((ZIP, NUMPY, MATLAB + b"5.0 MAT", MATLAB + b"7.3 MAT")):
        _check("a file of arrays", request)
        return read_arrays(content, request, notes)
    text = decode(content, notes)
    if not text.strip():
        raise InputError("It is empty.")
    if is_uea(text):
        _check("a .ts file", request)
        return read_uea(text, request, notes)
    # Rows with no features leave nothing to tell a LIBSVM file by.
    bare = request.trained and request.trained.kind == "libsvm" and not set(text) & set(",;")
    if bare or is_svmlight(text):
        _check("a LIBSVM file", request)
        return read_svmlight(text, request, notes)
    _check("a CSV file", request)
    return read_table(split_text(text), request, notes)


def _check(found: str, request: Request) -> None:
    """Refuse options that this format would ignore, and a model trained on another."""
    options, kinds = (words.split() for words in _FORMATS[found])
    for option in ("target", "groups", "ignore", "keep", "labels", "sheet", "decimal", "distances"):
        if getattr(request, option) and option not in options:
            raise InputError(f"It is {found}, to which --{option} does not apply.")
    if request.trained is not None and request.trained.kind not in kinds:
        wanted = [name for name, (_, each) in _FORMATS.items() if request.trained.kind in each]
        raise InputError(f"It is {found}, but the model was trained on {' or '.join(wanted)}.")
