from math import prod

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from reproduce.batch.grid import read_grid
from reproduce.core.errors import InputError
from reproduce.core.parameters import parse_value

AXES = st.dictionaries(
    st.sampled_from("abcd"),
    st.lists(st.integers(), min_size=1, max_size=3, unique=True),
    min_size=1,
)


@given(AXES)
def test_a_grid_has_every_combination_once(tmp_path, axes):
    (path := tmp_path / "grid.yml").write_text(yaml.safe_dump(axes))
    points = read_grid(path)
    assert len({repr(point) for point in points}) == len(points)
    assert len(points) == prod(map(len, axes.values()))
    assert all(point[name] in values for point in points for name, values in axes.items())


def test_blocks_follow_one_another(tmp_path):
    (path := tmp_path / "grid.yml").write_text("- {a: [1, 2], b: x}\n- {c: null}")
    assert read_grid(path) == [{"a": 1, "b": "x"}, {"a": 2, "b": "x"}, {"c": None}]


@pytest.mark.parametrize(
    "content", [b"", b"[1]", b"a: []", b"a: [[1]]", b"a: {b: 1}", b"a: [", b"a: 1\na: 2", b"\xff"]
)
def test_a_bad_grid_is_named(tmp_path, content):
    (path := tmp_path / "grid.yml").write_bytes(content)
    with pytest.raises(InputError, match=r"grid\.yml"):
        read_grid(path)


def test_values_are_typed_as_by_papermill():
    values = [parse_value(text) for text in ("-1", "0.5", "None", "none", "True", "a,b")]
    assert repr(values) == repr([-1, 0.5, None, "none", True, "a,b"])
