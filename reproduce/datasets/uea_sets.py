"""Three sets of the UEA multivariate time-series archive, each with its own split."""

from functools import partial
from pathlib import Path

import numpy as np

from reproduce.core.archives import members
from reproduce.core.errors import InputError
from reproduce.core.text import decode
from reproduce.datasets.entry import Copy, Dataset, Entry, File


def _parts(name: str) -> tuple[str, str]:
    return f"{name}_TRAIN.ts", f"{name}_TEST.ts"


def read_uea_set(name: str, *paths: Path) -> Dataset:
    """The series of ``NAME_TRAIN.ts``, then those of ``NAME_TEST.ts``, labelled by text.

    ``paths`` are those two files, or an archive that holds them.
    """
    # The parser brings pandas, which the rest of the catalogue does without.
    from reproduce.readers.samples import Request
    from reproduce.readers.uea import read_uea

    wanted = _parts(name)
    if len(paths) > 1:
        place, files = paths[0].parent, {path.name: path.read_bytes() for path in paths}
    else:
        place = paths[0]
        files = {path.name: content for path, content in members(place, lambda n: n.name in wanted)}
    parts = []
    for file in wanted:
        if file not in files:
            raise InputError(f"{place} holds no {file}.")
        try:
            parts.append(read_uea(decode(files[file]), Request(), []))
        except InputError as error:
            raise InputError(f"{file} in {place}: {error}") from None
    train, test = parts
    if train.schema.names != test.schema.names:
        raise InputError(
            f"{wanted[0]} has {len(train.schema.names)} channels, but {wanted[1]} has "
            f"{len(test.schema.names)}."
        )
    y = np.hstack([np.asarray(part.y, dtype=str) for part in parts])
    return Dataset(train.X + test.X, y, train.schema.names, n_train=len(train.X))


_CHECKSUMS = {
    "NATOPS_TRAIN.ts": "sha256:3567f0aa297e89327215ee1147537e06f7bdc51f48ac8d2c39aaa34fb1eab1b7",
    "NATOPS_TEST.ts": "sha256:3a9a41a948c30d19db6b9e0ec44d946d42199c4f8724c2aa6e8b71b28612404e",
}


def _entry(name: str, zenodo_record: int, authors: str) -> Entry:
    read = partial(read_uea_set, name)
    site = f"https://zenodo.org/records/{zenodo_record}/files"
    files = tuple(
        File(f"timeseries/{file}", f"{site}/{file}", _CHECKSUMS.get(file)) for file in _parts(name)
    )
    return Entry(
        name,
        name,
        f"{authors} (UEA archive, A. Bagnall and others, 2018)",
        (
            Copy("official", files, read),
            Copy(
                "official",
                (File(f"timeseries/{name}.zip"),),
                read,
                "The zip file of timeseriesclassification.com.",
            ),
            Copy(
                "mirror",
                (File(f"timeseries/uea-{name}.tar.xz"),),
                read,
                "Both parts, from a third party's copy.",
            ),
        ),
    )


ENTRIES = (
    _entry("NATOPS", 11206248, "Ghouaiel, Marteau and Dupont, AALTD 2016 challenge"),
    _entry("JapaneseVowels", 18735628, "Kudo, Toyama and Shimbo, 1999"),
    _entry("ArticularyWordRecognition", 11204924, "Wang and others, 2013"),
)
