# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMKL-Net's Table 1: two-class sets
#
# LMKL-Net is claimed to have the best average accuracy over six two-class LIBSVM sets (§4.1 of the
# paper).
#
# **Our answer.** It is not the best method: on average it is a little behind most of the baselines,
# among them a tuned SVM on the average kernel. On phishing, at the paper's whole protocol, it is
# level with that SVM, and makes far more errors than published. Its runs on the other sets are
# smaller than the paper's.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmklnet_tables
from reproduce.report.paper_tables import paper_table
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
    "lmklnet_binary", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
paper_table(results)

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table(lmklnet_tables.claims(results))

# %% [markdown]
# The likely cause of the gap is that the SVM's C is tuned for each set, while the network has [no
# such control](lmklnet_epochs.ipynb).
#
# The call under the table stands behind this whole page. It reads the committed records, and with
# `rerun="all"` it computes the book-scale runs again. Differences are in points of accuracy, with a
# 95% interval; the [rules for verdicts](../book/verdicts.md) explain both.
#
# Our runs come in two sizes. At *book scale* they have up to 4,000 training samples, and at *the
# paper's size* up to 20,000. On each set, a claim is judged on the runs nearest to the paper's that
# its methods share. "Very close" means within a point. Lp-MKL counts as worse on a set where it is
# more than a point below the median of the other baselines.
#
# ## One run, step by step
#
# A cell of the table is a mean over several splits. Here is one run of the quickest network, which
# has no gate.

# %% tags=["remove-input"]
worked = worked_cell(
    "lmklnet_binary", "real-sim", "LMKL-Net (no gate)", bundled="breast_cancer", example=example,
    scale=scale,
)  # fmt: skip
worked

# %% [markdown]
# Load the set, and draw the training and the test samples.

# %%
from reproduce import LMKLNet
from reproduce.benchmarks import load_protocol
from reproduce.kernels import RBFBank

protocol = load_protocol(worked.dataset, kernels="rbf")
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
# Train the network, and score it on the test samples. Remove `gate="none"` to get the paper's own
# network, which takes minutes on this table's sets. Rounding differs between processors and
# grows during training, so the result may differ a little from the record.

# %%
model = LMKLNet(gate="none", epochs=50, device=device, random_state=0)
model.fit(Ks_train, data.y[train])
accuracy = 100 * model.score(Ks_test, data.y[test])
worked.beside_record(accuracy=accuracy, tolerance=0.5)

# %% [markdown]
# ## Set by set
#
# Only the paper's own data can confirm an accuracy. A shortfall counts only where our best baseline
# comes near the paper's best; otherwise our copy of the data, or its size, could be to blame.

# %% tags=["hide-input"]
lmklnet_tables.network_table(results)

# %% [markdown]
# The next tables have every method, the larger runs first. UNIFORM is an SVM on the average kernel.
# The networks with a word in brackets are [our variants](../book/lmklnet.md#variants), of which
# [the gate's page](lmklnet_gates.ipynb) has more.

# %% tags=["hide-input"]
lmklnet_tables.accuracy_tables(results)

# %% [markdown]
# ## Paired differences
#
# All methods get the same splits, so we compare them split by split. A negative lead means that
# LMKL-Net is behind.

# %% tags=["remove-input"]
lmklnet_tables.against_uniform(results)

# %% tags=["hide-input"]
lmklnet_tables.differences_table(results)

# %% [markdown]
# As in the paper, the network has neither weight decay nor early stopping, whereas the SVM's C is
# tuned. [A page of its own](lmklnet_epochs.ipynb) measures how much of the gap that explains.
#
# ## The data
#
# Read each accuracy against the majority class. Where test rows repeat training rows, part of every
# method's score is recall of what it has seen. The records also have each run's balanced accuracy.

# %% tags=["hide-input"]
lmklnet_tables.data_table(results)

# %% [markdown]
# ## What differs from the paper
#
# The [protocol](../book/lmklnet.md#protocol) gives the splits, kernels and sizes, and the method
# page lists [our changes to the network](../book/lmklnet.md#where-we-depart-from-the-paper).
#
# - A set marked rebuilt, subset or sibling is not the official file, and its accuracy cannot be
#   compared directly with the paper's.
# - The paper's samples were "balanced roughly". Ours keep each set's class proportions.
# - The [baselines](../book/baselines.md) are our implementations, tuned on the training part alone.
# - The paper ran UFO-MKL but does not print its accuracies.
#
# ## Rerun
#
# At the paper's size, one run of the network takes hours on a CPU, so [use a GPU](../book/gpu.md)
# if you can. To give a classifier of your own a row in the tables, pass `-p estimators
# my_module:MyClass`.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "real-sim", "repeats": 1})
