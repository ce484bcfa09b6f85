import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from reproduce.cli import main
from reproduce.experiments import run_study

dask = pytest.importorskip("dask")
pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def start_scheduler(toy, folder):
    file = folder / "scheduler.json"
    process = toy.start("dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file)
    toy.wait_for(lambda: file.exists() and file.read_text().endswith("}"))
    return process, json.loads(file.read_text())["address"]


def start_worker(toy, address, home):
    """A worker with data, cache and results folders of its own, all empty."""
    folders = {f"REPRODUCE_{name}": str(home / name) for name in ("DATA", "CACHE", "RESULTS")}
    options = ("--no-nanny", "--nthreads", 1, "--local-directory", home / "dask")
    return toy.start("dask", "worker", address, *LOOPBACK, *options, **folders)


def test_a_cluster_gives_the_serial_records_though_a_worker_dies(toy, no_kernel, tmp_path, capsys):
    toy.write_data()
    scheduler, address = start_scheduler(toy, tmp_path)
    workers = [start_worker(toy, address, tmp_path / name) for name in ("one", "two")]
    toy.wait_for(lambda: (toy.folder / "output").read_text().count("Registered to") == 2)
    command = ["run", toy.notebook, "-p", "rerun", "all", "-p", "repeats", "4"]
    command += ["--scheduler", address]

    def kill_once_held(find_victim):
        held = toy.wait_for(lambda: [s for s in toy.starts()[seen:] if s[1] == "median-1"])
        victim = find_victim(int(held[0][2]))
        victim.kill()
        victim.wait()
        toy.release("hold-median-1")

    with ThreadPoolExecutor(1) as pool:
        seen = 0
        toy.tell("hold-median-1")
        killer = pool.submit(kill_once_held, {worker.pid: worker for worker in workers}.get)
        assert main(command) == 0
        killer.result()
        assert {int(start[2]) for start in toy.starts()} == {worker.pid for worker in workers}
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


def test_an_absent_scheduler_is_named(toy, capsys):
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert main(["run", toy.notebook, "--scheduler", address]) == 1
    assert f"No Dask scheduler answers at {address}" in capsys.readouterr().err
