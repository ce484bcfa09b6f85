import numpy as np
import pandas as pd
import pytest

from reproduce import LMMKSelector
from reproduce.apply import fit_model
from reproduce.core.errors import InputError

X = np.random.default_rng(0).normal(size=30) + 4 * (np.arange(30) % 2)
D, Y = np.abs(X[:, None] - X), np.arange(30) % 2
K = np.exp(-(D**2))


def changed(matrix, value, *places):
    matrix = matrix.copy()
    for place in places:
        matrix[place] = value
    return matrix


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (changed(K, 0.5, (1, 2)), r"'bad' is not symmetric.*row 2, column 3.*\(K \+ K.T\) / 2"),
        (D, "'bad' holds distances.*--distances"),
        (D + 1, "'bad' holds distances"),
        (changed(K, np.nan, (4, 5)), "'bad' is nan at row 5, column 6"),
    ],
)
def test_a_false_kernel_is_explained(load, bad, message):
    with pytest.raises(InputError, match=message):
        load({"good": K, "bad": bad, "y": Y})


def test_the_named_repairs_work(load):
    assert load({"D": D, "y": Y}, distances=True).schema.kind == "distances"
    with pytest.raises(InputError, match="leave out --distances"):
        load({"K": K, "y": Y}, distances=True)


def test_weights_do_not_depend_on_a_kernels_scale(load):
    other = np.outer(X, X)
    plain = fit_model(load({"a": K, "b": other, "y": Y}), "SimpleMKL", {"C": 1}).weights()
    scaled = load({"a": 1e-6 * K, "b": 1e9 * other, "y": Y})
    assert fit_model(scaled, "SimpleMKL", {"C": 1}).weights() == pytest.approx(plain, abs=1e-3)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.linspace(0, 1, 40), "looks continuous"),
        (18 + np.arange(40) % 25, "looks continuous"),
        (["a"] * 40, "only one class"),
        ([f"n{i}" for i in range(40)], "too few of each"),
    ],
)
def test_a_target_must_be_classes(load, table, labels, message):
    with pytest.raises(InputError, match=message):
        load(table.assign(**{"class": labels}))


def test_python_warns_of_just_the_targets_that_a_file_may_not_have(load):
    rng = np.random.default_rng(0)
    X, ages = pd.DataFrame({"x": rng.normal(size=300)}), rng.integers(30, 60, 300)
    with pytest.raises(InputError, match="looks continuous"):
        load(X.assign(y=ages))
    with pytest.warns(UserWarning) as caught:
        LMMKSelector(1).fit(X, ages)
    assert "looks continuous" in str(caught[0].message)
    rooms = 101 + np.arange(300) % 30  # equally common, as no measurement's values are
    assert len(set(load(X.assign(y=rooms)).y)) == 30


def test_many_numbered_classes_are_classes(load):
    assert len(set(load({"X": np.eye(200)[:, :2], "y": np.arange(200) % 50}).y)) == 50


def test_the_way_out_that_a_refusal_names_fits(load):
    rng = np.random.default_rng(0)
    samples = load({"X": rng.normal(size=(600, 4)), "y": np.arange(600) % 2})
    with pytest.raises(InputError, match=r"--max-rows \d+.*MKLClassifier") as refusal:
        fit_model(samples, "LMMK+SVM", max_memory=0.001)
    rows = int(str(refusal.value).split("--max-rows ")[1].split(",")[0])
    model = fit_model(samples, "LMMK+SVM", max_rows=rows, max_memory=0.001)
    assert model.estimator.n_features_in_ == rows
