import re

import pytest

from reproduce.report import agreement, overview, style, tables
from reproduce.report.published import published
from reproduce.report.untested import untested_claims
from reproduce.report.verdicts import ACCURACY, BEST, Claim
from reproduce.runs.study import stored_results

PAGES = [page for pages in (*overview.PAGES.values(), overview.BEYOND) for page in pages]


@pytest.mark.parametrize("page", PAGES)
def test_a_claim_has_its_page_and_a_missing_verdict_has_its_reason(page):
    claims = overview.page_claims(page)
    assert {claim.page for claim in claims} == {page}
    judged = {"met", "missed"} if page in overview.BEYOND else {"reproduced", "not reproduced"}
    for claim in claims:
        assert claim.verdict in {*judged, "partly", "inconclusive", "not measured"}
        assert claim.published
        assert claim.measured not in ("", "not measured")
        assert bool(claim.topic) <= bool(claim.case)


def test_the_summary_counts_claims_and_one_loss_refutes_beating_everyone(monkeypatch):
    claims = [
        Claim("s", "p", "m", verdict, "page", topic, "<set>", "smaller", "part")
        for topic in (ACCURACY, BEST)
        for verdict in ("reproduced", "not reproduced")
    ]
    monkeypatch.setitem(overview.PAGES, "LMMK", {"page": "Heading"})
    monkeypatch.setattr(overview, "page_claims", lambda page: claims)
    badges = re.findall(r'class="verdict ([\w-]+)">([^<]+)', overview.summary("LMMK"))
    n_untested = len(untested_claims("LMMK"))
    assert badges[:2] == [("partly", "&lt;set&gt;*"), ("not-reproduced", "&lt;set&gt;*")]
    counts = ["2 reproduced", "0 partly", "2 not reproduced", "0 inconclusive"]
    counts += [f"{n_untested} not measured"]
    assert [text for _, text in badges[2:]] == counts
    assert overview.paper_claims("LMMK").count("<a href") == 4 + n_untested
    assert overview.paper_claims("LMMK").count('/page.html#part"') == 4


def test_a_claim_stays_text():
    page = tables.claims_table({"<h>": [Claim("<s>", "<p>", "<m>", "partly", "page")]}, "")
    assert not re.search("<[hspm]>", page)


@pytest.mark.parametrize(("paper", "table"), [("lmmk", 1), ("lmmk", 3), ("lmklnet", 1)])
def test_the_methods_of_one_table_differ_without_colour(paper, table):
    names = [*published(paper, table)["method"].unique(), "one of ours", "another"]
    assert len({look["marker"] for look in style.looks(names).values()}) == len(names)


def test_every_published_cell_is_plotted_or_has_no_record():
    cells = agreement.cells()
    typed = [("lmmk", n) for n in (1, 2, 3, 4)] + [("lmklnet", n) for n in (1, 2)]
    assert len(cells) == sum(len(published(*table)) for table in typed)
    frame = stored_results("lmmk_mts").frame.query("dataset == 'auslan' and method == 'DLK'")
    (row,) = cells.query("dataset == 'auslan' and method == 'DLK'").itertuples()
    assert row.measured == pytest.approx(frame.drop_duplicates("seed")["accuracy"].mean())
    assert cells.query("dataset == 'pems-sf'")["measured"].isna().all()
    axes = agreement.plot_cells()
    marks = sum(
        len(line.get_xdata()) for ax in axes for line in ax.lines if line.get_ls() == "None"
    )
    assert marks == cells["measured"].count()
