import gc
import io
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # the libraries' objects are many, and never garbage

REAL_DATA = os.environ.get("REPRODUCE_DATA")


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test sees the user's data, cache or reruns unless it asks to."""
    home = tmp_path_factory.mktemp("home")
    for name in ("DATA", "CACHE", "RESULTS"):
        monkeypatch.setenv(f"REPRODUCE_{name}", str(home / name.lower()))
    return home


@pytest.fixture
def real_data(private_folders, monkeypatch):
    """A function that gives the path of a file in the user's data folder, or skips the test."""

    def find(name):
        if not REAL_DATA or not (Path(REAL_DATA) / name).exists():
            pytest.skip(f"REPRODUCE_DATA has no {name}")
        monkeypatch.setenv("REPRODUCE_DATA", REAL_DATA)
        return Path(REAL_DATA) / name

    return find


@pytest.fixture
def mat73():
    """A MATLAB 7.3 file, laid out as MATLAB does: HDF5 behind a header, with the axes reversed."""
    import h5py
    from scipy import sparse

    def write(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, inner in value.items():
                write(node, field, inner)
        elif sparse.issparse(value):
            node, kind = group.create_group(name), "double"
            node.update(data=value.data, ir=value.indices, jc=value.indptr)
            node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        elif isinstance(value, list):
            store = group.file.require_group("#refs#")
            cells = [write(store, str(len(store)), cell).ref for cell in value]
            node, kind = group.create_dataset(name, data=[cells], dtype=h5py.ref_dtype), "cell"
        elif isinstance(value, str):
            codes = np.array([[ord(sign)] for sign in value], dtype=np.uint16)
            node, kind = group.create_dataset(name, data=codes), "char"
        elif value is None:
            node, kind = group.create_dataset(name, data=np.ones((1, 6), np.uint32)), "string"
            node.attrs["MATLAB_object_decode"] = 3
        else:
            data = np.atleast_2d(value).T
            node, kind = group.create_dataset(name, data=data, compression="gzip"), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    def mat73(**variables):
        with h5py.File(stream := io.BytesIO(), "w", userblock_size=512) as file:
            for name, value in variables.items():
                write(file, name, value)
        return b"MATLAB 7.3 MAT-file".ljust(512) + stream.getvalue()[512:]

    return mat73
