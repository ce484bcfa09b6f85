"""The order of a file's rows makes no difference."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reproduce.apply import Samples, Schema, fit_model, select, selection
from reproduce.apply.rows import arranged, in_order, subsample

Y = np.arange(24) % 2
X = np.random.default_rng(0).normal(size=(24, 3)).round(1) + np.outer(Y, [2.5, 2, 0])


def content(kind, order):
    x, y = X[order], Y[order]
    if kind == "table":
        return pd.DataFrame(x, columns=list("abc")).assign(d=np.array(list("uvw"))[order % 3], y=y)
    if kind == "libsvm":
        return "".join(
            f"{label} 1:{a} 2:{b} 3:{c}\n" for (a, b, c), label in zip(x, y, strict=True)
        )
    if kind == "series":
        lines = (f"0,{a},{b}:{c},0,1:{label}\n" for (a, b, c), label in zip(x, y, strict=True))
        return "@classLabel true 0 1\n@data\n" + "".join(lines)
    return {"K": np.exp(-((x[:, None] - x) ** 2)), "y": y}


@pytest.mark.parametrize("kind", ["table", "libsvm", "series", "kernels"])
def test_a_model_is_the_same_for_shuffled_rows(load, kind):
    orders = np.arange(24), np.random.default_rng(1).permutation(24)
    a, b = (fit_model(load(content(kind, order)), max_rows=16).weights() for order in orders)
    assert a == pytest.approx(b)
    assert sum(a.values()) == pytest.approx(1)


@pytest.mark.parametrize("kind", ["table", "libsvm", "series", "kernels"])
def test_copies_of_any_kind_of_sample_are_one_group(load, kind):
    source = np.random.default_rng(1).permutation(np.arange(40) % 24)
    samples, _, description = arranged(load(content(kind, source)), "auto")
    np.testing.assert_array_equal(pd.factorize(samples.groups)[0], pd.factorize(source)[0])
    assert "(16 in all)" in description


@pytest.mark.parametrize("groups", [None, "who"])
def test_so_is_all_that_select_reports(load, monkeypatch, request, groups):
    monkeypatch.setattr(selection, "_RESAMPLES", 10)
    if groups is None:  # the rivals get the same rows either way, so once is enough
        request.getfixturevalue("without_rivals")
    source = np.arange(27) % 24  # with three copies
    table = content("table", source).assign(who=source // 2 % 6)
    a, b = (select(load(rows, groups=groups)) for rows in (table, table.sample(27, random_state=0)))
    assert a == b


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.sampled_from([0.0, 1.0, np.nan]), *[st.sampled_from("ab")] * 3), min_size=1
    )
)
def test_rows_that_tie_are_alike_in_everything(rows):
    def ordered(rows):
        frame = pd.DataFrame(rows, columns=["x", "text", "y", "group"])
        y, groups = frame["y"].to_numpy(object), frame["group"].to_numpy(object)
        samples = Samples(Schema("table", ("x", "text"), len(y)), frame[["x", "text"]], y, groups)
        return frame.iloc[in_order(samples)].to_csv(index=False)

    assert ordered(rows) == ordered(rows[::-1])


def test_a_subsample_can_keep_rare_classes_first():
    y, rows = np.repeat(["a", "b", "c"], [90, 24, 6]), np.arange(120)
    for rare_first, sizes in ((False, [29, 8, 3]), (True, [17, 17, 6])):
        kept = subsample(y, rows, 40, rare_first)
        assert np.unique(y[kept], return_counts=True)[1].tolist() == sizes
