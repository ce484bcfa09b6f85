# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMKL-Net against a tuned SVM
#
# The paper has LMKL-Net ahead of UNIFORM, an SVM on the average kernel, in both of its tables. This
# page sets the two against each other over all the sets, and looks for the cause where the network
# trails. The targets are ours.
#
# **Our answer.** On average the network is within a point of the SVM, and a little behind it on the
# two-class sets. On most of the sets where it trails, tuning the number of epochs closes much of
# the gap. For the anchored network, more training samples alone do not close it.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmklnet_epochs
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
from reproduce.report.tables import targets_table
from reproduce.report.worked import worked_cell

use_style()

# %% tags=["parameters", "hide-input"]
scale = "book"  # smoke, book or paper
datasets = ""  # comma-separated; empty for all
methods = ""  # comma-separated; empty for all
repeats = None  # None for the experiment's own numbers
n_jobs = 1  # worker processes; -1 for one on each core
device = "cpu"  # used by the networks alone
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
params = ""  # values at which to fix the epochs, lr, gate or the kernels' width
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is quick

# %% tags=["verdicts"]
results = run_study(
    "lmklnet_epochs", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
targets_table(lmklnet_epochs.claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call reads the records of the tuned runs, and with `rerun="all"` it computes them again. The
# other figures are the committed runs of [Table 1](lmklnet_binary.ipynb) and
# [Table 2](lmklnet_multiclass.ipynb). Leads are in points of accuracy, with a 95% interval; the
# [rules for verdicts](../book/verdicts.md) explain both.
#
# ## One run, step by step
#
# Here is one run in which the network's number of epochs is tuned, as the SVM's C is.

# %% tags=["remove-input"]
worked = worked_cell(
    "lmklnet_epochs", "protein", "LMKL-Net (no gate)", setting="tuned epochs", bundled="wine",
    example=example, scale=scale,
)  # fmt: skip
worked

# %% [markdown]
# Load the split and the ten kernels that the tables use, and hold out a fifth of the training
# samples.

# %%
from sklearn.model_selection import GridSearchCV

from reproduce import LMKLNet, load_task
from reproduce.core.folds import stratified_folds

task = load_task(worked.dataset, seed=0, kernels="rbf")
held_out = stratified_folds(task.y_train, n_folds=5, seed=0)[:1]

# %% [markdown]
# Train for each number of epochs on the rest. The search then trains on all the training samples,
# for the number that did best on the held-out fifth.

# %%
network = LMKLNet(gate="none", device=device, random_state=0)
search = GridSearchCV(network, {"epochs": [5, 15, 50, 200]}, cv=held_out)
search.fit(task.Ks_train, task.y_train).best_params_

# %% [markdown]
# Score it on the test samples. Rounding differs between processors and
# grows during training, so the result may differ a little from the record.

# %%
accuracy = 100 * search.score(task.Ks_test, task.y_test)
worked.beside_record(accuracy=accuracy, tolerance=1.0)

# %% [markdown]
# ## Where it trails
#
# The SVM's C is tuned for each set. The network has no such control: it trains for a fixed number
# of epochs, without weight decay. That can be too many, when it fits the noise in its training
# labels, or too few, when it has not yet fitted the signal. The last column, the network's accuracy
# on its own training samples, hints at which.

# %% tags=["hide-input"]
lmklnet_epochs.gaps_table(results)

# %% [markdown]
# ## With the epochs tuned
#
# If the length of training is the cause, tuning it as above should close the gap.

# %% tags=["remove-input"]
lmklnet_epochs.finding(results)

# %% tags=["hide-input"]
lmklnet_epochs.tuning_tables(results)

# %% [markdown]
# ## With more samples
#
# If the book's smaller training sets were the cause, the gap would close at the paper's size. The
# network here is the quicker one with [anchors](../book/lmklnet.md#variants), at 50 epochs for both
# sizes.

# %% tags=["hide-input"]
lmklnet_epochs.size_table(results)

# %% [markdown]
# Our second target is judged on letter, with all its 15,000 training samples.

# %% tags=["hide-input"]
lmklnet_epochs.letter_table(results)

# %% [markdown]
# ## Limits
#
# - The tuned network has no gate, which makes it far cheaper to train. So the tuning says nothing
#   of a gap that is the gate's doing. [The gate's page](lmklnet_gates.ipynb) measures that.
# - The four sets were picked for the gateless network's shortfall on the test samples. The epochs
#   are chosen without those.
# - The tables' verdicts rest on the untuned network, since the paper's has one setting for all
#   sets.
#
# ## Rerun
#
# These commands repeat the tuned runs alone.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "protein", "repeats": 1})
