# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Table 3: PASCAL VOC 2007
#
# On cluttered photographs of 20 kinds of object, with five descriptors, LMMK is claimed to beat ten
# baselines (§4.4.2 of the paper).

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmmk_table3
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
    "lmmk_voc",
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
# VOC has **one split**, so its runs differ only in the folds that tune them, and their spread says
# nothing about other images. The intervals on this page are therefore taken over the test images:
# for each, one method's share of correct runs less the other's.
#
# ## Published and measured
#
# Accuracy is the mean ± standard deviation over the runs, and "LMMK's lead" is its paired
# difference from that row. The two LMMK rows are the [two readings of the
# impostors](../book/lmmk.md#which-impostors); the paper has a single row. The classes are far from
# balanced, so compare accuracy with the majority-class rate under the table, and see the mean per
# class.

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
# 1. **Split.** Only images that show exactly one class are used, "difficult" objects aside. Without
#    the official test archive, *train* stands in for *trainval* and *val* for *test*. With it in
#    the data folder, either scale trains on *trainval* and tests on *test*.
# 2. **Kernels.** Each descriptor's distance D becomes exp(−D²/δ). δ and the descriptors'
#    vocabularies come from the training images, so no run tests on an image that they have seen.
# 3. **Tuning.** Every method is tuned in every run, by three-fold cross-validation on the training
#    images, or on 750 of them for the three slowest. LMMK has the grid of [Table
#    1](lmmk_caltech101.ipynb), and the [baselines](../book/baselines.md) their usual ones. LMMK,
#    kNN-ave and SVM-ave have 10 runs, and the others 3.
#
# The `paper` scale has 10 runs of every method, each tuned by five folds on all the training
# images.
#
# ## What differs from the paper
#
# - A VOC image can show several classes, and the paper does not say how it scores accuracy then.
#   Keeping the images with one class is our choice, and the accuracies may not be comparable.
# - The committed records train on about half as many images as the official split would give them.
# - The descriptors are [our own implementations](image_descriptors.ipynb) of those that the paper
#   names. It gives no parameters and no code for them, and they move every row.
# - The paper quotes its Can-MKL and GS-MKL rows from other articles. Ours are run here.
# - The paper names no classifier for its multi-class baselines. Ours end in an SVM, or in kNN after
#   a discriminant projection, while LMMK votes on the combined kernel as it is.
# - δ is the mean of D², not of D. The [errata](../book/errata.md) say why.
#
# ## Rerun
#
# ```shell
# papermill notebooks/lmmk_voc.ipynb out.ipynb -p rerun all
# ```
#
# Add `-p repeats 1` or `-p methods LMMK,kNN-ave,SVM-ave` for a shorter run.
# The first run extracts the [descriptors](image_descriptors.ipynb). They and the outcome of each
# search are kept in the cache folder; delete its `tuning` folder to search again.

# %% tags=["remove-input"]
provenance_note(results)
