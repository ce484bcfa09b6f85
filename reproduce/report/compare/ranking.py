"""Methods across sets: ranks, wins and losses, and the tests of Demšar (2006)."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

ALPHA = 0.05


def shared_accuracies(records: pd.DataFrame, seeds: Mapping[str, Sequence[int]]) -> pd.DataFrame:
    """Sets by methods: the mean accuracy over the runs that all these methods share.

    A method is left out unless it has the runs of ``seeds`` on every set.
    """
    # A record's accuracy is rounded, which would break ties between equal counts of hits.
    n_test = records.reindex(columns=["n_test"])["n_test"].astype(float)
    exact = (records["accuracy"].astype(float) * n_test / 100).round() * 100 / n_test
    runs = records.assign(exact=exact).pivot(
        index=["dataset", "seed"], columns="method", values="exact"
    )
    needed = [(dataset, seed) for dataset in seeds for seed in seeds[dataset]]
    complete = runs.loc[:, runs.reindex(needed).notna().all()]
    return complete.dropna().groupby("dataset").mean().reindex(list(seeds)).round(9)


def mean_ranks(accuracies: pd.DataFrame) -> pd.Series:
    """Best first. The most accurate method on a set has rank 1, and tied ones share theirs."""
    ranks = accuracies.rank(axis=1, ascending=False).mean()
    return ranks.sort_values(kind="stable").rename("rank")


def friedman(accuracies: pd.DataFrame) -> float:
    """The p-value of "all methods rank alike"; NaN without three methods and two sets."""
    if len(accuracies) < 2 or len(accuracies.columns) < 3:
        return np.nan
    if (accuracies.nunique(axis=1) == 1).all():
        return 1.0
    return float(stats.friedmanchisquare(*accuracies.to_numpy().T).pvalue)


def pairs(accuracies: pd.DataFrame) -> pd.DataFrame:
    """For each (method, rival): its ``wins``, ``ties`` and ``losses`` on the sets, and ``p``.

    ``p`` is from Wilcoxon's two-sided signed-rank test, with Holm's correction over all pairs.
    """
    from statsmodels.stats.multitest import multipletests

    leads = {
        (a, b): (accuracies[a] - accuracies[b]).round(6).to_numpy()
        for a, b in combinations(accuracies, 2)
    }
    raw = [stats.wilcoxon(lead[lead != 0]).pvalue if lead.any() else 1 for lead in leads.values()]
    corrected = multipletests(raw, method="holm")[1] if raw else []
    rows = [
        (*pair, np.sum(signed > 0), np.sum(signed == 0), np.sum(signed < 0), p)
        for ((a, b), lead), p in zip(leads.items(), corrected, strict=True)
        for pair, signed in (((a, b), lead), ((b, a), -lead))
    ]
    frame = pd.DataFrame(rows, columns=["method", "rival", "wins", "ties", "losses", "p"])
    return frame.set_index(["method", "rival"]).sort_index()


def can_differ(n_sets: int, n_methods: int) -> bool:
    """Whether a method that beats another on every set would pass the test of :func:`pairs`."""
    return n_methods * (n_methods - 1) / 2**n_sets < ALPHA
