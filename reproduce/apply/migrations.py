"""What the objects of an older saved model need in order to predict today as they did."""

from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from reproduce.apply.model import Model
from reproduce.apply.steps import FillChannels, MarkCategories, MatchImages, ScaleKernels, Step
from reproduce.baselines import AverageSVM
from reproduce.baselines.base import VotingBaseline
from reproduce.core.estimator import StackClassifier
from reproduce.core.stack import Array
from reproduce.kernels import FeatureKernels, RBFBank, ViewKernels
from reproduce.kernels.columns import ColumnKernels
from reproduce.kernels.encoding import TableEncoder
from reproduce.lmmk import LMMKSVM, LMMKSelector
from reproduce.readers import Schema


class EncodeTable(Step):
    """Format 1's builders of tables clipped the rows themselves, and then handed them on."""

    def __init__(self, encoder: TableEncoder) -> None:
        self.encoder_ = encoder

    def transform(self, X: Any) -> Any:
        return self.encoder_.indicators(self.encoder_.encode(X))


class _Builder:
    """What stood for all of a pipeline's steps but the last."""


_BUILDERS = ("Table", "Sparse", "Series", "Kernel", "Distance", "Image")
#: The classes that now stand for these of format 1.
RENAMED: dict[str, type] = {
    **{f"{kind}Builder": _Builder for kind in _BUILDERS},
    **dict.fromkeys(("EncodedRows", "SparseRows"), _Builder),
    # Whichever classifier these chose, they hold it as an SVM on the kernel of their weights.
    "LMMKAuto": LMMKSVM,
    "DLKAuto": AverageSVM,
}
# What the earliest files lack, where today's default is another.
_IMPLIED = {"multi_class": "ovo", "scale": False}


def from_format_1(model: Model) -> None:
    """Upgrade a model in place."""
    builder, estimator = vars(vars(model).pop("builder")), vars(model).pop("estimator")
    kernels, model.against = builder.get("kernels"), builder.get("columns")
    steps = _first_step(builder, model.schema), kernels, estimator
    model.pipeline = make_pipeline(*(step for step in steps if step is not None))
    if isinstance(kernels, FeatureKernels | ViewKernels | RBFBank):
        _add_parameters(kernels)
        kernels.encoder_ = None
    _add_parameters(estimator)
    if isinstance(estimator, StackClassifier):
        estimator.kernel_scales_ = np.ones(estimator.n_kernels_)
        estimator.repaired_, estimator._projections = np.empty(0, dtype=int), np.empty((0, 0, 0))
    else:
        _upgrade_selector(estimator)
    estimator._sharpness = 1.0  # no vote was calibrated
    vars(estimator).setdefault("class_weight_", _class_weights(estimator))
    model.inclusion = 1 / estimator.class_weight_  # its probabilities were the weighted votes


def _first_step(old: dict[str, Any], schema: Schema) -> Any:
    step: Any = None
    match schema.kind:
        case "series":
            (step := FillChannels()).means_ = old["means"]
        case "kernels":
            (step := ScaleKernels()).units_ = old["units"]
        case "images":
            step = MatchImages(old.get("edition", 1)).fit(old["training"])
        case "table" | "libsvm":
            step = EncodeTable(_encoder(old, schema.columns)) if old else MarkCategories()
    return step


def _add_parameters(thing: Any) -> None:
    fresh = type(thing)("precomputed") if isinstance(thing, ViewKernels) else type(thing)()
    for name, default in fresh.get_params().items():
        vars(thing).setdefault(name, _IMPLIED.get(name, default))


def _class_weights(estimator: Any) -> Array:
    """The weights that are not already in the estimator, as far as its probabilities need them."""
    if isinstance(estimator, VotingBaseline):
        return estimator._class_weights(estimator.labels_)
    return np.ones(len(estimator.classes_))  # a network that does not know them leaves them in


def _clipping(names: Any, centre: Any, unit: Any, low: Any, high: Any) -> TableEncoder:
    """An encoder of dense numbers that stops them at their fences."""
    encoder = TableEncoder()
    encoder.names_, encoder.levels_ = np.array(names, dtype=object), [None] * len(names)
    encoder.centre_, encoder.unit_, encoder.low_, encoder.high_ = centre, unit, low, high
    encoder.softness_, encoder.clipped_ = np.zeros(len(names)), np.empty(0, dtype=int)
    encoder.sparse_ = False
    return encoder


def _encoder(old: dict[str, Any], names: tuple[str, ...]) -> TableEncoder:
    if "statistics" in old:
        as_codes = (0, 1, -np.inf, np.inf)
        table = np.array([old["statistics"].get(name, as_codes) for name in names])
        encoder = _clipping(names, *table.T)
        encoder.levels_ = [old["levels"].get(name) for name in names]
    else:
        fences = [[-np.inf], [np.inf]] if old["fences"] is None else old["fences"]
        encoder = _clipping(names, 0 * old["units"], old["units"], *fences * old["units"])
        encoder.sparse_ = old["fences"] is None
    return encoder


def _upgrade_selector(selector: LMMKSelector) -> None:
    kernels, old = ColumnKernels(selector.feature_groups), vars(selector._kernels)
    scaling = (old[name] for name in ("_median", "_units", "_low", "_high"))
    kernels.encoder_ = _clipping([f"x{m}" for m in range(selector.n_features_in_)], *scaling)
    kernels.kernel_names_, kernels.kernel_of_ = old["kernel_names_"], old["kernel_of_"]
    kernels._factors, kernels._caps = np.ones(len(old["_caps"])), old["_caps"]
    selector._kernels, selector._columns = kernels.take(selector._kept)
    selector._Z, selector.class_weight_ = selector._Z[:, selector._columns], selector._class_weight
    selector.left_out_ = np.empty(0, dtype=int)
