"""A replication of two multiple-kernel-learning papers, LMMK and LMKL-Net.

The estimators load on first use, so that LMMK needs no torch and the command line starts fast.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "MKLClassifier": "classifier",
    **dict.fromkeys(("LMMK", "LMMKCV", "LMMKSVM", "LMMKSelector"), "lmmk"),
    **dict.fromkeys(("lmmk_path", "lmmk_stability"), "lmmk"),
    "LMKLNet": "lmklnet",
    **dict.fromkeys(("Task", "load_task"), "benchmarks"),
    "compare": "report.compare",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
