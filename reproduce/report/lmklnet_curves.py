"""LMKL-Net's Figs. 3 and 5, and the claims about convergence and the two architectures."""

from dataclasses import replace
from itertools import combinations, cycle, product

import numpy as np
import pandas as pd

from reproduce.benchmarks.networks import GATELESS, HIDDEN, NET, SEPARATE
from reproduce.core.stack import Array
from reproduce.datasets import CATALOGUE
from reproduce.experiments.lmklnet_curves import MULTICLASS_SETS
from reproduce.experiments.lmklnet_speed import SHARING
from reproduce.experiments.lmklnet_tables import SHORT
from reproduce.experiments.lmklnet_timing import PAPER_SIZE
from reproduce.report import verdicts
from reproduce.report.cells import at_full_size, column, tested_on, title, where
from reproduce.report.comparisons import joint_finding, notes
from reproduce.report.leads import lead, set_table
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
from reproduce.report.style import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import (
    NO_RECORD,
    NOT_MEASURED,
    NOT_REPRODUCED,
    REPRODUCED,
    SAME,
    Claim,
    Finding,
    agreement,
)
from reproduce.runs.study import Results, stored_results

_PAGE = "lmklnet_curves"
_OVERFITTING, _SHARING = "overfitting", "what-sharing-the-first-layer-does"
_ENOUGH = 50  # the epochs that §4.3 says suffice
_RISE = 1.2  # a final test loss this many times its least counts as overfitting
_FASTER = 1.25  # an epoch that is this many times as fast counts as faster
#: Whether §4.1 says that the test loss rises.
_OVERFITS = {"adult-8": True, "news20": True, "w7a": False}
#: Each layout's name, and the field of its time in the speed page's record.
_LAYOUTS = {
    SEPARATE: ("Fig. 1", "separate_seconds"),
    NET: ("Fig. 2, our reading", "shared_seconds"),
    HIDDEN: ("Fig. 2, the second reading", "hidden_seconds"),
}


def _curve(records: pd.DataFrame, name: str) -> Array:
    return np.mean([curves[name] for curves in records["curves"]], axis=0)


def _early(records: pd.DataFrame) -> float:
    """Test accuracy over the five epochs up to the 50th, since single epochs are noisy.

    Records without curves have that of a run that ended there.
    """
    if column(records, "curves").empty:
        return float(records["early"].mean())
    return float(_curve(records, "test_accuracy")[:_ENOUGH][-5:].mean())


def _loss_rise(records: pd.DataFrame) -> float:
    loss = _curve(records, "test_loss")
    return float(loss[-1] / max(loss.min(), 1e-4))


def _accuracy_lost(records: pd.DataFrame) -> float:
    """The best five-epoch mean of the test accuracy, minus the last."""
    smooth = pd.Series(_curve(records, "test_accuracy")).rolling(5).mean()
    return float(smooth.max() - smooth.iloc[-1])


def _gain(records: pd.DataFrame) -> float:
    """The points of test accuracy that the epochs after the 50th add."""
    return float(records["accuracy"].mean() - _early(records))


def _final_gap(records: pd.DataFrame, measure: str) -> float:
    train, test = (_curve(records, f"{part}_{measure}")[-1] for part in ("train", "test"))
    return abs(train - test)


def _with_tables(results: Results) -> Results:
    """This page's records, and those of Tables 1 and 2 that have curves or a shorter twin."""
    tables = table_records(results)
    short = where(tables, method=NET, setting=SHORT).rename(columns={"accuracy": "early"})
    run = [*verdicts.SPLIT, "device"]
    twins = where(tables, method=NET, setting="").merge(short[[*run, "early"]], on=run)
    curves = tables.loc[column(tables, "curves").index]
    return replace(results, frame=joined(twins, results.frame, curves))


def _curves(results: Results) -> pd.DataFrame:
    """The records with curves, of this page and of the tables."""
    frame = evidence(_with_tables(results))
    return frame.loc[column(frame, "curves").index]


def _largest(frame: pd.DataFrame) -> pd.DataFrame:
    """On a set that LMKL-Net has not run at the paper's scale, the gateless network stands in."""
    exact, gateless = nearest(frame, NET), where(nearest(frame, GATELESS), scale="paper")
    gateless = gateless[~gateless["dataset"].isin(where(exact, scale="paper")["dataset"])]
    return joined(gateless, exact[~exact["dataset"].isin(gateless["dataset"])])


def _convergence_claim(results: Results) -> list[Claim]:
    records = _largest(evidence(_with_tables(results)))
    gateless = where(records, method=GATELESS)
    found = Finding()
    if gains := [*map(_gain, by_set(records).values())]:
        basis = notes(
            f"later epochs add at most {SAME:g} point there, and up to {max(gains):.1f} in all",
            extent(records),
            f"on {gateless['dataset'].nunique()} the network has no gate" * bool(len(gateless)),
        )
        measured = f"on {sum(gain <= SAME for gain in gains)} of {len(gains)} sets"
        found = Finding(measured, verdicts.overall(map(agreement, gains)), basis)
    statement = f"LMKL-Net converges within {_ENOUGH} epochs"
    claim = found.on(statement, "usually, by Figs. 3 and 5", _PAGE)
    return tested_on(records, [claim], "do-50-epochs-suffice")


def _overfitting_claims(frame: pd.DataFrame) -> list[Claim]:
    records, rises, losses = frame[frame["dataset"].isin(_OVERFITS)], {}, {}
    for name, runs in by_set(records).items():
        rise, lost = _loss_rise(runs), _accuracy_lost(runs)
        verdict = REPRODUCED if (rise > _RISE) == _OVERFITS[name] else NOT_REPRODUCED
        rises[title(runs, name)] = Finding(f"{rise:.1f}", verdict)
        if _OVERFITS[name]:
            losses[title(runs, name)] = Finding(f"{lost:.1f}", agreement(lost))
    rising = joint_finding(rises, "the last loss over the least").on(
        "The test loss rises with training on adult-8 and news20, but not on w7a", "Fig. 3", _PAGE
    )
    cost = joint_finding(losses, "points lost since the best epochs").on(
        "That overfitting costs little test accuracy", "Fig. 3", _PAGE
    )
    overfitted = records[records["dataset"].map(_OVERFITS).astype(bool)]
    return tested_on(records, [rising], _OVERFITTING) + tested_on(overfitted, [cost], _OVERFITTING)


def _gaps_claim(frame: pd.DataFrame) -> list[Claim]:
    """§4.2: the multiclass sets rank alike by the two gaps between training and test."""
    records = frame[frame["dataset"].isin(MULTICLASS_SETS)]
    gaps = sorted(
        (_final_gap(runs, "loss"), _final_gap(runs, "accuracy"))
        for runs in by_set(records).values()
    )
    found = Finding(basis="it takes two sets")
    if alike := [a < b for (_, a), (_, b) in combinations(gaps, 2)]:
        verdict = verdicts.overall(REPRODUCED if each else NOT_REPRODUCED for each in alike)
        found = Finding(f"in {sum(alike)} of {len(alike)} pairs of sets", verdict, extent(records))
    statement = "Sets with a wider gap between training and test loss have a wider one in accuracy"
    return tested_on(records, [found.on(statement, "Fig. 5", _PAGE)], _OVERFITTING)


def _layout_times(results: Results) -> pd.Series | None:
    """A record with an epoch's seconds under each layout's method; a GPU's if there is one."""
    timing = stored_results("lmklnet_timing", results.scale).frame
    for _, runs in timing[timing["device"] != "cpu"].groupby(["device", "dataset", "setting"]):
        if set(runs["method"]) >= set(_LAYOUTS) and runs["hardware"].nunique() == 1:
            return pd.concat([runs.iloc[0], runs.groupby("method")["epoch_seconds"].mean()])
    runs = where(stored_results("lmklnet_speed", results.scale).frame, setting=SHARING)
    if runs.empty:
        return None
    seconds = {method: runs[field].mean() for method, (_, field) in _LAYOUTS.items()}
    return pd.concat([runs.iloc[0], pd.Series(seconds)])


def _timed_on(times: pd.Series) -> str:
    kind = times["dataset"] if times["dataset"] in CATALOGUE else "synthetic"
    return f"{times['n_train']:,.0f} {kind} samples, on {times['hardware']}"


def _speed_claim(results: Results) -> Claim:
    """Each reading of Fig. 2 is a part of the claim."""
    statement = "Sharing the first layer makes training faster"
    claim = Claim(statement, "significantly", NO_RECORD, NOT_MEASURED, _PAGE, section=_SHARING)
    if (times := _layout_times(results)) is None:
        return claim
    ours, second = (times[SEPARATE] / times[method] for method in (NET, HIDDEN))
    each = [REPRODUCED if ratio >= _FASTER else NOT_REPRODUCED for ratio in (ours, second)]
    on_cpu = times["device"] == "cpu"
    return replace(
        claim,
        measured=f"{ours:.2f} and {second:.2f} times as fast",
        basis=f"in our reading of Fig. 2, and in the second; {_timed_on(times)}",
        verdict=verdicts.overall(map(verdicts.without_gpu, each) if on_cpu else each),
        conditions=verdicts.conditions(
            times["n_train"] < PAPER_SIZE, times["dataset"] not in CATALOGUE
        ),
    )


def claims(results: Results) -> list[Claim]:
    """The claims of §3.2 and §4 that the curves bear on."""
    found, records = lead(evidence(results), NET, SEPARATE), nearest(_curves(results), NET)
    statement = "Sharing the first layer (Fig. 2) is as accurate as not sharing it (Fig. 1)"
    sharing = found.finding(verdicts.level(found.average)).on(statement, "almost identical", _PAGE)
    return [
        *_convergence_claim(results),
        *_overfitting_claims(records),
        *_gaps_claim(records),
        *tested_on(found.records, [sharing], _SHARING),
        _speed_claim(results),
    ]


def plot_curves(results: Results, datasets: tuple[str, ...], ax: Canvas = None) -> Caption:
    """Draw loss over accuracy, a column for each set. The caption returned has the ``axes``."""
    frame = _curves(results)
    wanted = results.datasets if results.scale == "smoke" else datasets
    drawn = nearest(frame[frame["dataset"].isin(wanted)], NET)
    if not (sets := by_set(drawn)):
        return caption("Not measured: these sets have no record.")
    panels = Panels(ax, 2, len(sets), figsize=(7.5, 5), sharex=True)
    for pair, (name, shared) in zip(panels.axes.T, sets.items(), strict=True):
        separate = nearest(where(frame, dataset=name, scale=shared["scale"].iloc[0]), SEPARATE)
        for panel, measure in zip(pair, ("loss", "accuracy"), strict=True):
            for runs, colour, label in ((separate, BLUE, "Fig. 1"), (shared, RED, "Fig. 2")):
                for part, line in (("train", ":"), ("test", "-")) if len(runs) else ():
                    curve = _curve(runs, f"{part}_{measure}")
                    epochs = np.arange(1, len(curve) + 1)
                    panel.plot(epochs, curve, line, color=colour, lw=1.1, label=f"{label}, {part}")
            panel.axvline(_ENOUGH, color=GREY, lw=0.8)
            panel.set_title(f"{title(shared, name)}: {measure}\nN = {sizes(shared)[0]}")
        pair[1].set_xlabel("Epoch")
    panels.axes[0, 0].set_ylabel("Cross-entropy")
    panels.axes[1, 0].set_ylabel("Accuracy (%)")
    panels.legend(4, side="upper")
    return panels.captioned(
        f"Means over the recorded runs on {extent(drawn)}. Training values are means over an "
        f"epoch's steps. The grey line marks epoch {_ENOUGH}."
    )


def plot_full_size(results: Results, ax: Canvas = None) -> Caption:
    """Draw the test accuracy and loss at the paper's size, with a line for each set."""
    frame = _curves(results)
    if not (sets := by_set(_largest(frame[at_full_size(frame)]))):
        return caption("Not measured: no curve at the paper's size is recorded.")
    panels = Panels(ax, 1, 2, figsize=(7.5, 3.6))
    left, right = panels.axes[0]
    looks = cycle(product(("-", "--"), (BLUE, RED, GREEN, ORANGE, PINK, SKY, BLACK)))
    for (name, runs), (line, colour) in zip(sets.items(), looks, strict=False):
        label = title(runs, name) + ", no gate" * (runs["method"].iloc[0] == GATELESS)
        look = {"ls": line, "color": colour, "lw": 1.1}
        curves = {measure: _curve(runs, f"test_{measure}") for measure in ("accuracy", "loss")}
        smooth = pd.DataFrame(curves).rename(lambda row: row + 1).rolling(5).mean()
        left.plot(smooth["accuracy"] - runs["accuracy"].mean(), label=label, **look)
        right.plot(smooth["loss"], **look)
    left.set_ylabel("Test accuracy less the last (points)")
    right.set_ylabel("Test cross-entropy")
    for panel in (left, right):
        panel.axvline(_ENOUGH, color=GREY, lw=0.8)
        panel.set_xlabel("Epoch")
    panels.legend(3, side="upper")
    return panels.captioned(
        "The sets that we have at the paper's size. Each point is the mean of five epochs. "
        f"The grey line marks epoch {_ENOUGH}."
    )


def epochs_table(results: Results) -> Html:
    """Test accuracy early and at the end, for each set and network; the paper's size first."""
    parts = []
    for place, frame in groups(_with_tables(results)):
        rows = [
            [
                *(title(runs, name), method, *sizes(runs), f"{_early(runs):.1f}"),
                *(mean_and_spread(runs["accuracy"]), f"{_gain(runs):+z.1f}"),
            ]
            for method in (NET, GATELESS, SEPARATE)
            for name, runs in by_set(nearest(frame, method)).items()
        ]
        header = ["Set", "Network", *SIZES, f"At epoch {_ENOUGH}, %", "At the end, %", "Gain"]
        note = f"Single epochs are noisy, so epoch {_ENOUGH} is the mean of the five up to it."
        if len(twins := frame.drop(column(frame, "curves").index)):
            note += (
                f" On {', '.join(twins['dataset'].unique())}, {NET} has no curve, so its figure is "
                f"that of a separate run of {SHORT} on the same split."
            )
        parts.append(table(header, rows, note, f"Test accuracy early and late, {place}"))
    return Html("".join(parts)) if parts else paragraph("Not measured: no curve is recorded.")


def overfitting_table(results: Results) -> Html:
    """How far the test loss has risen and the accuracy fallen, and the final gaps to training."""
    rows = [
        [
            *(title(runs, name), sizes(runs)[0], f"{_loss_rise(runs):.1f}"),
            *(f"{_accuracy_lost(runs):.1f}", f"{_final_gap(runs, 'loss'):.2f}"),
            f"{_final_gap(runs, 'accuracy'):.0f}",
        ]
        for name, runs in by_set(nearest(_curves(results), NET)).items()
    ]
    if not rows:
        return paragraph("Not measured: no curve of LMKL-Net is recorded.")
    header = ["Set", SIZES[0], "Last test loss ÷ least", "Points lost since the best epochs"]
    return table(
        [*header, "Gap in loss", "Gap in accuracy"],
        rows,
        "The points lost compare means over five epochs. A gap is that between the training and "
        "the test samples, at the last epoch.",
        "How much LMKL-Net overfits",
    )


def sharing_tables(results: Results) -> Html:
    """The accuracy of Figs. 1 and 2, and the time of an epoch under each reading."""
    found = lead(evidence(results), NET, SEPARATE)
    accuracy = set_table(found, ("Fig. 2", "Fig. 1"), "Accuracy with and without sharing")
    if (times := _layout_times(results)) is None:
        return Html(accuracy + paragraph("The layouts' times have no record."))
    rows = [
        [name, f"{times[method]:.3g}", f"{times[SEPARATE] / times[method]:.2f}"]
        for method, (name, _) in _LAYOUTS.items()
    ]
    header = ["Layout", "Seconds an epoch", "Times as fast as Fig. 1"]
    note = f"{_timed_on(times)}."
    return Html(accuracy + table(header, rows, note, "Time with and without sharing"))
