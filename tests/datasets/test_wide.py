import numpy as np
import pytest
from scipy.io import savemat

from reproduce.core.errors import InputError
from reproduce.datasets.wide import read_wide


def test_small_integers_become_floats_and_labels_a_vector(tmp_path):
    X = np.array([[-2, 0, 2], [2, 2, 0]], dtype=np.int16)
    savemat(tmp_path / "a.mat", {"X": X, "Y": np.array([[-1], [1]], dtype=np.int16)})
    data = read_wide(tmp_path / "a.mat")
    assert (data.X.dtype, data.X.tolist(), data.y.tolist()) == (np.float64, X.tolist(), [-1, 1])


def test_another_file_is_named(tmp_path):
    savemat(tmp_path / "a.mat", {"X": np.eye(2)})
    savemat(tmp_path / "b.mat", {"X": np.eye(2), "Y": np.arange(3)})
    (tmp_path / "c.mat").write_text("<html>")
    for name in ("a.mat", "b.mat", "c.mat"):
        with pytest.raises(InputError, match=name):
            read_wide(tmp_path / name)
