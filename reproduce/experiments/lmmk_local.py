"""LMMK's §1: classes with sub-clusters, as in XOR, among a growing number of noise columns."""

from functools import partial

from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from reproduce.baselines import BASELINES
from reproduce.benchmarks import Protocol, Task, book_method, evaluate, load_protocol
from reproduce.benchmarks.table import TaskExperiment
from reproduce.benchmarks.tuning import TunedBaseline, rank
from reproduce.core.folds import Split, stratified_folds
from reproduce.datasets.synthetic import XOR
from reproduce.runs.records import Record, Run

BASELINE_ROWS = ("kNN-ave", "SVM-ave", "DLK", "RMKL", "KNMF-MKL", "MKL-DR", "DMKL", "MKL-TR")
#: Classifiers of all the columns together, whose kernel or trees are no sum over columns.
RBF_SVM, FOREST = JOINT = "RBF SVM", "Random forest"
METHODS = ("LMMK", "LMMK+SVM", *BASELINE_ROWS, *JOINT)
N_NOISE = (0, 8, 28, 58)
#: No C lets an SVM on an additive kernel separate XOR, and beyond this one libsvm takes minutes.
MOST_C = 100


def plan(scale: str, repeats: int | None) -> list[Run]:
    """A setting is the number of noise columns, as in ``"noise=28"``."""
    return [
        Run("lmmk_local", XOR, method, f"noise={n_noise}", scale, seed)
        for seed in range(repeats or {"smoke": 1, "book": 5, "paper": 10}[scale])
        for n_noise in ((1,) if scale == "smoke" else N_NOISE)
        for method in METHODS
    ]


def n_noise(setting: str) -> int:
    """The number of noise columns that a setting names."""
    return int(setting.removeprefix("noise="))


def protocol(run: Run) -> Protocol:
    return load_protocol(XOR, run.scale, n_columns=2 + n_noise(run.setting))


def _with_small_C(name: str, task: Task, folds: list[Split]) -> TunedBaseline:
    kind = BASELINES[name]
    grid = kind.grid | {"C": tuple(C for C in kind.grid["C"] if C <= MOST_C)}
    model = type(kind.__name__, (kind,), {"grid": grid})()
    search = partial(rank, model, task.Ks_train, task.y_train, folds)
    return TunedBaseline(name, task.seed, search=search)


def measure(run: Run, task: Task) -> Record:
    X, folds = task.protocol.samples().X, stratified_folds(task.y_train, 5, run.seed)
    if run.method in BASELINES and "C" in BASELINES[run.method].grid:
        return evaluate(_with_small_C(run.method, task, folds), task)
    if run.method not in JOINT:
        return evaluate(book_method(run.method, task), task)
    if run.method == RBF_SVM:
        gammas = [factor / X.shape[1] for factor in (0.03, 0.1, 0.3, 1, 3, 10)]
        grid = {"svc__C": [0.1, 1, 10, 100, 1000], "svc__gamma": gammas}
        model = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=folds)
    else:
        forest = RandomForestClassifier(5 if run.scale == "smoke" else 100, random_state=run.seed)
        model = GridSearchCV(forest, {"max_features": ["sqrt", 0.5, 1.0]}, cv=folds)
    return evaluate(model, task.with_stacks(X[task.train], X[task.test]))


EXPERIMENT = TaskExperiment(plan, protocol=protocol, measure=measure, model_row="LMMK")
