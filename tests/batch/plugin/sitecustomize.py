"""Makes the toy experiments importable in every process that has this folder on its path."""

import sys
from importlib.util import spec_from_file_location
from pathlib import Path


class ToyFinder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in ("reproduce.experiments.toy", "reproduce.experiments.toy_timing"):
            return spec_from_file_location(name, Path(__file__).with_name("toy.py"))
        return None


sys.meta_path.append(ToyFinder)
