"""The options of training that ``select`` and ``fit`` share, and a way to stop it."""

import argparse
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reproduce.core.errors import InputError


def add_training_options(parser: argparse.ArgumentParser, max_rows: str) -> None:
    """Add the limits, the kind of folds and the weighing of classes. ``max_rows`` is a default."""
    add = parser.add_argument
    add("--max-kernels", type=int, metavar="N", help="keep at most N columns, channels or the like")
    add("--max-rows", type=int, metavar="N", help=f"train on a subsample (default: {max_rows})")
    add("--max-minutes", type=float, metavar="N", help="refuse a longer job (default: 30)")
    add(
        "--folds",
        choices=("auto", "shuffled", "stretches"),
        default="auto",
        help="take all rows as independent, or hold out stretches of the file (default: keep "
        "subjects and copies together, and use stretches if neighbouring rows are alike)",
    )
    add(
        "--class-weight",
        choices=("auto", "balanced", "none"),
        default="auto",
        help="make all classes count equally (default: if one is 3 times the size of another)",
    )


def training_files(options: argparse.Namespace) -> list[Path | None]:
    """Every file that training may read. ``--views`` is a file, or else a separator."""
    views = Path(options.views) if options.views and Path(options.views).is_file() else None
    return [*options.file, options.labels, views]


def training_options(options: argparse.Namespace) -> dict[str, Any]:
    """The keywords that ``select`` and ``fit_model`` share."""
    if options.groups and options.folds == "shuffled":
        raise InputError("--folds shuffled would part the rows that --groups keeps together.")
    names = ("folds", "class_weight", "max_kernels", "max_rows", "max_memory", "max_minutes")
    return {name: getattr(options, name) for name in names} | {"progress": True}


@contextmanager
def ending_at_once() -> Iterator[None]:
    """Let the system end the process on Ctrl-C. For work that has no file half written."""
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
