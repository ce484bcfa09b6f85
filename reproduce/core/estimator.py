"""The base of every classifier over kernel stacks."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from reproduce.core import conforming
from reproduce.core.stack import Array, Stack
from reproduce.core.validation import (
    as_stack,
    check_number,
    check_square,
    given_shape,
    looks_continuous,
)


def encode_labels(y: Any) -> tuple[Array, Array]:
    """The sorted classes, and each label's position among them."""
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    if y.dtype == object:
        if any(label is None for label in y):
            raise ValueError(f"y contains None at row {list(y).index(None)} (counted from 0).")
        try:
            labels = sorted(set(y))
        except TypeError:  # labels of mixed types
            labels = sorted(set(y), key=repr)
        position = {label: index for index, label in enumerate(labels)}
        classes = np.fromiter(labels, dtype=object, count=len(labels))
        return classes, np.array([position[label] for label in y], dtype=np.intp)
    if y.dtype.kind in "fc":
        check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def training_labels(estimator: Any, y: Any) -> tuple[Array, Array]:
    """:func:`encode_labels`, for a target from which a classifier can learn."""
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    classes, labels = encode_labels(y)
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed.")
    values = classes.tolist()
    if all(isinstance(v, Real) for v in values) and looks_continuous(values, np.bincount(labels)):
        warnings.warn(
            f"y looks continuous: it has {len(classes)} different numbers in {len(labels)} "
            "samples, and each is taken for a class. Cut it into a few classes first, as with "
            "pandas.qcut(y, 3, labels=False).",
            stacklevel=4,
        )
    return classes, labels


def class_weights(class_weight: Any, classes: Array, labels: Array, positive: bool = True) -> Array:
    """One weight for each class, from None, ``"balanced"`` or a dictionary, as in scikit-learn."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        return compute_class_weight(class_weight, classes=np.arange(len(classes)), y=labels)
    # scikit-learn's own reading of a dictionary would take the class "1" for the number 1.
    given = {} if class_weight is None else class_weight
    if not isinstance(given, Mapping):
        raise ValueError(f"class_weight must be None, 'balanced' or a dictionary; got {given!r}.")
    known = classes.tolist()
    if (unknown := set(given) - set(known)) and set(known) - set(given):
        raise ValueError(f"class_weight names {unknown.pop()!r}, but the classes are {known}.")
    for value in given.values():
        check_number("Each class_weight", value, 0, above=positive)
    return np.array([given.get(label, 1) for label in known], dtype=float)


class StackClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier whose input is a kernel stack.

    The ``pairwise`` tag makes cross-validation cut both sample axes. Lazy stacks and memory maps
    pass through the checks without being loaded whole. A method sees its kernels once they are
    divided by ``kernel_scales_``, and those listed in ``repaired_`` have lost their negative part.
    """

    classes_: Array
    n_features_in_: int
    n_kernels_: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        return tags

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of correct predictions. Unlike scikit-learn's, it takes labels of any type."""
        predicted, y = self.predict(X), column_or_1d(y)
        check_consistent_length(predicted, y)
        return float(np.average(predicted == y, weights=sample_weight))

    def _check_fit(self, Ks: Any, y: Any) -> tuple[Stack, Array]:
        """Validate training input; return the 3-D stack and the labels as 0..n_classes-1."""
        classes, labels = training_labels(self, y)
        Ks = as_stack(Ks)
        check_square(Ks, len(labels))
        (block, rows), names = conforming.probe(Ks), [f"Kernel {m}" for m in range(Ks.shape[2])]
        conforming.check_symmetric(block, names, rows)
        conforming.check_similarities(block, names)
        self.repaired_ = conforming.indefinite(block)
        self._projections = conforming.projections(Ks, self.repaired_)
        Ks = conforming.repaired(Ks, self.repaired_, self._projections)
        as_assumed = conforming.has_unit_diagonal(block) and not len(self.repaired_)
        self.kernel_scales_ = np.ones(Ks.shape[2]) if as_assumed else conforming.scales(Ks)
        self.classes_ = classes
        _, self.n_features_in_, self.n_kernels_ = Ks.shape
        return conforming.scaled(Ks, self.kernel_scales_), labels

    def _check_predict(self, Ks: Any) -> Stack:
        """Validate a stack of new samples against the training samples; return it as 3-D."""
        check_is_fitted(self)
        Ks = as_stack(Ks)
        if Ks.shape[1:] != (self.n_features_in_, self.n_kernels_):
            message = (
                "The stack does not match the training one: expected shape (n_samples, "
                f"{self.n_features_in_}, {self.n_kernels_}), new samples against training "
                f"samples; got {given_shape(Ks)}."
            )
            if Ks.shape[1] != self.n_features_in_:
                message += (
                    f" In scikit-learn's terms, X has {Ks.shape[1]} features, but "
                    f"{type(self).__name__} is expecting {self.n_features_in_} features as input."
                )
            raise ValueError(message)
        return self._conformed(Ks)

    def _conformed(self, Ks: Stack) -> Stack:
        Ks = conforming.repaired(Ks, self.repaired_, self._projections)
        return conforming.scaled(Ks, self.kernel_scales_)
