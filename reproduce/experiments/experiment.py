"""Another import path for ``Experiment``, which stays valid."""

from reproduce.runs.experiment import Experiment

__all__ = ["Experiment"]
