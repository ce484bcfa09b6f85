"""Text from bytes, wording for messages, and keeping text as text in the formats that we write."""

import codecs
import re
import unicodedata
from typing import Any

from reproduce.core.errors import InputError


def decode(
    content: bytes,
    encoding: str | None = None,
    notes: list[str] | None = None,
    remembered: str | None = None,
) -> str:
    """Text with ``\\n`` for line ends. A note names any encoding but UTF-8.

    ``encoding`` is the web's name for one, or Python's. Without it, Firefox's detector tells it.
    Another file's ``remembered`` encoding overrules the detector, unless this one is UTF-8 text.
    """
    import chardetng_py
    import webencodings

    name = encoding or chardetng_py.detect(content, allow_utf8=True)
    if remembered and not encoding and (name != "UTF-8" or b"\0" in content[:4]):
        name = remembered
    try:
        codec = webencodings.lookup(name) or webencodings.Encoding(name, codecs.lookup(name))
        text, used = webencodings.decode(content, codec, errors="strict")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"It is not {name} text ({error}). Name its encoding with --encoding."
        ) from None
    if notes is not None and used.codec_info.name != "utf-8":
        notes.append(f"Read the text as {used.name}; --encoding names another encoding.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def tidy(text: str) -> str:
    """A name or cell without stray spaces, control codes or accents stored apart."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    text = re.sub(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u200b]", "", text)
    text = re.sub("[\uff01-\uff5e]", lambda wide: chr(ord(wide[0]) - 0xFEE0), text)
    text = re.sub("[\ud800-\udfff]", "\ufffd", text)  # a file name that is not valid Unicode
    return " ".join(unicodedata.normalize("NFC", text).split())


def count(number: int, noun: str) -> str:
    """``"1 row"``, ``"2 rows"``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """A time in words, no more exact than an estimate deserves."""
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            amount = float(f"{seconds / size:.2g}")
            return f"about {round(amount) if unit == 'minutes' else amount:,g} {unit}"
    return f"about {count(max(1, int(float(f'{seconds:.1g}'))), 'second')}"


def spreadsheet_safe(value: Any) -> Any:
    """Prefix an apostrophe to a string that a spreadsheet would run as a formula.

    Plain numbers such as ``-1`` are left alone.
    """
    if not isinstance(value, str) or not value.lstrip(" ").startswith(tuple("=+-@\t\r")):
        return value
    try:
        float(value)
    except ValueError:
        return "'" + value
    return value
