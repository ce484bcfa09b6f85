"""Parameters from a YAML grid."""

from pathlib import Path
from typing import Any

import yaml
from sklearn.model_selection import ParameterGrid

from reproduce.core.errors import InputError


class _Loader(yaml.SafeLoader):
    """Refuses a repeated name, whose earlier values YAML would drop in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for name in names:
            if names.count(name) > 1:
                raise yaml.YAMLError(f"{name} is given twice{node.start_mark}")
        return super().construct_mapping(node, deep)


def read_grid(path: Path) -> list[dict[str, Any]]:
    """Every combination of a mapping's values. A list of mappings gives those of each in turn."""
    try:
        with path.open("rb") as stream:
            content = yaml.load(stream, _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"The grid {path} is not valid YAML: {error}") from None
    blocks = content if isinstance(content, list) else [content]
    if not content or not all(isinstance(block, dict) for block in blocks):
        raise InputError(
            f"The grid {path} must map parameters to values, as in `methods: [LMMK, kNN-ave]`, "
            "or be a list of such mappings."
        )
    points: list[dict[str, Any]] = []
    for block in blocks:
        axes = {
            str(name): values if isinstance(values, list) else [values]
            for name, values in block.items()
        }
        for name, values in axes.items():
            if not values or not all(isinstance(v, str | int | float | None) for v in values):
                raise InputError(
                    f"In the grid {path}, {name} must be a number, a text or a non-empty list of "
                    'them. Write several names for one execution as a text: "a,b".'
                )
        points += ParameterGrid(axes)
    return points
