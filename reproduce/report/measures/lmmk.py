"""Measures for the LMMK paper's claims."""

import numpy as np
import pandas as pd

from reproduce.report import verdicts
from reproduce.report.evidence import label, where
from reproduce.report.rules import Finding, beats_all
from reproduce.report.verdicts import NOT_REPRODUCED, REPRODUCED


def among_the_sparsest(records: pd.DataFrame, paper: pd.DataFrame) -> Finding:
    """LMMK's place among the paper's methods, by the kernels that they keep."""
    kept = where(records, method=[*paper["method"]]).groupby("method")["n_selected"].mean()
    place = kept.rank(method="max")["LMMK"]
    verdict = REPRODUCED if place <= 3 else NOT_REPRODUCED
    return Finding(f"place {place:.0f} of {len(kept)}", verdict)


def best_baseline(records: pd.DataFrame, paper: pd.DataFrame, named: list[str]) -> Finding:
    """The better of the ``named`` baselines against the others."""
    better = where(records, method=named).groupby("method")["accuracy"].mean().idxmax()
    others = paper[~paper["method"].isin(["LMMK", *named])]
    theirs = where(paper, method=named).nlargest(1, "accuracy").assign(method=better)
    found = beats_all(records, pd.concat([others, theirs]), better)
    return found._replace(basis=f"{label(better)} {found.basis}")


def rounds_help(records: pd.DataFrame) -> Finding:
    """How far the objective falls from the first round to the last."""
    runs = where(records, method="LMMK")["objectives"]
    falls = np.array([1 - objectives[-1] / objectives[0] for objectives in runs])
    measured = f"in {(falls > 0).sum()} of {len(falls)} runs, by {falls.mean():.0%} on average"
    each = (REPRODUCED if fall > 0 else NOT_REPRODUCED for fall in falls)
    return Finding(measured, verdicts.overall(each))
