import csv
import gzip
import io
import json
import subprocess
import sys

import pytest

from reproduce.cli import main

ROWS = "".join(
    f"@p{i},{i % 2 * 9 + i / 20},{i * 7 % 5},{'=1+1' if i % 2 else '-1'}\n" for i in range(20)
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("id,signal,noise,class\n" + ROWS)
    return tmp_path


def test_select_keeps_standard_output_for_the_result(capsys, folder):
    assert main(["select", "a.csv", "--json", "--report", "a.html"]) == 0
    out, err = capsys.readouterr()
    result = json.loads(out)
    assert (result["n_samples"], result["classes"], result["accuracy"]) == (20, ["-1", "=1+1"], 100)
    assert next(iter(result["weights"])) == "signal"
    assert "note: Left out column 'id'" in err
    assert "6/6" in err
    assert "Confusion matrix" in (folder / "a.html").read_text()


def test_fit_prints_its_held_out_score(capsys):
    assert main(["fit", "a.csv", "--out", "m"]) == 0
    out = capsys.readouterr().out
    assert "Trained MKLClassifier on 20 samples" in out
    assert "Accuracy on 20 held-out samples: 100.0%." in out


def test_fit_then_predict_writes_no_formula(capsys):
    assert main(["fit", "a.csv", "--out", "m", "--method", "LMMK", "-p", "lam", "0.1"]) == 0
    assert "signal" in capsys.readouterr().out
    assert main(["predict", "m", "a.csv"]) == 0
    out, err = capsys.readouterr()
    assert list(csv.reader(io.StringIO(out)))[:3] == [
        ["id", "prediction", "p(-1)", "p(=1+1)"],
        ["'@p0", "-1", "1", "0"],
        ["'@p1", "'=1+1", "0", "1"],
    ]
    assert "100.0%" in err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select a.csv --target nope --report old", "'signal'"),
        ("select absent.csv --report old", "no such file"),
        ("select a.csv --report a.csv", "is an input"),
        ("select a.csv --max-rows 0", "--max-rows must be"),
        ("fit a.csv --method nope --out old", "Known: MKLClassifier"),
        ("fit a.csv -p nope 1 --out old", "no parameter 'nope'"),
        ("fit a.csv --method LMMK -p mu 7 --out old", "mu must be"),
        ("fit a.csv --out old/m", "part of its path is a file"),
        ("predict a.csv a.csv --out old", "not a model"),
    ],
)
def test_a_failure_names_its_cause_and_overwrites_nothing(capsys, folder, command, message):
    (folder / "old").write_text("precious")
    assert main(command.split()) == 1
    assert message in capsys.readouterr().err
    assert (folder / "old").read_text() == "precious"
    assert (folder / "a.csv").read_text().endswith(ROWS)


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_under_a_memory_cap_large_jobs_are_refused_before_they_start(folder):
    (folder / "bomb.gz").write_bytes(gzip.compress(b"1,2,a\n" * 10**6) * 2000)  # 12 GB
    (folder / "wide").write_text("".join(f"{i % 2} {10**15 + i}:1\n" for i in range(3000)))
    script = """if True:
        import resource, psutil, reproduce.apply
        from reproduce.cli import main
        cap = psutil.Process().memory_info().vms + 4 * 10**8
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        print(main(["select", "bomb.gz"]), main(["select", "wide"]))
    """
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["1", "1"]
    assert "too much to read" in done.stderr
    assert "with 3,000 kernels needs about" in done.stderr


def test_help_imports_nothing_numerical():
    command = [sys.executable, "-X", "importtime", "-m", "reproduce", "select", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "torch", "matplotlib"}
