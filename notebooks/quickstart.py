# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Quickstart
#
# | To | Use |
# |---|---|
# | Predict classes | `MKLClassifier` |
# | Select columns | `LMMKSelector` |
# | Study the two papers | `LMMK` and `LMKLNet` |
#
# This page is computed afresh in every build, on data that scikit-learn bundles.

# %%
import numpy as np
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from reproduce import LMMKCV, LMKLNet, LMMKSelector, MKLClassifier
from reproduce.baselines import BASELINES
from reproduce.kernels import FeatureKernels, RBFBank
from reproduce.report.figures import show_figure
from reproduce.report.lmmk_figures import plot_weights
from reproduce.report.style import use_style

use_style()

# %% tags=["parameters"]
seed = 0
n_noise = 20  # columns of noise to add
scale = "book"  # "smoke" trains the network for fewer epochs

# %% [markdown]
# ## Predict
#
# We hide the wine data's 13 measurements among columns of pure noise.

# %%
wine, y = load_wine(return_X_y=True, as_frame=True)
rng = np.random.default_rng(seed)
X = wine.assign(**{f"noise {column}": rng.normal(size=len(y)) for column in range(n_noise)})
train, test = train_test_split(np.arange(len(y)), test_size=0.5, stratify=y, random_state=seed)

# %% [markdown]
# [`MKLClassifier`](../book/classifying.md) takes the table as it is, and needs no tuning.

# %%
classifier = MKLClassifier(random_state=seed).fit(X.iloc[train], y[train])
print(f"MKLClassifier: {classifier.score(X.iloc[test], y[test]):.1%} correct on the test rows")
classifier.predict_proba(X.iloc[test[:3]]).round(3)

# %% [markdown]
# ## Select
#
# [`LMMKSelector`](../book/selecting.md) chooses columns for any model, and copes with thousands.

# %%
selector = LMMKSelector(n_features=5).fit(X.iloc[train], y[train])
selector.get_feature_names_out()

# %% [markdown]
# ## LMMK, as in its paper
#
# The papers' methods are classifiers over a *kernel stack*, an array of shape
# `(n_samples, n_train, n_kernels)`. A builder in front of them makes the stack from your data.
# `FeatureKernels` makes one kernel for each column, and `LMMKCV` weighs them, tuning itself on the
# training rows. The comparison is kNN with all columns weighed equally.

# %%
lmmk = make_pipeline(FeatureKernels(), LMMKCV(random_state=seed))
equal = make_pipeline(FeatureKernels(), BASELINES["kNN-ave"](n_neighbors=3))
for name, model in (("LMMK", lmmk), ("kNN-ave", equal)):
    accuracy = model.fit(X.iloc[train], y[train]).score(X.iloc[test], y[test])
    kept = np.count_nonzero(model[-1].weights_)
    print(f"{name}: {accuracy:.1%} correct on the test rows, with {kept} of {X.shape[1]} columns")

# %% [markdown]
# A column that is not selected has a weight of exactly zero. Any weight on noise is drawn in red.

# %%
names = lmmk[0].get_feature_names_out()
bars = plot_weights(names, lmmk[-1].weights_, marked=~np.isin(names, wine.columns))
show_figure(bars, "LMMK's weight on each column that it selected, as bars, with noise in red.")

# %% [markdown]
# For time series, put `AlignmentKernels()` first and the weights select channels. For groups of
# columns or your own distances, use `ViewKernels`. See [how LMMK works](../book/lmmk.md).
#
# ## LMKL-Net, as in its paper
#
# `RBFBank` makes ten Gaussian kernels of different widths on all the columns together. It selects
# no columns, and here it gets the real ones alone.

# %%
network = LMKLNet(epochs=5 if scale == "smoke" else 200, random_state=seed)
model = make_pipeline(RBFBank(), network).fit(wine.iloc[train], y[train])
print(f"LMKL-Net: {model.score(wine.iloc[test], y[test]):.1%} correct on the test rows")

# %% [markdown]
# Each sample has its own weights on the ten kernels, from the narrowest to the widest:

# %%
network.kernel_weights(model[:-1].transform(wine.iloc[test[:3]])).round(3)

# %% [markdown]
# See [how LMKL-Net works](../book/lmklnet.md), or run either method
# [on a file of yours](../book/your_files.md) without writing code. To set a method of your own
# against the book's tables, see [`compare`](../book/extending.md).
