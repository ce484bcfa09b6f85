# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMMK's Fig. 2: λ, μ and k
#
# LMMK has three hyper-parameters: a penalty λ on the kernels' weights, a trade-off μ between
# pulling an image's own class in and pushing other classes away, and the number of neighbours k.
# The paper varies each on Flowers17 and VOC 2007. It finds that λ both drops kernels and raises
# accuracy, that μ near 0.5 does well, and that k should be small (§4.6).
#
# **Our answer.** In our main reading of LMMK we find no gain in accuracy from λ, and it drops
# kernels only far beyond the paper's range. The advised μ and k come within a few points of the
# best, but on both sets the best values are larger. We cannot decide whether a large k costs
# accuracy.

# %% tags=["remove-cell"]
import pandas as pd
import seaborn as sns

from reproduce.experiments import run_study
from reproduce.report.differences import gap
from reproduce.report.evidence import committed, where
from reproduce.report.figures import show_figure
from reproduce.report.overview import claims_table
from reproduce.report.render import spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import BLUE, RED, use_style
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
params = ""  # values at which to fix k, mu, lambda or the kernels' width
example = "auto"  # the set of the steps: real, or else the bundled digits

# %% tags=["hide-input"]
frame = committed("lmmk_hyperparameters")
frame[["parameter", "value"]] = frame["setting"].str.split("=", expand=True)
points = frame.astype({"value": float}).assign(line=frame["Set"] + ": " + frame["Method"])
points = points.melt(["line", "parameter", "value"], ["n_selected", "accuracy"], value_name="y")
labels = {"lam": "λ", "lam_ratio": "λ / λ_max", "mu": "μ", "n_neighbors": "k"}
labels |= {"n_selected": "kernels selected", "accuracy": "accuracy (%)"}


def curves(*panels):
    """Each panel is a title, the parameter that varies, and what is measured."""
    chosen = pd.DataFrame(panels, columns=["title", "parameter", "variable"])
    grid = sns.relplot(
        chosen.merge(points), x="value", y="y", col="title", col_wrap=2, kind="line",
        hue="line", palette=[BLUE, BLUE, RED, RED], style="line", dashes=["", (4, 2)] * 2,
        markers=["s", "^", ".", "v"], markeredgewidth=0, errorbar="sd", height=2.9,
        facet_kws={"sharex": False, "sharey": False},
    )  # fmt: skip
    for ax, (_, x, y) in zip(grid.axes, panels, strict=True):
        ax.set_xlabel(labels[x], visible=True)
        ax.set_ylabel(labels[y], visible=True)
    return grid


grid = curves(
    ("(a) Sparsity against λ", "lam", "n_selected"),
    ("(b) Accuracy against λ", "lam", "accuracy"),
    ("(c) Accuracy against μ", "mu", "accuracy"),
    ("(d) Accuracy against k", "n_neighbors", "accuracy"),
)
figure2 = show_figure(
    grid,
    "LMMK's Fig. 2: kernels and accuracy as λ, μ and k vary, in four panels, on Flowers17 and VOC "
    "2007. With all impostors nothing changes between λ = 0 and 14, and accuracy rises with μ and "
    "with k.",
)

# %% tags=["verdicts"]
results = run_study(
    "lmmk_hyperparameters", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
figure2

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table("lmmk_hyperparameters")

# %% [markdown]
# The figure has the paper's four panels, with our measurements. Solid lines have [all
# impostors](../book/lmmk.md#which-impostors), and dashed lines only the nearest. Bands are standard
# deviations over the runs. Where a fit keeps no kernel it predicts the largest class, which is why
# some dashed lines drop so low.
#
# The likely reason that λ gains nothing is that these sets have only five or six descriptors, and
# none of them is mere noise for it to drop.
#
# The call under the figure reads the committed records, and with `rerun="all"` it computes them
# again. The verdicts are on the solid lines. Differences are in points of accuracy, with a 95%
# interval, and this page adds to the [rules for
# verdicts](../book/claims.md#how-verdicts-are-reached):
#
# - A shortfall in accuracy at λ = 0 has the controls of Table 3.
# - A larger λ "selects fewer kernels" if one kernel is gone by λ = 14, where the paper's axis ends.
#   It "costs accuracy" if more than two points are lost by then. Either claim holds partly if that
#   happens only later, by nine tenths of λ_max, the penalty that zeroes every weight.
# - A range of μ or k "does well" if its best value keeps up with the best of the whole sweep.
# - A large k "costs accuracy" if the best k under 10 beats each k from 10 on.
#
# ## One run, step by step
#
# A point of a curve is LMMK with one hyper-parameter set by hand and the other two tuned. Here is
# the first run at λ = 14.

# %% tags=["step"]
from reproduce import LMMK, load_task
from reproduce.benchmarks import book_method

dataset, lam = "flowers17", 14

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmmk_hyperparameters", dataset, "LMMK", setting=f"lam={lam}",
    bundled="digits", example=example, scale=scale, slow=True,
)  # fmt: skip
dataset = worked.dataset
worked

# %% [markdown]
# Load the split and its kernels, one for each descriptor. [Table 3's page](lmmk_flowers17.ipynb)
# shows how they are made.

# %% tags=["step"]
task = load_task(dataset, seed=0, kernels="descriptors")
task

# %% [markdown]
# Tune all three by cross-validation on the training images, as for Table 3.

# %% tags=["step"]
tuned = book_method("LMMK", task).fit(task.Ks_train, task.y_train)
tuned.best_params_

# %% [markdown]
# Keep the tuned k and μ, set λ to 14, and fit again. Score that model on the test images.

# %% tags=["step"]
model = LMMK(**tuned.best_params_).set_params(lam=lam)
model.fit(task.Ks_train, task.y_train)
accuracy, kept = 100 * model.score(task.Ks_test, task.y_test), (model.weights_ > 0).sum()
print(f"{accuracy:.1f}% with {kept} descriptors")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, n_selected=kept)

# %% [markdown]
# ## λ over its whole range
#
# λ is weighed against a loss that is summed over every image, neighbour and impostor. That sum is
# large, so [λ_max](../book/lmmk.md#choosing-λ) can lie far beyond the paper's 14. These panels go
# all the way to it.

# %% tags=["hide-input"]
grid = curves(("Sparsity", "lam_ratio", "n_selected"), ("Accuracy", "lam_ratio", "accuracy"))
show_figure(
    grid.set(xscale="log"),
    "Kernels kept and accuracy against λ up to its maximum, on a logarithmic axis. Both are flat "
    "for small λ, and fall as λ nears the value that zeroes every weight.",
)

# %% [markdown]
# ## Does λ > 0 gain accuracy?
#
# With all impostors it does not. With only the nearest it does on VOC, where that reading is the
# less accurate one even so. "Tuned λ" is chosen by cross-validation on the training images, and may
# be 0. "Gain" is its accuracy minus that at λ = 0. "Gain at best" gives the claim every chance: of
# all the positive λ in the figures above, it takes the one that does best **on the test images**,
# so it overstates what a user would get. The tuned k and μ, and λ_max, are medians over the
# runs.

# %% tags=["hide-input"]
rows = {}
for key, runs in frame.groupby(["Set", "Method"], sort=False):
    without, with_tuned = where(runs, setting="lam=0"), where(runs, setting="tuned")
    chosen = pd.DataFrame(with_tuned["params"].tolist()).median()
    means = where(runs, parameter=["lam", "lam_ratio"]).groupby("setting")["accuracy"].mean()
    rows[key] = {
        "k": chosen["n_neighbors"],
        "μ": chosen["mu"],
        "λ_max": with_tuned["lam_max"].median(),
        "λ = 0, %": spread(without["accuracy"]),
        "Tuned λ, %": spread(with_tuned["accuracy"]),
        "Gain": gap(with_tuned, without),
        "Gain at best": means.drop("lam=0").max() - means["lam=0"],
    }
formats = {"k": "g", "μ": "g", "λ_max": ",.0f", "Gain at best": "+z.1f"}
table(pd.DataFrame(rows).T.rename_axis(["Set", "Method"]), "What λ gains", formats=formats)

# %% [markdown]
# ## Method
#
# The splits, kernels and tuning are those of Table 3, on [Flowers17](lmmk_flowers17.ipynb) and [VOC
# 2007](lmmk_voc.ipynb). Each sweep varies one of k, μ and λ, and holds the other two at that run's
# tuned values. When k or μ varies, so does λ_max, and λ is held at the same share of it. The curves
# are accuracies on the test images, and nothing in the book is chosen from them.
#
# Flowers17 has 10 runs. VOC has one split and is swept once, with intervals taken over its test
# images. The `paper` scale sweeps it 10 times, each time from the values that other folds chose.
#
# ## What differs from the paper
#
# - The paper does not say at which values it holds the other two hyper-parameters.
# - Our copy of the paper has the description of the figure but not its curves, so we compare only
#   the numbers in its text.
# - We solve Eq. 7 with sums, as it is printed. If the authors took means, their λ of 14 is a much
#   larger one on our axis, and lies within the range of the second figure.
# - The descriptors are [our own](image_descriptors.ipynb). On Flowers17 they learn their
#   vocabularies from the first run's training images, some of which the other runs test on.
#
# ## Rerun
#
# Rerunning needs the `images` [extra](../book/install.md). The first rerun also [extracts the
# descriptors](image_descriptors.ipynb#what-extraction-costs) and searches the hyper-parameters,
# which can add to the times below. Both are kept in the cache folder. Delete its `tuning` folder to
# search again.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "flowers17", "repeats": 1})
