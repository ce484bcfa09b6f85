import io
import tarfile
import zipfile

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from reproduce.core.errors import InputError
from reproduce.datasets import load, locate
from reproduce.datasets.image_sets import read_caltech101, read_flowers17, read_voc2007


def tar(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            item = tarfile.TarInfo(name)
            item.size = len(content)
            archive.addfile(item, io.BytesIO(content))
    return path


def test_caltech_is_read_from_inside_the_official_zip(tmp_path):
    names = ("yak/image_0002.jpg", "yak/image_0001.jpg", "ant/image_0001.jpg", "ant/tmp")
    inner = tar(tmp_path / "inner", {f"101_ObjectCategories/{n}": n.encode() for n in names})
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as outer:
        outer.writestr("__MACOSX/caltech-101/._101_ObjectCategories.tar.gz", "")
        outer.write(inner, "caltech-101/101_ObjectCategories.tar.gz")
    for data in (read_caltech101(inner), read_caltech101(tmp_path / "outer.zip")):
        assert list(data.y) == ["ant", "yak", "yak"]
        assert [image.decode() for image in data.X] == sorted(names[:3])


def test_flowers_have_the_first_official_split_in_front(tmp_path):
    archive = tar(tmp_path / "a", {f"jpg/image_{n:04}.jpg": bytes([n]) for n in (1, 80, 81, 161)})
    savemat(splits := tmp_path / "datasplits.mat", {"trn1": [[161, 80]]})
    data = read_flowers17(archive, splits)
    assert [image[0] for image in data.X] == [80, 161, 1, 81]
    assert (list(data.y), data.n_train) == ([0, 2, 0, 1], 2)
    splits.write_text("no MATLAB file")
    with pytest.raises(InputError, match="trn1"):
        read_flowers17(archive, splits)


def voc(path, images, **lists):
    files = {f"VOC2007/JPEGImages/{name}.jpg": name.encode() for name in images}
    files |= {f"VOC2007/ImageSets/Main/{name}.txt": text.encode() for name, text in lists.items()}
    return tar(path, files)


def test_voc_keeps_the_images_with_one_class(tmp_path):
    # b shows two classes; c shows a dog and a difficult cat.
    lists = {"cat_train": "a  1\nb  1\n", "dog_train": "a -1\nb  1\n"}
    lists |= {"cat_val": "c  0\r\n", "dog_val": "c  1\r\n"}
    lists |= {f"{c}_trainval": lists[f"{c}_train"] + lists[f"{c}_val"] for c in ("cat", "dog")}
    trainval = voc(tmp_path / "trainval", "abc", **lists)
    data = read_voc2007(trainval)
    assert (data.X, list(data.y), data.n_train) == ([b"a", b"c"], ["cat", "dog"], 1)
    data = read_voc2007(trainval, every_image=True)
    assert (len(data.X), data.y.tolist(), data.n_train) == (3, [[1, -1], [1, 1], [0, 1]], 2)
    data = read_voc2007(trainval, voc(tmp_path / "test", "d", cat_test="d 1"))
    assert (data.X, list(data.y), data.n_train) == ([b"a", b"c", b"d"], ["cat", "dog", "cat"], 2)
    with pytest.raises(InputError, match=r"no JPEGImages/e\.jpg"):
        read_voc2007(trainval, voc(tmp_path / "test", "d", cat_test="e 1"))
    with pytest.raises(InputError, match="line 2"):
        read_voc2007(trainval, voc(tmp_path / "test", "d", cat_test="d 1\nd"))


@pytest.mark.parametrize("read", [read_caltech101, read_flowers17, read_voc2007])
def test_a_foreign_archive_is_named(tmp_path, read):
    with pytest.raises(InputError, match=r"other\.tgz"):
        read(tar(tmp_path / "other.tgz", {"a.txt": b""}))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("caltech101", (4772, 102, None)),
        ("flowers17", (1360, 17, 680)),
        ("voc2007", (3103, 20, 1535)),
    ],
)
def test_the_reduced_copies(real_data, name, counts):
    real_data(f"images/{name}.tar")
    if locate(name).copy.kind != "reduced":
        pytest.skip("the official copy takes precedence")
    data = load(name)
    assert (len(data.X), len(np.unique(data.y)), data.n_train) == counts
    assert Image.open(io.BytesIO(data.X[-1])).format == "JPEG"
