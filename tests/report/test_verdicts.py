import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reproduce.experiments import Results
from reproduce.experiments.lmmk_mts import BASELINE_ROWS
from reproduce.report import lmmk_mts, lmmk_speed, tables, verdicts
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


@pytest.mark.parametrize(
    ("lmmk", "kept", "expected"),
    [
        ([95, 96, 95], 20, ["reproduced", "reproduced", "reproduced", "not measured"]),
        ([92, 92, 91], 30, ["partly", "partly", "reproduced", "not reproduced"]),
        ([70, 72, 71], 60, ["not reproduced"] * 4),
    ],
)
def test_table_4_verdicts_follow_the_records(lmmk, kept, expected):
    """With only two of the baselines measured, beating them all can fail, but not hold."""
    rivals = records([83, 84, 83], "kNN-ave"), records([93, 94, 93], "SVM-ave")
    frame = pd.concat([records(lmmk, n_selected=kept), *rivals], ignore_index=True)
    page = Results("lmmk_mts", "book", frame, ["utkinect", "pems-sf"], ["LMMK", *BASELINE_ROWS])
    found = [claim.verdict for claim in lmmk_mts.claims(page)]
    assert found[:4] == expected and set(found[4:]) == {"not measured"}


def test_ranks_and_rounds_follow_the_records():
    """Four baselines keep fewer channels than LMMK, and the last of them, MKL-TR, is the best."""
    rivals = [
        records([70 + 3 * n] * 9, name, n_selected=23 - n) for n, name in enumerate(BASELINE_ROWS)
    ]
    ours = records([90, 91], objectives=[[8, 4], [5, 5]])
    frame = pd.concat([ours, *rivals], ignore_index=True)
    page = Results("lmmk_mts", "book", frame, ["utkinect"], ["LMMK", *BASELINE_ROWS])
    fewest, second, rounds = lmmk_mts.claims(page)[-3:]
    assert (fewest.measured, fewest.verdict) == ("place 6 of 9 on UTKinect", "not reproduced")
    assert second.verdict == "reproduced"
    assert (rounds.measured, rounds.verdict) == ("in 1 of 2 runs, by 25% on average", "partly")


@pytest.mark.parametrize(("power", "verdict"), [(2, "reproduced"), (3, "not reproduced")])
def test_growth_verdict_follows_the_slope(power, verdict):
    sizes = np.array([10.0, 30, 100])
    frame = records([0, 0, 0], setting="samples 1", n_train=sizes, seconds=sizes**power)
    claim, cost = lmmk_speed.claims(Results("lmmk_speed", "book", frame, [], []))
    assert (claim.verdict, cost.verdict) == (verdict, "not measured")
    assert f"N^{power}.00" in claim.measured


@pytest.mark.parametrize(
    ("seconds", "verdict"),
    [((0.1, 4), "reproduced"), ((0.1, 5), "partly"), ((30, 50), "not reproduced")],
)
def test_a_fit_is_judged_against_its_kernels_on_each_set(seconds, verdict):
    timings = {"setting": "series", "seconds": seconds, "kernel_seconds": 2}
    frame = records([0, 0], lmmk_speed.BOTH, **timings).assign(dataset=["auslan", "utkinect"])
    _, claim = lmmk_speed.claims(Results("lmmk_speed", "book", frame, [], []))
    assert claim.verdict == verdict
    assert f"{seconds[0] / 2:g} on AUSLAN; {seconds[1] / 2:g} on UTKinect" in claim.measured


def test_sources_and_copies_never_share_a_cell_and_a_run_counts_once_on_any_device():
    kinds = [{}, {"copy": "official"}, {"source": "rerun"}]
    parts = [records([n, n], **kind) for n, kind in enumerate(kinds)]
    frame = pd.concat([records([7, 8, 9], device="cuda"), *parts], ignore_index=True)
    assert {part.label: sorted(part.frame["accuracy"]) for part in tables.series(frame)} == {
        "Measured": [0, 0, 9],
        "Measured (official)": [1, 1],
        "Book, on your seeds": [0, 0],
        "Your rerun": [2, 2],
    }


def test_cells_stay_text():
    page = tables.table(["<b>"], [["<script>x</script>"]], "a & b")
    assert "<script>" not in page
    assert "&lt;b&gt;" in page
    assert "a &amp; b" in page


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
