# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMKL-Net's §4.3: training time and memory
#
# The paper reports that LMKL-Net needs 0.0083 of OBSCURE's training time and 0.013 of its memory.
# The first figure sets 50 epochs on a GPU against ten hours on a CPU. The second is arithmetic: one
# batch of 256 rows out of 20,000.
#
# **Our answer.** We used a GPU, as the paper did. On aloi, LMKL-Net on an H100 reaches a given
# accuracy about one order of magnitude sooner than OBSCURE on one CPU thread, not two, because our
# OBSCURE needs minutes where the paper's needed ten hours. The network needs far less memory,
# though more than the paper counts. With both on one CPU it is much the slower, and an SVM on the
# average kernel is quicker and more accurate than either.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmklnet_timing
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
repeats = None  # None for one
n_jobs = 1  # has no effect: timings run one at a time
device = "cpu"  # cuda or mps moves the networks to a GPU, and adds the GPU's own runs
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is quick

# %% tags=["verdicts"]
results = run_study(
    "lmklnet_timing", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
lmklnet_timing.aloi_tables(results)

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table(lmklnet_timing.claims(results))

# %% [markdown]
# The rules for these verdicts are under [Method](#method).
#
# ## On aloi
#
# The tables above have the paper's own problem: 20,000 samples of aloi in 1,000 classes, with ten
# kernels. UNIFORM, an SVM on the average kernel, has no epochs. It reaches an accuracy when its one
# fit ends, or not at all.

# %% tags=["hide-input"]
show_figure(
    lmklnet_timing.aloi_figure(results),
    "Test accuracy on aloi against the seconds of training, for LMKL-Net on a GPU and on a CPU, "
    "and for OBSCURE and UNIFORM on a CPU.",
)

# %% [markdown]
# ## One run, step by step
#
# Here is LMKL-Net on the smallest of the synthetic problems below, which takes a second.

# %% tags=["remove-input"]
worked = worked_cell(
    "lmklnet_timing", "synthetic-aloi-shape", "LMKL-Net", setting="n=200, classes=10, epochs=30",
    bundled="synthetic-aloi-shape", example=example, scale=scale,
)  # fmt: skip
worked

# %% [markdown]
# Draw 400 samples in 10 classes, take half for training, and build the paper's ten RBF kernels.

# %%
from reproduce import LMKLNet
from reproduce.benchmarks.timed_fit import synthetic
from reproduce.kernels import RBFBank

X, y = synthetic(n_samples=400, n_classes=10, seed=0)
bank = RBFBank(scale=False).fit(X[:200])
Ks_train, Ks_test = bank.transform(X[:200]), bank.transform(X[200:])

# %% [markdown]
# Train the network. Its history has the time of each epoch and the test accuracy after it, and so
# the seconds that it took to classify nine in ten test samples correctly.

# %%
model = LMKLNet(epochs=30, device=device, random_state=0)
model.fit(Ks_train, y[:200], eval_set=(Ks_test, y[200:]))
elapsed = model.history_["seconds"].cumsum()
elapsed[model.history_["eval_accuracy"] >= 0.9][:1].round(2)

# %% [markdown]
# That time depends on your machine and its load, so we compare only the accuracy with the record.

# %%
worked.beside_record(accuracy=100 * model.score(Ks_test, y[200:]), tolerance=1.0)

# %% [markdown]
# ## Method
#
# Each CPU run has a process of its own, with one thread, and all methods get the same ten kernels.
# The clock covers computing the kernels and training. It leaves out loading and compiling the code,
# finding the kernels' widths, and scoring the test part after each epoch. On a GPU, a full-size
# epoch warms the device up, and each timed epoch ends by waiting for it. The CPU's runs on aloi
# shared the machine with other work, which may have slowed them by about a tenth.

# %% tags=["remove-input"]
lmklnet_timing.protocol()

# %% [markdown]
# ## Seconds to a common accuracy
#
# From here on the problems are synthetic, so that their samples and classes can vary.

# %% tags=["hide-input"]
lmklnet_timing.synthetic_tables(results, "time")

# %% tags=["hide-input"]
lmklnet_timing.synthetic_tables(results, "accuracy")

# %% [markdown]
# ## Seconds an epoch
#
# These are means over all epochs. OBSCURE updates its model only for a sample with a loss, so its
# late epochs cost less than its early ones. It computes its kernels once, before the first epoch,
# while LMKL-Net computes them again for every batch.

# %% tags=["hide-input"]
lmklnet_timing.synthetic_tables(results, "epoch")

# %% tags=["hide-input"]
lmklnet_timing.growth_table(results)

# %% [markdown]
# ## Memory
#
# We measure a process's peak resident memory over a fit of one epoch. The *training memory* is the
# part of that peak above what the libraries and the features already took. The verdict compares
# training memory, which favours LMKL-Net, since torch is the larger library. OBSCURE holds all the
# kernels, as in the paper. On a GPU we count the card's memory that a fit's tensors take, without
# cuBLAS's own workspaces.

# %% tags=["hide-input"]
lmklnet_timing.synthetic_tables(results, "memory")

# %% tags=["hide-input"]
show_figure(
    lmklnet_timing.growth_figure(results),
    "Seconds an epoch and training memory on a CPU, against the numbers of synthetic samples and "
    "classes. LMKL-Net's epoch is the slowest, and hardly depends on the classes.",
)

# %% [markdown]
# ## What differs from the paper
#
# - **The machines are not the paper's.** A ratio between a GPU and a CPU says as much about the two
#   machines as about the two methods.
# - **The synthetic problems** have the shape of aloi, and on a CPU they are far smaller. Their
#   accuracies say nothing about the paper's tables.
# - **We time both methods to one accuracy,** where the paper sets a number of epochs against a
#   whole fit. The ratio with both on one CPU is a finding of our own.
# - **Our OBSCURE is not the program that the paper timed.** Its inner loop is compiled, where the
#   original is MATLAB code. It holds all the kernels here, but it need not: in
#   [Table 2](lmklnet_multiclass.ipynb) it keeps only the distances, a tenth as much.
# - **LMKL-Net's learning rate decays to zero over the epochs listed**, so its time to an accuracy
#   depends on their number. The paper counts 50 epochs here, as our `paper` scale does.
#
# ## Rerun
#
# Keep the machine otherwise idle. For aloi add `-p scale paper -p datasets aloi`; OBSCURE then
# needs 20 GB of memory, and the exact network about three hours on a CPU. [One
# command](../book/gpu.md) does the GPU's runs.

# %% tags=["remove-input"]
rerun_section(results, short={"methods": "OBSCURE,UNIFORM"})
