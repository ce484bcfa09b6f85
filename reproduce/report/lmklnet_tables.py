"""LMKL-Net's Tables 1 and 2, published against measured, for the binary and multiclass pages."""

from dataclasses import replace
from html import escape

import pandas as pd

from reproduce.benchmarks.networks import NET, NETWORKS
from reproduce.datasets import CATALOGUE
from reproduce.datasets.entry import STAND_INS
from reproduce.experiments.lmklnet_tables import UNIFORM
from reproduce.report import verdicts
from reproduce.report.cells import by_scale, judged, percent, tested_on, title, where
from reproduce.report.comparisons import average_gap, comparison, control, doubt, gaps, scope
from reproduce.report.published import published
from reproduce.report.tables import Html, mean_and_spread, paragraph, series, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, Claim
from reproduce.runs.study import Results

_TABLES = {"lmklnet_binary": 1, "lmklnet_multiclass": 2}
_CASES = {"lmklnet_binary": "two-class sets", "lmklnet_multiclass": "multiclass sets"}
#: The baselines that the paper's remarks on Table 1 compare.
_REMARKED = {"OBSCURE", "UFO-MKL", "Lp-MKL"}
_TABLE, _DIFFERENCES = "published-and-measured", "paired-differences"
_SCALES = {"smoke": "smoke scale", "book": "book scale", "paper": "the paper's size"}


def _published(results: Results) -> pd.DataFrame:
    """Accuracy by method (rows) and set (columns)."""
    cells = published("lmklnet", _TABLES[results.experiment])
    return cells.pivot(index="method", columns="dataset", values="accuracy")


def _largest(results: Results, method: str) -> pd.DataFrame:
    """A method's records on each set at the largest size and the most epochs recorded."""
    frame = where(series(results.frame)[0].frame, method=method)
    rank = 2 * (frame["scale"] == "paper") + (frame["setting"] == "")
    return frame[rank == rank.groupby(frame["dataset"]).transform("max")]


def _control(results: Results, paper: pd.DataFrame, dataset: str) -> verdicts.Control:
    """Only runs at the paper's size can vouch for a shortfall, and only if the network's are."""
    frame = where(series(results.frame)[0].frame, dataset=dataset, scale="paper", setting="")
    as_large = (frame["method"] == NET).any()
    baselines = frame[~frame["method"].isin(NETWORKS) & as_large]
    return control(baselines, paper[dataset].drop(NET).max())


def _accuracy_claim(results: Results, paper: pd.DataFrame) -> Claim:
    frame = _largest(results, NET)
    means = frame[frame["dataset"].isin(paper.columns)].groupby("dataset")["accuracy"].mean()
    each = [
        _control(results, paper, name).judge(mean, paper.loc[NET, name])
        for name, mean in means.items()
    ]
    measured = NO_RECORD
    if each:
        measured = (
            f"{means.mean():.1f}% where the paper has {paper.loc[NET, means.index].mean():.1f}%; "
            f"at most {verdicts.CLOSE:g} points short on {each.count(verdicts.REPRODUCED)} of "
            f"{scope(frame, list(means.index))}"
        )
    if n_unsure := each.count(verdicts.INCONCLUSIVE):
        measured += f"; on {n_unsure} the shortfall does not count, for want of a passing control "
        measured += "at the paper's size"
    return Claim(
        f"LMKL-Net reaches the accuracies of its Table {_TABLES[results.experiment]}",
        f"{paper.loc[NET].mean():.2f}% over {paper.shape[1]} sets (N ≤ 20,000)",
        measured,
        verdicts.overall(each),
        results.experiment,
        verdicts.ACCURACY,
        _CASES[results.experiment],
    )


def _rival_claim(results: Results, paper: pd.DataFrame, rival: str) -> Claim:
    average, measured = comparison(judged(results), NET, rival)
    case = _CASES[results.experiment]
    lead, claimed = "in words only", verdicts.IN_WORDS
    if rival in paper.index:
        leads = (paper.loc[NET] - paper.loc[rival]).dropna()
        lead, claimed = f"{leads.mean():+.2f} points over {len(leads)} sets", leads.mean()
    statement = f"LMKL-Net beats {rival} on average over the {case}"
    verdict = verdicts.beats(average, claimed)
    measured += doubt(verdict)
    return Claim(statement, lead, measured, verdict, results.experiment, verdicts.BEST, case)


def _means(frame: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """Accuracy by set (rows) and method (columns), on the sets that have all these methods."""
    means = where(frame, setting="").groupby(["dataset", "method"])["accuracy"].mean()
    return means.unstack().reindex(columns=methods).dropna()


def _network_remarks(results: Results, rivals: list[str]) -> list[Claim]:
    """What §4.1 says in words of LMKL-Net on the two-class sets, as far as the rivals bear."""
    frame, page, found = judged(results), results.experiment, []
    if "OBSCURE" in rivals:
        lead, measured = comparison(frame, NET, "OBSCURE")
        verdict = verdicts.level(lead)
        statement = "OBSCURE is very close to LMKL-Net on the two-class sets"
        found.append(Claim(statement, "§4.1, in words", measured + doubt(verdict), verdict, page))
    if set(rivals) >= _REMARKED:
        means = _means(frame, [NET, *rivals])
        best = means[NET] >= means[rivals].max(axis=1)
        statement = "LMKL-Net is the most accurate method on half of the two-class sets"
        found.append(Claim(statement, "3 of 6", *_on_half(best), page))
    return found


def _baseline_remarks(results: Results, rivals: list[str]) -> list[Claim]:
    """What §4 says in words of the baselines on the two-class sets."""
    if not set(rivals) >= _REMARKED:
        return []
    frame, page = judged(results), results.experiment
    lead, measured = comparison(frame, "OBSCURE", "UFO-MKL")
    verdict = verdicts.beats(lead, verdicts.IN_WORDS)
    means = _means(frame, rivals)
    worse = means["Lp-MKL"] < means.drop(columns="Lp-MKL").median(axis=1) - verdicts.SAME
    return [
        Claim(
            "OBSCURE is more accurate than UFO-MKL",
            "significantly",
            *(measured + doubt(verdict), verdict, page),
        ),
        Claim(
            "Lp-MKL is often worse than the other baselines",
            "no usable result on 4 of 6 sets",
            *(*_on_half(worse), page),
        ),
    ]


def _on_half(holds: pd.Series) -> tuple[str, str]:
    """The measurement and the verdict of a claim that should hold on half of the sets."""
    if holds.empty:
        return NO_RECORD, NOT_MEASURED
    fewer = verdicts.PARTLY if holds.any() else verdicts.NOT_REPRODUCED
    verdict = verdicts.REPRODUCED if holds.mean() >= 0.5 else fewer
    return f"on {holds.sum()} of {len(holds)} sets", verdict


def _phishing_claim(results: Results, paper: pd.DataFrame) -> list[Claim]:
    records = where(_largest(results, UNIFORM), dataset="phishing")
    theirs = paper.loc[UNIFORM, "phishing"]
    # The claim is of a failure, so it is a higher accuracy that contradicts it.
    verdict = verdicts.reaches(100 - records["accuracy"].mean(), 100 - theirs)
    statement = "A tuned UNIFORM is below chance on phishing"
    claim = Claim(statement, f"{theirs}%", percent(records), verdict, results.experiment)
    return tested_on(records, [claim], _TABLE)


def claims(results: Results) -> list[Claim]:
    """The claims of §4.1 or §4.2: those about the network, then those about the baselines."""
    paper, frame = _published(results), judged(results)
    rivals = [method for method in results.methods if method not in NETWORKS]
    binary = "phishing" in paper
    found = tested_on(_largest(results, NET), [_accuracy_claim(results, paper)], _TABLE)
    found += tested_on(frame, (_rival_claim(results, paper, r) for r in rivals), _DIFFERENCES)
    found += tested_on(frame, _network_remarks(results, rivals) if binary else [], _TABLE)
    n_run, n_sets = where(frame, method=NET)["dataset"].nunique(), frame["dataset"].nunique()
    if n_run < n_sets:
        # These claims are about a whole table, and a few of its sets could point either way.
        reason = f"LMKL-Net has records on only {n_run} of the {n_sets} sets"
        found = [replace(c, measured=reason, verdict=NOT_MEASURED, conditions="") for c in found]
    if binary:
        found += tested_on(frame, _baseline_remarks(results, rivals), _TABLE)
        found += _phishing_claim(results, paper)
    return found


def data_table(results: Results) -> Html:
    """Each set's size, majority rate and repeated rows, and how our copy differs."""
    rows = []
    frame = judged(results)
    for name in results.datasets:
        records = where(frame, dataset=name).drop_duplicates("seed")
        if records.empty:
            rows.append([title(frame, name), *[NOT_MEASURED] * 4, ""])
            continue
        kind = records["copy"].iloc[0]
        notes = (copy.note for copy in CATALOGUE[name].copies if copy.kind == kind)
        rows.append(
            [
                title(frame, name),
                *(f"{records[size].mean():,.0f}" for size in ("n_train", "n_test")),
                *(f"{records[rate].mean():.1f}%" for rate in ("majority_rate", "test_repeats")),
                next(notes, "") if kind in STAND_INS else "",
            ]
        )
    return table(
        ["Set", "Training", "Test", "Majority class", "Test rows seen in training", "Our copy"],
        rows,
        "The majority class is the accuracy of always giving the commonest test label. A test row "
        "was seen in training if all its features equal those of a training row in the same split.",
    )


def _cell(records: pd.DataFrame, column: str, theirs: float | None) -> Html:
    ours = f'<span class="absent">{NOT_MEASURED}</span>'
    if len(records):
        ours = f"{mean_and_spread(records[column])}&nbsp;<small>×{len(records)}</small>"
    return Html(ours + ("" if pd.isna(theirs) else f"<br><small>paper {theirs:.2f}</small>"))


def _notes(frame: pd.DataFrame) -> str:
    noted = frame.dropna(subset="note") if "note" in frame else frame.iloc[:0].assign(note="")
    methods: dict[str, list[str]] = {}
    for (method, note), part in noted.groupby(["method", "note"]):
        sets = part["dataset"].unique()
        place = "every set" if len(sets) == frame["dataset"].nunique() else ", ".join(sets)
        methods.setdefault(f"on {place}: {note}", []).append(method)
    return "".join(
        paragraph(f"{', '.join(names)} {text}", "table-note") for text, names in methods.items()
    )


def _heading(label: str, scale: str) -> str:
    return f"<p><strong>{escape(label)} at {_SCALES.get(scale, 'another scale')}</strong></p>"


def accuracy_tables(results: Results, balanced: bool = False) -> Html:
    """Accuracy beside the paper's, or balanced accuracy: a table for each scale and source."""
    paper, parts = _published(results), []
    column = "balanced_accuracy" if balanced else "accuracy"
    for label, scale, frame in by_scale(results):
        sets = results.datasets
        cells = [(method, "") for method in results.methods]
        cells += sorted(set(zip(frame["method"], frame["setting"], strict=True)) - set(cells))
        if scale == "paper" or label != "Measured":  # often partial: show only what is there
            sets = [name for name in sets if name in set(frame["dataset"])]
            cells = [c for c in cells if len(where(frame, method=c[0], setting=c[1]))]
        rows = [
            [", ".join(filter(None, (method, setting)))]
            + [
                _cell(
                    where(frame, dataset=name, method=method, setting=setting),
                    column,
                    None if balanced else paper.get(name, {}).get(method),
                )
                for name in sets
            ]
            for method, setting in cells
        ]
        if not balanced and len(frame):
            for heading, name, form in (
                ("Majority class", "majority_rate", ".1f"),
                ("Training samples", "n_train", ",.0f"),
            ):
                means = frame.groupby("dataset")[name].mean()
                rows.append(
                    [heading, *(format(means[s], form) if s in means else "" for s in sets)]
                )
        header = ["Method", *(title(frame, name) for name in sets)]
        parts += [_heading(label, scale), table(header, rows), "" if balanced else _notes(frame)]
    return Html("".join(parts))


def differences_table(results: Results) -> Html:
    """LMKL-Net minus each other method, set by set and on average."""
    frame = judged(results)
    sets = [name for name in results.datasets if len(where(frame, dataset=name, method=NET))]
    rows = []
    for method in (method for method in results.methods if method != NET):
        each = gaps(frame, NET, method)
        average = average_gap(frame, NET, method) or NOT_MEASURED
        rows.append([method, *(each.get(name, NOT_MEASURED) for name in sets), average])
    return table(
        ["LMKL-Net minus", *(title(frame, name) for name in sets), "Average"],
        rows,
        "Points of accuracy over shared splits, with 95% intervals that allow for overlapping "
        "training sets. The average uses the seeds that cover all of a row's measured sets.",
    )


def against_uniform(results: Results) -> Html:
    """Whether the network comes within a point of the tuned SVM, and where it does not."""
    frame = judged(results)
    average, text = comparison(frame, NET, UNIFORM)
    if average is None:
        return paragraph("LMKL-Net and UNIFORM share no recorded split.")
    text = f"In points of accuracy, LMKL-Net minus the tuned UNIFORM averages {text}."
    behind = [
        f"{title(frame, name)} by {-gap.mean:.1f}, where it fits "
        f"{fitted['train_accuracy'].mean():.1f}% of its {fitted['n_train'].max():,.0f} "
        "training samples"
        for name, gap in gaps(frame, NET, UNIFORM).items()
        if gap.mean < -1 and len(fitted := where(frame, dataset=name, method=NET))
    ]
    if not behind:
        return paragraph(f"{text} On no set does it trail by more than a point.")
    return paragraph(f"{text} It trails by more than a point on {'; on '.join(behind)}.")


def missing_note(results: Results) -> Html:
    """Why cells say "not measured"."""
    recorded = set(results.frame["dataset"])
    text = "A cell is not measured when its run has no record; the command below computes it."
    if without := [name for name in results.datasets if name not in recorded]:
        text += (
            f" No run on {', '.join(without)} has been recorded. A rerun skips a set whose files "
            "are not in the data folder; get them with: reproduce data fetch NAME"
        )
    return paragraph(text, "table-note")
