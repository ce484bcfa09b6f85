import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reproduce.report import verdicts
from reproduce.report.published import published


def records(accuracies, method="LMMK", **fields):
    common = {"dataset": "utkinect", "copy": "mirror", "scale": "book", "device": "cpu"}
    common |= {"source": "book", "n_train": 100, "n_test": 50, "n_selected": 20, "method": method}
    return pd.DataFrame(common | fields | {"seed": range(len(accuracies)), "accuracy": accuracies})


def test_paired_interval_by_hand():
    """Differences 1, 2, 3 have variance 1, and t(2) = 4.3027; the fourth split is not shared."""
    found = verdicts.paired_difference(records([91, 82, 73, 0]), records([90, 80, 70]))
    assert (found.mean, found.n) == (2, 3)
    assert found.high - 2 == pytest.approx(4.302653 * np.sqrt(1 / 3 + 50 / 100))
    assert verdicts.beats(found) == "partly"
    assert verdicts.beats(verdicts.paired_difference(records([99]), records([1]))) == "partly"
    assert verdicts.paired_difference(records([1]), records([1], copy="official")) is None


def test_equal_differences_still_have_an_interval():
    """One of 50 test samples is 2 points, and rounding to such steps has a variance of 4/12."""
    found = verdicts.paired_difference(records([92, 82]), records([90, 80]))
    assert found.high - 2 == pytest.approx(12.706205 * np.sqrt(4 / 12 * (1 / 2 + 50 / 100)))


@given(st.lists(st.integers(0, 2), min_size=1), st.sampled_from(["source", "device", "scale"]))
def test_a_split_counts_once(repeated, field):
    a, b = records([91, 72, 83]), records([90, 80, 70])
    other = {field: {"source": "rerun", "device": "cuda", "scale": "paper"}[field]}
    both = (pd.concat([each.iloc[repeated].assign(**other), each]) for each in (a, b))
    assert verdicts.paired_difference(*both) == verdicts.paired_difference(a, b)


def test_a_committed_record_goes_before_its_rerun_and_a_new_split_is_added():
    a = pd.concat([records([0, 0, 96], source="rerun"), records([91, 92])])
    found = verdicts.paired_difference(a, records([90, 90, 90]))
    assert (found.mean, found.n) == (3, 3)


@pytest.mark.parametrize(
    ("mean", "low", "high", "published", "alone", "verdict"),
    [
        (-1.5, -5.0, 2.0, 1.07, "not reproduced", "inconclusive"),
        (-1.5, -5.0, 1.0, 1.07, "not reproduced", "not reproduced"),
        (0.1, -0.7, 0.9, 1.0, "partly", "not reproduced"),
        (7.3, -4.8, 19.3, 11.9, "partly", "inconclusive"),
        (9.0, -np.inf, np.inf, 1.0, "partly", "inconclusive"),
        (1.5, 0.2, 2.8, 14.2, "reproduced", "partly"),
        (7.1, 6.0, 8.2, 14.2, "reproduced", "reproduced"),
        (4.0, 0.1, 9.0, 8.5, "reproduced", "reproduced"),
    ],
)
def test_a_gain_is_judged_against_the_published_one(mean, low, high, published, alone, verdict):
    gain = verdicts.Difference(mean, low, high, 3)
    assert (verdicts.beats(gain), verdicts.beats(gain, published)) == (alone, verdict)


@pytest.mark.parametrize(
    ("mean", "half", "level", "no_better", "keeps_up"),
    [
        (-0.5, 0.5, "reproduced", "reproduced", "reproduced"),
        (-0.5, 9, "inconclusive", "inconclusive", "inconclusive"),
        (1.6, 12.2, "inconclusive", "inconclusive", "inconclusive"),
        (0, np.inf, "inconclusive", "inconclusive", "inconclusive"),
        (-0.9, 0.6, "partly", "reproduced", "reproduced"),
        (-1.5, 1, "partly", "reproduced", "partly"),
        (0.9, 0.6, "partly", "partly", "reproduced"),
        (-6, 1, "not reproduced", "reproduced", "not reproduced"),
        (6, 1, "not reproduced", "not reproduced", "reproduced"),
    ],
)
def test_no_difference_takes_an_interval_that_excludes_one(mean, half, level, no_better, keeps_up):
    difference = verdicts.Difference(mean, mean - half, mean + half, 3)
    assert verdicts.level(difference) == level
    assert verdicts.level(difference, either_way=False) == no_better
    assert verdicts.keeps_up(difference, 0) == keeps_up


@pytest.mark.parametrize(
    ("measured", "spread", "verdict"),
    [
        (96.8, 0.25, "partly"),
        (97.6, np.nan, "reproduced"),
        (97.5, np.nan, "partly"),
        (97.5, 0.25, "reproduced"),
        (95.9, 9, "partly"),
    ],
)
def test_near_100_percent_an_accuracy_is_judged_by_its_errors(measured, spread, verdict):
    """The published 98% has 2 errors in 100, and a fifth more are 2.4."""
    assert verdicts.reaches(measured, 98, spread) == verdict


def test_rules():
    found = [verdicts.reaches(value, 90) for value in (99, 88, 87.9, 84.9, np.nan)]
    assert found == ["reproduced", "reproduced", "partly", "not reproduced", "not measured"]
    assert verdicts.overall(["reproduced", "not measured"]) == "reproduced"
    assert verdicts.overall(["reproduced", "not reproduced"]) == "partly"
    assert verdicts.overall(["reproduced", "inconclusive"]) == "partly"
    assert verdicts.overall(["not reproduced", "inconclusive"]) == "inconclusive"
    assert verdicts.against_all(["not measured", "not reproduced"]) == "not reproduced"
    assert verdicts.against_all(["reproduced", "partly", "inconclusive"]) == "inconclusive"


def test_published_tables_give_the_papers_own_summaries():
    """The averages printed under LMKL-Net's tables, and the margins that LMMK's text quotes."""
    for number, averages in (
        (1, {"UNIFORM": 84.12, "SPG-GMKL": 92.42, "LMKL": 86.21, "LMKL-Net": 94.70}),
        (2, {"UNIFORM": 84.96, "OBSCURE": 84.92, "LMKL-Net": 86.03}),
    ):
        means = published("lmklnet", number).groupby("method")["accuracy"].mean()
        assert means[list(averages)].to_dict() == pytest.approx(averages, abs=0.006)
    for number, cells, margin in (
        (4, "dataset == 'utkinect'", 4.2),
        (3, "dataset == 'flowers17'", 4.3),
        (1, "setting == 'n_per_class=30'", 4.0),
    ):
        best = published("lmmk", number).query(cells).nlargest(2, "accuracy")
        assert best["method"].iloc[0] == "LMMK"
        assert -best["accuracy"].diff().iloc[1] == pytest.approx(margin)
