"""Why LMKL-Net trails a tuned SVM: the same network, with its number of epochs tuned too."""

from collections.abc import Callable

from reproduce.benchmarks.lmklnet_protocol import (
    GATELESS,
    NETWORKS,
    SIZES,
    Problem,
    make_problem,
    trains_network,
)
from reproduce.benchmarks.scoring import scores
from reproduce.core.folds import stratified_folds
from reproduce.core.stack import substack
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

TUNED = "tuned epochs"
#: The sets of Tables 1 and 2 on which the gateless network is furthest behind UNIFORM.
SETS = ("adult-8", "covtype", "letter", "protein")
EPOCHS = (5, 15, 50, 200)
_SMOKE_EPOCHS = (1, 8)


def tuned_network(problem: Problem, lengths: tuple[int, ...], run: Run) -> Record:
    """Choose among ``lengths`` on a fifth of the training part, then train on all of it.

    Each length is a fit of its own, since the learning rate decays over it. The shortest wins ties.
    """
    from reproduce.lmklnet import LMKLNet  # pages that only read records need no torch

    def network(epochs: int) -> LMKLNet:
        params = NETWORKS[run.method]
        return LMKLNet(epochs=epochs, device=run.device, random_state=run.seed, **params)

    Ks, y = problem.Ks_train, problem.y_train
    kept, held = stratified_folds(y, 5, run.seed)[0]
    fitting, checking = (substack(Ks, kept, kept), y[kept]), (substack(Ks, held, kept), y[held])
    validation = {epochs: network(epochs).fit(*fitting).score(*checking) for epochs in lengths}
    best = max(sorted(lengths), key=validation.__getitem__)
    model = network(best).fit(Ks, y)
    return {
        "n_train": len(y),
        **scores(problem.y_test, model.predict(problem.Ks_test)),
        "params": {"epochs": best, **NETWORKS[run.method]},
        "train_accuracy": round(100 * model.history_["accuracy"][-1], 4),
        "validation": {str(epochs): round(100 * x, 4) for epochs, x in validation.items()},
    }


def _plan(scale: str, repeats: int | None) -> list[Run]:
    return [
        Run("lmklnet_epochs", dataset, GATELESS, TUNED, scale, seed)
        for seed in range(repeats or SIZES[scale].repeats)
        for dataset in (("wine",) if scale == "smoke" else SETS)
    ]


def _prepare(run: Run) -> Callable[[], Record]:
    problem = make_problem(run.dataset, SIZES[run.scale], run.seed)
    return lambda: tuned_network(problem, _SMOKE_EPOCHS if run.scale == "smoke" else EPOCHS, run)


EXPERIMENT = Experiment(_plan, _prepare, trains_network)
