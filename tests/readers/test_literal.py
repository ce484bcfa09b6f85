import json

import numpy as np

from reproduce.cli import main

TABLE = "size,home,class\n1.5,NA,NA\nNA,EU,EU\n2.5,?,NA\n3.5,NA,?\n4.5,EU,EU\n"


def test_a_class_named_na_is_dropped_with_a_note_that_names_the_option(read):
    samples = read(TABLE + "5.5,EU,AS\n")
    assert samples.y.tolist() == ["EU", "EU", "AS"]
    assert any("'NA'" in note and "--literal" in note for note in samples.notes)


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
