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
#
# **Our answer.** The whole path costs about as much as a few single fits, and each of its points is
# exact. As a way to choose n kernels, LMMK is about as good as ranking them by mutual information
# or by a random forest: ahead on one set, and slightly behind on two.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import beyond_path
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
    "beyond_path", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
targets_table(beyond_path.claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind every table and figure of this page. It reads the committed records, and
# with `rerun="all"` it computes them again.
#
# ## One run, step by step
#
# Here LMMK chooses five pixels of the digits, and an SVM classifies from those alone.

# %% tags=["remove-input"]
worked = worked_cell(
    "beyond_path", "digits", "LMMK", bundled="wine", setting="n=5", example=example, scale=scale
)
worked

# %% [markdown]
# Split the table, and compute one kernel for each column.

# %%
from reproduce import LMMK, LMMKSVM, lmmk_path
from reproduce.benchmarks import load_protocol
from reproduce.kernels import FeatureKernels

protocol = load_protocol(worked.dataset)
data = protocol.samples()
train, test = protocol.split(seed=0)
kernels = FeatureKernels(scale=False)
Ks_train, Ks_test = kernels.fit_transform(data.X[train]), kernels.transform(data.X[test])

# %% [markdown]
# The path solves LMMK at 20 values of λ. These are the numbers of kernels that they keep.

# %%
lmmk_path(Ks_train, data.y[train]).n_selected

# %% [markdown]
# Ask for five kernels instead, and train an SVM on their average. Given a single kernel, `LMMKSVM`
# is a plain SVM that tunes its C.

# %%
kept = LMMK(max_kernels=5).fit(Ks_train, data.y[train]).weights_ > 0
equal = kept / kept.sum()
svm = LMMKSVM(mu=1, random_state=0, multi_class="ovo").fit(Ks_train @ equal, data.y[train])
accuracy = 100 * svm.score(Ks_test @ equal, data.y[test])
worked.beside_record(accuracy=accuracy, n_selected=kept.sum())

# %% [markdown]
# ## The path
#
# Each line is one kernel, on the training part of the first run. The four that are heaviest at the
# largest λ are named, and the others are grey.

# %% tags=["hide-input"]
show_figure(
    beyond_path.plot_paths(results),
    "Each kernel's share of the weight as λ grows, and the number of kernels kept, for each "
    "set. A few named kernels take over as the others drop to zero.",
)

# %% [markdown]
# ## What it costs
#
# [The path](../book/lmmk.md#the-whole-path) starts most points between solved neighbours, and its
# points share their passes over the stack. Each must still be solved and proved optimal.
#
# A point of the default path is one round of LMMK, so the like-for-like unit is the mean cold fit
# of one round at the same values of λ. `LMMK().fit`, which a user would time, does up to three
# rounds. The targets above give the cost in both units.

# %% tags=["hide-input"]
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

# %% tags=["hide-input"]
show_figure(
    beyond_path.plot_accuracy(results),
    "Accuracy against the number of kernels allowed, with a panel for each set and a line for "
    "each way of choosing. All rise towards the accuracy of all kernels.",
)

# %% [markdown]
# "LMMK's lead" is its paired difference from that row, averaged over n, with its [95%
# interval](../book/verdicts.md).

# %% tags=["hide-input"]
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
# - Every row's SVMs set one class against another. The page compares
#   ways to choose kernels, and not classifiers.
# - Only the path of one round is timed. In later rounds each λ has neighbours of its own.
# - Timings are the best of up to five tries, on the first run's training part.
#
# ## Rerun

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "digits", "repeats": 1})
