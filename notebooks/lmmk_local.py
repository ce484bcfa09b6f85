# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK's §1: classes with sub-clusters
#
# The paper argues that some classes consist of sub-clusters, as in an XOR pattern. Methods that
# condense each whole class should then fail, while LMMK, which only separates neighbours, should
# not.
#
# **Our answer.** This holds, and it is where LMMK wins. Among columns of noise it finds the two
# that act together and stays nearly perfect, while the baselines that end in an SVM or a projection
# do no better than a guess. With no noise, plain kNN is as good.

# %% tags=["remove-cell"]
import pandas as pd
import seaborn as sns

from reproduce.datasets import load
from reproduce.experiments import run_study
from reproduce.experiments.lmmk_local import BASELINE_ROWS, JOINT, n_noise
from reproduce.report.differences import gaps
from reproduce.report.evidence import shown, where
from reproduce.report.figures import show_figure
from reproduce.report.overview import claims_table
from reproduce.report.render import spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import GREY, marked, use_style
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
    "lmmk_local", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
claims_table("lmmk_local")

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind every table of this page. It reads the committed records, and with
# `rerun="all"` it computes them again. Differences are in points of accuracy, with a
# [95% interval](../book/claims.md#paired-differences).
#
# ## The data
#
# Two columns hold four clusters, and opposite clusters share a class. Neither column says anything
# about the class by itself. All other columns are Gaussian noise.

# %% tags=["hide-input"]
xor = load("synthetic-xor")
samples = pd.DataFrame(xor.X[:300, :3], columns=["x", "y", "a noise column"])
samples["Class"] = [f"class {label}" for label in xor.y[:300]]
grid = sns.relplot(
    samples.melt(["x", "Class"]), x="x", y="value", col="variable", hue="Class", style="Class",
    height=3.2,
)  # fmt: skip
show_figure(
    grid,
    "The XOR data: four clusters in the first two columns, with opposite ones in one class. "
    "Against a column of noise the two classes overlap completely.",
)

# %% [markdown]
# ## One run, step by step
#
# Here is LMMK's first run among eight columns of noise.

# %% tags=["step"]
from reproduce import LMMKCV
from reproduce.benchmarks import load_protocol
from reproduce.kernels import FeatureKernels

dataset = "synthetic-xor"

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmmk_local", dataset, "LMMK", bundled=dataset, setting="noise=8", example=example
)
worked

# %% [markdown]
# Keep the first ten columns, and draw the training and test samples.

# %% tags=["step"]
protocol = load_protocol(dataset, n_columns=10)
data = protocol.samples()
train, test = protocol.split(seed=0)

# %% [markdown]
# Compute one kernel for each column, and fit LMMK. The first two weights are those of the pattern.

# %% tags=["step"]
kernels = FeatureKernels(scale=False)
Ks_train, Ks_test = kernels.fit_transform(data.X[train]), kernels.transform(data.X[test])
model = LMMKCV(random_state=0).fit(Ks_train, data.y[train])
model.weights_.round(2)

# %% [markdown]
# Score it on the test samples.

# %% tags=["step"]
accuracy, kept = 100 * model.score(Ks_test, data.y[test]), (model.weights_ > 0).sum()
print(f"{accuracy:.1f}% with {kept} columns")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, n_selected=kept)

# %% [markdown]
# ## Accuracy as the noise grows
#
# The grey band runs from the worst to the best of the paper's eight multi-class baselines. A guess
# is right half of the time.

# %% tags=["hide-input"]
frame = shown(results)
frame = frame.assign(noise=frame["setting"].map(n_noise)).sort_values("noise", kind="stable")
grid = sns.relplot(
    **marked(where(frame, method=["LMMK", "LMMK+SVM", *JOINT])), style="Method", x="noise",
    y="accuracy", kind="line", errorbar=None, height=3.6,
    dashes=False, markeredgewidth=0, markersize=7,
)  # fmt: skip
means = where(frame, method=BASELINE_ROWS).pivot_table("accuracy", "noise", "method")
grid.ax.fill_between(means.index, means.min(axis=1), means.max(axis=1), color=GREY, alpha=0.3)
show_figure(
    grid.set(xlabel="noise columns", ylabel="mean accuracy (%)", xticks=means.index),
    "Accuracy on XOR against the number of noise columns, with a line for LMMK, LMMK+SVM, an RBF "
    "SVM and a random forest, and a band for the MKL baselines.",
)

# %% tags=["hide-input"]
accuracies = frame.pivot_table("accuracy", "Method", "noise", aggfunc=spread, sort=False)
leads = gaps(frame, "LMMK", by="noise").iloc[:, [0, -1]].add_prefix("LMMK's lead at ")
note = "Mean ± standard deviation over the runs. Leads are in points, with their 95% intervals."
table(accuracies.add_suffix(" noise columns").join(leads), "Accuracy on XOR, %", note)

# %% [markdown]
# ## Why the others fail
#
# A weighted sum of one-column kernels is *additive*. An SVM or a discriminant projection on it can
# only add up one function of each column, and no such sum separates XOR. That holds with LMMK's own
# weights too, as the row LMMK+SVM shows. A vote of nearest neighbours is not additive, so it can.
#
# The baselines therefore fail partly because of their kernel, and not only because they are global.
# The RBF SVM and the random forest take all the columns together, and have no such limit. What
# harms them, and kNN on the average kernel, is the noise.
#
# ## Method
#
# 1. **Data.** The clusters lie at (±1, ±1) with a standard deviation of 0.4. Each of five runs
#    draws 300 training and 600 test samples from 6,000; the `paper` scale has ten runs.
# 2. **Kernels.** `FeatureKernels` gives one Gaussian kernel for each column.
# 3. **Tuning**, by five-fold cross-validation on the training samples. LMMK is `LMMKCV` with its
#    defaults, and the [baselines](../book/baselines.md) have their usual grids, but with C at most
#    100, since a larger one takes minutes here. It could lift an additive SVM a little, but not
#    past three of the four clusters. The RBF SVM tunes C and its width on standardised columns. The
#    forest has 100 trees, and tunes how many columns a split may choose from.
#
# ## What differs from the paper
#
# - The paper makes this argument in words, and runs no such experiment. The data are ours, and are
#   made to suit it.
# - The paper also offers local separation as the reason for its results on images. This page says
#   nothing about those, where LMMK [falls short](lmmk_caltech101.ipynb).
#
# ## Rerun

# %% tags=["remove-input"]
rerun_section(results, short={"methods": "LMMK,SVM-ave", "repeats": 1})
