"""Which records a GPU should compute, in which order, and the archive that carries them away."""

import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

from reproduce.benchmarks.networks import ANCHORED, GATELESS, HIDDEN, NET
from reproduce.core.errors import MissingDataError
from reproduce.core.files import committed_results, replacing
from reproduce.runs.deadline import TimedWorker
from reproduce.runs.experiment import get_experiment, is_benchmark
from reproduce.runs.planning import DEVICES, plan_study
from reproduce.runs.records import Run, read_records


@dataclass(frozen=True)
class Stage:
    """The runs of a page that use the device, at one scale. What is left empty is not narrowed."""

    experiment: str
    scale: str = "paper"
    methods: tuple[str, ...] = ()
    dataset: str = ""
    repeats: int | None = None


def _tables(*methods: str, repeats: int | None = None) -> list[Stage]:
    tables = "lmklnet_multiclass", "lmklnet_binary"
    return [Stage(table, methods=methods, repeats=repeats) for table in tables]


#: The most valuable first.
STAGES = (
    Stage("lmklnet_timing", dataset="aloi"),
    *_tables(NET, GATELESS, ANCHORED, repeats=1),
    Stage("lmklnet_gates", "book"),
    Stage("lmklnet_multiclass", "book"),
    Stage("lmklnet_timing", "book"),
    *_tables(NET),
    *_tables(GATELESS),
    *_tables(HIDDEN, ANCHORED),
    Stage("lmklnet_curves"),
    Stage("lmklnet_gates"),
)


def missing_runs(device: str, folder: Path, smoke: bool) -> tuple[list[Run], list[str]]:
    """The runs that neither the book nor ``folder`` has from the device, and the absent sets.

    An accuracy that the book has from another device is worth least, and goes last.
    """
    runs: list[Run] = []
    absent: list[str] = []
    for stage in STAGES:
        if smoke and stage.dataset:
            continue
        spec, scale = get_experiment(stage.experiment), "smoke" if smoke else stage.scale
        try:
            study = plan_study(
                stage.experiment,
                scale=scale,
                datasets=stage.dataset,
                methods=",".join(stage.methods),
                repeats=stage.repeats,
                device=device,
                results_dir=folder,
                rerun="missing",
            )
        except MissingDataError:
            absent += [stage.dataset or run.dataset for run in spec.plan(scale, None)]
            continue
        absent += study.absent
        runs += filter(spec.uses_device, study.pending)

    def known(run: Run) -> bool:
        paths = (replace(run, device=other).path(committed_results()) for other in DEVICES)
        return not is_benchmark(run) and any(path.exists() for path in paths)

    return sorted(dict.fromkeys(runs), key=known), list(dict.fromkeys(absent))


def _device_tests(device: str) -> bool:
    from reproduce.lmklnet.selftest import run_device_tests  # only the worker loads torch

    return run_device_tests(device)


def check_device(worker: TimedWorker, device: str) -> None:
    """Run the device tests, and raise unless those that results depend on pass."""
    outcome = worker.call(_device_tests, device)
    if isinstance(outcome, Exception):
        raise outcome
    if not outcome:
        raise ChildProcessError(
            "A device test failed, so nothing was computed. --skip-tests goes on regardless."
        )


def write_archive(path: Path, folder: Path, device: str) -> None:
    """Zip the device's records under their paths in ``folder``."""
    runs = [Run.of(record) for record in read_records(folder) if record["device"] == device]
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for run in runs:
            archive.write(run.path(folder), run.path(Path()))
