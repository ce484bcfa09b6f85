# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A notebook for your data
#
# This template selects the columns, views, channels or descriptors of a file, trains a method on
# it, and predicts a second file. With no `path` it uses scikit-learn's copy of the UCI wine data.
#
# ```sh
# papermill notebooks/your_data.ipynb out.ipynb -p path patients.csv -p target diagnosis
# ```
#
# [Your own files](../book/your_files.md) describes the formats and the parameters for reading them.

# %%
from dataclasses import replace
from pathlib import Path

import numpy as np

from reproduce.apply import Request, fit_model, load_samples, save_model, select
from reproduce.apply.example import write_example
from reproduce.apply.outputs import check_output, predictions_csv
from reproduce.apply.training import SELECTORS, method_name
from reproduce.core.files import cache_folder, write_text
from reproduce.core.parameters import as_bool
from reproduce.core.validation import check_choice
from reproduce.report import selection as show

# %% tags=["parameters"]
path = ""  # your file, a list of files, or a folder of images; empty for the wine data
target = ""  # the column of labels; empty to guess it
groups = ""  # a column whose values each stay in one fold; empty to look for one
ignore = ""  # comma-separated columns to leave out
keep = ""  # comma-separated columns to use although they look like identifiers
literal = ""  # comma-separated classes or categories, such as NA, that only look missing
missing = ""  # comma-separated texts or numbers, such as -999, that stand for a missing value
labels = ""  # a file of labels, if your file has none
distances = False  # whether a stack holds distances
sheet = ""  # a workbook's sheet; empty for the largest
decimal = ""  # point or comma, where the file leaves it open
max_rows = None  # train on a stratified subsample of this size
max_memory = None  # the memory limit in GB
max_kernels = None  # the most columns, channels or descriptors that LMMK may keep
method = "MKLClassifier"  # what to train after selecting; LMMK+SVM also does the selecting
new_path = ""  # what to predict; empty for `path`, to show the output
report_out = ""  # where to write the HTML report, if anywhere
model_out = ""  # where to save the model, if anywhere
predictions_out = ""  # where to write the predictions as CSV, if anywhere
scale = "book"  # smoke keeps a quarter of the wine data; your own file is always read whole
views = ""  # a separator, as in rna:TP53, or a file of lines column,view: one kernel a view
transpose = None  # true if each column is a sample, false if each row is
series = ""  # the column that names each row's series, if each row is a time step
time = ""  # the column that orders those steps; for an array, the number of its axis of time
ucr = False  # whether each row is a label and then a series
encoding = ""  # the text's encoding, such as cp1250; empty to guess it
class_weight = "auto"  # balanced makes all classes count equally; auto does so if they are unequal
max_minutes = None  # refuse a job that would take longer on one core; None for 30
folds = "auto"  # shuffled or stretches; auto keeps related rows together

# %% [markdown]
# ## Read the file
#
# First the paths are checked, so that a wrong one stops the notebook before any work is done.

# %%
check_choice("scale", scale, ("smoke", "book", "paper"))
method = method_name(str(method))
sources, new = (
    [Path(str(name)).expanduser() for name in np.ravel(given) if name] for given in (path, new_path)
)
label_file, view_file, *outputs = (
    Path(str(name)).expanduser() if name else None
    for name in (labels, views, report_out, model_out, predictions_out)
)
for index, output in enumerate(outputs):
    others = outputs[:index] + outputs[index + 1 :]
    check_output(output, *sources, *new, label_file, view_file, *others)
report_file, model_file, predictions_file = outputs
if not sources:
    sources = [write_example(cache_folder() / scale / "wine.csv", 4 if scale == "smoke" else 1)]

# %% [markdown]
# A `Request` says how to read a file. The first one holds what the file to predict needs too; the
# model remembers the rest.


# %%
def listed(text):
    return [name.strip() for name in str(text).split(",") if name.strip()]


reading = Request(sheet=str(sheet) or None, decimal=decimal or None, max_memory=max_memory)
training = replace(
    reading,
    target=str(target) or None,
    groups=str(groups) or None,
    ignore=listed(ignore),
    keep=listed(keep),
    literal=listed(literal),
    missing=listed(missing),
    labels=label_file,
    distances=as_bool("distances", distances),
    views=str(views) or None,
    transpose=None if transpose in (None, "") else as_bool("transpose", transpose),
    series=str(series) or None,
    time=str(time) or None,
    ucr=as_bool("ucr", ucr),
    encoding=str(encoding) or None,
)
samples = load_samples(sources, training)

# %% [markdown]
# ## Select
#
# `select` tunes LMMK, fits its weights, and scores that whole procedure on held-out samples. The
# notes say what was dropped, filled in or assumed on the way.

# %%
options = {
    "max_rows": max_rows,
    "max_memory": max_memory,
    "max_minutes": max_minutes,
    "class_weight": class_weight,
    "folds": folds,
}
selection = select(
    samples, method=method if method in SELECTORS else "LMMK", max_kernels=max_kernels, **options
)
if report_file:
    write_text(
        report_file, show.selection_page(selection, ", ".join(each.name for each in sources))
    )
show.notes_section(selection.notes)

# %% [markdown]
# ## What LMMK selects

# %% tags=["hide-input"]
show.weights_section(selection)

# %% [markdown]
# ## How stable that choice is

# %% tags=["hide-input"]
show.stability_section(selection)

# %% [markdown]
# ## How well it predicts

# %% tags=["hide-input"]
show.accuracy_section(selection)

# %% tags=["hide-input"]
show.confusion_section(selection)

# %% [markdown]
# ## What fewer kernels would cost

# %% tags=["hide-input"]
show.path_section(selection)

# %% [markdown]
# ## Train and predict
#
# Without `new_path` these are the training samples, which the model has seen.

# %%
samples.notes.clear()
limit = max_kernels if method in (*SELECTORS, "MKLClassifier") else None
model = fit_model(samples, method, max_kernels=limit, **options)
if model_file:
    save_model(model, model_file)
new_samples = load_samples(new or sources, replace(reading, trained=model.schema))
predictions = model.predict(new_samples)
if predictions_file:
    write_text(predictions_file, predictions_csv(predictions))
show.predictions_section(predictions, samples.notes + (new_samples.notes if new else []))
