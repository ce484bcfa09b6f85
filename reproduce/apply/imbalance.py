"""Unequal classes: when to weigh them, and whether a score beats the majority class's."""

from collections import Counter

import numpy as np

from reproduce.core.stack import Array
from reproduce.core.validation import check_choice
from reproduce.readers.samples import excerpt

#: Classes are clearly unequal if the largest is this many times the smallest.
UNEQUAL_RATIO = 3
_STANDARD_ERRORS = 2


def are_unequal(y: Array) -> bool:
    """Whether the classes are clearly unequal. One with a single sample does not count."""
    sizes = [size for size in Counter(y).values() if size > 1]
    return bool(sizes) and max(sizes) >= UNEQUAL_RATIO * min(sizes)


def choose_class_weight(option: str | None, y: Array, notes: list[str]) -> str | None:
    """``"balanced"`` or None, from the value of ``--class-weight``."""
    check_choice("class_weight", option, ("auto", "balanced", "none", None))
    if option != "auto":
        return "balanced" if option == "balanced" else None
    if not are_unequal(y):
        return None
    (largest, most), *_, (smallest, fewest) = Counter(sorted(y)).most_common()
    notes.append(
        f"The classes are unequal: {excerpt(largest)!r} has {most:,} samples and "
        f"{excerpt(smallest)!r} has {fewest:,}. So they are weighted to count equally, and tuning "
        "goes by balanced accuracy. That finds more of a rare class, at a cost in plain accuracy; "
        "--class-weight none turns it off."
    )
    return "balanced"


def majority_note(
    method: str, score: float, y: Array, balanced: bool, where: str, error: float = 0
) -> list[str]:
    """A note if a score from 0 to 1 on these labels is within chance of the majority class's.

    ``error`` is the score's standard error, if it may be above that of independent samples.
    """
    sizes = np.array(list(Counter(y).values()))
    floor = 1 / len(sizes) if balanced else sizes.max() / len(y)
    n_effective = len(sizes) ** 2 / np.sum(1 / sizes) if balanced else len(y)
    error = max(error, np.sqrt(floor * (1 - floor) / n_effective))
    if score == 1 or score > floor + _STANDARD_ERRORS * error:
        return []
    return [
        f"{method} does no better than always predicting the majority class, as far as "
        f"{len(y):,} samples can tell: its {'balanced ' if balanced else ''}accuracy {where} is "
        f"{score:.1%}, against {floor:.1%}."
    ]
