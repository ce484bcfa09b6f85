"""What the pages on images share: notes, headline claims, and LMMK's attempts."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from reproduce.benchmarks.image_rows import ATTEMPTS, ORACLE, WITH_SVM
from reproduce.benchmarks.methods import READINGS
from reproduce.datasets import CATALOGUE
from reproduce.report import verdicts
from reproduce.report.cells import by_scale, column, judged, label, percent, tested_on, title, where
from reproduce.report.comparisons import (
    accuracy_finding,
    best_finding,
    controls,
    difference_finding,
    gap,
    lead_finding,
)
from reproduce.report.rerun import duration
from reproduce.report.tables import Html, dataset_title, mean_and_spread, paragraph, series, table
from reproduce.report.verdicts import Claim
from reproduce.runs.study import Results, stored_results

NEAREST = "LMMK (nearest)"


def groups(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    """The records that may share a table, each group with the words that end its title."""
    for source, scale, frame in by_scale(results):
        sets = " and ".join(title(frame, name) for name in results.datasets)
        yield f"on {sets}, {source.lower()} at {scale} scale", frame


def with_added(results: Results) -> pd.DataFrame:
    """The records that the verdicts rest on, and those of the reader's own methods."""
    ours, every = judged(results), series(results.frame, results.added)[0].frame
    own = every[every["method"].isin(results.added)]
    return pd.concat([ours[~ours["method"].isin(results.added)], own])


def shown_methods(results: Results, rows: Sequence[str]) -> list[str]:
    """Those of a table's rows that were asked for, then the reader's own methods."""
    return [*(name for name in rows if name in results.methods), *results.added]


def extraction_note(*datasets: str) -> Html:
    """What these sets' descriptors add to the first rerun, by the records of their extraction."""
    costs = [
        f"{duration(row.cpu_seconds)} for {dataset_title(row.dataset, row.copy)}"
        for row in where(
            stored_results("image_descriptors").frame, method="extraction"
        ).itertuples()
        if row.dataset in datasets
    ]
    return paragraph(
        f"The first rerun also extracts the descriptors. On one core that takes "
        f"{' and '.join(costs)}, on top of the times below."
    )


def data_note(records: pd.DataFrame) -> str:
    """The sizes of the split, and how the copy of the data differs from the official one."""
    if records.empty:
        return "To measure this, rerun the page with “-p rerun missing”."
    first = records.iloc[0]
    copies = CATALOGUE[first["dataset"]].copies
    origin = next(copy.note for copy in copies if copy.kind == first["copy"])
    return f"{first.n_train:,.0f} training and {first.n_test:,.0f} test images. {origin}".strip()


def cost_notes(frame: pd.DataFrame) -> str:
    """The records' notes on their tuning and solvers, each with the methods that have it."""
    notes: dict[str, dict[str, None]] = {}
    for index, note in column(frame, "note").items():
        notes.setdefault(note, {})[frame.loc[index, "method"]] = None
    return " ".join(f"{', '.join(methods)}: {note}" for note, methods in notes.items())


def collapse_note(frame: pd.DataFrame) -> str:
    """A sentence for each reading of the impostors that left LMMK without a kernel."""
    sentences = []
    for method in READINGS:
        kept = where(frame, method=method)["n_selected"]
        if (kept == 0).any():
            sentences.append(
                f"In {(kept == 0).sum()} of its {len(kept)} runs, {method} gave every kernel a "
                "weight of zero at every k and μ tried, and so predicted the largest class."
            )
    return " ".join(sentences)


def usual_setting(records: pd.DataFrame) -> str:
    """The hyper-parameters that tuning chose most often, with λ as a share of λ_max."""
    names = {"n_neighbors": "k", "mu": "μ", "n_groups": "groups", "gamma": "γ", "lam": "λ/λ_max"}
    chosen = Counter[str]()
    for record in records.to_dict("records"):
        params = dict(record["params"])
        if "lam" in params:
            params["lam"] = params["lam"] / record["lam_max"] if params["lam"] else 0
        scheme = [params.pop("multi_class")] if "multi_class" in params else []
        parts = [*(f"{names.get(name, name)} = {x:g}" for name, x in params.items()), *scheme]
        chosen[", ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)] += 1
    return chosen.most_common(1)[0][0] if chosen else ""


def headline_claims(
    frame: pd.DataFrame,
    paper: pd.Series,
    rows: Sequence[str],
    dataset: str,
    page: str,
    at: str = "",
) -> list[Claim]:
    """The claims on one column of a table, from its records and its published accuracies."""
    case, ours = dataset_title(dataset), where(frame, method="LMMK")
    place = f"{title(frame, dataset)}{at}"
    rivals = [method for method in rows if method not in READINGS]
    leads = {name: gap(ours, where(frame, method=name)) for name in rivals}
    claimed, runner_up = paper["LMMK"] - paper, paper.drop("LMMK").idxmax()
    checks = controls(frame[frame["method"].isin(rivals)], paper.drop("LMMK"), "kNN-ave")
    level = gap(where(frame, method="kNN-ave"), where(frame, method="SVM-ave"))
    claimed_level = paper["kNN-ave"] - paper["SVM-ave"]
    claims = [
        accuracy_finding(ours, paper["LMMK"], checks).on(
            f"LMMK's accuracy on {place}", f"{paper['LMMK']}%", page, verdicts.ACCURACY, case
        ),
        lead_finding(leads["kNN-ave"], claimed["kNN-ave"]).on(
            f"LMMK beats kNN-ave on {place}",
            f"{claimed['kNN-ave']:+.1f}",
            *(page, verdicts.OVER_KNN, case),
        ),
        best_finding(leads, claimed[runner_up]).on(
            f"LMMK beats every baseline on {place}",
            f"{claimed[runner_up]:+.1f} over {runner_up}",
            *(page, verdicts.BEST, case),
        ),
        difference_finding(level, verdicts.keeps_up(level, claimed_level)).on(
            f"kNN-ave keeps up with SVM-ave on {place}", f"{claimed_level:+.1f}", page
        ),
    ]
    return tested_on(frame, claims, "paired-differences")


def quality_target(frame: pd.DataFrame, target: float, published: float, page: str) -> Claim:
    """Whether our descriptors are good enough for the verdicts to mean something."""
    records = where(frame, method="SVM-ave")
    return Claim(
        "Our descriptors give a tuned SVM-ave a competitive accuracy",
        f"at least {target:g}% (the paper has {published}%)",
        percent(records),
        verdicts.meets(bool(records["accuracy"].mean() >= target) if len(records) else None),
        page,
    )


def attempts_table(frame: pd.DataFrame, paper: pd.Series, rows: Sequence[str]) -> Html:
    """Each attempt beside LMMK and SVM-ave on the same splits, and what they add up to.

    ``rows`` are the methods of the paper's table.
    """
    lmmk, svm = where(frame, method="LMMK"), where(frame, method="SVM-ave")
    lines = []
    for method in ("LMMK", NEAREST, *ATTEMPTS):
        records = where(frame, method=method)
        kept = f"{records['n_selected'].mean():.1f}" if len(records) else ""
        change = None if method == "LMMK" else gap(records, lmmk)
        name = f"{method}, which reads the test labels" if method == ORACLE else method
        accuracy, lead = mean_and_spread(records["accuracy"]), gap(records, svm)
        lines.append([name, accuracy, kept, len(records) or "", change or "", lead or ""])
    header = [
        "Attempt",
        "Accuracy, %",
        "Kernels kept",
        "Runs",
        "Lead over LMMK",
        "Lead over SVM-ave",
    ]
    shown = table(header, lines, title="Attempts to reach LMMK's published accuracy")
    return Html(shown + paragraph(_outcome(frame, paper, rows)))


def _outcome(frame: pd.DataFrame, paper: pd.Series, rows: Sequence[str]) -> str:
    means, published = frame.groupby("method")["accuracy"].mean(), paper["LMMK"]
    voting = means[means.index.isin({*READINGS, *ATTEMPTS} - {WITH_SVM, ORACLE})]
    sentences = [f"The paper's LMMK has {published}%."]
    if len(voting):
        sentences.append(
            f"Of our forms of LMMK that end in kNN, the best on the test images is "
            f"{voting.idxmax()}, with {voting.max():.1f}%."
        )
    if WITH_SVM in means:
        sentences.append(f"An SVM on LMMK's kernel has {means[WITH_SVM]:.1f}%.")
    if ORACLE in means:
        sentences.append(f"Weights fitted to the test labels give kNN {means[ORACLE]:.1f}%.")
        if published - means[ORACLE] > verdicts.NEAR:
            sentences.append(
                f"That is still {published - means[ORACLE]:.1f} points short, so on these kernels "
                "no other way of learning the weights is likely to close the gap."
            )
    if len(rivals := means[means.index.isin({*rows} - {*READINGS})]):
        sentences.append(
            f"The baselines show how good the kernels themselves are: our best, "
            f"{label(rivals.idxmax())}, has {rivals.max():.1f}%, and the paper's best has "
            f"{paper.drop('LMMK').max()}%."
        )
    return " ".join(sentences)
