"""The papers' own figures, typed once. Accuracies are in percent.

``lmmk.csv`` holds Tables 1, 3 and 4 of "Large-Margin Multiple Kernel Learning for Discriminative
Features Selection and Representation Learning", and ``lmmk_descriptors.csv`` its Table 2.
``lmklnet.csv`` holds Tables 1 and 2 of "LMKL-Net: A Fast Localized Multiple Kernel Learning Solver
via Deep Neural Networks". A cell that a paper leaves blank has no row. "Table" 0 holds the
figures that a paper gives in its text.
"""

from functools import cache
from pathlib import Path

import pandas as pd


@cache
def _cells(name: str) -> pd.DataFrame:
    frame = pd.read_csv(Path(__file__).with_name(f"{name}.csv"), dtype={"setting": str})
    return frame.fillna({"setting": ""})


def published(paper: str, table: int | None) -> pd.DataFrame:
    """One table of ``"LMMK"`` or ``"LMKL-Net"``, with one row for each of its cells."""
    name = paper.lower().replace("-", "")
    frame = _cells("lmmk_descriptors" if (name, table) == ("lmmk", 2) else name)
    return frame[frame["table"] == table].reset_index(drop=True)
