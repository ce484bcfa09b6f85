"""The papers' claims that no experiment of this book can judge, each with the reason."""

from reproduce.report.verdicts import Claim, Finding

# The statement, what the paper offers for it, why it has no verdict, and the page that says more.
_ROWS = {
    "LMMK": [
        (
            "On images, LMMK wins because it separates classes locally",
            "§4.4, as an explanation",
            "it does not win on our images; local separation is tested on synthetic data",
            "lmmk_local",
        ),
    ],
    "LMKL-Net": [
        (
            "The gated mixture is a valid kernel",
            "§1, without proof",
            "a matter for proof: nothing makes the mixture symmetric",
            "../book/errata",
        ),
        (
            "The classes are roughly balanced in training and test data",
            "§4, in words",
            "the paper's samples are not public, and its own Table 1 suggests otherwise",
            "../book/errata",
        ),
        (
            "GMKL, SMO-MKL and SPG-GMKL give identical results",
            "§4, in words",
            "of the three solvers we have only SPG-GMKL",
            "../book/baselines",
        ),
        (
            "OBSCURE is the fastest baseline, and trains on two classes in minutes",
            "§4 and §4.3, in words",
            "it compares the authors' copies of other programs, and we run none of those",
            "../book/baselines",
        ),
    ],
}


def untested_claims(paper: str) -> list[Claim]:
    """Those of ``"LMMK"`` or ``"LMKL-Net"``."""
    return [
        Finding("no test", basis=why).on(what, theirs, page)
        for what, theirs, why, page in _ROWS[paper]
    ]
