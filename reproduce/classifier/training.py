"""The whole fit: candidates in folds, their blend, and the coefficients on all the samples."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from reproduce.classifier.blending import Link, best_alone, crossed_logits, fit_blend
from reproduce.classifier.distances import Distances
from reproduce.classifier.ridge import Metric, solve
from reproduce.core.folds import Split
from reproduce.core.stack import Array

#: The candidates that are learnt from the training samples at these positions.
Learner = Callable[[Array], list[Metric]]

#: The most samples in one linear system, which then takes 1.6 GB.
MOST_SOLVED = 20_000
#: Beyond this many samples, only the best candidate is fitted.
MOST_BLENDED = 5_000
_ENOUGH_HELD, _MOST_HELD = 800, 3_000
_MOST_SCORES = 2**20  # held-out samples times classes
_NEGLIGIBLE = 0.01  # of the blend


class Fit(NamedTuple):
    """The scores for ``link`` are the sum of each of the ``metrics``' kernels times its ``coef``.

    ``shares`` says how much each counts. ``held`` lists held-out samples, and ``held_logits`` come
    from weights, coefficients and a blend that were fitted without them.
    """

    metrics: Array
    shares: Array
    coef: Array
    link: Link
    held: Array
    held_logits: Array


def train(
    distances: Distances, labels: Array, learn: Learner, folds: list[Split], seed: int, anew: bool
) -> Fit:
    """Judge the candidates in as many of the folds as that takes, and fit to all the samples.

    A candidate's final weights are its mean over the folds, unless they are to be learnt ``anew``.
    """
    rng, rows = np.random.default_rng(seed), np.arange(len(labels))
    shares = np.bincount(labels) / len(labels)
    held, parts, learnt = rows[:0], [], []
    for kept, out in folds:
        learnt.append(metrics := learn(kept))
        kept, out = rng.permutation(kept)[:MOST_BLENDED], rng.permutation(out)[:_ENOUGH_HELD]
        parts.append([solve(distances, each, labels, shares, kept, out)[1] for each in metrics])
        if len(held := np.append(held, out)) >= _ENOUGH_HELD:
            break
    if not folds or (anew and len(rows) <= MOST_BLENDED):
        metrics = learn(rows)
    elif len(rows) <= MOST_BLENDED:
        metrics = [_mean(each) for each in zip(*learnt, strict=True)]
    scores = np.concatenate(parts, axis=1) if parts else np.empty((len(metrics), 0, len(shares)))

    last = rows[:0]
    if len(rows) <= MOST_BLENDED:
        blend = fit_blend(scores, labels[held], shares)
        used = np.flatnonzero(blend.parts > _NEGLIGIBLE)
        coef = [_in_blocks(distances, metrics[m], labels, last, rng)[0] for m in used]
        if len(used) < len(metrics):
            blend = fit_blend(scores[used], labels[held], shares)
    else:  # the link is fitted to held-out scores from a system of the full size
        used = best_alone(scores, labels[held], shares)
        last = folds[len(parts) - 1][1] if folds else last
        *coef, held, scores = _in_blocks(distances, metrics[used[0]], labels, last, rng)
        blend = fit_blend(scores, labels[held], shares)
    for each, part in zip(coef, blend.parts, strict=True):
        each *= part
    return Fit(
        metrics=np.array([metrics[m].weights for m in used]),
        shares=blend.parts,
        coef=np.array(coef),
        link=blend.link,
        held=held,
        held_logits=crossed_logits(scores, labels[held], shares),
    )


def _mean(metrics: Sequence[Metric]) -> Metric:
    weights, ridges = zip(*metrics, strict=True)
    return Metric(np.mean(weights, axis=0), float(np.mean(ridges)))


def _in_blocks(
    distances: Distances, metric: Metric, labels: Array, last: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The mean coefficients of fits to random blocks of ``MOST_SOLVED`` that cover the samples.

    Also some of the samples ``last``, and their scores from the rest of their block.
    """
    n, shares = len(labels), np.bincount(labels) / len(labels)
    order, n_blocks = rng.permutation(n), -(-n // MOST_SOLVED)
    coef = np.zeros((n, len(shares)), np.float64 if n <= MOST_BLENDED else np.float32)
    for block in range(n_blocks):
        rows = np.roll(order, block * n // n_blocks)[:MOST_SOLVED]
        kept, held = rows[~np.isin(rows, last)], rows[np.isin(rows, last)]
        found, scores = solve(distances, metric, labels, shares, kept, held)
        coef[np.append(kept, held)] += found / n_blocks
    most = min(_MOST_HELD, max(_MOST_SCORES // len(shares), _ENOUGH_HELD))
    return coef, held[:most], scores[None, :most]
