"""One class against the rest, and GS-MKL's shrinkage."""

import numpy as np
import pytest
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from reproduce import LMMKSVM, load_task
from reproduce.baselines import BASELINES, GSMKL
from reproduce.baselines.descent import Point
from reproduce.baselines.localized import _shrunk, gated_kernel
from reproduce.baselines.svm import SVMBaseline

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
        K, K_new = gated_kernel(Ks, gates, gates), gated_kernel(Ks_new, new_gates, gates)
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
