"""LMKL-Net's §4.2 on Caltech-101: 15 training and 15 test images of each of 102 classes."""

from collections.abc import Callable
from typing import Any

from reproduce.benchmarks.image_kernels import split_kernels
from reproduce.benchmarks.image_protocol import in_order
from reproduce.benchmarks.image_variants import centred
from reproduce.benchmarks.lmklnet_protocol import GATELESS, NET, SIZES
from reproduce.benchmarks.scoring import scores
from reproduce.benchmarks.tuning import measure_baseline
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

UNIFORM = "UNIFORM"
CENTRED = "LMKL-Net (centred kernels)"
#: How each network differs from ``LMKLNet``'s defaults, which are the paper's hyper-parameters.
NETWORKS: dict[str, dict[str, Any]] = {NET: {}, GATELESS: {"gate": "none"}, CENTRED: {}}
_PER_CLASS, _SMOKE_PER_CLASS = 15, 10


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Both scales have the paper's size. The book's networks have fewer epochs and runs."""

    def count(method: str) -> int:
        few = scale == "book" and method in NETWORKS
        return repeats or (1 if scale == "smoke" else 3 if few else 10)

    dataset = "digits" if scale == "smoke" else "caltech101"
    return in_order(
        Run("lmklnet_caltech101", dataset, method, "", scale, seed)
        for method in (UNIFORM, *NETWORKS)
        for seed in range(count(method))
    )


def prepare(run: Run) -> Callable[[], Record]:
    size = _SMOKE_PER_CLASS if run.scale == "smoke" else _PER_CLASS
    Ks_train, y_train, Ks_test, y_test = split_kernels(run.dataset, run.seed, size, True)
    if run.method == UNIFORM:
        return lambda: measure_baseline(UNIFORM, Ks_train, y_train, Ks_test, y_test, run.seed)
    from reproduce.lmklnet import LMKLNet  # pages that only read records need no torch

    if run.method == CENTRED:
        Ks_train, Ks_test = centred(Ks_train, Ks_test)
    params: dict[str, Any] = {"epochs": SIZES[run.scale].epochs, **NETWORKS[run.method]}

    def work() -> Record:
        model = LMKLNet(device=run.device, random_state=run.seed, **params).fit(Ks_train, y_train)
        return {
            "n_train": len(y_train),
            **scores(y_test, model.predict(Ks_test)),
            "params": params,
            "train_accuracy": round(100 * model.history_["accuracy"][-1], 4),
        }

    return work


EXPERIMENT = Experiment(plan, prepare, uses_device=lambda run: run.method in NETWORKS)
