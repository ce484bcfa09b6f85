"""The named arrays in a NumPy or MATLAB file."""

import io
import struct
import warnings
import zipfile
import zlib
from math import prod
from typing import IO, Any

import numpy as np
from scipy import sparse
from scipy.io.matlab import MatlabOpaque, loadmat

from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.core.stack import Array
from reproduce.core.text import tidy
from reproduce.readers.content import NUMPY, ZIP, parsing, unzipped_size

WAY_OUT = "Save a subsample of the samples, or fewer kernels"


def read_npy(stream: IO[bytes], size: int) -> Array:
    """One array from a seekable stream of ``size`` bytes. Python objects are never loaded."""
    formats = np.lib.format
    old = formats.read_magic(stream) == (1, 0)
    shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
        stream
    )
    if dtype.hasobject:
        raise InputError(
            "It holds Python objects, and loading those could run code. Save plain arrays, with "
            "labels as numbers or as np.asarray(labels, dtype=str)."
        )
    if prod(shape) * max(dtype.itemsize, 1) > size:
        raise InputError(f"It is cut short: it declares an array of shape {shape}.")
    stream.seek(0)
    return formats.read_array(stream, allow_pickle=False)


def as_text(values: Array) -> list[str]:
    """Each entry as text."""
    items = values.ravel().tolist()
    return [tidy(v.decode(errors="replace") if isinstance(v, bytes) else str(v)) for v in items]


def read_variables(content: bytes, max_memory: float | None) -> dict[str, Array | None]:
    """Each array by name; None for a MATLAB object, such as a string or a table.

    A struct gives its fields, and a cell array ``X`` of arrays gives ``X{1}``, ``X{2}``, ...
    """
    variables: dict[str, Array | None] = {}
    total = len(content)

    def reserve(size: int) -> None:
        nonlocal total
        total += size
        if size > 2**12 or total % 2**20 < size:  # not for each of many small cells
            check_memory(3 * total, max_memory, "Reading its start", WAY_OUT)

    def add(name: str, value: Any) -> None:
        if isinstance(value, MatlabOpaque):
            # Older SciPy calls each None, and keeps its name inside.
            variables[value[0][0].decode() if name == "None" else name] = None
        elif sparse.issparse(value):
            reserve(8 * prod(value.shape))
            if value.format in ("csr", "csc", "bsr"):  # compiled code trusts their indices
                value.check_format()
            variables[name] = value.toarray()
        elif isinstance(value, dict):
            for field, inner in value.items():
                add(field if field not in variables else f"{name}.{field}", inner)
        elif value is None or not (value.dtype.names or value.dtype == object):
            variables[name] = value
        elif fields := value.dtype.names:
            add(name, {f: value[f].flat[0] if value.size == 1 else value[f] for f in fields})
        elif all(
            np.size(cell) < 2 and np.ravel(cell).dtype.kind not in "OV" for cell in value.flat
        ):
            variables[name] = np.array([np.ravel(c)[0] if c.size else "" for c in value.flat])
        else:
            for index, cell in enumerate(value.flat, start=1):
                add(f"{name}{{{index}}}", cell)

    with parsing(), warnings.catch_warnings(action="ignore"):
        if content.startswith(NUMPY):
            return {"array": read_npy(io.BytesIO(content), len(content))}
        if content.startswith(ZIP):
            check_memory(3 * unzipped_size(content), max_memory, "Reading it", WAY_OUT)
            archive = zipfile.ZipFile(io.BytesIO(content))
            found = {
                tidy(member.filename[:-4]): read_npy(archive.open(member), member.file_size)
                for member in archive.infolist()
            }
            if not {"format", "shape", "data"} <= found.keys():
                return {**found}
            found = {"array": sparse.load_npz(io.BytesIO(content))}
        elif content.startswith(b"MATLAB 7.3"):
            import h5py

            with h5py.File(io.BytesIO(content)) as file:
                found = _from_hdf5(file, reserve)
        else:
            _measure_compressed(content, reserve)
            found = loadmat(io.BytesIO(content))
        for name, value in found.items():
            if not name.startswith("__"):
                add(name, value)
    return variables


def _measure_compressed(content: bytes, reserve: Any) -> None:
    """A MATLAB 5 file does not say to what size its variables unpack."""
    order, offset = "<" if content[126:128] == b"IM" else ">", 128
    while offset + 8 <= len(content):
        kind, length = struct.unpack_from(order + "II", content, offset)
        packed, inflater = content[offset + 8 : offset + 8 + length], zlib.decompressobj()
        for start in range(0, len(packed) if kind == 15 else 0, 2**16):
            reserve(len(inflater.decompress(packed[start : start + 2**16])))
        offset += 8 + length


def _from_hdf5(node: Any, reserve: Any) -> Any:
    """What ``loadmat`` would give for a part of a MATLAB 7.3 file, whose axes are reversed."""
    if "MATLAB_object_decode" in node.attrs:
        return None
    if "MATLAB_sparse" in node.attrs:
        reserve(sum(part.nbytes for part in node.values()))
        data, rows, starts = (np.array(node.get(part, [])) for part in ("data", "ir", "jc"))
        shape = node.attrs["MATLAB_sparse"], len(starts) - 1
        return sparse.csc_array((data, rows, starts), shape)
    if hasattr(node, "keys"):
        return {name: _from_hdf5(node[name], reserve) for name in node if name[0] != "#"}
    reserve(node.nbytes)
    values: Array = np.empty(0) if "MATLAB_empty" in node.attrs else np.asarray(node[()]).T
    if values.dtype == object:
        cells = (_from_hdf5(node.file[reference], reserve) for reference in values.flat)
        return np.fromiter(cells, dtype=object)
    if node.attrs.get("MATLAB_class") in (b"char", "char"):
        return np.array(["".join(map(chr, row)) for row in values.tolist()])
    return None if values.dtype.names else values  # complex numbers
