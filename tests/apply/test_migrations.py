"""Models that the first release saved, with what it predicted. These files are never made again."""

import json
from pathlib import Path

import pandas as pd
import pytest

from reproduce.apply import Request, load_model, load_samples, save_model

FOLDER = Path(__file__).with_name("format-1")
PREDICTIONS = json.loads((FOLDER / "predictions.json").read_text())


@pytest.mark.parametrize("name", PREDICTIONS)
def test_it_predicts_what_it_did_also_when_saved_anew(name, tmp_path):
    expected = pd.DataFrame(PREDICTIONS[name])
    file, model = expected.pop("file")[0], load_model(FOLDER / f"{name}.model")
    save_model(model, tmp_path / "model")
    samples = load_samples(FOLDER / "new" / file, Request(trained=model.schema))
    for each in (model, load_model(tmp_path / "model")):
        found = each.predict(samples).reset_index(drop=True)
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=2e-5, rtol=1e-4)
