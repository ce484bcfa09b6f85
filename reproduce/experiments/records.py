"""Another import path for ``Run``, which stays valid."""

from reproduce.runs.records import Run

__all__ = ["Run"]
