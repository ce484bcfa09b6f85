import bz2
import lzma

import numpy as np
import pytest

from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import data_folder
from reproduce.datasets import CATALOGUE, load, locate
from reproduce.datasets.libsvm import BINARY, MULTICLASS, read_libsvm_set
from reproduce.report.published import published

TEXT = b"+1 1:0.5 3:2 \n-1\n"


@pytest.mark.parametrize(
    ("name", "pack"), [("a.t", bytes), ("a.xz", lzma.compress), ("a.bz2", bz2.compress)]
)
def test_reads_empty_rows_and_pads_to_the_given_width(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(TEXT))
    data = read_libsvm_set(tmp_path / name, n_features=4)
    assert data.X.toarray().tolist() == [[0.5, 0, 2, 0], [0, 0, 0, 0]]
    assert (data.y.tolist(), data.n_train) == ([1, -1], None)


def test_blanks_may_follow_a_colon_as_in_protein(tmp_path):
    (tmp_path / "a.bz2").write_bytes(bz2.compress(b"0   1:1.00   3: .50\n2    2:  -.25 3:\t7\r\n"))
    data = read_libsvm_set(tmp_path / "a.bz2", n_features=3)
    assert (data.X.toarray().tolist(), data.y.tolist()) == ([[1, 0, 0.5], [0, -0.25, 7]], [0, 2])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", b"", "no samples"),
        ("a", b"<html>Not found</html>", "not a sound"),
        ("a", b"1 0:1\n", "not a sound"),
        ("a", b"1 1: 2:1\n", "not a sound"),
        ("a", b"1 1: \n2 1:1\n", "not a sound"),
        ("a", b"1 9:1\n", "not a sound"),
        ("a", b"1 1:1\n1\n1 2:nan\n", "sample 3"),
        ("a", b"0.5 1:1\n", "sample 1"),
        ("a.xz", lzma.compress(TEXT)[:-9], "not a sound"),
        ("a.bz2", b"BZh" + TEXT, "not a sound"),
    ],
)
def test_bad_files_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as error:
        read_libsvm_set(tmp_path / name, n_features=4)
    assert str(tmp_path / name) in str(error.value)


def test_every_set_of_the_paper_can_be_downloaded():
    for table, names in ((1, BINARY), (2, MULTICLASS)):
        assert set(published("lmklnet", table)["dataset"]) == set(names)
        for name in names:
            assert all(file.url for file in CATALOGUE[name].copies[0].files)


def test_official_files_are_used_on_request_and_keep_their_split(monkeypatch):
    with pytest.raises(MissingDataError, match="reproduce data fetch w7a"):
        load("w7a")
    folder = data_folder() / "libsvm"
    folder.mkdir(parents=True)
    for name in ("w7a.xz", "w7a.t.xz"):
        (folder / name).write_bytes(lzma.compress(TEXT))
    (folder / "w7a").write_bytes(TEXT * 2)
    (folder / "w7a.t").write_bytes(TEXT)
    assert locate("w7a").copy.kind == "rebuilt"
    monkeypatch.setenv("REPRODUCE_COPY", "official")
    data = load("w7a")
    assert (locate("w7a").copy.kind, data.X.shape, data.n_train) == ("official", (6, 300), 4)


@pytest.mark.parametrize(
    ("name", "file", "shape", "n_train", "n_classes"),
    [
        ("adult-8", "a8a.xz", (32_561, 123), 22_696, 2),
        ("letter", "letter.scale.xz", (20_000, 16), 15_000, 26),
        ("phishing", "phishing.xz", (11_055, 68), None, 2),
    ],
)
def test_real_sets(real_data, name, file, shape, n_train, n_classes):
    real_data(f"libsvm/{file}")
    data = load(name)
    assert (data.X.shape, data.n_train, len(np.unique(data.y))) == (shape, n_train, n_classes)
