"""The axes of a plot: those that the caller gives, or a new figure's."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from reproduce.core.errors import InputError
from reproduce.report.tables import Html, paragraph

#: A plot function's ``ax``: one Axes for each panel, row by row, or None for a new figure.
Canvas = Axes | Sequence[Axes] | np.ndarray | None
#: What it returns: its one Axes, an array of several, or None if no record is there to draw.
Drawn = Axes | np.ndarray | None


class Caption(Html):
    """A figure's caption. ``axes`` is what was drawn."""

    axes: Drawn = None


class Panels:
    """A grid of ``axes``. ``options`` go to ``plt.subplots`` if the figure is a new one."""

    def __init__(self, ax: Canvas, n_rows: int = 1, n_columns: int = 1, **options: Any) -> None:
        self._is_new = ax is None
        if ax is None:
            ax = plt.subplots(n_rows, n_columns, squeeze=False, **options)[1]
        given = np.asarray(ax, dtype=object)
        if given.size != n_rows * n_columns:
            raise InputError(
                f"This plot has {n_rows} × {n_columns} panels, so ax must hold "
                f"{n_rows * n_columns} Axes, but it holds {given.size}."
            )
        self.axes = given.reshape(n_rows, n_columns)
        self.figure = self.axes[0, 0].figure

    @property
    def drawn(self) -> Drawn:
        """The axes, in the shape that ``plt.subplots`` gives them."""
        return self.axes.item() if self.axes.size == 1 else self.axes.squeeze()

    def legend(
        self, ncols: int, handles: Mapping[str, Any] | None = None, side: str = "lower"
    ) -> None:
        """One legend: outside a new figure's panels, or inside the last of the caller's.

        Without ``handles`` it lists all that was drawn with a label.
        """
        if handles is None:
            found = (ax.get_legend_handles_labels() for ax in self.axes.flat)
            handles = {name: mark for each in found for mark, name in zip(*each, strict=True)}
        if handles and self._is_new:
            place = f"outside {side} center"
            self.figure.legend(handles.values(), handles.keys(), loc=place, ncols=ncols)
        elif handles:
            self.axes[-1, -1].legend(handles.values(), handles.keys())

    def captioned(self, text: str) -> Caption:
        """A caption that holds these axes."""
        found = caption(text)
        found.axes = self.drawn
        return found


def caption(text: str) -> Caption:
    """A caption with no figure yet."""
    return Caption(paragraph(text, "table-note"))
