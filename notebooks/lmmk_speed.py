# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK's speed and memory
#
# §3.3 of the paper puts LMMK's cost at O(N²) for N training samples, and calls that comparable to
# computing the base kernels. This page measures both, and races the solver and the alignment kernel
# against what you would otherwise use.
#
# **Our answer.** With our solver the time grows no faster than the paper says, on synthetic
# kernels, and on the paper's sets a fit costs less than its kernels. The solver reaches the same
# optimum as general solvers, in a small part of their time.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmmk_speed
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
n_jobs = 1  # unused: benchmarks run one at a time
device = "cpu"  # used by the networks alone
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is present

# %% tags=["verdicts"]
results = run_study(
    "lmmk_speed", scale=scale, datasets=datasets, methods=methods, repeats=repeats,
    n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
claims_table(lmmk_speed.claims(results))

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call reads the committed timings. All but the tuning runs on one thread, and each peer is
# timed in the same run. A time is the best of up to five calls, without compilation. A round is
# `LMMK(n_rounds=1).fit`, with all impostors, and includes checking the input and choosing the
# neighbours.

# %% tags=["remove-input"]
lmmk_speed.machine(results)

# %% [markdown]
# ## One run, step by step
#
# This is the round that the next table times.

# %% tags=["remove-input"]
worked = worked_cell(
    "lmmk_speed", "utkinect", "LMMK", bundled="digits", setting="peers",
    example=example, scale=scale,
)  # fmt: skip
worked

# %% [markdown]
# Load the training kernels of the first split.

# %%
from reproduce import LMMK, load_task

task = load_task(worked.dataset, seed=0)
Ks, y = task.Ks_train, task.y_train
Ks.shape

# %% [markdown]
# Solve one round. A duality gap near zero proves that the objective is the least there is.

# %%
model = LMMK(n_rounds=1)
model.fit(Ks, y)
print(f"Objective: {model.objective_:.7f}")
print(f"Duality gap: {model.duality_gap_:.0e}")
n_selected = (model.weights_ > 0).sum()
worked.beside_record(objective=model.objective_, n_selected=n_selected)

# %% [markdown]
# ## Against general solvers
#
# cvxpy gets Eq. 7 as the paper writes it. HiGHS gets the dual, which suits it better, with or
# without presolve, whichever is faster. Both times include building the constraints.

# %% tags=["hide-input"]
lmmk_speed.solver_table(results)

# %% [markdown]
# ## Against computing the kernels
#
# On three of the paper's sets, the training kernels are computed with no cache, and `LMMK()` is
# then fitted to them, with its three rounds. The images' descriptors are computed beforehand, so
# only comparing them is timed. The claim counts as reproduced where the fit takes at most twice as
# long as the kernels.

# %% tags=["hide-input"]
lmmk_speed.kernels_table(results)

# %% [markdown]
# That is one fit. Tuning by `LMMKCV` makes about a hundred, and the kernels of a table's columns
# are far cheaper than these.
#
# ## The largest shapes in the paper
#
# These stacks are **synthetic**: overlapping Gaussian classes in the shapes of Caltech-101 (many
# samples) and PEMS-SF (many kernels). One product `K @ w` reads the stack once, which no solver
# can avoid. Many selected kernels are the solver's hard case, and this wide stack selects far more
# than the paper reports for PEMS-SF. The stack of 500 kernels has one for each column of a table
# that is mostly noise.

# %% tags=["hide-input"]
lmmk_speed.shapes_table(results)

# %% [markdown]
# ## Growth
#
# Synthetic stacks of 10 classes, with 10 kernels on the left and 600 samples on the right. The
# solver's memory is what it allocates beside the stack. We count a slope up to 2.2 in the samples
# as agreeing with O(N²).

# %% tags=["hide-input"]
show_figure(
    lmmk_speed.plot_growth(results),
    "Time and memory of one round against samples and kernels, on logarithmic axes.",
)

# %% [markdown]
# ## The selector
#
# `LMMKSelector(20)` never holds the stack. Its time grows in proportion to the columns, and its
# memory with the table itself. It learns from at most 1,500 rows, so further rows cost only their
# reading. These **synthetic** tables go to ten times the usual size in each direction.

# %% tags=["hide-input"]
lmmk_speed.selector_table(results)

# %% [markdown]
# On the six sets of gene expression it races pyHSICLasso's exact method.

# %% tags=["hide-input"]
lmmk_speed.genes_table(results)

# %% [markdown]
# ## The alignment kernel
#
# One kernel for each channel, on **synthetic** random walks of 100 steps. A cell is one entry of
# one alignment table.

# %% tags=["hide-input"]
lmmk_speed.alignment_table(results)

# %% [markdown]
# Series that hardly align at all (log k below about −600, as with a very small σ) are computed
# again in logarithms, which is exact but has none of this speed.
#
# ## What differs from the paper
#
# The paper reports no timings, and has a general solver in mind. The verdicts are about
# [our solver](../book/lmmk.md#the-solver), which never builds all the triples, and our own code for
# the kernels.
#
# ## Rerun
#
# Use a quiet machine. The race on the genes needs `pip install pyHSICLasso seaborn`.

# %% tags=["remove-input"]
rerun_section(results, short={"methods": "alignment kernel"})
