"""Where files live, and how they are written. Imports nothing numerical."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def checkout() -> Path | None:
    """The source tree that this package runs from, or None if it was installed from a wheel."""
    return None if (_PACKAGE / "_book").is_dir() else _PACKAGE.parent


def book_root() -> Path:
    """The folder that holds ``_config.yml``, ``book/`` and ``notebooks/``."""
    return checkout() or _PACKAGE / "_book"


def committed_results() -> Path:
    """The records that the book ships."""
    return book_root() / "book" / "results"


def _folder(variable: str, default: Callable[[], Path]) -> Path:
    return Path(os.environ.get(variable) or default()).expanduser().resolve()


def _user_folder(kind: str) -> Path:
    if checkout() and not find_spec("platformdirs"):  # `reproduce gpu` runs without it
        return rerun_folder() / f".{kind}"
    import platformdirs

    return getattr(platformdirs, f"user_{kind}_path")("reproduce")


def cache_folder() -> Path:
    """Derived files, all safe to delete: ``REPRODUCE_CACHE``, else the user's cache folder."""
    return _folder("REPRODUCE_CACHE", lambda: _user_folder("cache"))


def data_folder() -> Path:
    """The data sets: ``REPRODUCE_DATA``, else ``data`` in the user's data folder."""
    return _folder("REPRODUCE_DATA", _default_data_folder)


def _default_data_folder() -> Path:
    """Earlier versions kept the sets in the cache folder, so any that lie there are moved out."""
    old, new = cache_folder() / "data", _user_folder("data").resolve() / "data"
    if old.is_dir() and old.resolve() != new.resolve():
        try:
            new.parent.mkdir(parents=True, exist_ok=True)
        except OSError:  # there is nowhere to move them
            return old
        _move(old, new, old)
    return new


def _move(old: Path, new: Path, root: Path) -> None:
    """Move what ``new`` lacks. Nothing is overwritten, and an interrupted move loses nothing."""
    if old.is_symlink() and not os.path.lexists(new):
        inside = old.resolve().is_relative_to(root)
        new.symlink_to(os.path.relpath(old.resolve(), old.parent) if inside else old.resolve())
    elif old.is_dir() and not old.is_symlink():
        new.mkdir(exist_ok=True)
        for entry in sorted(old.iterdir()):
            _move(entry, new / entry.name, root)
    elif os.path.lexists(new):
        return
    else:
        try:
            os.link(old, new)
        except OSError:  # as between two disks
            with replacing(new) as scratch:
                shutil.copyfile(old, scratch)
    remove = old.unlink if old.is_symlink() or old.is_file() else old.rmdir
    with suppress(OSError):  # it may be read-only, or hold what could not move
        remove()


def rerun_folder() -> Path:
    """A reader's own records: ``REPRODUCE_RESULTS``, else ``reruns`` in the source tree.

    That is the tree around the current folder, whose package a notebook would import, or else the
    checkout. With neither, ``reruns`` lies in the user's data folder.
    """
    around = (Path.cwd(), *Path.cwd().parents)
    trees = (at for at in around if (at / "_toc.yml").is_file() and (at / "reproduce").is_dir())
    return _folder(
        "REPRODUCE_RESULTS", lambda: (next(trees, checkout()) or _user_folder("data")) / "reruns"
    )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` if the block succeeds.

    Readers see the old file or the new one, never a part. An ``OSError`` names ``path``.
    """
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())
