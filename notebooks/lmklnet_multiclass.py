# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Table 2: multiclass sets
#
# The paper reports that LMKL-Net beats OBSCURE and UNIFORM on average over eight multiclass LIBSVM
# sets.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmklnet_tables
from reproduce.report.style import use_style
from reproduce.report.tables import claims_table, provenance_note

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

# %% tags=["remove-input"]
results = run_study(
    "lmklnet_multiclass",
    scale=scale,
    datasets=datasets,
    methods=methods,
    repeats=repeats,
    n_jobs=n_jobs,
    device=device,
    results_dir=results_dir,
    rerun=rerun,
)
claims_table(lmklnet_tables.claims(results))

# %% [markdown]
# N is the number of training samples. Differences are in points of accuracy, with a 95% interval;
# the [rules for verdicts](../book/verdicts.md) explain both.
#
# ## Published and measured
#
# Accuracy is in percent, as mean ± standard deviation; × gives the repetitions. The rows with
# anchors and without a gate are [our variants](../book/lmklnet.md#variants). UNIFORM is an SVM on
# the average kernel. The paper trains on up to 20,000 samples, so a shortfall counts against it
# only at that size, and only where our best baseline comes near the paper's best.

# %% tags=["remove-input"]
lmklnet_tables.accuracy_tables(results)

# %% tags=["remove-input"]
lmklnet_tables.missing_note(results)

# %% [markdown]
# ## Paired differences
#
# As in the paper, the network has neither weight decay nor early stopping, whereas the SVM's C is
# tuned. [A page of its own](lmklnet_epochs.ipynb) measures how much of any gap that explains.

# %% tags=["remove-input"]
lmklnet_tables.against_uniform(results)

# %% tags=["remove-input"]
lmklnet_tables.differences_table(results)

# %% [markdown]
# ## The data
#
# Read each accuracy against the majority class. Where test rows repeat training rows, part of every
# method's score is recall of what it has seen.

# %% tags=["remove-input"]
lmklnet_tables.data_table(results)

# %% [markdown]
# Balanced accuracy, the mean of the classes' own accuracies, shows what the rare classes get.

# %% tags=["remove-input"]
lmklnet_tables.accuracy_tables(results, balanced=True)

# %% [markdown]
# ## What differs from the paper
#
# The [protocol](../book/lmklnet.md#protocol) gives the splits, kernels and sizes, and the method
# page lists [our changes to the network](../book/lmklnet.md#where-we-depart-from-the-paper).
#
# - A set marked rebuilt, subset or sibling is not the official file, and its accuracy cannot be
#   compared directly with the paper's.
# - The paper's samples were "balanced roughly". Ours keep each set's class proportions.
# - The [baselines](../book/baselines.md) are our implementations, tuned on the training part alone.
# - We have no copy of aloi or SVHN. The paper's averages cover all eight sets, and ours only those
#   with records.

# %% [markdown]
# ## Rerun
#
# ```shell
# papermill notebooks/lmklnet_multiclass.ipynb out.ipynb -p rerun all
# ```
#
# `-p rerun missing` computes only the runs without a record, and `-p datasets sensit -p repeats 1`
# is a short run. For the paper's sizes, add `-p scale paper -p device cuda`.

# %% tags=["remove-input"]
provenance_note(results)
