"""MKLClassifier: kernel ridge regression on a learnt distance."""

from reproduce.classifier.estimator import MKLClassifier

__all__ = ["MKLClassifier"]
