"""The one cell of its table that a page computes in front of the reader."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from reproduce.core.errors import MissingDataError
from reproduce.core.files import committed_results
from reproduce.core.validation import check_choice
from reproduce.datasets import CATALOGUE, locate
from reproduce.report.rerun import duration
from reproduce.report.tables import Html, dataset_title, table
from reproduce.report.verdicts import NOT_MEASURED
from reproduce.runs.estimates import cost
from reproduce.runs.records import Record, Run, read_records

#: A real cell that takes longer than this runs only on request.
_MOST_SECONDS = 30
_HEADINGS = {
    "accuracy": "Accuracy, %",
    "balanced_accuracy": "Balanced accuracy, %",
    "knn_accuracy": "Nearest neighbour, %",
    "n_false": "Noise among them",
    "n_selected": "Kernels kept",
    "n_train": "Training samples",
}


@dataclass(frozen=True)
class WorkedCell:
    """The set that a page's visible code runs on. A notebook displays it as a sentence.

    ``dataset`` is the set to load, ``real`` says whether that is the set of ``run``, and ``copy``
    is its kind of copy. ``record`` is the committed record of ``run``, if there is one.
    """

    run: Run
    record: Record | None
    dataset: str
    copy: str
    real: bool
    sentence: str

    def __repr__(self) -> str:
        return f"<worked cell on {self.dataset}>"

    def _repr_html_(self) -> str:
        return f'<p class="worked-set tex2jax_ignore mathjax_ignore">{self.sentence}</p>'

    def beside_record(self, tolerance: float = 0.0, **values: float) -> Html:
        """A table of what was computed above the committed record, and whether they agree.

        ``values`` are named as the record's fields. They agree if each is within ``tolerance`` of
        the record's, whose values are rounded to six digits.
        """
        rows = [["Computed above", dataset_title(self.dataset, self.copy), *_shown(values)]]
        if self.record is None:
            state, note = "unrecorded", "This run has no committed record."
            rows.append(["Committed record", dataset_title(self.run.dataset)])
            rows[-1] += [NOT_MEASURED] * len(values)
        else:
            kept = {name: self.record[name] for name in values}
            title = dataset_title(self.run.dataset, self.record["copy"])
            rows.append(["Committed record", title, *_shown(kept)])
            if not self.real:
                state, note = "bundled", "The rows are of different sets, so they need not agree."
            elif self.copy != self.record["copy"]:
                state = "other-copy"
                note = f"The record is of the {self.record['copy']} copy of the set and yours is "
                note += f"the {self.copy} one, so they need not agree."
            elif np.allclose([*values.values()], [*kept.values()], rtol=1e-5, atol=tolerance):
                state = "agrees"
                note = f"They agree within {tolerance:g}." if tolerance else "They agree."
            else:
                state, note = "differs", "They differ: this code is not what made the record."
            path = Run.of(self.record).path(committed_results())
            note += (
                f" The record is book/results/{path.relative_to(committed_results()).as_posix()}."
            )
        header = [_HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in values]
        title = f"One run of {self.run.method}, beside its record"
        shown = table(["Source", "Set", *header], rows, note, title)
        return Html(f'<div data-worked="{state}">{shown}</div>')


def _shown(values: dict[str, Any]) -> list[str]:
    return [f"{v:.2f}" if "accuracy" in name else f"{v:.5g}" for name, v in values.items()]


def _copy(dataset: str) -> str:
    return locate(dataset).copy.kind if dataset in CATALOGUE else "synthetic"


def worked_cell(
    experiment: str,
    dataset: str,
    method: str,
    *,
    bundled: str,
    example: str = "auto",
    scale: str = "book",
    setting: str = "",
    seed: int = 0,
    slow: bool = False,
) -> WorkedCell:
    """Choose between a run of the book's table and the same steps on a bundled set.

    Parameters
    ----------
    experiment, dataset, method, setting, seed
        The run, at the ``book`` scale.
    bundled
        The set to use in its place, which needs no files.
    example
        ``"real"``, ``"bundled"``, or ``"auto"`` for the real set if its files are present, the
        run takes at most half a minute, and ``scale`` is not ``"smoke"``.
    slow
        Whether the steps before the fit, which a record does not time, take too long.
    """
    check_choice("example", example, ("auto", "real", "bundled"))
    run = Run(experiment, dataset, method, setting, "book", seed)
    wanted = {
        name: getattr(run, name) for name in ("dataset", "method", "setting", "scale", "seed")
    }
    stored = read_records(committed_results(), experiment)
    records = [record for record in stored if wanted.items() <= record.items()]
    try:
        copy = _copy(dataset)
    except MissingDataError:
        if example == "real":
            raise
        copy = ""
    records.sort(key=lambda record: (record["device"] != "cpu", record["copy"] != copy))
    record = records[0] if records else None
    seconds = (cost(record) or 0) if record else 0
    slow = slow or seconds > _MOST_SECONDS
    title = escape(dataset_title(dataset, copy))
    if example == "real" or (example == "auto" and copy and scale != "smoke" and not slow):
        sentence = (
            f"The lines below run on <strong>{title}</strong>, with the split of seed {seed}."
        )
        return WorkedCell(run, record, dataset, copy, True, sentence)

    if example == "bundled" or scale == "smoke":
        reason = "the parameters ask for a quick run"
    elif slow:
        reason = f"the run on {title} takes over half a minute"
        reason += f" (its fit takes {duration(seconds)})" if seconds > _MOST_SECONDS else ""
    else:
        reason = f"the files of {title} are not in the data folder"
    fetch = ""
    if dataset in CATALOGUE and CATALOGUE[dataset].copies[0].files:
        fetch = f"get the set with <code>reproduce data fetch {escape(dataset)}</code> and "
    sentence = (
        f"The lines below run on <strong>{escape(dataset_title(bundled))}</strong>, a small set "
        f"that needs no download, because {reason}. Its result says nothing about the paper. To "
        f"run them on {title}, {fetch}pass <code>-p example real</code> to papermill."
    )
    return WorkedCell(run, record, bundled, _copy(bundled), False, sentence)
