# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK selects, an SVM classifies
#
# LMMK learns a sparse kernel, and then only lets the nearest neighbours vote on it. LMMK+SVM trains
# an SVM on that kernel instead. The aim is the accuracy of an SVM on all channels, from a few of
# them.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.experiments.beyond_svm import SUBJECTS
from reproduce.report import beyond_svm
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
    "beyond_svm",
    scale=scale,
    datasets=datasets,
    methods=methods,
    repeats=repeats,
    n_jobs=n_jobs,
    device=device,
    results_dir=results_dir,
    rerun=rerun,
)
targets_table(beyond_svm.claims(results))

# %% [markdown]
# ```python
# from reproduce import LMMKSVM
#
# model = make_pipeline(AlignmentKernels(), LMMKSVM(max_kernels=20)).fit(series, y)
# ```
#
# On [your own files](../book/your_files.md), `select` and `fit` take `--method LMMK+SVM`.
#
# ## On the splits of Table 4
#
# The splits and kernels are those of [Table 4](lmmk_mts.ipynb), and the rows for LMMK and SVM-ave
# are that page's committed records. Accuracy is the mean ± standard deviation over the runs. The
# lead is a paired difference with its [95% interval](../book/verdicts.md).

# %% tags=["remove-input"]
beyond_svm.comparison(results)

# %% [markdown]
# ## With subjects held out
#
# Random halves put recordings of one person on both sides. Here each run trains on a random five of
# UTKinect's ten people and tests on the other five. Every method is tuned on folds that each hold
# out one training subject.

# %% tags=["remove-input"]
beyond_svm.comparison(results, SUBJECTS)

# %% [markdown]
# ## Every run
#
# Up and to the left is better.

# %% tags=["remove-input"]
_ = beyond_svm.plot_runs(results)

# %% [markdown]
# ## Method
#
# 1. **Select.** One round of LMMK's program with k = 3, μ = 0.5 and λ a thousandth of its largest
#    useful value. If more kernels keep a weight than the limit allows, the lightest are
#    [dropped](../book/lmmk.md#a-limit-on-the-kernels).
# 2. **Classify.** One SVM for each pair of classes, on the weighted sum of the kernels. Its C is
#    chosen by cross-validation on the training half.
# 3. **Runs.** There are 10 on UTKinect and 3 on AUSLAN; the `paper` scale has 10 on both.
#
# These are the defaults of `LMMKSVM`. We chose them by cross-validation inside the training halves
# of the first UTKinect run and the first AUSLAN run. The other runs test on some of those samples.
#
# ## Limits
#
# - A UTKinect test half has 99 recordings, so each error moves a run's accuracy by about a point.
#   Read the intervals before the means.
# - LMMK+SVM differs from the LMMK rows in more than its classifier: those have up to three rounds,
#   and their k, μ and λ are tuned.
# - The weights are learnt for nearest neighbours, not for the SVM, and C is validated on samples
#   that helped to learn them. Neither step sees the test half.
# - AUSLAN has one signer, so there are no subjects to hold out.
# - The paper gives no split, so its figures come from other test samples than ours.
#
# ## Rerun
#
# ```shell
# papermill notebooks/beyond_svm.ipynb out.ipynb -p rerun all
# ```
#
# Add `-p datasets utkinect` for a shorter run.

# %% tags=["remove-input"]
provenance_note(results)
