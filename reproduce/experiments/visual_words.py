"""What it is worth if the descriptors learn their words, axes and scales from test images.

Two vocabularies are learnt, each from its own images. Every split trains on the images of one and
tests on those of the other, and is scored under both. The two change places from one split to the
next, so over an even number of splits it cancels out if one is the better vocabulary.
"""

from dataclasses import dataclass

import numpy as np

from reproduce.benchmarks.images import DESCRIPTORS_OF, Images, kernels_from
from reproduce.benchmarks.table import TaskExperiment
from reproduce.benchmarks.task import Stacks
from reproduce.core.folds import Split
from reproduce.core.stack import Array
from reproduce.datasets import Dataset
from reproduce.runs.records import Run

DATASET, METHODS = "flowers17", ("kNN-ave", "SVM-ave")
FROM_TRAINING, FROM_TEST = "learnt from training images", "learnt from test images"
_REPEATS = 20


@dataclass(frozen=True)
class CrossedVocabularies(Images):
    """The vocabularies are those of the two parts of the standard protocol's first split."""

    from_test: bool = False

    def split(self, seed: int) -> Split:
        from reproduce.descriptors.extraction import learning_rows

        y, parts = self.samples().y, super().split(0)
        keys = np.random.default_rng(seed).random(len(y))
        keys[learning_rows(parts[seed % 2])] = -1
        keys[learning_rows(parts[1 - seed % 2])] = 2
        order = np.argsort(keys)
        train = np.concatenate([order[y[order] == label][: self.n_per_class] for label in set(y)])
        return np.sort(train), np.setdiff1d(order, train)

    def _stacks(self, data: Dataset, train: Array, test: Array, seed: int) -> Stacks:
        from reproduce.descriptors import distance_matrices

        names, part = DESCRIPTORS_OF[self.dataset], super().split(0)[(seed + self.from_test) % 2]
        return *kernels_from(distance_matrices(data.X, names, part), train, test), names


def plan(scale: str, repeats: int | None) -> list[Run]:
    return [
        Run("visual_words", DATASET, method, setting, scale, seed)
        for seed in range(0 if scale == "smoke" else repeats or _REPEATS)
        for setting in (FROM_TRAINING, FROM_TEST)
        for method in METHODS
    ]


def protocol(run: Run) -> CrossedVocabularies:
    standard = Images.standard(run.dataset, run.scale)
    return CrossedVocabularies(
        run.dataset, standard.n_per_class, from_test=run.setting == FROM_TEST
    )


EXPERIMENT = TaskExperiment(plan, protocol=protocol)
