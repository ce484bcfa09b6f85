"""A column that could be read in two ways is refused, or a note says which way was taken."""

import numpy as np
import pytest

from reproduce.core.errors import InputError


def table(cells, other=None, separator=","):
    other = other or [n * 7 % 5 for n in range(len(cells))]
    rows = [("v", "w", "label"), *zip(cells, other, "ab" * len(cells), strict=False)]
    return "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows)


@pytest.mark.parametrize("cells", [("13/03/45", "15/03/80"), ("13-Mar-45", "15 Mar 80 10:30")])
def test_the_century_of_a_short_year_is_named(read, cells):
    samples = read(table(cells))
    years = sorted(1970 + int(days // 365.25) for days in samples.X["v"])
    assert any(f"two digits as {years[0]} to {years[1]}" in note for note in samples.notes)
    assert "two digits" not in str(read(table(["13/03/1945", "1980-03-15"])).notes)


@pytest.mark.parametrize(
    "cells",
    [["2009-10", "2010-11", "2011-12", "2012-13"], ["40-47-84", "60-83-71"], ["45:10", "90:00"]],
)
def test_what_only_looks_like_a_date_is_text(read, cells):
    assert list(read(table(cells * 2)).X["v"]) == cells * 2


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_timestamp_first_is_no_libsvm_pair(read, separator):
    text = table(["1/13/2024 6:00 PM", "1/14/2024 6:00 AM"], None, separator).replace('"', "")
    assert list(read(text).X["v"]) == [19735.75, 19736.25]


@pytest.mark.parametrize(
    ("cells", "line"), [(["11%", "10", "12%"], 3), (["0.1", "0.2", "30 %"], 2), (["€5", "$6"], 3)]
)
def test_mixed_signs_are_refused_with_the_line(read, cells, line):
    with pytest.raises(InputError, match=f"Line {line}, column 'v'.*is not in"):
        read(table(cells))


def test_units_are_dropped_and_remembered(read):
    assert list(read(table(["0", "50%"])).X["v"]) == [0, 0.5]
    samples = read(table([f"{n}.5 kg" for n in range(7)] + ["8kg", "9", ""]))
    np.testing.assert_equal(samples.X["v"].to_numpy(), [*np.arange(7) + 0.5, 8, 9, np.nan])
    assert list(read(table(["3 kg"]), trained=samples.schema).X["v"]) == [3]
    with pytest.raises(InputError, match="'3 lb' is not a number"):
        read(table(["3 lb"]), trained=samples.schema)
    with pytest.raises(InputError, match="'12' is not in %"):
        read(table(["12"]), trained=read(table(["10%", "11%"])).schema)
    mixed = read(table([f"{n} {'kg' if n % 2 else 'g'}" for n in range(12)]))
    assert "mixed units" in mixed.notes[-1]


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_list_of_answers_decides_nothing_for_another_column(read, separator):
    text = table(["1,2", "3", "1,2", "3"], ["10,250", "11,000", "9,125", "8,500"], separator)
    with pytest.raises(InputError, match=r"column 'w'.*--decimal"):
        read(text)
    samples = read(text, decimal="point")
    assert samples.X.to_dict("list") == {"v": ["1,2", "3"] * 2, "w": [10250, 11000, 9125, 8500]}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["<0.7", "1.5", "<0.7", "<0.7", "2.5", "<0.7"], [0.35, 1.5, 0.35, 0.35, 2.5, 0.35]),
        (["< 0,5", "1,5", ">=100", "≤1"], [0.25, 1.5, 100, 0.5]),
        (["nd", "1.5", "N.D.", "<LOD", "", "2"], [0, 1.5, 0, 0, np.nan, 2]),
        (["nd", "-1.5", "2"], [np.nan, -1.5, 2]),
        (["(0.44)", "1.5", "($1,200.5)"], [-0.44, 1.5, -1200.5]),
        (["0.44-", "1.5", "2.5-"], [-0.44, 1.5, -2.5]),
        (["(0.44)", "1.5", "<0.2"], [0.44, 1.5, 0.1]),
        ([*(f"{n}.5 mg/L" for n in range(7)), "<0.4 mg/L"], [*np.arange(7) + 0.5, 0.2]),
        (["<1", "1", "2", ">2"] * 2, ["<1", "1", "2", ">2"] * 2),
        (["<30", "30-40", ">40"] * 2, ["<30", "30-40", ">40"] * 2),
    ],
)
def test_limits_and_brackets_are_read_as_what_they_mean(read, cells, expected):
    samples = read(table(cells))
    np.testing.assert_equal(list(samples.X["v"]), expected)
    if expected[0] == 0.44:
        assert list(read(table(cells[:1]), trained=samples.schema).X["v"]) == [0.44]


@pytest.mark.parametrize("codes", [("AA", "Aa", "aa"), ("AABB", "AaBb", "aabb"), ("mM", "MM", "x")])
def test_capitals_tell_codes_apart_however_rare(read, codes):
    cells = [codes[0]] * 20 + [codes[1]] * 3 + [codes[2]] * 2
    assert list(read(table(cells)).X["v"]) == cells


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [("mały duży", "cp1250"), ("größer kleiner", "cp1252"), ("良性の例 悪性の例①", "cp932")],
)
def test_an_encoding_is_guessed_and_named(read, labels, encoding):
    first, second = labels.split()
    samples = read(("wiek;label\n" + f"1;{first}\n2;{second}\n" * 3).encode(encoding))
    assert list(samples.y[:2]) == [first, second]
    assert "--encoding" in samples.notes[0]


@pytest.mark.parametrize("encoding", ["cp949", "utf-16-be", "UTF-16LE", "euc-kr"])
def test_the_option_overrules_the_guess(read, encoding):
    content = "몸,label\n1,a\n2,b\n".encode(encoding)
    assert list(read(content, encoding=encoding).X) == ["몸"]
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(InputError, match="--encoding"):
            read(content, encoding=wrong)


@pytest.mark.parametrize("encoding", ["cp949", "utf-16-be"])
def test_a_models_encoding_holds_for_a_new_file_unless_that_is_unicode(read, encoding):
    text = "a,몸,label\n3,1,a\n4,2,b\n"
    trained = read(text.encode(encoding), encoding=encoding).schema
    for saved_as in (encoding, "utf-8", "utf-8-sig", "utf-16"):
        assert list(read(text.encode(saved_as), trained=trained).X["몸"]) == [1, 2]
    assert list(read(text.encode("johab"), trained=trained, encoding="johab").X["몸"]) == [1, 2]
