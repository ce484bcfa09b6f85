import re

import pytest

from reproduce.report import agreement, overview, style
from reproduce.report.claims import Claim
from reproduce.report.published import published
from reproduce.runs.study import stored_results


def test_the_summary_counts_claims_and_one_loss_refutes_beating_everyone(monkeypatch):
    claims = [
        Claim("<s>", "<p>", "<m>", verdict, "page", topic, "<set>", "smaller", "part")
        for topic in ("reaches its published accuracy", "beats every baseline")
        for verdict in ("reproduced", "not reproduced")
    ]
    monkeypatch.setattr(overview, "groups", lambda: [{"paper": "LMMK", "heading": "<h>"}])
    monkeypatch.setattr(overview, "judged", lambda group: claims)
    badges = re.findall(r'class="verdict ([\w-]+)">([^<]+)', overview.summary("LMMK"))
    assert badges[:2] == [("partly", "&lt;set&gt;*"), ("not-reproduced", "&lt;set&gt;*")]
    counts = ["2 reproduced", "0 partly", "2 not reproduced", "0 inconclusive", "0 not measured"]
    assert [text for _, text in badges[2:]] == counts
    assert overview.paper_claims("LMMK").count('/page.html#part"') == 4
    assert not re.search("<[hspm]>", overview.paper_claims("LMMK")), "a claim stays text"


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
    axes = agreement.plot_cells(cells)
    marks = sum(
        len(line.get_xdata()) for ax in axes for line in ax.lines if line.get_ls() == "None"
    )
    assert marks == cells["measured"].count()
