"""The methods of the book's tables by name, each tuned as its table tunes it."""

from functools import partial
from typing import Any

from reproduce.baselines import BASELINES
from reproduce.benchmarks import image_tuning
from reproduce.benchmarks.image_methods import SearchedLMMK, SearchedLMMKSVM
from reproduce.benchmarks.images import Images
from reproduce.benchmarks.mkl_peers import PACKAGES, new_peer
from reproduce.benchmarks.networks import NETWORKS, measure_network, network
from reproduce.benchmarks.scoring import evaluate
from reproduce.benchmarks.task import Task
from reproduce.benchmarks.tuning import UNIFORM, Search, TunedBaseline, rank
from reproduce.classifier import MKLClassifier
from reproduce.core.search import usable_folds
from reproduce.core.validation import check_choice
from reproduce.lmmk import LMMKCV, LMMKSVM
from reproduce.runs.changes import OF_KERNELS, OF_LMMK, OF_NETWORKS
from reproduce.runs.records import Record, Run

#: LMMK under each reading of its impostors.
READINGS = {"LMMK": "all", "LMMK (nearest)": "nearest"}
WITH_SVM, MKL = "LMMK+SVM", "MKLClassifier"


def method_names() -> list[str]:
    """The names that :func:`book_method` knows."""
    return [*READINGS, WITH_SVM, MKL, *BASELINES, UNIFORM, *NETWORKS, *PACKAGES]


def book_method(name: str, task: Task, device: str = "cpu") -> Any:
    """The unfitted classifier behind a row of the book's tables. It tunes itself when fitted.

    Examples
    --------
    >>> from reproduce import load_task
    >>> task = load_task("wine")
    >>> evaluate(book_method("SVM-ave", task), task)["accuracy"] > 90
    True
    """
    check_choice("name", name, method_names())
    protocol, seed = task.protocol, task.seed
    tuning: dict[str, Any] = {"random_state": seed} | ({"cv": task.folds} if task.folds else {})
    if name in NETWORKS:
        return network(name, task, device)
    if name in PACKAGES:
        return new_peer(name, task)
    if name == MKL:
        return MKLClassifier("precomputed", **tuning)
    if name == WITH_SVM and type(protocol) is Images:
        return SearchedLMMKSVM(book_method("LMMK", task), seed)
    if name == WITH_SVM:
        return LMMKSVM(**tuning, multi_class="auto")

    search = None
    if type(protocol) is Images and name != UNIFORM:  # LMMK's paper; LMKL-Net's has UNIFORM
        search = partial(image_tuning.search, name, protocol, task.scale, seed, task.kernel_names)
    elif isinstance(protocol, Images) and name in READINGS:
        search = partial(image_tuning.search_pretrained, task)
    if name not in READINGS:
        return TunedBaseline(name, seed, task.folds, search)
    tuned = LMMKCV(impostors=READINGS[name], **tuning)
    if not search and not task.fixed:
        return tuned
    return SearchedLMMK(search or partial(_search_others, tuned, task), READINGS[name], task.fixed)


def _search_others(model: LMMKCV, task: Task) -> Search:
    """LMMK's search over those of k, μ and λ that the task leaves free."""
    grids = {"n_neighbors": "n_neighbors", "mu": "mus", "lam_ratio": "lam_ratios"}
    fixed = {grids[name]: (value,) for name, value in task.fixed.items() if name in grids}
    fixed |= {"lam_ratios": (0,)} if "lam" in task.fixed else {}  # k and μ are chosen before λ
    folds = usable_folds(model.cv, task.y_train, None, task.seed)
    return rank(model.set_params(**fixed), task.Ks_train, task.y_train, folds)


def settable(run: Run) -> list[str]:
    """The names in ``params`` that the run's method takes."""
    own = OF_LMMK if run.method in READINGS else OF_NETWORKS if run.method in NETWORKS else {}
    return [*own, *OF_KERNELS] if own or run.method in (*BASELINES, UNIFORM) else []


def measure(run: Run, task: Task) -> Record:
    """The run's method on its task."""
    if run.method in NETWORKS:
        return measure_network(run, task)
    return evaluate(book_method(run.method, task), task)
