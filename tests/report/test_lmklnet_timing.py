import matplotlib.pyplot as plt
import pytest

from reproduce.benchmarks.timed_fit import SYNTHETIC
from reproduce.experiments import Results
from reproduce.experiments.lmklnet_timing import ALOI, ALOI_BRIEFLY, METHODS, NAME
from reproduce.report import lmklnet_timing as report
from reproduce.runs.records import Run, new_record, to_frame


def record(method, epoch, curve, memory=100, classes=1000, n=2000, device="cpu", hardware="A"):
    run = Run(NAME, SYNTHETIC, method, f"{n} {classes}", copy="synthetic", device=device)
    values = {
        "n_train": n,
        "n_classes": classes,
        "epochs": len(curve),
        "accuracy": curve[-1],
        "epoch_seconds": epoch,
        "curve_seconds": [epoch * (1 + index) for index in range(len(curve))],
        "curve_accuracy": curve,
        "peak_memory_mb": 300 + memory,
        "training_memory_mb": memory,
        "hardware": hardware,
    }
    return new_record(run, values) | {"source": "book"}


def results(*records):
    return Results(NAME, "book", to_frame(records).assign(source="book"), [SYNTHETIC], [*METHODS])


def test_ratios_and_verdicts_by_hand():
    # The common accuracy is 0.98 × 80 = 78.4: the network's third epoch, and OBSCURE's second.
    shown = results(
        record("LMKL-Net", 2.0, [10, 78, 80], memory=20),
        record("OBSCURE", 1.0, [78, 79, 90], memory=1000),
        record("LMKL-Net (anchors)", 0.1, [10, 20, 30]),
        record("LMKL-Net", 1.9, [90, 90, 90], classes=2),
        record("LMKL-Net", 0.5, [90], n=20000, device="cuda", hardware="<Card>"),
        record("OBSCURE", 0.1, [90, 90, 90], classes=2),
        record("LMKL-Net", 0.25, [50, 50, 50], n=1000),
    )
    time, memory, classes, gpu, rival, growth = report.claims(shown)
    assert (time.measured[:4], time.verdict) == ("3.0 ", "inconclusive")
    assert (time.conditions, gpu.conditions) == ("smaller, on stand-in data", "on stand-in data")
    assert (memory.measured[:6], memory.verdict) == ("0.020 ", "reproduced")
    assert (classes.measured[:4], classes.verdict) == ("1.1 ", "reproduced")
    assert (rival.measured[:3], rival.verdict) == ("10 ", "reproduced")
    assert (growth.measured, growth.verdict) == ("N^3.00", "not reproduced")
    assert (gpu.measured, gpu.verdict) == ("0.50 s", "reproduced") and "<Card>" in gpu.basis
    table = report.synthetic_tables(shown, "time")
    assert all(text in table for text in (">6.0<", ">2.0<", "not reached", "not measured"))
    assert ">80.0<" in report.synthetic_tables(shown, "accuracy")
    assert "&lt;Card&gt;" in report.synthetic_tables(shown, "epoch")


def on_aloi(problem, *arguments, **values):
    fixed = {"dataset": "aloi", "scale": "paper", "copy": "mirror", "setting": problem.setting}
    return record(*arguments, n=20000, **values) | fixed | {"gpu_memory_mb": 900}


def test_aloi_decides_and_a_brief_cpu_run_gives_its_pace_to_the_gpu_s_curve():
    curve = [60, 75, 86] + [90] * 47
    records = [
        *(record(method, 1.0, [90], memory=100) for method in ("LMKL-Net", "OBSCURE")),
        on_aloi(ALOI, "OBSCURE", 5.0, [80, 89] + [90] * 48, memory=16000),
        on_aloi(ALOI_BRIEFLY, "LMKL-Net", 200.0, [1, 2], memory=800),
    ]
    alone = report.aloi_tables(results(*records))
    assert "LMKL-Net †" in alone and ">200<" in alone and ">10,000<" not in alone
    records.append(on_aloi(ALOI, "LMKL-Net", 0.25, curve, device="cuda", hardware="Card"))
    time, memory, *_ = report.claims(results(*records))
    # The common accuracy is 88.2: four epochs of the network, and two of OBSCURE.
    assert (time.measured, time.verdict) == ("0.10 times as long", "partly")
    assert (memory.measured, memory.conditions) == ("0.050 times as much", "as published")
    shown = report.aloi_tables(results(*records))
    assert all(f">{seconds}<" in shown for seconds in ("10,000", "400", "600", "800", "0.50"))
    records.append(on_aloi(ALOI, "LMKL-Net", 100.0, curve))
    assert "†" not in report.aloi_tables(results(*records))


@pytest.mark.parametrize(
    ("epoch", "verdict"), [(0.01, "reproduced"), (0.5, "partly"), (2.0, "not reproduced")]
)
def test_a_gpu_record_decides_the_claim_about_time(epoch, verdict):
    on_cpu = record("LMKL-Net", 50.0, [90]), record("OBSCURE", 1.0, [90])
    on_gpu = record("LMKL-Net", epoch, [90], device="cuda", hardware="Card")
    assert report.claims(results(*on_cpu, on_gpu))[0].verdict == verdict


def test_a_gpus_sweep_goes_before_the_cpus_and_can_refute():
    records = [
        record("LMKL-Net", epoch, [90], classes=classes, device=device, hardware=device)
        for device, epochs in (("cpu", (1.0, 1.0)), ("cuda", (1.0, 9.0)))
        for epoch, classes in zip(epochs, (2, 1000), strict=True)
    ]
    assert report.claims(results(*records))[2].verdict == "not reproduced"
    assert ">9.0<" in report.growth_table(results(*records))


def test_a_cpu_refutes_a_claim_on_obscures_epochs_but_not_on_the_networks():
    sweeps = {"LMKL-Net": (1.0, 9.0), "OBSCURE": (1.0, 1.0)}
    records = [
        record(method, epoch, [90], classes=classes)
        for method, epochs in sweeps.items()
        for epoch, classes in zip(epochs, (2, 1000), strict=True)
    ]
    _, _, network, _, rival, _ = report.claims(results(*records))
    assert (network.verdict, rival.verdict) == ("inconclusive", "not reproduced")


@pytest.mark.parametrize(
    "records",
    [
        (),
        (record("OBSCURE", 1.0, [90]),),
        (record("LMKL-Net", 1.0, [90]), record("OBSCURE", 1.0, [90], hardware="B")),
    ],
    ids=["none", "one method", "two machines"],
)
def test_nothing_is_claimed_without_a_pair_on_one_machine(records):
    shown = results(*records)
    assert {claim.verdict for claim in report.claims(shown)} == {"not measured"}
    assert "<table" not in report.aloi_tables(shown) and report.aloi_figure(shown) is None
    report.growth_figure(shown)
    plt.close("all")
