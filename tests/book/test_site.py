"""The built book, opened from disk as a reader would."""

import socket
from importlib import import_module

import pytest

from reproduce.batch.build import listed_pages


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
    page = reader.open(site / "book" / "verdicts.html")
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


def test_the_first_screen_has_the_verdicts_on_both_papers(site, reader):
    page = reader.open(site / "book" / "index.html")
    _, last = (board.bounding_box() for board in page.locator(".scoreboard").all())
    assert last["y"] + last["height"] <= page.viewport_size["height"]


def test_a_phone_shows_every_verdict_without_scrolling_sideways(site, reader):
    page = reader.open(site / "book" / "index.html")
    page.set_viewport_size({"width": 360, "height": 740})
    edges = "badges => badges.map(badge => badge.getBoundingClientRect().right)"
    assert 0 < max(page.locator(".verdict").evaluate_all(edges)) <= 360


FAULTS = [
    ("console error", "<script>undefinedName()</script>"),
    ("console error", '<script src="missing.js"></script>'),
    ("broken link", '<a href="missing.html">x</a>'),
    ("broken anchor", '<a href="#missing">x</a>'),
    ("broken anchor", '<a href="other.html#missing">x</a>'),
    ("broken image", '<img src="data:image/png;base64,AAAA">'),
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
    original = site / "book" / "verdicts.html"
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
