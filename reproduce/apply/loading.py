"""From a path to samples that can be trained on or predicted."""

from collections import Counter
from dataclasses import replace

import numpy as np

from reproduce.apply.rows import labels_of, subsample
from reproduce.core.conforming import check_distances, check_similarities, check_symmetric
from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.core.text import count
from reproduce.core.validation import MANY_CLASSES, looks_continuous
from reproduce.readers import Request, Samples, Source, explaining, read_samples
from reproduce.readers.cells import to_number
from reproduce.readers.samples import listing

_BYTES_AN_IMAGE = 500_000
_FEW_IMAGES = 24  # to learn words and scales from


def load_samples(path: Source, request: Request | None = None, progress: bool = False) -> Samples:
    """Read and check a file, a list of one file for each view, or a DataFrame.

    Images become a dictionary of one array for each descriptor.
    For a file to predict, pass ``Request(trained=model.schema)``.
    """
    request = request or Request()
    samples = read_samples(path, request)
    with explaining(path, samples.notes):
        if request.trained is None:
            _check_labels(samples)
        if samples.schema.kind in ("kernels", "distances"):
            _check_stack(samples, training=request.trained is None)
        if samples.schema.kind == "images":
            _describe(samples, request, progress)
    return samples


def _check_labels(samples: Samples) -> None:
    """Require classes: not a measurement, not an identifier, and at least two."""
    sizes = Counter(labels_of(samples))
    among = f"in {count(sizes.total(), 'sample')}"
    target = f"The target {samples.schema.target!r}" if samples.schema.target else "The target"
    values = [v for label in sizes if (v := to_number(label.replace(",", "."), ".")) is not None]
    if len(values) == len(sizes) and looks_continuous(values, list(sizes.values())):
        raise InputError(
            f"{target} looks continuous: {len(sizes):,} different numbers from {min(values):g} to "
            f"{max(values):g} {among}. These methods classify. Name a column of classes with "
            "--target, or cut the values into a few ranges. If they are codes of classes, put a "
            "letter before each."
        )
    if len(values) == len(sizes) > MANY_CLASSES:
        samples.notes.append(
            f"{target} has {len(sizes)} different numbers, taken as codes of classes. If it is a "
            "score or a count, cut it into a few ranges."
        )
    if len(sizes) < 2:
        raise InputError(f"{target} has only one class, {listing(sizes)}; at least two are needed.")
    alone = [label for label, size in sizes.items() if size == 1]
    if 2 * len(alone) > sizes.total() or len(sizes) - len(alone) < 2:
        raise InputError(
            f"{target} has {len(sizes):,} different values {among}, too few of each to learn "
            "classes from. Name a column of classes with --target, or add samples."
        )
    if alone:
        samples.notes.append(
            f"These classes have one sample, so they cannot be tested: {listing(alone)}."
        )


def _check_stack(samples: Samples, training: bool) -> None:
    """Require finite values and, for training, true kernels or true distances."""
    check_kind = check_similarities if samples.schema.kind == "kernels" else check_distances
    for index, name in enumerate(samples.schema.names):
        K = samples.X[:, :, [index]].astype(np.float64)
        if not np.isfinite(K).all():
            row, column, _ = place = np.argwhere(~np.isfinite(K))[0]
            raise InputError(f"{name!r} is {K[*place]} at row {row + 1}, column {column + 1}.")
        if training:
            check_symmetric(K, [repr(name)], np.arange(len(K)) + 1)
            check_kind(K, [repr(name)])


def _describe(samples: Samples, request: Request, progress: bool) -> None:
    from reproduce.descriptors.extraction import N_LEARNING, chosen, describe_images

    known, trained, n = chosen(None), request.trained, len(samples.X)
    needed = _BYTES_AN_IMAGE * n
    check_memory(needed, request.max_memory, "Describing these images", "Keep a subsample")
    if trained is None:
        from reproduce.descriptors.classic import EDITION

        size = min(max(n // 4, _FEW_IMAGES), n // 2, N_LEARNING)
        seen = subsample(labels_of(samples), np.arange(n), size)
        samples.X, learnt = describe_images(samples.X, train=seen, progress=progress)
        samples.seen = np.isin(np.arange(n), seen)
        samples.schema = replace(
            samples.schema, names=tuple(known), vocabularies=learnt, edition=EDITION
        )
        samples.notes.append(
            f"The descriptors' words and prototypes come from {len(seen)} of the images, so no "
            "held-out accuracy counts those."
        )
    elif unknown := set(trained.names) - set(known):
        raise InputError(f"The model uses the descriptor {min(unknown)}. Upgrade reproduce.")
    else:
        learnt = trained.vocabularies or {name: {} for name in trained.names}
        samples.X, _ = describe_images(
            samples.X, vocabularies=learnt, edition=trained.edition, progress=progress
        )
