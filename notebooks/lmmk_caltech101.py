# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Table 1: Caltech-101
#
# With one kernel for each of ten image descriptors, LMMK is claimed to beat eleven baselines once a
# class has 15 training images, and by the widest margin at 30 (§4.4.1 of the paper).

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmmk_caltech101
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
    "lmmk_caltech101",
    scale=scale,
    datasets=datasets,
    methods=methods,
    repeats=repeats,
    n_jobs=n_jobs,
    device=device,
    results_dir=results_dir,
    rerun=rerun,
)
claims_table(lmmk_caltech101.claims(results))

# %% [markdown]
# Differences are in points of accuracy, with a 95% interval; the
# [rules for verdicts](../book/verdicts.md) explain both. kNN-ave "keeps up", and LMMK is "only just
# behind", if the difference comes as close to the published one as an accuracy must.
#
# A verdict on LMMK is worth little if the descriptors are poor, so we set them a target at 30
# images a class.

# %% tags=["remove-input"]
targets_table(lmmk_caltech101.targets(results))

# %% [markdown]
# ## Published and measured
#
# Each cell has our accuracy in percent, as mean ± standard deviation over the runs, above the
# paper's. The two LMMK rows are the [two readings of the
# impostors](../book/lmmk.md#which-impostors); the paper has a single row. A dash is a cell that the
# paper leaves blank too.

# %% tags=["remove-input"]
lmmk_caltech101.table1(results)

# %% tags=["remove-input"]
_ = lmmk_caltech101.plot_curves(results)

# %% [markdown]
# ## Classes that are too small
#
# The paper tests on 15 images of each class, but many classes have fewer than the 45 images that
# this needs at 30 a class. Such a *short class* trains on the full number and **is tested on all
# the images that it has left**. No image is used twice, and no class is dropped. Accuracy counts
# test images, so short classes weigh less in it; the mean per class weighs all alike.

# %% tags=["remove-input"]
lmmk_caltech101.sizes_table(results)

# %% [markdown]
# ## What was tried to make the claims hold
#
# These runs have 30 images a class. Each changes one thing. Unless that is the impostors or the
# grid, it keeps LMMK's tuned k, μ and λ/λ_max.
#
# - **Nearest.** The impostors are the k nearest of other classes, not all of them.
# - **Literal bandwidth.** δ is the mean distance, as Eq. 11 is printed, not the mean squared
#   distance.
# - **Wide, narrow kernels.** δ is multiplied, or divided, by 4.
# - **Centred kernels.** Each kernel is centred on the training mean and normalised again, so that
#   images near the mean stop being everyone's neighbours.
# - **Wide grid.** Tuning tries k up to 30 and μ from 0.01 to 1. It is done once, in the first run.
# - **LMMK+SVM.** A tuned SVM classifies on LMMK's kernel, in place of kNN.
# - **Oracle weights, which are no method.** The weights and k are searched to suit the test labels,
#   starting from equal weights and from LMMK's. This estimates the most that any way of learning
#   weights could give kNN. The search is local, so it is no proof.

# %% tags=["remove-input"]
lmmk_caltech101.attempts(results)

# %% [markdown]
# ## Method
#
# 1. **Splits.** Each run shuffles every class but the background. Its training sets are nested, and
#    every method gets the same splits and kernels. LMMK, kNN-ave and SVM-ave have 10 runs, and the
#    others 3. SimpleMKL, Lasso-MKL and GS-MKL have one, at the sizes that the paper prints.
# 2. **Kernels.** Each descriptor's distance D becomes exp(−D²/δ), with δ from the training images.
# 3. **Tuning.** Every method is tuned **once for each size**, by three-fold cross-validation on the
#    first run's training images. It uses as many whole classes as make up 1,515 images, which keeps
#    the number of neighbours that an image has. MKL-TR gets 750 images, and the three SVM wrappers
#    25 classes. LMMK (nearest) gets all the classes, since the μ that it needs depends on their
#    number. The [baselines](../book/baselines.md) have their usual grids.
# 4. **LMMK's grid.** `LMMKCV` tries k = 1, 3, 5, 9 and 15 with μ = 0.5 and 0.7, and then six values
#    of λ/λ_max. With the nearest impostors, μ = 0.9, 0.99 and 1 are tried too. The paper advises k
#    ≤ 5, but kNN-ave may choose up to 15 voters, so LMMK may as well.
#
# The `paper` scale has 10 runs of every cell, and tunes each by five folds on all its training
# images.
#
# ## What differs from the paper
#
# - The descriptors are [our own implementations](image_descriptors.ipynb) of those that the paper
#   names. It gives no parameters and no code for them, and they move every row.
# - Their vocabularies and prototypes come from the first run's 30 training images a class, without
#   labels. The smaller sizes and the other runs test on some of those images. The other runs also
#   test on some of the images that tuning saw.
# - The paper quotes its SimpleMKL, Lasso-MKL and GS-MKL rows from other articles. Ours are run
#   here, and our GS-MKL is [probably its simplest variant](../book/baselines.md), so its row says
#   little about the original.
# - The paper names no classifier for its multi-class baselines. Ours end in an SVM, or in kNN after
#   a discriminant projection, while LMMK votes on the combined kernel as it is.
# - Our SVMs set one class against another. With a hundred small classes that is likely to be weaker
#   than setting each against the rest, as the discriminant methods do in effect. It works in LMMK's
#   favour.
# - δ is the mean of D², not of D. The [errata](../book/errata.md) say why.
#
# ## Rerun
#
# ```shell
# papermill notebooks/lmmk_caltech101.ipynb out.ipynb -p rerun all
# ```
#
# Add `-p repeats 1` or `-p methods LMMK,kNN-ave,SVM-ave` for a shorter run.
# The first run extracts the [descriptors](image_descriptors.ipynb). They and the outcome of each
# search are kept in the cache folder; delete its `tuning` folder to search again.

# %% tags=["remove-input"]
provenance_note(results)
