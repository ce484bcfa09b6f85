"""Where a gate should matter: several views of each sample, of which a different one is corrupt."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from reproduce.benchmarks.lmklnet_protocol import GATELESS, NET
from reproduce.benchmarks.scoring import scores
from reproduce.benchmarks.tuning import tune
from reproduce.core.folds import stratified_split
from reproduce.core.stack import Array
from reproduce.datasets import load, mfeat
from reproduce.kernels import ViewKernels
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

AGREEMENT, TOLD = "LMKL-Net (agreement gate)", "SVM-ave (told the sound views)"
GATES = {GATELESS: "none", NET: "attention", AGREEMENT: "agreement"}
METHODS = ("SVM-ave", "LMKL", *GATES, TOLD)
#: The methods that weigh the views sample by sample.
GATED = ("LMKL", NET, AGREEMENT)

#: Each setting's kind of corruption, and how many views of every sample it strikes.
SETTINGS = {
    "clean": ("noise", 0),
    "one noisy": ("noise", 1),
    "one swapped": ("swap", 1),
    "three noisy": ("noise", 3),
}
#: The settings that the targets judge, and their names in a claim.
JUDGED = {"one noisy": "noise", "one swapped": "swaps"}
#: Each set's views. Those of ``digits``, for the smoke scale, are bands of the image.
VIEWS: dict[str, Mapping[str, slice]] = {
    "mfeat": mfeat.VIEWS,
    "digits": {f"band {band + 1}": slice(16 * band, 16 * band + 16) for band in range(4)},
}
EPOCHS = {"smoke": 5, "book": 50, "paper": 200}
_REPEATS = {"smoke": 1, "book": 3, "paper": 10}


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Every method in every setting, but that without corruption there is nothing to tell the SVM.

    LMKL is the slowest, so the book scale repeats it only in the settings that are judged.
    """
    frugal = scale == "book" and not repeats
    dataset = "digits" if scale == "smoke" else "mfeat"
    return [
        Run("beyond_gate", dataset, method, setting, scale, seed)
        for seed in range(repeats or _REPEATS[scale])
        for setting in (("one swapped",) if scale == "smoke" else SETTINGS)
        for method in METHODS
        if (method, setting) != (TOLD, "clean")
        and not (frugal and seed and method == "LMKL" and setting not in JUDGED)
    ]


def corrupt(
    X: Array, views: Mapping[str, slice], setting: str, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Standardised samples with views replaced at random, and the (sample, view) mask of those.

    A noisy view is standard normal. A swapped view is the true one of another of these samples.
    """
    kind, count = SETTINGS[setting]
    struck = rng.random((len(X), len(views))).argsort(axis=1) < count
    corrupted = X.copy()
    for mask, columns in zip(struck.T, views.values(), strict=True):
        rows = np.flatnonzero(mask)
        if kind == "noise":
            corrupted[rows, columns] = rng.standard_normal(X[rows, columns].shape)
        else:
            corrupted[rows, columns] = X[
                (rows + rng.integers(1, len(X), len(rows))) % len(X), columns
            ]
    return corrupted, struck


def detection(weights: Array, struck: Array) -> Record:
    """How a gate's (sample, view) weights tell corrupt views from sound ones.

    Each view is compared with itself, so a constant dislike of one view earns nothing.
    """
    pairs = list(zip(weights.T, struck.T, strict=True))
    corrupt_share = np.mean([weight[mask].mean() for weight, mask in pairs])
    sound_share = np.mean([weight[~mask].mean() for weight, mask in pairs])
    return {
        "gate_auc": round(np.mean([roc_auc_score(mask, -weight) for weight, mask in pairs]), 4),
        "gate_ratio": round(corrupt_share / sound_share, 4),
        "gate_by_view": np.array([weights[mask].mean(axis=0) for mask in struck.T]).round(4),
    }


def without_struck(Ks: Array, training: Array, rows: Array, columns: Array) -> Array:
    """``Ks`` with each corrupt view moved to the centre of the sound ones, in its kernel's space.

    ``rows`` and ``columns`` mask the corrupt views of Ks's samples and of the training samples,
    whose own stack is ``training``.
    """
    shares = ~columns / (~columns).sum(axis=0)
    row_means, column_means = (np.einsum("ijm,jm->im", K, shares) for K in (Ks, training))
    centred = Ks - row_means[:, None] - column_means + (column_means * shares).sum(axis=0)
    return centred * ~rows[:, None] * ~columns


def prepare(run: Run) -> Callable[[], Record]:
    data, views = load(run.dataset), VIEWS[run.dataset]
    used = np.flatnonzero(data.y < 3)[:80] if run.scale == "smoke" else np.arange(len(data.y))
    train, test = (used[part] for part in stratified_split(data.y[used], len(used) // 2, run.seed))
    scaler, rng = StandardScaler().fit(data.X[train]), np.random.default_rng(run.seed)
    X_train, struck_train = corrupt(scaler.transform(data.X[train]), views, run.setting, rng)
    X_test, struck_test = corrupt(scaler.transform(data.X[test]), views, run.setting, rng)
    builder = ViewKernels(views)
    Ks_train, Ks_test = builder.fit_transform(X_train), builder.transform(X_test)
    if run.method == TOLD:
        Ks_test = without_struck(Ks_test, Ks_train, struck_test, struck_train)
        Ks_train = without_struck(Ks_train, Ks_train, struck_train, struck_train)

    def work() -> Record:
        model, record = _fit(run, Ks_train, data.y[train])
        if run.method in GATED and struck_test.any():
            record |= detection(model.kernel_weights(Ks_test), struck_test)
        return {"n_train": len(train), **scores(data.y[test], model.predict(Ks_test)), **record}

    return work


def _fit(run: Run, Ks: Array, y: Array) -> tuple[Any, Record]:
    if run.method not in GATES:
        tuned = tune("SVM-ave" if run.method == TOLD else run.method, Ks, y, run.seed)
        return tuned.model, {"params": tuned.params, **({"note": tuned.note} if tuned.note else {})}
    from reproduce.lmklnet import LMKLNet  # pages that only read records need no torch

    params: dict[str, Any] = {"gate": GATES[run.method], "epochs": EPOCHS[run.scale]}
    model = LMKLNet(device=run.device, random_state=run.seed, **params)
    return model.fit(Ks, y), {"params": params}


EXPERIMENT = Experiment(plan, prepare, lambda run: run.method in GATES)
