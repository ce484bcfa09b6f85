# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Fig. 2: λ, μ and k
#
# The paper varies each of LMMK's three hyper-parameters on Flowers17 and VOC 2007. It finds that
# the penalty λ both drops kernels and raises accuracy, that μ near 0.5 does well, and that k should
# be small (§4.6).

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.report import lmmk_hyperparameters
from reproduce.report.style import use_style
from reproduce.report.tables import claims_table, provenance_note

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

# %% tags=["remove-input"]
results = run_study(
    "lmmk_hyperparameters",
    scale=scale,
    datasets=datasets,
    methods=methods,
    repeats=repeats,
    n_jobs=n_jobs,
    device=device,
    results_dir=results_dir,
    rerun=rerun,
)
claims_table(lmmk_hyperparameters.claims(results))

# %% [markdown]
# Differences are in points of accuracy, with a 95% interval; the [rules for
# verdicts](../book/verdicts.md) explain both. The verdicts are on LMMK with all impostors, and this
# page adds rules of its own:
#
# - The control for the accuracy at λ = 0 is the best baseline of Table 3.
# - λ selects fewer kernels if one is gone by λ = 14, and costs accuracy if the loss by then is more
#   than an accuracy's tolerance. Either holds partly if it happens only further on, by 0.9 λ_max.
# - A range of μ or k does well if its best value keeps up with the best of the whole sweep.
# - A large k costs accuracy if the best k under 10 beats each k from 10 on.
#
# ## The four panels
#
# Solid lines have all impostors, and dashed lines [the nearest](../book/lmmk.md#which-impostors).
# Bands are standard deviations over the runs. A fit with no kernel predicts the largest class.

# %% tags=["remove-input"]
_ = lmmk_hyperparameters.plot_figure2(results)

# %% [markdown]
# ## λ over its whole range
#
# λ competes with sums over all triples, so [the value that zeroes every
# weight](../book/lmmk.md#choosing-λ), λ_max, can lie far beyond the paper's 14. These panels go all
# the way to it.

# %% tags=["remove-input"]
_ = lmmk_hyperparameters.plot_whole_range(results)

# %% [markdown]
# ## Does λ > 0 gain accuracy?
#
# "Tuned λ" is chosen by cross-validation on the training images, and may be 0. "Gain at best" gives
# the claim every chance: it takes the positive λ of both sweeps that does best **on the test
# images**, so it overstates what a user would get. λ_max is the median over the runs.

# %% tags=["remove-input"]
lmmk_hyperparameters.penalty_table(results)

# %% [markdown]
# ## Method
#
# The splits, kernels and tuning are those of Table 3, on [Flowers17](lmmk_flowers17.ipynb) and [VOC
# 2007](lmmk_voc.ipynb). Each sweep varies one of k, μ and λ, and holds the other two at that run's
# tuned values. It holds λ as a share of λ_max, which itself changes with k and μ. The curves are
# accuracies on the test images, and nothing in the book is chosen from them.
#
# Flowers17 has 10 runs. VOC has one split and is swept once, with intervals taken over its test
# images. The `paper` scale sweeps it 10 times, from differently tuned values.
#
# ## What differs from the paper
#
# - The paper does not say at which values it holds the other two hyper-parameters.
# - We have its description of the figure but not the curves, so only the figures in its text are
#   compared.
# - Eq. 7 is solved with sums, as printed. If the authors took means, their λ of 14 lies further
#   along our axis, within the range of the second figure.
# - The descriptors are [our own](image_descriptors.ipynb). On Flowers17 their vocabularies come
#   from the first run's training images, some of which the other runs test on.
#
# ## Rerun
#
# ```shell
# papermill notebooks/lmmk_hyperparameters.ipynb out.ipynb -p rerun all
# ```
#
# Add `-p repeats 1` or `-p datasets flowers17` for a shorter run.
# The first run extracts the [descriptors](image_descriptors.ipynb). They and the outcome of each
# search are kept in the cache folder; delete its `tuning` folder to search again.

# %% tags=["remove-input"]
provenance_note(results)
