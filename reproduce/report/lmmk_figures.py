"""Pictures of what LMMK learns: weights, joints on a skeleton, and targets and impostors."""

from collections.abc import Sequence
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from reproduce.core.stack import Array
from reproduce.datasets.timeseries import JOINTS
from reproduce.lmmk import LMMK
from reproduce.report.cells import cell
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import BLUE, GREEN, GREY, ORANGE, RED
from reproduce.report.tables import series
from reproduce.runs.study import Results

# A figure that faces the reader, in the order of JOINTS; each limb is a chain of joints.
_ARM = [(1.1, 2.7), (1.9, 1.7), (2.4, 0.6), (2.7, -0.2)]
_LEG = [(0.6, -0.6), (0.8, -2.0), (0.9, -3.4), (1.4, -4.0)]
_POSE = np.array(
    [(0, 0), (0, 1.3), (0, 3.0), (0, 4.1)]
    + [(side * x, y) for limb in (_ARM, _LEG) for side in (1, -1) for x, y in limb]
)
_LIMBS = (
    (0, 1, 2, 3),
    (2, 4, 5, 6, 7),
    (2, 8, 9, 10, 11),
    (0, 12, 13, 14, 15),
    (0, 16, 17, 18, 19),
)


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


def plot_skeleton(results: Results, ax: Canvas = None) -> Drawn:
    """LMMK's mean weight on each UTKinect joint, and how often each coordinate is selected."""
    records = cell(series(results.frame)[0].frame, "utkinect", "LMMK")
    if records.empty:
        return None
    weights = np.array(records["weights"].tolist()).reshape(len(records), len(JOINTS), 3)
    share = 100 * (weights.sum(axis=2) / weights.sum(axis=(1, 2))[:, None]).mean(axis=0)
    counts = (weights > 0).sum(axis=0)
    panels = Panels(ax, 1, 2, figsize=(7, 5), width_ratios=(3, 1))
    body, grid = panels.axes[0]
    for limb in _LIMBS:
        for bone in pairwise(limb):
            body.plot(*_POSE[list(bone)].T, color="#bbbbbb", lw=2, zorder=1)
    body.scatter(*_POSE.T, s=10, color=GREY, zorder=2)
    body.scatter(*_POSE.T, s=38 * share, color=BLUE, alpha=0.85, lw=0, zorder=3)
    for name, point, value in zip(JOINTS, _POSE, share, strict=True):
        if value >= 3:
            side = -1 if point[0] < 0 else 1
            offset, align = (side * (5 + 3.1 * np.sqrt(value)), 0), "left" if side > 0 else "right"
            text = f"{name} {value:.0f}%"
            body.annotate(text, point, offset, textcoords="offset points", ha=align, va="center")
    body.set(xlim=(-6, 6), aspect="equal", title="Mean share of the weight")
    body.axis("off")
    grid.imshow(counts, cmap="Blues", vmin=0, vmax=len(records), aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > 0.6 * len(records) else "black"
        grid.text(column, row, str(count or ""), ha="center", va="center", color=colour, size=8)
    grid.set_xticks(range(3), list("xyz"))
    grid.set_yticks(range(len(JOINTS)), JOINTS, size=8)
    grid.set(title=f"Times selected, of {len(records)}")
    grid.grid(visible=False)
    return panels.drawn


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
