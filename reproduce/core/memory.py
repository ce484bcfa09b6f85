"""The limit on the memory that a job may need."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

from reproduce.core.errors import InputError
from reproduce.core.validation import check_number

DEFAULT_GB = 4.0
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit(max_memory: float | None) -> float:
    """Bytes: ``max_memory`` GB, else 4 GB or three quarters of what this process can have."""
    if max_memory is not None:
        check_number("--max-memory", max_memory, 0, above=True)
        return max_memory * 1e9
    return min(DEFAULT_GB * 1e9, 0.75 * _room())


def _room() -> float:
    """The bytes that the machine, its container and ``ulimit`` allow this process."""
    room = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            room.append(int(Path(path).read_text()))
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                room.append(max(cap - taken, 0))
    return min(room)


def size_text(n_bytes: float) -> str:
    """A size in MB or GB."""
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.3g} MB"


def check_memory(needed: float, max_memory: float | None, job: str, way_out: str) -> None:
    """Refuse a job that needs more bytes than the limit."""
    limit = memory_limit(max_memory)
    if needed > limit:
        higher = ", or raise the limit with --max-memory GB"
        if max(needed, 1.5 * limit) > _room():
            higher = ", or run it where more memory is allowed"
        raise InputError(
            f"{job} needs about {size_text(needed)} of memory, and the limit is "
            f"{size_text(limit)}. {way_out}{higher}."
        )
