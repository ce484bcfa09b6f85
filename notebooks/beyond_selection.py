# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK as a feature selector
#
# Feature selection is in the title of LMMK's paper, but the paper compares it with no feature
# selector. Here [`LMMKSelector`](../book/selecting.md) meets six that are in common use, on six
# sets of gene expression with far more columns than samples, and on tables with planted columns.
#
# **Our answer.** LMMK is among the best, but it misses our target of a clear lead. On average it is
# second to mRMR at 20 genes, and narrowly first at 5, 10 and 50; six sets cannot tell such gaps
# from chance. It does worst on the two sets that have two classes, and its selections vary most
# from fold to fold. Its strength is columns that act only together, where ReliefF alone keeps up.

# %% tags=["remove-cell"]
from reproduce.report import beyond_selection as page
from reproduce.report.figures import show_figure
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
from reproduce.report.worked import worked_cell

use_style()

# %% tags=["parameters", "hide-input"]
scale = "book"  # smoke, book or paper
datasets = ""  # comma-separated; empty for all
methods = ""  # comma-separated; empty for all
repeats = None  # rounds of five folds; None for 3, or 10 at paper scale
n_jobs = 1  # worker processes; -1 for one on each core
device = "cpu"  # used by the networks alone
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
example = "auto"  # the worked run's set: real, bundled, or auto for real if it is there

# %% tags=["verdicts"]
from reproduce.experiments import run_study
from reproduce.report.tables import targets_table

results = run_study(
    "beyond_selection", scale=scale, datasets=datasets, methods=methods, repeats=repeats,
    n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
targets_table(page.claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call reads the committed records, or computes them again if `rerun` asks for it. The lead is
# in points of accuracy. Its 95% interval takes the six sets for a sample of such sets, so it is
# wide.
#
# ## One run, step by step

# %% tags=["remove-input"]
worked = worked_cell(
    "beyond_selection", "colon", "LMMK", bundled="synthetic XOR", example=example, scale=scale
)
worked

# %% [markdown]
# A run is one round of five stratified folds.

# %%
from reproduce import LMMKSelector
from reproduce.benchmarks.selection_protocol import classify, table
from reproduce.core.folds import stratified_folds

X, y = table(worked.dataset, worked.run.seed)
folds = stratified_folds(y, 5, worked.run.seed)
X.shape

# %% [markdown]
# In each fold the selector sees the training part alone. An SVM is then tuned and trained on the 20
# columns that it keeps, and predicts the held-out part.

# %%
n_correct = 0
for train, test in folds:
    selector = LMMKSelector(n_features=20).fit(X[train], y[train])
    kept = selector.transform(X)
    predicted = classify(kept[train], y[train], kept[test], worked.run.seed)
    n_correct += (predicted == y[test]).sum()
worked.beside_record(accuracy=100 * n_correct / len(y))

# %% [markdown]
# ## Twenty genes
#
# Each figure is the share of held-out samples classified correctly, over all rounds. On sets this
# small, one sample is worth between one and two points.

# %% tags=["hide-input"]
page.accuracy_table(results)

# %% [markdown]
# ## From 5 to 50 columns

# %% tags=["hide-input"]
show_figure(
    page.plot_accuracy(results),
    "Accuracy against the number of columns selected, for each method and set.",
    stack=False,
)

# %% [markdown]
# The next table averages LMMK's lead over the six real sets, with its 95% interval.

# %% tags=["hide-input"]
page.leads_table(results)

# %% [markdown]
# ## Where LMMK loses
#
# A negative figure is a loss. Each cell sets LMMK against the peer that did best in that very cell,
# which favours the peers: nobody knows beforehand which of the six that will be.

# %% tags=["hide-input"]
page.losses(results)

# %% [markdown]
# ## Columns that act together
#
# Each synthetic table has 200 rows and 100 columns, of which all but a few are noise.
#
# - **XOR.** The class is whether two columns agree in sign. Either one alone says nothing.
# - **Clusters.** Each class is four clusters at corners of a cube in five columns.
# - **Additive.** The class is the sign of the sum of ten columns. Nothing acts together here, and a
#   linear model is exactly right.
#
# "Found" is the mean number of planted columns among those selected. Asking for more columns than
# were planted forces noise on the SVM, which is why two of the curves above fall.

# %% tags=["hide-input"]
page.planted_table(results)

# %% [markdown]
# ## Stability
#
# Two folds of a round share three quarters of their training samples. The table gives the share of
# the selected genes that they have in common. A method that avoids redundant genes takes one of
# each group of similar ones, and which one is partly chance. So read a low figure as "these genes
# suffice", and not as "only these genes matter".

# %% tags=["hide-input"]
page.stability_table(results)

# %% [markdown]
# ## Time
#
# CPU time on one thread for the training part of one fold, without imports and compilation.

# %% tags=["hide-input"]
page.time_table(results)

# %% [markdown]
# ## Method
#
# There are three rounds of five stratified folds, the same for every method. A planted table is
# drawn anew for each round. The classifier is always an RBF SVM on the standardised columns that
# were selected. Four folds of the training part choose among three widths and three values of C.
#
# - **LMMK** is `LMMKSelector(n_features)`, with its defaults.
# - **F-test** takes the largest F statistics, from scikit-learn's `f_classif`.
# - **L1 SVM** takes the largest coefficients of the sparsest L1 linear SVM with enough columns.
# - **Random forest** takes the largest Gini importances in 500 trees.
# - **mRMR** (Peng, Long and Ding, 2005) adds columns one by one, by their mutual information with
#   the class less that with the columns already chosen. Columns are first cut to three levels.
# - **ReliefF** (Kononenko, 1994) takes the columns in which a sample differs most from its ten
#   nearest of each other class, and least from those of its own.
# - **HSIC Lasso** (Yamada and others, 2014) takes the first columns on the path of pyHSICLasso's
#   exact method.
#
# mRMR and ReliefF are our own NumPy code. The tests compare the first with scikit-learn's mutual
# information, and the second with skrebate on two classes.

# %% tags=["remove-input"]
page.shortfalls(results)

# %% [markdown]
# ## Limits
#
# - The six sets are small, old and of one kind. Five come already cut to three levels.
# - No selector is tuned here, LMMK included. Its defaults were chosen on other real data and on
#   planted tables like those here, which favours it on the synthetic sets. An early version had
#   been tried on the six real sets, but the defaults were not chosen on them.
# - Selection before the SVM's own folds makes those folds optimistic, for every method alike. The
#   held-out part plays no role in either step.
# - The times compare programs, not algorithms. pyHSICLasso loops over the columns in Python.
#
# ## Rerun
#
# pyHSICLasso is not a dependency of this project. Without `pip install pyHSICLasso seaborn`, a
# rerun does the other methods. `-p methods timing` only times them, which needs an idle machine.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "colon", "repeats": 1})
