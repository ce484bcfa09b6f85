import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat
from scipy.spatial.distance import cdist
from sklearn import datasets

from reproduce import load_task
from reproduce.benchmarks import book_method, evaluate, images, load_protocol
from reproduce.benchmarks.loading import changes, shared_task
from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import committed_results, data_folder
from reproduce.core.stack import LazyStack
from reproduce.datasets import CATALOGUE, Dataset
from reproduce.datasets.entry import Copy, Entry, File
from reproduce.runs import provenance
from reproduce.runs.records import read_records

KINDS = ("columns", "rbf", "alignment", "views")


@pytest.mark.parametrize("name", ["wine", "iris", "breast_cancer"])
def test_positions_and_names_are_those_of_the_bundled_set(name):
    task, bunch = load_task(name, seed=2, n_train=40), getattr(datasets, f"load_{name}")()
    assert sorted([*task.train, *task.test]) == list(range(len(bunch.target)))
    np.testing.assert_array_equal(task.y_test, bunch.target[task.test])
    assert list(task.kernel_names) == list(bunch.feature_names)
    column = bunch.data[:, :1]
    squared = cdist(column[task.test], column[task.train], "sqeuclidean")
    assert np.corrcoef(squared.ravel(), np.log(task.Ks_test[:, :, 0]).ravel())[0, 1] < -0.9999


@given(st.sampled_from(KINDS), st.integers(0, 99), st.integers(12, 40))
def test_every_split_is_disjoint_of_its_size_and_fixed_by_its_seed(kernels, seed, n_train):
    protocol = load_protocol("digits", "smoke", kernels=kernels, n_train=n_train)
    train, test = protocol.split(seed)
    assert len(train) == n_train and not set(train) & set(test)
    np.testing.assert_array_equal(train, protocol.split(seed)[0])


@pytest.mark.parametrize("kernels", KINDS)
def test_the_stacks_have_one_name_a_kernel(kernels):
    task = load_task("digits", scale="smoke", kernels=kernels)
    assert task.Ks_test.shape == (len(task.test), len(task.train), len(set(task.kernel_names)))


@pytest.mark.parametrize(
    ("file", "page", "dataset", "method", "seed"),
    [
        ("timeseries/utkinect.tar.xz", "lmmk_mts", "utkinect", "SVM-ave", 3),
        ("timeseries/mfeat.tar.xz", "beyond_peers", "mfeat", "SVM-ave", 1),
    ],
)
def test_a_task_is_the_one_behind_its_record(real_data, file, page, dataset, method, seed):
    real_data(file)
    task, stored = load_task(dataset, seed), read_records(committed_results(), page, dataset)
    (record,) = (each for each in stored if (each["method"], each["seed"]) == (method, seed))
    fresh = evaluate(book_method(method, task), task)
    assert (fresh["accuracy"], fresh["params"]) == (record["accuracy"], record["params"])


def test_a_callers_task_is_not_the_one_that_runs_share():
    before = shared_task(load_protocol("iris"), 0, "book").Ks_train.copy()
    load_task("iris").Ks_train[:] = 0
    np.testing.assert_array_equal(shared_task(load_protocol("iris"), 0, "book").Ks_train, before)


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize("kernels", ["columns", "rbf"])
def test_a_saved_task_opens_without_this_package(tmp_path, monkeypatch, suffix, kernels):
    X, y = datasets.load_iris(return_X_y=True)
    labels = np.array(["setosa", "versicolor", "żółty"], dtype=object)[y]
    monkeypatch.setattr("reproduce.benchmarks.task.load", lambda name: Dataset(X, labels))
    task = load_task("iris", 1, kernels=kernels)
    task.save(path := tmp_path / f"task{suffix}")
    saved = np.load(path) if suffix == ".npz" else loadmat(path, squeeze_me=True)
    for name in ("Ks_train", "y_train", "Ks_test", "y_test", "train", "test", "kernel_names"):
        np.testing.assert_array_equal(saved[name], np.asarray(getattr(task, name)))
    assert (saved["dataset"], saved["seed"]) == ("iris", 1)


def test_a_lazy_task_past_the_limit_is_refused_with_its_size(tmp_path):
    task = load_task("digits", kernels="rbf")
    assert isinstance(task.Ks_train, LazyStack)
    with pytest.raises(InputError, match=r"take 90\.4 MB, and the memory limit is 10 MB"):
        task.save(tmp_path / "big.npz", max_memory=0.01)  # 4 × 10 × 1,258 × 1,797 bytes
    with pytest.raises(InputError, match=r"\.npz or \.mat"):
        task.save(tmp_path / "big.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        ("utkinekt", {}, "Unknown name 'utkinekt'.*utkinect"),
        ("utkinect", {"lenght": 10}, "no 'lenght'. It has kernels, length"),
        ("utkinect", {"length": 0}, "length must be an integer"),
        ("utkinect", {"by_subject": "false"}, "by_subject must be one of True, False"),
        ("utkinect", {"kernels": "rbf"}, "kernels must be one of 'alignment'"),
        ("voc2007", {"n_per_class": 5}, "one fixed split"),
        ("wine", {"n_train": 178}, "leaves none of the 178"),
        ("wine", {"seed": -1}, "seed must be"),
    ],
)
def test_a_wrong_argument_is_named(dataset, options, message):
    with pytest.raises(ValueError, match=message):
        load_task(dataset, **options)


def test_a_missing_set_says_how_to_get_it():
    with pytest.raises(MissingDataError, match="reproduce data fetch NATOPS"):
        load_task("natops")


def test_only_a_real_change_is_named():
    assert changes(load_protocol("utkinect", length=np.int64(30)), "book") == ""
    assert changes(load_protocol("utkinect", length=10), "book") == "length=10"
    assert (
        changes(load_protocol("wine", kernels="rbf", n_test=9), "book") == "kernels=rbf, n_test=9"
    )


def test_an_official_list_gives_way_to_another_size(monkeypatch):
    y = np.arange(160) % 2
    monkeypatch.setattr(images, "image_set", lambda _: Dataset(y, y, splits=(np.arange(80),)))
    assert load_protocol("flowers17").split(0)[0].tolist() == list(range(80))
    assert len(load_protocol("flowers17", n_per_class=5).split(0)[0]) == 10


def test_a_shared_task_follows_the_data_folder(monkeypatch):
    def read(path):
        return Dataset(np.loadtxt(path)[:, None], np.arange(8) % 2)

    copies = (Copy(kind, (File(kind),), read) for kind in ("official", "mirror"))
    monkeypatch.setitem(CATALOGUE, "mine", Entry("mine", "", "", tuple(copies)))
    data_folder().mkdir()
    stacks = []
    for power, kind in enumerate(("mirror", "official"), start=1):
        np.savetxt(data_folder() / kind, np.arange(8) ** power)
        stacks.append(shared_task(load_protocol("mine"), 0, "book").Ks_train)
    assert not np.allclose(*stacks)


def test_the_digest_of_the_code_covers_the_solver(monkeypatch, tmp_path):
    (solver := tmp_path / "lmmk/solver.py").parent.mkdir()
    monkeypatch.setattr(provenance, "__file__", str(tmp_path / "runs/provenance.py"))
    digests = set()
    for text in ("old", "new"):
        solver.write_text(text)
        digests.add(provenance.source_digest.__wrapped__())
    assert len(digests) == 2
