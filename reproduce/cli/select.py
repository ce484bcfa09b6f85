"""``reproduce select``."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from reproduce.cli.training import add_training_options, training_files, training_options
from reproduce.cli.userfiles import add_file, columns, import_libraries, reading

if TYPE_CHECKING:
    from reproduce.apply import Selection


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "select",
        help="find the columns, channels or descriptors of your file that matter",
        description="Tune LMMK on your file, and print what it selects and its held-out accuracy.",
        epilog="example: reproduce select patients.csv --target diagnosis --report patients.html",
    )
    add_file(parser, training=True)
    parser.add_argument(
        "--method",
        default="LMMK",
        metavar="NAME",
        help="LMMK (the default), or LMMK+SVM to classify with an SVM on LMMK's kernel",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a page")
    add_training_options(parser, max_rows="1500")
    parser.set_defaults(handler=_select)


def _select(options: argparse.Namespace) -> None:
    import_libraries()
    from reproduce.apply import select
    from reproduce.apply.outputs import check_output
    from reproduce.apply.training import SELECTORS, Recipe, method_name
    from reproduce.core.files import write_text
    from reproduce.core.text import tidy

    check_output(options.report, *training_files(options))
    method = Recipe(method_name(options.method, SELECTORS), options.max_kernels).method
    shared = training_options(options)
    with reading(options) as samples:
        selection = select(samples, method=method, **shared)
        samples.notes = selection.notes
    print(json.dumps(asdict(selection), indent=2) if options.json else _summary(selection))
    if options.report:
        from reproduce.report.selection import selection_page

        title = tidy(", ".join(path.resolve().name for path in options.file))
        write_text(options.report, selection_page(selection, title))


def _summary(selection: "Selection") -> str:
    kept = [
        [
            name,
            f"{selection.weights[name]:.3f}",
            f"{selection.folds_selected[name]}/{selection.n_folds}",
            f"{selection.stability[name]:.0%}" if selection.stability else "-",
        ]
        for name in selection.shown()
    ]
    n_selected = sum(weight > 0 for weight in selection.weights.values())
    scores = [
        [method, f"{each['accuracy']:.1f}%", f"{each['balanced_accuracy']:.1f}%"]
        for method, each in selection.scores().items()
    ]
    inside = ""
    if rows := [[*names, f"{share:.3f}"] for *names, share in selection.inside_rows()]:
        inside = f"Inside the views:\n{columns([['view', 'column', 'share'], *rows])}\n\n"
    return (
        f"{selection.n_samples:,} samples in {len(selection.classes)} classes. "
        f"{selection.method} selected {n_selected} of {len(selection.weights)}:\n"
        f"{columns([['name', 'weight', 'folds', 'resamples'], *kept])}\n"
        f"{selection.stability_summary()}\n\n{inside}"
        f"The folds are {selection.folds}.\n"
        f"Held out, in {selection.n_folds} folds:\n"
        f"{columns([['method', 'accuracy', 'balanced'], *scores])}"
    )
