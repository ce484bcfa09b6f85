"""A set is known by its samples, whichever files hold them."""

import lzma
import os
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from reproduce.batch import verify
from reproduce.core.archives import members
from reproduce.core.files import committed_results, data_folder, rerun_folder
from reproduce.datasets import CATALOGUE, Dataset, load, locate
from reproduce.datasets.catalogue import BOOK_COPIES, BookCopy
from reproduce.datasets.recipes import way_to_get
from reproduce.experiments import run_study
from reproduce.runs.experiment import execute
from reproduce.runs.matching import match_reruns
from reproduce.runs.records import Run, read_records, write_record


def test_the_official_utkinect_is_the_book_s(real_data, monkeypatch, tmp_path):
    files = dict(members(real_data("timeseries/utkinect.tar.xz")))
    monkeypatch.setenv("REPRODUCE_DATA", str(tmp_path))
    (folder := tmp_path / "timeseries" / "utkinect").mkdir(parents=True)
    with zipfile.ZipFile(folder / "joints.zip", "w") as archive:
        for name, content in files.items():
            if name.name == "actionLabel.txt":
                (folder / name.name).write_bytes(content)
            else:
                archive.writestr(f"joints/{name.name}", content.replace(b"\n", b"\r\n"))
    assert (locate("utkinect").copy.kind, locate("utkinect").kind) == ("official", "mirror")
    usable, _ = verify.candidates(committed_results(), ["lmmk_mts"], budget=60)
    assert {record["dataset"] for record in usable} == {"utkinect"}
    run_study("lmmk_mts", datasets="utkinect", methods="kNN-ave", repeats=1, rerun="all")
    assert str(match_reruns(read_records(rerun_folder()))) == "1 of 1 run match the book's."


@pytest.mark.parametrize(
    "name", BOOK_COPIES if os.environ.get("REPRODUCE_SLOW") else ["flowers17", "protein", "NATOPS"]
)
def test_the_listed_digest_is_that_of_the_book_s_files(real_data, name):
    real_data(CATALOGUE[name].copies[-1].files[0].path)
    if locate(name).checksum() != BOOK_COPIES[name].checksum:
        pytest.skip("these are not the book's very files")
    assert load(name).digest() == BOOK_COPIES[name].digest


def test_the_book_s_records_are_of_the_listed_copies_and_nine_in_ten_are_public():
    records = read_records(committed_results())
    for record in records:
        if book := BOOK_COPIES.get(record["dataset"]):
            assert (record["copy"], record["data_checksum"]) == (book.kind, book.checksum)
    assert np.mean([bool(way_to_get(record["dataset"])) for record in records]) >= 0.9


def test_the_digest_sees_all_that_a_result_depends_on():
    X = np.arange(8.0).reshape(4, 2)
    data = Dataset(X, np.array([*"aabb"]), groups=np.array([1, 2, 1, 2]))
    changes = [
        *({"X": other} for other in (X[::-1], X.reshape(2, 4), X + 1e-12, [*X], [b"1", b"23"])),
        *({"X": other} for other in ([b"12", b"3"], sparse.csr_matrix(X), sparse.csr_matrix(-X))),
        {"y": data.y[::-1]},
        {"groups": np.array([1, 1, 2, 2])},
        {"n_train": 2},
        {"splits": (np.arange(2),)},
    ]
    assert len({replace(data, **each).digest() for each in [{}, *changes]}) == len(changes) + 1
    same = replace(data, X=np.asfortranarray(X), groups=np.array([*"xyxy"]), y=data.y.astype("U9"))
    assert same.digest() == data.digest()


def write(name, shift=0):
    rows = "".join(f"{row % 2} 1:{row % 2 + shift + row / 99}\n" for row in range(20)).encode()
    (path := data_folder() / "libsvm" / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lzma.compress(rows) if path.suffix == ".xz" else rows)


def test_the_book_s_copy_goes_first_and_a_stored_run_keeps_its_own(monkeypatch):
    write("Sensorless.scale")
    run = Run("lmklnet_multiclass", "sensorless", "UNIFORM", copy="official")
    stored = execute(run)
    write_record({k: v for k, v in stored.items() if k != "data_digest"}, rerun_folder())

    write("Sensorless_2200.scale.xz", shift=1)
    assert locate("sensorless").kind == "other"
    book = BookCopy("subset", "", load("sensorless").digest())
    monkeypatch.setitem(BOOK_COPIES, "sensorless", book)
    assert locate("sensorless").kind == "subset"
    assert len(verify.candidates(rerun_folder(), [], 600)[0]) == 1
    assert execute(run)["data_digest"] == stored["data_digest"] != locate("sensorless").digest()

    monkeypatch.setenv("REPRODUCE_COPY", "official")
    assert locate("sensorless").kind == "official"
    monkeypatch.setenv("REPRODUCE_COPY", "oficial")
    with pytest.raises(ValueError, match="REPRODUCE_COPY must be"):
        locate("sensorless")
