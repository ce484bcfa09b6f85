# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The image descriptors behind LMMK's tables
#
# The LMMK paper names 15 descriptors and gives no settings for them. A verdict on its image tables
# is worth only as much as ours are, so this page says what each one is, and what it costs. [Table
# 2](lmmk_descriptor_weights.ipynb) has the accuracy of Caltech-101's ten, each alone.
#
# **Our answer.** Our copies of the three image sets can be described on a laptop, well within an
# afternoon. That takes shortcuts in four of the descriptors, which change their distances little
# and cost a little accuracy on average.

# %% tags=["remove-cell"]
from reproduce.experiments import run_study
from reproduce.experiments.image_descriptors import AS_USED, EXACT, FOLDS, MATCHED, PLAIN, SVM_C
from reproduce.experiments.visual_words import FROM_TEST, FROM_TRAINING
from reproduce.report.evidence import committed, where
from reproduce.report.overview import targets_table
from reproduce.report.render import table
from reproduce.report.rerun import rerun_note, rerun_section
from reproduce.report.worked import worked_cell

# %% tags=["parameters", "hide-input"]
scale = "book"  # smoke, book or paper
datasets = ""  # comma-separated; empty for all
methods = ""  # comma-separated; empty for all
repeats = None  # unused: nothing here is random
n_jobs = 1  # worker processes; -1 for one on each core
device = "cpu"  # used by the networks alone
results_dir = ""  # empty for your rerun folder
rerun = "none"  # none, missing or all
example = "auto"  # the set of the steps: real, or else the bundled digits

# %% tags=["verdicts"]
results = run_study(
    "image_descriptors", scale=scale, datasets=datasets, methods=methods,
    repeats=repeats, n_jobs=n_jobs, device=device, results_dir=results_dir, rerun=rerun,
)  # fmt: skip
targets_table("image_descriptors")

# %% tags=["remove-input"]
rerun_note(results)

# %% [markdown]
# That call stands behind the measurements on this page. It reads the committed records, and with
# `rerun="all"` it computes them again.
#
# ## One run, step by step
#
# A descriptor turns each image into values, and gives a distance between two images' values. Here
# is SIFT-Dist, scored as in the table of shortcuts below.

# %% tags=["step"]
import io

import numpy as np

from reproduce.benchmarks import load_protocol
from reproduce.descriptors import DESCRIPTORS, load_image

dataset = "caltech101"

# %% tags=["step", "remove-input"]
worked = worked_cell(
    "image_descriptors", dataset, "SIFT-Dist", setting="as used",
    bundled="digits", example=example, scale=scale, slow=True,
)  # fmt: skip
dataset = worked.dataset
worked

# %% [markdown]
# Draw 10 training images from each of 25 classes.

# %% tags=["step"]
protocol = load_protocol(dataset, kernels="descriptors", n_per_class=10)
data = protocol.samples()
train, _ = protocol.split(seed=0)
classes = np.random.default_rng(0).permutation(np.unique(data.y[train]))[:25]
rows = train[np.isin(data.y[train], classes)]

# %% [markdown]
# Describe each image at its edge points. Then learn the principal axes of those descriptions,
# without labels, and compress each image's points along them.

# %% tags=["step"]
descriptor = DESCRIPTORS["SIFT-Dist"]
points = [descriptor.describe(load_image(io.BytesIO(data.X[row]))) for row in rows]
vocabulary = descriptor.vocabulary(points)
values = np.array([descriptor.values(each, vocabulary) for each in points])
values.shape

# %% [markdown]
# Match every image with every other, and count how often the nearest one is of the same class.

# %% tags=["step"]
D = descriptor.distance(values, values)
np.fill_diagonal(D, np.inf)
y = data.y[rows]
accuracy = 100 * np.mean(y[D.argmin(axis=1)] == y)
print(f"{accuracy:.1f}% of {len(y)} images")

# %% tags=["step", "remove-input"]
worked.beside_record(knn_accuracy=accuracy, n_train=len(y))

# %% [markdown]
# ## What each one is
#
# SIFT and geometric blur see the image scaled to an area of 224² pixels, and self-similarity to
# 100². HSV shrinks it to a square of 96 pixels, C2-ML to one of 140, and the rest to one of 128.
# The list under the table explains its terms.
#
# | Descriptor | Values | Distance |
# |---|---|---|
# | SIFT-Dist | OpenCV's upright SIFT of 64-pixel patches at edge points | matching, displacement |
# | GB-Dist | Geometric blur at edge points: 4 edge channels, 51 offsets | matching, displacement |
# | GB | The values of GB-Dist | matching |
# | SS-Dist | Self-similarity at edge points, in 3 rings × 12 angles | matching, displacement |
# | SIFT-SPM | SIFT on a grid at 3 scales; 1,024 words in a pyramid | Euclidean |
# | SS-SPM | Self-similarity on a grid; 512 words in a pyramid | Euclidean |
# | DSIFT | SIFT of 16-pixel patches on a grid; 1,024 words in regions | Euclidean, centred |
# | DCSIFT | DSIFT on three opponent colour channels, joined | Euclidean, centred |
# | C2-SWP | The best match anywhere to each of 1,000 patches | Euclidean, standardised |
# | C2-ML | The best nearby match to each of 4,000 sparse patches | Euclidean, standardised |
# | PHOG | 20 orientations at Canny edges, in a pyramid | χ² |
# | HOG | scikit-image's, with 9 orientations in 8 × 8 cells | Euclidean, centred |
# | GIST | Gabor magnitudes at 4 scales and 8 orientations, in 4 × 4 cells | Euclidean |
# | Gabor | Magnitudes' mean and spread, at 4 scales and 6 angles | Euclidean, standardised |
# | HSV | A histogram of 24 × 6 × 4 colours, weighted towards the middle | Euclidean |
#
# - **Edge points** are up to 400 of the points that Canny's detector finds, spread over the image.
#   Geometric blur samples the edges at offsets of up to 48 pixels from a point, each blurred by a
#   quarter of its offset. Self-similarity compares the 3 × 3 patch at a point with those within 15
#   pixels.
# - **Matching.** Each point of one image is paired with its best match in the other. D² is the mean
#   cost of those matches, over both directions. A match costs the squared distance between the two
#   points' values, which are whitened and of unit length.
# - **Displacement** adds to that cost twice the squared distance between the two points' positions,
#   measured in shares of the image's sides.
# - **Words** are k-means centres of the points' values. A point shares its vote among its 5 nearest
#   words. Histograms of words and of colours are compared by their fourth roots, so that a repeated
#   texture counts for less.
# - A **pyramid** has a histogram for each cell of three grids, of 1, 4 and 16 cells. The
#   **regions** are the whole image, its middle, its top and its bottom.
# - **C2** patches are cut from the local maxima of Gabor responses: at 16 sizes and 4 orientations
#   for C2-SWP, and at 10 scales and 8 orientations, with inhibition, for C2-ML. C2-ML looks for a
#   patch only near the place that it was cut from.
# - **Centred** values have their mean over the training images subtracted and are scaled to unit
#   length, which keeps any image from being near all others. **Standardised** ones get unit spread.
# - We take the square roots of SIFT's histograms. In SIFT-Dist and SIFT-SPM, each gradient
#   direction also gets 0.3 of its opposite, since an object may be lighter or darker than its
#   background.
#
# Words, patches, principal axes and scales are learnt from 240 training images of a set's first
# run, without their labels. We chose the settings by cross-validation among that run's training
# images. On Caltech-101 and Flowers17, other runs test on some of those images.
#
# To see what that is worth, we learnt Flowers17's vocabularies twice: from the 240 images that a
# split trains on, and from the 240 that it tests on. That is the worst case, since in the book's
# runs about half are test images. Here are the points of accuracy that it gains, over 20 splits.

# %% tags=["hide-input"]
words = committed("visual_words").pivot_table("accuracy", "Method", "setting")
gains = (words[FROM_TEST] - words[FROM_TRAINING]).rename("Gain")
table(gains, "The gain from words learnt on test images", formats="+.2f")

# %% [markdown]
# ## What the shortcuts cost
#
# Matching compares every pair of points in every pair of images, which is slow. So ours is an
# **approximation**: each image keeps 192 of its points, and each point 34 principal components,
# rounded to bytes. The points are not replaced by words: every kept point is matched against every
# other.
#
# The table sets that form, "as used", beside two slower ones. "Exact" has the same principal
# components, but keeps all points and does not round. "Exact and raw" also leaves out the principal
# components and their whitening. 1-NN gives each image the class of its nearest other image. The
# last column is the rank correlation between the distances as used and the exact ones.

# %% tags=["hide-input"]
frame = committed("image_descriptors")
runs = where(frame, method=MATCHED).rename(columns={"knn_accuracy": "1-NN", "accuracy": "SVM"})
forms = {AS_USED: "as used", EXACT: "exact", PLAIN: "exact and raw"}
scores = runs.pivot_table(["1-NN", "SVM"], "method", "setting").rename(columns=forms)
scores["Rank correlation", ""] = runs.groupby("method")["rank_correlation"].mean()
scores.loc["Mean"] = scores.mean()
first = runs.iloc[0]
note = (
    f"On {first.n_train:.0f} training images from {first.n_classes:.0f} classes of {first.Set}, so "
    f"one image is {100 / first.n_train:.1f} points of accuracy. The SVM has C = {SVM_C:g} and is "
    f"scored on {FOLDS} folds. The mean image has {runs['mean_points'].mean():.0f} edge points."
)
title = "Accuracy in % with and without the shortcuts"
table(scores.rename_axis("Descriptor"), title, note, {"Rank correlation": ".3f"})

# %% [markdown]
# ## What extraction costs
#
# Extraction uses every core, shows its progress, and resumes if it is interrupted. The distances
# stay in the [cache folder](../book/data.md), so only the first rerun of an image page waits for
# them.

# %% tags=["hide-input"]
runs = where(frame, method="extraction").set_index("Set")
costs = runs[["n_images", "n_descriptors"]].set_axis(["Images", "Descriptors"], axis=1).astype(int)
costs["Core-minutes"] = runs["cpu_seconds"] / 60
costs["Peak GB"] = runs["peak_memory_mb"] / 1000
note = (
    "From the encoded images to every pair's distances, with an empty cache, on "
    f"{'; '.join(runs['hardware'].unique())}. Minutes are summed over the cores."
)
table(costs, "The cost of extraction", note)

# %% [markdown]
# ## On your own images
#
# `reproduce select photos/` [takes a folder](../book/your_files.md#images) of class folders, or an
# archive of one, and weighs all 15. From Python, with `paths`, labels `y`, and the positions
# `train` and `test`:
#
# ```python
# import numpy as np
# from sklearn.pipeline import make_pipeline
#
# from reproduce import LMMKCV
# from reproduce.descriptors import distance_matrices
# from reproduce.kernels import ViewKernels
#
# D = np.dstack(list(distance_matrices(paths, ["GB-Dist", "HOG", "HSV"], train).values()))
# model = make_pipeline(ViewKernels("precomputed"), LMMKCV())
# model.fit(D[np.ix_(train, train)], y[train]).score(D[np.ix_(test, train)], y[test])
# ```
#
# ## What differs from the paper
#
# - The paper refers to Lin, Liu and Fuh for its descriptors. Ours follow the descriptors' own
#   papers in outline, with the settings above. So our kernels are not the paper's.
# - It calls every distance Euclidean. But four of the descriptors are sets of points, which have no
#   Euclidean distance. We match the points, and that gives kernels that can be slightly indefinite.
# - It does not say whether the flowers were cut out of their backgrounds. Ours are not.
# - The SVM on this page only compares ways to match points. It is untuned and sets one class
#   against another, unlike those of the paper's tables.
#
# ## Rerun
#
# Rerunning needs the `images` [extra](../book/install.md). The shorter check measures the shortcuts
# and leaves out the extraction. `reproduce run visual_words` is the experiment on the vocabularies.

# %% tags=["remove-input"]
rerun_section(results, short={"methods": "SIFT-Dist,GB-Dist,GB,SS-Dist"})
