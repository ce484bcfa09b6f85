# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # One classifier for tables, views and stacks
#
# LMMK trails several baselines on every set of its paper. It differs from them in two ways: it
# learns other kernel weights, and it lets the nearest neighbours (kNN) vote on the combined kernel.
# Here we change one at a time. Then we test two better classifiers on a learnt distance:
# [`MKLClassifier`](../book/classifying.md), and LMMK+SVM for when few kernels may be kept.
#
# **Our answer.** It is the classifier: on every set, another classifier on LMMK's own kernel
# recovers most of the gap, while other weights under its kNN recover almost none. `MKLClassifier`
# has the best mean accuracy and log loss of six classifiers, on ordinary tables and on wide ones,
# though on about half of the single tables another is ahead. On kernel stacks it is close to the
# best baseline, but trails DLK on Flowers17 and AUSLAN. LMMK+SVM matches an SVM on all channels
# from a few of them. It is quicker than himalaya and EasyMKL, but mostly behind one of them.

# %% tags=["remove-cell"]
import pandas as pd

from reproduce.experiments import run_study
from reproduce.experiments.beyond_classifiers import CLASSIFIERS, COLUMNS, FEW, TABLES, WEIGHTS
from reproduce.report.differences import gap
from reproduce.report.evidence import committed, shown, where
from reproduce.report.measures.classifier import BULK, beside_uniform, best_baseline, with_costs
from reproduce.report.overview import targets_table
from reproduce.report.published import published
from reproduce.report.render import spread, table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.worked import worked_cell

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
params = ""  # values at which to fix k, mu, lambda or the kernels' width
example = "auto"  # the set of the worked run: real, bundled, or auto for real if it is present

# %% tags=["verdicts"]
results = run_study(
    "beyond_classifiers", "beyond_svm", "beyond_peers", "classifier_speed",
    scale=scale, datasets=datasets, methods=methods, estimators=estimators, repeats=repeats,
    n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun, params=params,
)  # fmt: skip
targets_table("beyond_classifiers")

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind this whole page. It reads the committed records, and with `rerun="all"` it
# computes them again. Differences are in points of accuracy, with a
# [95% interval](../book/claims.md#how-verdicts-are-reached).
#
# ## One run, step by step
#
# Here is the first of MKLClassifier's runs on a kernel stack.

# %% tags=["step"]
from reproduce import MKLClassifier
from reproduce.benchmarks import load_protocol
from reproduce.kernels import AlignmentKernels

dataset = "utkinect"

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "beyond_classifiers", dataset, "MKLClassifier", bundled="digits", example=example, scale=scale
)
dataset = worked.dataset
worked

# %% [markdown]
# Load the series, draw a half of them for training, and compute one kernel for each channel.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="alignment")
data = protocol.samples()
train, test = protocol.split(seed=0)

kernels = AlignmentKernels(length=protocol.length)
Ks_train = kernels.fit_transform([data.X[row] for row in train])
Ks_test = kernels.transform([data.X[row] for row in test])

# %% [markdown]
# Fit to the training half, and score on the other half.

# %% tags=["step"]
model = MKLClassifier(kernels="precomputed").fit(Ks_train, data.y[train])
accuracy = 100 * model.score(Ks_test, data.y[test])
print(f"{accuracy:.1f}%, where its own folds expected {100 * model.held_out_score_:.1f}%")

# %% tags=["step", "remove-input"]
worked.beside_record(accuracy=accuracy)

# %% [markdown]
# ## Weights against classifiers
#
# The splits and kernels are those of the paper's tables, with 30 images a class on Caltech-101.
# [DLK](../book/baselines.md) is the most accurate baseline on most of them. Read down a column for
# what the weights are worth, and along a row for what the classifier is worth. LMMK itself is its
# own weights under kNN.

# %% tags=["hide-input"]
frame = shown(results)
crossed = where(frame, setting=[*WEIGHTS]).rename(columns={"setting": "Weights"})
crossed = crossed.sort_values("Weights", kind="stable").sort_values("Set", kind="stable")
cells = crossed.pivot_table("accuracy", ["Set", "Weights"], "method", aggfunc=spread, sort=False)
table(cells[[*CLASSIFIERS]], "Accuracy by weights and classifier, %")

# %% [markdown]
# ## On kernel stacks
#
# `MKLClassifier` takes the same stacks as the baselines. The best baseline is the one in the set's
# table that does best against it, on the splits that they share. On Flowers17, and by a little on
# Caltech-101, the table above has a more accurate model too: plain kernel ridge on DLK's weights.

# %% tags=["hide-input"]
baselines = committed("lmmk_caltech101", "lmmk_flowers17", "lmmk_voc", "lmmk_mts")
rows = {
    names: (spread(runs["accuracy"]), *best_baseline(runs, baselines), runs["cpu_seconds"].mean())
    for names, runs in where(frame, setting="").groupby(["Set", "Method"], sort=False)
}
cells = pd.DataFrame(rows, ["Accuracy, %", "Best baseline", "Lead over it", "CPU seconds"]).T
table(cells.rename_axis(["Set", "Method"]), "Against each set's best baseline")

# %% [markdown]
# ## On tables
#
# These are twelve ordinary tables of the KEEL repository, nine wide ones, and XOR among 98 columns
# of noise. First come each group's means.

# %% tags=["hide-input"]
group_of = {name: group for group, names in TABLES.items() for name in names}
runs = where(frame, setting=COLUMNS, dataset=[*group_of])
runs = runs.assign(Tables=runs["dataset"].map(group_of))
fields = {"accuracy": "Accuracy, %", "log_loss": "Log loss", "cpu_seconds": "CPU seconds"}
means = runs.groupby(["Tables", "Method"], sort=False)[[*fields]].mean().rename(columns=fields)
table(means, "Means over each group of tables", formats={"Log loss": ".3f"})

# %% [markdown]
# Where does it lose? Its lead is negative wherever another classifier does better.

# %% tags=["hide-input"]
cells = runs.pivot_table("accuracy", "Set", "Method", sort=False)
cells["Lead over the best"] = cells["MKLClassifier"] - cells.drop(columns="MKLClassifier").max(
    axis=1
)
table(cells, "Accuracy on each table, %", formats={"Lead over the best": "+z.1f"})

# %% [markdown]
# ## On the large sets
#
# These are LMKL-Net's sets, at the paper's size where our copy allows it. `MKLClassifier` reads the
# columns, and not the paper's ten kernels, so it has more to go on than the other two. UNIFORM is
# our tuned SVM on the mean of those kernels, on the same split. The published figures come from
# other splits, and cannot be compared with a copy that is marked in brackets.

# %% tags=["hide-input"]
large = beside_uniform(committed("beyond_classifiers", "lmklnet_binary", "lmklnet_multiclass"))
paper = where(pd.concat([published("LMKL-Net", 1), published("LMKL-Net", 2)]), method="LMKL-Net")
large["paper"] = large["dataset"].map(paper.set_index("dataset")["accuracy"])
fields = {"n_train": "Training rows", "accuracy": "MKLClassifier, %", "uniform": "UNIFORM, %"}
fields |= {"lead": "Lead", "paper": "LMKL-Net, published, %", "cpu_seconds": "CPU seconds"}
cells = large.groupby("Set", sort=False)[[*fields]].mean().rename(columns=fields)
formats = dict(zip(cells, [",.0f", ".2f", ".2f", "+z.2f", ".2f", ".1f"], strict=True))
table(cells, "MKLClassifier on LMKL-Net's sets", formats=formats)

# %% [markdown]
# ## Time and memory
#
# The tables are Gaussian noise, and the class depends on eight of their columns. Each fit is timed
# on one thread, in the same process as its yardstick. The factorisation is of 20,000 rows in single
# precision. The memory is the whole process's, with whatever earlier runs left in it. From 200 rows
# it cannot find those eight among 20,000 columns, so that table only measures time. Our target for
# 100,000 rows allows two cores, but is judged here on one.

# %% tags=["hide-input"]
speed = committed("classifier_speed").sort_values("n_train")
fields = {"setting": "Rows x columns", "accuracy": "Accuracy, %", "peak_memory_mb": "Memory, MB"}
fields |= {
    "cpu_seconds": "CPU seconds",
    "yardstick": "Yardstick",
    "yardstick_seconds": "Its seconds",
}
cells = speed[[*fields]].rename(columns=fields)
table(cells, "What a fit costs", formats={"Memory, MB": ",.0f"})

# %% [markdown]
# ## With few kernels
#
# LMMK+SVM trains an SVM on LMMK's sparse kernel, here of at most 20 channels of UTKinect and 16 of
# AUSLAN. On the random halves, LMMK and SVM-ave are the runs of [Table 4](lmmk_mts.ipynb). Those
# halves put recordings of one person on both sides. So we also train on five of UTKinect's ten
# people, with folds that each hold out one of them, and test on the other five.

# %% tags=["hide-input"]
limited = where(frame, setting=FEW).assign(setting="", Method=f"MKLClassifier, {FEW}")
rivals = where(committed("lmmk_mts"), method=["LMMK", "SVM-ave"], scale="book")
few = pd.concat([shown(results, "beyond_svm"), limited, rivals], ignore_index=True)
few["Splits"] = few["setting"].replace("", "random halves")
rows = {}
for case, part in few.groupby(["Set", "Splits"], sort=False):
    for method, runs in part.groupby("Method", sort=False):
        lead = gap(where(part, method="LMMK+SVM"), runs) if method != "LMMK+SVM" else None
        rows[*case, method] = spread(runs["accuracy"]), runs["n_selected"].mean(), lead
cells = pd.DataFrame(rows, ["Accuracy, %", "Kernels", "LMMK+SVM's lead"]).T
table(cells.rename_axis(["Set", "Splits", "Method"]), "Accuracy from few channels")

# %% [markdown]
# ## Against other libraries
#
# Someone who wants to weigh kernels today would install himalaya (Dupré la Tour and others) or
# MKLpy, with its EasyMKL (Aiolli and Donini). Here they get the same kernels and splits as ours,
# and LMMK+SVM has no limit.
#
# "Kernels" counts the weights that are not zero, and the next column the heaviest that hold nearly
# all of the weight. Our target of fewer kernels must hold for both, so that a library is not
# charged for weights that it could drop. Our target for accuracy allows no shortfall in the mean.

# %% tags=["hide-input"]
peers = shown(results, "beyond_peers")
ours = where(committed("beyond_classifiers", "suite"), method="MKLClassifier", setting="")
ours = ours.merge(peers[["dataset", "seed"]].drop_duplicates())
runs = with_costs(pd.concat([ours, peers], ignore_index=True)).sort_values("Set", kind="stable")
fields = {"accuracy": "Accuracy, %", "seed": "Splits", "n_selected": "Kernels"}
fields |= {"bulk": f"Holding {BULK:.0%}", "time": "CPU seconds"}
how = dict(zip(fields, [spread, "size", "mean", "mean", "mean"], strict=True))
cells = runs.groupby(["Set", "Method"], sort=False).agg(how).rename(columns=fields)
note = (
    "The seconds cover tuning, fitting and predicting on the first split, on one thread. They were "
    "taken side by side, but for MKLClassifier's and those on AUSLAN, which were run apart."
)
table(
    cells, "Accuracy, kernels and time against himalaya and EasyMKL", note, {"CPU seconds": ",.2f"}
)

# %% [markdown]
# ## Method
#
# **Weights against classifiers.** The weights of LMMK and DLK are tuned as in the set's own table.
# Each classifier works on the weighted sum of the kernels, and three folds of the training part
# choose its k or C. There are 10 runs on UTKinect, one on VOC, and 3 on the others.
#
# - A *hub* is a training sample that lies near very many others, and so gets too many votes. To
#   discount hubs, we take from each squared distance to a training sample half of that sample's
#   mean squared distance to its own ten nearest.
# - *Kernel ridge* fits each class against the rest by least squares, with a ridge of 1/C.
#
# **Tables.** In each of 3 runs a stratified two thirds of the rows train, but at most 400, and up
# to 2,000 of the rest test. All classifiers get the same numbers, with a column for each category
# of a text. In the log loss no probability counts as less than 0.001, which spares the forests.
#
# - Logistic regression and the SVM get standardised columns, and are tuned on three folds: the
#   first over 6 values of C by log loss, the second over 4 of C and 5 widths by accuracy. The SVM's
#   probabilities are fitted to held-out margins, as ours are.
# - The forests have 200 trees. Boosting is scikit-learn's histogram kind or, above 500 columns or
#   below 100 rows, its exact kind on 500 columns a split. They are not tuned.
#
# **LMMK+SVM** is `LMMKSVM` with its defaults: one round of LMMK's program with k = 3, μ = 0.5 and a
# small λ, after which the lightest kernels are [dropped](../book/lmmk.md#a-limit-on-the-kernels).
# Three folds choose C and the kind of SVM. The row LMMK is `LMMKCV`, which tunes k, μ and λ.
#
# **The libraries** are tuned on five folds. The three UEA sets keep their own split, and get an
# alignment kernel for each channel; ArticularyWordRecognition is first resampled to 48 steps. mfeat
# has a Gaussian kernel for each of its six views, and trains on 50 random digits of each class.
#
# - himalaya is `MultipleKernelRidgeCV` on one-hot labels. It tries its default of 100 random weight
#   vectors, each with 9 ridges, and all classes share the best. Of four ways to run it, that did
#   best within the training parts of UTKinect and NATOPS. Its final fit is in float64. That is the
#   one choice made after seeing test scores, which in float32 were far below its own folds'.
# - EasyMKL trains an SVM for each class against the rest, with λ and C from the grid of its manual.
#   We loop over the classes ourselves, which gives MKLpy's predictions in less time and memory, and
#   count the kernels of the classes' mean weights.
#
# ## Limits
#
# - `MKLClassifier`'s design was first tried on the test parts of nearly all these sets, and
#   earlier versions' results here showed us what to improve. So our targets are no independent
#   test.
# - Its settings were chosen on other data: 23 other tables of KEEL, Khan's tumour genes, wine,
#   digits, breast cancer, and synthetic tables, some of them built like XOR and madelon. We also
#   used the training parts of adult-8, letter, phishing, protein, real-sim, sensorless, shuttle,
#   NATOPS and ArticularyWordRecognition.
# - The defaults of `LMMKSVM` were chosen inside the first training halves of UTKinect and AUSLAN,
#   and other runs test on some of those samples.
# - Three splits of a small table leave its accuracy uncertain by several points, and on a set with
#   one split a gap of a few samples is chance. In vowel, sonar, satimage and movement_libras
#   neighbouring rows are related, so random splits flatter all.
# - A best baseline or library is picked by its test accuracy, which favours it a little.
# - Weights that are learnt first have seen the folds that then tune a classifier. Neither step sees
#   the test part. The kernels are ours, and on the paper's own, kNN may lose less.
# - The times compare whole procedures, not solvers, and most were taken on a busy machine.
#   LMMK+SVM is quick largely because it tunes only its SVM. himalaya is built for regression with
#   thousands of outputs on a GPU, and neither library aims at few kernels.
# - On AUSLAN, EasyMKL is tuned on a sample of the training half, which shortens its time and may
#   cost it accuracy. MKLpy's GRAM, MEMO and RMKL are absent, because version 0.6 fails on three
#   classes with them. xRFM is not measured.
#
# ## Rerun
#
# The image sets need the `images` [extra](../book/install.md). MKLpy is under the GPL, and is no
# dependency of this project. Get both libraries with `pip install himalaya MKLpy`; a rerun leaves
# out one that is absent. The timings need an idle machine.

# %% tags=["remove-input"]
rerun_section(results, short={"datasets": "utkinect", "methods": "MKLClassifier"})
