"""Readers and catalogue entries for the three image sets. Images stay encoded, as JPEG bytes."""

import io
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from reproduce.core.archives import members
from reproduce.core.errors import InputError
from reproduce.datasets.entry import Dataset, File, new_entry
from reproduce.datasets.plaintext import lines_of

_CALTECH = "101_ObjectCategories"
_FLOWERS_PER_CLASS = 80


def read_caltech101(archive: Path) -> Dataset:
    """Caltech-101, labelled by folder. ``BACKGROUND_Google`` is among the classes.

    Takes an archive of ``101_ObjectCategories``, or the official zip that wraps one.
    """
    images = {}
    for name, content in members(archive, lambda n: _CALTECH in str(n)):
        if name.name == f"{_CALTECH}.tar.gz":
            with tempfile.TemporaryDirectory() as scratch:
                (inner := Path(scratch) / name.name).write_bytes(content)
                return read_caltech101(inner)
        if name.suffix == ".jpg":
            images[name.parent.name, name.name] = content
    if not images:
        raise InputError(f"{archive} holds no {_CALTECH}/<class>/<image>.jpg.")
    keys = sorted(images)
    return Dataset([images[key] for key in keys], np.array([label for label, _ in keys]))


def read_flowers17(archive: Path, splits: Path | None = None) -> Dataset:
    """Oxford Flowers17, labelled 0 to 16: image n has class (n - 1) // 80.

    The training part is ``trn1`` of ``datasplits.mat``, which is ``splits`` if the archive does
    not hold it. The other images are the test part. ``Dataset.splits`` has ``trn1`` to ``trn3``.
    """
    images, matlab = {}, splits.read_bytes() if splits else None
    for name, content in members(archive):
        if found := re.fullmatch(r"image_(\d+)\.jpg", name.name):
            images[int(found[1])] = content
        elif name.name == "datasplits.mat" and matlab is None:
            matlab = content
    if matlab is None:
        raise InputError(f"{archive} holds no datasplits.mat.")
    try:
        stored = loadmat(io.BytesIO(matlab))
        keys = ("trn1", *(key for key in ("trn2", "trn3") if key in stored))
        lists = [set(stored[key].astype(int).ravel().tolist()) for key in keys]
    except (MatReadError, ValueError, KeyError, IndexError, OSError):
        raise InputError(f"The datasplits.mat of {splits or archive} has no list trn1.") from None
    if absent := set().union(*lists) - set(images):
        raise InputError(f"{archive} holds no image_{min(absent):04}.jpg.")
    numbers = sorted(lists[0]) + sorted(set(images) - lists[0])
    y = (np.array(numbers) - 1) // _FLOWERS_PER_CLASS
    parts = tuple(np.flatnonzero(np.isin(numbers, list(train))) for train in lists)
    return Dataset([images[number] for number in numbers], y, n_train=len(lists[0]), splits=parts)


def read_voc2007(trainval: Path, test: Path | None = None, *, every_image: bool = False) -> Dataset:
    """The images of PASCAL VOC 2007 that show exactly one class, "difficult" objects aside.

    With the test archive, trainval is the training part and test the rest. Without it, train is
    the training part and val the rest.

    With ``every_image``, ``y`` has VOC's flag for each image and class, in the order of the
    classes' names: 1 if it is shown, -1 if not, and 0 if only as a difficult object.
    """
    images = {}
    flags: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for archive in filter(None, (trainval, test)):
        for name, content in members(archive, lambda n: n.parent.name in ("JPEGImages", "Main")):
            if name.suffix == ".jpg":
                images[name.stem] = content
            elif found := re.fullmatch(r"([a-z]+)_(train|val|trainval|test)\.txt", name.name):
                for number, line in enumerate(lines_of(content, str(name)), start=1):
                    fields = line.split()
                    if fields and fields[1:] not in (["1"], ["0"], ["-1"]):
                        raise InputError(
                            f"{name} in {archive}, line {number}: expected an image and 1, 0 or -1."
                        )
                    if fields:
                        flags[found[2]][fields[0]][found[1]] = int(fields[1])
    parts: list[dict[str, Any]] = []
    for part, archive in (
        (("trainval", trainval), ("test", test))
        if test
        else (("train", trainval), ("val", trainval))
    ):
        listed: dict[str, Any] = dict(sorted(flags[part].items()))
        if not every_image:
            shown = {key: [c for c in row if row[c] == 1] for key, row in listed.items()}
            listed = {key: labels[0] for key, labels in shown.items() if len(labels) == 1}
        if not listed:
            raise InputError(f"{archive} lists no image in ImageSets/Main/<class>_{part}.txt.")
        if absent := [key for key in listed if key not in images]:
            raise InputError(f"{archive} holds no JPEGImages/{absent[0]}.jpg.")
        parts.append(listed)
    keys, y = zip(*parts[0].items(), *parts[1].items(), strict=True)
    if every_image:
        classes = sorted(set().union(*y))
        y = tuple([row.get(label, -1) for label in classes] for row in y)
    return Dataset([images[key] for key in keys], np.array(y), n_train=len(parts[0]))


_FLOWERS_SITES = (
    "https://www.robots.ox.ac.uk/~vgg/data/flowers/17",
    "https://thor.robots.ox.ac.uk/flowers/17",
)
_VOC_SITES = (
    "https://thor.robots.ox.ac.uk/pascal/VOC/voc2007",
    "http://host.robots.ox.ac.uk/pascal/VOC/voc2007",
    "https://pjreddie.com/media/files",  # a third party's, but the checksums must match
)


def _hosted(path: str, sites: tuple[str, ...], md5: str) -> File:
    url, *others = (f"{site}/{Path(path).name}" for site in sites)
    return File(f"images/{path}", url, f"md5:{md5}", tuple(others))


ENTRIES = (
    new_entry(
        "caltech101",
        "Caltech-101",
        "L. Fei-Fei, R. Fergus and P. Perona, CVPR Workshops 2004",
        read_caltech101,
        File(
            "images/caltech-101.zip",
            "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip?download=1",
            "sha256:331234750fc7f77520e50d9565e8b6907b03565e30320da1401130db08c61f91",
        ),
        reduced=(
            "images/caltech101.tar",
            "4,772 of the 9,144 images: the first 50 of each class by file name.",
        ),
    ),
    new_entry(
        "flowers17",
        "Flowers17",
        "M.-E. Nilsback and A. Zisserman, CVPR 2006",
        read_flowers17,
        _hosted("flowers17/17flowers.tgz", _FLOWERS_SITES, "b59a65d8d1a99cd66944d474e1289eab"),
        _hosted("flowers17/datasplits.mat", _FLOWERS_SITES, "4828cddfd0d803c5abbdebcb1e148a1e"),
        reduced=(
            "images/flowers17.tar",
            "All 1,360 images, shrunk to 384 pixels on the longer side.",
        ),
    ),
    new_entry(
        "voc2007",
        "VOC 2007",
        "M. Everingham, L. Van Gool, C. K. I. Williams, J. Winn and A. Zisserman, IJCV 2010",
        read_voc2007,
        _hosted("VOCtrainval_06-Nov-2007.tar", _VOC_SITES, "c52e279531787c972589f7e41ab4ae64"),
        _hosted("VOCtest_06-Nov-2007.tar", _VOC_SITES, "b6e924de25625d8de591ea690078ad9f"),
        reduced=(
            "images/voc2007.tar",
            "The 5,011 trainval images, shrunk to 256 pixels on the longer side; no test part.",
        ),
    ),
)
