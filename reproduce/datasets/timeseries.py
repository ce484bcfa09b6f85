"""Readers and catalogue entries for LMMK's three multivariate time-series sets."""

import re
from pathlib import Path

import numpy as np

from reproduce.core.archives import members
from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.datasets.entry import Dataset, File, new_entry
from reproduce.datasets.plaintext import lines_of, number_rows

#: The joints of a Kinect skeleton, in the order of UTKinect's columns.
JOINTS = (
    *("hip", "spine", "neck", "head"),
    *(f"{s} {j}" for s in ("left", "right") for j in ("shoulder", "elbow", "wrist", "hand")),
    *(f"{s} {j}" for s in ("left", "right") for j in ("hip", "knee", "ankle", "foot")),
)
UTKINECT_CHANNELS = tuple(f"{joint} {axis}" for joint in JOINTS for axis in "xyz")
AUSLAN_CHANNELS = tuple(
    f"{hand} {channel}"
    for hand in ("left", "right")
    for channel in (
        *("x", "y", "z", "roll", "pitch", "yaw"),
        *("thumb", "forefinger", "middle finger", "ring finger", "little finger"),
    )
)
_PEMS_PARTS: tuple[str, ...] = ("PEMS_train", "PEMS_test")


def read_utkinect(archive: Path, labels: Path | None = None) -> Dataset:
    """UTKinect-Action3D: one (60, time) series for each labelled segment of a recording.

    ``labels`` is ``actionLabel.txt``, if the archive does not hold it. Segments are ranges of
    frame numbers, taken as published even where they overlap. Of rows that repeat a frame number
    the first is kept. A segment marked ``NaN NaN`` was not recorded.
    """
    files = {name.name: content for name, content in members(archive, lambda n: n.suffix == ".txt")}
    if labels is not None:
        files["actionLabel.txt"] = labels.read_bytes()
    if "actionLabel.txt" not in files:
        raise InputError(f"{archive} holds no actionLabel.txt.")
    X, y, subjects = [], [], []
    frames, subject = None, 0
    lines = lines_of(files["actionLabel.txt"], "actionLabel.txt")
    for number, line in enumerate(lines, start=1):
        where = f"actionLabel.txt, line {number}"
        if recording := re.fullmatch(r"\s*(s(\d+)_e\d+)\s*", line):
            name, subject = f"joints_{recording[1]}.txt", int(recording[2])
            if name not in files:
                raise InputError(f"{where}: {archive} holds no {name}.")
            frames = number_rows(lines_of(files[name], name), name, 1 + len(UTKINECT_CHANNELS))
            frames = frames[np.unique(frames[:, 0], return_index=True)[1]]
        elif line.strip():
            segment = re.fullmatch(r"\s*(\w+)\s*:\s*(?:(\d+)\s+(\d+)|NaN\s+NaN)\s*", line)
            if segment is None or frames is None:
                raise InputError(f"{where}: expected 'sSS_eEE', then 'action: first last'.")
            if segment[2] is None:
                continue
            inside = (int(segment[2]) <= frames[:, 0]) & (frames[:, 0] <= int(segment[3]))
            if not inside.any():
                raise InputError(f"{where}: the recording has no frame in this range.")
            X.append(frames[inside, 1:].T)
            y.append(segment[1])
            subjects.append(subject)
    if not X:
        raise InputError("actionLabel.txt lists no segment.")
    return Dataset(X, np.array(y), UTKINECT_CHANNELS, np.array(subjects))


def read_auslan(archive: Path) -> Dataset:
    """UCI's high-quality Auslan signs: one (22, time) series for each ``<sign>-<take>.tsd``."""
    samples = []
    for name, content in members(archive, lambda n: n.suffix == ".tsd"):
        sign, _, take = name.stem.rpartition("-")
        if not sign:
            raise InputError(f"{name} in {archive} is not named <sign>-<take>.tsd.")
        # The official archive is reported to spell this sign differently on the first day.
        sign = "his_hers" if sign == "her" else sign
        series = number_rows(lines_of(content, str(name)), str(name), len(AUSLAN_CHANNELS)).T
        samples.append((name.parent.name, sign, take, series))
    if not samples:
        raise InputError(f"{archive} holds no .tsd file.")
    days, signs, _, X = zip(*sorted(samples, key=lambda sample: sample[:3]), strict=True)
    return Dataset(list(X), np.array(signs), AUSLAN_CHANNELS, np.array(days))


def _matlab_matrices(content: bytes, source: str) -> list[Array]:
    """One matrix for each line of the form ``[a b;c d]``."""
    matrices = []
    for number, line in enumerate(lines_of(content, source), start=1):
        if not (line := line.strip()):
            continue
        if line[0] + line[-1] != "[]":
            raise InputError(f"{source}, line {number}: expected a matrix in square brackets.")
        matrices.append(number_rows(line[1:-1].split(";"), f"{source}, line {number}", unit="row"))
    if not matrices:
        raise InputError(f"{source} is empty.")
    return matrices


def read_pems(archive: Path) -> Dataset:
    """PEMS-SF: one (sensors, 144) series a day, labelled 1 to 7 by the day of the week.

    Takes the official ``PEMS_train`` and ``PEMS_test`` with their ``...labels`` files, or pairs
    named ``<day>_test.txt`` and ``<day>_label.txt``.
    """
    files = {name.name: content for name, content in members(archive)}
    pairs = [(name, name + "labels") for name in _PEMS_PARTS if name in files]
    pairs += [
        (name, name.removesuffix("test.txt") + "label.txt")
        for name in sorted(files)
        if name.endswith("_test.txt")
    ]
    if not pairs:
        raise InputError(f"{archive} holds neither PEMS_train nor PEMS_test.")
    X: list[Array] = []
    y: list[int] = []
    for data_name, label_name in pairs:
        if label_name not in files:
            raise InputError(f"{archive} holds {data_name} but no {label_name}.")
        days = _matlab_matrices(files[data_name], data_name)
        labels = np.concatenate(_matlab_matrices(files[label_name], label_name), axis=None)
        if len(labels) != len(days):
            raise InputError(
                f"{data_name} has {len(days)} days, but {label_name} has {len(labels)} labels."
            )
        for number, day in enumerate(days, start=1):
            X.append(day)
            if day.shape != X[0].shape:
                raise InputError(
                    f"{data_name}, day {number}: shape {day.shape}, expected {X[0].shape}."
                )
        y.extend(labels.astype(int))
    names = None
    for name in {"stations_list", "stations_list.txt"} & set(files):
        stations = np.concatenate(_matlab_matrices(files[name], name), axis=None)
        if len(stations) != len(X[0]):
            raise InputError(f"{name} lists {len(stations)} sensors, but a day has {len(X[0])}.")
        names = tuple(f"station {station:.0f}" for station in stations)
    return Dataset(X, np.array(y), names)


_UTEXAS = "https://cvrc.ece.utexas.edu/KinectDatasets"
_UCI_EARLIER = "https://archive.ics.uci.edu/ml/machine-learning-databases"

ENTRIES = (
    new_entry(
        "utkinect",
        "UTKinect",
        "L. Xia, C.-C. Chen and J. K. Aggarwal, CVPR Workshops 2012",
        read_utkinect,
        File("timeseries/utkinect/joints.zip", f"{_UTEXAS}/joints.zip"),
        File("timeseries/utkinect/actionLabel.txt", f"{_UTEXAS}/actionLabel.txt"),
        mirror=("timeseries/utkinect.tar.xz", "All 199 sequences, from a third party's copy."),
    ),
    new_entry(
        "auslan",
        "AUSLAN",
        "M. W. Kadous, University of New South Wales, 2002 (UCI)",
        read_auslan,
        File("timeseries/tctodd.tar.gz", f"{_UCI_EARLIER}/auslan2-mld/tctodd.tar.gz"),
        mirror=("timeseries/auslan.tar.xz", "All 2,565 sequences, from a third party's copy."),
    ),
    new_entry(
        "pems-sf",
        "PEMS-SF",
        "M. Cuturi, 2011 (UCI), from Caltrans PeMS data",
        read_pems,
        File(
            "timeseries/pems-sf.zip",
            "https://archive.ics.uci.edu/static/public/204/pems+sf.zip",
            other_urls=(f"{_UCI_EARLIER}/00204/PEMS-SF.zip",),
        ),
    ),
)
