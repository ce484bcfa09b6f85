"""From a path to samples that have passed the guards."""

from dataclasses import replace

from reproduce.apply.guards import check_labels, check_stack
from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.readers import Request, Samples, Source, explaining, read_samples

_BYTES_AN_IMAGE = 500_000


def load_samples(path: Source, request: Request | None = None, progress: bool = False) -> Samples:
    """Read and check a file, a list of one file for each view, or a DataFrame.

    Images become a dictionary of one array for each descriptor.
    For a file to predict, pass ``Request(trained=model.schema)``.
    """
    request = request or Request()
    samples = read_samples(path, request)
    with explaining(path, samples.notes):
        if request.trained is None:
            check_labels(samples)
        if samples.schema.kind in ("kernels", "distances"):
            check_stack(samples, training=request.trained is None)
        if samples.schema.kind == "images":
            _describe(samples, request, progress)
    return samples


def _describe(samples: Samples, request: Request, progress: bool) -> None:
    from reproduce.descriptors.extraction import chosen, describe_images

    known, trained = chosen(None), request.trained
    needed = _BYTES_AN_IMAGE * len(samples.X)
    check_memory(needed, request.max_memory, "Describing these images", "Keep a subsample")
    if trained is None:
        from reproduce.descriptors.classic import EDITION

        samples.X, learnt = describe_images(samples.X, progress=progress)
        samples.schema = replace(
            samples.schema, names=tuple(known), vocabularies=learnt, edition=EDITION
        )
        samples.notes.append(
            "The descriptors' words and prototypes come from a sample of all the images, without "
            "their labels."
        )
    elif unknown := set(trained.names) - set(known):
        raise InputError(f"The model uses the descriptor {min(unknown)}. Upgrade reproduce.")
    else:
        learnt = trained.vocabularies or {name: {} for name in trained.names}
        samples.X, _ = describe_images(
            samples.X, vocabularies=learnt, edition=trained.edition, progress=progress
        )
