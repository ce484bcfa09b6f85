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
# kernels. On the paper's sets one fit costs less than its kernels, though tuning takes many fits.
# The solver reaches the same optimum as general solvers, in a small part of their time.

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from reproduce.experiments import run_study
from reproduce.report.evidence import committed, where
from reproduce.report.figures import show_figure
from reproduce.report.overview import claims_table
from reproduce.report.render import table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import GREY, use_style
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
claims_table("lmmk_speed")

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call reads the committed timings. The page times three amounts of work, so compare like with
# like:
#
# - A **round** solves one linear program. It is `LMMK(n_rounds=1).fit`, with all impostors, and
#   includes checking the input and choosing the neighbours.
# - A **fit** is `LMMK().fit`, which has three rounds.
# - **Tuning** is `LMMKCV().fit`, which makes about a hundred fits.
#
# All but the tuning runs on one thread, and each peer is timed in the same run. A time is the best
# of up to five calls, without compilation.
#
# ## One run, step by step
#
# This is the round that the next table times.

# %% tags=["step"]
from reproduce import LMMK, load_task

dataset = "utkinect"

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmmk_speed", dataset, "LMMK", setting="peers",
    bundled="digits", example=example, scale=scale, slow=False,
)  # fmt: skip
dataset = worked.dataset
worked

# %% [markdown]
# Load the training kernels of the first split.

# %% tags=["step"]
task = load_task(dataset, seed=0, kernels="alignment")
Ks, y = task.Ks_train, task.y_train
Ks.shape

# %% [markdown]
# Solve one round. A duality gap near zero proves that the objective is the least there is.

# %% tags=["step"]
model = LMMK(n_rounds=1)
model.fit(Ks, y)
kept = (model.weights_ > 0).sum()
print(f"Objective: {model.objective_:.7f}, with {kept} channels")
print(f"Duality gap: {model.duality_gap_:.9f}")

# %% tags=["step", "remove-input"]
worked.beside_record(objective=model.objective_, n_selected=kept)

# %% [markdown]
# ## Against general solvers
#
# cvxpy gets Eq. 7 as the paper writes it. HiGHS gets the dual, which suits it better, with or
# without presolve, whichever is faster. Both times include building the constraints.

# %% tags=["hide-input"]
frame = committed("lmmk_speed")
frame["benchmark"] = frame["setting"].str.split().str[0]
frame[["Samples", "Kernels", "Classes"]] = frame[["n_train", "n_kernels", "n_classes"]]
frame = frame.astype(dict.fromkeys(["Samples", "Kernels", "Classes"], "Int64"))


def machine(runs):
    return f"Timed on {'; '.join(runs['hardware'].unique())}."


runs = where(frame, benchmark="peers")
run, prefixes = runs.iloc[0], {"Ours": "", "HiGHS": "highs_", "cvxpy's default": "cvxpy_"}
solvers = pd.DataFrame(index=pd.Index(prefixes, name="Solver"))
solvers["Seconds"] = [run[f"{prefix}seconds"] for prefix in prefixes.values()]
solvers["Times ours"] = solvers["Seconds"] / run["seconds"]
solvers["Objective"] = [run[f"{prefix}objective"] for prefix in prefixes.values()]
note = (
    f"{run.Set}: {run.Samples} samples, {run.Kernels} kernels, {run.Classes} classes. "
    f"{machine(runs)} HiGHS is SciPy {run.versions['scipy']}'s; cvxpy is {run.versions['cvxpy']}."
)
formats = {"Seconds": ".3g", "Times ours": ",.0f", "Objective": ".7f"}
table(solvers, "One round, by solver", note, formats)

# %% [markdown]
# ## Against computing the kernels
#
# On three of the paper's sets, the training kernels are computed with no cache, and `LMMK()` is
# then fitted to them, with its three rounds. The images' descriptors are computed beforehand, so
# only comparing them is timed. The claim counts as reproduced where the fit takes at most twice as
# long as the kernels.

# %% tags=["hide-input"]
runs = where(frame, benchmark=["series", "images"]).set_index(["Set", "Samples", "Kernels"])
costs = runs[["kernel_seconds", "seconds"]].set_axis(["Building, s", "Fit, s"], axis=1)
costs["Fit over building"] = costs["Fit, s"] / costs["Building, s"]
costs["Timed on"] = runs["hardware"]
table(costs, "A fit against computing its kernels", formats=".3g")

# %% [markdown]
# That is one fit. Tuning can cost more than the kernels, and those of a table's columns are far
# cheaper than these.
#
# ## The largest shapes in the paper
#
# These stacks are **synthetic**: overlapping Gaussian classes in the shapes of Caltech-101 (many
# samples) and PEMS-SF (many kernels). One product `K @ w` reads the stack once, which no solver
# can avoid. Many selected kernels are the solver's hard case, and this wide stack selects far more
# than the paper reports for PEMS-SF. The stack of 500 kernels has one for each column of a table
# that is mostly noise.

# %% tags=["hide-input"]
runs = where(frame, benchmark=["large", "wide", "noise", "tuned"])
shapes = runs[["Samples", "Kernels", "Classes"]].copy()
shapes.insert(0, "Work", np.where(runs["benchmark"] == "tuned", "Tuning, on two cores", "A round"))
shapes["Seconds"] = runs["seconds"]
shapes["Products K @ w"] = runs["seconds"] / runs["product_seconds"]
shapes[["Duality gap", "Selected"]] = runs[["duality_gap", "n_selected"]]
large = where(runs, benchmark="large").iloc[0]
note = (
    f"{machine(runs)} Our targets are 80 products with many kernels, and 300 seconds for tuning. "
    f"With {large.Samples:,} samples the process peaks at "
    f"{large.peak_memory_mb / large.stack_mb:.2f} times the stack's {large.stack_mb:,.0f} MB."
)
formats = {"Seconds": ".3g", "Products K @ w": ".0f", "Duality gap": ".1g", "Selected": ".0f"}
table(shapes, "The largest shapes", note, formats)

# %% [markdown]
# ## Growth
#
# Synthetic stacks of 10 classes, with 10 kernels on the left and 600 samples on the right. The
# solver's memory is what it allocates beside the stack. We count a slope up to 2.2 in the samples
# as agreeing with O(N²).

# %% tags=["hide-input"]
_, axes = plt.subplots(2, 2, figsize=(7, 5.4), sharex="col")
for (name, power), (time, memory) in zip({"samples": 2, "kernels": 1}.items(), axes.T, strict=True):
    runs = where(frame, benchmark=name).sort_values(name.title())
    sizes, seconds = runs[name.title()].to_numpy(int), runs["seconds"].to_numpy()
    slope = np.polyfit(np.log(sizes), np.log(seconds), 1)[0]
    claimed = seconds[-1] * (sizes / sizes[-1]) ** power
    time.loglog(sizes, seconds, "o-", label=f"Measured: slope {slope:.2f}")
    time.loglog(sizes, claimed, ":", color=GREY, label=f"§3.3: slope {power}")
    memory.loglog(sizes, runs["working_mb"], "o-", label="The solver")
    memory.loglog(sizes, runs["stack_mb"], "s--", color=GREY, label="The stack itself")
    time.set(ylabel="seconds a round")
    memory.set(xlabel=name, ylabel="peak memory (MB)", xticks=sizes, xticklabels=sizes)
    memory.set_xticks([], minor=True)
    time.legend()
    memory.legend()
show_figure(
    axes,
    "Time and memory of one round against samples and kernels, on logarithmic axes.",
)

# %% [markdown]
# ## The selector
#
# `LMMKSelector(20)` never holds the stack. Its time grows in proportion to the columns, and its
# memory with the table itself. It learns from at most 1,500 rows, so further rows cost only their
# reading. These **synthetic** tables go to ten times the usual size in each direction.

# %% tags=["hide-input"]
runs = where(frame, benchmark="table").sort_values(["Kernels", "Samples"])
costs = runs[["Samples", "Kernels", "seconds", "peak_memory_mb"]]
costs.columns = ["Rows", "Columns", "Seconds", "Peak MB"]
note = "Memory is the whole process's, with Python and the table. Our target is 2,000 MB."
table(
    costs, "Selecting 20 columns", f"{machine(runs)} {note}", {"Seconds": ".3g", "Peak MB": ".0f"}
)

# %% [markdown]
# On the six sets of gene expression it races pyHSICLasso's exact method.

# %% tags=["hide-input"]
runs = where(frame, benchmark="genes").set_index("Set")
race = runs[["seconds", "hsic_seconds"]].set_axis(["LMMKSelector, s", "HSIC Lasso, s"], axis=1)
race.loc["Mean"] = race.mean()
race["Ratio"] = race["HSIC Lasso, s"] / race["LMMKSelector, s"]
table(race, "Selecting 20 genes", f"{machine(runs)} Our target is a ratio of 3 in the mean.", ".3g")

# %% [markdown]
# ## The alignment kernel
#
# One kernel for each channel, on **synthetic** random walks of 100 steps. A cell is one entry of
# one alignment table.

# %% tags=["hide-input"]
runs = where(frame, benchmark="channels").set_index("Kernels").rename_axis("Channels")
race = 1e9 * runs[["seconds", "tslearn_seconds"]].div(runs["n_cells"], axis=0)
race.columns = ["Ours, ns a cell", "tslearn, ns a cell"]
race["Ratio"] = runs["tslearn_seconds"] / runs["seconds"]
race["Largest difference"] = runs["difference"]
long = where(frame, benchmark="long").iloc[0]
note = (
    f"{machine(runs)} tslearn is {runs['versions'].iloc[0]['tslearn']}. At length "
    f"{long.length:,.0f}, where it overflows, our log k differs from a log-space reference by at "
    f"most {long.difference:.0e}."
)
table(race, "The alignment kernel against tslearn", note, ".3g")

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
# Use a quiet machine. The race on the genes needs `pip install pyHSICLasso`.

# %% tags=["remove-input"]
rerun_section(results, short={"methods": "alignment kernel"})
