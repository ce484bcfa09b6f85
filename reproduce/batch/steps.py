"""The stored output of a page's steps on their real set, for a book that is built without it.

The steps are the cells with the tag ``step``. They need only the imports and the parameters.
"""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

import nbformat

from reproduce.batch.notebook import execute_notebook, find_notebook
from reproduce.core.errors import InputError
from reproduce.core.files import book_root, write_text
from reproduce.report.evidence import dataset_title
from reproduce.report.worked import book_record, copy_present
from reproduce.runs.records import Run


def _path(page: str) -> Path:
    return book_root() / "book" / "steps" / f"{page}.json"


def _tagged(notebook: nbformat.NotebookNode, *tags: str) -> list[nbformat.NotebookNode]:
    return [cell for cell in notebook.cells if {*tags} & {*cell.metadata.get("tags", ())}]


def _facts(output: dict[str, Any]) -> dict[str, Any]:
    return output.get("metadata", {}).get("text/html", {})


def stored_steps(page: str) -> dict[str, Any] | None:
    """A page's stored ``cells``, and what their outputs say of the run; None if it has none."""
    return json.loads(path.read_bytes()) if (path := _path(page)).exists() else None


def store_steps(pages: Sequence[str]) -> Iterator[Path]:
    """Run each page's steps on the real set, and store their output if it equals the record."""
    if not pages:
        raise InputError("Name the pages whose steps are to be stored.")
    for notebook in map(find_notebook, pages):
        document = nbformat.read(notebook.path, as_version=4)
        document.cells = _tagged(document, "remove-cell", "parameters", "step")
        with tempfile.TemporaryDirectory() as scratch:
            nbformat.write(document, path := Path(scratch, "steps.ipynb"))
            only_steps = replace(notebook, path=path)
            if error := execute_notebook(only_steps, {"example": "real"}, path, dict(os.environ)):
                raise InputError(f"The steps of {notebook.name} failed: {error}")
            steps = _tagged(nbformat.read(path, as_version=4), "step")
        facts = {k: v for cell in steps for out in cell.outputs for k, v in _facts(out).items()}
        if facts.get("state") != "agrees":
            raise InputError(f"The steps of {notebook.name} do not give their record: {facts}.")
        for cell in steps:  # progress bars depend on what the cache holds
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        cells = [{"source": cell.source, "outputs": cell.outputs} for cell in steps]
        text = json.dumps(facts | {"cells": cells}, indent=1, ensure_ascii=False)
        write_text(_path(notebook.name), text + "\n")
        yield _path(notebook.name)


def use_stored_steps(page: str, notebook: nbformat.NotebookNode) -> None:
    """If the page's real set is absent or slow, give its steps their stored output, and say so."""
    if not (stored := stored_steps(page)):
        return
    steps, record = _tagged(notebook, "step"), book_record(Run(**stored["run"]))
    if [cell.source for cell in steps] != [cell["source"] for cell in stored["cells"]]:
        raise InputError(f"The steps of {page} changed. Run: reproduce book --store-steps {page}")
    if (present := copy_present(record["dataset"])) and not stored["slow"]:
        return
    title = escape(dataset_title(record["dataset"], record["copy"]))
    reason = "it takes a while" if present else "this book was built without that set"
    for cell, kept in zip(steps, stored["cells"], strict=True):
        cell.metadata.tags.append("skip-execution")
        cell.outputs = nbformat.from_dict(kept["outputs"])
        for output in (output for output in cell.outputs if "run" in _facts(output)):
            output.data["text/html"] = (
                '<p data-steps="stored">The output here is stored from a real execution of these '
                f"very lines on <strong>{title}</strong>, because {reason}.</p>"
            )
