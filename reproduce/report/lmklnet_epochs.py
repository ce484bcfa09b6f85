"""LMKL-Net against the tuned SVM over both tables, and what tuning the epochs makes of the gap."""

import pandas as pd

from reproduce.benchmarks.networks import ANCHORED, EPOCHS, GATELESS, NET
from reproduce.experiments.lmklnet_tables import SHORT, UNIFORM
from reproduce.report import verdicts
from reproduce.report.cells import by_scale, committed, judged, title, where
from reproduce.report.comparisons import average_gap, comparison, gaps
from reproduce.report.published import published
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, SAME, Claim
from reproduce.runs.study import Results

_LETTER_TARGET = 97.5
_TUNED = "tuned"


def _tables(results: Results, scale: str) -> pd.DataFrame:
    """The committed records of Tables 1 and 2."""
    pages = ("lmklnet_binary", "lmklnet_multiclass")
    return pd.concat([committed(page, results, scale) for page in pages], ignore_index=True)


def _beside_tables(results: Results, frame: pd.DataFrame, scale: str) -> pd.DataFrame:
    """This page's records under a method's name of their own, with the tables' on those splits."""
    splits = frame[["dataset", "copy", "seed"]]
    theirs = where(_tables(results, scale), setting="").merge(splits)
    return pd.concat([frame.assign(method=_TUNED), theirs], ignore_index=True)


def claims(results: Results) -> list[Claim]:
    """Our two targets for the exact network."""
    gap, measured = comparison(_tables(results, "book"), NET, UNIFORM)
    on_letter = where(_tables(results, "paper"), dataset="letter")
    letter, svm = where(on_letter, method=NET, setting=SHORT), where(on_letter, method=UNIFORM)
    accuracy, reached = letter["accuracy"].mean(), NO_RECORD
    epochs = EPOCHS["paper"]
    if len(letter):
        reached = f"{mean_and_spread(letter['accuracy'], 2)}%"
        reached += f", where {UNIFORM} has {svm['accuracy'].mean():.2f}%" if len(svm) else ""
        if len(longer := where(on_letter, method=GATELESS)):
            reached += f"; {epochs} epochs without the gate give {longer['accuracy'].mean():.2f}%"
    theirs = where(published("lmklnet", 2), dataset="letter", method=NET)["accuracy"].item()
    return [
        Claim(
            "Over the sets of both tables, LMKL-Net keeps up with a tuned UNIFORM",
            f"at most {SAME:g} point behind",
            measured,
            verdicts.meets(gap.mean >= -SAME if gap else None),
            results.experiment,
        ),
        Claim(
            f"On all of letter, {SHORT} bring LMKL-Net near the paper's accuracy",
            f"at least {_LETTER_TARGET}% (the paper has {theirs}% with {epochs})",
            reached,
            verdicts.meets(accuracy >= _LETTER_TARGET if len(letter) else None),
            results.experiment,
        ),
    ]


def gaps_table(results: Results) -> Html:
    """Each network minus UNIFORM on every set, beside its accuracy on the training samples."""
    frame = _tables(results, "book")
    leads = {method: gaps(frame, method, UNIFORM) for method in (NET, GATELESS)}
    rows = []
    for name in sorted(leads[NET], key=lambda name: leads[NET][name].mean):
        records = where(frame, dataset=name)
        row: list[object] = [title(frame, name)]
        row.append(mean_and_spread(where(records, method=UNIFORM)["accuracy"]))
        for method, each in leads.items():
            row.append(each.get(name, NOT_MEASURED))
            row.append(mean_and_spread(where(records, method=method)["train_accuracy"]))
        rows.append(row)
    fitted = "Its training accuracy, %"
    return table(
        ["Set", "UNIFORM, %", "LMKL-Net's lead", fitted, "Lead without the gate", fitted],
        rows,
        "The committed records of Tables 1 and 2 at book scale, the largest shortfall first.",
    )


def tuning_tables(results: Results) -> Html:
    """Validation accuracy by length, the lengths chosen, and the lead before and after."""
    parts = []
    for label, scale, frame in by_scale(results):
        if frame.empty:
            parts.append(paragraph("Not measured: no run is recorded."))
            continue
        joined = _beside_tables(results, frame, scale)
        before, after = gaps(joined, GATELESS, UNIFORM), gaps(joined, _TUNED, UNIFORM)
        validation = pd.DataFrame(list(frame["validation"]), index=frame["dataset"])
        rows = [
            [
                title(frame, name),
                *(f"{accuracy:.1f}" for accuracy in validation.loc[[name]].mean()),
                ", ".join(str(params["epochs"]) for params in part["params"]),
                mean_and_spread(part["accuracy"]),
                before.get(name, NOT_MEASURED),
                after.get(name, NOT_MEASURED),
            ]
            for name, part in ((name, where(frame, dataset=name)) for name in results.datasets)
            if len(part)
        ]
        lengths = [f"{epochs} epochs" for epochs in validation.columns]
        note = (
            f"{label} at {scale} scale. Under each number of epochs is the mean validation "
            "accuracy in percent. Leads are over UNIFORM, on the test samples."
        )
        header = ["Set", *lengths, "Chosen", "Test, %", "Lead untuned", "Lead tuned"]
        parts.append(table(header, rows, note))
    return Html("".join(parts))


def finding(results: Results) -> Html:
    """How much of the gap the tuning closes."""
    frame = judged(results)
    joined = _beside_tables(results, frame, next(iter(frame["scale"]), "book"))
    before, after = average_gap(joined, GATELESS, UNIFORM), average_gap(joined, _TUNED, UNIFORM)
    if before is None or after is None:
        return paragraph("These runs share no split with the committed runs of Tables 1 and 2.")
    return paragraph(
        f"Over these sets, tuning the epochs moves the network's lead over UNIFORM from {before} "
        f"to {after} points."
    )


def size_table(results: Results) -> Html:
    """The anchored network minus UNIFORM, at the book's size and at the paper's."""
    small, large = _tables(results, "book"), _tables(results, "paper")
    few, many = gaps(small, ANCHORED, UNIFORM), gaps(large, ANCHORED, UNIFORM)

    def cells(frame: pd.DataFrame, name: str) -> list[str]:
        records = where(frame, dataset=name, method=ANCHORED)
        return [f"{records['n_train'].mean():,.0f}", mean_and_spread(records["accuracy"])]

    rows = [
        [title(large, name), *cells(small, name), few[name], *cells(large, name), gap]
        for name, gap in many.items()
        if name in few
    ]
    return table(
        ["Set", *["Training samples", "Accuracy, %", "Lead over UNIFORM"] * 2],
        rows,
        "The committed records of Tables 1 and 2: book scale on the left, the paper's size on the "
        "right.",
    )
