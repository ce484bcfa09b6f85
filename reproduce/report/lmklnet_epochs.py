"""LMKL-Net against the tuned SVM over both tables, and what tuning the epochs makes of the gap."""

from dataclasses import replace

import pandas as pd

from reproduce.benchmarks.networks import ANCHORED, EPOCHS, GATELESS, NET
from reproduce.experiments.lmklnet_tables import SHORT, UNIFORM
from reproduce.report import verdicts
from reproduce.report.cells import title, where
from reproduce.report.comparisons import average_gap, gaps
from reproduce.report.fields import Text
from reproduce.report.leads import Lead, lead, set_table
from reproduce.report.nearest import by_set, epochs, evidence, groups, joined, table_records
from reproduce.report.published import published
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, SAME, Claim
from reproduce.runs.study import Results

_LETTER_TARGET = 97.5
_TUNED = "tuned"


def _beside_tables(results: Results, frame: pd.DataFrame) -> pd.DataFrame:
    """This page's records under a method's name of their own, with the tables' on those splits."""
    theirs = where(table_records(results), setting="").merge(
        frame[verdicts.SPLIT].drop_duplicates()
    )
    return joined(frame.assign(method=_TUNED), theirs)


def claims(results: Results) -> list[Claim]:
    """Our two targets for the exact network."""
    frame = table_records(results)
    found, on_letter = lead(frame, NET, UNIFORM), where(frame, dataset="letter", scale="paper")
    letter, svm = where(on_letter, method=NET, setting=SHORT), where(on_letter, method=UNIFORM)
    accuracy, reached = letter["accuracy"].mean(), NO_RECORD
    longest = EPOCHS["paper"]
    if len(letter):
        reached = f"{mean_and_spread(letter['accuracy'], 2)}%"
        reached += f", where {UNIFORM} has {svm['accuracy'].mean():.2f}%" if len(svm) else ""
        for method, how in ((NET, "with"), (GATELESS, "without")):
            if len(longer := where(on_letter, method=method, setting="")):
                mean = longer["accuracy"].mean()
                reached += f"; {longest} epochs {how} the gate give {mean:.2f}%"
    theirs = where(published("lmklnet", 2), dataset="letter", method=NET)["accuracy"].item()
    return [
        found.finding(verdicts.meets(found.average.mean >= -SAME if found.average else None)).on(
            "Over the sets of both tables, LMKL-Net keeps up with a tuned UNIFORM",
            f"at most {SAME:g} point behind",
            results.experiment,
        ),
        Claim(
            f"On all of letter, {SHORT} bring LMKL-Net near the paper's accuracy",
            f"at least {_LETTER_TARGET}% (the paper has {theirs}% with {longest})",
            reached,
            verdicts.meets(accuracy >= _LETTER_TARGET if len(letter) else None),
            results.experiment,
        ),
    ]


def gaps_table(results: Results) -> Html:
    """Each network minus UNIFORM on every set, beside its accuracy on the training samples."""
    frame = table_records(results)
    return Html(
        "".join(
            set_table(lead(frame, method, UNIFORM), ("Network", UNIFORM), heading, fitted=True)
            for method, heading in (
                (NET, "LMKL-Net's lead over UNIFORM"),
                (GATELESS, "The lead over UNIFORM without the gate"),
            )
        )
    )


def letter_table(results: Results) -> Html:
    """Every committed run on all of letter, the most accurate first."""
    frame = where(table_records(results), dataset="letter", scale="paper")
    cells = frame.groupby(["method", epochs(frame)])["accuracy"]
    rows = [
        [method, n_epochs or "–", len(accuracy), mean_and_spread(accuracy, 2)]
        for (method, n_epochs), accuracy in sorted(cells, key=lambda cell: -cell[1].mean())
    ]
    if not rows:
        return paragraph("Not measured: no run on all of letter is recorded.")
    header = ["Method", "Epochs", "Runs", "Test accuracy, %"]
    return table(header, rows, title="Accuracy on all of letter")


def tuning_tables(results: Results) -> Html:
    """Validation accuracy by length, the lengths chosen, and the lead before and after."""
    parts = []
    for place, frame in groups(results):
        both = _beside_tables(results, frame)
        each = [gaps(both, method, UNIFORM) for method in (GATELESS, _TUNED)]
        validation = pd.DataFrame(list(frame["validation"]), index=frame["dataset"])
        rows: list[list[object]] = [
            [
                title(frame, name),
                *(f"{accuracy:.1f}" for accuracy in validation.loc[[name]].mean()),
                Text(", ".join(map(str, epochs(records)))),
                mean_and_spread(records["accuracy"]),
                *(leads.get(name, NOT_MEASURED) for leads in each),
            ]
            for name, records in by_set(frame).items()
        ]
        averages = (average_gap(both, m, UNIFORM) or NOT_MEASURED for m in (GATELESS, _TUNED))
        rows.append(["Average", *[""] * (validation.shape[1] + 2), *averages])
        header = ["Set", *(f"{length} epochs" for length in validation.columns), "Chosen"]
        note = (
            "Under each number of epochs is the mean accuracy on the held-out fifth, in percent. "
            "Each run chooses for itself. Leads are over UNIFORM, on the test samples."
        )
        header += ["Test, %", "Lead untuned", "Lead tuned"]
        parts.append(table(header, rows, note, f"Tuning the epochs {place}"))
    return Html("".join(parts)) if parts else paragraph("Not measured: no run is recorded.")


def finding(results: Results) -> Html:
    """How much of the gap the tuning closes, on the runs of the page's first table."""
    _, frame = next(groups(replace(results, frame=evidence(results))), ("", results.frame))
    both = _beside_tables(results, frame)
    before, after = average_gap(both, GATELESS, UNIFORM), average_gap(both, _TUNED, UNIFORM)
    if before is None or after is None:
        return paragraph("These runs share no split with the committed runs of Tables 1 and 2.")
    return paragraph(
        f"Over these sets, tuning the epochs moves the network's lead over UNIFORM from "
        f"{before.mean:+z.1f} to {after.mean:+z.1f} points."
    )


def size_table(results: Results) -> Html:
    """The anchored network minus UNIFORM, at the paper's size and at the book's."""
    frame = table_records(results)
    large, small = (lead(where(frame, scale=s), ANCHORED, UNIFORM) for s in ("paper", "book"))

    def cells(found: Lead, name: str) -> list[object]:
        records = where(found.records, dataset=name, method=ANCHORED)
        accuracy = mean_and_spread(records["accuracy"])
        return [f"{records['n_train'].mean():,.0f}", accuracy, found.each[name]]

    rows = [
        [title(large.records, name), *cells(large, name), *cells(small, name)]
        for name in large.each
        if name in small.each and cells(large, name)[0] != cells(small, name)[0]
    ]
    if not rows:
        return paragraph("Not measured: no set has these runs at both sizes.")
    header = [
        f"{size}: {heading}"
        for size in ("Paper's size", "Book scale")
        for heading in ("samples", "accuracy, %", "lead")
    ]
    note = "From the committed records of Tables 1 and 2. Leads are over UNIFORM at the same size."
    return table(["Set", *header], rows, note, "The network with anchors, at two sizes")
