"""Input checks, with messages that name the cause."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_array

from reproduce.core.errors import InputError
from reproduce.core.stack import Array, LazyStack, Stack, row_blocks

#: Up to so many whole numbers are always taken for classes.
MANY_CLASSES = 20


def check_number(
    name: str,
    value: Any,
    low: float,
    high: float = np.inf,
    *,
    integer: bool = False,
    above: bool = False,
) -> None:
    """Require a finite number in [low, high], or in (low, high] if ``above``."""
    typed = isinstance(value, Integral if integer else Real) and not isinstance(value, bool)
    if typed and np.isfinite(value) and (value > low if above else value >= low) and value <= high:
        return
    span = f"above {low}" if above else f"of at least {low}"
    span += f" and at most {high}" if np.isfinite(high) else ""
    kind = "an integer" if integer else "a finite number"
    raise ValueError(f"{name} must be {kind} {span}; got {value!r}.")


def check_n_jobs(n_jobs: Any) -> None:
    """Require a worker count as joblib takes it: None, positive, or negative to count back."""
    whole = isinstance(n_jobs, Integral) and not isinstance(n_jobs, bool)
    if n_jobs is not None and not (whole and n_jobs):
        raise InputError(f"n_jobs must be a positive integer, or -1 for all cores; got {n_jobs!r}.")


def check_ratio(name: str, value: Any) -> None:
    """Require a value of λ / λ_max in [0, 1)."""
    check_number(name, value, 0, 1)
    if value == 1:
        raise InputError(f"{name} must be below 1, where every weight is zero.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Require one of ``choices``."""
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        if isinstance(value, str) and value in choices:  # np.str_, as parameter grids give
            return
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_finite(values: Array, what: str, axes: tuple[str, ...], first_row: int = 0) -> None:
    """Refuse NaN and infinity, giving the first one's position along the named axes."""
    finite = np.isfinite(values)
    if finite.all():
        return
    place = list(np.unravel_index(np.argmin(finite), values.shape))
    kind = "NaN" if np.isnan(values[tuple(place)]) else "infinity"
    place[0] += first_row
    where = ", ".join(f"{axis} {index}" for axis, index in zip(axes, place, strict=True))
    raise ValueError(f"{what} contains {kind} at {where} (counted from 0).")


def looks_continuous(values: Any, sizes: Any) -> bool:
    """Whether labels with these numbers, each so often, are a measurement rather than classes.

    Many whole numbers are classes if they count from 0 or 1, or are all about equally common.
    """
    n_values, n = len(values), sum(sizes)
    if not all(float(value).is_integer() for value in values):
        return bool(n_values > min(10, n / 2))
    codes = min(values) in (0, 1) and max(values) < 1.25 * n_values
    return n_values > MANY_CLASSES and bool(2 * n_values > n or not (codes or np.ptp(sizes) <= 2))


def as_stack(Ks: Any) -> Stack:
    """A finite float32 or float64 stack, without a copy where none is needed."""
    if isinstance(Ks, LazyStack):
        return Ks
    Ks = check_array(Ks, dtype=(np.float64, np.float32), allow_nd=True, ensure_all_finite=False)
    if Ks.ndim == 2:
        Ks = Ks[:, :, None]
    if Ks.ndim != 3 or 0 in Ks.shape:
        raise ValueError(
            f"Expected a kernel stack of shape (n_samples, n_train, n_kernels); got {Ks.shape}."
        )
    for rows, block in row_blocks(Ks):
        check_finite(block, "The kernel stack", ("row", "column", "kernel"), rows.start)
    return Ks


def given_shape(Ks: Stack) -> tuple[int, ...]:
    """The shape for messages: one kernel is shown as the 2-D array that it usually came as."""
    return Ks.shape[:2] if Ks.shape[2] == 1 else Ks.shape


def check_square(Ks: Stack, n_labels: int) -> None:
    """Require a row and a column for each label."""
    if Ks.shape[:2] != (n_labels, n_labels):
        hint = ""
        if Ks.shape[1:] == (n_labels, n_labels):
            hint = " The kernels seem to lie on the first axis: pass np.moveaxis(Ks, 0, -1)."
        elif Ks.shape[0] == n_labels:
            builder = "FeatureKernels" if Ks.shape[2] == 1 else "AlignmentKernels"
            hint = (
                " If these are features rather than kernels, put a builder first, as in "
                f"make_pipeline({builder}(), model)."
            )
        raise ValueError(
            f"Expected a square kernel stack of shape ({n_labels}, {n_labels}, n_kernels) for "
            f"{n_labels} labels; got {given_shape(Ks)}.{hint}"
        )
