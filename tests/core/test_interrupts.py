import signal
import threading

import pytest

from reproduce.core.interrupts import interruptible


def test_results_and_errors_come_back():
    assert interruptible(lambda: 7) == 7
    with pytest.raises(ZeroDivisionError):
        interruptible(lambda: 1 / 0)


def test_ctrl_c_does_not_wait_for_the_call(request):
    # Importing dask-jobqueue replaces Python's handler, and a background job has none.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    release, finished = threading.Event(), threading.Event()

    def call():
        signal.raise_signal(signal.SIGINT)
        release.wait(30)
        finished.set()

    with pytest.raises(KeyboardInterrupt):
        interruptible(call)
    assert not finished.is_set()
    release.set()
