# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # One classifier for tables, views and stacks
#
# LMMK trails several baselines on every set of its paper. It differs from them in two ways: it
# learns other kernel weights, and it lets the nearest neighbours (kNN) vote on the combined kernel.
# Here we change one at a time. Then we test [`MKLClassifier`](../book/classifying.md), which keeps
# the idea of a learnt distance and puts kernel ridge regression on it.
#
# **Our answer.** It is the classifier. On every set, a better classifier on LMMK's own kernel
# recovers most of the gap to the best baseline, while other weights under its kNN recover almost
# none. `MKLClassifier` has the best mean accuracy and log loss of six classifiers, on ordinary
# tables and on wide ones, though on single tables another often wins, and all the others are
# quicker. It is ahead of LMKL-Net's published accuracy on the three large sets that we ran. On
# kernel stacks it is close to the best baseline, but trails it on Flowers17 and AUSLAN.

# %% tags=["remove-cell"]
import pandas as pd

from reproduce.benchmarks.table_peers import PEERS
from reproduce.experiments import run_study
from reproduce.experiments.beyond_classifiers import COLUMNS, LARGE, TABLES
from reproduce.report import beyond_classifiers, image_pages
from reproduce.report.cells import committed, judged, title, where
from reproduce.report.figures import show_figure
from reproduce.report.published import published
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
from reproduce.report.tables import numeric_table, targets_table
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
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is present

# %% tags=["verdicts"]
results = run_study(
    "beyond_classifiers", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
targets_table(beyond_classifiers.claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind every table and figure of this page. It reads the committed records, and
# with `rerun="all"` it computes them again. Differences are in points of accuracy, with a
# [95% interval](../book/verdicts.md).
#
# ## One run, step by step
#
# Here is the first of MKLClassifier's runs.

# %% tags=["remove-input"]
worked = worked_cell(
    "beyond_classifiers",
    "utkinect",
    "MKLClassifier",
    bundled="digits",
    example=example,
    scale=scale,
)
worked

# %% [markdown]
# Load the series, and draw a half of them for training.

# %%
from reproduce import MKLClassifier
from reproduce.benchmarks import load_protocol
from reproduce.kernels import AlignmentKernels

protocol = load_protocol(worked.dataset, kernels="alignment")
data = protocol.samples()
train, test = protocol.split(seed=0)

# %% [markdown]
# Compute one kernel for each channel.

# %%
kernels = AlignmentKernels(length=protocol.length)
Ks_train = kernels.fit_transform([data.X[row] for row in train])
Ks_test = kernels.transform([data.X[row] for row in test])

# %% [markdown]
# Fit to the training half, and score on the other half.

# %%
model = MKLClassifier(kernels="precomputed").fit(Ks_train, data.y[train])
accuracy = 100 * model.score(Ks_test, data.y[test])
worked.beside_record(accuracy=accuracy, n_selected=(model.weights_ > 0).sum())

# %% [markdown]
# ## Weights against classifiers
#
# The splits and kernels are those of the paper's tables, with 30 images a class on Caltech-101.
# [DLK](../book/baselines.md) is the most accurate baseline on most of them. In the figure, the
# three marks of a row show what the weights are worth, and the rows what the classifier is worth.

# %% tags=["hide-input"]
show_figure(
    beyond_classifiers.plot_crossed(results),
    "Accuracy of five classifiers under three kinds of kernel weights, with a panel for each set. "
    "On every set the SVMs and the ridge are well ahead of plain kNN.",
)

# %% tags=["hide-input"]
beyond_classifiers.crossed_table(results)

# %% [markdown]
# The next table starts from LMMK's weights under kNN, and changes only one of the two. It picks the
# best change by its test accuracy, which flatters both columns a little.

# %% tags=["hide-input"]
beyond_classifiers.gains_table(results)

# %% [markdown]
# ## On kernel stacks
#
# `MKLClassifier` takes the same stacks as the baselines.
# The best baseline is the one in the set's table that does best against that row,
# on the splits that they share.

# %% tags=["hide-input"]
beyond_classifiers.estimator_table(results)

# %% [markdown]
# ## On tables
#
# Twelve ordinary tables of the KEEL repository, nine wide ones, and XOR among 98 columns of noise.
# The first table gives each group's means.

# %% tags=["hide-input"]
order = ["MKLClassifier", *PEERS]
fields = {"accuracy": "Accuracy, %", "log_loss": "Log loss", "cpu_seconds": "CPU seconds"}
on_columns = where(judged(results), setting=COLUMNS).reindex(columns=["dataset", "method", *fields])
cells = on_columns.groupby(["dataset", "method"]).mean().rename(columns=fields)
sets = {name: group for group, names in TABLES.items() for name in names}
means = cells.rename(index=sets, level="dataset").groupby(["dataset", "method"]).mean()
rows = pd.MultiIndex.from_product([list(TABLES), order], names=["Tables", "Method"])
numeric_table(means.reindex(rows), [1, 3, 1], "Means over each group of tables")

# %% [markdown]
# The next has every table. Its last column is negative where some other classifier does better.

# %% tags=["hide-input"]
by_set = cells["Accuracy, %"].unstack().reindex(index=list(sets), columns=order)
by_set["Lead over the best"] = by_set["MKLClassifier"] - by_set[list(PEERS)].max(axis=1)
numeric_table(by_set.rename_axis("Table"), 1, "Accuracy on each table, %")

# %% [markdown]
# ## On the large sets
#
# These are three of LMKL-Net's sets, at the paper's size. `MKLClassifier` reads the columns, and
# not the paper's ten kernels, so it has more to go on than the other two. UNIFORM is our tuned SVM
# on the mean of those kernels. The published figures come from other splits, and our copy of
# covtype is a random part of the set.

# %% tags=["hide-input"]
large = cells.reindex(pd.MultiIndex.from_product([LARGE, order[:1]])).droplevel(1)
uniform = where(committed("lmklnet_multiclass", results, "paper"), method="UNIFORM", setting="")
uniform = uniform.reindex(columns=["dataset", "accuracy"]).groupby("dataset")["accuracy"].mean()
paper = where(published("lmklnet", 2), method="LMKL-Net").set_index("dataset")["accuracy"]
large = large.assign(**{"UNIFORM, %": uniform, "LMKL-Net, published, %": paper})
large = large.rename(index=lambda name: title(judged(results), name)).rename_axis("Set")
numeric_table(large, [2, 3, 0, 2, 2], "MKLClassifier at the size of LMKL-Net's paper")

# %% [markdown]
# ## Method
#
# 1. **Weights.** They are equal, or those of LMMK or DLK, each tuned as in the set's own table.
# 2. **Classifiers.** Each works on the weighted sum of the kernels, and its k or C is chosen by
#    three-fold cross-validation on the training part.
#    - A *hub* is a training sample that lies near very many others, and so gets too many votes. To
#      discount hubs, we take from each squared distance to a training sample half of that sample's
#      mean squared distance to its own ten nearest.
#    - *Kernel ridge* fits each class against the rest by least squares, with a ridge of 1/C.
# 3. **Runs.** There are 10 on UTKinect, one on VOC, which has a single split, and 3 on the others.
#    The `paper` scale has 10 on all but VOC. A table has 3, and a large set one.
# 4. **Tables.** A stratified two thirds of the rows train, but at most 400, and up to 2,000 of the
#    rest test. All classifiers get the same numbers, with a column for each category of a text.
#    - Logistic regression and the SVM get standardised columns, and are tuned on three folds: the
#      first over 6 values of C by log loss, the second over 4 of C and 5 widths by accuracy. The
#      SVM's probabilities are a softmax that is fitted to held-out margins.
#    - The forests have 200 trees. Boosting is scikit-learn's histogram kind or, above 500 columns
#      or below 100 rows, its exact kind on 500 columns a split. They are not tuned.
#    - In the log loss no probability counts as less than 0.001, which spares the forests. The
#      seconds cover tuning, fitting and predicting, on one thread.
#
# ## Limits
#
# - `MKLClassifier`'s design was first tried on the test parts of nearly all these sets, so our
#   targets are no independent test. Its settings were then chosen on other data: wine, digits,
#   breast cancer, four synthetic tables (one of them another XOR), and the training parts of
#   adult-8, phishing, protein, real-sim, sensorless and shuttle.
# - `MKLClassifier` is not measured on Caltech-101, on VOC, or on LMKL-Net's other sets.
# - It does poorly on madelon, whose 20 useful columns of 500 act only together.
# - Three splits of a small table leave its accuracy uncertain by several points. In vowel, sonar,
#   satimage and movement_libras neighbouring rows are related, so random splits flatter all.
# - A best baseline is picked by its test accuracy, which favours the baselines a little.
# - In the crossed table the weights are learnt on the whole training part, so the folds that tune
#   a classifier have helped to learn them. Neither step sees the test part.
# - The kernels are ours. On the paper's own, kNN may lose less.
#
# ## Rerun
#
# The image sets need the `images` [extra](../book/install.md).

# %% tags=["remove-input"]
image_pages.extraction_note("caltech101", "flowers17", "voc2007")

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "utkinect", "repeats": 2})
