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
    fetching = actions.add_parser("fetch", help="download sets, and make the book's copies of them")
    fetching.add_argument("names", nargs="+", metavar="NAME", help="from `data list`, or `all`")
    fetching.set_defaults(handler=_fetch)


def _list(_: argparse.Namespace) -> None:
    from tabulate import tabulate

    from reproduce.core.errors import InputError, MissingDataError
    from reproduce.core.files import data_folder
    from reproduce.datasets import CATALOGUE, locate
    from reproduce.datasets.catalogue import BOOK_COPIES
    from reproduce.datasets.entry import STAND_INS

    rows = [("set", "status", "copy", "the book's", "note")]
    for name in CATALOGUE:
        try:
            copy, book = (located := locate(name)).copy, BOOK_COPIES.get(name)
            same = "yes" if not book or located.kind == book.kind else "no"
        except MissingDataError:
            rows.append((name, "missing", "", "", f"reproduce data fetch {name}"))
        except InputError as error:
            rows.append((name, "unusable", "", "", str(error)))
        else:
            kind = f"stand-in ({copy.kind})" if copy.kind in STAND_INS else copy.kind
            rows.append((name, "present", kind, same, copy.note))
    print(f"Data folder: {data_folder()}\n\n{tabulate(rows, tablefmt='plain')}")


def _fetch_one(name: str) -> None:
    """The official files, and the book's copy. Either will do if the other cannot be had."""
    from reproduce.datasets.catalogue import BOOK_COPIES
    from reproduce.datasets.fetch import downloadable, fetch, is_the_books, make_book_copy

    say, failure = partial(print, file=sys.stderr), None
    try:
        for file, path in zip(downloadable(name), fetch(name, say), strict=True):
            checked = "matches the published checksum" if file.checksum else "no published checksum"
            print(f"{name}: {path} ({checked})")
    except ConnectionError as error:
        failure = error
    for reason in make_book_copy(name, say):
        say(f"{name}: could not make the book's copy. {reason}")
    if failure and not is_the_books(name):
        raise failure
    if failure:
        say(f"reproduce: {failure}")
    if not downloadable(name):
        print(f"{name}: needs no download")
    elif name in BOOK_COPIES:
        print(f"{name}: you {'have' if is_the_books(name) else 'lack'} the book's very samples")


def _fetch(options: argparse.Namespace) -> int:
    from reproduce.datasets import CATALOGUE
    from reproduce.datasets.catalogue import entry_of
    from reproduce.datasets.fetch import downloadable

    spelling = {name.lower(): name for name in CATALOGUE}
    names = [spelling.get(name.lower(), name) for name in options.names]
    if "all" in names:
        names = [*(name for name in names if name != "all"), *filter(downloadable, CATALOGUE)]
    status = 0
    for name in dict.fromkeys([entry_of(name).name for name in names]):
        try:
            _fetch_one(name)
        except (ValueError, OSError) as error:
            print(f"reproduce: {error}", file=sys.stderr)
            status = 1
    return status
