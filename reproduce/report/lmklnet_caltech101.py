"""The table and verdicts of ``lmklnet_caltech101``."""

from dataclasses import replace

import pandas as pd

from reproduce.experiments.lmklnet_caltech101 import NET, UNIFORM
from reproduce.report import image_pages, verdicts
from reproduce.report.cells import column, judged, tested_on, title, where
from reproduce.report.comparisons import accuracy_finding, controls, gap
from reproduce.report.published import published
from reproduce.report.tables import Html, mean_and_spread, paragraph, table
from reproduce.report.verdicts import Claim, Finding
from reproduce.runs.study import Results

_PAGE = "lmklnet_caltech101"


def _paper() -> tuple[float, float]:
    """LMKL-Net's published accuracy, and the best earlier one on the same kernels."""
    rows = published("lmklnet", 0).set_index("method")["accuracy"]
    return rows[NET], rows["best earlier"]


def _judged(results: Results) -> pd.DataFrame:
    """The records with the paper's number of epochs, if the network has any; else the page's."""
    full = judged(replace(results, scale="paper"))
    return full if len(where(full, method=NET)) else judged(results)


def claims(results: Results) -> list[Claim]:
    """The claims of §4.2 on the VGG kernels."""
    frame, (theirs, earlier) = _judged(results), _paper()
    ours, place = where(frame, method=NET), title(frame, results.datasets[0])
    checks = controls(where(frame, method=UNIFORM), pd.Series([earlier]))
    other_kernels = ours.assign(copy="rebuilt")
    found = [
        accuracy_finding(other_kernels, theirs, checks).on(
            f"LMKL-Net's accuracy on {place}, with our kernels and not VGG's",
            f"{theirs}%",
            *(_PAGE, verdicts.ACCURACY, "Caltech-101"),
        ),
        Finding(basis="we do not have those kernels").on(
            "LMKL-Net beats the best earlier result on VGG's Caltech-101 kernels",
            f"{theirs - earlier:+.1f}",
            _PAGE,
        ),
    ]
    return tested_on(other_kernels, found, "published-and-measured")


def accuracy_table(results: Results) -> Html:
    """Each network beside UNIFORM on the same kernels and splits."""
    header = ["Method", "Paper, %", "Measured, %", "On training images, %", "Runs"]
    header.append("Lead over UNIFORM")
    (theirs, earlier), parts = _paper(), []
    for heading, frame in image_pages.groups(results):
        rows: list[list[object]] = [["Best earlier result", earlier, "–", "", "", ""]]
        for method in results.methods:
            records = where(frame, method=method)
            lead = None if method == UNIFORM else gap(records, where(frame, method=UNIFORM))
            fit = column(records, "train_accuracy")
            rows.append(
                [
                    method,
                    theirs if method == NET else "–",
                    mean_and_spread(records["accuracy"]),
                    mean_and_spread(fit) if len(fit) else "",
                    len(records) or "",
                    lead or "",
                ]
            )
        name = f"LMKL-Net's §4.2 {heading}"
        parts.append(table(header, rows, image_pages.data_note(frame), name))
    return Html("".join(parts))


def conclusion(results: Results) -> Html:
    """The published figure beside UNIFORM's, and the network beside UNIFORM on equal terms."""
    frame, theirs = _judged(results), _paper()[0]
    net, uniform = where(frame, method=NET), where(frame, method=UNIFORM)
    if (lead := gap(net, uniform)) is None:
        return paragraph("")
    return paragraph(
        f"On our kernels UNIFORM has {uniform['accuracy'].mean():.1f}%, where the paper's LMKL-Net "
        f"has {theirs}% on VGG's. The fair comparison is on the same kernels, and there "
        f"LMKL-Net's lead over UNIFORM is {lead} points."
    )
