import numpy as np
import pandas as pd
import pytest

from reproduce.apply import load_samples, rivals, selection
from reproduce.readers import Request


@pytest.fixture
def table():
    """40 rows whose class shows in ``signal`` alone."""
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    columns = {"noise": rng.normal(size=40), "signal": 8 * y + rng.normal(size=40)}
    return pd.DataFrame(
        columns | {"site": rng.choice(list("uvw"), 40), "class": np.array(["a", "b"])[y]}
    )


@pytest.fixture
def without_rivals(monkeypatch):
    """For tests of LMMK's own part in ``select``. Its rivals take most of the time."""

    class Echo:
        def __init__(self, lmmk, *_):
            self.lmmk = lmmk

        def predict(self, X):
            return dict.fromkeys((rivals.ON_SELECTED, rivals.ON_ALL), self.lmmk.predict(X))

    monkeypatch.setattr(selection, "Rivals", Echo)


@pytest.fixture
def load(tmp_path):
    """Samples from a DataFrame, from a dictionary of arrays or from text, by way of a file."""

    def load(content, **options):
        path = tmp_path / "data.npz"
        if isinstance(content, dict):
            np.savez(path, **content)
        else:
            path.write_text(content if isinstance(content, str) else content.to_csv(index=False))
        return load_samples(path, Request(**options))

    return load
