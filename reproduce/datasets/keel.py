"""Twelve ordinary tables of the KEEL repository, from a third party's copy."""

from pathlib import Path

import numpy as np
import pandas as pd

from reproduce.datasets.entry import Copy, Dataset, Entry, File

_ADDRESS = (
    "https://raw.githubusercontent.com/maicondallg/KeelDS/"
    "918f0009e5a1f71285c6acf83e966f28dec77aa5/keel_ds/data/balanced/raw"
)
_CREDIT = "The KEEL repository of J. Alcalá-Fdez and others, 2011"
_CHECKSUMS = {
    "australian": "ccc64bf31674bc1c282e11f9ba2bb3c5777ca15f03e3d96142ed0817bf7fedce",
    "bupa": "62f04d8e65dcea739d1ed5ef325e27566c2c975242a561cedbce4966c407237b",
    "contraceptive": "ad2a49da55df24b061a994ecc4d90c856aba35acd05138851aa251c4f06303c9",
    "heart": "0a9bffc81e612f8c5aae79cfe9414b58daf2e8fa8c21e67c4c80eb0883108ad6",
    "magic": "e9314b7ebd4b4b59a3b3d65f7316663963777b16a46786877651dbbaa640b36a",
    "movement_libras": "9177ab9c7304096022952729e4246028283d9c0fb899eb0f6f85ca3423f6f6ce",
    "pima": "8c47d6392aa12d154ed5c34ee8c98fe7827d8554d04a4ffec1fafd75741e24fd",
    "satimage": "8e7d5263e37bb14dbe49e1a7da24e38fbd0a91b3e9817d59af36852455202110",
    "sonar": "3db22f5ece13d019e43617217524f1072b1eae5275c69040517b784c52427b0d",
    "splice": "385c6c37b2120b89d5c4922a7947dc1db925b245e9f33eaf08619cc92e4b011a",
    "tic-tac-toe": "483830b3df9b36d0c60f0318320b7380be6dfe685c0fa1f1a5fd49fade755a5e",
    "vowel": "f2fb56d217deb2f73f14555fd56c699a8c4689e57cfc15f3117656c19de4b283",
}
NAMES = tuple(_CHECKSUMS)


def read_keel(path: Path) -> Dataset:
    """Rows with no header and the label last. A column of text becomes one for each category."""
    frame = pd.read_csv(path, header=None, skipinitialspace=True).add_prefix("x")
    X = pd.get_dummies(frame.iloc[:, :-1])
    y = np.array(frame.iloc[:, -1].tolist())
    return Dataset(X.to_numpy(np.float64), y, names=tuple(X.columns))


def _entry(name: str, checksum: str) -> Entry:
    file = File(f"keel/{name}.dat", f"{_ADDRESS}/{name}.dat", f"sha256:{checksum}")
    return Entry(name, name, _CREDIT, (Copy("mirror", (file,), read_keel),))


ENTRIES = tuple(_entry(*pair) for pair in _CHECKSUMS.items())
