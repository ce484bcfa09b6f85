"""Ctrl-C during a long call into compiled code."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")

_POLL_SECONDS = 0.2  # on Windows, a wait with no limit ignores Ctrl-C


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
