"""LMKL-Net's Tables 1 and 2, published against measured, for the binary and multiclass pages."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from reproduce.benchmarks.networks import EPOCHS, NET, NETWORKS
from reproduce.core.text import count
from reproduce.datasets import CATALOGUE
from reproduce.datasets.entry import STAND_INS
from reproduce.experiments.lmklnet_tables import UNIFORM
from reproduce.report import verdicts
from reproduce.report.cells import at_full_size, percent, tested_on, title, where
from reproduce.report.comparisons import accuracy_finding, controls, notes
from reproduce.report.leads import average_table, lead
from reproduce.report.nearest import SIZES, by_set, epochs, evidence, extent, groups, nearest, sizes
from reproduce.report.published import published
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import NO_RECORD, NOT_MEASURED, Claim, Control, Finding
from reproduce.runs.study import Results

_TABLES = {"lmklnet_binary": 1, "lmklnet_multiclass": 2}
_CASES = {"lmklnet_binary": "two-class sets", "lmklnet_multiclass": "multiclass sets"}
#: The baselines that the paper's remarks on Table 1 compare.
_REMARKED = {"OBSCURE", "UFO-MKL", "Lp-MKL"}
_TABLE, _DIFFERENCES = "set-by-set", "paired-differences"


def _published(results: Results) -> pd.DataFrame:
    """Accuracy by method (rows) and set (columns)."""
    cells = published("lmklnet", _TABLES[results.experiment])
    return cells.pivot(index="method", columns="dataset", values="accuracy")


def _published_leads(paper: pd.DataFrame) -> pd.Series:
    """LMKL-Net's mean lead over each method, on the sets where the paper has both."""
    return (paper.loc[NET] - paper).mean(axis=1)


def _network_runs(frame: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    """LMKL-Net's nearest runs on the paper's sets."""
    return nearest(frame[frame["dataset"].isin(paper.columns)], NET)


def _controls(frame: pd.DataFrame, paper: pd.DataFrame, runs: pd.DataFrame) -> list[Control]:
    """Only baselines at the paper's size can vouch for a shortfall, and only if ``runs`` are."""
    dataset, copy, scale = runs[["dataset", "copy", "scale"]].iloc[0]
    alike = where(frame, dataset=dataset, copy=copy, scale="paper")
    baselines = alike[~alike["method"].isin(NETWORKS) & at_full_size(alike) & (scale == "paper")]
    return controls(baselines, paper[dataset].drop(NET))


def _set_finding(results: Results, runs: pd.DataFrame) -> Finding:
    """On "LMKL-Net reaches its published accuracy" on the set of these runs."""
    cells = published("lmklnet", _TABLES[results.experiment])
    (theirs,) = where(cells, method=NET, dataset=runs["dataset"].iloc[0]).itertuples()
    checks = _controls(evidence(results), _published(results), runs)
    return accuracy_finding(runs, theirs.accuracy, checks, theirs.spread)


def _accuracy_claim(results: Results, frame: pd.DataFrame, paper: pd.DataFrame) -> list[Claim]:
    records, found = _network_runs(frame, paper), Finding()
    if len(records):
        means = records.groupby("dataset")["accuracy"].mean()
        each = Counter(_set_finding(results, runs).verdict for runs in by_set(records).values())
        basis = notes(
            f"the paper has {paper.loc[NET, means.index].mean():.1f}% on these sets"
            * (len(means) < paper.shape[1]),
            extent(records),
            ", ".join(f"{n} {verdict}" for verdict, n in each.items()),
        )
        found = Finding(f"{means.mean():.1f}%", verdicts.overall(each), basis)
    claim = found.on(
        f"LMKL-Net reaches the accuracies of its Table {_TABLES[results.experiment]}",
        f"{paper.loc[NET].mean():.2f}% over {paper.shape[1]} sets",
        *(results.experiment, verdicts.ACCURACY, _CASES[results.experiment]),
    )
    return tested_on(records, [claim], _TABLE)


def _protocol_claims(results: Results, frame: pd.DataFrame, paper: pd.DataFrame) -> list[Claim]:
    """A claim of its own for each of the paper's own sets that has run at its whole protocol."""
    found = []
    complete = where(_network_runs(frame, paper), scale="paper", setting="")
    for name, runs in by_set(complete[~complete["copy"].isin(STAND_INS)]).items():
        finding = _set_finding(results, runs)
        basis = notes(f"{count(len(runs), 'run')} of {EPOCHS['paper']} epochs", finding.basis)
        claim = finding._replace(basis=basis).on(
            f"LMKL-Net's accuracy on {title(runs, name)}",
            f"{paper.loc[NET, name]:.2f}%",
            results.experiment,
        )
        found += tested_on(runs, [claim], _TABLE)
    return found


def _rival_claim(
    results: Results, frame: pd.DataFrame, paper: pd.DataFrame, rival: str
) -> list[Claim]:
    found, case = lead(frame, NET, rival), _CASES[results.experiment]
    theirs, claimed = "in words only", verdicts.IN_WORDS
    if rival in paper.index:
        claimed = _published_leads(paper)[rival]
        theirs = f"{claimed:+.2f} points over {paper.loc[rival].count()} sets"
    claim = found.finding(verdicts.beats(found.average, claimed)).on(
        f"LMKL-Net beats {rival} on average over the {case}",
        *(theirs, results.experiment, verdicts.BEST, case),
    )
    return tested_on(found.records, [claim], _DIFFERENCES)


def _on_half(
    frame: pd.DataFrame,
    methods: list[str],
    holds: Callable[[pd.DataFrame], pd.Series],
    draft: Claim,
) -> list[Claim]:
    """Judge a claim that should hold on half of the sets, given the means by set and method."""
    if (records := nearest(frame, *methods)).empty:
        return tested_on(records, [draft], _TABLE)
    each = holds(records.pivot_table(index="dataset", columns="method", values="accuracy"))
    fewer = verdicts.PARTLY if each.any() else verdicts.NOT_REPRODUCED
    verdict = verdicts.REPRODUCED if each.mean() >= 0.5 else fewer
    claim = replace(draft, measured=f"on {each.sum()} of {len(each)} sets", verdict=verdict)
    return tested_on(records, [claim], _TABLE)


def _network_remarks(page: str, frame: pd.DataFrame, rivals: list[str]) -> list[Claim]:
    """What §4.1 says in words of LMKL-Net on the two-class sets, as far as the rivals bear."""
    remarks = []
    if "OBSCURE" in rivals:
        found = lead(frame, NET, "OBSCURE")
        statement = "OBSCURE is very close to LMKL-Net on the two-class sets"
        claim = found.finding(verdicts.level(found.average)).on(statement, "§4.1, in words", page)
        remarks += tested_on(found.records, [claim], _DIFFERENCES)
    if set(rivals) >= _REMARKED:
        statement = "LMKL-Net is the most accurate method on half of the two-class sets"
        draft = Claim(statement, "3 of 6", NO_RECORD, NOT_MEASURED, page)
        remarks += _on_half(frame, [NET, *rivals], lambda m: m[NET] >= m.max(axis=1), draft)
    return remarks


def _baseline_remarks(page: str, frame: pd.DataFrame, rivals: list[str]) -> list[Claim]:
    """What §4 says in words of the baselines on the two-class sets."""
    if not set(rivals) >= _REMARKED:
        return []

    def worse(means: pd.DataFrame) -> pd.Series:
        return means["Lp-MKL"] < means.drop(columns="Lp-MKL").median(axis=1) - verdicts.SAME

    found = lead(frame, "OBSCURE", "UFO-MKL")
    verdict = verdicts.beats(found.average, verdicts.IN_WORDS)
    statement = "OBSCURE is more accurate than UFO-MKL"
    claim = found.finding(verdict).on(statement, "significantly", page)
    statement = "Lp-MKL is often worse than the other baselines"
    draft = Claim(statement, "no usable result on 4 of 6 sets", NO_RECORD, NOT_MEASURED, page)
    return tested_on(found.records, [claim], _TABLE) + _on_half(frame, rivals, worse, draft)


def _phishing_claim(page: str, frame: pd.DataFrame, paper: pd.DataFrame) -> list[Claim]:
    records = where(nearest(frame, UNIFORM), dataset="phishing")
    theirs = paper.loc[UNIFORM, "phishing"]
    # The claim is of a failure, so it is a higher accuracy that contradicts it.
    verdict = verdicts.reaches(100 - records["accuracy"].mean(), 100 - theirs)
    statement = "A tuned UNIFORM is below chance on phishing"
    claim = Claim(statement, f"{theirs}%", percent(records), verdict, page)
    return tested_on(records, [claim], _TABLE)


def claims(results: Results) -> list[Claim]:
    """The claims of §4.1 or §4.2: those about the network, then those about the baselines."""
    page, paper, frame = results.experiment, _published(results), evidence(results)
    rivals = [name for name in results.methods if name not in (*NETWORKS, *results.added)]
    binary = "phishing" in paper
    found = _accuracy_claim(results, frame, paper)
    found += [claim for rival in rivals for claim in _rival_claim(results, frame, paper, rival)]
    found += _network_remarks(page, frame, rivals) if binary else []
    n_run, n_sets = where(frame, method=NET)["dataset"].nunique(), frame["dataset"].nunique()
    if n_run < n_sets:
        # These claims are about a whole table, and a few of its sets could point either way.
        reason = f"LMKL-Net has records on only {n_run} of the {n_sets} sets"
        waiting = Finding(basis=reason)._asdict()
        found = [replace(claim, **waiting, conditions="") for claim in found]
    found[1:1] = _protocol_claims(results, frame, paper)
    if binary:
        found += _baseline_remarks(page, frame, rivals) + _phishing_claim(page, frame, paper)
    return found


def network_table(results: Results) -> Html:
    """LMKL-Net's nearest runs on each set beside the paper's figure, with their control."""
    paper, frame = _published(results), evidence(results)
    if (records := _network_runs(frame, paper)).empty:
        return paragraph("LMKL-Net has no record on the paper's sets.")
    means, theirs = records.groupby("dataset")["accuracy"].mean(), paper.loc[NET]
    rows = []
    for name, runs in by_set(records).items():
        (check,) = _controls(frame, paper, runs)
        best = ["–"] * 2 if pd.isna(check.ours) else [f"{check.ours:.2f}", f"{check.theirs:.2f}"]
        rows.append(
            [
                *(title(runs, name), *sizes(runs), mean_and_spread(runs["accuracy"], 2)),
                *(f"{theirs[name]:.2f}", *best, _set_finding(results, runs).verdict),
            ]
        )
    if len(means) > 1:
        averages = f"{means.mean():.2f}", f"{theirs[means.index].mean():.2f}"
        rows.append([f"Average of these {len(means)}", "", "", "", *averages, "", "", ""])
    if len(means) < len(theirs):
        whole = f"Average of all {len(theirs)}", "", "", "", "–", f"{theirs.mean():.2f}"
        rows.append([*whole, "", "", ""])
    header = ["Set", *SIZES, "Measured, %", "Paper, %"]
    header += ["Our best baseline, %", "Paper's best baseline, %", "Verdict"]
    if where(records, scale="paper").empty:  # then no set has a control
        header, *rows = (row[:-3] + row[-1:] for row in (header, *rows))
    note = f"The paper averages 3 runs of {EPOCHS['paper']} epochs, on up to 20,000 samples."
    return table(header, rows, note, "LMKL-Net's runs nearest to the paper's protocol")


def data_table(results: Results) -> Html:
    """Each set's size, majority rate and repeated rows, and how our copy differs."""
    rows = []
    for name, records in by_set(nearest(evidence(results), NET)).items():
        kind = records["copy"].iloc[0]
        remarks = (copy.note for copy in CATALOGUE[name].copies if copy.kind == kind)
        rows.append(
            [
                title(records, name),
                *(f"{records[size].mean():,.0f}" for size in ("n_train", "n_test")),
                *(f"{records[rate].mean():.1f}%" for rate in ("majority_rate", "test_repeats")),
                next(remarks, "") if kind in STAND_INS else "",
            ]
        )
    if not rows:
        return paragraph("LMKL-Net has no record on these sets.")
    return table(
        ["Set", "Training", "Test", "Majority class", "Test rows seen in training", "Our copy"],
        rows,
        "The majority class is the accuracy of always giving the commonest test label. A test row "
        "was seen in training if all its features equal those of a training row in the same split.",
        "The samples of LMKL-Net's nearest runs",
    )


def _upright(cells: pd.DataFrame, note: str, heading: str) -> Html:
    """A table of methods by sets, turned so that it has no more columns than rows."""
    cells = cells.T.rename_axis("Set") if len(cells) < cells.shape[1] - 1 else cells
    rows = cells.fillna(NOT_MEASURED).itertuples(name=None)
    return table([cells.index.name or "Method", *cells], rows, note, heading)


def _notes(frame: pd.DataFrame) -> str:
    noted = frame.dropna(subset="note") if "note" in frame else frame.iloc[:0].assign(note="")
    methods: dict[str, list[str]] = {}
    for (method, note), part in noted.groupby(["method", "note"]):
        sets = part["dataset"].unique()
        place = "every set" if len(sets) == frame["dataset"].nunique() else ", ".join(sets)
        methods.setdefault(f"on {place}: {note}", []).append(method)
    return " ".join(f"{', '.join(names)} {text}" for text, names in methods.items())


def _in_order(results: Results) -> list[str]:
    """The paper's network, our variants of it, the baselines, and the reader's own methods."""
    return sorted(results.methods, key=lambda method: (method != NET, method not in NETWORKS))


def accuracy_tables(results: Results) -> Html:
    """Every method on every set, in a table for each scale and source."""
    parts = []
    for place, frame in groups(results):
        cells: dict[str, dict[str, str]] = defaultdict(dict)
        for method in _in_order(results):
            records = where(frame, method=method)
            for (n_epochs, name), runs in records.groupby([-epochs(records), "dataset"]):
                row = f"{method}, {-n_epochs} epochs" if n_epochs else method
                cells[row][name] = f"{mean_and_spread(runs['accuracy'])} ×{len(runs)}"
        sets = {
            name: title(frame, name) for name in results.datasets if len(where(frame, dataset=name))
        }
        shown = pd.DataFrame(cells).T.reindex(columns=list(sets)).rename(columns=sets)
        note = f"Percent, as mean ± standard deviation; × gives the runs. {_notes(frame)}"
        parts.append(_upright(shown, note, f"Accuracy of every method {place}"))
    return Html("".join(parts))


def differences_table(results: Results) -> Html:
    """LMKL-Net minus each other method: on average, and then set by set."""
    frame = evidence(results, added=True)
    leads = [lead(frame, NET, method) for method in _in_order(results) if method != NET]
    averages = average_table(
        leads,
        "LMKL-Net's average lead, on the runs nearest to the paper's protocol",
        _published_leads(_published(results)).to_dict(),
    )
    each = {found.b: pd.Series(found.each, dtype=object) for found in leads if found.each}
    if not each:
        return averages
    cells = pd.DataFrame(each).T.rename(columns=lambda name: title(frame, name))
    note = "Two networks are compared only at the same number of epochs."
    return Html(averages + _upright(cells, note, "LMKL-Net's lead, set by set"))


def against_uniform(results: Results) -> Html:
    """Whether the network comes within a point of the tuned SVM, and where it does not."""
    found = lead(evidence(results), NET, UNIFORM)
    if found.average is None:
        return paragraph("LMKL-Net and UNIFORM share no recorded split.")
    side = "ahead of" if found.average.mean > 0 else "behind"
    text = f"On average LMKL-Net is {abs(found.average.mean):.1f} points {side} the tuned UNIFORM."
    behind = [
        f"{title(records, name)} by {-found.each[name].mean:.1f}"
        for name, records in by_set(found.records).items()
        if found.each[name].mean < -verdicts.SAME
    ]
    if not behind:
        return paragraph(f"{text} On no set does it trail by more than a point.")
    return paragraph(f"{text} It trails by more than a point on {', on '.join(behind)}.")
