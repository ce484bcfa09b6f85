"""The protocol for images: one kernel for each descriptor (§4.4 of LMMK)."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reproduce.benchmarks.task import Protocol, Stacks, Task, cached_while_data_stays
from reproduce.core.errors import InputError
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


@cached_while_data_stays
def image_set(dataset: str) -> Dataset:
    """A set's encoded images and labels. ``digits``, for the smoke scale, is 60 of those."""
    data = load(dataset)
    if dataset != "digits":
        return data
    from PIL import Image  # not at the top: the GPU command runs without it

    few = np.concatenate([np.flatnonzero(data.y == digit)[:20] for digit in (3, 5, 8)])
    images = []
    for pixels in data.X[few].reshape(-1, 8, 8):
        Image.fromarray((15 * pixels).astype(np.uint8)).save(stream := io.BytesIO(), "PNG")
        images.append(stream.getvalue())
    return Dataset(images, data.y[few])


@cached_while_data_stays
def classic_distances(dataset: str) -> dict[str, Array]:
    """The distances between all of a set's images, under each descriptor that the paper names.

    Vocabularies and prototypes come from the first repetition's training images.
    """
    from reproduce.descriptors import distance_matrices  # pages that only read need no OpenCV

    train, _ = Images.standard(dataset, "book").split(0)
    images, names = image_set(dataset).X, DESCRIPTORS_OF[dataset]
    return distance_matrices(images, names, train, progress=dataset != "digits")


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


@dataclass(frozen=True)
class Images(Protocol):
    """The paper's descriptors of the set, each as the kernel of Eq. 11, in float32.

    VOC has one split. Flowers17 takes its official training lists first. Otherwise each class is
    shuffled, its first ``n_per_class`` images train, and up to 15 (Flowers17: 40) of the rest test,
    taken from the far end, so that a repetition's training sets are nested.

    Attributes
    ----------
    n_per_class
        Training images of each class. VOC's are fixed.
    background
        Whether Caltech-101's background counts as a class.
    """

    kernels = "descriptors"

    n_per_class: int | None = None
    background: bool = False

    @classmethod
    def standard(cls, dataset: str, scale: str) -> Self:
        return cls(dataset, PER_CLASS[dataset][0] if dataset in PER_CLASS else None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.one_split != (self.n_per_class is None):
            needs = "has one fixed split, so it takes no" if self.one_split else "needs a number as"
            raise InputError(f"{self.dataset} {needs} n_per_class.")

    @property
    def one_split(self) -> bool:
        return self.dataset not in PER_CLASS

    def samples(self) -> Dataset:
        return image_set(self.dataset)

    def split(self, seed: int) -> Split:
        data = self.samples()
        everything = np.arange(len(data.y))
        if self.one_split:
            return everything[: data.n_train], everything[data.n_train :]
        usual, n_test = PER_CLASS[self.dataset]
        if seed < len(data.splits) and self.n_per_class == usual:
            return data.splits[seed], np.setdiff1d(everything, data.splits[seed])
        rng, train, test = np.random.default_rng(seed), [], []
        for label in np.unique(data.y):
            shuffled = rng.permutation(np.flatnonzero(data.y == label))
            if self.background or label != BACKGROUND:
                train.append(shuffled[: self.n_per_class])
                test.append(shuffled[self.n_per_class :][-n_test:])
        if not sum(map(len, test)):
            raise InputError(f"n_per_class={self.n_per_class} leaves no image to test on.")
        return np.sort(np.concatenate(train)), np.sort(np.concatenate(test))

    def distances(self) -> dict[str, Array]:
        """For each kernel, the distances between all the set's images. They are cached on disk."""
        return classic_distances(self.dataset)

    def _stacks(self, data: Dataset, train: Array, test: Array, seed: int) -> Stacks:
        distances = self.distances()
        return *kernels_from(distances, train, test), list(distances)

    def task(self, seed: int = 0, scale: str = "book") -> Task:
        task = super().task(seed, scale)
        if self.one_split:
            return task
        counts = np.unique(task.y_test, return_counts=True)[1]
        short = int(np.sum(counts < PER_CLASS[self.dataset][1]))  # of the test images asked for
        return replace(task, facts={"n_short": short, "fewest_tested": int(counts.min())})
