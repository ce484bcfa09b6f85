"""The benchmark of ``reproduce select``."""

import pandas as pd

from reproduce.experiments.select_speed import PEER, SELECT, TIME_LIMITED
from reproduce.report.fields import numbers
from reproduce.report.tables import Html, paragraph, series, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, Claim, meets
from reproduce.runs.study import Results

_MOST_SECONDS = 30


def claims(results: Results) -> list[Claim]:
    """Our aims for the command: to be quick, and to find what matters."""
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
        quicker = bool(ratios.max() <= 1)
    if len(tall := ours[ours["n_rows"] > ours["n_columns"]] if len(ours) else ours):
        found = tall["n_informative_selected"] == tall["n_informative"]
        kept, complete = f"in {found.sum()} of {len(found)} runs", bool(found.all())
    aims = [
        ("select is no slower than forward selection", "its time", time, meets(quicker)),
        *(_time_limit(ours, setting) for setting in TIME_LIMITED),
        (
            "select keeps all the informative columns",
            "in every run with more rows than columns",
            kept,
            meets(complete),
        ),
    ]
    return [Claim(*aim, page="select_speed", section="measurements") for aim in aims]


def _time_limit(ours: pd.DataFrame, setting: str) -> tuple[str, str, str, str]:
    seconds = ours.loc[ours["setting"] == setting, "seconds"]
    aim = "select on {:,} rows × {:,} columns".format(*map(int, setting.split("x")))
    measured = f"{seconds.mean():.1f} s" if len(seconds) else NO_RECORD
    holds = bool(seconds.mean() <= _MOST_SECONDS) if len(seconds) else None
    return aim, f"{_MOST_SECONDS} s on two cores", measured, meets(holds)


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
                    f"{n:,.0f} × {m:,.0f}",
                    method if each.label == "Measured" else f"{method} ({each.label})",
                    f"{mean['seconds']:.1f}",
                    f"{mean['peak_memory_mb']:,.0f}" if method == SELECT else "",
                    f"{mean['accuracy']:.1f}",
                    f"{mean['n_selected']:.0f}",
                    numbers(
                        "{:.0f} of {total:.0f}",
                        mean["n_informative_selected"],
                        total=mean["n_informative"],
                    ),
                ]
            )
    if not rows:
        return paragraph(f"This is {NOT_MEASURED}: timings are recorded only on an idle machine.")
    header = ["Rows × columns", "Method", "Seconds", "Peak MB", "Accuracy, %", "Kept"]
    note = f"On {'; '.join(sorted(machines))}."
    return table([*header, "Informative kept"], rows, note, "Time and memory of select")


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
