"""LMKL-Net's Fig. 4, its variants and widths, and what our rescaling and decay are worth."""

from reproduce.benchmarks import lmklnet_protocol as protocol
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Run

FIGURE_SETS = ("adult-8", "news20", "w7a")
#: One dense multiclass set and one sparse two-class set.
VARIANT_SETS = ("letter", "news20")
#: The networks that the verdicts rest on, which run on every set.
_JUDGED = (protocol.NET, protocol.GATELESS, protocol.CONSTANT, protocol.NARROW, protocol.WIDE)
VARIANTS = (
    *_JUDGED,
    protocol.SPARSE,
    protocol.UNSCALED,
    protocol.UNDECAYED,
    protocol.LITERAL,
)

_SIZES = protocol.SIZES | {"book": protocol.Size(1_000, 2_000, 50, 3)}


def _plan(scale: str, repeats: int | None) -> list[Run]:
    cells = dict.fromkeys(FIGURE_SETS, _JUDGED) | dict.fromkeys(VARIANT_SETS, VARIANTS)
    return [
        Run("lmklnet_gates", dataset, method, scale=scale, seed=seed)
        for seed in range(repeats or _SIZES[scale].repeats)
        for dataset, methods in ({"breast_cancer": VARIANTS} if scale == "smoke" else cells).items()
        for method in methods
    ]


EXPERIMENT = Experiment(
    _plan, lambda run: protocol.network_work(run, _SIZES[run.scale]), protocol.trains_network
)
