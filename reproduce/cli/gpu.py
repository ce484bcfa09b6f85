"""``reproduce gpu``. It runs from a plain checkout, without most of the package's dependencies."""

import argparse
import time
from contextlib import ExitStack
from pathlib import Path


def _minutes(text: str) -> float:
    if not 0 < float(text) <= 10**4:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most 10000; got {text}")
    return float(text)


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "gpu",
        help="test a GPU, and compute the records that are missing from it",
        description="Run the device tests, and then LMKL-Net's runs that have no GPU record, the "
        "most valuable first. Repeat the command to go on where it stopped.",
    )
    add = parser.add_argument
    add("--minutes", type=_minutes, default=30.0, help="stop within this time (default: 30)")
    add("--jobs", type=int, default=1, metavar="N", help="runs that share the device (default: 1)")
    add("--archive", type=Path, metavar="FILE", help="also put the device's records in this zip")
    add("--results-dir", default="", metavar="DIR", help="where records go (default: reruns)")
    add("--device", choices=("cuda", "mps", "cpu"), default="cuda", help="default: cuda")
    add("--smoke", action="store_true", help="rehearse on tiny problems, which need no data")
    add("--skip-tests", action="store_true", help="leave out the device tests")
    add("--dry-run", action="store_true", help="list the missing runs in order; needs no GPU")
    parser.set_defaults(handler=_gpu)


def _gpu(options: argparse.Namespace) -> int:
    deadline = time.time() + 60 * options.minutes

    from reproduce.batch.gpu import check_device, missing_runs, write_archive
    from reproduce.core.files import data_folder
    from reproduce.runs.deadline import TimedWorker, compute_in_time
    from reproduce.runs.planning import results_folder
    from reproduce.runs.runner import describe
    from reproduce.runs.workers import count_workers

    n_workers = count_workers(options.jobs)
    folder = results_folder(options.results_dir, "smoke" if options.smoke else "paper", False)
    runs, absent = missing_runs(options.device, folder, options.smoke)
    if absent:
        print(f"Left out, since {data_folder()} lacks them: {', '.join(absent)}.")
    print(f"{len(runs)} runs have no record from {options.device}.", flush=True)
    if options.dry_run:
        print(*map(describe, runs), sep="\n")
        return 0

    def update_archive() -> None:
        if options.archive:
            write_archive(options.archive, folder, options.device)

    folder.mkdir(parents=True, exist_ok=True)
    update_archive()  # a path that cannot be written must show before the work
    with ExitStack() as stack:
        workers = [stack.enter_context(TimedWorker(deadline, n_workers)) for _ in range(n_workers)]
        if not options.skip_tests:
            check_device(workers[0], options.device)
        return compute_in_time(runs, folder, workers, update_archive)
