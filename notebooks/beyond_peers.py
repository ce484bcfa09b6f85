# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Against today's libraries
#
# The LMMK paper's baselines are algorithms from older papers. Someone who wants to weigh kernels
# today would install himalaya (Dupré la Tour and others) or MKLpy, with its EasyMKL (Aiolli and
# Donini). Here they meet LMMK and LMMK+SVM on the same kernels and splits.
#
# **Our answer.** LMMK+SVM is faster than both libraries on every set, and mostly keeps fewer
# kernels. But on most sets one of them is more accurate, and on NATOPS by a wide margin.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import beyond_peers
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
params = ""  # values at which to fix k, mu, lambda or the kernels' width
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is present

# %% tags=["verdicts"]
results = run_study(
    "beyond_peers", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
targets_table(beyond_peers.claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
beyond_peers.left_out(results)

# %% [markdown]
# "As accurate" allows no shortfall in the mean, however small. "Fewer" must hold for the count of
# non-zero weights and also for the count that holds nearly all of the weight, so that a peer is not
# charged for weights that it could drop.
#
# That call stands behind every table and figure of this page. It reads the committed records, and
# with `rerun="all"` it computes them again.
#
# ## One run, step by step
#
# Here is LMMK+SVM's first run on six views of handwritten digits. The peers get the same kernels.

# %% tags=["remove-input"]
worked = worked_cell(
    "beyond_peers", "mfeat", "LMMK+SVM", bundled="digits", example=example, scale=scale
)
worked

# %% [markdown]
# Load the samples, and split them.

# %%
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reproduce import LMMKSVM
from reproduce.benchmarks import load_protocol
from reproduce.kernels import ViewKernels

protocol = load_protocol(worked.dataset, kernels="views")
data = protocol.samples()
train, test = protocol.split(seed=0)

# %% [markdown]
# Standardise the columns, and compute one kernel for each view.

# %%
kernels = make_pipeline(StandardScaler(), ViewKernels(protocol.views, scale=False))
Ks_train, Ks_test = kernels.fit_transform(data.X[train]), kernels.transform(data.X[test])

# %% [markdown]
# Fit and score. `compare` [runs any other classifier](../book/extending.md) on the same kernels.

# %%
model = LMMKSVM(multi_class="auto", random_state=0).fit(Ks_train, data.y[train])
accuracy = 100 * model.score(Ks_test, data.y[test])
worked.beside_record(accuracy=accuracy, n_selected=(model.weights_ > 0).sum())

# %% [markdown]
# ## Set by set
#
# The best peer is the one with the higher test accuracy on that set, which favours the peers. Our
# lead is the paired difference in points, with a 95% interval where there are several splits. †
# marks times from separate runs, rather than from one that timed the methods side by side.

# %% tags=["hide-input"]
beyond_peers.against_the_best(results)

# %% [markdown]
# ## Where we lose

# %% tags=["remove-input"]
beyond_peers.losses(results)

# %% [markdown]
# ## Accuracy against kernels kept
#
# Up and to the left is better. Each panel has its own range of accuracy.

# %% tags=["hide-input"]
show_figure(
    beyond_peers.plot_accuracy_against_kernels(results),
    "Accuracy against kernels kept, with a panel for each set and a mark for each method. Our "
    "methods mostly lie to the left of the peers, and often below them.",
)

# %% [markdown]
# ## Time
#
# CPU time on one thread and the first split, from the finished kernels to the predictions. It
# includes each method's tuning, and leaves out imports and compilation.

# %% tags=["hide-input"]
show_figure(
    beyond_peers.plot_times(results),
    "Seconds to tune, fit and predict, with a row for each set, on a logarithmic axis. LMMK+SVM "
    "lies to the left of both peers in every row.",
)

# %% [markdown]
# ## Every method
#
# Accuracy is the mean ± standard deviation over the splits. "Kernels" counts the non-zero weights,
# and the next column counts the heaviest kernels that hold that share of the weight. EasyMKL has a
# weight vector for each class; we count their mean, since a prediction needs them all.

# %% tags=["hide-input"]
beyond_peers.every_method(results)

# %% [markdown]
# ## Method
#
# UTKinect and AUSLAN have the kernels and the random halves of [Table 4](lmmk_mts.ipynb). The three
# UEA sets keep their own split and get an alignment kernel for each channel;
# ArticularyWordRecognition is first resampled to 48 steps. mfeat has a Gaussian kernel for each of
# its six views, on standardised columns, and trains on 50 random digits of each class.
#
# Every method is tuned by cross-validation on the training part, with five folds unless stated.
#
# - **LMMK+SVM** is `LMMKSVM(multi_class="auto")`: k, μ and λ/λ_max are fixed, and three folds
#   choose C, and whether the SVMs set one class against another or against the rest. Unlike on
#   [its own page](beyond_svm.ipynb), it has no cap on the number of kernels.
# - **LMMK** is `LMMKCV` with its defaults, which chooses k, μ and λ.
# - **himalaya** is `MultipleKernelRidgeCV` on one-hot labels. It tries its default of 100 random
#   weight vectors, each with 9 ridges, and all classes share the best. The search is in float32
#   for speed. The final fit is in float64, since rounding can spoil it under a small ridge.
# - **EasyMKL** trains an SVM for each class against the rest, which is MKLpy's default scheme. λ
#   and C come from the grid of its manual. We loop over the classes ourselves, which gives the
#   predictions of MKLpy's loop in less time and memory.
# - **SVM-ave** gives all kernels the same weight, and chooses C and the kind of SVM.
#
# We tried four ways to run himalaya, by cross-validation inside the training parts of UTKinect's
# first split and of NATOPS. One choice for all classes was more accurate than one for each class,
# with or without refinement by gradient, over the two sets together. It was as accurate as the
# gradient solver, and faster.
#
# ## Limits
#
# - The times compare whole procedures, not solvers. LMMK+SVM is quick largely because it tunes only
#   its SVM, while LMMK and the peers search grids. A peer with a smaller search would be quicker,
#   and himalaya is built for a GPU and for thousands of outputs.
# - The defaults of `LMMKSVM` were chosen inside the first training halves of UTKinect and AUSLAN,
#   which gives it an advantage on those two sets.
# - himalaya's final fit in float64 is the one choice made after seeing test scores: in float32 they
#   were far below its own cross-validation on mfeat.
# - Four of the sets have a single split at `book` scale. There a gap of a few test samples is
#   chance, in either direction.
# - At `book` scale EasyMKL is tuned on a sample of AUSLAN's training half, since it solves a
#   problem for each of 95 classes at every point of its grid. That shortens its time and may cost
#   it accuracy. The `paper` scale tunes it in full, has 10 random splits where a set has none of
#   its own, and times AUSLAN side by side too.
# - himalaya is a library for regression, and neither peer aims at few kernels. MKLpy's other
#   learners GRAM, MEMO and RMKL are absent because version 0.6 fails on three classes with them.
#
# ## Rerun
#
# MKLpy is under the GPL and is not a dependency of this project. Get both peers with
# `pip install himalaya MKLpy`; a rerun leaves out one that is absent. `-p methods timing` only
# times the methods side by side, which needs an idle machine.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "NATOPS"})
