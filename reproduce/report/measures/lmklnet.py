"""Measures for the LMKL-Net paper's claims about accuracy, training curves and the gate."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

from reproduce.benchmarks.networks import GATELESS, NET, NETWORKS
from reproduce.core.stack import Array
from reproduce.core.text import count
from reproduce.experiments.lmklnet_tables import SHORT
from reproduce.report import rules, verdicts
from reproduce.report.differences import Lead, lead
from reproduce.report.evidence import at_full_size, epochs, extent, nearest, where
from reproduce.report.rules import Finding, notes
from reproduce.report.verdicts import SAME

#: The epochs that §4.3 says suffice, and those that we average because single ones are noisy.
ENOUGH, SMOOTHED = 50, 5
_RISE = 1.2  # a last test loss this many times its least counts as rising
_SMALL_SPREAD = 0.25  # of the mean weight; twice that is partly small
_FITTED = 90  # the training accuracy, in percent, at which a network counts as converged


def _how_often(holds: list[bool], among: str, basis: str, records: pd.DataFrame) -> Finding:
    """On a claim that should hold in each of several cases."""
    measured = f"in {sum(holds)} of {len(holds)} {among}"
    verdict = verdicts.graded(all(holds), any(holds))
    return Finding(measured, verdict, notes(basis, extent(records)), records=records)


def accuracy(records: pd.DataFrame, paper: pd.DataFrame) -> Finding:
    """The nearest runs on one set. Only at the paper's size can baselines vouch for a shortfall."""
    runs = nearest(records, NET)
    alike = records[at_full_size(records)].merge(runs[["scale", "copy"]].drop_duplicates())
    found = rules.accuracy(pd.concat([runs, alike[~alike["method"].isin(NETWORKS)]]), paper, NET)
    basis = notes(f"{count(len(runs), 'run')} of {epochs(runs).max()} epochs", found.basis)
    return found._replace(basis=basis, records=runs)


def set_verdicts(records: pd.DataFrame, paper: pd.DataFrame) -> dict[str, str]:
    """The verdict of :func:`accuracy` on each set, by its title."""
    return {
        title: accuracy(where(records, dataset=name), where(paper, dataset=name)).verdict
        for name, title in nearest(records, NET)
        .groupby("dataset", sort=False)["Set"]
        .first()
        .items()
    }


def accuracies(records: pd.DataFrame, paper: pd.DataFrame) -> Finding:
    """The mean over a table's sets, with the verdict that they share."""
    runs, theirs = nearest(records, NET), where(paper, method=NET)["accuracy"]
    each = Counter(set_verdicts(records, paper).values())
    return Finding(
        f"{runs.groupby('dataset')['accuracy'].mean().mean():.1f}%",
        verdicts.overall(each),
        notes(extent(runs), ", ".join(f"{n} {verdict}" for verdict, n in each.items())),
        f"{theirs.mean():.2f}% over {len(theirs)} sets",
        runs,
    )


def stands_out(records: pd.DataFrame, method: str, rivals: list[str], best: bool) -> Finding:
    """Whether on half of the sets it is the ``best``, or else a point below the rivals' median."""
    runs = nearest(records, method, *rivals)
    means = runs.pivot_table("accuracy", "dataset", "method")
    ours, theirs = means[method], means[rivals]
    each = ours >= theirs.max(axis=1) if best else ours < theirs.median(axis=1) - SAME
    verdict = verdicts.graded(each.mean() >= 0.5, each.any())
    return Finding(f"on {each.sum()} of {len(each)} sets", verdict, records=runs)


def fails(records: pd.DataFrame, paper: pd.DataFrame, method: str) -> Finding:
    """On a published failure, which a higher accuracy contradicts."""
    runs, theirs = nearest(records, method), where(paper, method=method)["accuracy"].item()
    verdict = verdicts.reaches(100 - runs["accuracy"].mean(), 100 - theirs)
    return Finding(rules.percent(runs), verdict, published=f"{theirs}%", records=runs)


def _on_lead(found: Lead, verdict: str) -> Finding:
    return rules.on_difference(found.average, verdict, found.basis)._replace(records=found.records)


def always_beats(records: pd.DataFrame, method: str, rival: str) -> Finding:
    """On "the method beats the rival on every set"."""
    found = lead(records, method, rival)
    each = (verdicts.beats(gap, verdicts.IN_WORDS) for gap in found.each.values())
    return _on_lead(found, verdicts.overall(each))


def unbeaten(records: pd.DataFrame, method: str, rival: str) -> Finding:
    """On "the rival is no better", with the method's lead as the figure."""
    verdict = verdicts.level(lead(records, rival, method).average, either_way=False)
    return _on_lead(lead(records, method, rival), verdict)


def within_a_point(records: pd.DataFrame, method: str, rival: str) -> Finding:
    """On our target that the method is on average at most a point behind."""
    found = lead(records, method, rival)
    return _on_lead(found, verdicts.meets(found.average.mean >= -SAME if found.average else None))


def with_curves(records: pd.DataFrame, method: str = NET) -> pd.DataFrame:
    """On each set, the network's largest runs that were scored after every epoch."""
    return nearest(records.dropna(subset="curves"), method)


def mean_curves(runs: pd.DataFrame) -> pd.DataFrame:
    """The training and test loss and accuracy, with a row for each epoch."""
    curves = pd.concat(map(pd.DataFrame, runs["curves"])).groupby(level=0).mean()
    return curves.set_axis(pd.RangeIndex(1, len(curves) + 1, name="Epoch"))


def largest(records: pd.DataFrame) -> pd.DataFrame:
    """The network's nearest runs. The gateless one stands in if it alone has the paper's scale."""
    exact, gateless = nearest(records, NET), where(nearest(records, GATELESS), scale="paper")
    gateless = gateless[~gateless["dataset"].isin(where(exact, scale="paper")["dataset"])]
    return pd.concat([gateless, exact[~exact["dataset"].isin(gateless["dataset"])]])


def late_gains(records: pd.DataFrame) -> pd.DataFrame:
    """The largest runs with their ``early`` accuracy, and the ``gain`` from then on.

    A run with no curve has the accuracy of a run of 50 epochs on its split, if there is one.
    """
    short = where(records, setting=SHORT)[[*verdicts.SPLIT, "method", "device", "accuracy"]]
    runs = where(records, setting="").merge(short.rename(columns={"accuracy": "early"}), "left")
    for row, curves in runs["curves"].dropna().items():
        runs.loc[row, "early"] = np.mean(curves["test_accuracy"][ENOUGH - SMOOTHED : ENOUGH])
    runs = runs.assign(gain=runs["accuracy"] - runs["early"]).dropna(subset="gain")
    return largest(runs).reset_index(drop=True)


def converges(records: pd.DataFrame) -> Finding:
    """On "the later epochs add nothing"."""
    runs = late_gains(records)
    gains, gateless = runs.groupby("dataset")["gain"].mean(), where(runs, method=GATELESS)
    basis = notes(
        f"later epochs add at most {SAME:g} point there, and up to {gains.max():.1f} in all",
        extent(runs),
        f"on {gateless['dataset'].nunique()} the network has no gate" * bool(len(gateless)),
    )
    verdict = verdicts.overall(map(verdicts.agreement, gains))
    return Finding(f"on {(gains <= SAME).sum()} of {len(gains)} sets", verdict, basis, records=runs)


def overfitting(records: pd.DataFrame) -> pd.DataFrame:
    """For each set, the test loss's ``rise``, the accuracy ``lost``, and the gaps to training."""
    rows = {}
    for title, runs in with_curves(records).groupby("Set", sort=False):
        curves = mean_curves(runs)
        last, smooth = curves.iloc[-1], curves["test_accuracy"].rolling(SMOOTHED).mean()
        rows[title] = {
            "rise": last["test_loss"] / curves["test_loss"].min(),
            "lost": smooth.max() - smooth.iloc[-1],
            "loss_gap": abs(last["train_loss"] - last["test_loss"]),
            "accuracy_gap": abs(last["train_accuracy"] - last["test_accuracy"]),
        }
    return pd.DataFrame(rows).T


def loss_rises(records: pd.DataFrame, rising: list[str]) -> Finding:
    """On one set, whether the test loss rises just if the set is one of ``rising``."""
    rise, expected = overfitting(records)["rise"].item(), records["dataset"].iloc[0] in rising
    return Finding(f"{rise:.1f}", verdicts.graded((rise > _RISE) == expected))


def loses_little(records: pd.DataFrame) -> Finding:
    """On one set, the test accuracy lost since the best epochs."""
    lost = overfitting(records)["lost"].item()
    return Finding(f"{lost:.1f}", verdicts.agreement(lost))


def gaps_rank_alike(records: pd.DataFrame) -> Finding:
    """Whether the sets rank alike by the two gaps between training and test."""
    gaps = overfitting(records).sort_values("loss_gap")["accuracy_gap"]
    alike = [first < second for first, second in combinations(gaps, 2)]
    return _how_often(alike, "pairs of sets", "", with_curves(records))


def with_gates(records: pd.DataFrame) -> pd.DataFrame:
    """On each set, the network's largest runs that recorded the gate's weights."""
    return nearest(records.dropna(subset="gate_mean"), NET)


def by_class(runs: pd.DataFrame, field: str = "gate_mean") -> Array:
    """A summary of the gate's weights, of shape (n_runs, 2, n_kernels); negatives come first."""
    return np.array([[*summary.values()] for summary in runs[field]])


def weights_vary_little(records: pd.DataFrame) -> Finding:
    """On one set, the weights' standard deviation within a class, as a share of their mean."""
    runs = with_gates(records)
    share = by_class(runs, "gate_std").mean() / by_class(runs).mean()
    verdict = verdicts.graded(share <= _SMALL_SPREAD, share <= 2 * _SMALL_SPREAD)
    return Finding(f"{share:.1%}", verdict)


def positives_prefer_wide(records: pd.DataFrame) -> Finding:
    """On one set, each class's weight on the four widest of the ten kernels."""
    shares = by_class(runs := with_gates(records))[:, :, -4:].sum(axis=2)
    each = [negative < 0.4 < positive for negative, positive in shares]
    measured = "{1:.1%} for positives, {0:.1%} for negatives".format(*shares.mean(axis=0))
    return Finding(measured, verdicts.graded(all(each), any(each)), records=runs)


def patterns_differ(records: pd.DataFrame) -> Finding:
    """The share of the weight that two runs place differently: on two sets, and on one."""
    runs = with_gates(records)
    pairs = combinations(zip(runs["dataset"], by_class(runs), strict=True), 2)
    moved = [(a == b, np.abs(one - other).sum(axis=1).mean() / 2) for (a, one), (b, other) in pairs]
    between, within = pd.DataFrame(moved).groupby(0)[1].mean()
    measured = f"{between:.0%} between sets, {within:.0%} between seeds"
    return Finding(measured, verdicts.graded(between > 2 * within, between > within), records=runs)


def epochs_to_fit(curves: pd.Series) -> float:
    """The first epoch at which the mean of these training accuracies is 90%; NaN if none."""
    reached = np.flatnonzero(np.mean([*curves], axis=0) >= _FITTED)
    return reached[0] + 1 if len(reached) else np.nan


def fits_sooner(records: pd.DataFrame, method: str, rivals: list[str]) -> Finding:
    """On "the method converges faster than each rival", wherever either converges."""
    runs = nearest(records, method, *rivals)
    needed = runs.groupby(["dataset", "method"])["train_accuracies"].agg(epochs_to_fit)
    sooner = [
        row[method] < row[rival]
        for _, row in needed.fillna(np.inf).unstack().iterrows()
        for rival in rivals
        if min(row[method], row[rival]) < np.inf
    ]
    basis = f"it is the first to reach {_FITTED}% training accuracy"
    return _how_often(sooner, "comparisons", basis, runs)
