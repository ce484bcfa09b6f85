"""The rules that a claim can name. Each turns its records into a :class:`Finding`.

``paper`` holds the published cells of the claim's table, on the same sets and settings.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from reproduce.datasets.entry import STAND_INS
from reproduce.report import verdicts
from reproduce.report.differences import gap, lead
from reproduce.report.evidence import label, where
from reproduce.report.render import spread
from reproduce.report.verdicts import (
    INCONCLUSIVE,
    NO_RECORD,
    NOT_MEASURED,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
    Difference,
)


class Finding(NamedTuple):
    """What the records say of a claim.

    ``measured`` is a figure with its interval, and ``basis`` says what that rests on, or why it
    decides nothing. ``published`` is the paper's figure, if the rule has worked it out.
    ``records`` are those that it rests on, if they are fewer than the rule was given.
    """

    measured: str = NO_RECORD
    verdict: str = NOT_MEASURED
    basis: str = ""
    published: str = ""
    records: pd.DataFrame | None = None


def notes(*parts: str) -> str:
    """Those of the parts that are not empty, as one text."""
    return "; ".join(filter(None, parts))


def percent(records: pd.DataFrame, field: str = "accuracy") -> str:
    """A cell's accuracy in a claim."""
    return f"{spread(records[field])}%" if len(records) else NO_RECORD


def on_difference(difference: object, verdict: str, basis: str = "") -> Finding:
    """A verdict that rests on a difference, which is None without records."""
    doubt = "too uncertain to decide" * (verdict == INCONCLUSIVE)
    return Finding(str(difference or NO_RECORD), verdict, notes(basis, doubt))


def joint(parts: Mapping[str, Finding], basis: str = "") -> Finding:
    """The findings on several sets, by the sets' titles, as one."""
    measured = notes(*(f"{part.measured} on {name}" for name, part in parts.items()))
    bases = {name: part.basis for name, part in parts.items() if part.basis}
    shared = len(bases) == len(parts) and len(set(bases.values())) == 1
    each = [*bases.values()][:1] if shared else [f"on {n}, {text}" for n, text in bases.items()]
    verdict = verdicts.overall(part.verdict for part in parts.values())
    return Finding(measured or NO_RECORD, verdict, notes(basis * bool(parts), *each))


def untested(records: pd.DataFrame, why: str) -> Finding:
    """A claim that no record can judge."""
    return Finding("no test", basis=why)


def accuracy(
    records: pd.DataFrame, paper: pd.DataFrame, method: str, controls: Sequence[str] = ()
) -> Finding:
    """On "the method has its published accuracy".

    Other data cannot confirm it. A shortfall counts only if our best baseline, and each of the
    ``controls``, reproduces the paper's; else our data or kernels may be at fault.
    """
    ours, theirs = where(records, method=method), paper.set_index("method")
    published = theirs.loc[method]
    verdict = verdicts.reaches(ours["accuracy"].mean(), published.accuracy, published.spread)
    basis = ""
    if verdict == REPRODUCED and ours["copy"].isin(STAND_INS).any():
        verdict, basis = INCONCLUSIVE, "other data cannot confirm an accuracy"
    elif verdict in (PARTLY, NOT_REPRODUCED):
        baselines = theirs["accuracy"].drop(method)
        means = records.groupby("method")["accuracy"].mean().reindex(baselines.index)
        checks = {"the best baseline": (means.max(), baselines.max())}
        checks |= {name: (means[name], baselines[name]) for name in controls}
        failed = {n: pair for n, pair in checks.items() if verdicts.reaches(*pair) != REPRODUCED}
        verdict = INCONCLUSIVE if failed else verdict
        basis = f"the control {'fails' if failed else 'passes'}: " + ", and ".join(
            f"{name} has " + ("no record" if np.isnan(a) else f"{a:.1f}% (the paper's {b:.1f}%)")
            for name, (a, b) in (failed or checks).items()
        )
    return Finding(percent(ours), verdict, basis, f"{published.accuracy}%")


def _lead(records: pd.DataFrame, a: str, b: str) -> tuple[Difference | None, str, pd.DataFrame]:
    """The lead on one set, or on average over several; its extent in words; and its records."""
    if records["dataset"].nunique() <= 1:
        return gap(where(records, method=a), where(records, method=b)), "", records
    found = lead(records, a, b)
    return found.average, found.basis, found.records


def _published_lead(paper: pd.DataFrame, a: str, b: str) -> tuple[float, str]:
    """On the sets where the paper has both. A lead that is claimed in words has no text."""
    cells = paper.pivot(index="dataset", columns="method", values="accuracy")
    if a not in cells or b not in cells:
        return verdicts.IN_WORDS, ""
    leads = (cells[a] - cells[b]).dropna()
    mean = leads.mean()
    return mean, f"{mean:+.1f}" if len(cells) == 1 else f"{mean:+.2f} points over {len(leads)} sets"


def beats(
    records: pd.DataFrame, paper: pd.DataFrame, method: str, rival: str, by: float | None = None
) -> Finding:
    """On "the method beats the rival": by the lead in the paper's table, or else ``by`` points."""
    claimed, published = _published_lead(paper, method, rival) if by is None else (by, f"{by:+.1f}")
    found, basis, used = _lead(records, method, rival)
    verdict = verdicts.beats(found, claimed)
    small = found is not None and found.low > 0 and verdict != REPRODUCED
    basis = notes(basis, "far below the published gain" * bool(small))
    return on_difference(found, verdict, basis)._replace(published=published, records=used)


def beats_all(
    records: pd.DataFrame, paper: pd.DataFrame, method: str, rivals: Sequence[str] = ()
) -> Finding:
    """On "the method beats every rival", which are by default the other rows of the paper's table.

    The figure is the smallest of the leads that decide the verdict.
    """
    rivals = rivals or [name for name in paper["method"].unique() if name != method]
    claimed, published = verdicts.IN_WORDS, ""
    if len(theirs := where(paper, method=list(rivals))):
        best = theirs.loc[theirs["accuracy"].idxmax(), "method"]
        claimed, published = _published_lead(paper, method, best)
        published += f" over {best}"
    leads = {rival: _lead(records, method, rival)[0] for rival in rivals}
    each = {rival: verdicts.beats(found, claimed) for rival, found in leads.items()}
    found = {rival: difference for rival, difference in leads.items() if difference}
    if (verdict := verdicts.against_all(each.values())) == NOT_MEASURED:
        basis = f"only {len(found)} of {len(leads)} baselines have run"
        return Finding(basis=basis, published=published)
    rival = min((name for name in found if each[name] == verdict), key=lambda n: found[n].mean)
    finding = on_difference(found[rival], verdict, f"against {label(rival)}")
    return finding._replace(published=published)


def keeps_up(records: pd.DataFrame, paper: pd.DataFrame, method: str, rival: str) -> Finding:
    """On "the method is no further behind the rival than in the paper's table"."""
    claimed, published = _published_lead(paper, method, rival)
    found, basis, used = _lead(records, method, rival)
    finding = on_difference(found, verdicts.keeps_up(found, claimed), basis)
    return finding._replace(published=published, records=used)


def level(records: pd.DataFrame, method: str, rival: str, either_way: bool = True) -> Finding:
    """On "the method is as accurate as the rival", or, if not ``either_way``, "is no better"."""
    found, basis, used = _lead(records, method, rival)
    return on_difference(found, verdicts.level(found, either_way), basis)._replace(records=used)


def keeps_few(records: pd.DataFrame, paper: pd.DataFrame, method: str, of: int) -> Finding:
    """On "the method keeps as few of the paper's ``of`` kernels as published"."""
    ours, theirs = where(records, method=method), where(paper, method=method)["n_selected"].item()
    kept, total = ours["n_selected"].mean(), len(ours["weights"].iloc[0])
    verdict, basis = verdicts.keeps_few(kept, theirs, total), ""
    if total != of:
        verdict, basis = NOT_MEASURED, "the counts cannot be compared"
    return Finding(f"{kept:.1f} of {total}", verdict, basis, f"{theirs:.0f} of {of}")


def at_least(records: pd.DataFrame, method: str, least: float, field: str = "accuracy") -> Finding:
    """On a target of ours for the method's mean percentage."""
    ours = where(records, method=method)
    mean = ours[field].mean()
    holds = bool(mean >= least) if len(ours) else None
    basis = f"{mean:.2f}% before rounding" if mean < least <= round(mean, 1) else ""
    return Finding(percent(ours, field), verdicts.meets(holds), basis, f"{least:g}%")
