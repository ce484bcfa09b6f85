"""What a record says about the code and the machine that made it."""

import os
import platform
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from reproduce.core.files import checkout

_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "numba": "numba",
    "torch": "torch",
    "cvxpy": "cvxpy",
    "tslearn": "tslearn",
    "himalaya": "himalaya",
    "MKLpy": "MKLpy",
    "cv2": "opencv-python-headless",
    "skimage": "scikit-image",
    "transformers": "transformers",
}


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout


@cache
def revision() -> str:
    """The commit, with ``+changes`` if a loaded module differs from it; else the version."""
    root = checkout()
    if root is not None and (root / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            loaded = [
                file
                for name, module in list(sys.modules.items())
                if name.startswith("reproduce.") and (file := getattr(module, "__file__", None))
            ]
            changed = _git(root, "status", "--porcelain", "--", *loaded)
            commit = _git(root, "rev-parse", "--short=12", "HEAD").strip()
            return commit + ("+changes" if changed else "")
    try:
        return metadata.version("reproduce")
    except metadata.PackageNotFoundError:
        return "unknown"


def library_versions() -> dict[str, str]:
    """Versions of Python and of the numerical libraries that are loaded."""
    versions = {"python": platform.python_version()}
    for name, package in _LIBRARIES.items():
        if (module := sys.modules.get(name)) is not None:
            try:
                versions[package] = metadata.version(package)
            except metadata.PackageNotFoundError:  # installed under another name, as by conda
                versions[package] = str(getattr(module, "__version__", "unknown"))
    return versions


@cache
def processor() -> str:
    """The CPU's name and number of cores."""
    name = platform.processor() or platform.machine()
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            name = found[1]
    return f"{name}, {os.cpu_count()} cores"


@dataclass
class Usage:
    """A process's largest resident size, and its CPU time when it was last seen."""

    peak_memory_mb: int = 0
    cpu_seconds: float = 0.0


@contextmanager
def sampled(pid: int) -> Iterator[Usage]:
    """Look at a process 50 times a second while the block runs, and once more at its end."""
    import psutil  # not at the top: the GPU timings run without it

    process, usage, done = psutil.Process(pid), Usage(), threading.Event()

    def look() -> None:
        with suppress(psutil.Error):  # it may have ended
            usage.peak_memory_mb = max(usage.peak_memory_mb, round(process.memory_info().rss / 1e6))
            usage.cpu_seconds = max(usage.cpu_seconds, sum(process.cpu_times()[:2]))

    def watch() -> None:
        while not done.wait(0.02):
            look()

    look()
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield usage
    finally:
        done.set()
        watcher.join()
        look()


@contextmanager
def costs() -> Iterator[dict[str, Any]]:
    """Yield a dictionary that is filled with the block's time and the process's peak memory."""
    measured: dict[str, Any] = {}
    with sampled(os.getpid()) as usage:
        wall, cpu = time.perf_counter(), time.process_time()
        yield measured
        measured["seconds"] = round(time.perf_counter() - wall, 4)
        measured["cpu_seconds"] = round(time.process_time() - cpu, 4)
    measured["peak_memory_mb"] = usage.peak_memory_mb


def best_time(work: Callable[[], Any], tries: int = 5, patience: float = 3.0) -> tuple[float, Any]:
    """The best time of up to ``tries`` calls, with no new call after ``patience`` seconds."""
    times: list[float] = []
    while len(times) < tries and sum(times) < patience:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result
