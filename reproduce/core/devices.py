"""Choosing where a network runs, and sending data there. Importing this module loads torch."""

import torch

from reproduce.core.stack import Array


def resolve_device(name: str | torch.device) -> torch.device:
    """The device of this name; for ``"auto"``, CUDA, then MPS, then the CPU."""
    counts = {
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    present = [kind for kind, count in counts.items() if count]
    if name == "auto":
        return torch.device(present[0])
    kind, colon, index = str(name).partition(":")
    if kind not in counts or (colon and not index.isdecimal()):
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda', 'cuda:N' or 'mps'; got {name!r}.")
    if int(index or 0) >= counts[kind]:
        raise ValueError(
            f"The device {str(name)!r} is not available: torch {torch.__version__} finds "
            f"{counts[kind]} {kind} devices here. Use 'auto' or {present[0]!r}."
        )
    return torch.device(kind, int(index)) if colon else torch.device(kind)


def to_device(array: Array, device: torch.device) -> torch.Tensor:
    """The array as a tensor on the device. A copy to CUDA does not wait for the queued work."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":  # only a copy from pinned memory is asynchronous
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
