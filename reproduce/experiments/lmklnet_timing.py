"""LMKL-Net §4.3: training time and memory on aloi, and as the samples and the classes grow."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from reproduce.benchmarks.networks import ANCHORED, HIDDEN, SEPARATE, trains_network
from reproduce.benchmarks.timed_fit import EXACT, NETWORKS, SYNTHETIC, Trial, measure, measure_apart
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

NAME = "lmklnet_timing"
METHODS = (EXACT, ANCHORED, "OBSCURE", "UNIFORM")
PAPER_SIZE, PAPER_CLASSES = 20_000, 1000


class Problem(NamedTuple):
    """A size, and the epochs that every method gets at it; 0 to measure the memory alone."""

    n_train: int
    n_classes: int
    epochs: int
    dataset: str = SYNTHETIC

    @property
    def setting(self) -> str:
        return f"n={self.n_train}, classes={self.n_classes}, epochs={self.epochs}"


def _cross(sizes: Sequence[int], epochs: int) -> list[Problem]:
    """Every number of classes at the first size, and the other sizes with 10 classes."""
    by_classes = [Problem(sizes[0], classes, epochs) for classes in (1000, 2, 10, 100)]
    return by_classes + [Problem(size, 10, epochs) for size in sizes[1:]]


#: The paper's own problem.
ALOI = Problem(PAPER_SIZE, PAPER_CLASSES, 50, "aloi")
#: Enough of it to show the exact network's pace and memory on a CPU, where the whole takes hours.
ALOI_BRIEFLY = ALOI._replace(epochs=2)

_PROBLEMS = {
    "smoke": [Problem(20, 2, 3), Problem(60, 2, 3), Problem(60, 10, 3), Problem(90, 10, 0)],
    "book": [
        Problem(2000, 1000, 30),
        *(Problem(2000, classes, 15) for classes in (2, 10, 100)),
        *(Problem(size, 10, 30) for size in (600, 200)),
        Problem(6000, 1000, 0),
    ],
    "paper": [ALOI, *_cross((PAPER_SIZE, 6000, 2000), 50)],
}
_GPU_PROBLEMS = {"book": _cross((PAPER_SIZE, 6000), 10)}


def _problems(scale: str) -> list[Problem]:
    return _GPU_PROBLEMS.get(scale, []) + _PROBLEMS[scale]


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Lower precisions, and the largest problems of the ``book`` scale, wait for a GPU.

    So do Fig. 1's network and the other reading of Fig. 2, which get the first problem alone.
    """
    runs = []
    for seed in range(repeats or 1):
        for problem in _problems(scale):
            on_cpu = METHODS if problem in _PROBLEMS[scale] else ()
            layouts = (SEPARATE, HIDDEN) if problem == _problems(scale)[0] else ()
            for method in dict.fromkeys((*on_cpu, *NETWORKS, *layouts)):
                device = "cpu" if method in on_cpu else "cuda"
                runs.append(
                    Run(NAME, problem.dataset, method, problem.setting, scale, seed, "", device)
                )
        if scale == "paper":
            runs.append(Run(NAME, ALOI.dataset, EXACT, ALOI_BRIEFLY.setting, scale, seed))
    return runs


def prepare(run: Run) -> Callable[[], Record]:
    """Only main memory needs a process of its own: a GPU counts its memory itself."""
    problem = next(p for p in (*_problems(run.scale), ALOI_BRIEFLY) if p.setting == run.setting)
    trial = Trial(run.dataset, run.method, *problem[:3], run.seed, run.device)
    apart = run.device == "cpu" and run.scale != "smoke"
    return partial(measure_apart if apart else measure, trial)


def _uses_device(run: Run) -> bool:
    return trains_network(run) and run.setting != ALOI_BRIEFLY.setting


EXPERIMENT = Experiment(plan, prepare, _uses_device, benchmark=True)
