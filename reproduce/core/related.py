"""Which rows belong together, and so must not be parted by a fold or a resample.

The rules are the same for testing, tuning and resampling:

1. Copies of a row stay together, and so do the rows of a subject.
2. With no subjects, if rows that follow each other are alike, each class is cut into stretches.
3. Failing that, if many rows have near copies, these stay together.
4. Other rows are independent.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import column_or_1d

from reproduce.core.estimator import encode_labels
from reproduce.core.stack import Array, Stack, row_blocks, substack
from reproduce.core.validation import check_choice

FOLDS = ("auto", "shuffled", "stretches")
N_STRETCHES = 5

# Neighbours are alike if any of three figures is below its limit here: their squared distance over
# that of any two rows of their class; the same in one measurement; and the share of rows to which
# some other row is nearer.
_ALIKE = np.array([0.7, 0.3, 0.6])
_STANDARD_ERRORS, _DRAWS = 4, 40
_MOST_COLUMNS, _FEWEST_COLUMNS, _MOST_ENTRIES, _MOST_PAIRS = 500, 32, 2**22, 2000
_FEW_VALUES = 10  # a column with no more is discrete
_SORTED_PARTS, _SORTED_FLOOR = 6, 0.1
_ECHO = 0.9  # a column that correlates so with a sorted one is as good as sorted
_GAP_BY_CHANCE, _GAP_LIMITS = 1 / 16, (0.5, 0.8)
_NEAR_SHARE, _MOST_NEAR, _PROBES = 0.4, 20, 200
_LANDMARKS = 16


class Relation(NamedTuple):
    """Each row's group, or None if all are independent; and words to follow "The folds are"."""

    groups: Array | None
    description: str


def related_rows(
    X: Any,
    labels: Array,
    subjects: Any = None,
    folds: str = "auto",
    n_stretches: int = N_STRETCHES,
    clock: Array | None = None,
) -> Relation:
    """Apply the rules to the rows of an array, a sparse matrix or a DataFrame, in their own order.

    ``labels`` count from 0. ``folds`` can overrule: ``"shuffled"`` takes all rows as independent,
    and ``"stretches"`` cuts stretches, which still keep copies and subjects whole. With a
    ``clock``, rows may also follow each other in its order.
    """
    check_choice("folds", folds, FOLDS)
    if folds == "shuffled":
        return Relation(None, "shuffled, as asked")
    X = _as_numbers(X)
    patterns, ranks = _patterns(X), _ranks(X)
    alone = len(labels) + np.arange(len(labels))
    units = pd.factorize(np.where(_are_copies(ranks, patterns, labels), patterns, alone))[0]
    whole = {"each copy of a row with its original": len(units) - units.max() - 1}
    if subjects is not None:
        subjects = group_codes(subjects)
        whole = {"the rows of each subject together": subjects.max() + 1} | whole
        joined = _components(subjects, units)  # unless that leaves little to hold out
        units = joined if np.bincount(joined).max() <= len(units) / 2 else subjects

    def in_stretches(rows: Array, reason: str) -> Relation:
        stretches = np.empty(len(rows), dtype=int)
        stretches[units[rows]] = _stretches(ranks[rows], labels[rows], n_stretches)
        return Relation(stretches[units], f"stretches of the rows, {reason}{_keeping(whole)}")

    orders = [np.arange(len(units))] + ([] if clock is None else [np.argsort(clock, kind="stable")])
    # Each unit stands where its first row does.
    orders = [order[np.sort(np.unique(units[order], return_index=True)[1])] for order in orders]
    if folds == "stretches":
        return in_stretches(orders[-1], "as asked")
    if subjects is None:
        for rows in orders:
            if _neighbours_are_alike(ranks, labels, patterns, rows):
                return in_stretches(rows, "since those that follow each other are alike")
        near = _near_copies(ranks[orders[0]], labels[orders[0]])
        whole["each near copy with its original"], units = len(near) - near.max() - 1, near[units]
    return Relation(units if any(whole.values()) else None, f"shuffled{_keeping(whole)}")


def _keeping(whole: dict[str, int]) -> str:
    kept = " and ".join(f"{what} ({number:,} in all)" for what, number in whole.items() if number)
    return kept and f", and keep {kept}"


def group_codes(groups: Any) -> Array:
    """Each row's group as a number, from groups that a user gave."""
    groups = column_or_1d(groups)
    if (missing := pd.isna(groups)).any():
        raise ValueError(f"groups has no value at row {missing.argmax()} (counted from 0).")
    return encode_labels(groups.astype(object))[1]


def unit_name(groups: Array | None) -> str:
    """What a message calls the things that are held out."""
    return "samples" if groups is None or len(set(groups)) == len(groups) else "groups"


def stack_as_table(Ks: Stack, distances: bool = False) -> Array:
    """A square stack as columns for :func:`related_rows`: the values against its outermost samples.

    For a kernel on one measurement, such a column has the order of that measurement.
    """
    n, _, n_kernels = Ks.shape
    totals = np.concatenate([block.sum(axis=1, dtype=np.float64) for _, block in row_blocks(Ks)])
    outermost = np.argsort(-totals if distances else totals, axis=0)[: -(-_LANDMARKS // n_kernels)]
    samples, places = np.unique(outermost.ravel(), return_inverse=True)
    kernels = np.tile(np.arange(n_kernels), len(outermost))
    blocks = row_blocks(substack(Ks, np.arange(n), samples))
    # Single precision hides the rounding in which the values of two copies may differ.
    values = np.concatenate([block[:, places, kernels] for _, block in blocks])
    return (values / np.abs(values).max(axis=0).clip(min=np.finfo(np.float32).tiny)).astype("f4")


def _as_numbers(X: Any) -> Any:
    """X with codes for text and dates, one zero, and infinity for a missing value."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        return X
    frame = pd.DataFrame(X).infer_objects()
    plain = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    values = np.empty(frame.shape)
    values[:, plain] = frame.loc[:, plain].to_numpy(dtype=np.float64, na_value=np.nan)
    for position in np.flatnonzero(~plain):
        values[:, position] = pd.factorize(frame.iloc[:, position].astype(str), sort=True)[0]
    values[np.isnan(values)] = np.inf
    return np.add(values, 0.0, out=values)


def _patterns(X: Any) -> Array:
    """A number for each row, the same for equal rows."""
    if sparse.issparse(X):
        parts = zip(*(np.split(each, X.indptr[1:-1]) for each in (X.indices, X.data)), strict=True)
        contents = (columns.tobytes() + values.tobytes() for columns, values in parts)
    else:
        contents = (row.tobytes() for row in X)
    return pd.factorize(np.fromiter(contents, dtype=object))[0]


def _ranks(X: Any) -> Array:
    """The columns, or of a large table some of them, as ranks from 0 to 1."""
    n, n_columns = X.shape
    most = min(int(np.clip(_MOST_ENTRIES // n, _FEWEST_COLUMNS, _MOST_COLUMNS)), n_columns)
    if sparse.issparse(X):
        fullest = np.argsort(-np.bincount(X.indices, minlength=n_columns), kind="stable")
        X = X[:, fullest[:most]].toarray()
    else:
        X = X[:, np.linspace(0, n_columns - 1, most).round().astype(int)]
    return pd.DataFrame(X).rank().to_numpy() / n


def _n_values(ranks: Array) -> Array:
    return 1 + np.count_nonzero(np.diff(np.sort(ranks, axis=0), axis=0), axis=0)


def _sizes(codes: Array) -> Array:
    """For each entry, how many have its code."""
    return np.bincount(codes)[codes]


def _are_copies(ranks: Array, patterns: Array, labels: Array) -> Array:
    """Whether each row has equals that chance does not explain, as it does in a discrete table.

    Chance is that of independent columns, over all rows or within the row's class.
    """
    twins = _sizes(patterns) - 1
    if not twins.any():
        return twins > 0
    overall, in_class, seen = np.full(len(labels), len(labels) - 1.0), _sizes(labels) - 1.0, set()
    for column in ranks.T:
        codes = pd.factorize(column)[0]
        if codes.max() < _FEW_VALUES:  # a category counts once, however often it is spelt out
            if codes.tobytes() in seen:
                continue
            seen.add(codes.tobytes())
        overall *= _sizes(codes) / len(labels)
        in_class *= _sizes(pd.factorize(codes * len(labels) + labels)[0]) / _sizes(labels)
    expected = np.zeros(len(labels))
    np.maximum.at(expected, patterns, np.maximum(overall, in_class))
    return (twins > 3 * expected[patterns]) & (expected[patterns] < 2)


def _components(first: Array, second: Array) -> Array:
    """For each pair of codes, its component, if pairs that share either code are joined."""
    size = max(first.max(), second.max()) + 1
    links = sparse.coo_array((np.ones(len(first)), (first, size + second)), shape=[2 * size] * 2)
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]


def _near_copies(ranks: Array, labels: Array) -> Array:
    """A number for each row, shared by a few rows that a gap parts from all the others.

    Chance makes some such rows, so they count only if there are many, in several measurements.
    """
    rows, most = np.arange(len(labels)), np.minimum(_sizes(labels) // 4 - 1, _MOST_NEAR)
    if most.max() < 1 or np.sum(_n_values(ranks) > _FEW_VALUES) < 3:
        return rows
    search = NearestNeighbors(n_neighbors=most.max() + 2, algorithm="brute").fit(ranks)

    probes = np.argsort(ranks @ np.random.default_rng(0).random(ranks.shape[1]))
    probes = probes[:: 1 + len(rows) // _PROBES]
    # In D dimensions, a neighbour is within r of the next one's distance with a chance of r ** D,
    # and the k-th is about 2 ** (-1 / D) of the 2k-th's distance away.
    distances = search.kneighbors(ranks[probes])[0] + 1e-12
    halving = np.median(distances[:, (most.max() + 1) // 2] / distances[:, -1])
    gap = np.clip(halving ** -np.log2(_GAP_BY_CHANCE), *_GAP_LIMITS)

    def near(asked: Array) -> tuple[Array, Array]:
        """Each row's neighbours, from itself on, and which of them come before the last gap."""
        distances, neighbours = search.kneighbors(ranks[asked])
        places = np.arange(most.max() + 1)
        gaps = (distances[:, :-1] < gap * distances[:, 1:]) & (places <= most[asked, None])
        return neighbours[:, :-1], places <= (gaps * places).max(axis=1, keepdims=True)

    if near(probes)[1][:, 1].mean() < _NEAR_SHARE:
        return rows
    neighbours, linked = near(rows)
    first, second = np.append(rows, np.nonzero(linked)[0]), np.append(rows, neighbours[linked])
    return _components(first, second)[rows]


def _neighbours_are_alike(ranks: Array, labels: Array, patterns: Array, rows: Array) -> bool:
    """Whether, of these rows, the next of a class is clearly nearer than another of the class."""
    rows = rows[np.argsort(labels[rows], kind="stable")]
    cells = patterns[rows] * len(labels) + labels[rows]
    starts = np.append(True, np.diff(cells) != 0)
    if starts.sum() == len(np.unique(cells)):  # a table of counts, written out row by row
        rows = rows[starts]
    ranks, peers, floor = ranks[rows], labels[rows], 0.0
    if (keys := _sort_keys(ranks, peers)).any():
        # Sorting makes neighbours alike in all that goes with its columns. So a row's peers are
        # those in the same part of its class, and what little likeness is left does not count.
        centred = ranks - pd.DataFrame(ranks).groupby(peers).transform("mean").to_numpy()
        spread = centred.std(axis=0)
        covariances = np.abs(centred.T @ centred[:, keys]) / len(rows)
        free = (covariances < _ECHO * np.outer(spread, spread[keys])).all(axis=1)
        ranks, floor = ranks[:, free], _SORTED_FLOOR * spread[free] ** 2
        place = np.arange(len(rows)) - np.searchsorted(peers, peers)
        n_parts = np.clip(_sizes(peers) // _SORTED_PARTS, 1, _SORTED_PARTS)
        peers = peers * _SORTED_PARTS + place * n_parts // _sizes(peers)

    rng = np.random.default_rng(0)
    firsts = rng.permutation(np.flatnonzero(np.diff(peers) == 0))[:_MOST_PAIRS]
    if not len(firsts):
        return False
    start, size = np.searchsorted(peers, peers[firsts]), _sizes(peers)[firsts]
    others = start + (firsts - start + rng.integers(1, size, (_DRAWS, len(size)))) % size
    own, squares, distances = ranks[firsts], [], []
    for partners in (firsts + 1, *others):
        differences = np.square(own - ranks[partners])
        squares.append(floor + differences.mean(axis=0))
        distances.append(differences.sum(axis=1))
    return _first_is_low(np.array(squares), np.array(distances), _n_values(ranks) > _FEW_VALUES)


def _first_is_low(squares: Array, distances: Array, measured: Array) -> bool:
    """Judge the first pairing of the rows against the others, which are random.

    Each has its mean squared difference for each column, and its squared distance for each row.
    """
    usual = squares[1:].mean(axis=0)
    if not usual.any():
        return False
    measured = measured & (usual > 0)
    lowest = np.min(squares[:, measured] / usual[measured], axis=1, initial=1)
    beaten = np.mean(distances > distances.min(axis=0), axis=1)
    found, *by_chance = np.column_stack([squares.sum(axis=1) / usual.sum(), lowest, beaten])
    unlikely = np.mean(by_chance, axis=0) - _STANDARD_ERRORS * np.std(by_chance, axis=0)
    return bool((found < np.minimum(_ALIKE, unlikely)).any())


def _sort_keys(ranks: Array, labels: Array) -> Array:
    """Which columns the rows of each class are sorted by: first, or where earlier ones tie."""
    rng, discrete = np.random.default_rng(0), _n_values(ranks) <= _FEW_VALUES
    keys, blocks = np.zeros(ranks.shape[1], dtype=bool), labels
    while True:
        inside = np.diff(blocks) == 0
        shuffled = ranks[np.lexsort((rng.random(len(blocks)), blocks))]
        steps, random_steps = (np.diff(each, axis=0)[inside] for each in (ranks, shuffled))
        fewer, more = np.sort([(steps > 0).sum(axis=0), (steps < 0).sum(axis=0)], axis=0)
        changes, by_chance = fewer + more, np.count_nonzero(random_steps, axis=0)
        needed = _n_values(ranks + 2 * blocks[:, None]) - 1 - np.sum(~inside)
        # Categories may be sorted in any order, and a few sorted files may have been joined.
        once = changes <= np.minimum(needed, 0.75 * by_chance)
        in_runs = discrete & (once | (changes <= np.minimum(5 * needed, by_chance / 5)))
        new = (by_chance >= _FEW_VALUES) & (in_runs | (fewer <= more / 10))
        if not new.any():
            return keys
        keys |= new
        blocks = np.append(0, np.cumsum(~inside | np.diff(ranks[:, new], axis=0).any(axis=1)))


def _stretches(ranks: Array, labels: Array, n_stretches: int) -> Array:
    """Each row's stretch of its class. The cuts are about even, but go to where the rows jump."""
    stretches = np.zeros(len(labels), dtype=int)
    for label in np.flatnonzero(np.bincount(labels) > 1):
        rows = np.flatnonzero(labels == label)
        padded = np.pad(ranks[rows], ((1, 1), (0, 0)), mode="edge")
        # The rows on either side must differ too, so that one odd row is no jump.
        pairs = padded[2:-1] - padded[1:-2], padded[3:] - padded[:-3]
        jumps = np.min([np.square(pair).sum(axis=1) for pair in pairs], axis=0) + 1e-12
        places = n_stretches * np.arange(1, len(rows)) / len(rows)
        offsets = np.abs(places - np.arange(1, n_stretches)[:, None])
        cuts = np.argmax(jumps**2 * (offsets <= 1.5) / (1 + 4 * offsets**2), axis=1)
        stretches[rows] = np.searchsorted(np.sort(cuts), np.arange(len(rows)))
    return stretches
