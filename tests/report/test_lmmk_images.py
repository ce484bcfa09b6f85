"""The verdicts of the pages on images, from records made up for the purpose."""

import base64
import io
import re
from dataclasses import replace
from importlib import import_module

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from reproduce.datasets.entry import STAND_INS
from reproduce.experiments import Results
from reproduce.report import (
    comparisons,
    image_descriptors,
    lmklnet_caltech101,
    lmmk_caltech101,
    lmmk_descriptor_weights,
    lmmk_hyperparameters,
    lmmk_mts,
    lmmk_table3,
)
from reproduce.report.paper_tables import paper_table
from reproduce.report.published import published
from reproduce.report.verdicts import (
    INCONCLUSIVE,
    MET,
    MISSED,
    NOT_MEASURED,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
)
from reproduce.runs.experiment import get_experiment
from reproduce.runs.records import new_record, to_frame
from reproduce.runs.study import stored_results

PAGES = {
    "lmmk_caltech101": "run_notes leads_table plot_curves sizes_table attempts",
    "lmmk_voc": "leads_table plot_table3 weights_table attempts",
    "lmmk_descriptor_weights": "table2 against_the_best_alone plot_weights stability",
    "lmmk_hyperparameters": "plot_figure2 plot_whole_range penalty_table sweep_tables",
    "lmklnet_caltech101": "accuracy_table conclusion",
}
COMMON = {"copy": "reduced", "source": "book", "n_train": 100, "n_test": 100, "params": {}}


def results_of(name, values):
    """The page's results if ``values(run)`` is each run's record, or None for no record."""
    runs = get_experiment(name).plan("book", None)
    frame = to_frame(new_record(run, COMMON | got) for run in runs if (got := values(run)))
    sets, methods = (
        list(dict.fromkeys(getattr(run, field) for run in runs)) for field in ("dataset", "method")
    )
    return Results(name, "book", frame.assign(source="book"), sets, methods)


def as_published(name, table, change=None, copy="official"):
    cells = published("lmmk", table).set_index(["dataset", "method", "setting"])["accuracy"]

    def values(run):
        accuracy = cells.get((run.dataset, run.method, run.setting), 40)
        shift = (change or {}).get(run.method, 0)
        return None if shift is None else {"accuracy": accuracy + shift, "copy": copy}

    return results_of(name, values)


def verdicts_of(claims):
    return [claim.verdict for claim in claims]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_without_records_measures_nothing(name):
    report = import_module(f"reproduce.report.{'lmmk_table3' if name == 'lmmk_voc' else name}")
    results = results_of(name, lambda run: None)
    assert set(verdicts_of(report.claims(results))) == {NOT_MEASURED}
    for function in PAGES[name].split():
        shown = getattr(report, function)(results)
        assert shown is None if function.startswith("plot_") else "nan" not in shown


def test_the_papers_own_tables_reproduce_its_claims():
    flowers, caltech = as_published("lmmk_flowers17", 3), as_published("lmmk_caltech101", 1)
    assert verdicts_of(lmmk_table3.claims(flowers)) == [REPRODUCED] * 4
    found = verdicts_of(lmmk_caltech101.claims(caltech))
    assert found.pop(2) == INCONCLUSIVE  # the SVM wrappers have one run, which gives no interval
    assert found == [REPRODUCED] * 5
    assert verdicts_of(lmmk_table3.targets(flowers) + lmmk_caltech101.targets(caltech)) == [MET] * 2


def test_a_weak_lmmk_fails_and_an_attempt_cannot_rescue_it():
    change = {"LMMK": -15, "SVM-ave": -8, "LMMK+SVM": 59, "kNN (oracle weights)": 59}
    results = as_published("lmmk_caltech101", 1, change)
    found = verdicts_of(lmmk_caltech101.claims(results))
    assert found == [NOT_REPRODUCED] * 3 + [REPRODUCED] + [NOT_REPRODUCED] * 2
    assert verdicts_of(lmmk_caltech101.targets(results)) == [MISSED]
    assert "best on the test images is LMMK, with 73.6%" in lmmk_caltech101.attempts(results)


@pytest.mark.parametrize(
    ("best", "knn", "verdict", "reason"),
    [
        (2, 2, NOT_REPRODUCED, "passes: the best baseline has 87.5% (the paper's 89.5%), and kNN"),
        (2.1, 2, INCONCLUSIVE, "fails: the best baseline has 87.4%"),
        (0, 2.1, INCONCLUSIVE, "fails: kNN-ave has 79.8% (the paper's 81.9%)"),
    ],
)
def test_a_shortfall_counts_only_if_the_best_baseline_and_knn_hold(best, knn, verdict, reason):
    change = dict.fromkeys(published("lmmk", 3)["method"], -best)
    change |= {"LMMK": -20, "LMMK+SVM": 59, "kNN-ave": -knn}
    claim = lmmk_table3.claims(as_published("lmmk_flowers17", 3, change))[0]
    assert (claim.measured, claim.verdict) == ("73.8 ± 0.0%", verdict)
    assert reason in claim.basis


@pytest.mark.parametrize("copy", STAND_INS)
def test_other_data_confirm_a_lead_but_no_accuracy(copy):
    claims = lmmk_table3.claims(as_published("lmmk_flowers17", 3, copy=copy))
    assert verdicts_of(claims) == [INCONCLUSIVE, *[REPRODUCED] * 3]


@pytest.mark.parametrize(
    ("name", "copy", "expected"),
    [
        ("lmmk_voc", "official", "as published"),
        ("lmmk_voc", "reduced", "smaller, on stand-in data"),
        ("lmmk_flowers17", "reduced", "on stand-in data"),
    ],
)
def test_the_conditions_follow_the_copy(name, copy, expected):
    results = results_of(name, lambda run: {"accuracy": 50, "copy": copy})
    assert {claim.conditions for claim in lmmk_table3.claims(results)} == {expected}


def test_a_missing_baseline_withholds_a_win():
    claims = lmmk_table3.claims(as_published("lmmk_flowers17", 3, {"DMKL": None}))
    assert verdicts_of(claims)[:3] == [REPRODUCED, REPRODUCED, NOT_MEASURED]


def test_on_one_split_the_interval_is_over_the_test_images():
    rng = np.random.default_rng(0)
    hits = {"LMMK": rng.random(100) < 0.6, "kNN-ave": rng.random(100) < 0.5}

    def values(run):
        if (right := hits.get(run.method)) is not None:
            packed = base64.b64encode(np.packbits(right)).decode()
            return {"accuracy": 100 * right.mean(), "hits": packed}

    frame = results_of("lmmk_voc", values).frame
    gap = comparisons.gap(*(frame[frame["method"] == method] for method in hits))
    expected = stats.ttest_rel(*(100.0 * right for right in hits.values())).confidence_interval()
    assert (gap.low, gap.high) == pytest.approx(expected)


def test_table_2_as_published_and_reversed():
    paper = published("lmmk", 2).set_index("descriptor")

    def results(weights):
        def values(run):
            own = {"accuracy": paper["accuracy"].get(run.setting, 88)}
            return own if run.setting else own | {"weights": list(7 * weights)}

        return results_of("lmmk_descriptor_weights", values)

    same, opposite = results(paper["weight"]), results(1.0 * (paper["weight"] == 0))
    assert set(verdicts_of(lmmk_descriptor_weights.claims(same))) == {REPRODUCED}
    assert verdicts_of(lmmk_descriptor_weights.claims(opposite)) == [PARTLY] + [NOT_REPRODUCED] * 4
    assert "SIFT-Dist, GB-Dist, SS-Dist, GIST" in lmmk_descriptor_weights.stability(same)


@pytest.mark.parametrize(
    ("gain", "verdict"), [(5, REPRODUCED), (1, PARTLY), (0, NOT_REPRODUCED), (-1, NOT_REPRODUCED)]
)
def test_the_gain_from_lambda_is_the_tuned_one_not_the_sweeps_best(gain, verdict):
    def values(run):
        accuracy = 60 + {"tuned": gain, "lam_ratio=0.1": 9}.get(run.setting, 0)
        kept = 1 if "ratio" in run.setting else 5
        return {"accuracy": accuracy, "n_selected": kept, "n_train": 10_000, "n_test": 10_000}

    results = results_of("lmmk_hyperparameters", lambda run: run.seed < 2 and values(run))
    found = {claim.statement: claim.verdict for claim in lmmk_hyperparameters.claims(results)}
    assert found["A tuned λ gains accuracy over λ = 0 on Flowers17 (reduced)"] == verdict
    assert found["A larger λ selects fewer kernels"] == found["A large λ costs accuracy"] == PARTLY
    assert found["A large k costs accuracy"] == INCONCLUSIVE  # VOC's one run has no interval


def downloads(shown):
    """The CSV of each table, as a reader gets it."""
    files = re.findall(r'href="data:text/csv[^,]*,([^"]+)"', shown)
    return [pd.read_csv(io.BytesIO(base64.b64decode(file)), index_col=0) for file in files]


def with_mine(page, model_row, **fields):
    """The committed results, and a method of the reader's that is 7 points above ``model_row``."""
    results = stored_results(page)
    model = results.frame[results.frame["method"] == model_row].query("scale == 'book'")
    kept = model.drop(columns=["weights", "n_selected", "params", "hits"], errors="ignore")
    mine = kept.assign(method="$Mine^$", source="rerun", accuracy=kept["accuracy"] + 7, **fields)
    frame = pd.concat([results.frame, mine], ignore_index=True)
    added = replace(results, frame=frame, methods=[*results.methods, "$Mine^$"], added=["$Mine^$"])
    return results, added


@pytest.mark.parametrize(
    ("page", "report", "model_row", "table", "heading", "plot"),
    [
        ("lmmk_caltech101", lmmk_caltech101, "LMMK", paper_table, "5 a class", "plot_curves"),
        ("lmmk_voc", lmmk_table3, "LMMK", paper_table, "VOC 2007", "plot_table3"),
        ("lmmk_flowers17", lmmk_table3, "LMMK", paper_table, "Flowers17", "plot_table3"),
        ("lmmk_mts", lmmk_mts, "LMMK", paper_table, "UTKinect", "plot_accuracy_against_kernels"),
        (
            "lmklnet_caltech101",
            lmklnet_caltech101,
            "UNIFORM",
            lmklnet_caltech101.accuracy_table,
            "Measured, %",
            "",
        ),
    ],
)
def test_a_readers_method_gets_a_row_and_a_mark_and_changes_no_verdict(
    page, report, model_row, table, heading, plot
):
    results, added = with_mine(page, model_row)
    assert report.claims(added) == report.claims(results)
    shown = downloads(table(added))[0][heading]
    assert shown["$Mine^$"] == pytest.approx(shown[model_row] + 7)
    if plot:
        panels = np.ravel(getattr(report, plot)(added))
        panels[0].figure.savefig(io.BytesIO(), format="svg")  # the name is not read as a formula
        drawn = np.concatenate([line.get_xydata().ravel() for ax in panels for line in ax.lines])
        mine = added.frame.query("method == '$Mine^$'").groupby(["dataset", "setting"])["accuracy"]
        assert all(np.isclose(drawn, mean).any() for mean in mine.mean())
        plt.close("all")


def test_a_readers_method_shows_its_weights_and_is_no_baseline_of_ours():
    _, added = with_mine("lmmk_flowers17", "DLK", weights=[[3, 1, 0, 0, 0, 0]] * 3)
    (shares,) = downloads(lmmk_table3.weights_table(added))
    assert list(shares.loc["$Mine^$"].iloc[:6]) == [75, 25, 0, 0, 0, 0]
    all_rerun = replace(added, frame=added.frame.assign(source="rerun"))
    assert "our best, DLK," in lmmk_table3.attempts(all_rerun)


def test_table_1_has_each_published_figure_in_its_own_column():
    results = as_published("lmmk_caltech101", 1, {"LMMK": -15})
    (shown,) = downloads(paper_table(results))
    assert list(shown.loc["LMMK", ["30 a class (paper)", "30 a class"]]) == [88.6, 73.6]
    assert shown.loc["SimpleMKL", ["5 a class (paper)", "5 a class"]].isna().all()
    leads = downloads(lmmk_caltech101.leads_table(results))[0].loc[30]
    assert list(leads[["LMMK over best", "Paper's LMMK over best"]]) == [-11, 4]
    assert leads["kNN-ave over SVM-ave"] == leads["Paper's kNN-ave over SVM-ave"] == -0.5


def test_both_sweeps_of_lambda_are_set_against_the_best_of_either():
    def values(run):
        return {"accuracy": {"lam_ratio=0.1": 69, "lam=14": 55}.get(run.setting, 60)}

    results = results_of("lmmk_hyperparameters", lambda run: run.seed < 2 and values(run))
    lam, _, _ = downloads(lmmk_hyperparameters.sweep_tables(results))
    behind = lam["Flowers17 (reduced): against its best"]
    assert list(behind[["λ = 0", "λ = 14"]]) == [-9, -14]


def test_the_descriptors_targets_stand_in_their_table():
    results = stored_results("image_descriptors")
    total = downloads(image_descriptors.extraction_table(results))[0].loc["Together"]
    time, memory = (claim.measured for claim in image_descriptors.claims(results))
    assert time.startswith(f"{total['Core-minutes']:.0f} minutes")
    assert memory == f"{total['Peak GB']} GB"
