import os

import nbformat
import pytest
from jupyter_cache import get_cache
from myst_nb.core.read import myst_nb_reader_plugin
from nbformat import v4

from reproduce.batch import build
from reproduce.batch.build import build_book
from reproduce.core.errors import InputError


def test_a_failed_page_is_named(tmp_path, capsys):
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell("x")]), tmp_path / "page.ipynb")
    with pytest.raises(ChildProcessError):
        build._execute(tmp_path, ["page"], dict(os.environ), {"timeout": 120})
    error = capsys.readouterr().err
    assert "In page.ipynb" in error
    assert "NameError" in error


def test_jupyter_book_finds_the_executed_pages_and_runs_none_again(tmp_path, monkeypatch):
    monkeypatch.setattr("jupyter_cache.executors.utils.executenb", lambda *_, **__: None)
    settings = build._stage(tmp_path, [])["execute"]
    build._execute(tmp_path, ["book/index", "notebooks/lmmk_mts"], {}, settings)
    cache = get_cache(settings["cache"])
    assert cache.match_cache_file(tmp_path / "notebooks" / "lmmk_mts.ipynb")
    assert cache.match_cache_notebook(myst_nb_reader_plugin(str(tmp_path / "book" / "index.md")))
    assert (tmp_path / "reproduce" / "lmmk" / "reference.py").is_file()  # for literalinclude


def test_the_build_refuses_an_unknown_page_and_a_folder_in_use(tmp_path):
    with pytest.raises(InputError, match=r"no page 'lmmk_mst'.*lmmk_mts"):
        build_book(tmp_path, ["lmmk_mst"])
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="other than a built book"):
        build_book(tmp_path)
