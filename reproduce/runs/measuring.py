"""What work costs: its time and its memory, in this process or in a fresh one."""

import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from reproduce.core.threads import thread_limits
from reproduce.runs.provenance import LOADED_ELSEWHERE

T = TypeVar("T")


def peak_memory(reset: bool = False) -> float:
    """The most that this process has held in main memory, in MB. Only Linux can ``reset`` it.

    This is the system's own high-water mark, so it misses no brief peak and costs no time.
    """
    if sys.platform == "linux":
        # getrusage would not do: there a process inherits the peak of its parent.
        with suppress(OSError):
            if reset:
                Path("/proc/self/clear_refs").write_text("5")
        if found := re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
            return int(found[1]) * 1024 / 1e6
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset / 1e6
    import resource

    per_megabyte = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / per_megabyte


@contextmanager
def costs() -> Iterator[dict[str, Any]]:
    """Yield a dictionary that is filled with the block's time and the process's peak memory."""
    measured: dict[str, Any] = {}
    peak_memory(reset=True)
    wall, cpu = time.perf_counter(), time.process_time()
    yield measured
    measured["seconds"] = round(time.perf_counter() - wall, 4)
    measured["cpu_seconds"] = round(time.process_time() - cpu, 4)
    measured["peak_memory_mb"] = round(peak_memory())


def best_time(
    work: Callable[[], Any],
    tries: int = 5,
    patience: float = 3.0,
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[float, Any]:
    """The best time of up to ``tries`` calls, with no new call after ``patience`` seconds."""
    times: list[float] = []
    while len(times) < tries and sum(times) < patience:
        start = clock()
        result = work()
        times.append(clock() - start)
    return min(times), result


def in_fresh_process(function: Callable[..., T], *arguments: Any, threads: int | None = None) -> T:
    """``function(*arguments)`` in a new interpreter, whose time and memory are the call's alone.

    The function must be importable. ``threads`` caps the numerical libraries. The process ends
    with this one, even if this one is killed.
    """
    package_home = str(Path(__file__).parents[2])
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), package_home]))
    environment = os.environ | (thread_limits(threads) if threads else {}) | {"PYTHONPATH": path}
    listen, keep_alive = os.pipe()
    with tempfile.TemporaryDirectory() as folder, os.fdopen(listen), os.fdopen(keep_alive, "w"):
        call = Path(folder, "call")
        call.write_bytes(pickle.dumps((function, arguments)))
        command = [sys.executable, "-m", __name__, str(call)]
        done = subprocess.run(command, stdin=listen, capture_output=True, env=environment)
        if not done.returncode:
            value, modules = pickle.loads(call.read_bytes())
            LOADED_ELSEWHERE.update(modules)
            return value
    last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    raise ChildProcessError(
        f"The measuring process ended with status {done.returncode}: "
        f"{last_words or 'most likely for lack of memory'}"
    )


def _serve(call: Path) -> None:
    """Replace the pickled call by its value, and the names of the modules that it loaded."""

    def end_with_parent() -> None:
        os.read(0, 1)  # returns when the parent's end of the pipe closes
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=end_with_parent, daemon=True).start()
    function, arguments = pickle.loads(call.read_bytes())
    call.write_bytes(pickle.dumps((function(*arguments), [*sys.modules])))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
