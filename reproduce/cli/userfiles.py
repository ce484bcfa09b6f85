"""What ``select``, ``fit`` and ``predict`` share: their options for reading, and their messages."""

import argparse
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

from reproduce.core.errors import InputError

if TYPE_CHECKING:
    from reproduce.readers import Samples, Schema

_MARKS = ("point", "comma")

# pandas keeps text in Arrow, whose own allocator takes 1 GB of what `ulimit -v` allows.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def add_file(parser: argparse.ArgumentParser, training: bool) -> None:
    """Add the file and the options that say how to read it."""
    parser.add_argument(
        "file",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="CSV, TSV, Excel, ARFF, Parquet, Stata, LIBSVM, UEA .ts, .npy, .npz, .mat, or a "
        "folder or archive of images; several files are one view each",
    )
    add = parser.add_argument_group("reading the file").add_argument
    if training:
        add("--target", metavar="COLUMN", help="the labels (default: `class` or the like, or last)")
        add("--groups", metavar="COLUMN", help="keep the rows of each of its values in one fold")
        add("--keep", action="append", default=[], metavar="COLUMN", help="use, if left out")
        add("--labels", type=Path, metavar="FILE", help="the labels, one a line or as id,label")
        add("--distances", action="store_true", help="the matrices are distances, not kernels")
        add(
            "--views",
            metavar="SEPARATOR",
            help="one kernel for each prefix, as in rna:TP53; or a file of lines column,view",
        )
    add("--ignore", action="append", default=[], metavar="COLUMN", help="leave out; repeatable")
    add("--transpose", action=argparse.BooleanOptionalAction, help="each column is a sample")
    add("--series", metavar="COLUMN", help="each row is a step of the series that this names")
    add("--time", metavar="COLUMN", help="orders a series' steps; for an array, its axis of time")
    add("--ucr", action="store_true", help="each row is a label and then a series")
    add("--encoding", metavar="NAME", help="the text's encoding, such as cp1250 (default: guessed)")
    add("--sheet", metavar="NAME", help="a workbook's sheet (default: the largest)")
    add("--literal", action="append", default=[], metavar="TEXT", help="a real class, if like NA")
    add("--missing", action="append", default=[], metavar="TEXT", help="means no value, as -999")
    add("--decimal", choices=_MARKS, help="the decimal mark, where the file leaves it open")
    add("--max-memory", type=float, metavar="GB", help="refuse a larger job (default: at most 4)")


def import_libraries() -> None:
    """Without garbage collection, which would search their objects again and again for nothing."""
    if "reproduce.apply" not in sys.modules:
        gc.disable()
        import_module("reproduce.apply")
        gc.freeze()
        gc.enable()


@contextmanager
def reading(options: argparse.Namespace, trained: "Schema | None" = None) -> Iterator["Samples"]:
    """Yield the file's samples. Their notes are shown at once, and any later ones at the end."""
    from reproduce.apply import load_samples
    from reproduce.readers import Request

    given = {each.name for each in fields(Request)} & vars(options).keys()
    request = Request(**{name: getattr(options, name) for name in given}, trained=trained)
    samples = load_samples(options.file, request, progress=True)
    sys.stderr.writelines(f"note: {note}\n" for note in samples.notes)
    shown = len(samples.notes)
    try:
        yield samples
    except MemoryError:
        raise InputError(
            "The machine ran out of memory. Train on a subsample with --max-rows, or lower "
            "--max-memory to be told what fits."
        ) from None
    sys.stderr.writelines(f"note: {note}\n" for note in samples.notes[shown:])


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Rows as lines: the first column to the left, and the others to the right."""
    from tabulate import tabulate

    alignment = ["left", *["right"] * (len(rows[0]) - 1)]
    return indent(tabulate(rows, tablefmt="plain", colalign=alignment, disable_numparse=True), "  ")
