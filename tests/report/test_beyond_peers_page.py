import matplotlib.pyplot as plt
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reproduce.experiments import Results
from reproduce.experiments.beyond_peers import METHODS
from reproduce.report import beyond_peers
from reproduce.runs.records import to_frame

COMMON = {"dataset": "mfeat", "copy": "mirror", "scale": "book", "device": "cpu", "seed": 0}
COMMON |= {"source": "book", "n_train": 50, "n_test": 50}


def record(method, accuracy, weights, seconds, **fields):
    values = {"accuracy": accuracy, "weights": weights, "n_selected": sum(map(bool, weights))}
    return COMMON | values | {"method": method, "cpu_seconds": seconds} | fields


def page(*records, datasets=("mfeat",)):
    frame = to_frame(records).assign(**({} if records else {"source": ""}))
    return Results("beyond_peers", "book", frame, list(datasets), [*METHODS, "timing"])


def outcomes(results):
    return [claim.verdict for claim in beyond_peers.claims(results)]


PEERS = record("himalaya", 96, [1, 1, 1, 1e-9], 8), record("EasyMKL", 94, [1, 1, 1, 1], 4)
OURS = record("LMMK+SVM", 96, [1, 1, 0, 0], 1)


def test_a_tie_in_accuracy_is_met_but_only_if_every_set_is_measured():
    assert outcomes(page(OURS, *PEERS)) == ["met"] * 3
    assert outcomes(page(OURS, *PEERS, datasets=["mfeat", "auslan"])) == ["partly"] * 3
    assert outcomes(page(OURS, PEERS[1])) == ["not measured"] * 3


def test_losses_are_named_and_a_negligible_weight_is_not_held_against_a_peer():
    results = page(record("LMMK+SVM", 95.5, [1, 1, 1, 0], 6), *PEERS)
    assert outcomes(results) == ["missed"] * 3
    text = beyond_peers.losses(results)
    assert "mfeat (by 0.5 points)" in text and "1.5 times the time of EasyMKL" in text


def test_only_shared_splits_decide_which_peer_is_best():
    results = page(OURS, *PEERS, record("EasyMKL", 100, [1] * 4, 4, seed=1))
    assert beyond_peers.contests(results)[0].best.method == "himalaya"


def test_times_taken_side_by_side_overrule_those_of_separate_runs():
    assert "†" in beyond_peers.against_the_best(page(OURS, *PEERS))
    timing = COMMON | {"method": "timing", "times": {"LMMK+SVM": 3, "himalaya": 2, "EasyMKL": 9}}
    results = page(OURS, *PEERS, timing)
    assert outcomes(results)[2] == "missed"
    assert "†" not in beyond_peers.against_the_best(results)
    assert "<td" in beyond_peers.every_method(page(timing)).partition("9.0")[2]


@pytest.mark.parametrize("records", [(), (OURS,)])
def test_the_page_builds_from_few_records(records):
    results = page(*records)
    for part in (beyond_peers.against_the_best, beyond_peers.losses, beyond_peers.every_method):
        assert "not measured" in part(results).lower()
    plt.close("all")
    beyond_peers.plot_accuracy_against_kernels(results)
    beyond_peers.plot_times(results)
    assert len(plt.get_fignums()) == 2 * len(records)
    plt.close("all")


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=30))
def test_the_bulk_is_the_fewest_kernels_that_hold_it(weights):
    n, heaviest = beyond_peers.n_bulk(weights), sorted(weights, reverse=True)
    assert 100 * sum(heaviest[:n]) >= 99 * sum(weights)
    assert n == 0 or 100 * sum(heaviest[: n - 1]) < 99 * sum(weights)
