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
# selector. Here [`LMMKSelector`](../book/selecting.md) meets six that are in common use: on six
# sets of gene expression, on three larger sets of other kinds, and on tables with planted columns.
# The last section times the command `select`.
#
# **Our answer.** LMMK is among the best, but it misses our target of a clear lead. At 20 genes it
# is second to mRMR on average, a place that turns on where mRMR cuts one set's values; six sets
# cannot tell such gaps from chance. It trails on word counts and on the sets of genes that have two
# classes, and its selections vary most from fold to fold. Its strength is a few columns that act
# only together, as on XOR and madelon, where ReliefF alone rivals it.

# %% tags=["remove-cell"]
from itertools import combinations

import numpy as np
import pandas as pd
import seaborn as sns

from reproduce.benchmarks.selection_protocol import COUNTS, PLANTED
from reproduce.datasets.wide import GENES, NAMES
from reproduce.experiments import run_study
from reproduce.experiments.beyond_selection import WIDER_CUT
from reproduce.report.differences import mean_difference
from reproduce.report.evidence import shown, where
from reproduce.report.figures import show_figure
from reproduce.report.overview import targets_table
from reproduce.report.render import table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import marked, use_style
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
example = "auto"  # the worked run's set: real, bundled, or auto for real if it is there

# %% tags=["verdicts"]
results = run_study(
    "beyond_selection", "select_speed", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
targets_table("beyond_selection")

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind this whole page. It reads the committed records, and with `rerun="all"` it
# computes them again. The lead is in points of accuracy. Its 95% interval takes the six sets of
# genes for a sample of such sets, so it is wide.
#
# ## One run, step by step
#
# A run is one round of five stratified folds. Here is the first of LMMK's.

# %% tags=["step"]
from reproduce import LMMKSelector
from reproduce.benchmarks import selection_protocol
from reproduce.core.folds import stratified_folds

dataset = "colon"
n_features = 20

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "beyond_selection", dataset, "LMMK", bundled="synthetic clusters", example=example, scale=scale
)
if not worked.real:
    dataset, n_features = worked.dataset, PLANTED[worked.dataset]
worked

# %% tags=["step"]
X, y = selection_protocol.table(dataset, seed=0)
X.shape

# %% [markdown]
# In each fold the selector sees the training part alone. An SVM is then tuned and trained on the
# columns that it keeps, and predicts the held-out part.

# %% tags=["step"]
n_correct = 0
for train, test in stratified_folds(y, 5, 0):
    kept = LMMKSelector(n_features).fit(X[train], y[train]).transform(X)
    predicted = selection_protocol.classify(kept[train], y[train], kept[test], seed=0)
    n_correct += (predicted == y[test]).sum()
accuracy = 100 * n_correct / len(y)
print(f"{accuracy:.1f}% with {n_features} columns")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy)

# %% [markdown]
# ## Twenty columns
#
# Each figure is the share of held-out samples classified correctly, over all rounds. The sets of
# genes are so small that one sample is worth between one and two points. Of the three larger sets,
# arcene holds mass spectra, BASEHOCK counts words, and madelon is synthetic, with 20 columns that
# matter only together.

# %% tags=["hide-input"]
frame = shown(results)
runs = where(frame, setting="").dropna(subset="accuracy")
means = where(runs, dataset=NAMES).pivot_table("accuracy", "Set", "Method", sort=False)
genes, larger = means.loc[[*GENES]], means.drop([*GENES])
rows = pd.concat([genes, genes.mean().to_frame("Mean of these six").T, larger]).rename_axis("Set")
table(rows, "Accuracy with 20 columns, %")

# %% [markdown]
# mRMR needs columns of a few levels. Five of the sets of genes come so, but we must cut GLIOMA's
# values ourselves, at some distance on either side of each column's mean. Half a standard deviation
# and a whole one are both usual. The rest of this page uses the first, which does better here.

# %% tags=["hide-input"]
peer = pd.DataFrame({"cut at 0.5 s.d.": genes["mRMR"], WIDER_CUT: genes["mRMR"]})
peer.loc["GLIOMA", WIDER_CUT] = where(frame, setting=WIDER_CUT)["accuracy"].mean()
cuts = {
    "On GLIOMA, %": peer.loc["GLIOMA"],
    "Mean of the six sets, %": peer.mean(),
    "LMMK's lead, points": peer.rsub(genes["LMMK"], axis=0).apply(mean_difference),
}
table(pd.DataFrame(cuts).rename_axis("mRMR"), "Where mRMR cuts GLIOMA's values, at 20 genes")

# %% [markdown]
# ## From 5 to 50 columns

# %% tags=["hide-input"]
curves = runs.explode(["counts", "accuracies", "columns"], ignore_index=True).infer_objects()
grid = sns.relplot(
    **marked(curves), style="Method", x="counts", y="accuracies", col="Set", col_wrap=3,
    kind="line", errorbar=None, dashes=False, linewidth=1, markeredgewidth=0, height=2.2,
    facet_kws={"sharey": False},
)  # fmt: skip
grid.set(xscale="log", xticks=COUNTS, xticklabels=COUNTS)
grid.axes[0].minorticks_off()
show_figure(
    grid.set_axis_labels("columns selected", "accuracy (%)"),
    "Accuracy against the number of columns selected, with a panel for each set and a line for "
    "each method. No method leads on every set.",
    stack=False,
)

# %% [markdown]
# The next table averages LMMK's lead over the six sets of genes, with its 95% interval.

# %% tags=["hide-input"]
on_genes = where(curves, dataset=GENES)
means = on_genes.pivot_table("accuracies", ["counts", "Set"], "Method", sort=False)
leads = means.drop(columns="LMMK").rsub(means["LMMK"], axis=0).groupby("counts")
leads = leads.agg(mean_difference).T.add_suffix(" genes").rename_axis("Lead over")
table(leads, "LMMK's lead in points of accuracy")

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
# The table counts the planted columns among the 5 that a method selects, or 10 on the additive
# table. Asking for more columns than were planted forces noise on the SVM, which is why the curves
# of XOR and the clusters fall.

# %% tags=["hide-input"]
found = {}
for name, n_planted in PLANTED.items():
    folds = where(curves, dataset=name, counts=max(5, n_planted)).explode("columns")
    hits = np.isin(folds["columns"].tolist(), range(n_planted)).sum(axis=1)
    found[f"{name}, of {n_planted}"] = folds.assign(hits=hits).groupby("Method")["hits"].mean()
table(pd.DataFrame(found).loc[[*genes]], "Planted columns found, as a mean over the folds")

# %% [markdown]
# ## Steadiness and speed
#
# Two folds of a round share three quarters of their training samples. The table gives the share of
# the selected genes that they have in common. A method that avoids redundant genes takes one of
# each group of similar ones, and which one is partly chance. So read a low figure as "these genes
# suffice", and not as "only these genes matter".


# %% tags=["hide-input"]
def overlap(folds):
    return np.mean([len({*a} & {*b}) / max(len(a), len(b)) for a, b in combinations(folds, 2)])


twenty = where(on_genes, counts=20).set_index("Method")["columns"]
qualities = {
    "Genes that two folds share, %": 100 * twenty.map(overlap).groupby("Method", sort=False).mean(),
    "Seconds": pd.DataFrame(frame["times"].dropna().tolist()).mean(),
}
table(
    pd.DataFrame(qualities).rename_axis("Method"),
    "Selecting 20 genes, as a mean over the six sets",
    "CPU time on one thread for the training part of one fold, without imports and compilation.",
    {"Seconds": ".2f"},
)

# %% [markdown]
# ## How long `select` takes
#
# The command does much more than one selection: it [tunes, scores and
# resamples](../book/selecting.md#what-select-reports). Each timed run is a new process on a CSV
# file, so start-up and reading are in its time. The tables are synthetic: three classes that depend
# on five columns, among columns of noise. Past `--max-rows`, training uses a subsample, and only
# reading and predicting still grow with the rows. [The manual](../book/selecting.md#long-jobs)
# gives the sizes.
#
# The peer is scikit-learn's forward selection for a kNN classifier, scored by five outer folds. It
# is spared the start-up and the reading, and it neither trains a baseline nor resamples.

# %% tags=["hide-input"]
timed = shown(results, "select_speed").rename(columns={"n_rows": "Rows", "n_columns": "Columns"})
timed.loc[timed["method"] == "forward selection", "peak_memory_mb"] = None  # not a fresh process
headings = {
    "seconds": "Seconds",
    "peak_memory_mb": "Peak MB",
    "accuracy": "Accuracy, %",
    "n_selected": "Kept",
    "n_informative_selected": "Informative kept, of 5",
}
costs = timed.groupby(["Rows", "Columns", "Method"])[[*headings]].mean().rename(columns=headings)
note = f"On {', '.join(timed['hardware'].unique())}."
table(costs.convert_dtypes(), "Time and memory of select", note)

# %% [markdown]
# ## Method
#
# There are three rounds of five stratified folds, the same for every method, and one round on the
# three larger sets; the `paper` scale has ten on all. Each round draws a planted table anew, and
# 500 of the rows of madelon and BASEHOCK. The classifier is always an RBF SVM on the standardised
# columns that were selected. Four folds of the training part choose among three widths and three
# values of C.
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
#   exact method. That path can end before 50 columns. The method holds a kernel matrix for every
#   column, so it is not run on the three larger sets.
#
# mRMR and ReliefF are our own NumPy code. The tests compare the first with scikit-learn's mutual
# information, and the second with skrebate on two classes.
#
# ## Limits
#
# - The sets of genes are small, old and of one kind.
# - No selector is tuned here, LMMK included. Its defaults were chosen on other real data and on
#   planted tables like those here, which favours it on the synthetic sets. An early version had
#   been tried on the six sets of genes, but the defaults were not chosen on them.
# - Selection before the SVM's own folds makes those folds optimistic, for every method alike. The
#   held-out part plays no role in either step.
# - The times compare programs, not algorithms. pyHSICLasso loops over the columns in Python.
# - `select` can take longer on a table of yours than on one of the same size here, above all if it
#   has many classes. Time series, images and precomputed kernels go through a whole kernel stack,
#   which is slower. The first run after installing also compiles the solver.
# - With 62 rows there is too little to find five columns among 2,000. That shape measures time
#   alone.
#
# ## Rerun
#
# Without `pip install pyHSICLasso`, a rerun does the other methods. The methods `timing`,
# `reproduce select` and `forward selection` are the timings, which need an idle machine.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "colon", "repeats": 1})
