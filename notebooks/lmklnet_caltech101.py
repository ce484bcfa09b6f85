# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # §4.2: LMKL-Net on Caltech-101
#
# To show that it also works on small data, the paper trains LMKL-Net on 15 images of each
# Caltech-101 class, with ten kernels that Oxford's Visual Geometry Group (VGG) published. **Our ten
# kernels are different ones**: those of [LMMK's Table 1](lmmk_caltech101.ipynb).

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmklnet_caltech101
from reproduce.report.style import use_style
from reproduce.report.tables import claims_table, provenance_note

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
    "lmklnet_caltech101",
    scale=scale,
    datasets=datasets,
    methods=methods,
    repeats=repeats,
    n_jobs=n_jobs,
    device=device,
    results_dir=results_dir,
    rerun=rerun,
)
claims_table(lmklnet_caltech101.claims(results))

# %% [markdown]
# Differences are in points of accuracy, with a 95% interval; the [rules for
# verdicts](../book/verdicts.md) explain both. The verdict rests on the runs at `paper` scale, which
# have the paper's number of epochs, if there are any.
#
# ## Published and measured
#
# UNIFORM, a tuned SVM on the average kernel, shows what our kernels are worth. The last two rows
# are what was tried to raise the network's accuracy: leaving the gate out, and centring each kernel
# on the training mean.

# %% tags=["remove-input"]
lmklnet_caltech101.accuracy_table(results)

# %% tags=["remove-input"]
lmklnet_caltech101.conclusion(results)

# %% [markdown]
# ## Method
#
# 1. **Splits.** Each run draws 15 training and 15 test images from each of the 102 classes, the
#    background among them. UNIFORM has 10 runs and each network 3; the `paper` scale has 10 of all.
#    To limit cost, the committed runs at that scale are the first 3, without the centred kernels.
# 2. **Kernels.** Each [descriptor](image_descriptors.ipynb)'s distance D becomes exp(−D²/δ), where
#    δ is the mean of D² over the training images.
# 3. **Training.** LMKL-Net has the paper's hyper-parameters, and nothing is tuned. It trains for 50
#    epochs at `book` scale, and for the paper's 200 at `paper` scale. UNIFORM's C is chosen in
#    every run by five-fold cross-validation on the training images.
#
# ## What differs from the paper
#
# - The kernels, as said above. So a shortfall counts only if UNIFORM does well on them.
# - The paper compares itself with a figure on VGG's web page, and runs no baseline here.
# - The descriptors' vocabularies and prototypes come from the training images of Table 1's first
#   run, without labels. Every run here can test on some of those images.
# - The network has [our two additions](../book/lmklnet.md), the rescaled gate and the decaying
#   learning rate.
#
# ## Rerun
#
# ```shell
# papermill notebooks/lmklnet_caltech101.ipynb out.ipynb -p rerun all
# ```
#
# Add `-p repeats 1` for a shorter run, or `-p device cuda` to train on a GPU. The first run
# extracts the [descriptors](image_descriptors.ipynb), which are then kept in the cache folder.

# %% tags=["remove-input"]
provenance_note(results)
