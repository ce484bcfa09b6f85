"""The final classifiers, GS-MKL's shrinkage, and MKL-TR's lost directions."""

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from reproduce import LMMKSVM, load_task
from reproduce.baselines import BASELINES, GSMKL, AverageSVM
from reproduce.baselines.descent import Point
from reproduce.baselines.localized import _shrunk
from reproduce.baselines.svm import SVMBaseline
from reproduce.benchmarks.tuning import tune
from reproduce.core.svm import RIDGE, solve_svm

SVMS = [name for name, kind in BASELINES.items() if issubclass(kind, SVMBaseline)]


@pytest.fixture
def iris():
    return load_task("iris")


def against_the_rest(K, y, K_new, C):
    return OneVsRestClassifier(SVC(kernel="precomputed", C=C)).fit(K, y).decision_function(K_new)


@pytest.mark.parametrize("name", SVMS)
def test_a_baseline_ends_as_scikit_learn_does_on_its_kernel(iris, name):
    Ks, y, Ks_new = iris.Ks_train, iris.y_train, iris.Ks_test
    model = BASELINES[name](multi_class="ovr").fit(Ks, y)
    if hasattr(model, "gate_coef_"):
        gates, new_gates = model.kernel_weights(Ks), model.kernel_weights(Ks_new)
        K = np.einsum("im,ijm,jm->ij", gates, Ks, gates)
        K_new = np.einsum("im,ijm,jm->ij", new_gates, Ks_new, gates)
    else:
        K, K_new = Ks @ model.weights_, Ks_new @ model.weights_
    expected = against_the_rest(K, y, K_new, model.C)
    np.testing.assert_allclose(model.decision_function(Ks_new), expected, atol=0.02)


def test_lmmk_with_an_svm_takes_a_scheme_or_chooses_one(iris):
    Ks, y, Ks_new = iris.Ks_train, iris.y_train, iris.Ks_test
    auto = LMMKSVM(multi_class="auto").fit(Ks, y)
    chosen = LMMKSVM(multi_class=auto.best_params_["multi_class"]).fit(Ks, y)
    np.testing.assert_array_equal(auto.decision_function(Ks_new), chosen.decision_function(Ks_new))
    assert LMMKSVM(multi_class="ovr").fit(Ks, y).dual_coef_.shape[0] == 3
    assert LMMKSVM().fit(Ks, y).dual_coef_.shape[0] == 2
    with pytest.raises(ValueError, match="multi_class"):
        LMMKSVM(multi_class="all").fit(Ks, y)


def test_shrinkage_by_hand():
    """For f = ΣV at V = (1, 3): 4 × (1 + 2 × 5), with the gradient 11 + 4 × 2 × V."""
    point = _shrunk(lambda V: Point(V, V.sum(), np.ones(2), None), 2)(np.array([1.0, 3.0]))
    assert (point.value, list(point.gradient)) == (44, [19, 35])


def test_strong_shrinkage_keeps_the_gates_equal(iris):
    def spread(shrinkage):
        model = GSMKL(shrinkage=shrinkage, random_state=0).fit(iris.Ks_train, iris.y_train)
        return np.ptp(model.kernel_weights(iris.Ks_train))

    assert spread(1e4) < 0.05 < 0.5 < spread(0)


def test_tuning_finds_that_many_classes_do_better_against_the_rest():
    """A pair of classes has too few samples to see past the directions that all classes share."""
    rng = np.random.default_rng(0)
    y = np.tile(np.arange(25), 12)
    X = rng.normal(size=(25, 40))[y] + 3 * rng.normal(size=(300, 10)) @ rng.normal(size=(10, 40))
    K = (X @ X.T / X.var(axis=0).sum())[:, :, None]
    tuned = tune("SVM-ave", K[:150, :150], y[:150])
    pairs = AverageSVM(C=1e5).fit(K[:150, :150], y[:150]).score(K[150:, :150], y[150:])
    assert tuned.params["multi_class"] == "ovr"
    assert tuned.model.score(K[150:, :150], y[150:]) > pairs + 0.1


def test_two_classes_have_no_scheme_to_tune(iris):
    assert set(tune("SVM-ave", iris.Ks_train, iris.y_train == iris.y_train[0]).params) == {"C"}


@pytest.mark.parametrize("seed", range(3))
def test_kernel_ridge_is_scikit_learns_ridge_on_the_features(seed):
    rng = np.random.default_rng(seed)
    X, new, y = rng.normal(size=(30, 4)) + 2, rng.normal(size=(5, 4)), rng.permutation(30) % 3
    prices = rng.uniform(0.1, 10, 3)
    machine = solve_svm(X @ X.T, y, prices, scheme=RIDGE)
    expected = RidgeClassifier(1).fit(X, y, sample_weight=prices[y]).decision_function(new)
    np.testing.assert_allclose(machine.scores(new @ X[machine.support].T), expected, atol=1e-8)


def test_mkl_tr_keeps_a_direction_for_each_class_but_one():
    task = load_task("iris")
    model = BASELINES["MKL-TR"]().fit(task.Ks_train, task.y_train)
    assert model.projection_.shape[1] == 2
    assert model.score(task.Ks_test, task.y_test) > 0.9
