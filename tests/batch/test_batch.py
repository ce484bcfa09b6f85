import json
import os
import re
import sys
from pathlib import Path

import nbformat
import psutil
import pytest

from reproduce.batch import export
from reproduce.batch import jobs as batch
from reproduce.batch.jobs import plan_batch
from reproduce.batch.notebook import book_notebooks
from reproduce.cli import main
from reproduce.core.files import committed_results, rerun_folder
from reproduce.core.parameters import check_parameters
from reproduce.experiments import run_study
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.runs import matching, study, workers
from reproduce.runs.experiment import experiment_names
from reproduce.runs.records import read_records, write_record

ALL = ("-p", "rerun", "all")


def printed(path):
    cells = nbformat.read(path, as_version=4).cells
    return "".join(out.get("text", "") for cell in cells for out in cell.get("outputs", ()))


def test_an_undeclared_parameter_is_refused_before_any_work(toy, tmp_path, capsys):
    assert main(["run", toy.notebook, *ALL, "-p", "sclae", "book"]) == 1
    assert "Did you mean 'scale'?" in capsys.readouterr().err
    (grid := tmp_path / "grid.yml").write_text("repeat: [1, 2]")
    assert main(["run", toy.notebook, *ALL, "--grid", str(grid)]) == 1
    assert "'repeat' is not a parameter" in capsys.readouterr().err
    assert not toy.starts()


def test_a_missing_or_broken_notebook_is_named(tmp_path, capsys):
    (broken := tmp_path / "broken.ipynb").write_text("[]")
    for name, message in (("nope", "lmmk_mts"), (str(broken), "not a Jupyter notebook")):
        assert main(["run", name]) == 1
        assert message in capsys.readouterr().err


def test_all_gives_each_notebook_what_it_declares():
    jobs = plan_batch(["all", "lmmk_mts"], {"n_jobs": 2})
    assert [job.notebook.name for job in jobs if job.notebook.path] == list(book_notebooks())
    computed = [name for job in jobs for name in job.notebook.experiments]
    assert sorted(computed) == experiment_names()
    assert {folder.name for folder in committed_results().iterdir()} <= set(computed)
    assert all(bool(job.parameters) == ("n_jobs" in job.notebook.defaults) for job in jobs)
    assert [job.error for job in jobs if job.error] == []


def test_all_plans_at_smoke_scale_and_names_a_wrong_scale():
    assert [job.error for job in plan_batch(["all"], {"scale": "smoke"}) if job.error] == []
    with pytest.raises(ValueError, match="scale must be one of"):
        plan_batch(["lmklnet_binary"], {"scale": "big"})


def test_each_notebook_gets_the_sets_and_methods_that_it_has():
    names = ["lmmk_mts", "lmklnet_multiclass", "lmklnet_binary"]
    jobs = plan_batch(names, {"datasets": "UTKinect,sensit", "methods": "LMMK,OBSCURE"})
    assert [(job.notebook.name, *job.parameters.values(), job.error) for job in jobs] == [
        ("lmmk_mts", "UTKinect", "LMMK", None),
        ("lmklnet_multiclass", "sensit", "OBSCURE", None),
    ]
    assert all("'sensi'" in job.error for job in plan_batch(names, {"datasets": "utkinect,sensi"}))
    assert [job.error for job in plan_batch(names, {"methods": "SVM-ave"})] == [None] * 3


def test_one_notebook_may_show_several_experiments(toy, no_kernel, monkeypatch):
    monkeypatch.setattr(batch, "in_workers", lambda runs, _: workers.in_this_process(runs))
    path = Path(toy.notebook)
    path.write_text(path.read_text().replace('(\\"toy\\",', "('toy', 'toy_timing',"))
    assert main(["run", toy.notebook, *ALL, "-p", "methods", "mean"]) == 0
    results = run_study("toy", "toy_timing")
    assert list(results.frame["experiment"]) == ["toy"] * 2 + ["toy_timing"] * 2
    assert list(results.of("toy_timing").frame["experiment"]) == ["toy_timing"] * 2
    assert "experiments/toy_timing.py" in rerun_section(results)


def test_an_experiment_with_no_notebook_is_computed(monkeypatch, capsys):
    monkeypatch.setattr(batch, "in_workers", lambda runs, _: workers.in_this_process(runs))
    assert main(["run", "suite", "-p", "scale", "smoke", "-p", "methods", "kNN-ave"]) == 0
    assert [record["experiment"] for record in read_records(rerun_folder())] == ["suite"]


def test_reruns_are_matched_seed_for_seed(toy, no_kernel, tmp_path, monkeypatch, capsys):
    book = tmp_path / "book"
    for module in (matching, export, study):
        monkeypatch.setattr(module, "committed_results", lambda: book)
    monkeypatch.setattr(batch, "in_workers", lambda runs, _: workers.in_this_process(runs))
    run_study("toy", rerun="all", repeats=5, methods="mean", results_dir=book)
    assert main(["run", toy.notebook, *ALL]) == 0
    said = capsys.readouterr().out
    assert "2 of 2 runs match the book's. The book has nothing to set against 2 runs" in said

    first, second, *_ = read_records(rerun_folder())
    write_record(second | {"accuracy": second["accuracy"] - 10}, rerun_folder())
    assert main(["results", "--method", "mean"]) == 0
    said, shared = capsys.readouterr().out, (first["accuracy"] + second["accuracy"]) / 2
    assert "1 of 2 runs match" in said and "mean, seed 1: accuracy is stored as" in said
    assert re.search(f"rerun .* {shared - 5:.2f} +{shared:.2f}", said)

    results = run_study("toy")
    assert "1 of 2 runs match" in rerun_note(results) and "seed 1" in rerun_note(results)
    cells = re.findall(r">([-+.\d]+)</td>", rerun_note(results))
    assert cells[:4] == ["2", f"{shared - 5:.1f}", f"{shared:.1f}", "-5.0"]


def test_a_notebook_refuses_a_misspelt_parameter_of_papermill_s(monkeypatch):
    cells = ["", "import x", 'scale = "book"  # a comment\nrepeats = None']
    monkeypatch.setattr(sys.modules["__main__"], "In", cells, raising=False)
    cells.append('# Parameters\nscale = "smoke"')
    check_parameters("scale")
    cells[-1] += '\nrepeat = float("nan")'
    with pytest.raises(ValueError, match="Did you mean 'repeats'"):
        check_parameters("scale")
    check_parameters("not_declared")


def test_a_filter_chooses_what_is_computed_and_not_what_is_judged():
    whole, filtered = run_study("lmmk_mts"), run_study("lmmk_mts", datasets="auslan", methods="DLK")
    assert filtered.frame.equals(whole.frame) and filtered.methods == whole.methods


def test_reruns_go_to_the_source_tree_that_the_reader_stands_in(tmp_path, monkeypatch):
    monkeypatch.delenv("REPRODUCE_RESULTS")
    monkeypatch.setattr("reproduce.core.files.checkout", lambda: None)  # as after `pip install .`
    for folder in ("reproduce", "notebooks"):
        (tmp_path / folder).mkdir()
    (tmp_path / "_toc.yml").touch()
    monkeypatch.chdir(tmp_path / "notebooks")
    assert rerun_folder() == tmp_path.resolve() / "reruns"


def test_a_dry_run_estimates_from_the_records_and_writes_nothing(toy, capsys):
    run_study("toy", rerun="all", methods="mean")
    for record, seconds in zip(read_records(rerun_folder()), (100, 300), strict=True):
        write_record(record | {"cpu_seconds": seconds}, rerun_folder())
    before = sorted(rerun_folder().rglob("*"))
    assert main(["run", toy.notebook, *ALL, "-p", "repeats", "3", "--dry-run"]) == 0
    out = capsys.readouterr().out
    assert "6 runs to compute, about 10 minutes on one core (3 with no record" in out
    assert len(out.splitlines()) == 2 and "skips auslan" in out
    assert sorted(rerun_folder().rglob("*")) == before and len(toy.starts()) == 2


def test_a_damaged_record_is_named(toy, capsys):
    run_study("toy", rerun="all")
    (path := next(rerun_folder().rglob("*.json"))).write_text('{"format": 1, "exp')
    assert main(["run", toy.notebook, "-p", "rerun", "missing"]) == 1
    assert f"{path} is damaged" in capsys.readouterr().out


def test_a_grid_goes_on_past_failures_and_keeps_the_notebooks(toy, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(workers, "cpu_count", lambda: 6)
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    toy.tell("fail-mean-0")
    toy.tell("die-mean-1")
    (grid := tmp_path / "grid.yml").write_text("methods: ['mean,median', mode]")
    arguments = ["-p", "n_jobs", "2", "-p", "repeats", "3", "--grid", str(grid)]
    assert main(["run", toy.notebook, *ALL, *arguments]) == 1
    out, err = capsys.readouterr()
    assert "mean, seed 0: ArithmeticError: told to fail" in out
    assert "mean, seed 1: The worker process died" in out
    assert "Unknown name 'mode'" in out and "2 notebooks: 0 succeeded, 2 failed" in out
    assert "6/6 runs" in err and "left" in err
    assert len(toy.starts()) == 6 and {start[3] for start in toy.starts()} == {"3"}
    (kept,) = (rerun_folder() / "notebooks").iterdir()
    assert printed(kept) == "computed 4 shown 4\n"


def test_overlapping_points_share_their_runs(toy, no_kernel, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "in_workers", lambda runs, _: workers.in_this_process(runs))
    (grid := tmp_path / "grid.yml").write_text("repeats: [1, 2]")
    assert main(["run", toy.notebook, *ALL, "--grid", str(grid)]) == 0
    assert len(toy.starts()) == len(toy.values()) == 4


def test_a_plain_notebook_runs_in_this_interpreter(toy, tmp_path, monkeypatch, capsys):
    other = tmp_path / "kernels" / "python3"
    other.mkdir(parents=True)
    spec = {"argv": ["no-such-python"], "display_name": "Other", "language": "python"}
    (other / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    body = "import sys\nprint(sys.executable, word)\nraise KeyError(1)"
    notebook = toy.write_notebook("plain", "word = ''", body)
    word, out = 'a "b" {c} $d/\\', tmp_path / "{out}"
    assert main(["run", notebook, "-p", "word", word, "--out", str(out)]) == 1
    assert "KeyError: 1" in capsys.readouterr().out
    (kept,) = out.iterdir()
    assert printed(kept) == f"{sys.executable} {word}\n"


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(sys.platform == "win32", reason="orphans are detected on POSIX only")
def test_a_killed_batch_resumes_and_leaves_no_worker(toy, no_kernel, tmp_path):
    toy.tell("hold-median-0")
    process = toy.start("reproduce", "run", toy.notebook, *ALL)
    toy.wait_for(lambda: len(toy.starts()) == 3)
    process.kill()
    toy.wait_for(lambda: has_ended(int(toy.starts()[-1][2])))
    toy.release("hold-median-0")
    assert len(toy.values()) == 2
    assert main(["run", toy.notebook, *ALL]) == 0
    assert [start[1] for start in toy.starts()[3:]] == ["median-0", "median-1"]
    run_study("toy", rerun="all", results_dir=tmp_path)
    assert toy.values() == toy.values(tmp_path)
    assert len([path for path in rerun_folder().rglob("*") if path.is_file()]) == 4


def test_two_batches_share_a_folder(toy, tmp_path):
    script = "from reproduce.experiments import run_study as r; r('toy', rerun='all', repeats=25)"
    (tmp_path / "study.py").write_text(script)
    toy.tell("hold-mean-0")
    path = f"{tmp_path}{os.pathsep}{Path(__file__).with_name('plugin')}"
    processes = [toy.start("study", PYTHONPATH=path) for _ in range(2)]
    toy.wait_for(lambda: len(toy.starts()) == 2)
    toy.release("hold-mean-0")
    # Reading all the while would fail on a torn record.
    toy.wait_for(lambda: toy.values() and all(process.poll() is not None for process in processes))
    assert [process.returncode for process in processes] == [0, 0]
    assert len([path for path in rerun_folder().rglob("*") if path.is_file()]) == 50
    run_study("toy", rerun="all", repeats=25, results_dir=tmp_path)
    assert toy.values() == toy.values(tmp_path)
