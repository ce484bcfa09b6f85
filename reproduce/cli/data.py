"""``reproduce data list`` and ``reproduce data fetch``."""

import argparse
import sys
from functools import partial


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "data",
        help="list or download the book's data sets",
        description="Data sets lie in REPRODUCE_DATA, else in your user data folder.",
    )
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    listing = actions.add_parser("list", help="show which sets are present, and in which copy")
    listing.set_defaults(handler=_list)
    fetching = actions.add_parser("fetch", help="download sets from their official addresses")
    fetching.add_argument("names", nargs="+", metavar="NAME", help="from `data list`, or `all`")
    fetching.set_defaults(handler=_fetch)


def _list(_: argparse.Namespace) -> None:
    from reproduce.core.errors import MissingDataError
    from reproduce.core.files import data_folder
    from reproduce.datasets import CATALOGUE, locate
    from reproduce.datasets.entry import STAND_INS

    rows = [("set", "status", "copy", "note")]
    for name in CATALOGUE:
        try:
            copy = locate(name).copy
        except MissingDataError:
            rows.append((name, "missing", "", f"reproduce data fetch {name}"))
        else:
            kind = f"stand-in ({copy.kind})" if copy.kind in STAND_INS else copy.kind
            rows.append((name, "present", kind, copy.note))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print(f"Data folder: {data_folder()}\n")
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _fetch(options: argparse.Namespace) -> int:
    from reproduce.datasets import CATALOGUE
    from reproduce.datasets.fetch import downloadable, fetch

    spelling = {name.lower(): name for name in CATALOGUE}
    names = [spelling.get(name.lower(), name) for name in options.names]
    if "all" in names:
        names = [*(name for name in names if name != "all"), *filter(downloadable, CATALOGUE)]
    status = 0
    for name, files in {name: downloadable(name) for name in names}.items():
        try:
            paths = fetch(name, partial(print, file=sys.stderr))
        except (ValueError, OSError) as error:
            print(f"reproduce: {error}", file=sys.stderr)
            status = 1
            continue
        if not files:
            print(f"{name}: needs no download")
        for file, path in zip(files, paths, strict=True):
            checked = "matches the published checksum" if file.checksum else "no published checksum"
            print(f"{name}: {path} ({checked})")
    return status
