"""One figure style, and one colour and marker for each method."""

import zlib
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

#: Okabe and Ito's colours, which stay distinct under colour blindness, and a grey.
BLUE, RED, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PINK, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#777777", "#000000"

#: Methods that can share a figure never share a marker, so no figure rests on colour alone.
_LOOKS = {
    # The LMMK paper's tables
    "LMMK": (BLUE, "o"),
    "LMMK (nearest)": (SKY, "v"),
    "LMMK+SVM": (RED, "*"),
    "kNN-ave": (GREY, "s"),
    "SVM-ave": (GREEN, "D"),
    "DLK": (PINK, "^"),
    "MKL-DR": (PINK, "P"),
    "MKL-TR": (PINK, "X"),
    "RMKL": (ORANGE, "<"),
    "KNMF-MKL": (ORANGE, ">"),
    "DMKL": (ORANGE, "p"),
    "SimpleMKL": (BLACK, "+"),
    "Lasso-MKL": (BLACK, "x"),
    "Can-MKL": (BLACK, "1"),
    "GS-MKL": (BLACK, "d"),
    # The LMKL-Net paper's
    "LMKL-Net": (RED, "o"),
    "LMKL-Net (anchors)": (BLUE, "v"),
    "LMKL-Net (no gate)": (GREY, "s"),
    "UNIFORM": (GREEN, "D"),
    "OBSCURE": (PINK, "^"),
    "UFO-MKL": (PINK, "P"),
    "LMKL": (SKY, "X"),
    "SPG-GMKL": (BLACK, "+"),
    "Lp-MKL": (BLACK, "x"),
}

_SPARE = (
    (ORANGE, "^"),
    (PINK, "X"),
    (BLACK, "P"),
    (SKY, "<"),
    (GREEN, ">"),
    (GREY, "h"),
    (RED, "2"),
    (BLUE, "8"),
    (ORANGE, "H"),
    (GREEN, "3"),
    (PINK, "4"),
)
#: For a reader's own method, whose figure may hold any of the papers'.
_UNUSED = [spare for spare in _SPARE if spare[1] not in {marker for _, marker in _LOOKS.values()}]


def use_style() -> None:
    """Apply the book's style to the figures that follow."""
    plt.style.use(Path(__file__).with_name("book.mplstyle"))


def look(method: str) -> dict[str, Any]:
    """Matplotlib's ``color`` and ``marker`` for a method, the same on every page."""
    spare = _UNUSED[zlib.crc32(method.encode()) % len(_UNUSED)]
    return dict(zip(("color", "marker"), _LOOKS.get(method, spare), strict=True))


def looks(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """:func:`look` for the lines of one figure. Names that are no method get unused markers."""
    found = {name: look(name) for name in names}
    taken = {_LOOKS[name][1] for name in found if name in _LOOKS}
    spares = cycle([spare for spare in _SPARE if spare[1] not in taken] or _SPARE)
    for name in found:
        if name not in _LOOKS:
            found[name] = dict(zip(("color", "marker"), next(spares), strict=True))
    return found
