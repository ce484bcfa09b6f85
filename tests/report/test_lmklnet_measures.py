"""LMKL-Net's measures, and the choice of the runs that they rest on, on made-up records."""

from dataclasses import asdict
from itertools import product

import pytest

from reproduce.benchmarks.networks import ANCHORED, GATELESS, NET, NETWORKS, WIDE
from reproduce.report.differences import average_gap, lead, leads
from reproduce.report.evidence import nearest, sizes, where
from reproduce.report.measures import lmklnet
from reproduce.report.published import published
from reproduce.runs.records import Run, to_frame

LARGE = {"scale": "paper", "n_train": 7738}


def record(dataset, method, accuracy, **values):
    usual = {"Set": dataset, "n_train": 4000, "n_test": 400, "accuracy": accuracy}
    if method in NETWORKS:
        whole = values.get("scale") == "paper" and not values.get("setting") and method != ANCHORED
        usual["params"] = {"epochs": 200 if whole else 50}
    return asdict(Run("lmklnet_binary", dataset, method, copy="official")) | usual | values


def three_seeds(**sets):
    cells = [(name, *cell) for name, methods in sets.items() for cell in methods.items()]
    return to_frame(record(*cell, seed=seed) for cell in cells for seed in range(3))


def table_1(*more):
    """On both sets the network is 2 ± 0.1 points behind UNIFORM, at book scale."""
    records = [
        record(name, method, 94.9 + seed / 10 if method == NET else 97, seed=seed)
        for name, method, seed in product(("w7a", "phishing"), (NET, "UNIFORM"), range(3))
    ]
    records += [record("phishing", "UNIFORM", 97, seed=seed, **LARGE) for seed in range(3)]
    return to_frame([*records, *more])


def test_the_average_weighs_sets_equally_and_skips_incomplete_seeds():
    cells = [("a", 0, 91), ("b", 0, 87), ("a", 1, 99), ("c", 5, 10)]
    records = [record(name, NET, accuracy, seed=seed) for name, seed, accuracy in cells]
    records += [record(name, "UNIFORM", 90, seed=seed) for name, seed, _ in cells[:3]]
    gap = average_gap(to_frame(records), NET, "UNIFORM")
    assert (gap.mean, gap.n) == (-1, 1)


def test_without_larger_runs_a_lead_is_the_plain_average():
    plain = average_gap(where(table_1(), scale="book"), NET, "UNIFORM")
    assert asdict(lead(table_1(), NET, "UNIFORM").average) == pytest.approx(asdict(plain))


def test_one_large_run_moves_the_average_and_widens_its_interval():
    found = leads(table_1(record("phishing", NET, 98, **LARGE)), NET, ["UNIFORM"])["UNIFORM"]
    means = {name: gap.mean for name, gap in found.items()}
    assert means == pytest.approx({"phishing": 1, "w7a": -2, "Average": -0.5})
    # The variance is 0.01 (1/3 + 0.1) at book scale, and the one split of one of two sets adds
    # 0.01 (1 - 1/3) / 4. Student's t with 2 degrees of freedom is 4.3027.
    assert found["Average"].high + 0.5 == pytest.approx(4.3027 * 0.006**0.5, rel=1e-4)


def test_a_set_with_one_run_alone_borrows_the_others_variance():
    frame = table_1(record("phishing", NET, 98, **LARGE))
    frame = frame[(frame["dataset"] != "phishing") | (frame["scale"] == "paper")]
    average = lead(frame, NET, "UNIFORM").average
    # As above, but the variance at book scale is that of one set in two, and phishing adds 0.01.
    assert average.mean == pytest.approx(-0.5)
    variance = (0.01 * (1 / 3 + 0.1) + 0.01) / 4
    assert average.high - average.mean == pytest.approx(4.3027 * variance**0.5, rel=1e-4)


def test_a_second_split_of_one_set_does_not_cost_the_others_their_third():
    one, two = (
        table_1(*(record("aloi", m, 90, seed=s) for m in (NET, "UNIFORM") for s in range(n)))
        for n in (1, 2)
    )
    assert lead(two, NET, "UNIFORM").average == lead(one, NET, "UNIFORM").average


def test_networks_are_compared_at_the_same_epochs_and_a_gpu_adds_the_seeds_that_a_cpu_lacks():
    short = record("letter", NET, 97, setting="50 epochs", **LARGE)
    small = [record("letter", method, 90) for method in (NET, GATELESS)]
    frame = to_frame([short, record("letter", GATELESS, 98, **LARGE), *small])
    assert set(nearest(frame, NET, GATELESS)["scale"]) == {"book"}
    on_gpu = [record("letter", NET, 99, seed=seed, device="cuda", **LARGE) for seed in range(2)]
    runs = nearest(to_frame([short, record("letter", NET, 98, **LARGE), *on_gpu]), NET)
    assert list(runs["accuracy"]) == [98, 99]
    assert list(sizes(runs).loc["letter"]) == [7738, 200, 2]


@pytest.mark.parametrize(
    ("accuracy", "scale", "uniform", "expected"),
    [
        (98.1, "book", 60, "reproduced"),
        (80, "book", 97.5, "inconclusive"),
        (80, "paper", 60, "inconclusive"),
        (80, "paper", 97, "inconclusive"),
        (80, "paper", 97.5, "not reproduced"),
    ],
)
def test_a_shortfall_counts_only_with_a_control_at_the_papers_size(
    accuracy, scale, uniform, expected
):
    control = record("letter", "UNIFORM", uniform, scale="paper")
    frame = to_frame([record("letter", NET, accuracy, scale=scale), control])
    paper = where(published("LMKL-Net", 2), dataset="letter")
    assert lmklnet.accuracy(frame, paper).verdict == expected


def test_a_tables_accuracy_is_the_mean_of_each_sets_nearest_runs():
    frame = table_1(record("phishing", NET, 98, **LARGE))
    found = lmklnet.accuracies(frame, published("LMKL-Net", 1))
    assert (found.measured, found.verdict) == ("96.5%", "partly")
    assert found.basis.endswith("1 reproduced, 1 inconclusive")


def test_the_remarks_on_table_1():
    frame = three_seeds(
        w7a={NET: 98, "OBSCURE": 97, "UFO-MKL": 99, "Lp-MKL": 90},
        rcv1={NET: 96, "OBSCURE": 94, "UFO-MKL": 95, "Lp-MKL": 94},
    )
    for method, best in ((NET, True), ("Lp-MKL", False)):
        found = lmklnet.stands_out(frame, method, ["OBSCURE", "UFO-MKL"], best)
        assert found[:2] == ("on 1 of 2 sets", "reproduced")
    assert lmklnet.stands_out(frame, "OBSCURE", [NET], True).verdict == "not reproduced"


@pytest.mark.parametrize(("accuracy", "expected"), [(40, "reproduced"), (97, "not reproduced")])
def test_a_higher_accuracy_contradicts_a_published_failure(accuracy, expected):
    paper = where(published("LMKL-Net", 1), dataset="phishing")
    frame = three_seeds(phishing={"UNIFORM": accuracy})
    assert lmklnet.fails(frame, paper, "UNIFORM").verdict == expected


@pytest.mark.parametrize(
    ("rival", "expected"),
    [(90.5, ["partly", "reproduced", "met"]), (99, ["partly", "not reproduced", "missed"])],
)
def test_the_claims_on_a_lead(rival, expected):
    frame = three_seeds(a={NET: 90, WIDE: rival}, b={NET: 90, WIDE: 88})
    rules = lmklnet.always_beats, lmklnet.unbeaten, lmklnet.within_a_point
    assert [rule(frame, NET, WIDE).verdict for rule in rules] == expected


FLAT, CLIMBING = {"test_accuracy": [80] * 200}, {"test_accuracy": [80] * 50 + [85] * 150}


def test_convergence_is_judged_on_the_largest_curves_with_or_without_the_gate():
    records = [record(name, NET, 80, curves=FLAT) for name in ("w7a", "news20")]
    records.append(record("phishing", NET, 99, **LARGE))
    assert lmklnet.converges(to_frame(records))[:2] == ("on 2 of 2 sets", "reproduced")
    records.append(record("w7a", GATELESS, 85, curves=CLIMBING, **LARGE))
    found = lmklnet.converges(to_frame(records))
    assert found[:2] == ("on 1 of 2 sets", "partly")
    assert "up to 5.0 in all" in found.basis and "on 1 the network has no gate" in found.basis


def test_a_run_of_50_epochs_stands_for_the_curve_of_its_longer_twin():
    records = [
        record("letter", NET, 80, curves=FLAT),
        record("letter", NET, 94, setting="50 epochs", **LARGE),
        record("letter", NET, 99, seed=1, **LARGE),  # another split is no twin
    ]
    assert list(lmklnet.late_gains(to_frame(records))["gain"]) == [0]
    records.append(record("letter", NET, 97, **LARGE))
    assert list(lmklnet.late_gains(to_frame(records))["gain"]) == [3]


def overfitted(name, loss, accuracy):
    """The test loss goes from 0.5 to ``loss``, and the test accuracy from 96 to ``accuracy``."""
    curves = {"train_loss": [0] * 10, "train_accuracy": [100] * 10}
    curves |= {"test_loss": [0.5] * 5 + [loss] * 5, "test_accuracy": [96] * 5 + [accuracy] * 5}
    return record(name, NET, accuracy, curves=curves)


def test_overfitting_by_hand():
    frame = to_frame([overfitted("a", 0.75, 94.5)])
    assert list(lmklnet.overfitting(frame).loc["a"]) == [1.5, 1.5, 0.75, 5.5]
    assert lmklnet.loss_rises(frame, ["a"])[:2] == ("1.5", "reproduced")
    assert lmklnet.loss_rises(frame, []).verdict == "not reproduced"
    assert lmklnet.loses_little(frame)[:2] == ("1.5", "partly")


@pytest.mark.parametrize(("accuracy", "expected"), [(70, "reproduced"), (95, "not reproduced")])
def test_the_gaps_in_loss_and_accuracy_must_rank_alike(accuracy, expected):
    frame = to_frame([overfitted("a", 2, accuracy), overfitted("b", 0.5, 90)])
    assert lmklnet.gaps_rank_alike(frame).verdict == expected


def test_the_gates_weights_by_hand():
    flat, tilted, spread = [0.11] * 6 + [0.085] * 4, [0.05] * 6 + [0.175] * 4, [0.03] * 10
    gates = {"gate_mean": {"-1": flat, "1": tilted}, "gate_std": {"-1": spread, "1": spread}}
    frame = to_frame([record("news20", NET, 80, **gates)])
    assert lmklnet.weights_vary_little(frame)[:2] == ("30.0%", "partly")
    found = lmklnet.positives_prefer_wide(frame)
    assert found[:2] == ("70.0% for positives, 34.0% for negatives", "reproduced")


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (0.01, ("10% between sets, 1% between seeds", "reproduced")),
        (0.4, ("25% between sets, 40% between seeds", "not reproduced")),
    ],
)
def test_patterns_are_distinct_if_sets_differ_more_than_seeds(step, expected):
    records = []
    for (name, share), seed in product((("adult-8", 0.2), ("w7a", 0.3)), range(2)):
        weights = dict.fromkeys("ab", (share + seed * step, 1 - share - seed * step))
        records.append(record(name, NET, 90, seed=seed, gate_mean=weights))
    assert lmklnet.patterns_differ(to_frame(records))[:2] == expected


def test_a_tie_is_not_sooner_and_a_set_that_nobody_fits_is_no_comparison():
    curves = {NET: [50, 95, 99], "tie": [80, 90, 91], "never": [10, 20, 30]}
    records = [record("a", method, 90, train_accuracies=curves[method]) for method in curves]
    records += [record("b", method, 90, train_accuracies=[1, 2, 3]) for method in curves]
    found = lmklnet.fits_sooner(to_frame(records), NET, ["tie", "never"])
    assert found[:2] == ("in 1 of 2 comparisons", "partly")
