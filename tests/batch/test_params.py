"""The notebook parameter ``params``."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics.pairwise import rbf_kernel

from reproduce import LMMK, load_task
from reproduce.batch.jobs import plan_batch
from reproduce.cli import main
from reproduce.core.files import committed_results
from reproduce.experiments import run_study
from reproduce.report.rerun import rerun_note
from reproduce.runs.changes import parse_changes, spelt
from reproduce.runs.experiment import execute, experiment_names, get_experiment, settable
from reproduce.runs.matching import match_reruns
from reproduce.runs.planning import plan_study
from reproduce.runs.records import Run, read_records

LOCAL = Run("lmmk_local", "synthetic-xor", "LMMK", "noise=1", "smoke", copy="synthetic")


def test_changed_runs_get_a_row_and_stay_out_of_the_tables(capsys):
    results = run_study("lmmk_local", scale="smoke", params="k=7, lambda=0.5, mu=0.9", repeats=2)
    assert list(results.frame["method"]) == ["LMMK"] * 2 and "changes" not in results.frame
    for record in results.changed:
        task = load_task("synthetic-xor", record["seed"], "smoke", n_columns=3)
        plain = LMMK(n_neighbors=7, mu=0.9, lam=0.5).fit(task.Ks_train, task.y_train)
        assert record["weights"] == pytest.approx(plain.weights_, rel=1e-5) and plain.weights_.any()
    gain = np.mean([r["accuracy"] for r in results.changed]) - results.frame["accuracy"].mean()
    assert "lam=0.5,mu=0.9,n_neighbors=7" in rerun_note(results)
    assert f"{gain:+.1f}" in rerun_note(results)
    assert main(["results", "--experiment", "lmmk_local", "--method", "LMMK"]) == 0
    assert "lam=0.5,mu=0.9,n_neighbors=7" in capsys.readouterr().out


def test_fixing_a_value_where_it_was_tuned_changes_nothing():
    tuned = execute(LOCAL)
    fixed = execute(Run(*LOCAL.key, changes=f"mu={tuned['params']['mu']}"))
    assert fixed["params"] == pytest.approx(tuned["params"])
    assert fixed["weights"] == pytest.approx(tuned["weights"], rel=1e-5)


def test_a_network_takes_its_values_over_the_page_s_own():
    params = "epochs=2,gate=none,learning_rate=0.01,hidden=4"
    (record,) = run_study("lmklnet_curves", scale="smoke", datasets="wine", params=params).changed
    assert record["params"] == {"epochs": 2, "gate": "none", "lr": 0.01, "hidden": 4}
    assert len(record["curves"]["train_loss"]) == 2


@pytest.mark.parametrize("kernels", ["rbf", "columns"])
def test_width_multiplies_sigma(kernels):
    task = load_task("iris", scale="smoke", kernels=kernels)
    X = task.protocol.samples().X[:, : None if kernels == "rbf" else 1]
    far = np.argmax(np.square(X[task.train] - X[task.test[0]]).sum(axis=1))
    squared = np.square(X[task.train[far]] - X[task.test[0]]).sum()
    gamma = -np.log(np.asarray(task.Ks_test)[0, far, 0]) / squared
    wider = np.asarray(task.widened(3).Ks_test)[:, :, 0]
    assert wider == pytest.approx(rbf_kernel(X[task.test], X[task.train], gamma / 9), abs=1e-4)


def test_a_change_is_paired_with_the_book_s_run_and_is_no_mismatch():
    book = [r for r in read_records(committed_results(), "lmmk_mts", "utkinect") if r["seed"] < 3]
    book, losses = [record for record in book if record["method"] == "LMMK"], [1, 2, 6]
    changed = [
        record | {"changes": "mu=0.9", "accuracy": record["accuracy"] - loss}
        for record, loss in zip(book, losses, strict=True)
    ]
    half = stats.t.ppf(0.975, 2) * np.std(losses, ddof=1) * np.sqrt(1 / 3 + 99 / 100)
    note = rerun_note(replace(run_study("lmmk_mts"), changed=changed))
    assert f"({-3 - half:+.1f} to {half - 3:+.1f})" in note and ">-3.0 <" in note
    assert match_reruns(changed).lines() == []


def test_values_have_one_spelling():
    assert spelt(parse_changes(" K = 5.0, μ=.90,width=2")) == "mu=0.9,n_neighbors=5,width=2"


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ("epochs=3", "takes epochs. In params they take: .*mu"),
        ("moo=1", "Unknown name 'moo'"),
        (0.9, "Write params as"),
        ("mu=2", "at most 1"),
        ("k=2.5", "an integer"),
        ("width=nan", "finite"),
        ("k=1,n_neighbors=2", "twice"),
        ("lam=1,lam_ratio=0.1", "not both"),
    ],
)
def test_bad_params_are_refused_before_any_work(params, message):
    with pytest.raises(ValueError, match=message):
        plan_study("lmmk_mts", params=params)


def test_changed_runs_are_never_committed():
    with pytest.raises(ValueError, match="never stored"):
        plan_study("lmmk_mts", params="mu=0.9", results_dir=committed_results())


def test_a_batch_changes_the_pages_whose_method_has_the_name():
    jobs = plan_batch(["lmmk_local", "lmklnet_binary"], {"params": "mu=0.9", "repeats": 1})
    pending = {(run.method, run.changes) for job in jobs for run in job.pending}
    assert pending == {("LMMK", "mu=0.9")}


@pytest.mark.parametrize("name", experiment_names())
def test_no_experiment_ignores_a_value_that_it_takes(name, monkeypatch):
    def stop(model, *arguments, **options):
        raise StopIteration(getattr(model, "fixed", None) or {"lr": model.lr})

    monkeypatch.setattr("reproduce.lmklnet.LMKLNet.fit", stop)
    monkeypatch.setattr("reproduce.benchmarks.image_methods.SearchedLMMK.fit", stop)
    spec, task = get_experiment(name), load_task("iris", scale="smoke")
    for run in {run.method: run for run in spec.plan("smoke", 1) if settable(run)}.values():
        if fixed := {key: 0.123 for key in ("mu", "lr") if key in settable(run)}:
            with pytest.raises(StopIteration) as stopped:
                spec.measure(run, replace(task, fixed=fixed))
            assert stopped.value.value == fixed
