import json
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from reproduce.batch import stalls
from reproduce.cli import main
from reproduce.core.files import book_root
from reproduce.experiments import run_study

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def start_scheduler(toy, folder):
    file = folder / "scheduler.json"
    process = toy.start("dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file)
    toy.wait_for(lambda: file.exists() and file.read_text().endswith("}"))
    return process, json.loads(file.read_text())["address"]


@pytest.fixture
def start_worker(toy, tmp_path):
    """Starts a worker under its nanny, with empty data, cache and results folders of its own."""
    nannies = []

    def start(address, name, *options, **variables):
        home = tmp_path / name
        variables |= {
            f"REPRODUCE_{kind}": str(home / kind) for kind in ("DATA", "CACHE", "RESULTS")
        }
        options = ("--nthreads", 1, "--memory-limit", 0, "--local-directory", home, *options)
        nannies.append(toy.start("dask", "worker", address, *LOOPBACK, *options, **variables))
        return nannies[-1]

    yield start
    for nanny in nannies:
        kill_with_children(nanny)


def kill_with_children(parent):
    with suppress(psutil.NoSuchProcess):
        for process in [parent, *parent.children(recursive=True)]:
            process.kill()


def test_a_cluster_gives_the_serial_records_though_a_worker_dies(
    toy, start_worker, no_kernel, tmp_path, capsys
):
    toy.write_data()
    scheduler, address = start_scheduler(toy, tmp_path)
    for name in ("one", "two"):
        start_worker(address, name)
    toy.wait_for(lambda: (toy.folder / "output").read_text().count("Registered to") == 2)
    command = ["run", toy.notebook, "-p", "rerun", "all", "-p", "repeats", "4"]
    command += ["--scheduler", address]

    def kill_once_held(find_victim):
        try:
            held = toy.wait_for(lambda: [s for s in toy.starts()[seen:] if s[1] == "median-1"])
            victim = find_victim(psutil.Process(int(held[0][2])))
            kill_with_children(victim)
            victim.wait()
        finally:  # or a failure here would leave the batch waiting
            toy.release("hold-median-1")

    with ThreadPoolExecutor(1) as pool:
        seen = 0
        toy.tell("hold-median-1")
        killer = pool.submit(kill_once_held, psutil.Process.parent)
        assert main(command) == 0
        killer.result()
        assert len({start[2] for start in toy.starts()}) == 2
        assert len(toy.starts()) > 16
        run_study("toy", rerun="all", repeats=4, results_dir=tmp_path / "serial")
        assert len(toy.values()) == 16 and toy.values() == toy.values(tmp_path / "serial")
        assert not list(tmp_path.glob("*/RESULTS"))

        seen = len(toy.starts())
        toy.tell("hold-median-1")
        killer = pool.submit(kill_once_held, lambda _: scheduler)
        with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
            assert main(command) == 1
        killer.result()
        assert "The scheduler is gone" in capsys.readouterr().err


def test_a_cluster_that_cannot_work_is_reported_and_waited_for(
    toy, start_worker, no_kernel, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(stalls, "_CHECK_SECONDS", 0.5)
    # Dask would move some of a paused worker's runs itself, but never the last.
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__WORK_STEALING", "False")
    _, address = start_scheduler(toy, tmp_path)
    command = ["run", toy.notebook, "-p", "rerun", "missing", "-p", "datasets", "wine"]
    command += ["-p", "repeats", "3", "--scheduler", address]
    monkeypatch.setenv("REPRODUCE_WAIT_MINUTES", "0.01")
    assert main(command) == 1
    err = capsys.readouterr().err
    assert f"no worker. Start one with `dask worker {address}`. The batch waits for 0.01 m" in err
    assert "reproduce: The cluster has no worker, and the batch has waited for 0.01 minutes" in err

    # It pauses at 200 MB: above what it starts with, and below what a run leaves behind.
    early = {"DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE": "0.05"}
    start_worker(address, "small", "--memory-limit", "4GB", **early)
    toy.wait_for(lambda: "Registered to" in (toy.folder / "output").read_text())
    monkeypatch.setenv("REPRODUCE_WAIT_MINUTES", "2")
    with ThreadPoolExecutor(1) as pool:
        batch, said = pool.submit(main, command), []
        toy.wait_for(lambda: said.append(capsys.readouterr().err) or "Every" in "".join(said))
        large = start_worker(address, "large", "--nthreads", 2)
        assert batch.result(timeout=120) == 0 and len(toy.values()) == 6
    assert re.search(r"paused the worker \S+, which holds 0\.\d GB of its 4\.0 GB", "".join(said))
    assert toy.starts()[-1][3] == "1"  # the nanny's OMP_NUM_THREADS
    with distributed.Client(address) as client:
        assert client.submit(eval, "__import__('torch').get_num_threads()").result() == 2

    kill_with_children(large)
    monkeypatch.setenv("REPRODUCE_WAIT_MINUTES", "0.01")
    assert main([*command, "-p", "methods", "mean", "-p", "scale", "paper"]) == 1
    assert re.search("reproduce: Every worker is paused .* --memory-limit", capsys.readouterr().err)


@pytest.mark.parametrize("minutes", ["soon", "-1", "nan"])
def test_a_wait_that_is_no_number_of_minutes_is_refused(monkeypatch, minutes):
    monkeypatch.setenv("REPRODUCE_WAIT_MINUTES", minutes)
    with pytest.raises(ValueError, match="REPRODUCE_WAIT_MINUTES"):
        stalls.wait_minutes()


#: Stand-ins for SLURM's commands, and for a batch that ends one job and then needs another.
COMMANDS = {
    "sbatch": """
import subprocess, sys
script = open(sys.argv[1]).read()
quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
job = subprocess.Popen(["bash", "-c", script], start_new_session=True, **quiet)
print("Submitted batch job", job.pid)
print(job.pid, file=open("jobs", "a"))
""",
    "scancel": """
import contextlib, os, sys
with contextlib.suppress(ProcessLookupError):
    os.killpg(int(sys.argv[1]), 9)
""",
    "reproduce": """
import os, sys, time
from distributed import Client
with Client(sys.argv[-1]) as client:
    client.wait_for_workers(1, timeout=60)
    os.killpg(int(open("jobs").readline()), 9)
    while client.nthreads():
        time.sleep(0.02)
    client.wait_for_workers(1, timeout=60)
""",
}


@pytest.mark.skipif(sys.platform != "linux", reason="SLURM runs on Linux")
def test_the_slurm_script_replaces_a_job_that_has_ended(tmp_path, monkeypatch):
    pytest.importorskip("dask_jobqueue")
    for name, code in COMMANDS.items():
        (tmp_path / name).write_text(f"#!{sys.executable}{code}")
        (tmp_path / name).chmod(0o755)
    page = (book_root() / "book/gpu.md").read_text("utf-8")
    script = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    for printed, here in {"ib0": "lo", "jobs=32": "jobs=1", "sleep(30)": "sleep(0.2)"}.items():
        assert printed in script
        script = script.replace(printed, here)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT", "0.5s")
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=200)
    assert len((tmp_path / "jobs").read_text().split()) == 2


def test_an_absent_scheduler_is_named(toy, capsys):
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert main(["run", toy.notebook, "--scheduler", address]) == 1
    assert f"No Dask scheduler answers at {address}" in capsys.readouterr().err
