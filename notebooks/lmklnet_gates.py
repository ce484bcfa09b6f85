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
# kernel is about as accurate, under either reading of the paper's network. The gate gains most on
# covtype, in a single run. Each set does get its own pattern of weights, but the samples of one set
# get much the same weights. We test the other choices on small training sets, where most of the
# differences are too uncertain to decide.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmklnet_gates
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
estimators = ""  # your own classifiers, as comma-separated module:Class
params = ""  # values at which to fix the epochs, lr, gate or the kernels' width
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is quick

# %% tags=["verdicts"]
results = run_study(
    "lmklnet_gates", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
claims_table(lmklnet_gates.claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind the tables of this page. It reads the committed records, and with
# `rerun="all"` it computes the book-scale runs again. Differences are in points of accuracy, with a
# 95% interval; the [rules for verdicts](../book/verdicts.md) explain both. On each set, a claim is
# judged on the largest runs that its networks share. For the gate, those may be the committed runs
# of [Table 1](lmklnet_binary.ipynb) and [Table 2](lmklnet_multiclass.ipynb).
#
# ## One run, step by step
#
# Here is one run of the narrow network, which is the quickest that has the paper's gate.

# %% tags=["remove-input"]
worked = worked_cell(
    "lmklnet_gates", "adult-8", "LMKL-Net (width 64)", bundled="breast_cancer", example=example,
    scale=scale,
)  # fmt: skip
worked

# %% [markdown]
# Load the set, and draw at most 1,000 training and 2,000 test samples.

# %%
from reproduce import LMKLNet
from reproduce.benchmarks import load_protocol
from reproduce.kernels import RBFBank

protocol = load_protocol(worked.dataset, kernels="rbf", n_train=1000, n_test=2000)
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
# Train the network, and ask its gate for each test sample's kernel weights. Here is their mean,
# from the narrowest kernel to the widest.

# %%
model = LMKLNet(hidden=64, epochs=50, device=device, random_state=0).fit(Ks_train, data.y[train])
model.kernel_weights(Ks_test).mean(axis=0).round(3)

# %% [markdown]
# Score it on the test samples. Rounding differs between processors and
# grows during training, so the result may differ a little from the record.

# %%
worked.beside_record(accuracy=100 * model.score(Ks_test, data.y[test]), tolerance=1.0)

# %% [markdown]
# ## Does the gate help?
#
# Without its gate, the network is a perceptron on the average kernel. Both start from the same
# perceptron and see the same batches. The paper's text allows [a second reading of its
# Fig. 2](../book/lmklnet.md#two-readings-of-fig-2), called the hidden gate below. We test it too,
# to see whether the verdict hangs on our reading.

# %% tags=["hide-input"]
lmklnet_gates.gate_table(results)

# %% [markdown]
# ## LMKL-Net's Fig. 4, with its spread
#
# A sample's weight for a kernel is its gate summed over the training samples, as in §4.1.

# %% tags=["hide-input"]
show_figure(
    lmklnet_gates.plot_gates(results),
    "The gate's mean weight for each of the ten kernels, with a panel for each set. The two "
    "classes of a set get nearly the same weights.",
)

# %% [markdown]
# The weights "vary little" if their standard deviation is at most a quarter of their mean, and
# partly so up to a half. A set has "its own pattern" if two sets differ twice as much as two seeds
# on one set do, and partly so if they differ more at all.

# %% tags=["hide-input"]
lmklnet_gates.weights_table(results)

# %% [markdown]
# ## Variants, and what our additions are worth
#
# Each variant changes one thing, and the [method page](../book/lmklnet.md#variants) describes them.
# At book scale they train for 50 epochs.
#
# - The **width** is that of all hidden layers, and the paper's is 256. A wider network gains
#   nothing if it leads by at most a point.
# - The **constant gate** comes with §3.2's non-negative linear head. **Group sparsity** is 0.5.
# - The **rescaling** and the **decay** of the learning rate are [our
#   additions](../book/lmklnet.md#where-we-depart-from-the-paper). The **literal** network has
#   neither.

# %% tags=["remove-input"]
lmklnet_gates.ablation_note(results)

# %% tags=["hide-input"]
lmklnet_gates.variants_table(results)

# %% [markdown]
# ## Activations, depth, loss and decay
#
# The paper rejects other activations, further layers, other losses and weight decay, but names none
# of those that it tried. So the rivals are ours, and all keep the paper's learning rate. They are
# compared with a run of their own, the "default choices". Four sets are planned, and the table has
# those with records. With so few training samples the intervals are wide.
#
# ReLU and cross-entropy must beat each of their rivals. The claim about a small weight decay is
# judged on our smallest value, and that about a large one on our largest. A network converges
# faster if it needs fewer epochs to classify nine in ten of its training samples correctly.

# %% tags=["hide-input"]
lmklnet_gates.choices_table(results)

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
