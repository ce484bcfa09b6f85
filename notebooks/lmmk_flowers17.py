# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK's Table 3: Flowers17
#
# With six descriptors of colour, texture and shape, LMMK is claimed to lift kNN far above every
# baseline on the 17 species of Oxford Flowers (§4.4.3 of the paper).
#
# **Our answer.** LMMK is clearly more accurate than nearest neighbours with equal weights, but on
# our descriptors every other baseline beats it. We cannot judge its published accuracy, because
# those nearest neighbours fall well short of the paper's too.

# %% tags=["remove-cell"]
import pandas as pd

from reproduce.benchmarks.image_rows import ATTEMPTS
from reproduce.benchmarks.images import DESCRIPTORS_OF
from reproduce.experiments import run_study
from reproduce.report.differences import gap, gaps
from reproduce.report.evidence import about, label, shown, where
from reproduce.report.overview import claims_table, targets_table
from reproduce.report.paper_tables import paper_table
from reproduce.report.published import published
from reproduce.report.render import spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.worked import worked_cell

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
    "lmmk_flowers17", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
paper_table(results)

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table("lmmk_flowers17")

# %% [markdown]
# The call under the table stands behind this whole page. It reads the committed records, and with
# `rerun="all"` it computes them again. The table's two LMMK rows are the [two readings of the
# impostors](../book/lmmk.md#which-impostors). Differences are in points of accuracy, with a 95%
# interval; the [rules for verdicts](../book/claims.md#how-verdicts-are-reached) explain both.
# kNN-ave and SVM-ave are k-nearest neighbours and a support vector machine on the average of the
# kernels.
#
# A verdict on LMMK is worth little if the descriptors are poor, so we set them a target.

# %% tags=["remove-input"]
targets_table("lmmk_flowers17")

# %% [markdown]
# ## One run, step by step
#
# A cell of Table 3 is a mean over several splits. Here is the first of LMMK's runs.

# %% tags=["step"]
import numpy as np

from reproduce.benchmarks import book_method, load_protocol
from reproduce.kernels import ViewKernels

dataset = "flowers17"

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmmk_flowers17", dataset, "LMMK", bundled="digits", example=example, scale=scale, slow=True
)
dataset = worked.dataset
worked

# %% [markdown]
# Load the images and split them. On Flowers17, seed 0 trains on the first of the official lists.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="descriptors")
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
# neighbours k, its trade-off μ and its penalty λ by cross-validation on the training images. That
# search uses the table's own kernels, so if you change the kernels above, fit an `LMMKCV` instead.

# %% tags=["step"]
model = book_method("LMMK", protocol.task(seed=0)).fit(Ks_train, data.y[train])
accuracy, kept = 100 * model.score(Ks_test, data.y[test]), (model.weights_ > 0).sum()
print(f"{accuracy:.1f}% with {kept} descriptors")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, n_selected=kept)

# %% [markdown]
# ## Paired differences
#
# A negative lead means that LMMK is behind. Each uses only the runs that the two methods share.

# %% tags=["hide-input"]
frame = shown(results)
rows = frame[~frame["method"].isin(ATTEMPTS)]
paper = where(published("LMMK", 3), dataset="flowers17").set_index("method")["accuracy"]
leads = gaps(rows, "LMMK")
leads["In the paper"] = (paper["LMMK"] - paper).rename(label)
table(leads, "LMMK's lead in points of accuracy", about(rows), "+.1f")

# %% [markdown]
# ## What each method chose
#
# Each descriptor's share of a method's kernel weights is averaged over the runs.

# %% tags=["hide-input"]
names = DESCRIPTORS_OF["flowers17"]
weighted = rows[rows["weights"].str.len() == len(names)]
weights = pd.DataFrame(weighted["weights"].tolist(), weighted["Method"], names).abs()
shares = 100 * weights.div(weights.sum(axis=1), axis=0).groupby("Method", sort=False).mean()
table(shares, "Each descriptor's share of the weight, %", formats=".0f")

# %% [markdown]
# ## What was tried to make the claims hold
#
# Each attempt changes one thing: the impostors, the kernels' width or centre, the grid, or the
# classifier. [Table 1's page](lmmk_caltech101.ipynb#what-was-tried-to-make-the-claims-hold) defines
# them. The last row cheats on purpose: its weights and k are those that we found to do best on the
# test images.
#
# - **LMMK trails our baselines** because of its classifier. An SVM on its kernel is among the best
#   methods, and [changing one thing at a time](beyond_classifiers.ipynb) agrees.
# - **It trails the paper** mostly because our kernels suit nearest neighbours less than the paper's
#   did, as kNN-ave shows. Even the last row is far below the published figure, so no other way of
#   learning the weights is likely to close the gap.

# %% tags=["hide-input"]
tried = where(frame, method=["LMMK", "LMMK (nearest)", *ATTEMPTS]).groupby("Method", sort=False)
attempts = tried.agg({"accuracy": spread, "n_selected": "mean", "seed": "count"})
attempts.columns = ["Accuracy, %", "Kernels kept", "Runs"]
for rival in ("LMMK", "SVM-ave"):
    theirs = where(frame, method=rival)
    found = {name: gap(runs, theirs) for name, runs in tried if name != rival}
    attempts[f"Lead over {rival}"] = pd.Series(found)
table(attempts, "Attempts to reach LMMK's published accuracy", "The oracle reads the test labels.")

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
#   names. It gives no parameters and no code for them, and they affect every row.
# - They describe the whole photograph, with extra weight on its middle for HSV and DCSIFT. The
#   paper does not say whether it cut the flowers out first, as the set's authors did.
# - They learn their vocabularies from the first run's training images, without labels. The other
#   runs test on some of those images.
# - The paper counts 16 species; the set has 17. It has no figures for Can-MKL and GS-MKL here.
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
