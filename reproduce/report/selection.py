"""The result of ``select`` as tables, figures and one self-contained page."""

import base64
import io
import warnings
from collections.abc import Callable
from html import escape
from pathlib import Path

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reproduce.apply import Selection
from reproduce.lmmk.stability import THRESHOLD
from reproduce.readers.samples import excerpt
from reproduce.report.latex import Line
from reproduce.report.render import Cell, Html, paragraph, table
from reproduce.report.style import BLUE, GREY

_MOST_BARS = 30
_CSS = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 50rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1.6rem; } h2 { font-size: 1.2rem; margin-top: 2rem; }
.results { overflow-x: auto; } .table-note { color: #555; font-size: 0.875rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: 0.25rem 0.75rem; border-bottom: 1px solid #ddd; }
.strong { font-weight: bold; }
"""


def _figure(draw: Callable[[Axes], None], height: float, description: str) -> Html:
    """An SVG whose text the browser draws, so that names in any script show, and $ is a sign."""
    settings = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}
    style = matplotlib.style.context([Path(__file__).with_name("book.mplstyle"), settings])
    with style, warnings.catch_warnings(action="ignore"):  # about glyphs that it cannot measure
        figure = Figure(figsize=(7, height))
        draw(figure.add_subplot())
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    return Html(f'<img alt="{description}" style="max-width: 100%" src="{source}">')


def _bars(values: pd.Series, label: str, description: str, threshold: float | None = None) -> Html:
    """The first values from the top down. In percent, those under a ``threshold`` are grey."""
    values = values[values > 0][:_MOST_BARS]

    def draw(ax: Axes) -> None:
        ax.barh(range(len(values)), values, color=np.where(values < (threshold or 0), GREY, BLUE))
        ax.set_yticks(range(len(values)), map(excerpt, values.index))
        ax.set(xlabel=label, ylim=(len(values) - 0.4, -0.6))
        ax.grid(axis="y", visible=False)
        if threshold:
            ax.axvline(threshold, color="black", ls="--", lw=1)
            ax.set_xlim(0, 100)

    return _figure(draw, 0.8 + 0.22 * len(values), description)


def weights_section(selection: Selection) -> Html:
    """The selected kernels as bars and as a table."""
    folds = f"Folds that selected it, of {selection.n_folds}"
    every = pd.DataFrame({"Weight": selection.weights, folds: selection.folds_selected})
    if (kept := every[every["Weight"] > 0].rename_axis("Name")).empty:
        return paragraph("No kernel separates the classes, so none was selected.")
    note = (
        f"{selection.method} kept {len(kept)} of {len(every)}. One that few folds selected is an "
        "unstable choice, often one of several that carry the same information."
    )
    description = "Bar chart of the weights, with the largest at the top"
    bars = _bars(kept["Weight"], "Share of the total weight", description)
    shown = bars + table(kept, "Weights", note, {"Weight": ".3f"})
    if rows := selection.inside_rows():
        inside = pd.DataFrame(rows, columns=["View", "Column", "Share of the view's weight"])
        shown += table(inside, "Inside the views", formats=".3f")
    return Html(shown)


def stability_section(selection: Selection) -> Html:
    """How often the resamples selected each kernel, as bars and as a table."""
    summary, label = paragraph(selection.stability_summary()), "Resamples that selected it, %"
    often = 100 * pd.Series(selection.stability).sort_values(ascending=False, kind="stable")
    if not often.any():
        return summary
    frame = pd.DataFrame({label: often, "Stable": often.index.isin(selection.stable())})
    note = (
        "Each resample is a random half of the samples, or of the groups, and selects "
        f"{often.sum() / 100:.1f} kernels on average. If that is most of them, being selected says "
        "little. Kernels that repeat each other take turns, so each of them can be unstable."
    )
    bars = _bars(often, label, "Bar chart of how often each was selected", 100 * THRESHOLD)
    listed = frame[frame.index.isin(selection.shown())].rename_axis("Name")
    return Html(summary + bars + table(listed, "Stability", note, ".0f"))


def accuracy_section(selection: Selection) -> Html:
    """The method's held-out accuracy beside the baselines'."""
    names = {"accuracy": "Accuracy, %", "balanced_accuracy": "Balanced accuracy, %"}
    scores = pd.DataFrame(selection.scores(), dtype=float).T.rename(columns=names)
    note = (
        f"{selection.n_tested:,} samples, each predicted once in {selection.n_folds}-fold "
        "cross-validation by a model that was scaled, tuned and trained without it. The folds "
        f"are {selection.folds}. Balanced accuracy is the mean over the classes."
    )
    return table(scores.rename_axis("Method"), "Held-out accuracy", note)


def path_section(selection: Selection) -> Html:
    """Validation accuracy against the kernels kept."""
    if not selection.path:
        return paragraph("There were too few samples to try several numbers of kernels.")
    path = pd.DataFrame(selection.path)
    metric = "balanced accuracy" if selection.class_weight else "accuracy"

    def draw(ax: Axes) -> None:
        ax.plot(path["n_selected"], path["accuracy"], "o-", color=BLUE)
        ax.set(xlabel="Kernels kept (mean over the tuning folds)", ylabel=f"Validation {metric}, %")
        ax.set_xlim(left=0)

    note = (
        "Each point is one setting, scored while tuning. The one chosen keeps the fewest "
        "kernels within one standard error of the best."
    )
    if selection.max_kernels is not None and path["n_selected"].max() > selection.max_kernels:
        note += f" The limit of {selection.max_kernels} is applied after that choice."
    shown = _figure(draw, 3, "Validation accuracy against the number of kernels kept")
    return Html(shown + paragraph(note, "table-note"))


def confusion_section(selection: Selection) -> Html:
    """The held-out predictions by true class, with the commonest of each row in bold."""
    cells = [
        [Cell([Line(f"{n:,}", strong=0 < n == max(counts))], {"": n}) for n in counts]
        for counts in selection.confusion
    ]
    true = pd.Index(selection.classes, name="True \\ predicted")
    return table(pd.DataFrame(cells, true, selection.classes), "Confusion matrix")


def notes_section(notes: list[str]) -> Html:
    """What was dropped, filled in or guessed."""
    return Html("".join(map(paragraph, notes or ["Nothing was dropped, filled in or guessed."])))


def predictions_section(predictions: pd.DataFrame, notes: list[str]) -> Html:
    """The first predictions, after any notes."""
    note = f"The first of {len(predictions):,} predictions."
    first = table(predictions.head(), "Predictions", note, ".2f")
    return Html("".join(map(paragraph, notes)) + first)


def selection_page(selection: Selection, source: str) -> str:
    """A page that needs no other file and no network."""
    title = escape(f"What matters in {source}")
    sections = {
        "Weights": weights_section(selection),
        "Stability": stability_section(selection),
        "Held-out accuracy": accuracy_section(selection),
        "Accuracy against kernels kept": path_section(selection),
        "Confusion matrix": confusion_section(selection),
        "Notes": notes_section(selection.notes),
    }
    body = "\n".join(f"<h2>{heading}</h2>\n{part}" for heading, part in sections.items())
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_CSS}</style></head>\n"
        f"<body><h1>{title}</h1>\n{body}\n</body></html>\n"
    )
