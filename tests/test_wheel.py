"""The built wheel, installed outside the checkout. It borrows this environment's libraries."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from reproduce.apply.example import write_example


def test_the_installed_commands_need_no_checkout(tmp_path):
    site = tmp_path / "site"

    def run(*command, cwd=tmp_path):
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    build = sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d"
    run(*build, tmp_path, cwd=Path(__file__).parents[1])
    install = ["install", "--no-deps", "--no-index", "--no-compile", "--target", site]
    run(sys.executable, "-m", "pip", *install, *tmp_path.glob("*.whl"))
    reproduce, book = site / "bin" / "reproduce", site / "reproduce" / "_book"
    where = "from reproduce.core.files import book_root; print(book_root())"
    assert Path(run(sys.executable, "-c", where).strip()) == book.resolve()

    result = json.loads(run(reproduce, "select", write_example(tmp_path / "wine.csv", 6), "--json"))
    assert result["n_samples"] == 30
    assert result["accuracy"] > 70

    run(reproduce, "run", "beyond_selection", "--out", "executed")
    (executed,) = (tmp_path / "executed").rglob("*.ipynb")
    assert "committed records" in executed.read_text(encoding="utf-8")

    pages = "beyond_selection", "lmmk", "install"  # records, included source, and the archive
    assert Path(run(reproduce, "book", *pages, "--out", "html").strip()).is_file()
    page = tmp_path / "html" / "notebooks" / "beyond_selection.html"
    assert "committed records" in page.read_text(encoding="utf-8")

    # The archive that a wheel's book offers builds the same wheel again.
    run("tar", "xzf", tmp_path / "html" / "reproduce-source.tar.gz")
    run(*build, tmp_path / "again", cwd=tmp_path / "reproduce-source")
    first, second = (zipfile.ZipFile(path) for path in tmp_path.glob("**/reproduce-*.whl"))
    with first, second:
        assert sorted(first.namelist()) == sorted(second.namelist())
