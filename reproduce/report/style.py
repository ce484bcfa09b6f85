"""One figure style, and one colour and marker for each method."""

import warnings
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

#: Okabe and Ito's colours, which stay distinct under colour blindness, and a grey.
BLUE, RED, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PINK, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#777777", "#000000"

#: Methods that can share a figure never share a marker, so no figure rests on colour alone.
_LOOKS: dict[str, tuple[str, Any]] = {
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
    "SimpleMKL": (BLACK, (4, 1, 0)),
    "Lasso-MKL": (BLACK, (4, 1, 45)),
    "Can-MKL": (BLACK, (3, 1, 0)),
    "GS-MKL": (BLACK, "d"),
    # The LMKL-Net paper's
    "LMKL-Net": (RED, "o"),
    "LMKL-Net (anchors)": (BLUE, "v"),
    "LMKL-Net (no gate)": (GREY, "s"),
    "UNIFORM": (GREEN, "D"),
    "OBSCURE": (PINK, "^"),
    "UFO-MKL": (PINK, "P"),
    "LMKL": (SKY, "X"),
    "SPG-GMKL": (BLACK, (4, 1, 0)),
    "Lp-MKL": (BLACK, (4, 1, 45)),
}

_SPARE: tuple[tuple[str, Any], ...] = (
    (ORANGE, "^"),
    (PINK, "X"),
    (BLACK, "P"),
    (SKY, "<"),
    (GREEN, ">"),
    (GREY, "h"),
    (RED, (3, 1, 180)),
    (BLUE, "8"),
    (ORANGE, "H"),
    (GREEN, (6, 1, 0)),
    (PINK, (8, 1, 0)),
)


def use_style() -> None:
    """Apply the book's style to the figures that follow."""
    plt.style.use(Path(__file__).with_name("book.mplstyle"))
    # seaborn lays out its grids in its own way, which show_figure undoes.
    warnings.filterwarnings("ignore", "The figure layout has changed to tight")


def looks(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Matplotlib's ``color`` and ``marker`` for each line of one figure.

    A method has the same on every page, and other names get unused markers.
    """
    methods = {name: str(name).removesuffix(" (reconstruction)") for name in names}
    taken = {_LOOKS[method][1] for method in methods.values() if method in _LOOKS}
    spares = cycle([spare for spare in _SPARE if spare[1] not in taken] or _SPARE)
    return {
        name: dict(zip(("color", "marker"), _LOOKS.get(method) or next(spares), strict=True))
        for name, method in methods.items()
    }


def marked(frame: Any, column: str = "Method") -> dict[str, Any]:
    """seaborn's ``data``, ``hue``, ``palette`` and ``markers``, to tell a column's values apart.

    Line and scatter plots need ``style=column`` too.
    """
    found = looks(frame[column].unique())
    return {
        "data": frame,
        "hue": column,
        "palette": {name: each["color"] for name, each in found.items()},
        "markers": [each["marker"] for each in found.values()],
    }
