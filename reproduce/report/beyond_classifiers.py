"""Tables, figure and targets of ``beyond_classifiers``."""

import numpy as np
import pandas as pd

from reproduce.baselines import BASELINES
from reproduce.benchmarks.classifiers import CLASSIFIERS
from reproduce.benchmarks.methods import MKL
from reproduce.benchmarks.table_peers import PEERS
from reproduce.datasets.synthetic import XOR
from reproduce.experiments.beyond_classifiers import (
    COLUMNS,
    FEW,
    LARGE,
    LIMIT,
    LIMITED,
    SETS,
    TABLES,
    WEIGHTS,
)
from reproduce.experiments.lmmk_caltech101 import SIZES, setting
from reproduce.report import verdicts
from reproduce.report.causes import crossed, gains
from reproduce.report.cells import by_scale, column, judged, label, percent, title, where
from reproduce.report.comparisons import gap
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import looks
from reproduce.report.tables import Html, dataset_title, mean_and_spread, table
from reproduce.report.verdicts import NO_RECORD, Claim, Difference
from reproduce.runs.study import Results, stored_results

_PAGE = "beyond_classifiers"
#: The page that has a set's baselines, and the setting of their records.
_TABLES = {
    "caltech101": ("lmmk_caltech101", setting(SIZES[-1])),
    "flowers17": ("lmmk_flowers17", ""),
    "voc2007": ("lmmk_voc", ""),
    "utkinect": ("lmmk_mts", ""),
    "auslan": ("lmmk_mts", ""),
}
_MOST_BEHIND, _TARGET = 0.5, 96
_LEAD_ON_TABLES = 1
_ACCURACIES = {XOR: 95, "letter": 98.3, "covtype": 86, "aloi": 91}


def best_baseline(ours: pd.DataFrame) -> tuple[str, Difference | None]:
    """The baseline of the set's table that leads these records by most, and their lead over it."""
    if ours.empty or ours["dataset"].iloc[0] not in _TABLES:
        return "", None
    first = ours.iloc[0]
    page, size = _TABLES[first["dataset"]]
    same = {name: first[name] for name in ("dataset", "copy", "scale")}
    cells = where(judged(stored_results(page)), setting=size, **same).groupby("method")
    leads = {str(n): lead for n, each in cells if n in BASELINES and (lead := gap(ours, each))}
    best = min(leads, key=lambda name: leads[name].mean, default="")
    return best, leads.get(best)


def _on_stacks(results: Results) -> list[str]:
    """The page's sets that come as kernel stacks."""
    return [name for name in results.datasets if name not in sum(TABLES.values(), LARGE)]


def _against_peers(frame: pd.DataFrame, group: str) -> Claim:
    """On the means over a group of tables, of which every cell must be measured."""
    cells = where(frame, setting=COLUMNS).reindex(
        columns=["dataset", "method", "accuracy", "log_loss"]
    )
    cells = cells[cells["dataset"].isin(TABLES[group])].groupby(["method", "dataset"]).mean()
    measured, holds = NO_RECORD, None
    if len(cells) == (1 + len(PEERS)) * len(TABLES[group]):
        means = cells.groupby("method").mean()
        (accuracy, loss), peers = means.loc[MKL], means.loc[list(PEERS)]
        lead, best = accuracy - peers["accuracy"].max(), peers["accuracy"].idxmax()
        measured = (
            f"{accuracy:.1f}%, {lead:+.2f} points over {best}; "
            f"log loss {loss:.3f} against {peers['log_loss'].min():.3f}"
        )
        holds = bool(lead >= _LEAD_ON_TABLES and loss <= peers["log_loss"].min())
    aim = f"{MKL} leads five usual classifiers on the {group} tables"
    wanted = f"a mean {_LEAD_ON_TABLES} point above the best, and a log loss no worse"
    return Claim(aim, wanted, measured, verdicts.meets(holds), _PAGE, section="on-tables")


def _reaches(frame: pd.DataFrame, dataset: str, target: float) -> Claim:
    ours = where(frame, dataset=dataset, method=MKL)
    verdict = verdicts.meets(bool(ours["accuracy"].mean() >= target) if len(ours) else None)
    aim = f"{MKL}'s accuracy on {title(frame, dataset)}"
    section = "on-the-large-sets" if dataset in LARGE else "on-tables"
    return Claim(aim, f"{target}%", percent(ours), verdict, _PAGE, section=section)


def claims(results: Results) -> list[Claim]:
    """MKLClassifier's targets."""
    frame, section = judged(results), "on-kernel-stacks"
    found = [_against_peers(frame, group) for group in ("KEEL", "wide")]
    found += [_reaches(frame, dataset, target) for dataset, target in _ACCURACIES.items()]
    for dataset in SETS:
        ours = where(frame, dataset=dataset, method=MKL, setting="")
        name, lead = best_baseline(ours)
        found.append(
            Claim(
                f"{MKL} keeps up with the best baseline on {dataset_title(dataset)}",
                f"at most {_MOST_BEHIND} points behind",
                f"{percent(ours)}; {lead} over {label(name)}" if lead else NO_RECORD,
                verdicts.meets(bool(lead.mean >= -_MOST_BEHIND) if lead else None),
                _PAGE,
                section=section,
            )
        )
    few, measured, holds = where(frame, method=MKL, setting=FEW), NO_RECORD, None
    if len(few):
        measured = f"{percent(few)} on {few['n_selected'].mean():.1f} channels"
        holds = bool(few["accuracy"].mean() >= _TARGET and few["n_selected"].max() <= LIMIT)
    aim = f"{MKL}'s accuracy on few channels of {dataset_title(LIMITED)}"
    wanted = f"{_TARGET}% on at most {LIMIT} channels"
    return [*found, Claim(aim, wanted, measured, verdicts.meets(holds), _PAGE, section=section)]


def crossed_table(results: Results) -> Html:
    """Every set's weights against the classifiers."""
    parts = []
    for source, scale, frame in by_scale(results):
        rows = []
        for dataset in _on_stacks(results):
            for weights in WEIGHTS:
                records = where(frame, dataset=dataset, setting=weights)
                cells = (where(records, method=name)["accuracy"] for name in CLASSIFIERS)
                rows.append([title(frame, dataset), weights, *map(mean_and_spread, cells)])
        heading = f"Accuracy by weights and classifier, %: {source.lower()} at {scale} scale"
        parts.append(table(["Set", "Weights", *CLASSIFIERS], rows, title=heading))
    return Html("".join(parts))


def gains_table(results: Results) -> Html:
    """What changing one of the two does for LMMK."""
    frame, rows = judged(results), []
    for dataset in _on_stacks(results):
        if (means := crossed(frame, dataset)).notna().all(axis=None):
            best = ", ".join(reversed(means.stack().idxmax()))
            rows.append([title(frame, dataset), *(f"{x:.1f}" for x in gains(means)), best])
    header = ["Set", "By another classifier", "By other weights", "Best cell"]
    return table(header, rows, title="The most that LMMK gains by one change, in points")


def estimator_table(results: Results) -> Html:
    """Our estimators and the reader's methods, beside each set's best baseline."""
    parts = []
    for source, scale, frame in by_scale(results):
        rows = []
        chosen = frame[frame["method"].isin([MKL, *results.added]) & (frame["setting"] != COLUMNS)]
        for dataset in _on_stacks(results):
            for (limit, method), ours in where(chosen, dataset=dataset).groupby(
                ["setting", "method"], sort=False
            ):
                name, lead = best_baseline(ours)
                kept = column(ours, "n_selected")
                rows.append(
                    [
                        title(frame, dataset) + f", at most {LIMIT} channels" * bool(limit),
                        method,
                        mean_and_spread(ours["accuracy"]),
                        f"{kept.mean():.1f}" if len(kept) else "",
                        label(name),
                        lead or "",
                    ]
                )
        header = [
            "Set",
            "Method",
            "Accuracy, %",
            "Kernels",
            "Best baseline",
            "Lead",
        ]
        heading = f"Against the best baselines: {source.lower()} at {scale} scale"
        parts.append(table(header, rows, title=heading))
    return Html("".join(parts))


def plot_crossed(results: Results, ax: Canvas = None) -> Drawn:
    """A panel for each set, with a mark for each classifier and weights."""
    frame = judged(results)
    sets = [name for name in results.datasets if crossed(frame, name).notna().any(axis=None)]
    if not sets:
        return None
    panels = Panels(ax, 1, len(sets), figsize=(8, 3), sharey=True)
    places, styles = np.arange(len(CLASSIFIERS)), looks(WEIGHTS)
    for panel, dataset in zip(panels.axes[0], sets, strict=True):
        for shift, (weights, means) in enumerate(crossed(frame, dataset).iterrows(), -1):
            panel.plot(means, places + 0.18 * shift, ls="", label=weights, **styles[weights])
        panel.set(
            title=dataset_title(dataset), xlabel="accuracy (%)", ylim=(len(places) - 0.5, -0.5)
        )
        panel.set_yticks(places, [name.replace(", ", ",\n") for name in CLASSIFIERS])
        panel.margins(x=0.12)
    panels.legend(3)
    return panels.drawn
