import io

import numpy as np
import pytest
from scipy import sparse

from reproduce.readers import Request, read_samples


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_samples(path, Request(**options))

    return read


@pytest.fixture
def mat73():
    """A MATLAB 7.3 file, laid out as MATLAB does: HDF5 behind a header, with the axes reversed."""
    import h5py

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
