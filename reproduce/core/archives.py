"""Reading compressed files, and the files inside a tar, a zip or a folder."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from reproduce.core.errors import InputError

#: What reading a damaged archive or compressed file raises, beside ``OSError``.
DAMAGED = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError)
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"\xfd7z": lzma.open, b"BZh": bz2.open}


def decompressed(stream: Any) -> IO[bytes]:
    """A file that ``open(path, "rb")`` gave, with any gzip, bzip2 or xz undone as it is read."""
    opener = _OPENERS.get(stream.peek(3)[:3])
    return opener(stream) if opener else stream


def is_hidden(name: PurePosixPath) -> bool:
    """Whether a file is one that macOS or an editor hides."""
    return any(part.startswith(".") or part == "__MACOSX" for part in name.parts)


def members(
    path: Path, wanted: Callable[[PurePosixPath], object] = bool
) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Yield the name and content of each wanted file, skipping the hidden ones."""

    def keep(name: PurePosixPath) -> bool:
        return not is_hidden(name) and bool(wanted(name))

    try:
        if path.is_dir():
            for file in sorted(path.rglob("*")):
                name = PurePosixPath(file.relative_to(path).as_posix())
                if file.is_file() and keep(name):
                    yield name, file.read_bytes()
        elif tarfile.is_tarfile(path):
            with tarfile.open(path) as tar:
                for item in tar:
                    name = PurePosixPath(item.name)
                    if item.isfile() and keep(name) and (stream := tar.extractfile(item)):
                        yield name, stream.read()
        else:
            with zipfile.ZipFile(path) as archive:
                for info in archive.infolist():
                    name = PurePosixPath(info.filename)
                    if not info.is_dir() and keep(name):
                        yield name, archive.read(info)
    except DAMAGED as error:
        raise InputError(f"{path} is not a sound tar or zip archive: {error}.") from error
