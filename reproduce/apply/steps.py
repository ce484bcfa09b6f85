"""The steps of a pipeline that lead from each kind of user's file to a kernel stack."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from reproduce.core.stack import Array
from reproduce.kernels import AlignmentKernels, FeatureKernels, RBFBank, ViewKernels
from reproduce.readers import Schema


def kernel_steps(schema: Schema, rbf: bool = False, progress: bool = False) -> list[Any]:
    """The unfitted steps for samples of this schema."""
    match schema.kind:
        case "series":
            return [FillChannels(), AlignmentKernels(cache=False, n_jobs=-1)]
        case "kernels":
            return [ScaleKernels()]
        case "distances":
            return [ViewKernels("precomputed")]
        case "images":
            return [MatchImages(schema.edition, progress), ViewKernels("precomputed")]
    columns = ViewKernels(schema.views) if schema.views else FeatureKernels()
    return [MarkCategories(), RBFBank() if rbf else columns]


class Step(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer that by default learns nothing."""

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class MarkCategories(Step):
    """What a reader took for text is categories, however much it looks like numbers."""

    def transform(self, X: Any) -> Any:
        texts = X.select_dtypes(exclude="number").columns if isinstance(X, pd.DataFrame) else ()
        return X.astype(dict.fromkeys(texts, "category")) if len(texts) else X


class FillChannels(Step):
    """A channel with no value takes its mean over the training series."""

    def fit(self, X: list[Array], y: Any = None) -> Self:
        values = np.ma.masked_invalid(np.concatenate(X, axis=1))
        self.means_ = values.mean(axis=1, keepdims=True).filled(0)
        return self

    def transform(self, X: list[Array]) -> list[Array]:
        return [np.where(np.isnan(series), self.means_, series) for series in X]


class ScaleKernels(Step):
    """Scales each kernel to a mean squared distance of 1. It overwrites the training stack."""

    def fit(self, X: Array, y: Any = None) -> Self:
        own = np.einsum("iim->im", X).mean(axis=0, dtype=np.float64)
        spread = 2 * (own - X.mean(axis=(0, 1), dtype=np.float64))
        self.units_ = np.where(spread > 8 * np.finfo(X.dtype).eps * np.abs(own), spread, np.inf)
        return self

    def fit_transform(self, X: Array, y: Any = None) -> Array:
        return np.divide(X, self.fit(X).units_, out=X, casting="same_kind")

    def transform(self, X: Array) -> Array:
        return X / self.units_


class MatchImages(Step):
    """From each descriptor's values to the distances from the training images."""

    def __init__(self, edition: int, progress: bool = False) -> None:
        self.edition, self.progress = edition, progress

    def fit(self, X: dict[str, Array], y: Any = None) -> Self:
        self.training_ = X
        return self

    def fit_transform(self, X: dict[str, Array], y: Any = None) -> Array:
        from reproduce.descriptors.extraction import compare

        return compare(self.fit(X).training_, progress=self.progress, cache=True)

    def transform(self, X: dict[str, Array]) -> Array:
        from reproduce.descriptors.extraction import compare

        new = {name: X[name] for name in self.training_}
        return compare(new, self.training_, edition=self.edition)


class RestoreUnused(Step):
    """Puts back, empty, what an estimator expects and gives no weight.

    ``used`` masks the kernels of a stack, or the ``columns`` of rows.
    """

    def __init__(self, used: Array, columns: tuple[str, ...]) -> None:
        self.used, self.columns = used, columns

    def transform(self, X: Any) -> Any:
        if isinstance(X, pd.DataFrame):
            return X.reindex(columns=list(self.columns))
        if sparse.issparse(X):
            return X @ sparse.eye_array(len(self.used), format="csr")[self.used]
        Ks = np.zeros((*X.shape[:2], len(self.used)), dtype=X.dtype)
        Ks[:, :, self.used] = X
        return Ks
