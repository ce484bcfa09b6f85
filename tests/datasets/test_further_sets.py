import zipfile

import numpy as np
import pytest

from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import data_folder
from reproduce.datasets import load, locate
from reproduce.datasets.mfeat import VIEWS, read_mfeat
from reproduce.datasets.uea_sets import read_uea_set


def zipped(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


WIDTHS = {"fou": 76, "fac": 216, "kar": 64, "pix": 240, "zer": 47, "mor": 6}
MFEAT = {f"mfeat-{view}": (f"  {width}" * width + "\n") * 2000 for view, width in WIDTHS.items()}
HEADER = "#é\n@problemName NATOPS\n@classLabel true 1.0 2.0\n@data\n"
NATOPS = {
    "NATOPS_TEST.ts": HEADER + "7,8:9,0:1.0\n",
    "NATOPS_TRAIN.ts": HEADER + "1,2,3:4,5,6:2.0\n1:2:1.0\n",
    "NATOPS_eq_TRAIN.ts": "another version",
    "NATOPSDimension1_TRAIN.arff": "@relation",
}


def test_each_view_of_the_official_mfeat_archive_has_its_own_columns():
    zipped(data_folder() / "timeseries/mfeat.zip", MFEAT | {"mfeat.tar": "", "mfeat.info": "?"})
    data = load("mfeat")
    assert locate("mfeat").copy.kind == "official"
    assert data.X.shape == (2000, 649)
    for (view, columns), width in zip(VIEWS.items(), WIDTHS.values(), strict=True):
        assert data.X[-1, columns].tolist() == [width] * width
        assert data.names[columns][-1] == f"{view} {width}"
    assert data.y[[0, 199, 200, 1999]].tolist() == [0, 0, 1, 9]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"mfeat-mor": ""}, "holds no mfeat-fou"),
        ({"mfeat-fou": "1 " * 76}, "mfeat-fou has 1 rows, expected 200 for each digit"),
        ({"mfeat-fou": "1 " * 76 + "\n1 2"}, "mfeat-fou, line 2: 2 values, expected 76"),
    ],
)
def test_a_broken_mfeat_archive_is_not_given_labels(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_mfeat(zipped(tmp_path / "a.zip", files))


def test_an_official_uea_archive_gives_its_training_part_first():
    with pytest.raises(MissingDataError, match=r"NATOPS_TRAIN\.ts.*reproduce data fetch NATOPS"):
        load("NATOPS")
    zipped(data_folder() / "timeseries/NATOPS.zip", NATOPS)
    data = load("NATOPS")
    assert [x.tolist() for x in data.X] == [[[1, 2, 3], [4, 5, 6]], [[1], [2]], [[7, 8], [9, 0]]]
    assert (data.y.tolist(), data.n_train) == (["2", "1", "1"], 2)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"NATOPS_TRAIN.ts": NATOPS["NATOPS_TRAIN.ts"]}, r"holds no NATOPS_TEST\.ts"),
        (NATOPS | {"NATOPS_TEST.ts": HEADER + "7,x:9,0:1.0"}, r"NATOPS_TEST\.ts in .*Line 5: 'x'"),
        (NATOPS | {"NATOPS_TEST.ts": HEADER + "7,8:1.0"}, "has 2 channels, but .* has 1"),
    ],
)
def test_a_broken_uea_archive_names_the_place(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_uea_set("NATOPS", zipped(tmp_path / "a.zip", files))


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("NATOPS", (180, 360, 24, 51, 51, 6)),
        ("JapaneseVowels", (270, 640, 12, 7, 29, 9)),
        ("ArticularyWordRecognition", (275, 575, 9, 144, 144, 25)),
    ],
)
def test_real_uea_sets_have_their_documented_sizes(real_data, name, sizes):
    data = read_uea_set(name, real_data(f"timeseries/uea-{name}.tar.xz"))
    lengths = [x.shape[1] for x in data.X]
    found = data.n_train, len(data.X), len(data.names), min(lengths), max(lengths), len(set(data.y))
    assert found == sizes


def test_the_real_mfeat_has_its_documented_traits(real_data):
    data = read_mfeat(real_data("timeseries/mfeat.tar.xz"))
    assert len(np.unique(data.X, axis=0)) == 2000 - 6
    assert len(np.unique(data.X[:, VIEWS["morphology"]], axis=0)) == 1888
    assert data.X[:, VIEWS["Fourier"]].max() < 0.8
