import sys
from types import SimpleNamespace

import skimage

from reproduce.runs import provenance


def test_versions_cover_the_loaded_libraries_only(monkeypatch):
    monkeypatch.delitem(sys.modules, "transformers", raising=False)
    versions = provenance.library_versions()
    assert versions["scikit-image"] == skimage.__version__
    assert "transformers" not in versions


def test_a_library_installed_under_another_name_gives_its_own_version(monkeypatch):
    monkeypatch.setitem(provenance._LIBRARIES, "renamed", "no-such-distribution")
    monkeypatch.setitem(sys.modules, "renamed", SimpleNamespace(__version__="4.2"))
    assert provenance.library_versions()["no-such-distribution"] == "4.2"
