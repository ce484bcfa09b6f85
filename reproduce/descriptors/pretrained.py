"""Image features from the layers of pretrained networks. Needs the ``deep`` extra."""

import io
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sklearn.preprocessing import normalize
from tqdm import tqdm

from reproduce.core.errors import InputError
from reproduce.core.files import cache_folder
from reproduce.core.stack import Array
from reproduce.core.store import remembered
from reproduce.descriptors.images import (
    LONGEST_SIDE,
    Source,
    check_sources,
    content_of,
    digest,
    load_image,
    name_of,
)

DINOV2, RESNET = "facebook/dinov2-small", "microsoft/resnet-50"
SIZE = 168
#: Part of every key in the cache. Raise it when a change alters the features.
VERSION = 1

_CHUNK = 64  # images to a file of the cache, and to a pass through the network on a GPU
_CPU_BATCH = 4  # images to a pass on a CPU, whose cache then holds the activations
_SMALLEST = 32
# ImageNet's, with which both families of network were trained.
_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32)

Features = dict[str, Array]


def pretrained_features(
    images: Sequence[Source],
    model: str | os.PathLike[str] = DINOV2,
    *,
    size: int = SIZE,
    device: str = "auto",
    progress: bool = True,
) -> Features:
    """Describe images by every layer of a pretrained network, in one pass.

    Results are kept in the cache folder, 64 images to a file, so an interrupted call resumes and
    a repeated one loads no network.

    Parameters
    ----------
    images : sequence of paths or bytes
        Image files, or their contents.
    model : str or path
        A DINOv2 or a ResNet: its name on the Hugging Face hub, or a folder that
        ``save_pretrained`` wrote. The cache knows a name by its spelling, and a folder by the
        contents of its files.
    size : int
        Each image is stretched, uncropped, to a square of this side, from 32 to 300. DINOv2
        reads only whole patches, so give it a multiple of 14.
    device : str
        ``"auto"``, ``"cpu"``, ``"cuda"``, ``"cuda:N"`` or ``"mps"``.
    progress : bool
        Whether to show progress on standard error.

    Returns
    -------
    dict of ndarray of shape (n_images, width)
        For DINOv2, ``"block 1 class"``, ``"block 1 patches"`` and so on: each block's class token
        and mean patch token, after the network's final normalisation. For a ResNet,
        ``"stage 1"`` and so on: each stage's mean over positions.
    """
    images = check_sources(images)
    if not isinstance(size, int | np.integer) or not _SMALLEST <= size <= LONGEST_SIDE:
        raise InputError(
            f"size must be a whole number from {_SMALLEST} to {LONGEST_SIDE}; got {size!r}."
        )

    recipe = f"{VERSION} {size} {_identity(model)}".encode()
    network = cache(lambda: _network(model, device, progress))

    def describe(start: int, contents: list[bytes]) -> Features:
        pixels = [
            _pixels(content, name_of(images[index], index), size)
            for index, content in enumerate(contents, start)
        ]
        return network()(np.array(pixels))

    chunks = []
    title, quiet = Path(model).name, not progress
    with tqdm(desc=title, total=len(images), unit="image", delay=2, disable=quiet) as bar:
        for start in range(0, len(images), _CHUNK):
            contents = [content_of(image) for image in images[start : start + _CHUNK]]
            path = cache_folder() / "pretrained" / f"{digest([recipe, *contents])}.npz"
            chunks.append(remembered(path, partial(describe, start, contents)))
            bar.update(len(contents))
    return _joined(chunks)


def as_views(features: Mapping[str, Array]) -> tuple[Array, dict[str, slice]]:
    """The layers' features side by side, each of unit length, and each layer's columns.

    They are the ``X`` and the ``views`` of :class:`~reproduce.kernels.ViewKernels`.
    """
    stops = accumulate(values.shape[1] for values in features.values())
    views = {
        layer: slice(stop - values.shape[1], stop)
        for (layer, values), stop in zip(features.items(), stops, strict=True)
    }
    return np.hstack([normalize(values) for values in features.values()]), views


def _joined(parts: Sequence[Features]) -> Features:
    return {layer: np.concatenate([part[layer] for part in parts]) for layer in parts[0]}


def _identity(model: str | os.PathLike[str]) -> str:
    folder = Path(model)
    if not folder.is_dir():
        if not isinstance(model, str):
            raise InputError(f"There is no folder {model}.")
        return model
    if not (folder / "config.json").is_file():
        raise InputError(f"{model} holds no config.json, so it is not a saved network.")
    files = sorted(p for p in folder.iterdir() if p.suffix in (".json", ".safetensors", ".bin"))
    return digest(file.read_bytes() for file in files)


def _pixels(content: bytes, name: str, size: int) -> Array:
    image = Image.fromarray(np.rint(255 * load_image(io.BytesIO(content), name)).astype(np.uint8))
    square = np.asarray(image.resize((size, size), Image.Resampling.BICUBIC), dtype=np.float32)
    return (square / 255 - _MEAN) / _DEVIATION


def _network(
    model: str | os.PathLike[str], device: str, progress: bool
) -> Callable[[Array], Features]:
    """A function from pixels of shape (n, side, side, 3) to the features of every layer."""
    import torch

    from reproduce.core.devices import resolve_device

    where = resolve_device(device)
    network = _load(os.fspath(model), progress).float().eval().requires_grad_(False)
    for layer in list(network.modules()):  # a ResNet's batch norms fold into its convolutions
        if isinstance(getattr(layer, "normalization", None), torch.nn.BatchNorm2d):
            layer.convolution = torch.nn.utils.fuse_conv_bn_eval(
                layer.convolution, layer.normalization
            )
            layer.normalization = torch.nn.Identity()
    network.to(where, memory_format=torch.channels_last)

    def pool(batch: torch.Tensor) -> dict[str, torch.Tensor]:
        states = network(batch, output_hidden_states=True).hidden_states
        pooled = {}
        for depth, state in enumerate(states[1:], start=1):
            if network.config.model_type == "resnet":
                pooled[f"stage {depth}"] = state.mean(dim=(2, 3))
            else:
                tokens = network.layernorm(state)
                pooled[f"block {depth} class"] = tokens[:, 0].clone()
                pooled[f"block {depth} patches"] = tokens[:, 1:].mean(dim=1)
        return pooled

    @torch.inference_mode()
    def describe(pixels: Array) -> Features:
        images = torch.from_numpy(pixels).to(where).permute(0, 3, 1, 2)
        parts = [pool(batch) for batch in images.split(_CPU_BATCH if images.is_cpu else _CHUNK)]
        rows = torch.cat([torch.cat(list(part.values()), dim=1) for part in parts]).cpu()
        layers = rows.split([values.shape[1] for values in parts[0].values()], dim=1)
        return {name: values.numpy().copy() for name, values in zip(parts[0], layers, strict=True)}

    return describe


def _load(model: str, progress: bool) -> Any:
    try:
        import transformers
    except ImportError:
        raise InputError(
            "Pretrained networks need the `deep` extra, which is: pip install transformers"
        ) from None
    families = {"dinov2": "Dinov2Model", "resnet": "ResNetModel"}
    with _loading(model, transformers.utils.logging, progress):
        family = transformers.PretrainedConfig.get_config_dict(model)[0].get("model_type")
    if family not in families:
        raise InputError(f"{model} is a {family!r} network; only DINOv2 and ResNet are supported.")
    with _loading(model, transformers.utils.logging, progress):
        loader = getattr(transformers, families[family])
        network, report = loader.from_pretrained(model, output_loading_info=True)
    if missing := [key for key in report["missing_keys"] if "num_batches_tracked" not in key]:
        raise InputError(f"{model} lacks {len(missing)} of its weights, such as {min(missing)}.")
    return network


@contextmanager
def _loading(model: str, logging: Any, progress: bool) -> Iterator[None]:
    """Name the cause of a failure, and silence the note that a classifier's head goes unused."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not progress:
        logging.disable_progress_bar()
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # the hub's client and the readers of weights raise many types
        advice = (
            "Its files may be damaged or incomplete."
            if Path(model).is_dir()
            else "Check the name and the connection to the Hugging Face hub, or download the "
            "network elsewhere and pass its folder."
        )
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The network {model} cannot be loaded. {advice} ({cause})") from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
