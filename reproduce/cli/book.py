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
    parser.add_argument(
        "--store-steps",
        action="store_true",
        help="build nothing, but run these pages' steps on their real sets and store the output",
    )
    parser.set_defaults(handler=_book)


def _book(options: argparse.Namespace) -> None:
    from reproduce.batch.build import build_book
    from reproduce.batch.steps import store_steps

    if options.store_steps:
        print(*store_steps(options.pages), sep="\n")
        return
    if not options.pages:
        print("Executing the pages and building the book: a few minutes.", file=sys.stderr)
    out = options.out or Path("_build", "preview" if options.pages else "html")
    print(build_book(out, options.pages))
