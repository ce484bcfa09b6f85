"""Why LMKL-Net trails a tuned SVM: the same network, with its number of epochs tuned too."""

from reproduce.benchmarks import Task
from reproduce.benchmarks.networks import GATELESS, REPEATS, measure_network, network
from reproduce.benchmarks.table import TaskExperiment, of_kind
from reproduce.core.folds import stratified_folds
from reproduce.core.stack import substack
from reproduce.runs.records import Record, Run

TUNED = "tuned epochs"
#: The sets of Tables 1 and 2 on which the gateless network is furthest behind UNIFORM.
SETS = ("adult-8", "covtype", "letter", "protein")
EPOCHS = (5, 15, 50, 200)
_SMOKE_EPOCHS = (1, 8)


def tuned_network(run: Run, task: Task, lengths: tuple[int, ...]) -> Record:
    """Choose among ``lengths`` on a fifth of the training part, then train on all of it.

    Each length is a fit of its own, since the learning rate decays over it. The shortest wins ties.
    """
    Ks, y = task.Ks_train, task.y_train
    kept, held = stratified_folds(y, 5, run.seed)[0]
    fitting, checking = (substack(Ks, kept, kept), y[kept]), (substack(Ks, held, kept), y[held])
    validation = {
        epochs: network(run.method, task, run.device, epochs=epochs).fit(*fitting).score(*checking)
        for epochs in lengths
    }
    best = max(sorted(lengths), key=validation.__getitem__)
    scores = {str(epochs): round(100 * score, 4) for epochs, score in validation.items()}
    return measure_network(run, task, epochs=best) | {"validation": scores}


def _plan(scale: str, repeats: int | None) -> list[Run]:
    return [
        Run("lmklnet_epochs", dataset, GATELESS, TUNED, scale, seed)
        for seed in range(repeats or REPEATS[scale])
        for dataset in (("wine",) if scale == "smoke" else SETS)
    ]


def _measure(run: Run, task: Task) -> Record:
    return tuned_network(run, task, _SMOKE_EPOCHS if run.scale == "smoke" else EPOCHS)


EXPERIMENT = TaskExperiment(_plan, protocol=of_kind("rbf"), measure=_measure)
