"""Loading an image as a viewer would show it."""

import hashlib
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from reproduce.core.errors import InputError
from reproduce.core.stack import Array

#: An image file, or its content. Content with an attribute ``name`` is called that in errors.
Source = str | os.PathLike[str] | bytes

LONGEST_SIDE = 300
# Not EPS, which Pillow would hand to Ghostscript.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM", "AVIF")


def digest(contents: Iterable[bytes]) -> str:
    """The name in the cache of these files' contents, in this order."""
    return hashlib.sha256(b"".join(hashlib.sha256(c).digest() for c in contents)).hexdigest()


def check_sources(images: Iterable[Source]) -> list[Source]:
    """The images as a list, or an error unless there are some and each is a file or bytes."""
    listed = [] if isinstance(images, str | bytes | os.PathLike) else list(images)
    if not listed:
        raise InputError("images must be a non-empty list of paths, or of files' contents.")
    for index, image in enumerate(listed):
        if not isinstance(image, str | bytes | os.PathLike):
            raise InputError(f"Image {index} is a {type(image).__name__}, not a path or bytes.")
        if not isinstance(image, bytes) and not Path(image).is_file():
            raise InputError(f"There is no image file {image}.")
    return listed


def content_of(image: Source) -> bytes:
    """The file's bytes."""
    return image if isinstance(image, bytes) else Path(image).read_bytes()


def name_of(image: Source, index: int) -> str:
    """What an error calls the image at this position."""
    return getattr(image, "name", f"Image {index}") if isinstance(image, bytes) else str(image)


def load_image(source: Path | IO[bytes], name: str | None = None) -> Array:
    """RGB in [0, 1], of shape (height, width, 3), upright, and at most 300 pixels a side.

    Transparent parts become white. An error calls the image ``name``, or by its path.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # about damaged metadata
            Image.init()
            with Image.open(source, formats=[f for f in _FORMATS if f in Image.OPEN]) as opened:
                if opened.width * opened.height > (Image.MAX_IMAGE_PIXELS or np.inf):
                    raise ValueError(f"{opened.width:,} × {opened.height:,} pixels are too many")
                opened.draft(None, (2 * LONGEST_SIDE, 2 * LONGEST_SIDE))
                image = _as_rgb(ImageOps.exif_transpose(opened))
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many types
        cause = "unknown format" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"{name or source} cannot be read as an image ({cause}).") from None
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.asarray(image, dtype=np.float32) / 255


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F" or image.mode.startswith("I"):  # convert() would clip these at 255
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        white = 65535 if image.mode.startswith("I;16") else max(values.max(), 1)
        image = Image.fromarray(np.rint(255 * np.clip(values / white, 0, 1)).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def grey_square(image: Array, side: int = 128) -> Array:
    """The luminance of an RGB image, stretched to a square."""
    grey = Image.fromarray((image @ np.array([0.299, 0.587, 0.114])).astype(np.float32))
    return np.asarray(grey.resize((side, side), Image.Resampling.BILINEAR), dtype=np.float64)


def luminance(image: Array) -> Array:
    """The grey levels of an RGB image, in float32."""
    return np.asarray(image, dtype=np.float32) @ np.array([0.299, 0.587, 0.114], np.float32)
