"""Notebook parameters as papermill passes them."""

from reproduce.core.errors import InputError

_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def as_bool(name: str, value: object) -> bool:
    """A Boolean parameter. ``-p NAME false`` arrives as text, which Python would take for true."""
    try:
        return _WORDS[str(value).strip().lower()]
    except KeyError:
        raise InputError(f"{name} must be true or false, not {value!r}.") from None
