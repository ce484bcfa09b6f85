# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Is it the weights or the classifier?
#
# LMMK trails several baselines on every set of its paper. It differs from them in two ways: it
# learns other kernel weights, and it lets the nearest neighbours (kNN) vote on the combined kernel.
# Here we change one at a time. Then we test two estimators that let cross-validation choose the
# classifier: LMMK+auto on LMMK's weights, and DLK+auto on those of the baseline DLK.
#
# **Our answer.** It is the classifier. On every set, a better classifier on LMMK's own kernel
# recovers most of the gap to the best baseline, while other weights under its kNN recover almost
# none. Our two estimators come close to the best baseline everywhere, but not always within our
# target of half a point.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import beyond_classifiers, image_pages
from reproduce.report.figures import show_figure
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
from reproduce.report.tables import targets_table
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
# Here is the first of LMMK+auto's runs.

# %% tags=["remove-input"]
worked = worked_cell(
    "beyond_classifiers", "utkinect", "LMMK+auto", bundled="digits", example=example, scale=scale
)
worked

# %% [markdown]
# Load the series, and draw a half of them for training.

# %%
from reproduce import LMMKAuto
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
# Learn the weights, choose the classifier on the training half, and score it on the other half.

# %%
model = LMMKAuto(random_state=0).fit(Ks_train, data.y[train])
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
# ## One estimator for all sets
#
# No classifier is best on every set, so our estimators choose for each. `DLKAuto` takes DLK's
# weights, which are slightly the better under the best classifiers. `LMMKAuto` is quicker, and can
# limit the number of kernels. On [your own files](../book/selecting.md#fit) they are `--method
# DLK+auto` and `--method LMMK+auto`.
#
# Their choice is `ovo` for SVMs of one class against another, `ovr` for SVMs of one against the
# rest, or `ridge`. The best baseline is the one in the set's table that does best against that row,
# on the splits that they share.

# %% tags=["hide-input"]
beyond_classifiers.estimator_table(results)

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
# 3. **LMMK+auto** is `LMMKAuto` with its defaults. It solves one round of LMMK with k = 3, μ = 0.9
#    and a small λ, so its weights are not quite those of the tuned LMMK. **DLK+auto** is `DLKAuto`
#    with its defaults. It first chooses DLK's ridge, on the same three folds.
# 4. **Runs.** There are 10 on UTKinect, one on VOC, which has a single split, and 3 on the others.
#    The `paper` scale has 10 on all but VOC.
#
# ## Limits
#
# - Our targets are no independent test, since we built both estimators after seeing the test
#   results of their parts and of one simpler form of each. LMMK+auto's μ comes from
#   cross-validation inside the first training parts of Flowers17, UTKinect and AUSLAN.
# - A best baseline is picked by its test accuracy, which favours the baselines a little.
# - The weights are learnt on the whole training part, so the folds that tune a classifier have
#   helped to learn them. Neither step sees the test part.
# - The kernels are ours. On the paper's own, kNN may lose less.
#
# ## Rerun
#
# The image sets need the `images` [extra](../book/install.md).

# %% tags=["remove-input"]
image_pages.extraction_note("caltech101", "flowers17", "voc2007")

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "utkinect", "repeats": 2})
