"""Text files of blank-separated numbers, as several sets are published."""

import numpy as np

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.core.text import decode


def lines_of(content: bytes, source: str) -> list[str]:
    """A text file's lines. ``source`` names the file in an error."""
    try:
        return decode(content).splitlines()
    except InputError:
        raise InputError(f"{source} is not a text file.") from None


def number_rows(
    lines: list[str], source: str, width: int | None = None, unit: str = "line"
) -> Array:
    """Rows of finite, blank-separated numbers, all of one width."""
    rows = []
    for number, line in enumerate(lines, start=1):
        if not (fields := line.split()):
            continue
        try:
            row = np.array(fields, dtype=np.float64)
        except ValueError as error:
            raise InputError(f"{source}, {unit} {number}: {error}.") from None
        width = width or len(row)
        if len(row) != width:
            raise InputError(f"{source}, {unit} {number}: {len(row)} values, expected {width}.")
        if not np.isfinite(row).all():
            raise InputError(f"{source}, {unit} {number}: a value is NaN or infinite.")
        rows.append(row)
    if not rows:
        raise InputError(f"{source} holds no numbers.")
    return np.array(rows)
