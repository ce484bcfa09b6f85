"""A digest of an estimator that changes whenever its results might."""

import dis
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher

from reproduce.runs.provenance import source_digest


def fingerprint(*things: Any) -> str:
    """Of the values in these objects, and of the code of their classes and functions.

    A pickle names a class and says nothing of what it does. Here the user's own code counts by its
    content, with the constants and helpers that it uses, even if it was typed into a notebook. An
    installed package counts by the time of its installation.
    """
    return _Hasher().hash((source_digest(), things))[:12]


def _file(name: str) -> Path | None:
    file = getattr(sys.modules.get(name), "__file__", None)
    if name not in sys.modules:  # a function may import it later
        with suppress(ImportError, ValueError):
            file = getattr(find_spec(name.partition(".")[0]), "origin", None)
    return Path(file) if file and Path(file).is_file() else None


def _origin(name: str) -> tuple[bool, Any]:
    """Whether a module is the user's own, and what tells its editions apart."""
    top = name.partition(".")[0]
    if top == "__main__":  # a notebook has no file, and a script's other lines do not matter
        return True, None
    if top == "reproduce" or top in sys.stdlib_module_names:
        return False, None
    path = _file(name) or _file(top)
    if path and not {"site-packages", "dist-packages"}.isdisjoint(path.parts):
        return False, path.stat().st_mtime_ns
    sources = [path] if path else []
    while path and (path.parent / "__init__.py").is_file():
        path = path.parent
        sources = sorted(path.rglob("*.py"))
    return True, [source.read_bytes() for source in sources]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _attributes(owner: type | ModuleType) -> dict[str, Any]:
    """Without those that Python keeps for itself, some of which come and go."""
    return {
        name: value
        for name, value in vars(owner).items()
        if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
    }


def _function(function: FunctionType) -> list[Any]:
    own, origin = _origin(function.__globals__.get("__name__", ""))
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    if not own:
        return [function.__module__, function.__qualname__, origin, cells]
    steps = list(_instructions(function.__code__))
    names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    used = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
    imported = [_origin(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
    defaults = function.__defaults__, function.__kwdefaults__
    return [function.__code__, origin, cells, defaults, used, imported]


def _content(thing: Any) -> list[Any] | None:
    """What stands for a piece of code; None for data."""
    if isinstance(thing, FunctionType):
        return _function(thing)
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_consts, thing.co_names]
    if isinstance(thing, type):
        own, origin = _origin(thing.__module__)
        inside = [thing.__bases__, _attributes(thing)] if own else [thing.__module__]
        return [thing.__qualname__, origin, *inside]
    if isinstance(thing, ModuleType):
        own, origin = _origin(thing.__name__)
        return [thing.__name__, origin, _attributes(thing) if own else None]
    if isinstance(thing, frozenset):  # joblib puts only a set in order
        return [set(thing)]
    if isinstance(thing, property):
        return [thing.fget, thing.fset]
    if isinstance(thing, cached_property):
        return [thing.func]
    if isinstance(thing, staticmethod | classmethod):
        return [thing.__func__]
    wrapped = getattr(thing, "__dict__", {}).get("__wrapped__")  # a cached or compiled function
    return wrapped and [wrapped]


class _Hasher(NumpyHasher):
    def __init__(self) -> None:
        super().__init__(hash_name="sha1")
        self._seen: dict[int, tuple[int, Any]] = {}

    def save(self, obj: Any) -> None:
        if id(obj) in self._seen:
            return super().save(f"code {self._seen[id(obj)][0]}")
        try:
            if (content := _content(obj)) is not None:
                self._seen[id(obj)] = len(self._seen), obj
            super().save(obj if content is None else content)
        except Exception:  # what cannot be pickled, such as a lock or an open file, is no setting
            super().save(type(obj).__qualname__)
