# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMKL-Net's Figs. 3 and 5: training curves
#
# The paper trains for 200 epochs, but its claim about speed counts only 50, on the ground that the
# curves have converged by then (§4.3). It also says that sharing the network's first layer saves
# time and costs no accuracy (§3.2).
#
# **Our answer.** On the two-class sets, 50 epochs are enough. On most multiclass sets the later
# ones add more than a point, and on aloi, the set of the claim about speed, several. Sharing saves
# time only in the second of two readings of the paper's Fig. 2, and our runs are too few to tell
# whether it costs accuracy.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.experiments.lmklnet_curves import BINARY_SETS, MULTICLASS_SETS
from reproduce.report import lmklnet_curves
from reproduce.report.figures import show_figure
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
from reproduce.report.tables import claims_table
from reproduce.report.worked import worked_cell

use_style()

# %% tags=["parameters", "hide-input"]
scale = "book"  # smoke, book or paper
datasets = ""  # comma-separated; empty for all
methods = ""  # comma-separated; empty for all
repeats = None  # None for the experiment's own numbers
n_jobs = 1  # worker processes; -1 for one on each core
device = "cpu"  # used by the networks alone
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
params = ""  # values at which to fix the epochs, lr, gate or the kernels' width
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is quick

# %% tags=["verdicts"]
results = run_study(
    "lmklnet_curves", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
claims_table(lmklnet_curves.claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind the tables of this page. It reads the committed records, and with
# `rerun="all"` it computes the book-scale runs again. A claim that the accuracy does not change
# holds if it changes by at most one point, and partly if by at most two. The other rules stand
# beside their tables, and in the [rules for verdicts](../book/verdicts.md).
#
# ## One run, step by step
#
# A curve is one training run, with the test samples scored after each epoch.

# %% tags=["remove-input"]
worked = worked_cell(
    "lmklnet_curves", "letter", "LMKL-Net", bundled="iris", example=example, scale=scale
)
worked

# %% [markdown]
# Load the set, and draw at most 600 samples for each part.

# %%
from reproduce import LMKLNet
from reproduce.benchmarks import load_protocol
from reproduce.kernels import RBFBank

protocol = load_protocol(worked.dataset, kernels="rbf", n_train=600, n_test=600)
data = protocol.samples()
train, test = protocol.split(seed=0)

# %% [markdown]
# Build the paper's ten RBF kernels, whose widths run from a tenth of the largest training distance
# up to all of it. The result is a stack, of samples by training samples by kernels.

# %%
bank = RBFBank(scale=False).fit(data.X[train])
Ks_train, Ks_test = bank.transform(data.X[train]), bank.transform(data.X[test])
Ks_train.shape

# %% [markdown]
# Train for the paper's 200 epochs, and read the test accuracy at epochs 10, 50 and 200.

# %%
model = LMKLNet(epochs=200, device=device, random_state=0)
model.fit(Ks_train, data.y[train], eval_set=(Ks_test, data.y[test]))
(100 * model.history_["eval_accuracy"][[9, 49, 199]]).round(1)

# %% [markdown]
# Score the finished network. Rounding differs between processors and
# grows during training, so the result may differ a little from the record.

# %%
worked.beside_record(accuracy=100 * model.score(Ks_test, data.y[test]), tolerance=1.5)

# %% [markdown]
# ## LMKL-Net's Fig. 3: two-class sets
#
# The orange curves are the paper's final network, its Fig. 2, whose gate and perceptron share their
# first layer. The blue ones are its Fig. 1, which has [separate
# layers](../book/lmklnet.md#the-network). Each set is drawn at the largest size N that has a curve.

# %% tags=["hide-input"]
show_figure(
    lmklnet_curves.plot_curves(results, BINARY_SETS),
    "Loss and accuracy over the epochs on the two-class sets, for training and test samples. The "
    "test loss rises again, while the test accuracy changes little.",
)

# %% [markdown]
# ## LMKL-Net's Fig. 5: multiclass sets

# %% tags=["hide-input"]
show_figure(
    lmklnet_curves.plot_curves(results, MULTICLASS_SETS),
    "Loss and accuracy over the epochs on the multiclass sets, for training and test samples. The "
    "test accuracy levels off well below the training accuracy.",
)

# %% [markdown]
# ## Do 50 epochs suffice?
#
# They do if the later epochs gain at most a point. Each set is judged on its largest runs. At the
# paper's size, the network without a gate stands in where the paper's own has no curve.

# %% tags=["hide-input"]
show_figure(
    lmklnet_curves.plot_full_size(results),
    "Test accuracy and loss at the paper's size, over 200 epochs, with a line for each set. At "
    "epoch 50, the accuracy on covtype and on aloi is still well below its last.",
)

# %% tags=["hide-input"]
lmklnet_curves.epochs_table(results)

# %% [markdown]
# Small training sets can mislead here: covtype gains far less from the later epochs with 600
# samples than with 20,000. Part of a gain may come from the falling learning rate, and not from the
# added epochs: on aloi, [a run planned for 50](lmklnet_timing.ipynb) ends within a point of this
# one. [Tuning their number](lmklnet_epochs.ipynb) helps some sets at 4,000 samples.
#
# ## Overfitting
#
# The test loss counts as rising if it ends more than a fifth above its least value.

# %% tags=["hide-input"]
lmklnet_curves.overfitting_table(results)

# %% [markdown]
# ## What sharing the first layer does
#
# The paper's text allows [two readings of Fig. 2](../book/lmklnet.md#two-readings-of-fig-2). In
# ours, sharing saves parameters but no matrix product. In the second, it saves three of the five
# large products. We judge the claim under both, and count an epoch as faster if its speed is a
# quarter higher. The times are those of the [speed page](lmklnet_speed.ipynb), unless the [timing
# page](lmklnet_timing.ipynb) has them from a GPU.

# %% tags=["hide-input"]
lmklnet_curves.sharing_tables(results)

# %% [markdown]
# ## What differs from the paper
#
# - At book scale the runs are small, as the captions say. An epoch is then three steps where the
#   paper's is 79, and small differences are noise.
# - Our learning rate decays over the 200 epochs. At epoch 50 it still has most of its first value.
# - Our copy of the paper has no figures, so we chose Fig. 5's three sets, and judge the curves by
#   what the text says of them.
# - The test set is scored after each epoch only to draw the curves. It chooses nothing.
#
# ## Rerun
#
# `-p repeats 3` adds seeds. For the paper's size add `-p scale paper`, and [use a
# GPU](../book/gpu.md).

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "letter", "methods": "LMKL-Net"})
