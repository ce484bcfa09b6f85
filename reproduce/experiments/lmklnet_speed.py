"""Our LMKL-Net against its speed and memory targets, on synthetic features of letter's shape."""

from collections.abc import Callable
from typing import Any

import numpy as np

from reproduce.benchmarks.networks import HIDDEN, N_ANCHORS, NET, NETWORKS, SEPARATE
from reproduce.kernels.rbf import PAPER_WIDTHS, RBFBank
from reproduce.runs.experiment import Experiment
from reproduce.runs.measuring import best_time, in_fresh_process, peak_memory
from reproduce.runs.records import Record, Run

THROUGHPUT, ANCHORS, MEMORY = "throughput", "anchors", "memory"
NO_GATE, SHARING = "no gate", "sharing"

_SIZES = {THROUGHPUT: 4_000, ANCHORS: 15_000, MEMORY: 20_000, NO_GATE: 15_000, SHARING: 4_000}
_SMOKE_SIZE = 200
_ROUNDS = 3


def _fit(n_train: int, **params: Any) -> Any:
    from reproduce.lmklnet import LMKLNet

    rng = np.random.default_rng(0)
    X = rng.random((n_train, 16))
    y = (X @ rng.normal(size=(16, 26))).argmax(axis=1)
    return LMKLNet(device="cpu", random_state=0, **params).fit(
        RBFBank(scale=False).fit_transform(X), y
    )


def _epoch_seconds(n_train: int, **params: Any) -> float:
    return float(_fit(n_train, **params).history_["seconds"].min())


def _in_turns(products: Callable[[], Any], n_train: int, **params: Any) -> tuple[float, float]:
    """The best times of an epoch and of its peer. Turns spread a machine's slow spells on both."""
    rounds = [
        (_epoch_seconds(n_train, epochs=2, **params), best_time(products, 2, patience=np.inf)[0])
        for _ in range(_ROUNDS)
    ]
    epoch_seconds, peer_seconds = map(min, zip(*rounds, strict=True))
    return epoch_seconds, peer_seconds


def _throughput(n_train: int) -> Record:
    """An exact epoch against twenty plain products."""
    import torch

    from reproduce.lmklnet import LMKLNet
    from reproduce.lmklnet.products import choose_matmul

    model, n_kernels = LMKLNet(), len(PAPER_WIDTHS)
    block = torch.rand(min(model.batch_size, n_train) * n_kernels, n_train)
    weight, mm = torch.rand(n_train, model.hidden), choose_matmul(block)

    def products() -> None:
        for _ in range(20):
            mm(block, weight)

    seconds, peer_seconds = _in_turns(products, n_train)
    # The gate has five products of the first layer's size: two forward and three backward.
    flops = 5 * 2 * n_train * n_kernels * n_train * model.hidden
    return {
        "epoch_seconds": round(seconds, 4),
        "epoch_gflops": round(flops / seconds / 1e9, 2),
        "matmul_gflops": round(20 * 2 * block.numel() * model.hidden / peer_seconds / 1e9, 2),
    }


def _anchors(n_train: int) -> Record:
    """One exact epoch against the fastest of three anchored ones."""
    n_anchors = min(N_ANCHORS, n_train // 4)
    return {
        "n_anchors": n_anchors,
        "anchored_seconds": round(_epoch_seconds(n_train, epochs=_ROUNDS, anchors=n_anchors), 4),
        "epoch_seconds": round(_epoch_seconds(n_train, epochs=1), 4),
    }


def _no_gate(n_train: int) -> Record:
    """An epoch without the gate, against its first layer's products alone."""
    import torch

    from reproduce.lmklnet import LMKLNet
    from reproduce.lmklnet.products import choose_matmul
    from reproduce.lmklnet.training import even_batches

    model = LMKLNet()
    sizes = [len(rows) for rows in even_batches(np.arange(n_train), model.batch_size)]
    kernel, grad_output = torch.rand(max(sizes), n_train), torch.rand(max(sizes), model.hidden)
    weight = torch.rand(model.hidden, n_train)
    mm = choose_matmul(kernel)

    def products() -> None:
        for size in sizes:
            mm(kernel[:size], weight.T)
            mm(grad_output[:size].T, kernel[:size])

    seconds, peer_seconds = _in_turns(products, n_train, gate="none")
    return {"epoch_seconds": round(seconds, 4), "products_seconds": round(peer_seconds, 4)}


def _sharing(n_train: int) -> Record:
    """The fastest of three epochs of Fig. 1 and of each reading of Fig. 2, taken in turns."""
    layouts = {"separate": SEPARATE, "shared": NET, "hidden": HIDDEN}
    rounds = [
        {key: _epoch_seconds(n_train, epochs=1, **NETWORKS[name]) for key, name in layouts.items()}
        for _ in range(_ROUNDS)
    ]
    return {f"{key}_seconds": round(min(each[key] for each in rounds), 4) for key in layouts}


def _peak(n_train: int) -> int:
    _fit(n_train, epochs=1)
    return round(peak_memory())


def _memory(n_train: int) -> Record:
    """The peak of a fresh process, its libraries included, from the features to a fitted model."""
    peak = in_fresh_process(_peak, n_train)
    stack_mb = round(4 * n_train**2 * len(PAPER_WIDTHS) / 1e6)
    return {"peak_memory_mb": peak, "stack_mb": stack_mb, "cpu_seconds": None}


def _plan(scale: str, repeats: int | None) -> list[Run]:
    if scale == "paper":  # the book's sizes are already the paper's
        return []
    return [
        Run("lmklnet_speed", "synthetic", NET, setting, scale, seed)
        for seed in range(repeats or 1)
        for setting in _SIZES
    ]


def _prepare(run: Run) -> Callable[[], Record]:
    import torch

    n_train = _SMOKE_SIZE if run.scale == "smoke" else _SIZES[run.setting]
    measure = {
        THROUGHPUT: _throughput,
        ANCHORS: _anchors,
        MEMORY: _memory,
        NO_GATE: _no_gate,
        SHARING: _sharing,
    }[run.setting]
    common = {"n_train": n_train, "threads": torch.get_num_threads()}
    return lambda: common | measure(n_train)


EXPERIMENT = Experiment(_plan, _prepare, benchmark=True)
