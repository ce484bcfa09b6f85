"""LMKL-Net's Figs. 3 and 5, and the claims about convergence and the two architectures."""

from itertools import combinations

import numpy as np
import pandas as pd

from reproduce.benchmarks.networks import NET, SEPARATE
from reproduce.core.stack import Array
from reproduce.experiments.lmklnet_curves import MULTICLASS_SETS
from reproduce.report import verdicts
from reproduce.report.cells import by_scale, judged, tested_on, title, where
from reproduce.report.comparisons import comparison, doubt, scope
from reproduce.report.panels import Canvas, Caption, Panels, caption
from reproduce.report.style import BLUE, GREY, RED
from reproduce.report.tables import Html, mean_and_spread, table
from reproduce.report.verdicts import (
    NO_RECORD,
    NOT_MEASURED,
    NOT_REPRODUCED,
    REPRODUCED,
    SAME,
    Claim,
    agreement,
)
from reproduce.runs.study import Results

_PAGE = "lmklnet_curves"
_ENOUGH = 50  # the epochs that §4.3 says suffice
_RISE = 1.2  # a final test loss this many times its least counts as overfitting


def _curve(records: pd.DataFrame, name: str) -> Array:
    return np.mean([curves[name] for curves in records["curves"]], axis=0)


def _early(records: pd.DataFrame) -> float:
    """Test accuracy over the five epochs up to the 50th, since single epochs are noisy."""
    return float(_curve(records, "test_accuracy")[:_ENOUGH][-5:].mean())


def _loss_rise(records: pd.DataFrame) -> float:
    loss = _curve(records, "test_loss")
    return float(loss[-1] / max(loss.min(), 1e-4))


def _accuracy_lost(records: pd.DataFrame) -> float:
    """The best five-epoch mean of the test accuracy, minus the last."""
    smooth = pd.Series(_curve(records, "test_accuracy")).rolling(5).mean()
    return float(smooth.max() - smooth.iloc[-1])


def _gaps_claim(frame: pd.DataFrame, runs: dict[str, pd.DataFrame]) -> Claim:
    """§4.2: the multiclass sets rank alike by the two gaps between training and test."""

    def gap(name: str, measure: str) -> float:
        train, test = (_curve(runs[name], f"{part}_{measure}")[-1] for part in ("train", "test"))
        return abs(train - test)

    sets = sorted((name for name in MULTICLASS_SETS if name in runs), key=lambda n: gap(n, "loss"))
    measured = "; ".join(
        f"{title(frame, name)} {gap(name, 'loss'):.2f} and {gap(name, 'accuracy'):.0f} points"
        for name in sets
    )
    verdict = verdicts.overall(
        REPRODUCED if gap(a, "accuracy") < gap(b, "accuracy") else NOT_REPRODUCED
        for a, b in combinations(sets, 2)
    )
    statement = "Sets with a wider gap between training and test loss have a wider one in accuracy"
    return Claim(
        statement, "Fig. 5", measured if sets[1:] else f"{NO_RECORD} on two sets", verdict, _PAGE
    )


def claims(results: Results) -> list[Claim]:
    """The claims of §3.2 and §4 that the curves bear on."""
    frame = judged(results)
    runs = {str(name): part for name, part in where(frame, method=NET).groupby("dataset")}
    gains = [records["accuracy"].mean() - _early(records) for records in runs.values()]
    converged = NO_RECORD
    if gains:
        converged = (
            f"later epochs add at most {SAME:g} point on {sum(gain <= SAME for gain in gains)} "
            f"of {scope(frame, list(runs))}; the largest gain is {max(gains):+.1f}"
        )
    overfits = {"adult-8": True, "news20": True, "w7a": False}
    rises = {name: _loss_rise(runs[name]) for name in overfits if name in runs}
    lost = {name: _accuracy_lost(runs[name]) for name in rises if overfits[name]}
    average, compared = comparison(frame, NET, SEPARATE)
    level = verdicts.level(average)
    convergence, *overfitting, ranking, sharing, speed = [
        Claim(
            f"LMKL-Net converges within {_ENOUGH} epochs",
            "usually, by Figs. 3 and 5",
            converged,
            verdicts.overall(map(agreement, gains)),
            _PAGE,
        ),
        Claim(
            "The test loss rises with training on adult-8 and news20, but not on w7a",
            "Fig. 3",
            "; ".join(f"{title(frame, n)} ends at {r:.1f} × its least" for n, r in rises.items())
            or NO_RECORD,
            verdicts.overall(
                REPRODUCED if (rise > _RISE) == overfits[name] else NOT_REPRODUCED
                for name, rise in rises.items()
            ),
            _PAGE,
        ),
        Claim(
            "That overfitting costs little test accuracy",
            "Fig. 3",
            "; ".join(f"{title(frame, n)} ends {x:.1f} below its best" for n, x in lost.items())
            or NO_RECORD,
            verdicts.overall(map(agreement, lost.values())),
            _PAGE,
        ),
        _gaps_claim(frame, runs),
        Claim(
            "Sharing the first layer (Fig. 2) is as accurate as not sharing it (Fig. 1)",
            "almost identical",
            compared + doubt(level),
            level,
            _PAGE,
        ),
        Claim(
            "Sharing the first layer makes training faster",
            "significantly",
            "cannot be judged: in our reading, sharing saves no matrix product",
            NOT_MEASURED,
            _PAGE,
        ),
    ]
    return [
        *tested_on(frame, [convergence], "do-50-epochs-suffice"),
        *tested_on(frame[frame["dataset"].isin(overfits)], overfitting, "fig-3-two-class-sets"),
        *tested_on(
            frame[frame["dataset"].isin(MULTICLASS_SETS)], [ranking], "fig-5-multiclass-sets"
        ),
        *tested_on(frame, [sharing], "do-50-epochs-suffice"),
        *tested_on(frame, [speed], "what-differs-from-the-paper"),
    ]


def plot_curves(results: Results, datasets: tuple[str, ...], ax: Canvas = None) -> Caption:
    """Draw loss over accuracy, a column for each set. The caption returned has the ``axes``."""
    frame = judged(results)
    wanted = results.datasets if results.scale == "smoke" else datasets
    sets = [name for name in wanted if name in set(frame["dataset"])]
    if not sets:
        return caption("Not measured: these sets have no record.")
    panels = Panels(ax, 2, len(sets), figsize=(7.5, 4.4), sharex=True)
    for column, name in zip(panels.axes.T, sets, strict=True):
        for method, colour, label in ((SEPARATE, BLUE, "separate"), (NET, RED, "shared")):
            if (records := where(frame, dataset=name, method=method)).empty:
                continue
            for panel, measure in zip(column, ("loss", "accuracy"), strict=True):
                for part, line in (("train", ":"), ("test", "-")):
                    curve = _curve(records, f"{part}_{measure}")
                    epochs = np.arange(1, len(curve) + 1)
                    panel.plot(epochs, curve, line, color=colour, lw=1.1, label=f"{label}, {part}")
        for panel in column:
            panel.axvline(_ENOUGH, color=GREY, lw=0.8)
        column[0].set_title(title(frame, name))
        column[1].set_xlabel("Epoch")
    panels.axes[0, 0].set_ylabel("Cross-entropy")
    panels.axes[1, 0].set_ylabel("Accuracy (%)")
    panels.legend(4, side="upper")
    return panels.captioned(
        f"{scope(frame, sets)}, averaged over the recorded seeds; N counts the training samples. "
        f"Training values are means over an epoch's steps. A line marks epoch {_ENOUGH}."
    )


def epochs_table(results: Results) -> Html:
    """Test accuracy early and at the end, for each set and architecture."""
    rows = []
    for label, scale, frame in by_scale(results):
        for name in results.datasets:
            row = [title(frame, name), f"{label}, {scale} scale"]
            for method in (NET, SEPARATE):
                records = where(frame, dataset=name, method=method)
                early = f"{_early(records):.1f}" if len(records) else NOT_MEASURED
                row += [early, mean_and_spread(records["accuracy"])]
            rows.append([*row, where(frame, dataset=name)["seed"].nunique()])
    stages = [f"{kind}, {at}" for kind in ("Shared", "Separate") for at in ("epoch 50", "end")]
    return table(
        ["Set", "Records", *stages, "Seeds"],
        rows,
        "Test accuracy in percent; epoch 50 is the mean of epochs 46 to 50. A cell is not measured "
        "when its run has no record; the command below computes it.",
    )
