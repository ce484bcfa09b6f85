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
#
# **Our answer.** With a few of the channels, LMMK+SVM is about as accurate as an SVM on all of
# them. It is clearly more accurate than LMMK's own vote on AUSLAN. On UTKinect its mean is higher
# too, but that set is too small to decide, and it narrowly misses our target there.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.experiments.beyond_svm import SUBJECTS
from reproduce.report import beyond_svm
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
    "beyond_svm", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
targets_table(beyond_svm.claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind every table and figure of this page. It reads the committed records, and
# with `rerun="all"` it computes them again.
#
# ## One run, step by step
#
# A cell of the tables below is a mean over several random splits. Here is the first.

# %% tags=["remove-input"]
worked = worked_cell(
    "beyond_svm", "utkinect", "LMMK+SVM", bundled="digits", example=example, scale=scale
)
worked

# %% [markdown]
# Load the series, and draw a half of them for training.

# %%
from reproduce import LMMKSVM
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
# Let LMMK keep at most 20 channels, train an SVM on their weighted sum, and score it on the other
# half.

# %%
model = LMMKSVM(max_kernels=20, random_state=0, multi_class="auto")
model.fit(Ks_train, data.y[train])
accuracy = 100 * model.score(Ks_test, data.y[test])
worked.beside_record(accuracy=accuracy, n_selected=(model.weights_ > 0).sum())

# %% [markdown]
# On [your own files](../book/your_files.md), `select` and `fit` take `--method LMMK+SVM`.
#
# ## On the splits of Table 4
#
# The splits and kernels are those of [Table 4](lmmk_mts.ipynb), and the rows for LMMK and SVM-ave
# are that page's committed records. Accuracy is the mean ± standard deviation over the runs. The
# last column is LMMK+SVM's accuracy minus that row's on the same splits, with its
# [95% interval](../book/verdicts.md).

# %% tags=["hide-input"]
beyond_svm.comparison(results)

# %% [markdown]
# ## With subjects held out
#
# Random halves put recordings of one person on both sides. Here each run trains on a random five of
# UTKinect's ten people and tests on the other five. Every method is tuned on folds that each hold
# out one training subject.

# %% tags=["hide-input"]
beyond_svm.comparison(results, SUBJECTS)

# %% [markdown]
# ## Every run
#
# Up and to the left is better.

# %% tags=["hide-input"]
show_figure(
    beyond_svm.plot_runs(results),
    "Every run's accuracy against the kernels that it kept, with a panel for each set and kind "
    "of split. LMMK+SVM lies about as high as SVM-ave, and further to the left.",
)

# %% [markdown]
# ## Method
#
# 1. **Select.** One round of LMMK's program with k = 3, μ = 0.5 and λ a thousandth of its largest
#    useful value. If more kernels keep a weight than the limit allows, the lightest are
#    [dropped](../book/lmmk.md#a-limit-on-the-kernels).
# 2. **Classify.** SVMs on the weighted sum of the kernels. Three-fold cross-validation on the
#    training half chooses their C, and whether they set one class against another or against the
#    rest.
# 3. **Runs.** There are 10 on UTKinect and 3 on AUSLAN; the `paper` scale has 10 on both.
#
# The settings of the first step are the defaults of `LMMKSVM`. We chose them by cross-validation
# inside the training halves of the first UTKinect run and the first AUSLAN run. The other runs test
# on some of those samples.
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

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "utkinect", "repeats": 2})
