import csv
import io
import json

import numpy as np
import pytest

from reproduce.benchmarks.scoring import scores
from reproduce.cli import main
from reproduce.core.errors import InputError
from reproduce.core.files import committed_results, rerun_folder
from reproduce.runs.records import Run, new_record, read_record, read_records, write_record

RUN = Run("trial", "wine", "A/B", "x=1", "smoke", 3, "bundled")


def test_a_record_round_trips_and_replaces_its_own_run(tmp_path):
    write_record(new_record(RUN, {"accuracy": 1}), tmp_path)
    record = new_record(RUN, {"accuracy": np.float32(0.5), "weights": np.arange(2)})
    write_record(record, tmp_path)
    twin = new_record(Run("trial", "wine", "a b", "x 1", "smoke", 3, "bundled"), {})
    write_record(twin, tmp_path)
    assert read_records(tmp_path) == [record, twin]
    assert record["weights"] == [0, 1]


def test_format_1_keeps_its_file_names(tmp_path):
    """Stored runs are found and replaced by name, so the name is part of the format."""
    assert (
        RUN.path(tmp_path).relative_to(tmp_path).as_posix()
        == "trial/wine/a-b-x-1-smoke-3-1fa0a1a0.json"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged"),
        ('{"format": 1, "exp', "damaged"),
        ("[]", "no format version"),
        ('{"format": 1}', "no valid experiment"),
        ('{"format": 99}', "format 99.*Upgrade"),
    ],
)
def test_an_unreadable_record_is_named(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.json.*{message}"):
        read_record(tmp_path / "bad.json")


@pytest.mark.parametrize("accuracy", [991, -1, "97.5", None, True, [90], float("nan"), "absent"])
def test_an_impossible_accuracy_is_refused_by_its_file(tmp_path, accuracy):
    record = new_record(RUN, {"balanced_accuracy": 90.0})
    record |= {} if accuracy == "absent" else {"accuracy": accuracy}
    with pytest.raises(InputError, match=rf"{RUN.path(tmp_path).name} is damaged \(its accuracy"):
        read_record(write_record(record, tmp_path))
    assert read_record(write_record(timing := new_record(RUN, {"seconds": 2}), tmp_path)) == timing


def test_committed_records_lie_where_their_keys_say():
    paths = list(committed_results().rglob("*.json"))
    assert paths
    for path in paths:
        record = read_record(path)
        assert Run.of(record).path(committed_results()) == path
        assert record["scale"] != "smoke"


def test_csv_has_a_row_for_each_record_and_no_formula(capsys):
    values = {"accuracy": 50.5, "n_train": 7, "note": "=1+1", "params": {"C": 1}}
    write_record(new_record(RUN, values), rerun_folder())
    assert main(["results", "--csv"]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert len(rows) == len(read_records(committed_results())) + 1
    fixed = "experiment,dataset,method,setting,scale,seed,n_train,accuracy,n_selected,seconds"
    assert ",".join(rows[-1]).startswith(fixed)
    assert ",".join(rows[-1].values()).startswith("trial,wine,A/B,x=1,smoke,3,7,50.5,,,")
    assert (rows[-1]["note"], json.loads(rows[-1]["params"])) == ("'=1+1", {"C": 1})


def test_scores_by_hand():
    found = scores(np.array(list("aaab")), np.array(list("aaac")))
    assert found == {"n_test": 4, "accuracy": 75, "balanced_accuracy": 50, "majority_rate": 75}
