"""Building the book."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nbformat
import yaml
from joblib import cpu_count

from reproduce.batch.notebook import interpreter, this_interpreter
from reproduce.batch.sources import PACKAGE, repository
from reproduce.batch.steps import use_stored_steps
from reproduce.core.errors import InputError
from reproduce.core.files import book_root, cache_folder, data_folder, rerun_folder

_MAX_KERNELS = 4
_FAILED = "The book did not build; the messages above say why."


def listed_pages() -> list[str]:
    """The pages in the order of the table of contents, each as ``folder/name``."""
    contents = yaml.safe_load((book_root() / "_toc.yml").read_text(encoding="utf-8"))
    chapters = (chapter for part in contents["parts"] for chapter in part["chapters"])
    return [contents["root"], *(chapter["file"] for chapter in chapters)]


def build_book(out: Path, pages: Sequence[str] = ()) -> Path:
    """Execute every page, write the site into ``out``, and return its front page.

    Warnings are errors. The build starts from a clean copy of the sources, and ``out`` changes
    only if it succeeds. With ``pages``, the site is a preview that has only those.
    """
    if not find_spec("jupyter_book"):
        raise InputError("Building the book needs the `book` extra: pip install '.[book]'.")
    if out.exists() and (not out.is_dir() or (any(out.iterdir()) and not _is_site(out))):
        raise InputError(f"{out} holds something other than a built book. Choose another --out.")
    repository()  # a bad address fails now, and not after the pages have run
    chosen = list(dict.fromkeys(map(_find_page, pages)))
    environment = os.environ | {
        # Pages run in another folder, where relative settings would point elsewhere.
        "REPRODUCE_CACHE": str(cache_folder()),
        "REPRODUCE_DATA": str(data_folder()),
        "REPRODUCE_RESULTS": str(rerun_folder()),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
    }
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch)
        config = _stage(source, chosen)
        _execute(source, chosen or listed_pages(), environment, config["execute"])
        launch = interpreter("from jupyter_book.cli.main import main; main()")
        command = [*launch, "build", scratch, "--all", "-W", "--keep-going"]
        done = subprocess.run([*command, "-q"], env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.stderr.write(done.stdout + done.stderr)
            raise ChildProcessError(_FAILED)
        shutil.copytree(source / "_build" / "html", out, dirs_exist_ok=True)
    return out.resolve() / "index.html"


def _is_site(folder: Path) -> bool:
    return (folder / ".buildinfo").is_file() and (folder / "_static" / "book.css").is_file()


def _find_page(name: str) -> str:
    root = book_root()
    paths = [*root.glob("book/*.md"), *root.glob("notebooks/*.ipynb")]
    known = {path.stem: f"{path.parent.name}/{path.stem}" for path in sorted(paths)}
    if Path(name).stem not in known:
        raise InputError(f"There is no page {name!r}. Known: {', '.join(known)}.")
    return known[Path(name).stem]


def _stage(source: Path, preview: list[str]) -> dict[str, Any]:
    """Copy the sources, and return the settings, under which outputs come from a new cache."""
    for name in ("book", "notebooks"):
        skipped = shutil.ignore_patterns("results", "*.py", "__pycache__", ".*")
        shutil.copytree(book_root() / name, source / name, ignore=skipped)
    # For `literalinclude`, at the path that the package has in a checkout.
    skipped = shutil.ignore_patterns("_book", "__pycache__")
    shutil.copytree(PACKAGE, source / "reproduce", ignore=skipped)
    shutil.copyfile(book_root() / "_toc.yml", source / "_toc.yml")
    config = yaml.safe_load((book_root() / "_config.yml").read_text(encoding="utf-8"))
    config["execute"] |= {"execute_notebooks": "cache", "cache": str(source / ".outputs")}
    if preview:
        contents = {"root": preview[0], "entries": [{"file": page} for page in preview[1:]]}
        contents = contents if preview[1:] else {"root": preview[0]}
        (source / "_toc.yml").write_text(yaml.safe_dump(contents), encoding="utf-8")
        config["sphinx"]["config"]["suppress_warnings"] = ["myst.xref_missing", "bibtex"]
        config["sphinx"]["config"]["reproduce_preview"] = True
    (source / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    return config


def _execute(
    source: Path, pages: list[str], environment: dict[str, str], settings: dict[str, Any]
) -> None:
    """Run the pages side by side, which Jupyter Book cannot, and put them in its cache.

    jupyter-cache's own pool would start a kernel for every core that the machine has.
    """
    from jupyter_cache import get_cache
    from jupyter_cache.base import CacheBundleIn
    from jupyter_cache.executors.utils import single_nb_execution
    from myst_nb.core.read import is_myst_markdown_notebook, read_myst_markdown_notebook

    notebooks = {}
    for page in pages:
        if (path := source / f"{page}.ipynb").exists():
            notebooks[path] = nbformat.read(path, as_version=4)
            _label_cells(notebooks[path])
            use_stored_steps(path.stem, notebooks[path])
            nbformat.write(notebooks[path], path)  # the cache's key covers these labels
        elif is_myst_markdown_notebook(text := (path := source / f"{page}.md").read_text("utf-8")):
            notebooks[path] = read_myst_markdown_notebook(text)

    def run(path: Path) -> Exception | None:
        return single_nb_execution(
            notebooks[path],
            cwd=str(path.parent),
            timeout=settings["timeout"],
            allow_errors=False,
            kernel_manager_class=this_interpreter(environment),
            startup_timeout=settings["timeout"],
            iopub_timeout=settings["timeout"],  # by default, a busy machine can lose an output
        ).err

    with ThreadPoolExecutor(min(cpu_count(), _MAX_KERNELS)) as pool:
        errors = dict(zip(notebooks, pool.map(run, notebooks), strict=True))
    if failures := {path: error for path, error in errors.items() if error}:
        for path, error in failures.items():
            print(f"In {path.relative_to(source)}: {error}", file=sys.stderr)
        raise ChildProcessError(_FAILED)
    cache = get_cache(settings["cache"])
    for path, notebook in notebooks.items():
        bundle = CacheBundleIn(notebook, str(path))
        cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)


def _label_cells(notebook: nbformat.NotebookNode) -> None:
    """Say what each folded cell holds."""
    for cell in notebook.cells:
        if "hide-input" in (tags := cell.metadata.get("tags", ())):
            label = "Parameters for reruns" if "parameters" in tags else "Drawing code"
            cell.metadata["mystnb"] = {f"code_prompt_{verb}": label for verb in ("show", "hide")}
