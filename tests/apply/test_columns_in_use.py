"""A model holds, and asks for, only what it uses."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from reproduce.apply import fit_model, fitting, load_model, save_model
from reproduce.core.errors import InputError

Y = np.arange(40) % 2
NOISE = np.random.default_rng(0).normal(size=(40, 5)).round(3)
NOISE[:, 2] += 8 * Y
TABLE = pd.DataFrame(NOISE, columns=["a_1", "a_2", "b_1", "b_2", "c_1"]).assign(
    c_2=np.array(["private", "secret"])[np.arange(40) // 2 % 2], label=Y
)
D = np.abs(NOISE[:, None] - NOISE)
KINDS = {
    "table": (TABLE, {}),
    "views": (TABLE, {"views": "_"}),
    "libsvm": (
        "".join(f"{y} 1:{x[0]} 2:{x[2]} 3:{x[3]}\n" for x, y in zip(NOISE, Y, strict=True)),
        {},
    ),
    "series": (
        "@classLabel true 0 1\n@data\n"
        + "".join(f"0,{x[0]},1:0,{x[2]},1:{y}\n" for x, y in zip(NOISE, Y, strict=True)),
        {},
    ),
    "kernels": ({"K": np.exp(-D), "y": Y}, {}),
    "distances": ({"D": D, "y": Y}, {"distances": True}),
}


ON_A_STACK = "LMMK+SVM", {"lam_ratios": 0.01, "Cs": 10}


@pytest.mark.parametrize(
    ("kind", "trained"),
    [
        *((kind, how) for kind in KINDS for how in (ON_A_STACK, ())),
        *((kind, ("LMMK",)) for kind in ("table", "views", "libsvm")),
    ],
)
def test_it_predicts_as_the_whole_model_would(load, monkeypatch, tmp_path, kind, trained):
    content, options = KINDS[kind]
    samples, narrowed, wholes = load(content, **options), fitting._narrowed, []
    monkeypatch.setattr(fitting, "_narrowed", lambda *a: wholes.append(a[0]) or narrowed(*a))
    save_model(fit_model(samples, *trained, max_kernels=1), tmp_path / "model")
    model, [whole] = load_model(tmp_path / "model"), wholes
    assert len(model.schema.names) == 1 < len(model.weights())
    assert model.weights() == whole.weights()
    for given in (samples, load(content, trained=model.schema)):
        pd.testing.assert_frame_equal(model.predict(given), whole.predict(samples))


@pytest.mark.parametrize("trained", [(), ("LMMK",), ON_A_STACK])
def test_the_other_columns_are_neither_stored_nor_asked_for(load, tmp_path, trained):
    save_model(fit_model(load(TABLE), *trained, max_kernels=1), tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert b"secret" not in archive.read("model.json")
        arrays = [np.load(io.BytesIO(archive.read(n))) for n in archive.namelist() if "npy" in n]
    [held] = [a for a in arrays if a.ndim == 2 and a.dtype.kind == "f" and len(a) == 40]
    rising = held[np.argsort(held[:, 0])]  # any ramps of the one column rise with it
    assert np.corrcoef(rising[:, 0], np.sort(TABLE["b_1"]))[0, 1] > 0.9999
    assert (np.diff(rising, axis=0) >= 0).all()
    model = load_model(tmp_path / "model")
    predicted = model.predict(load(TABLE[["b_1"]], trained=model.schema))["prediction"]
    assert predicted.astype(int).tolist() == Y.tolist()
    frame = TABLE[["b_1"]].set_axis(range(100, 140))
    assert model.predict(frame)["prediction"].to_dict() == dict(enumerate(predicted, start=100))
    with pytest.raises(InputError, match="lacks the column 'b_1'"):
        load(TABLE.drop(columns="b_1"), trained=model.schema)
