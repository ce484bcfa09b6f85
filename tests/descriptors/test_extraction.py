import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from reproduce.core.errors import InputError
from reproduce.descriptors import (
    DESCRIPTORS,
    compare,
    describe_images,
    distance_matrices,
    extraction,
)

NAMES = ["HSV", "SS-Dist", "HOG"]


def encoded(seed):
    pixels = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


IMAGES = [encoded(seed) for seed in range(7)]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch, tmp_path):
    monkeypatch.setenv("REPRODUCE_CACHE", str(tmp_path / "cache"))
    for name, size in (("_CHUNK", 2), ("_STRIP", 3), ("_TILE", 2)):
        monkeypatch.setattr(extraction, name, size)


@pytest.fixture
def counted(monkeypatch):
    """HSV, with a count of the images that it has encoded and a limit at which it dies."""
    state, hsv = {"count": 0, "limit": None}, DESCRIPTORS["HSV"]

    def encode(features, vocabulary):
        if state["count"] == state["limit"]:
            raise KeyboardInterrupt
        state["count"] += 1
        return features

    monkeypatch.setitem(DESCRIPTORS, "HSV", replace(hsv, encode=encode))
    return state


def test_strips_and_threads_give_the_plain_distances(tmp_path):
    matrices = distance_matrices(IMAGES, NAMES, [0, 1, 2], n_jobs=2)
    values, vocabularies = describe_images(IMAGES, NAMES, [0, 1, 2], n_jobs=1)
    new, _ = describe_images(IMAGES[5:], vocabularies=vocabularies)
    for index, name in enumerate(NAMES):
        plain = DESCRIPTORS[name].distance(values[name], values[name])
        np.testing.assert_allclose(matrices[name], plain, atol=1e-3)
        np.testing.assert_allclose(compare(new, values)[:, :, index], plain[5:], atol=1e-3)
        np.testing.assert_array_equal(matrices[name], matrices[name].T)


def test_a_cached_comparison_is_read_back_for_the_same_values_only(monkeypatch):
    values, _ = describe_images(IMAGES, ["HSV"])
    first = compare(values, cache=True)
    np.testing.assert_array_equal(first, compare(values))
    broken = replace(DESCRIPTORS["HSV"], distance=lambda A, B: 1 / 0)
    monkeypatch.setitem(DESCRIPTORS, "HSV", broken)
    np.testing.assert_array_equal(compare(values, cache=True), first)
    with pytest.raises(ZeroDivisionError):
        compare({"HSV": values["HSV"][::-1]}, cache=True)


def test_changing_a_cached_matrix_leaves_the_cache_alone():
    first = distance_matrices(IMAGES, ["HSV"])["HSV"]
    distance_matrices(IMAGES, ["HSV"])["HSV"][:] = 0
    np.testing.assert_array_equal(distance_matrices(IMAGES, ["HSV"])["HSV"], first)


def test_an_edition_learns_its_own_vocabularies():
    assert "mean" in describe_images(IMAGES, ["HOG"])[1]["HOG"]
    assert describe_images(IMAGES, ["HOG"], edition=1)[1] == {"HOG": {}}


def test_no_test_image_affects_the_others():
    train = [0, 1, 2, 3]
    before = distance_matrices(IMAGES, NAMES, train)
    after = distance_matrices([*IMAGES[:6], encoded(99)], NAMES, train)
    for name in NAMES:
        np.testing.assert_allclose(before[name][:6, :6], after[name][:6, :6], atol=1e-6)
        assert not np.allclose(before[name][6], after[name][6])


def test_killed_work_resumes_and_finished_work_is_read(counted, tmp_path):
    counted["limit"] = 5
    with pytest.raises(KeyboardInterrupt):
        distance_matrices(IMAGES, ["HSV"], n_jobs=1)
    counted.update(count=0, limit=None)
    resumed = distance_matrices(IMAGES, ["HSV"], n_jobs=1)["HSV"]
    assert counted["count"] == 3
    np.testing.assert_array_equal(distance_matrices(IMAGES, ["HSV"])["HSV"], resumed)
    assert counted["count"] == 3
    afresh = distance_matrices(IMAGES, ["HSV"], cache_dir=tmp_path / "other")["HSV"]
    np.testing.assert_array_equal(afresh, resumed)


def test_a_damaged_or_unwritable_cache_is_done_without(tmp_path):
    sound = distance_matrices(IMAGES, ["HOG"])["HOG"]
    for file in (tmp_path / "cache").rglob("*.np?"):
        file.write_bytes(file.read_bytes()[:150])
    np.testing.assert_array_equal(distance_matrices(IMAGES, ["HOG"])["HOG"], sound)
    (tmp_path / "file").touch()
    without = distance_matrices(IMAGES, ["HOG"], cache_dir=tmp_path / "file" / "cache")
    np.testing.assert_array_equal(without["HOG"], sound)


@pytest.mark.parametrize("damage", [(b"<f4", b">f4"), (b"?", b"=")], ids=["header", "values"])
def test_a_cached_matrix_of_the_right_size_can_be_damaged_too(damage, tmp_path):
    sound = np.array(distance_matrices(IMAGES, ["HOG"], cache_dir=tmp_path)["HOG"])
    (file,) = tmp_path.rglob("HOG.npy")
    content = file.read_bytes()
    assert damage[0] in content
    file.write_bytes(content.replace(*damage, 1))
    again = distance_matrices(IMAGES, ["HOG"], cache_dir=tmp_path)["HOG"]
    np.testing.assert_array_equal(again, sound)


def test_every_unreadable_image_is_named_before_any_is_described(counted, tmp_path):
    (tmp_path / "cut.png").write_bytes(IMAGES[0][:60])
    with pytest.raises(InputError, match=r"(?s)cut\.png cannot.*Image 8 cannot"):
        distance_matrices([*IMAGES, tmp_path / "cut.png", b"text"], ["HSV"])
    assert counted["count"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "non-empty"),
        (("photos",), "list of paths"),
        ((["absent.png"],), "no image file absent.png"),
        ((IMAGES, ["SURF"]), "SURF"),
        ((IMAGES, ["HSV"], [7]), "from 0 to 6"),
        ((IMAGES, ["HSV"], [True] * 7), "positions"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        distance_matrices(*arguments)
