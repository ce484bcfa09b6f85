"""The splits and kernels that all experiments on images share (§4.4 of LMMK)."""

import io
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from PIL import Image

from reproduce.core.folds import Split
from reproduce.core.stack import Array
from reproduce.datasets import Dataset, load
from reproduce.kernels import ViewKernels

#: The descriptors that the paper names for each set, in the order of the kernels.
DESCRIPTORS_OF = {
    "caltech101": (
        *("SIFT-Dist", "SIFT-SPM", "PHOG", "C2-SWP", "C2-ML"),
        *("GB-Dist", "GB", "SS-Dist", "SS-SPM", "GIST"),
    ),
    "voc2007": ("PHOG", "DCSIFT", "DSIFT", "SS-Dist", "Gabor"),
    "flowers17": ("DCSIFT", "Gabor", "SS-Dist", "HOG", "SIFT-Dist", "HSV"),
    "digits": ("HOG", "PHOG", "GIST"),
}
BACKGROUND = "BACKGROUND_Google"
#: The most training and test images of a class, where the set has no split of its own.
PER_CLASS = {"caltech101": (30, 15), "flowers17": (40, 40), "digits": (12, 8)}


@lru_cache(maxsize=1)
def image_set(dataset: str) -> Dataset:
    """A set's encoded images and labels. ``digits``, for the smoke scale, is 60 of those."""
    data = load(dataset)
    if dataset != "digits":
        return data
    few = np.concatenate([np.flatnonzero(data.y == digit)[:20] for digit in (3, 5, 8)])
    images = []
    for pixels in data.X[few].reshape(-1, 8, 8):
        Image.fromarray((15 * pixels).astype(np.uint8)).save(stream := io.BytesIO(), "PNG")
        images.append(stream.getvalue())
    return Dataset(images, data.y[few])


def image_split(
    dataset: str, seed: int, n_per_class: int | None = None, background: bool = False
) -> Split:
    """One repetition's training and test images, as increasing positions in ``image_set``.

    VOC has one split. Flowers17 takes its official training lists first. Otherwise each class is
    shuffled, its first ``n_per_class`` images train, and up to 15 (Flowers17: 40) of the rest test,
    taken from the far end, so that a repetition's training sets are nested.
    """
    data = image_set(dataset)
    everything = np.arange(len(data.y))
    if dataset == "voc2007":
        return everything[: data.n_train], everything[data.n_train :]
    if seed < len(data.splits):
        return data.splits[seed], np.setdiff1d(everything, data.splits[seed])
    most, n_test = PER_CLASS[dataset]
    rng, train, test = np.random.default_rng(seed), [], []
    for label in np.unique(data.y):
        shuffled = rng.permutation(np.flatnonzero(data.y == label))
        if background or label != BACKGROUND:
            train.append(shuffled[: n_per_class or most])
            test.append(shuffled[n_per_class or most :][-n_test:])
    return np.sort(np.concatenate(train)), np.sort(np.concatenate(test))


@lru_cache(maxsize=1)
def classic_distances(dataset: str) -> dict[str, Array]:
    """The distances between all of a set's images, under each descriptor that the paper names.

    Vocabularies and prototypes come from the first repetition's training images.
    """
    from reproduce.descriptors import distance_matrices  # pages that only read need no OpenCV

    train, _ = image_split(dataset, 0)
    return distance_matrices(image_set(dataset).X, DESCRIPTORS_OF[dataset], train)


def kernels_from(distances: Mapping[str, Array], train: Array, test: Array) -> tuple[Array, Array]:
    """The training and test stacks of Eq. 11, in float32, from square matrices of distances."""

    def block(rows: Array) -> Array:
        values = np.empty((len(rows), len(train), len(distances)), dtype=np.float32)
        for start in range(0, len(rows), 32):
            part = rows[start : start + 32]
            for index, matrix in enumerate(distances.values()):
                values[start : start + 32, :, index] = matrix[part].take(train, axis=1)
        return values

    builder = ViewKernels("precomputed")
    return builder.fit_transform(block(train)), builder.transform(block(test))


@lru_cache(maxsize=1)
def split_kernels(
    dataset: str, seed: int, n_per_class: int | None = None, background: bool = False
) -> tuple[Array, Array, Array, Array]:
    """Training stack and labels, then test stack and labels. Callers share them: do not write."""
    train, test = image_split(dataset, seed, n_per_class, background)
    Ks_train, Ks_test = kernels_from(classic_distances(dataset), train, test)
    y = image_set(dataset).y
    return Ks_train, y[train], Ks_test, y[test]
