"""LMKL-Net's Fig. 4, whether the gate helps, and the variants and ablations."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from reproduce.benchmarks.networks import (
    ACTIVATIONS,
    CHOICES,
    CONSTANT,
    DECAYS,
    DEFAULT,
    DEPTHS,
    GATELESS,
    HIDDEN,
    LOSSES,
    NARROW,
    NET,
    SPARSE,
    UNDECAYED,
    UNSCALED,
    WIDE,
)
from reproduce.core.stack import Array
from reproduce.experiments.lmklnet_gates import FIGURE_SETS
from reproduce.kernels.rbf import PAPER_WIDTHS
from reproduce.report import verdicts
from reproduce.report.cells import column, tested_on, title, where
from reproduce.report.comparisons import best_finding, gaps, joint_finding, notes
from reproduce.report.leads import Lead, average_table, lead, set_table
from reproduce.report.nearest import (
    SIZES,
    by_set,
    evidence,
    extent,
    groups,
    joined,
    nearest,
    sizes,
    table_records,
)
from reproduce.report.panels import Canvas, Caption, Panels, caption
from reproduce.report.style import BLUE, GREY, RED
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import (
    IN_WORDS,
    NOT_MEASURED,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
    Claim,
    Finding,
)
from reproduce.runs.study import Results

_PAGE = "lmklnet_gates"
_GATE, _FIGURE = "does-the-gate-help", "lmkl-net-s-fig-4-with-its-spread"
_VARIANTS, _CHOICES = (
    "variants-and-what-our-additions-are-worth",
    "activations-depth-loss-and-decay",
)
_CLASSES = (("negative", BLUE, "s"), ("positive", RED, "o"))
_SMALL_SPREAD = 0.25  # of the mean; twice that is partly small
_FITTED = 90  # the training accuracy, in percent, at which a network counts as converged


def _with_tables(results: Results) -> pd.DataFrame:
    """This page's records and those of Tables 1 and 2, which are larger at book scale."""
    return joined(table_records(results), evidence(results))


def _gates(results: Results) -> dict[str, pd.DataFrame]:
    """The records behind each panel of Fig. 4."""
    frame = _with_tables(results)
    found = by_set(nearest(frame.loc[column(frame, "gate_mean").index], NET))
    sets = results.datasets if results.scale == "smoke" else FIGURE_SETS
    return {name: found[name] for name in sets if name in found}


def _by_class(records: pd.DataFrame, field: str) -> Array:
    """Of shape (n_seeds, 2, n_kernels), the negative class first."""
    return np.array([list(summary.values()) for summary in records[field]])


def _spread(records: pd.DataFrame) -> float:
    """The weights' standard deviation within a class, as a share of their mean."""
    return _by_class(records, "gate_std").mean() / _by_class(records, "gate_mean").mean()


def _widest_shares(records: pd.DataFrame) -> Array:
    """The weight of the four widest kernels, by seed and class."""
    return _by_class(records, "gate_mean")[:, :, -4:].sum(axis=2)


def _distances(gates: dict[str, pd.DataFrame]) -> tuple[float, float] | None:
    """The share of the weight that two runs place differently: on two sets, and on one."""
    runs = [(name, run) for name in gates for run in _by_class(gates[name], "gate_mean")]
    between: list[float] = []
    within: list[float] = []
    for (a, first), (b, second) in combinations(runs, 2):
        (within if a == b else between).append(np.abs(first - second).sum(axis=1).mean() / 2)
    return (float(np.mean(between)), float(np.mean(within))) if between and within else None


def _spread_claim(gates: dict[str, pd.DataFrame]) -> Claim:
    def finding(ratio: float) -> Finding:
        larger = PARTLY if ratio <= 2 * _SMALL_SPREAD else NOT_REPRODUCED
        return Finding(f"{ratio:.1%}", REPRODUCED if ratio <= _SMALL_SPREAD else larger)

    each = {title(records, name): finding(_spread(records)) for name, records in gates.items()}
    statement = "Within a class, kernel weights vary little compared with their mean"
    found = joint_finding(each, "standard deviation over mean")
    return found.on(statement, "no figure given", _PAGE)


def _news20_claim(gates: dict[str, pd.DataFrame]) -> Claim:
    found = Finding()
    if "news20" in gates:
        shares = _widest_shares(gates["news20"])
        verdict = verdicts.overall(
            REPRODUCED if negative < 0.4 < positive else NOT_REPRODUCED
            for negative, positive in shares
        )
        negative, positive = shares.mean(axis=0)
        measured = f"{positive:.1%} for positives, {negative:.1%} for negatives"
        found = Finding(measured, verdict, "those four kernels' share; equal weights give 40%")
    statement = "On news20, positives prefer the four widest kernels and negatives the rest"
    return found.on(statement, "Fig. 4b", _PAGE)


def _distinct_claim(gates: dict[str, pd.DataFrame]) -> Claim:
    found = Finding(basis="it takes two sets with two seeds")
    if distances := _distances(gates):
        between, within = distances
        fewer = PARTLY if between > within else NOT_REPRODUCED
        verdict = REPRODUCED if between > within and between >= 2 * within else fewer
        measured = f"{between:.0%} between sets, {within:.0%} between seeds"
        found = Finding(
            measured, verdict, "the share of the weight that two runs place differently"
        )
    return found.on("Each set has its own pattern of weights", "Fig. 4", _PAGE)


def _claim(
    statement: str, published: str, label: str, found: Lead, verdict: str, section: str
) -> list[Claim]:
    """A claim that rests on one lead, which ``label`` names."""
    claim = found.finding(verdict, label).on(statement, published, _PAGE)
    return tested_on(found.records, [claim], section)


def _gate_claims(frame: pd.DataFrame) -> list[Claim]:
    """The paper's premise under each reading of its Fig. 2. Ours is the headline."""
    found = []
    for method, statement in (
        (NET, "The gate improves on the same network fed the average kernel"),
        (HIDDEN, "The gate improves on it under the second reading of Fig. 2"),
    ):
        gain = lead(frame, method, GATELESS)
        verdict = verdicts.beats(gain.average, IN_WORDS)
        found += _claim(statement, "assumed, not tested", "the gate's lead", gain, verdict, _GATE)
    return [
        replace(found[0], topic=verdicts.GATE, case="against the same network without one"),
        found[1],
    ]


def _constant_claim(frame: pd.DataFrame) -> list[Claim]:
    found = lead(frame, NET, CONSTANT)
    verdict = verdicts.overall(verdicts.beats(gap, IN_WORDS) for gap in found.each.values())
    statement = "A constant gate with a non-negative linear head is worse than LMKL-Net"
    return _claim(statement, "always", "LMKL-Net's lead", found, verdict, _VARIANTS)


def _no_better(frame: pd.DataFrame, variant: str, usual: str) -> str:
    return verdicts.level(lead(frame, variant, usual).average, either_way=False)


def _width_claims(frame: pd.DataFrame) -> list[Claim]:
    wide, narrow = lead(frame, NET, WIDE), lead(frame, NET, NARROW)
    return _claim(
        *("A width above 256 gains nothing", "§4, in words", "256's lead over 1,024"),
        *(wide, _no_better(frame, WIDE, NET), _VARIANTS),
    ) + _claim(
        *("A width below 256 loses accuracy", "§4; by §4.3 it loses little", "256's lead over 64"),
        *(narrow, verdicts.beats(narrow.average, IN_WORDS), _VARIANTS),
    )


def _short(method: str) -> str:
    """What sets a variant apart: "tanh" for "LMKL-Net (tanh)"."""
    return method.removeprefix(f"{NET} (").removesuffix(")")


def _best_choice_claim(
    frame: pd.DataFrame, statement: str, published: str, rivals: Iterable[str]
) -> list[Claim]:
    leads = {_short(rival): lead(frame, DEFAULT, rival) for rival in rivals}
    found = best_finding({name: each.average for name, each in leads.items()}, IN_WORDS)
    records = joined(*(each.records for each in leads.values()))
    if len(records):
        found = found._replace(basis=notes(found.basis, extent(records)))
    return tested_on(records, [found.on(statement, published, _PAGE)], _CHOICES)


def _epochs_to_fit(records: pd.DataFrame) -> float:
    """The first epoch at which the mean training accuracy reaches the level; infinity if none."""
    reached = np.flatnonzero(np.mean(list(records["train_accuracies"]), axis=0) >= _FITTED)
    return reached[0] + 1 if len(reached) else np.inf


def _convergence_claim(frame: pd.DataFrame) -> list[Claim]:
    records, each = nearest(frame, DEFAULT, *ACTIVATIONS), []
    for runs in by_set(records).values():
        relu, *others = (_epochs_to_fit(where(runs, method=m)) for m in (DEFAULT, *ACTIVATIONS))
        each += [
            REPRODUCED if relu < other else NOT_REPRODUCED
            for other in others
            if min(relu, other) < np.inf
        ]
    found = Finding(basis=f"no network reaches {_FITTED}% training accuracy" * bool(len(records)))
    if each:
        basis = f"ReLU is the first to reach {_FITTED}% training accuracy; {extent(records)}"
        measured = f"in {each.count(REPRODUCED)} of {len(each)} comparisons"
        found = Finding(measured, verdicts.overall(each), basis)
    claim = found.on("ReLU converges faster than other activations", "§3.2, in words", _PAGE)
    return tested_on(records, [claim], _CHOICES)


def _choice_claims(frame: pd.DataFrame) -> list[Claim]:
    """What §3.2 and §4 say that the authors tried and rejected."""
    (deeper,), (least, *_, most) = DEPTHS, DECAYS
    shallow, small, large = (lead(frame, DEFAULT, method) for method in (deeper, least, most))
    relu, entropy = (
        "ReLU is more accurate than other activations",
        "Cross-entropy beats other losses",
    )
    return [
        *_best_choice_claim(frame, relu, "§3.2, in words", ACTIVATIONS),
        *_convergence_claim(frame),
        *_claim(
            *("Further layers add no accuracy", "§3.2, in words", f"lead over {_short(deeper)}"),
            *(shallow, _no_better(frame, deeper, DEFAULT), _CHOICES),
        ),
        *_best_choice_claim(frame, entropy, "§4, in words", LOSSES),
        *_claim(
            *("A small weight decay changes little", "§4, in words", f"lead over {_short(least)}"),
            *(small, verdicts.level(small.average), _CHOICES),
        ),
        *_claim(
            *("A large weight decay costs accuracy", "significantly", f"lead over {_short(most)}"),
            *(large, verdicts.beats(large.average, IN_WORDS), _CHOICES),
        ),
    ]


def claims(results: Results) -> list[Claim]:
    """The paper's premise, and its claims about the gate, the width and its other choices."""
    own, gates = evidence(results), _gates(results)
    drawn = joined(own.iloc[:0], *gates.values())
    return [
        *_gate_claims(_with_tables(results)),
        *tested_on(drawn, [_spread_claim(gates)], _FIGURE),
        *tested_on(where(drawn, dataset="news20"), [_news20_claim(gates)], _FIGURE),
        *tested_on(drawn, [_distinct_claim(gates)], _FIGURE),
        *_constant_claim(own),
        *_width_claims(own),
        *_choice_claims(own),
    ]


def plot_gates(results: Results, ax: Canvas = None) -> Caption:
    """Draw each class's mean kernel weights. The caption returned has the ``axes``."""
    if not (gates := _gates(results)):
        return caption("Not measured: these sets have no record.")
    panels = Panels(ax, 1, len(gates), figsize=(7.5, 3))
    for panel, (name, records) in zip(panels.axes[0], gates.items(), strict=True):
        means, spreads = _by_class(records, "gate_mean"), _by_class(records, "gate_std")
        for index, (label, colour, marker) in enumerate(_CLASSES):
            x = np.array(PAPER_WIDTHS) + 0.024 * (index - 0.5)
            mean, spread = means[:, index].mean(axis=0), spreads[:, index].mean(axis=0)
            panel.plot(x, means[:, index].T, color=colour, lw=0.6, alpha=0.4)
            panel.errorbar(x, mean, spread, fmt=marker, ms=3, lw=1, color=colour, label=label)
        panel.axhline(1 / len(PAPER_WIDTHS), color=GREY, lw=0.8, ls="--", label="equal weights")
        panel.set_title(title(records, name))
        panel.set_xlabel("σ / largest distance")
    panels.axes[0, 0].set_ylabel("Kernel weight")
    panels.legend(3, side="upper")
    return panels.captioned(
        "Points are means over a class's test samples, and bars one standard deviation over those "
        "samples, both averaged over the runs. Thin lines are single runs. The axes differ."
    )


def weights_table(results: Results) -> Html:
    """The figures that the verdicts read from Fig. 4."""
    gates = _gates(results)
    rows = [
        [
            *(title(records, name), *sizes(records), f"{_spread(records):.1%}"),
            *(f"{share:.1%}" for share in _widest_shares(records).mean(axis=0)),
        ]
        for name, records in gates.items()
    ]
    widest = (f"Four widest kernels' share, {label}s" for label, *_ in _CLASSES)
    header = ["Set", *SIZES, "Standard deviation ÷ mean", *widest]
    return table(header, rows, title="The gate's weights in figures") if rows else Html()


def gate_table(results: Results) -> Html:
    """The network with and without its gate, on every set with records, under both readings."""
    frame, names = _with_tables(results), ("With the gate", "Without")
    second = "The gate's lead under the second reading of Fig. 2"
    return Html(
        set_table(lead(frame, NET, GATELESS), names, "The gate's lead")
        + set_table(lead(frame, HIDDEN, GATELESS), names, second)
    )


def _comparison_tables(results: Results, usual: str, others: list[str], noun: str) -> Html:
    """The lead of ``usual`` over the others on average, and every method's row on each set."""
    frame, of_choices = evidence(results, added=True), usual == DEFAULT
    leads = (lead(frame, usual, method) for method in others)
    parts = [average_table(leads, f"LMKL-Net's average lead over {noun}")]
    for place, group in groups(results):
        rows = []
        for name in results.datasets:
            on_set = where(group, dataset=name)
            for method in (usual, *others):
                if (records := where(on_set, method=method)).empty:
                    continue
                gap = "" if method == usual else gaps(on_set, usual, method).get(name, NOT_MEASURED)
                last = _fit_cell(records) if of_choices else _mean(records, "n_columns", ",.0f")
                rows.append(
                    [
                        *(title(records, name), method, _mean(records, "n_train", ",.0f")),
                        *(f"{mean_and_spread(records['accuracy'])} ×{len(records)}", gap),
                        *(_mean(records, "train_accuracy", ".1f"), last),
                    ]
                )
        header = ["Set", "Method", SIZES[0], "Test accuracy, %", "LMKL-Net's lead"]
        header += [
            "Training accuracy, %",
            f"Epochs to {_FITTED}%" if of_choices else "Columns used",
        ]
        note = "Mean ± standard deviation; × gives the runs. Runs without a record are not listed."
        parts += [table(header, rows, note, f"{noun.capitalize()} {place}")] if rows else []
    return Html("".join(parts))


def _mean(records: pd.DataFrame, field: str, form: str) -> str:
    """A reader's own method lacks the networks' fields."""
    return format(values.mean(), form) if len(values := column(records, field)) else "–"


def _fit_cell(records: pd.DataFrame) -> str:
    return f"{n_epochs}" if (n_epochs := _epochs_to_fit(records)) < np.inf else "not reached"


def variants_table(results: Results) -> Html:
    """Each variant's accuracy, and that of the reader's own methods, against LMKL-Net's."""
    others = [method for method in results.methods if method not in (NET, *CHOICES)]
    return _comparison_tables(results, NET, others, "each variant")


def choices_table(results: Results) -> Html:
    """The activations, depths, losses and weight decays against the paper's own choices."""
    others = [method for method in CHOICES if method != DEFAULT]
    return _comparison_tables(results, DEFAULT, others, "each other choice")


def ablation_note(results: Results) -> Html:
    """What the rescaling, the decay and group sparsity do, in words."""
    sentences = []
    for subject, variant, sign in (
        ("Our rescaling", UNSCALED, 1),
        ("Our decay of the learning rate", UNDECAYED, 1),
        ("Group sparsity", SPARSE, -1),
    ):
        found = lead(evidence(results), NET, variant)
        effects = [
            f"{'gains' if sign * gap.mean > 0 else 'loses'} {abs(gap.mean):.1f} points on "
            + title(found.records, name)
            + " (not a clear difference)" * bool(gap.holds(0))
            for name, gap in found.each.items()
        ]
        sentences += [f"{subject} {' and '.join(effects)}."] if effects else []
    return paragraph(" ".join(sentences) or "The ablations have no record.")
