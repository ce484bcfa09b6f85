"""From image files to descriptors and their distances: on all cores, cached, and resumable."""

import io
import shutil
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock
from joblib import Parallel, delayed
from joblib import hash as fingerprint
from scipy.linalg import issymmetric
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from reproduce.core.errors import InputError
from reproduce.core.files import cache_folder, replacing
from reproduce.core.stack import Array
from reproduce.core.store import remembered
from reproduce.core.validation import check_choice, check_n_jobs
from reproduce.descriptors.images import (
    Source,
    check_sources,
    content_of,
    digest,
    load_image,
    name_of,
)

if TYPE_CHECKING:
    from reproduce.descriptors.classic import Descriptor

Vocabularies = dict[str, dict[str, Array]]

#: Vocabularies are learnt from at most this many images.
N_LEARNING = 240
_CHUNK, _STRIP = 32, 128  # images to a file of values, and rows to a file of distances
_TILE = 1024
_MOST_UNREADABLE = 20


def chosen(names: Sequence[str] | None, edition: int | None = None) -> dict[str, "Descriptor"]:
    """The descriptors of these names, or all."""
    if not (find_spec("cv2") and find_spec("skimage")):
        raise InputError(
            "Images need the `images` extra, which is: pip install opencv-python-headless "
            "scikit-image."
        )
    from reproduce.descriptors.classic import EDITION, EDITIONS

    if edition not in (None, *EDITIONS):
        raise InputError(f"The descriptors are of edition {edition}. Upgrade reproduce.")
    known = EDITIONS[edition or EDITION]
    names = list(known) if names is None else [names] if isinstance(names, str) else names
    for name in names:
        check_choice("A descriptor", name, known)
    return {name: known[name] for name in names}


def _edition(edition: int | None = None) -> int:
    from reproduce.descriptors.classic import EDITION

    return edition or EDITION


@dataclass(frozen=True)
class _Crew:
    """Threads, which suffice because the work releases the interpreter's lock."""

    n_jobs: int | None
    progress: bool

    def do(self, title: str, tasks: Sequence[tuple[Callable[[], Any], int]]) -> Iterator[Any]:
        """Each task's result, in order. A task comes with its share of the progress bar."""
        check_n_jobs(self.n_jobs)
        shape = "{desc} {percentage:3.0f}% |{bar}| {elapsed} gone, {remaining} left"
        total, quiet = sum(weight for _, weight in tasks), not self.progress
        with (
            warnings.catch_warnings(action="ignore"),  # the tasks' own filters race among threads
            threadpool_limits(1),
            tqdm(desc=title, total=total, bar_format=shape, delay=2, disable=quiet) as bar,
            Parallel(self.n_jobs, backend="threading", return_as="generator") as parallel,
        ):
            results = parallel(delayed(task)() for task, _ in tasks)
            for result, (_, weight) in zip(results, tasks, strict=True):
                bar.update(weight)
                yield result


class _Images:
    """Checked images, each known to the cache by its content."""

    def __init__(self, images: Sequence[Source]) -> None:
        self.sources = check_sources(images)
        self.digests = [digest([content_of(image)]) for image in self.sources]

    def __len__(self) -> int:
        return len(self.sources)

    def load(self, index: int) -> Array:
        source = self.sources[index]
        return load_image(io.BytesIO(content_of(source)), name_of(source, index))

    def key(self, rows: Any, *more: Any) -> str:
        return fingerprint([[self.digests[row] for row in rows], *more])

    def check(self, crew: _Crew) -> None:
        """Name the unreadable images now, rather than one at a time, deep into the work."""

        def fault(row: int) -> str:
            try:
                self.load(row)
            except InputError as error:
                return str(error)
            return ""

        tasks = [(partial(fault, row), 1) for row in range(len(self))]
        if found := list(filter(None, crew.do("Reading images", tasks))):
            rest = len(found) - _MOST_UNREADABLE
            more = [f"And {rest:,} more."] if rest > 0 else []
            lines = ["Remove or replace these files.", *found[:_MOST_UNREADABLE], *more]
            raise InputError("\n".join(lines))


def _ranges(count: int, step: int, start: int = 0) -> list[range]:
    return [range(first, min(first + step, count)) for first in range(start, count, step)]


def default_folder() -> Path:
    """Where descriptors and their distances are kept."""
    return cache_folder() / "descriptors"


def learning_rows(train: Array) -> Array:
    """The images, of those allowed, from which vocabularies are learnt."""
    return np.sort(np.random.default_rng(0).permutation(train)[:N_LEARNING])


def _learn(
    images: _Images,
    names: Sequence[str] | None,
    train: Array,
    edition: int | None,
    root: Path,
    crew: _Crew,
) -> Vocabularies:
    rows = learning_rows(train).tolist()

    def learn(name: str, descriptor: "Descriptor") -> dict[str, Array]:
        return remembered(
            root / "vocabularies" / f"{images.key(rows, name, _edition(edition))}.npz",
            lambda: descriptor.vocabulary([descriptor.describe(images.load(row)) for row in rows]),
        )

    descriptors = chosen(names, edition)
    tasks = [(partial(learn, *item), 1) for item in descriptors.items()]
    return dict(zip(descriptors, crew.do("Learning vocabularies", tasks), strict=True))


def _describe(
    images: _Images, vocabularies: Vocabularies, edition: int | None, folder: Path, crew: _Crew
) -> dict[str, Array]:
    descriptors = chosen(list(vocabularies), edition)
    recipe = fingerprint([vocabularies, _edition(edition)])

    def one(row: int) -> dict[str, Array]:
        image = images.load(row)
        features = cache(lambda describe: describe(image))  # GB and GB-Dist share theirs
        return {
            name: descriptor.values(features(descriptor.describe), vocabularies[name])
            for name, descriptor in descriptors.items()
        }

    def several(rows: range) -> dict[str, Array]:
        each = [one(row) for row in rows]
        return {name: np.array([values[name] for values in each]) for name in descriptors}

    chunks = _ranges(len(images), _CHUNK)
    tasks = [
        (
            partial(remembered, folder / f"{images.key(rows, recipe)}.npz", partial(several, rows)),
            len(rows),
        )
        for rows in chunks
    ]
    joined: dict[str, Array] = {}
    for rows, chunk in zip(chunks, crew.do("Describing images", tasks), strict=True):
        for name, values in chunk.items():
            if name not in joined:
                joined[name] = np.empty((len(images), *values.shape[1:]), values.dtype)
            joined[name][rows.start : rows.stop] = values
    return joined


def _compare(
    name: str, A: Array, B: Array | None, edition: int | None, folder: Path | None, crew: _Crew
) -> Array:
    """Distances by strips of rows. Without B, one triangle of those among A is mirrored."""
    distance, others = chosen([name], edition)[name].distance, A if B is None else B
    strips = _ranges(len(A), _STRIP)
    if edition == 1:  # its Gabor distance depends on the whole of the second set
        return distance(A, others)

    def strip(rows: range) -> Array:
        def compute() -> dict[str, Array]:
            tiles = _ranges(len(others), _TILE, rows.start if B is None else 0)
            own = A[rows.start : rows.stop]
            parts = [distance(own, others[tile.start : tile.stop]) for tile in tiles]
            return {"distances": np.hstack(parts, dtype=np.float32)}

        path = folder and folder / f"{name} {rows.start}.npz"
        return (remembered(path, compute) if path else compute())["distances"]

    tasks = [(partial(strip, rows), len(others) - rows.start * (B is None)) for rows in strips]
    matrix = np.zeros((len(A), len(others)), dtype=np.float32)
    for rows, part in zip(strips, crew.do(f"Comparing by {name}", tasks), strict=True):
        matrix[rows.start : rows.stop, -part.shape[1] :] = part
    if B is None:
        matrix = np.triu(matrix, 1)
        matrix += matrix.T
    return matrix


def _positions(train: Any, count: int) -> Array:
    rows = np.arange(count) if train is None else np.asarray(train)
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or not len(rows):
        raise InputError("train must be a non-empty list of positions among the images.")
    if rows.min() < 0 or rows.max() >= count:
        raise InputError(f"train must hold positions from 0 to {count - 1}.")
    return rows


def describe_images(
    images: Sequence[Source],
    names: Sequence[str] | None = None,
    train: Any = None,
    *,
    vocabularies: Vocabularies | None = None,
    edition: int | None = None,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> tuple[dict[str, Array], Vocabularies]:
    """Each descriptor's values, one row for each image, and the vocabularies behind them.

    Parameters
    ----------
    images, names, train, n_jobs, progress
        As in :func:`distance_matrices`.
    vocabularies
        Those of an earlier call, in place of ``names`` and ``train``, so that the values of new
        images can be compared with that call's.
    edition
        The edition of the descriptors; by default the current one, ``EDITION``. If you store
        values or vocabularies, store that number too, and pass it when you use them again.
    """
    crew, checked = _Crew(n_jobs, progress), _Images(images)
    chosen(names if vocabularies is None else list(vocabularies), edition)
    rows = _positions(train, len(checked))
    checked.check(crew)
    root = default_folder()
    vocabularies = vocabularies or _learn(checked, names, rows, edition, root, crew)
    return _describe(checked, vocabularies, edition, root / "values", crew), vocabularies


def compare(
    A: Mapping[str, Array],
    B: Mapping[str, Array] | None = None,
    *,
    edition: int | None = None,
    n_jobs: int | None = -1,
    progress: bool = False,
    cache: bool = False,
) -> Array:
    """The distances between two sets of values from :func:`describe_images`, or among the first.

    The shape is (len(A), len(B), descriptors), which ``ViewKernels("precomputed")`` takes. With
    ``cache``, the work is kept in the cache folder, and a call that was killed resumes.
    """
    crew = _Crew(n_jobs, progress)

    def one(name: str) -> Array:
        pair = A[name], None if B is None else B[name]
        folder = None
        if cache:
            folder = default_folder() / "distances" / fingerprint([pair, _edition(edition)])
        return _compare(name, *pair, edition, folder, crew)

    return np.dstack([one(name) for name in A])


def _stored(path: Path, count: int) -> Array | None:
    """A cached matrix, unless it is damaged: each distance is there twice, and must agree."""
    with suppress(Exception):  # damage can raise anything
        matrix = np.load(path, mmap_mode="c")
        whole = (matrix.shape, matrix.dtype) == ((count, count), np.float32)
        return matrix if whole and issymmetric(matrix) and not matrix.diagonal().any() else None
    return None


def distance_matrices(
    images: Sequence[Source],
    names: Sequence[str] | None = None,
    train: Any = None,
    *,
    n_jobs: int | None = -1,
    progress: bool = True,
    cache_dir: str | Path | None = None,
) -> dict[str, Array]:
    """The square matrix of distances among the images, under each descriptor.

    The matrices are kept in the cache folder, and so is unfinished work: a call that was killed
    resumes when it is repeated.

    Parameters
    ----------
    images : sequence of paths or bytes
        Image files, or their contents.
    names : sequence of str, optional
        Keys of ``DESCRIPTORS``; all by default.
    train : array of int, optional
        The positions of the images that vocabularies may be learnt from; all by default.
    n_jobs : int
        Threads; -1 for one on each core. The results do not depend on it.
    progress : bool
        Whether to show progress on standard error.
    cache_dir : path, optional
        Where to keep the work; by default ``descriptors`` in the cache folder.
    """
    crew, names, checked = _Crew(n_jobs, progress), list(chosen(names)), _Images(images)
    rows = _positions(train, len(checked))
    root = Path(cache_dir or default_folder()).expanduser()
    folder = root / checked.key(range(len(checked)), rows.tolist(), _edition())
    with ExitStack() as held:
        with suppress(OSError):  # a second process waits for the first, then reads its work
            folder.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(folder / "lock"))
        matrices = {name: _stored(folder / f"{name}.npy", len(checked)) for name in names}
        if missing := [name for name in names if matrices[name] is None]:
            checked.check(crew)
            unfinished = folder / "unfinished"
            known = _learn(checked, missing, rows, None, root, crew)
            values = _describe(checked, known, None, unfinished, crew)
            found = {n: _compare(n, values.pop(n), None, None, unfinished, crew) for n in missing}
            with suppress(OSError):
                for name, matrix in found.items():
                    with replacing(folder / f"{name}.npy") as scratch, scratch.open("wb") as file:
                        np.save(file, matrix)
                shutil.rmtree(unfinished)
            matrices |= found
    return {name: matrix for name, matrix in matrices.items() if matrix is not None}
