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
# **Our answer.** We used a GPU, as the paper did: on aloi, LMKL-Net on an H100 reaches a given
# accuracy about one order of magnitude sooner than OBSCURE on one CPU thread, not two, because our
# OBSCURE needs minutes where the paper's needed ten hours. The network needs far less memory,
# though more than the paper counts. On one CPU it is much the slower, and an SVM on the average
# kernel is quicker there and more accurate than either.

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

from reproduce.benchmarks.networks import HIDDEN, SEPARATE
from reproduce.experiments import run_study
from reproduce.experiments.lmklnet_timing import METHODS, SYNTHETIC
from reproduce.report.evidence import committed, where
from reproduce.report.figures import show_figure
from reproduce.report.measures.lmklnet_costs import seconds_to, timed_runs
from reproduce.report.overview import claims_table, targets_table
from reproduce.report.render import table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import looks, marked, use_style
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

# %% tags=["hide-input"]
frame = timed_runs(committed("lmklnet_timing"))
frame["Machine"] = frame["hardware"].str.replace(r"\d+ cores", "one thread", regex=True)
frame["memory"] = frame["gpu_memory_mb"].fillna(frame["training_memory_mb"])
aloi = where(frame[~frame["method"].isin([SEPARATE, HIDDEN])], dataset="aloi", seed=0)
aloi = aloi.sort_values(["device", "method"], ascending=[False, True])
aloi = aloi.set_index(["Method", "Machine"])

columns = {
    "epoch_seconds": "Seconds an epoch",
    "seconds": "Seconds in all",
    "memory": "Memory, MB",
    "accuracy": "Accuracy, %",
}
costs = aloi[[*columns]].rename(columns=columns)
paper = {
    ("LMKL-Net, published", "GTX 1080"): [6, 300, 260],
    ("OBSCURE, published", "i7-6850K, several threads"): [None, 36_000, 20_000],
}
paper = pd.DataFrame(paper, costs.columns[:3], dtype=float).T.rename_axis(costs.index.names)
on_aloi = table(
    pd.concat([paper, costs]),
    "LMKL-Net's §4.3: time and memory on aloi",
    "20,000 samples in 1,000 classes, and 50 epochs; one run a row. The paper gives OBSCURE's time "
    "as over ten hours. On a GPU, the memory is the card's.",
    {"Seconds an epoch": ".3g", "Seconds in all": ",.0f", "Memory, MB": ",.0f"},
)

# %% tags=["verdicts"]
results = run_study(
    "lmklnet_timing", "lmklnet_speed", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
on_aloi

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table("lmklnet_timing")

# %% [markdown]
# The rules for these verdicts are under [Method](#method).
#
# ## On aloi
#
# A method can be quick by being inaccurate, so we time each to the same test accuracy. The *common*
# one is 0.98 of the best that LMKL-Net or OBSCURE reaches, whichever is lower. UNIFORM, an SVM on
# the average kernel, has no epochs. It reaches an accuracy when its one fit ends, or not at all.

# %% tags=["hide-input"]
runs = aloi.reset_index()
goals = {f"{level}%": level for level in (70, 80, 85, 88)}
goals[f"Common, {aloi['common'].max():.1f}%"] = runs["common"]
times = pd.DataFrame({name: seconds_to(runs, goal) for name, goal in goals.items()})
title = "Seconds to each test accuracy on aloi"
table(times.set_axis(aloi.index), title, missing="not reached")

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(7.5, 4.2))
for run in where(runs, method=METHODS).itertuples():
    machine, line = ("CPU", "--") if run.device == "cpu" else ("GPU", "-")
    style = looks(METHODS)[run.method] | {"ls": line, "markevery": [-1], "lw": 1.3}
    ax.plot(run.curve_seconds, run.curve_accuracy, label=f"{machine}: {run.Method}", **style)
ax.set(xscale="log", ylim=(50, 95), xlabel="Seconds of training", ylabel="Test accuracy, %")
figure.legend(loc="outside lower center", ncols=3)
show_figure(
    figure,
    "Test accuracy on aloi against the seconds of training, for LMKL-Net on a GPU and on a CPU, "
    "and for OBSCURE and UNIFORM on a CPU.",
)

# %% [markdown]
# ## One run, step by step
#
# Here is a run on aloi that is quick on a CPU: that of [Table 2](lmklnet_multiclass.ipynb) at book
# scale. It has a fifth of the paper's samples, and the network reads the kernel columns of only
# 500 of them, its [anchors](../book/lmklnet.md#variants).

# %% tags=["step"]
from time import process_time

from reproduce import LMKLNet
from reproduce.benchmarks import load_protocol
from reproduce.kernels import RBFBank

dataset, n_train = "aloi", 4000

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
# Train the network, which computes the kernels a batch at a time, and count the processor's
# seconds. `model.history_` has the time of each epoch too. Times depend on your machine, so we
# compare only the accuracy with the record.

# %% tags=["step"]
start = process_time()
model = LMKLNet(anchors=500, epochs=50, random_state=0).fit(Ks_train, data.y[train])
seconds = process_time() - start
accuracy = 100 * model.score(Ks_test, data.y[test])
print(f"{accuracy:.1f}% after {seconds:.0f} CPU seconds")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, tolerance=1.0)

# %% [markdown]
# ## As the problem grows
#
# These problems are synthetic, so that their samples and classes can vary. An epoch's time is the
# mean over all epochs. OBSCURE updates its model only for a sample with a loss, so its late epochs
# cost less than its early ones. It computes its kernels once, before the first epoch, while
# LMKL-Net computes them again for every batch.

# %% tags=["hide-input"]
synthetic = where(frame, dataset=SYNTHETIC, scale="book", device="cpu")
sweeps = {
    "n_train": ("Training samples, in 10 classes", where(synthetic, n_classes=10)),
    "n_classes": ("Classes, with 2,000 samples", where(synthetic, n_train=2000)),
}
figure, axes = plt.subplots(2, 2, figsize=(7.5, 5.6), sharey="row")
for pair, (size, (name, sweep)) in zip(axes.T, sweeps.items(), strict=True):
    for ax, cost in zip(pair, ("epoch_seconds", "memory"), strict=True):
        sns.lineplot(**marked(sweep), x=size, y=cost, style="Method", dashes=False, ax=ax)
        plt.setp(ax.lines, markeredgewidth=0)
        ax.set(xscale="log", yscale="log", xlabel=name)
        ax.set_ylabel(columns[cost], visible=True)
        ax.set_xticks(ticks := sweep[size].unique(), map("{:,.0f}".format, ticks))
        ax.minorticks_off()
        ax.get_legend().remove()
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
show_figure(
    figure,
    "Seconds an epoch and training memory on a CPU, against the numbers of synthetic samples and "
    "classes. LMKL-Net's epoch is the slowest, and hardly depends on the classes.",
)

# %% tags=["hide-input"]
problem = {"n_train": "Samples", "n_classes": "Classes", "epochs": "Epochs"}
measures = columns | {"to_common": "Seconds to the common accuracy"}
named = synthetic.astype(dict.fromkeys(problem, int)).rename(columns=problem | measures)
means = named.groupby([*problem.values(), "Method"])[[*measures.values()]].mean()
table(
    means.drop(columns="Seconds in all"),
    "Time and memory on the synthetic problems",
    f"Measured on {'; '.join(synthetic['Machine'].unique())}. With 0 epochs, only the memory is.",
    {"Seconds an epoch": ".2g", measures["to_common"]: ".2g"},
)

# %% [markdown]
# ## How well our code uses a CPU
#
# These targets are ours. The exact network, which reads the kernel columns of all training samples,
# needs far less memory than the kernels would fill. With 500 anchors it is many times faster, and
# it lost no accuracy in our one test, on letter. An epoch takes about one and a half times as long
# as its matrix products alone, which narrowly misses two targets.

# %% tags=["remove-input"]
targets_table("lmklnet_timing")

# %% [markdown]
# These benchmarks have ten kernels on dense synthetic features in the shape of letter. Sparse rows
# cost more, because their distances take longer to compute. With N samples and M kernels:
#
# - **The rate** is the 10·M·N²·256 operations of the gate's five matrix products, over the time of
#   a whole epoch. Its peer is the product of a (256·M, N) by an (N, 256) matrix, by [the routine
#   that the network uses](../book/lmklnet.md#large-problems), and not the processor's peak.
# - **Without the gate,** the peer is the two products that the first layer needs in each step. Both
#   pairs are timed in turns, as the best of six. The rest of an epoch mostly moves memory, which
#   more threads help less, so the ratios depend on their number.
# - **The memory** is the peak of a fresh process that builds the kernels and trains for one epoch,
#   torch included. The stack is counted in float32.
# - **Anchors** are timed as the best of three epochs, against one exact epoch.
#
# ## Method
#
# 1. **Time.** On aloi and the growing problems, each CPU run has a process of its own with one
#    thread, and all methods get the same ten kernels. The clock covers computing the kernels and
#    training. It leaves out loading and compiling the code, finding the kernels' widths, and
#    scoring the test part. On a GPU, a full-size epoch warms the device up, and each timed epoch
#    ends by waiting for it. Each CPU run had a core to itself, but the machine's other core
#    was at work for much of the time.
# 2. **Memory** is a process's peak resident memory over a fit of one epoch, above what the
#    libraries and the features already took. That favours LMKL-Net, since torch is the larger
#    library. OBSCURE holds all the kernels, as in the paper. On a GPU we count the card's memory
#    that a fit's tensors take, without cuBLAS's own workspaces.
# 3. **Data.** aloi's test part is 2,000 samples. The synthetic data have its 128 features, and up
#    to 500 test samples. Each class is a Gaussian in 16 hidden dimensions, spread so that the best
#    possible classifier errs once in twenty.
# 4. **Settings.** LMKL-Net has its defaults. OBSCURE has up to five online epochs before those
#    listed. On aloi the baselines are tuned as in Table 2, off the clock. On the synthetic data
#    OBSCURE has C = 1 and p = 1.25, and UNIFORM C = 10, chosen once on another draw.
# 5. **Verdicts.** A published ratio is reproduced if ours is at most twice as large, and partly if
#    ours is below 1. Epochs count as equally long within a factor of 1.25, and partly so within 2.
#
# ## What differs from the paper
#
# - **The machines are not the paper's.** A ratio between a GPU and a CPU says as much about the two
#   machines as about the two methods.
# - **The synthetic problems** have the shape of aloi, but are far smaller. Their accuracies say
#   nothing about the paper's tables.
# - **We time both methods to one accuracy,** where the paper sets a number of epochs against a
#   whole fit. The ratio with both on one CPU is a finding of our own.
# - **Our OBSCURE is not the program that the paper timed.** Its inner loop is compiled, where the
#   original is MATLAB code. It holds all the kernels here, but it need not: in
#   [Table 2](lmklnet_multiclass.ipynb) it keeps only the distances, a tenth as much.
# - **LMKL-Net's learning rate decays to zero over the epochs listed**, so its time to an accuracy
#   depends on their number. The paper counts 50 epochs here, as we do on aloi.
#
# ## Rerun
#
# Keep the machine otherwise idle. `-p datasets synthetic` runs only the benchmarks of our targets.
# For aloi add `-p scale paper -p datasets aloi`; OBSCURE then needs 20 GB of memory, and the exact
# network about an hour on a CPU. [One command](../book/gpu.md) does the GPU's runs.

# %% tags=["remove-input"]
rerun_section(results, short={"methods": "OBSCURE,UNIFORM"})
