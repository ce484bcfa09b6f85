"""The README's figures and verdicts are those of the records."""

import re

import pytest

from reproduce.core.files import book_root
from reproduce.report.claims import page_claims
from reproduce.runs.study import stored_results

FOUND = (book_root() / "README.md").read_text("utf-8").split("## What we found")[1].split("##")[0]
ROWS = [line.strip("| ").split(" | ") for line in FOUND.splitlines() if line.startswith("| LM")]
PROSE = " ".join(FOUND.split())
#: Each row's page, and the start of its claim there if the README words it differently.
SOURCES = [
    ("lmmk_caltech101", None),
    ("lmmk_flowers17", None),
    ("lmmk_voc", None),
    *[("lmmk_mts", None)] * 3,
    ("lmmk_caltech101", None),
    ("lmklnet_binary", None),
    *[("lmklnet_multiclass", None)] * 2,
    ("lmklnet_timing", "LMKL-Net trains in a small fraction of OBSCURE's time"),
    ("lmklnet_timing", "LMKL-Net trains in a small fraction of OBSCURE's memory"),
    ("lmklnet_binary", "LMKL-Net beats UNIFORM"),
    ("lmklnet_multiclass", "LMKL-Net beats UNIFORM"),
    ("lmklnet_gates", "The gate improves on the same network"),
]


def figures(text):
    return re.findall(r"[+-]?\d+(?:\.\d+)?", text)


def claim(page, start):
    (found,) = (each for each in page_claims(page) if each.statement.startswith(start))
    return found


@pytest.mark.parametrize(("row", "source"), [*zip(ROWS, SOURCES, strict=True)])
def test_a_row_is_its_claim(row, source):
    statement, published, measured, verdict = row
    found = claim(source[0], source[1] or statement)
    assert verdict == found.verdict
    assert figures(published)[:1] == figures(found.published)[:1]
    assert figures(measured)[0] == figures(found.measured)[0]
    assert set(figures(measured)) <= set(figures(found.measured))


def test_the_accuracies_beyond_the_papers():
    found = claim("beyond_pretrained", "LMMK with pretrained kernels on Caltech-101")
    assert f"{figures(found.measured)[0]}% on Caltech-101" in PROSE
    ours = page_claims("beyond_classifiers")
    for start, n_claims, least in ("keeps up with the best", 5, -1), ("leads five usual", 2, 0):
        leads = [re.search(r"[+-]\d\S*", c.measured)[0] for c in ours if start in c.statement]
        assert len(leads) == n_claims and min(map(float, leads)) > least


def test_the_solver_s_speed():
    (run,) = stored_results("lmmk_speed").frame.query("setting == 'peers'").itertuples()
    assert f"{run.highs_seconds / run.seconds:,.0f} times as fast as HiGHS" in PROSE
    assert f"{run.cvxpy_seconds / run.seconds:,.0f} times as fast as cvxpy" in PROSE
    assert run.hardware.split(",")[0] in PROSE
