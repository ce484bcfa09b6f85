"""Notebook parameters as papermill passes them."""

import ast
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

from reproduce.core.errors import InputError

_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_CONSTANTS = {"True": True, "False": False, "None": None}


def parse_value(text: str) -> Any:
    """A value of ``-p``, typed as papermill's own command types it."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _CONSTANTS.get(text, text)


def as_bool(name: str, value: object) -> bool:
    """A Boolean parameter. ``-p NAME false`` arrives as text, which Python would take for true."""
    try:
        return _WORDS[str(value).strip().lower()]
    except KeyError:
        raise InputError(f"{name} must be true or false, not {value!r}.") from None


def check_names(given: Iterable[str], declared: Sequence[str], owner: str) -> None:
    """Refuse a parameter that ``owner`` does not declare."""
    for name in given:
        if name not in declared:
            guess = "".join(f" Did you mean {c!r}?" for c in get_close_matches(name, declared, 1))
            raise InputError(
                f"{name!r} is not a parameter of {owner}.{guess} "
                f"Declared: {', '.join(declared) or 'none'}."
            )


def _assigned(cell: str) -> list[str]:
    names = (node for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def check_parameters(of_notebooks_with: str) -> None:
    """Stop this notebook if papermill gave it an unknown parameter, of which papermill only warns.

    papermill puts the values in a cell headed ``# Parameters``, after the one that declares them.
    A notebook that does not declare the parameter ``of_notebooks_with`` is not the book's.
    """
    executed = vars(sys.modules["__main__"]).get("In", [])  # IPython's list of the cells so far
    for declaring, cell in pairwise(executed):
        if cell.startswith("# Parameters\n") and f"\n{of_notebooks_with} = " in f"\n{declaring}":
            check_names(_assigned(cell), _assigned(declaring), "this notebook")
