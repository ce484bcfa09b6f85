# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The λ path, and which kernels to keep
#
# The paper sets λ and sees which kernels are left. A user more often knows how many sensors they
# can afford, and wants to know which are there by chance. `lmmk_path` gives the weights for every λ
# at once, `LMMK(max_kernels=n)` keeps at most n kernels, and `lmmk_stability` counts how often each
# is selected from random halves of the samples.
#
# **Our answer.** The whole path is exact, and costs a few default fits. As a way to choose n
# kernels, LMMK cannot be told from ranking them by mutual information or by a random forest. Where
# there is a signal the stable kernels are true ones, but weak ones beside strong ones are often
# missed, and on pure noise a few look stable all the same.

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

from reproduce.datasets.timeseries import UTKINECT_CHANNELS
from reproduce.experiments import run_study
from reproduce.experiments.beyond_stability import DECOYS, STRENGTHS
from reproduce.lmmk.stability import THRESHOLD
from reproduce.report.differences import gaps
from reproduce.report.evidence import about, shown, where
from reproduce.report.figures import show_figure
from reproduce.report.overview import targets_table
from reproduce.report.render import spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import GREY, marked, use_style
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
estimators = ""  # your own classifiers, as comma-separated module:Class
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is present

# %% tags=["verdicts"]
results = run_study(
    "beyond_path", "beyond_stability", scale=scale, datasets=datasets, methods=methods,
    estimators=estimators, repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir,
    rerun=rerun,
)  # fmt: skip
targets_table("beyond_path")

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind this whole page. It reads the committed records, and with `rerun="all"` it
# computes them again.
#
# ## One run, step by step
#
# Here LMMK chooses five channels of a time series, and an SVM classifies from those alone.

# %% tags=["step"]
from reproduce import LMMK, LMMKSVM, lmmk_path, lmmk_stability, load_task

dataset = "utkinect"

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "beyond_path", dataset, "LMMK", bundled="digits", setting="n=5", example=example, scale=scale
)
dataset = worked.dataset
worked

# %% [markdown]
# Take the first split of [Table 4](lmmk_mts.ipynb), with one kernel for each channel. The path
# solves LMMK at 20 values of λ. These are the numbers of kernels that they keep.

# %% tags=["step"]
task = load_task(dataset, seed=0, kernels="alignment")
Ks_train, y_train, names = task.Ks_train, task.y_train, task.kernel_names
lmmk_path(Ks_train, y_train).n_selected

# %% [markdown]
# Ask for five kernels instead, and see what share of 40 random halves select each of them.

# %% tags=["step"]
kept = LMMK(max_kernels=5).fit(Ks_train, y_train).weights_ > 0
found = lmmk_stability(Ks_train, y_train, n_resamples=40, random_state=0)
{names[m]: float(found.frequencies[m]) for m in kept.nonzero()[0]}

# %% [markdown]
# Train an SVM on their average. Given a single kernel, `LMMKSVM` is a plain SVM that tunes its C.

# %% tags=["step"]
equal = kept / kept.sum()
svm = LMMKSVM(mu=1, random_state=0, multi_class="ovo").fit(Ks_train @ equal, y_train)
accuracy = 100 * svm.score(task.Ks_test @ equal, task.y_test)
print(f"{accuracy:.1f}% with {kept.sum()} channels")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy, n_selected=kept.sum())

# %% [markdown]
# ## The path
#
# In the first panel each line is one of UTKinect's channels, on the training half of the first run.
# The four that are heaviest at the largest λ are named, and the others are grey.

# %% tags=["hide-input"]
frame = shown(results)
timed = where(frame, setting="timing").set_index("Set")
path = timed.loc["UTKinect"]
shares = 100 * pd.DataFrame(path["path_shares"], path["lam_ratios"], UTKINECT_CHANNELS)
heaviest = shares.T.nlargest(4, sorted(shares.index, reverse=True)).T
named = heaviest.melt(var_name="Channel", ignore_index=False).reset_index()
counts = timed.explode(["lam_ratios", "path_n_selected"]).reset_index()

_, (left, right) = plt.subplots(1, 2, figsize=(7, 3.2), sharex=True, width_ratios=(3, 2))
left.plot(shares, color=GREY, lw=0.6, alpha=0.5)
sns.lineplot(**marked(named, "Channel"), style="Channel", x="index", y="value", ax=left)
sns.lineplot(**marked(counts, "Set"), style="Set", x="lam_ratios", y="path_n_selected", ax=right)
for ax, label in ((left, "share of the weight (%)"), (right, "kernels kept")):
    ax.set(xscale="log", xlabel=r"$\lambda / \lambda_{\max}$", ylabel=label)
right.set_ylim(0, 70)
show_figure(
    left,
    "Each channel's share of the weight on UTKinect as λ grows, and the number of kernels kept on "
    "each set. A few named channels take over as the others drop to zero.",
)

# %% [markdown]
# ## What the path costs
#
# [The path](../book/lmmk.md#the-whole-path) starts most points between solved neighbours, and its
# points share their passes over the stack. Each must still be solved and proved optimal.
#
# A point of the default path is one round of LMMK, so the like-for-like unit is the mean cold fit
# of one round at the same values of λ. `LMMK().fit`, which a user would time, does up to three
# rounds. The targets above give the cost in both units.

# %% tags=["hide-input"]
headings = {
    "n_train": "Samples",
    "n_kernels": "Kernels",
    "seconds": "The path, s",
    "fit_seconds": "One point from cold, s",
    "default_fit_seconds": "One default fit, s",
    "n_same_selection": "Points with the cold fit's kernels",
}
costs = timed[[*headings]].rename(columns=headings).convert_dtypes()
note = f"On one thread of {', '.join(timed['hardware'].unique())}."
table(costs, "The cost of a path of 20 points", note, dict.fromkeys(costs.columns[2:5], ".3f"))

# %% [markdown]
# ## Accuracy against n
#
# Four ways to choose n kernels meet on the same splits. Each sees only the training part, and hands
# its choice to the same classifier: an SVM on the plain average of the chosen kernels, with C tuned
# in the same folds. So only the choice differs.
#
# | Line | Chooses |
# |---|---|
# | LMMK | what `LMMK(max_kernels=n)` keeps, which may be fewer than n |
# | λ alone | the point that keeps the most within n, on a path of 41 points |
# | mutual information | the n that tell most about the class, each judged alone |
# | random forest | the n most important in a forest of 300 trees |
#
# The fifth line, LMMK+SVM, is `LMMKSVM(max_kernels=n)` with its own weights. The dotted line is the
# accuracy with all the kernels.

# %% tags=["hide-input"]
sweep = frame[frame["setting"].str.startswith("n=")]
grid = sns.relplot(
    **marked(sweep), style="Method", x="max_kernels", y="accuracy", col="Set", kind="line",
    errorbar=None, dashes=False, linewidth=1, markeredgewidth=0, height=3.4,
)  # fmt: skip
for title, runs in where(frame, method="all kernels").groupby("Set"):
    grid.axes_dict[title].axhline(runs["accuracy"].mean(), color=GREY, ls=":")
budgets = sorted(sweep["max_kernels"].astype(int).unique())
grid.set(xscale="log", xticks=budgets, xticklabels=budgets)
show_figure(
    grid.set_axis_labels("kernels allowed, n", "accuracy (%)"),
    "Accuracy against the number of kernels allowed, with a panel for each set and a line for "
    "each way of choosing. All rise towards the accuracy of all kernels.",
)

# %% tags=["hide-input"]
five = pd.concat([where(frame, setting="n=5"), where(frame, setting="")])
accuracies = five.pivot_table("accuracy", "Method", "Set", aggfunc=spread, sort=False)
note = f"A method of your own gets all the kernels. {about(five)}"
table(accuracies, "Accuracy with five kernels and with all, %", note)

# %% [markdown]
# The next table averages LMMK's paired lead over n, with its [95%
# interval](../book/claims.md#how-verdicts-are-reached).

# %% tags=["hide-input"]
table(gaps(sweep, "LMMK"), "LMMK's lead in points of accuracy, averaged over n")

# %% [markdown]
# ## Which selections can be trusted
#
# After Meinshausen and Bühlmann's stability selection, a kernel is *stable* if at least three
# quarters of the random halves select it. [`reproduce select`](../book/your_files.md#select)
# reports these frequencies for your own file. Here they are tested where the truth is known.
#
# - **Strong, weak and mixed** are 120 synthetic series of 40 channels in four classes. Five
#   channels carry a curve that depends on the class. Against noise of size 1, its size is 1 in the
#   strong case, 0.5 in the weak, and from 1 down to 0.4 in the mixed.
# - **Noise only** is the same with no channel planted.
# - **Decoys** is a training half of UTKinect: its 60 channels, and a copy of each with the
#   recordings shuffled, which is noise by construction.
#
# A box holds the middle half of the channels of all runs, and its whiskers reach the extremes.

# %% tags=["hide-input"]
trials, cases = shown(results, "beyond_stability"), [*STRENGTHS, DECOYS]
channels = where(trials, method="stability").explode("frequencies")
is_true = channels.groupby(level=0).cumcount() < channels["n_real"]
channels["Channel"] = is_true.map({True: "true (left)", False: "noise (right)"})
channels["percent"] = 100 * channels["frequencies"].astype(float)
grid = sns.catplot(
    channels.reset_index(), x="setting", y="percent", hue="Channel", order=cases, kind="box",
    hue_order=["true (left)", "noise (right)"], whis=(0, 100), fill=False, gap=0.2, height=3.2,
)  # fmt: skip
grid.refline(y=100 * THRESHOLD, color=GREY)
show_figure(
    grid.set_axis_labels("", "halves that select it (%)"),
    "How often each channel is selected, true channels beside noise, in each case. With a "
    "signal the noise stays below the dashed threshold; with none, some of it rises above.",
)

# %% [markdown]
# | Row | Keeps |
# |---|---|
# | LMMK | what one fit with the defaults selects |
# | LMMK (larger λ) | what one fit selects at the halves' λ, a twentieth of the largest |
# | stability | the stable kernels, with the defaults: 40 halves |
# | stability (8 kernels a fit) | the same with `max_kernels=8` |
#
# The bound is Meinshausen and Bühlmann's on the expected number of noise channels kept,
# $q^2/((2\pi-1)M)$, where a half selects $q$ of the $M$ kernels and $\pi$ is the threshold.

# %% tags=["hide-input"]
trials = trials.assign(Case=trials["setting"], n_true=trials["n_selected"] - trials["n_false"])
counts = trials.groupby(["Case", "Method"])[["n_true", "n_false", "bound"]].mean().loc[cases]
counts.columns = ["True channels kept", "Noise channels kept", "Bound on the noise kept"]
table(counts, "What is found, and what is selected falsely", "Counts are means over the runs.")

# %% [markdown]
# ## Method
#
# - **Time series** have the splits and kernels of [Table 4](lmmk_mts.ipynb). The two rankings need
#   numbers, so each channel gives nine: its means over six stretches of time, its standard
#   deviation, its minimum and its maximum. A channel's score is the sum of theirs.
# - **Digits** is scikit-learn's table of 8 × 8 images, with one kernel for each pixel. The rankings
#   work on the pixels themselves, as they were designed to.
# - **Runs.** UTKinect has 10, AUSLAN 2 and digits 5, and each case of stability 10. The `paper`
#   scale has 10 of each set and 100 of each case. Timings are the best of up to five tries, on the
#   first run's training part.
# - **No selector is tuned.** LMMK has its defaults, and the rankings have scikit-learn's, but for
#   the number of trees. We chose how `max_kernels` drops kernels by cross-validation inside the
#   training halves of the first UTKinect run and the first AUSLAN run. The other runs test on some
#   of those samples. We chose stability's λ and threshold on other seeds of the same generator, and
#   on the training half of UTKinect's first run.
#
# ## Limits
#
# - Only the path of one round is timed. In later rounds each λ has neighbours of its own.
# - Both rankings are made once. Ranking again after each removal, or a forward search, costs more
#   and can avoid kernels that repeat each other; neither was tried.
# - On time series LMMK sees the alignment kernels that the classifier uses, while the rankings see
#   summaries. Digits has no such difference.
# - Dropping the lightest kernels is greedy. It does not find the best n of all, least of all for an
#   n of one or two.
# - Every row's SVMs set one class against another. The page compares ways to choose kernels, and
#   not classifiers.
# - Stability's λ is set relative to the best kernel. So LMMK selects something even from pure
#   noise, and what fits one sample by chance fits its halves too. Check the held-out accuracy
#   first, as `select` does, or set `max_kernels`.
# - For the same reason, a weak channel beside much stronger ones can be missed. A smaller
#   `lam_ratio` finds more, and lets in more noise.
# - Channels that repeat each other take turns, so a needed one may not be stable. UTKinect's joints
#   do, and not all of them are informative: its count of true channels is no rate of recovery.
# - The synthetic noise channels are independent of each other and of the planted ones, which is the
#   easy case.
#
# ## Rerun

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "digits,synthetic", "repeats": 1})
