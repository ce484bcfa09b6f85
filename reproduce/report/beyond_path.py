"""Tables, figures and targets of ``beyond_path``."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from reproduce.core.text import count
from reproduce.datasets import load
from reproduce.datasets.timeseries import AUSLAN_CHANNELS, UTKINECT_CHANNELS
from reproduce.experiments.beyond_path import (
    EVERY_KERNEL,
    FOREST,
    INFORMATION,
    METHODS,
    OURS,
    TIMING,
)
from reproduce.report import verdicts
from reproduce.report.cells import cell
from reproduce.report.fields import numbers
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import BLUE, GREY, looks
from reproduce.report.tables import Html, dataset_title, mean_and_spread, paragraph, series, table
from reproduce.report.verdicts import NO_RECORD, Claim
from reproduce.runs.study import Results

_PAGE = "beyond_path"
_FITS, _AGREEMENT = 5, 1e-6
_NAMED = 4  # lines of a path
_NOTHING = "Not measured: no run of this kind is recorded."


def _timings(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame["setting"] == TIMING].drop_duplicates("dataset")


def _sweep(frame: pd.DataFrame, dataset: str) -> pd.DataFrame:
    """A set's records of accuracy at a given number of kernels. The scales pool."""
    chosen = frame[
        (frame["dataset"] == dataset) & frame["setting"].astype(str).str.startswith("n=")
    ]
    return chosen.drop_duplicates(["method", "setting", "seed"]).assign(scale="")


def _lead(sweep: pd.DataFrame, rival: str) -> verdicts.Difference | None:
    """LMMK's lead in accuracy, averaged over the numbers of kernels at which both were run."""
    ours, theirs = (sweep[sweep["method"] == name] for name in (OURS, rival))
    if ours.empty or theirs.empty:
        return None
    shared = ours[["setting", "seed"]].merge(theirs[["setting", "seed"]])
    keys, values = ["dataset", "copy", "scale", "seed"], ["accuracy", "n_train", "n_test"]
    means = (each.merge(shared).groupby(keys)[values].mean() for each in (ours, theirs))
    return verdicts.paired_difference(*(each.reset_index() for each in means))


def claims(results: Results) -> list[Claim]:
    """The path's cost and exactness, and how ``max_kernels`` compares with two rankings."""
    frame = series(results.frame)[0].frame
    timings = _timings(frame)

    def claim(
        aim: str,
        target: str,
        values: dict[str, float],
        form: str,
        holds: Callable[[float], bool],
        section: str = "what-it-costs",
    ) -> Claim:
        measured = ", ".join(f"{v:{form}} on {dataset_title(name)}" for name, v in values.items())
        verdict = verdicts.overall(verdicts.meets(holds(value)) for value in values.values())
        return Claim(aim, target, measured or NO_RECORD, verdict, _PAGE, section=section)

    def costs(unit: str) -> dict[str, float]:
        return {row.dataset: row.seconds / getattr(row, unit) for row in timings.itertuples()}

    leads = {}
    for dataset in results.datasets:
        gaps = [_lead(_sweep(frame, dataset), rival) for rival in (INFORMATION, FOREST)]
        if all(gaps):
            leads[dataset] = min(gap.mean for gap in gaps if gap)
    errors = {row.dataset: row.objective_difference for row in timings.itertuples()}
    cost, most = "A 20-point path costs few", f"at most {_FITS} fits"
    same, default = costs("fit_seconds"), costs("default_fit_seconds")
    return [
        claim(
            f"{cost} single fits of one round, as its points are",
            most,
            same,
            ".1f",
            lambda n: n <= _FITS,
        ),
        claim(
            f"{cost} default fits, which have three rounds",
            most,
            default,
            ".1f",
            lambda n: n <= _FITS,
        ),
        claim(
            "Each point's objective equals a cold fit's",
            "within a millionth",
            errors,
            ".0e",
            lambda error: error <= _AGREEMENT,
        ),
        claim(
            "LMMK's n kernels predict as well as the better ranking's",
            "a mean lead of 0 points or more",
            leads,
            "+.1f",
            lambda lead: lead >= 0,
            "accuracy-against-n",
        ),
    ]


def timing_table(results: Results) -> Html:
    """The path's time beside that of single fits."""
    parts = []
    for part in series(results.frame):
        rows = []
        for row in _timings(part.frame).itertuples():
            n_points = len(row.lam_ratios)
            times = row.seconds, n_points * row.fit_seconds, row.default_fit_seconds
            units = row.fit_seconds, row.default_fit_seconds
            rows.append(
                [
                    dataset_title(row.dataset, row.copy),
                    *(f"{seconds:.2f}" for seconds in times),
                    *(f"{row.seconds / unit:.1f}" for unit in units),
                    f"{row.objective_difference:.0e}",
                    numbers("{:.0f} of {points}", row.n_same_selection, points=n_points),
                ]
            )
        if rows:
            header = ["Set", "Path, s", "Its points from cold, s", "One default fit, s"]
            header += ["Path, in one-round fits", "Path, in default fits"]
            header += [
                "Largest relative gap in the objective",
                "Points with the cold fit's kernels",
            ]
            timed = _timings(part.frame)
            sizes = ", ".join(f"{r.n_train:,.0f} × {r.n_kernels:.0f}" for r in timed.itertuples())
            hardware = ", ".join(timed["hardware"].unique())
            note = f"On one thread of {hardware}. The sets' samples × kernels are {sizes}."
            parts.append(table(header, rows, note, f"The cost of a path: {part.label.lower()}"))
    return Html("".join(parts)) or paragraph(_NOTHING)


def _kernel_names(dataset: str, n_kernels: int) -> Sequence[str]:
    """Without reading a file, since the book builds without data."""
    channels = {"utkinect": UTKINECT_CHANNELS, "auslan": AUSLAN_CHANNELS}
    return channels.get(dataset) or load(dataset).names or [str(m) for m in range(n_kernels)]


def plot_paths(results: Results, ax: Canvas = None) -> Drawn:
    """For each set, each kernel's share of the weight along λ, and how many keep one."""
    timings = _timings(series(results.frame)[0].frame)
    if timings.empty:
        return None
    size = (7, 0.4 + 2.2 * len(timings))
    panels = Panels(ax, len(timings), 2, figsize=size, sharex=True, width_ratios=(2, 1))
    for (left, right), row in zip(panels.axes, timings.itertuples(), strict=True):
        shares, ratios = 100 * np.array(row.path_shares), row.lam_ratios
        names = _kernel_names(row.dataset, shares.shape[1])
        left.plot(ratios, shares, color=GREY, lw=0.6, alpha=0.5)
        heaviest = np.lexsort(shares[np.argsort(ratios)])[::-1][:_NAMED]
        for kernel, look in zip(heaviest, looks(names[m] for m in heaviest).values(), strict=True):
            left.plot(ratios, shares[:, kernel], **look, ms=3.5, lw=1.2, label=names[kernel])
        left.legend(loc="upper left", fontsize=8)
        left.set(title=dataset_title(row.dataset), xscale="log", ylabel="share of the weight (%)")
        right.plot(ratios, row.path_n_selected, "o-", color=BLUE, ms=2.5)
        right.set(ylabel="kernels kept", ylim=(0, None))
    for bottom in panels.axes[-1]:
        bottom.set(xlabel=r"$\lambda / \lambda_{\max}$")
    return panels.drawn


def _own_table(results: Results) -> Html:
    """A reader's estimators choose their own number of kernels, so they have no place under n."""
    frame = series(results.frame, results.added)[0].frame
    rows = [
        [name, *(mean_and_spread(cell(frame, each, name)["accuracy"]) for each in results.datasets)]
        for name in (EVERY_KERNEL, *results.added)
    ]
    header = ["Method", *map(dataset_title, results.datasets)]
    return table(header, rows, title="Your estimators, given all the kernels: accuracy in %")


def accuracy_tables(results: Results) -> Html:
    """For each set, each method's accuracy at each number of kernels allowed."""
    parts = []
    for dataset in results.datasets:
        for part in series(results.frame, results.added):
            if (sweep := _sweep(part.frame, dataset)).empty:
                continue
            means = sweep.pivot_table("accuracy", "method", "max_kernels")
            rows = [
                [
                    method,
                    *("" if np.isnan(mean) else f"{mean:.1f}" for mean in means.loc[method]),
                    "" if method == OURS else _lead(sweep, method) or "",
                ]
                for method in METHODS
                if method in means.index
            ]
            header = ["Choice", *(f"n = {n:.0f}" for n in means), "LMMK's lead"]
            first, every = sweep.iloc[0], cell(part.frame, dataset, EVERY_KERNEL)
            note = (
                f"Mean accuracy in % over {count(sweep['seed'].nunique(), 'run')}, "
                f"with {first.n_train:,.0f} training and {first.n_test:,.0f} test samples. "
            )
            if len(every):
                note += f"All {every['n_selected'].iloc[0]:.0f} kernels give "
                note += f"{mean_and_spread(every['accuracy'])}%. "
            if len(ours := sweep[sweep["method"] == OURS]):
                kept = ours.groupby("max_kernels")["n_selected"].mean()
                note += f"Allowed {kept.index[-1]:.0f}, LMMK keeps {kept.iloc[-1]:.1f} on average."
            title = f"{dataset_title(dataset, first['copy'])}: {part.label.lower()}"
            parts.append(table(header, rows, note, title))
    parts += [_own_table(results)] if results.added else []
    return Html("".join(parts)) or paragraph(_NOTHING)


def plot_accuracy(results: Results, ax: Canvas = None) -> Drawn:
    """Mean accuracy against the kernels allowed, with that of all kernels as a line."""
    frame = series(results.frame, results.added)[0].frame
    sweeps = {name: sweep for name in results.datasets if len(sweep := _sweep(frame, name))}
    if not sweeps:
        return None
    panels = Panels(ax, 1, len(sweeps), figsize=(7, 3.9), sharey=True)
    handles, styles = {}, looks([*METHODS, *results.added])
    for panel, (dataset, sweep) in zip(panels.axes[0], sweeps.items(), strict=True):
        means = sweep.pivot_table("accuracy", "max_kernels", "method")
        for method in (name for name in METHODS if name in means):
            (handles[method],) = panel.plot(means[method], **styles[method], lw=1)
        if len(every := cell(frame, dataset, EVERY_KERNEL)):
            handles[EVERY_KERNEL] = panel.axhline(every["accuracy"].mean(), color=GREY, ls=":")
        for name in results.added:
            level = [cell(frame, dataset, name)["accuracy"].mean()] * len(means)
            (handles[name],) = panel.plot(means.index, level, **styles[name], ls="--", lw=1)
        panel.set(title=dataset_title(dataset), xlabel="kernels allowed, n", xscale="log")
        panel.set_xticks(means.index, [f"{n:.0f}" for n in means.index])
        panel.minorticks_off()
    panels.axes[0, 0].set(ylabel="accuracy (%)")
    panels.legend(3, handles)
    return panels.drawn
