"""Long jobs are announced or refused before any work is done."""

import re

import numpy as np
import pytest

from reproduce.apply import Samples, Schema, costs, fit_model, select
from reproduce.apply.training import METHODS, Recipe
from reproduce.core.errors import InputError


@pytest.mark.parametrize("command", [select, fit_model])
def test_series_of_50_000_steps_are_refused(command):
    y = np.array(["a", "b"] * 10, dtype=object)
    samples = Samples(Schema("series", ("u", "v"), 20), [np.zeros((2, 50_000))] * 20, y)
    with pytest.raises(InputError, match=r"limit is 30 minutes.*fewer steps.*--max-minutes"):
        command(samples)


def test_the_rows_that_a_refusal_names_are_accepted(load, table):
    samples = load(table)
    minutes = 0.8 * costs.Job(samples, Recipe("DLK"), 40).seconds(40) / 60
    with pytest.raises(InputError, match="may take about") as refusal:
        fit_model(samples, "DLK", max_minutes=minutes)
    rows = int(re.search(r"--max-rows (\d+)", str(refusal.value))[1])
    assert fit_model(samples, "DLK", max_minutes=minutes, max_rows=rows).n_train == rows < 40
    with pytest.raises(ValueError, match="--max-minutes must be"):
        fit_model(samples, max_minutes=0)


def test_only_a_long_job_is_announced(load, table, capsys):
    for n_train, announced in ((40, False), (4000, True)):
        costs.Job(load(table), Recipe("MKL-TR"), n_train).check(100, None, True)
        said = capsys.readouterr().err
        assert bool(re.search(r"about \d+ minutes on one core.*--max-rows", said)) == announced


@pytest.mark.parametrize("method", METHODS)
def test_costs_grow_with_the_rows(load, table, method):
    params = {"device": "cpu"} if method == "LMKL-Net" else {}
    job = costs.Job(load(table), Recipe(method, params=params), 40)
    for cost in (job.seconds, job.memory):
        assert 0 < cost(100) < cost(1000) < cost(10_000)
