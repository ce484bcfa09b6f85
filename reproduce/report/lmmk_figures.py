"""Pictures of what LMMK learns: weights, joints on a skeleton, and targets and impostors."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from reproduce.core.stack import Array
from reproduce.lmmk import LMMK
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import BLUE, GREEN, GREY, ORANGE, RED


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


def plot_neighbourhood(model: LMMK, Ks: Array, y: Array, ax: Canvas = None) -> Drawn:
    """The paper's Fig. 1 from a fitted model: one sample's neighbours before and after learning.

    The sample is the one that loses the most impostors. Each other sample is drawn at its true
    squared distance, and at an arbitrary angle that is the same in both panels.
    """
    norms = np.einsum("iim->im", Ks)
    equal = np.full(len(model.weights_), model.weights_.mean())
    views = {}
    for title, beta in (("Equal weights", equal), ("LMMK's weights", model.weights_)):
        squared = (norms @ beta)[:, None] + norms @ beta - 2 * Ks @ beta
        own = np.where((y[:, None] == y) & ~np.eye(len(y), dtype=bool), squared, np.inf)
        reach = np.sort(own, axis=1)[:, model.n_neighbors_ - 1, None]
        views[title] = squared, reach, own <= reach, (y[:, None] != y) & (squared < reach + 1)
    before, after = (impostors.sum(axis=1) for *_, impostors in views.values())
    i = np.argmax(before - after)
    angle = np.arange(len(y)) * np.pi * (3 - np.sqrt(5))
    panels = Panels(ax, 1, 2, figsize=(7, 4.2), sharex=True, sharey=True)
    for panel, (title, (squared, reach, targets, impostors)) in zip(
        panels.axes[0], views.items(), strict=True
    ):
        points = squared[i] * np.array([np.cos(angle), np.sin(angle)])
        for chosen, label, style in (
            ((y == y[i]) & ~targets[i], "same class", {"color": BLUE, "s": 9, "alpha": 0.4}),
            (
                (y != y[i]) & ~impostors[i],
                "other classes",
                {"color": ORANGE, "s": 9, "marker": "s"},
            ),
            (targets[i], "targets", {"color": BLUE, "s": 40}),
            (impostors[i], "within the margin", {"color": RED, "s": 30, "marker": "s"}),
        ):
            panel.scatter(*points[:, chosen], label=label, lw=0, **style)
        panel.scatter(0, 0, color="black", marker="*", s=90, label="the sample")
        panel.add_patch(Circle((0, 0), reach[i, 0], fill=False, color=GREY))
        panel.add_patch(Circle((0, 0), reach[i, 0] + 1, fill=False, color=GREEN, ls="--"))
        panel.set(aspect="equal", title=f"{title}: {impostors[i].sum()} within the margin")
        panel.axis("off")
    panels.legend(5)
    return panels.drawn
