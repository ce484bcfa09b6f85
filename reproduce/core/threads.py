"""Capping the threads of the numerical libraries in a process that is yet to start."""

import os

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


def thread_limits(threads: int) -> dict[str, str]:
    """Variables that cap the numerical libraries' threads. A lower cap of the user's stands."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        threads = min(threads, int(asked))
    return dict.fromkeys(_THREAD_VARIABLES, str(max(threads, 1)))
