"""Tables, figures and outcomes of ``beyond_gate``."""

import numpy as np
import pandas as pd

from reproduce.benchmarks.networks import GATELESS, NET
from reproduce.benchmarks.views import VIEWS
from reproduce.experiments.beyond_gate import AGREEMENT, GATED, JUDGED, SETTINGS, TOLD
from reproduce.report import verdicts
from reproduce.report.cells import by_scale, judged, title, where
from reproduce.report.fields import numbers
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, Claim, Difference
from reproduce.runs.study import Results

_PAGE = "beyond_gate"
#: The area under the ROC curve from which a gate counts as finding the corrupt view.
FINDS = 0.9
_GATES = {NET: "The paper's gate", AGREEMENT: "Our agreement gate"}


def _settings(results: Results) -> list[str]:
    present = set(results.frame["setting"])
    return [setting for setting in SETTINGS if setting in present or not present]


def _lead(frame: pd.DataFrame, setting: str, a: str, b: str) -> Difference | None:
    return verdicts.paired_difference(*(where(frame, setting=setting, method=m) for m in (a, b)))


def _finds(frame: pd.DataFrame, method: str) -> Claim:
    aim, target = f"{_GATES[method]} finds the corrupt view", f"AUC of {FINDS} or more"
    cells = [where(frame, method=method, setting=setting) for setting in JUDGED]
    if any(cell.empty for cell in cells):
        return Claim(aim, target, NO_RECORD, NOT_MEASURED, _PAGE)
    areas = [cell["gate_auc"].mean() for cell in cells]
    measured = ", ".join(f"{x:.2f} for {k}" for x, k in zip(areas, JUDGED.values(), strict=True))
    verdict = verdicts.overall(verdicts.meets(bool(area >= FINDS)) for area in areas)
    return Claim(
        aim, target, measured, verdict, _PAGE, section="does-the-gate-find-the-corrupt-view"
    )


def _beats(frame: pd.DataFrame, method: str) -> Claim:
    """Met if all four intervals lie above zero, and partly if all four means do."""
    aim, target = f"{_GATES[method]} beats no gate and LMKL", "under noise and under swaps"
    leads = [_lead(frame, s, method, rival) for rival in (GATELESS, "LMKL") for s in JUDGED]
    if len(found := [lead for lead in leads if lead]) < len(leads):
        return Claim(aim, target, NO_RECORD, NOT_MEASURED, _PAGE)
    measured = "; ".join(
        f"over {rival}, {noise.mean:+z.1f} for noise and {swaps.mean:+z.1f} for swaps"
        for rival, (noise, swaps) in (("no gate", found[:2]), ("LMKL", found[2:]))
    )
    ahead, surely = all(lead.mean > 0 for lead in found), all(lead.low > 0 for lead in found)
    verdict = verdicts.PARTLY if ahead and not surely else verdicts.meets(ahead)
    return Claim(aim, target, measured, verdict, _PAGE, section="does-it-help")


def claims(results: Results) -> list[Claim]:
    """The same two targets for each gate, with one corrupt view in every sample."""
    frame = judged(results)
    return [judge(frame, method) for method in _GATES for judge in (_finds, _beats)]


def accuracies(results: Results) -> Html:
    """Every method in every setting; a table for each source and scale."""
    parts, settings = [], _settings(results)
    for source, scale, frame in by_scale(results):
        rows = []
        for method in results.methods:
            cells = {s: where(frame, method=method, setting=s)["accuracy"] for s in settings}
            shown = [
                "–" if (method, setting) == (TOLD, "clean") else mean_and_spread(cell)
                for setting, cell in cells.items()
            ]
            counts = sorted({len(cell) for cell in cells.values()} - {0})
            fewest, most = min(counts, default=0), max(counts, default=0)
            runs = numbers("{fewest} or {}", most, fewest=fewest) if fewest < most else most or ""
            rows.append([method, *shown, runs])
        note = ""
        if len(frame):
            first = frame.iloc[0]
            note = f"{first.n_train:,.0f} training and {first.n_test:,.0f} test samples."
            for text, noted in frame.groupby("note") if "note" in frame else ():
                note += f" {', '.join(noted['method'].unique())}: {text}"
        heading = f"{title(frame, results.datasets[0])}: {source.lower()} at {scale} scale"
        header = ["Method", *map(str.capitalize, settings), "Runs"]
        parts.append(table(header, rows, note, heading))
    return Html("".join(parts))


def leads(results: Results) -> Html:
    """Each gate against its rivals, and in words against the SVM."""
    frame, settings = judged(results), _settings(results)
    rivals = {GATELESS: "no gate", "LMKL": "LMKL", "SVM-ave": "SVM-ave"}
    rows = [
        [f"{gate} over {name}", *(_lead(frame, s, method, rival) or NOT_MEASURED for s in settings)]
        for method, gate in _GATES.items()
        for rival, name in rivals.items()
    ]
    sentences = []
    for method, gate in _GATES.items():
        if found := {s: lead for s in settings if (lead := _lead(frame, s, method, "SVM-ave"))}:
            ahead = [setting for setting, lead in found.items() if round(lead.mean, 1) > 0]
            named = f" ({', '.join(ahead)})" if ahead else ""
            sentences.append(
                f"{gate} is ahead of the plain SVM in {len(ahead)} of {len(found)} settings{named}."
            )
    lmkl = [lead.mean for s in settings if (lead := _lead(frame, s, "LMKL", "SVM-ave"))]
    if lmkl and max(lmkl) < 0:
        sentences.append(
            f"LMKL is behind it in every setting, by up to {-min(lmkl):.1f} points, so a lead over "
            "LMKL says little."
        )
    room = {s: lead for s in settings if (lead := _lead(frame, s, TOLD, "SVM-ave"))}
    if room:
        gains = ", ".join(f"{lead.mean:+z.1f} with {setting}" for setting, lead in room.items())
        sentences.append(
            f"Being told which views are sound changes that SVM's accuracy by {gains}, which "
            "suggests how much any gate has to gain."
        )
    header = ["Lead", *map(str.capitalize, settings)]
    heading = "Each gate's lead, in points"
    return Html(table(header, rows, title=heading) + paragraph(" ".join(sentences)))


def detection(results: Results) -> Html:
    """How well each gate's weights mark the corrupt views."""
    frame, rows = judged(results), []
    for setting in _settings(results):
        for method in GATED if SETTINGS[setting][1] else ():
            cell = where(frame, method=method, setting=setting)
            shown = [NOT_MEASURED, ""]
            if len(cell):
                shown = [mean_and_spread(cell[name], 2) for name in ("gate_auc", "gate_ratio")]
            rows.append([setting.capitalize(), method, *shown])
    header = ["Setting", "Method", "AUC", "Weight kept"]
    return table(header, rows, title="How well each gate marks the corrupt view")


def plot_gates(results: Results, ax: Canvas = None) -> Drawn:
    """For each gate and setting, the views' mean weights by which view is corrupt."""
    frame = judged(results)
    settings = [setting for setting in JUDGED if setting in set(frame["setting"])]
    methods = [method for method in _GATES if method in set(frame["method"])]
    if not settings or not methods:
        return None
    views = list(VIEWS[frame["dataset"].iloc[0]])
    size = (7, 1.2 + 2.3 * len(settings))
    panels = Panels(ax, len(settings), len(methods), figsize=size, sharex=True, sharey=True)
    for (row, column), panel in np.ndenumerate(panels.axes):
        cell = where(frame, setting=settings[row], method=methods[column])
        panel.set_title(f"{_GATES[methods[column]]}: {settings[row]}")
        panel.grid(False)
        if len(cell):
            shares = 100 * np.mean(cell["gate_by_view"].tolist(), axis=0)
            panel.imshow(shares, cmap="Blues", vmin=0, vmax=300 / len(views), aspect="auto")
            for (corrupt, view), share in np.ndenumerate(shares):
                weight = "bold" if corrupt == view else "normal"
                colour = "white" if share > 200 / len(views) else "black"
                text = {"ha": "center", "va": "center", "weight": weight, "color": colour}
                panel.text(view, corrupt, f"{share:.0f}", fontdict=text)
        panel.set_xticks(range(len(views)), views, rotation=35, ha="right")
        panel.set_yticks(range(len(views)), views)
    panels.figure.supylabel("the corrupt view", fontsize="medium")
    panels.figure.supxlabel("mean weight of each view (%)", fontsize="medium")
    return panels.drawn
