"""The protocol for images with further kernels, from the layers of pretrained networks."""

import io
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from reproduce.benchmarks.images import Images, classic_distances, image_set
from reproduce.benchmarks.task import cached_while_data_stays
from reproduce.core.stack import Array

#: The layers that give a kernel each.
LAYERS = {
    "DINOv2": tuple(f"block {n} {token}" for token in ("class", "patches") for n in (6, 9, 12)),
    "ResNet": ("stage 2", "stage 3", "stage 4"),
}
#: What the names of the smoke scale's kernels begin with, since its networks are not trained.
RANDOM = "random "


def save_random_networks(folder: Path) -> dict[str, Path]:
    """Write a tiny, untrained network of each family, for use where nothing can be downloaded."""
    import torch

    with torch.random.fork_rng(devices=[]), redirect_stderr(io.StringIO()):
        # In a notebook without widgets, even this import prints a warning.
        from transformers import Dinov2Config, Dinov2Model, ResNetConfig, ResNetModel

        torch.default_generator.manual_seed(0)
        networks = {
            "DINOv2": Dinov2Model(
                Dinov2Config(hidden_size=8, num_attention_heads=1, image_size=28)
            ),
            "ResNet": ResNetModel(
                ResNetConfig(embedding_size=8, hidden_sizes=[16] * 4, depths=[1] * 4)
            ),
        }
        for family, network in networks.items():
            network.save_pretrained(folder / family)
    return {family: folder / family for family in networks}


def layer_distances(
    images: Sequence[bytes], models: Mapping[str, str | Path], **options: Any
) -> dict[str, Array]:
    """The Euclidean distances between the images' unit-length features, in each of ``LAYERS``."""
    from reproduce.descriptors.pretrained import as_views, pretrained_features

    distances = {}
    for family, model in models.items():
        features = pretrained_features(images, model, **options)
        X, views = as_views({layer: features[layer] for layer in LAYERS[family]})
        for layer, columns in views.items():
            squared = np.maximum(2 - 2 * (X[:, columns] @ X[:, columns].T), 0)
            np.fill_diagonal(squared, 0)
            distances[f"{family} {layer}"] = np.sqrt(squared, out=squared)
    return distances


@cached_while_data_stays
def _distances(dataset: str, device: str) -> dict[str, Array]:
    from reproduce.descriptors.pretrained import DINOV2, RESNET

    images = image_set(dataset).X
    if dataset != "digits":
        deep = layer_distances(images, {"DINOv2": DINOV2, "ResNet": RESNET}, device=device)
    else:
        with tempfile.TemporaryDirectory() as folder:
            models = save_random_networks(Path(folder))
            deep = layer_distances(images, models, size=42, device=device, progress=False)
        deep = {RANDOM + name: matrix for name, matrix in deep.items()}
    return deep | classic_distances(dataset)


@dataclass(frozen=True)
class PretrainedImages(Images):
    """The splits of ``Images``, with nine layers of DINOv2 and ResNet before its descriptors.

    Attributes
    ----------
    device
        Where the networks run. It is no part of the protocol's identity.
    """

    kernels = "pretrained"

    device: str = field(default="cpu", compare=False, repr=False)

    def distances(self) -> dict[str, Array]:
        return _distances(self.dataset, self.device)
