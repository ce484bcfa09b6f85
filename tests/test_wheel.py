"""A reader's whole path, from the site's archive, with this environment's libraries."""

import json
import os
import subprocess
import sys
import tarfile
from html import unescape
from pathlib import Path

from reproduce.apply.example import write_example
from reproduce.batch.sources import ARCHIVE, write_archive


def names(archive):
    with tarfile.open(archive) as tar:
        return {name for name in tar.getnames() if not name.startswith(f"{ARCHIVE}/tests")}


def test_unpack_install_rerun_build_and_find_the_rerun(tmp_path, monkeypatch):
    site, source = tmp_path / "site", tmp_path / ARCHIVE
    monkeypatch.delenv("REPRODUCE_RESULTS")

    def run(*command, cwd=source):
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    write_archive(archive := tmp_path / "source.tar.gz")
    run("tar", "xzf", archive, cwd=tmp_path)
    offline = "--no-deps", "--no-index", "--no-build-isolation", "--no-compile"
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, ".")
    reproduce, book = site / "bin" / "reproduce", site / "reproduce" / "_book"
    where = "from reproduce.core.files import book_root; print(book_root())"
    assert Path(run(sys.executable, "-c", where, cwd=tmp_path).strip()) == book.resolve()

    wine = write_example(tmp_path / "wine.csv", 6)
    result = json.loads(run(reproduce, "select", wine, "--json", cwd=tmp_path))
    assert result["n_samples"] == 30
    assert result["accuracy"] > 70

    # This page's set is synthetic, so its runs are the book's own without any download.
    few = "-p", "methods", "kNN-ave", "-p", "repeats", "1"
    matched = "4 of 4 runs match the book's"
    assert matched in run(reproduce, "run", "lmmk_local", "-p", "rerun", "all", *few)
    (executed,) = (source / "reruns" / "notebooks").iterdir()
    assert matched in unescape(executed.read_text(encoding="utf-8"))

    pages = "lmmk_local", "lmmk", "install"  # records, included source, and the archive
    html = Path(run(reproduce, "book", *pages, "--out", tmp_path / "html").strip()).parent
    assert matched in unescape((html / "notebooks" / "lmmk_local.html").read_text(encoding="utf-8"))
    assert names(html / f"{ARCHIVE}.tar.gz") == names(archive)
