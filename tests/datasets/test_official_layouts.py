"""Each set goes through ``fetch``, its reader and one of the book's runs.

The files are small and made up. Their names, layout and quirks are those that public loaders of the
official downloads describe. A class shows in the values, so a run that mixed up the labels, the
parts or the axes would fall to chance.
"""

import bz2
import gzip
import hashlib
import io
import lzma
import tarfile
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from reproduce.benchmarks.images import DESCRIPTORS_OF
from reproduce.cli import main
from reproduce.core.archives import members
from reproduce.core.files import data_folder
from reproduce.datasets import CATALOGUE, fetch, load, locate
from reproduce.datasets.catalogue import BOOK_COPIES, BookCopy
from reproduce.datasets.libsvm import BINARY
from reproduce.datasets.recipes import RECIPES
from reproduce.runs.experiment import execute, get_experiment


def encoded(content):
    return content.encode() if isinstance(content, str) else content


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(files, mode="w:gz"):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            item = tarfile.TarInfo(name)
            item.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            item.size = len(encoded(content))
            archive.addfile(item, io.BytesIO(encoded(content)))
    return stream.getvalue()


def matlab(**variables):
    savemat(stream := io.BytesIO(), variables)
    return stream.getvalue()


def table(rows, between=" ", end="\n"):
    return "".join(between.join(f"{value:.4g}" for value in row) + end for row in rows)


def sample(rng, label, *shape):
    """The class's own pattern, and a little noise."""
    return np.random.default_rng(label).random(shape) + 0.02 * rng.random(shape)


def libsvm(rng, files, width, labels, pair="{}:{:.6g}".format, between=" ", end=" \n"):
    """Six rows of each class in every file, sorted by class. Zeros are left out."""
    columns = np.linspace(1, width, min(width, 40), dtype=int)

    def text():
        lines = []
        for index, label in enumerate(labels):
            for _ in range(6):
                values = sample(rng, index, len(columns))
                pairs = [pair(*each) for each in zip(columns, values, strict=True) if each[1] > 0.3]
                lines.append(between.join([str(label), *pairs]) + end)
        return "".join(lines).encode()

    pack = {".bz2": bz2.compress, ".xz": partial(lzma.compress, preset=0)}
    content = {name: pack.get(PurePosixPath(name).suffix, bytes)(text()) for name in files.split()}
    return content, 6 * len(labels) * len(content), len(labels)


def protein(rng):
    """Values are padded to four characters, so that a half is ``63: .50``."""

    def pair(column, value):
        return f"{column}:{f'{value:.2f}'.removeprefix('0'):>4}"

    return libsvm(rng, "protein.bz2 protein.t.bz2", 357, range(3), pair, "   ", "\n")


def utkinect(rng):
    """Frame numbers have gaps and repeats, and one action was not recorded."""
    joints, labels = {}, ""
    for subject in range(1, 7):
        frames = [
            [100 * action + step, *sample(rng, action + 10 * step, 60)]
            for action in (1, 2)
            for step in (0, 2, 2, 4, 8)[: 3 + action]
        ]
        joints[f"joints/joints_s{subject:02}_e01.txt"] = table(frames, "   ", "  \r\n")
        labels += f"s{subject:02}_e01\r\nwalk: 200 208 \r\ncarry: NaN NaN\r\npush: 100 109\r\n"
    return {"joints.zip": zipped({"joints/": "", **joints}), "actionLabel.txt": labels}, 12, 2


def auslan(rng):
    """A folder for each day. A sign has a hyphen, and another is spelt otherwise on day 1."""
    files = {}
    for day in (1, 2):
        files[f"tctodd{day}/"] = ""
        for label, sign in enumerate(["flash-light", "her" if day == 1 else "his_hers"]):
            for take in (1, 2, 3):
                frames = sample(rng, label, 8 + take, 22)
                frames[:, 8] = 0  # a finger that never bends
                files[f"tctodd{day}/{sign}-{take}.tsd"] = table(frames, "\t")
    return {"tctodd.tar.gz": tarred(files)}, 12, 2


def pems(rng):
    """A day is one line in MATLAB's syntax, and so is each list. No name has a suffix."""

    def line(rows):
        return f"[{table(rows, end=';')[:-1]}]\n"

    files = {"randperm": line([rng.permutation(42) + 1]), "stations_list": "[400000 400001 400009]"}
    for part, weeks in (("train", 4), ("test", 2)):
        days = rng.permutation(np.tile(np.arange(1, 8), weeks))
        files[f"PEMS_{part}"] = "".join(line(sample(rng, day, 3, 144)) for day in days)
        files[f"PEMS_{part}labels"] = line([days])
    return {"pems+sf.zip": zipped(files)}, 42, 7


def uea(rng, name, labels):
    header = f"#Café\n@problemName {name}\n@timeStamps false\n@missing false\n@univariate false\n"
    header += f"@dimensions 3\n@equalLength false\n@classLabel true {labels}\n@data\n"

    def part():
        return header + "".join(
            table(sample(rng, index, 3, 12)[:, : 12 - take % 2], ",", ":") + label + "\n"
            for index, label in enumerate(labels.split())
            for take in range(6)
        )

    return {f"{name}_TRAIN.ts": part(), f"{name}_TEST.ts": part()}, 24, 2


def mfeat(rng):
    """Rows are in the order of the digits, and a tar of the same files lies beside them."""
    files = {}
    for view, width in {"fou": 76, "fac": 216, "kar": 64, "pix": 240, "zer": 47, "mor": 6}.items():
        digits = (table([sample(rng, d, width) for _ in range(4)], "  ") for d in range(10))
        files[f"mfeat-{view}"] = "".join(50 * rows for rows in digits)
    extras = {"mfeat.info": "About", "mfeat.tar": tarred({"mfeat/mfeat-fou": "1"}, "w")}
    return {"multiple+features.zip": zipped(files | extras)}, 2000, 10


def colon(rng):
    """Like the other sets of genes: small whole numbers, and the labels as a column."""
    Y = np.repeat([[-1], [1]], 10, axis=0).astype(np.int16)
    X = np.array([9 * sample(rng, label + 1, 60) for label in Y[:, 0]]).astype(np.int16)
    return {"colon.mat": matlab(X=X, Y=Y)}, 20, 2


def jpeg(rng, label, mode="RGB"):
    """Stripes, whose direction is the class. Sizes differ."""
    height, width = rng.integers(40, 56, 2)
    stripes = 200 * (np.indices((height, width))[label] // 4 % 2)
    pixels = stripes[..., None] + rng.integers(0, 50, (height, width, 3))
    Image.fromarray(pixels.astype(np.uint8)).convert(mode).save(stream := io.BytesIO(), "JPEG")
    return stream.getvalue()


def caltech101(rng):
    """A zip made on a Mac wraps the tar. One class is grey, and there is a stray file."""
    root = "101_ObjectCategories"
    images = {
        f"{root}/{name}/image_{number:04}.jpg": jpeg(rng, label, mode)
        for name, label, mode, count in [
            ("Faces", 0, "RGB", 31),
            ("car_side", 1, "L", 31),
            ("BACKGROUND_Google", 0, "RGB", 1),
        ]
        for number in range(1, count + 1)
    }
    files = {
        "caltech-101/": "",
        f"__MACOSX/caltech-101/._{root}.tar.gz": "attributes",
        "caltech-101/Annotations.tar": tarred({"Annotations/Faces_2/annotation_0001.mat": ""}, "w"),
        "caltech-101/show_annotation.m": "function",
        f"caltech-101/{root}.tar.gz": tarred(images | {f"{root}/BACKGROUND_Google/tmp": "?"}),
    }
    return {"caltech-101.zip?download=1": zipped(files)}, 63, 3


def flowers17(rng):
    """The image's number gives its class. The splits are a download of their own."""
    numbers = np.array([range(75, 81), range(81, 87)], dtype=np.uint16)
    images = {f"jpg/image_{n:04}.jpg": jpeg(rng, int(n > 80)) for n in numbers.ravel()}
    splits = {
        f"{part}{fold}": np.roll(numbers, fold, axis=1)[:, columns].reshape(1, -1)
        for fold in (1, 2, 3)
        for part, columns in (("trn", slice(4)), ("val", slice(4, 5)), ("tst", slice(5, 6)))
    }
    archive = tarred({"jpg/": "", "jpg/files.txt": "", "jpg/files.txt~": "", **images})
    return {"17flowers.tgz": archive, "datasplits.mat": matlab(**splits)}, 12, 2


def voc2007(rng):
    """Two tars of one folder, which has lists for other tasks too. Flags are padded to two."""

    def archive(parts):
        files = {}
        for part, numbers in parts.items():
            for task in ("Main", "Layout", "Segmentation"):
                files[f"ImageSets/{task}/{part}.txt"] = "".join(f"{n:06}\n" for n in numbers)
            for label, name in enumerate(("aeroplane", "tvmonitor")):
                # Every tenth image shows both classes, and the next has a difficult instance.
                flags = {n: 1 if n % 2 == label else {0: 1, 1: 0}.get(n % 10, -1) for n in numbers}
                lines = (f"{n:06} {flag:2}\n" for n, flag in flags.items())
                files[f"ImageSets/Main/{name}_{part}.txt"] = "".join(lines)
            for n in numbers:
                files[f"JPEGImages/{n:06}.jpg"] = jpeg(rng, n % 2)
                files[f"Annotations/{n:06}.xml"] = "<annotation/>"
                files[f"SegmentationClass/{n:06}.png"] = "mask"
        return tarred({f"VOCdevkit/VOC2007/{name}": each for name, each in files.items()}, "w")

    trainval = archive({"train": range(5), "val": range(5, 9), "trainval": range(9)})
    test = archive({"test": range(10, 15)})
    return {"VOCtrainval_06-Nov-2007.tar": trainval, "VOCtest_06-Nov-2007.tar": test}, 12, 2


SIGNS = ("-1", "+1")
LIBSVM = {
    "adult-8": ("a8a a8a.t", 123, SIGNS),
    "news20": ("news20.binary.bz2", 1_355_191, SIGNS),
    "phishing": ("phishing", 68, range(2)),
    "rcv1": ("rcv1_train.binary.bz2 rcv1_test.binary.bz2", 47_236, (-1, 1)),
    "real-sim": ("real-sim.bz2", 20_958, SIGNS),
    "w7a": ("w7a w7a.t", 300, SIGNS),
    "aloi": ("aloi.scale.bz2", 128, range(0, 1000, 37)),
    "covtype": ("covtype.scale01.bz2", 54, range(1, 8)),
    "letter": ("letter.scale letter.scale.t", 16, range(1, 27)),
    "sensit": ("combined_scale.bz2 combined_scale.t.bz2", 100, range(1, 4)),
    "sensorless": ("Sensorless.scale", 48, range(1, 12)),
    "shuttle": ("shuttle.scale shuttle.scale.t", 9, range(1, 8)),
    "SVHN": ("SVHN.scale.xz SVHN.scale.t.xz", 3072, range(1, 11)),
}
UEA = {"NATOPS": "1.0 2.0", "JapaneseVowels": "1 2", "ArticularyWordRecognition": "1.0 2.0"}

#: For each set: what makes its downloads, and the page and method of its run.
SETS = {
    **{
        name: (
            lambda rng, layout=layout: libsvm(rng, *layout),
            "lmklnet_binary" if name in BINARY else "lmklnet_multiclass",
            "UNIFORM",
        )
        for name, layout in LIBSVM.items()
    },
    "protein": (protein, "lmklnet_multiclass", "UNIFORM"),
    "utkinect": (utkinect, "lmmk_mts", "kNN-ave"),
    "auslan": (auslan, "lmmk_mts", "kNN-ave"),
    "pems-sf": (pems, "lmmk_mts", "kNN-ave"),
    **{n: (partial(uea, name=n, labels=UEA[n]), "beyond_peers", "SVM-ave") for n in UEA},
    "mfeat": (mfeat, "beyond_peers", "SVM-ave"),
    "colon": (colon, "beyond_selection", "F-test"),
    "caltech101": (caltech101, "lmmk_caltech101", "kNN-ave"),
    "flowers17": (flowers17, "lmmk_flowers17", "kNN-ave"),
    "voc2007": (voc2007, "lmmk_voc", "kNN-ave"),
}


def offer(server, name, downloads):
    """Put a set back in the catalogue, with the server's address and these files' checksums."""
    entry, files = server.catalogue[name], []
    for file in entry.copies[0].files:
        download = file.url.rpartition("/")[2]
        checksum = file.checksum and "md5:" + hashlib.md5(encoded(downloads[download])).hexdigest()
        files.append(
            replace(file, url=f"{server.url}/{download}", checksum=checksum, other_urls=())
        )
    server.answer = lambda path: encoded(downloads[path[1:]])
    CATALOGUE[name] = replace(entry, copies=(replace(entry.copies[0], files=tuple(files)),))


@pytest.mark.parametrize("name", SETS)
def test_an_official_download_is_fetched_read_and_run(server, monkeypatch, name):
    if name in DESCRIPTORS_OF:  # two cheap ones will do
        monkeypatch.setitem(DESCRIPTORS_OF, name, ("HOG", "PHOG"))
    make, page, method = SETS[name]
    downloads, n_samples, n_classes = make(np.random.default_rng(0))
    offer(server, name, downloads)
    assert main(["data", "fetch", name]) == 0
    data = load(name)
    assert (len(data.y), len(set(data.y))) == (n_samples, n_classes)

    runs = get_experiment(page).plan("book", 1)
    run = next(run for run in runs if (run.dataset, run.method) == (name, method))
    record = execute(replace(run, copy="official"))
    assert record["data_checksum"] == locate(name).checksum()
    assert record["accuracy"] > 90


def unpacked(archive, folder=""):
    (path := data_folder().with_name("archive")).write_bytes(archive)
    return {f"{folder}{name}": content for name, content in members(path)}


def smaller(jpeg, size, quality):
    image = Image.open(io.BytesIO(jpeg)).resize(size, Image.LANCZOS)
    image.save(stream := io.BytesIO(), "JPEG", quality=quality, subsampling="4:2:0", optimize=True)
    return stream.getvalue()


def photograph(rng, width, height):
    pixels = rng.integers(0, 255, (height, width, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(stream := io.BytesIO(), "JPEG")
    return stream.getvalue()


def routes(name, rng):
    """The book's copy as one file, and for each of its recipes the contents of the sources."""
    official = [*map(encoded, SETS[name][0](rng)[0].values())]
    if name == "caltech101":
        images = {f"101_ObjectCategories/a/image_{n:04}.jpg": b"%d" % n for n in range(53, 0, -1)}
        wrapped = zipped({"101_ObjectCategories.tar.gz": tarred(images)})
        return tarred(dict([*images.items()][3:])), [wrapped], [tarred(images)]
    if name in ("flowers17", "voc2007"):
        files, large = unpacked(official[0]), photograph(rng, 500, 31)
        size, quality = ((384, 24), 78) if name == "flowers17" else ((256, 16), 59)
        images = [path for path in files if path.endswith(".jpg")]
        copy = files | dict.fromkeys(images, smaller(large, size, quality))
        source, commit = (tarred(each | dict.fromkeys(images, large)) for each in (files, {}))
        if name == "voc2007":
            return tarred(copy), [source], [commit, official[0]]
        splits = official[1]
        return tarred(copy | {"datasplits.mat": splits}), [source, splits], [commit, splits]
    if name in ("utkinect", "auslan", "mfeat"):
        folder = {"utkinect": "data/UTKinect/", "auslan": "src/main/resources/auslanData/data/"}
        files = unpacked(official[0], "top/" + folder.get(name, "data/"))
        if name == "utkinect":
            files["top/data/UTKinect/joints/actionLabel.txt"] = official[1]
        return tarred(files), [tarred(files | {"top/actionLabel_modified.txt": "", "a-1.tsd": "?"})]
    if name in UEA:
        parts = zip((f"{name}_TRAIN.ts", f"{name}_TEST.ts"), official, strict=True)
        return tarred(dict(parts)), official
    if name == "covtype":
        rows = np.array([b"%d 1:%d\n" % (row % 7, row) for row in range(60_010)])
        drawn = np.random.default_rng(0).choice(len(rows), 60_000, replace=False)
        return b"".join(rows[drawn]), [bz2.compress(b"".join(rows), 1)]
    text = b"1 1:3\n2 2:4\n"
    return text, {
        "aloi": [gzip.compress(b"1 | 1:3 \n"), gzip.compress(b"2 | 2:4 \n")],
        "protein": [bz2.compress(text)],
        "real-sim": [tarred({"a/real-sim_small_3K": "\ufeff1 1:3\r\n2 2:4\r\n"})],
    }[name]


def offer_recipes(server, monkeypatch, name, copy, sources):
    """Make ``copy`` the book's. The official address fails, and the recipes' give ``sources``."""
    entry, served = server.catalogue[name], {}
    (path := data_folder().with_name("copy")).write_bytes(copy)
    book = BookCopy(entry.copies[-1].kind, "", entry.copies[-1].read(path).digest())
    monkeypatch.setitem(BOOK_COPIES, name, book)
    lost = replace(entry.copies[0].files[0], url=f"{server.url}/lost", other_urls=())
    official = replace(entry.copies[0], files=(lost,))
    CATALOGUE[name] = replace(entry, copies=(official, entry.copies[-1]))
    recipes = []
    for recipe, contents in zip(RECIPES[name], sources, strict=True):
        files = []
        for file, content in zip(recipe.sources, contents, strict=True):
            served[address := f"/{len(served)}"] = content
            files.append(replace(file, url=server.url + address, checksum=None, other_urls=()))
        recipes.append(replace(recipe, sources=tuple(files)))
    server.answer = lambda path: served.get(path, 404)
    return recipes


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_makes_the_book_s_copy(server, monkeypatch, name):
    copy, *sources = routes(name, np.random.default_rng(0))
    for recipe in offer_recipes(server, monkeypatch, name, copy, sources):
        fetch.RECIPES[name] = (recipe,)
        assert main(["data", "fetch", name]) == 0
        (made,) = (path for path in data_folder().rglob("*") if path.is_file())
        assert locate(name).paths == (made,) and locate(name).kind == BOOK_COPIES[name].kind
        made.unlink()


def test_a_recipe_that_gives_other_samples_leaves_nothing(server, monkeypatch, capsys):
    other = [[bz2.compress(b"1 1:4\n")]]
    fetch.RECIPES["protein"] = offer_recipes(server, monkeypatch, "protein", b"1 1:3\n", other)
    assert main(["data", "fetch", "protein"]) == 1
    assert "other samples than the book's" in capsys.readouterr().err
    assert not any(path.is_file() for path in data_folder().rglob("*"))
