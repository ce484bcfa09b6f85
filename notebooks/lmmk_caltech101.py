# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK's Table 1: Caltech-101
#
# With one kernel for each of ten image descriptors, LMMK is claimed to beat eleven baselines once a
# class has 15 training images, and by the widest margin at 30 (§4.4.1 of the paper).
#
# **Our answer.** On our descriptors it does not: it beats nearest neighbours with equal weights,
# but at no training size is it the best method. It also stays far below its published accuracy,
# which we cannot hold against the paper, because kNN-ave falls well short too. Our descriptors suit
# an SVM as well as the paper's did, and nearest neighbours less.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import image_pages, lmmk_caltech101
from reproduce.report.causes import likely_cause
from reproduce.report.figures import show_figure
from reproduce.report.paper_tables import paper_table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
from reproduce.report.tables import claims_table, targets_table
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
estimators = ""  # your own classifiers, as comma-separated module:Class
params = ""  # values at which to fix k, mu, lambda or the kernels' width
example = "auto"  # the set of the worked run: real, or else the bundled digits

# %% tags=["verdicts"]
results = run_study(
    "lmmk_caltech101", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
paper_table(results)

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table(lmmk_caltech101.claims(results))

# %% tags=["remove-input"]
likely_cause("caltech101")

# %% [markdown]
# The call under the table stands behind this whole page. It reads the committed records, and with
# `rerun="all"` it computes them again. The table's two LMMK rows are the [two readings of the
# impostors](../book/lmmk.md#which-impostors). Differences are in points of accuracy, with a 95%
# interval; the [rules for verdicts](../book/verdicts.md) explain both. kNN-ave and SVM-ave are
# k-nearest neighbours and a support vector machine on the average of the kernels. kNN-ave "keeps
# up", and LMMK is "only just behind", if our difference is at most two points worse than the
# published one.
#
# A verdict on LMMK is worth little if the descriptors are poor, so we set them a target at 30
# images a class.

# %% tags=["hide-input"]
targets_table(lmmk_caltech101.targets(results))

# %% [markdown]
# ## One run, step by step
#
# A cell of Table 1 is a mean over several random splits. Here is the first of LMMK's runs at 30
# images a class.

# %% tags=["remove-input"]
worked = worked_cell(
    "lmmk_caltech101", "caltech101", "LMMK", setting="n_per_class=30",
    bundled="digits", example=example, scale=scale, slow=True,
)  # fmt: skip
worked

# %% [markdown]
# Load the images, and draw the same number from each class for training. Of the digits, only 60
# images of three classes are used.

# %%
import numpy as np

from reproduce.benchmarks import book_method, load_protocol
from reproduce.kernels import ViewKernels

n_per_class = 30 if worked.real else 12
protocol = load_protocol(worked.dataset, kernels="descriptors", n_per_class=n_per_class)
data = protocol.samples()
train, test = protocol.split(seed=0)

# %% [markdown]
# Each descriptor gives a distance D between every two images. Turn it into the kernel exp(−D²/δ),
# where δ is the mean of D² over the training images. The result is a stack, of images by training
# images by descriptors.

# %%
distances = protocol.distances().values()
kernels = ViewKernels("precomputed")
Ks_train = kernels.fit_transform(np.dstack([D[np.ix_(train, train)] for D in distances]))
Ks_test = kernels.transform(np.dstack([D[np.ix_(test, train)] for D in distances]))
Ks_train.shape

# %% [markdown]
# Fit LMMK and score it on the test images. `book_method` gives the table's LMMK, which chooses its
# neighbours k, its trade-off μ and its penalty λ by cross-validation on training images, as
# "Method" below describes. That search uses the table's own kernels, so if you change the kernels
# above, fit an `LMMKCV` instead.

# %%
model = book_method("LMMK", protocol.task(seed=0)).fit(Ks_train, data.y[train])
accuracy = 100 * model.score(Ks_test, data.y[test])
worked.beside_record(accuracy=accuracy, n_selected=(model.weights_ > 0).sum())

# %% [markdown]
# ## Paired differences
#
# The verdicts rest on the differences below. Ours are taken split by split, and a negative one
# means that the method named first is behind. "Best" is the most accurate baseline at that size:
# ours in our column, and the paper's in the paper's.

# %% tags=["hide-input"]
lmmk_caltech101.leads_table(results)

# %% tags=["remove-input"]
lmmk_caltech101.run_notes(results)

# %% [markdown]
# ## Each baseline against LMMK
#
# Every panel repeats LMMK in blue and adds one other method. Dashed lines are the paper's, and
# solid lines with markers are ours. Where the claim holds, the solid blue line lies above the other
# solid line.

# %% tags=["hide-input"]
show_figure(
    lmmk_caltech101.plot_curves(results),
    "Accuracy against training images a class on Caltech-101, published and measured, with a "
    "panel for each method beside LMMK. LMMK's published curve ends above all others, and its "
    "measured curve ends below those of most baselines.",
    stack=False,
)

# %% [markdown]
# ## Classes that are too small
#
# The paper tests on 15 images of each class. With 30 for training, that takes 45 images, and many
# classes have fewer. Such a *short class* trains on the full number and **is tested on all the
# images that it has left**. No image is used twice, and no class is dropped. Accuracy counts test
# images, so short classes weigh less in it; the mean per class weighs all classes alike.

# %% tags=["hide-input"]
lmmk_caltech101.sizes_table(results)

# %% [markdown]
# ## What was tried to make the claims hold
#
# None of these attempts closes the gap to the paper. They have 30 images a class, and each changes
# one thing. The first and the wide grid are tuned anew. The others keep LMMK's tuned k and μ, and
# its λ as a share of [λ_max](../book/lmmk.md#choosing-λ), the penalty that zeroes every weight.
#
# - **Nearest.** An image's impostors are its k nearest images of other classes, not all of those.
# - **Literal bandwidth.** δ is the mean distance, as Eq. 11 is printed, not the mean squared
#   distance.
# - **Wide kernels, narrow kernels.** δ is multiplied, or divided, by 4.
# - **Centred kernels.** Each kernel is centred on the training mean and normalised again, so that
#   images near the mean stop being everyone's neighbours.
# - **Wide grid.** Tuning tries k up to 30 and μ from 0.01 to 1. It is done once, in the first run.
# - **LMMK+SVM.** A tuned SVM classifies on LMMK's kernel, in place of kNN.
# - **Oracle weights.** This row cheats on purpose: we search for the weights and the k that do best
#   on the test images, whose labels no real method has. It estimates the most that kNN could reach
#   with any weights. The search starts from equal weights and from LMMK's, and may miss better
#   ones, so the figure is an estimate and not a bound.

# %% tags=["hide-input"]
lmmk_caltech101.attempts(results)

# %% [markdown]
# ## Method
#
# 1. **Splits.** The background class is left out. Each run shuffles each of the remaining classes
#    and trains on its first images, so a run's smaller training sets lie within its larger ones.
#    Every method gets the same splits and kernels. LMMK, kNN-ave and SVM-ave have 10 runs.
#    SimpleMKL, Lasso-MKL and GS-MKL, which fit an SVM at every step and are slow, have one run at
#    the sizes that the paper prints. The others have 3.
# 2. **Kernels.** Each descriptor's distance D becomes exp(−D²/δ), with δ from the training images.
# 3. **Tuning.** Every method is tuned **once for each size**, by three-fold cross-validation on the
#    first run's training images. To limit cost, the search sees at most 1,515 images. It leaves out
#    whole classes, so that an image keeps all the neighbours of its own class. MKL-TR's search sees
#    750 images, and those of the three slow methods 25 classes. LMMK (nearest) gets all the
#    classes, since the μ that it needs depends on their number. The
#    [baselines](../book/baselines.md) have their usual grids.
# 4. **LMMK's grid.** `LMMKCV` tries k = 1, 3, 5, 9 and 15 with μ = 0.5 and 0.7, and then six values
#    of λ/λ_max. With the nearest impostors, μ = 0.9, 0.99 and 1 are tried too. The paper advises a
#    k of at most 5, but kNN-ave may choose up to 15 neighbours, so LMMK may as well.
#
# The `paper` scale has 10 runs of every cell, and tunes each by five folds on all its training
# images.
#
# ## What differs from the paper
#
# - The descriptors are [our own implementations](image_descriptors.ipynb) of those that the paper
#   names. It gives no parameters and no code for them, and they affect every row.
# - The descriptors learn their vocabularies and prototypes from the first run's 30 training images
#   a class, without labels. The smaller sizes and the other runs test on some of those images. The
#   other runs also test on some of the images that tuning saw.
# - The paper quotes its SimpleMKL, Lasso-MKL and GS-MKL rows from other articles. Ours are run
#   here, and our GS-MKL is [probably its simplest variant](../book/baselines.md), with a penalty of
#   our own, so its row says little about the original.
# - The paper names no classifier for its multi-class baselines. Ours end in an SVM, or in kNN after
#   a discriminant projection, while LMMK votes on the combined kernel as it is.
# - δ is the mean of D², not of D. The [errata](../book/errata.md) say why.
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
rerun_section(results, short={"methods": "LMMK,kNN-ave,SVM-ave", "repeats": 1})
