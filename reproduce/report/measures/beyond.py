"""Measures for our own targets, on the pages that go beyond the papers."""

import operator
from math import inf

import pandas as pd

from reproduce.report.differences import gaps, mean_difference
from reproduce.report.evidence import where
from reproduce.report.rules import Finding, notes, percent
from reproduce.report.verdicts import PARTLY, meets, overall


def bounded(
    records: pd.DataFrame,
    value: str,
    by: str = "Set",
    least: float = -inf,
    most: float = inf,
    form: str = "{:.1f} on {}",
) -> Finding:
    """On "the mean of ``value``, an expression in the records' fields, is within bounds".

    Each group of ``by`` is judged alone, and ``form`` words its mean and its name.
    """
    means = records.eval(value).groupby(records[by], sort=False).mean()
    measured = ", ".join(form.format(mean, name) for name, mean in means.items())
    return Finding(measured, overall(map(meets, means.between(least, most))))


def alone_or_with_svm(records: pd.DataFrame, least: float, strictly: bool = False) -> Finding:
    """Met if LMMK itself reaches an accuracy, and partly if that takes an SVM on its kernel."""
    cells = [where(records, method=method) for method in ("LMMK", "LMMK+SVM")]
    reaches = operator.gt if strictly else operator.ge
    alone, with_svm = (reaches(cell["accuracy"].mean(), least) for cell in cells)
    verdict = PARTLY if with_svm and not alone else meets(alone)
    return Finding("{}; with an SVM, {}".format(*map(percent, cells)), verdict)


def chooses_as_well(records: pd.DataFrame, rivals: list[str]) -> Finding:
    """LMMK's lead over the better rival on one set, averaged over the numbers of kernels."""
    leads = gaps(records[records["setting"] != "timing"], "LMMK").loc[rivals]
    lead = min(each.mean for each in leads.squeeze(axis="columns"))
    return Finding(f"{lead:+.1f}", meets(lead >= 0))


def leads_the_selectors(records: pd.DataFrame, by: float) -> Finding:
    """LMMK's lead over the peer with the best mean, taking the sets for a sample of such sets."""
    accuracy = records.pivot_table("accuracy", "dataset", "method")
    best = accuracy.drop(columns="LMMK").mean().idxmax()
    lead = mean_difference(accuracy["LMMK"] - accuracy[best])
    return Finding(f"{lead} over {best}", meets(lead.mean >= by))


def selects_faster(records: pd.DataFrame, rival: str, least: float) -> Finding:
    """The ratio of two selectors' mean times."""
    seconds = pd.DataFrame(records["times"].dropna().tolist()).mean()
    ratio = seconds[rival] / seconds["LMMK"]
    return Finding(f"{ratio:.1f} times as fast", meets(ratio >= least))


def no_slower_than_forward_selection(records: pd.DataFrame) -> Finding:
    """The command's time over its peer's, on the tables where both ran."""
    seconds = records.pivot_table("seconds", "setting", "method").dropna().reset_index()
    ratio = "`reproduce select` / `forward selection`"
    return bounded(seconds, ratio, by="setting", most=1, form="{:.2f} times its time on {}")


def keeps_the_informative(records: pd.DataFrame) -> Finding:
    """On "no informative column is lost, where there are more rows than columns"."""
    whole = records.query("n_rows > n_columns").eval("n_informative_selected == n_informative")
    return Finding(f"in {whole.sum()} of {len(whole)} runs", meets(whole.all()))


def beats_in_each_setting(records: pd.DataFrame, method: str, rivals: dict[str, str]) -> Finding:
    """Met if every interval lies above zero, and partly if every mean does.

    ``rivals`` gives the method behind each name in the text.
    """
    leads = gaps(records, method, by="setting").loc[[*rivals.values()]].set_axis([*rivals])
    measured = (
        f"over {name}, " + " and ".join(f"{lead.mean:+z.1f} with {s}" for s, lead in row.items())
        for name, row in leads.iterrows()
    )
    ahead = all(lead.mean > 0 for lead in leads.stack())
    surely = all(lead.low > 0 for lead in leads.stack())
    return Finding(notes(*measured), PARTLY if ahead and not surely else meets(ahead))
