import os

import pytest
from jupyter_cache import get_cache
from myst_nb.core.read import myst_nb_reader_plugin
from nbformat import v4

from reproduce.batch import build
from reproduce.batch.build import build_book
from reproduce.batch.execution import execute_pages
from reproduce.core.errors import InputError


def test_pages_share_no_names_and_a_failure_spares_the_rest(tmp_path):
    sources = {"first": "x = 6 * 7\nx", "second": "x", "third": "import os\nprint(os.getcwd())"}
    pages = {
        tmp_path / name: v4.new_notebook(cells=[v4.new_code_cell(source)])
        for name, source in sources.items()
    }
    failures = execute_pages(pages, dict(os.environ), timeout=60, n_kernels=1)
    assert list(failures) == [tmp_path / "second"]
    assert "NameError" in failures[tmp_path / "second"]
    assert pages[tmp_path / "first"].cells[0].outputs[0].data["text/plain"] == "42"
    assert pages[tmp_path / "third"].cells[0].outputs[0].text.strip() == str(tmp_path.resolve())


def test_jupyter_book_finds_the_executed_pages_and_runs_none_again(tmp_path, monkeypatch):
    monkeypatch.setattr("reproduce.batch.execution.execute_pages", lambda *arguments: {})
    settings = build._stage(tmp_path, [])["execute"]
    build._execute(tmp_path, ["book/index", "notebooks/lmmk_mts"], {}, settings)
    cache = get_cache(settings["cache"])
    assert cache.match_cache_file(tmp_path / "notebooks" / "lmmk_mts.ipynb")
    assert cache.match_cache_notebook(myst_nb_reader_plugin(str(tmp_path / "book" / "index.md")))


def test_the_build_refuses_an_unknown_page_and_a_folder_in_use(tmp_path):
    with pytest.raises(InputError, match=r"no page 'lmmk_mst'.*lmmk_mts"):
        build_book(tmp_path, ["lmmk_mst"])
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="other than a built book"):
        build_book(tmp_path)
