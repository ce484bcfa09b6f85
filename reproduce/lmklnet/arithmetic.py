"""torch's global settings of float32 arithmetic, each changed for the length of a block."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

import torch


@contextmanager
def _setting(owner: Any, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def cuda_products(*, tf32: bool) -> AbstractContextManager[None]:
    """Multiply float32 matrices on CUDA in TensorFloat-32, or in full."""
    products = torch.backends.cuda.matmul
    if hasattr(products, "fp32_precision"):  # from torch 2.9; the older flag raises beside it
        return _setting(products, "fp32_precision", "tf32" if tf32 else "ieee")
    return _setting(products, "allow_tf32", tf32)


@contextmanager
def own_arithmetic() -> Iterator[None]:
    """Multiply in full float32, whatever the user has set, and round denormal numbers to zero.

    A shorter mantissa puts errors of 0.01 in the narrowest kernel. Narrow kernels and sharp gates
    produce denormal numbers, which many CPUs multiply very slowly.
    """
    was_flushing = not (torch.tensor(1e-30, device="cpu") * 1e-10).item()
    with ExitStack() as stack:
        stack.enter_context(cuda_products(tf32=False))
        if on_cpu := getattr(torch.backends.mkldnn, "matmul", None):
            stack.enter_context(_setting(on_cpu, "fp32_precision", "ieee"))
        stack.callback(torch.set_flush_denormal, was_flushing)
        torch.set_flush_denormal(True)
        yield
