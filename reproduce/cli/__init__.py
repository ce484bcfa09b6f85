"""The ``reproduce`` command: argument parsing and messages only.

Each module in ``COMMANDS`` has ``register(commands)``, which adds its parsers and sets their
``handler``. Handlers import the numerical libraries themselves, so that ``--help`` is quick.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

COMMANDS = ("book", "results", "run", "gpu", "verify", "data", "select", "fit", "predict")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows redirects in a code page without λ
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="reproduce", description="Replicate LMMK and LMKL-Net, or apply them to your data."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"{__name__}.{name}").register(commands)
    options = parser.parse_args(arguments)
    try:
        status = options.handler(options) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # as in `reproduce results --csv | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        print(f"reproduce: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("reproduce: interrupted", file=sys.stderr)
        return 130
    return status
