"""Every record as one table."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.files import committed_results, rerun_folder
from reproduce.core.text import spreadsheet_safe
from reproduce.runs.matching import match_reruns, paired, reruns_in
from reproduce.runs.planning import pick
from reproduce.runs.records import read_records, to_frame

_CELL = ("source", "experiment", "dataset", "copy", "method", "setting", "scale", "device")


def all_records(results_dir: Path | None = None) -> pd.DataFrame:
    """The committed records and the reader's, told apart by the column ``source``."""
    if results_dir is not None and not results_dir.is_dir():
        raise InputError(f"There is no folder {results_dir}.")
    sources = {committed_results(): "book"}
    sources.setdefault(results_dir.resolve() if results_dir else rerun_folder(), "rerun")
    return to_frame(
        record | {"source": source}
        for folder, source in sources.items()
        for record in read_records(folder)
    )


def only(frame: pd.DataFrame, **names: str | None) -> pd.DataFrame:
    """The records that have one of the comma-separated names, in any case, in each given column.

    Every edition of a reader's estimator goes by the name that it was given.
    """
    kept = pd.Series(True, frame.index)
    for column, text in names.items():
        if text:
            values = frame[column].astype(str).str.replace(r" #[0-9a-f]+$", "", regex=True)
            wanted = pick(f"--{column}", text, dict.fromkeys(sorted(values)))
            kept &= values.str.lower().isin([name.lower() for name in wanted])
    return frame[kept]


def as_csv(frame: pd.DataFrame) -> str:
    """One row for each record, with lists and dictionaries as JSON."""

    def cell(value: Any) -> Any:
        return json.dumps(value) if isinstance(value, list | dict) else spreadsheet_safe(value)

    cells = frame.map(cell).convert_dtypes().rename(columns=spreadsheet_safe)
    return cells.to_csv(index=False, lineterminator="\n")


def as_summary(frame: pd.DataFrame) -> str:
    """One line for each cell of a table, with means over its repetitions, and how reruns match.

    A rerun's line has the book's accuracy over the same seeds, if the book has them all.
    """
    if frame.empty:
        return "No records.\n"
    reruns, cell = reruns_in(frame), list(_CELL)
    theirs = [(old or {}).get("accuracy") for _, old in paired(reruns)]
    frame = frame.assign(theirs=pd.Series(theirs, frame.index[frame["source"] == "rerun"], float))
    if "changes" in frame:
        frame, cell = frame.fillna({"changes": ""}), [*cell, "changes"]
    means = frame.groupby(cell, as_index=False).agg(
        runs=("seed", "size"),
        accuracy=("accuracy", "mean"),
        book_on_same_seeds=("theirs", lambda values: values.mean(skipna=False)),
        n_selected=("n_selected", "mean"),
        seconds=("seconds", "mean"),
    )
    means = means if reruns else means.drop(columns="book_on_same_seeds")
    table = means.to_string(index=False, na_rep="", float_format="{:.2f}".format)
    return "\n".join([table, *match_reruns(reruns).lines(), ""])
