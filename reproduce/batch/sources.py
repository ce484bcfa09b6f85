"""What a reader can take from the site and run: the source archive, and notebooks for the cloud."""

import os
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

import nbformat

from reproduce.batch.notebook import book_notebooks
from reproduce.core.errors import InputError
from reproduce.core.files import book_root

PACKAGE = Path(__file__).parents[1]
ARCHIVE = "reproduce-source"
#: The site's folder of notebooks that install the package, and the branch that must hold a copy.
LAUNCH = "launch"
_TORCH_CPU = "https://download.pytorch.org/whl/cpu"

#: What the archive takes from beside the book. A wheel has all but the tests.
_PARTS = (
    *("README.md", "LICENSE", "CITATION.cff", "Makefile", "pyproject.toml", "constraints.txt"),
    *("environment.yml", "_config.yml", "_toc.yml", "CHANGELOG.md", "book", "notebooks", "tests"),
)


def write_archive(path: Path) -> None:
    """The project's sources and records as a ``.tar.gz``, from a checkout or from the wheel."""

    def clean(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        name = Path(member.name).name
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if name in ("_book", "__pycache__") or name.startswith(".") else member

    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for part in (PACKAGE, *(book_root() / name for name in _PARTS)):
            if part.exists():
                archive.add(part, f"{ARCHIVE}/{part.name}", filter=clean)


@dataclass(frozen=True)
class Repository:
    """Where the project is published, and the commit that the site was built from."""

    address: str
    revision: str

    @property
    def requirement(self) -> str:
        """What pip installs."""
        return f"reproduce[images] @ git+{self.address}@{self.revision}"

    def links(self, notebook: str) -> dict[str, str]:
        """A notebook's addresses by service. Colab reads from GitHub alone."""
        links = {"Repository": self.address}
        if (parts := urlsplit(self.address)).netloc == "github.com":
            colab = f"https://colab.research.google.com/github{parts.path}"
            links["Open in Colab"] = f"{colab}/blob/{LAUNCH}/{notebook}.ipynb"
        binder = f"https://mybinder.org/v2/git/{quote(self.address, safe='')}"
        return links | {"Open in Binder": f"{binder}/{LAUNCH}?labpath={notebook}.ipynb"}


def repository() -> Repository | None:
    """The repository that ``REPRODUCE_REPOSITORY`` and ``REPRODUCE_REVISION`` name, if any."""
    address = os.environ.get("REPRODUCE_REPOSITORY", "").rstrip("/").removesuffix(".git")
    revision = os.environ.get("REPRODUCE_REVISION") or "HEAD"
    if not address:
        return None
    if not re.fullmatch(r"https://[\w.:-]+(/[\w.~-]+)+", address):
        raise InputError(
            "REPRODUCE_REPOSITORY must be an https address without a user name or a password, "
            "such as https://HOST/OWNER/NAME."
        )
    if not re.fullmatch(r"\w[\w./-]*", revision):
        raise InputError(f"REPRODUCE_REVISION must name a commit or a tag, not {revision!r}.")
    return Repository(address, revision)


def write_launch_folder(folder: Path, source: Repository) -> None:
    """Each notebook behind a cell that installs the package, and Binder's settings."""
    folder.mkdir(exist_ok=True)
    # Binder has no GPU, and would take torch with gigabytes of CUDA if it were not there already.
    (folder / "postBuild").write_text(
        f"#!/bin/bash\nset -e\npip install --no-deps --index-url {_TORCH_CPU} torch\n"
        f'pip install "{source.requirement}"\n',
        encoding="utf-8",
    )
    (folder / "runtime.txt").write_text("python-3.11\n", encoding="utf-8")
    for path in book_notebooks().values():
        notebook = nbformat.read(path, as_version=4)
        notebook.cells.insert(
            0, nbformat.v4.new_code_cell(f'%pip install -q "{source.requirement}"')
        )
        nbformat.write(notebook, folder / path.name)
