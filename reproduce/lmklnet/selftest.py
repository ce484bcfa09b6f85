"""The device tests: a few seconds of checks that a GPU trains the network as the CPU does.

They need no test runner, so that ``reproduce gpu`` can start with them. Each takes the device, and
raises if it fails.
"""

import tempfile
from contextlib import suppress
from copy import deepcopy
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.testing import assert_allclose, assert_array_less
from scipy import sparse
from torch.nn.functional import cross_entropy

from reproduce.core.devices import resolve_device
from reproduce.core.stack import Array
from reproduce.kernels.rbf import RBFBank, RBFStack
from reproduce.lmklnet.arithmetic import cuda_products
from reproduce.lmklnet.batches import Batches
from reproduce.lmklnet.estimator import GATES, LMKLNet
from reproduce.lmklnet.network import Architecture, Network
from reproduce.lmklnet.training import Schedule, Trainer

_N, _WIDTHS = 48, (0.1, 0.3, 1)
_COLUMNS = np.arange(_N)
_CPU = torch.device("cpu")


def _blobs() -> tuple[RBFStack, Array]:
    y = np.arange(_N) % 3
    X = np.random.default_rng(0).normal(size=(_N, 4)) + 8 * np.eye(4)[y]
    return RBFBank(_WIDTHS, scale=False).fit_transform(X), y


def _batches(device: torch.device) -> list[tuple[Batches, Array]]:
    """Every way in which a batch reaches the device, each with the entries that it must give."""
    dense = _blobs()[0]
    words = RBFBank(_WIDTHS, scale=False).fit_transform(
        sparse.random(_N, 900, 0.02, random_state=0)
    )
    found = []
    for Ks, average, size in product((dense, words, np.asarray(dense)), (False, True), (0, None)):
        entries = np.asarray(Ks).transpose(0, 2, 1)
        expected = entries.mean(axis=1, keepdims=True) if average else entries
        found.append((Batches(Ks, _COLUMNS, device, average=average, cache_size=size), expected))
    return found


def _network(gate: str, n_kernels: int, n_columns: int) -> Network:
    """With tanh, since rounding can move a ReLU across its kink."""
    network = Network(Architecture(n_columns, n_kernels, 3, 16, True, gate, "mlp", True, "tanh"))
    network.initialise(torch.arange(n_columns) % 3, seed=0)
    return network


def _model(device: torch.device, **params: Any) -> LMKLNet:
    return LMKLNet(16, 8, 16, 0.01, device=str(device), random_state=0, **params)


def kernels_equal_the_hosts(device: torch.device) -> None:
    rows = np.random.default_rng(0).permutation(_N)[:20]
    for batches, expected in _batches(device):
        assert_allclose(batches[rows].cpu(), expected[rows], atol=1e-3)


def outputs_and_gradients_equal_the_cpus_in_float64(device: torch.device) -> None:
    """The block is wide, because CUDA has another softmax for long rows."""
    block = torch.rand(12, 10, 6001, generator=torch.Generator().manual_seed(0))

    def results(network: Network, block: torch.Tensor) -> Array:
        logits = network(block)
        cross_entropy(logits, torch.arange(len(block), device=block.device) % 3).backward()
        gradients = [weight.grad for weight in network.parameters() if weight.grad is not None]
        return torch.cat([x.flatten() for x in (logits, *gradients)]).detach().cpu().numpy()

    for gate in GATES:
        network = _network(gate, *block.shape[1:])
        expected = results(deepcopy(network).double(), block.double())
        found = results(network.to(device), block.to(device))
        assert_allclose(found, expected, rtol=1e-2, atol=1e-4, err_msg=f"gate={gate!r}")


def it_learns_in_every_precision(device: torch.device) -> None:
    Ks, y = _blobs()
    precisions = ["tf32", "mixed_precision"] if device.type != "mps" else []
    for params in ({}, *({name: True} for name in precisions)):
        assert_array_less(0.9, _model(device, **params).fit(Ks, y).score(Ks, y), str(params))


def a_user_s_own_precision_changes_nothing(device: torch.device) -> None:
    X = np.random.default_rng(0).normal(size=(_N, 64))
    Ks, y = RBFBank(_WIDTHS, scale=False).fit_transform(X), np.arange(_N) % 3
    for tf32 in (False, True):
        expected = _model(device, tf32=tf32).fit(Ks, y).predict_proba(Ks)
        with cuda_products(tf32=True):
            found = _model(device, tf32=tf32).fit(Ks, y).predict_proba(Ks)
        assert_allclose(found, expected, atol=1e-6)


def a_fit_resumes_and_moves_to_the_cpu(device: torch.device) -> None:
    Ks, y = _blobs()
    expected = _model(device).fit(Ks, y).predict_proba(Ks)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fit.pt")
        with suppress(TimeoutError):
            _model(device).fit(Ks, y, checkpoint=path, timeout=0)
        for where in (device, _CPU):
            found = _model(where).fit(Ks, y, checkpoint=path).predict_proba(Ks)
            assert_allclose(found, expected, atol=1e-3)


def no_step_waits_for_the_device(device: torch.device) -> None:
    """Only CUDA can tell. A failure costs time, but changes no result."""
    if device.type != "cuda":
        return
    schedule = Schedule(2, 16, 0.01, True, 0.0, False, tf32=True)
    for batches, expected in _batches(device):
        network = _network("attention", *expected.shape[1:])
        trainer = Trainer(network, batches, _blobs()[1], schedule, seed=0)
        trainer.train_epoch()  # Adam makes its state in the first step
        torch.cuda.set_sync_debug_mode("error")
        try:
            trainer.train_epoch()
        finally:
            torch.cuda.set_sync_debug_mode("default")


#: The tests that results depend on.
REQUIRED = (
    kernels_equal_the_hosts,
    outputs_and_gradients_equal_the_cpus_in_float64,
    it_learns_in_every_precision,
    a_user_s_own_precision_changes_nothing,
    a_fit_resumes_and_moves_to_the_cpu,
)
TESTS = (*REQUIRED, no_step_waits_for_the_device)


def run_device_tests(name: str) -> bool:
    """Print each test's outcome on the device of this name; return whether it can be trusted."""
    device, trusted = resolve_device(name), True
    for test in TESTS:
        try:
            test(device)
            outcome = "passed"
        except Exception as error:
            outcome, trusted = f"FAILED: {error}", trusted and test not in REQUIRED
        print(f"Device test {test.__name__}: {outcome}", flush=True)
    return trusted
