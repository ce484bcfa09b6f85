"""Data with an everyday flaw gives the result of its clean twin, or a clear refusal."""

import numpy as np
import pandas as pd
import pytest

from reproduce.apply import fit_model
from reproduce.core.errors import InputError

FIXED = {"lam": 5.0}


def accuracy(model, samples):
    return np.mean(model.predict(samples)["prediction"].to_numpy() == samples.y)


def libsvm(table, first=1):
    rows = zip(table["class"], table["noise"], table["signal"], strict=True)
    return "".join(f"{int(y == 'b')} {first}:{u} {first + 1}:{v}\n" for y, u, v in rows)


def test_a_file_sorted_by_class_predicts_like_a_shuffled_one(load):
    """A yes/no column that is right nine times in ten, where equal rows abound."""
    y = np.arange(100) // 50
    frame = pd.DataFrame({"test": y ^ (np.arange(100) % 10 == 0), "class": y})
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        model = fit_model(load(rows), "kNN-ave", {"n_neighbors": 3})
        assert accuracy(model, load(frame, trained=model.schema)) == 0.9


@pytest.mark.parametrize(("write", "name"), [(lambda table: table, "signal"), (libsvm, "2")])
@pytest.mark.parametrize("trained", [("LMMK", FIXED), ("LMMK+SVM", {"lam_ratios": 0.01})])
def test_one_wild_value_does_not_hide_its_column(load, table, write, name, trained):
    wild = table.copy()
    wild.loc[1, "signal"] = 1e6
    samples = load(write(wild))
    model = fit_model(samples, *trained)
    assert model.weights()[name] > 0.5
    assert accuracy(model, load(write(table), trained=model.schema)) == 1
    assert any(f"far outside the rest of their column, in '{name}'" in n for n in samples.notes)
    clean = load(write(table))
    fit_model(clean, *trained)
    assert not any("far outside" in note for note in clean.notes)


def test_another_first_index_is_refused_however_wide_the_file(load, table):
    model = fit_model(load(libsvm(table)), "LMMK", FIXED)
    with pytest.raises(InputError, match="same first index"):
        load("1 0:0.5\n0 0:0.1\n", trained=model.schema)


def test_a_category_is_spelt_the_same_whatever_stands_beside_it(load):
    frame = pd.DataFrame({"grade": ["1.0", "2.0", "4+"] * 10, "class": list("abc") * 10})
    model = fit_model(load(frame, keep="grade"), "LMMK", FIXED)
    assert accuracy(model, load(frame[frame["class"] != "c"], trained=model.schema)) == 1


def test_kernels_are_matched_by_name(load):
    y = np.arange(20) % 2
    good, flat = 1.0 * (y[:, None] == y), np.eye(20)
    model = fit_model(load({"a": good, "b": flat, "c": flat, "y": y}, ignore=["c"]), "LMMK", FIXED)
    wider = {"c": flat, "b": flat, "a": good, "y": y}
    assert accuracy(model, load(wider, trained=model.schema)) == 1
    with pytest.raises(InputError, match="'a', 'b', not 'b', 'z'"):
        load({"b": flat, "z": good, "y": y}, trained=model.schema)


def test_a_column_that_looks_like_an_identifier_can_be_kept(load, table):
    table = table.rename(columns={"signal": "tube ID"})
    assert "tube ID" not in load(table).schema.names
    assert "tube ID" in load(table, keep=["tube id"]).schema.names


def test_many_numbered_classes_get_a_note(load):
    frame = pd.DataFrame({"x": np.sin(np.arange(120)), "class": np.arange(120) % 30})
    assert any("taken as codes" in note for note in load(frame).notes)
