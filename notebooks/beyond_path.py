# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The λ path, and the best n sensors
#
# The paper sets λ and sees how many kernels are left. A user more often knows how many sensors they
# can afford. `lmmk_path` gives the weights for every λ at once, and `LMMK(max_kernels=n)` keeps at
# most n kernels.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import beyond_path
from reproduce.report.style import use_style
from reproduce.report.tables import provenance_note, targets_table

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
    "beyond_path",
    scale=scale,
    datasets=datasets,
    methods=methods,
    repeats=repeats,
    n_jobs=n_jobs,
    device=device,
    results_dir=results_dir,
    rerun=rerun,
)
targets_table(beyond_path.claims(results))

# %% [markdown]
# ```python
# from reproduce import LMMK, lmmk_path
#
# path = lmmk_path(Ks, y)  # path.lams, path.weights, path.n_selected
# model = LMMK(max_kernels=5).fit(Ks, y)
# ```
#
# ## The path
#
# Each line is one kernel, on the training part of the first run.

# %% tags=["remove-input"]
_ = beyond_path.plot_paths(results)

# %% [markdown]
# ## What it costs
#
# [The path](../book/lmmk.md#the-whole-path) starts most points between solved neighbours, and its
# points share their passes over the stack. Each must still be solved and proved optimal.
#
# A point of the default path is one round of LMMK, so the like-for-like unit is the mean cold fit
# of one round at the same values of λ. `LMMK().fit`, which a user would time, does up to three
# rounds. The targets above give the cost in both units.

# %% tags=["remove-input"]
beyond_path.timing_table(results)

# %% [markdown]
# ## Accuracy against n
#
# Four ways to choose n kernels meet on the same splits. Each sees only the training part, and hands
# its choice to the same classifier: an SVM on the plain average of the chosen kernels, with C tuned
# in the same folds. So only the choice differs.
#
# | Line | Chooses |
# |---|---|
# | LMMK | what `LMMK(max_kernels=n)` keeps, which may be fewer than n |
# | λ alone | the point that keeps the most within n, on a path of 41 points |
# | mutual information | the n that tell most about the class, each judged alone |
# | random forest | the n most important in a forest of 300 trees |
#
# The fifth line, [LMMK+SVM](beyond_svm.ipynb), is `LMMKSVM(max_kernels=n)` with its own weights.

# %% tags=["remove-input"]
_ = beyond_path.plot_accuracy(results)

# %% [markdown]
# "LMMK's lead" is its paired difference from that row, averaged over n, with its [95%
# interval](../book/verdicts.md).

# %% tags=["remove-input"]
beyond_path.accuracy_tables(results)

# %% [markdown]
# ## Method
#
# - **Time series** have the splits and kernels of [Table 4](lmmk_mts.ipynb). The two rankings need
#   numbers, so each channel gives nine: its means over six stretches of time, its standard
#   deviation, its minimum and its maximum. A channel's score is the sum of theirs.
# - **Digits** is scikit-learn's table of 8 × 8 images, with one kernel for each pixel. The rankings
#   work on the pixels themselves, as they were designed to.
# - **No selector is tuned.** LMMK has its defaults, and the rankings have scikit-learn's, but for
#   the number of trees. We chose how `max_kernels` drops kernels by cross-validation inside the
#   training halves of the first UTKinect run and the first AUSLAN run. The other runs test on some
#   of those samples.
#
# ## Limits
#
# - Both rankings are made once. Ranking again after each removal, or a forward search, costs more
#   and can avoid kernels that repeat each other; neither was tried.
# - On time series LMMK sees the alignment kernels that the classifier uses, while the rankings see
#   summaries. Digits has no such difference.
# - Dropping the lightest kernels is greedy. It does not find the best n of all, least of all for an
#   n of one or two.
# - Only the path of one round is timed. In later rounds each λ has neighbours of its own.
# - Timings are the best of up to five tries, on the first run's training part.
#
# ## Rerun
#
# ```shell
# papermill notebooks/beyond_path.ipynb out.ipynb -p rerun all
# ```
#
# Add `-p datasets utkinect` or `-p repeats 1` for a shorter run.

# %% tags=["remove-input"]
provenance_note(results)
