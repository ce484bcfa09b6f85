"""What a record says about the code and the machine that made it."""

import hashlib
import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from reproduce.core.files import checkout

_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "numba": "numba",
    "torch": "torch",
    "cvxpy": "cvxpy",
    "tslearn": "tslearn",
    "himalaya": "himalaya",
    "MKLpy": "MKLpy",
    "cv2": "opencv-python-headless",
    "skimage": "scikit-image",
    "transformers": "transformers",
}
#: The modules of the processes that have measured something for this one.
LOADED_ELSEWHERE: set[str] = set()


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout


@cache
def revision() -> str:
    """The commit, with ``+changes`` if a loaded module differs from it.

    Changed code, and code without git, is also named by the start of :func:`source_digest`.
    """
    root = checkout()
    if root is not None and (root / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            loaded = [
                file
                for name, module in list(sys.modules.items())
                if name.startswith("reproduce.") and (file := getattr(module, "__file__", None))
            ]
            changed = _git(root, "status", "--porcelain", "--", *loaded)
            commit = _git(root, "rev-parse", "--short=12", "HEAD").strip()
            return commit + (f"+changes.{source_digest()[:12]}" if changed else "")
    return f"source-{source_digest()[:12]}"


@cache
def source_digest() -> str:
    """SHA-256 of all the package's code that can change a result."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for source in sorted(package.rglob("*.py")):
        if source.relative_to(package).parts[0] not in ("apply", "batch", "cli", "report"):
            digest.update(source.read_bytes())
    return digest.hexdigest()


def library_versions() -> dict[str, str]:
    """Versions of Python and of the numerical libraries that this process's work has loaded."""
    versions = {"python": platform.python_version()}
    for name, package in _LIBRARIES.items():
        if (module := sys.modules.get(name)) is not None or name in LOADED_ELSEWHERE:
            try:
                versions[package] = metadata.version(package)
            except metadata.PackageNotFoundError:  # installed under another name, as by conda
                versions[package] = str(getattr(module, "__version__", "unknown"))
    return versions


def hardware(device: str) -> str:
    """The name of the graphics card, or of the processor, that this device stands for."""
    if device == "cuda":
        import torch

        return torch.cuda.get_device_name()
    return processor() if device == "cpu" else f"{device} on {processor()}"


@cache
def processor() -> str:
    """The CPU's name and number of cores."""
    name = platform.processor() or platform.machine()
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            name = found[1]
    return f"{name}, {os.cpu_count()} cores"
