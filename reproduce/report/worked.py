"""The one run that a page computes in front of the reader."""

from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np

from reproduce.core.errors import MissingDataError
from reproduce.core.files import committed_results
from reproduce.core.validation import check_choice
from reproduce.datasets import CATALOGUE, locate
from reproduce.report.evidence import dataset_title
from reproduce.runs.estimates import cost
from reproduce.runs.records import Record, Run, read_record

#: A real run that takes longer than this is done only on request.
_MOST_SECONDS = 30


def copy_present(dataset: str) -> str:
    """The kind of copy that the data folder has of a set; empty if it has none."""
    try:
        return locate(dataset).kind if dataset in CATALOGUE else "synthetic"
    except MissingDataError:
        return ""


def book_record(run: Run) -> Record:
    """The committed record of a run, on whichever copy of its set the book has."""
    copies = CATALOGUE[run.dataset].copies if run.dataset in CATALOGUE else ()
    for kind in (*(copy.kind for copy in copies), "synthetic"):
        if (path := replace(run, copy=kind).path(committed_results())).exists():
            return read_record(path)
    raise LookupError(f"The book has no record of {run}.")


def agrees(record: Record, values: dict[str, float], tolerance: float) -> bool:
    """Whether each value is within ``tolerance`` of the record's, which has six digits."""
    kept = [record[name] for name in values]
    return bool(np.allclose([*values.values()], kept, rtol=1e-5, atol=tolerance))


@dataclass(frozen=True)
class _Sentence:
    """A paragraph, with facts that the notebook keeps in the output's metadata."""

    markup: str
    facts: dict[str, Any]

    def __repr__(self) -> str:
        return "<formatted output: open the notebook to see it>"

    def _repr_html_(self) -> tuple[str, dict[str, Any]]:
        state = self.facts.get("state")
        mark = f'data-worked="{state}"' if state else 'data-steps="live"'
        return f'<p {mark} class="tex2jax_ignore mathjax_ignore">{self.markup}</p>', self.facts


@dataclass(frozen=True, repr=False)
class WorkedCell(_Sentence):
    """The set that a page's steps run on. A notebook displays it as a sentence.

    ``dataset`` is the set to load, and ``real`` says whether that is the set of ``record``.
    """

    record: Record
    dataset: str
    real: bool

    def beside_record(self, tolerance: float = 0.0, **values: float) -> _Sentence:
        """A sentence on whether these values, named as a record's fields, are the record's."""
        path = Run.of(self.record).path(committed_results()).relative_to(committed_results())
        kept = " and ".join(f"{name} = {self.record[name]:.4g}" for name in values)
        title = escape(dataset_title(self.record["dataset"], self.record["copy"]))
        if not self.real:
            state, outcome = "bundled", "The run above is of another set, so they need not agree."
        elif copy_present(self.dataset) != self.record["copy"]:
            state, outcome = "other-copy", "Your copy of the set is another, so they may differ."
        elif agrees(self.record, values, tolerance):
            state, outcome = "agrees", "The run above agrees with it"
            outcome += f", within {tolerance:g}." if tolerance else "."
        else:
            state, outcome = "differs", "The run above differs: this code did not make the record."
        return _Sentence(
            f"Our record on {title}, <code>{path.as_posix()}</code>, has {kept}. {outcome}",
            {
                "state": state,
                "values": {name: float(value) for name, value in values.items()},
                "tolerance": tolerance,
            },
        )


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
    slow: bool | None = None,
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
        Whether the steps take longer than that, if the record times less or more than they do.
    """
    check_choice("example", example, ("auto", "real", "bundled"))
    record = book_record(run := Run(experiment, dataset, method, setting, "book", seed))
    if example == "real" and dataset in CATALOGUE:
        locate(dataset)
    copy = copy_present(dataset)
    slow = (cost(record) or 0) > _MOST_SECONDS if slow is None else slow
    title, facts = escape(dataset_title(dataset, copy)), {"run": run.inputs, "slow": slow}
    quick_run = example == "bundled" or (example == "auto" and scale == "smoke")
    if example == "real" or bundled == dataset or (copy and not slow and not quick_run):
        sentence = f"These lines run on <strong>{title}</strong>, with the split of seed {seed}."
        return WorkedCell(sentence, facts, record, dataset, True)

    reason = f"the run on {title} takes a while" if copy else f"the data folder lacks {title}"
    fetch = f"get it with <code>reproduce data fetch {escape(dataset)}</code> and " * (not copy)
    sentence = (
        f"In this execution these lines run on <strong>{escape(dataset_title(bundled))}</strong> "
        "instead, a small set that needs no download, because "
        f"{'the parameters ask for a quick run' if quick_run else reason}. Its result says nothing "
        f"about the paper. To run them on {title}, {fetch}pass <code>-p example real</code> to "
        "papermill."
    )
    return WorkedCell(sentence, facts, record, bundled, False)
