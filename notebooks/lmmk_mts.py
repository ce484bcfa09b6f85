# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK's Table 4: selecting channels of time series
#
# With one kernel for each channel of a multivariate time series, LMMK is claimed to be more
# accurate than eight baselines while keeping few of the channels (§4.5 of the paper).
#
# **Our answer.** LMMK does keep few channels, and its accuracy comes near the published one. But it
# does not lead the baselines. On AUSLAN several of them are clearly more accurate. On UTKinect most
# have a higher mean too, but that set is too small to decide. [Changing one thing at a
# time](beyond_classifiers.ipynb) shows where the gap comes from.

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from reproduce.datasets.timeseries import JOINTS
from reproduce.experiments import run_study
from reproduce.report.differences import gaps
from reproduce.report.evidence import about, label, shown, where
from reproduce.report.figures import show_figure
from reproduce.report.overview import claims_table
from reproduce.report.paper_tables import paper_table
from reproduce.report.published import published
from reproduce.report.render import table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import BLUE, GREY, marked, use_style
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
    "lmmk_mts", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
paper_table(results)

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table("lmmk_mts")

# %% [markdown]
# The call under the table stands behind this whole page. It reads the committed records, and with
# `rerun="all"` it computes them again. The table's two LMMK rows are the [two readings of the
# impostors](../book/lmmk.md#which-impostors). Differences are in points of accuracy, with a 95%
# interval; the [rules for verdicts](../book/claims.md#how-verdicts-are-reached) explain both. You
# can [add a row for your own method](../book/extending.md#your-method-in-the-books-tables).
#
# ## One run, step by step
#
# A cell of Table 4 is a mean over several random splits. Here is the first of LMMK's runs.

# %% tags=["step"]
from reproduce import LMMKCV
from reproduce.benchmarks import load_protocol
from reproduce.kernels import AlignmentKernels

dataset = "utkinect"

# %% tags=["step", "remove-input"]
worked = worked_cell("lmmk_mts", dataset, "LMMK", bundled="digits", example=example, scale=scale)
dataset = worked.dataset
worked

# %% [markdown]
# Load the series, each an array of channels by time steps, and draw a half of them for training.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="alignment")
data = protocol.samples()
train, test = protocol.split(seed=0)

# %% [markdown]
# Compute one kernel for each channel. The result is a stack, of samples by training samples by
# channels.

# %% tags=["step"]
kernels = AlignmentKernels(length=protocol.length)
Ks_train = kernels.fit_transform([data.X[row] for row in train])
Ks_test = kernels.transform([data.X[row] for row in test])
Ks_train.shape

# %% [markdown]
# Fit LMMK, which tunes itself by cross-validation within the training half, and score it on the
# other half. A channel is kept if its weight is not zero.

# %% tags=["step"]
model = LMMKCV(random_state=0).fit(Ks_train, data.y[train])
accuracy, kept = 100 * model.score(Ks_test, data.y[test]), (model.weights_ > 0).sum()
print(f"{accuracy:.1f}% with {kept} channels")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, n_selected=kept)

# %% [markdown]
# ## Paired differences
#
# All methods get the same splits, so we compare them split by split. A negative lead means that
# LMMK is behind.

# %% tags=["hide-input"]
frame = shown(results)
leads = gaps(frame, "LMMK")
paper = published("LMMK", 4).pivot(index="method", columns="dataset", values="accuracy")
for name, title in frame.groupby("dataset")["Set"].first().items():
    theirs = (paper.loc["LMMK", name] - paper[name]).rename(label)
    leads.insert(leads.columns.get_loc(title) + 1, f"{title}, paper", theirs)
table(leads, "LMMK's lead in points of accuracy", about(frame), "+.1f")

# %% [markdown]
# ## Accuracy against kernels selected
#
# Each method has a row, with its accuracy in one panel and the kernels that it keeps in the next.
# Bars are standard deviations over the runs.

# %% tags=["hide-input"]
measures = {"accuracy": "accuracy (%)", "n_selected": "kernels kept"}
long = frame.rename(columns=measures).melt(["Set", "Method"], [*measures.values()])
grid = sns.catplot(
    **marked(long), x="value", y="Method", row="Set", col="variable", kind="point",
    errorbar="sd", sharex=False, linewidth=1, markersize=5, height=2.9,
)  # fmt: skip
show_figure(
    grid.set_axis_labels("", ""),
    "Accuracy and the number of kernels kept on each set, with a row for each method. LMMK keeps "
    "the fewest kernels, and is less accurate than every baseline but kNN-ave.",
)

# %% [markdown]
# ## Which joints UTKinect needs
#
# A disc's area is the share of LMMK's weight on that joint's three coordinates, averaged over the
# runs. The figure faces you, and the joints are named by the Kinect's standard order.

# %% tags=["hide-input"]
runs = where(frame, dataset="utkinect", method="LMMK")
weights = np.reshape(runs["weights"].tolist(), (len(runs), len(JOINTS), 3))
share = 100 * (weights.sum(axis=2) / weights.sum(axis=(1, 2))[:, None]).mean(axis=0)
arm = [(1.1, 2.7), (1.9, 1.7), (2.4, 0.6), (2.7, -0.2)]
leg = [(0.6, -0.6), (0.8, -2.0), (0.9, -3.4), (1.4, -4.0)]
limbs = [(side * x, y) for limb in (arm, leg) for side in (1, -1) for x, y in limb]
pose = np.array([(0, 0), (0, 1.3), (0, 3.0), (0, 4.1), *limbs])

_, (body, counts) = plt.subplots(1, 2, figsize=(7, 5), width_ratios=(3, 1))
for root, first in ((0, 0), (2, 4), (2, 8), (0, 12), (0, 16)):
    body.plot(*pose[[root, *range(first, first + 4)]].T, ".-", color=GREY, lw=1, zorder=1)
body.scatter(*pose.T, s=38 * share, color=BLUE, alpha=0.85, lw=0)
for name, (x, y), value in zip(JOINTS, pose, share, strict=True):
    if value >= 3:
        side, align = (-1, "right") if x < 0 else (1, "left")
        body.text(x + side * 0.6, y, f"{name} {value:.0f}%", ha=align, va="center")
body.set(xlim=(-6, 6), aspect="equal", title="Mean share of the weight")
body.axis("off")
selected = pd.DataFrame((weights > 0).sum(axis=0), JOINTS, list("xyz"))
sns.heatmap(selected, cmap="Blues", annot=True, cbar=False, ax=counts)
counts.set(title=f"Times selected, of {len(runs)}")
show_figure(
    body,
    "LMMK's weight on each joint of UTKinect's skeleton, drawn as discs on a stick figure, and a "
    "grid of how many runs keep each joint's x, y and z.",
)

# %% [markdown]
# ## Method
#
# 1. **Splits.** Each run draws a stratified random half for training and tests on the other half.
#    There are 10 runs on UTKinect and 3 on the other sets; the `paper` scale has 10 on all. Every
#    method gets the same splits and the same kernels.
# 2. **Series.** UTKinect's joints are taken relative to the hip, and the hip relative to its first
#    position. UTKinect and AUSLAN are resampled to 30 steps, and PEMS-SF is averaged by the hour.
# 3. **Kernels.** `AlignmentKernels` standardises each channel on the training half, and turns its
#    global alignment kernel k (σ² = the length) into exp(−D²/δ) with D² = −log k.
# 4. **Tuning.** `LMMKCV`, with its defaults, chooses k and μ and then λ by five-fold
#    cross-validation on the training half. The [baselines](../book/baselines.md) are tuned on that
#    half too. LMMK's grid follows the paper's advice. We chose it over coarser grids by nested
#    cross-validation inside the training half of UTKinect's first run. The other runs test on some
#    of those samples, so that choice may flatter them a little.
#
# ## What differs from the paper
#
# - The paper gives no split, no preprocessing, and no rule that turns the alignment kernel into a
#   distance. Those above are ours, and they move every row.
# - AUSLAN has 22 channels where the paper counts 128, so the counts kept cannot be compared.
# - The paper names no classifier for its six MKL baselines. Ours end in an SVM, or in kNN after a
#   discriminant projection, while LMMK votes on the combined kernel as it is. With this freedom
#   they may be stronger opponents than the paper's were.
# - Random halves put recordings of one person on both sides. The accuracies say nothing about
#   new people.
# - δ is the mean of D², not of D. The [errata](../book/errata.md) say why.
#
# ## Rerun

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "utkinect", "methods": "LMMK,kNN-ave", "repeats": 2})
