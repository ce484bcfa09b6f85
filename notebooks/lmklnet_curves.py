# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LMKL-Net's Figs. 3 and 5: training curves
#
# The paper trains for 200 epochs, but its claim about speed counts only 50, on the ground that the
# curves have converged by then (§4.3). It also says that sharing the network's first layer saves
# time and costs no accuracy (§3.2).
#
# **Our answer.** On the two-class sets 50 epochs are enough, but on most multiclass sets the later
# ones add more than a point, and on aloi, the set of the claim about speed, several. Tuning their
# number closes most of the gap to a tuned SVM on three of the four sets that we tried. Sharing
# costs no accuracy in our small runs, but saves time only in the second of two readings of the
# paper's Fig. 2.

# %% tags=["remove-cell"]
import pandas as pd
import seaborn as sns

from reproduce.benchmarks.networks import ANCHORED, GATELESS, HIDDEN, NET, SEPARATE
from reproduce.experiments import run_study
from reproduce.experiments.lmklnet_curves import BINARY_SETS, MULTICLASS_SETS
from reproduce.report.differences import leads
from reproduce.report.evidence import at_full_size, committed, nearest, sizes, where
from reproduce.report.figures import show_figure
from reproduce.report.measures.lmklnet import (
    ENOUGH,
    SMOOTHED,
    largest,
    late_gains,
    mean_curves,
    overfitting,
    with_curves,
)
from reproduce.report.overview import claims_table, targets_table
from reproduce.report.render import Html, paragraph, spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.style import BLUE, GREY, RED, use_style
from reproduce.report.worked import worked_cell

use_style()

# %% tags=["parameters", "hide-input"]
scale = "book"  # smoke, book or paper
datasets = ""  # comma-separated; empty for all
methods = ""  # comma-separated; empty for all
repeats = None  # None for the experiment's own numbers
n_jobs = 1  # worker processes; -1 for one on each core
device = "cpu"  # used by the networks alone
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
params = ""  # values at which to fix the epochs, lr, gate or the kernels' width
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is quick

# %% tags=["hide-input"]
frame = committed("lmklnet_curves", "lmklnet_binary", "lmklnet_multiclass")
shared = with_curves(frame)
separate = with_curves(frame, SEPARATE).merge(shared[["dataset", "n_train"]].drop_duplicates())
drawn = pd.concat([separate.assign(Layout="Fig. 1"), shared.assign(Layout="Fig. 2")])
drawn["Set"] += drawn["n_train"].map("\nN={:,}".format)
curves = drawn.groupby(["dataset", "Set", "Layout"]).apply(mean_curves)
lines = curves.melt(ignore_index=False).reset_index()
lines[["Samples", "Measure"]] = lines["variable"].str.split("_", expand=True)


def draw(sets):
    grid = sns.relplot(
        where(lines, dataset=sets), x="Epoch", y="value", row="Measure", col="Set", kind="line",
        hue="Layout", palette={"Fig. 1": BLUE, "Fig. 2": RED}, style="Samples", lw=1.1,
        hue_order=["Fig. 1", "Fig. 2"], style_order=["test", "train"], height=2.6,
        facet_kws={"sharey": False}, errorbar=None,
    )  # fmt: skip
    grid.refline(x=ENOUGH, color=GREY, lw=0.8, ls="-").set_titles("{col_name}: {row_name}")
    grid.axes[0, 0].set_ylabel("Cross-entropy")
    grid.axes[1, 0].set_ylabel("Accuracy (%)")
    return grid


figure3 = show_figure(
    draw(BINARY_SETS),
    "LMKL-Net's Fig. 3: loss and accuracy over the epochs on the two-class sets, for training and "
    "test samples. The test loss rises again, while the test accuracy changes little.",
)
caption = paragraph(
    "Above is our Fig. 3, of two-class sets, and below our Fig. 5, of multiclass ones. Each set is "
    "drawn at the largest size N that has a curve. Fig. 2 is the paper's final network, whose "
    "gate and perceptron share their first layer, and Fig. 1 has separate layers. Training values "
    "are means over an epoch's steps. The grey line marks epoch 50.",
    "table-note",
)
figure5 = show_figure(
    draw(MULTICLASS_SETS),
    "LMKL-Net's Fig. 5: loss and accuracy over the epochs on the multiclass sets, for training and "
    "test samples. The test accuracy levels off well below the training accuracy.",
)

# %% tags=["verdicts"]
results = run_study(
    "lmklnet_curves", "lmklnet_epochs", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
    params=params,
)  # fmt: skip
Html(figure3 + caption + figure5)

# %% tags=["remove-input"]
rerun_note(results)

# %% tags=["remove-input"]
claims_table("lmklnet_curves")

# %% [markdown]
# The call at the top reads the records of this page's own runs, and with `rerun="all"` it computes
# them again. The larger runs are those of [Table 1](lmklnet_binary.ipynb) and
# [Table 2](lmklnet_multiclass.ipynb). A claim that the accuracy does not change holds if it changes
# by at most one point, and partly if by at most two. The other rules stand beside their tables, and
# in the [rules for verdicts](../book/claims.md#how-verdicts-are-reached).
#
# ## One run, step by step
#
# A curve is one training run, with the test samples scored after each epoch.

# %% tags=["step"]
from reproduce import LMKLNet
from reproduce.benchmarks import load_protocol
from reproduce.kernels import RBFBank

dataset, size = "letter", 600

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "lmklnet_curves",
    dataset,
    "LMKL-Net",
    bundled="digits",
    example=example,
    scale=scale,
)
if not worked.real:
    dataset, size = worked.dataset, 150
worked

# %% [markdown]
# Load the set, and draw the training and the test samples.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="rbf", n_train=size, n_test=size)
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
# Train for the paper's 200 epochs, and read the test accuracy at three of them. Rounding differs
# between processors and grows during training, so the result may differ a little from the record.

# %% tags=["step"]
model = LMKLNet(epochs=200, random_state=0)
model.fit(Ks_train, data.y[train], eval_set=(Ks_test, data.y[test]))
accuracy = 100 * model.history_["eval_accuracy"]
for epoch in (10, 50, 200):
    print(f"{accuracy[epoch - 1]:.1f}% after {epoch} epochs")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy[-1], tolerance=1.5)

# %% [markdown]
# ## Do 50 epochs suffice?
#
# They do if the later epochs gain at most a point. The gain depends on the number of samples, so
# each set is judged on its largest runs. At the paper's scale, the network without a gate stands in
# where the paper's own has no curve.

# %% tags=["hide-input"]
runs = late_gains(frame)
columns = {"early": "At epoch 50, %", "accuracy": "At the end, %", "gain": "Gain"}
gains = runs.groupby(["Set", "Method"])[[*columns]].mean().rename(columns=columns)
twins = ", ".join(runs.loc[runs["curves"].isna(), "Set"].unique())
note = "Single epochs are noisy, so epoch 50 is the mean of the five up to it."
note += f" On {twins} it is a separate run of 50 epochs on the same split." * bool(twins)
gains = sizes(runs).join(gains.reset_index("Method"))
table(gains, "Test accuracy early and late", note, {"Gain": "+z.1f"})

# %% [markdown]
# Part of a gain may come from the falling learning rate, and not from the added epochs: on aloi,
# [a run planned for 50](lmklnet_timing.ipynb) ends within a point of this one, on fewer test
# samples. Here are the curves that we have at the paper's size, as means of five epochs.

# %% tags=["hide-input"]
runs = largest(frame[at_full_size(frame)].dropna(subset="curves"))
runs["Set"] += runs["method"].map({NET: "", GATELESS: ", no gate"})
behind = {
    title: mean_curves(part)["test_accuracy"].rolling(SMOOTHED).mean() - part["accuracy"].mean()
    for title, part in runs.groupby("Set")
}
grid = sns.relplot(pd.DataFrame(behind), kind="line", lw=1.2, height=3.2)
show_figure(
    grid.refline(x=ENOUGH, color=GREY, lw=0.8, ls="-").set(
        ylim=(-20, 5), ylabel="Test accuracy less the last (points)"
    ),
    "Test accuracy at the paper's size, over 200 epochs, with a line for each set. At epoch 50, "
    "the accuracy on covtype and on aloi is still well below its last.",
)

# %% [markdown]
# ## Overfitting
#
# The test loss counts as rising if it ends more than a fifth above its least value.

# %% tags=["hide-input"]
columns = {
    "rise": "Last test loss ÷ least",
    "lost": "Points lost since the best epochs",
    "loss_gap": "Gap in loss",
    "accuracy_gap": "Gap in accuracy",
}
table(
    sizes(shared)[["Training samples"]].join(overfitting(frame).rename(columns=columns)),
    "How much LMKL-Net overfits",
    "The points lost compare means over five epochs. A gap is that between the training and the "
    "test samples, at the last epoch.",
    {"Gap in loss": ".2f"},
)

# %% [markdown]
# ## Against a tuned SVM
#
# The paper has LMKL-Net ahead of UNIFORM, an SVM on the average kernel, in both of its tables. We
# set ourselves two lesser targets, which those tables' runs decide.

# %% tags=["remove-input"]
targets_table("lmklnet_curves")

# %% [markdown]
# The SVM's C is tuned for each set. The network has no such control: it trains for a fixed number
# of epochs, without weight decay. That can be too many, when it fits the noise in its labels, or
# too few. So on four sets where it trails, we train for each of four lengths with a fifth of the
# training samples held out, and then on all of them for the best length.

# %% tags=["hide-input"]
tuned = committed("lmklnet_epochs").assign(method="Lead tuned")
untuned = frame.merge(tuned[["dataset", "scale", "n_train"]].drop_duplicates())
both = pd.concat([tuned, untuned.replace({"method": {GATELESS: "Lead untuned"}})])
held_out = pd.DataFrame([*tuned["validation"]], tuned["Set"]).add_suffix(" epochs")
tuning = held_out.groupby("Set").mean()
tuning["Median chosen"] = tuned["params"].str["epochs"].groupby(tuned["Set"]).median().astype(int)
tuning["Test, %"] = tuned.groupby("Set")["accuracy"].agg(spread)
gaps = {name: leads(both, name, ["UNIFORM"])["UNIFORM"] for name in ("Lead untuned", "Lead tuned")}
table(
    pd.concat([tuning, pd.DataFrame(gaps)], axis=1),
    "Tuning the epochs of the network without a gate, at book scale",
    "Under each number of epochs is the mean accuracy on the held-out fifth, in percent. Each run "
    "chooses for itself. Leads are over UNIFORM, on the test samples.",
)

# %% [markdown]
# If the book's smaller training sets were the cause, the gap would close at the paper's size. For
# the quicker network with [anchors](../book/lmklnet.md#variants), at 50 epochs, it narrows on some
# sets, most on aloi, but stays on adult-8 and news20.

# %% tags=["hide-input"]
by_scale = {}
for name in ("book", "paper"):
    runs = nearest(where(frame, scale=name), ANCHORED, "UNIFORM")
    gaps = leads(runs, ANCHORED, ["UNIFORM"])["UNIFORM"]
    samples = sizes(runs)["Training samples"].to_frame("samples")
    by_scale[f"{name.capitalize()} scale"] = samples.assign(lead=gaps)
small, large = (part["samples"] for part in by_scale.values())
grown = pd.concat(by_scale, axis=1).loc[large.sub(small) > 0]
table(grown, "The anchored network's lead over UNIFORM, at two sizes")

# %% [markdown]
# ## LMKL-Net's Figs. 1 and 2: sharing the first layer
#
# The method page draws [both layouts](../book/lmklnet.md#the-network).

# %% tags=["hide-input"]
runs = nearest(frame, NET, SEPARATE)
accuracies = runs.pivot_table("accuracy", "Set", "method", aggfunc=spread)
sharing = pd.concat([sizes(runs), accuracies, leads(runs, NET, [SEPARATE])], axis=1)
sharing.columns = [*sizes(runs), "Fig. 2, %", "Fig. 1, %", "Fig. 2's lead"]
table(sharing, "Accuracy with and without sharing")

# %% [markdown]
# The paper's text allows [two readings of Fig. 2](../book/lmklnet.md#two-readings-of-fig-2). In
# ours, sharing saves parameters but no matrix product. In the second, it saves three of the five
# large products. We judge the claim under both, on the GPU, and count an epoch as faster if its
# speed is a quarter higher. The times are from the [timing page](lmklnet_timing.ipynb)'s runs.

# %% tags=["hide-input"]
on_gpu = where(committed("lmklnet_timing"), dataset="aloi", device="cuda")
on_cpu = where(committed("lmklnet_speed"), setting="sharing")
seconds = [
    on_gpu.groupby("method")["epoch_seconds"].mean()[[SEPARATE, NET, HIDDEN]].tolist(),
    on_cpu[["separate_seconds", "shared_seconds", "hidden_seconds"]].mean().tolist(),
]
machines = pd.concat([on_gpu[:1], on_cpu[:1]])[["hardware", "Set", "n_train"]]
index = pd.MultiIndex.from_frame(machines, names=["Machine", "Set", "Training samples"])
layouts = ["Fig. 1", "Fig. 2, our reading", "Fig. 2, the second reading"]
table(pd.DataFrame(seconds, index, layouts), "Seconds an epoch, by layout", formats=".3g")

# %% [markdown]
# ## What differs from the paper
#
# - This page's own curves have 600 training samples. An epoch is then three steps where the paper's
#   is 79, and small differences are noise.
# - Our learning rate decays over the 200 epochs. At epoch 50 it still has most of its first value.
# - Our copy of the paper has no figures, so we chose Fig. 5's three sets, and judge the curves by
#   what the text says of them.
# - The test set is scored after each epoch only to draw the curves. It chooses nothing.
# - The paper has one setting for all sets, so its tables' verdicts rest on the untuned network.
# - The tuned network has no gate, which makes it far cheaper to train. So the tuning says nothing
#   of a gap that is [the gate's doing](lmklnet_gates.ipynb). Its four sets were picked for their
#   shortfall on the test samples, but the epochs are chosen without those.
#
# ## Rerun
#
# For the paper's size add `-p scale paper`, and [use a GPU](../book/gpu.md).

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "letter", "methods": "LMKL-Net", "repeats": 1})
