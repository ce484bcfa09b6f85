"""Compiled passes over a kernel stack. None of them copies it, and all sum in float64.

``Ks`` is the (n, n, n_kernels) stack and ``diagonal`` its (n, n_kernels) diagonal. Row ``i`` of
``targets`` or ``impostors`` lists samples and is padded with -1. ``impostors`` without columns
means every sample of another class. A pass covers the samples from ``start`` to ``stop`` and writes
into its last arguments, so that its caller can cut it into runs that Ctrl-C can come between.
"""

import numpy as np

from reproduce.core.compiled import compiled, helper
from reproduce.core.stack import Array


@helper
def _by_class(labels: Array, i: int, same: bool, found: Array) -> int:
    """Put in ``found`` the other samples that are, or are not, of sample i's class; count them."""
    n = 0
    for other in range(len(labels)):
        found[n] = other
        n += ((labels[other] == labels[i]) == same) & (other != i)
    return n


@helper
def _listed(lists: Array, labels: Array, i: int, found: Array) -> int:
    """The same for the samples that row i lists: with no columns, those of the other classes."""
    if not lists.shape[1]:
        return _by_class(labels, i, np.bool_(False), found)
    n = 0
    while n < lists.shape[1] and lists[i, n] >= 0:
        found[n] = lists[i, n]
        n += 1
    return n


@helper
def _norms(diagonal: Array, weights: Array, support: Array, norms: Array) -> int:
    """List and count the kernels with a weight, and find each sample's squared norm under them."""
    for i in range(len(diagonal)):
        norms[i] = 0.0
    n = 0
    for m in range(len(weights)):
        if weights[m] != 0:
            support[n] = m
            n += 1
            for i in range(len(diagonal)):
                norms[i] += diagonal[i, m] * weights[m]
    return n


@helper
def _distances(
    row: Array, others: Array, weights: Array, support: Array, norms: Array, out: Array
) -> None:
    """Squared distances from one sample to ``others``, less that sample's own squared norm."""
    n = len(others)
    if len(support) >= 16 and 4 * len(support) >= len(weights):
        for q in range(n):
            other, product = np.uintp(others[q]), 0.0
            for m in range(len(weights)):
                product += row[other, m] * weights[m]
            out[q] = norms[other] - 2 * product
        return
    # Too few terms to vectorise: four independent sums keep the processor busy instead.
    for q in range(0, n, 4):
        q1, q2, q3 = min(q + 1, n - 1), min(q + 2, n - 1), min(q + 3, n - 1)
        a, b = np.uintp(others[q]), np.uintp(others[q1])
        c, d = np.uintp(others[q2]), np.uintp(others[q3])
        sum_a = sum_b = sum_c = sum_d = 0.0
        for place in range(len(support)):
            kernel = np.uintp(support[place])
            sum_a += row[a, kernel] * weights[kernel]
            sum_b += row[b, kernel] * weights[kernel]
            sum_c += row[c, kernel] * weights[kernel]
            sum_d += row[d, kernel] * weights[kernel]
        out[q], out[q1] = norms[a] - 2 * sum_a, norms[b] - 2 * sum_b
        out[q2], out[q3] = norms[c] - 2 * sum_c, norms[d] - 2 * sum_d


@helper
def _add_distance(row: Array, diagonal: Array, i: int, j: int, factor: float, total: Array) -> None:
    """Add ``factor`` times Eq. 9's vector of distances between samples i and j."""
    for m in range(len(total)):
        total[m] += factor * (diagonal[i, m] + diagonal[j, m] - 2.0 * row[j, m])


@compiled
def nearest(
    start: int,
    stop: int,
    Ks: Array,
    diagonal: Array,
    labels: Array,
    weights: Array,
    same: bool,
    chosen: Array,
) -> None:
    """Each sample's k nearest of its own class, or of the others. Ties go to the lower index."""
    n, k = chosen.shape
    support, norms = np.empty(len(weights), dtype=np.int64), np.empty(n)
    support = support[: _norms(diagonal, weights, support, norms)]
    found, distances, best = np.empty(n, dtype=np.int64), np.empty(n), np.empty(k)
    for i in range(start, stop):
        others = found[: _by_class(labels, i, same, found)]
        _distances(Ks[i], others, weights, support, norms, distances)
        for place in range(k):
            best[place] = np.inf
        for q in range(len(others)):
            place = k
            while place > 0 and distances[q] < best[place - 1]:
                place -= 1
                if place + 1 < k:
                    best[place + 1], chosen[i, place + 1] = best[place], chosen[i, place]
            if place < k:
                best[place], chosen[i, place] = distances[q], others[q]


@compiled
def distance_sums(
    start: int,
    stop: int,
    Ks: Array,
    diagonal: Array,
    labels: Array,
    lists: Array,
    factors: Array,
    sums: Array,
) -> None:
    """For each sample, the sum over its listed samples of their factor times their distances."""
    found = np.empty(len(labels), dtype=np.int64)
    for i in range(start, stop):
        row, total = Ks[i], sums[i]
        for q in range(_listed(lists, labels, i, found)):
            _add_distance(row, diagonal, i, found[q], factors[found[q]], total)


@compiled
def pair_distances(
    start: int, stop: int, Ks: Array, diagonal: Array, factors: Array, packed: Array
) -> None:
    """D_ij times each kernel's factor, for j < i, in row i (i - 1) / 2 + j of ``packed``."""
    for i in range(start, stop):
        for j in range(i):
            out, between = packed[i * (i - 1) // 2 + j], Ks[i, j]
            for m in range(len(factors)):
                out[m] = factors[m] * (diagonal[i, m] + diagonal[j, m] - 2.0 * between[m])


@compiled
def triple_rows(Ks: Array, diagonal: Array, triples: Array, rows: Array) -> None:
    """Add D_il - D_ij to the row of each (i, j, l): the constraint matrix."""
    for t in range(len(triples)):
        i = triples[t, 0]
        row, total = Ks[i], rows[t]
        _add_distance(row, diagonal, i, triples[t, 2], 1.0, total)
        _add_distance(row, diagonal, i, triples[t, 1], -1.0, total)


@helper
def _kth_smallest(values: Array, n: int, k: int) -> float:
    """The value of rank k, counted from 0, among the first ``n``. Reorders them."""
    low, high = 0, n - 1
    while low < high:
        pivot, left, right = values[k], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        if right < k:
            low = left
        if k < left:
            high = right
    return values[k]


@helper
def _thin(triples: Array, records: Array, n: int, size: int, spare: Array) -> tuple[int, float]:
    """Keep the ``size`` triples with the smallest keys; return their count and the next key."""
    for t in range(n):
        spare[t] = records[t, 0]
    threshold = _kth_smallest(spare, n, size)
    kept = 0
    for t in range(n):
        if records[t, 0] < threshold:
            for field in range(3):
                triples[kept, field], records[kept, field] = triples[t, field], records[t, field]
            kept += 1
    return kept, threshold


@helper
def _visit(
    i: int,
    own: Array,
    others: Array,
    near: Array,
    far: Array,
    prices: Array,
    jitter: Array,
    uniforms: Array,
    radius: float,
    size: int,
    totals: Array,
    triples: Array,
    records: Array,
    work: Array,
    spare: Array,
) -> None:
    """The part of :func:`scan` that concerns sample i's triples, given its distances.

    This leaves in ``work[0]`` and ``work[1]`` the weight of the violated triples that each impostor
    and each target is in.
    """
    first = work.shape[1] + i * len(near)  # of this sample's target pairs, in ``jitter``
    counts, keys, residuals = work[0], work[2], work[3]
    n_kept, threshold = int(totals[2]), totals[3]
    for q in range(len(others)):
        counts[q] = 0.0
    for slot in range(len(own)):
        reach = 1.0 + near[slot]
        pair_jitter, pair_uniform = jitter[first + slot], uniforms[first + slot]
        pair_slack, pair_violated, pair_drawn = 0.0, 0.0, 0
        for q in range(len(others)):
            plain, price = reach - far[q], prices[q]
            residual = plain + pair_jitter * jitter[q]
            violated = price if residual > 0 else 0.0
            pair_slack += price * plain if plain > 0 else 0.0
            pair_violated += violated
            counts[q] += violated
            u = uniforms[q] + pair_uniform
            spread = residual * residual + radius * radius
            keys[q], residuals[q] = (u - np.floor(u)) * spread * spread, residual
            pair_drawn += keys[q] < threshold
        totals[0] += pair_slack
        totals[1] += pair_violated
        work[1, slot] = pair_violated
        q = 0
        while pair_drawn and q < len(others):
            if keys[q] < threshold:
                triples[n_kept, 0], triples[n_kept, 1] = i, own[slot]
                triples[n_kept, 2] = others[q]
                records[n_kept, 0], records[n_kept, 1] = keys[q], residuals[q]
                records[n_kept, 2] = 1.0 + pair_jitter * jitter[q]
                n_kept += 1
                pair_drawn -= 1
            q += 1
        if n_kept > 2 * size:
            n_kept, threshold = _thin(triples, records, n_kept, size, spare)
    if i == work.shape[1] - 1 and n_kept > size:
        n_kept, threshold = _thin(triples, records, n_kept, size, spare)
    totals[2], totals[3] = n_kept, threshold


@helper
def _price(sample_weight: Array, i: int, others: Array, prices: Array) -> None:
    for q in range(len(others)):
        prices[q] = sample_weight[i] * sample_weight[np.uintp(others[q])]


@compiled
def scan(
    start: int,
    stop: int,
    Ks: Array,
    diagonal: Array,
    labels: Array,
    sample_weight: Array,
    impostors: Array,
    targets: Array,
    weights: Array,
    jitter: Array,
    uniforms: Array,
    radius: float,
    size: int,
    totals: Array,
    push: Array,
    triples: Array,
    records: Array,
) -> None:
    """Visit every triple once: total its slack, and draw a priority sample near the margin.

    A triple's margin is 1 plus the product of two entries of ``jitter``, one for its target pair
    and one for its impostor. It is violated if its residual r against that margin is positive.
    Its key is u (r² + radius²)², where u comes from two entries of ``uniforms``, and the ``size``
    smallest keys are kept. In the sums it counts its sample's weight times its impostor's.

    ``totals`` gathers the slack against margins of exactly 1, the weight of the violated triples,
    the count of triples kept, and the smallest key left out, which starts at infinity. ``push``
    gathers the rows of the violated triples. ``triples`` begins with those kept, and ``records``
    with their keys, residuals and margins; both need room for 2 ``size`` + n.
    """
    n, k = targets.shape
    support, norms = np.empty(len(weights), dtype=np.int64), np.empty(n)
    support = support[: _norms(diagonal, weights, support, norms)]
    listed, found = np.empty(k, dtype=np.int64), np.empty(n, dtype=np.int64)
    spare = np.empty(len(records))
    near, far, prices, work = np.empty(k), np.empty(n), np.empty(n), np.empty((4, n))
    for i in range(start, stop):
        row, own = Ks[i], listed[: _listed(targets, labels, i, listed)]
        others = found[: _listed(impostors, labels, i, found)]
        _price(sample_weight, i, others, prices)
        _distances(row, own, weights, support, norms, near)
        _distances(row, others, weights, support, norms, far)
        _visit(
            *(i, own, others, near, far, prices, jitter, uniforms, radius, size),
            *(totals, triples, records, work, spare),
        )
        for slot in range(len(own)):
            _add_distance(row, diagonal, i, own[slot], -work[1, slot], push)
        for q in range(len(others)):
            if work[0, q] > 0:
                _add_distance(row, diagonal, i, others[q], work[0, q], push)


@compiled
def scan_together(
    start: int,
    stop: int,
    Ks: Array,
    diagonal: Array,
    labels: Array,
    sample_weight: Array,
    targets: Array,
    weights: Array,
    jitter: Array,
    uniforms: Array,
    radius: Array,
    size: Array,
    totals: Array,
    push: Array,
    triples: Array,
    records: Array,
) -> None:
    """Several calls of :func:`scan` with all impostors, reading the stack once for them all.

    The arguments from ``targets`` on have a first axis that counts the calls. Reading the stack is
    most of a scan's time, and the sums over kernels become matrix products.
    """
    (n_calls, n, k), n_kernels = targets.shape, Ks.shape[2]
    found, near, work = np.empty(n, dtype=np.int64), np.empty(k), np.empty((4, n))
    gaps, prices = np.empty((n, n_kernels)), np.empty(n)
    listed, spare = np.empty(k, dtype=np.int64), np.empty(records.shape[1])
    for i in range(start, stop):
        row, others = Ks[i], found[: _by_class(labels, i, np.bool_(False), found)]
        _price(sample_weight, i, others, prices)
        for q in range(len(others)):
            other = np.uintp(others[q])
            for m in range(n_kernels):
                gaps[q, m] = diagonal[i, m] + diagonal[other, m] - 2.0 * row[other, m]
        far = np.dot(weights, gaps[: len(others)].T)
        for c in range(n_calls):
            own = listed[: _listed(targets[c], labels, i, listed)]
            for slot in range(len(own)):
                j, total = own[slot], 0.0
                for m in range(n_kernels):
                    total += weights[c, m] * (diagonal[i, m] + diagonal[j, m] - 2.0 * row[j, m])
                near[slot] = total
            _visit(
                *(i, own, others, near, far[c], prices, jitter[c], uniforms[c], radius[c], size[c]),
                *(totals[c], triples[c], records[c], work, spare),
            )
            for slot in range(len(own)):
                _add_distance(row, diagonal, i, own[slot], -work[1, slot], push[c])
            for q in range(len(others)):
                far[c, q] = work[0, q]  # no longer needed, so it takes the counts
        push += np.dot(far, gaps[: len(others)])
