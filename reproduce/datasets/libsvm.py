"""The reader and catalogue entries for the LMKL-Net paper's fourteen LIBSVM sets."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast
from zipfile import BadZipFile

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from reproduce.core.archives import DAMAGED, decompressed
from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.datasets.entry import Copy, Dataset, Entry, File

BINARY = ("adult-8", "news20", "phishing", "rcv1", "real-sim", "w7a")
#: The multiclass sets, and their numbers of classes.
MULTICLASS = {
    "aloi": 1000,
    "covtype": 7,
    "letter": 26,
    "protein": 3,
    "sensit": 3,
    "sensorless": 11,
    "shuttle": 7,
    "SVHN": 10,
}

SITE = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets"


class _WithoutPadding(io.BufferedReader):
    """Lines in which ``63: .50``, as ``protein`` is published, has become ``63:.50``."""

    def __next__(self) -> bytes:
        return re.sub(rb":[ \t]+", b":", super().__next__())


def _read_file(path: Path, n_features: int) -> tuple[Any, Array]:
    try:
        with path.open("rb") as file:
            lines = _WithoutPadding(cast(Any, decompressed(file)))
            X, y = load_svmlight_file(lines, n_features=n_features, zero_based=False)
    except (ValueError, OverflowError, OSError, *DAMAGED) as error:
        raise InputError(f"{path} is not a sound LIBSVM file: {error}") from None
    if not len(y):
        raise InputError(f"{path} holds no samples.")
    sound = np.isfinite(y) & (y == np.round(y))
    sound[np.searchsorted(X.indptr, np.flatnonzero(~np.isfinite(X.data)), side="right") - 1] = False
    if not sound.all():
        raise InputError(
            f"{path}, sample {np.argmin(sound) + 1}: expected a whole-number label and finite "
            "values."
        )
    X.eliminate_zeros()
    # Narrowing the indices to 32 bits before the parts are joined saves gigabytes on SVHN.
    return sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape), y.astype(np.int64)


def read_libsvm_set(*paths: Path, n_features: int) -> Dataset:
    """One file, or a training and a test file: plain or compressed, with indices from 1.

    The width is given because a file's highest index may fall short of it. ``X`` is CSR.
    """
    parts, labels = zip(*(_read_file(path, n_features) for path in paths), strict=True)
    n_train = len(labels[0]) if len(paths) > 1 else None
    return Dataset(sparse.vstack(parts, format="csr"), np.concatenate(labels), n_train=n_train)


def read_unscaled_aloi(path: Path) -> Dataset:
    """Every column of ``aloi`` runs from 0 to 9, where those of ``aloi.scale`` run to 1."""
    data = read_libsvm_set(path, n_features=128)
    return replace(data, X=data.X / 9)


def read_svhn_crops(path: Path) -> Dataset:
    """Digits as arrays of pixels. Those of one photograph overlap, so they form a group."""
    try:
        with np.load(path) as arrays:
            X, y, photograph = (
                np.concatenate([arrays[f"{name}_train"], arrays[f"{name}_test"]])
                for name in ("X", "y", "image")
            )
            n_train = len(arrays["y_train"])
    except (ValueError, KeyError, OSError, BadZipFile, *DAMAGED) as error:
        raise InputError(f"{path} is not a sound file of SVHN's digits: {error}") from None
    groups = 2 * photograph.astype(np.int64) + (np.arange(len(y)) >= n_train)  # each counts from 1
    return Dataset(X.reshape(len(X), -1) / 255, y.astype(np.int64), groups=groups, n_train=n_train)


#: The published checksums, by file.
_CHECKSUMS = {
    "a8a": "md5:247737ca98b22d3186c0c0db33d5f006",
    "a8a.t": "md5:965fee39cd01a554231bcd86a4235369",
    "news20.binary.bz2": "decompressed-sha256:"
    "a2669c2100bfc72fae1f56295e3c7cef739bd93e54b9da8c43232f5e713f9cc3",
    "rcv1_train.binary.bz2": "md5:1aeda848408e621468c0fe6944d9382f",
    "rcv1_test.binary.bz2": "md5:d6e3ab397758fb5c036d9cced52aedae",
    "w7a": "md5:be1685637ca070887c23eb598dcb26b5",
    "w7a.t": "md5:99e242af7bc0d71abb2e934756a13be6",
    "protein.bz2": "md5:13c4c05fe7bde951c6b3badbf549f0bf",
    "protein.t.bz2": "md5:bf94d04967234fc1f8ebf534e7678bb6",
    "shuttle.scale": "md5:e409df1a6ba0808fc710799748a99b9b",
    "shuttle.scale.t": "md5:3074dd2a092ce65ecaa6e46560a72c3b",
}
#: Each set's credit, its number of features, and its official files.
_SETS = {
    "adult-8": ("Becker and Kohavi (UCI), encoded by Platt", 123, "a8a a8a.t"),
    "news20": ("Lang; two-class task of Keerthi and DeCoste", 1_355_191, "news20.binary.bz2"),
    "phishing": ("Mohammad, Thabtah and McCluskey (UCI)", 68, "phishing"),
    "rcv1": (
        "Lewis, Yang, Rose and Li (Reuters RCV1-v2)",
        47_236,
        "rcv1_train.binary.bz2 rcv1_test.binary.bz2",
    ),
    "real-sim": ("McCallum; prepared by Sindhwani and Keerthi", 20_958, "real-sim.bz2"),
    "w7a": ("Platt", 300, "w7a w7a.t"),
    "aloi": ("Geusebroek, Burghouts and Smeulders", 128, "aloi.scale.bz2"),
    "covtype": ("Blackard, Dean and Anderson (UCI)", 54, "covtype.scale01.bz2"),
    "letter": ("Frey and Slate (Statlog)", 16, "letter.scale letter.scale.t"),
    "protein": ("J.-Y. Wang", 357, "protein.bz2 protein.t.bz2"),
    "sensit": ("Duarte and Hu", 100, "vehicle/combined_scale.bz2 vehicle/combined_scale.t.bz2"),
    "sensorless": ("Bator (UCI)", 48, "Sensorless.scale"),
    "shuttle": ("NASA and Catlett (Statlog)", 9, "shuttle.scale shuttle.scale.t"),
    "SVHN": ("Netzer, Wang, Coates, Bissacco, Wu and Ng", 3072, "SVHN.scale.xz SVHN.scale.t.xz"),
}
#: The kind, the files and the note of the book's copy, where it is not the official files as xz.
_OURS = {
    "news20": (
        "rebuilt",
        "news20_rebuilt.binary.xz",
        "Made again from the raw messages, with 112,352 word features where the official file has "
        "1,355,191.",
    ),
    "rcv1": (
        "sibling",
        "rcv1_subsets.binary.xz",
        "The same task and features on 23,756 documents from RCV1's multi-label subsets.",
    ),
    "real-sim": (
        "subset",
        "real-sim_3000.xz",
        "Only 3,000 of the 72,309 rows, half of each class.",
    ),
    "w7a": (
        "rebuilt",
        "w7a.xz w7a.t.xz",
        "The test file is official. The training rows are those of w8a less the test rows, in an "
        "order that may not be the official one.",
    ),
    "aloi": (
        "mirror",
        "aloi.xz",
        "All 108,000 rows, from a third party and in another order. We scale them to [0, 1].",
    ),
    "covtype": (
        "subset",
        "covtype_60000.scale01.xz",
        "60,000 rows drawn at random from the 581,012, scaled from the raw data.",
    ),
    "protein": (
        "subset",
        "protein.val.xz",
        "2,871 rows, by their shape the official validation part.",
    ),
    "sensit": (
        "subset",
        "combined_300.xz",
        "300 rows, apparently rescaled row by row: not the official values.",
    ),
    "sensorless": (
        "subset",
        "Sensorless_2200.scale.xz",
        "Only 2,200 of the 58,509 rows, scaled over these rows alone.",
    ),
    "SVHN": (
        "rebuilt",
        "svhn_rebuilt.npz",
        "4,434 of the 73,257 training digits and 1,952 of the 26,032 test digits, cut again from "
        "the first photographs of each part.",
    ),
}
_OUR_READERS: dict[str, Callable[..., Dataset]] = {
    "news20": partial(read_libsvm_set, n_features=112_352),
    "aloi": read_unscaled_aloi,
    "SVHN": read_svhn_crops,
}


def _entry(name: str, credit: str, n_features: int, files: str) -> Entry:
    read = partial(read_libsvm_set, n_features=n_features)
    site = f"{SITE}/{'binary' if name in BINARY else 'multiclass'}"
    official = tuple(
        File(f"libsvm/{Path(file).name}", f"{site}/{file}", _CHECKSUMS.get(file))
        for file in files.split()
    )
    checked = "it matches the" if official[0].checksum else "there are no"
    packed = " ".join(f"{file}.xz" for file in files.split())
    usual = "official", packed, f"A compressed copy; {checked} published checksums."
    kind, files, note = _OURS.get(name, usual)
    paths = tuple(File(f"libsvm/{file}") for file in files.split())
    copies = Copy("official", official, read), Copy(kind, paths, _OUR_READERS.get(name, read), note)
    return Entry(name, name, f"{credit}; LIBSVM collection of Chang, Fan and Lin", copies)


ENTRIES = tuple(_entry(name, *facts) for name, facts in _SETS.items())
