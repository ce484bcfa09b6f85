"""The committed records and the papers' figures that belong to one protocol."""

from dataclasses import dataclass, field

from reproduce.benchmarks import Protocol
from reproduce.benchmarks.methods import method_names
from reproduce.benchmarks.table import TaskExperiment
from reproduce.benchmarks.tuning import UNIFORM
from reproduce.core.files import committed_results
from reproduce.report.evidence import where
from reproduce.report.published import published
from reproduce.runs.experiment import get_experiment
from reproduce.runs.records import Record, read_records

#: The experiments with a table of methods, and the paper's table behind each. Where two have the
#: same run, the earlier one's stands.
_EXPERIMENTS: dict[str, tuple[str, int] | None] = {
    "lmmk_caltech101": ("lmmk", 1),
    "lmmk_voc": ("lmmk", 3),
    "lmmk_flowers17": ("lmmk", 3),
    "lmmk_mts": ("lmmk", 4),
    "lmklnet_binary": ("lmklnet", 1),
    "lmklnet_multiclass": ("lmklnet", 2),
    "lmklnet_caltech101": ("lmklnet", 0),
    **dict.fromkeys(("lmklnet_gates", "beyond_peers", "beyond_classifiers", "suite")),
    **dict.fromkeys(("beyond_svm", "beyond_pretrained", "beyond_gate", "lmmk_local")),
}


def one_name(method: str) -> str:
    """The two papers have two names for an SVM on the average kernel."""
    return "SVM-ave" if method == UNIFORM else method


@dataclass
class BookRows:
    """Records, the papers' accuracies by method, and the repetitions of the set's own table."""

    records: list[Record] = field(default_factory=list)
    published: dict[str, float] = field(default_factory=dict)
    repeats: int = 0


def book_rows(protocol: Protocol, scale: str) -> BookRows:
    """All that the book has measured or quoted under this very protocol."""
    book, known = BookRows(), method_names()
    found: dict[tuple[str, int], Record] = {}
    for experiment, table in _EXPERIMENTS.items():
        spec = get_experiment(experiment)
        assert isinstance(spec, TaskExperiment)
        for shown in dict.fromkeys(each for each in (scale, "book", "paper") if each != "smoke"):
            runs = [run for run in spec.plan(shown, None) if run.dataset == protocol.dataset]
            runs = spec.cells(runs) if spec.model_row else runs
            if not (cells := [run for run in runs if spec.protocol(run) == protocol]):
                continue
            if spec.model_row:
                book.repeats = book.repeats or len(cells)
            cell = {"scale": shown, "setting": cells[0].setting, "device": "cpu"}
            for record in read_records(committed_results(), experiment, protocol.dataset):
                method = one_name(record["method"])
                if cell.items() <= record.items() and method in known:
                    renamed = record | {"method": method, "source": "book", "scale": scale}
                    found.setdefault((method, record["seed"]), renamed)
            if table:
                rows = where(published(*table), dataset=protocol.dataset, setting=cell["setting"])
                book.published |= zip(map(one_name, rows["method"]), rows["accuracy"], strict=True)
    book.records = list(found.values())
    return book
