"""The book's Sphinx extension: what a reader can take, the experiments' source, and sections."""

import ast
import re
import shutil
from collections.abc import Iterator
from functools import cache
from html import escape
from itertools import chain
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from reproduce.batch import sources
from reproduce.batch.export import as_csv
from reproduce.batch.notebook import book_notebooks, find_notebook
from reproduce.core.files import committed_results
from reproduce.runs.records import read_records, to_frame

#: A page with this many sections lists them.
_LONG = 4
#: The packages whose every module has a page. The API reference brings the others.
_SHOWN = ("experiments", "benchmarks")


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("reproduce_preview", False, "html")
    app.connect("html-page-context", _add_links)
    app.connect("html-collect-pages", _source_pages)
    app.connect("build-finished", _write_downloads)
    return {"parallel_read_safe": True}


def _link(text: str, address: str, download: bool = False) -> str:
    return f'<a href="{escape(address)}"{" download" * download}>{escape(text)}</a>'


def _built_notebooks(app: Sphinx) -> dict[str, Path]:
    built = app.env.found_docs
    return {name: path for name, path in book_notebooks().items() if f"notebooks/{name}" in built}


@cache
def _experiments(page: str) -> tuple[str, ...]:
    return find_notebook(page).experiments


def _record_links(name: str, root: str) -> list[str]:
    if not (committed_results() / name).is_dir():
        return []
    kinds = {"Records as CSV": "csv", "Records as JSON": "zip"}
    return [_link(text, f"{root}records/{name}.{suffix}", True) for text, suffix in kinds.items()]


def _toolbar(name: str) -> str:
    """The page of a further experiment's source offers that one's records."""
    links = [_link("Notebook", f"{name}.ipynb", download=True), *_record_links(name, "../")]
    for each in _experiments(name):
        text = "The experiment's source" if each == name else f"Source and records of {each}"
        links.append(_link(text, f"../source/experiments/{each}.html"))
    if repository := sources.repository():
        links += [_link(*link) for link in repository.links(name).items()]
    return f'<p class="take">{" ".join(links)}</p>'


def _sections(doctree: nodes.document) -> str:
    top = doctree.next_node(nodes.section)
    sections = [child for child in top or () if isinstance(child, nodes.section)]
    if len(sections) < _LONG:
        return ""
    links = " ".join(_link(each[0].astext(), f"#{each['ids'][0]}") for each in sections)
    return f'<nav class="sections" aria-label="Sections">On this page: {links}</nav>'


def _add_links(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    if doctree is None:
        return
    folder, _, name = page.rpartition("/")
    added = (_toolbar(name) if folder == "notebooks" else "") + _sections(doctree)
    body = context["body"].replace("</h1>", f"</h1>{added}", 1)
    # A notebook links to files of the project's folder, which the site has in other forms.
    body = re.sub(r'"\.\./reproduce/(experiments/\w+)\.py"', r'"../source/\1.html"', body)
    context["body"] = re.sub(r'"\.\./book/results/(\w+)"', r'"../records/\1.zip"', body)


def _imports(code: str) -> list[str]:
    """The modules with a page that this code imports, each as ``package/name``."""
    paths = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("reproduce."):
            module = "/".join(str(node.module).split(".")[1:])
            paths += [module, *(f"{module}/{alias.name}" for alias in node.names)]
    shown = (path for path in dict.fromkeys(paths) if path.partition("/")[0] in _SHOWN)
    return [path for path in shown if (sources.PACKAGE / f"{path}.py").exists()]


def _source_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
    """A page for each notebook's experiment, and for the protocols that it imports in turn."""
    pages = {name: page for page in _built_notebooks(app) for name in _experiments(page)}
    modules = [f"experiments/{name}" for name in pages]
    for module in modules:
        code = (path := sources.PACKAGE / f"{module}.py").read_text(encoding="utf-8")
        used = _imports(code)
        modules += [other for other in used if other not in modules]
        title, links = f"reproduce/{module}.py", []
        if module.startswith("experiments/") and path.stem in pages:
            links = [_link("Its page", f"../../notebooks/{pages[path.stem]}.html")]
            links += _record_links(path.stem, "../../")
        links += [_link(f"{other}.py", f"../{other}.html") for other in used]
        listing = app.builder.highlighter.highlight_block(code, "python")  # type: ignore[attr-defined]
        body = f'<h1><code class="literal">{title}</code></h1>'
        body += f'<p class="take">{" ".join(links)}</p>{listing}'
        yield f"source/{module}", {"title": title, "body": body}, "page.html"


def _write_downloads(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    site = Path(app.outdir)
    (site / "records").mkdir(exist_ok=True)
    for path in _built_notebooks(app).values():
        shutil.copyfile(path, site / "notebooks" / path.name)
    for name in chain(*map(_experiments, _built_notebooks(app))):
        if records := read_records(committed_results(), name):
            (site / "records" / f"{name}.csv").write_bytes(as_csv(to_frame(records)).encode())
            shutil.make_archive(str(site / "records" / name), "zip", committed_results(), name)
    if not app.config.reproduce_preview or "book/install" in app.env.found_docs:
        sources.write_archive(site / f"{sources.ARCHIVE}.tar.gz")
    if repository := sources.repository():
        sources.write_launch_folder(site / sources.LAUNCH, repository)
