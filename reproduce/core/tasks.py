"""Long work in short slices and in threads, so that Ctrl-C stops all of it."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from threading import Event
from typing import Any

from joblib import Parallel, delayed

_OPERATIONS = 2e8  # in one slice: a fraction of a second
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def check_interrupt() -> None:
    """End a task of :func:`in_threads` whose caller has stopped waiting for it."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise KeyboardInterrupt


def slices(n_items: int, cost: float) -> Iterator[tuple[int, int]]:
    """Cut a compiled loop over items of ``cost`` operations into short (start, stop) runs.

    Python handles a signal only between compiled calls.
    """
    step = max(int(_OPERATIONS / max(cost, 1)), 1)
    for start in range(0, n_items, step):
        check_interrupt()
        yield start, min(start + step, n_items)


def in_threads(task: Callable[[Any], Any], items: Iterable[Any], n_jobs: int | None) -> list[Any]:
    """``task(item)`` for each item. After Ctrl-C or an error, the other threads stop too."""
    abandoned = _abandoned.get() or Event()

    def run(item: Any) -> Any:
        token = _abandoned.set(abandoned)
        try:
            return task(item)
        finally:
            _abandoned.reset(token)

    try:
        return Parallel(n_jobs, require="sharedmem")(map(delayed(run), items))
    except BaseException:
        abandoned.set()
        raise
