"""Which runs each page needs: one module for each notebook."""

from reproduce.runs.study import Results, run_study

__all__ = ["Results", "run_study"]
