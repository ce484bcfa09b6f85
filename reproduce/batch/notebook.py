"""Finding a notebook, reading its parameters, and executing it with papermill."""

import ast
import logging
import re
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from reproduce.core.errors import InputError
from reproduce.core.files import book_root, write_text
from reproduce.runs.experiment import experiment_names
from reproduce.runs.study import run_study

#: The parameters whose runs only a page would show.
_FOR_A_PAGE = ("estimators", "params")
#: The names with which a notebook's call of ``run_study`` begins.
_STUDIED = re.compile(r"""run_study\(((?:\s*["']\w+["'],?)+)""")


@dataclass(frozen=True)
class Notebook:
    """A notebook, the parameters that it declares with their defaults, and its experiments.

    An experiment that is asked for by its own name stands in for one, with no ``path``.
    """

    name: str
    path: Path | None
    defaults: dict[str, Any]
    experiments: tuple[str, ...]


def book_notebooks() -> dict[str, Path]:
    """The book's notebooks by name."""
    return {path.stem: path for path in sorted((book_root() / "notebooks").glob("*.ipynb"))}


def _read(path: Path) -> nbformat.NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a Jupyter notebook: {error}") from None


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return None


def whole_book() -> list[Notebook]:
    """The book's notebooks, and the experiments that none of them computes."""
    notebooks = list(map(find_notebook, book_notebooks()))
    shown = {name for notebook in notebooks for name in notebook.experiments}
    return notebooks + [find_notebook(name) for name in experiment_names() if name not in shown]


def find_notebook(name: str) -> Notebook:
    """One of the book's notebooks or experiments by name, or any notebook or script by its path."""
    known = book_notebooks()
    path = known.get(name, Path(name))
    if path.suffix == ".py":
        path = path.with_suffix(".ipynb")
    if not path.is_file() and name in experiment_names():
        usual = (run_study.__kwdefaults__ or {}).items()
        return Notebook(name, None, {k: v for k, v in usual if k not in _FOR_A_PAGE}, (name,))
    if not path.is_file():
        raise InputError(f"There is no notebook {name!r}. Known: {', '.join(known)}.")
    import papermill

    document = _read(path)
    document.metadata.kernelspec = {"name": "python3", "language": "python", "display_name": ""}
    declared = papermill.inspect_notebook(document)
    defaults = {key: _literal(declared[key]["default"]) for key in declared}
    code = "\n".join(cell.source for cell in document.cells if cell.cell_type == "code")
    named = re.findall(r"\w+", " ".join(_STUDIED.findall(code)))
    # A reader's own notebook may call run_study with anything, so only the book's are planned.
    return Notebook(path.stem, path.resolve(), defaults, tuple(named) if path.stem in named else ())


def interpreter(code: str) -> list[str]:
    """The command that runs code in this interpreter, which seldom collects garbage.

    Searching the libraries' objects again and again, and at exit, takes a second of every page.
    """
    thrifty = "import atexit, gc; gc.set_threshold(50_000); atexit.register(gc.freeze)"
    return [sys.executable, "-P", "-c", f"{thrifty}; {code}"]


def this_interpreter(environment: dict[str, str]) -> type:
    """A kernel manager that starts this very interpreter, whatever Jupyter calls ``python3``."""
    from jupyter_client.kernelspec import KernelSpec
    from jupyter_client.manager import AsyncKernelManager

    class ThisInterpreter(AsyncKernelManager):
        @property
        def kernel_spec(self) -> KernelSpec:
            launch = interpreter(
                "from ipykernel.kernelapp import launch_new_instance as run; run()"
            )
            options = "-f", "{connection_file}", "--log-level=ERROR"
            return KernelSpec(argv=[*launch, *options], env=environment)

    return ThisInterpreter


def execute_notebook(
    notebook: Notebook, parameters: Mapping[str, Any], out: Path, environment: dict[str, str]
) -> str | None:
    """Execute a notebook and keep it as ``out``, even if it fails. Return the error, if any."""
    import papermill

    assert notebook.path is not None
    logging.getLogger("papermill").setLevel(logging.ERROR)
    failure = None
    with tempfile.TemporaryDirectory() as scratch:
        executed = Path(scratch) / "executed.ipynb"
        try:
            papermill.execute_notebook(
                _read(notebook.path),
                executed,
                dict(parameters),
                kernel_name="python3",
                language="python",
                progress_bar=False,
                kernel_manager_class=this_interpreter(environment),
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == "KeyboardInterrupt":
                raise KeyboardInterrupt from None
            failure = f"{error.ename}: {error.evalue}"
        except RuntimeError as error:  # the kernel died, or never started
            failure = str(error)
        except OSError as error:
            raise OSError(error.errno, error.strerror, error.filename or str(executed)) from error
        if executed.exists():
            document = _read(executed)
            document.metadata.papermill.update(input_path=str(notebook.path), output_path=str(out))
            write_text(out, nbformat.writes(document))
    return failure
