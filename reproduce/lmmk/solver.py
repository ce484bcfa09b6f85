"""The tuned solver, which finds the exact optimum without ever building all the triples.

Around any weights, the objective is its tangent plane plus one term for each triple that has
crossed its margin since. One pass over the stack gives the tangent exactly, and an importance
sample of the triples: all those close to the margin, and ever fewer further out, each weighted by
the inverse of its inclusion probability. The tangent is thus a control variate. The simplex method
solves that small model, and the next pass is made at its solution. The steps shrink quickly until
only triples that are sampled with certainty cross. The model is then exact, and its dual solution
proves the optimum of the full problem.

With many kernels the simplex method is slow from afar, so :mod:`newton` brings it close first.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reproduce.core.stack import Array
from reproduce.lmmk import passes
from reproduce.lmmk.newton import Triples, minimise_smoothed, smoothed_loss
from reproduce.lmmk.problem import Problem, Solution
from reproduce.lmmk.simplex import Vertex, minimise_hinges

TOLERANCE = 1e-8

# Margins are moved by up to this much, so that ties between triples (four that share two targets
# and two impostors, or thousands on discrete features) have an order. The result is computed
# again, and judged, with margins of 1.
_JITTER = 1e-7
_MAX_STEPS = 60
_TRUST = 8.0  # a step's mean distance is at most this many times its centre's
_FEW_KERNELS = 64  # up to here the simplex method needs no help
_WIDTHS = (2.0, 0.5, 0.1, 0.02, 0.004)  # of the smoothed hinge


class _Query(NamedTuple):
    """A pass that a descent waits for, in the terms of :func:`passes.scan`."""

    centre: Array
    jitter: Array
    uniforms: Array
    radius: float
    sample_size: int


@dataclass(frozen=True)
class _Model:
    """What a pass found at ``centre``: the exact objective and tangent, and sampled triples."""

    centre: Array
    objective: float
    violated_weight: float
    gradient: Array
    rows: Array
    margins: Array
    violated: Array
    prices: Array  # of a unit of slack: μ times the class weights
    inclusion_probability: Array


@dataclass(frozen=True)
class _Step:
    weights: Array
    lower_bound: float
    movement: float  # the typical change in a sampled triple's residual; never quite 0
    exact: bool  # whether only triples with an inclusion probability of 1 crossed their margins


def solve(problem: Problem, start: Array | None = None) -> Solution:
    """Minimise Eq. 7. ``start`` may be the solution of a similar problem, to save time."""
    return solve_together([problem], [start])[0]


def solve_roughly(problem: Problem, start: Array | None = None) -> Solution:
    """Weights that predict as the optimum does. With many kernels they come with no certificate."""
    if len(problem.pull) <= _FEW_KERNELS:
        return solve(problem, start)
    return _smoothed(problem, start, _WIDTHS[:-1])


def _smoothed(problem: Problem, start: Array | None, widths: Sequence[float]) -> Solution:
    """The optimum under a hinge that is smoothed over the last of ``widths``, and its value."""
    samples, impostors = problem.samples, problem.impostors
    if not impostors.size:
        own_class = samples.labels[:, None] == samples.labels
        impostors = np.argsort(own_class, axis=1, kind="stable")[:, : samples.n_foreign.max()]
        impostors[np.take_along_axis(own_class, impostors, axis=1)] = -1

    def pairs(others: Array, padding: int) -> Array:
        own = np.arange(len(others))[:, None]
        high, low = np.maximum(own, others), np.minimum(own, others)
        return np.where(others < 0, padding, high * (high - 1) // 2 + low)

    prices = problem.mu * samples.sample_weight[:, None] * samples.sample_weight[impostors]
    prices = np.where(impostors < 0, 0, prices).astype(np.float32)
    triples = Triples(pairs(problem.targets, -1), pairs(impostors, 0), prices)
    D, cost = samples.pair_distances, problem.cost / samples.scale
    if start is None:
        x = minimise_smoothed(D, triples, cost, np.zeros(len(cost)), widths)
    else:
        x = minimise_smoothed(D, triples, cost, start * samples.scale, widths[1:])
    slack = smoothed_loss(D @ x.astype(np.float32), *triples, widths[-1])[0]
    return Solution(x / samples.scale, float(cost @ x + slack), 0.0)


def solve_together(
    problems: Sequence[Problem], starts: Sequence[Array | None], radius: float = 0.2
) -> list[Solution]:
    """Solve problems that differ only in λ, μ and targets, sharing each pass over the stack.

    ``radius`` is how far a triple's residual is expected to move from a start.
    """
    descents = [_descent(*each, radius) for each in zip(problems, starts, strict=True)]
    waiting = list(range(len(problems)))
    queries: dict[int, _Query] = {}
    solutions: dict[int, Solution] = {}
    while waiting or queries:
        while waiting and len(queries) < _n_lanes(problems[0]):
            index = waiting.pop(0)
            queries[index] = next(descents[index])
        models = _scan([problems[index] for index in queries], list(queries.values()))
        for index, model in zip(list(queries), models, strict=True):
            try:
                queries[index] = descents[index].send(model)
            except StopIteration as finished:
                solutions[index] = finished.value
                del queries[index]
    return [solutions[index] for index in range(len(problems))]


def _n_lanes(problem: Problem) -> int:
    """How many descents share a pass. Each holds a few models, which grow with the kernels."""
    return 1 if problem.impostors.size else int(np.clip(2048 // len(problem.pull), 1, 24))


def _descent(
    problem: Problem, start: Array | None, radius: float
) -> Generator[_Query, _Model, Solution]:
    """The steps to the optimum. It yields each pass that it needs, and is sent the model.

    The constants here were tuned for speed. They change the path, never the optimal value.
    """
    scale = problem.samples.scale
    n_draws = len(problem.targets) + problem.targets.size
    rng = np.random.default_rng(0)
    jitter = np.sqrt(_JITTER) * rng.uniform(-1, 1, n_draws)
    # ``radius`` is how far residuals are expected to move next: sampling is dense within it.
    # With the nearest impostors, or a start on few kernels, the simplex method is quicker alone.
    sparse_start = start is not None and np.count_nonzero(start) <= _FEW_KERNELS // 4
    if smoothed := len(scale) > _FEW_KERNELS and not (problem.impostors.size or sparse_start):
        start, radius = _smoothed(problem, start, _WIDTHS).weights, _WIDTHS[-1]
    if start is None:
        centre, vertex, radius = 8 / (len(scale) * scale), np.zeros(len(scale)), 2.0
    else:
        centre = vertex = start
    oversampling = max(1.0, problem.n_triples / 2e5) ** (1 / 3)
    most_rows = max(problem.samples.Ks.size // 16, 2**25) // max(len(scale), 16)

    def query(centre: Array, radius: float) -> _Query:
        n_selected = int(np.count_nonzero(vertex)) or min(len(scale), 30)
        extra = max(n_selected - 80, 0)  # a pivot costs rows times columns
        n_rows = 700 + (4 * n_selected if smoothed else 22 * min(n_selected, 80) + 7 * extra)
        sample_size = min(int(oversampling * n_rows), problem.n_triples, most_rows)
        return _Query(centre, jitter, rng.random(n_draws), radius, sample_size)

    best = Solution(vertex, np.inf, 0.0)
    model, movement = (yield query(centre, radius)), np.inf
    for _ in range(_MAX_STEPS):
        step = _step(problem, model, vertex, _TRUST * max(float(model.centre @ scale), 1.0))
        vertex, contraction, movement = step.weights, step.movement / movement, step.movement
        if contraction > 0.7:
            oversampling *= 1.3
        noise = np.sqrt(np.count_nonzero(vertex) / len(model.rows))
        shrink = np.clip(max(0.7 * contraction, 1.5 * noise), 0.05, 0.6)
        radius = float(shrink * movement)
        previous, model = model, (yield query(vertex, radius))

        best = replace(best, lower_bound=max(best.lower_bound, step.lower_bound))
        if model.objective <= best.objective * (1 + 1e-12):
            best = replace(best, weights=vertex, objective=model.objective)
        if best.gap <= (3 * _JITTER if step.exact else TOLERANCE):
            break

        if (share := _best_share(previous, model)) < 1:  # sampling noise makes steps too long
            centre = previous.centre + share * (vertex - previous.centre)
            shorter = yield query(centre, max(radius, min(share, 1 - share) * movement / 2))
            model = min(model, shorter, key=lambda each: each.objective)
        if model.objective > previous.objective * (1 + 1e-9):  # the sample missed what matters
            oversampling *= 2
            model = yield query(previous.centre, radius)
    return best


def _best_share(start: _Model, end: _Model) -> float:
    """Where along a step the objective seems least, from its values and slopes at both ends."""
    direction = end.centre - start.centre
    before, after = float(start.gradient @ direction), float(end.gradient @ direction)
    bend = end.objective - start.objective - before
    if not (0 < -before < 1.6 * bend and after > 0):
        return 1.0
    crossing = 1 - bend / (after - before)  # of the two tangents: 1/2 for a parabola
    return max(crossing if abs(crossing - 0.5) > 0.2 else before / (before - after), 0.0)


def _scan(problems: list[Problem], queries: list[_Query]) -> list[_Model]:
    """Answer the queries in one pass over the stack."""
    first, samples, n = problems[0], problems[0].samples, len(queries)
    room = 2 * max(query.sample_size for query in queries) + len(samples.labels)
    found = (
        np.tile([0, 0, 0, np.inf], (n, 1)),
        np.zeros((n, len(first.pull))),
        np.empty((n, room, 3), dtype=np.int64),
        np.empty((n, room, 3)),
    )
    data = samples.labels, samples.sample_weight
    if n == 1:
        alone = (each[0] for each in found)
        samples.run(passes.scan, *data, first.impostors, first.targets, *queries[0], *alone)
    else:
        targets = np.array([problem.targets for problem in problems])
        stacked = map(np.array, zip(*queries, strict=True))
        samples.run(passes.scan_together, *data, targets, *stacked, *found, n_lanes=n)
    return list(map(_model, problems, queries, *found))


def _model(
    problem: Problem, query: _Query, totals: Array, push: Array, triples: Array, records: Array
) -> _Model:
    slack, violated_weight, n_kept, threshold = totals
    triples, (_, residuals, margins) = triples[: int(n_kept)], records[: int(n_kept)].T
    return _Model(
        centre=query.centre,
        objective=float(problem.cost @ query.centre + problem.mu * slack),
        violated_weight=violated_weight,
        gradient=problem.cost - problem.mu * push,
        rows=problem.rows(triples),
        margins=margins,
        violated=residuals > 0,
        prices=problem.mu * problem.triple_weights(triples),
        inclusion_probability=np.minimum(threshold / (residuals**2 + query.radius**2) ** 2, 1.0),
    )


def _step(problem: Problem, model: _Model, origin: Array, limit: float) -> _Step:
    """Solve the model, and turn its dual solution into one of the full problem."""
    prices, scale = model.prices, problem.samples.scale
    w = prices / model.inclusion_probability  # the importance weights
    g = (model.gradient + (w * model.violated) @ model.rows) / scale

    # A sampled model can be unbounded, so one more row charges for a mean distance over `limit`.
    A = np.empty((len(w) + 1, len(scale)))
    np.divide(model.rows, scale, out=A[:-1])
    A[-1] = -1.0
    b = np.append(model.margins, -limit)
    charge = problem.mu + 2 * max(-g.min(), 0)
    vertex = minimise_hinges(g, A, b, np.append(w, charge), origin * scale)

    # Triples keep the dual value that they had at the centre, 0 or μ, unless the model moved it.
    wanted = vertex.alpha[:-1] - (w - prices) * model.violated
    alpha = wanted.clip(0, prices)
    change = alpha - prices * model.violated
    lower_bound = problem.lower_bound(
        problem.mu * model.violated_weight + change.sum(),
        problem.cost - model.gradient + change @ model.rows,
    )
    trusted = vertex.alpha[-1] == 0 and len(w) not in vertex.tight
    exact = trusted and (np.abs(wanted - alpha) <= 1e-6 * prices).all()
    weights = (_without_jitter(vertex, g, A[:-1], w) if exact else vertex.x) / scale
    movement = np.sqrt(np.mean((model.rows @ (weights - model.centre)) ** 2))
    return _Step(weights, lower_bound, max(float(movement), 1e-5 * _JITTER), bool(exact))


def _without_jitter(vertex: Vertex, g: Array, A: Array, w: Array) -> Array:
    """The same vertex with margins of 1, unless rows so nearly parallel define it that it is worse.

    The jittered one is then within the jitter of the optimum.
    """
    x = np.zeros(len(g))
    basis = A[np.ix_(vertex.tight, vertex.free)]
    x[vertex.free] = np.linalg.solve(basis, np.ones(len(basis)))
    x[x < 1e-11 * x.max()] = 0  # at a degenerate vertex, a free column can be 0 up to rounding
    rise = g @ (x - vertex.x) + w @ ((1 - A @ x).clip(0) - (1 - A @ vertex.x).clip(0))
    return x if rise <= 1e-12 * (1 + np.abs(g) @ vertex.x) else vertex.x
