"""The built book, opened from disk as a reader would."""

import base64
import html
import json
import os
import re
import shutil
import socket
import subprocess
import tarfile
import zipfile
from importlib import import_module

import nbformat
import pandas as pd
import pytest

from reproduce.batch.build import listed_pages
from reproduce.batch.notebook import book_notebooks, execute_notebook, find_notebook
from reproduce.batch.steps import stored_steps
from reproduce.core.files import book_root, committed_results
from reproduce.report.latex import to_latex
from reproduce.runs.records import read_records

RESULTS = [
    name for name, path in book_notebooks().items() if "run_study(" in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", [*listed_pages(), "search", "genindex"])
def test_a_page_is_sound(name, site, reader):
    assert reader.problems(site / f"{name}.html") == {}


@pytest.mark.parametrize("package", ["", ".kernels", ".descriptors", ".apply", ".datasets"])
def test_the_api_reference_has_every_public_class_and_function(package, site):
    module = import_module(f"reproduce{package}")
    page = (site / "book" / "api.html").read_text(encoding="utf-8")
    names = [name for name in module.__all__ if callable(getattr(module, name))]
    assert [name for name in names if f'id="{module.__name__}.{name}"' not in page] == []


def test_formulas_are_typeset(site, reader):
    page = reader.open(site / "book" / "claims.html")
    assert page.wait_for_selector("div.math mjx-container").bounding_box()["height"] > 20


def test_search_leads_to_a_page(site, reader):
    page = reader.open(site / "search.html")
    page.locator("article input[name=q], .bd-search-container input[name=q]").first.fill(
        "impostors"
    )
    page.keyboard.press("Enter")
    page.locator("#search-results a[href*='book/lmmk.html']").first.click()
    page.wait_for_url("**/book/lmmk.html*")
    assert reader.errors == []


def test_the_first_screen_has_the_conclusions_on_both_papers(site, reader):
    page = reader.open(site / "book" / "index.html")
    for name in ("Large-Margin Multiple Kernel Learning", "Localized Multiple Kernel Learning"):
        box = page.locator("article p", has_text=name).bounding_box()
        assert box["y"] + box["height"] <= page.viewport_size["height"]


@pytest.mark.parametrize("name", RESULTS)
def test_a_page_gives_its_notebook_records_and_source(name, site, reader):
    page = reader.open(site / "notebooks" / f"{name}.html")

    def linked(text):
        return site / "notebooks" / page.locator("p.take a", has_text=text).get_attribute("href")

    assert nbformat.read(linked("Notebook"), 4) == nbformat.read(book_notebooks()[name], 4)
    if records := read_records(committed_results(), name):
        assert len(pd.read_csv(linked("CSV"))) == len(records)
        with zipfile.ZipFile(linked("JSON")) as archive:
            kept = [json.loads(archive.read(n)) for n in archive.namelist() if n.endswith(".json")]
        assert len(kept) == len(records)
        assert kept[0] in records
    source = linked("experiment's source").resolve()
    code = (book_root() / "reproduce" / "experiments" / f"{name}.py").read_text(encoding="utf-8")
    assert reader.open(source).locator("article pre").text_content().strip() == code.strip()


@pytest.mark.parametrize("name", RESULTS)
def test_the_worked_run_equals_its_record(name, site, tmp_path, request):
    """The build has run it if its set is present and quick, or else shows its stored output.

    With ``REPRODUCE_SLOW`` set, the slow ones run here.
    """
    page = (site / "notebooks" / f"{name}.html").read_text(encoding="utf-8")
    stored = stored_steps(name)
    live = 'data-steps="live"' in page
    if not live and os.environ.get("REPRODUCE_SLOW"):
        request.getfixturevalue("real_data")("")
        out = tmp_path / "out.ipynb"
        assert not execute_notebook(find_notebook(name), {"example": "real"}, out, dict(os.environ))
        page, live = out.read_text(encoding="utf-8").replace('\\"', '"'), True
    (state,) = re.findall(r'data-worked="([\w-]+)"', page)
    if state == "other-copy":
        pytest.skip("the data folder has another copy of the set than the record's")
    assert state == "agrees"
    assert live or 'data-steps="stored"' in page
    if stored and not stored["tolerance"]:
        outputs = (output for cell in stored["cells"] for output in cell["outputs"])
        printed = [line for output in outputs for line in output.get("text", "").splitlines()]
        assert [line for line in printed if line not in html.unescape(page)] == []


def test_a_browser_saves_a_table_with_the_papers_figures_in_their_column(site, reader):
    page = reader.open(site / "notebooks" / "lmmk_mts.html")
    with page.expect_download() as saved:
        page.locator("article a[download^='lmmk-table-4'][download$='.csv']").click()
    lmmk = pd.read_csv(saved.value.path(), index_col=0).loc["LMMK"]
    records = pd.DataFrame(read_records(committed_results(), "lmmk_mts"))
    ours = records.query("dataset == 'utkinect' and method == 'LMMK'").drop_duplicates("seed")
    assert (lmmk["UTKinect (paper)"], lmmk["PEMS-SF (paper)"]) == (95.6, 91.3)
    assert lmmk["UTKinect"] == pytest.approx(ours["accuracy"].mean(), rel=1e-5)
    assert lmmk["UTKinect (std)"] == pytest.approx(ours["accuracy"].std(), rel=1e-5)


def test_two_panels_stack_on_a_phone(site, reader):
    page = reader.open(site / "book" / "index.html")
    wide = "document.querySelector('.plot img').naturalWidth"
    tall = "document.querySelector('.plot img').naturalHeight"
    assert page.evaluate(f"{wide} > {tall}")
    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function(f"{tall} > 1.3 * {wide}")


def test_an_api_entry_leads_to_its_source(site, reader):
    page = reader.open(site / "book" / "api.html")
    page.locator("[id='reproduce.LMMKCV'] .viewcode-link").click()
    page.wait_for_url("**/_modules/**")
    assert "class LMMKCV" in page.locator("[id=LMMKCV]").text_content()


def test_the_source_archive_has_the_package_and_every_record(site):
    with tarfile.open(site / "reproduce-source.tar.gz") as archive:
        names = {name.removeprefix("reproduce-source/") for name in archive.getnames()}
    records = {path.relative_to(book_root()).as_posix() for path in committed_results().rglob("*")}
    assert {"pyproject.toml", "reproduce/lmmk/solver.py", *records} <= names


def test_a_phone_shows_every_verdict_without_scrolling_sideways(site, reader):
    page = reader.open(site / "book" / "claims.html")
    page.set_viewport_size({"width": 360, "height": 740})
    edges = "badges => badges.map(badge => badge.getBoundingClientRect().right)"
    assert 0 < max(page.locator(".verdict").evaluate_all(edges)) <= 360


def download(name, content):
    return f'<a download="{name}" href="data:;base64,{base64.b64encode(content).decode()}">x</a>'


SVG = "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>"
TITLE, TABLE = '<p><span class="table-title">T</span></p>', '<div class="results"><table><td>'
FAULTS = [
    ("bad download", download("a.pdf", b"<html>")),
    ("bad download", download("a.svg", b"<html/>")),
    ("bad download", download("a.csv", "a,b\nx,1.0 ± 0.2".encode())),
    ("bad download", download("a.csv", b"a,b\nx,1,2")),
    ("bad download", download("a.tex", b"\\begin{tabular}{ll}\na & b & c \\\\")),
    ("table without a title", f"{TABLE}x</table></div>"),
    ("shared title", f"{TITLE}{TABLE}x</table></div>" * 2),
    ("two lines in a cell", f"{TITLE}{TABLE}1<br>2</table></div>"),
    ("wrapped number", f'{TITLE}{TABLE}<p style="width: 1px"><span class="number">1 ± 2</table>'),
    ("table cut off", '<div style="overflow: auto"><table width="1400"><td>x</table></div>'),
    ("figure without a description", f'<img src="data:image/svg+xml,{SVG}">'),
    ("console error", "<script>undefinedName()</script>"),
    ("console error", '<script src="missing.js"></script>'),
    ("broken link", '<a href="missing.html">x</a>'),
    ("broken anchor", '<a href="#missing">x</a>'),
    ("broken anchor", '<a href="other.html#missing">x</a>'),
    ("broken image", '<img alt="a b c d e f" src="data:image/png;base64,AAAA">'),
    ("raw TeX", r"<p>\(x\)</p>"),
    ("raw TeX", "<p>$x^2$</p>"),
    ("traceback", "<pre>Traceback (most recent call last):</pre>"),
    ("error output", '<div class="output stderr">careful</div>'),
    ("unformatted value", "<p>nan%</p>"),
    ("wider than a phone", '<div style="overflow: hidden"><table width="900"><td>x</table></div>'),
    (None, '<a href="other.html#here">x</a> <code>$A$</code>'),
    (None, '<div style="overflow: auto"><table width="900"><td>x</table></div>'),
]


@pytest.mark.parametrize(("kind", "markup"), FAULTS)
def test_each_fault_is_noticed(kind, markup, reader, tmp_path):
    (tmp_path / "other.html").write_text('<p id="here">')
    (tmp_path / "page.html").write_text(f"<!doctype html><article>{markup}</article>")
    assert list(reader.problems(tmp_path / "page.html")) == [kind] * bool(kind)


def test_a_mistyped_formula_is_noticed_in_a_real_page(site, reader, tmp_path):
    original = site / "book" / "claims.html"
    text = original.read_text(encoding="utf-8").replace(r"\frac", r"\farc")
    text = text.replace("<head>", f'<head><base href="{original.as_uri()}">')
    (tmp_path / "page.html").write_text(text, encoding="utf-8")
    assert "bad formula" in reader.problems(tmp_path / "page.html")


def test_a_page_cannot_fetch_from_a_server(reader, tmp_path):
    """The address is a port that this test holds, and nothing connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = "http://{}:{}/script.js".format(*server.getsockname())
        (tmp_path / "page.html").write_text(f'<!doctype html><script src="{address}"></script>')
        assert list(reader.problems(tmp_path / "page.html")) == ["console error"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_every_latex_download_compiles_and_fits_an_a4_page(site, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    pages = (path.read_text(encoding="utf-8") for path in sorted(site.glob("[bn]*/*.html")))
    found = (re.findall(r'href="data:application/x-tex[^,]*,([^"]+)"', page) for page in pages)
    tables = [base64.b64decode(each).decode() for page in found for each in page]
    tables.append(to_latex(pd.DataFrame({"Σ": ["ν-SVC & $"] * 99, "λ": "-1 ± 2"}), "Long"))
    opening = r"\documentclass[a4paper]{article}\usepackage{booktabs,graphicx,longtable}"
    body = "\n\\clearpage\n".join(tables)
    (tmp_path / "all.tex").write_text(
        f"{opening}\\begin{{document}}\n{body}\\end{{document}}", "utf-8"
    )
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert len(tables) > 50 and done.returncode == 0, re.findall("^!.*\n.*", done.stdout, re.M)
    assert re.findall(r"Overfull \\hbox.*alignment.*|Float too large.*", done.stdout) == []
