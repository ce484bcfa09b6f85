import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from reproduce.apply import Request, fit_model, load_model, load_samples, save_model, select
from reproduce.apply.training import METHODS
from reproduce.baselines import BASELINES
from reproduce.core.errors import InputError


@pytest.fixture
def reloaded(tmp_path):
    def reloaded(model):
        save_model(model, tmp_path / "model")
        return load_model(tmp_path / "model")

    return reloaded


def untuned(method):
    if method in BASELINES:
        model = BASELINES[method]()
        return {name: getattr(model, name) for name in model.grid}
    return {"epochs": 40, "hidden": 16, "lr": 0.02} if method == "LMKL-Net" else {}


@pytest.mark.parametrize("method", METHODS)
def test_every_method_predicts_the_same_after_saving(load, table, reloaded, method):
    model = fit_model(load(table[:30]), method, untuned(method))
    loaded = reloaded(model)
    new = load(table[30:].iloc[:, ::-1], trained=loaded.schema)
    predictions = loaded.predict(new)
    pd.testing.assert_frame_equal(predictions, model.predict(new))
    assert (predictions["prediction"] == new.y).mean() >= 0.8
    probable = ("MKLClassifier", "LMMK", "LMKL-Net", "kNN-ave", "DLK", "MKL-DR", "MKL-TR")
    kind = "p" if method in probable else "score"
    a, b = predictions[f"{kind}(a)"], predictions[f"{kind}(b)"]
    np.testing.assert_allclose(a + b, kind == "p")
    assert list(np.where(a > b, "a", "b")) == list(predictions["prediction"])


@pytest.mark.parametrize("params", [{}, {"mu": 0.7}])
@pytest.mark.parametrize("method", ["LMMK", "LMMK+SVM"])
def test_a_limit_on_kernels_with_groups_and_with_parameters(load, table, reloaded, method, params):
    samples = load(table.assign(signal=table["signal"] % 6), groups="site")
    model = reloaded(fit_model(samples, method, params, max_kernels=1))
    assert sorted(model.weights().values()) == [0, 1]


@pytest.mark.parametrize(
    ("method", "params", "kernels"),
    [
        ("MKLClassifier", {"batch_size": 500}, None),
        ("LMMK", {"mu": 0.5, "lam_ratio": 0.001}, None),
        ("LMMK", {"n_rounds": 3, "impostors": "all"}, "rbf"),
        ("LMMK+SVM", {"cv": 3, "mu": 0.5, "n_rounds": 1}, None),
        ("SVM-ave", {"class_weight": None}, None),
    ],
)
def test_a_parameter_at_its_default_changes_nothing(
    load, table, monkeypatch, method, params, kernels
):
    monkeypatch.setattr("reproduce.apply.tuning._LAM_RATIOS", [0.03, 0.3])
    monkeypatch.setattr("reproduce.apply.tuning._NEIGHBORS", [1, 5])
    samples = load(table.assign(signal=table["signal"] % 6))
    plain, fixed = (fit_model(samples, method, given, kernels=kernels) for given in ({}, params))
    assert plain.weights() == fixed.weights()
    assert plain.estimator.get_params() == fixed.estimator.get_params()


@pytest.mark.parametrize(
    ("method", "name", "value", "other", "untuned"),
    [("DLK", "ridge", 0.5, "n_neighbors", 3), ("LMMK", "lam", 0.25, "n_neighbors", 3)],
)
def test_the_other_parameters_are_still_tuned(load, method, name, value, other, untuned):
    """Threes of close samples alternate in class, so only the nearest neighbour is right."""
    x = np.arange(48) // 3 + np.random.default_rng(0).normal(size=48) / 50
    stack = {"K": np.exp(-4 * (x[:, None] - x) ** 2), "y": np.arange(48) // 3 % 2}
    found = fit_model(load(stack), method, {name: value}, folds="shuffled").estimator.get_params()
    assert found[name] == value and found[other] != untuned


def test_a_model_is_a_pipeline_that_scikit_learn_can_fit_again(load, table):
    model = fit_model(samples := load(table), "SVM-ave")
    assert [name for name, _ in model.pipeline.steps][1:] == ["featurekernels", "averagesvm"]
    assert cross_val_score(model.pipeline, samples.X, samples.y, cv=2).min() == 1


def test_a_limit_on_kernels_needs_a_method_that_selects(load, table):
    with pytest.raises(InputError, match="applies only to LMMK, "):
        fit_model(load(table), "SVM-ave", max_kernels=1)


Y = np.arange(16) % 2
POINTS = 5 * Y + np.linspace(0, 1, 16)
D = np.abs(POINTS[:, None] - POINTS)
LIBSVM = [f"{y} 1:{x} {100 + i}:0.1\n" for i, (x, y) in enumerate(zip(POINTS, Y, strict=True))]
WIDE = [
    f"{y} "
    + " ".join(f"{j}:1" for j in [*range(90 * y, 90 * y + 90), *range(200 + 99 * i, 299 + 99 * i)])
    + "\n"
    for i, y in enumerate(np.arange(60) % 2)
]
SERIES = [f"0,{x},{x},1:{'?' if x < 0.1 else '1,2'}:{y}\n" for x, y in zip(POINTS, Y, strict=True)]
TS = "@classLabel true 0 1\n@data\n"


KINDS = {
    "libsvm": ("".join(LIBSVM[:12]), "".join(LIBSVM[12:]), {}, None),
    "sparse-bank": ("".join(WIDE[:-4]), "".join(WIDE[-4:]), {}, "rbf"),
    "series": (TS + "".join(SERIES[:12]), TS + "".join(SERIES[12:]), {}, None),
    "kernels": ({"K": np.exp(-D[:12, :12]), "y": Y[:12]}, {"K": np.exp(-D[12:, :12])}, {}, None),
    "distances": ({"D": D[:12, :12], "y": Y[:12]}, {"D": D[12:, :12]}, {"distances": True}, None),
}


def stored(name):
    """A model that an earlier release saved. These files are never made again."""
    return load_model(Path(__file__).with_name("format-1") / f"{name.lower()}.model")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_file(load, reloaded, kind):
    train, new, options, kernels = KINDS[kind]
    samples = load(train, **options)
    fresh = reloaded(fit_model(samples, "SVM-ave", {"C": 100}, kernels=kernels, max_rows=10))
    for model in (fresh, stored(kind)):
        assert list(model.predict(load(new, trained=model.schema))["prediction"]) == ["0", "1"] * 2


def test_the_selector_on_libsvm_rows(load, reloaded):
    model = reloaded(fit_model(load(KINDS["libsvm"][0])))
    new = load(KINDS["libsvm"][1], trained=model.schema)
    assert list(model.predict(new)["prediction"]) == ["0", "1"] * 2


def test_labels_that_match_no_class_get_a_note(load, table):
    model = stored("LMMK")
    samples = load(table.assign(**{"class": ["u", "v"] * 20}), trained=model.schema)
    model.predict(samples)
    assert "None of the file's labels, 'u', 'v', is one of the model's" in samples.notes[-1]


def test_samples_that_were_not_read_for_the_model_are_refused(load, table):
    samples = load(table)
    model = fit_model(samples, "LMMK", {"lam": 0.1})
    assert list(model.predict(samples)["prediction"]) == list(samples.y)
    with pytest.raises(InputError, match=r"trained=model\.schema"):
        model.predict(load(table.iloc[:, ::-1]))


def test_accuracy_ignores_case_and_names_new_labels(load, table):
    model = stored("LMMK")
    labels = ["A", "b"] * 18 + ["c", "c", "", ""]
    samples = load(table.assign(**{"class": labels}), trained=model.schema)
    model.predict(samples)
    assert samples.notes[-2:] == [
        f"Accuracy on the 38 samples that have a label: {36 / 38:.1%}.",
        "Training never saw 'c'; these labels count as wrong.",
    ]


def test_paths_and_options_may_be_plain_text(table, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    samples = load_samples(f"{tmp_path}/t.csv", Request(ignore="noise", decimal="comma"))
    np.testing.assert_allclose(samples.X["signal"], table["signal"])
    save_model(fit_model(samples, "LMMK", {"lam": 0.1}), f"{tmp_path}/model")
    assert load_model(f"{tmp_path}/model").kernel_names == ("signal", "site")


def test_wrong_options_and_missing_labels_are_named(load, table):
    with pytest.raises(ValueError, match="decimal must be one of 'point'"):
        Request(decimal="dot")
    with pytest.raises(ValueError, match="kernels must be one of"):
        fit_model(load(table), kernels="RBF")
    with pytest.raises(ValueError, match="random_state must be"):
        fit_model(load(table), "LMMK+SVM", {"random_state": -1})
    unlabelled = load(table.drop(columns="class"), trained=load(table).schema)
    for train in (fit_model, select):
        with pytest.raises(InputError, match="needs a label for each sample"):
            train(unlabelled)


class MakesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_refuses_all_but_a_model_and_runs_nothing(tmp_path):
    path, mark = tmp_path / "model", tmp_path / "mark"
    np.save(array := io.BytesIO(), np.array([MakesAFile(mark)]), allow_pickle=True)
    for manifest, message in (
        ({"format": 3}, "has format 3.*Upgrade"),
        ({"format": 1, "model": ["array", "0.npy"]}, "could run code"),
        ({"format": 1, "model": ["object", "pathlib.Path", ["dict", {}]]}, "unknown class"),
        ({"format": 1, "model": ["object", "Model", ["dict", {}]]}, "not a model"),
    ):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("model.json", json.dumps(manifest))
            archive.writestr("0.npy", array.getvalue())
        with pytest.raises(InputError, match=message):
            load_model(path)
    path.write_bytes(pickle.dumps(MakesAFile(mark)))
    with pytest.raises(InputError, match="not a model"):
        load_model(path)
    assert not mark.exists()
