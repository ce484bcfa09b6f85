"""The outcomes of beyond_pretrained and beyond_gate, on invented records."""

import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from reproduce.benchmarks.image_methods import nearest_neighbour_scores
from reproduce.benchmarks.networks import GATELESS, NET
from reproduce.experiments import Results
from reproduce.experiments.beyond_gate import AGREEMENT, METHODS
from reproduce.experiments.beyond_pretrained import METHODS as IMAGE_METHODS
from reproduce.experiments.beyond_pretrained import SETS
from reproduce.kernels import FeatureKernels
from reproduce.report import beyond_gate, beyond_pretrained
from reproduce.runs.records import to_frame

COMMON = {"scale": "book", "copy": "official", "device": "cpu", "source": "book", "setting": ""}


def results(records, datasets, methods):
    frame = to_frame(COMMON | {"n_train": 999, "n_test": 999} | record for record in records)
    return Results("", "book", frame.assign(source="book"), list(datasets), list(methods))


def outcomes(page, found):
    return [claim.verdict for claim in page.claims(found)]


def test_a_target_is_partly_met_if_it_takes_the_svm():
    accuracies = {"caltech101": (92, 90), "flowers17": (97.9, 98), "voc2007": (69.4, 69.4)}
    records = [
        {"dataset": dataset, "method": method, "seed": 0, "accuracy": accuracy}
        for dataset, pair in accuracies.items()
        for method, accuracy in zip(("LMMK", "LMMK+SVM"), pair, strict=True)
    ]
    found = results(records, SETS, IMAGE_METHODS)
    assert outcomes(beyond_pretrained, found) == ["met", "partly", "missed"]


@pytest.mark.parametrize(("spread", "outcome"), [(0.01, "met"), (1, "partly")])
def test_a_gate_must_find_and_win_under_both_corruptions(spread, outcome):
    def record(method, setting, seed):
        blind = method == NET and setting == "one swapped"
        lead = {GATELESS: 0, "LMKL": -5}.get(method, -1 if blind else 1 + spread * seed)
        values = {"accuracy": 90 + lead, "gate_auc": 0.5 if blind else 0.95}
        return {"dataset": "mfeat", "method": method, "setting": setting, "seed": seed} | values

    records = [
        record(method, setting, seed)
        for method in (GATELESS, "LMKL", NET, AGREEMENT)
        for setting in beyond_gate.JUDGED
        for seed in range(3)
    ]
    found = results(records, ["mfeat"], METHODS)
    assert outcomes(beyond_gate, found) == ["partly", "missed", "met", outcome]


def test_without_records_nothing_is_claimed_or_drawn():
    gate, images = results([], ["mfeat"], METHODS), results([], SETS, IMAGE_METHODS)
    assert {*outcomes(beyond_gate, gate), *outcomes(beyond_pretrained, images)} == {"not measured"}
    shown = [show(gate) for show in (beyond_gate.accuracies, beyond_gate.leads)]
    shown += [beyond_gate.detection(gate), beyond_pretrained.classic_share(images)]
    shown += [show(images) for show in (beyond_pretrained.accuracies, beyond_pretrained.leads)]
    assert all("not measured" in text.lower() for text in shown)
    assert beyond_gate.plot_gates(gate) is beyond_pretrained.plot_kernels(images) is None


def test_a_kernels_score_alone_is_scikit_learns_leave_one_out():
    y = np.arange(15) % 3
    X = np.random.default_rng(0).normal(size=(15, 2)) + np.outer(y, [3, 0])
    nearest = KNeighborsClassifier(1)
    expected = [
        100 * cross_val_score(nearest, X[:, [m]], y, cv=LeaveOneOut()).mean() for m in (0, 1)
    ]
    assert nearest_neighbour_scores(FeatureKernels().fit_transform(X), y) == pytest.approx(expected)
