"""From a path to bytes or text, within the limit on memory."""

import codecs
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from reproduce.core.archives import decompressed, is_hidden
from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory, memory_limit
from reproduce.core.text import decode
from reproduce.readers.samples import Request, listing

ZIP, NUMPY, MATLAB = b"PK\x03\x04", b"\x93NUMPY", (b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")
SMALLER = "Save a subsample as a smaller file"
_XLS, _PARQUET = b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01\x00.{6}[^\0]*\0\0", re.DOTALL)
_MARKUP = re.compile(r'(?i)\s*(\[\s*[\[{]|\{\s*"|<\?xml|<!doctype|<html|<table)')
_OTHER_FORMAT = (
    "It is in no format that can be read; --help lists them. Export it as a table in CSV, or read "
    "it into a DataFrame and pass that to reproduce.apply.load_samples."
)
# Bytes of memory that reading a table takes, at its peak, for each of its parts.
_A_BYTE, _A_CELL, _A_ROW, A_COLUMN = 8, 90, 330, 2000


@contextmanager
def parsing() -> Iterator[None]:
    """Around a library's parser, which lets through whatever its insides raise."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"It is damaged or cut short ({error}).") from None


def unpack(path: Path, max_memory: float | None) -> bytes:
    """A file's content, with gzip, bzip2, xz or a zip of one data file undone."""
    with path.open("rb") as file, parsing():
        content = _bounded(decompressed(file), max_memory)
        if not content.startswith(ZIP) or binary_format(content):
            return content
        archive = zipfile.ZipFile(io.BytesIO(content))
        files = [item.filename for item in archive.infolist() if not item.is_dir()]
        names = [name for name in files if not is_hidden(PurePosixPath(name))]
        if "mimetype" in names:
            raise InputError("It is an OpenDocument file. Save it as xlsx or CSV.")
        if len(names) != 1:
            raise InputError(f"It is an archive of several files ({listing(names, 3)}). Unpack it.")
        return _bounded(decompressed(archive.open(names[0])), max_memory)


def _bounded(stream: IO[bytes], max_memory: float | None) -> bytes:
    """Reading stops as soon as the content is too large to parse."""
    parts, limit = [part := stream.read(2**16)], memory_limit(max_memory)
    binary, needed, n_lines = part.startswith((ZIP, NUMPY, *MATLAB, _XLS, _PARQUET)), 0, 0
    while part:
        if binary:
            needed += 3 * len(part)
        else:
            n_lines += (lines := max(part.count(b"\n"), part.count(b"\r")))
            cells = lines + len(part) - len(part.translate(None, b",;|\t "))
            needed += _A_BYTE * len(part) + _A_CELL * cells + _A_ROW * lines
        if needed > limit:
            way_out = _fewer_rows(n_lines * limit / needed)
            check_memory(needed, max_memory, "It is too much to read: its start alone", way_out)
        parts.append(part := stream.read(2**20))
    return b"".join(parts)


def check_cells(n_rows: int, n_columns: int, max_memory: float | None, a_cell: int = 200) -> None:
    """Refuse a table that is too large, from a format that packs its cells or leaves some out."""
    rows, columns = n_rows * (_A_ROW + a_cell * n_columns), A_COLUMN * n_columns
    way_out = _fewer_rows(n_rows * (memory_limit(max_memory) - columns) / max(rows, 1))
    check_memory(rows + columns, max_memory, f"Reading {n_rows:,} x {n_columns:,} cells", way_out)


def _fewer_rows(most: float) -> str:
    return f"{SMALLER}, of at most {int(0.9 * most):,} rows" if most > 10 else SMALLER


@parsing()
def binary_format(content: bytes) -> str | None:
    """What the content is, unless it is text or a plain archive."""
    if content[257:262] == b"ustar":
        raise InputError("It is a tar archive. Unpack it.")
    names = zipfile.ZipFile(io.BytesIO(content)).namelist() if content.startswith(ZIP) else []
    if content.startswith(_XLS) or "xl/workbook.xml" in names:
        return "a workbook"
    if content.startswith((NUMPY, *MATLAB)) or {name[-4:] for name in names} == {".npy"}:
        return "a file of arrays"
    if _STATA.match(content):
        return "a Stata file"
    return "a Parquet file" if content.startswith(_PARQUET) else None


def text_of(content: bytes, request: Request, notes: list[str]) -> str:
    """Content that has no :func:`binary_format`, unless it is binary or markup all the same."""
    remembered = request.trained.encoding if request.trained else None
    marked = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    start = content.rstrip(b"\x1a\0")[:4000]
    if not (marked or request.encoding or remembered):
        if re.match(rb"\0?([^\0]\0){8}", start):
            raise InputError(
                "It looks like UTF-16 text with no byte-order mark. Give --encoding utf-16le or "
                "utf-16be."
            )
        if len(re.findall(rb"[\x00-\x08\x0e-\x19]", start)) > 8:
            raise InputError(_OTHER_FORMAT)
    text = decode(content, request.encoding, notes, remembered)
    text = text.replace("\ufeff", "").rstrip("\x1a\0")
    if _MARKUP.match(text):
        raise InputError(_OTHER_FORMAT)
    if not text.strip():
        raise InputError("It is empty.")
    return text


def unzipped_size(content: bytes) -> int:
    """The bytes that a zip's members hold. ``zipfile`` never reads more than they declare."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return sum(member.file_size for member in archive.infolist())
