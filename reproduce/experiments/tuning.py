"""Another import path for ``measure_baseline``, which stays valid."""

from reproduce.benchmarks.tuning import measure_baseline

__all__ = ["measure_baseline"]
