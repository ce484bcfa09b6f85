"""The benchmark of ``reproduce select``."""

import pandas as pd

from reproduce.experiments.select_speed import PEER, SELECT
from reproduce.report.tables import Html, paragraph, series, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, Claim, meets
from reproduce.runs.study import Results


def claims(results: Results) -> list[Claim]:
    """Our aims for the command: to be quicker than its peer, and to find what matters."""
    frame = series(results.frame)[0].frame
    ours, peer = (frame[frame["method"] == method] for method in (SELECT, PEER))
    pairs = ours.merge(peer, on=["setting", "seed"], suffixes=("", "_peer"))
    time, quicker, kept, complete = NO_RECORD, None, NO_RECORD, None
    if len(pairs):
        ratios = pairs["seconds"] / pairs["seconds_peer"]
        sizes = pairs["setting"].str.replace("x", " × ")
        time = "; ".join(
            f"{r:.2f} times its time on {s}" for r, s in zip(ratios, sizes, strict=True)
        )
        quicker = bool(ratios.max() < 1)
    if len(ours):
        found = ours["n_informative_selected"] == ours["n_informative"]
        kept, complete = f"in {found.sum()} of {len(found)} runs", bool(found.all())
    aims = [
        ("select is quicker than forward selection", "less time", time, meets(quicker)),
        ("select keeps all the informative columns", "in every run", kept, meets(complete)),
    ]
    return [Claim(*aim, page="select_speed") for aim in aims]


def speed_table(results: Results) -> Html:
    """Time, memory and what was selected, for each size and method."""
    rows, machines = [], set()
    for each in series(results.frame):
        if each.frame.empty:
            continue
        machines |= set(each.frame["hardware"])
        for (n, m, method), runs in each.frame.groupby(["n_rows", "n_columns", "method"]):
            mean = runs.mean(numeric_only=True)
            rows.append(
                [
                    f"{n:,.0f} × {m:.0f}",
                    method if each.label == "Measured" else f"{method} ({each.label})",
                    f"{mean['seconds']:.1f}",
                    f"{mean['peak_memory_mb']:,.0f}" if method == SELECT else "",
                    f"{mean['accuracy']:.1f}",
                    f"{mean['n_selected']:.0f}",
                    f"{mean['n_informative_selected']:.0f} of {mean['n_informative']:.0f}",
                ]
            )
    if not rows:
        return paragraph(f"This is {NOT_MEASURED}: timings are recorded only on an idle machine.")
    header = ["Rows × columns", "Method", "Seconds", "Peak MB", "Accuracy, %", "Kept"]
    return table([*header, "Informative kept"], rows, f"On {'; '.join(sorted(machines))}.")


def growth(results: Results) -> Html:
    """The ratios between sizes."""
    frame = series(results.frame)[0].frame

    def ratio(column: str, top: tuple[str, str], bottom: tuple[str, str]) -> float:
        a, b = (frame[(frame["method"] == m) & (frame["setting"] == s)] for m, s in (top, bottom))
        return float("nan") if a.empty or b.empty else a[column].mean() / b[column].mean()

    sentences = []
    for change, large, small in (
        ("From 250 to 1,000 rows", "1000x30", "250x30"),
        ("From 1,000 to 10,000 rows", "10000x30", "1000x30"),
        ("From 30 to 120 columns", "250x120", "250x30"),
    ):
        time, memory = (
            ratio(column, (SELECT, large), (SELECT, small))
            for column in ("seconds", "peak_memory_mb")
        )
        if pd.notna(time):
            sentences.append(f"{change}, time grows {time:.1f}-fold and memory {memory:.1f}-fold.")
    return paragraph(" ".join(sentences) or f"Growth is {NOT_MEASURED} at this scale.")
