"""The suite: small sets on which every multi-class method has the same runs, for ``compare``."""

from reproduce.benchmarks import Protocol, load_protocol
from reproduce.benchmarks.table import TaskExperiment
from reproduce.runs.experiment import get_experiment
from reproduce.runs.records import Run

SETS = (
    *("utkinect", "auslan", "NATOPS", "JapaneseVowels", "ArticularyWordRecognition"),
    *("mfeat", "flowers17", "wine", "iris", "breast_cancer"),
)
#: The rows of the papers' multi-class tables, and ours. The slowest are last.
METHODS = (
    *("LMMK", "LMMK (nearest)", "LMMK+SVM", "MKLClassifier", "kNN-ave", "SVM-ave", "DLK"),
    *("RMKL", "KNMF-MKL", "MKL-DR", "DMKL", "MKL-TR", "LMKL-Net", "OBSCURE"),
    *("SimpleMKL", "Can-MKL", "Lasso-MKL", "GS-MKL"),
)
#: Random splits of a set. One with a single official split has one run.
REPEATS = 3
#: These have some of the suite's runs already.
_PAGES = ("lmmk_mts", "lmmk_flowers17", "beyond_peers", "beyond_classifiers")


def plan(scale: str, repeats: int | None) -> list[Run]:
    """The runs that no page has."""
    if scale == "smoke":
        return [Run("suite", "iris", method, "", scale) for method in METHODS]
    elsewhere = {
        (run.dataset, run.method, run.seed)
        for page in _PAGES
        for run in get_experiment(page).plan(scale, None)
        if not run.setting
    }
    return [
        Run("suite", dataset, method, "", scale, seed)
        for dataset in SETS
        for seed in range(1 if load_protocol(dataset).one_split else repeats or REPEATS)
        for method in METHODS
        if (dataset, method, seed) not in elsewhere
    ]


def protocol(run: Run) -> Protocol:
    return load_protocol(run.dataset, run.scale)


EXPERIMENT = TaskExperiment(plan, protocol=protocol)
