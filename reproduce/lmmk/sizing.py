"""How many columns to keep, from their cross-validated scores."""

from collections.abc import Sequence

import numpy as np

from reproduce.core.stack import Array

_ENOUGH_HELD, _MOST_REPEATS = 300, 5
_FEW_COLUMNS = 20  # among no more than these, one round of folds settles the number
_DRAWS = 1000


def n_repeats(n_samples: int, n_columns: int) -> int:
    """How often the folds are drawn anew, so that a short table's scores owe little to the draw."""
    return 1 if n_columns <= _FEW_COLUMNS else min(-(-_ENOUGH_HELD // n_samples), _MOST_REPEATS)


def standard_error(scores: Array, n_folds: int) -> float:
    """Of the mean over ``n_folds``, for the better half of the columns of these folds' scores."""
    mean, spread = scores.mean(axis=0), scores.std(axis=0)
    return float(spread[mean >= np.median(mean)].mean() / np.sqrt(max(n_folds - 1, 1)))


def steady_size(sizes: Sequence[int], scores: Array, n_folds: int) -> int:
    """The position of the fewest columns that score within a standard error of the best.

    ``sizes`` descend, and ``scores`` has a row for each fold and a column for each size. Where the
    scores rise slowly, one sample more or less can move that choice from 2 columns to 40. So it is
    made on many bootstrap draws of the folds, and the geometric mean of the choices is taken.
    """
    draws = np.random.default_rng(0).integers(len(scores), size=(_DRAWS, n_folds))
    means, logs = scores[draws].mean(axis=1), np.log(sizes)
    good = means >= means.max(axis=1, keepdims=True) - standard_error(scores, n_folds) - 1e-12
    typical = np.where(good, logs, np.inf).min(axis=1).mean()
    return int(np.abs(logs - typical).argmin())


def choose(sizes: Sequence[int], scores: Array, n_folds: int) -> tuple[int, float]:
    """The position of the size to keep, and the standard error behind that choice.

    Among few columns the choice cannot jump far, and averaging it only keeps too few of them.
    """
    if sizes[0] > _FEW_COLUMNS:
        return steady_size(sizes, scores, n_folds), standard_error(scores, n_folds)
    mean = scores.mean(axis=0)
    error = standard_error(scores[:, [mean.argmax()]], n_folds)
    return int(np.flatnonzero(mean >= mean.max() - error - 1e-12)[-1]), error
