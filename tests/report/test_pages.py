"""What holds for every page, on the committed records."""

import re
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from docutils.nodes import make_id

from reproduce.core.errors import InputError
from reproduce.report import lmklnet_gates, lmmk_table3, overview
from reproduce.runs.study import stored_results

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
PAGES = [page for pages in overview.PAGES.values() for page in pages]


@pytest.mark.parametrize("page", [*PAGES, *overview.BEYOND])
def test_a_claims_section_is_a_heading_of_its_page(page):
    source = (NOTEBOOKS / f"{page}.py").read_text(encoding="utf-8")
    anchors = set(map(make_id, re.findall(r"^# ##+ (.+)", source, re.MULTILINE)))
    assert {claim.section for claim in overview.page_claims(page)} <= {*anchors, ""}


@pytest.mark.parametrize("page", PAGES)
def test_a_verdict_has_conditions_exactly_if_it_was_measured(page):
    for claim in overview.page_claims(page):
        assert bool(claim.conditions) == (claim.verdict != "not measured")


@pytest.mark.parametrize("page", PAGES)
def test_what_was_measured_is_figures_and_a_missing_verdict_has_its_reason(page):
    for claim in overview.page_claims(page):
        assert len(re.findall("[A-Za-z]{4,}", claim.measured)) <= 6, claim.measured
        assert claim.basis or claim.verdict not in ("inconclusive", "not measured")


@pytest.mark.parametrize(
    "name",
    [
        "beyond_gate.plot_gates",
        "beyond_path.plot_paths",
        "beyond_peers.plot_accuracy_against_kernels",
        "beyond_stability.plot_frequencies",
        "lmklnet_timing.growth_figure",
        "lmmk_caltech101.plot_curves",
        "lmmk_hyperparameters.plot_figure2",
        "lmmk_mts.plot_accuracy_against_kernels",
    ],
)
def test_a_plot_returns_its_axes_and_can_draw_on_the_callers(name):
    page, function = name.split(".")
    plot, results = (
        getattr(import_module(f"reproduce.report.{page}"), function),
        stored_results(page),
    )
    own = np.ravel(plot(results))
    plt.close("all")
    figure, given = plt.subplots(1, len(own))
    assert list(np.ravel(plot(results, ax=given))) == list(np.ravel(given))
    assert [ax.has_data() for ax in np.ravel(given)] == [ax.has_data() for ax in own]
    assert own[0].has_data() and plt.get_fignums() == [figure.number]
    plt.close("all")


def test_a_caption_has_its_axes_and_too_many_axes_are_refused():
    _, given = plt.subplots(1, 3)
    caption = lmklnet_gates.plot_gates(stored_results("lmklnet_gates"), given)
    assert "Thin lines" in caption and list(caption.axes) == list(given)
    with pytest.raises(InputError, match="must hold 1 Axes, but it holds 3"):
        lmmk_table3.plot_table3(stored_results("lmmk_voc"), given)
    plt.close("all")
