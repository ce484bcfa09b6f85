"""LMMK: large-margin multiple kernel learning."""

from reproduce.lmmk.estimator import LMMK
from reproduce.lmmk.path import LMMKPath, lmmk_path
from reproduce.lmmk.search import LMMKCV
from reproduce.lmmk.selector import LMMKSelector
from reproduce.lmmk.stability import Stability, lmmk_stability
from reproduce.lmmk.svm import LMMKSVM

__all__ = [
    "LMMK",
    "LMMKCV",
    "LMMKSVM",
    "LMMKPath",
    "LMMKSelector",
    "Stability",
    "lmmk_path",
    "lmmk_stability",
]
