"""Tables, figure and targets of ``beyond_svm``."""

import pandas as pd

from reproduce.experiments.beyond_svm import LIMITS, METHOD, RIVALS, SUBJECTS
from reproduce.report import verdicts
from reproduce.report.cells import cell, column
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.published import published
from reproduce.report.style import GREY, looks
from reproduce.report.tables import Html, dataset_title, mean_and_spread, paragraph, series, table
from reproduce.report.verdicts import NO_RECORD, Claim
from reproduce.runs.study import Results, stored_results

_PAGE = "beyond_svm"
_TARGETS = {"utkinect": 96, "auslan": 96}

Cases = dict[tuple[str, str], dict[str, pd.DataFrame]]


def _cases(results: Results, frame: pd.DataFrame) -> Cases:
    """Each method's records, for each set and kind of split that ``frame`` has."""
    table4 = stored_results("lmmk_mts", results.scale).frame
    cases = {}
    for dataset in results.datasets:
        for setting in ("", SUBJECTS):
            own = frame[(frame["dataset"] == dataset) & (frame["setting"] == setting)]
            if len(own):
                rivals = own if setting else table4[table4["copy"].isin(own["copy"])]
                cases[dataset, setting] = {METHOD: cell(own, dataset, METHOD)} | {
                    method: cell(rivals, dataset, method) for method in RIVALS
                }
                cases[dataset, setting] |= {
                    name: cell(own, dataset, name) for name in results.added
                }
    return cases


def claims(results: Results) -> list[Claim]:
    """The accuracy on each set's random halves, within its limit on kernels."""
    frame, found = series(results.frame)[0].frame, []
    for dataset, target in _TARGETS.items():
        ours = cell(frame[frame["setting"] == ""], dataset, METHOD)
        measured, holds = NO_RECORD, None
        if len(ours):
            accuracy, kept = ours["accuracy"], ours["n_selected"]
            measured = f"{mean_and_spread(accuracy)}% on {kept.mean():.1f} kernels"
            holds = bool(accuracy.mean() >= target and kept.max() <= LIMITS[dataset])
        aim = f"LMMK+SVM's accuracy on {dataset_title(dataset)}"
        wanted = f"{target}% on at most {LIMITS[dataset]} kernels"
        found.append(
            Claim(
                aim,
                wanted,
                measured,
                verdicts.meets(holds),
                _PAGE,
                section="on-the-splits-of-table-4",
            )
        )
    return found


def comparison(results: Results, setting: str = "") -> Html:
    """The three methods on each set, for the random halves or with subjects held out."""
    parts = []
    paper = published("lmmk", 4).query("method == 'LMMK'").set_index("dataset")
    for part in series(results.frame, results.added):
        for (dataset, kind), cells in _cases(results, part.frame).items():
            if kind != setting:
                continue
            rows = []
            for method, records in cells.items():
                lead = (
                    None if method == METHOD else verdicts.paired_difference(cells[METHOD], records)
                )
                kept = (
                    f"{counts.mean():.1f}" if len(counts := column(records, "n_selected")) else ""
                )
                accuracy = mean_and_spread(records["accuracy"])
                rows.append([method, accuracy, kept, len(records) or "", lead or ""])
            note = ""
            if not setting and dataset in paper.index:
                note = f"The paper gives {paper.loc[dataset, 'accuracy']}% for LMMK."
            copy = pd.concat(cells.values())["copy"].iloc[0]
            header = ["Method", "Accuracy, %", "Kernels", "Runs", "LMMK+SVM's lead"]
            title = f"{dataset_title(dataset, copy)}, {setting or 'random halves'}"
            parts.append(table(header, rows, note, f"{title}: {part.label.lower()}"))
    return Html("".join(parts)) or paragraph("Not measured: no run of this kind is recorded.")


def plot_runs(results: Results, ax: Canvas = None) -> Drawn:
    """Every run's accuracy against the kernels that it kept."""
    cases = _cases(results, series(results.frame, results.added)[0].frame)
    if not cases:
        return None
    panels = Panels(ax, 1, len(cases), figsize=(7, 3.4), sharey=True)
    handles, styles = {}, looks([METHOD, *RIVALS, *results.added])
    for panel, ((dataset, setting), cells) in zip(panels.axes[0], cases.items(), strict=True):
        # A reader's method that reports no weights is drawn as keeping all the kernels.
        everything = max(map(len, column(pd.concat(cells.values()), "weights")), default=0)
        for method, runs in cells.items():
            if len(runs):
                x, y = runs["n_selected"].astype(float).fillna(everything), runs["accuracy"]
                style = styles[method] | ({"ms": 8, "zorder": 3} if method == METHOD else {"ms": 6})
                (handles[method],) = panel.plot(x, y, **style, ls="", alpha=0.7)
        if not setting and dataset in _TARGETS:
            handles["target"] = panel.axhline(_TARGETS[dataset], color=GREY, ls=":")
        title = f"{dataset_title(dataset)},\n{setting or 'random halves'}"
        panel.set(title=title, xlabel="kernels kept", xlim=(0, None))
    panels.axes[0, 0].set(ylabel="accuracy (%)")
    panels.legend(4, handles)
    return panels.drawn
