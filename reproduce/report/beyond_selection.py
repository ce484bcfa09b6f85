"""Tables, figures and targets of ``beyond_selection``."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from reproduce.benchmarks.selection_peers import PEERS
from reproduce.benchmarks.selection_protocol import PLANTED, SELECTORS, TIMED_COUNT
from reproduce.datasets import wide
from reproduce.experiments.beyond_selection import TIMING
from reproduce.report.cells import judged, where
from reproduce.report.panels import Canvas, Drawn, Panels
from reproduce.report.style import looks
from reproduce.report.tables import Html, paragraph, series, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, Claim, Difference, meets
from reproduce.runs.study import Results

_OURS, _TIMED_PEER = "LMMK", "HSIC Lasso"
_LEAD, _SPEED_UP = 2, 3
_NOTHING = paragraph(f"This is {NOT_MEASURED}: no run of this kind is recorded.")


def _cells(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each set, method and number of columns, over the rounds that all methods have."""
    frame, rows = frame[frame["method"] != TIMING], []
    for dataset, runs in frame.groupby("dataset"):
        runs = runs.drop_duplicates(["method", "seed"])
        runs = runs[runs.groupby("seed")["method"].transform("size") == runs["method"].nunique()]
        for method, rounds in runs.groupby("method"):
            for index, count in enumerate(rounds["counts"].iloc[0]):
                folds = [[set(kept) for kept in each[index]] for each in rounds["columns"]]
                pairs = (pair for one in folds for pair in combinations(one, 2))
                planted = set(range(PLANTED.get(str(dataset), 0)))
                rows.append(
                    {
                        "dataset": dataset,
                        "method": method,
                        "count": count,
                        "accuracy": np.mean([each[index] for each in rounds["accuracies"]]),
                        "overlap": 100
                        * np.mean([len(a & b) / max(len(a), len(b)) for a, b in pairs]),
                        "found": np.mean([len(kept & planted) for one in folds for kept in one]),
                        "size": np.mean([len(kept) for one in folds for kept in one]),
                    }
                )
    names = ["dataset", "method", "count", "accuracy", "overlap", "found", "size"]
    return pd.DataFrame(rows, columns=names)


def _by_set(cells: pd.DataFrame, value: str = "accuracy", count: int = TIMED_COUNT) -> pd.DataFrame:
    """A row for each method and a column for each real set that all of them have."""
    grid = where(cells, count=count).pivot(index="method", columns="dataset", values=value)
    methods = [method for method in SELECTORS if method in grid.index]
    return grid.loc[methods, [name for name in wide.GENES if name in grid]].dropna(axis=1)


def _lead(grid: pd.DataFrame, peer: str) -> Difference:
    """The mean over the sets, with an interval that takes them for a sample of such sets."""
    gaps = (grid.loc[_OURS] - grid.loc[peer]).to_numpy()
    half = stats.t.ppf(0.975, len(gaps) - 1) * stats.sem(gaps) if len(gaps) > 1 else np.inf
    return Difference(gaps.mean(), gaps.mean() - half, gaps.mean() + half, len(gaps))


def _times(frame: pd.DataFrame) -> pd.DataFrame:
    runs = where(frame, method=TIMING)
    return pd.DataFrame({run["dataset"]: run["times"] for _, run in runs.iterrows()})


def claims(results: Results) -> list[Claim]:
    """The lead over the best peer, and the speed against HSIC Lasso, on all six real sets."""
    grid, times = _by_set(_cells(judged(results))), _times(judged(results))
    lead, leads, speed, quick = NO_RECORD, None, NO_RECORD, None
    if grid.shape == (len(SELECTORS), len(wide.GENES)):
        best = str(grid.drop(_OURS).mean(axis=1).idxmax())
        lead, leads = f"{_lead(grid, best)} over {best}", bool(_lead(grid, best).mean >= _LEAD)
    if _TIMED_PEER in times.dropna().index and set(times) == set(wide.GENES):
        ratio = times.loc[_TIMED_PEER].mean() / times.loc[_OURS].mean()
        speed, quick = f"{ratio:.1f} times as fast", bool(ratio >= _SPEED_UP)
    return [
        Claim(
            f"LMMK's {TIMED_COUNT} genes are more accurate than the best peer's",
            f"{_LEAD} points, as a mean over six sets",
            lead,
            meets(leads),
            "beyond_selection",
            section="twenty-genes",
        ),
        Claim(
            f"LMMK selects them faster than {_TIMED_PEER}",
            f"{_SPEED_UP} times as fast",
            speed,
            meets(quick),
            "beyond_selection",
            section="time",
        ),
    ]


def _grid_table(grid: pd.DataFrame, digits: int, title: str, note: str = "") -> Html:
    if grid.empty:
        return Html("")
    grid = grid.assign(Mean=grid.mean(axis=1))
    rows = [[name, *(f"{value:.{digits}f}" for value in row)] for name, row in grid.iterrows()]
    return table(["Method", *grid.columns], rows, note, title)


def _each_series(results: Results, value: str, digits: int, title: str) -> Html:
    parts = (
        _grid_table(_by_set(_cells(part.frame), value), digits, f"{part.label}: {title}")
        for part in series(results.frame)
    )
    return Html("".join(parts)) or _NOTHING


def accuracy_table(results: Results) -> Html:
    """Each method's accuracy on each real set."""
    return _each_series(results, "accuracy", 1, f"accuracy at {TIMED_COUNT} genes, %")


def stability_table(results: Results) -> Html:
    """How much the selections of two folds overlap."""
    return _each_series(results, "overlap", 0, f"genes that two folds share, % of {TIMED_COUNT}")


def time_table(results: Results) -> Html:
    """The seconds of one selection."""
    title = f"seconds to select {TIMED_COUNT} genes"
    parts = (
        _grid_table(_times(part.frame).dropna(), 2, f"{part.label}: {title}")
        for part in series(results.frame)
    )
    return Html("".join(parts)) or _NOTHING


def leads_table(results: Results) -> Html:
    """LMMK's mean lead over each peer, at each number of genes."""
    cells = _cells(judged(results))
    grids = {count: _by_set(cells, count=count) for count in sorted(set(cells["count"]))}
    grids = {count: grid for count, grid in grids.items() if _OURS in grid.index and grid.size}
    rows = [
        [peer, *(_lead(grid, peer) for grid in grids.values())]
        for peer in PEERS
        if grids and all(peer in grid.index for grid in grids.values())
    ]
    header = ["Peer", *(f"{count} genes" for count in grids)]
    return table(header, rows, title="LMMK's lead, in points") if rows else _NOTHING


def losses(results: Results) -> Html:
    """On each set, LMMK against the peer that did best there."""
    cells, rows = _cells(judged(results)), []
    counts = sorted(set(cells["count"]))
    for dataset in [*wide.GENES, *PLANTED]:
        grid = where(cells, dataset=dataset).pivot(
            index="method", columns="count", values="accuracy"
        )
        if _OURS in grid.index and len(grid) > 1:
            peers = grid.drop(_OURS)
            gaps = grid.loc[_OURS] - peers.max()
            rows.append([dataset, *(f"{gaps[n]:+z.1f}, {peers[n].idxmax()}" for n in counts)])
    if not rows:
        return _NOTHING
    header = ["Set", *(f"{count} columns" for count in counts)]
    return table(header, rows, title="LMMK's lead over the best peer of each cell, in points")


def planted_table(results: Results) -> Html:
    """Accuracy and planted columns found, at the fewest columns that have room for them all."""
    cells, parts = _cells(judged(results)), {}
    for dataset, n_planted in PLANTED.items():
        own = where(cells, dataset=dataset)
        if len(own := own[own["count"] >= n_planted]):
            count, name = own["count"].min(), dataset.removeprefix("synthetic ")
            own = where(own, count=count).set_index("method")
            parts[f"{name}: accuracy at {count}, %"] = own["accuracy"]
            parts[f"{name}: found, of {n_planted}"] = own["found"]
    if not parts:
        return _NOTHING
    grid = pd.DataFrame(parts).reindex(list(SELECTORS)).dropna()
    rows = [[name, *(f"{value:.1f}" for value in row)] for name, row in grid.iterrows()]
    return table(["Method", *grid.columns], rows, title="Synthetic tables with planted columns")


def shortfalls(results: Results) -> Html:
    """Where a method had fewer columns to give than were asked for."""
    cells = _cells(judged(results))
    short = cells[cells["size"] < 0.9 * cells["count"]]
    found = [
        f"{method} on {', '.join(dict.fromkeys(own['dataset']))} (from {own['count'].min()} up)"
        for method, own in short.groupby("method")
    ]
    text = f"These gave under nine tenths of the columns asked for: {'; '.join(found)}."
    return paragraph(text if found else "Every method gave about as many columns as asked for.")


def plot_accuracy(results: Results, ax: Canvas = None) -> Drawn:
    """Accuracy against the number of columns, with a panel for each set."""
    cells = _cells(judged(results))
    if not (sets := [name for name in [*wide.GENES, *PLANTED] if name in set(cells["dataset"])]):
        return None
    n_columns = min(len(sets), 3)
    n_rows, styles = -(-len(sets) // n_columns), looks(SELECTORS)
    panels = Panels(ax, n_rows, n_columns, figsize=(7.5, 0.8 + 2.2 * n_rows))
    for panel, dataset in zip(panels.axes.flat, sets, strict=False):
        for method, style in styles.items():
            if len(own := where(cells, dataset=dataset, method=method)):
                weight = {"lw": 2, "zorder": 3} if method == _OURS else {"lw": 0.8, "ms": 4}
                panel.plot(own["count"], own["accuracy"], label=method, **style, **weight)
        counts = sorted(set(cells["count"]))
        panel.set(title=dataset, xscale="log", xlabel="columns selected")
        panel.set_xticks(counts, map(str, counts))
        panel.minorticks_off()
    for panel in panels.axes[:, 0]:
        panel.set(ylabel="accuracy (%)")
    for panel in panels.axes.flat[len(sets) :]:
        panel.set_visible(False)
    panels.legend(4)
    return panels.drawn
