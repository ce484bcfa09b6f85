import os
import runpy
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import nbformat
import numpy as np
import psutil
import pytest

from reproduce.batch import jobs as batch
from reproduce.core.files import data_folder, rerun_folder
from reproduce.runs.records import read_records

PLUGIN = Path(__file__).with_name("plugin")
COSTS = ("seconds", "cpu_seconds", "peak_memory_mb", "versions", "revision", "date")
PARAMETERS = """scale = "book"
datasets = ""
methods = ""
repeats = None
n_jobs = 1
device = "cpu"
results_dir = ""
rerun = "none"
"""
BODY = """from reproduce.experiments import run_study
results = run_study("toy", scale=scale, datasets=datasets, methods=methods, repeats=repeats,
                    n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun)
print("computed", results.n_computed, "shown", len(results.frame))
"""


class Toy:
    """Controls and observes the toy experiment and the processes that a test starts."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.notebook = self.write_notebook("toy", PARAMETERS, BODY)
        (folder / "log").touch()

    def write_notebook(self, name, parameters, body):
        cell = nbformat.v4.new_code_cell
        cells = [cell(parameters, metadata={"tags": ["parameters"]}), cell(body)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), self.folder / f"{name}.ipynb")
        return str(self.folder / f"{name}.ipynb")

    def write_data(self, seed=0):
        """A few random series in AUSLAN's format, as the data folder's copy of that set."""
        path = data_folder() / "timeseries" / "auslan.tar.xz"
        path.parent.mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng(seed)
        with zipfile.ZipFile(path, "w") as archive:
            for take in range(20):
                values = " ".join(map(str, rng.normal(take % 2, 3, 22)))
                archive.writestr(f"day/sign{take % 2}-{take}.tsd", values)

    def tell(self, order):
        (self.folder / order).touch()

    def release(self, order):
        (self.folder / order).unlink()

    def starts(self):
        """(dataset, run, process, threads) for each start of a run."""
        return [line.split() for line in (self.folder / "log").read_text().splitlines()]

    def values(self, folder=None):
        """The records, without what depends on the moment and the process."""
        records = read_records(folder or rerun_folder())
        return [{k: v for k, v in record.items() if k not in COSTS} for record in records]

    def start(self, *arguments, **variables):
        command = [sys.executable, "-m", *map(str, arguments)]
        with (self.folder / "output").open("a") as output:
            process = psutil.Popen(
                command, env=os.environ | variables, stdout=output, stderr=subprocess.STDOUT
            )
        self.processes.append(process)
        return process

    def wait_for(self, condition):
        deadline = time.monotonic() + 90
        while not (value := condition()):
            assert time.monotonic() < deadline, (self.folder / "output").read_text()
            time.sleep(0.02)
        return value


@pytest.fixture
def toy(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("toy")
    monkeypatch.setenv("TOY_CONTROL", str(folder))
    monkeypatch.setenv("PYTHONPATH", str(PLUGIN), prepend=os.pathsep)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    runpy.run_path(str(PLUGIN / "sitecustomize.py"))
    toy = Toy(folder)
    yield toy
    for process in toy.processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()


@pytest.fixture
def no_kernel(monkeypatch):
    """Leaves out the execution of the notebooks, for tests about the runs."""
    monkeypatch.setattr(batch, "execute_notebook", lambda *arguments: None)
