import bz2
import gzip
import io
import lzma

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from reproduce.core.errors import InputError


def saved(save, *arguments, **variables):
    save(stream := io.BytesIO(), *arguments, **variables)
    return stream.getvalue()


@given(
    arrays(float, (5, 4), elements=st.sampled_from([0, 0, 1, -2.5, 1e-9])),
    st.booleans(),
    st.sampled_from([bytes, gzip.compress, bz2.compress, lzma.compress]),
)
def test_libsvm_reads_what_scikit_learn_writes(read, X, zero_based, pack):
    X[0], X[1] = 7, 0
    dump_svmlight_file(X, [1, -1, 1, -1, 1], stream := io.BytesIO(), zero_based=zero_based)
    samples = read(pack(stream.getvalue()))
    np.testing.assert_array_equal(samples.X.toarray(), X)
    assert list(samples.y) == ["1", "-1", "1", "-1", "1"]


def test_libsvm_oddities(read):
    text = "# made by hand\n+1 qid:7 9000000000000:3 2:1 # late\n\n-1 qid:8\n1.0 qid:7 2:5\n"
    samples = read(text, groups="qid")
    assert samples.X.toarray().tolist() == [[1, 3], [0, 0], [5, 0]]
    assert samples.schema.names == ("2", "9000000000000")
    assert (list(samples.y), list(samples.groups)) == (["1", "-1", "1"], ["7", "8", "7"])


def test_libsvm_test_files_of_other_widths(read):
    trained = read("1 1:1 2:2 3:3\n2 1:2\n").schema
    assert read("1 2:5\n", trained=trained).X.toarray().tolist() == [[0, 5, 0]]
    wider = read("3:1 8:4\n", trained=trained)
    assert (wider.X.toarray().tolist(), wider.y) == ([[0, 0, 1]], None)
    assert "index 8" in wider.notes[0]
    with pytest.raises(InputError, match="same first index"):
        read("1 0:1 1:2 2:3\n", trained=trained)


TS = "# x\n@PROBLEMNAME x\n\n@ClassLabel TRUE a b\n@DATA\n"


def test_series_of_unequal_length_with_gaps(read):
    samples = read(TS + "1,?,5:0,1,2:a\n\n 1,2,?:3,4,?:b\n")
    assert [x.tolist() for x in samples.X] == [[[1, 3, 5], [0, 1, 2]], [[1, 2], [3, 4]]]
    assert list(samples.y) == ["a", "b"]
    assert "Filled 1 missing value" in samples.notes[0]


def test_series_with_timestamps_and_without_labels(read):
    trained = read(TS + "1:2:a\n1:2:b\n").schema
    day = "2024-01-0{} 10:00:00".format
    line = f"({day(4)},7),({day(1)},1):({day(1)},0),({day(2)},5),({day(4)},6)"
    samples = read(f"@timeStamps true\n@classLabel false\n@data\n{line}\n", trained=trained)
    assert samples.X[0].tolist() == [[1, 3, 7], [0, 5, 6]]
    assert samples.y is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1:1\n2 1:x\n", "Line 2: expected index:value"),
        ("1 1:1\n2 1:nan\n", "Line 2: expected index:value"),
        (f"1 1:1\n2 {10**30}:1\n", "Line 2: expected index:value"),
        ("1 1:1\n2 3:1 3:2\n", "Line 2 gives index 3 twice"),
        ("1 1:1\n1,2 1:1\n", "Line 2 has several labels"),
        (TS + "1:2:a\n1:b\n", "Line 7 has 1 channel, not 2"),
        (TS + "1,x:a\n", "Line 6: 'x' is neither"),
        (TS + "1,2:c\n", "Line 6 ends in 'c'"),
        ("@classLabel false\n@data\n1,2\n", "no labels"),
        ("@targetLabel true\n@data\n1,2:0.3\n", "continuous"),
    ],
)
def test_broken_text_names_the_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


POINTS = np.random.default_rng(0).normal(size=(6, 2))
KS, Y = np.exp(-((POINTS[:, None] - POINTS) ** 2)), np.array([1, 2] * 3)
CELLS = np.empty(2, dtype=object)
CELLS[:] = list(np.moveaxis(KS, -1, 0))


@pytest.mark.parametrize(
    "content",
    [
        saved(np.savez, K=KS, y=Y),
        saved(np.savez_compressed, np.moveaxis(KS, -1, 0), Y.astype(str)),
        saved(np.savez, colour=KS[..., 0], shape=KS[..., 1], labels=Y, weights=np.ones(6)),
        saved(savemat, {"K": KS, "y": Y[:, None].astype(float)}, do_compression=True),
        saved(savemat, {"data": {"K": CELLS, "y": Y.astype(str).astype(object)}}),
    ],
    ids=["npz", "kernels first", "matrices", "mat", "struct of cells"],
)
def test_stacks_in_any_layout(read, content):
    samples = read(content)
    np.testing.assert_array_equal(samples.X, KS)
    assert list(samples.y) == ["1", "2"] * 3


def test_labels_from_a_second_file(read, tmp_path):
    with pytest.raises(InputError, match="--labels"):
        read(saved(np.save, KS))
    (labels := tmp_path / "y.txt").write_text("label\n" + "a\r\nb\r\n" * 3)
    assert list(read(saved(np.save, KS), labels=labels).y) == ["a", "b"] * 3


def test_new_samples_match_kernels_by_name(read):
    trained = read(saved(np.savez, a=KS[..., 0], b=KS[..., 1], y=Y)).schema
    new = read(saved(np.savez, b=KS[:1, :, 1], a=KS[:1, :, 0]), trained=trained)
    np.testing.assert_array_equal(new.X, KS[:1])
    with pytest.raises(InputError, match="against the 6 training samples"):
        read(saved(np.save, KS[:3, :3]), trained=trained)


def test_python_objects_are_never_loaded(read):
    with pytest.raises(InputError, match="could run code"):
        read(saved(np.savez, K=KS, y=Y.astype(object)))


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(b"1,2,a\n" * 10**6),
        lambda: saved(np.savez_compressed, K=np.zeros((1000, 1000))),
        lambda: saved(savemat, {"K": np.zeros((1000, 1000))}, do_compression=True),
    ],
)
def test_content_past_the_limit_is_refused(read, make):
    with pytest.raises(InputError, match=r"subsample.*--max-memory"):
        read(make(), max_memory=0.01)


def test_an_option_that_cannot_apply_is_refused(read):
    with pytest.raises(InputError, match="--target does not apply"):
        read("1 1:1\n2 1:2\n", target="y")


@pytest.mark.parametrize(
    "content",
    [
        "u,v,class\n1,7,a\n3,5,b\n",
        "1 1:1 2:7\n2 1:3 2:5\n",
        TS + "1,2:7,8:a\n3,4:5,6:b\n",
        saved(np.savez, X=POINTS, y=Y),
        saved(np.savez, K=KS, y=Y),
    ],
    ids=["table", "libsvm", "ts", "array", "stack"],
)
def test_a_narrowed_schema_reads_its_own_columns_from_the_whole_file(read, content):
    samples = read(content)
    narrow = samples.only(samples.schema.columns[1:])
    new = read(content, trained=narrow.schema)
    if samples.schema.kind == "libsvm":
        samples.X, narrow.X, new.X = (each.X.toarray() for each in (samples, narrow, new))
    expected = np.delete(samples.X, 0, axis=2 if samples.schema.kind == "kernels" else 1)
    np.testing.assert_array_equal(narrow.X, expected)
    np.testing.assert_array_equal(new.X, expected)
