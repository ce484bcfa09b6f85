"""Where a gate should matter: several views of each sample, of which a different one is corrupt."""

from reproduce.benchmarks import Task, book_method, evaluate
from reproduce.benchmarks.networks import GATELESS, NET, network
from reproduce.benchmarks.table import TaskExperiment
from reproduce.benchmarks.views import CORRUPTIONS, Views, detection, without_struck
from reproduce.runs.records import Record, Run

AGREEMENT, TOLD = "LMKL-Net (agreement gate)", "SVM-ave (told the sound views)"
GATES = {GATELESS: "none", NET: "attention", AGREEMENT: "agreement"}
METHODS = ("SVM-ave", "LMKL", *GATES, TOLD)
#: The methods that weigh the views sample by sample.
GATED = ("LMKL", NET, AGREEMENT)

SETTINGS = CORRUPTIONS
#: The settings that the targets judge, and their names in a claim.
JUDGED = {"one noisy": "noise", "one swapped": "swaps"}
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


def protocol(run: Run) -> Views:
    """Half of the samples train."""
    return Views(run.dataset, corruption=run.setting)


def measure(run: Run, task: Task) -> Record:
    (_, struck_train), (_, struck_test) = protocol(run).corrupted(run.seed)
    if run.method == TOLD:
        task = task.with_stacks(
            without_struck(task.Ks_train, task.Ks_train, struck_train, struck_train),
            without_struck(task.Ks_test, task.Ks_train, struck_test, struck_train),
        )
    if run.method in GATES:
        params = {"gate": GATES[run.method], "epochs": EPOCHS[run.scale]}
        model = network(NET, task, run.device, **params)
        record = evaluate(model, task, weights=False) | {"params": params | dict(task.fixed)}
    else:
        tuned = book_method("SVM-ave" if run.method == TOLD else run.method, task)
        record, model = evaluate(tuned, task, weights=False), tuned.best_estimator_
    if run.method in GATED and struck_test.any():
        record |= detection(model.kernel_weights(task.Ks_test), struck_test)
    return record


EXPERIMENT = TaskExperiment(
    plan,
    protocol=protocol,
    measure=measure,
    uses_device=lambda run: run.method in GATES,
    model_row="SVM-ave",
)
