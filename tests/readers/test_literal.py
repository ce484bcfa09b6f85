import json

import numpy as np
import pytest

from reproduce.cli import main
from reproduce.core.errors import InputError

TABLE = "size,home,class\n1.5,NA,NA\nNA,EU,EU\n2.5,?,NA\n3.5,NA,?\n4.5,EU,EU\n"


@pytest.mark.parametrize("labels", [["EU", "AS"] * 20 + ["NA"] * 2, ["walk", "run", "null"] * 9])
def test_what_may_be_a_class_or_none_is_refused_until_an_option_decides(read, labels):
    text = "v,class\n" + "".join(f"{n * 7 % 5},{label}\n" for n, label in enumerate(labels))
    word = labels[-1]
    with pytest.raises(InputError, match=f"--literal {word} .* --missing {word} "):
        read(text)
    assert list(read(text, literal=word).y) == labels
    assert list(read(text, missing=word).y) == [label for label in labels if label != word]


def test_a_few_absent_labels_are_dropped(read):
    assert len(read("v,class\n" + "1,case\n2,control\n3,case\n" * 5 + "4,NA\n" * 2).y) == 15


def test_a_code_for_no_value_is_remembered(read):
    trained = read("v,class\n1,a\n-999,b\n3,b\n", missing="-999").schema
    np.testing.assert_equal(list(read("v\n-999.0\n2\n", trained=trained).X["v"]), [np.nan, 2])


def test_a_literal_is_a_class_or_category_but_still_no_number(read):
    samples = read(TABLE, literal=["NA"])
    for each in (samples, read(TABLE.replace("3.5,NA,?\n", ""), trained=samples.schema)):
        assert each.y.tolist() == ["NA", "EU", "NA", "EU"]
        assert each.X["home"].tolist() == ["NA", "EU", "", "EU"]
        assert np.isnan(each.X["size"][1])


def test_a_class_that_a_ts_header_declares_needs_no_option(read):
    assert read("@classLabel true NA EU\n@data\n1,2:NA\n3,4:EU\n").y.tolist() == ["NA", "EU"]


def test_the_commands_keep_it_through_a_saved_model(tmp_path, capsys):
    path, model = tmp_path / "regions.csv", str(tmp_path / "model")
    rows = (f"{5 * (i % 2) + i / 50},{('NA', 'EU')[i % 2]}\n" for i in range(20))
    path.write_text("x,class\n" + "".join(rows))
    assert main(["select", str(path), "--literal", "NA", "--json"]) == 0
    assert sorted(json.loads(capsys.readouterr().out)["classes"]) == ["EU", "NA"]
    assert main(["fit", str(path), "--literal", "NA", "--out", model]) == 0
    capsys.readouterr()
    assert main(["predict", model, str(path)]) == 0
    printed = capsys.readouterr()
    assert sum("NA" in line for line in printed.out.splitlines()[1:]) == 10
    assert "as missing" not in printed.err
