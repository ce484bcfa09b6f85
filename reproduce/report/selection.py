"""The result of ``select`` as tables, figures and one self-contained page."""

import base64
import io
import warnings
from collections.abc import Callable
from html import escape
from pathlib import Path

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reproduce.apply import Selection
from reproduce.lmmk.stability import THRESHOLD
from reproduce.readers.samples import excerpt
from reproduce.report.fields import Text, numbers
from reproduce.report.style import BLUE, GREY
from reproduce.report.tables import Html, paragraph, table

_MOST_BARS = 30
_CSS = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 50rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1.6rem; } h2 { font-size: 1.2rem; margin-top: 2rem; }
.results { overflow-x: auto; } .table-note { color: #555; font-size: 0.875rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: 0.25rem 0.75rem; border-bottom: 1px solid #ddd; }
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


def weights_section(selection: Selection) -> Html:
    """The selected kernels as bars and as a table."""
    kept = {name: weight for name, weight in selection.weights.items() if weight}
    if not kept:
        return paragraph("No kernel separates the classes, so none was selected.")
    shown = list(kept)[:_MOST_BARS]

    def draw(ax: Axes) -> None:
        ax.barh(range(len(shown)), [kept[name] for name in shown], color=BLUE)
        ax.set_yticks(range(len(shown)), map(excerpt, shown))
        ax.set(xlabel="Share of the total weight", ylim=(len(shown) - 0.4, -0.6))
        ax.grid(axis="y", visible=False)

    folds, total = selection.folds_selected, selection.n_folds
    rows = [
        [name, f"{weight:.3f}", numbers("{} of {total}", folds[name], total=total)]
        for name, weight in kept.items()
    ]
    note = (
        f"{selection.method} kept {len(kept)} of {len(selection.weights)}. One that few folds "
        "selected is an unstable choice, often one of several that carry the same information."
    )
    bars = _figure(
        draw, 0.8 + 0.22 * len(shown), "Bar chart of the weights, with the largest at the top"
    )
    shown_tables = table(["Name", "Weight", "Folds that selected it"], rows, note, "Weights")
    if inside := selection.inside_rows():
        header = ["View", "Column", "Share of the view's weight"]
        return Html(bars + shown_tables + table(header, inside, title="Inside the views"))
    return Html(bars + shown_tables)


def stability_section(selection: Selection) -> Html:
    """How often the resamples selected each kernel, as bars and as a table."""
    shares = selection.stability
    ranked = sorted(shares, key=lambda name: -shares[name])
    if not (ever := [name for name in ranked if shares[name]]):
        return paragraph(selection.stability_summary())
    shown, stable = ever[:_MOST_BARS], set(selection.stable())

    def draw(ax: Axes) -> None:
        colours = [BLUE if name in stable else GREY for name in shown]
        ax.barh(range(len(shown)), [100 * shares[name] for name in shown], color=colours)
        ax.axvline(100 * THRESHOLD, color="black", ls="--", lw=1)
        ax.set_yticks(range(len(shown)), map(excerpt, shown))
        ax.set(xlabel="Resamples that selected it, %", xlim=(0, 100), ylim=(len(shown) - 0.4, -0.6))
        ax.grid(axis="y", visible=False)

    listed = set(selection.shown())
    rows = [
        [name, f"{100 * shares[name]:.0f}", "yes" if name in stable else "no"]
        for name in ranked
        if name in listed
    ]
    note = (
        "Each resample is a random half of the samples, or of the groups, and selects "
        f"{sum(shares.values()):.1f} kernels on average. If that is most of them, being selected "
        "says little. Kernels that repeat each other take turns, so each of them can be unstable."
    )
    bars = _figure(draw, 0.8 + 0.22 * len(shown), "Bar chart of how often each was selected")
    header = ["Name", "Resamples that selected it, %", "Stable"]
    return Html(
        paragraph(selection.stability_summary()) + bars + table(header, rows, note, "Stability")
    )


def accuracy_section(selection: Selection) -> Html:
    """The method's held-out accuracy beside the baselines'."""
    rows = [
        [method, f"{scores['accuracy']:.1f}", f"{scores['balanced_accuracy']:.1f}"]
        for method, scores in selection.scores().items()
    ]
    note = (
        f"{selection.n_tested:,} samples, each predicted once in {selection.n_folds}-fold "
        "cross-validation by a model that was scaled, tuned and trained without it. The folds "
        f"are {selection.folds}. Balanced accuracy is the mean over the classes."
    )
    return table(["Method", "Accuracy, %", "Balanced accuracy, %"], rows, note, "Held-out accuracy")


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
    """The held-out predictions by true class, shaded by their share of the row."""

    def cell(n: int, total: int) -> Html:
        shade = f"background: rgba(0, 114, 178, {0.5 * n / max(total, 1):.2f})"
        return Html(f'<span style="display: block; padding: 0 0.4rem; {shade}">{n}</span>')

    rows = [
        [label, *(cell(n, sum(counts)) for n in counts)]
        for label, counts in zip(selection.classes, selection.confusion, strict=True)
    ]
    return table(["True \\ predicted", *selection.classes], rows, title="Confusion matrix")


def notes_section(notes: list[str]) -> Html:
    """What was dropped, filled in or guessed."""
    return Html("".join(map(paragraph, notes or ["Nothing was dropped, filled in or guessed."])))


def predictions_section(predictions: pd.DataFrame, notes: list[str]) -> Html:
    """The first predictions, after any notes."""
    rows = (
        [name, Text(label), *(f"{score:.2f}" for score in scores)]
        for name, label, *scores in predictions.head().itertuples()
    )
    header = [predictions.index.name, *predictions.columns]
    note = f"The first of {len(predictions):,} predictions."
    return Html("".join(map(paragraph, notes)) + table(header, rows, note, "Predictions"))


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
