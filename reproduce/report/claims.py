"""Judging the claims and targets that ``claims.yaml`` lists, whose head gives its format."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from reproduce.datasets.entry import STAND_INS
from reproduce.report import rules, verdicts
from reproduce.report.evidence import committed, dataset_title, is_smaller, where
from reproduce.report.published import published
from reproduce.runs.records import KEY, to_frame

Entry = dict[str, Any]

#: The keys of an entry that are no arguments of its rule.
_OWN = {"page", "paper", "heading", "claims", "says", "rule", "published", "topic", "case", "link"}
_OWN |= {"section", "from", "where", "each", "over", "table", "smaller", "stand_in", "target"}
_OWN |= {"basis"}


@dataclass(frozen=True)
class Claim:
    """A paper's claim, or a ``target`` of ours, beside our measurement.

    ``page`` is the notebook with the evidence, and ``section`` the anchor of its place there. A
    headline claim has a ``topic``, and a ``case`` of a word or two, such as a set. ``conditions``
    says how our test compares with the paper's; it is empty for a target, and where nothing was
    measured.
    """

    statement: str
    published: str
    measured: str
    verdict: str
    page: str
    topic: str = ""
    case: str = ""
    conditions: str = ""
    section: str = ""
    basis: str = ""
    target: bool = False


@cache
def groups() -> list[Entry]:
    """The entries of the file: each a page, or a heading, with its claims."""
    return yaml.safe_load(Path(__file__).with_name("claims.yaml").read_bytes())


def _entries(group: Entry) -> Iterator[Entry]:
    """The group's claims with its defaults, and once for each value that they list."""
    for claim in group["claims"]:
        module, _, name = claim["rule"].rpartition(".")
        rule = getattr(import_module(f"{__package__}.measures.{module}") if module else rules, name)
        known = _OWN | set(signature(rule).parameters)
        defaults = {key: value for key, value in group.items() if key in known}
        for case in claim.get("each", [{}]):
            fields = {key: case[key] for key in case if key in KEY and key not in known}
            entry = defaults | claim | {key: case[key] for key in case if key not in fields}
            chosen = group.get("where", {}) | claim.get("where", {}) | fields
            yield entry | {"rule": rule, "where": chosen}


def _finding(entry: Entry, records: pd.DataFrame, cells: pd.DataFrame) -> rules.Finding:
    arguments = {key: value for key, value in entry.items() if key not in _OWN}

    def on(part: pd.DataFrame, theirs: pd.DataFrame) -> rules.Finding:
        wants_paper = "paper" in signature(entry["rule"]).parameters
        return entry["rule"](part, **arguments, **({"paper": theirs} if wants_paper else {}))

    if not entry.get("over"):
        return on(records, cells)
    sets = records.groupby(["dataset", "Set"], sort=False)
    return rules.joint({title: on(part, where(cells, dataset=n)) for (n, title), part in sets})


def _judge(entry: Entry) -> Claim:
    chosen, paper = entry["where"], entry.get("paper", "")
    names = entry.get("from", [entry["page"]] if "page" in entry else [])
    records = where(committed(*names), **chosen) if names else to_frame([]).assign(Set="")
    cells = published(paper or "LMMK", entry.get("table"))
    cells = where(cells, **{key: chosen[key] for key in ("dataset", "setting") if key in chosen})
    found = _finding(entry, records, cells)

    target, conditions = entry.get("target", not paper), ""
    if not target and found.verdict != verdicts.NOT_MEASURED:
        used = records if found.records is None else found.records
        stand_in = bool(used["copy"].isin([*STAND_INS, "synthetic"]).any())
        conditions = verdicts.conditions(
            entry.get("smaller", is_smaller(used).any()), entry.get("stand_in", stand_in)
        )
    case = dataset_title(name) if isinstance(name := chosen.get("dataset"), str) else ""
    words = entry | {"set": next(iter(records["Set"]), case), "published": found.published}
    return Claim(
        statement=entry["says"].format_map(words),
        published=str(entry.get("published", "{published}")).format_map(words),
        measured=found.measured,
        verdict=found.verdict,
        page=entry.get("link") or entry["page"],
        topic=entry.get("topic", ""),
        case=entry.get("case", case),
        conditions=conditions,
        section=entry.get("section", ""),
        basis=rules.notes(entry.get("basis", ""), found.basis),
        target=target,
    )


def judged(group: Entry) -> list[Claim]:
    """One group's claims and targets, with their verdicts."""
    if "judged" not in group:
        group["judged"] = [*map(_judge, _entries(group))]
    return group["judged"]


def page_claims(page: str) -> list[Claim]:
    """A page's claims and targets, with their verdicts."""
    return [claim for group in groups() if group.get("page") == page for claim in judged(group)]
