"""The record store: one small JSON file for each run, named after the run's inputs."""

import hashlib
import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.files import write_text

FORMAT_VERSION = 1

Record = dict[str, Any]

# The measures that tables average, and the most that each can be.
_PERCENTAGES = ("accuracy", "balanced_accuracy", "majority_rate", "mean_average_precision")
_MOST = dict.fromkeys(_PERCENTAGES, 100.0) | dict.fromkeys(("n_train", "seconds"), math.inf)


@dataclass(frozen=True)
class Run:
    """The inputs that identify a record.

    ``setting`` is empty for a table's own cell, and names the point of a sweep otherwise.
    ``copy`` is the kind of copy of the data set, and ``device`` the kind of processor.
    ``changes`` has the values at which a reader fixed the method. Only such a record has the field.
    """

    experiment: str
    dataset: str
    method: str
    setting: str = ""
    scale: str = "book"
    seed: int = 0
    copy: str = ""
    device: str = "cpu"
    changes: str = field(default="", kw_only=True)

    @classmethod
    def of(cls, record: Record) -> "Run":
        """The run that a record describes."""
        return cls(*(record[name] for name in KEY), changes=record.get("changes", ""))

    @property
    def inputs(self) -> Record:
        """The fields by which its record is known."""
        changes = {"changes": self.changes} if self.changes else {}
        return {name: getattr(self, name) for name in KEY} | changes

    @property
    def key(self) -> tuple[Any, ...]:
        """The values of the inputs, in order."""
        return tuple(self.inputs.values())

    def path(self, folder: Path) -> Path:
        """Where the record lies. The hash keeps apart runs whose readable names coincide."""
        digest = hashlib.sha256(json.dumps(self.key).encode()).hexdigest()[:8]
        name = _slug(f"{self.method} {self.changes} {self.setting} {self.scale} {self.seed}")[:150]
        return folder / _slug(self.experiment) / _slug(self.dataset) / f"{name}-{digest}.json"


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")


KEY = tuple(each.name for each in fields(Run) if each.name != "changes")
#: The inputs that name a run whichever device did it.
ON_ANY_DEVICE = [name for name in KEY if name != "device"]
COLUMNS = (*KEY[:6], "n_train", "accuracy", "n_selected", "seconds", *KEY[6:])


def new_record(run: Run, values: Record) -> Record:
    """A record of the current format, in plain JSON types."""
    record = {"format": FORMAT_VERSION, **run.inputs, **values}
    return json.loads(json.dumps(record, default=lambda array: array.tolist(), allow_nan=False))


def write_record(record: Record, folder: Path) -> Path:
    """Store a record atomically, one field to a line, in place of any of the same run."""
    path = Run.of(record).path(folder)
    lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in record.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")
    return path


def read_record(path: Path) -> Record:
    """Read one record, or say which file is damaged."""
    remedy = "Restore it, or delete it and rerun with `-p rerun missing`."
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"The record {path} is damaged ({error}). {remedy}") from None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise InputError(f"The record {path} is damaged (it has no format version). {remedy}")
    if record["format"] > FORMAT_VERSION:
        raise InputError(
            f"The record {path} has format {record['format']}, but this version of reproduce "
            f"reads up to {FORMAT_VERSION}. Upgrade reproduce."
        )
    for name in (*KEY, *record.keys() & {"changes"}):
        if not isinstance(record.get(name), int if name == "seed" else str):
            raise InputError(f"The record {path} is damaged (no valid {name}). {remedy}")
    # A timing has no accuracy, but a record with a balanced one must have the plain one.
    measures = {"accuracy": None} | record if "balanced_accuracy" in record else record
    for name in sorted(_MOST.keys() & measures.keys()):
        value: Any = measures[name]
        if not (type(value) in (int, float) and 0 <= value <= _MOST[name]):
            raise InputError(f"The record {path} is damaged (its {name} is {value!r}). {remedy}")
    return record


def read_records(
    folder: Path, experiment: str | None = None, dataset: str | None = None
) -> list[Record]:
    """The records in a results folder, one for each run, in the order of their keys."""
    folders = (_slug(name) if name else "*" for name in (experiment, dataset))
    paths = sorted(folder.glob("/".join([*folders, "[!.]*.json"])))
    records = {Run.of(record): record for record in map(read_record, paths)}
    return [records[run] for run in sorted(records, key=lambda run: run.key)]


def to_frame(records: Iterable[Record]) -> pd.DataFrame:
    """One row for each record. The common columns come first, and exist even with no record."""
    frame = pd.DataFrame(list(records))
    return frame.reindex(columns=[*COLUMNS, *(name for name in frame if name not in COLUMNS)])
