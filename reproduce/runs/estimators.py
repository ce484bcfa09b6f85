"""The notebook parameter ``estimators``: a reader's classifiers, named as ``module:Class``."""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from importlib import invalidate_caches, reload
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from reproduce.core.errors import InputError


def listed(text: str | Sequence[str] | None) -> list[str]:
    """The distinct names in a comma-separated text, or in a list."""
    names = text if isinstance(text, list | tuple) else str(text or "").split(",")
    return list(dict.fromkeys(filter(None, (str(name).strip() for name in names))))


def _import(address: str) -> Any:
    if ":" not in address:
        raise InputError(f"Give each of the estimators as module:Class; got {address!r}.")
    if (here := str(Path.cwd())) not in sys.path:  # as in a notebook, also for `reproduce run`
        sys.path.append(here)
    invalidate_caches()
    module = sys.modules.get(name := address.partition(":")[0])
    try:
        if module and getattr(module.__spec__, "origin", "") == str(Path(here, f"{name}.py")):
            reload(module)  # it may have been edited since an earlier call
        found = resolve_name(address)
        return found() if isinstance(found, type) or not hasattr(found, "fit") else found
    except Exception as error:  # a reader's module can fail in any way
        raise InputError(
            f"The estimator {address} cannot be made ({type(error).__name__}: {error}). Its module "
            "must be installed or lie in the current folder, and its class must need no arguments."
        ) from error


def import_estimators(text: str | Sequence[str] | None, taken: Collection[str]) -> dict[str, Any]:
    """Each estimator under its row's name: the class's, or the whole address if that is taken.

    An address may also name an estimator, such as a ``GridSearchCV``, or a function that makes one.
    """
    names = {address: address.rpartition(":")[2] for address in listed(text)}
    uses = Counter(name.lower() for name in (*taken, *names.values()))
    return {
        name if uses[name.lower()] == 1 else address: _import(address)
        for address, name in names.items()
    }
