import shutil
from pathlib import Path

import pytest
from PIL import Image

from reproduce.apply import fit_model, load_model, load_samples, save_model, select, selection
from reproduce.core.errors import InputError
from reproduce.descriptors import extraction
from reproduce.readers import Request, read_samples

IDS = [f"{label}/{size}.PNG" for label in ("blue", "red") for size in (1, 40, 9)]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "photos"
    for label, colour in (("red", (200, 0, 0)), ("blue", (0, 0, 200))):
        (folder / label).mkdir(parents=True)
        for size in (1, 9, 40):
            Image.new("RGB", (size, 9), colour).save(folder / label / f"{size}.PNG")
    for stray in ("red/Thumbs.db", "red/._1.png", "notes.txt"):
        (folder / stray).write_text("x")
    return folder


def test_a_folder_of_images(folder, tmp_path):
    samples = load_samples(folder)
    assert "'notes.txt', 'red/Thumbs.db'" in samples.notes[0]
    save_model(fit_model(samples, "LMMK", {"lam": 0.01}), tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert len(model.weights()) == 15
    one = load_samples(folder / "red/9.PNG", Request(trained=model.schema))
    assert model.predict(one)["prediction"].to_dict() == {"9.PNG": "red"}
    Image.new("RGB", (9, 9), (9, 99, 9)).save(folder / "red/9.PNG")
    with pytest.raises(InputError, match="not read for this model"):
        model.predict(load_samples(folder))  # only its vocabularies differ
    (folder / "blue/broken.jpg").write_text("x")
    with pytest.raises(InputError, match=r"broken\.jpg"):
        load_samples(folder)


def test_select_matches_the_images_once_and_tests_none_that_gave_words(folder, monkeypatch):
    calls, compare, learn = [], extraction.compare, extraction._learn
    monkeypatch.setattr(extraction, "compare", lambda *a, **k: calls.append(a) or compare(*a, **k))
    learnt, tested, one_fold = [], [], selection._one_fold
    monkeypatch.setattr(extraction, "_learn", lambda *a: learnt.extend(a[2]) or learn(*a))
    monkeypatch.setattr(selection, "_one_fold", lambda *a: tested.extend(a[1][1]) or one_fold(*a))
    result = select(samples := load_samples(folder))
    assert (len(calls), len(result.weights), result.accuracy) == (1, 15, 100)
    assert sorted(learnt + tested) == list(range(6)) and result.n_tested == 3
    model = fit_model(samples)
    assert sorted(model.against[model.estimator.held_out_]) == sorted(tested)


@pytest.mark.parametrize("wrapper", [".", "photos"])
@pytest.mark.parametrize("format", ["tar", "gztar", "zip"])
def test_an_archive_reads_as_its_folder(folder, tmp_path, format, wrapper):
    root = folder if wrapper == "." else tmp_path
    samples = read_samples(Path(shutil.make_archive(tmp_path / "a", format, root, wrapper)))
    assert samples.ids == IDS and list(samples.y) == ["blue"] * 3 + ["red"] * 3
    assert [(folder / name).read_bytes() for name in IDS] == samples.X
    assert "Skipped 2 files" in samples.notes[0]


def test_faults_in_an_archive_are_named(folder, tmp_path):
    (folder / "blue/broken.jpg").write_text("x")
    archive = Path(shutil.make_archive(tmp_path / "a", "gztar", tmp_path, "photos"))
    with pytest.raises(InputError, match=r"photos/blue/broken\.jpg"):
        load_samples(archive)
    archive.write_bytes(archive.read_bytes()[:-150])
    with pytest.raises(InputError, match=r"sound tar|damaged"):
        load_samples(archive)
    notes = shutil.make_archive(tmp_path / "b", "tar", folder, "notes.txt")
    with pytest.raises(InputError, match="must be unpacked"):
        load_samples(Path(notes))


def test_a_model_with_the_first_descriptors_gives_the_kernels_that_it_gave(folder):
    model = load_model(Path(__file__).with_name("format-1") / "images.model")
    samples = load_samples(folder, Request(trained=model.schema))
    assert list(model.predict(samples)["prediction"]) == list(samples.y)
    hsv = model.pipeline[:-1].transform(samples.X)[0, :, model.kernel_names.index("HSV")]
    assert hsv == pytest.approx([1] * 3 + [2.718282 ** (-5 / 3)] * 3)  # 18 of 30 pairs have χ² = 1
