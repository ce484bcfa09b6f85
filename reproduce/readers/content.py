"""From a path to bytes, and from bytes to text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

from reproduce.core.errors import InputError
from reproduce.core.memory import memory_limit, size_text
from reproduce.readers.samples import listing

#: Bytes of memory that parsing takes for each byte of text.
TEXT_COST = 25
ZIP, NUMPY, MATLAB = b"PK\x03\x04", b"\x93NUMPY", b"MATLAB "
BROKEN_ARCHIVE = (EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, NotImplementedError)

_PACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_WINDOWS = ["cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "cp950"]


def unpack(stream: IO[bytes], max_memory: float | None) -> bytes:
    """A file's content, with gzip, bzip2, xz or a zip of one data file undone.

    Reading stops as soon as the content is too large to parse within the memory limit.
    """
    limit = memory_limit(max_memory)
    content = _bounded(stream, limit)
    try:
        for _ in range(2):
            opener = next((f for magic, f in _PACKERS.items() if content.startswith(magic)), None)
            if opener is None and content.startswith(ZIP) and zip_kind(content) == "zip":
                opener = _only_member
            if opener is not None:
                with opener(io.BytesIO(content)) as inner:
                    content = _bounded(inner, limit)
    except (*BROKEN_ARCHIVE, OSError, RuntimeError) as error:
        raise InputError(f"It is compressed, but damaged or cut short ({error}).") from None
    return content


def _bounded(stream: IO[bytes], limit: float) -> bytes:
    parts = [stream.read(2**16)]
    arrays = parts[0].startswith((ZIP, NUMPY, MATLAB))
    size, most = len(parts[0]), limit / (3 if arrays else TEXT_COST)
    while size <= most and (part := stream.read(2**22)):
        parts.append(part)
        size += len(part)
    if size > most:
        raise InputError(
            f"Its content is over {size_text(most)}, too much to read within the memory limit of "
            f"{size_text(limit)}. Keep a subsample of its rows, or raise the limit with "
            "--max-memory GB."
        )
    return b"".join(parts)


def zip_kind(content: bytes) -> str:
    """``"xlsx"``, ``"npz"`` or ``"zip"``."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
    if "xl/workbook.xml" in names:
        return "xlsx"
    return "npz" if names and all(name.endswith(".npy") for name in names) else "zip"


def unzipped_size(content: bytes) -> int:
    """The bytes that a zip's members hold. ``zipfile`` never reads more than they declare."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return sum(member.file_size for member in archive.infolist())


def _only_member(stream: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    names = [name for name in archive.namelist() if not re.search(r"(^|/)(\.|__MACOSX|$)", name)]
    if "mimetype" in names:
        raise InputError("It is an OpenDocument file. Save it as xlsx or CSV.")
    if len(names) != 1:
        raise InputError(f"It is an archive of several files ({listing(names, 3)}). Unpack it.")
    return archive.open(names[0])


def decode(content: bytes, notes: list[str]) -> str:
    """Text in any usual encoding, with every line end as ``\\n``."""
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), None)
    even, odd = content[0:2000:2].count(0), content[1:2000:2].count(0)
    if encoding is None and abs(even - odd) > min(len(content), 2000) / 5:
        encoding = "utf-16-be" if even > odd else "utf-16-le"
    if encoding is None and len(re.findall(rb"[\x01-\x08\x0e-\x19]", content[:4000])) > 8:
        raise InputError(
            "It is in no format that can be read: CSV, TSV, xlsx, LIBSVM, UEA .ts, .npy, .npz, "
            ".mat, or a folder of images."
        )
    try:
        text = content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        before = content[: error.start].decode(encoding or "utf-8", "replace")
        line = len(re.split(r"\r\n?|\n", before))
        valid = len(re.findall(r"[^\x00-\x7f\ufffd]", lenient := content.decode(errors="replace")))
        if encoding is not None or valid > 2 * lenient.count("\ufffd"):
            raise InputError(
                f"Line {line} is not valid {encoding or 'utf-8'}, as the rest is. The file is cut "
                "short or mixes encodings; save it again as UTF-8."
            ) from None
        encoding = _windows_encoding(content)
        text = content.decode(encoding, "replace")
        notes.append(f"Line {line} is not UTF-8; guessed the encoding {encoding}.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\x1a\0")


def _windows_encoding(content: bytes) -> str:
    """Western unless the bytes read badly that way, since detectors err on a few accents."""
    from charset_normalizer import from_bytes

    words = re.findall(rb"[^\s,;\"]*[\x80-\xff][^\s,;\"]*", content[: 2**18])
    sample = b" ".join(dict.fromkeys(words))
    western = sample.decode("cp1252", "replace")
    if not re.search(r"[^\x00-\x7f]{3}|\ufffd|[a-z][³¹¿¾¼ƒ][a-z]", western):
        return "cp1252"
    best = from_bytes(sample, cp_isolation=_WINDOWS).best()
    return best.encoding if best else "cp1252"


def tidy(text: str) -> str:
    """A name or cell without stray spaces, control codes or accents stored apart."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    text = re.sub(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u200b]", "", text)
    text = re.sub("[\uff01-\uff5e]", lambda wide: chr(ord(wide[0]) - 0xFEE0), text)
    text = re.sub("[\ud800-\udfff]", "\ufffd", text)  # a file name that is not valid Unicode
    return " ".join(unicodedata.normalize("NFC", text).split())
