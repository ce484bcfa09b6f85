# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # §4.3: training time and memory
#
# The paper reports that LMKL-Net needs 0.0083 of OBSCURE's training time and 0.013 of its memory.
# The first figure sets 50 epochs on a GPU against ten hours on a CPU. The second is arithmetic:
# one batch of 256 rows out of 20,000. Here both are measured, with every method on the same CPU.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmklnet_timing as report
from reproduce.report.style import use_style
from reproduce.report.tables import claims_table, provenance_note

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

# %% tags=["remove-input"]
results = run_study(
    "lmklnet_timing",
    scale=scale,
    datasets=datasets,
    methods=methods,
    repeats=repeats,
    n_jobs=n_jobs,
    device=device,
    results_dir=results_dir,
    rerun=rerun,
)
claims_table(report.claims(results))

# %% [markdown]
# ## Method
#
# Each run has a process of its own, with one thread, and all methods get the paper's ten RBF
# kernels. The clock covers computing the kernels and training. It leaves out loading and compiling
# the code, finding the kernels' widths, and scoring the test part after each epoch.

# %% tags=["remove-input"]
report.protocol()

# %% [markdown]
# ## Seconds to a common accuracy
#
# In brackets is each method's test accuracy at the end of training. UNIFORM has no epochs, so it
# reaches the common accuracy when its one fit ends, or not at all.

# %% tags=["remove-input"]
report.cpu_table(results, "time")

# %% [markdown]
# ## Seconds an epoch
#
# These are means over all epochs. OBSCURE updates its model only for a sample with a loss, so its
# late epochs cost less than its early ones. It computes its kernels once, before the first epoch,
# while LMKL-Net computes them again for every batch.

# %% tags=["remove-input"]
report.cpu_table(results, "epoch")

# %% [markdown]
# ## Memory
#
# Each cell is the process's peak resident memory in MB, over a fit of one epoch. In brackets is the
# training memory: the part of that peak above what the libraries and the features already took.
# The ratio compares training memory, which favours LMKL-Net, since torch is the larger library.
# OBSCURE holds all the kernels, as in the paper.

# %% tags=["remove-input"]
report.cpu_table(results, "memory")

# %% tags=["remove-input"]
_ = report.growth_figure(results)

# %% [markdown]
# ## On a GPU
#
# The same runs, and larger ones up to the paper's size, in float32 and with the gate's products in
# bfloat16. A full-size epoch warms the device up, and each timed epoch ends by waiting for it. The
# common accuracy exists only for the problems that also have CPU runs in the same results folder.

# %% tags=["remove-input"]
report.gpu_table(results)

# %% [markdown]
# To measure your own GPU, run this in a copy of the repository. It needs torch, NumPy, SciPy,
# scikit-learn and pandas, but no installation and no data. It starts with the paper's size, stops
# within ten minutes, and goes on from there if you repeat it.
#
# ```sh
# python -m reproduce.experiments.lmklnet_timing
# ```
#
# The records land in `reruns/`, and each names its device. To contribute them, add
# `--results-dir book/results` and commit the new files. The tests exercise this path on a CPU only.
#
# ## What differs from the paper
#
# - **The data are synthetic**, in the shape of aloi. Only the `paper` scale uses aloi itself, after
#   `reproduce data fetch aloi`. Accuracies here say nothing about the paper's tables.
# - **The problems are smaller** at `book` scale. The paper's arithmetic gives a memory ratio of
#   256 ÷ samples, so it can reach 0.013 only at the paper's 20,000 samples.
# - **The time ratio is on one CPU, to one accuracy.** A GPU speeds up the network alone, so this
#   ratio is a finding of our own. It cannot refute the paper's claim, which needs a GPU's record.
# - **Our OBSCURE is not the program that the paper timed.** Its inner loop is compiled, where the
#   original is MATLAB code.
# - **LMKL-Net's learning rate decays to zero over the epochs listed**, so its time to an accuracy
#   depends on their number. The paper counts 50 epochs here, as our `paper` scale does.
#
# ## Rerun
#
# Keep the machine otherwise idle. Add `-p device cuda` for the GPU's runs.
#
# ```sh
# papermill notebooks/lmklnet_timing.ipynb out.ipynb -p rerun all
# ```

# %% tags=["remove-input"]
provenance_note(results)
