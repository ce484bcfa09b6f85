"""Views, series and kernels in the layouts that MATLAB and NumPy users save."""

import io
import struct

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from reproduce.core.errors import InputError

RNG = np.random.default_rng(0)
A, B, C = RNG.normal(size=(8, 3)), RNG.normal(size=(8, 5)), RNG.normal(size=(8, 3))
Y = np.arange(8) % 2 + 1
KS = np.stack([A @ A.T, B @ B.T], axis=2)


def npz(**variables):
    np.savez(stream := io.BytesIO(), **variables)
    return stream.getvalue()


def mat5(**variables):
    cells = {k: np.fromiter(v, object) for k, v in variables.items() if isinstance(v, list)}
    savemat(stream := io.BytesIO(), variables | cells)
    return stream.getvalue()


@pytest.fixture(params=["5", "7.3"])
def mat(request, mat73):
    return mat5 if request.param == "5" else mat73


@pytest.mark.parametrize(
    "views",
    [[A, B], [A.T, B.T], [A, sparse.csc_array(B)], [A[:, :1], B], [A @ B[:3, :4] @ A[:4] @ A.T, B]],
    ids=["rows", "columns", "sparse", "one column", "one is square"],
)
def test_a_cell_array_gives_a_kernel_for_each_view(read, mat, views):
    samples = read(mat(X=views, gt=Y))
    parts = [view.toarray() if sparse.issparse(view) else view for view in views]
    parts = [part if len(part) == 8 else part.T for part in parts]
    assert samples.schema.names == ("X{1}", "X{2}")
    for columns, part in zip(samples.schema.views, parts, strict=True):
        np.testing.assert_array_equal(samples.X[list(columns)], part)


def test_a_struct_of_views_with_labels_as_text(read, mat):
    samples = read(
        mat(data={"meth": B, "rna": A}, onehot=np.eye(2)[Y - 1], kind=["tumour", "ñ"] * 4)
    )
    assert samples.schema.names == ("meth", "rna")
    assert list(samples.y) == ["tumour", "ñ"] * 4


@pytest.mark.parametrize("stack", [KS, np.moveaxis(KS, 2, 0), [KS[..., 0], KS[..., 1]]])
def test_kernels_in_matlab_7_3(read, mat73, stack):
    samples = read(mat73(KH=stack, Y=Y))
    np.testing.assert_array_equal(samples.X, KS)
    assert list(samples.y) == ["1", "2"] * 4


@pytest.mark.parametrize("n_new", [1, 2, 8])
@pytest.mark.parametrize("first", [False, True])
def test_any_number_of_new_samples_against_a_stack(read, mat, n_new, first):
    def laid(stack):
        return np.moveaxis(stack, 2, 0) if first else stack

    trained, new = read(mat(K=laid(KS), y=Y)).schema, RNG.normal(size=(n_new, 8, 2))
    np.testing.assert_array_equal(read(mat(Ktest=laid(new)), trained=trained).X, new)


def test_prediction_reads_the_variable_that_training_read(read):
    trained = read(mat5(X=[A, C], y=Y), ignore="X{1}").schema
    np.testing.assert_array_equal(read(mat5(X=[A, C]), trained=trained).X, C)
    np.testing.assert_array_equal(read(npz(new=C[:1]), trained=trained).X, C[:1])
    with pytest.raises(InputError, match=r"trained on 'X\{2\}'.*--ignore"):
        read(mat5(Z=[A, C]), trained=trained)
    np.testing.assert_array_equal(read(mat5(Z=[A, C]), trained=trained, ignore="Z{1}").X, C)


@pytest.mark.parametrize("n_new", [1, 3])
def test_views_to_predict_keep_their_order_and_axes(read, n_new):
    trained = read(mat5(X=[A.T, B.T], y=Y)).schema
    for name in ("X", "Xtest"):
        new = read(mat5(**{name: [A[:n_new].T, B[:n_new].T]}), trained=trained)
        np.testing.assert_array_equal(new.X, np.hstack([A, B])[:n_new])
    with pytest.raises(InputError, match="views of 3, 5 columns"):
        read(mat5(X=[B[:2], A[:2]]), trained=trained)


def test_the_number_of_labels_tells_which_axis_holds_the_samples(read):
    np.testing.assert_array_equal(read(mat5(X=B.T, Y=Y)).X, B)
    np.testing.assert_array_equal(read(npz(Xtr=B, ytr=Y, Xte=B[:4], yte=Y[:4])).X, B)
    square = RNG.normal(size=(8, 8))
    assert "--no-transpose" in read(npz(X=square, y=Y)).notes[-1]
    np.testing.assert_array_equal(read(npz(X=square, y=Y), transpose=True).X, square.T)
    with pytest.raises(InputError, match=r"where the labels are.*y \(7,\)"):
        read(npz(X=B, y=Y[:7]))


@pytest.mark.parametrize(
    "names", ["X_train X_test", "Xtr Xte", "X Xtest", "train_x valid_x", "X X_val"]
)
def test_a_test_set_of_the_same_size_is_no_view(read, names):
    train, test = names.split()
    np.testing.assert_array_equal(read(npz(**{test: C, train: A}, y=Y)).X, A)
    assert read(npz(rna=A, metabolite=C, blood_tests=B, y=Y)).X.shape == (8, 11)


@pytest.mark.parametrize("coded", [np.eye(2)[Y - 1], 2 * np.eye(2)[Y - 1].T - 1])
def test_one_hot_labels_are_labels(read, coded):
    samples = read(mat5(X=A, Y=coded))
    np.testing.assert_array_equal(samples.X, A)
    assert list(samples.y) == list(read(mat5(X=C, Y=coded), trained=samples.schema).y)
    assert list(samples.y) == ["1", "2"] * 4


def test_a_cell_array_that_is_not_whole_views_is_refused(read):
    with pytest.raises(InputError, match=r"X\{2\} does not have 8 samples"):
        read(mat5(X=[A, B[:7]], y=Y))
    for lengths in (range(10, 18), [8] * 8):
        with pytest.raises(InputError, match="a matrix for each sample"):
            read(mat5(X=[RNG.normal(size=(3, n)) for n in lengths], y=Y))


def test_an_array_to_predict_has_the_models_width(read):
    trained = read(npz(X=A, y=Y)).schema
    np.testing.assert_array_equal(read(npz(X=C[0]), trained=trained).X, C[:1])
    with pytest.raises(InputError, match=r"8 columns; the model needs 3.*--transpose"):
        read(npz(X=C.T), trained=trained)


@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1), (1, 2, 0), (2, 1, 0)])
def test_series_in_three_axes(read, axes):
    X = RNG.normal(size=(8, 3, 10))
    samples = read(npz(X=X.transpose(axes), y=Y))
    np.testing.assert_array_equal(samples.X, X)
    short = X[:2, :, :3]  # now only the model knows which axis is time
    np.testing.assert_array_equal(
        read(npz(X=short.transpose(axes)), trained=samples.schema).X, short
    )


def test_time_names_the_axis_of_short_series_and_of_square_ones(read):
    for X in (RNG.normal(size=(8, 6, 4)), RNG.normal(size=(8, 8, 4))):
        np.testing.assert_array_equal(read(npz(X=X, y=Y), time="3").X, X)


def matlab_string(name):
    """A variable of class string, as MATLAB writes one in a version 5 file."""

    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    texts = b"".join(element(1, text) for text in (name.encode(), b"MCOS", b"string"))
    handle = element(6, struct.pack("<II", 13, 0)) + element(5, struct.pack("<ii", 6, 1))
    handle += element(1, b"") + element(6, struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1))
    return element(14, element(6, struct.pack("<II", 17, 0)) + texts + element(14, handle))


def test_a_matlab_object_is_skipped_and_never_replaced_by_a_guess(read, mat73):
    for content in (mat5(X=A, y=Y) + matlab_string("title"), mat73(X=A, y=Y, title=None)):
        assert "Skipped 'title'" in read(content).notes[0]
    for content in (mat5(X=A, sex=Y) + matlab_string("kind"), mat73(X=A, sex=Y, kind=None)):
        with pytest.raises(InputError, match=r"(?s)where the labels are.*'kind'.*cellstr"):
            read(content)


def test_a_packed_matlab_7_3_file_is_measured_before_it_is_read(read, mat73):
    with pytest.raises(InputError, match="subsample"):
        read(mat73(K=np.zeros((1000, 1000))), max_memory=0.01)
    with pytest.raises(InputError, match="damaged"):
        read(mat73(K=KS)[:900])


def libsvm_kernel(K, serials):
    rows = (" ".join(f"{j}:{float(v)}" for j, v in enumerate(row, start=1)) for row in K)
    return "".join(f"{y} 0:{n} {row}\n" for y, n, row in zip(Y, serials, rows, strict=False))


@pytest.mark.parametrize("rows", [range(8), [3, 1, 0, 7, 2, 6, 5, 4], [6, 1, 2, 4]])
def test_libsvm_precomputed_kernels_follow_their_serial_numbers(read, rows):
    K, rows = KS[..., 1], np.array(rows)
    samples = read(libsvm_kernel(K[rows], rows + 1))
    assert samples.schema.kind == "kernels"
    np.testing.assert_array_equal(samples.X[..., 0], K[np.ix_(rows, rows)])
    new = read(libsvm_kernel(K[:2], "?9"), trained=samples.schema)
    np.testing.assert_array_equal(new.X[..., 0], K[:2, rows])
    with pytest.raises(InputError, match="against its training samples"):
        read("1 1:0.5 2:0.1\n", trained=samples.schema)


def test_a_libsvm_kernel_against_more_samples_than_the_models_gets_a_note(read):
    trained = read(libsvm_kernel(KS[:6, :6, 1], range(1, 7))).schema
    assert "run to 8" in read(libsvm_kernel(KS[6:, :, 1], "??"), trained=trained).notes[0]


def test_a_libsvm_kernel_with_other_serial_numbers_is_in_the_order_of_its_rows(read):
    for serials in (range(8), range(500, 100, -50)):
        np.testing.assert_array_equal(read(libsvm_kernel(KS[..., 1], serials)).X, KS[..., 1:])
    with pytest.raises(InputError, match="Line 1: expected index:value"):
        read("1 0:? 10:?\n")


def test_libsvm_features_that_start_with_a_running_number_are_no_kernel(read):
    samples = read("".join(f"{n // 10} 0:{n + 1} 1: {n % 3} 2:\t.5\n" for n in range(20)))
    assert samples.X.toarray()[4].tolist() == [1, 0.5]
    assert "'0', which identifies the rows" in samples.notes[-1]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_scipys_sparse_file_is_a_matrix(read, tmp_path, layout):
    X = np.random.default_rng(0).integers(3, size=(6, 4))
    sparse.save_npz(stream := io.BytesIO(), sparse.coo_array(X).asformat(layout))
    (tmp_path / "y").write_text("a\nb\n" * 3)
    np.testing.assert_array_equal(read(stream.getvalue(), labels=tmp_path / "y").X, X)
