"""``reproduce results``."""

import argparse
import sys
from pathlib import Path

_FILTERS = ("experiment", "dataset", "method")


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "results",
        help="list the measured records",
        description="Summarise the committed records and your reruns, or print them all as CSV.",
    )
    for name in _FILTERS:
        parser.add_argument(
            f"--{name}", f"--{name}s", metavar="NAMES", help=f"only these {name}s, comma-separated"
        )
    parser.add_argument("--csv", action="store_true", help="one row for each record")
    parser.add_argument(
        "--results-dir", type=Path, metavar="DIR", help="read your reruns from this folder"
    )
    parser.set_defaults(handler=_results)


def _results(options: argparse.Namespace) -> None:
    from reproduce.batch import export

    frame = export.all_records(options.results_dir)
    frame = export.only(frame, **{name: getattr(options, name) for name in _FILTERS})
    sys.stdout.write(export.as_csv(frame) if options.csv else export.as_summary(frame))
