"""The options of training that ``select`` and ``fit`` share, and a way to stop it."""

import argparse
import signal
from collections.abc import Iterator
from contextlib import contextmanager


def add_training_options(parser: argparse.ArgumentParser) -> None:
    """Add the weighing of classes and the limit on time."""
    parser.add_argument(
        "--class-weight",
        choices=("auto", "balanced", "none"),
        default="auto",
        help="make all classes count equally (default: if one is 3 times the size of another)",
    )
    parser.add_argument(
        "--max-minutes",
        type=float,
        metavar="N",
        help="refuse a job that would take longer on one core (default: 30)",
    )


@contextmanager
def ending_at_once() -> Iterator[None]:
    """Let the system end the process on Ctrl-C. For work that has no file half written."""
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
