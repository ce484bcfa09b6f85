"""What gives the class away is left out, a subject's rows are a group, and measurements stay."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from reproduce.readers import Request, read_samples
from reproduce.readers.subjects import find_subjects

RNG = np.random.default_rng(0)
Y = np.arange(60) // 20
WHO = np.arange(60) // 4
NOISE = pd.DataFrame(RNG.normal(size=(60, 6))).add_prefix("m").assign(label=Y)
ALIKE = NOISE.assign(**{m: NOISE[m] / 5 + RNG.normal(size=15)[WHO] for m in NOISE.columns[:6]})
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(RNG.integers(300, size=60)), "D")


@pytest.mark.parametrize(
    "columns",
    [
        {"arm": np.array(list("CTU"))[Y]},
        {"arm": np.where(np.arange(60) % 7, 10.0 - Y, np.nan)},
        {"speaker": 7 + Y},
        {"label_0": 1 * (Y == 0)},
        {"strain": np.where(Y == 0, "wt", "ko"), "drug": np.where(Y == 1, "on", "off")},
        {"record_no": RNG.permutation(60) * 37 + 5000 * Y},
        {"tag": np.sort(RNG.choice(range(20_000, 90_000), 60, replace=False))[::-1]},
        {"ticks": RNG.uniform(0.6, 1.4, 60).cumsum()},
        {"seen": DAYS},
        {"seen": DAYS[::-1] + pd.to_timedelta(RNG.integers(10**7, size=60), "s")},
        {"ticks": np.arange(60) / 8},
    ],
)
def test_a_leak_is_left_out_unless_it_is_kept(columns):
    frame = NOISE.assign(**columns)
    samples = read_samples(frame)
    assert (list(samples.X), samples.groups) == (list(NOISE)[:6], None)
    assert list(read_samples(NOISE, Request(trained=samples.schema)).X) == list(samples.X)
    assert list(read_samples(frame, Request(keep=list(columns))).X)[6:] == list(columns)


@pytest.mark.parametrize(
    "values",
    [
        10 * Y + RNG.random(60),
        10 * Y + RNG.integers(4, size=60),
        np.sort(30_000 * Y + RNG.choice(9000, 60, replace=False)),
        np.where(Y == 0, "yes", "no"),
        np.array(list("abcdef"))[2 * Y + RNG.integers(2, size=60)],
        RNG.permutation(DAYS),
    ],
)
def test_a_measurement_that_separates_the_classes_stays(values):
    samples = read_samples(NOISE.assign(v=values))
    assert "v" in samples.X
    assert samples.groups is None


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_real_measurements_in_whole_numbers_stay_whichever_sorts_the_rows(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame.iloc[::2]
    frame = (frame.iloc[:, :6] * 100).round().assign(target=frame["target"])
    for key in frame:
        samples = read_samples(frame.sort_values(key, ignore_index=True))
        assert (samples.X.shape[1], samples.groups) == (frame.shape[1] - 1, None)


@pytest.mark.parametrize(
    ("base", "name", "cells", "truth"),
    [
        (NOISE, "patient_id", WHO, WHO),
        (NOISE, "Subject", np.arange(60) % 5, np.arange(60) % 5),
        (NOISE, "v", [f"B{n:02}" for n in WHO], WHO),
        (ALIKE, "bird", WHO + 1, WHO),
        (ALIKE, "v", [chr(97 + n) * 3 for n in WHO], WHO),
        (ALIKE, "MouseID", [f"{300 + n}_{row % 4}" for row, n in enumerate(WHO)], WHO),
    ],
)
def test_a_column_that_names_subjects_makes_groups_and_no_feature(base, name, cells, truth):
    frame = base.assign(**{name: cells}, site_id=np.arange(60) % 2, truth=truth)
    frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    expected = pd.factorize(frame.pop("truth"))[0]
    samples = read_samples(frame)
    assert (samples.grouped_by, list(samples.X)) == (name, list(NOISE)[:6])
    np.testing.assert_array_equal(pd.factorize(samples.groups)[0], expected)
    found, groups, _ = find_subjects(frame.drop(columns="label"), frame["label"])
    assert (found, list(groups)) == (name, list(samples.groups))
    assert read_samples(frame, Request(groups="site_id")).grouped_by == "site_id"


def test_a_subjects_weight_and_a_copied_rows_count_stay_features():
    weights = RNG.choice(np.arange(40, 140), 15, replace=False)[WHO]
    samples = read_samples(ALIKE.assign(weight=weights))
    assert (samples.grouped_by, "weight" in samples.X) == ("weight", True)
    copies = read_samples(NOISE.iloc[4 * WHO].assign(n=weights).reset_index(drop=True))
    assert (copies.grouped_by, "n" in copies.X) == (None, True)


def test_series_lose_their_clocks_and_keep_their_subjects(read):
    steps = NOISE[["m0", "label"]].assign(
        take=[f"r{n}" for n in WHO],
        wall=np.arange(60) / 50 + 7 * WHO,
        rising=RNG.exponential(size=(15, 4)).cumsum(axis=1).ravel(),
        uptime=RNG.exponential(size=60).cumsum(),
        arm=2 * Y,
        subject=WHO % 5,
    )
    samples = read_samples(steps, Request(series="take"))
    assert (samples.schema.names, list(samples.groups)) == (("m0", "rising"), list("01234" * 3))
    new = read_samples(steps[["take", "rising", "m0"]], Request(trained=samples.schema))
    np.testing.assert_array_equal(new.X, samples.X)

    cube = steps[["wall", "m0"]].to_numpy().reshape(15, 4, 2)
    np.savez(stream := io.BytesIO(), X=cube, y=Y[::4], subject=np.arange(15) % 5)
    samples = read(stream.getvalue())
    assert (samples.schema.names, samples.grouped_by) == (("channel 2",), "subject")
    np.testing.assert_array_equal(read(stream.getvalue(), trained=samples.schema).X, samples.X)


def test_arrays_and_libsvm_lose_row_numbers_and_label_copies(read):
    X = np.column_stack([np.arange(60), NOISE["m0"], Y])
    np.savez(arrays := io.BytesIO(), X=X, y=Y)
    datasets.dump_svmlight_file(X, Y, libsvm := io.BytesIO(), zero_based=False)
    for stream, name in ((arrays, "column 2"), (libsvm, "2")):
        samples = read(stream.getvalue())
        assert samples.schema.names == (name,)
        assert read(stream.getvalue(), trained=samples.schema).X.shape == (60, 1)
        assert len(read(stream.getvalue(), keep=name.replace("2", "1")).schema.names) == 2
