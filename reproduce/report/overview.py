"""Tables of claims: a page's, each paper's, and the front page's summary."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from html import escape
from operator import attrgetter

import pandas as pd

from reproduce.report import verdicts
from reproduce.report.claims import Claim, groups, judged, page_claims
from reproduce.report.render import Html, heading, html_table, markup

_BEST = "beats every baseline"
#: What a headline claim can be about. The front page has a line for each.
TOPICS = (
    "reaches its published accuracy",
    _BEST,
    "beats kNN on the average kernel",
    "keeps few kernels",
    "gains accuracy from its penalty λ",
    "gains accuracy from its gate",
    "trains as cheaply as claimed",
)
_ORDER = (
    verdicts.REPRODUCED,
    verdicts.PARTLY,
    verdicts.NOT_REPRODUCED,
    verdicts.INCONCLUSIVE,
    verdicts.NOT_MEASURED,
)
_OF_CLAIMS = "Claim", "Published", "Measured", "Verdict"
_OF_TARGETS = "Aim", "Target", "Measured", "Outcome"


def _badge(verdict: str, text: str = "") -> str:
    """A verdict, or a text in its colour. The style sheet adds a sign, for readers of no colour."""
    return f'<span class="verdict {verdict.replace(" ", "-")}">{escape(text or verdict)}</span>'


def _address(claim: Claim) -> str:
    return escape(f"../notebooks/{claim.page}.html" + f"#{claim.section}" * bool(claim.section))


def _table(header: Sequence[str], listed: Mapping[str, list[Claim]], title: str) -> Html:
    """Claims under a heading link to their pages. On a narrow screen each row becomes a card."""
    every = [claim for group in listed.values() for claim in group]
    columns = [*header, "Conditions"]
    shown = columns if any(claim.conditions or claim.basis for claim in every) else [*header]
    rows = []
    for name, group in listed.items():
        rows += [f'<th colspan="{len(shown)}">{escape(name)}</th>'] * bool(name and group)
        for claim in group:
            statement = escape(claim.statement)
            basis = f'<span class="basis">{escape(claim.basis)}</span>' * bool(claim.basis)
            cells = (
                f'<a href="{_address(claim)}">{statement}</a>' if name else statement,
                markup(claim.published),
                markup(claim.measured),
                _badge(claim.verdict),
                f"{escape(claim.conditions)} {basis}".strip(),
            )
            labelled = zip(shown, cells, strict=False)
            rows.append("".join(f'<td data-label="{key}">{cell}</td>' for key, cell in labelled))
    fields = "statement", "published", "measured", "verdict", "conditions", "basis", "page"
    frame = pd.DataFrame(map(attrgetter(*fields), every), columns=[*columns, "Basis", "Page"])
    printed = frame.assign(Conditions=(frame["Conditions"] + "; " + frame["Basis"]).str.strip("; "))
    return Html(heading(title, frame, printed[shown]) + html_table(shown, rows, " claims"))


def claims_table(page: str) -> Html:
    """The paper's claims that a page tests."""
    return _table(_OF_CLAIMS, {"": [c for c in page_claims(page) if not c.target]}, "Verdicts")


def targets_table(page: str) -> Html:
    """A page's targets of our own."""
    return _table(_OF_TARGETS, {"": [c for c in page_claims(page) if c.target]}, "Our targets")


def _of_paper(paper: str) -> dict[str, list[Claim]]:
    chosen = (group for group in groups() if group.get("paper") == paper)
    return {group["heading"]: [c for c in judged(group) if not c.target] for group in chosen}


def paper_claims(paper: str) -> Html:
    """Every claim of ``"LMMK"`` or ``"LMKL-Net"``."""
    return _table(_OF_CLAIMS, _of_paper(paper), f"{paper}: every claim")


def all_targets() -> Html:
    """Every target of our own."""
    listed = {group["heading"]: [c for c in judged(group) if c.target] for group in groups()}
    return _table(_OF_TARGETS, listed, "Our targets")


def _headline(claims: list[Claim]) -> str:
    """One topic in one case. To beat every baseline, a method must beat each."""
    combine = verdicts.against_all if claims[0].topic == _BEST else verdicts.overall
    verdict = combine(claim.verdict for claim in claims)
    hint = "\n".join(f"{c.statement}: {c.measured} (published: {c.published})" for c in claims)
    case = claims[0].case
    starred = any(claim.conditions not in ("", verdicts.AS_PUBLISHED) for claim in claims)
    return (
        f'<a href="{_address(claims[0])}" title="{escape(hint)}" '
        f'aria-label="{escape(case)}: {verdict}">{_badge(verdict, case + "*" * starred)}</a>'
    )


def summary(paper: str) -> Html:
    """A paper's headline claims, case by case, and a count of the verdicts on all its claims."""
    claims = [claim for group in _of_paper(paper).values() for claim in group]
    cases: dict[str, dict[str, list[Claim]]] = defaultdict(lambda: defaultdict(list))
    for claim in claims:
        cases[claim.topic][claim.case].append(claim)
    lines = {
        f"It {topic}": " ".join(map(_headline, cases[topic].values()))
        for topic in TOPICS
        if topic in cases
    }
    counts = Counter(claim.verdict for claim in claims)
    total = f'<a href="claims.html#the-claims-of-{paper.lower()}">All {len(claims)} claims</a>'
    lines[total] = " ".join(_badge(verdict, f"{counts[verdict]} {verdict}") for verdict in _ORDER)
    method = f'<a href="{paper.lower().replace("-", "")}.html"><strong>{paper}</strong></a>'
    listed = "".join(f"<dt>{topic}</dt><dd>{badges}</dd>" for topic, badges in lines.items())
    return Html(
        '<div class="scoreboard tex2jax_ignore mathjax_ignore">'
        f"<p>{method}</p><dl>{listed}</dl></div>"
    )
