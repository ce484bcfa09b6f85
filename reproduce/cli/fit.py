"""``reproduce fit``."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from reproduce.cli.training import (
    add_training_options,
    ending_at_once,
    training_files,
    training_options,
)
from reproduce.cli.userfiles import add_file, columns, import_libraries, reading

# These factorise matrices of all the samples, in calls during which Python sees no Ctrl-C.
_IN_LAPACK = ("DLK", "MKL-DR", "MKL-TR", "MKLClassifier")
_MOST_LISTED = 20


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "fit",
        help="train a method on your file and save it",
        description="Tune and train any of the methods on your file, for `reproduce predict`.",
        epilog="example: reproduce fit train.csv --target diagnosis --out my.model",
    )
    add_file(parser, training=True)
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="file to write")
    parser.add_argument(
        "--method",
        default="MKLClassifier",
        metavar="NAME",
        help="MKLClassifier (the default), LMMK, LMMK+SVM, LMKL-Net, or a baseline such as SVM-ave",
    )
    parser.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="fix a parameter of the method",
    )
    parser.add_argument(
        "--kernels",
        choices=("columns", "rbf"),
        help="one kernel a column, or a lazy stack of ten on all columns (default for LMKL-Net)",
    )
    add_training_options(parser, max_rows="all")
    parser.set_defaults(handler=_fit)


def _fit(options: argparse.Namespace) -> None:
    import_libraries()
    from reproduce.apply import fit_model, save_model
    from reproduce.apply.outputs import check_output
    from reproduce.apply.training import Recipe, method_name
    from reproduce.core.parameters import parse_value

    check_output(options.out, *training_files(options))
    method = Recipe(method_name(options.method), options.max_kernels).method  # before reading
    params = {name: parse_value(value) for name, value in options.parameters}
    shared = training_options(options)
    with reading(options) as samples:
        with ending_at_once() if method in _IN_LAPACK else nullcontext():
            model = fit_model(samples, method, params, kernels=options.kernels, **shared)
        save_model(model, options.out)
    print(
        f"Trained {method} on {model.n_train:,} samples in "
        f"{len(model.estimator.classes_)} classes, and saved it as {options.out}."
    )
    if n_held := len(getattr(model.estimator, "held_out_", ())):
        metric = "Balanced accuracy" if model.estimator.class_weight == "balanced" else "Accuracy"
        print(f"{metric} on {n_held:,} held-out samples: {model.estimator.held_out_score_:.1%}.")
    if kept := [[name, f"{weight:.3f}"] for name, weight in model.weights().items() if weight]:
        print(columns([["name", "weight"], *kept[:_MOST_LISTED]]))
    if rest := len(kept[_MOST_LISTED:]):
        print(f"  and {rest:,} with less weight")
