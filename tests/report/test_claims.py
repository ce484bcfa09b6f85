"""The file of claims on the committed records, and its rules on made-up ones."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from docutils.nodes import make_id

from reproduce.core.files import book_root
from reproduce.report import claims, overview, rules
from reproduce.report.claims import groups, judged
from reproduce.report.evidence import committed, shown, where
from reproduce.report.measures import lmmk
from reproduce.report.published import published
from reproduce.runs.study import stored_results

PAPER = where(published("LMMK", 4), dataset="utkinect")
BASELINES = [name for name in PAPER["method"] if name != "LMMK"]


@pytest.mark.parametrize("group", groups(), ids=lambda group: group.get("page", "untested"))
def test_each_claim_is_complete_and_leads_to_its_evidence(group):
    for claim in judged(group):
        decided = ("met", "missed") if claim.target else ("reproduced", "not reproduced")
        assert claim.verdict in {*decided, "partly", "inconclusive", "not measured"}
        assert claim.published and claim.measured
        assert claim.topic in ("", *overview.TOPICS) and bool(claim.topic) <= bool(claim.case)
        if claim.section:
            source = (book_root() / "notebooks" / f"{claim.page}.py").read_text(encoding="utf-8")
            assert claim.section in map(make_id, re.findall(r"^# ##+ (.+)", source, re.MULTILINE))
        if not claim.target:
            assert bool(claim.conditions) == (claim.verdict != "not measured")
            assert len(re.findall("[A-Za-z]{4,}", claim.measured)) <= 6, claim.measured
            assert claim.basis or claim.verdict not in ("inconclusive", "not measured")


def records(accuracies, method="LMMK", **fields):
    common = {"experiment": "lmmk_mts", "dataset": "utkinect", "Set": "UTKinect", "copy": "mirror"}
    common |= {"scale": "book", "device": "cpu", "setting": "", "n_train": 100, "n_test": 50}
    common |= {"method": method, "n_selected": 20, "weights": [[1] * 60] * len(accuracies)}
    return pd.DataFrame(common | fields | {"seed": range(len(accuracies)), "accuracy": accuracies})


@pytest.mark.parametrize(
    ("ours", "kept", "expected"),
    [
        ([95, 96, 95], 20, ["reproduced", "reproduced", "reproduced", "not measured"]),
        ([92, 92, 91], 30, ["partly", "partly", "reproduced", "not reproduced"]),
        ([70, 72, 71], 60, ["not reproduced"] * 4),
    ],
)
def test_table_4_verdicts_follow_the_records(ours, kept, expected, monkeypatch):
    """With only two of the baselines measured, beating them all can fail, but not hold."""
    rivals = records([83, 84, 83], "kNN-ave"), records([93, 94, 93], "SVM-ave")
    frame = pd.concat([records(ours, n_selected=kept), *rivals], ignore_index=True)
    monkeypatch.setattr(claims, "committed", lambda *_: frame)
    (group,) = (each for each in groups() if each.get("page") == "lmmk_mts")
    entries = (e for e in claims._entries(group) if e["where"].get("dataset") == "utkinect")
    assert [claims._judge(entry).verdict for entry in entries] == expected


def test_a_shortfall_needs_its_controls_and_other_data_confirms_nothing():
    frame = pd.concat([records([70]), records([60], "kNN-ave"), records([92], "DLK")])
    assert rules.accuracy(frame, PAPER, "LMMK").verdict == "not reproduced"
    found = rules.accuracy(frame, PAPER, "LMMK", ["kNN-ave"])
    assert found[1:3] == (
        "inconclusive",
        "the control fails: kNN-ave has 60.0% (the paper's 83.7%)",
    )
    assert rules.accuracy(records([99], copy="subset"), PAPER, "LMMK").verdict == "inconclusive"


def test_ranks_and_rounds_follow_the_records():
    """Five baselines keep no more channels than LMMK, and the last, MKL-TR, is the best."""
    rivals = (
        records([70 + 3 * n] * 9, name, n_selected=23 - n) for n, name in enumerate(BASELINES)
    )
    frame = pd.concat([records([90, 91], objectives=[[8, 4], [5, 5]]), *rivals], ignore_index=True)
    assert lmmk.among_the_sparsest(frame, PAPER)[:2] == ("place 6 of 9", "not reproduced")
    assert lmmk.best_baseline(frame, PAPER, ["DMKL", "MKL-TR"]).verdict == "reproduced"
    assert lmmk.rounds_help(frame)[:2] == ("in 1 of 2 runs, by 25% on average", "partly")


def test_a_page_shows_a_readers_method_on_the_books_data_but_no_rerun():
    results = stored_results("lmmk_mts")
    own = [
        records([1], "Mine"),
        records([2], "Mine", dataset="pems-sf", copy="official"),
        records([3], "Mine", scale="smoke"),
        records([4], "LMMK"),
    ]
    frame = pd.concat([results.frame, pd.concat(own).assign(source="rerun")])
    found = shown(replace(results, frame=frame, added=["Mine"]))
    assert list(found["accuracy"]) == [*committed("lmmk_mts")["accuracy"], 1]
