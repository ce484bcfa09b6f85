"""Other kernels that LMMK's image experiments might have used, made from those of Eq. 11."""

from collections.abc import Mapping

import numpy as np

from reproduce.core.stack import Array


def literal_powers(distances: Mapping[str, Array], train: Array) -> Array:
    """The power of each kernel that gives it the mean distance as δ, as Eq. 11 is printed."""
    blocks = (matrix[np.ix_(train, train)] for matrix in distances.values())
    return np.array([np.square(D).sum(dtype=float) / D.sum(dtype=float) for D in blocks])


def powered(Ks_train: Array, Ks_test: Array, powers: float | Array) -> tuple[Array, Array]:
    """The kernels with their δ divided by ``powers``."""
    exponent = np.asarray(powers, dtype=Ks_train.dtype)
    return Ks_train**exponent, Ks_test**exponent


def centred(Ks_train: Array, Ks_test: Array) -> tuple[Array, Array]:
    """The cosines between samples as seen from the training mean, in each kernel's space.

    A sample close to the mean is a near neighbour of many others, whatever their class. Centring
    takes that advantage from it. The kernels must have a diagonal of 1.
    """
    to_mean = Ks_train.mean(axis=1, dtype=float)
    overall = to_mean.mean(axis=0)

    def length(means: Array) -> Array:
        return np.sqrt(np.maximum(1 - 2 * means + overall, 1e-12)).astype(Ks_train.dtype)

    def cosines(Ks: Array) -> Array:
        own = Ks.mean(axis=1, dtype=float)
        values = Ks - (own - overall).astype(Ks.dtype)[:, None]
        values -= to_mean.astype(Ks.dtype)
        values /= length(own)[:, None]
        values /= length(to_mean)
        return values

    return cosines(Ks_train), cosines(Ks_test)
