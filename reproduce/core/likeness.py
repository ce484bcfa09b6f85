"""The evidence that rows are related: copies, near copies, and neighbours that are alike.

Rows come as ``ranks``, each column's from 0 to 1, so that no unit or wild value matters. ``labels``
count from 0, and ``patterns`` has one number for rows that are equal.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from reproduce.core.stack import Array

# Neighbours are alike if any of three figures is below its limit here: their squared distance over
# that of any two rows of their class; the same in one measurement; and the share of rows to which
# some other row is nearer.
_ALIKE = np.array([0.7, 0.3, 0.6])
_STANDARD_ERRORS, _DRAWS, _MOST_PAIRS = 4, 40, 2000
_FEW_VALUES = 10  # a column with no more is discrete
_SORTED_PARTS, _SORTED_FLOOR = 6, 0.1
_ECHO = 0.9  # a column that correlates so with a sorted one is as good as sorted
_GAP_BY_CHANCE, _GAP_LIMITS = 1 / 16, (0.5, 0.8)
_NEAR_SHARE, _MOST_NEAR, _PROBES = 0.4, 20, 200


def _n_values(ranks: Array) -> Array:
    return 1 + np.count_nonzero(np.diff(np.sort(ranks, axis=0), axis=0), axis=0)


def _sizes(codes: Array) -> Array:
    """For each entry, how many have its code."""
    return np.bincount(codes)[codes]


def are_copies(ranks: Array, patterns: Array, labels: Array) -> Array:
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


def components(first: Array, second: Array) -> Array:
    """For each pair of codes, its component, if pairs that share either code are joined."""
    size = max(first.max(), second.max()) + 1
    links = sparse.coo_array((np.ones(len(first)), (first, size + second)), shape=[2 * size] * 2)
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]


def near_copies(ranks: Array, labels: Array) -> Array:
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
    return components(first, second)[rows]


def neighbours_are_alike(ranks: Array, labels: Array, patterns: Array, rows: Array) -> bool:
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


def cut_stretches(ranks: Array, labels: Array, n_stretches: int) -> Array:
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
