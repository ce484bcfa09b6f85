from dataclasses import asdict
from itertools import product

import pytest

from reproduce.benchmarks.networks import ANCHORED, GATELESS, NARROW, NET, SEPARATE, WIDE
from reproduce.experiments import Results
from reproduce.report import (
    lmklnet_curves,
    lmklnet_epochs,
    lmklnet_gates,
    lmklnet_speed,
    lmklnet_tables,
)
from reproduce.report.comparisons import average_gap
from reproduce.runs.records import Run, new_record, to_frame, write_record

USUAL = {"n_train": 4000, "n_test": 400, "majority_rate": 50, "test_repeats": 0, "source": "book"}


@pytest.fixture(autouse=True)
def book(tmp_path, monkeypatch):
    """An empty folder in place of the committed records."""
    monkeypatch.setattr("reproduce.runs.study.committed_results", lambda: tmp_path)
    return tmp_path


def record(dataset, method, accuracy, **values):
    run = Run("page", dataset, method, copy="official")
    return asdict(run) | USUAL | {"accuracy": accuracy, "train_accuracy": 99} | values


def results(experiment, *records):
    frame = to_frame(records)
    sets, methods = (list(frame[name].unique()) for name in ("dataset", "method"))
    return Results(experiment, "book", frame, sets, methods)


def verdicts(module, page):
    return [claim.verdict for claim in module.claims(page)]


def test_the_average_weighs_sets_equally_and_skips_incomplete_seeds():
    cells = [("a", 0, 91), ("b", 0, 87), ("a", 1, 99), ("c", 5, 10)]
    records = [record(name, NET, accuracy, seed=seed) for name, seed, accuracy in cells]
    records += [record(name, "UNIFORM", 90, seed=seed) for name, seed, _ in cells[:3]]
    gap = average_gap(to_frame(records), NET, "UNIFORM")
    assert (gap.mean, gap.n) == (-1, 1)


def test_the_average_counts_a_split_once():
    cells = [("a", 0, 91), ("b", 0, 87), ("a", 1, 99), ("b", 1, 95)]
    records = [record(name, NET, accuracy, seed=seed) for name, seed, accuracy in cells]
    records += [record(name, "UNIFORM", 90, seed=seed) for name, seed, _ in cells]
    once = average_gap(to_frame(records), NET, "UNIFORM")
    assert (once.mean, once.n) == (3, 2)
    rerun = records[0] | {"source": "rerun", "accuracy": 0}
    assert average_gap(to_frame([*records, rerun]), NET, "UNIFORM") == once


@pytest.mark.parametrize(
    ("accuracy", "scale", "uniform", "expected"),
    [
        (97, "book", 60, "reproduced"),
        (80, "book", 97, "inconclusive"),
        (80, "paper", 60, "inconclusive"),
        (80, "paper", 97, "not reproduced"),
    ],
)
def test_a_shortfall_counts_only_with_a_control_at_the_papers_size(
    accuracy, scale, uniform, expected
):
    control = record("letter", "UNIFORM", uniform, scale="paper")
    page = results("lmklnet_multiclass", record("letter", NET, accuracy, scale=scale), control)
    assert verdicts(lmklnet_tables, page)[0] == expected


def test_table_1_verdicts_marks_and_notes():
    records = [
        record(name, method, accuracy + seed / 10 * (method == NET), seed=seed, copy=copy)
        for name, copy in (("phishing", "official"), ("news20", "rebuilt"))
        for method, accuracy in ((NET, 97), ("UNIFORM", 99), ("LMKL", 90))
        for seed in range(3)
    ]
    records[-1]["note"] = "Tuned on <few>."
    page = results("lmklnet_binary", *records)
    expected = ["reproduced", "not reproduced", "reproduced", "not reproduced"]
    assert verdicts(lmklnet_tables, page) == expected
    shown = lmklnet_tables.accuracy_tables(page)
    for text in ("news20 (rebuilt)", "97.1 ± 0.1", "×3", "paper 98.17", "on &lt;few&gt;"):
        assert text in shown
    assert "phishing by 1.9" in lmklnet_tables.against_uniform(page)
    assert "raw messages" in lmklnet_tables.data_table(page)


def test_curves_that_still_climb_refute_the_50_epochs():
    curves = {"test_accuracy": [80] * 50 + [85] * 150, "test_loss": [1, 0.4] + [0.6] * 198}
    page = results(
        "lmklnet_curves",
        record("adult-8", NET, 85, curves=curves),
        record("adult-8", SEPARATE, 85.5, curves=curves),
    )
    expected = ["not reproduced", "reproduced", "reproduced", "not measured"]
    assert verdicts(lmklnet_curves, page) == [*expected, "reproduced", "not measured"]


@pytest.mark.parametrize(("accuracy", "expected"), [(70, "reproduced"), (95, "not reproduced")])
def test_the_gaps_in_loss_and_accuracy_must_rank_alike(accuracy, expected):
    def run(name, loss, accuracy):
        curves = {"train_loss": [0], "train_accuracy": [100]}
        curves |= {"test_loss": [loss], "test_accuracy": [accuracy]}
        return record(name, NET, accuracy, curves=curves)

    page = results("lmklnet_curves", run("letter", 0.5, 90), run("protein", 2, accuracy))
    assert verdicts(lmklnet_curves, page)[3] == expected


def test_the_remarks_on_table_1():
    methods = (NET, "OBSCURE", "UFO-MKL", "Lp-MKL")
    table = {"w7a": (98, 97, 99, 90), "rcv1": (96, 94, 95, 94.5)}
    records = [record(n, *cell) for n in table for cell in zip(methods, table[n], strict=True)]
    records = [each | {"seed": seed} for each in records for seed in range(3)]
    close, best, over_ufo, worse = lmklnet_tables.claims(results("lmklnet_binary", *records))[4:8]
    assert (close.measured[:4], close.verdict) == ("+1.5", "partly")
    assert (over_ufo.measured[:4], over_ufo.verdict) == ("-1.5", "not reproduced")
    assert {(c.measured, c.verdict) for c in (best, worse)} == {("on 1 of 2 sets", "reproduced")}


def store(folder, experiment, values):
    values = values | {"experiment": experiment}
    write_record(new_record(Run.of(values), values), folder)


def test_the_gate_is_judged_on_the_larger_runs(book):
    flat, tilted = [0.11] * 6 + [0.085] * 4, [0.05] * 6 + [0.175] * 4
    gates = {"gate_mean": {"-1": flat, "1": tilted}, "gate_std": {"-1": flat, "1": flat}}
    own = [record("news20", m, a, n_train=1000, **gates) for m, a in ((NET, 80), (GATELESS, 70))]
    page = results("lmklnet_gates", *own)
    expected = ["inconclusive", "not measured", "not reproduced", "reproduced", "not measured"]
    assert verdicts(lmklnet_gates, page) == [*expected, "not measured", "not measured"]
    for (method, accuracy), seed in product(((NET, 90), (GATELESS, 91)), range(3)):
        store(book, "lmklnet_binary", record("news20", method, accuracy, seed=seed, **gates))
    assert verdicts(lmklnet_gates, page)[0] == "not reproduced"
    assert "4,000" in lmklnet_gates.gate_table(page)


@pytest.mark.parametrize(("step", "expected"), [(0.01, "reproduced"), (0.4, "not reproduced")])
def test_patterns_are_distinct_if_sets_differ_more_than_seeds(step, expected):
    records = []
    for name, share in (("adult-8", 0.2), ("w7a", 0.3)):
        for seed in range(2):
            weights = dict.fromkeys("ab", (share + seed * step, 1 - share - seed * step))
            records.append(record(name, NET, 90, seed=seed, gate_mean=weights, gate_std=weights))
    assert verdicts(lmklnet_gates, results("lmklnet_gates", *records))[4] == expected


@pytest.mark.parametrize(
    ("narrow", "wide", "expected"),
    [(80, 90.5, ["reproduced", "reproduced"]), (91, 93, ["not reproduced", "not reproduced"])],
)
def test_the_width_is_judged_on_each_side(narrow, wide, expected):
    cells = {NARROW: narrow, NET: 90, WIDE: wide}.items()
    records = [record("letter", *cell, seed=seed) for cell in cells for seed in range(3)]
    assert verdicts(lmklnet_gates, results("lmklnet_gates", *records))[-2:] == expected


def test_speed_targets(book):
    timings = {"epoch_seconds": 19, "anchored_seconds": 1, "n_anchors": 500}
    page = results(
        "lmklnet_speed",
        record("synthetic", NET, None, setting="throughput", epoch_gflops=71, matmul_gflops=100),
        record("synthetic", NET, None, setting="anchors", **timings),
        record("synthetic", NET, None, setting="memory", peak_memory_mb=1999, stack_mb=16_000),
    )
    expected = ["met", "missed", "not measured", "met"]
    assert [row[-1] for row in lmklnet_speed.targets(page)] == expected
    for method, accuracy, setting in (
        (NET, 98, "50 epochs"),
        (NET, 99.9, ""),
        (ANCHORED, 97.2, ""),
    ):
        values = record("letter", method, accuracy, scale="paper", setting=setting)
        store(book, "lmklnet_multiclass", values)
    assert lmklnet_speed.targets(page)[2][-1] == "met"


def test_a_table_s_claims_wait_until_the_network_has_run_on_every_set(book):
    both = [record("w7a", m, a, seed=n) for m, a in ((NET, 90), ("UNIFORM", 99)) for n in range(3)]
    assert "not reproduced" in verdicts(lmklnet_tables, results("lmklnet_binary", *both))
    page = results("lmklnet_binary", *both, record("adult-8", "UNIFORM", 80))
    assert set(verdicts(lmklnet_tables, page)) == {"not measured"}


def test_claims_about_the_baselines_alone_do_not_wait_for_the_network():
    rivals = {"OBSCURE": 95, "UFO-MKL": 90, "Lp-MKL": 80}.items()
    records = [record("w7a", *cell, seed=seed) for cell in rivals for seed in range(3)]
    found = verdicts(lmklnet_tables, results("lmklnet_binary", *records))
    assert found == ["not measured"] * 6 + ["reproduced", "reproduced", "not measured"]


@pytest.mark.parametrize(("shortfall", "expected"), [(1, "met"), (3, "missed")])
def test_the_gap_to_uniform_spans_both_tables_and_tuning_is_set_against_it(
    book, shortfall, expected
):
    for table, name, net in (("binary", "w7a", 90), ("multiclass", "letter", 90 - shortfall)):
        for method, accuracy in ((NET, net), (GATELESS, 87), ("UNIFORM", 90)):
            store(book, f"lmklnet_{table}", record(name, method, accuracy))
    tuning = {"validation": {"5": 70, "200": 88}, "params": {"epochs": 200}}
    page = results("lmklnet_epochs", record("letter", GATELESS, 89.5, **tuning))
    assert verdicts(lmklnet_epochs, page) == [expected, "not measured"]
    assert "from -3.0 (one split) to -0.5" in lmklnet_epochs.finding(page)
    assert "200 epochs" in lmklnet_epochs.tuning_tables(page)
    exact = record("letter", NET, 98.6 - shortfall, scale="paper", setting="50 epochs")
    store(book, "lmklnet_multiclass", exact)
    assert verdicts(lmklnet_epochs, page) == [expected, expected]
    store(book, "lmklnet_multiclass", record("letter", "UNIFORM", 96.5, scale="paper"))
    assert lmklnet_epochs.claims(page)[1].measured.endswith("where UNIFORM has 96.50%")
    store(book, "lmklnet_multiclass", record("letter", GATELESS, 99, scale="paper"))
    aim = lmklnet_epochs.claims(page)[1]
    assert (aim.measured[-28:], aim.verdict) == ("without the gate give 99.00%", expected)
