"""Three sets of the UEA multivariate time-series archive, each with its own split."""

from functools import partial
from pathlib import Path

import numpy as np

from reproduce.core.archives import members
from reproduce.core.errors import InputError
from reproduce.datasets.entry import Copy, Dataset, Entry, File


def read_uea_set(name: str, archive: Path) -> Dataset:
    """The series of ``NAME_TRAIN.ts``, then those of ``NAME_TEST.ts``, labelled by text."""
    # The parser brings pandas, which the rest of the catalogue does without.
    from reproduce.readers.content import decode
    from reproduce.readers.samples import Request
    from reproduce.readers.uea import read_uea

    wanted = (f"{name}_TRAIN.ts", f"{name}_TEST.ts")
    files = {path.name: content for path, content in members(archive, lambda n: n.name in wanted)}
    parts = []
    for file in wanted:
        if file not in files:
            raise InputError(f"{archive} holds no {file}.")
        try:
            parts.append(read_uea(decode(files[file], []), Request(), []))
        except InputError as error:
            raise InputError(f"{file} in {archive}: {error}") from None
    train, test = parts
    if train.schema.names != test.schema.names:
        raise InputError(
            f"{wanted[0]} has {len(train.schema.names)} channels, but {wanted[1]} has "
            f"{len(test.schema.names)}."
        )
    y = np.hstack([np.asarray(part.y, dtype=str) for part in parts])
    return Dataset(train.X + test.X, y, train.schema.names, n_train=len(train.X))


def _entry(name: str, authors: str) -> Entry:
    read = partial(read_uea_set, name)
    address = f"https://timeseriesclassification.com/aeon-toolkit/{name}.zip"
    return Entry(
        name,
        name,
        f"{authors} (UEA archive, A. Bagnall and others, 2018)",
        (
            Copy("official", (File(f"timeseries/{name}.zip", address),), read),
            Copy(
                "mirror",
                (File(f"timeseries/uea-{name}.tar.xz"),),
                read,
                "Both parts, from a third party's copy.",
            ),
        ),
    )


ENTRIES = (
    _entry("NATOPS", "Ghouaiel, Marteau and Dupont, AALTD 2016 challenge"),
    _entry("JapaneseVowels", "Kudo, Toyama and Shimbo, 1999"),
    _entry("ArticularyWordRecognition", "Wang and others, 2013"),
)
