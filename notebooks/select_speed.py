# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # How long `select` takes
#
# `reproduce select` tunes and fits LMMK six times, trains `MKLClassifier` and two baselines in five
# folds, and resamples 40 times. How long does that take, and how does the time grow?
#
# **Our answer.** On tables of the usual sizes it takes seconds rather than minutes, whether they
# are long or wide. The time stops growing with the rows once training uses a subsample.

# %% tags=["remove-cell"]
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.select_speed import claims, growth, speed_table
from reproduce.report.worked import worked_cell

# %% tags=["parameters", "hide-input"]
scale = "book"  # smoke, book or paper
datasets = ""  # comma-separated; empty for all
methods = ""  # comma-separated; empty for all
repeats = None  # None for one run of each
n_jobs = 1  # timings are always taken one at a time
device = "cpu"  # used by the networks alone
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
example = "auto"  # the worked run is synthetic, so this changes nothing

# %% tags=["verdicts"]
from reproduce.experiments import run_study
from reproduce.report.tables import targets_table

results = run_study(
    "select_speed", scale=scale, datasets=datasets, methods=methods, repeats=repeats,
    n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
targets_table(claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call reads the committed timings, or takes them again if `rerun` asks for it.
#
# ## One run, step by step

# %% tags=["remove-cell"]
worked = worked_cell(
    "select_speed", "synthetic", "reproduce select", bundled="synthetic", setting="100x8"
)

# %% [markdown]
# The tables are synthetic: three classes that depend on five columns, among columns of noise. This
# is the smallest.

# %%
import pandas as pd
from sklearn.datasets import make_classification

X, y = make_classification(
    100, 8, n_informative=5, n_redundant=0, n_classes=3, shuffle=False, random_state=0
)
table = pd.DataFrame(X).add_prefix("x").assign(label=y)

# %% [markdown]
# The command reads a file and calls `select`. Its result, unlike its time, should be the same on
# your machine.

# %%
from tempfile import TemporaryDirectory

from reproduce.apply import load_samples, select

with TemporaryDirectory() as folder:
    table.to_csv(f"{folder}/table.csv", index=False)
    selection = select(load_samples(f"{folder}/table.csv"))
n_selected = sum(weight > 0 for weight in selection.weights.values())
worked.beside_record(accuracy=selection.accuracy, n_selected=n_selected)

# %% [markdown]
# ## Measurements
#
# Each timed run is a new process on a CSV file, so start-up and reading are in its time.
#
# The peer is scikit-learn's forward selection for a kNN classifier, scored by five outer folds in
# the same way. It is spared the start-up and the reading, and it neither trains a baseline nor
# resamples.

# %% tags=["hide-input"]
speed_table(results)

# %% [markdown]
# ## Growth
#
# Past `--max-rows`, training uses a subsample. Only reading and predicting then still grow, in
# proportion to the rows. [The manual](../book/selecting.md#long-jobs) gives the sizes.

# %% tags=["remove-input"]
growth(results)

# %% [markdown]
# ## Limits
#
# - The tables are synthetic, and few of their columns matter. A table of yours can take longer than
#   one of the same size here, above all if it has many classes.
# - With 62 rows there is too little to find five columns among 2,000. That shape measures time
#   alone; [real sets of that shape](beyond_selection.ipynb) have their own page.
# - Time series, images and precomputed kernels go through a whole kernel stack, which is slower.
# - The first run after installing also compiles the solver. That is not in these times.
#
# ## Rerun
#
# Timings need an idle machine.

# %% tags=["remove-input"]
rerun_section(results)
