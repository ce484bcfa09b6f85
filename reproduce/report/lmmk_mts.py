"""Tables, figures and verdicts of ``lmmk_mts``."""

import numpy as np
import pandas as pd

from reproduce.datasets import CATALOGUE
from reproduce.experiments.lmmk_mts import BASELINE_ROWS, READINGS
from reproduce.report import verdicts
from reproduce.report.cells import cell, column, label, tested_on, where
from reproduce.report.comparisons import (
    accuracy_finding,
    best_finding,
    controls,
    gap,
    joint_finding,
    lead_finding,
)
from reproduce.report.image_pages import cost_notes
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.published import published
from reproduce.report.style import GREY, looks
from reproduce.report.tables import Html, dataset_title, series, table
from reproduce.report.verdicts import (
    NO_RECORD,
    NOT_MEASURED,
    NOT_REPRODUCED,
    REPRODUCED,
    Claim,
    Finding,
)
from reproduce.runs.study import Results

_PAGE, _TABLE = "lmmk_mts", "paired-differences"
#: How many kernels each set has here, and in the paper.
_KERNELS = {"utkinect": (60, 60), "auslan": (22, 128), "pems-sf": (963, 963)}


def _paper(dataset: str, method: str) -> pd.Series | None:
    rows = published("lmmk", 4).set_index(["dataset", "method"])
    key = (dataset, "LMMK" if method in READINGS else method)
    return rows.loc[key] if key in rows.index else None


def claims(results: Results) -> list[Claim]:
    """The claims of §4.5 for each set, then those about all the sets, and one of §3.1."""
    frame, found = series(results.frame)[0].frame, []
    sets = [name for name in results.datasets if _paper(name, "LMMK") is not None]
    for dataset in sets:
        records = where(frame, dataset=dataset)
        found += tested_on(records, _set_claims(records, dataset), _TABLE)
    found += tested_on(frame, _rank_claims(frame, sets), _TABLE)
    return found + tested_on(frame, [_rounds_claim(frame)], "method")


def _set_claims(frame: pd.DataFrame, dataset: str) -> list[Claim]:
    rows = published("lmmk", 4).query("dataset == @dataset").set_index("method")
    paper, best = rows.loc["LMMK"], rows["accuracy"].drop("LMMK").idxmax()
    leads = paper.accuracy - rows["accuracy"]
    ours, title = cell(frame, dataset, "LMMK"), dataset_title(dataset)
    n_ours, n_paper = _KERNELS[dataset]
    few = f"{paper.n_selected:.0f} of {n_paper}"

    def claim(topic: str, statement: str, theirs: str, finding: Finding) -> Claim:
        return finding.on(f"{statement} on {title}", theirs, _PAGE, topic, title)

    if ours.empty:
        statement = "LMMK's accuracy, its few channels and its lead"
        theirs = f"{paper.accuracy}% with {few}; {leads['kNN-ave']:+.1f} over kNN-ave, "
        theirs += f"{leads[best]:+.1f} over {best}"
        absent = Finding(basis="the book was made without this set's files")
        return [claim(verdicts.ACCURACY, statement, theirs, absent)]

    baselines = pd.concat([cell(frame, dataset, method) for method in BASELINE_ROWS])
    checks = controls(baselines, rows["accuracy"].drop("LMMK"), "kNN-ave")
    reached = accuracy_finding(ours, paper.accuracy, checks)
    found = [claim(verdicts.ACCURACY, "LMMK's accuracy", f"{paper.accuracy}%", reached)]

    kept = ours["n_selected"].mean()
    sparse = Finding(f"{kept:.1f} of {n_ours}", verdicts.keeps_few(kept, paper.n_selected, n_ours))
    if n_ours != n_paper:
        sparse = Finding(sparse.measured, NOT_MEASURED, "the counts cannot be compared")
    found.append(claim(verdicts.FEW_KERNELS, "LMMK keeps few channels", few, sparse))

    our_leads = {method: gap(ours, cell(frame, dataset, method)) for method in BASELINE_ROWS}
    gain = lead_finding(our_leads["kNN-ave"], leads["kNN-ave"])
    found.append(claim(verdicts.OVER_KNN, "LMMK beats kNN-ave", f"{leads['kNN-ave']:+.1f}", gain))
    theirs, lead = f"{leads[best]:+.1f} over {best}", best_finding(our_leads, leads[best])
    return [*found, claim(verdicts.BEST, "LMMK beats every baseline", theirs, lead)]


def _runner_up(frame: pd.DataFrame, dataset: str, means: pd.Series) -> Finding:
    """The better of DMKL and MKL-TR against the other baselines, whose accuracies are ``means``."""
    paper = where(published("lmmk", 4), dataset=dataset).set_index("method")["accuracy"]
    named = ["DMKL", "MKL-TR"]
    others, better = [name for name in BASELINE_ROWS if name not in named], means[named].idxmax()
    ours = cell(frame, dataset, better)
    leads = {name: gap(ours, cell(frame, dataset, name)) for name in others}
    found = best_finding(leads, paper[named].max() - paper[others].max())
    return found._replace(basis=f"{label(better)} {found.basis}")


def _rank_claims(frame: pd.DataFrame, sets: list[str]) -> list[Claim]:
    """Where the methods rank, on the sets that have records of them all."""
    methods = ["LMMK", *BASELINE_ROWS]
    best, places = {}, {}
    for dataset in sets:
        cells = {method: cell(frame, dataset, method) for method in methods}
        if all(map(len, cells.values())):
            means = pd.concat(cells.values()).groupby("method")[["accuracy", "n_selected"]].mean()
            name, place = dataset_title(dataset), means["n_selected"].rank(method="max")["LMMK"]
            best[name] = _runner_up(frame, dataset, means["accuracy"])
            verdict = REPRODUCED if place <= 3 else NOT_REPRODUCED
            places[name] = Finding(f"place {place:.0f} of {len(methods)}", verdict)
    fewest = "LMMK is among the three methods that keep the fewest channels"
    return [
        joint_finding(places).on(fewest, "with DMKL and MKL-TR", _PAGE),
        joint_finding(best).on(
            "DMKL or MKL-TR is the most accurate baseline", "on each set", _PAGE
        ),
    ]


def _rounds_claim(frame: pd.DataFrame) -> Claim:
    runs = frame[frame["method"] == "LMMK"].get("objectives", pd.Series()).dropna()
    falls = np.array([1 - objectives[-1] / objectives[0] for objectives in runs])
    measured = NO_RECORD
    if len(falls):
        measured = f"in {(falls > 0).sum()} of {len(falls)} runs, by {falls.mean():.0%} on average"
    verdict = verdicts.overall(REPRODUCED if fall > 0 else NOT_REPRODUCED for fall in falls)
    statement = "A few more rounds, each with new neighbours, lower the objective"
    return Claim(statement, "§3.1, in words", measured, verdict, _PAGE)


def leads_table(results: Results) -> Html:
    """LMMK's lead over each method on each set that has records, beside the published one."""
    frame = series(results.frame, results.added)[0].frame
    sets = [name for name in results.datasets if len(cell(frame, name, "LMMK"))]
    rows = []
    for method in (name for name in results.methods if name != "LMMK"):
        row: list[object] = [label(method)]
        for name in sets:
            ours, rival = _paper(name, "LMMK"), None if method in READINGS else _paper(name, method)
            row.append(gap(cell(frame, name, "LMMK"), cell(frame, name, method)) or "")
            row.append(
                "–" if ours is None or rival is None else f"{ours.accuracy - rival.accuracy:+.1f}"
            )
        rows.append(row)
    remarks = []
    for name in sets:
        first = (records := where(frame, dataset=name)).iloc[0]
        origin = next(one.note for one in CATALOGUE[name].copies if one.kind == first["copy"])
        sizes = f"{first.n_train:,.0f} training and {first.n_test:,.0f} test series"
        remarks += [f"{dataset_title(name)} has {sizes}.", origin, cost_notes(records)]
    header = [dataset_title(name) + whose for name in sets for whose in ("", ", paper")]
    note = " ".join(filter(None, remarks))
    return table(["Lead over", *header], rows, note, "LMMK's lead in points of accuracy")


def plot_accuracy_against_kernels(results: Results, ax: Canvas = None) -> Drawn:
    """For each set, a line for each method: its accuracy beside the kernels that it keeps."""
    frame = series(results.frame, results.added)[0].frame
    datasets = [name for name in results.datasets if (frame["dataset"] == name).any()]
    if not datasets:
        return None
    height = 0.3 + len(datasets) * (0.8 + 0.2 * len(results.methods))
    panels = Panels(ax, len(datasets), 2, figsize=(7, height), sharey=True)
    marks = looks(results.methods)
    measures = {"accuracy": "accuracy (%)", "n_selected": "kernels kept"}
    for dataset, pair in zip(datasets, panels.axes, strict=True):
        for panel, (measure, name) in zip(pair, measures.items(), strict=True):
            for place, method in enumerate(results.methods):
                if len(values := column(cell(frame, dataset, method), measure)):
                    spread = values.std() if len(values) > 1 else None
                    panel.errorbar(values.mean(), place, xerr=spread, **marks[method], lw=0.8, ms=6)
            panel.set_yticks(range(len(marks)), map(label, marks), parse_math=False)
            panel.set(title=dataset_title(dataset), xlabel=name, ylim=(len(marks) - 0.4, -0.6))
        pair[1].set_xlim(left=0)
        if (paper := _paper(dataset, "LMMK")) is not None:
            pair[0].axvline(paper.accuracy, color=GREY, ls=":", label="LMMK's published accuracy")
    panels.legend(1)
    return panels.drawn
