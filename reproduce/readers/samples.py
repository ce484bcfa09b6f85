"""What a reader is asked for, and what it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.core.text import count as count
from reproduce.core.text import tidy
from reproduce.core.validation import check_choice

#: Names that mark a column or variable as the labels, best first.
LABEL_NAMES = ("class", "label", "labels", "target", "species", "outcome", "diagnosis", "y")
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


@dataclass(frozen=True)
class Schema:
    """How a training file was read, so that a file to predict is read the same way.

    ``names`` has one entry for each kernel. If a table has ``views``, these list each kernel's
    columns. ``types`` has one entry for each of ``columns``: ``"text"``, ``"number"`` followed by
    the decimal mark, ``<`` for limits and the unit if the file showed them, or ``"date"`` followed
    by what came first.
    ``variables`` are the arrays that were used, or a LIBSVM kernel's serial numbers.
    For images, ``vocabularies`` is what the descriptors of this ``edition`` learnt.
    ``files`` names the views that came as a file each. ``against`` names the training samples of a
    matrix in a table. ``whole`` is the schema before :meth:`only`, for the formats that give
    columns by position.
    """

    kind: str
    names: tuple[str, ...]
    n_samples: int
    types: tuple[str, ...] = ()
    target: str | None = None
    identifier: str | None = None
    header: bool = True
    literals: tuple[str, ...] = ()
    vocabularies: dict[str, Any] | None = field(default=None, compare=False, repr=False)
    edition: int = 1
    views: tuple[tuple[str, ...], ...] = ()
    variables: tuple[str, ...] = ()
    transpose: bool = False
    series: str | None = None
    time: str | None = None
    ucr: bool = False
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    whole: "Schema | None" = field(default=None, repr=False)

    @property
    def tabular(self) -> bool:
        """Whether the samples are rows of features."""
        return self.kind in ("table", "libsvm")

    @property
    def columns(self) -> tuple[str, ...]:
        """A table's columns, in the order of ``Samples.X``."""
        return tuple(dict.fromkeys(name for view in self.views for name in view)) or self.names

    def only(self, columns: Iterable[str]) -> "Schema":
        """The schema of just these columns, channels or kernels, in their present order."""
        kept = set(columns)
        if kept >= set(self.columns):
            return self
        views = {
            name: tuple(filter(kept.__contains__, view))
            for name, view in zip(self.names, self.views, strict=False)
        }
        types = zip(self.columns, self.types, strict=False)
        return replace(
            self,
            names=tuple(name for name in self.names if views.get(name, name in kept)),
            views=tuple(filter(None, views.values())),
            types=tuple(kind for name, kind in types if name in kept),
            whole=self.whole or self,
        )

    def matches(self, other: "Schema") -> bool:
        """Whether both read a file the same way, down to the vocabularies."""
        ours, theirs = (
            {(name, k): v.tobytes() for name, words in each.items() for k, v in words.items()}
            for each in (self.vocabularies or {}, other.vocabularies or {})
        )
        return self == other and ours == theirs


@dataclass(frozen=True)
class Request:
    """How to read a file. Each field but ``trained`` is the commands' option of that name.

    To read a file for a model to predict, set ``trained`` to the model's ``schema``, which then
    supplies ``transpose``, ``views``, ``series``, ``time``, ``ucr`` and ``encoding``.
    ``literal`` lists classes and categories, such as ``NA``, that only look like missing values,
    and ``missing`` the cells, such as ``-999``, that stand for one.
    """

    target: str | None = None
    groups: str | None = None
    ignore: Sequence[str] = ()
    labels: Path | None = None
    sheet: str | None = None
    decimal: str | None = None
    distances: bool = False
    max_memory: float | None = None
    trained: Schema | None = None
    keep: Sequence[str] = ()
    literal: Sequence[str] = ()
    encoding: str | None = None
    transpose: bool | None = None
    views: str | Path | None = None
    series: str | None = None
    time: str | None = None
    ucr: bool = False
    missing: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("ignore", "keep", "literal", "missing"):
            given = getattr(self, name)
            texts = [given] if isinstance(given, str) else given
            object.__setattr__(self, name, tuple(tidy(str(text)) for text in texts))
        for name in ("target", "groups", "series", "time"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, tidy(str(given)))
        if self.labels is not None:
            object.__setattr__(self, "labels", Path(self.labels))
        if self.decimal is not None:
            check_choice("decimal", self.decimal, _MARKS)
            object.__setattr__(self, "decimal", _MARKS[self.decimal])

    @property
    def literals(self) -> tuple[str, ...]:
        """``literal``, with what was given in training."""
        return (*self.literal, *(self.trained.literals if self.trained else ()))


@dataclass
class Samples:
    """A user's file in memory.

    Attributes
    ----------
    X
        By ``schema.kind``. ``"table"``: a DataFrame of floats (NaN where missing) and strings
        (empty where missing). ``"libsvm"``: a sparse matrix. ``"series"``: a list of
        (channels, time) arrays. ``"kernels"`` and ``"distances"``: a stack. ``"images"``: paths,
        or the contents of an archive's files.
    y
        Labels as text; in a file to predict, None or empty where unknown.
    groups
        Each sample's subject, from the column ``grouped_by``.
    clock
        When each sample was taken, if a column that keeps the time was left out.
    seen
        For images, a mask of those that the descriptors learnt from.
    ids
        What identifies each sample in the output, if the file has such a thing.
    notes
        Everything that was dropped, filled in or guessed.
    """

    schema: Schema
    X: Any
    y: Array | None
    groups: Array | None = None
    ids: Sequence[str] | None = None
    notes: list[str] = field(default_factory=list)
    grouped_by: str | None = None
    clock: Array | None = None
    seen: Array | None = None

    def only(self, columns: Iterable[str]) -> "Samples":
        """These samples with just some columns, channels or kernels. The notes are shared."""
        schema = self.schema.only(columns)
        if schema is self.schema:
            return self
        names, kept = self.schema.columns, set(schema.columns)
        places = [place for place, name in enumerate(names) if name in kept]
        match schema.kind:
            case "table":
                X = self.X[list(schema.columns)]
            case "series":
                X = [series[places] for series in self.X]
            case _:
                X = self.X[..., places]
        return replace(self, schema=schema, X=X)


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted if they are text, and how many more there are."""
    shown = [repr(excerpt(item)) if isinstance(item, str) else str(item) for item in items]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def excerpt(text: str) -> str:
    """The start of a text that may be long."""
    return str(text) if len(text) <= 60 else text[:57] + "..."


def position(name: str, names: Sequence[str]) -> int | None:
    """Where a name stands: as spelt, or else the only one that differs in case or spacing."""
    if name in names:
        return names.index(name)
    key = name.casefold().split()
    alike = [index for index, other in enumerate(names) if other.casefold().split() == key]
    return alike[0] if len(alike) == 1 else None


def present(wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """Those of ``wanted`` that have a :func:`position` among the names, as these spell them."""
    return [names[index] for name in wanted if (index := position(name, names)) is not None]


def require(name: str, names: Sequence[str], option: str) -> int:
    """:func:`position` of a name that the user gave with an option."""
    found = position(name, names)
    if found is None:
        raise InputError(f"{option} names {name!r}, but the file has only {listing(names, 40)}.")
    return found
