"""Executing many pages in few kernels, since starting one costs more than most pages do."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4

from reproduce.batch.notebook import this_interpreter

Execute = Callable[[NotebookNode, Path], None]

_FRESH_START = """\
import os, sys
os.chdir({folder!r})
if "matplotlib.pyplot" in sys.modules:
    sys.modules["matplotlib.pyplot"].close("all")
    sys.modules["matplotlib"].rcdefaults()
    sys.modules["matplotlib"].interactive(True)
%reset -f
"""


@contextmanager
def shared_kernel(environment: dict[str, str], timeout: int) -> Iterator[Execute]:
    """Yield ``execute(notebook, folder)``, which runs a notebook there and fills in its outputs.

    A notebook inherits the imported modules of those before it, but no name, figure or style.
    ``timeout`` is in seconds for each cell.
    """
    client = NotebookClient(
        v4.new_notebook(),
        kernel_name="python3",
        kernel_manager_class=this_interpreter(environment),
        timeout=timeout,
        startup_timeout=timeout,
        iopub_timeout=timeout,  # by default, a busy machine can lose a cell's output
        raise_on_iopub_timeout=True,
        record_timing=False,
    )

    def execute(notebook: NotebookNode, folder: Path) -> None:
        start = v4.new_code_cell(_FRESH_START.format(folder=str(folder)))
        for client.nb in (v4.new_notebook(cells=[start]), notebook):
            client.reset_execution_trackers()
            for index, cell in enumerate(client.nb.cells):
                client.execute_cell(cell, index, client.code_cells_executed + 1)
        notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}

    with client.setup_kernel():
        yield execute


def execute_pages(
    pages: Mapping[Path, NotebookNode], environment: dict[str, str], timeout: int, n_kernels: int
) -> dict[Path, str]:
    """Execute each page in its own folder, and return the errors of those that fail."""
    waiting: SimpleQueue[Path] = SimpleQueue()
    for path in pages:
        waiting.put(path)
    failures = {}

    def work() -> None:
        while not waiting.empty():  # a failed page may have spoilt its kernel, so start another
            with suppress(Empty), shared_kernel(environment, timeout) as execute:
                try:
                    while path := waiting.get_nowait():
                        execute(pages[path], path.parent)
                except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
                    failures[path] = str(error)

    with ThreadPoolExecutor(n_kernels) as pool:
        try:
            for worker in [pool.submit(work) for _ in range(min(n_kernels, len(pages)))]:
                worker.result()
        finally:  # after Ctrl-C, start no further page
            with suppress(Empty):
                while True:
                    waiting.get_nowait()
    return failures
