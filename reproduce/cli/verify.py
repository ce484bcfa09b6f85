"""``reproduce verify``."""

import argparse
from collections import Counter
from pathlib import Path


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "verify",
        help="recompute a sample of the records",
        description="Recompute a seeded sample of the committed records from the data, and fail "
        "if one differs. Nothing is stored.",
    )
    parser.add_argument(
        "notebooks", nargs="*", metavar="NOTEBOOK", help="sample these only (default: all)"
    )
    parser.add_argument(
        "--budget",
        type=float,
        default=60,
        metavar="SECONDS",
        help="time to spend (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the sample (default: %(default)s)")
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="POINTS",
        help="allowed difference in accuracy (default: a looser one for networks, as printed)",
    )
    parser.add_argument(
        "--results-dir", type=Path, metavar="DIR", help="check this folder's records instead"
    )
    parser.set_defaults(handler=_verify)


def _verify(options: argparse.Namespace) -> int:
    from reproduce.batch import verify
    from reproduce.core.errors import InputError
    from reproduce.core.files import committed_results, data_folder
    from reproduce.core.text import count
    from reproduce.core.validation import check_number
    from reproduce.runs import matching
    from reproduce.runs.runner import describe

    check_number("--budget", options.budget, 0, above=True)
    if options.tolerance is not None:
        check_number("--tolerance", options.tolerance, 0)
    if options.results_dir and not options.results_dir.is_dir():
        raise InputError(f"There is no folder {options.results_dir}.")
    folder = options.results_dir or committed_results()
    records, left_out = verify.candidates(folder, options.notebooks, options.budget)
    if not options.results_dir and not verify.has_data():
        print(
            f"Verification skipped: there is no data in {data_folder()}. Set REPRODUCE_DATA, or "
            "see `reproduce data list`."
        )
        return 0
    if left_out:
        print("Left out: " + ", ".join(f"{n} {reason}" for reason, n in left_out.items()) + ".")
    tally, pages = Counter[str](), set()
    order = verify.sample_order(records, options.seed, options.budget)
    for check in verify.verify(order, folder, options.budget, options.tolerance):
        state = "no time" if check.differences is None else "DIFFERS" if check.differences else "ok"
        tally[state] += 1
        if check.differences is not None:
            pages.add(check.run.experiment)
        print(f"{state:8}{describe(check.run)}", flush=True)
        for difference in check.differences or ():
            print(f"        {check.path}: {difference}")
    checked = tally["ok"] + tally["DIFFERS"]
    if not checked:
        print(f"Verification skipped: no record in {folder} can be recomputed here in the budget.")
        return 0
    tolerance = (
        f"{matching.TOLERANCE:g} points of accuracy, and for networks and LMKL "
        f"{matching.NETWORK_SPREADS} standard deviations over seeds, but at least "
        f"{matching.NETWORK_TOLERANCE:g} point and {matching.NETWORK_SAMPLES} test samples"
        if options.tolerance is None
        else f"{options.tolerance:g} points of accuracy"
    )
    print(
        f"Recomputed {checked} of {len(records) + left_out.total()} records, from "
        f"{count(len(pages), 'page')} (seed {options.seed}): {tally['ok']} agree, "
        f"{tally['DIFFERS']} differ. Tolerance: {tolerance}."
    )
    return int(tally["DIFFERS"] > 0)
