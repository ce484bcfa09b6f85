"""Which records a GPU should compute, in which order, and the archive that carries them away."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

from reproduce.benchmarks.networks import ANCHORED, GATELESS, HIDDEN, NET
from reproduce.core.errors import MissingDataError
from reproduce.core.files import replacing
from reproduce.runs.deadline import TimedWorker
from reproduce.runs.experiment import get_experiment
from reproduce.runs.planning import plan_study
from reproduce.runs.records import Run, read_records


@dataclass(frozen=True)
class Stage:
    """The runs of a page that use the device, at one scale; all its methods and sets if empty."""

    experiment: str
    scale: str = "paper"
    methods: tuple[str, ...] = ()
    dataset: str = ""


_TABLES = ("lmklnet_binary", "lmklnet_multiclass")

#: The most valuable first.
STAGES = (
    Stage("lmklnet_timing", "book"),
    Stage("lmklnet_timing", dataset="aloi"),
    *(Stage(table, methods=(NET,)) for table in _TABLES),
    *(Stage(table, methods=(GATELESS, HIDDEN, ANCHORED)) for table in _TABLES),
    Stage("lmklnet_curves"),
    Stage("lmklnet_gates"),
)


def missing_runs(device: str, folder: Path, smoke: bool) -> tuple[list[Run], list[str]]:
    """The runs that neither the book nor ``folder`` has a record of, and the sets that are absent.

    Within a stage, the runs on one set are adjacent, so that it is read once.
    """
    runs: list[Run] = []
    absent: list[str] = []
    for stage in STAGES:
        if smoke and stage.dataset:
            continue
        spec, scale = get_experiment(stage.experiment), "smoke" if smoke else stage.scale
        sets = list(dict.fromkeys(run.dataset for run in spec.plan(scale, None)))
        try:
            study = plan_study(
                stage.experiment,
                scale=scale,
                datasets=stage.dataset,
                methods=",".join(stage.methods),
                device=device,
                results_dir=folder,
                rerun="missing",
            )
        except MissingDataError:
            absent += [stage.dataset] if stage.dataset else sets
            continue
        absent += study.absent
        pending = list(filter(spec.uses_device, study.pending))
        runs += [run for dataset in sets for run in pending if run.dataset == dataset]
    return runs, list(dict.fromkeys(absent))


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


def write_archive(path: Path, folder: Path, device: str) -> int:
    """Zip the device's records under their paths in ``folder``, and return their number."""
    runs = [Run.of(record) for record in read_records(folder) if record["device"] == device]
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for run in runs:
            archive.write(run.path(folder), run.path(Path()))
    return len(runs)
