import base64
import csv
import io
import re
import statistics

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reproduce.batch import sources
from reproduce.core.errors import InputError
from reproduce.core.parameters import as_bool
from reproduce.core.text import duration
from reproduce.report.downloads import to_csv
from reproduce.report.latex import to_latex
from reproduce.report.render import Spread, spread, table
from reproduce.report.verdicts import Difference


def downloaded(markup, suffix):
    content = re.search(rf'download="[^"]+\.{suffix}"[^>]*base64,([^"]*)"', markup)[1]
    return base64.b64decode(content).decode("utf-8-sig")


def test_each_number_gets_a_field_under_its_own_heading():
    frame = pd.DataFrame(
        {
            "Accuracy": [spread(pd.Series([90, 92, 94])), None],
            "Lead": [Difference(-1.25, -3, 0.5, 3), Difference(2, -np.inf, np.inf, 1)],
            "Kept": [1200, 3],
            "Time": [1 / 3, np.nan],
            "Label": ["5%", "=1+1"],
        },
        pd.Index(["10", "b"], name="Method"),
    )
    markup = table(frame, "T", formats={"Time": ".2g"})
    assert downloaded(markup, "csv").splitlines() == [
        "Method,Accuracy,Accuracy (std),Accuracy (runs),Lead,Lead (low),Lead (high),"
        "Kept,Time,Label",
        "10,92,2,3,-1.25,-3,0.5,1200,0.333333,5%",
        "b,,,,2.0,,,3,,'=1+1",
    ]
    first = re.sub("<[^>]*>", "", markup.split("<tr>")[2].replace("</td>", "|"))
    assert first == "10|92.0 ± 2.0|-1.2 (-3.0 to +0.5)|1,200|0.33|5%|"


@given(st.lists(st.floats(-1e4, 1e4), min_size=2, max_size=5))
def test_a_mean_and_its_spread_are_read_back(values):
    markup = table(pd.DataFrame({"x": [spread(pd.Series(values))]}), "T")
    (row,) = pd.read_csv(io.StringIO(downloaded(markup, "csv"))).to_numpy()
    expected = [statistics.mean(values), statistics.stdev(values), len(values)]
    assert list(row) == pytest.approx(expected, rel=1e-5, abs=1e-9)


def test_cells_stay_text():
    page = table(pd.DataFrame({"<b>": ["<script>x</script>"]}), "<i>", "a & b")
    assert not re.search("<(script|b|i)>", page)
    assert "&lt;b&gt;" in page
    assert "a &amp; b" in page


def test_text_stays_text_in_latex_and_csv():
    frame = pd.DataFrame({"@name": [r"\input{x} 5% a_b & $", "[x]"], "λ": [-1.5, None]})
    lines = to_latex(frame, "#1").splitlines()
    assert r"\caption{\#1}" in lines
    assert r"\begin{tabular}{lc}" in lines
    assert r"@name & $\lambda$ \\" in lines
    assert r"\textbackslash{}input\{x\} 5\% a\_b \& \$ & $-$1.5 \\" in lines
    assert r"{[}x{]} &  \\" in lines
    rows = list(csv.reader(io.StringIO(to_csv(frame))))
    assert rows == [["'@name", "λ"], [frame.iloc[0, 0], "-1.5"], ["[x]", ""]]


def test_a_download_has_the_tables_number_its_note_and_its_figures_as_shown():
    markup = table(
        pd.DataFrame({"Method": ["ν-SVC"], "%": [Spread(72.2, 0.3, 3)]}),
        "LMMK's Table 3",
        "† A stand-in.",
    )
    assert 'download="lmmk-table-3.tex"' in markup
    assert r"$\nu$-SVC & 72.2 $\pm$ 0.3 \\" in downloaded(markup, "tex")
    assert all("† A stand-in." in downloaded(markup, suffix) for suffix in ("tex", "csv"))


def test_durations():
    words = [duration(time).removeprefix("about ") for time in (0.2, 43, 200, 600, 9000, 1.234e7)]
    assert words == ["1 second", "40 seconds", "3 minutes", "10 minutes", "2.5 hours", "140 days"]


def test_booleans_as_text():
    assert [as_bool("x", v) for v in ("false", "No", 0, "TRUE", True)] == [0, 0, 0, 1, 1]
    with pytest.raises(InputError, match="x must be true or false"):
        as_bool("x", "maybe")


def test_launch_links_need_an_https_address(monkeypatch, tmp_path):
    monkeypatch.delenv("REPRODUCE_REPOSITORY", raising=False)
    assert sources.repository() is None
    for address in ("git@example.org:a/b.git", "https://name:word@example.org/a/b"):
        monkeypatch.setenv("REPRODUCE_REPOSITORY", address)
        with pytest.raises(InputError, match="https address"):
            sources.repository()
    monkeypatch.setenv("REPRODUCE_REPOSITORY", "https://example.org/a/b.git")
    monkeypatch.setenv("REPRODUCE_REVISION", "abc")
    assert list(sources.repository().links("x")) == ["Repository", "Open in Binder"]
    colab = sources.Repository("https://github.com/a/b", "abc").links("x")["Open in Colab"]
    assert colab == "https://colab.research.google.com/github/a/b/blob/launch/x.ipynb"
    sources.write_launch_folder(tmp_path, sources.repository())
    first = (tmp_path / "lmmk_mts.ipynb").read_text(encoding="utf-8").partition("markdown")[0]
    assert "%pip install" in first
    assert "git+https://example.org/a/b@abc" in first
    *_, torch, package = (tmp_path / "postBuild").read_text().splitlines()
    assert torch.endswith("/whl/cpu torch") and "git+https://example.org/a/b@abc" in package
