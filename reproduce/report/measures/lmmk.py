"""Measures for the LMMK paper's claims, and for the other pages that use its image kernels."""

import numpy as np
import pandas as pd

from reproduce.report import verdicts
from reproduce.report.differences import gap
from reproduce.report.evidence import committed, label, where
from reproduce.report.published import published
from reproduce.report.rules import Finding, accuracy, beats, beats_all, on_difference
from reproduce.report.verdicts import NOT_REPRODUCED, REPRODUCED

#: A rank correlation from which larger weights count as going to the better descriptors.
_CLEAR = 0.5


def _over_the_best(cells: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    """At each training size, the most accurate of the paper's baselines, and LMMK's lead."""
    means = cells.pivot_table("accuracy", "setting", "method").loc[paper["setting"].unique()]
    rivals = means.filter(set(paper["method"]) - {"LMMK"})
    return pd.DataFrame({"best": rivals.idxmax(axis=1), "lead": means["LMMK"] - rivals.max(axis=1)})


def best_at_most_sizes(records: pd.DataFrame, paper: pd.DataFrame) -> Finding:
    """At how many training sizes LMMK has the highest mean."""
    ours, theirs = (_over_the_best(cells, paper)["lead"] > 0 for cells in (records, paper))
    verdict = verdicts.graded(ours.mean() > 0.5, ours.any())
    return Finding(f"{ours.sum()} of {len(ours)}", verdict, "", f"{theirs.sum()} of {len(theirs)}")


def just_behind(records: pd.DataFrame, paper: pd.DataFrame) -> Finding:
    """Whether LMMK keeps up with our best baseline as it does with the paper's, at each size."""
    ours = [
        gap(*(where(records, setting=size, method=name) for name in ("LMMK", best)))
        for size, best in _over_the_best(records, paper)["best"].items()
    ]
    theirs = _over_the_best(paper, paper)["lead"]
    verdict = verdicts.overall(map(verdicts.keeps_up, ours, theirs))
    found = on_difference(" and ".join(map(str, ours)), verdict)
    return found._replace(published=" and ".join(f"{lead:+.1f}" for lead in theirs))


def _weights(records: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    """A row for each of LMMK's runs, scaled as in Table 2, whose order the kernels have."""
    stored = where(records, method="LMMK")["weights"].tolist()
    weights = pd.DataFrame(stored, columns=paper["descriptor"])
    return weights.div(weights.max(axis=1), axis=0)


def few_descriptors(records: pd.DataFrame, paper: pd.DataFrame) -> Finding:
    """How many descriptors LMMK keeps, on average."""
    kept, theirs = (_weights(records, paper) > 0).sum(axis=1).mean(), (paper["weight"] > 0).sum()
    verdict = verdicts.keeps_few(kept, theirs, len(paper))
    return Finding(f"{kept:.1f} of {len(paper)}", verdict, "", f"{theirs} of {len(paper)}")


def weights_follow_accuracy(records: pd.DataFrame, paper: pd.DataFrame) -> Finding:
    """The rank correlation between the descriptors' weights and kNN's accuracy on each alone."""
    alone = where(records, method="kNN").groupby("setting")["accuracy"].mean()
    ours = _weights(records, paper).mean().corr(alone, "spearman")
    theirs = f"rank correlation {paper['weight'].corr(paper['accuracy'], 'spearman'):.2f}"
    return Finding(f"{ours:.2f}", verdicts.graded(ours >= _CLEAR, ours > 0), "", theirs)


def same_choice(records: pd.DataFrame, paper: pd.DataFrame, names: list[str]) -> Finding:
    """Whether most runs keep these descriptors, or drop them, as the paper does."""
    kept = _weights(records, paper)[names] > 0
    wanted = where(paper, descriptor=names)["weight"].any()
    alike = (kept.mean() > 0.5) == wanted
    measured = ", ".join(
        f"{name} kept in {n} of {len(kept)} runs" for name, n in kept.sum().items()
    )
    theirs = f"{' and '.join(names)} {'kept' if wanted else 'dropped'}"
    return Finding(measured, verdicts.graded(alike.all(), alike.any()), "", theirs)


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


def _table_3(paper: pd.DataFrame) -> pd.DataFrame:
    return where(published("LMMK", 3), dataset=paper["dataset"].item())


def penalty_gains(records: pd.DataFrame, paper: pd.DataFrame) -> Finding:
    """The tuned λ against λ = 0. The paper has the first in Table 3, and the second in its text."""
    tuned = where(_table_3(paper), method="LMMK")["accuracy"].item()
    gain = tuned - paper["accuracy"].item()
    return beats(records.assign(method=records["setting"]), paper, "tuned", "lam=0", by=gain)


def accuracy_without_penalty(records: pd.DataFrame, paper: pd.DataFrame) -> Finding:
    """The controls are the baselines of Table 3, which has the same kernels and splits."""
    theirs = _table_3(paper).query("method != 'LMMK'")
    controls = committed("lmmk_flowers17", "lmmk_voc").merge(theirs[["dataset", "method"]])
    ours = pd.concat([where(records, setting="lam=0"), controls])
    return accuracy(ours, pd.concat([paper, theirs]), "LMMK", ["kNN-ave"])


def _curve(records: pd.DataFrame, parameter: str, measure: str = "accuracy") -> pd.Series:
    """The mean at each value of a swept parameter, in rising order."""
    values = records["setting"].str.extract(f"^{parameter}=(.+)", expand=False).astype(float)
    return records[measure].groupby(values).mean()


def _point(records: pd.DataFrame, parameter: str, value: object) -> pd.DataFrame:
    return where(records, setting=f"{parameter}={value:g}")


def _penalty_curves(records: pd.DataFrame, measure: str) -> tuple[pd.Series, pd.Series, str]:
    """Over the paper's range of λ, and over ours short of λ_max; and where each ends."""
    near, far = _curve(records, "lam", measure), _curve(records, "lam_ratio", measure).drop(1)
    return near, far, f"at λ = {near.index[-1]:g} and at {far.index[-1]:g} λ_max"


def penalty_drops_kernels(records: pd.DataFrame) -> Finding:
    """Whether a kernel is gone by the end of the paper's range of λ, or only of ours."""
    near, far, ends = _penalty_curves(records, "n_selected")
    first, last, furthest = near.iloc[0], near.iloc[-1], far.iloc[-1]
    verdict = verdicts.graded(last <= first - 1, furthest <= first - 1)
    measured = f"{first:.1f}, {last:.1f} and {furthest:.1f}"
    return Finding(measured, verdict, f"kernels at λ = 0, {ends}")


def penalty_harms(records: pd.DataFrame) -> Finding:
    """Whether accuracy has fallen by the end of the paper's range of λ, or only of ours."""
    near, far, ends = _penalty_curves(records, "accuracy")
    last, furthest = near.iloc[-1] - near.max(), far.iloc[-1] - max(near.max(), far.max())
    verdict = verdicts.graded(last < -verdicts.CLOSE, furthest < -verdicts.CLOSE)
    basis = f"points {ends}, against the best λ up to there"
    return Finding(f"{last:+z.1f} and {furthest:+z.1f}", verdict, basis)


def good_range(
    records: pd.DataFrame, parameter: str, symbol: str, low: float, high: float
) -> Finding:
    """Whether the best value of the advised range keeps up with the best of the whole sweep."""
    curve = _curve(records, parameter)
    advised, best = curve.loc[low:high].idxmax(), curve.idxmax()
    if curve[advised] == curve[best]:
        return Finding(f"{symbol} = {advised:g} is best", REPRODUCED)
    lead = gap(_point(records, parameter, advised), _point(records, parameter, best))
    basis = f"{symbol} = {advised:g} against the best, {symbol} = {best:g}"
    return on_difference(lead, verdicts.keeps_up(lead, 0), basis)


def many_neighbours_harm(records: pd.DataFrame, large: int) -> Finding:
    """Whether the best k under ``large`` beats each k from there on."""
    curve = _curve(records, "n_neighbors")
    few, many = curve[curve.index < large], curve[curve.index >= large]
    best, *others = (_point(records, "n_neighbors", k) for k in (few.idxmax(), *many.index))
    each = (verdicts.beats(gap(best, other), verdicts.IN_WORDS) for other in others)
    span = f"{many.min() - few.max():+.1f} to {many.max() - few.max():+.1f}"
    return on_difference(span, verdicts.overall(each), f"against the best k under {large}")


def quadratic_time(records: pd.DataFrame) -> Finding:
    """The slope of a round's log time on the log of the samples."""
    runs = records[records["setting"].str.startswith("samples")]
    sizes = runs["n_train"]
    slope = np.polyfit(np.log(sizes), np.log(runs["seconds"]), 1)[0]
    basis = f"with our solver, for N from {sizes.min():,.0f} to {sizes.max():,.0f}"
    return Finding(f"N^{slope:.2f}", verdicts.quadratic(slope), basis, records=runs)


def fit_over_kernels(records: pd.DataFrame) -> Finding:
    """The time of a fit over that of computing its kernels."""
    ratio = records["seconds"].sum() / records["kernel_seconds"].sum()
    return Finding(f"{ratio:.2g}", verdicts.comparable(ratio))


def extraction_time(records: pd.DataFrame, hours: float) -> Finding:
    """One core's time bounds the wait, however many cores share it."""
    minutes = records["cpu_seconds"].sum() / 60
    return Finding(f"{minutes:.0f} minutes of one core", verdicts.meets(minutes < 60 * hours))


def extraction_memory(records: pd.DataFrame, gigabytes: float) -> Finding:
    """The peak on the set that needs most."""
    peak = records["peak_memory_mb"].max() / 1000
    return Finding(f"{peak:.1f} GB", verdicts.meets(peak < gigabytes))


def accuracy_on_our_kernels(records: pd.DataFrame, paper: pd.DataFrame) -> Finding:
    """LMKL-Net's, for which UNIFORM is the control. On any copy of the set they are a stand-in."""
    ours = records.assign(
        method=records["method"].replace("UNIFORM", "best earlier"), copy="rebuilt"
    )
    return accuracy(ours, paper, "LMKL-Net")._replace(records=ours)
