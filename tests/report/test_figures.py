import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.lines import Line2D

from reproduce.report.figures import show_figure
from reproduce.report.style import marked


def test_a_phone_gets_one_column_with_every_label_and_marker():
    figure, axes = plt.subplots(1, 2, sharey=True, figsize=(9, 3), layout="constrained")
    marks = {f"a method with the marker {m}": axes[0].errorbar(1, 1, 1, marker=m) for m in "osv"}
    axes[0].set_ylabel("accuracy")
    legend = figure.legend(marks.values(), marks.keys(), loc="outside lower center", ncols=3)
    assert 'alt="a &lt;b&gt;"' in show_figure(axes, "a <b>")
    assert not plt.fignum_exists(figure.number)
    figure.draw_without_rendering()
    assert axes[0].get_position().y0 > axes[1].get_position().y1
    assert axes[1].get_ylabel() == "accuracy"
    assert legend.get_window_extent().width < figure.bbox.width
    assert set("osv") <= {line.get_marker() for line in legend.findobj(Line2D)}


def test_a_grid_of_seaborn_gets_plain_titles_and_a_legend_under_its_panels():
    frame = pd.DataFrame({"Set": [*"aabb"], "Method": ["LMMK", "SimpleMKL"] * 2, "x": range(4)})
    grid = sns.relplot(**marked(frame), x="x", y="x", col="Set", style="Method")
    show_figure(grid, "text", stack=False)
    (legend,) = grid.figure.legends
    assert [ax.get_title() for ax in grid.axes.flat] == ["a", "b"]
    assert [text.get_text() for text in legend.get_texts()] == ["LMMK", "SimpleMKL"]
    assert legend.get_window_extent().y1 < grid.axes[0, 0].get_window_extent().y0
