# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Kernels from pretrained networks
#
# §4.2 of the LMMK paper suggests taking kernels from the layers of a deep network, and never tries
# it. Here nine layers of DINOv2 and ResNet-50 join the classic descriptors, and LMMK chooses among
# them all. **Pretraining may have seen these images**, so the figures below are no like-for-like
# comparison with the paper's: see [Limits](#limits).
#
# **Our answer.** With these kernels LMMK passes the paper's accuracy on our copies of all three
# sets. But the credit goes to the networks. No learnt weighting is clearly more accurate than the
# best single kernel, and on VOC an SVM does better with that kernel alone.

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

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
params = ""  # values at which to fix k, mu, lambda or the kernels' width
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is present

# %% tags=["verdicts"]
results = run_study(
    "beyond_pretrained", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
targets_table("beyond_pretrained")

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind this whole page. It reads the committed records, and with `rerun="all"` it
# computes them again. A target is met if LMMK itself reaches it, and partly met if it takes an SVM
# on LMMK's kernel.
#
# ## One run, step by step
#
# Here is the first run of LMMK+SVM. It needs the `deep` and `images` extras.

# %% tags=["step"]
import numpy as np

from reproduce import LMMKSVM
from reproduce.benchmarks import load_protocol
from reproduce.kernels import ViewKernels

dataset = "flowers17"

# %% tags=["step", "remove-input"]
# On the bundled digits the two networks are tiny and untrained, so that nothing is downloaded.
worked = worked_cell(
    "beyond_pretrained", dataset, "LMMK+SVM", bundled="digits", slow=True, example=example,
    scale=scale,
)  # fmt: skip
dataset = worked.dataset
worked

# %% [markdown]
# Load the images and split them.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="pretrained")
y, (train, test) = protocol.samples().y, protocol.split(seed=0)

# %% [markdown]
# Each layer and each classic descriptor gives a matrix of distances between the images. Turn each
# matrix into a Gaussian kernel.

# %% tags=["step"]
matrices = protocol.distances()
distances = np.stack(list(matrices.values()), axis=2, dtype=np.float32)
kernels = ViewKernels("precomputed")
Ks_train = kernels.fit_transform(distances[np.ix_(train, train)])
Ks_test = kernels.transform(distances[np.ix_(test, train)])

# %% [markdown]
# Let LMMK weigh the kernels, train an SVM on their weighted sum, and score it.

# %% tags=["step"]
model = LMMKSVM(multi_class="auto", random_state=0).fit(Ks_train, y[train])
accuracy = 100 * model.score(Ks_test, y[test])
kept = [name for name, weight in zip(matrices, model.weights_, strict=True) if weight > 0]
print(f"{accuracy:.1f}% with {', '.join(kept)}")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, n_selected=len(kept))

# %% [markdown]
# ## Accuracy
#
# Accuracy is the mean ± standard deviation over the runs. On each set the first three rows end in
# kNN, and the next three in an SVM. For the classic descriptors alone, on the same splits, see
# [Caltech-101](lmmk_caltech101.ipynb), [Flowers17](lmmk_flowers17.ipynb) and [VOC](lmmk_voc.ipynb).

# %% tags=["hide-input"]
frame = shown(results)
cells = frame.sort_values("Set", kind="stable").groupby(["Set", "Method"], sort=False)
scores = cells.agg({"accuracy": spread, "balanced_accuracy": spread, "n_selected": "mean"})
scores.columns = ["Accuracy, %", "Mean of classes, %", "Kernels kept"]
table(scores, "Accuracy with pretrained kernels", about(frame))

# %% [markdown]
# ## What learning the weights is worth
#
# The features may do the work whatever combines them. So each of our methods is set against the
# plain average and the best single kernel, under the same classifier. Leads have a [95%
# interval](../book/claims.md#how-verdicts-are-reached), which on VOC's one split is taken over the
# test images.

# %% tags=["hide-input"]
leads = {
    "LMMK": gaps(frame, "LMMK").loc[["kNN-ave", "kNN (best single kernel)"]],
    "LMMK+SVM": gaps(frame, "LMMK+SVM").loc[["SVM-ave", "SVM (best single kernel)"]],
}
table(pd.concat(leads, names=["Method"]), "Lead of the learnt weights, in points of accuracy")

# %% [markdown]
# ## Which kernels LMMK keeps
#
# The first panel has each kernel's leave-one-out accuracy on the training images, with one
# neighbour, and the second its share of LMMK's weight. Both are means over the runs, and a cell is
# blank where a set has no such kernel. The best single kernel is always DINOv2's last class token.
# The classic descriptors get almost no weight.

# %% tags=["hide-input"]
alone = where(frame, method="kNN (best single kernel)").explode(["kernels", "alone"])
weights = where(frame, method="LMMK").explode(["kernels", "weights"]).astype({"weights": float})
weights["share"] = 100 * weights["weights"] / weights.groupby(level=0)["weights"].transform("sum")
panels = {
    "Accuracy alone (%)": alone.pivot_table("alone", "kernels", "Set", sort=False),
    "Share of LMMK's weight (%)": weights.pivot_table("share", "kernels", "Set", sort=False),
}
_, axes = plt.subplots(1, 2, figsize=(7, 5.6), sharey=True)
for ax, (title, means) in zip(axes, panels.items(), strict=True):
    means = means.astype(float).rename(columns=lambda name: name.replace(" (", "\n("))
    sns.heatmap(means, vmin=0, vmax=100, cmap="Blues", annot=True, fmt=".0f", cbar=False, ax=ax)
    ax.set(title=title, xlabel="", ylabel="")
    ax.grid(False)
show_figure(
    axes,
    "Each kernel's accuracy alone beside its share of LMMK's weight, for each set. DINOv2's "
    "last layers are the most accurate, and get most of the weight.",
    stack=False,
)

# %% [markdown]
# ## Method
#
# 1. **Images.** Each is stretched, uncropped, to 168 × 168 pixels, and passes once through
#    `facebook/dinov2-small` and `microsoft/resnet-50`. Neither network is trained further.
# 2. **Layers.** DINOv2 gives its class token and its mean patch token after blocks 6, 9 and 12.
#    ResNet-50 gives the mean over positions after stages 2, 3 and 4. The layers were fixed in
#    advance.
# 3. **Kernels.** Features are scaled to unit length. Their Euclidean distances, like the classic
#    descriptors', become kernels by the paper's Eq. 11 with δ the mean squared training distance.
# 4. **Splits.** They are those of the replication: three runs on Caltech-101, with 30 training
#    images a class, and on Flowers17 (ten at `paper` scale), and VOC's one split.
# 5. **Tuning**, on training images alone. LMMK has μ = 0.5, and `LMMKCV` chooses k from 1, 3, 5 and
#    9 and λ/λ_max from 0, 0.01 and 0.1, in three folds. LMMK+SVM is `LMMKSVM` as above.
#    For the best single kernel, the three with the best leave-one-out accuracy are cross-validated
#    with the row's classifier. The [baselines'](../book/baselines.md) k and C are then tuned as
#    usual.
#
# ## On your own images
#
# Install the `deep` extra. The first call downloads the network from the Hugging Face hub; pass a
# folder in place of its name to use a copy of your own. Features are cached, so an interrupted call
# resumes.
#
# ```python
# from pathlib import Path
# from sklearn.pipeline import make_pipeline
# from reproduce import LMMKSVM
# from reproduce.descriptors import as_views, pretrained_features
# from reproduce.kernels import ViewKernels
#
# paths = sorted(Path("photos").glob("*/*.jpg"))  # a folder for each class
# labels = [path.parent.name for path in paths]
# X, views = as_views(pretrained_features(paths, "facebook/dinov2-small"))
#
# model = make_pipeline(ViewKernels(views), LMMKSVM()).fit(X[::2], labels[::2])
# print(model.score(X[1::2], labels[1::2]))
# print([layer for layer, weight in zip(views, model[-1].weights_) if weight > 0])
# ```
#
# ## Limits
#
# - **The test images may not be new to the networks.** ResNet-50 learnt from ImageNet's labels,
#   many of which name classes of these sets. DINOv2 learnt without labels, from a collection that
#   its authors assembled partly by retrieving images like those of benchmarks, Caltech-101,
#   Flowers-102 and VOC 2007 among them. We cannot check either for copies of the test images.
# - The paper's figures come from its own descriptors and the full sets. The note under the table of
#   accuracies says which copy of the data was used here.
# - Both networks are usually run at 224 pixels. The smaller size nearly halves the cost, and
#   probably loses some accuracy.
# - Three runs give wide intervals, and small leads are within them.
#
# ## Rerun
#
# This needs the `deep` and `images` extras. The first run describes every image, which takes far
# longer than the fits below; `-p device cuda` moves the networks to a GPU.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "flowers17", "repeats": 1})
