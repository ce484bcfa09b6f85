"""Tables, figure and targets of ``beyond_stability``."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist

from reproduce.experiments.beyond_stability import DECOYS, METHODS, STABLE, STRENGTHS
from reproduce.lmmk.stability import THRESHOLD
from reproduce.report import verdicts
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import BLUE, GREY, RED
from reproduce.report.tables import Html, dataset_title, paragraph, series, table
from reproduce.report.verdicts import NO_RECORD, Claim
from reproduce.runs.study import Results

_PAGE, _RATES = "beyond_stability", "what-is-found-and-what-is-selected-falsely"
_PLANTED = [setting for setting, strengths in STRENGTHS.items() if strengths]
_NULL = [setting for setting in STRENGTHS if setting not in _PLANTED]
_RECOVERED, _FALSE = 90, 1  # percent of the planted channels, and noise channels a run


def _cases(frame: pd.DataFrame, method: str) -> dict[str, pd.DataFrame]:
    """A method's records in each setting that has any. The scales pool."""
    own = frame[frame["method"] == method].drop_duplicates(["setting", "seed"])
    return {s: runs for s in (*STRENGTHS, DECOYS) if len(runs := own[own["setting"] == s])}


def _title(runs: pd.DataFrame) -> str:
    first = runs.iloc[0]
    if first["setting"] == DECOYS:
        return f"{dataset_title(first['dataset'], first['copy'])} with decoys"
    return f"Synthetic, {first['setting']}"


def _recovered(runs: pd.DataFrame) -> float:
    return 100 * (runs["n_selected"] - runs["n_false"]).sum() / runs["n_real"].sum()


def claims(results: Results) -> list[Claim]:
    """What the stable set holds with the default settings, with a signal and without one."""
    cases = _cases(series(results.frame)[0].frame, STABLE)

    def claim(aim: str, target: str, outcomes: list[tuple[str, bool]]) -> Claim:
        measured = ", ".join(text for text, _ in outcomes) or NO_RECORD
        verdict = verdicts.overall(verdicts.meets(holds) for _, holds in outcomes)
        return Claim(aim, target, measured, verdict, _PAGE, section=_RATES)

    def false(settings: list[str]) -> list[tuple[str, bool]]:
        means = {name: cases[name]["n_false"].mean() for name in settings if name in cases}
        return [(f"{mean:.1f} ({name})", mean <= _FALSE) for name, mean in means.items()]

    shares = {name: _recovered(cases[name]) for name in _PLANTED if name in cases}
    found = [(f"{share:.0f}% ({name})", share >= _RECOVERED) for name, share in shares.items()]
    few = f"at most {_FALSE} a run"
    return [
        claim("Planted channels that are stable", f"at least {_RECOVERED}%", found),
        claim("Noise channels that are stable, beside a signal", few, false([*_PLANTED, DECOYS])),
        claim("Noise channels that are stable, when all is noise", few, false(_NULL)),
    ]


def rates(results: Results) -> Html:
    """For each setting, what each method finds and what it selects falsely."""
    parts = []
    for part in series(results.frame):
        by_method = {method: _cases(part.frame, method) for method in METHODS}
        for setting in (*STRENGTHS, DECOYS):
            cells = {name: cases[setting] for name, cases in by_method.items() if setting in cases}
            if not cells:
                continue
            some = next(iter(cells.values()))
            header = ["Method", "True channels kept", "True channels kept, %", "Noise kept"]
            header += ["False-selection rate, %", "Bound on noise kept", "Runs"]
            n_real, n_noise = some[["n_real", "n_noise"]].iloc[0]
            note = f"There are {n_real:.0f} true channels and {n_noise:.0f} of noise."
            rows = [_row(method, runs) for method, runs in cells.items()]
            parts.append(table(header, rows, note, f"{_title(some)}: {part.label.lower()}"))
    return Html("".join(parts)) or paragraph("Not measured: no run is recorded.")


def _row(method: str, runs: pd.DataFrame) -> list[object]:
    false, bounds = runs["n_false"], runs.get("bound", pd.Series()).dropna()
    return [
        method,
        f"{(runs['n_selected'] - false).mean():.1f}",
        f"{_recovered(runs):.0f}" if runs["n_real"].any() else "",
        f"{false.mean():.1f}",
        f"{100 * false.sum() / runs['n_noise'].sum():.1f}",
        f"{bounds.mean():.1f}" if len(bounds) else "",
        len(runs),
    ]


def plot_frequencies(results: Results, ax: Canvas = None) -> Drawn:
    """The frequency of every channel in every run, true channels beside noise."""
    cases = _cases(series(results.frame)[0].frame, STABLE)
    if not cases:
        return None
    panels = Panels(ax, figsize=(7, 3.8))
    panel = panels.axes[0, 0]
    rng = np.random.default_rng(0)
    handles: dict[str, Artist] = {}
    for place, runs in enumerate(cases.values()):
        frequencies = 100 * np.array(runs["frequencies"].tolist())
        real, noise = np.hsplit(frequencies, [int(runs["n_real"].iloc[0])])
        for label, values, side, colour, marker in (
            ("planted or true channel", real.ravel(), -0.2, BLUE, "o"),
            ("noise", noise.ravel(), 0.2, RED, "x"),
        ):
            x = place + side + rng.uniform(-0.15, 0.15, len(values))
            handles[label] = panel.scatter(x, values, 9, colour, marker=marker, lw=0.7, alpha=0.6)
    handles["stable from here up"] = panel.axhline(100 * THRESHOLD, color=GREY, ls="--")
    names = [_title(runs).replace(" ", "\n", 1) for runs in cases.values()]
    panel.set_xticks(range(len(cases)), names)
    panel.set(ylabel="resamples that selected it (%)")
    panel.grid(axis="x", visible=False)
    panels.legend(3, handles)
    return panels.drawn
