# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMKL-Net's Table 2: multiclass sets
#
# LMKL-Net is claimed to beat OBSCURE, and an SVM on the average kernel, on average over eight
# multiclass LIBSVM sets (§4.2 of the paper).
#
# **Our answer.** We cannot confirm that lead: on average the three are within a point of each
# other. At the paper's protocol the network comes within a point of its published accuracy on aloi,
# where both rivals are ahead of it, and makes more errors than published on letter and shuttle. Of
# our five partial copies, it leads on covtype, sensorless and SVHN, and trails far on protein.

# %% tags=["remove-cell"]
from reproduce.benchmarks.networks import NET, NETWORKS
from reproduce.experiments import run_study
from reproduce.report.differences import leads
from reproduce.report.evidence import about, nearest, shown, sizes
from reproduce.report.measures.lmklnet import set_verdicts
from reproduce.report.overview import claims_table
from reproduce.report.paper_tables import paper_table
from reproduce.report.published import published
from reproduce.report.render import spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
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
    "lmklnet_multiclass", scale=scale, datasets=datasets, methods=methods, estimators=estimators,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
paper_table(results)

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table("lmklnet_multiclass")

# %% [markdown]
# The call under the table stands behind this whole page. It reads the committed records, and with
# `rerun="all"` it computes the book-scale runs again. UNIFORM is an SVM on the average kernel.
# Differences are in points of accuracy, with a 95% interval; the
# [rules for verdicts](../book/claims.md#how-verdicts-are-reached) explain both.
#
# Our runs come in two sizes. At *book scale* they have up to 4,000 training samples, and at *the
# paper's scale* up to 20,000. On each set, a claim is judged on the runs nearest to the paper's
# that its methods share.
#
# ## One run, step by step
#
# Here is a run on letter at book scale. To take only a minute, the network reads the kernel
# columns of 500 training samples, its [anchors](../book/lmklnet.md#variants). Leave that argument
# out for the paper's own network, which reads them all.

# %% tags=["step"]
from reproduce import LMKLNet
from reproduce.benchmarks import load_protocol
from reproduce.kernels import RBFBank

dataset, n_train = "letter", 4000

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmklnet_multiclass",
    dataset,
    "LMKL-Net (anchors)",
    bundled="digits",
    example=example,
    scale=scale,
)
if not worked.real:
    dataset, n_train = worked.dataset, 300
worked

# %% [markdown]
# Load the set, and draw the training and the test samples.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="rbf", n_train=n_train)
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
# Train the network, and score it on the test samples. Rounding differs between processors and
# grows during training, so the result may differ a little from the record.

# %% tags=["step"]
model = LMKLNet(anchors=500, epochs=50, random_state=0).fit(Ks_train, data.y[train])
accuracy = 100 * model.score(Ks_test, data.y[test])
print(f"{accuracy:.1f}%")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, tolerance=1.0)

# %% [markdown]
# ## Set by set
#
# Only the paper's own data can confirm an accuracy. A shortfall counts only at the paper's size,
# and only if our best baseline there comes near the paper's best. Read each accuracy against the
# majority class. Where test rows repeat training rows, part of every method's score is recall.

# %% tags=["hide-input"]
frame = shown(results)
runs = nearest(frame, NET)
facts = {
    "n_test": "Test samples",
    "majority_rate": "Majority class, %",
    "test_repeats": "Test rows seen in training, %",
}
sets = sizes(runs).join(runs.groupby("Set")[[*facts]].mean().rename(columns=facts))
sets["Verdict"] = set_verdicts(frame, published("LMKL-Net", 2))
note = "The paper averages 3 runs of 200 epochs, on up to 20,000 samples."
table(sets, "LMKL-Net's runs nearest to the paper's protocol", note, {"Test samples": ",.0f"})

# %% [markdown]
# ## Paired differences
#
# We compare two methods split by split, on the runs that they share, so a lead can differ from the
# gap between their cells in the paper's table. A negative lead means that LMKL-Net is behind.
# [Every set counts the same](../book/claims.md#an-average-over-sets) in the average.

# %% tags=["hide-input"]
rivals = [method for method in frame["method"].unique() if method not in NETWORKS]
table(leads(frame, NET, rivals), "LMKL-Net's lead over each rival, in points of accuracy")

# %% [markdown]
# As in the paper, the network has neither weight decay nor early stopping, whereas the SVM's C is
# tuned. [Tuning the epochs](lmklnet_curves.ipynb#against-a-tuned-svm) shows what that costs.
#
# ## Every method at each size
#
# The networks train for 50 epochs at book scale. At the paper's scale they train for 200, but for
# 50 with anchors. Those with a word in brackets are [our variants](../book/lmklnet.md#variants), of
# which [the gate's page](lmklnet_gates.ipynb) has more.

# %% tags=["hide-input"]
scaled = frame.assign(Scale=(frame["scale"] + ", " + frame["setting"]).str.rstrip(", "))
every = scaled.pivot_table("accuracy", ["Set", "Scale"], "Method", aggfunc=spread)
table(every, "Our accuracy for every method, %", about(frame, with_sizes=False))

# %% [markdown]
# ## What differs from the paper
#
# The [protocol](../book/lmklnet.md#protocol) gives the splits, kernels and sizes, and the method
# page lists [our changes to the network](../book/lmklnet.md#where-we-depart-from-the-paper).
#
# - A set marked rebuilt, subset or sibling is not the official file, and its accuracy cannot be
#   compared directly with the paper's.
# - The paper's samples were "balanced roughly". Ours keep each set's class proportions, and the
#   records have each run's balanced accuracy too.
# - The [baselines](../book/baselines.md) are our implementations, tuned on the training part alone.
# - The paper averages three runs. Many of our cells at its protocol have one, as the downloads say.
#
# ## Rerun
#
# At the paper's size, one run of the network takes hours on a CPU, so [use a GPU](../book/gpu.md)
# if you can. To give a classifier of your own a row in the tables, pass `-p estimators
# my_module:MyClass`.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "sensit", "repeats": 1})
