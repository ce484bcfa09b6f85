# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Table 3: Flowers17
#
# With six descriptors of colour, texture and shape, LMMK is claimed to lift kNN far above every
# baseline on the 17 species of Oxford Flowers (§4.4.3 of the paper).

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmmk_table3
from reproduce.report.style import use_style
from reproduce.report.tables import claims_table, provenance_note, targets_table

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
    "lmmk_flowers17",
    scale=scale,
    datasets=datasets,
    methods=methods,
    repeats=repeats,
    n_jobs=n_jobs,
    device=device,
    results_dir=results_dir,
    rerun=rerun,
)
claims_table(lmmk_table3.claims(results))

# %% [markdown]
# Differences are in points of accuracy, with a 95% interval; the
# [rules for verdicts](../book/verdicts.md) explain both. kNN-ave "keeps up" if its difference
# comes as close to the published one as an accuracy must.
#
# A verdict on LMMK is worth little if the descriptors are poor, so we set them a target.

# %% tags=["remove-input"]
targets_table(lmmk_table3.targets(results))

# %% [markdown]
# ## Published and measured
#
# Accuracy is the mean ± standard deviation over the runs, and "LMMK's lead" is its paired
# difference from that row. The two LMMK rows are the [two readings of the
# impostors](../book/lmmk.md#which-impostors); the paper has a single row. Every species has as many
# test images as any other, so accuracy is also the mean per class.

# %% tags=["remove-input"]
lmmk_table3.table3(results)

# %% tags=["remove-input"]
_ = lmmk_table3.plot_table3(results)

# %% [markdown]
# ## What each method chose
#
# The figures are each descriptor's share of the weight in percent, averaged over the runs.

# %% tags=["remove-input"]
lmmk_table3.weights_table(results)

# %% [markdown]
# ## What was tried to make the claims hold
#
# Each row changes one thing: the impostors, the kernels' widths or centre, the grid, or the
# classifier. [Table 1's page](lmmk_caltech101.ipynb) defines them. The last row is an **oracle**,
# not a method: its weights and k are searched to suit the test labels, to show how much any way of
# learning the weights could give kNN.

# %% tags=["remove-input"]
lmmk_table3.attempts(results)

# %% [markdown]
# ## Method
#
# 1. **Splits.** Each species has 40 images to train and its other 40 to test. The first three runs
#    train on the three official lists, and the later ones on random halves. LMMK, kNN-ave and
#    SVM-ave have 10 runs, and the other methods the three official ones.
# 2. **Kernels.** Each descriptor's distance D becomes exp(−D²/δ), with δ from the training images.
# 3. **Tuning.** Every method is tuned in every run, by five-fold cross-validation on the training
#    images. LMMK has the grid of [Table 1](lmmk_caltech101.ipynb), and the
#    [baselines](../book/baselines.md) their usual ones.
#
# The `paper` scale has 10 runs of every method.
#
# ## What differs from the paper
#
# - The descriptors are [our own implementations](image_descriptors.ipynb) of those that the paper
#   names. It gives no parameters and no code for them, and they move every row.
# - They describe the whole photograph, with extra weight on its middle for HSV and DCSIFT. The
#   paper does not say whether it cut the flowers out first, as the set's authors did.
# - Their vocabularies come from the first run's training images, without labels. The other runs
#   test on some of those images.
# - The paper counts 16 species; the set has 17. It has no figures for Can-MKL and GS-MKL here.
# - The paper names no classifier for its multi-class baselines. Ours end in an SVM, or in kNN after
#   a discriminant projection, while LMMK votes on the combined kernel as it is.
# - δ is the mean of D², not of D. The [errata](../book/errata.md) say why.
#
# ## Rerun
#
# ```shell
# papermill notebooks/lmmk_flowers17.ipynb out.ipynb -p rerun all
# ```
#
# Add `-p repeats 1` or `-p methods LMMK,kNN-ave,SVM-ave` for a shorter run.
# The first run extracts the [descriptors](image_descriptors.ipynb). They and the outcome of each
# search are kept in the cache folder; delete its `tuning` folder to search again.

# %% tags=["remove-input"]
provenance_note(results)
