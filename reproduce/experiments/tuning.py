"""``measure_baseline``, for experiments that make their stacks without a protocol."""

from reproduce.benchmarks.scoring import reported, scores, selection
from reproduce.benchmarks.tuning import TunedBaseline
from reproduce.core.stack import Array, Stack
from reproduce.runs.records import Record


def measure_baseline(
    name: str, Ks_train: Stack, y_train: Array, Ks_test: Stack, y_test: Array, seed: int
) -> Record:
    """Tune a baseline on the training part, and score it on the test part."""
    model = TunedBaseline(name, seed).fit(Ks_train, y_train)
    measured = scores(y_test, model.predict(Ks_test)) | selection(model) | reported(model)
    return {"n_train": len(y_train), **measured}
