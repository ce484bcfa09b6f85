import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from reproduce import LMMK, LMMKSVM
from reproduce.benchmarks.planted import planted_stack
from reproduce.core.folds import stratified_folds
from reproduce.kernels import FeatureKernels


@pytest.mark.filterwarnings("ignore:LMMK selected no kernel")  # some checks fit pure noise
@parametrize_with_checks([LMMKSVM(Cs=(1, 10), cv=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_it_is_scikit_learns_svm_on_lmmks_kernel(n_classes):
    whole, labels = planted_stack(120, 8, n_classes)
    Ks, new, y = whole[:60, :60], whole[60:, :60], labels[:60]
    model = LMMKSVM(max_kernels=3, multi_class="ovo").fit(Ks, y)
    params = dict(model.best_params_)
    C = params.pop("C")
    lmmk = LMMK(**params, n_rounds=1, max_kernels=3).fit(Ks, y)
    np.testing.assert_array_equal(model.weights_, lmmk.weights_)

    K = lmmk.transform(Ks)
    unit = (K.diagonal() + K.diagonal()[:, None] - 2 * K)[y[:, None] != y].mean()
    peer, K_new = SVC(C=C, kernel="precomputed").fit(K / unit, y), lmmk.transform(new) / unit
    np.testing.assert_allclose(
        model.decision_function(new), peer.decision_function(K_new), atol=1e-2
    )


def test_the_choice_of_lam_is_scored_with_weights_that_never_saw_the_fold():
    Ks, y = planted_stack(60, 12, 3)
    folds, ratios = stratified_folds(y, 3, 0), (0, 0.1, 0.6)
    model = LMMKSVM(lam_ratios=ratios, Cs=10, cv=folds).fit(Ks, y)
    expected = [
        cross_val_score(LMMKSVM(lam_ratios=ratio, Cs=10, multi_class="ovo"), Ks, y, cv=folds).mean()
        for ratio in ratios
    ]
    assert model.cv_results_["mean_test_score"] == pytest.approx(expected)
    chosen = ratios.index(round(model.best_params_["lam"] / model.lam_max_, 9))
    assert expected[chosen] == pytest.approx(max(expected))


def test_C_is_tuned():
    """With one class twice the other, a tiny C can only predict the larger."""
    X, y = load_wine(return_X_y=True)
    Ks = FeatureKernels().fit_transform(X)
    assert LMMKSVM(Cs=(1e-4, 10)).fit(Ks, y == 0).best_params_["C"] == 10


def test_the_kernels_units_do_not_matter():
    Ks, y = planted_stack(60, 6, 3)
    small, large = (LMMKSVM().fit(Ks * unit, y) for unit in (1e-3, 1e3))
    assert small.best_params_["C"] == large.best_params_["C"]
    np.testing.assert_allclose(
        small.decision_function(Ks * 1e-3), large.decision_function(Ks * 1e3), atol=1e-2
    )


def test_groups_rare_classes_and_too_few_samples():
    Ks, y = planted_stack(48, 6, 3)
    y[:2] = -1  # one fold trains without the first class
    model = LMMKSVM(lam_ratios=(0, 0.1), cv=GroupKFold(2)).fit(Ks, y, groups=np.arange(48) // 24)
    assert model.cv_results_["mean_test_score"].max() > 0.6
    labels = np.array(["a", "a", "b"])
    K = 1.0 * (labels[:, None] == labels)
    assert LMMKSVM().fit(K, labels).predict(K).tolist() == ["a", "a", "b"]


def test_without_a_useful_kernel_it_warns_and_predicts_the_largest_class():
    y = np.repeat([0, 1, 2], [5, 9, 6])
    with pytest.warns(ConvergenceWarning, match="no kernel"):
        model = LMMKSVM(lam_ratios=(0, 0.1)).fit(np.ones((20, 20, 2)), y)
    assert (model.predict(np.ones((4, 20, 2))) == 1).all()


@pytest.mark.parametrize(
    "params",
    [{"max_kernels": 0}, {"max_kernels": 2.5}, {"Cs": 0}, {"Cs": ()}, {"lam_ratios": 1}, {"cv": 1}],
    ids=str,
)
def test_bad_parameters_are_named(params):
    with pytest.raises(ValueError, match=f"{next(iter(params))} must"):
        LMMKSVM(**params).fit(*planted_stack(20, 2, 2))


def test_class_weights_reach_the_svm_and_its_tuning():
    y = (np.arange(400) % 10 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(400, 3)) + np.outer(y, [1.5, 0, 0])
    whole = FeatureKernels().fit_transform(X)
    Ks, new = whole[:200, :200], whole[200:, :200]
    plain, weighted = (LMMKSVM(class_weight=w).fit(Ks, y[:200]) for w in (None, "balanced"))
    assert plain.predict(new)[::10].mean() + 0.2 < weighted.predict(new)[::10].mean()

    K, C = weighted.transform(Ks), weighted.best_params_["C"]
    unit = (K.diagonal() + K.diagonal()[:, None] - 2 * K)[y[:200, None] != y[:200]].mean()
    peer = SVC(C=C, kernel="precomputed", class_weight="balanced").fit(K / unit, y[:200])
    expected = peer.decision_function(weighted.transform(new) / unit)
    np.testing.assert_allclose(weighted.decision_function(new), expected, atol=1e-2)


@pytest.mark.parametrize("scoring", ["roc_auc", "balanced_accuracy", "f1"])
def test_scoring_is_scikit_learns(scoring):
    Ks, y = planted_stack(60, 4, 2)
    folds, ratios = stratified_folds(y, 3, 0), (0, 0.5)
    model = LMMKSVM(lam_ratios=ratios, Cs=1, cv=folds, scoring=scoring).fit(Ks, y)
    expected = [
        cross_val_score(LMMKSVM(lam_ratios=ratio, Cs=1), Ks, y, cv=folds, scoring=scoring).mean()
        for ratio in ratios
    ]
    assert model.cv_results_["mean_test_score"] == pytest.approx(expected)
