"""Long work that Ctrl-C can stop, in compiled code and in threads."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextvars import ContextVar
from typing import Any, TypeVar

from joblib import Parallel, delayed

T = TypeVar("T")

_POLL_SECONDS = 0.2  # on Windows, a wait with no limit ignores Ctrl-C
_OPERATIONS = 2e8  # in one slice: a fraction of a second
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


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
    abandoned = _abandoned.get() or threading.Event()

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


def interruptible(call: Callable[[], T]) -> T:
    """The result of a call that releases the GIL, made so that Ctrl-C need not wait for it.

    Python handles signals between instructions of its main thread, so another makes the call.
    If abandoned, that thread runs on until the call returns or the process ends.
    """
    if threading.current_thread() is not threading.main_thread():
        return call()
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([future], _POLL_SECONDS).done:
        pass
    return future.result()
