"""The saved-model format: a zip of ``model.json`` and plain ``.npy`` arrays.

The JSON holds the format's version and the model as a tree. A node is null, a boolean, a number, a
string, or a list whose first item says what the rest are. An object is the name of one of this
package's classes and its attributes. Loading imports nothing that the file names, calls no
constructor of theirs and unpickles nothing.

Attribute names are thus part of the format: renaming one needs a new version, and a step in
``migrations`` that upgrades the old one.
"""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline, make_pipeline

from reproduce.apply import migrations, steps
from reproduce.apply.model import Model
from reproduce.baselines import BASELINES
from reproduce.classifier import MKLClassifier
from reproduce.classifier.distances import NewStackDistances, TableDistances
from reproduce.core.errors import InputError
from reproduce.core.files import replacing
from reproduce.core.memory import check_memory
from reproduce.kernels import AlignmentKernels, FeatureKernels, RBFBank, ViewKernels
from reproduce.kernels.columns import ColumnKernels
from reproduce.kernels.encoding import TableEncoder
from reproduce.lmmk import LMMK, LMMKSVM, LMMKSelector
from reproduce.readers import Schema
from reproduce.readers.variables import read_npy

FORMAT_VERSION = 2
_MANIFEST = "model.json"
_ALLOWED: list[type] = [Model, Schema, *steps.Step.__subclasses__()]
_ALLOWED += [LMMK, LMMKSVM, LMMKSelector, *BASELINES.values()]
_ALLOWED += [AlignmentKernels, FeatureKernels, RBFBank, ViewKernels, ColumnKernels, TableEncoder]
_ALLOWED += [MKLClassifier, TableDistances, NewStackDistances]
_CLASSES = {each.__name__: each for each in _ALLOWED}


def _class_named(name: str) -> Any:
    if name == "LMKLNet":  # torch is slow to import
        from reproduce.lmklnet import LMKLNet

        return LMKLNet
    if name not in _CLASSES:
        raise ValueError(f"it names an unknown class, {name!r}")
    return _CLASSES[name]


def save_model(model: Model, path: str | Path) -> None:
    """Write a model atomically."""
    path = Path(path)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        manifest = {"format": FORMAT_VERSION, "model": _pack(model, archive)}
        archive.writestr(_MANIFEST, json.dumps(manifest))


def _pack(value: Any, archive: zipfile.ZipFile) -> Any:
    def each(kind: str, items: Any) -> list[Any]:
        return [kind, *(_pack(item, archive) for item in items)]

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return each("list" if isinstance(value, list) else "tuple", value)
    if isinstance(value, Pipeline):
        return each("pipeline", value)
    if isinstance(value, dict):
        return ["dict", {key: _pack(item, archive) for key, item in value.items()}]
    if sparse.issparse(value):
        value = value.tocsr()
        return each("sparse", (value.data, value.indices, value.indptr, value.shape))
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return each("objects", value)
        name = f"{len(archive.namelist())}.npy"
        with archive.open(name, "w", force_zip64=True) as stream:
            np.save(stream, value, allow_pickle=False)
        return ["array", name]
    if _class_named(type(value).__name__) is not type(value):
        raise TypeError(f"A model cannot hold {type(value)}.")
    return ["object", type(value).__name__, _pack(vars(value), archive)]


def load_model(path: str | Path, max_memory: float | None = None) -> Model:
    """Read a model, or say why the file is not one."""
    with Path(path).open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                size = sum(member.file_size for member in archive.infolist())
                size += 20 * archive.getinfo(_MANIFEST).file_size
                check_memory(size, max_memory, f"The model {path}", "Train one with --max-rows")
                manifest = json.loads(archive.read(_MANIFEST))
                if manifest["format"] > FORMAT_VERSION:
                    raise InputError(
                        f"The model {path} has format {manifest['format']}, but this version of "
                        f"reproduce reads up to {FORMAT_VERSION}. Upgrade reproduce."
                    )
                old = manifest["format"] == 1
                model = _unpack(manifest["model"], archive, migrations.RENAMED if old else {})
                if not isinstance(model, Model) or not isinstance(model.schema, Schema):
                    raise ValueError("it holds something else")
                if old:
                    migrations.from_format_1(model)
                for step in model.pipeline:
                    _check_series(step)
                return model
        except (InputError, MemoryError):
            raise
        except Exception as error:  # a damaged file can fail anywhere in zipfile, JSON or NumPy
            raise InputError(
                f"{path} is not a model from `reproduce fit`, or is damaged ({error})."
            ) from None


def _check_series(step: Any) -> None:
    """Compiled code does not check its indices, which here come from a file."""
    if isinstance(step, AlignmentKernels):
        starts = step.starts_
        if starts[0] or starts[-1] != len(step.values_) or (starts[1:] <= starts[:-1]).any():
            raise ValueError("its training series overlap")


def _unpack(node: Any, archive: zipfile.ZipFile, renamed: dict[str, type]) -> Any:
    match node:
        case None | bool() | int() | float() | str():
            return node
        case ["list" | "tuple" | "objects" | "sparse" as kind, *rest]:
            items = [_unpack(item, archive, renamed) for item in rest]
            if kind == "sparse":
                matrix = sparse.csr_matrix(tuple(items[:3]), shape=items[3])
                matrix.check_format(full_check=True)
                return matrix
            if kind == "objects":
                return np.fromiter(items, dtype=object, count=len(items))
            return items if kind == "list" else tuple(items)
        case ["pipeline", *rest]:
            return make_pipeline(*(_unpack(step, archive, renamed) for step in rest))
        case ["dict", dict(entries)]:
            return {key: _unpack(item, archive, renamed) for key, item in entries.items()}
        case ["array", str(name)]:
            with archive.open(name) as stream:
                try:
                    return read_npy(stream, archive.getinfo(name).file_size)
                except InputError as error:
                    raise ValueError(f"{name}: {error}") from None
        case ["object", str(name), state]:
            instance = object.__new__(renamed.get(name) or _class_named(name))
            vars(instance).update(_unpack(state, archive, renamed))
            return instance
    raise ValueError("it has an unknown kind of entry")
