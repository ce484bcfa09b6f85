# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Speed and memory of our LMKL-Net
#
# How well does our implementation use a CPU? The targets here are ours. The paper's claims about
# time and memory have [their own page](lmklnet_timing.ipynb).
#
# **Our answer.** The exact network, which reads the kernel columns of all training samples, needs
# far less memory than the kernels would fill. Reading only a few hundred columns, the *anchors*, is
# many times faster, and lost no accuracy in our test on letter. On two threads an epoch takes
# about one and a half times as long as its matrix products alone, which narrowly misses two of our
# targets.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmklnet_speed
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
from reproduce.report.worked import worked_cell

use_style()

# %% tags=["parameters", "hide-input"]
scale = "book"  # smoke, book or paper
datasets = ""  # comma-separated; empty for all
methods = ""  # comma-separated; empty for all
repeats = None  # None for one
n_jobs = 1  # has no effect: timings run one at a time
device = "cpu"  # has no effect: these benchmarks use the CPU
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is quick

# %% tags=["verdicts"]
results = run_study(
    "lmklnet_speed", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
lmklnet_speed.targets_table(results)

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call reads the committed records of the benchmarks, and with `rerun="all"` it runs them
# again.
#
# ## One run, step by step
#
# Here is the benchmark of the anchors. At its full size it takes over half a minute, so the lines
# below use fewer samples, unless you pass `-p example real` to papermill.

# %% tags=["remove-input"]
worked = worked_cell(
    "lmklnet_speed", "synthetic", "LMKL-Net", setting="anchors", bundled="synthetic",
    example=example, scale=scale,
)  # fmt: skip

# %% [markdown]
# Draw samples in the shape of the set letter, with 16 features and 26 classes. Their stack of ten
# kernels is lazy: its entries are computed when a batch needs them.

# %%
import numpy as np

from reproduce import LMKLNet
from reproduce.kernels import RBFBank

rng = np.random.default_rng(0)
X = rng.random((15_000 if worked.real else 2_000, 16))
y = (X @ rng.normal(size=(16, 26))).argmax(axis=1)
Ks = RBFBank(scale=False).fit_transform(X)

# %% [markdown]
# Train the exact network and one with 500 anchors, and divide the times of their epochs. The ratio
# grows with the number of samples.

# %%
exact = LMKLNet(epochs=1, device="cpu", random_state=0).fit(Ks, y)
anchored = LMKLNet(epochs=3, anchors=500, device="cpu", random_state=0).fit(Ks, y)
round(float(exact.history_["seconds"].min() / anchored.history_["seconds"].min()), 1)

# %% [markdown]
# Times depend on your machine and its load, so we compare only the sizes with the record.

# %%
worked.beside_record(n_train=len(exact.support_), n_anchors=len(anchored.support_))

# %% [markdown]
# ## Measurements

# %% tags=["hide-input"]
lmklnet_speed.measurements_table(results)

# %% [markdown]
# The accuracy of the anchors comes from [Table 2](lmklnet_multiclass.ipynb)'s committed runs on all
# of letter, with the same number of epochs for both networks.

# %% tags=["hide-input"]
lmklnet_speed.anchors_table(results)

# %% [markdown]
# ## Method
#
# All runs use the CPU, `RBFBank`'s ten kernels, and synthetic data like those above. N is the
# number of samples and M that of kernels. The first two benchmarks time the epoch and its peer in
# turns, and take the best of six for each.
#
# - **Throughput.** The gate's five matrix products take 10·M·N²·256 operations an epoch. We divide
#   that by the time of the whole epoch, with its kernels, softmax, perceptron and Adam. The peer is
#   the product of a (256·M, N) by an (N, 256) matrix in the same process, by [the routine that the
#   network uses](../book/lmklnet.md#large-problems).
# - **No gate.** An epoch without the gate, against the two products that its first layer needs in
#   each step.
# - **Anchors.** One exact epoch against the best of three anchored ones.
# - **Memory.** The peak resident memory of a fresh process that builds the kernels and trains for
#   one epoch, torch included. The stack is counted in float32.
# - **Sharing.** The best of three epochs of the paper's Fig. 1 and of [each reading of its
#   Fig. 2](../book/lmklnet.md#two-readings-of-fig-2). This has no target: it tests [a claim of the
#   paper](lmklnet_curves.ipynb).
#
# ## Limits
#
# - The timings are of one processor and of dense features. Sparse rows cost more, because their
#   distances take longer to compute.
# - Outside the products, an epoch mostly moves memory: the kernels, the softmax and Adam's state.
#   More threads help that less than they help the products, so the ratios depend on their number.
# - The throughput is a share of what that routine reaches, and not of the processor's peak.
# - The accuracy of the anchors is measured on one set.
#
# ## Rerun
#
# It needs no data files. Run it on an idle machine.

# %% tags=["remove-input"]
rerun_section(results)
