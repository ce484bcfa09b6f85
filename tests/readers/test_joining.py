"""Labels and views from files of their own, and matrices in text."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from reproduce.apply import load_samples
from reproduce.cli import main
from reproduce.core.errors import InputError
from reproduce.readers import Request, read_samples

RNG = np.random.default_rng(0)
IDS = pd.Index([f"S{n}" for n in range(12)], name="sample")
Y = pd.Series(list("aab" * 4), IDS, name="dx")
RNA = pd.DataFrame(RNG.normal(size=(12, 2)).round(3), IDS, ["TP53", "EGFR"])
RNA = RNA.add(9.0 * (Y == "a"), axis=0).round(3)
CNV = pd.DataFrame(RNG.normal(size=(12, 2)).round(3), IDS, ["TP53", "MYC"])


@pytest.fixture
def save(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "sheet",
    [
        Y[::-1].to_csv(),
        Y[::-1].to_csv(header=False, sep=" "),
        Y[::-1].reset_index().iloc[:, ::-1].to_csv(index=False),
        Y[::-1].rename("class").reset_index().to_csv(),
        Y[::-1].to_csv().replace("dx\n", "dx\n#types,categorical\n") + "S3,a\nS99,c\n",
        Y[::-1].rename(str.lower).to_csv(),
        Y.set_axis(range(1, 13)).to_csv(),
        Y.reset_index(drop=True).to_csv(),
        "# by hand\n" + "\n".join(Y),
        "12 2 1\n# a b\n" + " ".join(Y),
        "12 2 1\n# a b\n" + "0 0 1 " * 4,
    ],
)
def test_labels_are_joined_by_whichever_column_or_header_holds_the_ids(read, save, sheet):
    labels = save("y", sheet)
    second = RNA.reset_index().assign(age=np.arange(12)[::-1] + 3)[["age", "sample", *RNA]]
    for text, transpose in ((second.to_csv(index=False), None), (RNA.T.to_csv(), True)):
        samples = read(text, labels=labels, transpose=transpose)
        assert list(samples.y) == list(Y)
        np.testing.assert_array_equal(samples.X[list(RNA)], RNA)


def test_ids_may_be_any_numbers_that_both_files_have(save):
    numbers = pd.Index(np.random.default_rng(1).permutation(12) ** 3 + 5, name="tube")
    rna = save("rna.csv", RNA.set_axis(numbers).to_csv())
    cnv = save("cnv.csv", CNV.assign(tube=numbers)[::-1].to_csv(index=False))
    labels = save("y", Y.set_axis(numbers)[::-1].to_csv(header=False))
    samples = read_samples([rna, cnv], Request(labels=labels))
    np.testing.assert_array_equal(samples.X, np.hstack([RNA, CNV]))
    assert list(samples.y) == list(Y)


def test_two_labels_for_one_id_are_refused(read, save):
    with pytest.raises(InputError, match="Line 14 of --labels gives 'S3' the label 'b'"):
        read(RNA.to_csv(), labels=save("y", Y.to_csv() + "S3,b\n"))


def test_subjects_may_come_with_the_labels_and_labels_with_the_subjects(read, save):
    who = pd.Series([f"P{n // 3}{label}" for n, label in enumerate(Y)], IDS, name="patient")
    sheet = save("y", pd.concat([who, Y], axis=1).to_csv())
    by_subject = save("z", Y.set_axis(who)[~who.duplicated().to_numpy()].to_csv())
    for samples in (
        read(RNA.to_csv(), labels=sheet, target="dx"),
        read(RNA.set_axis(who).to_csv(), labels=by_subject),
    ):
        assert (list(samples.groups), list(samples.y)) == (list(who), list(Y))
        assert list(samples.X) == list(RNA)


def test_a_gene_table_skips_its_remarks_and_can_lose_its_annotation(read, save):
    genes = RNA.T.assign(Chr=1, Length=[500, 700]).iloc[:, [12, 13, *range(12)]]
    text = "!title,x\n!tissue,,," + ",".join(Y) + "\n" + genes.to_csv()
    text += "Total" + ",1" * 14 + "\n!end\n"
    options = {"labels": save("y", "\n".join(Y)), "transpose": True}
    with pytest.raises(InputError, match=r"'Length'.*--ignore"):
        read(text, **options)
    np.testing.assert_array_equal(read(text, ignore="length", **options).X, RNA)
    assert list(read(text, ignore="Length", transpose=True, target="!tissue").y) == list(Y)


@settings(max_examples=10)
@given(st.permutations(range(12)), st.booleans())
def test_files_are_views_whatever_the_order_of_their_rows(save, order, numbered):
    def write(name, frame):
        return save(name, frame.reset_index().to_csv(index=numbered))

    files = [write("x_rna.csv", RNA.assign(label=Y)), write("x_cnv.csv", CNV.iloc[order])]
    samples = read_samples(files)
    assert samples.schema.names == ("rna", "cnv")
    assert samples.schema.views == (("rna:TP53", "EGFR"), ("cnv:TP53", "MYC"))
    np.testing.assert_array_equal(samples.X, np.hstack([RNA, CNV]))
    new = read_samples(
        [write("b", CNV[1:]), write("a", RNA.assign(MYC=0))], Request(trained=samples.schema)
    )
    expected = np.hstack([RNA, CNV[1:].reindex(IDS)])
    np.testing.assert_array_equal(new.X.set_axis(new.ids).loc[IDS], expected)


def test_files_that_do_not_fit_together_are_named(save):
    rna = save("rna.csv", RNA.assign(label=Y).to_csv())
    fewer = read_samples([rna, save("cnv.csv", CNV[2:].to_csv())])
    assert list(fewer.y) == list(Y[2:])
    assert "Dropped 2 samples that a file lacks: 'S0', 'S1'." in fewer.notes
    for frame, message in (
        (CNV.rename("T{}".format), "no column of ids in common"),
        (CNV.rename({"S1": "S0"}), "'S0' is on 2 rows of cnv"),
        (CNV.assign(label="a"), "disagree on some samples' 'label'"),
    ):
        with pytest.raises(InputError, match=message):
            read_samples([rna, save("cnv.csv", frame.to_csv())])


def test_arrays_may_be_a_file_each(save, tmp_path):
    files = [tmp_path / "rna.npy", tmp_path / "cnv.npy"]
    for path, frame in zip(files, (RNA, CNV), strict=True):
        np.save(path, frame)
    samples = read_samples(files, Request(labels=save("y", "\n".join(Y))))
    assert samples.schema.names == ("rna", "cnv")
    np.testing.assert_array_equal(samples.X, np.hstack([RNA, CNV]))


def test_the_commands_take_a_file_for_each_view(save, tmp_path, capsys):
    files = [str(save("rna.csv", RNA.to_csv())), str(save("cnv.csv", CNV[::-1].to_csv()))]
    labels, model = str(save("y", Y.to_csv())), str(tmp_path / "model")
    assert main(["fit", *files, "--labels", labels, "--out", files[1]]) == 1
    assert main(["fit", *files, "--labels", labels, "--out", model]) == 0
    assert capsys.readouterr().out.split("weight\n")[1].split()[0] == "rna"
    assert main(["predict", model, *files]) == 0
    rows = [line.split(",")[:2] for line in capsys.readouterr().out.split()[1:]]
    assert dict(rows) == Y.to_dict()


def distances(frame):
    return pd.DataFrame(cdist(frame, frame), IDS, IDS).round(4)


def test_a_matrix_in_text_is_one_kernel(save):
    D, labels = distances(RNA), save("y", Y[1:].to_csv())
    path = save("d.tsv", D.iloc[:, ::-1].to_csv(sep="\t"))
    with pytest.raises(InputError, match="--distances"):
        load_samples(path, Request(labels=labels))
    samples = load_samples(path, Request(labels=labels, distances=True))
    np.testing.assert_array_equal(samples.X[..., 0], D.iloc[1:, 1:])
    new = load_samples(save("new", D[:1].to_csv()), Request(trained=samples.schema))
    assert (new.ids, new.X[..., 0].tolist()) == (["S0"], D.iloc[:1, 1:].to_numpy().tolist())

    K = np.exp(-D)
    bare = save("k", K.to_csv(header=False, index=False))
    samples = load_samples(bare, Request(labels=save("y", "\n".join(Y))))
    for each in (samples, load_samples(bare, Request(trained=samples.schema))):
        np.testing.assert_array_equal(each.X[..., 0], K)


def test_matrices_may_be_a_file_each(save):
    stack = np.dstack([distances(RNA), distances(CNV)])
    files = [save("rna", distances(RNA).to_csv()), save("cnv", distances(CNV)[::-1].to_csv())]
    samples = load_samples(files, Request(labels=save("y", Y.to_csv()), distances=True))
    assert samples.schema.names == ("rna", "cnv")
    np.testing.assert_array_equal(samples.X, stack)
    np.testing.assert_array_equal(load_samples(files, Request(trained=samples.schema)).X, stack)
