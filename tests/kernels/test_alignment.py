import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from reproduce import LMMK
from reproduce.core.files import cache_folder
from reproduce.experiments.lmmk_speed import log_space_alignment, tslearn_alignment
from reproduce.kernels import AlignmentKernels, alignment, global_alignment, recursion

X3, Y4 = [[[1.0, 2, 3]]], [[[1.0, 2, 2, 3]]]


def ragged(seed, n=5, channels=2, longest=14):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(channels, rng.integers(1, longest + 1))) for _ in range(n)]


def test_known_values():
    assert global_alignment(X3, Y4, 2).item() == pytest.approx(0.8393369079, abs=1e-10)
    # The lengths differ by one, so a band of order 1 widens to order 2.
    assert global_alignment(X3, Y4, 2, band=1).item() == pytest.approx(0.2609852773, abs=1e-10)


@pytest.mark.parametrize(
    ("length", "expected"),
    [(1, 0), (5, np.log(321)), (405, 708.5914349286), (1000, 1756.9735066131)],
)
def test_constant_series_count_their_alignments(length, expected):
    """With every local kernel 1, GA is a Delannoy number, which overflows from length 406."""
    series, zero = (np.zeros((length, 1)), np.array([0, length])), np.zeros(1, dtype=np.int64)
    found = recursion.log_alignments(*series, *series, zero, zero, zero, np.zeros(1, dtype=bool))
    assert found.item() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("channels", [1, 22, 70])
def test_equal_to_tslearn(channels):
    rng = np.random.default_rng(channels)
    A, B = rng.normal(size=(3, channels, 25)), rng.normal(size=(2, channels, 20))
    np.testing.assert_allclose(global_alignment(A, B, 3), tslearn_alignment(A, B, 3), rtol=1e-10)


@given(
    seed=st.integers(0, 2**31),
    band=st.sampled_from([0, 1, 3, 50]),
    sigma=st.sampled_from([0.04, 0.3, 1, 10]),
)
def test_unequal_lengths_and_bands_equal_the_log_space_reference(seed, band, sigma):
    A, B = ragged(seed, 4), ragged(seed + 1, 3)
    first, second = alignment._pack(A), alignment._pack(B)
    found = alignment._log_kernel(first, second, np.full(2, sigma), band)
    for i, j, m in np.ndindex(found.shape):
        expected = log_space_alignment(A[i][m], B[j][m], sigma, band)
        assert expected <= 1e-12
        assert found[i, j, m] == pytest.approx(expected, rel=1e-10, abs=1e-10)


@pytest.mark.parametrize(("sigma", "band", "below"), [(55, 0, 0), (55, 300, 0), (0.5, 0, -700)])
def test_length_3000(sigma, band, below):
    """The last case underflows, and so takes the path through logarithms."""
    x, y = np.random.default_rng(0).normal(size=(2, 1, 3000)).cumsum(axis=-1) / 30
    packed = alignment._pack([x]), alignment._pack([y[:, 100:]])
    found = alignment._log_kernel(*packed, np.array([sigma]), band).item()
    assert found < below
    assert found == pytest.approx(log_space_alignment(x[0], y[0, 100:], sigma, band), abs=1e-8)


@pytest.mark.parametrize("band", [None, 3])
def test_threads_tiles_and_symmetry_change_nothing(band, monkeypatch):
    A = ragged(0, n=65)
    expected = global_alignment(A, list(A), [1, 2], band)
    monkeypatch.setattr(alignment, "_CELLS_PER_TASK", 1)
    found = global_alignment(A, A, [1, 2], band, n_jobs=2)
    np.testing.assert_allclose(found, expected, rtol=1e-11)
    assert (np.einsum("iim->im", found) == 1).all()


def test_builder_is_eq_11_on_standardised_channels():
    train, test = np.random.default_rng(0).normal(size=(2, 6, 3, 9)) * [[1], [100], [1e-3]]
    builder = AlignmentKernels()
    Ks = builder.fit_transform(train)
    sigma = 3 * train.std(axis=(0, 2))
    squared = -np.log(global_alignment(train, train, sigma))
    delta = squared.sum(axis=(0, 1)) / 30
    np.testing.assert_allclose(Ks, np.exp(-squared / delta))
    expected = global_alignment(test, train, sigma) ** (1 / delta)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(builder)).transform(test), expected)
    assert builder.get_feature_names_out(list("xyz")).tolist() == ["x", "y", "z"]


def test_resampling_makes_a_slow_ramp_equal_a_fast_one():
    ramps = [np.linspace(0, 1, n)[None] for n in (4, 31)] + [np.zeros((1, 1))]
    Ks = AlignmentKernels(length=10).fit_transform(ramps)
    assert Ks[0, 1, 0] == 1
    assert Ks[0, 2, 0] < 0.5


def test_constant_and_duplicated_channels():
    X = [np.vstack([one, one, np.full_like(one, 0.1)]) for one in ragged(1, 8, 1)]
    builder = AlignmentKernels()
    Ks = builder.fit_transform(X)
    np.testing.assert_allclose(Ks[:, :, 0], Ks[:, :, 1], rtol=1e-12)
    assert (Ks[:, :, 2] == 1).all()
    assert (builder.transform(ragged(2, 2, 3))[:, :, 2] == 1).all()


def test_pipeline_finds_the_planted_channel():
    X, y = ragged(3, 30, 4, 20), np.arange(30) % 2
    for series, label in zip(X, y, strict=True):
        series[2] += 4 * label
    model = make_pipeline(AlignmentKernels(length=10), LMMK())
    assert cross_val_score(model, X, y, cv=2).min() == 1
    assert model.fit(X, y)[-1].weights_.argmax() == 2


@pytest.fixture
def computations(monkeypatch):
    calls, compute = [], recursion.log_alignments
    monkeypatch.setattr(alignment, "_CELLS_WORTH_CACHING", 0)
    monkeypatch.setattr(recursion, "log_alignments", lambda *a: calls.append(1) or compute(*a))
    return calls


def test_cache_is_keyed_by_the_inputs(computations):
    X = ragged(0)
    expected = AlignmentKernels().fit_transform(X)
    computations.clear()
    np.testing.assert_array_equal(AlignmentKernels(n_jobs=2).fit_transform(X), expected)
    assert not computations
    for builder, series in [
        (AlignmentKernels(band=2), X),
        (AlignmentKernels(sigma=1), X),
        (AlignmentKernels(cache=False), X),
        (AlignmentKernels(), [X[0] + 1e-9, *X[1:]]),
    ]:
        computations.clear()
        builder.fit(series)
        assert computations


def test_a_damaged_or_impossible_cache_is_done_without(computations, monkeypatch):
    X = ragged(0)
    expected = AlignmentKernels().fit_transform(X)
    (entry,) = cache_folder().rglob("*.npz")
    entry.write_bytes(entry.read_bytes()[:200])
    np.testing.assert_array_equal(AlignmentKernels().fit_transform(X), expected)
    monkeypatch.setenv("REPRODUCE_CACHE", str(entry))
    np.testing.assert_array_equal(AlignmentKernels().fit_transform(X), expected)


def test_bad_input_names_the_cause():
    X = np.zeros((3, 2, 5))
    holed = X.copy()
    holed[2, 1, 4] = np.nan
    for arguments, message in [
        ((holed, X, 1), "Series 2 of A contains NaN at channel 1, step 4"),
        ((X, X[:, :1], 1), r"shape \(2, time\); series 0 of B has shape \(1, 5\)"),
        ((X[0], X, 1), r"shape \(channels, time\); series 0 of A has shape \(5,\)"),
        ((X, X[:, :, :0], 1), r"shape \(2, 0\)"),
        (([], X, 1), "no series"),
        ((X, X, 0), "sigma must"),
        ((X, X, [1, 2, 3]), "sigma must"),
        ((X, X, 1, -1), "band must"),
    ]:
        with pytest.raises(ValueError, match=message):
            global_alignment(*arguments)
    with pytest.raises(ValueError, match=r"shape \(2, time\)"):
        AlignmentKernels().fit(X).transform(X[:, :1])
