"""A folder of images, or an archive of one, with one subfolder for each class."""

import io
import tarfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath

import numpy as np
from PIL import Image

from reproduce.core.archives import DAMAGED, is_hidden, members
from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.core.text import tidy
from reproduce.readers.samples import Request, Samples, Schema, count, listing

_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif"}
_SUFFIXES |= {".ppm", ".pgm", ".pbm", ".heic"}


def _is_image(name: PurePath, content: Path | io.BytesIO) -> bool:
    """Whether a file is named like an image, or opens as one."""
    if name.suffix.lower() in _SUFFIXES:
        return True
    with suppress(OSError), Image.open(content, formats=("JPEG", "PNG", "GIF", "TIFF", "WEBP")):
        return True
    return False


class Member(bytes):
    """The content of a file in an archive. Errors call it by its ``name``."""

    name: str


def holds_images(path: Path) -> bool:
    """Whether this is a folder, an image, a tar, or a zip of files that are named like images."""
    if not path.is_file():
        return path.is_dir()
    with suppress(*DAMAGED, OSError), tarfile.open(path) as tar:
        return tar.next() is not None
    with suppress(*DAMAGED, OSError), zipfile.ZipFile(path) as archive:
        names = [PurePosixPath(name) for name in archive.namelist()]
        document = any(name.suffix == ".xml" for name in names if len(name.parts) == 1)
        return not document and sum(name.suffix.lower() in _SUFFIXES for name in names) > 1
    return _is_image(path, path)


def _in_folder(folder: Path) -> dict[PurePosixPath, Path | None]:
    """Each visible file under its relative name; None in place of one that is no image."""
    files = {}
    for top in sorted(folder.iterdir()):  # so that a class may be a link to a folder
        for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
            name = PurePosixPath(path.relative_to(folder).as_posix())
            if not path.is_dir() and not is_hidden(name):
                files[name] = path if _is_image(path, path) else None
    return files


def _in_archive(path: Path, request: Request) -> dict[PurePosixPath, Member | None]:
    """The same for an archive, without the folders that wrap all of its classes."""
    files: dict[PurePosixPath, Member | None] = {}
    size = 0
    for name, content in members(path):
        files[name] = None
        if _is_image(name, io.BytesIO(content)):
            files[name] = image = Member(content)
            image.name, size = str(name), size + len(content)
            check_memory(size, request.max_memory, "Reading these images", "Unpack the archive")
    folders = [name.parent.parts for name, image in files.items() if image is not None]
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))
    depth -= depth > 0 and len(set(folders)) == 1  # a lone folder is a class
    return {
        name if image is None else PurePosixPath(*name.parts[depth:]): image
        for name, image in sorted(files.items(), key=lambda item: item[0].parts)
    }


def read_folder(path: Path, request: Request, notes: list[str]) -> Samples:
    """The images of a folder or an archive, labelled by subfolder.

    To predict, ``path`` may be one image, and images need no subfolder.
    """
    predicting = request.trained is not None
    files: Mapping[PurePosixPath, Path | Member | None]
    if path.is_dir():
        files = _in_folder(path)
    elif _is_image(path, path):
        files = {PurePosixPath(path.name): path}
    else:
        files = _in_archive(path, request)
    images = {
        name: image
        for name, image in files.items()
        if image is not None and (len(name.parts) > 1 or predicting)
    }
    if not images:
        raise InputError(
            "Expected a subfolder of images for each class. An archive of other files must be "
            "unpacked, and a table in several parts saved as one file."
        )
    if strays := [str(name) for name in files if name not in images]:
        notes.append(
            f"Skipped {count(len(strays), 'file')}, as no image or in no class's folder: "
            f"{listing(strays)}."
        )
    y = np.array([tidy(name.parts[0]) if name.parts[1:] else "" for name in images], dtype=object)
    nested = any(len(name.parts) > 2 for name in images)
    if not predicting and nested and {"train", "test"} <= set(y):
        remedy = f"Give {path / 'train'}" if path.is_dir() else "Unpack it, and give its train"
        raise InputError(f"It holds a split, not classes. {remedy} instead.")
    schema = Schema("images", (), len(images), identifier="file")
    ids = [tidy(str(name)) for name in images]
    return Samples(schema, list(images.values()), y, ids=ids, notes=notes)
