"""``reproduce book``."""

import argparse
import sys
from pathlib import Path


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "book",
        help="execute the notebooks and build the book",
        description="Execute the notebooks, build the book and print the path of its front page.",
        epilog="With REPRODUCE_REPOSITORY set to the repository's https address, the notebooks "
        "also link to it, to Colab and to Binder. REPRODUCE_REVISION names the commit.",
    )
    parser.add_argument(
        "pages",
        nargs="*",
        metavar="PAGE",
        help="preview these pages alone, by name, without their links to the others",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="folder for the pages (default: _build/html, or _build/preview for a preview)",
    )
    parser.set_defaults(handler=_book)


def _book(options: argparse.Namespace) -> None:
    from reproduce.batch.build import build_book

    if not options.pages:
        print("Executing the pages and building the book: a few minutes.", file=sys.stderr)
    out = options.out or Path("_build", "preview" if options.pages else "html")
    print(build_book(out, options.pages))
