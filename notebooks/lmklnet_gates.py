# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMKL-Net's Fig. 4: what the gate learns, and whether it helps
#
# The gate gives each sample its own kernel weights, which is what makes LMKL-Net a localized
# method. The paper shows the gate's mean weights (§4.1), but never trains the network without it.
# It also says, without figures, that its width, activation, depth and loss are the best of those it
# tried.
#
# **Our answer.** On average we find no clear gain from the gate: the same network on the average
# kernel is about as accurate, under either reading of the paper's network. Each set does get its
# own pattern of weights, but the samples of one set get much the same weights, whatever their
# class. We test the other choices on small training sets, where many of the differences are too
# uncertain to decide.

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from reproduce.benchmarks.networks import ACTIVATIONS, CHOICES, DEFAULT, GATELESS, HIDDEN, NET
from reproduce.experiments import run_study
from reproduce.experiments.lmklnet_gates import FIGURE_SETS
from reproduce.kernels.rbf import PAPER_WIDTHS
from reproduce.report.differences import leads
from reproduce.report.evidence import committed, extent, nearest, shown, sizes, where
from reproduce.report.figures import show_figure
from reproduce.report.measures.lmklnet import by_class, epochs_to_fit, with_gates
from reproduce.report.overview import claims_table
from reproduce.report.render import spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import BLUE, GREY, RED, use_style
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
estimators = ""  # your own classifiers, as comma-separated module:Class
params = ""  # values at which to fix the epochs, lr, gate or the kernels' width
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is quick

# %% tags=["hide-input"]
frame = committed("lmklnet_binary", "lmklnet_multiclass", "lmklnet_gates")
gates = with_gates(where(frame, dataset=FIGURE_SETS)).groupby("Set")
figure, axes = plt.subplots(1, len(gates), figsize=(7.5, 3.2))
for ax, (title, runs) in zip(axes, gates, strict=True):
    means, spreads = by_class(runs, "gate_mean"), by_class(runs, "gate_std").mean(axis=0)
    for side, (name, colour, marker) in enumerate(
        [("negative", BLUE, "s"), ("positive", RED, "o")]
    ):
        x, y = np.add(PAPER_WIDTHS, 0.024 * (side - 0.5)), means[:, side]
        ax.plot(x, y.T, color=colour, lw=0.6, alpha=0.4)
        ax.errorbar(x, y.mean(axis=0), spreads[side], fmt=marker, ms=3, c=colour, label=name)
    ax.axhline(1 / len(PAPER_WIDTHS), color=GREY, lw=0.8, ls="--", label="equal weights")
    ax.set(title=f"{title}, N = {runs['n_train'].max():,}", xlabel="σ / largest distance")
axes[0].set_ylabel("Kernel weight")
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
figure4 = show_figure(
    figure,
    "LMKL-Net's Fig. 4: the gate's mean weight for each of the ten kernels, with a panel for each "
    "set. The two classes of a set get nearly the same weights.",
)

# %% tags=["verdicts"]
results = run_study(
    "lmklnet_gates", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
figure4

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table("lmklnet_gates")

# %% [markdown]
# The call at the top reads the records of this page's own runs, and with `rerun="all"` it computes
# them again. On each set, a claim is judged on the largest runs that its networks share, which for
# the gate may be those of [Table 1](lmklnet_binary.ipynb) and [Table 2](lmklnet_multiclass.ipynb).
# Differences are in points of accuracy, with a 95% interval; the
# [rules for verdicts](../book/claims.md#how-verdicts-are-reached) explain both.
#
# ## Reading Fig. 4
#
# A sample's weight for a kernel is its gate summed over the training samples, as in §4.1. Points
# are means over a class's test samples, and bars one standard deviation over those samples, both
# averaged over the runs. Thin lines are single runs, and the panels' axes differ.
#
# The weights "vary little" if their standard deviation is at most a quarter of their mean, and
# partly so up to a half. A set has "its own pattern" if two sets differ twice as much as two seeds
# on one set do, and partly so if they differ more at all.
#
# ## One run, step by step
#
# Here is one run of the narrow network, which is the quickest that has the paper's gate.

# %% tags=["step"]
from reproduce import LMKLNet
from reproduce.benchmarks import load_protocol
from reproduce.kernels import RBFBank

dataset, n_train = "adult-8", 1000

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmklnet_gates",
    dataset,
    "LMKL-Net (width 64)",
    bundled="breast_cancer",
    example=example,
    scale=scale,
)
if not worked.real:
    dataset, n_train = worked.dataset, 300
worked

# %% [markdown]
# Load the set, and draw the training and the test samples.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="rbf", n_train=n_train, n_test=2000)
data = protocol.samples()
train, test = protocol.split(seed=0)

# %% [markdown]
# Build the paper's ten RBF kernels, whose widths run from a tenth of the largest training distance
# up to all of it. The result is a stack, of samples by training samples by kernels.

# %% tags=["step"]
bank = RBFBank(scale=False).fit(data.X[train])
Ks_train, Ks_test = bank.transform(data.X[train]), bank.transform(data.X[test])
Ks_train.shape

# %% [markdown]
# Train the network, and ask its gate for each test sample's kernel weights. Here is their mean,
# from the narrowest kernel to the widest.

# %% tags=["step"]
model = LMKLNet(hidden=64, epochs=50, random_state=0).fit(Ks_train, data.y[train])
model.kernel_weights(Ks_test).mean(axis=0).round(3)

# %% [markdown]
# Score it on the test samples. Rounding differs between processors and grows during training, so
# the result may differ a little from the record.

# %% tags=["step"]
accuracy = 100 * model.score(Ks_test, data.y[test])
print(f"{accuracy:.1f}%")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, tolerance=1.0)

# %% [markdown]
# ## Does the gate help?
#
# Without its gate, the network is a perceptron on the average kernel. Both start from the same
# perceptron and see the same batches. The paper's text allows [a second reading of its
# Fig. 2](../book/lmklnet.md#two-readings-of-fig-2), called the hidden gate below. We test it too,
# to see whether the verdict hangs on our reading.

# %% tags=["hide-input"]
runs = nearest(frame, NET, GATELESS)
accuracies = runs.pivot_table("accuracy", "Set", "method", aggfunc=spread)
gains = [leads(frame, method, [GATELESS]) for method in (NET, HIDDEN)]
gate = pd.concat([sizes(runs), accuracies, *gains], axis=1)
gate.columns = [*sizes(runs), "With the gate, %", "Without, %", "Lead", "The hidden gate's lead"]
note = f"The last column has runs of its own, on {extent(nearest(frame, HIDDEN, GATELESS))}."
table(gate, "The gate's lead over the same network without one", note)

# %% [markdown]
# ## Variants, and what our additions are worth
#
# Each variant changes one thing, and the [method page](../book/lmklnet.md#variants) describes them.
# All train for 50 epochs on 1,000 samples.
#
# - The **width** is that of all hidden layers, and the paper's is 256. A wider network gains
#   nothing if it leads by at most a point.
# - The **constant gate** comes with §3.2's non-negative linear head. **Group sparsity** is 0.5.
# - The **rescaling** and the **decay** of the learning rate are [our
#   additions](../book/lmklnet.md#where-we-depart-from-the-paper). The **literal** network has
#   neither. Only the rescaling makes a large difference, and only on letter.


# %% tags=["hide-input"]
def against(usual, runs):
    rows = runs.pivot_table("accuracy", "Method", "Set", aggfunc=spread, sort=False)
    rows["LMKL-Net's mean lead"] = leads(runs, usual, rows.index.drop(usual)).loc["Average"]
    fitted = runs.pivot_table("train_accuracy", "Method", "Set")
    return rows.assign(**{"Lowest training accuracy": fitted.min(axis=1)})


own = where(shown(results), scale="book")
variants = own[~own["method"].isin(CHOICES)]
rows = against(NET, variants)
rows["Fewest columns used"] = variants.pivot_table("n_columns", "Method", "Set").min(axis=1)
note = "The last two columns have the lowest of the sets' means."
table(rows, "Test accuracy of each variant, %", note, {"Fewest columns used": ",.0f"})

# %% [markdown]
# ## Activations, depth, loss and decay
#
# The paper rejects other activations, further layers, other losses and weight decay, but names none
# of those that it tried. So the rivals are ours, and all keep the paper's learning rate. They are
# compared with a run of their own, the "default choices". With 1,000 training samples and
# three splits of each set, the intervals are wide.
#
# ReLU and cross-entropy must beat each of their rivals. The claim about a small weight decay is
# judged on our smallest value, and that about a large one on our largest.

# %% tags=["hide-input"]
table(against(DEFAULT, where(own, method=[*CHOICES])), "Test accuracy of each other choice, %")

# %% [markdown]
# A network converges faster if it needs fewer epochs to classify nine in ten of its training
# samples correctly. The default is ReLU.

# %% tags=["hide-input"]
runs = where(own, method=[DEFAULT, *ACTIVATIONS]).groupby(["Method", "Set"], sort=False)
needed = runs["train_accuracies"].agg(epochs_to_fit).unstack(sort=False)
table(needed, "Epochs to 90% training accuracy", formats=".0f", missing="not reached")

# %% [markdown]
# ## What differs from the paper
#
# - The paper draws means only. We add the spread over samples and over seeds.
# - It gives no figures and no training details for any variant. Ours keep the main network's
#   settings, so read a low training accuracy as a sign of too few steps.
# - It names no other width. Ours are a quarter of its own and four times it, on far fewer samples.
#
# ## Rerun
#
# For the paper's size add `-p scale paper`, and [use a GPU](../book/gpu.md). To give a classifier
# of your own a row among the variants, pass `-p estimators my_module:MyClass`.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "w7a", "repeats": 1})
