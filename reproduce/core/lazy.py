"""A package's names that are imported on first use.

``lazy_loader`` does the same, but ``python -m reproduce gpu`` must start where it is not installed.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def attach(package: str, homes: Mapping[str, str]) -> tuple[Callable, Callable, list[str]]:
    """The package's ``__getattr__``, ``__dir__`` and ``__all__``, from each name's module."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find, lambda: sorted({*vars(import_module(package)), *homes}), list(homes)
