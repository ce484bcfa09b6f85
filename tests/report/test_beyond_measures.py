"""The targets of the pages beyond the papers, on made-up records."""

import pandas as pd
import pytest
from scipy import stats

from reproduce.report import claims
from reproduce.report.measures import beyond

COMMON = {"dataset": "a", "setting": "", "scale": "book", "copy": "official", "seed": 0}


def records(*rows):
    frame = pd.DataFrame(COMMON | {"n_train": 999, "n_test": 999} | row for row in rows)
    return frame.assign(Set=frame["dataset"])


@pytest.fixture
def outcomes(monkeypatch):
    """The outcomes of those of a page's targets that rest on one experiment."""

    def judge(page, rows, experiment=None):
        monkeypatch.setattr(claims, "committed", lambda *_: records(*rows))
        (group,) = (each for each in claims.groups() if each.get("page") == page)
        entries = (e for e in claims._entries(group) if e.get("from", [None]) == [experiment])
        return [claims._judge(entry).verdict for entry in entries]

    return judge


def test_a_target_is_partly_met_if_it_takes_the_svm(outcomes):
    accuracies = {"caltech101": (92, 90), "flowers17": (97.9, 98), "voc2007": (69.4, 69.4)}
    rows = [
        {"dataset": dataset, "method": method, "accuracy": accuracy}
        for dataset, pair in accuracies.items()
        for method, accuracy in zip(("LMMK", "LMMK+SVM"), pair, strict=True)
    ]
    assert outcomes("beyond_pretrained", rows) == ["met", "partly", "missed"]


@pytest.mark.parametrize(("spread", "outcome"), [(0.01, "met"), (1, "partly")])
def test_a_gate_must_find_and_win_under_both_corruptions(spread, outcome, outcomes):
    def record(method, setting, seed):
        blind = (method, setting) == ("LMKL-Net", "one swapped") or setting == "clean"
        lead = {"LMKL-Net (no gate)": 0, "LMKL": -5}.get(method, -1 if blind else 1 + spread * seed)
        values = {"accuracy": 90 + lead, "gate_auc": 0.5 if blind else 0.95}
        return {"method": method, "setting": setting, "seed": seed} | values

    rows = [
        record(method, setting, seed)
        for method in ("LMKL-Net (no gate)", "LMKL", "LMKL-Net", "LMKL-Net (agreement gate)")
        for setting in ("clean", "one noisy", "one swapped")
        for seed in range(3)
    ]
    assert outcomes("beyond_gate", rows) == ["partly", "missed", "met", outcome]


@pytest.mark.parametrize(("forest", "outcome"), [((60, 99), "met"), ((72, 89), "missed")])
def test_the_path_is_judged_in_both_units_and_against_the_better_ranking(forest, outcome, outcomes):
    timing = {"seconds": 6, "fit_seconds": 1, "default_fit_seconds": 2, "objective_difference": 0}
    curves = {"LMMK": (70, 90), "mutual information": (60, 80), "random forest": forest}
    rows = [{"method": "LMMK", "setting": "timing"} | timing] + [
        {"method": method, "setting": f"n={n}", "accuracy": accuracy}
        for method, curve in curves.items()
        for n, accuracy in enumerate(curve, start=1)
    ]
    assert outcomes("beyond_path", rows) == ["missed", "met", "met", outcome]


def test_false_selections_do_not_count_as_recovered(outcomes):
    rows = [
        {"method": "stability", "setting": "weak", "n_real": 5, "n_selected": 6, "n_false": 2},
        {"method": "stability", "setting": "noise only", "n_selected": 1, "n_false": 1},
    ]
    assert outcomes("beyond_path", rows, "beyond_stability") == ["missed", "missed", "met"]


@pytest.mark.parametrize(("by", "outcome"), [(3, "met"), (3.1, "missed")])
def test_the_selectors_lead_is_over_the_peer_with_the_best_mean(by, outcome):
    accuracies = {"LMMK": (75, 80, 70), "mRMR": (72, 74, 70), "F-test": (99, 50, 50)}
    rows = [
        {"method": method, "dataset": name, "accuracy": accuracy}
        for method, values in accuracies.items()
        for name, accuracy in zip("abc", values, strict=True)
    ]
    low, high = stats.ttest_rel(accuracies["LMMK"], accuracies["mRMR"]).confidence_interval()
    found = beyond.leads_the_selectors(records(*rows), by)
    assert found[:2] == (f"+3.0 ({low:+.1f} to {high:+.1f}) over mRMR", outcome)


def test_a_speed_is_the_ratio_of_the_mean_times():
    timed = records({"times": {"LMMK": 1, "peer": 9}}, {"times": {"LMMK": 3, "peer": 3}}, {})
    assert beyond.selects_faster(timed, "peer", 3)[:2] == ("3.0 times as fast", "met")


def test_select_is_judged_where_the_peer_ran_and_where_there_are_rows_enough(outcomes):
    def run(method, n_rows, n_columns, seconds, n_kept):
        shape = {"setting": f"{n_rows}x{n_columns}", "n_rows": n_rows, "n_columns": n_columns}
        kept = {"n_informative": 5, "n_informative_selected": n_kept}
        return {"method": method, "seconds": seconds} | shape | kept

    rows = [
        run("reproduce select", 1000, 30, 11, 5),
        run("forward selection", 1000, 30, 10, 1),
        run("reproduce select", 62, 2000, 5, 2),
        run("reproduce select", 5000, 10, 31, 5),
    ]
    assert outcomes("beyond_selection", rows, "select_speed") == ["missed", "partly", "met"]
