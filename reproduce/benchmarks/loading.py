"""Tasks by name."""

from dataclasses import fields, replace
from typing import Any

from reproduce.benchmarks.images import Images
from reproduce.benchmarks.pretrained import PretrainedImages
from reproduce.benchmarks.series import Series
from reproduce.benchmarks.tabular import Columns, Widths
from reproduce.benchmarks.task import Protocol, Task, cached_while_data_stays
from reproduce.benchmarks.views import Views
from reproduce.core.errors import InputError
from reproduce.core.validation import check_choice, check_number
from reproduce.datasets import CATALOGUE, image_sets, libsvm, mfeat, timeseries, uea_sets
from reproduce.runs.planning import SCALES, pick

#: The protocols that suit each set. The first is the standard one.
_PROTOCOLS: dict[str, tuple[type[Protocol], ...]] = {
    entry.name: protocols
    for module, protocols in (
        (timeseries, (Series,)),
        (uea_sets, (Series,)),
        (image_sets, (Images, PretrainedImages)),
        (libsvm, (Widths, Columns)),
        (mfeat, (Views, Columns, Widths)),
    )
    for entry in module.ENTRIES
} | {"digits": (Columns, Widths, Series, Images, PretrainedImages, Views)}
_ANY_TABLE = (Columns, Widths)


def load_protocol(dataset: str, scale: str = "book", **protocol: Any) -> Protocol:
    """How :func:`~reproduce.load_task` makes its tasks, to go through the steps one by one.

    Examples
    --------
    >>> protocol = load_protocol("wine", n_train=100)
    >>> data = protocol.samples()
    >>> train, test = protocol.split(seed=0)
    >>> data.X[train].shape, len(test)
    ((100, 13), 78)
    """
    check_choice("scale", scale, SCALES)
    (dataset,) = pick("dataset", [dataset or "''"], CATALOGUE)
    kinds = {kind.kernels: kind for kind in _PROTOCOLS.get(dataset, _ANY_TABLE)}
    kernels = protocol.pop("kernels", next(iter(kinds)))
    check_choice(f"For {dataset}, kernels", kernels, kinds)
    known = [each.name for each in fields(kinds[kernels])[1:]]
    if unknown := sorted(set(protocol) - set(known)):
        raise InputError(
            f"The protocol of {dataset} has no {unknown[0]!r}. It has kernels, {', '.join(known)}."
        )
    return replace(kinds[kernels].standard(dataset, scale), **protocol)


def load_task(dataset: str, seed: int = 0, scale: str = "book", **protocol: Any) -> Task:
    """The split and the kernels behind one run of the book's tables.

    Parameters
    ----------
    dataset
        A name from ``reproduce data list``. scikit-learn's ``"wine"``, ``"iris"``, ``"digits"``
        and ``"breast_cancer"`` need no data folder.
    seed
        The repetition. A table's runs have the seeds 0, 1, 2 and so on.
    scale
        ``"book"``, or ``"paper"`` for the larger samples of the LIBSVM sets.
    **protocol
        Changes to the standard protocol, such as ``length=10``, ``n_per_class=15`` or
        ``n_train=1000``. ``kernels`` chooses another kind of kernel, such as ``"pretrained"``.

    Returns
    -------
    Task

    Examples
    --------
    >>> from reproduce import LMMK
    >>> task = load_task("wine", seed=3)
    >>> task
    <Task wine, seed 3: 89 training and 89 test samples, 13 kernels>
    >>> LMMK().fit(task.Ks_train, task.y_train).score(task.Ks_test, task.y_test) > 0.9
    True
    """
    check_number("seed", seed, 0, integer=True)
    return load_protocol(dataset, scale, **protocol).task(int(seed), scale)


def changes(protocol: Protocol, scale: str) -> str:
    """How a protocol differs from its set's standard one, as ``load_task`` takes it."""
    standard = type(protocol).standard(protocol.dataset, scale)
    names = [each.name for each in fields(protocol) if each.compare]
    changed = [name for name in names if getattr(protocol, name) != getattr(standard, name)]
    if protocol.kernels != load_protocol(protocol.dataset).kernels:
        changed.insert(0, "kernels")
    return ", ".join(f"{name}={getattr(protocol, name)}" for name in changed)


def shared_task(protocol: Protocol, seed: int, scale: str) -> Task:
    """A task that adjacent runs on one split share. Its arrays must not be written to."""
    task = _latest_task(protocol.dataset, protocol, 0 if protocol.one_split else seed)
    return replace(task, seed=seed, scale=scale)


@cached_while_data_stays
def _latest_task(dataset: str, protocol: Protocol, seed: int) -> Task:
    return protocol.task(seed)
