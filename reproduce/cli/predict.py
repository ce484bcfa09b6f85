"""``reproduce predict``."""

import argparse
import sys
from pathlib import Path

from reproduce.cli.userfiles import add_file, import_libraries, reading


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "predict",
        help="apply a saved model to your file",
        description="Print each sample's class as CSV, with probabilities if the method has them.",
        epilog="example: reproduce predict my.model new.csv --out predictions.csv",
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from `reproduce fit`")
    add_file(parser, training=False)
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="write the CSV here")
    parser.set_defaults(handler=_predict)


def _predict(options: argparse.Namespace) -> None:
    import_libraries()
    from reproduce.apply import load_model
    from reproduce.apply.outputs import check_output, predictions_csv
    from reproduce.core.files import write_text

    check_output(options.out, options.model, *options.file)
    model = load_model(options.model, options.max_memory)
    with reading(options, model.schema) as samples:
        predictions = model.predict(samples)
    if options.out:
        write_text(options.out, predictions_csv(predictions))
    else:
        sys.stdout.buffer.write(predictions_csv(predictions).encode())
