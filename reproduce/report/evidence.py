"""Selecting the records behind a table, a figure or a claim."""

from collections import defaultdict
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from reproduce.baselines import RECONSTRUCTIONS
from reproduce.benchmarks.networks import EPOCHS, NETWORKS
from reproduce.benchmarks.tabular import RBF_SIZES
from reproduce.core.text import count
from reproduce.datasets import CATALOGUE
from reproduce.datasets.entry import STAND_INS
from reproduce.runs.records import ON_ANY_DEVICE
from reproduce.runs.study import Results, stored_results

#: Up to this many sets at the paper's size are named in a claim.
_MOST_NAMED = 2


def dataset_title(name: str, copy: str = "") -> str:
    """A set's name in tables, marked if the copy is a stand-in."""
    title = CATALOGUE[name].title if name in CATALOGUE else name
    return f"{title} ({copy})" if copy in STAND_INS else title


def label(method: str) -> str:
    """A method's name in tables."""
    return f"{method} (reconstruction)" if method in RECONSTRUCTIONS else method


def _titled(frame: pd.DataFrame) -> pd.DataFrame:
    sets = map(dataset_title, frame["dataset"], frame["copy"])
    return frame.assign(Set=list(sets), Method=frame["method"].map(label))


@cache
def _committed(experiment: str) -> pd.DataFrame:
    results = stored_results(experiment)
    places = {
        column: {name: place for place, name in enumerate(names)}
        for column, names in (("dataset", results.datasets), ("method", results.methods))
    }
    by_seed = results.frame.sort_values("seed", kind="stable")
    return _titled(by_seed.sort_values([*places], key=lambda names: names.map(places[names.name])))


def committed(*experiments: str) -> pd.DataFrame:
    """The book's records, in each experiment's order of sets and methods.

    The columns ``Set`` and ``Method`` hold the names that tables and figures show.
    """
    return pd.concat(map(_committed, experiments), ignore_index=True)


def shown(results: Results, experiment: str = "") -> pd.DataFrame:
    """A page's :func:`committed` records, then those of a reader's own methods on the same data.

    ``experiment`` picks one of the page's experiments other than its own.
    """
    book = committed(name := experiment or results.experiment)
    own = where(results.frame, experiment=name, method=results.added, scale=["book", "paper"])
    own = own.merge(book[["dataset", "copy"]].drop_duplicates())
    return pd.concat([book, _titled(own)], ignore_index=True) if len(own) else book


def where(frame: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The records with these values. A list or a tuple allows any of its values."""
    kept = np.ones(len(frame), dtype=bool)
    for name, value in values.items():
        kept &= frame[name].isin(value if isinstance(value, list | tuple) else [value]).to_numpy()
    return frame[kept]


def on_one_device(frame: pd.DataFrame) -> pd.DataFrame:
    """Each run once. A device changes only the rounding, and a CPU's record goes first."""
    first = frame.groupby(ON_ANY_DEVICE, dropna=False)["device"].transform("min")
    return frame[frame["device"] == first]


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
    frame = on_one_device(where(frame, method=methods).reset_index(drop=True))
    tasks: dict[Any, Any] = defaultdict(lambda: {method: defaultdict(dict) for method in methods})
    runs = frame[["dataset", "scale", "copy", "n_train", "method", "seed"]]
    for row, *task, method, seed, n_epochs in runs.assign(epochs=epochs(frame)).itertuples():
        tasks[tuple(task)][method][n_epochs][seed] = row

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


def at_full_size(records: pd.DataFrame) -> pd.Series:
    """Which runs of LMKL-Net's pages had as many samples as the paper's. A small copy has not."""
    small_copy = records["copy"].isin(STAND_INS) & (records["n_train"] < RBF_SIZES["paper"][0])
    return (records["scale"] == "paper") & ~small_copy


def is_smaller(records: pd.DataFrame) -> pd.Series:
    """Which runs trained on fewer samples, or for fewer epochs, than the paper's did.

    LMMK's sets have their full size at book scale, but for the copy of VOC 2007 with no test part.
    """
    network = records["experiment"].astype(str).str.startswith("lmklnet")
    cut_short = ~at_full_size(records) | (records["setting"] != "")
    half_of_voc = (records["dataset"] == "voc2007") & (records["copy"] == "reduced")
    return (network & cut_short) | half_of_voc


def extent(records: pd.DataFrame) -> str:
    """How many sets some nearest runs cover, and which are stand-ins or at the paper's size."""
    n_stand_ins = where(records, copy=[*STAND_INS])["dataset"].nunique()
    parts = [f"{n_stand_ins} on stand-in data"] if n_stand_ins else []
    large = records[at_full_size(records)].groupby("Set", sort=False)
    if len(large) > _MOST_NAMED:
        parts.append(f"{len(large)} at the paper's size")
    else:
        for title, runs in large:
            n_epochs = epochs(runs).max()
            short = f" of {n_epochs} epochs" if 0 < n_epochs < EPOCHS["paper"] else ""
            n_runs = count(runs["seed"].nunique(), "run")
            parts.append(f"{title} at the paper's size, in {n_runs}{short}")
    if len(small := records[~at_full_size(records)]):
        rest = "the rest with " * bool(len(large))
        parts.append(f"{rest}up to {small['n_train'].max():,.0f} samples")
    return f"{count(records['dataset'].nunique(), 'set')} ({'; '.join(parts)})"


def sizes(records: pd.DataFrame) -> pd.DataFrame:
    """How large each set's runs are, as the first columns of a table."""
    sets = records.assign(epochs=epochs(records).to_numpy()).groupby("Set", sort=False)
    found = sets.agg({"n_train": "max", "epochs": "max", "seed": "nunique"}).astype("Int64")
    return found.set_axis(["Training samples", "Epochs", "Runs"], axis=1)


def about(records: pd.DataFrame, with_sizes: bool = True) -> str:
    """For a table's note: each set's sizes, how our copy differs, and the records' own notes."""
    sentences = []
    for title, runs in records.groupby("Set", sort=False):
        first = runs.iloc[0]
        size = f"{title} has {first.n_train:,.0f} training and {first.n_test:,.0f} test samples."
        copies = CATALOGUE[first["dataset"]].copies if first["dataset"] in CATALOGUE else ()
        noted = [copy.note for copy in copies if copy.kind == first["copy"] and copy.note]
        sentences += [size, *noted] if with_sizes else [f"{title}: {note}" for note in noted]
    if "note" in records:
        notes = records.groupby("note", sort=False)["method"].unique()
        sentences += [f"{', '.join(methods)}: {note}" for note, methods in notes.items()]
    return " ".join(filter(None, sentences))
