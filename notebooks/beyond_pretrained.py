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

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import beyond_pretrained
from reproduce.report.style import use_style
from reproduce.report.tables import provenance_note, targets_table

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
    "beyond_pretrained",
    scale=scale,
    datasets=datasets,
    methods=methods,
    repeats=repeats,
    n_jobs=n_jobs,
    device=device,
    results_dir=results_dir,
    rerun=rerun,
)
targets_table(beyond_pretrained.claims(results))

# %% [markdown]
# A target is met if LMMK itself reaches it, and partly met if it takes an SVM on LMMK's kernel.
#
# ## Accuracy
#
# Accuracy is the mean ± standard deviation over the runs. The first three rows of a table end in
# kNN, and the last three in an SVM. For the classic descriptors alone, on the same splits, see
# [Caltech-101](lmmk_caltech101.ipynb), [Flowers17](lmmk_flowers17.ipynb) and [VOC](lmmk_voc.ipynb).

# %% tags=["remove-input"]
beyond_pretrained.accuracies(results)

# %% [markdown]
# ## What learning the weights is worth
#
# The features may do the work whatever combines them. So each of our methods is set against the
# plain average and the best single kernel, under the same classifier. Leads are in points, with a
# [95% interval](../book/verdicts.md); on VOC's one split it is taken over the test images.

# %% tags=["remove-input"]
beyond_pretrained.leads(results)

# %% [markdown]
# ## Which kernels LMMK keeps
#
# On the left is each kernel's leave-one-out accuracy with one neighbour. Both sides are means over
# the runs.

# %% tags=["remove-input"]
_ = beyond_pretrained.plot_kernels(results)

# %% tags=["remove-input"]
beyond_pretrained.classic_share(results)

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
#    9 and λ/λ_max from 0, 0.01 and 0.1, in three folds. LMMK+SVM is `LMMKSVM` with its defaults.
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
# - The paper's figures come from its own descriptors and the full sets. The note under each table
#   says which copy of the data was used here.
# - Both networks are usually run at 224 pixels. The smaller size nearly halves the cost, and
#   probably loses some accuracy.
# - Three runs give wide intervals, and small leads are within them.
#
# ## Rerun
#
# ```shell
# papermill notebooks/beyond_pretrained.ipynb out.ipynb -p rerun all
# ```
#
# This needs the `deep` and `images` extras. The first run describes every image, which takes most
# of the time; `-p device cuda` moves the networks to a GPU. Add `-p datasets flowers17` for a
# shorter run.

# %% tags=["remove-input"]
provenance_note(results)
