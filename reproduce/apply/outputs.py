"""The files that the commands write."""

import os
from itertools import chain
from pathlib import Path

import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.text import spreadsheet_safe
from reproduce.readers.folders import holds_images


def check_output(out: Path | None, *inputs: Path | None) -> None:
    """Refuse, before the work, an output that cannot be written or would replace another file.

    ``inputs`` may hold the other outputs too. Links and other spellings count as the same.
    """
    if out is None:
        return
    place = Path(os.path.realpath(out))
    if place.exists() and not place.is_file():
        raise InputError(f"{out} is not a plain file, so it cannot be the output.")
    if not next(parent for parent in place.parents if parent.exists()).is_dir():
        raise InputError(f"{out} cannot be written: part of its path is a file.")
    if any(_would_replace(place, Path(os.path.realpath(other))) for other in inputs if other):
        raise InputError(
            f"{out} is an input or another output, and would be overwritten. Choose another name."
        )


def _would_replace(out: Path, other: Path) -> bool:
    if not other.exists():  # on some systems, names that differ in case are one file
        return Path(str(other).casefold()).is_relative_to(str(out).casefold())
    if not out.exists():
        return False
    if other.is_dir():  # only its images are read, and a class may be a link to a folder
        files = chain(other.iterdir(), other.glob("*/**/*"))
        return holds_images(out) and any(path.is_file() and out.samefile(path) for path in files)
    return out.samefile(other)


def predictions_csv(predictions: pd.DataFrame) -> str:
    """CSV in which no name or label is a formula to a spreadsheet."""
    cells = predictions.reset_index(allow_duplicates=True).map(spreadsheet_safe)
    header = [spreadsheet_safe(name) for name in cells.columns]
    return cells.to_csv(index=False, header=header, float_format="%.6g", lineterminator="\n")
