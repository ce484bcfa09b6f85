# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Which selections can be trusted
#
# One fit of LMMK gives a list of kernels, and no sign of which are there by chance.
# `lmmk_stability` fits it to many random halves of the samples and counts, after Meinshausen and
# Bühlmann's stability selection. A kernel is *stable* if at least three quarters of the halves
# select it. This page tests that on data where the truth is known.
#
# **Our answer.** Where there is a signal, the stable channels are true ones, and noise is left out.
# Weak channels beside strong ones are often missed. On pure noise a few channels look stable all
# the same, so check the held-out accuracy before you trust a selection.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import beyond_stability
from reproduce.report.figures import show_figure
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import use_style
from reproduce.report.tables import targets_table
from reproduce.report.worked import worked_cell

use_style()

# %% tags=["parameters", "hide-input"]
scale = "book"  # smoke, book or paper
datasets = ""  # comma-separated; empty for all
methods = ""  # comma-separated; empty for all
repeats = None  # None for the numbers given below
n_jobs = 1  # worker processes; -1 for one on each core
device = "cpu"  # used by the networks alone
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is present

# %% tags=["verdicts"]
results = run_study(
    "beyond_stability", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
targets_table(beyond_stability.claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind every table and figure of this page. It reads the committed records, and
# with `rerun="all"` it computes them again.
#
# ## One run, step by step
#
# Here is the first run of the strong case.

# %% tags=["remove-input"]
worked = worked_cell(
    "beyond_stability",
    "synthetic",
    "stability",
    bundled="synthetic",
    setting="strong",
    example=example,
    scale=scale,
)
worked

# %% [markdown]
# Make 120 series of 40 channels, of which the first five depend on the class, and compute one
# kernel for each channel.

# %%
from reproduce import lmmk_stability
from reproduce.benchmarks.planted import planted_series
from reproduce.kernels import AlignmentKernels

strengths = [1.0] * 5
X, y = planted_series(120, 40, strengths, seed=0)
Ks = AlignmentKernels().fit_transform(X)

# %% [markdown]
# Fit LMMK to 40 random halves. This is the share of them that select each channel.

# %%
found = lmmk_stability(Ks, y, n_resamples=40, random_state=0)
found.frequencies

# %% [markdown]
# Count the stable channels, and those among them that are noise.

# %%
stable = found.stable()
worked.beside_record(n_selected=len(stable), n_false=(stable >= len(strengths)).sum())

# %% [markdown]
# [`reproduce select`](../book/your_files.md#select) reports these frequencies for your own file.
#
# ## How often each channel is selected
#
# Each mark is one channel in one run, with the default settings.
#
# - **Strong, weak and mixed** are 120 synthetic series of 40 channels in four classes. Five
#   channels carry a curve that depends on the class. Against noise of size 1, its size is 1 in the
#   strong case, 0.5 in the weak, and from 1 down to 0.4 in the mixed.
# - **Noise only** is the same with no channel planted.
# - **Decoys** is a training half of UTKinect: its 60 channels, and a copy of each with the
#   recordings shuffled, which is noise by construction.

# %% tags=["hide-input"]
show_figure(
    beyond_stability.plot_frequencies(results),
    "How often each channel is selected, true channels beside noise, in each case. With a "
    "signal the noise stays below the threshold; with none, some of it rises above.",
)

# %% [markdown]
# ## What is found, and what is selected falsely
#
# | Row | Keeps |
# |---|---|
# | LMMK | what one fit with the defaults selects |
# | LMMK (larger λ) | what one fit selects at the halves' λ, a twentieth of the largest |
# | stability | the stable kernels, with the defaults: 40 halves |
# | stability (8 kernels a fit) | the same with `max_kernels=8` |
#
# Counts are means over the runs. The false-selection rate is the share of the noise channels that
# are kept. The bound is Meinshausen and Bühlmann's on their expected number, $q^2/((2\pi-1)M)$,
# where a half selects $q$ of the $M$ kernels and $\pi$ is the threshold.

# %% tags=["hide-input"]
beyond_stability.rates(results)

# %% [markdown]
# ## Limits
#
# - λ is set relative to the best kernel, so LMMK selects something even from pure noise, and what
#   fits one sample by chance fits its halves too. Check the held-out accuracy first, as `select`
#   does, or set `max_kernels`.
# - For the same reason, a weak channel beside much stronger ones can be missed. A smaller
#   `lam_ratio` finds more, and lets in more noise.
# - Channels that repeat each other take turns, so a needed one may not be stable. UTKinect's joints
#   do, and not all of them are informative: its count of true channels is no rate of recovery.
# - The synthetic noise channels are independent of each other and of the planted ones, which is the
#   easy case.
# - We chose the default λ and threshold on other seeds of this generator, and on the training half
#   of UTKinect's first run.
#
# ## Rerun
#
# There are 10 runs of each case, and 100 at the `paper` scale.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "synthetic", "repeats": 1})
