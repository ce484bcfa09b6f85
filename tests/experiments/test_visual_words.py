import numpy as np
import pytest

from reproduce.benchmarks.images import Images
from reproduce.descriptors.extraction import learning_rows
from reproduce.experiments.visual_words import CrossedVocabularies


@pytest.mark.parametrize("seed", range(4))
def test_a_vocabularys_images_are_all_on_the_side_that_the_setting_names(seed, monkeypatch):
    monkeypatch.setattr("reproduce.descriptors.extraction.N_LEARNING", 9)
    learnt = []

    def distances(images, names, train):
        learnt.append(learning_rows(train))
        return dict.fromkeys(names, 1 - np.eye(len(images)))

    monkeypatch.setattr("reproduce.descriptors.distance_matrices", distances)
    clean, leaky = (
        CrossedVocabularies("digits", 12, from_test=b).task(seed) for b in (False, True)
    )
    assert np.array_equal(clean.test, leaky.test) and len(clean.train) == 36
    assert set(learnt[0]) < set(clean.train) and set(learnt[1]) < set(clean.test)
    assert (set(learnt[0]) < set(Images("digits", 12).split(0)[0])) == (seed % 2 == 0)
