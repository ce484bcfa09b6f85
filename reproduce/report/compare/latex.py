"""A comparison's tables as a paper sets them."""

import pandas as pd

from reproduce.report.latex import floating, latex_text

PREAMBLE = "% Needs \\usepackage{booktabs,graphicx}\n"


def numbers(values: pd.Series, form: str = "z.1f") -> pd.Series:
    """Cells of numbers, with a true minus sign, and nothing for a missing one."""
    return values.map(lambda value: "" if pd.isna(value) else f"${value:{form}}$")


def accuracies(rows: pd.DataFrame, contending: pd.Index) -> pd.Series:
    """Cells of mean ± deviation. The best of the ``contending`` rows, as printed, are in bold."""
    means = rows["accuracy"].map("{:.1f}".format)
    best = rows.index.isin(contending) & (
        means == f"{rows['accuracy'].reindex(contending).max():.1f}"
    )
    cells = means.mask(best, "\\textbf{" + means + "}")
    cells += rows["std"].map(lambda std: "" if pd.isna(std) else f" $\\pm$ {std:.1f}")
    return cells.where(rows["accuracy"].notna(), "")


def table(cells: pd.DataFrame, caption: str) -> str:
    """A float, shrunk if it is wider than the text. The cells are LaTeX, and their labels text."""
    cells = cells.fillna("")
    cells = cells.loc[(cells != "").any(axis=1), (cells != "").any()]
    cells = cells.rename(index=latex_text, columns=latex_text).rename_axis("Method")
    tabular = cells.reset_index(allow_duplicates=True).to_latex(
        index=False, column_format="l" + "c" * len(cells.columns)
    )
    return floating(tabular, caption)


def tables(parts: list[pd.DataFrame], caption: str) -> str:
    """A float for each part of one table."""
    return "".join(
        table(part, caption + f" Part {number} of {len(parts)}." * (len(parts) > 1))
        for number, part in enumerate(parts, 1)
    )
