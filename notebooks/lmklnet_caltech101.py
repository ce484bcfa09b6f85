# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMKL-Net's §4.2: Caltech-101
#
# To show that it also works on small data, the paper trains LMKL-Net on 15 images of each
# Caltech-101 class, with ten kernels that Oxford's Visual Geometry Group (VGG) published. It claims
# to beat the best earlier result on those kernels.
#
# **Our answer.** We do not have those kernels, so we cannot test the lead on them. On the ten of
# [LMMK's Table 1](lmmk_caltech101.ipynb), LMKL-Net stays far below the published accuracy, while an
# SVM on their average comes close to it.

# %% tags=["remove-cell"]
import pandas as pd

from reproduce.experiments import run_study
from reproduce.report.differences import gap
from reproduce.report.evidence import about, shown, where
from reproduce.report.overview import claims_table
from reproduce.report.published import published
from reproduce.report.render import spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.worked import worked_cell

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
example = "auto"  # the set of the steps: real, or else the bundled digits

# %% tags=["verdicts"]
results = run_study(
    "lmklnet_caltech101", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
frame = shown(results)
ours = frame.pivot_table("accuracy", "Method", "scale", aggfunc=spread, sort=False)
ours = ours[["paper", "book"]].add_prefix("Ours at ").add_suffix(" scale")
paper = published("LMKL-Net", 0).set_index("method")["accuracy"].rename("Paper, on VGG's kernels")
both = pd.concat([paper, ours], axis=1).rename({"best earlier": "Best earlier result"})
table(both.rename_axis("Method"), "LMKL-Net's §4.2: accuracy on Caltech-101, %", about(frame))

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table("lmklnet_caltech101")

# %% [markdown]
# UNIFORM, a tuned SVM on the average kernel, shows what our kernels are worth. Two more networks
# are our attempts to raise the accuracy: one leaves out the gate that weighs the kernels for each
# image, and one centres each kernel on the training mean. Our figures are means ± standard
# deviations over the runs. The networks train for 50 epochs at `book` scale, and for the paper's
# 200 at `paper` scale, on which the [verdict](../book/claims.md#how-verdicts-are-reached) rests.
#
# The call under the table reads the committed records, and with `rerun="all"` it computes them
# again.
#
# ## One run, step by step
#
# A cell of the table is a mean over several random splits. Here is the first of LMKL-Net's
# runs at `book` scale.

# %% tags=["step"]
import numpy as np

from reproduce import LMKLNet
from reproduce.benchmarks import load_protocol
from reproduce.kernels import ViewKernels

dataset, n_per_class = "caltech101", 15

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmklnet_caltech101", dataset, "LMKL-Net",
    bundled="digits", example=example, scale=scale, slow=True,
)  # fmt: skip
if not worked.real:
    dataset, n_per_class = worked.dataset, 10
worked

# %% [markdown]
# Load the images, and draw the same number from each class for training. The paper counts
# Caltech-101's background images as a class.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="descriptors", n_per_class=n_per_class, background=True)
data = protocol.samples()
train, test = protocol.split(seed=0)

# %% [markdown]
# Each descriptor gives a distance D between every two images. Turn it into the kernel exp(−D²/δ),
# where δ is the mean of D² over the training images. The result is a stack, of images by training
# images by descriptors.

# %% tags=["step"]
distances = protocol.distances().values()
kernels = ViewKernels("precomputed")
Ks_train = kernels.fit_transform(np.dstack([D[np.ix_(train, train)] for D in distances]))
Ks_test = kernels.transform(np.dstack([D[np.ix_(test, train)] for D in distances]))
Ks_train.shape

# %% [markdown]
# Train the network with the paper's hyper-parameters, which are its defaults, but for 50 epochs.
# Then score it on the test images. Rounding differs between processors, so your result may differ a
# little from the record.

# %% tags=["step"]
model = LMKLNet(epochs=50, device="cpu", random_state=0).fit(Ks_train, data.y[train])
accuracy = 100 * model.score(Ks_test, data.y[test])
print(f"{accuracy:.1f}%")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, tolerance=2)

# %% [markdown]
# ## Paired differences
#
# The fair comparison is on the same kernels, and there every network is behind UNIFORM. They all
# fit their training images perfectly. Part of the gap is likely due to the gate, since the network
# does better without it. We have not found the cause of the rest.

# %% tags=["hide-input"]
rows = {}
for (size, name), runs in frame[frame["method"] != "UNIFORM"].groupby(["scale", "Method"]):
    rows[size, name] = {
        "Runs": len(runs),
        "On training images, %": spread(runs["train_accuracy"]),
        "Lead over UNIFORM": gap(runs, where(frame, method="UNIFORM", scale=size)),
    }
leads = pd.DataFrame(rows).T.rename_axis(["Scale", "Method"])
table(leads, "Each network against UNIFORM", "Leads are in points, with their 95% intervals.")

# %% [markdown]
# ## Method
#
# 1. **Splits.** Each run draws 15 training and 15 test images from each of the 102 classes, the
#    background among them. At `book` scale UNIFORM has 10 runs and each network 3. The `paper`
#    scale plans 10 of each. To limit cost, we ran only the first 3 of those, and none with centred
#    kernels.
# 2. **Kernels.** Each [descriptor](image_descriptors.ipynb)'s distance D becomes exp(−D²/δ), where
#    δ is the mean of D² over the training images.
# 3. **Training.** LMKL-Net has the paper's hyper-parameters, and nothing is tuned. UNIFORM's C, and
#    whether it sets one class against another or against the rest, are chosen in every run by
#    five-fold cross-validation on the training images.
#
# ## What differs from the paper
#
# - The kernels are ours and not VGG's. The shortfall counts against the network only because
#   UNIFORM comes near the best earlier result on them. On VGG's kernels the network may do better.
# - The paper compares itself with a figure on VGG's web page, and runs no baseline here.
# - The descriptors learn their vocabularies and prototypes from the training images of Table 1's
#   first run, without labels. Every run here can test on some of those images.
# - The network has [our two additions](../book/lmklnet.md), the rescaled gate and the decaying
#   learning rate.
#
# ## Rerun
#
# Rerunning needs the `images` [extra](../book/install.md). Add `-p device cuda` to train on a GPU.
# The first rerun also [extracts the descriptors](image_descriptors.ipynb#what-extraction-costs), on
# top of the times below. They are kept in the cache folder.

# %% tags=["remove-input"]
rerun_section(results, short={"repeats": 1})
