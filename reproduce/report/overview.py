"""The front page and the page of claims: every claim and target of the book."""

from collections import Counter, defaultdict
from functools import cache
from html import escape
from importlib import import_module

from reproduce.report import verdicts
from reproduce.report.tables import Html, badge, claim_address, claims_table, targets_table
from reproduce.report.untested import untested_claims
from reproduce.report.verdicts import Claim
from reproduce.runs.study import stored_results

#: Each paper's pages, with their headings in its table.
PAGES = {
    "LMMK": {
        "lmmk_caltech101": "Table 1: Caltech-101",
        "lmmk_descriptor_weights": "Table 2: the descriptors' weights",
        "lmmk_voc": "Table 3: VOC 2007",
        "lmmk_flowers17": "Table 3: Flowers17",
        "lmmk_mts": "Table 4: time series",
        "lmmk_hyperparameters": "Fig. 2: the hyper-parameters",
        "lmmk_local": "§1: classes with sub-clusters",
        "lmmk_speed": "§3.3: cost",
    },
    "LMKL-Net": {
        "lmklnet_binary": "Table 1: two-class sets",
        "lmklnet_multiclass": "Table 2: multiclass sets",
        "lmklnet_caltech101": "§4.2: Caltech-101",
        "lmklnet_curves": "Figs. 3 and 5: training curves",
        "lmklnet_gates": "Fig. 4: the gate, and variants of the network",
        "lmklnet_timing": "§4.3: time and memory",
    },
}
#: The pages with targets of our own.
BEYOND = {
    "beyond_classifiers": "One classifier for tables, views and stacks",
    "beyond_svm": "An SVM on LMMK's kernel",
    "beyond_pretrained": "Kernels from pretrained networks",
    "beyond_path": "The whole λ path, and a limit on the kernels",
    "beyond_stability": "How stable the selection is",
    "beyond_peers": "Against today's libraries",
    "beyond_selection": "LMMK as a feature selector",
    "beyond_gate": "Where a gate should matter",
}

#: The report modules that are not named after their page.
_MODULES = {
    "lmmk_voc": "lmmk_table3",
    "lmmk_flowers17": "lmmk_table3",
    "lmklnet_binary": "lmklnet_tables",
    "lmklnet_multiclass": "lmklnet_tables",
}

_TOPICS = (
    verdicts.ACCURACY,
    verdicts.BEST,
    verdicts.OVER_KNN,
    verdicts.FEW_KERNELS,
    verdicts.PENALTY,
    verdicts.GATE,
    verdicts.COST,
)
_ORDER = (
    verdicts.REPRODUCED,
    verdicts.PARTLY,
    verdicts.NOT_REPRODUCED,
    verdicts.INCONCLUSIVE,
    verdicts.NOT_MEASURED,
)
_NOTEBOOKS = "../notebooks/"


_results = cache(stored_results)


@cache
def page_claims(page: str) -> list[Claim]:
    """The claims or targets that a page opens with."""
    module = import_module(f"{__package__}.{_MODULES.get(page, page)}")
    return module.claims(_results(page))


def _groups(paper: str) -> dict[str, list[Claim]]:
    groups = {heading: page_claims(page) for page, heading in PAGES[paper].items()}
    return groups | {"Claims that no experiment here tests": untested_claims(paper)}


def _headline(claims: list[Claim]) -> str:
    """One topic in one case. To beat every baseline, a method must beat each."""
    combine = verdicts.against_all if claims[0].topic == verdicts.BEST else verdicts.overall
    verdict = combine(claim.verdict for claim in claims)
    hint = "\n".join(f"{c.statement}: {c.measured} (published: {c.published})" for c in claims)
    case = claims[0].case
    starred = any(claim.conditions not in ("", verdicts.AS_PUBLISHED) for claim in claims)
    return (
        f'<a href="{claim_address(claims[0], _NOTEBOOKS)}" title="{escape(hint)}" '
        f'aria-label="{escape(case)}: {verdict}">{badge(verdict, case + "*" * starred)}</a>'
    )


def summary(paper: str) -> Html:
    """A paper's headline claims, case by case, and a count of the verdicts on all its claims."""
    claims = [claim for group in _groups(paper).values() for claim in group]
    cases: dict[str, dict[str, list[Claim]]] = defaultdict(lambda: defaultdict(list))
    for claim in claims:
        cases[claim.topic][claim.case].append(claim)
    lines = {
        f"It {topic}": " ".join(map(_headline, cases[topic].values()))
        for topic in _TOPICS
        if topic in cases
    }
    counts = Counter(claim.verdict for claim in claims)
    total = f'<a href="claims.html#the-claims-of-{paper.lower()}">All {len(claims)} claims</a>'
    lines[total] = " ".join(badge(verdict, f"{counts[verdict]} {verdict}") for verdict in _ORDER)
    method = f'<a href="{paper.lower().replace("-", "")}.html"><strong>{paper}</strong></a>'
    listed = "".join(f"<dt>{topic}</dt><dd>{badges}</dd>" for topic, badges in lines.items())
    return Html(
        '<div class="scoreboard tex2jax_ignore mathjax_ignore">'
        f"<p>{method}</p><dl>{listed}</dl></div>"
    )


def paper_claims(paper: str) -> Html:
    """Every claim of ``"LMMK"`` or ``"LMKL-Net"``, each linked to its evidence."""
    return claims_table(_groups(paper), _NOTEBOOKS, f"{paper}: every claim")


def beyond_targets() -> Html:
    """The targets of the pages that go beyond the papers."""
    return targets_table({title: page_claims(page) for page, title in BEYOND.items()}, _NOTEBOOKS)
