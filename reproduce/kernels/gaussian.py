"""Eq. 11 of LMMK, which turns squared distances into kernels, and what its builders share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from reproduce.core.stack import Array, row_blocks
from reproduce.core.validation import check_choice

BANDWIDTHS = ("mean_squared", "mean")


class GaussianKernels(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Base of the builders of kernels exp(-D² / δ), with each δ learnt from the training samples.

    A subclass has a parameter ``bandwidth``, and says how to remember the training samples and
    how to measure squared distances to them.
    """

    bandwidth: str
    bandwidths_: Array
    kernel_names_: Array

    def _learn(self, X: Any) -> Array:
        """Remember the training samples and set ``kernel_names_``; return their own D² stack."""
        raise NotImplementedError

    def _squared_distances(self, X: Any) -> Array:
        """A new (n_samples, n_train, n_kernels) array of D²."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> "GaussianKernels":
        """Learn the scales from the training samples."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Learn the scales, and return the square stack of the training samples."""
        check_choice("bandwidth", self.bandwidth, BANDWIDTHS)
        return self._fit(X, y)

    def _fit(self, X: Any, y: Any) -> Array:
        squared = self._learn(X)
        literal = self.bandwidth == "mean"
        total = sum((np.sqrt(row) if literal else row).sum(axis=0, dtype=float) for row in squared)
        mean = total / max(len(squared) * (len(squared) - 1), 1)
        # Where all training samples are equal, the kernel is constant for new samples too.
        self.bandwidths_ = np.where(mean > 0, mean, np.inf)
        return self._kernels(squared)

    def transform(self, X: Any) -> Array:
        """The stack of new samples against the training samples."""
        check_is_fitted(self, "bandwidths_")
        return self._kernels(self._squared_distances(X))

    def _kernels(self, squared: Array) -> Array:
        factors = (-1 / self.bandwidths_).astype(squared.dtype)
        for _, block in row_blocks(squared):  # Ctrl-C can come between blocks
            np.exp(np.multiply(block, factors, out=block), out=block)
        return squared

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        """The kernels' names. ``input_features`` names the input's columns or channels."""
        check_is_fitted(self, "bandwidths_")
        if input_features is None:
            return self.kernel_names_.copy()
        if len(input_features) != len(self.kernel_names_):
            raise ValueError(
                f"input_features should have length {len(self.kernel_names_)}; got "
                f"{len(input_features)}."
            )
        return np.asarray(input_features, dtype=object)
