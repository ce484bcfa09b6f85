import sys
from importlib import metadata
from types import SimpleNamespace

import skimage

from reproduce.runs import provenance
from reproduce.runs.measuring import in_fresh_process


def test_versions_cover_the_loaded_libraries_only(monkeypatch):
    monkeypatch.delitem(sys.modules, "transformers", raising=False)
    versions = provenance.library_versions()
    assert versions["scikit-image"] == skimage.__version__
    assert "transformers" not in versions


def test_a_library_installed_under_another_name_gives_its_own_version(monkeypatch):
    monkeypatch.setitem(provenance._LIBRARIES, "renamed", "no-such-distribution")
    monkeypatch.setitem(sys.modules, "renamed", SimpleNamespace(__version__="4.2"))
    assert provenance.library_versions()["no-such-distribution"] == "4.2"


def test_without_git_the_revision_names_the_source(tmp_path, monkeypatch):
    monkeypatch.setattr(provenance, "checkout", lambda: tmp_path)
    source = tmp_path / "reproduce" / "runs" / "provenance.py"
    source.parent.mkdir(parents=True)
    monkeypatch.setattr(provenance, "__file__", str(source))
    monkeypatch.setattr(provenance, "source_digest", provenance.source_digest.__wrapped__)
    revisions = []
    for code in ("a = 1", "a = 2", "a = 1"):
        source.write_text(code)
        revisions.append(provenance.revision.__wrapped__())
    assert revisions[0] == revisions[2] != revisions[1]


def test_a_library_that_only_the_measuring_process_loads_is_named(monkeypatch):
    monkeypatch.setattr(provenance, "_LIBRARIES", {"tabulate": "tabulate"})
    monkeypatch.delitem(sys.modules, "tabulate", raising=False)
    provenance.LOADED_ELSEWHERE.clear()
    assert "tabulate" not in provenance.library_versions()
    in_fresh_process(exec, "import tabulate")
    assert provenance.library_versions()["tabulate"] == metadata.version("tabulate")
