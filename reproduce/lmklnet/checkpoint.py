"""Saving a fit between epochs, and resuming it. A checkpoint holds tensors and plain values."""

import hashlib
import pickle
import time
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse

from reproduce.core.errors import InputError
from reproduce.core.stack import Array, Stack, row_blocks
from reproduce.kernels.rbf import RBFStack
from reproduce.lmklnet.training import Trainer

FORMAT_VERSION = 1

_KIND = "LMKL-Net checkpoint"
_FIELDS = {"kind", "format", "inputs", "seed", "network", "optimizer", "history"}
# What a fit was made with, if its checkpoint does not name these settings.
_IMPLIED = {"activation": "relu", "extra_layers": 0, "loss": "cross_entropy", "weight_decay": 0.0}
_WORK_PER_SAVE = 20  # saving takes at most a twentieth of the time


def fingerprint(Ks: Stack, labels: Array) -> str:
    """SHA-256 of a stack and its labels."""
    digest = hashlib.sha256(repr(tuple(Ks.shape)).encode() + labels.astype(np.int64).tobytes())
    if isinstance(Ks, RBFStack):
        digest.update(Ks.sigmas.tobytes())
        for X in (Ks.samples, Ks.centres):
            for part in (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,):
                digest.update(part.astype(np.float64).tobytes())
    else:
        for _, block in row_blocks(Ks):
            digest.update(block.tobytes())
    return digest.hexdigest()


class Checkpoint:
    """The file of one fit. ``inputs`` names the data and settings, which a saved fit must share."""

    def __init__(self, path: Path, inputs: dict[str, Any]) -> None:
        self.path, self.inputs = path, inputs
        self._saved = self._read() if path.exists() else None
        self.seed: int | None = self._saved["seed"] if self._saved else None
        self._due = 0.0

    def _refusal(self, reason: str) -> InputError:
        return InputError(
            f"Cannot resume from {self.path}: {reason}. The file is unchanged; name another one, "
            "or delete it to start afresh."
        )

    def _read(self) -> dict[str, Any]:
        damaged = "it is damaged, or not a checkpoint of LMKLNet"
        try:
            with zipfile.ZipFile(self.path) as archive:  # torch itself ignores the checksums
                if archive.testzip():
                    raise self._refusal(damaged)
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
        except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, EOFError):
            raise self._refusal(damaged) from None
        if not isinstance(saved, dict) or saved.get("kind") != _KIND:
            raise self._refusal(damaged)
        if saved.get("format") != FORMAT_VERSION:
            raise self._refusal(
                f"it has format {saved.get('format')}, and this version reads {FORMAT_VERSION}"
            )
        if set(saved) != _FIELDS:
            raise self._refusal(damaged)
        for name, value in self.inputs.items():
            if (old := saved["inputs"].get(name, _IMPLIED.get(name))) == value:
                continue
            if name in ("training data", "evaluation data"):
                raise self._refusal(f"it was made with other {name}")
            raise self._refusal(f"it was made with {name}={old!r}, not {value!r}")
        return saved

    def restore(self, trainer: Trainer) -> None:
        """Put the saved state into ``trainer``, or else prove now that the file can be written."""
        if self._saved is None:
            return self.save(trainer)
        saved, self._saved = self._saved, None
        trainer.network.load_state_dict(saved["network"])
        groups = trainer.optimizer.state_dict()["param_groups"]  # these depend on the device
        trainer.optimizer.load_state_dict({"state": saved["optimizer"], "param_groups": groups})
        trainer.history = saved["history"]

    def save(self, trainer: Trainer, force: bool = False) -> None:
        """Write the state atomically. Without ``force``, skip it soon after the last save."""
        from reproduce.core.files import replacing

        start = time.monotonic()
        if not force and start < self._due and 1 < len(trainer.history) < trainer.schedule.epochs:
            return
        state = {
            "kind": _KIND,
            "format": FORMAT_VERSION,
            "inputs": self.inputs,
            "seed": trainer.seed,
            "network": trainer.network.state_dict(),
            "optimizer": trainer.optimizer.state_dict()["state"],
            "history": trainer.history,
        }
        with replacing(self.path) as scratch, scratch.open("wb") as stream:
            torch.save(state, stream)
        self._due = start + _WORK_PER_SAVE * (time.monotonic() - start)
