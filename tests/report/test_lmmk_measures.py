"""The claims of the pages on LMMK and its image kernels, judged on made-up records."""

import base64

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from reproduce.benchmarks.images import DESCRIPTORS_OF
from reproduce.experiments.lmmk_hyperparameters import SWEEPS
from reproduce.experiments.lmmk_local import BASELINE_ROWS
from reproduce.report import claims
from reproduce.report.differences import gap
from reproduce.report.evidence import where
from reproduce.report.measures import lmmk
from reproduce.report.published import published
from reproduce.report.verdicts import INCONCLUSIVE, MET, MISSED, NOT_REPRODUCED, PARTLY, REPRODUCED

COMMON = {"experiment": "", "dataset": "", "Set": "", "copy": "official", "scale": "book"}
COMMON |= {"method": "LMMK", "setting": "", "n_train": 10_000, "n_test": 10_000}


def records(cells, **fields):
    """Three equal runs of each of these cells."""
    cells = pd.DataFrame(cells)
    cells = cells.assign(**{name: x for name, x in COMMON.items() if name not in cells} | fields)
    return cells.merge(pd.DataFrame({"seed": range(3)}), "cross")


@pytest.fixture
def verdicts_on(monkeypatch):
    def judge(page, frame):
        monkeypatch.setattr(claims, "committed", lambda *_: frame)
        (group,) = (each for each in claims.groups() if each.get("page") == page)
        return [claims._judge(entry).verdict for entry in claims._entries(group)]

    return judge


def test_table_1_reproduces_its_own_claims(verdicts_on):
    assert verdicts_on("lmmk_caltech101", records(published("LMMK", 1))) == [REPRODUCED] * 6 + [MET]


def test_a_weak_lmmk_fails_and_an_attempt_cannot_rescue_it(verdicts_on):
    frame = records(published("LMMK", 1))
    attempt = where(frame, method="LMMK").assign(method="LMMK+SVM", accuracy=99)
    frame["accuracy"] -= frame["method"].map({"LMMK": 15, "SVM-ave": 8}).fillna(0)
    found = verdicts_on("lmmk_caltech101", pd.concat([frame, attempt]))
    assert found == [*[NOT_REPRODUCED] * 3, REPRODUCED, *[NOT_REPRODUCED] * 2, MISSED]


def test_the_sizes_won_are_counted_against_the_papers_baselines_alone():
    """The paper's leads are -2.2, -1.2, +0.4, +2.1, +2.1 and +4.0. Three exceed one point."""
    paper = published("LMMK", 1)
    frame = records(paper)
    frame["accuracy"] -= 1.0 * (frame["method"] == "LMMK")
    attempt = where(frame, method="LMMK").assign(method="LMMK+SVM", accuracy=99)
    found = lmmk.best_at_most_sizes(pd.concat([frame, attempt]), paper)
    assert (found.measured, found.verdict, found.published) == ("3 of 6", PARTLY, "4 of 6")


@pytest.mark.parametrize(
    ("best", "knn", "verdict"),
    [(2, 2, NOT_REPRODUCED), (2.1, 2, INCONCLUSIVE), (0, 2.1, INCONCLUSIVE)],
)
def test_a_shortfall_counts_only_if_both_controls_hold(best, knn, verdict, verdicts_on):
    frame = records(published("LMMK", 3))
    frame["accuracy"] -= frame["method"].map({"LMMK": 20, "kNN-ave": knn}).fillna(best)
    assert verdicts_on("lmmk_flowers17", frame)[0] == verdict


@pytest.mark.parametrize(("copy", "verdict"), [("official", REPRODUCED), ("reduced", INCONCLUSIVE)])
def test_other_data_confirm_a_lead_but_no_accuracy(copy, verdict, verdicts_on):
    found = verdicts_on("lmmk_voc", records(published("LMMK", 3), copy=copy))
    assert found == [verdict, *[REPRODUCED] * 3]


def test_on_one_split_the_interval_is_over_the_test_images():
    hits = np.random.default_rng(0).random((2, 100)) < [[0.6], [0.5]]
    packed = (base64.b64encode(np.packbits(right)).decode() for right in hits)
    found = gap(*(records({"hits": [each]}, n_test=100) for each in packed))
    expected = stats.ttest_rel(*100.0 * hits).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_table_2_as_published_and_reversed(verdicts_on):
    paper = published("LMMK", 2)
    assert tuple(paper["descriptor"]) == DESCRIPTORS_OF["caltech101"]
    alone = records(paper.rename(columns={"descriptor": "setting"}), method="kNN")

    def judged(weights):
        runs = records({"weights": [list(7 * weights)]})
        return verdicts_on("lmmk_descriptor_weights", pd.concat([alone, runs]))

    assert judged(paper["weight"]) == [REPRODUCED] * 5
    assert judged(paper["weight"] == 0) == [PARTLY, *[NOT_REPRODUCED] * 4]


def sweeps(accuracies, kept=()):
    """Every point has 60% and 5 kernels, but for those given."""
    points = [f"{name}={value}" for name, values in SWEEPS.items() for value in values]
    return records(
        {"setting": name, "accuracy": accuracies.get(name, 60), "n_selected": 5 - (name in kept)}
        for name in ("tuned", *points)
    )


@pytest.mark.parametrize(("gain", "verdict"), [(5, REPRODUCED), (1, PARTLY), (0, NOT_REPRODUCED)])
def test_the_gain_from_lambda_is_the_tuned_one_not_the_sweeps_best(gain, verdict):
    paper = where(published("LMMK", 0), dataset="flowers17")
    found = lmmk.penalty_gains(sweeps({"tuned": 60 + gain, "lam_ratio=0.1": 69}), paper)
    assert (found.verdict, found.published) == (verdict, "+5.1")


@pytest.mark.parametrize(
    ("point", "verdict"),
    [("lam=14", REPRODUCED), ("lam_ratio=0.9", PARTLY), ("lam_ratio=1", NOT_REPRODUCED)],
)
def test_a_penalty_must_act_in_the_papers_range_and_lam_max_counts_for_nothing(point, verdict):
    frame = sweeps({point: 57}, kept=[point])
    assert lmmk.penalty_harms(frame).verdict == lmmk.penalty_drops_kernels(frame).verdict == verdict


@pytest.mark.parametrize(
    ("best", "measured", "verdict"),
    [(62, "μ = 0.6 is best", REPRODUCED), (66, "-3.0", PARTLY), (69, "-6.0", NOT_REPRODUCED)],
)
def test_an_advised_range_is_set_against_the_whole_sweep(best, measured, verdict):
    found = lmmk.good_range(sweeps({"mu=0.6": 63, "mu=1": best}), "mu", "μ", 0.5, 0.6)
    assert found.measured.startswith(measured) and found.verdict == verdict


def test_each_large_k_is_set_against_the_best_small_one():
    found = lmmk.many_neighbours_harm(sweeps({"n_neighbors=3": 64, "n_neighbors=10": 62}), 10)
    assert found[:2] == ("-4.0 to -2.0", REPRODUCED)


@pytest.mark.parametrize(("knn", "verdict"), [(60, REPRODUCED), (99, NOT_REPRODUCED)])
def test_on_xor_the_best_baseline_decides_and_the_forest_is_none(knn, verdict, verdicts_on):
    means = dict.fromkeys(BASELINE_ROWS, 50) | {"LMMK": 90, "kNN-ave": knn, "Random forest": 100}
    frame = records({"method": [*means], "accuracy": [*means.values()]}, setting="noise=58")
    assert verdicts_on("lmmk_local", frame)[1] == verdict


@pytest.mark.parametrize(("power", "verdict"), [(2, REPRODUCED), (3, NOT_REPRODUCED)])
def test_growth_is_the_slope_in_the_samples(power, verdict):
    sizes = np.array([10.0, 30, 100, 600])
    settings = ["samples 10", "samples 30", "samples 100", "kernels 600"]
    frame = records({"setting": settings, "n_train": sizes, "seconds": [*sizes[:3] ** power, 1]})
    assert lmmk.quadratic_time(frame)[:2] == (f"N^{power}.00", verdict)


@pytest.mark.parametrize(
    ("seconds", "verdict"), [(4, REPRODUCED), (5, PARTLY), (30, NOT_REPRODUCED)]
)
def test_a_fit_is_judged_against_its_kernels(seconds, verdict):
    found = lmmk.fit_over_kernels(records({"seconds": [seconds]}, kernel_seconds=2))
    assert found[:2] == (f"{seconds / 2:g}", verdict)


def test_extraction_adds_the_times_and_takes_the_peak():
    frame = pd.DataFrame({"cpu_seconds": [3000, 1200], "peak_memory_mb": [1500, 900]})
    assert lmmk.extraction_time(frame, 1)[:2] == ("70 minutes of one core", MISSED)
    assert lmmk.extraction_memory(frame, 2)[:2] == ("1.5 GB", MET)


@pytest.mark.parametrize(
    ("net", "uniform", "verdict"),
    [(60, 74, NOT_REPRODUCED), (60, 70, INCONCLUSIVE), (76, 74, INCONCLUSIVE)],
)
def test_our_kernels_refute_the_network_if_uniform_holds_and_never_confirm(net, uniform, verdict):
    frame = records({"method": ["LMKL-Net", "UNIFORM"], "accuracy": [net, uniform]})
    paper = where(published("LMKL-Net", 0), dataset="caltech101")
    assert lmmk.accuracy_on_our_kernels(frame, paper).verdict == verdict
