"""The notebook parameter ``params``: values at which a reader fixes a method or its kernels."""

from collections.abc import Callable
from functools import partial
from typing import Any

from reproduce.core.errors import InputError
from reproduce.core.parameters import parse_value
from reproduce.core.validation import check_choice, check_number, check_ratio
from reproduce.runs.estimators import listed

Check = Callable[[str, Any], None]

_COUNT: Check = partial(check_number, low=1, integer=True)
_POSITIVE: Check = partial(check_number, low=0, above=True)
_NOT_NEGATIVE: Check = partial(check_number, low=0)


def _check_gate(name: str, value: Any) -> None:
    from reproduce.lmklnet.estimator import GATES  # pages that only read records need no torch

    check_choice(name, value, GATES)


OF_LMMK: dict[str, Check] = {
    "n_neighbors": _COUNT,
    "mu": partial(check_number, low=0, high=1, above=True),
    "lam": _NOT_NEGATIVE,
    "lam_ratio": check_ratio,
}
OF_NETWORKS: dict[str, Check] = {
    "epochs": _COUNT,
    "lr": _POSITIVE,
    "gate": _check_gate,
    "hidden": _COUNT,
    "batch_size": _COUNT,
    "weight_decay": _NOT_NEGATIVE,
}
#: ``width`` multiplies the σ of every kernel exp(-d² / 2σ²).
OF_KERNELS: dict[str, Check] = {"width": _POSITIVE}

_CHECKS = OF_LMMK | OF_NETWORKS | OF_KERNELS
_ALIASES = {"k": "n_neighbors", "μ": "mu", "λ": "lam", "lambda": "lam", "learning_rate": "lr"}


def parse_changes(text: str | None) -> dict[str, Any]:
    """The checked values in a text such as ``"mu=0.9,k=5"``, in the order of their names."""
    values = {}
    for item in listed(text):
        given, equals, value = map(str.strip, item.partition("="))
        name = _ALIASES.get(given.casefold(), given.casefold())
        if not equals:
            raise InputError(f'Write params as in "mu=0.9,k=5"; got {item!r}.')
        if name not in _CHECKS:
            raise InputError(f"Unknown name {given!r} in params. Known: {', '.join(_CHECKS)}.")
        if name in values:
            raise InputError(f"{name} is given twice in params.")
        typed = parse_value(value)
        values[name] = int(typed) if isinstance(typed, float) and typed.is_integer() else typed
        _CHECKS[name](name, values[name])
    if {"lam", "lam_ratio"} <= values.keys():
        raise InputError("Give lam or lam_ratio in params, not both.")
    return dict(sorted(values.items()))


def spelt(values: dict[str, Any]) -> str:
    """The one text for these values, by which a record is known."""
    return ",".join(f"{name}={value}" for name, value in values.items())
