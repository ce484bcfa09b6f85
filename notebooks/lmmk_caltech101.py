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
# but trails every other baseline at every size, and its classifier is the cause. It also stays far
# below its published accuracy. We cannot hold that against the paper, since our descriptors suit
# nearest neighbours less: kNN-ave, which learns no weights, falls far short too.

# %% tags=["remove-cell"]
import pandas as pd
import seaborn as sns

from reproduce.benchmarks.image_rows import ATTEMPTS
from reproduce.experiments import run_study
from reproduce.report.differences import gap, gaps
from reproduce.report.evidence import about, shown, where
from reproduce.report.figures import show_figure
from reproduce.report.overview import claims_table, targets_table
from reproduce.report.paper_tables import paper_table
from reproduce.report.published import published
from reproduce.report.render import spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import marked, use_style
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
example = "auto"  # the set of the steps: real, or else the bundled digits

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
claims_table("lmmk_caltech101")

# %% [markdown]
# The call under the table stands behind this whole page. It reads the committed records, and with
# `rerun="all"` it computes them again. The table's two LMMK rows are the [two readings of the
# impostors](../book/lmmk.md#which-impostors). Differences are in points of accuracy, with a 95%
# interval; the [rules for verdicts](../book/claims.md#how-verdicts-are-reached) explain both.
# kNN-ave and SVM-ave are k-nearest neighbours and a support vector machine on the average of the
# kernels.
#
# A verdict on LMMK is worth little if the descriptors are poor, so we set them a target at 30
# images a class.

# %% tags=["remove-input"]
targets_table("lmmk_caltech101")

# %% [markdown]
# ## One run, step by step
#
# A cell of Table 1 is a mean over several random splits. Here is the first of LMMK's runs at 30
# images a class.

# %% tags=["step"]
import numpy as np

from reproduce.benchmarks import book_method, load_protocol
from reproduce.kernels import ViewKernels

dataset, n_per_class = "caltech101", 30

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmmk_caltech101", dataset, "LMMK", setting=f"n_per_class={n_per_class}",
    bundled="digits", example=example, scale=scale, slow=True,
)  # fmt: skip
if not worked.real:
    dataset, n_per_class = worked.dataset, 12
worked

# %% [markdown]
# Load the images, and draw the same number from each class for training.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="descriptors", n_per_class=n_per_class)
data = protocol.samples()
train, test = protocol.split(seed=0)

# %% [markdown]
# Each descriptor gives a distance D between every two images. Turn it into the kernel exp(−D²/δ),
# where δ is the mean of D² over the training images. The result is a stack, of images by training
# images by descriptors.

# %% tags=["step"]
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
#
# Descriptors that are extracted anew can differ from the records' in their last digits, and the
# search may then choose another k. So the result may differ a little from the record.

# %% tags=["step"]
model = book_method("LMMK", protocol.task(seed=0)).fit(Ks_train, data.y[train])
accuracy, kept = 100 * model.score(Ks_test, data.y[test]), (model.weights_ > 0).sum()
print(f"{accuracy:.1f}% with {kept} descriptors")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, n_selected=kept, tolerance=1)

# %% [markdown]
# ## Paired differences
#
# All methods get the same splits, so we compare them split by split. A negative lead means that
# LMMK is behind.

# %% tags=["hide-input"]
frame = shown(results)
frame["Images a class"] = frame["setting"].str.removeprefix("n_per_class=").astype(int)
largest = where(frame, setting="n_per_class=30")
leads = gaps(frame[~frame["method"].isin(ATTEMPTS)], "LMMK", by="Images a class")
note = f"At 30 a class, {about(largest.drop(columns='note'))}"
table(leads.sort_index(axis=1).add_suffix(" a class"), "LMMK's lead in points of accuracy", note)

# %% [markdown]
# ## Why LMMK trails our baselines
#
# The cause is its classifier. LMMK votes among the nearest neighbours, while all the baselines but
# kNN-ave end in an SVM or first learn a discriminant projection. On our kernels that is worth far
# more than any weights: an SVM on LMMK's own kernel is among the best methods, as the
# [attempts](#what-was-tried-to-make-the-claims-hold) show. [Changing one thing at a
# time](beyond_classifiers.ipynb) tests this in full.
#
# ## Why LMMK trails the paper
#
# Its classifier cannot be the cause of that, because the paper's LMMK votes too. But the paper's
# kernels suit a vote as well as they suit an SVM, and ours do not. Our kNN-ave falls far short of
# the paper's, though our SVM-ave is better than the paper's. At 30 images a class, that accounts
# for most of LMMK's shortfall. The rest is that its weights gain less over kNN-ave than they do in
# the paper. We have not found what makes the paper's descriptors better for neighbours.

# %% tags=["hide-input"]
paper = published("LMMK", 1)
paper["Images a class"] = paper["setting"].str.removeprefix("n_per_class=").astype(int)
both = pd.concat([paper.assign(source="Paper"), frame.assign(source="Ours")], ignore_index=True)
both = where(both, method=["kNN-ave", "SVM-ave", "LMMK"])
at_30 = where(both, setting="n_per_class=30")
means = at_30.pivot_table("accuracy", "method", "source", sort=False)
means.loc["LMMK's gain over kNN-ave"] = means.loc["LMMK"] - means.loc["kNN-ave"]
means["Ours minus the paper's"] = means["Ours"] - means["Paper"]
means = means.rename_axis("Accuracy, %")
table(means, "The shortfall at 30 images a class", formats={"Ours minus the paper's": "+.1f"})

# %% [markdown]
# With few training images our kNN-ave is close to the paper's. It falls behind as they grow.

# %% tags=["hide-input"]
grid = sns.relplot(
    **marked(both, "method"), style="method", x="Images a class", y="accuracy", col="source",
    kind="line", errorbar=None, dashes=False, height=3.2,
)  # fmt: skip
show_figure(
    grid.set_axis_labels("training images a class", "mean accuracy (%)"),
    "Accuracy against training images a class on Caltech-101, in the paper and here. In the paper "
    "kNN-ave is level with SVM-ave, and LMMK above both. Here SVM-ave is far above the others.",
)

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
#   ones, so the figure is an estimate and not a bound. It is still far below the paper's LMMK, so
#   on these kernels no other way of learning the weights is likely to close the gap.

# %% tags=["hide-input"]
tried = where(largest, method=["LMMK", "LMMK (nearest)", *ATTEMPTS]).groupby("Method", sort=False)
attempts = tried.agg({"accuracy": spread, "n_selected": "mean", "seed": "count"})
attempts.columns = ["Accuracy, %", "Kernels kept", "Runs"]
for rival in ("LMMK", "SVM-ave"):
    theirs = where(largest, method=rival)
    found = {name: gap(runs, theirs) for name, runs in tried if name != rival}
    attempts[f"Lead over {rival}"] = pd.Series(found)
table(attempts, "Attempts to reach LMMK's published accuracy", "The oracle reads the test labels.")

# %% [markdown]
# ## Classes that are too small
#
# The paper tests on 15 images of each class. With 30 for training, that takes 45 images, and many
# classes have fewer. Such a *short class* trains on the full number and **is tested on all the
# images that it has left**. No image is used twice, and no class is dropped. Accuracy counts test
# images, so short classes weigh less in it; the mean per class weighs all classes alike.

# %% tags=["hide-input"]
columns = {
    "Test images": ("n_test", "first"),
    "Short classes": ("n_short", "first"),
    "Fewest tests of a class": ("fewest_tested", "first"),
    "LMMK's mean per class, %": ("balanced_accuracy", spread),
}
sizes = where(frame, method="LMMK").groupby("Images a class").agg(**columns)
table(sizes.convert_dtypes(), "The test set at each training size")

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
# Rerunning needs the `images` [extra](../book/install.md). The first rerun also [extracts the
# descriptors](image_descriptors.ipynb#what-extraction-costs) and searches the hyper-parameters,
# which can add to the times below. Both are kept in the cache folder. Delete its `tuning` folder to
# search again.

# %% tags=["remove-input"]
rerun_section(results, short={"methods": "LMMK,kNN-ave,SVM-ave", "repeats": 1})
