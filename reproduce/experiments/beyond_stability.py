"""Whether stability selection finds the channels that were planted, and leaves out the noise."""

from collections.abc import Callable

import numpy as np

from reproduce.benchmarks import load_task
from reproduce.benchmarks.planted import planted_series, with_decoys
from reproduce.kernels import AlignmentKernels
from reproduce.lmmk import LMMK, lmmk_stability
from reproduce.lmmk.stability import LAM_RATIO
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

#: What a half may keep in the limited variant.
LIMIT = 8
PLAIN, PENALISED = "LMMK", "LMMK (larger λ)"
STABLE, LIMITED = "stability", f"stability ({LIMIT} kernels a fit)"
METHODS = (PLAIN, PENALISED, STABLE, LIMITED)

#: The strengths of the planted channels, against noise of strength 1, in each setting.
STRENGTHS = {
    "strong": (1.0,) * 5,
    "weak": (0.5,) * 5,
    "mixed": (1.0, 0.8, 0.6, 0.5, 0.4),
    "noise only": (),
}
DECOYS = "decoys"

_REPEATS = {"smoke": 1, "book": 10, "paper": 100}


def plan(scale: str, repeats: int | None) -> list[Run]:
    """A setting names the planted strengths, or is ``"decoys"`` for a real set."""
    if scale == "smoke":
        cases = [("synthetic", "strong"), ("digits", DECOYS)]
    else:
        cases = [*(("synthetic", setting) for setting in STRENGTHS), ("utkinect", DECOYS)]
    return [
        Run("beyond_stability", dataset, method, setting, scale, seed)
        for seed in range(repeats or _REPEATS[scale])
        for dataset, setting in cases
        for method in METHODS
    ]


def prepare(run: Run) -> Callable[[], Record]:
    """The first ``n_real`` kernels are the planted or the true ones, and the rest are noise."""
    smoke = run.scale == "smoke"
    if run.setting == DECOYS:
        task = load_task(run.dataset, run.seed, kernels="alignment")
        Ks, y, n_real = with_decoys(task.Ks_train, run.seed), task.y_train, len(task.kernel_names)
    else:
        strengths, shape = STRENGTHS[run.setting], (40, 10) if smoke else (120, 40)
        X, y = planted_series(*shape, strengths, run.seed)
        Ks, n_real = AlignmentKernels().fit_transform(X), len(strengths)

    def work() -> Record:
        details: Record = {}
        if run.method in (PLAIN, PENALISED):
            model = LMMK().fit(Ks, y)
            if run.method == PENALISED:
                model = LMMK(lam=LAM_RATIO * model.lam_max_).fit(Ks, y)
            kept = np.flatnonzero(model.weights_)
        else:
            limit = LIMIT if run.method == LIMITED else None
            found = lmmk_stability(
                Ks,
                y,
                groups=np.arange(len(y)),  # the protocol halves the samples at random
                max_kernels=limit,
                n_resamples=4 if smoke else 40,
                random_state=run.seed,
            )
            kept = found.stable()
            details = {"frequencies": found.frequencies, "bound": found.false_selection_bound()}
        return {
            "n_train": len(y),
            "n_real": n_real,
            "n_noise": Ks.shape[2] - n_real,
            "n_selected": len(kept),
            "n_false": np.sum(kept >= n_real),
            **details,
        }

    return work


EXPERIMENT = Experiment(plan, prepare)
