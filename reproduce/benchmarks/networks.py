"""The networks of LMKL-Net's tables by name, and what their records say of the training."""

from pathlib import Path
from typing import Any

import numpy as np

from reproduce.benchmarks.scoring import evaluate
from reproduce.benchmarks.task import Task
from reproduce.core.files import cache_folder
from reproduce.core.stack import Array
from reproduce.runs.deadline import time_left
from reproduce.runs.records import Record, Run

NET, ANCHORED, GATELESS = "LMKL-Net", "LMKL-Net (anchors)", "LMKL-Net (no gate)"
SEPARATE, HIDDEN = "LMKL-Net (separate layers)", "LMKL-Net (hidden gate)"
MIXED, TF32 = "LMKL-Net (mixed precision)", "LMKL-Net (TF32)"
UNSCALED, UNDECAYED = "LMKL-Net (no rescaling)", "LMKL-Net (no decay)"
LITERAL = "LMKL-Net (literal)"
CONSTANT, SPARSE = "LMKL-Net (constant gate)", "LMKL-Net (group sparsity)"
NARROW, WIDE = "LMKL-Net (width 64)", "LMKL-Net (width 1024)"

#: The default network, under the name that it has beside the other design choices.
DEFAULT = "LMKL-Net (default choices)"
ACTIVATIONS = {
    f"LMKL-Net ({name})": {"activation": name.lower()} for name in ("ELU", "tanh", "sigmoid")
}
DEPTHS = {"LMKL-Net (2 more layers)": {"extra_layers": 2}}
LOSSES = {f"LMKL-Net ({name} loss)": {"loss": name} for name in ("hinge", "squared")}
DECAYS = {f"LMKL-Net (weight decay {x:g})": {"weight_decay": x} for x in (1e-4, 1e-2, 1.0)}
#: What the paper says that it tried and rejected (§3.2, §4). It names no values, so these are ours.
CHOICES: dict[str, dict[str, Any]] = {DEFAULT: {}, **ACTIVATIONS, **DEPTHS, **LOSSES, **DECAYS}

N_ANCHORS = 500

#: How each network differs from ``LMKLNet``'s defaults.
NETWORKS: dict[str, dict[str, Any]] = {
    NET: {},
    ANCHORED: {"anchors": N_ANCHORS},
    GATELESS: {"gate": "none"},
    SEPARATE: {"shared": False},
    HIDDEN: {"gate": "hidden"},
    MIXED: {"mixed_precision": True},
    TF32: {"tf32": True},
    UNSCALED: {"rescale": False},
    UNDECAYED: {"lr_decay": False},
    LITERAL: {"rescale": False, "lr_decay": False},
    CONSTANT: {"gate": "constant", "head": "nonnegative"},
    SPARSE: {"group_sparsity": 0.5},
    NARROW: {"hidden": 64},
    WIDE: {"hidden": 1024},
    **CHOICES,
}

#: The epochs and the repetitions at each scale.
EPOCHS = {"smoke": 8, "book": 50, "paper": 200}
REPEATS = {"smoke": 1, "book": 3, "paper": 3}


def trains_network(run: Run) -> bool:
    """Whether the run's method is one of the networks."""
    return run.method in NETWORKS


def _checkpoint(run: Run) -> Path | None:
    """Runs at the paper's size take hours on a CPU, so they resume if interrupted."""
    if run.scale != "paper":
        return None
    return run.path(cache_folder() / "checkpoints").with_suffix(".pt")


def _gate_summary(weights: Array, y: Array) -> Record:
    """Mean and standard deviation of the samples' kernel weights: by class if there are two."""
    classes = np.unique(y)
    groups = {str(label): y == label for label in classes} if len(classes) == 2 else {"all": ...}
    return {
        "gate_mean": {name: weights[rows].mean(axis=0).round(5) for name, rows in groups.items()},
        "gate_std": {name: weights[rows].std(axis=0).round(5) for name, rows in groups.items()},
    }


def network_params(name: str, task: Task, **changes: Any) -> dict[str, Any]:
    """How a table's network differs from ``LMKLNet``'s defaults on this task."""
    params = {"epochs": EPOCHS[task.scale], **NETWORKS[name], **changes, **task.fixed}
    if task.scale == "smoke" and "anchors" in params:
        params["anchors"] = len(task.y_train) // 2
    return params


def network(name: str, task: Task, device: str = "cpu", **changes: Any) -> Any:
    """A table's network, unfitted and seeded for this task."""
    from reproduce.lmklnet import LMKLNet  # pages that only read records need no torch

    return LMKLNet(device=device, random_state=task.seed, **network_params(name, task, **changes))


def measure_network(run: Run, task: Task, curves: bool = False, **changes: Any) -> Record:
    """Train and score the run's network; with ``curves``, after every epoch. CUDA uses TF32."""
    changes |= {"tf32": True} if run.device == "cuda" else {}
    model, checkpoint = network(run.method, task, run.device, **changes), _checkpoint(run)
    resumed = checkpoint is not None and checkpoint.exists()
    eval_set = (task.Ks_test, task.y_test) if curves else None
    record = evaluate(
        model, task, weights=False, eval_set=eval_set, checkpoint=checkpoint, timeout=time_left()
    )
    history = model.history_
    record |= {
        "params": network_params(run.method, task, **changes),
        "train_accuracy": round(100 * history["accuracy"][-1], 4),
        "n_columns": len(model.support_),
    }
    if run.method == NET:
        record |= _gate_summary(model.kernel_weights(task.Ks_test), task.y_test)
    if run.method in CHOICES:
        record["train_accuracies"] = (100 * history["accuracy"]).round(1)
    if curves:
        record["curves"] = {
            "train_loss": history["loss"].round(4),
            "test_loss": history["eval_loss"].round(4),
            "train_accuracy": (100 * history["accuracy"]).round(2),
            "test_accuracy": (100 * history["eval_accuracy"]).round(2),
        }
    if resumed:  # this process did only part of the work
        record |= {"seconds": round(history["seconds"].sum(), 4), "cpu_seconds": None}
    if checkpoint is not None:
        checkpoint.unlink(missing_ok=True)
    return record
