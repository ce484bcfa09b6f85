# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK's Table 2: the weights of the descriptors
#
# On Caltech-101 at 30 images a class, LMMK is claimed to keep four of ten descriptors: it favours
# those that are good alone, and drops the weak and the redundant (§4.4.1 of the paper).
#
# **Our answer.** This holds in part. LMMK drops some descriptors, and gives its largest weights to
# the same two as in the paper. But it keeps more than four, and among them one that the paper calls
# weak and one that it calls redundant.

# %% tags=["remove-cell"]
import pandas as pd

from reproduce.experiments import run_study
from reproduce.report.differences import gap
from reproduce.report.evidence import about, committed, where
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
params = ""  # values at which to fix k, mu, lambda or the kernels' width
example = "auto"  # the set of the steps: real, or else the bundled digits

# %% tags=["hide-input"]
frame = committed("lmmk_descriptor_weights")
paper = published("LMMK", 2).set_index("descriptor").rename_axis("Descriptor")
alone = where(frame, method=["kNN", "SVM"])
accuracies = alone.pivot_table("accuracy", "setting", "method", aggfunc=spread)

table2 = paper["accuracy"].to_frame("Paper's kNN, %")
table2[["Our kNN, %", "Our SVM, %"]] = accuracies[["kNN", "SVM"]]
table2["Paper's weight"] = paper["weight"]
for reading in ("LMMK", "LMMK (nearest)"):
    stored = pd.DataFrame(where(frame, method=reading)["weights"].tolist(), columns=paper.index)
    table2[f"{reading}: weight"] = stored.div(stored.max(axis=1), axis=0).apply(spread)
    table2[f"{reading}: kept in % of runs"] = 100 * (stored > 0).mean()
formats = dict.fromkeys(table2.filter(like="weight"), ".2f")
formats |= dict.fromkeys(table2.filter(like="kept"), ".0f")
note = (
    "Accuracies are of each descriptor's kernel alone, and a run's largest weight is 1. Ours are "
    f"means ± standard deviations over the runs. {about(frame.drop(columns='note'))}"
)

# %% tags=["verdicts"]
results = run_study(
    "lmmk_descriptor_weights", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
table(table2, "LMMK's Table 2: the weights of the descriptors", note, formats)

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table("lmmk_descriptor_weights")

# %% [markdown]
# The likely cause of the differences is that our descriptors are not the paper's, so other ones are
# weak or redundant. Our weights change little from one split to the next.
#
# The table adds an SVM, to show what a stronger classifier gets from the same kernel, and has both
# [readings of the impostors](../book/lmmk.md#which-impostors). The call under it reads the
# committed records, and with `rerun="all"` it computes them again. This page adds two [rules for
# verdicts](../book/claims.md#how-verdicts-are-reached). A descriptor counts as kept if most runs
# give it a weight above zero. Larger weights go to better descriptors if the rank correlation
# between their weights and their accuracies under kNN is at least 0.5, and partly so if it is
# positive.
#
# ## One run, step by step
#
# The weights in Table 2 are means over several random splits. Here is the first of LMMK's runs.

# %% tags=["step"]
import pandas as pd

from reproduce import load_task
from reproduce.benchmarks import book_method

dataset = "caltech101"

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmmk_descriptor_weights", dataset, "LMMK",
    bundled="digits", example=example, scale=scale, slow=True,
)  # fmt: skip
dataset = worked.dataset
worked

# %% [markdown]
# Load the split and its kernels, one for each descriptor. [Table 1's page](lmmk_caltech101.ipynb)
# shows how they are made.

# %% tags=["step"]
task = load_task(dataset, seed=0, kernels="descriptors")
task

# %% [markdown]
# Fit LMMK, tuned as for Table 1, and scale its weights so that the largest is 1.

# %% tags=["step"]
model = book_method("LMMK", task).fit(task.Ks_train, task.y_train)
weights = pd.Series(model.weights_, index=task.kernel_names)
(weights / weights.max()).round(2).to_dict()

# %% [markdown]
# Score it on the test images, and count the descriptors that it keeps.
#
# Descriptors that are extracted anew can differ from the records' in their last digits, and the
# search may then choose another k. So the result may differ a little from the record.

# %% tags=["step"]
accuracy, kept = 100 * model.score(task.Ks_test, task.y_test), (model.weights_ > 0).sum()
print(f"{accuracy:.1f}% with {kept} descriptors")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, n_selected=kept, tolerance=1)

# %% [markdown]
# ## What combining the descriptors gains
#
# One at a time, most of our descriptors are worse than the paper's for nearest neighbours, though
# an SVM gets more from them. Combining them also gains LMMK much less than it does in the paper.
# Our lead is taken split by split, and has a 95% interval.

# %% tags=["hide-input"]
means = alone.pivot_table("accuracy", "setting", "method")
lmmk, best = where(frame, method="LMMK"), where(frame, method="kNN", setting=means["kNN"].idxmax())
theirs = where(published("LMMK", 1), method="LMMK", setting="n_per_class=30")["accuracy"].item()
rows = {
    "An SVM on one descriptor, on average": [None, means["SVM"].mean()],
    "kNN on one descriptor, on average": [paper["accuracy"].mean(), means["kNN"].mean()],
    "kNN on the best descriptor": [paper["accuracy"].max(), means["kNN"].max()],
    "LMMK on all of them": [theirs, lmmk["accuracy"].mean()],
    "LMMK's lead over the best one": [theirs - paper["accuracy"].max(), gap(lmmk, best)],
}
gains = pd.DataFrame(rows, ["Paper", "Ours"]).T.rename_axis("Accuracy, %")
table(gains, "One descriptor against all of them")

# %% [markdown]
# ## Method
#
# The splits, kernels and tuning are those of [Table 1](lmmk_caltech101.ipynb) at 30 images a class,
# so these are the weights behind its last column. That page also shows what was tried to raise
# LMMK's accuracy. For each descriptor alone, kNN's k and the SVM's C and scheme are tuned once, on
# the first run's training images. The SVM has 3 runs, and everything else 10.
#
# ## What differs from the paper
#
# - The descriptors are [our own implementations](image_descriptors.ipynb) of those that the paper
#   names. It gives no parameters and no code for them, and they decide the weights. A claim about a
#   named descriptor can fail because ours is stronger or weaker than the paper's, so compare the
#   accuracies alone first.
# - They learn their vocabularies and prototypes from the first run's training images, without
#   labels. The other runs test on some of those images.
# - A class often has little more than the 30 images that a split draws from it, so the splits share
#   most of their training images. Independent samples would move the weights more.
#
# ## Rerun
#
# Rerunning needs the `images` [extra](../book/install.md). The first rerun also [extracts the
# descriptors](image_descriptors.ipynb#what-extraction-costs) and searches the hyper-parameters,
# which can add to the times below. Both are kept in the cache folder. Delete its `tuning` folder to
# search again.

# %% tags=["remove-input"]
rerun_section(results, short={"methods": "LMMK", "repeats": 2})
