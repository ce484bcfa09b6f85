"""LMKL-Net's Fig. 4, whether the gate helps, and the variants and ablations."""

from itertools import combinations

import numpy as np
import pandas as pd

from reproduce.benchmarks.networks import (
    CONSTANT,
    GATELESS,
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
from reproduce.report.cells import by_scale, committed, judged, tested_on, title, where
from reproduce.report.comparisons import comparison, doubt, gaps
from reproduce.report.panels import Canvas, Caption, Panels, caption
from reproduce.report.style import BLUE, GREY, RED
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import (
    NO_RECORD,
    NOT_MEASURED,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
    Claim,
)
from reproduce.runs.study import Results

_PAGE = "lmklnet_gates"
_FIGURE, _VARIANTS = "fig-4-with-its-spread", "variants-and-what-our-additions-are-worth"
_CLASSES = (("negative", BLUE, "s"), ("positive", RED, "o"))
_SMALL_SPREAD = 0.25  # of the mean; twice that is partly small


def _largest(results: Results) -> pd.DataFrame:
    """On each set, the records of the larger run of LMKL-Net: this page's or a table's."""
    frames = [committed(f"lmklnet_{kind}", results, "book") for kind in ("binary", "multiclass")]
    own = judged(results)
    frame = pd.concat([part for part in (*frames, own) if len(part)] or [own], ignore_index=True)
    best = where(frame, method=NET).sort_values("n_train", kind="stable")
    return frame.merge(best.drop_duplicates("dataset", keep="last")[["dataset", "experiment"]])


def _gates(results: Results) -> dict[str, pd.DataFrame]:
    """The records behind each panel of Fig. 4."""
    frame = where(_largest(results), method=NET)
    sets = results.datasets if results.scale == "smoke" else FIGURE_SETS
    return {name: part for name in sets if len(part := where(frame, dataset=name))}


def _by_class(records: pd.DataFrame, field: str) -> Array:
    """Of shape (n_seeds, 2, n_kernels), the negative class first."""
    return np.array([list(summary.values()) for summary in records[field]])


def _spread_claim(gates: dict[str, pd.DataFrame]) -> Claim:
    ratios = {
        title(records, name): _by_class(records, "gate_std").mean()
        / _by_class(records, "gate_mean").mean()
        for name, records in gates.items()
    }
    each = (
        REPRODUCED if r <= _SMALL_SPREAD else PARTLY if r <= 2 * _SMALL_SPREAD else NOT_REPRODUCED
        for r in ratios.values()
    )
    measured = "; ".join(f"{ratio:.1%} on {name}" for name, ratio in ratios.items())
    return Claim(
        "Within a class, kernel weights vary little compared with their mean",
        "no figure given",
        f"standard deviation over mean: {measured}" if ratios else NO_RECORD,
        verdicts.overall(each),
        _PAGE,
    )


def _news20_claim(gates: dict[str, pd.DataFrame]) -> Claim:
    measured, verdict = NO_RECORD, NOT_MEASURED
    if "news20" in gates:
        shares = _by_class(gates["news20"], "gate_mean")[:, :, -4:].sum(axis=2)
        verdict = verdicts.overall(
            REPRODUCED if negative < 0.4 < positive else NOT_REPRODUCED
            for negative, positive in shares
        )
        negative, positive = shares.mean(axis=0)
        measured = (
            f"on {title(gates['news20'], 'news20')} they get {positive:.1%} of the positives' "
            f"weight and {negative:.1%} of the negatives'; equal weights give 40%"
        )
    statement = "On news20, positives prefer the four widest kernels and negatives the rest"
    return Claim(statement, "Fig. 4b", measured, verdict, _PAGE)


def _distinct_claim(gates: dict[str, pd.DataFrame]) -> Claim:
    """Two runs are as far apart as the share of the weight that they place differently."""
    runs = [(name, run) for name in gates for run in _by_class(gates[name], "gate_mean")]
    between: list[float] = []
    within: list[float] = []
    for (a, first), (b, second) in combinations(runs, 2):
        (within if a == b else between).append(np.abs(first - second).sum(axis=1).mean() / 2)
    measured, verdict = f"{NO_RECORD} of two sets with two seeds", NOT_MEASURED
    if between and within:
        ratio = np.mean(between) / np.mean(within)
        verdict = REPRODUCED if ratio >= 2 else PARTLY if ratio > 1 else NOT_REPRODUCED
        measured = (
            f"two sets place {np.mean(between):.0%} of the weight differently, and two seeds on "
            f"one set {np.mean(within):.0%}"
        )
    return Claim("Each set has its own pattern of weights", "Fig. 4", measured, verdict, _PAGE)


def _width_claims(frame: pd.DataFrame) -> list[Claim]:
    gain, wider = comparison(frame, WIDE, NET)
    loss, narrower = comparison(frame, NET, NARROW)
    gains_nothing = verdicts.level(gain, either_way=False)
    loses = verdicts.beats(loss, verdicts.IN_WORDS)
    return [
        Claim(
            "A width above 256 gains nothing",
            "§4, in words",
            f"1,024's lead over 256: {wider}{doubt(gains_nothing)}" if gain else wider,
            *(gains_nothing, _PAGE),
        ),
        Claim(
            "A width below 256 loses accuracy",
            "§4; by §4.3 it loses little",
            f"256's lead over 64: {narrower}{doubt(loses)}" if loss else narrower,
            *(loses, _PAGE),
        ),
    ]


def _gate_claim(frame: pd.DataFrame) -> Claim:
    gain, measured = comparison(frame, NET, GATELESS)
    verdict = verdicts.beats(gain, verdicts.IN_WORDS)
    return Claim(
        "The gate improves on the same network fed the average kernel",
        "assumed, not tested",
        *(measured + doubt(verdict), verdict, _PAGE),
        *(verdicts.GATE, "against the same network without one"),
    )


def _constant_claim(frame: pd.DataFrame) -> Claim:
    leads = gaps(frame, NET, CONSTANT).values()
    verdict = verdicts.overall(verdicts.beats(lead, verdicts.IN_WORDS) for lead in leads)
    return Claim(
        "A constant gate with a non-negative linear head is worse than LMKL-Net",
        "always",
        f"LMKL-Net's lead: {comparison(frame, NET, CONSTANT)[1]}{doubt(verdict)}",
        *(verdict, _PAGE),
    )


def claims(results: Results) -> list[Claim]:
    """The paper's premise, and its claims about the gate and the width."""
    largest, own, gates = _largest(results), judged(results), _gates(results)
    drawn = largest[largest["dataset"].isin(gates)]
    return [
        *tested_on(largest, [_gate_claim(largest)], "does-the-gate-help"),
        *tested_on(own, [_constant_claim(own)], _VARIANTS),
        *tested_on(drawn, [_spread_claim(gates)], _FIGURE),
        *tested_on(where(drawn, dataset="news20"), [_news20_claim(gates)], _FIGURE),
        *tested_on(drawn, [_distinct_claim(gates)], _FIGURE),
        *tested_on(own, _width_claims(own), _VARIANTS),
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
        panel.set_title(
            f"{title(records, name)}\nN = {records['n_train'].max():,.0f}, ×{len(records)}"
        )
        panel.set_xlabel("σ / largest distance")
    panels.axes[0, 0].set_ylabel("Kernel weight")
    panels.legend(3, side="upper")
    return panels.captioned(
        "Points are means over a class's test samples, and bars one standard deviation over those "
        "samples, both averaged over seeds (×). Thin lines are single seeds. The axes differ."
    )


def gate_table(results: Results) -> Html:
    """The network with and without its gate, on every set with records."""
    frame = _largest(results)
    rows = []
    for name, gap in gaps(frame, NET, GATELESS).items():
        gated, plain = (where(frame, dataset=name, method=method) for method in (NET, GATELESS))
        pairs = gated.merge(plain, on="seed", suffixes=("", "_plain"))
        both = (mean_and_spread(pairs[column]) for column in ("accuracy", "accuracy_plain"))
        rows.append([title(frame, name), f"{pairs['n_train'].max():,.0f}", *both, gap, gap.n])
    return table(
        ["Set", "Training", "With the gate", "Without", "Difference (95% interval)", "Splits"],
        rows or [[NOT_MEASURED] * 6],
        "Test accuracy in percent, over the splits that both networks share.",
    )


def variants_table(results: Results) -> Html:
    """Each variant's accuracy, and its paired difference from the default network."""
    rows = []
    for label, scale, frame in by_scale(results):
        for name in results.datasets:
            for method in results.methods:
                if (records := where(frame, dataset=name, method=method)).empty:
                    continue
                rows.append(
                    [
                        title(frame, name) + (f", {label}" if label != "Measured" else ""),
                        method + (f", {scale} scale" if scale != "book" else ""),
                        f"{mean_and_spread(records['accuracy'])} ×{len(records)}",
                        "" if method == NET else gaps(frame, method, NET).get(name, NOT_MEASURED),
                        f"{records['train_accuracy'].mean():.1f}",
                        f"{records['n_columns'].mean():,.0f}",
                    ]
                )
    return table(
        ["Set", "Network", "Test accuracy", "Minus LMKL-Net", "Training accuracy", "Columns used"],
        rows or [[NOT_MEASURED] * 6],
        "Percent; × gives the seeds. Runs without a record are not listed; the command below "
        "computes them.",
    )


def ablation_note(results: Results) -> Html:
    """What the rescaling, the decay and group sparsity do, in words."""
    frame = judged(results)
    sentences = [
        subject + " and".join(f" {gap} on {title(frame, n)}" for n, gap in each.items()) + "."
        for subject, a, b in (
            ("In points of accuracy, the rescaling is worth", NET, UNSCALED),
            ("The decay is worth", NET, UNDECAYED),
            ("Group sparsity gives", SPARSE, NET),
        )
        if (each := gaps(frame, a, b))
    ]
    return paragraph(" ".join(sentences) or "The ablations have no record.")
