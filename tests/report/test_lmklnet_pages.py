import base64
import io
import re
from dataclasses import asdict, replace
from html import unescape
from itertools import product

import pandas as pd
import pytest

from reproduce.benchmarks import networks
from reproduce.benchmarks.networks import ANCHORED, GATELESS, HIDDEN, NARROW, NET, SEPARATE, WIDE
from reproduce.experiments import Results
from reproduce.report import (
    lmklnet_curves,
    lmklnet_epochs,
    lmklnet_gates,
    lmklnet_speed,
    lmklnet_tables,
)
from reproduce.report.comparisons import average_gap
from reproduce.report.leads import lead
from reproduce.report.nearest import nearest
from reproduce.report.paper_tables import paper_table
from reproduce.runs.records import Run, new_record, to_frame, write_record

USUAL = {"n_train": 4000, "n_test": 400, "majority_rate": 50, "test_repeats": 0, "source": "book"}


@pytest.fixture(autouse=True)
def book(tmp_path, monkeypatch):
    """An empty folder in place of the committed records."""
    monkeypatch.setattr("reproduce.runs.study.committed_results", lambda: tmp_path)
    return tmp_path


def record(dataset, method, accuracy, **values):
    run = Run("page", dataset, method, copy="official")
    usual = USUAL | {"accuracy": accuracy, "balanced_accuracy": accuracy}
    if method in networks.NETWORKS:
        whole = values.get("scale") == "paper" and not values.get("setting") and method != ANCHORED
        usual |= {"train_accuracy": 99, "params": {"epochs": 200 if whole else 50}}
    return asdict(run) | usual | values


def results(experiment, *records):
    frame = to_frame(records).assign(experiment=experiment)
    sets, methods = (list(frame[name].unique()) for name in ("dataset", "method"))
    return Results(experiment, "book", frame, sets, methods)


def verdicts(module, page):
    return [claim.verdict for claim in module.claims(page)]


def claim(module, page, words):
    (found,) = (each for each in module.claims(page) if words in each.statement)
    return found


def tables(markup):
    """Each table's CSV download as text, by its title."""
    found = re.findall(r'table-title">([^<]*)<.*?base64,([^"]*)"', markup)
    assert len(dict(found)) == len(found)
    return {
        unescape(name): pd.read_csv(io.BytesIO(base64.b64decode(data)), index_col=0, dtype=str)
        for name, data in found
    }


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
        (98.1, "book", 60, "reproduced"),
        (80, "book", 97, "inconclusive"),
        (80, "paper", 60, "inconclusive"),
        (80, "paper", 97, "inconclusive"),
        (80, "paper", 97.5, "not reproduced"),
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
    expected = ["inconclusive", "not reproduced", "reproduced", "not reproduced"]
    assert verdicts(lmklnet_tables, page) == expected
    shown = lmklnet_tables.accuracy_tables(page)
    for text in ("news20 (rebuilt)", "97.1 ± 0.1", "×3", "on &lt;few&gt;"):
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
    assert verdicts(lmklnet_curves, page) == [*expected, "inconclusive", "not measured"]
    assert "up to 4,000 samples" in lmklnet_curves.claims(page)[0].basis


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
    values = {name: x for name, x in values.items() if x is not None} | {"experiment": experiment}
    write_record(new_record(Run.of(values), values), folder)


def test_the_gate_is_judged_on_the_larger_runs(book):
    flat, tilted = [0.11] * 6 + [0.085] * 4, [0.05] * 6 + [0.175] * 4
    gates = {"gate_mean": {"-1": flat, "1": tilted}, "gate_std": {"-1": flat, "1": flat}}
    own = [record("news20", m, a, n_train=1000, **gates) for m, a in ((NET, 80), (GATELESS, 70))]
    page = results("lmklnet_gates", *own)
    expected = ["inconclusive", "not measured", "not reproduced", "reproduced", "not measured"]
    assert verdicts(lmklnet_gates, page) == [*expected, *["not measured"] * 9]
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
    assert verdicts(lmklnet_gates, results("lmklnet_gates", *records))[6:8] == expected


def test_speed_targets(book):
    timings = {"epoch_seconds": 19, "anchored_seconds": 1, "n_anchors": 500}
    page = results(
        "lmklnet_speed",
        record("synthetic", NET, None, setting="throughput", epoch_gflops=71, matmul_gflops=100),
        record("synthetic", NET, None, setting="anchors", **timings),
        record("synthetic", NET, None, setting="memory", peak_memory_mb=1999, stack_mb=16_000),
        record("synthetic", NET, None, setting="no gate", epoch_seconds=3.2, products_seconds=2),
    )
    assert verdicts(lmklnet_speed, page) == ["met", "missed", "missed", "not measured", "met"]
    page = replace(page, frame=page.frame.assign(hardware="A", threads=1))
    (shown,) = tables(lmklnet_speed.measurements_table(page)).values()
    assert list(shown.loc["no gate", "Value"]) == ["3.2", "2", "1.6"]
    for method, accuracy, setting in (
        (NET, 98, "50 epochs"),
        (NET, 99.9, ""),
        (ANCHORED, 97.2, ""),
    ):
        values = record("letter", method, accuracy, scale="paper", setting=setting)
        store(book, "lmklnet_multiclass", values)
    assert verdicts(lmklnet_speed, page)[3] == "met"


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
    assert "from -3.0 to -0.5" in lmklnet_epochs.finding(page)
    assert "200 epochs" in lmklnet_epochs.tuning_tables(page)
    exact = record("letter", NET, 98.6 - shortfall, scale="paper", setting="50 epochs")
    store(book, "lmklnet_multiclass", exact)
    assert verdicts(lmklnet_epochs, page) == [expected, expected]
    store(book, "lmklnet_multiclass", record("letter", "UNIFORM", 96.5, scale="paper"))
    assert lmklnet_epochs.claims(page)[1].measured.endswith("where UNIFORM has 96.50%")
    store(book, "lmklnet_multiclass", record("letter", GATELESS, 99, scale="paper"))
    aim = lmklnet_epochs.claims(page)[1]
    assert (aim.measured[-28:], aim.verdict) == ("without the gate give 99.00%", expected)


LARGE = {"scale": "paper", "n_train": 7738}


def table_1(*more):
    """On both sets the network is 2 ± 0.1 points behind UNIFORM and OBSCURE, at book scale."""
    records = [
        record(name, method, 94.9 + seed / 10 if method == NET else 97, seed=seed)
        for name, method, seed in product(
            ("w7a", "phishing"), (NET, "UNIFORM", "OBSCURE"), range(3)
        )
    ]
    records += [record("phishing", "UNIFORM", 97, seed=seed, **LARGE) for seed in range(3)]
    return results("lmklnet_binary", *records, *more)


def test_without_larger_runs_a_lead_is_the_plain_average():
    frame = table_1().frame
    plain = average_gap(frame.query("scale == 'book'"), NET, "UNIFORM")
    assert asdict(lead(frame, NET, "UNIFORM").average) == pytest.approx(asdict(plain))


def test_one_large_run_moves_the_average_and_widens_its_interval():
    average = lead(table_1(record("phishing", NET, 98, **LARGE)).frame, NET, "UNIFORM").average
    # The mean of +1 and -2. The variance is 0.01 (1/3 + 0.1) at book scale, and the one split of
    # one of two sets adds 0.01 (1 - 1/3) / 4. Student's t with 2 degrees of freedom is 4.3027.
    assert average.mean == pytest.approx(-0.5)
    assert average.high - average.mean == pytest.approx(4.3027 * 0.006**0.5, rel=1e-4)


def test_a_set_with_one_run_alone_borrows_the_others_variance():
    frame = table_1(record("phishing", NET, 98, **LARGE)).frame
    frame = frame[(frame["dataset"] != "phishing") | (frame["scale"] == "paper")]
    average = lead(frame, NET, "UNIFORM").average
    # As above, but the variance at book scale is that of one set in two, and phishing adds 0.01.
    assert average.mean == pytest.approx(-0.5)
    variance = (0.01 * (1 / 3 + 0.1) + 0.01) / 4
    assert average.high - average.mean == pytest.approx(4.3027 * variance**0.5, rel=1e-4)


@pytest.mark.parametrize(("accuracy", "expected"), [(98, "reproduced"), (90, "not reproduced")])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_run_at_the_papers_protocol_leads_its_table_but_is_not_the_whole(
    accuracy, expected, device
):
    page = table_1(record("phishing", NET, accuracy, device=device, **LARGE))
    own = claim(lmklnet_tables, page, "accuracy on")
    assert (own.verdict, own.conditions) == (expected, "as published")
    assert own.statement.endswith("on phishing") and own.basis.startswith("1 run of 200 epochs")
    for words in ("accuracies of its Table", "beats UNIFORM"):
        whole = claim(lmklnet_tables, page, words)
        assert "2 sets (phishing at the paper's size, in 1 run; the rest" in whole.basis
        assert whole.conditions == "smaller"
    assert claim(lmklnet_tables, page, "beats OBSCURE").measured.startswith("-2.0 (")

    (first,) = tables(lmklnet_tables.network_table(page)).values()
    assert list(first.index[:3]) == ["phishing", "w7a", "Average of these 2"]
    assert first["Measured, %"].iloc[2] == f"{(accuracy + 95) / 2:.2f}"
    large, small = tables(lmklnet_tables.accuracy_tables(page)).values()
    assert large.index[0] == "LMKL-Net, 200 epochs"
    assert small["w7a"].iloc[0] == "95.0"


def test_networks_are_compared_at_the_same_epochs_and_a_gpu_adds_the_seeds_that_a_cpu_lacks():
    short = record("letter", NET, 97, setting="50 epochs", **LARGE)
    small = [record("letter", method, 90) for method in (NET, GATELESS)]
    frame = to_frame([short, record("letter", GATELESS, 98, **LARGE), *small])
    assert set(nearest(frame, NET, GATELESS)["scale"]) == {"book"}
    on_gpu = [record("letter", NET, 99, seed=seed, device="cuda", **LARGE) for seed in range(2)]
    frame = to_frame([short, record("letter", NET, 98, **LARGE), *on_gpu])
    assert list(nearest(frame, NET)["accuracy"]) == [98, 99]


def with_own(page, *datasets):
    own = [record(n, "<Mine>", 99, seed=s, source="rerun") for n in datasets for s in range(3)]
    frame = to_frame([*page.frame.to_dict("records"), *own])
    return replace(page, frame=frame, methods=[*page.methods, "<Mine>"], added=["<Mine>"])


@pytest.mark.parametrize(
    ("experiment", "sets"),
    [("lmklnet_binary", ("w7a", "rcv1")), ("lmklnet_multiclass", ("letter", "shuttle"))],
)
def test_a_readers_method_gets_a_row_in_the_tables_and_no_verdict(experiment, sets):
    cells = product(sets, ((NET, 95), ("UNIFORM", 97)), range(3))
    book = results(experiment, *(record(name, *cell, seed=seed) for name, cell, seed in cells))
    page = with_own(book, *sets)
    assert lmklnet_tables.claims(page) == lmklnet_tables.claims(book)
    (shown,) = tables(lmklnet_tables.accuracy_tables(page)).values()
    assert shown.loc["<Mine>", sets[0]] == "99.0"
    assert "&lt;Mine&gt;" in paper_table(page) and "<Mine>" not in paper_table(page)
    averages, by_set = tables(lmklnet_tables.differences_table(page)).values()
    assert averages.loc["<Mine>", "Average lead"] == by_set.loc["<Mine>", sets[1]] == "-4.0"
    assert "<Mine>" not in lmklnet_tables.differences_table(page)


def test_a_readers_method_gets_a_row_among_the_variants():
    book = results("lmklnet_gates", *(record("letter", NET, 95, seed=seed) for seed in range(3)))
    page = with_own(book, "letter")
    averages, rows = tables(lmklnet_gates.variants_table(page)).values()
    assert averages.loc["<Mine>", "Average lead"] == "-4.0"
    assert list(rows["Method"]) == [NET, "<Mine>"]
    assert lmklnet_gates.claims(page) == lmklnet_gates.claims(book)


def test_table_2_has_the_papers_layout_its_best_cells_and_our_marks():
    sets = ("aloi", "covtype", "letter", "protein", "sensit", "sensorless", "shuttle", "SVHN")
    records = [record(name, NET, 90) for name in sets]
    records += [record("letter", NET, 98, **LARGE), record("letter", "UNIFORM", 99, copy="subset")]
    markup = paper_table(results("lmklnet_multiclass", *records))
    (shown,) = tables(markup).values()
    assert list(shown.index) == [*sets, "average"]
    assert list(shown.loc["average", ["LMKL-Net (paper)", NET]]) == ["86.03", "91.00"]
    assert list(shown.loc[["aloi", "letter"], "LMKL-Net (marks)"].fillna("")) == ["‡", ""]
    assert "‡ With fewer" in shown["Note on the table"].iloc[0]
    letter = next(row for row in markup.split("<tr>") if ">letter<" in row)
    assert re.findall('strong">([^<]+)', letter) == ["99.00†‡", "paper 98.35 ± 0.06"]
    assert "not measured" in letter and "paper 97.70 ± 0.02" in letter


def test_a_rerun_stands_beside_the_books_mean_over_the_same_seeds():
    records = [record("letter", NET, 90 + seed, seed=seed) for seed in range(3)]
    records.append(record("letter", NET, 80, seed=2, source="rerun"))
    (shown,) = tables(paper_table(results("lmklnet_multiclass", *records))).values()
    columns = [NET, f"{NET} (yours)", f"{NET} (book, same seeds)"]
    assert list(shown.loc["letter", columns]) == ["91.00", "80.00", "92.00"]


def test_convergence_is_judged_at_full_size_where_a_curve_exists(book):
    flat = {"test_accuracy": [80] * 200, "test_loss": [1] * 200}
    page = results("lmklnet_curves", *(record(n, NET, 80, curves=flat) for n in ("w7a", "news20")))
    store(book, "lmklnet_binary", record("phishing", NET, 99, **LARGE))
    assert verdicts(lmklnet_curves, page)[0] == "reproduced"
    climbing = {"test_accuracy": [80] * 50 + [85] * 150}
    store(book, "lmklnet_binary", record("w7a", GATELESS, 85, curves=climbing, **LARGE))
    found = lmklnet_curves.claims(page)[0]
    assert (found.verdict, found.conditions) == ("partly", "smaller")
    assert found.measured == "on 1 of 2 sets"
    assert "2 sets (w7a at the paper's size" in found.basis and "no gate" in found.basis
    large, _ = tables(lmklnet_curves.epochs_table(page)).values()
    assert large.loc["w7a", "Gain"] == "5.0"


def test_a_run_of_50_epochs_stands_for_the_curve_of_its_longer_twin(book):
    flat = {"test_accuracy": [80] * 200, "test_loss": [1] * 200}
    flat |= {"train_accuracy": [90], "train_loss": [0]}
    page = results("lmklnet_curves", record("letter", NET, 80, curves=flat))
    store(book, "lmklnet_multiclass", record("letter", NET, 94, setting="50 epochs", **LARGE))
    store(book, "lmklnet_multiclass", record("letter", NET, 99, seed=1, **LARGE))
    assert verdicts(lmklnet_curves, page)[0] == "reproduced"  # another split is no twin
    store(book, "lmklnet_multiclass", record("letter", NET, 97, **LARGE))
    found = lmklnet_curves.claims(page)[0]
    assert found.verdict == "not reproduced" and "up to 3.0 in all" in found.basis
    shown = lmklnet_curves.epochs_table(page)
    large, small = tables(shown).values()
    assert (large.loc["letter", "At epoch 50, %"], small.loc["letter", "Gain"]) == ("94.0", "0.0")
    assert shown.count("a separate run of 50 epochs") == 1


def test_full_size_curves_are_drawn_from_the_final_accuracy(book):
    page = results("lmklnet_curves", record("w7a", SEPARATE, 80))
    assert lmklnet_curves.plot_full_size(page).axes is None
    curves = {"test_accuracy": [80] * 50 + [85] * 150, "test_loss": [1] * 200}
    store(book, "lmklnet_binary", record("w7a", GATELESS, 85, curves=curves, **LARGE))
    points = dict(lmklnet_curves.plot_full_size(page).axes[0].lines[0].get_xydata())
    assert (points[50], points[51], points[200]) == (-5, -4, 0)


def test_sharing_is_judged_under_both_readings_and_only_a_gpu_refutes_it(book):
    page = results("lmklnet_curves", record("w7a", SEPARATE, 80))
    times = {"separate_seconds": 10, "shared_seconds": 10, "hidden_seconds": 4, "hardware": "A"}
    store(book, "lmklnet_speed", record("synthetic", NET, None, setting="sharing", **times))
    found = lmklnet_curves.claims(page)[-1]
    assert (found.verdict, found.conditions) == ("partly", "smaller, on stand-in data")
    (shown,) = tables(lmklnet_curves.sharing_tables(page)).values()
    assert list(shown["Times as fast as Fig. 1"]) == ["1.00", "1.00", "2.50"]
    for method in (SEPARATE, NET, HIDDEN):
        values = {"device": "cuda", "epoch_seconds": 0.2, "n_train": 20_000, "hardware": "Card"}
        store(book, "lmklnet_timing", record("synthetic-aloi-shape", method, None, **values))
    found = lmklnet_curves.claims(page)[-1]
    assert (found.verdict, found.conditions) == ("not reproduced", "on stand-in data")


def test_the_second_reading_has_its_own_verdict_on_the_gate():
    cells = product(((NET, 89), (GATELESS, 90), (HIDDEN, 93)), range(3))
    page = results("lmklnet_gates", *(record("letter", *cell, seed=seed) for cell, seed in cells))
    assert verdicts(lmklnet_gates, page)[:2] == ["not reproduced", "reproduced"]


@pytest.mark.parametrize(
    ("others", "start", "expected"),
    [
        (80, 50, ["reproduced"] * 4 + ["not reproduced", "reproduced"]),
        (90, 95, ["not reproduced"] * 2 + ["reproduced", "not reproduced"] * 2),
    ],
)
def test_the_papers_other_choices_are_judged_against_their_own_default(others, start, expected):
    records = [record("letter", NET, 10, seed=seed) for seed in range(3)]
    for method, seed in product(networks.CHOICES, range(3)):
        accuracy, first = (90, 50) if method == networks.DEFAULT else (others, start)
        curve = [first, 95 if accuracy == 90 else 50, 99]
        records.append(record("letter", method, accuracy, seed=seed, train_accuracies=curve))
    page = results("lmklnet_gates", *records)
    assert verdicts(lmklnet_gates, page)[-6:] == expected
    _, rows = tables(lmklnet_gates.choices_table(page)).values()
    assert rows["Epochs to 90%"].iloc[0] == "2"
    assert "tanh" not in lmklnet_gates.variants_table(page)
