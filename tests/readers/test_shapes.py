"""Tables that are not one row a sample, one kernel a column; and tables in other formats."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reproduce.core.errors import InputError
from reproduce.readers import Request, read_samples

RNG = np.random.default_rng(0)
VALUES = RNG.normal(size=(6, 4)).round(2)
TIDY = pd.DataFrame(VALUES, columns=["rna:a", "meth:a", "rna:b", "age"]).assign(
    label=list("xy" * 3)
)
GENES = TIDY.set_axis([f"S{n}" for n in range(1, 7)]).T.rename_axis("gene")


def test_views_by_prefix_and_from_a_file(read, tmp_path):
    (mapping := tmp_path / "views.csv").write_text("column;view\nrna:a;rna\nmeth:a;meth\nrna:b;rna")
    for views in (":", mapping):
        samples = read(TIDY.to_csv(index=False), views=views)
        assert samples.schema.names == ("rna", "meth", "age")
        assert samples.schema.views == (("rna:a", "rna:b"), ("meth:a",), ("age",))
        new = read(TIDY.iloc[:, ::-1].to_csv(index=False), trained=samples.schema)
        pd.testing.assert_frame_equal(new.X, samples.X)
    with pytest.raises(InputError, match="neither a separator"):
        read(TIDY.to_csv(index=False), views="absent.csv")


@pytest.mark.parametrize(
    "text",
    [
        GENES.to_csv(),
        GENES.iloc[[4, 0, 1, 2, 3]].to_csv(),
        GENES.iloc[[4, 0, 1, 2, 3]].rename(index={"label": "subtype"}).to_csv(),
        GENES.iloc[[4, 0, 1, 2, 3]].to_csv(header=False),
        GENES.replace({"x": "0", "y": "1"}).to_csv(),
        GENES.to_csv(index_label=False, sep="\t"),
        "#1.2\n4\t6\n" + GENES.assign(about=[*"abcd", ""]).iloc[:, [6, *range(6)]].to_csv(sep="\t"),
    ],
    ids=["last", "first", "unnamed", "as header", "numbered", "from R", "with descriptions"],
)
def test_samples_in_columns_need_transpose(read, text):
    with pytest.raises(InputError, match="--transpose"):
        read(text)
    samples = read(text, transpose=True)
    np.testing.assert_array_equal(samples.X, VALUES)
    assert list(samples.y) in (list("xy" * 3), list("01" * 3))
    new = read(GENES.iloc[3::-1, :1].to_csv(), trained=samples.schema)
    np.testing.assert_array_equal(new.X, VALUES[:1])
    tidy = read(TIDY.to_csv(index=False), trained=samples.schema, transpose=False)
    np.testing.assert_array_equal(tidy.X, VALUES)


def test_a_gene_table_takes_its_labels_from_a_file_and_never_from_its_last_gene(read, tmp_path):
    text = "snp,S1,S2,S3,S4\n7157,0,1,2,0\n672,1,1,0,2\n672,0,1,0,1\n"
    with pytest.raises(InputError, match="Give --target or --labels"):
        read(text, transpose=True)
    (labels := tmp_path / "y.csv").write_text("sample,status\nS4,b\nS2,a\nS1,a\nS3,b\nS9,c\n")
    samples = read(text.replace("snp", ""), transpose=True, labels=labels)
    assert (list(samples.X), list(samples.y)) == (["7157", "672", "672 (2)"], list("aabb"))
    with pytest.raises(InputError, match="--transpose"):
        read("snp,S1,S2,S3,S4\nrs1,0,1,2,0\nrs2,1,1,0,1\nrs3,0,1,0,1\nrs4,2,1,0,0\n")
    with pytest.raises(InputError, match="--transpose"):
        read("snp,Ann,Bo,Cy,Di\nclass,a,a,b,b\nrs1,AA,AG,GG,AA\nrs2,CT,CC,CT,CC\n")


def test_one_new_sample_in_a_column_may_lack_a_value(read):
    trained = read(GENES.to_csv(), transpose=True).schema
    new = read("gene,S9\nrna:a,1\nmeth:a,\nrna:b,3\nage,4\n", trained=trained)
    np.testing.assert_array_equal(new.X, [[1, np.nan, 3, 4]])
    assert new.ids == ["S9"]


LONG = "trial,t,arm,leg,who,label\n"
STEPS = ["a,1,1,5,p,x\n", "a,2,,6,p,\n", "a,10,10,7,p,x\n", "b,1,4,8,q,y\n", "b,2,3,9,q,y\n"]


@settings(max_examples=15)
@given(st.permutations(STEPS))
def test_long_format_in_any_order_of_rows(read, steps):
    samples = read(LONG + "".join(steps), series="trial", time="t", groups="who")
    assert (samples.schema.kind, samples.schema.names) == ("series", ("arm", "leg"))
    assert dict(zip(samples.ids, zip(samples.y, samples.groups, strict=True), strict=True)) == {
        "a": ("x", "p"),
        "b": ("y", "q"),
    }
    for each in (samples, read(LONG + "".join(steps), trained=samples.schema)):
        series = {name: x.tolist() for name, x in zip(each.ids, each.X, strict=True)}
        assert series == {"a": [[1, 2, 10], [5, 6, 7]], "b": [[4, 3], [8, 9]]}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,2,0,0,q,y", "Line 7 repeats a time of series 'b'"),
        ("b,3,0,0,q,x", "Line 7: series 'b' has several labels"),
        (",3,0,0,q,y", "Line 7.*names no series"),
        ("b,,0,0,q,y", "Line 7.*is no time"),
        ("c,1,0,0,q,", "Series 'c' has no label"),
    ],
)
def test_a_fault_in_long_format_is_named(read, row, message):
    with pytest.raises(InputError, match=message):
        read(LONG + "".join(STEPS) + row, series="trial", time="t")


def test_steps_taken_as_samples_stay_with_their_series(read):
    rows = (f"r{n},{t},{RNG.normal()},{n % 2}\n" for n in range(6) for t in range(4))
    text = "trial,t,v,y\n" + "".join(rows)
    samples = read(text)
    assert (list(samples.X), list(samples.groups)) == (
        ["t", "v"],
        [f"r{n // 4}" for n in range(24)],
    )
    kept = read(text, keep="trial")
    assert (list(kept.X), kept.groups) == (["trial", "t", "v"], None)


def test_a_row_for_each_measurement_is_refused_with_advice_that_works(read):
    long = TIDY.assign(sample=list("abcdef")).melt(["sample", "label"], var_name="feature")
    for options in ({}, {"series": "sample", "time": "feature"}):
        with pytest.raises(InputError, match="Pivot it"):
            read(long.to_csv(index=False), **options)
    wide = long.pivot(index=["sample", "label"], columns="feature", values="value")
    np.testing.assert_array_equal(read_samples(wide).X[TIDY.columns[:4]], VALUES)


def test_a_feature_that_decides_the_class_is_no_series(read):
    rows = (f"{n},{20 + n % 10},{RNG.normal()},{n % 10 > 4}\n" for n in range(40))
    assert list(read("id,age,v,old\n" + "".join(rows)).X) == ["age", "v"]


@pytest.mark.parametrize("labels", ["x\ny\n", "trial,label\nb,y\na,x\n"])
def test_a_file_of_labels_has_one_for_each_series(read, tmp_path, labels):
    (path := tmp_path / "y.csv").write_text(labels)
    samples = read("trial,v\na,1\na,2\nb,5\nb,3\n", series="trial", labels=path)
    assert (samples.ids, list(samples.y)) == (["a", "b"], ["x", "y"])


def test_labels_from_a_sheet_of_samples(read, tmp_path):
    text, path = GENES.iloc[:4].to_csv(), tmp_path / "sheet.csv"
    rows = "".join(f'S{n},"{"yx"[n % 2]}, early",{n}\n' for n in range(6, 0, -1))
    for header in ("sample,stage,batch\n", "stage,batch\n"):
        path.write_text(header + rows)
        samples = read(text, transpose=True, labels=path, target="stage")
        assert list(samples.y) == ["x, early", "y, early"] * 3
    with pytest.raises(InputError, match="--target: 'stage', 'batch'"):
        read(text, transpose=True, labels=path)
    path.write_text("".join(f"T{n},{n % 2}\n" for n in range(6)))
    with pytest.raises(InputError, match=r"name 'T0'.*not this file's samples, 'S1'"):
        read(text, transpose=True, labels=path)


@pytest.mark.parametrize(("separator", "style"), [("\t", "g"), (",", "g"), ("  ", ".7e")])
def test_the_ucr_layout(read, separator, style):
    rows = np.column_stack([[1, -1] * 3, VALUES])
    rows[1:, -1] = np.nan
    text = "\n".join(separator.join(format(value, style) for value in row) for row in rows)
    with pytest.raises(InputError, match=r"--ucr.*--target 'column 1'"):
        read(text)
    samples = read(text, ucr=True)
    for each in (samples, read(text, trained=samples.schema)):
        assert [x.tolist() for x in each.X] == [[[*VALUES[0]]], *([[*v[:3]]] for v in VALUES[1:])]
        assert list(each.y) == ["1", "-1"] * 3


def test_rows_of_series_may_be_ragged_and_have_words_as_labels(read):
    text = "up,1.5,2.5\ndown,3.5,2.5,1.5,0.5,0.1\nup,1.5,2.5,3.5,4.5,5.5\ndown,2.5,1.5,,,\n"
    samples = read(text, ucr=True)
    assert [x.shape[1] for x in samples.X] == [2, 5, 5, 2]
    assert list(samples.y) == ["up", "down"] * 2
    with pytest.raises(InputError, match="--ucr"):
        read(TIDY.iloc[:, ::-1].to_csv(header=False, index=False))


def test_rows_of_series_lose_no_step_to_absent_labels_and_gain_none_from_row_numbers(
    read, tmp_path
):
    steps = pd.DataFrame(np.tile(VALUES, (2, 1))).add_prefix("t")
    labelled = steps.assign(label=[1, 2] * 6)
    samples = read(labelled.to_csv(), ucr=True)
    (labels := tmp_path / "y.txt").write_text("1\n2\n" * 6)
    bare = steps.to_csv(header=False, index=False)
    apart = read(bare, ucr=True, labels=labels)
    assert list(samples.y) == list(apart.y) == list("12" * 6)
    first = read(labelled.iloc[:, ::-1].to_csv(header=False, index=False), ucr=True)
    new = [read(steps.to_csv(index=False), trained=samples.schema)]
    new += [read(bare, trained=each.schema) for each in (apart, first)]
    for each in (samples, apart, *new):
        np.testing.assert_array_equal(np.vstack(each.X), steps)
    assert [each.y for each in new] == [None] * 3


def test_a_series_that_breaks_its_headers_promise_is_named(read):
    header = "@equalLength true\n@seriesLength 3\n@classLabel true a b\n@data\n"
    for rows in ("1,2,3:1,2,3:a\n1,2,3:1,2:b\n", "1,2,3:a\n1,2,3,4:b\n"):
        with pytest.raises(InputError, match=r"Line 6 has a channel of [24] values"):
            read(header + rows)
        assert len(read(header.replace("true", "false", 1) + rows).X) == 2


ARFF = """% made by hand
@RELATION toy
@attribute 'leaf size' integer
@ATTRIBUTE\tgrade\t{1, 2, 3}
@attribute seen date "yyyy-MM-dd"
@attribute kind {'a b', é}
@data
1.5, 2, 1970-01-02, 'a b'
% a remark
?,3,1970-01-03,é
{2 1970-01-05, 3 é}
"""


def test_arff(read):
    samples = read(ARFF)
    np.testing.assert_equal(
        samples.X.to_dict("list"),
        {"leaf size": [1.5, np.nan, 0], "grade": ["2", "3", "1"], "seen": [1, 2, 4]},
    )
    assert list(samples.y) == ["a b", "é", "é"]
    assert read(ARFF.replace("toy", "a toy: -C 1")).schema == samples.schema
    for strict, lenient in (
        ("?,3,1970-01-03,é", "?,3,1970-01-03,é % why, it's late"),
        ("?,3,1970-01-03,é", "? 3\t1970-01-03 é"),
        ("?,3,1970-01-03,é", "?,3,1970-01-03,é,"),
        ("?,3,1970-01-03,é", "?,3,1970-01-03,é,{5}"),
        ("kind {", "kind{"),
        ("1970-01-0", "70/01/0"),
    ):
        text = ARFF.replace(strict, lenient)
        text = text.replace("yyyy-MM-dd", "yy/MM/dd") if "/" in lenient else text
        pd.testing.assert_frame_equal(read(text).X, samples.X)
    for broken in ("?,3,1970-01-03,5%", "?,3,é", "x,3,1970-01-03,é"):
        with pytest.raises(InputError, match="Line 10 does not fit"):
            read(ARFF.replace("?,3,1970-01-03,é", broken))


def test_parquet_reads_as_the_same_table_in_csv(read):
    frame = TIDY.assign(
        when=pd.date_range("2024-01-01", periods=6),
        n=pd.array([1, None, 3, 1, 1, 2], dtype="Int64"),
        site=["u", None, "v"] * 2,
        flag=[True, False] * 3,
    ).set_axis(pd.Index(list("abcdef"), name="id"))
    samples, twin = (
        read(frame.to_parquet()),
        read(frame.to_csv().replace("True", "TRUE").replace("False", "FALSE")),
    )
    pd.testing.assert_frame_equal(samples.X, twin.X)
    assert samples.schema.identifier == "id"
    coded = read(TIDY.assign(site=pd.Categorical(list("123123"))).to_parquet())
    assert coded.schema.types[-1] == "text"
    with pytest.raises(InputError, match="damaged"):
        read(frame.to_parquet()[:-20])


def test_a_dataframe_and_stata_read_as_the_same_table(read):
    frame = TIDY.rename(columns=lambda name: name.replace(":", "_"))
    sources = [read_samples(frame), read_samples(frame, Request(target="label"))]
    for version in (114, 118):
        frame.to_stata(stream := io.BytesIO(), write_index=False, version=version)
        sources.append(read(stream.getvalue()))
    sources.append(read(frame.assign(id=list("abcdef")).set_index("id", drop=False).to_parquet()))
    sources.append(read_samples(frame.iloc[:, ::-1], Request(trained=sources[-1].schema)))
    for samples in sources:
        np.testing.assert_array_equal(samples.X, VALUES)
        assert list(samples.y) == list("xy" * 3)
    with pytest.raises(InputError, match="a path, a list of paths or a DataFrame"):
        read_samples(VALUES)


def test_statas_value_labels_are_categories_only_if_all_values_have_one(read):
    def saved(frame):
        labels = {"age": {99: "Refused"}, "dose": {1: "low", 2: "low", 3: "high"}}
        frame.to_stata(stream := io.BytesIO(), write_index=False, value_labels=labels)
        return stream.getvalue()

    frame = pd.DataFrame({"age": [31, 99, 45, 52], "dose": [1, 2, 3, 3], "label": list("xyxy")})
    samples = read(saved(frame), missing=["99"])
    np.testing.assert_array_equal(samples.X["age"], [31, np.nan, 45, 52])
    assert list(samples.X["dose"]) == ["low", "low", "high", "high"]
    assert "'99 (Refused)' is a number" in samples.notes[0]
    new = read(saved(frame.assign(age=99, dose=[1, 4, 3, 3])), trained=samples.schema)
    assert new.X["age"].isna().all() and list(new.X["dose"][:2]) == ["low", "4"]


def test_lists_in_cells_are_named_as_the_cause(read):
    content = TIDY.assign(tags=[[1, 2]] * 6).to_parquet()
    with pytest.raises(InputError, match=r"'tags' holds lists.*--ignore"):
        read(content)
    np.testing.assert_array_equal(read(content, ignore="tags").X, VALUES)


def test_parquet_with_two_levels_of_names_and_labels_as_bytes(read):
    frame = pd.concat({"rna": TIDY[["age"]], "meth": TIDY[["rna:a"]]}, axis=1)
    frame["label", ""] = [b"x", b"y"] * 3
    samples = read(frame.to_parquet(), views=":")
    assert (samples.schema.names, list(samples.y)) == (("rna", "meth"), list("xy" * 3))


def test_merged_cells_hold_their_value_in_every_row(read):
    sheet = (book := openpyxl.Workbook()).active
    for row in (["Survey"], ["label", "u", "v"], ["a", 1, 2], [None, 3], ["b", 5, 6], [None, 7, 8]):
        sheet.append(row)
    for cells in ("A1:C1", "A3:A4", "A5:A6", "B4:C4"):
        sheet.merge_cells(cells)
    sheet["XFD3"].number_format = "0.0"
    book.save(stream := io.BytesIO())
    samples = read(stream.getvalue())
    assert list(samples.y) == list("aabb")
    assert samples.X.to_dict("list") == {"u": [1, 3, 5, 7], "v": [2, 3, 6, 8]}


@pytest.mark.parametrize(
    "make",
    [
        lambda: "a,y\n" + "1,a\n2,b\n" * 20_000,
        lambda: "1 1:1\n2 1:2\n" * 20_000,
        lambda: pd.DataFrame({"a": [1, 2] * 20_000, "y": 0}).to_parquet(),
        lambda: (
            "@relation r\n"
            + "".join(f"@attribute a{n} real\n" for n in range(100))
            + "@data\n"
            + "{1 1}\n" * 2000
        ),
    ],
    ids=["csv", "libsvm", "parquet", "sparse arff"],
)
def test_a_small_file_of_too_many_cells_is_refused_with_the_rows_that_fit(read, make):
    with pytest.raises(InputError, match=r"smaller file, of at most [\d,]+ rows"):
        read(make(), max_memory=0.01)
