"""LMKL-Net's Figs. 3 and 5: loss and accuracy over 200 epochs, for both architectures."""

from dataclasses import replace

from reproduce.benchmarks.lmklnet_protocol import (
    NET,
    SEPARATE,
    SIZES,
    Size,
    network_work,
    trains_network,
)
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Run

BINARY_SETS = ("adult-8", "news20", "w7a")
MULTICLASS_SETS = ("covtype", "letter", "protein")

_SIZES = {
    "smoke": replace(SIZES["smoke"], epochs=12),
    "book": Size(600, 600, 200, 1),
    "paper": replace(SIZES["paper"], repeats=1),
}


def _plan(scale: str, repeats: int | None) -> list[Run]:
    sets = ("breast_cancer", "wine") if scale == "smoke" else BINARY_SETS + MULTICLASS_SETS
    return [
        Run("lmklnet_curves", dataset, method, scale=scale, seed=seed)
        for seed in range(repeats or _SIZES[scale].repeats)
        for method in (NET, SEPARATE)
        for dataset in sets
    ]


EXPERIMENT = Experiment(
    _plan, lambda run: network_work(run, _SIZES[run.scale], curves=True), trains_network
)
