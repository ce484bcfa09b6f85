import base64
import csv
import io
import re
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reproduce.batch import sources
from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.parameters import as_bool
from reproduce.report.downloads import to_csv
from reproduce.report.fields import Text, fields, numbers
from reproduce.report.latex import to_latex
from reproduce.report.rerun import duration
from reproduce.report.tables import mean_and_spread, series, table
from reproduce.report.verdicts import NOT_MEASURED, Difference
from reproduce.report.worked import worked_cell


def downloaded(markup, suffix):
    content = re.search(rf'download="[^"]+\.{suffix}"[^>]*base64,([^"]*)"', markup)[1]
    return base64.b64decode(content).decode("utf-8-sig")


def test_each_number_gets_a_field_under_its_own_heading():
    header = ["Method", "Accuracy, %", "Lead", "Kept", "Time", "Label"]
    kept = numbers("{:.1f} of {total:,}", 9.64, total=1200)
    rows = [
        ["10", "91.7 ± 3.8% ×10", Difference(-1.25, -3, 0.5, 3), kept, "1,283 s", Text("5%")],
        ["b", NOT_MEASURED, Difference(2, 0, 0, 1), "–", "timed out", "=1+1"],
    ]
    assert downloaded(table(header, rows, title="T"), "csv").splitlines() == [
        'Method,"Accuracy, %","Accuracy, % (std)","Accuracy, % (runs)",Lead,Lead (low),Lead (high),'
        "Kept,Kept (total),Time (s),Time (note),Label",
        "10,91.7,3.8,10,-1.2,-3.0,0.5,9.6,1200,1283,,5%",
        "b,,,,2.0,,,,,,timed out,'=1+1",
    ]


@given(st.lists(st.floats(-1e4, 1e4), min_size=2, max_size=5))
def test_a_mean_and_its_spread_are_read_back_as_shown(values):
    values = pd.Series(values)
    expected = {"": Decimal(f"{values.mean():.1f}"), "std": Decimal(f"{values.std():.1f}")}
    assert fields(mean_and_spread(values)) == expected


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
    markup = table(["Method", "%"], [["ν-SVC", "72.2 ± 0.3"]], "† A stand-in.", "LMMK's Table 3")
    assert 'download="lmmk-table-3.tex"' in markup
    assert r"$\nu$-SVC & 72.2 $\pm$ 0.3 \\" in downloaded(markup, "tex")
    assert all("† A stand-in." in downloaded(markup, suffix) for suffix in ("tex", "csv"))


def test_the_worked_cell_names_the_set_that_it_ran_on():
    run = "lmmk_mts", "utkinect", "LMMK"
    worked = worked_cell(*run, bundled="digits")
    assert (worked.dataset, worked.real) == ("digits", False)
    assert "reproduce data fetch utkinect" in worked.sentence
    assert 'data-worked="bundled"' in worked.beside_record(accuracy=worked.record["accuracy"])
    with pytest.raises(MissingDataError):
        worked_cell(*run, bundled="digits", example="real")


def test_a_real_worked_cell_agrees_only_with_its_record(monkeypatch):
    monkeypatch.setattr("reproduce.report.worked._copy", lambda name: "mirror")
    run = "lmmk_mts", "utkinect", "kNN-ave"
    worked = worked_cell(*run, bundled="digits")
    accuracy = worked.record["accuracy"]
    assert 'data-worked="agrees"' in worked.beside_record(accuracy=accuracy)
    assert 'data-worked="differs"' in worked.beside_record(accuracy=accuracy + 0.01)
    for options in ({"slow": True}, {"scale": "smoke"}, {"example": "bundled"}):
        assert worked_cell(*run, bundled="digits", **options).dataset == "digits"


def test_durations():
    words = [duration(seconds).removeprefix("about ") for seconds in (0.2, 43, 600, 9000)]
    assert words == ["1 second", "40 seconds", "10 minutes", "2.5 hours"]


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


def test_a_readers_method_joins_the_books_series_on_the_same_copy_alone():
    rows = [
        ("book", "a", "LMMK", "mirror"),
        ("rerun", "a", "LMMK", "mirror"),
        ("rerun", "a", "Mine", "mirror"),
        ("rerun", "a", "Mine", "official"),
        ("rerun", "b", "Mine", "official"),
    ]
    frame = pd.DataFrame(rows, columns=["source", "dataset", "method", "copy"]).assign(device="cpu")
    assert [list(part.frame.index) for part in series(frame, ["Mine"])] == [[0, 2, 4], [1], [3]]
    assert list(series(frame)[0].frame.index) == [0]
