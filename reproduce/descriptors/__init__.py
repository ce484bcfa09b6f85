"""Image descriptors: the 15 that the LMMK paper names, and the layers of pretrained networks.

The first need the ``images`` extra and the second the ``deep`` one, so each loads on first use.
"""

from reproduce.core.lazy import attach

_HOMES = {
    "DESCRIPTORS": "classic",
    "EDITION": "classic",
    "Descriptor": "classic",
    "as_views": "pretrained",
    "compare": "extraction",
    "describe_images": "extraction",
    "distance_matrices": "extraction",
    "load_image": "images",
    "pretrained_features": "pretrained",
}
__getattr__, __dir__, __all__ = attach(__name__, _HOMES)
