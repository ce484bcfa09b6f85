# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Table 2: the weights of the descriptors
#
# On Caltech-101 at 30 images a class, LMMK is claimed to keep four of ten descriptors: it favours
# those that are good alone, and drops the weak and the redundant (§4.4.1 of the paper).

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmmk_descriptor_weights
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
    "lmmk_descriptor_weights",
    scale=scale,
    datasets=datasets,
    methods=methods,
    repeats=repeats,
    n_jobs=n_jobs,
    device=device,
    results_dir=results_dir,
    rerun=rerun,
)
claims_table(lmmk_descriptor_weights.claims(results))

# %% [markdown]
# See the [rules for verdicts](../book/verdicts.md). Here a rank correlation counts as reproduced
# from 0.5, and as partly so above 0. A descriptor counts as kept if most runs keep it.
#
# ## Published and measured
#
# The accuracies are those of each descriptor's kernel alone. The paper gives kNN's; the SVM's shows
# what the kernel holds for a stronger classifier. Weights are scaled as in the paper, so that a
# run's largest is 1, and "Kept" counts the runs in which a weight is not exactly zero. The two LMMK
# columns are the [two readings of the impostors](../book/lmmk.md#which-impostors).

# %% tags=["remove-input"]
lmmk_descriptor_weights.table2(results)

# %% tags=["remove-input"]
lmmk_descriptor_weights.against_the_best_alone(results)

# %% [markdown]
# ## How stable the weights are
#
# The paper prints one set of weights. Each marker here is one split's.

# %% tags=["remove-input"]
_ = lmmk_descriptor_weights.plot_weights(results)

# %% [markdown]
# "Weight that moves" is the share of the total weight that must go to other descriptors to turn one
# split's weights into another's, averaged over all pairs of splits.

# %% tags=["remove-input"]
lmmk_descriptor_weights.stability(results)

# %% [markdown]
# ## Method
#
# The splits, kernels and tuning are those of [Table 1](lmmk_caltech101.ipynb) at 30 images a class,
# so these are the weights behind its last column. That page also shows what was tried to raise
# LMMK's accuracy. k and C are tuned for each descriptor, once, on the first run's training images.
# The SVM has 3 runs, and everything else 10.
#
# ## What differs from the paper
#
# - The descriptors are [our own implementations](image_descriptors.ipynb) of those that the paper
#   names. It gives no parameters and no code for them, and they decide the weights. A claim about a
#   named descriptor can fail because ours is stronger or weaker than the paper's: compare the
#   accuracies alone first.
# - Their vocabularies and prototypes come from the first run's training images, without labels. The
#   other runs test on some of those images.
# - The splits draw 30 images from classes that can be little larger, so they share most of their
#   training images. Independent samples would move the weights more.
#
# ## Rerun
#
# ```shell
# papermill notebooks/lmmk_descriptor_weights.ipynb out.ipynb -p rerun all
# ```
#
# Add `-p repeats 2` or `-p methods LMMK` for a shorter run.
# The first run extracts the [descriptors](image_descriptors.ipynb). They and the outcome of each
# search are kept in the cache folder; delete its `tuning` folder to search again.

# %% tags=["remove-input"]
provenance_note(results)
