import csv
import datetime
import gzip
import io
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reproduce.core.errors import InputError

CLEAN = """\
id,Länge,weight,site,visit,class
11,1.5,1234.5,Zürich,2024-01-13,a
12,2.25,900,Bern,2024-02-01,b
13,,2000.25,Zürich,2024-03-02,a
14,-4,1000,Bern,2024-04-25,b
15,5.5,950.5,Zürich,2024-05-05,a
"""
GERMAN = """\
id;Länge;weight;site;visit;class
11;1,5;1.234,5;Zürich;13.01.2024;a
12;2,25;900;Bern;01.02.2024;b
13;#NV;2.000,25;Zürich;02.03.2024;a
14;-4;1.000;Bern;25.04.2024;b
15;5,5;950,5;Zürich;05.05.2024;a
"""
HEAD, BODY = CLEAN.split("\n", 1)
DATES = [(1, 13), (2, 1), (3, 2), (4, 25), (5, 5)]


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("data")
    for row in (["Survey"], [], [None, *HEAD.split(",")]):
        sheet.append(row)
    for row in pd.read_csv(io.StringIO(CLEAN), parse_dates=["visit"]).itertuples(index=False):
        sheet.append([None, *(None if pd.isna(value) else value for value in row)])
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def zipped():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("data.csv", CLEAN)
        archive.writestr("__MACOSX/._data.csv", "x")
    return stream.getvalue()


TWINS = {
    "clean": CLEAN,
    "german windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " , "),
    "titles": "Survey of 2024\nExported,2024-06-01\n,,,,,\n" + CLEAN,
    "two-row header": ",size,,place,,\n" + CLEAN,
    "units": f"{HEAD}\n,cm,g,,,\n{BODY}",
    "no units": f"{HEAD}\n,-,-,,,\n{BODY}",
    "one unit": f"{HEAD}\n,cm,,,,\n{BODY}",
    "roles and types": f"{HEAD}\nd,c,c,d,t,d\n,,,,,class\n{BODY}",
    "comments": f'#a,b,c,d,e,f\n#1,1,1,1,1,1\n! 5" tall\n{HEAD}\n#types,c,c,d,t,d\n{BODY}# end\n',
    "header as a comment": f"# made by hand\n#{CLEAN}".replace("#id", "#Sample ID"),
    "ids like comments": CLEAN.replace("\n1", "\n#1"),
    "tabs and blanks": CLEAN.replace(",,", ",NA,").replace(",", "\t", 9).replace(",", "  "),
    "totals": CLEAN + "Total,5.25,6085.25,,,\nSource: our survey\n",
    "empty rows and columns": CLEAN.replace("\n", ",\n\n,,,,,,\n"),
    "separator line": "sep=;\n" + GERMAN,
    "thousands": CLEAN.replace("1234.5", '"1,234.5"').replace(",1000,", ',"1,000",'),
    "american dates": CLEAN.replace("2024-01-13", "1/13/2024").replace("2024-02-01", "2/1/24"),
    "unlabelled row": CLEAN + "16,1,1,Bern,2024-01-01,\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(),
    "xlsx": workbook(),
}


@pytest.mark.parametrize("twin", TWINS)
def test_an_ordinary_file_reads_as_its_clean_twin(read, twin):
    samples = read(TWINS[twin])
    assert list(samples.X) == ["Länge", "weight", "site", "visit"]
    np.testing.assert_equal(samples.X["Länge"].to_numpy(), [1.5, 2.25, np.nan, -4, 5.5])
    assert list(samples.X["weight"]) == [1234.5, 900, 2000.25, 1000, 950.5]
    assert list(samples.X["site"]) == ["Zürich", "Bern"] * 2 + ["Zürich"]
    days = [(datetime.date(2024, *date) - datetime.date(1970, 1, 1)).days for date in DATES]
    assert list(samples.X["visit"]) == days
    assert list(samples.y) == list("ababa")


def test_what_is_dropped_filled_or_guessed_is_reported(read):
    notes = " ".join(
        read(("Title\n" + GERMAN + "16;1;1;Bern;01.01.2024;\n").encode("cp1252")).notes
    )
    for part in ("windows-1252", "above the table", "'class' as the labels", "no label: line 8"):
        assert part in notes
    for part in ("'id', which identifies the rows", "decimal marks", "1 cell in 'Länge'"):
        assert part in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEAD, "no data follow"),
        (CLEAN.replace("2.25", "2,25"), "Line 3 has 7 cells"),
        (CLEAN[:-20], "Line 6 has 4 cells"),
        (CLEAN.replace("2.25", "2.2.5"), "Line 3, column 'Länge': '2.2.5' is not a number"),
        (CLEAN.replace("1.5", "l.5"), "Line 2, column 'Länge'"),
        (CLEAN.replace("2.25", "inf"), "Line 3.*infinite"),
        (CLEAN.replace("01,b", '01,"b'), "Line 3: a quotation mark"),
        (CLEAN.replace("weight", "site"), "Line 1: two columns are named 'site'"),
        (CLEAN.replace("2024-02-01", "02/01/2024"), "Line 3.*day or the month"),
        (CLEAN.replace("2024-02-01", "2024-02-31"), "Line 3.*not a date"),
        ("x\ty\n987\ta\n1,234\tb\n", "Line 3.*--decimal"),
        (CLEAN.encode("utf-16-be"), "--encoding utf-16le or utf-16be"),
        (CLEAN.encode("utf-16")[:-1], "is not .* text"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (workbook()[:500], "cut short"),
        (bytes(range(256)) * 4, "no format.*CSV.*DataFrame"),
        (b"$FL2@(#) SPSS DATA FILE" + bytes(40) + b"\x99\xff", "no format.*CSV.*DataFrame"),
        ('[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "no format.*CSV.*DataFrame"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_a_broken_or_ambiguous_file_names_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_decimal_settles_an_ambiguous_number(read):
    assert list(read("x\ty\n987\ta\n1,234\tb\n", decimal=",").X["x"]) == [987, 1.234]
    assert list(read("x\ty\n987\ta\n1,234\tb\n", decimal=".").X["x"]) == [987, 1234]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("", ["column 1", "column 2", "column 3"]),
        ("400,410,450,kind\n", ["400", "410", "450"]),
        ("0,1,2,3\n", ["0", "1", "2"]),
    ],
)
def test_a_header_may_be_absent_or_numeric(read, header, names):
    samples = read(header + "1.5,2,7,a\n3,4.5,1,b\n5,6,2,a\n7,8,0,b\n1,1,1,a\n")
    assert list(samples.X) == names
    assert len(samples.y) == 5


def test_times_of_day_are_not_libsvm_pairs(read):
    samples = read("time,x,class\n06:00,1,a\n12:00,2,b\n18:00,3,a\n")
    assert list(samples.X["time"]) == [0.25, 0.5, 0.75]


def test_row_numbers_are_no_feature(read):
    samples = read("n,x,y\n" + "".join(f"{i},{i * 7 % 5},{i // 10}\n" for i in range(20)))
    assert list(samples.X) == ["x"]
    shuffled = read(",x,y\n" + "".join(f"{i * 997 % 5000},{i % 5},{i // 10}\n" for i in range(20)))
    assert list(shuffled.X) == ["x"]


def test_labels_have_one_spelling(read):
    assert list(read("x,y\n1,1\n2,1.0\n3,+1\n4,-1\n").y) == ["1", "1", "1", "-1"]
    assert list(read("x,y\n1,3E2\n2,30E1\n3,2.0e+00\n").y) == ["3E2", "30E1", "2"]
    assert set(read("x,y\n1,cat\n2,cat\n3,cat\n4,Cat\n5,AA\n6,aa\n").y) == {"cat", "AA", "aa"}


def test_the_last_column_is_no_target_if_it_is_evidently_a_feature(read):
    rng = np.random.default_rng(0)
    markers = pd.DataFrame(rng.integers(3, size=(30, 4)), columns=["rs1", "rs2", "rs3", "rs4"])
    sick = rng.integers(2, size=30)

    def target(name, **last):
        frame = pd.concat([pd.Series(sick, name=name), markers], axis=1).assign(**last)
        return read(frame.to_csv(index=False)).schema.target

    assert target("PHENOTYPE") == "PHENOTYPE"
    assert target("condition", weight=rng.normal(size=30)) == "condition"
    assert target("condition", died=sick[::-1]) == "died"
    for name, last in (("sick", {}), ("phenotype", {"sex": sick[::-1]})):
        with pytest.raises(InputError, match="--target"):
            target(name, **last)


def test_a_header_may_mark_the_target(read):
    rows = "".join(f"{'ab'[n % 2]}\t{'uv'[n % 3 > 0]}\t{'pq'[n % 5 > 1]}\n" for n in range(12))
    samples = read("fate\tsex\tdeck\nd\td\td\nclass\t\t\n" + rows)
    assert (list(samples.y), list(samples.X)) == (list("ab" * 6), ["sex", "deck"])


def test_a_cyrillic_windows_file(read):
    text = "длина;ширина;класс\n1,5;2;первый сорт\n2,5;3;второй сорт\n"
    assert list(read(text.encode("cp1251")).X) == ["длина", "ширина"]


def test_prediction_matches_columns_by_name_and_reads_as_in_training(read):
    trained = read(GERMAN).schema
    samples = read("Visit;extra;site;WEIGHT;Länge\n01/02/2024;9;Bern;1.000;\n", trained=trained)
    expected = read(CLEAN).X
    assert list(samples.X) == list(expected)
    assert samples.X["weight"][0] == 1000
    assert samples.X["visit"][0] == expected["visit"][1]
    assert samples.y is None
    with pytest.raises(InputError, match="lacks the column 'weight'"):
        read("visit,site,Länge\n2024-01-01,Bern,1\n", trained=trained)


@given(
    st.lists(st.floats(-1e12, 1e12), min_size=2, max_size=8, unique=True),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_written_numbers_come_back(read, values, delimiter, mark, end, encoding):
    values = [0.5, *values]
    rows = [[repr(value).replace(".", mark), 'say "é", ok'] for value in values]
    csv.writer(stream := io.StringIO(), delimiter=delimiter, lineterminator=end).writerows(
        [["x", "class"], *rows]
    )
    samples = read(stream.getvalue().encode(encoding))
    assert list(samples.X["x"]) == values
    assert set(samples.y) == {'say "é", ok'}


SAMPLES = [
    CLEAN,
    GERMAN,
    "#note\n#id,v,class\n#t,c,d\na,<1.5,x\nb,(2),y\nc,nd,x\n",
    ",a,b,c,class\na,1,0,0,x\nb,0,1,0,y\nc,0,0,1,x\n",
    "@relation r\n@attribute v real\n@attribute c {a,b}\n@data\n1,a\n{0 2,1 b}\n",
    "1 1:0.5 3:2\n-1 qid:2 2:1 # note\n1\n",
    "@timeStamps true\n@classLabel true a b\n@data\n(0,1),(1,?):(0,2):a\n(0,3):(2,4):b\n",
    "@classLabel true a b\n@data\n1,2,?:3,4,5:a\n1:2:b\n",
]


@settings(max_examples=400)
@given(
    st.sampled_from(SAMPLES),
    st.lists(
        st.tuples(
            st.floats(0, 1), st.integers(0, 30), st.text('\n\t ,;:."#@?()-e019²\0', max_size=3)
        ),
        min_size=1,
        max_size=3,
    ),
    st.booleans(),
)
def test_damaged_text_is_read_or_refused_but_never_crashes(read, text, edits, predicting):
    trained = read(text).schema if predicting else None
    for place, length, new in edits:
        start = int(place * len(text))
        text = text[:start] + new + text[start + length :]
    with suppress(InputError):
        samples = read(text, trained=trained)
        n = len(samples.X) if isinstance(samples.X, list) else samples.X.shape[0]
        assert n > 0
        assert samples.y is None or len(samples.y) == n
