# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK's Table 3: PASCAL VOC 2007
#
# On cluttered photographs of 20 kinds of object, with five descriptors, LMMK is claimed to beat ten
# baselines (§4.4.2 of the paper).
#
# **Our answer.** LMMK is slightly more accurate than nearest neighbours with equal weights, but
# every other baseline beats it. We cannot judge its published accuracy, since on our descriptors
# and our smaller copy of the set even the best baseline falls well short of the paper's best.

# %% tags=["remove-cell"]
import pandas as pd

from reproduce.benchmarks.image_rows import ATTEMPTS
from reproduce.benchmarks.images import DESCRIPTORS_OF
from reproduce.experiments import run_study
from reproduce.experiments.lmmk_voc import RANKERS
from reproduce.report.differences import gap, gaps
from reproduce.report.evidence import about, label, shown, where
from reproduce.report.overview import claims_table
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
    "lmmk_voc", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
paper_table(results)

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table("lmmk_voc")

# %% [markdown]
# The call under the table stands behind this whole page. It reads the committed records, and with
# `rerun="all"` it computes them again. The table's two LMMK rows are the [two readings of the
# impostors](../book/lmmk.md#which-impostors). Differences are in points of accuracy, with a 95%
# interval; the [rules for verdicts](../book/claims.md#how-verdicts-are-reached) explain both.
# kNN-ave and SVM-ave are k-nearest neighbours and a support vector machine on the average of the
# kernels.
#
# VOC has **one split**, so its runs differ only in the folds that tune them, and their spread says
# nothing about other images. The intervals on this page are therefore taken over the test images.
# For each image we take the share of runs in which one method is right, minus that share for the
# other.
#
# ## One run, step by step
#
# Here is the first of LMMK's runs.

# %% tags=["step"]
import numpy as np

from reproduce.benchmarks import book_method, load_protocol
from reproduce.kernels import ViewKernels

dataset = "voc2007"

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmmk_voc", dataset, "LMMK", bundled="digits", example=example, scale=scale, slow=True
)
dataset = worked.dataset
worked

# %% [markdown]
# Load the images and split them. VOC's split is fixed, whatever the seed.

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
# neighbours k, its trade-off μ and its penalty λ by three-fold cross-validation on the training
# images. That search uses the table's own kernels, so if you change the kernels above, fit an
# `LMMKCV` instead.

# %% tags=["step"]
model = book_method("LMMK", protocol.task(seed=0)).fit(Ks_train, data.y[train])
accuracy, kept = 100 * model.score(Ks_test, data.y[test]), (model.weights_ > 0).sum()
print(f"{accuracy:.1f}% with {kept} descriptors")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, n_selected=kept)

# %% [markdown]
# ## Paired differences
#
# A negative lead means that LMMK is behind. The classes differ much in size, so the table also has
# each method's mean accuracy over the classes.

# %% tags=["hide-input"]
frame = shown(results)
rows = frame[~frame["method"].isin([*ATTEMPTS, *RANKERS])]
paper = where(published("LMMK", 3), dataset="voc2007").set_index("method")["accuracy"]
leads = gaps(rows, "LMMK")
leads["In the paper"] = (paper["LMMK"] - paper).rename(label)
per_class = rows.groupby("Method", sort=False)["balanced_accuracy"].agg(spread)
leads = leads.reindex(per_class.index).assign(**{"Mean per class, %": per_class})
guess = f"Always naming the largest class would score {rows['majority_rate'].mean():.1f}%."
table(
    leads, "LMMK's lead in points of accuracy", f"{about(rows)} {guess}", {"In the paper": "+.1f"}
)

# %% [markdown]
# ## Under VOC's own measure
#
# VOC is usually scored on all its images, by *mean average precision*. For each class a method
# ranks the test images, and gets its mean precision at eleven levels of recall. The paper does not
# say how it scored, so here are four methods under this measure too. It changes no conclusion: LMMK
# is a little ahead of kNN-ave, well behind the SVMs, and far below its published figure.
#
# The kernels come from all the images. An SVM is trained for each class, and kNN ranks by votes in
# which nearer images count more. LMMK needs one label an image, so it learns its weights on the
# training images that show one class. C and the number of voters are tuned by this same measure.

# %% tags=["hide-input"]
ranked = where(frame, method=[*RANKERS])
precision = ranked.groupby(ranked["method"].map(RANKERS), sort=False)["mean_average_precision"]
scores = precision.mean().to_frame("Our mean average precision, %").rename_axis("Method")
scores["The paper's accuracy, %"] = paper
table(scores, "Mean average precision on all the images", about(ranked))

# %% [markdown]
# ## What each method chose
#
# Each descriptor's share of a method's kernel weights is averaged over the runs.

# %% tags=["hide-input"]
names = DESCRIPTORS_OF["voc2007"]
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
# - **It trails the paper** in large part because of our smaller set and our kernels: kNN-ave and
#   our best baseline are far below the paper's too. So is even the last row, so no other way of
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
# 1. **Split.** Only images that show exactly one class are used; objects that VOC marks as
#    "difficult" do not count. VOC has three parts: *train*, *val* and *test*. Without the archive
#    of the test part, we train on *train* and test on *val*. With it in the data folder, either
#    scale trains on both and tests on *test*.
# 2. **Kernels.** Each descriptor's distance D becomes exp(−D²/δ). δ and the descriptors'
#    vocabularies come from the training images, so no run tests on an image that they have seen.
# 3. **Tuning.** Every method is tuned in every run, by three-fold cross-validation on the training
#    images. The three slowest methods are tuned on 750 of them. LMMK has the grid of [Table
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
#   names. It gives no parameters and no code for them, and they affect every row.
# - The paper quotes its Can-MKL and GS-MKL rows from other articles. Ours are run here.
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
