"""Each shape of file through `fit`, a saved model and `predict`, which is given no option."""

import json
import os

import nbformat
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from reproduce.batch.notebook import execute_notebook, find_notebook
from reproduce.cli import main

RNG = np.random.default_rng(0)
Y = np.arange(24) % 2 + 1
SIGNAL, NOISE = 9 * Y[:, None] + RNG.normal(size=(24, 3)), RNG.normal(size=(24, 5))
NAMES = [*(f"good:{n}" for n in range(3)), *(f"bad:{n}" for n in range(5))]
TABLE = pd.DataFrame(np.hstack([SIGNAL, NOISE]), columns=NAMES).assign(label=Y)
TRAIN, NEW = np.arange(20), np.arange(20, 24)


def table(path, rows):
    TABLE.iloc[rows].to_csv(path, index=False)


def parquet(path, rows):
    TABLE.iloc[rows].to_parquet(path)


def arff(path, rows):
    header = "".join(f"@attribute {name} real\n" for name in NAMES) + "@attribute label {1,2}\n"
    body = TABLE.iloc[rows].to_csv(index=False, header=False)
    path.write_text(f"@relation r\n{header}@data\n{body}")


def genes(path, rows):
    TABLE.iloc[rows].rename("S{}".format).T.to_csv(path)


def cells(path, rows):
    views = np.fromiter([NOISE[rows].T, SIGNAL[rows].T], object)
    with path.open("wb") as file:
        savemat(file, {"X": views, "y": Y[rows]})


def long(path, rows):
    steps = [(f"r{n}", t, NOISE[n, t], SIGNAL[n, t], Y[n]) for t in range(3) for n in rows]
    pd.DataFrame(steps, columns=["trial", "t", "bad", "good", "label"]).to_csv(path, index=False)


def cube(path, rows):
    with path.open("wb") as file:
        np.savez(file, X=np.stack([NOISE[rows, :3], SIGNAL[rows]], axis=2), y=Y[rows])


def ucr(path, rows):
    np.savetxt(path, np.column_stack([Y, SIGNAL])[rows], delimiter="\t")


def precomputed(path, rows):
    K = SIGNAL @ SIGNAL[TRAIN].T
    pairs = [" ".join(f"{j}:{value}" for j, value in enumerate(row, start=1)) for row in K]
    path.write_text("".join(f"{Y[n]} 0:{n + 1} {pairs[n]}\n" for n in rows))


@pytest.mark.parametrize(
    ("write", "options", "best"),
    [
        (table, "--views :", "good"),
        (parquet, "--views :", "good"),
        (arff, "", "good:"),
        (genes, "--transpose --views :", "good"),
        (cells, "", "X{2}"),
        (long, "--series trial --time t", "good"),
        (cube, "", "channel 2"),
        (ucr, "--ucr", "channel 1"),
        (precomputed, "", "kernel"),
    ],
)
def test_a_model_remembers_how_its_file_was_read(tmp_path, capsys, write, options, best):
    train, new, model = (tmp_path / name for name in ("train", "new", "model"))
    write(train, TRAIN)
    write(new, NEW)
    assert main(["fit", str(train), *options.split(), "--out", str(model)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert (
        lines[[line.split() for line in lines].index(["name", "weight"]) + 1]
        .strip()
        .startswith(best)
    )
    assert main(["predict", str(model), str(new)]) == 0
    printed = capsys.readouterr()
    assert [line.split(",")[1] for line in printed.out.splitlines()[1:]] == list("1212")
    assert "100.0%" in printed.err


def test_kernels_in_matlab_7_3_are_fitted_and_predicted(tmp_path, capsys, mat73):
    train, new, model = (tmp_path / name for name in ("train", "new", "model"))
    Ks = np.stack([X @ X[TRAIN].T for X in (NOISE, SIGNAL)], axis=2)
    train.write_bytes(mat73(KH=Ks[TRAIN], Y=Y[TRAIN]))
    new.write_bytes(mat73(KH=Ks[NEW]))
    assert main(["fit", str(train), "--out", str(model)]) == 0
    capsys.readouterr()
    assert main(["predict", str(model), str(new)]) == 0
    assert [line.split(",")[1] for line in capsys.readouterr().out.split()[1:]] == list("1212")


def test_a_saved_model_remembers_the_encoding(tmp_path, capsys):
    train, new, model = (tmp_path / name for name in ("train", "new", "model"))
    frame = TABLE.rename(columns={"good:0": "몸"})
    frame.iloc[TRAIN].to_csv(train, index=False, encoding="johab")
    assert main(["fit", str(train), "--encoding=johab", f"--out={model}"]) == 0
    for encoding in ("johab", "utf-8"):
        frame.iloc[NEW].to_csv(new, index=False, encoding=encoding)
        capsys.readouterr()
        assert main(["predict", str(model), str(new)]) == 0
        assert "100.0%" in capsys.readouterr().err


@pytest.mark.parametrize("write", [table, parquet])
def test_select_and_its_report_name_the_views(tmp_path, capsys, write):
    write(path := tmp_path / "t.csv", TRAIN)
    report = tmp_path / "report.html"
    assert main(["select", str(path), "--views", ":", "--json", "--report", str(report)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (list(result["weights"]), result["accuracy"]) == (["good", "bad"], 100)
    assert ">good<" in report.read_text()


def test_the_template_takes_the_options_and_booleans_as_text(tmp_path):
    genes(path := tmp_path / "train", TRAIN)
    genes(new := tmp_path / "new", NEW)
    given = {"path": str(path), "new_path": str(new), "predictions_out": str(tmp_path / "p.csv")}
    given |= {"views": ":", "transpose": "true", "distances": "false", "ucr": "no"}
    out = tmp_path / "out.ipynb"
    assert execute_notebook(find_notebook("your_data"), given, out, dict(os.environ)) is None
    assert ">good<" in str(nbformat.read(out, as_version=4).cells)
    predictions = pd.read_csv(tmp_path / "p.csv", index_col=0)["prediction"]
    assert predictions.to_dict() == {"S20": 1, "S21": 2, "S22": 1, "S23": 2}
