from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_similarity

from reproduce import LMMK
from reproduce.batch import verify
from reproduce.benchmarks import (
    book_method,
    evaluate,
    image_tuning,
    image_variants,
    images,
    load_protocol,
    load_task,
)
from reproduce.benchmarks.image_methods import SearchedLMMK
from reproduce.benchmarks.oracle import VOTERS, best_weights
from reproduce.benchmarks.planted import planted_stack
from reproduce.benchmarks.scoring import judge, read_hits
from reproduce.benchmarks.task import Task
from reproduce.benchmarks.tuning import Search
from reproduce.core.files import data_folder, rerun_folder
from reproduce.core.neighbors import vote
from reproduce.datasets import Dataset, data_checksum
from reproduce.experiments import lmmk_caltech101, lmmk_hyperparameters, lmmk_voc
from reproduce.kernels import ViewKernels
from reproduce.report.published import published
from reproduce.runs import provenance
from reproduce.runs.experiment import get_experiment
from reproduce.runs.records import Run, new_record, write_record


@pytest.fixture
def made_up(monkeypatch):
    """Three views of random points, of which two tell the classes apart, as every image set."""
    rng, y = np.random.default_rng(0), np.arange(140) % 4
    views = [rng.normal(size=(140, 4)) + gain * np.eye(4)[y] for gain in (2.5, 1.5, 0)]
    distances = {name: cdist(X, X) for name, X in zip("abc", views, strict=True)}
    monkeypatch.setattr(images, "classic_distances", lambda _: distances)
    monkeypatch.setattr(images, "image_set", lambda _: Dataset(y, y, n_train=60))
    return distances


def planted_task(dataset="caltech101"):
    Ks, y = planted_stack(120, 3, 4)
    parts = Ks[:60, :60], y[:60], Ks[60:, :60], y[60:]
    return Task(*parts, np.arange(60), np.arange(60, 120), tuple("abc"), load_protocol(dataset))


def searched(task, ranking, **options):
    return evaluate(SearchedLMMK(lambda: Search(ranking), **options), task)


@pytest.mark.parametrize(
    ("name", "table"), [("lmmk_caltech101", 1), ("lmmk_voc", 3), ("lmmk_flowers17", 3)]
)
def test_every_published_cell_is_planned_with_enough_repetitions(name, table):
    plan = get_experiment(name).plan
    book, paper = (
        Counter((run.dataset, run.method, run.setting) for run in plan(scale, None))
        for scale in ("book", "paper")
    )
    cells = published("lmmk", table).query(f"dataset == '{next(iter(book))[0]}'")
    assert len(cells) >= 9
    for cell in zip(cells["dataset"], cells["method"], cells["setting"], strict=True):
        once = table == 1 and cell[1] in ("SimpleMKL", "Lasso-MKL", "GS-MKL")
        assert book[cell] == (1 if once else 10 if cell[1] in ("LMMK", "kNN-ave", "SVM-ave") else 3)
        assert paper[cell] == 10


@pytest.mark.parametrize("method", ["LMMK", "SVM-ave"])
def test_tuning_sees_no_test_image(made_up, method, monkeypatch, tmp_path):
    before = image_tuning.search(method, load_protocol("voc2007"), "smoke", 0)
    for matrix in made_up.values():
        matrix[60:] = matrix[:, 60:] = 1
    monkeypatch.setenv("REPRODUCE_CACHE", str(tmp_path))
    assert (
        image_tuning.search(method, load_protocol("voc2007"), "smoke", 0).ranking == before.ranking
    )


def test_a_search_is_shared_only_where_it_is_the_same(made_up, monkeypatch):
    searches, real = [], image_tuning.rank
    monkeypatch.setattr(image_tuning, "rank", lambda *a: searches.append(a) or real(*a))

    def n_new(dataset, scale, seed, n_per_class=None, *descriptors):
        searches.clear()
        image_tuning.search(
            "kNN-ave", images.Images(dataset, n_per_class), scale, seed, descriptors
        )
        return len(searches)

    assert [n_new("caltech101", "book", seed, 10) for seed in (3, 0, 1)] == [1, 0, 0]
    assert [n_new("caltech101", "paper", seed, 10) for seed in (0, 1, 0)] == [1, 1, 0]
    assert [n_new("voc2007", "book", seed) for seed in (0, 1)] == [1, 1]
    assert n_new("caltech101", "book", 0, 15) == n_new("caltech101", "book", 0, 10, "a") == 1
    made_up["b"] *= 2
    assert n_new("caltech101", "book", 0, 10) == 1
    monkeypatch.setattr(provenance, "source_digest", lambda: "after an edit of the solver")
    assert n_new("caltech101", "book", 0, 10) == 1


@given(st.sampled_from(lmmk_caltech101.SIZES), st.integers(0, 9))
def test_caltech_is_tuned_on_whole_classes(size, seed):
    y = np.repeat(np.arange(101), size)
    most = {"GS-MKL": 25, "MKL-TR": 750 // size, "LMMK": 1515 // size, "LMMK (nearest)": 101}
    for method, n_classes in most.items():
        kept = image_tuning.tuning_sample(method, "caltech101", y, seed)
        assert sorted(Counter(y[kept]).values()) == [size] * min(n_classes, 101)


def test_the_variants_are_the_kernels_that_they_are_named_for(made_up):
    train, test = np.arange(60), np.arange(60, 140)
    stacks = images.kernels_from(made_up, train, test)
    D = np.stack(list(made_up.values()), axis=2)[:, :60]
    literal = ViewKernels("precomputed", bandwidth="mean").fit(D[train]).transform(D)
    powers = image_variants.literal_powers(made_up, train)
    ours = np.concatenate(image_variants.powered(*stacks, powers))
    np.testing.assert_allclose(ours, literal, atol=1e-5)

    X = np.random.default_rng(1).normal(1, 1, (30, 5))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    K = (X @ X[:20].T)[:, :, None]
    ours, X = np.concatenate(image_variants.centred(K[:20], K[20:])), X - X[:20].mean(axis=0)
    np.testing.assert_allclose(ours[:, :, 0], cosine_similarity(X, X[:20]), atol=1e-12)


def test_the_oracle_is_as_good_as_an_exhaustive_search():
    Ks, y = planted_stack(400, 2, 5)
    Ks, labels, truth = Ks[200:, :200], y[:200], y[200:]

    def accuracy(weights, k):
        return np.mean(vote(-Ks @ weights, labels, 5, k).argmax(axis=1) == truth)

    best = max(accuracy([t, 1 - t], k) for t in np.linspace(0, 1, 21) for k in VOTERS)
    found = accuracy(*best_weights(Ks, labels, truth, [np.ones(2), np.array([0, 1.0])]))
    assert found >= best - 0.005
    assert found > max(accuracy([0.5, 0.5], k) for k in VOTERS)


def test_a_share_of_lam_max_gives_the_estimators_fit_and_one_gives_no_kernel():
    task, setting = planted_task(), {"n_neighbors": 3, "mu": 0.5}
    record = searched(task, [setting | {"lam_ratio": 0.25}])
    lam_max = LMMK(**setting).fit(task.Ks_train, task.y_train).lam_max_
    model = LMMK(**setting, lam=lam_max / 4).fit(task.Ks_train, task.y_train)
    np.testing.assert_allclose(record["weights"], model.weights_, rtol=1e-5)
    assert record["accuracy"] == pytest.approx(100 * model.score(task.Ks_test, task.y_test), 1e-5)
    nothing = searched(task, [setting | {"lam_ratio": 1}])
    assert (nothing["n_selected"], nothing["accuracy"]) == (0, 25)


def test_a_setting_that_selects_nothing_gives_way_to_the_next():
    ranking = [{"n_neighbors": 9, "mu": mu, "lam_ratio": 0} for mu in (0.001, 1.0)]
    assert searched(planted_task(), ranking, impostors="nearest")["params"]["mu"] == 1


def test_hits_survive_the_record():
    task = planted_task("voc2007")
    predicted = np.where(np.arange(60) % 7, task.y_test, -1)
    record = new_record(Run("", "voc2007", "LMMK"), judge(predicted, task))
    np.testing.assert_array_equal(read_hits(record), np.arange(60) % 7 > 0)


def test_a_sweep_varies_one_parameter_around_the_tables_fit(made_up):
    run = Run("lmmk_hyperparameters", "voc2007", "LMMK", "tuned", "smoke")
    task = load_task("voc2007", scale="smoke")
    tuned, other = (
        lmmk_hyperparameters.measure(replace(run, setting=point), task)
        for point in ("tuned", "lam=14")
    )
    assert tuned["weights"] == evaluate(book_method("LMMK", task), task)["weights"]
    assert other["params"] == tuned["params"] | {"lam": 14}


def test_verify_starts_no_extraction_unless_the_notebook_is_named():
    (data_folder() / "images").mkdir(parents=True)
    (data_folder() / "images" / "voc2007.tar").write_text("only its checksum is read")
    values = {"cpu_seconds": 1, "tuning_seconds": 20, "data_checksum": data_checksum("voc2007")}
    run = Run("lmmk_voc", "voc2007", "LMMK", copy="reduced")
    write_record(new_record(run, values), rerun_folder())
    usable, left_out = verify.candidates(rerun_folder(), [], 600)
    assert not usable and "on images" in next(iter(left_out))
    assert len(verify.candidates(rerun_folder(), ["lmmk_voc"], 600)[0]) == 1
    assert verify.candidates(rerun_folder(), ["lmmk_voc"], 60)[1] == {"too long for the budget": 1}


def test_average_precision_by_hand():
    """Hits at ranks 1 and 3: a precision of 1 up to a recall of 0.5, then 2/3. A 0 is skipped."""
    flags, scores = np.array([[1], [0], [-1], [1], [-1]]), -np.arange(5.0)[:, None]
    assert lmmk_voc.average_precisions(flags, scores) == pytest.approx([100 * (6 + 5 * 2 / 3) / 11])


@pytest.mark.parametrize("method", lmmk_voc.RANKERS)
def test_a_ranker_puts_each_class_first_where_that_is_easy(method):
    assert (
        lmmk_voc.measure_ranker(method, load_task("wine", n_train=45))["mean_average_precision"]
        > 90
    )
