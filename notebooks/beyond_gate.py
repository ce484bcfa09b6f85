# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A gate that finds corrupt views
#
# LMKL-Net's gate weighs the kernels anew for each sample, but the paper's kernels are ten widths of
# one distance, which leaves it [little to choose](lmklnet_gates.ipynb). Here the kernels are the
# six views of mfeat's handwritten digits, and a different view is corrupt in each sample. We test
# the paper's gate, and one of our own, `LMKLNet(gate="agreement")`.
#
# **Our answer.** The paper's gate does not find the corrupt view reliably, and a swapped one not at
# all. Our agreement gate finds it, which makes it a way to tell which view has failed. It is no way
# to be more accurate: it gains about a point at most, and a plain SVM on the average kernel has a
# higher mean in every setting.

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from reproduce.benchmarks.views import CORRUPTIONS
from reproduce.datasets.mfeat import VIEWS
from reproduce.experiments import run_study
from reproduce.report.differences import gaps
from reproduce.report.evidence import about, shown, where
from reproduce.report.figures import show_figure
from reproduce.report.overview import targets_table
from reproduce.report.render import spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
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
params = ""  # values at which to fix the epochs, lr, gate or the kernels' width
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is present

# %% tags=["verdicts"]
results = run_study(
    "beyond_gate", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
targets_table("beyond_gate")

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind this whole page. It reads the committed records, and with `rerun="all"` it
# computes them again. Leads are in points of accuracy. A gate beats its rivals if all four [95%
# intervals](../book/claims.md#how-verdicts-are-reached) lie above zero, and partly if all four
# means do. Both rivals are weaker than [a plain SVM](#does-it-help).
#
# ## One run, step by step
#
# Here is the agreement gate's first run, with one view of every sample swapped for another
# sample's.

# %% tags=["step"]
from reproduce import LMKLNet
from reproduce.benchmarks import load_protocol
from reproduce.kernels import ViewKernels

dataset = "mfeat"

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "beyond_gate", dataset, "LMKL-Net (agreement gate)", bundled="digits", setting="one swapped",
    example=example, scale=scale,
)  # fmt: skip
dataset = worked.dataset
worked

# %% [markdown]
# Split the samples in half, standardise them, and corrupt them. `struck` marks the corrupt views.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="views", n_train=None, corruption="one swapped")
y, (train, test) = protocol.samples().y, protocol.split(seed=0)
(X_train, _), (X_test, struck) = protocol.corrupted(seed=0)

# %% [markdown]
# Compute one kernel for each view, and train the network.

# %% tags=["step"]
kernels = ViewKernels(protocol.views, scale=False)
Ks_train, Ks_test = kernels.fit_transform(X_train), kernels.transform(X_test)
model = LMKLNet(gate="agreement", epochs=50, device="cpu", random_state=0).fit(Ks_train, y[train])

# %% [markdown]
# Score the network, and see what weight the gate gives to corrupt views and to sound ones.

# %% tags=["step"]
accuracy, weights = 100 * model.score(Ks_test, y[test]), model.kernel_weights(Ks_test)
corrupt, sound = weights[struck].mean(), weights[~struck].mean()
print(f"{accuracy:.1f}%, with a mean weight of {corrupt:.2f} if corrupt and {sound:.2f} if sound")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, tolerance=1)

# %% [markdown]
# ## The corruption
#
# Training and test samples are corrupted alike. The targets judge the two settings with one view.
#
# | Setting | In each sample |
# |---|---|
# | Clean | Nothing changes. |
# | One noisy | A random view becomes Gaussian noise, with its columns' means and variances. |
# | One swapped | A random view becomes that view of another sample in the same half. |
# | Three noisy | Three random views become noise. |
#
# ## Does the gate find the corrupt view?
#
# The AUC is the chance that a view weighs less in a test sample where it is corrupt than in one
# where it is sound; 0.5 is a guess. "Weight kept" is a corrupt view's mean weight over a sound
# one's.

# %% tags=["hide-input"]
frame = shown(results)
cells = (
    frame.dropna(subset="gate_auc")
    .groupby(["setting", "Method"])
    .agg({"gate_auc": spread, "gate_ratio": spread})
)
cells = cells.set_axis(["AUC", "Weight kept"], axis=1).rename_axis(["Setting", "Method"])
table(cells, "How well each gate marks the corrupt view", formats=".2f")

# %% [markdown]
# A gate that finds the corrupt view has each column's smallest number on the diagonal.

# %% tags=["hide-input"]
gates = {"The paper's gate": "LMKL-Net", "Our agreement gate": "LMKL-Net (agreement gate)"}
_, axes = plt.subplots(2, 2, figsize=(7, 5.8), sharex=True, sharey=True)
for row, setting in zip(axes, ("one noisy", "one swapped"), strict=True):
    for ax, (name, method) in zip(row, gates.items(), strict=True):
        runs = where(frame, method=method, setting=setting)["gate_by_view"]
        shares = pd.DataFrame(100 * np.mean(runs.tolist(), axis=0), [*VIEWS], [*VIEWS])
        sns.heatmap(shares, vmin=0, vmax=50, cmap="Blues", annot=True, fmt=".0f", cbar=False, ax=ax)
        ax.set(title=f"{name}: {setting}", xlabel="mean weight (%)", ylabel="the corrupt view")
        ax.label_outer()
show_figure(
    axes,
    "Mean weight of each view by which view is corrupt, as a grid for each gate and kind of "
    "corruption. Only the agreement gate has a pale diagonal under both.",
    stack=False,
)

# %% [markdown]
# The paper's gate scores each kernel's values alone, and the kernels meet only in its softmax.
# Noise can look unusual alone. A swapped view is a real digit, and only the other views show that
# it is the wrong one. The [agreement gate](../book/lmklnet.md#the-agreement-gate) therefore
# correlates each kernel's values with the other kernels', and learns how far to trust one that
# disagrees. No gate is told which views are corrupt: each learns from the class labels alone.
#
# ## Does it help?
#
# Accuracy is the mean ± standard deviation over the runs. One SVM is told which views are corrupt,
# in training and in testing, and leaves them out. No real method could know that, so the row only
# shows how little there is to gain.

# %% tags=["hide-input"]
accuracies = frame.pivot_table("accuracy", "Method", "setting", aggfunc=spread, sort=False)
table(accuracies[[*CORRUPTIONS]], "Accuracy in each setting, %", about(frame))

# %% [markdown]
# LMKL is far behind the plain SVM wherever a view is corrupt, so a lead over it says little.

# %% tags=["hide-input"]
rivals = ["LMKL-Net (no gate)", "LMKL", "SVM-ave"]
leads = {name: gaps(frame, method, by="setting").loc[rivals] for name, method in gates.items()}
table(pd.concat(leads, names=["Gate"])[[*CORRUPTIONS]], "Each gate's lead, in points of accuracy")

# %% [markdown]
# ## Method
#
# 1. **Splits.** Each run draws a stratified random half for training. Columns are standardised on
#    that half, and then corrupted. All methods share a run's split, corruption and kernels.
# 2. **Kernels.** `ViewKernels` gives one Gaussian kernel for each view.
# 3. **Training.** The networks have the paper's settings, but 50 epochs, in three runs; the `paper`
#    scale has 200 epochs and ten runs. The SVMs and LMKL choose C by cross-validation. At `book`
#    scale LMKL has one run in the two settings that are not judged.
# 4. **Design.** The agreement gate was designed by cross-validation inside the first run's training
#    half, on these same kinds of corruption. The other runs test on some of those samples.
#
# ## Limits
#
# - The corruption is synthetic, and the set is an easy one: five sound views of six leave little
#   accuracy to win back.
# - The agreement gate trusts the majority. With two views it cannot tell from their disagreement
#   which is wrong, and it will also discount a sound view that says what no other view does.
# - It weighs a sample's own views. A corrupt view of a *training* sample still enters the columns.
# - One swap in ten brings a digit of the same class, which is hard to notice and does little harm.
# - [Our LMKL](../book/baselines.md) gates on principal components of the average kernel, not on the
#   raw features as the original does.
#
# ## Rerun

# %% tags=["remove-input"]
rerun_section(results, short={"methods": "SVM-ave,LMKL-Net (agreement gate)", "repeats": 1})
