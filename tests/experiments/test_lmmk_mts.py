import zipfile

import numpy as np

from reproduce.benchmarks.series import centre_on_hip
from reproduce.core.files import data_folder
from reproduce.experiments import run_study
from reproduce.report.rerun import rerun_note


def test_centring_forgets_where_the_person_stands():
    skeleton = np.random.default_rng(0).normal(size=(60, 7))
    centred = centre_on_hip(skeleton)
    np.testing.assert_allclose(centred[57], skeleton[57] - skeleton[0])
    np.testing.assert_allclose(centred[1], skeleton[1] - skeleton[1, 0])
    moved = skeleton + np.tile([[1], [2], [3]], (20, 1))
    np.testing.assert_allclose(centre_on_hip(moved), centred)


def test_pems_pipeline_from_a_file_in_its_official_format():
    """Made-up days in which only sensor 3 knows the weekday."""
    rng = np.random.default_rng(0)
    y = np.arange(56) % 7 + 1
    days = rng.normal(0.1, 0.01, (56, 6, 144))
    days[:, 3] += y[:, None] / 20
    lines = ["[" + ";".join(" ".join(map(str, row)) for row in day.round(4)) + "]" for day in days]
    (data_folder() / "timeseries").mkdir(parents=True)
    with zipfile.ZipFile(data_folder() / "timeseries/pems-sf.zip", "w") as archive:
        for name, part in (("PEMS_train", slice(30)), ("PEMS_test", slice(30, None))):
            archive.writestr(name, "\n".join(lines[part]))
            archive.writestr(name + "labels", f"[{' '.join(map(str, y[part]))}]")

    results = run_study("lmmk_mts", methods="LMMK", repeats=1, rerun="all")
    assert results.absent == ["utkinect", "auslan"]
    (record,) = results.frame.query("source == 'rerun'").to_dict("records")
    assert (record["dataset"], record["n_train"], record["accuracy"]) == ("pems-sf", 28, 100)
    assert np.argmax(record["weights"]) == 3
    assert "PEMS-SF" in rerun_note(results) and ">100.0<" in rerun_note(results)
