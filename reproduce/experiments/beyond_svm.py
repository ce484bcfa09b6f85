"""LMMK+SVM on the time series of Table 4, and on UTKinect with whole subjects held out.

On the random halves, LMMK and SVM-ave are the runs of ``lmmk_mts``, and are not repeated here.
"""

from reproduce.benchmarks import Protocol, Task, book_method, evaluate, load_protocol
from reproduce.benchmarks.methods import WITH_SVM
from reproduce.benchmarks.table import TaskExperiment
from reproduce.runs.records import Record, Run

METHOD, RIVALS = WITH_SVM, ("LMMK", "SVM-ave")
SUBJECTS = "subjects held out"

#: The most kernels that LMMK+SVM may keep.
LIMITS = {"utkinect": 20, "auslan": 16, "digits": 4}

#: Repetitions at book scale, as in Table 4. The paper scale has 10 throughout.
_REPEATS = {"utkinect": 10, "auslan": 3}


def plan(scale: str, repeats: int | None) -> list[Run]:
    """The setting is empty for the random halves."""
    if scale == "smoke":
        counts, by_subject = {"digits": 1}, "digits"
    else:
        counts = _REPEATS if scale == "book" else dict.fromkeys(_REPEATS, 10)
        by_subject = "utkinect"
    runs = []
    for dataset, count in counts.items():
        cells = [(METHOD, "")]
        cells += [(method, SUBJECTS) for method in (METHOD, *RIVALS) if dataset == by_subject]
        for seed in range(repeats or count):
            runs += [Run("beyond_svm", dataset, *cell, scale, seed) for cell in cells]
    return runs


def protocol(run: Run) -> Protocol:
    return load_protocol(run.dataset, kernels="alignment", by_subject=run.setting == SUBJECTS)


def measure(run: Run, task: Task) -> Record:
    model = book_method(run.method, task)
    if run.method == METHOD:
        model.set_params(max_kernels=LIMITS[run.dataset])
    return evaluate(model, task)


EXPERIMENT = TaskExperiment(plan, protocol=protocol, measure=measure, model_row=METHOD)
