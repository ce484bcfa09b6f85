"""Tables, figures and targets of ``beyond_path``."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from reproduce.core.text import count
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
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import BLUE, GREY, looks
from reproduce.report.tables import Html, dataset_title, mean_and_spread, paragraph, series, table
from reproduce.report.verdicts import NO_RECORD, Claim
from reproduce.runs.study import Results

_PAGE = "beyond_path"
_FITS, _AGREEMENT = 5, 1e-6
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
            rows.append(
                [
                    dataset_title(row.dataset, row.copy),
                    f"{row.n_train:,.0f} × {row.n_kernels:.0f}",
                    *(f"{seconds:.2f}" for seconds in times),
                    f"{row.n_same_selection:.0f} of {n_points}",
                ]
            )
        if rows:
            header = ["Set", "Samples × kernels", "Path, s", "Its points from cold, s"]
            header += ["One default fit, s", "Points with the cold fit's kernels"]
            hardware = ", ".join(_timings(part.frame)["hardware"].unique())
            parts.append(table(header, rows, f"{part.label} on one thread of {hardware}."))
    return Html("".join(parts)) or paragraph(_NOTHING)


def plot_paths(results: Results, ax: Canvas = None) -> Drawn:
    """Each kernel's share of the weight along λ, and under it how many keep one."""
    timings = _timings(series(results.frame)[0].frame)
    if timings.empty:
        return None
    grid = {"sharex": True, "sharey": "row", "height_ratios": (2, 1)}
    panels = Panels(ax, 2, len(timings), figsize=(7, 4), **grid)
    for (top, bottom), row in zip(panels.axes.T, timings.itertuples(), strict=True):
        top.plot(row.lam_ratios, 100 * np.array(row.path_shares), color=BLUE, lw=0.9, alpha=0.7)
        top.set(title=dataset_title(row.dataset), xscale="log")
        bottom.plot(row.lam_ratios, row.path_n_selected, "o-", color=BLUE, ms=2.5)
        bottom.set(xlabel=r"$\lambda / \lambda_{\max}$")
    panels.axes[0, 0].set(ylabel="share of the weight (%)")
    panels.axes[1, 0].set(ylabel="kernels kept", ylim=(0, None))
    return panels.drawn


def accuracy_tables(results: Results) -> Html:
    """For each set, each method's accuracy at each number of kernels allowed."""
    parts = []
    for dataset in results.datasets:
        for part in series(results.frame):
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
                f"{part.label}: mean accuracy in % over {count(sweep['seed'].nunique(), 'run')}, "
                f"with {first.n_train:,.0f} training and {first.n_test:,.0f} test samples. "
            )
            if len(every):
                note += f"All {every['n_selected'].iloc[0]:.0f} kernels give "
                note += f"{mean_and_spread(every['accuracy'])}%. "
            if len(ours := sweep[sweep["method"] == OURS]):
                kept = ours.groupby("max_kernels")["n_selected"].mean()
                note += f"Allowed {kept.index[-1]:.0f}, LMMK keeps {kept.iloc[-1]:.1f} on average."
            title = paragraph(dataset_title(dataset, first["copy"]), "table-title")
            parts += [title, table(header, rows, note)]
    return Html("".join(parts)) or paragraph(_NOTHING)


def plot_accuracy(results: Results, ax: Canvas = None) -> Drawn:
    """Mean accuracy against the kernels allowed, with that of all kernels as a line."""
    frame = series(results.frame)[0].frame
    sweeps = {name: sweep for name in results.datasets if len(sweep := _sweep(frame, name))}
    if not sweeps:
        return None
    panels = Panels(ax, 1, len(sweeps), figsize=(7, 3.9), sharey=True)
    handles, styles = {}, looks(METHODS)
    for panel, (dataset, sweep) in zip(panels.axes[0], sweeps.items(), strict=True):
        means = sweep.pivot_table("accuracy", "max_kernels", "method")
        for method in (name for name in METHODS if name in means):
            (handles[method],) = panel.plot(means[method], **styles[method], lw=1)
        if len(every := cell(frame, dataset, EVERY_KERNEL)):
            handles[EVERY_KERNEL] = panel.axhline(every["accuracy"].mean(), color=GREY, ls=":")
        panel.set(title=dataset_title(dataset), xlabel="kernels allowed, n", xscale="log")
        panel.set_xticks(means.index, [f"{n:.0f}" for n in means.index])
        panel.minorticks_off()
    panels.axes[0, 0].set(ylabel="accuracy (%)")
    panels.legend(3, handles)
    return panels.drawn
