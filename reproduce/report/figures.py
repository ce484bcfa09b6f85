"""A drawn figure as part of a page: described, downloadable, and laid out again for a phone."""

import io
from html import escape
from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.offsetbox import HPacker

from reproduce.report.downloads import data_url, download_links
from reproduce.report.render import Html

#: In inches: the width of a figure on a phone, and the least height of one of its panels.
_PHONE_WIDTH, _PANEL_HEIGHT = 4.0, 2.4
#: The characters of a legend's row, and of a title, that fit in that width.
_PHONE_CHARACTERS = 48
_BELOW = "outside lower center"


def show_figure(drawn: Any, description: str, stack: bool = True) -> Html:
    """A figure as SVG, with links to it as PDF and SVG. The figure is closed.

    Parameters
    ----------
    drawn
        A figure, Axes, an array of them, or a grid that seaborn has drawn. None shows nothing.
    description
        The alternative text: what is plotted, and what it shows. Its first words name the files.
    stack
        Whether a phone gets the panels one under another. If not, the figure scrolls sideways.
    """
    if drawn is None:
        return Html()
    figure = np.ravel(drawn)[0].figure
    plt.close(figure)
    if hasattr(drawn, "facet_axis"):
        _lay_out_grid(drawn)
    files = {suffix: _saved(figure, suffix) for suffix in ("pdf", "svg")}
    narrow = ""
    if stack:
        _stack_panels(figure)
        address = data_url(_saved(figure, "svg"), "svg")
        narrow = f'<source media="(max-width: 640px)" srcset="{address}">'
    return Html(
        f'<div class="plot {"stacks" if stack else "scrolls"} tex2jax_ignore mathjax_ignore">'
        f'<picture>{narrow}<img alt="{escape(description)}" src="{data_url(files["svg"], "svg")}">'
        f"</picture><p>{download_links(description, files)}</p></div>"
    )


def _lay_out_grid(grid: Any) -> None:
    """Give seaborn's grid the book's width, plain titles, and a legend under its panels."""
    figure = grid.figure
    for ax in figure.axes:
        ax.set_title(", ".join(part.split(" = ", 1)[-1] for part in ax.get_title().split(" | ")))
    height = figure.get_figheight()
    if grid.legend and (names := [text.get_text() for text in grid.legend.get_texts()]):
        n_columns = max(1, 2 * _PHONE_CHARACTERS // (max(map(len, names)) + 5))
        figure.legend(grid.legend.legend_handles, names, loc=_BELOW, ncols=n_columns)
        height += 0.2 * -(-len(names) // n_columns)
        grid.legend.remove()
    figure.set_size_inches(plt.rcParams["figure.figsize"][0], height)
    figure.set_layout_engine("constrained")


def _saved(figure: Figure, suffix: str) -> bytes:
    undated = {"CreationDate" if suffix == "pdf" else "Date": None}
    figure.savefig(stream := io.BytesIO(), format=suffix, metadata=undated)
    return stream.getvalue()


def _stack_panels(figure: Figure) -> None:
    """Put the panels in one column, each with the labels that it shared with its neighbours."""
    panels: dict[Any, list[Axes]] = {}  # twinned axes have one place
    for ax in figure.axes:
        if not ax.get_visible() or not (ax.axison or ax.has_data()):
            ax.remove()
        elif (place := ax.get_subplotspec()) is not None:
            panels.setdefault(place, []).append(ax)
    height = figure.get_figheight()
    heights = [
        max(_PANEL_HEIGHT, height * ax.get_position(original=True).height)
        for ax, *_ in panels.values()
    ]
    grid = figure.add_gridspec(len(panels), 1, height_ratios=heights)
    for row, axes in enumerate(panels.values()):
        _label_shared_axes(axes[0])
        place = grid[row].subgridspec(1, 1)[0]  # with margins of its own
        for ax in axes:
            ax.set_subplotspec(place)
            ax.title.set_text(fill(ax.get_title(), _PHONE_CHARACTERS))
    legend_rows = sum(map(_narrow_legend, figure.legends))
    figure.set_size_inches(_PHONE_WIDTH, sum(heights) + 0.6 * len(heights) + 0.2 * legend_rows)


def _narrow_legend(legend: Legend) -> int:
    """Deal a legend's entries into as many columns as fit, and return the number of rows.

    The entries are moved, since a legend made again from ``legend_handles`` loses the markers of
    error bars.
    """
    if not (texts := legend.get_texts()):
        return 0
    longest = max(len(text.get_text()) for text in texts)
    columns = legend.findobj(HPacker)[-1].get_children()  # the outermost comes last
    entries = [entry for column in columns for entry in column.get_children()]
    n_columns = min(len(columns), max(1, _PHONE_CHARACTERS // (longest + 5)))
    n_rows = -(-len(entries) // n_columns)
    for place, column in enumerate(columns):
        column.get_children()[:] = entries[place * n_rows : (place + 1) * n_rows]
    columns[:] = [column for column in columns if column.get_children()]
    plt.setp(texts, fontsize="small")
    legend.set(loc=_BELOW)
    return n_rows


def _label_shared_axes(ax: Axes) -> None:
    sharing_x, sharing_y = ax.get_shared_x_axes(), ax.get_shared_y_axes()
    if len(siblings := sharing_x.get_siblings(ax)) > 1:
        ax.tick_params(labelbottom=True)
        ax.set_xlabel(ax.get_xlabel() or max(other.get_xlabel() for other in siblings))
    if len(siblings := sharing_y.get_siblings(ax)) > 1:
        ax.tick_params(labelleft=True)
        ax.set_ylabel(ax.get_ylabel() or max(other.get_ylabel() for other in siblings))
