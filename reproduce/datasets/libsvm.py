"""The reader and catalogue entries for the LMKL-Net paper's fourteen LIBSVM sets."""

import io
import re
from dataclasses import replace
from functools import partial
from itertools import zip_longest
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


def _official(n_features: int, *names: str, checksums: tuple[str, ...] = ()) -> Copy:
    files = tuple(
        File(f"libsvm/{name.rpartition('/')[2]}", f"{SITE}/{name}", checksum)
        for name, checksum in zip_longest(names, checksums)
    )
    return Copy("official", files, partial(read_libsvm_set, n_features=n_features))


def _local(kind: str, n_features: int, *names: str, note: str) -> Copy:
    files = tuple(File(f"libsvm/{name}.xz") for name in names)
    return Copy(kind, files, partial(read_libsvm_set, n_features=n_features), note)


def _entry(name: str, credit: str, *copies: Copy) -> Entry:
    return Entry(name, name, f"{credit}; LIBSVM collection of Chang, Fan and Lin", copies)


_SAME = "The official files, compressed; both match the published checksums."

ENTRIES = (
    _entry(
        "adult-8",
        "Becker and Kohavi (UCI), encoded by Platt",
        _official(
            123,
            "binary/a8a",
            "binary/a8a.t",
            checksums=(
                "md5:247737ca98b22d3186c0c0db33d5f006",
                "md5:965fee39cd01a554231bcd86a4235369",
            ),
        ),
        _local("official", 123, "a8a", "a8a.t", note=_SAME),
    ),
    _entry(
        "news20",
        "Lang; two-class task of Keerthi and DeCoste",
        _official(
            1_355_191,
            "binary/news20.binary.bz2",
            checksums=(
                "decompressed-sha256:a2669c2100bfc72fae1f56295e3c7cef739bd93e54b9da8c43232f5e713f9cc3",
            ),
        ),
        _local(
            "rebuilt",
            112_352,
            "news20_rebuilt.binary",
            note="Made again from the raw messages, with 112,352 word features where the official "
            "file has 1,355,191.",
        ),
    ),
    _entry(
        "phishing",
        "Mohammad, Thabtah and McCluskey (UCI)",
        _official(68, "binary/phishing"),
        _local("official", 68, "phishing", note="A compressed copy; no checksum is published."),
    ),
    _entry(
        "rcv1",
        "Lewis, Yang, Rose and Li (Reuters RCV1-v2)",
        _official(
            47_236,
            "binary/rcv1_train.binary.bz2",
            "binary/rcv1_test.binary.bz2",
            checksums=(
                "md5:1aeda848408e621468c0fe6944d9382f",
                "md5:d6e3ab397758fb5c036d9cced52aedae",
            ),
        ),
        _local(
            "sibling",
            47_236,
            "rcv1_subsets.binary",
            note="The same task and features on 23,756 documents from RCV1's multi-label subsets.",
        ),
    ),
    _entry(
        "real-sim",
        "McCallum; prepared by Sindhwani and Keerthi",
        _official(20_958, "binary/real-sim.bz2"),
        _local(
            "subset",
            20_958,
            "real-sim_3000",
            note="Only 3,000 of the 72,309 rows, half of each class.",
        ),
    ),
    _entry(
        "w7a",
        "Platt",
        _official(
            300,
            "binary/w7a",
            "binary/w7a.t",
            checksums=(
                "md5:be1685637ca070887c23eb598dcb26b5",
                "md5:99e242af7bc0d71abb2e934756a13be6",
            ),
        ),
        _local(
            "rebuilt",
            300,
            "w7a",
            "w7a.t",
            note="The test file is official. The training rows are those of w8a less the test "
            "rows, in an order that may not be the official one.",
        ),
    ),
    _entry(
        "aloi",
        "Geusebroek, Burghouts and Smeulders",
        _official(128, "multiclass/aloi.scale.bz2"),
        Copy(
            "mirror",
            (File("libsvm/aloi.xz"),),
            read_unscaled_aloi,
            "All 108,000 rows, from a third party and in another order. We scale them to [0, 1].",
        ),
    ),
    _entry(
        "covtype",
        "Blackard, Dean and Anderson (UCI)",
        _official(54, "multiclass/covtype.scale01.bz2"),
        _local(
            "subset",
            54,
            "covtype_60000.scale01",
            note="60,000 rows drawn at random from the 581,012, scaled from the raw data.",
        ),
    ),
    _entry(
        "letter",
        "Frey and Slate (Statlog)",
        _official(16, "multiclass/letter.scale", "multiclass/letter.scale.t"),
        _local(
            "official",
            16,
            "letter.scale",
            "letter.scale.t",
            note="A compressed copy; no checksum is published.",
        ),
    ),
    _entry(
        "protein",
        "J.-Y. Wang",
        _official(
            357,
            "multiclass/protein.bz2",
            "multiclass/protein.t.bz2",
            checksums=(
                "md5:13c4c05fe7bde951c6b3badbf549f0bf",
                "md5:bf94d04967234fc1f8ebf534e7678bb6",
            ),
        ),
        _local(
            "subset",
            357,
            "protein.val",
            note="2,871 rows, by their shape the official validation part.",
        ),
    ),
    _entry(
        "sensit",
        "Duarte and Hu",
        _official(
            100,
            "multiclass/vehicle/combined_scale.bz2",
            "multiclass/vehicle/combined_scale.t.bz2",
        ),
        _local(
            "subset",
            100,
            "combined_300",
            note="300 rows, apparently rescaled row by row: not the official values.",
        ),
    ),
    _entry(
        "sensorless",
        "Bator (UCI)",
        _official(48, "multiclass/Sensorless.scale"),
        _local(
            "subset",
            48,
            "Sensorless_2200.scale",
            note="Only 2,200 of the 58,509 rows, scaled over these rows alone.",
        ),
    ),
    _entry(
        "shuttle",
        "NASA and Catlett (Statlog)",
        _official(
            9,
            "multiclass/shuttle.scale",
            "multiclass/shuttle.scale.t",
            checksums=(
                "md5:e409df1a6ba0808fc710799748a99b9b",
                "md5:3074dd2a092ce65ecaa6e46560a72c3b",
            ),
        ),
        _local("official", 9, "shuttle.scale", "shuttle.scale.t", note=_SAME),
    ),
    _entry(
        "SVHN",
        "Netzer, Wang, Coates, Bissacco, Wu and Ng",
        _official(3072, "multiclass/SVHN.scale.xz", "multiclass/SVHN.scale.t.xz"),
        Copy(
            "rebuilt",
            (File("libsvm/svhn_rebuilt.npz"),),
            read_svhn_crops,
            "4,434 of the 73,257 training digits and 1,952 of the 26,032 test digits, cut again "
            "from the first photographs of each part.",
        ),
    ),
)
