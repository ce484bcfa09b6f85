"""A replication of two multiple-kernel-learning papers, LMMK and LMKL-Net.

The estimators load on first use, so that LMMK needs no torch and the command line starts fast.
"""

from reproduce.core.lazy import attach

_HOMES = {
    "MKLClassifier": "classifier",
    **dict.fromkeys(("LMMK", "LMMKCV", "LMMKSVM", "LMMKSelector"), "lmmk"),
    **dict.fromkeys(("lmmk_path", "lmmk_stability"), "lmmk"),
    "LMKLNet": "lmklnet",
    **dict.fromkeys(("Task", "load_task"), "benchmarks"),
    "compare": "report.compare",
}

__getattr__, __dir__, __all__ = attach(__name__, _HOMES)
