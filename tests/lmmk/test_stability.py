import numpy as np
import pandas as pd
import pytest

from reproduce import LMMK, LMMKSelector, lmmk_stability
from reproduce.benchmarks.planted import planted_series, planted_stack
from reproduce.kernels import AlignmentKernels, FeatureKernels
from reproduce.lmmk import Stability, stability


def test_planted_channels_are_stable_and_noise_is_not():
    X, y = planted_series(80, 12, [1, 1, 1])
    found = lmmk_stability(AlignmentKernels().fit_transform(X), y, n_resamples=12, n_jobs=2)
    assert found.stable().tolist() == [0, 1, 2]


def test_with_two_groups_the_resamples_are_plain_fits_to_each():
    Ks, y = planted_stack(60, 8, 3)
    groups = np.repeat(["left", "right"], 30)
    found = lmmk_stability(Ks, y, groups=groups, n_resamples=2, lam_ratio=0.2, max_kernels=3)
    for rows in (slice(30), slice(30, 60)):
        half = Ks[rows, rows], y[rows]
        model = LMMK(lam=0.2 * LMMK().fit(*half).lam_max_, max_kernels=3).fit(*half)
        assert any(np.allclose(weights, model.weights_) for weights in found.weights)


@pytest.mark.parametrize(("n_groups", "n_halves"), [(2, 2), (3, 6), (4, 6), (6, 20), (8, 40)])
def test_no_half_of_the_groups_is_used_twice(n_groups, n_halves):
    Ks, y = planted_stack(96, 4, 2)
    groups = np.random.default_rng(0).permutation(96) % n_groups + 0.5
    assert len(lmmk_stability(Ks, y, groups=groups).weights) == n_halves
    groups[7] = np.nan
    with pytest.raises(ValueError, match="groups has no value at row 7"):
        lmmk_stability(Ks, y, groups=groups)


def test_halves_are_stratified_complementary_and_seeded():
    y = np.repeat([0, 1], [30, 10])
    draws = stability.random_halves(y, None, None, np.random.RandomState(0))
    first, second, third = next(draws), next(draws), next(draws)
    assert sorted([*first, *second]) == list(range(40))
    assert np.bincount(y[first]).tolist() == [15, 5]
    assert set(third) not in (set(first), set(second))
    assert len(next(stability.random_halves(y, None, 8, np.random.RandomState(0)))) == 8
    stack = planted_stack(30, 4, 2)
    runs = [lmmk_stability(*stack, n_resamples=3, n_jobs=n_jobs).weights for n_jobs in (1, 2)]
    np.testing.assert_array_equal(*runs)


@pytest.mark.parametrize("jitter", [0, 0.1])
def test_the_estimators_keep_related_rows_together_unless_told_otherwise(jitter, monkeypatch):
    rng, source = np.random.default_rng(0), np.arange(160) // 4
    X, y = rng.normal(size=(40, 5))[source] + jitter * rng.normal(size=(160, 5)), source % 2
    selector = LMMKSelector().fit(X, y, groups=np.arange(160))
    flattering = selector.cv_results_["mean_test_score"].max()
    assert selector.fit(X, y).cv_results_["mean_test_score"].max() < 0.7 < flattering

    used, draw = [], stability.random_halves
    monkeypatch.setattr(stability, "random_halves", lambda *a: used.append(a[1]) or draw(*a))
    selector.stability(X, y, n_resamples=2)
    lmmk_stability(FeatureKernels().fit_transform(X), y, n_resamples=2)
    assert [len(set(groups)) for groups in used] == [5 if jitter else 40] * 2


def test_a_shuffled_frame_shows_its_subjects_or_its_clock(monkeypatch):
    rng, who = np.random.default_rng(0), np.arange(120) // 6
    used, draw = [], stability.random_halves
    monkeypatch.setattr(stability, "random_halves", lambda *a: used.append(a[1]) or draw(*a))
    frame = pd.DataFrame(rng.normal(size=(120, 3)).cumsum(axis=0), columns=list("abc"))
    order = rng.permutation(120)
    for extra in ({"patient": [f"P{each}" for each in who]}, {"time": np.arange(120) / 8}):
        X, y = frame.assign(**extra).iloc[order], who[order] % 2
        selector = LMMKSelector().fit(X, y)
        assert (selector.left_out_.tolist(), selector.weights_[3]) == ([3], 0)
        selector.stability(X, y, n_resamples=2)
    assert len(set(used[0])) == 20 and len(set(used[1])) <= 5
    assert not len(
        LMMKSelector(1, keep="patient").fit(frame.assign(patient=who), who % 2).left_out_
    )


def test_frequencies_and_the_bound_by_hand():
    found = Stability(np.array([[1, 2, 0, 0], [3, 0, 1, 0], [1, 1, 0, 0], [2, 5, 0, 0.0]]))
    assert found.frequencies.tolist() == [1, 0.75, 0.25, 0]
    assert (found.stable().tolist(), found.stable(0.9).tolist()) == ([0, 1], [0])
    assert found.false_selection_bound() == 2**2 / (0.5 * 4)


def test_bad_input_names_the_cause():
    Ks, y = planted_stack(20, 2, 2)
    for name, value in {"n_resamples": 0, "lam_ratio": 1, "max_samples": 2, "mu": 0}.items():
        with pytest.raises(ValueError, match=f"{name} must"):
            lmmk_stability(Ks, y, **{name: value})
    for groups in (y, np.zeros(20)):
        with pytest.raises(ValueError, match="too few groups"):
            lmmk_stability(Ks, y, groups=groups)
    with pytest.raises(ValueError, match="inconsistent numbers"):
        lmmk_stability(Ks, y, groups=y[:5])
