"""Downloading the data sets. A file takes its place only once it has passed every check."""

import hashlib
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import pooch
import requests

from reproduce.core.archives import DAMAGED, decompressed
from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import data_folder, replacing
from reproduce.datasets.catalogue import BOOK_COPIES, entry_of, locate
from reproduce.datasets.entry import Copy, File
from reproduce.datasets.recipes import RECIPES, Recipe

_RETRIES = 2  # for each address
_TIMEOUT = 30  # seconds of silence from the server


class _Unsound(ValueError):
    """The file did not arrive, or the bytes are not the ones that were asked for."""


class _Refused(Exception):
    """The server will not give the file, so asking again is of no use."""


def _check_bytes(stream: Any, file: File) -> None:
    """``decompressed-sha256:...`` is a checksum that was published for the content.

    Where none is published, decompressing to the end tests the format's own checksum.
    """
    start = stream.peek(512)[:512].lstrip().lower()
    if not start or start.startswith((b"<!doctype html", b"<html")):
        raise _Unsound("it is a web page" if start else "it is empty")
    content: Any = decompressed(stream)
    if content is stream and file.path.endswith((".bz2", ".xz")):
        raise _Unsound("it is not compressed, as its name says it is")
    label, _, expected = (file.checksum or "decompressed-md5:").partition(":")
    inner, _, algorithm = label.rpartition("-")
    digest = hashlib.new(algorithm, usedforsecurity=False)
    found = hashlib.file_digest(content if inner else stream, lambda: digest).hexdigest()
    if expected and found != expected:
        raise _Unsound(f"its {label} checksum is {found}, but {expected} is published")


def _archive_paths(path: Path, name: str) -> Iterator[str]:
    """The paths that unpacking would write or link to; none if the file is no archive."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            yield from archive.namelist()
    elif {".tar", ".tgz"} & set(Path(name).suffixes):
        with tarfile.open(path) as tar:
            for item in tar:
                yield from (item.name, item.linkname)


def _check(path: Path, file: File) -> None:
    try:
        with path.open("rb") as stream:
            _check_bytes(stream, file)
        for name in _archive_paths(path, file.path):
            inner = PureWindowsPath(name)  # knows both separators, and drives
            if inner.anchor or ".." in inner.parts:
                raise _Unsound(f"the path {name!r} leaves the archive's folder")
    except (*DAMAGED, OSError) as error:
        raise _Unsound(f"it is damaged ({error})") from None


def _attempt(file: File, url: str, scratch: str, _: object) -> None:
    """A downloader for pooch, which repeats it after an ``_Unsound``."""
    Path(scratch).unlink()  # pooch made it readable by its owner alone
    download = pooch.HTTPDownloader(
        progressbar=True,
        chunk_size=2**16,
        timeout=_TIMEOUT,
        headers={"Accept-Encoding": "identity"},
    )
    try:
        download(url, scratch, None)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", 0)
        failure = _Unsound if status >= 500 or status in (408, 429) else _Refused
        raise failure(f"the server answered {status}") from None
    except requests.exceptions.ChunkedEncodingError:
        raise _Unsound("the transfer was cut short") from None
    except requests.RequestException as error:
        raise _Unsound(f"the server cannot be reached ({type(error).__name__})") from None
    _check(Path(scratch), file)


def _download(file: File, target: Path, announce: Callable[[str], object]) -> list[str]:
    """Try the addresses until the file is in place. If it never is, return each one's reason."""
    pooch.get_logger().setLevel("WARNING")  # its own announcements name the scratch file
    reasons = []
    for url in file.urls:
        announce(f"Downloading {url}")
        try:
            with replacing(target) as scratch:
                pooch.create(
                    scratch.parent,
                    base_url="",
                    registry={scratch.name: None},
                    urls={scratch.name: url},
                    retry_if_failed=_RETRIES,
                ).fetch(scratch.name, downloader=partial(_attempt, file))
        except (_Unsound, _Refused) as error:
            reasons.append(f"{url}: {error}")
        else:
            return []
    return reasons


def downloadable(name: str) -> tuple[File, ...]:
    """The official files of a set; none if it is bundled or synthetic."""
    return tuple(file for file in entry_of(name).copies[0].files if file.url)


def fetch(name: str, announce: Callable[[str], object] = lambda text: None) -> list[Path]:
    """Download those official files of a set that the data folder lacks, and check them all.

    Archives are kept packed, and a file that is present is never replaced.
    """
    files = {file: data_folder() / file.path for file in downloadable(name)}
    for file, path in files.items():
        if path.exists():
            try:
                _check(path, file)
            except _Unsound as error:
                raise InputError(
                    f"{path} is not the official file: {error}. Move it away and fetch again."
                ) from None
            continue
        if reasons := _download(file, path, announce):
            wanted = (f"{f.url}\n    as {p}" for f, p in files.items() if not p.exists())
            raise ConnectionError(
                "\n  ".join([f"Could not fetch {path.name}.", *reasons])
                + "\n  ".join([f"\nTo get {name} by hand, save", *wanted])
            )
    return list(files.values())


def is_the_books(name: str) -> bool:
    """Whether the data folder holds the very samples behind the book's records of a set."""
    book = BOOK_COPIES.get(name)
    try:
        located = locate(name, book.kind if book else "")
    except MissingDataError:
        return False
    return not book or located.kind == book.kind


def _follow(name: str, recipe: Recipe, target: Path, announce: Callable[[str], object]) -> None:
    """Official files are read where they lie. Other sources are downloaded, and not kept."""
    with replacing(target) as final, tempfile.TemporaryDirectory(dir=final.parent) as scratch:
        paths, made = [], Path(scratch, target.name)
        for file in recipe.sources:
            official = file in downloadable(name)
            paths.append(path := (data_folder() if official else Path(scratch)) / file.path)
            if official and not path.exists():
                raise _Unsound(f"there is no {path}")
            if not official and (reasons := _download(file, path, announce)):
                raise _Unsound("; ".join(reasons))
        recipe.make(made, *paths)
        if _book_copy(name).read(made).digest() != BOOK_COPIES[name].digest:
            raise _Unsound("that gives other samples than the book's")
        made.replace(final)


def _book_copy(name: str) -> Copy:
    return next(copy for copy in entry_of(name).copies if copy.kind == BOOK_COPIES[name].kind)


def make_book_copy(name: str, announce: Callable[[str], object] = lambda text: None) -> list[str]:
    """Follow a set's recipes until the book's copy is there. If it never is, return the reasons."""
    if name not in RECIPES or is_the_books(name):
        return []
    (file,) = _book_copy(name).files
    if (target := data_folder() / file.path).exists():
        return [f"{target} holds other samples. Move it away and fetch again."]
    reasons = []
    for recipe in RECIPES[name]:
        announce(f"Making the book's copy of {name}: {recipe.how}")
        try:
            _follow(name, recipe, target, announce)
        except (ValueError, OSError) as error:
            reasons.append(f"{recipe.how}: {error}")
        else:
            return []
    return reasons
