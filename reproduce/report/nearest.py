"""The runs of LMKL-Net's pages that are nearest to the paper's protocol, set by set."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from reproduce.benchmarks.networks import EPOCHS, NETWORKS
from reproduce.core.text import count
from reproduce.datasets.entry import STAND_INS
from reproduce.report.cells import at_full_size, title, where
from reproduce.report.tables import on_one_device, series
from reproduce.runs.study import Results, stored_results

#: The scales in words, the nearest to the paper first.
_SCALES = {"paper": "the paper's scale", "book": "book scale", "smoke": "smoke scale"}
#: Up to this many sets at the paper's size are named in a claim.
_MOST_NAMED = 2


def evidence(results: Results, added: bool = False) -> pd.DataFrame:
    """The records that verdicts may rest on: the book's, or else the reader's, at every scale.

    With ``added``, those of the reader's own estimators come too.
    """
    frame = results.frame
    own, committed = frame["method"].isin(results.added), frame["source"] == "book"
    return frame[(committed if committed.any() else ~own) | (own & added)]


def table_records(results: Results) -> pd.DataFrame:
    """The committed records of Tables 1 and 2; none if ``results`` is a smoke test."""
    pages = ("lmklnet_binary", "lmklnet_multiclass")
    return joined(*(stored_results(page, results.scale).frame for page in pages))


def joined(*frames: pd.DataFrame) -> pd.DataFrame:
    """Several pages' records as one frame."""
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def groups(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    """The records that may share a table, the paper's size first, with the end of its title."""
    for scale, words in _SCALES.items():
        if len(frame := where(results.frame, scale=scale)):
            for part in series(frame, results.added):
                whose = "" if part.label == "Measured" else f" ({part.label.lower()})"
                yield f"at {words}{whose}", part.frame


def epochs(records: pd.DataFrame) -> pd.Series:
    """The epochs of each record; 0 for a method that is none of the networks."""
    runs = zip(records["method"], records.reindex(columns=["params"])["params"], strict=True)
    found = [params["epochs"] if method in NETWORKS else 0 for method, params in runs]
    return pd.Series(found, index=records.index, dtype=int)


def nearest(frame: pd.DataFrame, *methods: str, most_splits: bool = False) -> pd.DataFrame:
    """On each set, the runs nearest to the paper's protocol in which these methods can be compared.

    Such runs share their splits, and the networks among them their epochs. The paper's scale comes
    first, then the official copy, then more samples, more epochs and more splits; or, with
    ``most_splits``, more splits before all else. Sets at the paper's scale lead the frame.
    """
    frame = on_one_device(frame[frame["method"].isin(methods)].reset_index(drop=True))
    if frame.empty:
        return frame
    tasks: dict[Any, Any] = defaultdict(lambda: {method: defaultdict(dict) for method in methods})
    for row, run in frame.assign(epochs=epochs(frame)).to_dict("index").items():
        task = run["dataset"], run["scale"], run["copy"], run["n_train"]
        tasks[task][run["method"]][run["epochs"]][run["seed"]] = row

    best: dict[str, tuple[tuple[int, ...], list[int]]] = {}
    for (dataset, scale, copy, n_train), cells in tasks.items():
        for choice in product(*(cells[method].items() for method in methods)):
            lengths = {n_epochs for n_epochs, _ in choice} - {0}
            seeds = sorted(set.intersection(*(set(rows) for _, rows in choice)))
            nearness = scale == "paper", copy not in STAND_INS, n_train, sum(lengths), len(seeds)
            rank = len(seeds) * most_splits, *nearness
            if seeds and len(lengths) <= 1 and rank > best.get(dataset, ((), []))[0]:
                best[dataset] = rank, [rows[seed] for _, rows in choice for seed in seeds]
    chosen = frame.loc[[row for _, rows in best.values() for row in rows]]
    return chosen.sort_values("scale", key=lambda scale: scale != "paper", kind="stable")


def by_set(records: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each set's records, in the frame's order."""
    return {str(name): part for name, part in records.groupby("dataset", sort=False)}


#: The headings of :func:`sizes`.
SIZES = ("Training samples", "Epochs", "Runs")


def sizes(records: pd.DataFrame) -> list[str]:
    """How large one set's runs were, as cells of a table."""
    counts = records["n_train"].max(), epochs(records).max(), records["seed"].nunique()
    return [f"{value:,.0f}" for value in counts]


def _large_run(records: pd.DataFrame) -> str:
    n_epochs = epochs(records).max()
    short = f" of {n_epochs} epochs" if 0 < n_epochs < EPOCHS["paper"] else ""
    return f"{count(records['seed'].nunique(), 'run')}{short}"


def extent(records: pd.DataFrame) -> str:
    """How many sets some nearest runs cover, and which are stand-ins or at the paper's size."""
    sets, large = by_set(records), by_set(records[at_full_size(records)])
    n_stand_ins = sum(part["copy"].isin(STAND_INS).any() for part in sets.values())
    parts = [f"{n_stand_ins} on stand-in data"] if n_stand_ins else []
    if len(large) > _MOST_NAMED:
        parts.append(f"{len(large)} at the paper's size")
    else:
        parts += [
            f"{title(part, name)} at the paper's size, in {_large_run(part)}"
            for name, part in large.items()
        ]
    if len(small := records[~at_full_size(records)]):
        parts.append(f"{'the rest with ' * bool(large)}up to {small['n_train'].max():,.0f} samples")
    return f"{count(len(sets), 'set')} ({'; '.join(parts)})"
