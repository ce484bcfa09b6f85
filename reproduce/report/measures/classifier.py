"""Measures for the targets of MKLClassifier and LMMK+SVM."""

import numpy as np
import pandas as pd

from reproduce.baselines import BASELINES
from reproduce.benchmarks.methods import MKL, WITH_SVM
from reproduce.benchmarks.table_peers import PEERS
from reproduce.experiments import beyond_peers
from reproduce.experiments.beyond_classifiers import COLUMNS, LARGE, TABLES
from reproduce.report import verdicts
from reproduce.report.differences import gap
from reproduce.report.evidence import label, on_one_device, where
from reproduce.report.rules import Finding, percent
from reproduce.report.verdicts import Difference

#: The share of the weight by which kernels are counted a second time.
BULK = 0.99


def best_baseline(ours: pd.DataFrame, records: pd.DataFrame) -> tuple[str, Difference]:
    """The baseline that leads one cell by most on the same splits, and the cell's lead over it."""
    same = {name: ours[name].iloc[0] for name in ("dataset", "copy", "scale", "n_train")}
    rivals = where(records, method=[*BASELINES], **same).groupby("method")
    leads = {str(name): lead for name, theirs in rivals if (lead := gap(ours, theirs))}
    best = min(leads, key=lambda name: leads[name].mean)
    return label(best), leads[best]


def near_the_best(records: pd.DataFrame, within: float) -> Finding:
    """MKLClassifier against a set's best baseline."""
    if (ours := where(records, method=MKL, setting="")).empty:
        return Finding()
    name, lead = best_baseline(ours, records)
    return Finding(f"{percent(ours)}; {lead} over {name}", verdicts.meets(lead.mean >= -within))


def leads_on_tables(records: pd.DataFrame, group: str, by: float) -> Finding:
    """On the means over a group of tables."""
    cells = where(records, dataset=TABLES[group], setting=COLUMNS).groupby(["method", "dataset"])
    means = cells[["accuracy", "log_loss"]].mean().groupby("method").mean()
    (accuracy, loss), peers = means.loc[MKL], means.loc[list(PEERS)]
    lead, least_loss = accuracy - peers["accuracy"].max(), peers["log_loss"].min()
    measured = (
        f"{accuracy:.1f}%, {lead:+.2f} points over {peers['accuracy'].idxmax()}; "
        f"log loss {loss:.3f} against {least_loss:.3f}"
    )
    return Finding(measured, verdicts.meets(lead >= by and loss <= least_loss))


def beside_uniform(records: pd.DataFrame) -> pd.DataFrame:
    """MKLClassifier's runs on the large sets, with UNIFORM's accuracy on the same split."""
    uniform = on_one_device(where(records, method="UNIFORM", scale="paper", setting=""))
    theirs = uniform.set_index(["dataset", "copy", "seed"])["accuracy"].rename("uniform")
    ours = where(records, method=MKL, dataset=LARGE).join(theirs, on=theirs.index.names)
    return ours.assign(lead=ours["accuracy"] - ours["uniform"])


def near_uniform(records: pd.DataFrame, within: float) -> Finding:
    """MKLClassifier's lead on each of the large sets."""
    leads = beside_uniform(records).groupby("Set")["lead"].mean().dropna()
    n_near = int((leads >= -within).sum())
    measured = f"on {n_near} of {len(leads)} sets; {leads.min():+.1f} on {leads.idxmin()}"
    absent = f"{len(LARGE) - len(leads)} more are not measured" * (len(leads) < len(LARGE))
    verdict = verdicts.meets(n_near == len(leads))
    return Finding(
        measured, verdicts.PARTLY if absent and verdict == verdicts.MET else verdict, absent
    )


def on_few_kernels(records: pd.DataFrame, method: str, least: float, most: int) -> Finding:
    """An accuracy, within a limit on the kernels that holds in every run."""
    ours = where(records, method=method)
    holds = ours["accuracy"].mean() >= least and ours["n_selected"].max() <= most
    measured = f"{percent(ours)} on {ours['n_selected'].mean():.1f} kernels"
    return Finding(measured, verdicts.meets(holds), published=f"{least}% on at most {most} kernels")


def fits_within(records: pd.DataFrame, yardsticks: float, megabytes: float = np.inf) -> Finding:
    """A fit's time, as a multiple of its yardstick's, and its memory."""
    if records.empty:
        return Finding()
    ratio = records["cpu_seconds"].sum() / records["yardstick_seconds"].sum()
    memory = records["peak_memory_mb"].max()
    holds = ratio <= yardsticks and memory <= megabytes
    return Finding(f"{ratio:.1f} times, in {memory:,.0f} MB", verdicts.meets(holds))


def scales(
    records: pd.DataFrame, short: str, long: str, seconds: float, megabytes: float
) -> Finding:
    """The fit to a long table, and its accuracy against that from its first rows."""
    if not {short, long} <= set(records["setting"]):
        return Finding()
    means = records.groupby("setting")[["cpu_seconds", "peak_memory_mb", "accuracy"]].mean()
    (spent, memory, accuracy), before = means.loc[long], means.loc[short, "accuracy"]
    measured = f"{spent:.0f} s in {memory:,.0f} MB; {accuracy:.1f}% against {before:.1f}%"
    holds = spent <= seconds and memory <= megabytes and accuracy >= before
    return Finding(measured, verdicts.meets(holds), "CPU seconds on one thread")


def predicts_in_blocks(records: pd.DataFrame, growth: float) -> Finding:
    """The memory for many new rows, against that for a tenth of them."""
    few, many = records["predict_mb"].dropna().iloc[0]
    return Finding(f"{many:.0f} MB against {few:.0f} MB", verdicts.meets(many <= growth * few))


def n_bulk(weights: list[float]) -> int:
    """How few kernels hold ``BULK`` of the weight. This ignores weights that are nearly zero."""
    running = np.cumsum(sorted(weights, reverse=True))
    return int(np.sum(running < BULK * running[-1] * (1 - 1e-9))) + bool(running[-1])


def with_costs(records: pd.DataFrame) -> pd.DataFrame:
    """The runs, with their ``bulk``, and the first split's ``time``, side by side if known."""
    timings = where(records, method=beyond_peers.TIMING)
    times = {run.dataset: run.times for run in timings.itertuples()}
    runs = records.drop(timings.index)
    seconds = [times.get(r.dataset, {}).get(r.method, r.cpu_seconds) for r in runs.itertuples()]
    bulk = runs["weights"].map(n_bulk, na_action="ignore")
    return runs.assign(time=np.where(runs["seed"] == 0, seconds, np.nan), bulk=bulk)


def against_libraries(records: pd.DataFrame, by: str) -> Finding:
    """LMMK+SVM's ``accuracy`` or ``kernels`` against the more accurate library, or its ``time``."""
    outcomes = []
    for _, runs in with_costs(records).groupby("dataset"):
        means = runs.groupby("method")[["accuracy", "n_selected", "bulk", "time"]].mean()
        ours, peers = means.loc[WITH_SVM], means.loc[list(beyond_peers.PEERS)]
        best = peers.loc[peers["accuracy"].idxmax()]
        lead, speed_up = ours["accuracy"] - best["accuracy"], peers["time"].min() / ours["time"]
        share = (ours / best)[["n_selected", "bulk"]]
        outcome = {
            "accuracy": (lead > -1e-3, lead),  # but for rounding in the records
            "kernels": (share.max() < 1, share["n_selected"]),
            "time": (speed_up > 1, speed_up),
        }
        outcomes.append(outcome[by])
    span = {
        "accuracy": "by set, the difference is {:+.1f} to {:+.1f} points",
        "kernels": "{:.0%} to {:.0%} of the peer's count",
        "time": "{:.1f} to {:.1f} times the quicker one's speed",
    }
    holds, values = np.transpose(outcomes)
    figures = span[by].format(values.min(), values.max())
    verdict = verdicts.PARTLY if holds.any() and not holds.all() else verdicts.meets(holds.all())
    return Finding(f"on {holds.sum():.0f} of {len(holds)} sets; {figures}", verdict)
