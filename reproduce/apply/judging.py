"""The scores of held-out predictions, and what they say of a selection."""

import numpy as np

from reproduce.apply.imbalance import majority_note
from reproduce.apply.rivals import ADDITIVE, ON_ALL, ON_SELECTED
from reproduce.apply.training import Recipe
from reproduce.core.estimator import encode_labels
from reproduce.core.stack import Array

_FAR_AHEAD = 10  # points of accuracy
_PLAIN, _BALANCED = "accuracy", "balanced_accuracy"


class Judge:
    """Scores predictions of ``truth``, a subsample of the labels ``held`` out with every class."""

    def __init__(self, held: Array, truth: Array, groups: Array) -> None:
        self._held, self._truth, self._groups = held, truth, groups
        labels = encode_labels(truth)[1]
        even = 1 / np.bincount(labels)[labels]
        self._weights = {
            _PLAIN: even * np.bincount(encode_labels(held)[1])[labels],
            _BALANCED: even,
        }

    def scores(self, predicted: Array) -> dict[str, float]:
        """The accuracy and the balanced accuracy, in percent."""
        right = predicted == self._truth
        return {
            metric: round(100 * float(np.average(right, weights=weights)), 4)
            for metric, weights in self._weights.items()
        }

    def notes(
        self, predicted: Array, scored: dict[str, dict[str, float]], recipe: Recipe
    ) -> list[str]:
        """What follows from the method's predictions, and from all the methods' scores."""
        if notes := self._majority_note(predicted, recipe.method, _BALANCED):
            return [f"{notes[0]} That is little better than guessing, so its weights mean little."]
        if not recipe.balanced:
            notes = self._majority_note(predicted, recipe.method, _PLAIN)
        if ADDITIVE in scored:
            metric = _BALANCED if recipe.balanced else _PLAIN
            best_svm = max(scored[name][metric] for name in (ADDITIVE, "SVM-ave"))
            lead = scored[recipe.method][metric] - best_svm
            if lead >= max(_FAR_AHEAD, 100 / len(predicted) ** 0.5):
                notes.append(
                    f"LMMK's nearest neighbours are {lead:.0f} points ahead of an SVM on the same "
                    "kernels, which can only add up their separate effects. So the selected ones "
                    "probably act together: judge them jointly, and use a classifier that allows "
                    "for interactions."
                )
        return notes

    def cost_note(self, predicted: dict[str, Array], balanced: bool) -> list[str]:
        """A note if all the kernels predict better than the selected, by two standard errors."""
        weights = self._weights[_BALANCED if balanced else _PLAIN]
        right = [predicted[name] == self._truth for name in (ON_ALL, ON_SELECTED)]
        gains = 100 * np.subtract(*right, dtype=float) * weights / weights.sum()
        if gains.sum() <= 2 * np.linalg.norm(np.bincount(self._groups, gains)):
            return []
        return [
            f"Selecting costs accuracy: MKLClassifier is {gains.sum():.1f} points better without "
            "it. If you need only predictions, use `reproduce fit`."
        ]

    def _majority_note(self, predicted: Array, method: str, metric: str) -> list[str]:
        score, weights = self.scores(predicted)[metric] / 100, self._weights[metric]
        residuals = weights / weights.sum() * ((predicted == self._truth) - score)
        # The rows of a group tend to be right or wrong together.
        error = float(np.linalg.norm(np.bincount(self._groups, residuals)))
        y = self._truth if metric == _BALANCED else self._held
        return majority_note(method, score, y, metric == _BALANCED, "when held out", error)
