# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK's Table 2: the weights of the descriptors
#
# On Caltech-101 at 30 images a class, LMMK is claimed to keep four of ten descriptors: it favours
# those that are good alone, and drops the weak and the redundant (§4.4.1 of the paper).
#
# **Our answer.** This holds in part. LMMK drops some descriptors, and gives its largest weights to
# the same two as in the paper. But it keeps more than four, and among them one that the paper calls
# weak and one that it calls redundant.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import image_pages, lmmk_descriptor_weights
from reproduce.report.figures import show_figure
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
from reproduce.report.tables import claims_table
from reproduce.report.worked import worked_cell

use_style()

# %% tags=["parameters", "hide-input"]
scale = "book"  # smoke, book or paper
datasets = ""  # comma-separated; empty for all
methods = ""  # comma-separated; empty for all
repeats = None  # None for the numbers given below
n_jobs = 1  # worker processes; -1 for one on each core
device = "cpu"  # used by the networks alone
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
params = ""  # values at which to fix k, mu, lambda or the kernels' width
example = "auto"  # the set of the worked run: real, or else the bundled digits

# %% tags=["verdicts"]
results = run_study(
    "lmmk_descriptor_weights", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
lmmk_descriptor_weights.table2(results)

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table(lmmk_descriptor_weights.claims(results))

# %% [markdown]
# The likely cause of the differences is that our descriptors are not the paper's, so other ones are
# weak or redundant.
#
# The call under the table stands behind this whole page. It reads the committed records,
# and with `rerun="all"` it computes them again. Differences are in points of accuracy, with a 95%
# interval; the [rules for verdicts](../book/verdicts.md) explain both. This page adds two rules. A
# descriptor counts as kept if most runs give it a weight above zero. Larger weights go to better
# descriptors if the rank correlation between their weights and their accuracies is at least 0.5,
# and partly so if it is positive.
#
# ## One run, step by step
#
# The weights in Table 2 are means over several random splits. Here is the first of LMMK's runs.

# %% tags=["remove-input"]
worked = worked_cell(
    "lmmk_descriptor_weights", "caltech101", "LMMK",
    bundled="digits", example=example, scale=scale, slow=True,
)  # fmt: skip
worked

# %% [markdown]
# Load the split and its kernels, one for each descriptor. [Table 1's page](lmmk_caltech101.ipynb)
# shows how they are made. Of the digits, only 60 images of three classes are used.

# %%
import pandas as pd

from reproduce import load_task
from reproduce.benchmarks import book_method

task = load_task(worked.dataset, seed=0, kernels="descriptors")
task

# %% [markdown]
# Fit LMMK, tuned as for Table 1, and scale its weights so that the largest is 1.

# %%
model = book_method("LMMK", task).fit(task.Ks_train, task.y_train)
weights = pd.Series(model.weights_, index=task.kernel_names)
(weights / weights.max()).round(2).to_dict()

# %% [markdown]
# Score it on the test images, and count the descriptors that it keeps.

# %%
accuracy = 100 * model.score(task.Ks_test, task.y_test)
worked.beside_record(accuracy=accuracy, n_selected=(weights > 0).sum())

# %% [markdown]
# ## Reading the table
#
# Its accuracies are those of each descriptor's kernel alone. The paper gives them for kNN, and we
# add an SVM to show what a stronger classifier gets from the same kernel. Weights are scaled as in
# the paper, so that a run's largest is 1. "Runs kept" counts the runs in which a weight is not
# exactly zero. LMMK and LMMK (nearest) are the [two readings of the
# impostors](../book/lmmk.md#which-impostors). Our figures are means ± standard deviations over the
# runs.

# %% tags=["remove-input"]
lmmk_descriptor_weights.against_the_best_alone(results)

# %% [markdown]
# ## How stable the weights are
#
# The weights change little from one split to the next. The bars are the paper's one set of weights,
# and each marker is one of our splits.

# %% tags=["hide-input"]
show_figure(
    lmmk_descriptor_weights.plot_weights(results),
    "LMMK's weight on each descriptor of Caltech-101, with a bar for the published weight and a "
    "marker for each of our splits. The markers cluster tightly, and are highest for GB-Dist and "
    "SIFT-Dist.",
)

# %% [markdown]
# "Rank correlation" compares the descriptors' weights with their accuracies alone under kNN.
# "Weight that moves" says how much two splits disagree: it is the share of the total weight that
# must go to other descriptors to turn one split's weights into the other's, averaged over all pairs
# of splits.

# %% tags=["hide-input"]
lmmk_descriptor_weights.stability(results)

# %% [markdown]
# ## Method
#
# The splits, kernels and tuning are those of [Table 1](lmmk_caltech101.ipynb) at 30 images a class,
# so these are the weights behind its last column. That page also shows what was tried to raise
# LMMK's accuracy. For each descriptor alone, kNN's k and the SVM's C and scheme are tuned once, on
# the first run's training images. The SVM has 3 runs, and everything else 10.
#
# ## What differs from the paper
#
# - The descriptors are [our own implementations](image_descriptors.ipynb) of those that the paper
#   names. It gives no parameters and no code for them, and they decide the weights. A claim about a
#   named descriptor can fail because ours is stronger or weaker than the paper's, so compare the
#   accuracies alone first.
# - They learn their vocabularies and prototypes from the first run's training images, without
#   labels. The other runs test on some of those images.
# - A class often has little more than the 30 images that a split draws from it, so the splits share
#   most of their training images. Independent samples would move the weights more.
#
# ## Rerun
#
# Rerunning needs the `images` [extra](../book/install.md). The
# [descriptors](image_descriptors.ipynb) and the outcome of each hyper-parameter search are kept in
# the cache folder. A search that is not yet there can add to the times below. Delete the cache's
# `tuning` folder to search again.

# %% tags=["remove-input"]
image_pages.extraction_note("caltech101")

# %% tags=["remove-input"]
rerun_section(results, short={"methods": "LMMK", "repeats": 2})
