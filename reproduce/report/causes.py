"""Why LMMK trails our baselines on a set, in a sentence for that set's page."""

import pandas as pd

from reproduce.benchmarks.classifiers import CLASSIFIERS, KNN
from reproduce.experiments.beyond_classifiers import LMMKS, WEIGHTS
from reproduce.report.cells import judged, where
from reproduce.report.tables import Html
from reproduce.runs.study import stored_results


def crossed(frame: pd.DataFrame, dataset: str) -> pd.DataFrame:
    """Mean accuracies on a set, with a row for each of ``WEIGHTS``; NaN where not measured."""
    records = where(frame, dataset=dataset)
    means = records["accuracy"].astype(float).groupby([records["setting"], records["method"]])
    return means.mean().unstack().reindex(index=list(WEIGHTS), columns=list(CLASSIFIERS))


def gains(means: pd.DataFrame) -> tuple[float, float]:
    """The most that LMMK's kNN gains by another classifier alone, and by other weights alone."""
    start = means.loc[LMMKS, KNN]
    return means.loc[LMMKS].max() - start, means[KNN].max() - start


def likely_cause(*datasets: str) -> Html:
    """From the committed records of ``beyond_classifiers``, which the sentence links to."""
    frame, blamed = judged(stored_results("beyond_classifiers")), set()
    for dataset in datasets:
        if (means := crossed(frame, dataset)).notna().all(axis=None):
            by_classifier, by_weights = gains(means)
            blamed.add("its classifier" if by_classifier > by_weights else "its weights")
    if not blamed:
        return Html()
    link = f'<a href="beyond_classifiers.html">{" and ".join(sorted(blamed))}</a>'
    return Html(
        f"<p>Changing one thing at a time puts LMMK's gap to our baselines down to {link}.</p>"
    )
