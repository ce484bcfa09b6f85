"""DLK+auto."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVC

from reproduce import DLKAuto, load_task
from reproduce.baselines import DLK, auto
from reproduce.core.svm_search import CS


def test_without_the_ridge_it_is_scikit_learns_search_on_dlks_kernel(monkeypatch):
    monkeypatch.setattr(auto, "RIDGE", "ovo")
    task, folds = load_task("wine"), KFold(3, shuffle=True, random_state=0)
    Ks, y = task.Ks_train, task.y_train == task.y_train[0]
    model, weights = DLKAuto(1e-3, folds).fit(Ks, y), DLK(1e-3).fit(Ks, y).weights_
    K, K_new = Ks @ weights, task.Ks_test @ weights
    unit = np.mean(np.diag(K) + np.diag(K)[:, None] - 2 * K)
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": CS}, cv=folds).fit(K / unit, y)
    assert model.best_params_ == {"dlk_ridge": 1e-3, "classifier": "ovo", **search.best_params_}
    expected = search.decision_function(K_new / unit)
    np.testing.assert_allclose(model.decision_function(task.Ks_test), expected, atol=0.01)


def test_nothing_to_hold_out_and_a_constant_kernel():
    assert list(DLKAuto().fit(np.eye(2)[:, :, None], ["a", "b"]).predict(np.eye(2))) == ["a", "b"]
    model = clone(DLKAuto()).fit(np.ones((9, 9, 2)), [0] * 6 + [1] * 3)
    assert list(model.predict(np.ones((1, 9, 2)))) == [0]


@pytest.mark.parametrize("params", [{"cv": 1}, {"dlk_ridge": 0}, {"random_state": -1}])
def test_a_bad_parameter_is_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        DLKAuto(**params).fit(np.eye(4)[:, :, None], [0, 0, 1, 1])
