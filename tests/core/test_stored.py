"""What lies on disk between runs: the data folder and the caches."""

import errno
import os
import subprocess
import sys
from functools import partial

import numba
import numpy as np
import platformdirs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reproduce.core.compiled import compiled
from reproduce.core.files import cache_folder, data_folder, write_text
from reproduce.kernels import cache


def fail(*_, **__):
    raise OSError(errno.ENOSPC, "It cannot be done")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.delenv("REPRODUCE_DATA")
    monkeypatch.setattr(platformdirs, "user_data_path", lambda name: tmp_path / "share" / name)
    return tmp_path / "share" / "reproduce" / "data"


@pytest.mark.parametrize("same_disk", [True, False])
def test_the_sets_move_out_of_the_cache_and_none_is_lost(home, tmp_path, monkeypatch, same_disk):
    old = cache_folder() / "data"
    for path in (old / "a/one", old / "a/both", home / "a/both", tmp_path / "disk/far"):
        write_text(path, str(path))
    (old / "linked").symlink_to(os.path.relpath(tmp_path / "disk", old))
    (old / "z").symlink_to("a/one")
    if not same_disk:
        monkeypatch.setattr(os, "link", fail)
    assert data_folder() == data_folder() == home
    assert (home / "a/one").read_text() == (home / "z").read_text() == str(old / "a/one")
    assert (home / "linked/far").samefile(tmp_path / "disk/far")
    assert all(path.read_text() == str(path) for path in (old / "a/both", home / "a/both"))
    assert sorted(path.name for path in old.rglob("*")) == ["a", "both"]


def test_the_sets_stay_if_asked_to_or_if_they_have_nowhere_to_go(home, tmp_path, monkeypatch):
    write_text(kept := cache_folder() / "data/one", "1")
    write_text(tmp_path / "share", "a file")
    assert data_folder() == kept.parent
    (tmp_path / "share").unlink()
    monkeypatch.setenv("REPRODUCE_DATA", str(kept.parent))
    assert data_folder() == kept.parent and kept.exists()


def flip(path, place):
    content = bytearray(path.read_bytes())
    content[int(place * (len(content) - 1))] ^= 1
    path.write_bytes(content)


@given(st.floats(0, 1))
def test_no_damage_to_a_cached_kernel_changes_it(place):
    cache.cached(np.arange, 30.0)
    (entry,) = (cache_folder() / "kernels").iterdir()
    flip(entry, place)
    np.testing.assert_array_equal(cache.cached(np.arange, 30.0), np.arange(30.0))
    entry.unlink()


def test_the_kernels_used_longest_ago_make_room(monkeypatch):
    monkeypatch.setattr(cache, "SIZE_LIMIT", 20_000)
    cache.cached(np.zeros, 1000)
    (oldest,) = (cache_folder() / "kernels").iterdir()
    os.utime(oldest, (0, 0))
    cache.cached(np.zeros, 1001), cache.cached(np.zeros, 1002)
    assert len(list(oldest.parent.iterdir())) == 2 and not oldest.exists()


def double(x):
    return 2 * x


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_damaged_compiled_code_is_compiled_and_stored_again(tmp_path, monkeypatch, pattern):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    compiled(double)(1)
    (entry,) = tmp_path.rglob(pattern)
    flip(entry, 0.5) if pattern == "*.nbc" else entry.write_bytes(entry.read_bytes()[:40])
    for n_hits in (0, 1):
        function = compiled(double)
        assert (function(4), function.stats.cache_hits.total()) == (8, n_hits)


def test_processes_that_start_together_compile_a_function_once(tmp_path):
    script = """
import pathlib, sys, time
from reproduce.core.compiled import compiled

@compiled
def total(n):
    return sum([i * i for i in range(n)])

pathlib.Path(sys.argv[1]).touch()
while not pathlib.Path(sys.argv[2]).exists():
    time.sleep(0.01)
print(total(4), total.stats.cache_misses.total())
"""
    (tmp_path / "script.py").write_text(script)
    start = partial(subprocess.Popen, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
    both = [start([sys.executable, "script.py", *names]) for names in ("ab", "ba")]
    assert sorted(each.communicate(timeout=100)[0] for each in both) == ["14 0\n", "14 1\n"]


def test_compiled_code_that_cannot_be_stored_still_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(os, "replace", fail)
    assert compiled(double)(4) == 8
