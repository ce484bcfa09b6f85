"""A headless browser without a network, and what it looks for in a page."""

import base64
import csv
import io
import os
import re
import shutil
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname
from xml.etree import ElementTree

import pytest
from playwright.sync_api import Error, sync_playwright

from reproduce.batch.build import build_book

DESKTOP, PHONE = {"width": 1280, "height": 768}, {"width": 360, "height": 740}

SURVEY = """async () => {
  await window.MathJax?.startup?.promise;
  const article = document.querySelector("article") ?? document.body;
  const prose = article.cloneNode(true);
  prose.querySelectorAll("pre, code, script, style, mjx-container").forEach(node => node.remove());
  const all = selector => [...document.querySelectorAll(selector)];
  await Promise.allSettled(all("img").map(image => image.decode()));
  const text = node => node.textContent.trim();
  const height = node => node.getClientRects().length;
  const results = all("div.results"), titles = all(".table-title").map(text);
  const heading = box => box.previousElementSibling?.querySelector(".table-title");
  const start = box => text(box).slice(0, 60);
  return {
    downloads: all("a[download][href^='data:']").map(link => [link.download, link.href]),
    "table cut off": all("article table")
      .filter(table => table.parentElement.scrollWidth > table.parentElement.clientWidth + 1)
      .map(table => `${table.scrollWidth} px: ${start(table)}`),
    "table without a title": results.filter(box => !heading(box)?.textContent).map(start),
    "shared title": titles.filter((title, place) => titles.indexOf(title) < place),
    "two lines in a cell": all("div.results td br").map(node => text(node.parentElement)),
    "wrapped number": all("div.results .number").filter(node => height(node) > 1).map(text),
    "figure without a description": all("article img")
      .filter(image => image.alt.split(" ").length < 6).map(image => image.alt),
    prose: prose.textContent,
    text: article.textContent,
    links: all("a[href]").map(link => link.href),
    ids: all("[id]").map(node => node.id),
    "broken image": all("img").filter(image => !image.naturalWidth).map(image => image.src),
    "bad formula": all("mjx-merror, mjx-container [mathcolor=red]").map(node => node.textContent),
    "error output": all(".output.stderr, .output.traceback").map(node => node.textContent),
  };
}"""

# What sticks out of the screen, unless it lies in a box that scrolls sideways within the article.
TOO_WIDE = """() => {
  const article = document.querySelector("article") ?? document.body;
  const sticksOut = node => node.getBoundingClientRect().right > innerWidth + 1;
  const scrolls = node => node !== article && (
    (/auto|scroll/.test(getComputedStyle(node).overflowX) && !sticksOut(node))
    || scrolls(node.parentElement));
  const wide = [...article.querySelectorAll(":is(table, img, pre, p, li, dt, mjx-container)")]
    .filter(node => sticksOut(node) && !scrolls(node))
    .map(node => node.outerHTML.slice(0, 80));
  return document.documentElement.scrollWidth > innerWidth ? ["the page", ...wide] : wide;
}"""

PATTERNS = {
    "raw TeX": ("prose", r"\\[(\[]|\\[a-zA-Z]{2,}|\$[^$\s][^$\n]*\$|[_^]\{"),
    "traceback": ("text", r"Traceback \(most recent call last\)"),
    "unformatted value": ("prose", r"\bnan\b|\bat 0x[0-9a-f]+>|<formatted output"),
}

SEVERAL_NUMBERS = re.compile(r"'?[-+]?\d[\d.,]*%?\s*(?:±|/|of|to|×|\(|paper)\s*[-+]?\d")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The book that ``REPRODUCE_SITE`` names, or else one built now."""
    if given := os.environ.get("REPRODUCE_SITE"):
        return Path(given).resolve()
    return build_book(tmp_path_factory.mktemp("site")).parent


@pytest.fixture(scope="module")  # Playwright's event loop must end before other tests need theirs
def browser():
    installed = map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))
    named = os.environ.get("REPRODUCE_BROWSER")
    path = (shutil.which(named) or named) if named else next(filter(None, installed), None)
    with sync_playwright() as playwright:
        try:
            launched = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        except Error as error:
            pytest.fail(f"No browser: run `make browser`, or set REPRODUCE_BROWSER. {error}")
        yield launched
        launched.close()


class Reader:
    """One tab that can open local files and nothing else."""

    def __init__(self, browser):
        self.page = browser.new_page(viewport=DESKTOP, offline=True, reduced_motion="reduce")
        self.page.route(re.compile("^(?!file:)"), lambda route: route.abort())
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._heard)

    def _heard(self, message):
        if message.type == "error":
            self.errors.append(f"{message.text} {message.location['url']}")

    def open(self, path):
        self.errors.clear()
        self.page.set_viewport_size(DESKTOP)
        self.page.goto(path.as_uri())
        return self.page

    def problems(self, path):
        """What is wrong with a page, by kind."""
        seen = self.open(path).evaluate(SURVEY)
        found = {kind: examples for kind, examples in seen.items() if " " in kind}
        faults = ((name, fault_in(name, address)) for name, address in seen["downloads"])
        found["bad download"] = [f"{name}: {fault}" for name, fault in faults if fault]
        for kind, (part, pattern) in PATTERNS.items():
            found[kind] = re.findall(f".{{0,30}}(?:{pattern}).{{0,30}}", seen[part])
        found["broken link"], found["broken anchor"] = [], []
        for link in (link for link in map(urlsplit, set(seen["links"])) if link.scheme == "file"):
            target = Path(url2pathname(link.path))
            if not target.is_file():
                found["broken link"].append(link.geturl())
            elif link.fragment and unquote(link.fragment) not in (
                seen["ids"] if target == path else _ids(target)
            ):
                found["broken anchor"].append(link.geturl())
        self.page.set_viewport_size(PHONE)
        found["wider than a phone"] = self.page.evaluate(TOO_WIDE)
        found["console error"] = list(self.errors)
        return {kind: examples for kind, examples in found.items() if examples}


def fault_in(name, address):
    """Why a download is not what its name says, if it is not."""
    content, suffix = base64.b64decode(address.partition(",")[2]), Path(name).suffix
    if suffix == ".pdf":
        return None if content.startswith(b"%PDF-") and b"%%EOF" in content[-9:] else "no PDF"
    if suffix == ".svg":
        return None if ElementTree.fromstring(content).tag.endswith("}svg") else "no SVG"
    text = content.decode("utf-8-sig")
    if suffix == ".tex":
        columns = re.search(r"\\begin\{(?:tabular|longtable)\}\{(.+)\}", text)
        rows = re.findall(r"^(?!\\caption|\\multicolumn).*\\\\$", text, re.MULTILINE)
        widths = {len(re.split(r"(?<!\\)&", row)) for row in rows}
        return (
            None
            if columns and widths == {len(re.sub(r"\{.*?\}", "", columns[1]))}
            else "no LaTeX table"
        )
    header, *rows = csv.reader(io.StringIO(text))
    if any(len(row) != len(header) for row in rows):
        return "rows of different lengths"
    if header[0] in ("Claim", "Aim"):  # these hold sentences
        return None
    crowded = (field for row in rows for field in row[1:] if SEVERAL_NUMBERS.match(field))
    return next((f"several numbers in {field!r}" for field in crowded), None)


@cache
def _ids(path):
    return set(map(unescape, re.findall(r'\sid="([^"]+)"', path.read_text(encoding="utf-8"))))


@pytest.fixture(scope="module")
def reader(browser):
    return Reader(browser)
