"""The compiled loops of :mod:`reproduce.baselines.passes`.

``block[places[r]]`` is the row of kernel values of the sample at position ``first + r``.
"""

import numpy as np

from reproduce.core.compiled import compiled
from reproduce.core.stack import Array


@compiled
def sum_kernels(
    block: Array,
    places: Array,
    factors: Array,
    gates: Array | None,
    first: int,
    symmetric: bool,
    K: Array,
) -> None:
    """Fill these rows of ``K``; if it is symmetric, up to the diagonal, and their mirror image."""
    for r in range(len(places)):
        i, row, own = first + r, block[places[r]], factors[r]
        for j in range(i + 1 if symmetric else len(row)):
            total = 0.0
            for m in range(len(own)):
                total += own[m] * (row[j, m] if gates is None else row[j, m] * gates[j, m])
            K[i, j] = total
    if symmetric:
        for j in range(first + len(places)):
            for i in range(max(j + 1, first), first + len(places)):
                K[j, i] = K[i, j]


@compiled
def add_forms(
    block: Array,
    places: Array,
    samples: Array,
    products: Array,
    gates: Array | None,
    first: int,
    forms: Array,
) -> None:
    """Add the terms of these rows up to the diagonal, and those of their mirror image."""
    total = np.empty(forms.shape[1])
    for r in range(len(places)):
        i, row = np.uintp(samples[first + r]), block[places[r]]
        total[:] = 0.0
        for q in range(first + r + 1):
            j = np.uintp(samples[q])
            product = products[r, q] / 2 if j == i else products[r, q]
            if product == 0:
                continue
            for m in range(len(total)):
                term = product * row[j, m]
                if gates is None:
                    total[m] += 2 * term
                else:
                    total[m] += term * gates[j, m]
                    forms[j, m] += term * gates[i, m]
        sums = forms[0] if gates is None else forms[i]
        for m in range(len(total)):
            sums[m] += total[m]


@compiled
def pair_products(against: Array, labels: Array, start: int, stop: int) -> Array:
    """Rows of Σ_pairs a aᵀ up to the diagonal, over the SVMs of all pairs of classes.

    ``against[i, b]`` is sample i's signed dual variable in the SVM of its own class and class b.
    """
    stop = min(stop, len(labels))
    products = np.empty((stop - start, stop))
    for i in range(start, stop):
        for j in range(i + 1):
            product = against[i, labels[j]] * against[j, labels[i]]
            if labels[i] == labels[j]:
                for other in range(against.shape[1]):
                    product += against[i, other] * against[j, other]
            products[i - start, j] = product
    return products
