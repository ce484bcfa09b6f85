"""But for the last test, the networks here are tiny and untrained, and nothing is downloaded."""

import io
import json
import shutil
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.datasets import load_sample_image

from reproduce.benchmarks.pretrained import layer_distances, save_random_networks
from reproduce.core.errors import InputError
from reproduce.core.files import cache_folder
from reproduce.descriptors import pretrained
from reproduce.descriptors.pretrained import DINOV2, as_views, pretrained_features

transformers = pytest.importorskip("transformers")
QUICK = {"size": 42, "device": "cpu", "progress": False}
PIXELS = np.random.default_rng(0).integers(256, size=(5, 42, 42, 3), dtype=np.uint8)


def encoded(pixels):
    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


IMAGES = [encoded(pixels) for pixels in PIXELS]


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    return save_random_networks(tmp_path_factory.mktemp("networks"))


@pytest.mark.parametrize("family", ["DINOv2", "ResNet"])
def test_the_last_layer_is_what_transformers_gives(networks, tmp_path, capfd, family):
    network = transformers.AutoModel.from_pretrained(networks[family])
    scaled = (PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    batch = torch.tensor(scaled).float().permute(0, 3, 1, 2)
    with torch.no_grad():
        network.train()(batch)  # so that the batch norms have statistics to fold
        output = network.eval()(batch)
    network.save_pretrained(tmp_path)
    capfd.readouterr()
    features = pretrained_features(IMAGES, tmp_path, **QUICK)
    assert not capfd.readouterr().err
    expected = {"stage 4": output.pooler_output.flatten(1)}
    if family == "DINOv2":
        patches = output.last_hidden_state[:, 1:].mean(dim=1)
        expected = {"block 12 class": output.pooler_output, "block 12 patches": patches}
    assert len(features) == {"DINOv2": 24, "ResNet": 4}[family]
    for layer, values in expected.items():
        np.testing.assert_allclose(features[layer], values, rtol=1e-3, atol=1e-4)


def test_a_failed_call_resumes_and_a_damaged_chunk_is_redone(networks, tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "_CHUNK", 2)
    seen, decode = [], pretrained._pixels
    monkeypatch.setattr(pretrained, "_pixels", lambda *a: seen.append(a[0]) or decode(*a))

    def describe(images, **options):
        seen.clear()
        return pretrained_features(images, networks["ResNet"], **QUICK | options)["stage 4"]

    with pytest.raises(InputError, match="Image 4 cannot be read"):
        describe([*IMAGES[:4], b"text"])
    whole = describe(IMAGES)
    assert seen == IMAGES[4:]
    (path := tmp_path / "first.png").write_bytes(IMAGES[0])
    np.testing.assert_array_equal(describe([path, *IMAGES[1:]]), whole)
    assert not seen
    for chunk in (cache_folder() / "pretrained").iterdir():
        chunk.write_bytes(chunk.read_bytes()[:200])
    np.testing.assert_array_equal(describe(IMAGES), whole)
    assert seen == IMAGES
    assert not np.allclose(describe(IMAGES, size=64), whole)


def test_other_weights_in_the_same_folder_miss_the_cache(networks, tmp_path):
    folder = shutil.copytree(networks["ResNet"], tmp_path / "mine")
    before = pretrained_features(IMAGES, folder, **QUICK)["stage 1"]
    transformers.ResNetModel(transformers.AutoConfig.from_pretrained(folder)).save_pretrained(
        folder
    )
    assert not np.allclose(pretrained_features(IMAGES, folder, **QUICK)["stage 1"], before)


def test_distances_are_those_of_unit_length_features(networks):
    features = pretrained_features(IMAGES, networks["ResNet"], **QUICK)
    X, views = as_views(features)
    assert X[:, views["stage 3"]].shape == features["stage 3"].shape
    distances = layer_distances(IMAGES, {"ResNet": networks["ResNet"]}, **QUICK)
    cosine = cdist(features["stage 3"], features["stage 3"], "cosine")
    np.testing.assert_allclose(distances["ResNet stage 3"] ** 2, 2 * cosine, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"images": []}, "non-empty list"),
        ({"images": "photo.jpg"}, "non-empty list"),
        ({"images": [PIXELS[0]]}, "Image 0 is a ndarray"),
        ({"images": ["absent.jpg"]}, "no image file absent.jpg"),
        ({"size": 8}, "size must be"),
        ({"device": "abacus"}, "device must be"),
    ],
)
def test_bad_arguments(networks, change, message):
    with pytest.raises(ValueError, match=message):
        pretrained_features(**{"images": IMAGES, "model": networks["ResNet"]} | QUICK | change)


def test_bad_folders(networks, tmp_path):
    def refused(folder, message):
        with pytest.raises(InputError, match=message):
            pretrained_features(IMAGES, folder, **QUICK)

    refused(tmp_path / "absent", "no folder")
    refused(tmp_path, "holds no config.json")
    folder = shutil.copytree(networks["DINOv2"], tmp_path / "mine")
    config = json.loads((path := folder / "config.json").read_text())
    path.write_text(json.dumps(config | {"model_type": "bert"}))
    refused(folder, "'bert' network")
    path.write_text(json.dumps(config | {"model_type": "resnet", "hidden_sizes": [8] * 4}))
    refused(folder, "lacks .* weights|cannot be loaded")
    path.write_text(json.dumps(config))
    (folder / "model.safetensors").write_bytes(b"half")
    refused(folder, "damaged or incomplete")


def test_without_the_hub_or_the_extra_the_error_says_what_to_do(monkeypatch):
    def unreachable(name):
        raise OSError("We couldn't connect")

    monkeypatch.setattr(transformers.PretrainedConfig, "get_config_dict", unreachable)
    with pytest.raises(InputError, match=r"pass its folder.*couldn't connect"):
        pretrained_features(IMAGES, **QUICK)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match="pip install transformers"):
        pretrained_features(IMAGES, **QUICK)


def test_the_real_dinov2_knows_a_scene_mirrored_and_in_grey():
    photos = [load_sample_image(name)[::3, ::3] for name in ("china.jpg", "flower.jpg")]
    altered = [photo[:, ::-1].mean(axis=2).astype(np.uint8) for photo in photos]
    images = [encoded(pixels) for pixels in photos + altered]
    try:
        features = pretrained_features(images, DINOV2, device="cpu", progress=False)
    except InputError as error:
        if not isinstance(error.__cause__, OSError):
            raise
        pytest.skip(f"the hub cannot be reached: {error}")
    tokens = features["block 12 class"]
    assert tokens.shape == (4, 384)
    similarity = 1 - cdist(tokens[:2], tokens[2:], "cosine")
    assert similarity.diagonal().min() > 0.6
    assert similarity[[0, 1], [1, 0]].max() < 0.3
