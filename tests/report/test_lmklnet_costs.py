"""The measures of LMKL-Net's time and memory, on made-up records."""

from dataclasses import asdict

import pytest

from reproduce.benchmarks.networks import HIDDEN, NET, SEPARATE
from reproduce.experiments.lmklnet_timing import ALOI
from reproduce.report.evidence import where
from reproduce.report.measures import lmklnet_costs as costs
from reproduce.runs.records import Run, to_frame

CURVE = [60, 75, 86] + [90] * 47


def record(method, epoch, curve=(90,), **values):
    usual = {
        "n_train": 20_000,
        "n_classes": 1000,
        "epochs": len(curve),
        "accuracy": curve[-1],
        "epoch_seconds": epoch,
        "curve_seconds": [epoch * (1 + index) for index in range(len(curve))],
        "curve_accuracy": curve,
        "hardware": "A",
    }
    return asdict(Run("lmklnet_timing", "aloi", method, ALOI.setting)) | usual | values


def on_aloi(gpu_epoch=0.25):
    """The common accuracy is 0.98 × 90: four epochs of the network, and two of OBSCURE."""
    return [
        record("OBSCURE", 5.0, [80, 89] + [95] * 48, memory=16_000),
        record(NET, 200.0, CURVE, memory=800),
        record(NET, gpu_epoch, CURVE, device="cuda", memory=1),
    ]


@pytest.mark.parametrize(
    ("epoch", "expected"),
    [
        (0.025, ("0.010 times", "reproduced")),
        (0.25, ("0.10 times", "partly")),
        (5, ("2.0 times", "not reproduced")),
    ],
)
def test_the_time_is_that_to_a_common_accuracy(epoch, expected):
    found = costs.against_obscure(to_frame(on_aloi(epoch)), "to_common", "cuda", 0.0083, "times")
    assert found[:2] == expected


def test_the_memory_is_that_of_the_run_on_a_cpu():
    found = costs.against_obscure(to_frame(on_aloi()), "memory", "cpu", 0.013, "times")
    assert found[:2] == ("0.050 times", "partly")


def test_a_run_reaches_an_accuracy_when_that_epoch_ends():
    runs = where(costs.timed_runs(to_frame(on_aloi())), method=NET, device="cpu")
    assert runs["to_common"].item() == 800
    assert costs.seconds_to(runs, 75).item() == 400 and costs.seconds_to(runs, 91).isna().all()


@pytest.mark.parametrize(
    ("method", "ratio", "expected"),
    [
        (NET, 1.2, "reproduced"),
        (NET, 1.5, "partly"),
        (NET, 9, "inconclusive"),
        ("OBSCURE", 9, "reproduced"),
        ("OBSCURE", 1.2, "not reproduced"),
    ],
)
def test_a_cpu_refutes_a_claim_on_obscures_epochs_but_not_on_the_networks(method, ratio, expected):
    frame = to_frame([record(method, 2 * ratio), record(method, 2, n_classes=2)])
    found = costs.with_the_classes(frame, method, grows=method != NET)
    assert found[:2] == (f"{ratio:.1f} times as long", expected)


def test_an_epochs_growth_and_its_length():
    frame = to_frame([record(NET, 16), record(NET, 2, n_train=10_000)])
    assert costs.with_the_samples(frame)[:2] == ("N^3.00", "not reproduced")
    assert costs.epoch_within(frame[:1], 6)[:2] == ("16 s", "not reproduced")
    assert costs.epoch_within(frame[1:], 6)[:2] == ("2.0 s", "reproduced")


def test_sharing_is_judged_under_both_readings():
    frame = to_frame([record(SEPARATE, 10), record(NET, 10), record(HIDDEN, 4)])
    assert costs.sharing_is_faster(frame)[:2] == ("1.00 and 2.50 times as fast", "partly")


@pytest.mark.parametrize(
    ("limit", "expected"), [({"most": 1.5}, "missed"), ({"least": 1.5}, "met")]
)
def test_a_benchmarks_ratio_against_its_limit(limit, expected):
    frame = to_frame([record(NET, 3.2, peer=2, threads=1)])
    found = costs.benchmark(frame, "epoch_seconds", "{value:g} × {peer:g} s", "peer", **limit)
    assert found[:2] == ("1.6 × 2 s", expected)
