import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from reproduce import LMMK, LMMKCV, LMMKSVM
from reproduce.benchmarks.planted import planted_stack
from reproduce.core.folds import stratified_folds
from reproduce.kernels import FeatureKernels
from reproduce.lmmk import problem, solver

SMALL_GRID = {"n_neighbors": (1, 3), "mus": (0.7,), "lam_ratios": (0, 0.1), "cv": 2}


@pytest.fixture
def stack():
    return planted_stack(48, 6, 3)


@pytest.mark.filterwarnings("ignore:LMMK selected no kernel")  # some checks fit pure noise
@parametrize_with_checks([LMMK(), LMMKCV(**SMALL_GRID)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_import_loads_neither_torch_nor_cvxpy():
    code = "from reproduce import LMMK; import sys; print({'torch', 'cvxpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_noise_columns_are_dropped():
    X, y = load_wine(return_X_y=True)
    X = np.c_[X, np.random.default_rng(0).normal(size=(len(X), 20))]
    model = make_pipeline(FeatureKernels(), LMMK(lam=100)).fit(X[::2], y[::2])
    assert np.count_nonzero(model[-1].weights_[13:]) <= 3
    assert model[-1].weights_[13:].sum() < 0.1 * model[-1].weights_.sum()
    assert model.score(X[1::2], y[1::2]) > 0.9


def test_prediction_is_knn_on_the_rescaled_features():
    """With a linear kernel for each feature, the metric is Euclidean after scaling, and by √β."""
    rng = np.random.default_rng(0)
    X, Z = rng.normal(size=(60, 4)), rng.normal(size=(200, 4))
    y = X[:, 0] + X[:, 1] > 0
    model = LMMK(n_neighbors=5).fit(X[:, None] * X, y)
    root = np.sqrt(model.weights_ / (X**2).mean(axis=0))
    peer = KNeighborsClassifier(5).fit(X * root, y)
    np.testing.assert_allclose(model.predict_proba(Z[:, None] * X), peer.predict_proba(Z * root))
    np.testing.assert_allclose(model.transform(Z[:, None] * X), (Z * root) @ (X * root).T)


def test_rounds_choose_new_neighbours_and_never_raise_the_objective(stack):
    one, many = LMMK(n_rounds=1).fit(*stack), LMMK(n_rounds=50).fit(*stack)
    assert many.objectives_[0] == one.objective_
    assert 1 < len(many.objectives_) < 50
    assert many.objective_ < one.objective_
    assert (np.diff(many.objectives_) <= 1e-9).all()
    assert (many.targets_ != one.targets_).any()


@pytest.mark.parametrize(("impostors", "mu"), [("all", 0.5), ("nearest", 0.95)])
def test_solvers_agree_over_rounds(stack, impostors, mu):
    tuned, literal = (
        LMMK(mu=mu, impostors=impostors, solver=name).fit(*stack) for name in ("auto", "cvxpy")
    )
    assert tuned.objectives_[0] == pytest.approx(literal.objectives_[0], rel=1e-6)
    assert tuned.objective_ == pytest.approx(literal.objective_, rel=1e-6)


@pytest.mark.parametrize(
    "names",
    [
        np.array(["b", "a", "é"]),
        np.array([-7, 100, 3]),
        np.array([2.0, 0.0, 1.0]),
        np.array([1, "one", (1, 2)], dtype=object),
        np.array(["2020-01-03", "2020-01-01", "2021-01-01"], dtype="datetime64[D]"),
    ],
)
def test_labels_of_any_type(stack, names):
    Ks, y = stack
    expected = names[LMMK().fit(Ks, y).predict(Ks)]
    model = LMMK().fit(Ks, names[y])
    assert model.predict(Ks).tolist() == expected.tolist()
    assert model.score(Ks, names[y]) == np.mean(expected == names[y])


@pytest.mark.parametrize("model", [LMMK(), LMMKCV(**SMALL_GRID)])
def test_classes_of_one_and_of_exactly_k(stack, model):
    Ks, y = stack
    y[0], y[1:4] = 7, 8
    model.fit(Ks, y)
    assert (model.targets_[0] == -1).all()
    assert (model.targets_[1:4] >= 0).sum(axis=1).tolist() == [min(2, model.n_neighbors_)] * 3
    assert model.predict_proba(Ks).shape == (48, 5)
    assert model.duality_gap_ < 1e-9


@pytest.mark.parametrize(("mu", "lam"), [(0.5, 1), (0.5, 0), (1, 0)])
@pytest.mark.parametrize("impostors", ["all", "nearest"])
def test_perfectly_separated_classes(mu, lam, impostors):
    """Targets are at distance 0 and impostors at 2, so the margin needs β = 1/2."""
    y = np.arange(40) % 2
    model = LMMK(mu=mu, lam=lam, impostors=impostors).fit(1.0 * (y[:, None] == y), y)
    assert model.weights_ == pytest.approx([0.5])
    assert model.objective_ == pytest.approx(lam / 2, abs=1e-9)


@pytest.mark.parametrize("lam", [0, 1])
def test_constant_and_duplicated_kernels(stack, lam):
    Ks, y = stack
    plain = LMMK(lam=lam).fit(Ks, y)
    padded = np.concatenate([Ks, Ks, np.full((48, 48, 1), 0.3), np.zeros((48, 48, 1))], axis=2)
    model = LMMK(lam=lam).fit(padded, y)
    assert model.objective_ == pytest.approx(plain.objective_)
    np.testing.assert_allclose(model.weights_[:6] + model.weights_[6:12], plain.weights_)
    assert np.count_nonzero(model.weights_) == np.count_nonzero(plain.weights_)


def test_float32_memory_maps_and_other_layouts(stack, tmp_path):
    Ks, y = stack
    expected = LMMK().fit(Ks, y)
    np.save(tmp_path / "Ks.npy", Ks)
    mapped = np.load(tmp_path / "Ks.npy", mmap_mode="r")
    for variant in (Ks.astype(np.float32), mapped, np.asfortranarray(Ks), Ks.tolist()):
        model = pickle.loads(pickle.dumps(LMMK().fit(variant, y)))
        np.testing.assert_allclose(model.weights_, expected.weights_, rtol=1e-4)
        assert model.duality_gap_ < 1e-9


def test_grid_search_slices_the_stack(stack):
    search = GridSearchCV(LMMK(), {"n_neighbors": [1, 3]}, cv=3, error_score="raise").fit(*stack)
    assert search.best_score_ > 0.5


@pytest.mark.parametrize("model", [LMMK(), LMMKCV(**SMALL_GRID)])
def test_bad_stacks_name_the_cause(stack, model):
    Ks, y = stack
    holed = Ks.copy()
    holed[5, 7, 2] = np.nan
    for X, labels, message in [
        (Ks[:, 0], y, r"\(48, 48, n_kernels\).*got \(48, 6\).*FeatureKernels"),
        (np.moveaxis(Ks, 2, 0), y, r"\(48, 48, n_kernels\).*got \(6, 48, 48\).*first axis"),
        (np.moveaxis(Ks[:6, :6], 2, 0), y[:6], "not symmetric.*first axis"),
        (holed, y, "NaN at row 5, column 7, kernel 2"),
        (np.nan_to_num(holed, nan=np.inf), y, "infinity at row 5, column 7, kernel 2"),
        (1 - Ks, y, "distances rather than"),
        (Ks, np.zeros(48), "only one class"),
        (Ks, y[:40], "for 40 labels"),
        (Ks, np.linspace(0, 1, 48), "continuous"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, labels)
    model.fit(Ks, y)
    for X in (Ks[:5, :40], Ks[:5, :, :4]):
        with pytest.raises(ValueError, match=r"expected shape \(n_samples, 48, 6\)"):
            model.predict(X)


@pytest.mark.parametrize(
    "model",
    [
        *(LMMK(n_neighbors=k) for k in (0, 1.5, True)),
        *(LMMK(mu=mu) for mu in (0, 1.1, "half")),
        *(LMMK(lam=lam) for lam in (-1, np.nan, np.inf)),
        *(LMMK(impostors="some"), LMMK(n_rounds=0), LMMK(solver="fast")),
        *(LMMKCV(mus=(2,)), LMMKCV(lam_ratios=(1,)), LMMKCV(n_neighbors=()), LMMKCV(cv=1)),
        LMMKCV(n_jobs=0),
    ],
    ids=repr,
)
def test_bad_parameters_are_named(stack, model):
    name = repr(model).split("(")[1].split("=")[0]
    with pytest.raises(ValueError, match=f"{name} must"):
        model.fit(*stack)


def test_a_lam_that_zeroes_every_weight_gives_the_bound(stack):
    model = LMMK().fit(*stack)
    bound = model.lam_max_
    assert model.set_params(lam=0.999 * bound).fit(*stack).weights_.any()
    with pytest.raises(ValueError, match=f"every kernel weight zero.*{bound:.6g}") as caught:
        model.set_params(lam=bound).fit(*stack)
    assert pickle.loads(pickle.dumps(caught.value)).lam_max == bound
    with pytest.raises(NotFittedError):
        model.predict(stack[0])


def test_when_no_lam_helps_it_warns_and_predicts_the_largest_class(stack):
    Ks, y = stack
    y[:6] = 2
    with pytest.warns(ConvergenceWarning, match=r"no kernel.*lam_max\) = -.*larger mu"):
        model = LMMK(mu=0.01, impostors="nearest").fit(Ks, y)
    assert not model.weights_.any()
    assert (model.predict(Ks) == 2).all()
    assert model.objective_ == pytest.approx(0.01 * 48 * 3 * 3)


def test_a_later_collapse_keeps_the_last_weights_and_warns(stack, monkeypatch):
    first = LMMK(n_rounds=1).fit(*stack)
    pose = problem.pose
    monkeypatch.setattr(problem, "pose", lambda *args: pose(*args[:4], 1e9, args[5]))
    with pytest.warns(ConvergenceWarning, match="round 1.*lam_max"):
        model = LMMK().fit(*stack)
    np.testing.assert_array_equal(model.weights_, first.weights_)


def test_an_unfinished_solve_warns(monkeypatch):
    monkeypatch.setattr(solver, "_MAX_STEPS", 1)
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        LMMK(n_rounds=1).fit(*planted_stack(150, 6, 5))


def test_search_scores_and_refits_like_plain_lmmk(stack):
    Ks, y = stack
    folds = stratified_folds(y, 3, 0)
    model = LMMKCV(n_neighbors=(1, 3), mus=(0.5,), lam_ratios=(0, 0.3), cv=folds, n_jobs=2)
    results = model.fit(Ks, y).cv_results_
    for row, k in enumerate((1, 3)):
        expected = cross_val_score(LMMK(n_neighbors=k, lam=0), Ks, y, cv=folds).mean()
        assert results["mean_test_score"][row] == pytest.approx(expected)
    assert results["lam_ratio"][results["on_path"]].tolist() == [0, 0.3]
    assert (
        results["n_neighbors"][2] == results["n_neighbors"][results["mean_test_score"][:2].argmax()]
    )
    assert model.best_score_ == results["mean_test_score"].max()
    np.testing.assert_array_equal(model.weights_, LMMK(**model.best_params_).fit(Ks, y).weights_)


def test_search_passes_over_settings_that_collapse(stack):
    model = LMMKCV(n_neighbors=3, mus=(0.01, 0.99), impostors="nearest", cv=2).fit(*stack)
    assert model.cv_results_["mean_test_score"][0] == 0
    assert model.best_params_["mu"] == 0.99


def test_search_takes_groups(stack):
    groups = np.arange(48) // 12
    by_splitter = LMMKCV(**SMALL_GRID | {"cv": GroupKFold(2)}).fit(*stack, groups=groups)
    listed = LMMKCV(**SMALL_GRID | {"cv": list(GroupKFold(2).split(groups, groups=groups))})
    assert by_splitter.best_score_ == listed.fit(*stack).best_score_
    models = (LMMKCV(**SMALL_GRID | {"cv": cv}) for cv in (4, GroupKFold(4)))
    counted, split = (model.fit(*stack, groups=groups).best_score_ for model in models)
    assert counted == pytest.approx(split)


@pytest.mark.parametrize("model", [LMMK(), LMMKCV(), LMMKSVM()], ids=repr)
def test_a_pipeline_with_pandas_output_keeps_the_columns_names(model):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X, y = X[::3], y[::3]
    plain = make_pipeline(StandardScaler(), FeatureKernels(), model)
    framed = clone(plain).set_output(transform="pandas").fit(X, y)
    assert list(framed[1].get_feature_names_out()) == list(X.columns)
    np.testing.assert_array_equal(framed.predict(X), plain.fit(X, y).predict(X))
    np.testing.assert_allclose(framed.transform(X).to_numpy(), plain.transform(X))
