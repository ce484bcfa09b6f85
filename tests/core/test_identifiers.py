import numpy as np
import pytest
from sklearn import datasets

from reproduce.core.identifiers import CLOCK, IDENTIFIER, bookkeeping_columns

RNG = np.random.default_rng(0)
N = 120
NOISE = RNG.normal(size=(N, 3))
RECORDS = np.sort(RNG.choice(900_000, N, replace=False)) + 1_000_000
APART = np.where(np.arange(N) < N / 2, 30_000, 70_000) + RNG.choice(9000, N, replace=False)


def verdict(values, name="v", place=0):
    names = ["a", "b", "c"]
    names.insert(place, name)
    found = bookkeeping_columns(np.insert(NOISE, place, values, axis=1), names)
    assert set(found) <= {place}
    return found.get(place)


@pytest.mark.parametrize(
    ("values", "name", "place", "expected"),
    [
        (np.arange(N), "v", 2, IDENTIFIER),
        (RNG.permutation(2 * N)[:N], "v", 2, IDENTIFIER),
        (RECORDS, "v", 2, IDENTIFIER),
        (RNG.permutation(RECORDS), "v", 0, IDENTIFIER),
        (RNG.permutation(APART), "MRN", 2, IDENTIFIER),
        (np.arange(N) // 4, "patient_id", 1, IDENTIFIER),
        ((np.arange(N) / 128).round(4), "v", 1, CLOCK),
        (RNG.permutation(N) / 50, "time (s)", 1, CLOCK),
        (RNG.exponential(size=N).cumsum(), "Time", 1, CLOCK),
        (np.arange(N) % 30 / 10, "t", 1, CLOCK),
        (1.7e9 + 1e6 * RNG.random(N), "v", 1, CLOCK),
        (APART, "income", 0, None),
        (np.sort(APART), "income", 0, None),
        (np.sort(RNG.lognormal(11, 0.5, N).round()), "income", 0, None),
        (np.sort(RNG.random(N)), "reaction_time", 0, None),
        (RNG.gamma(3, size=N), "time", 0, None),
        (1e200 * RNG.normal(size=N), "v", 0, None),
        (np.arange(N) % 10, "dose", 0, None),
    ],
)
def test_numbering_and_clocks_are_told_from_measurements(values, name, place, expected):
    assert verdict(values, name, place) == expected


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_no_real_measurement_is_lost_whichever_sorts_the_rows(name):
    data = getattr(datasets, f"load_{name}")()
    for key in (data.target, *data.data.T[:13]):
        rows = np.argsort(key, kind="stable")
        assert not bookkeeping_columns(data.data[rows], data.feature_names)


def test_a_table_of_ranks_stays_whole():
    assert not bookkeeping_columns(NOISE.argsort(axis=0).argsort(axis=0))
