"""A picture of the weights that a model has learnt."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from reproduce.core.stack import Array
from reproduce.report.style import BLUE, RED


def plot_weights(
    names: Sequence[str], weights: Array, marked: Array | None = None, ax: Axes | None = None
) -> Axes:
    """Each kernel's share of the total weight. Those ``marked`` are drawn in another colour."""
    ax = ax or plt.subplots(figsize=(7, 3.8))[1]
    colours = np.where(False if marked is None else marked, RED, np.full(len(weights), BLUE))
    ax.bar(range(len(weights)), 100 * weights / weights.sum(), color=colours)
    ax.set_xticks(range(len(weights)), names, rotation=90, parse_math=False, size=8)
    ax.set(ylabel="share of the weight (%)")
    ax.grid(axis="x", visible=False)
    return ax
