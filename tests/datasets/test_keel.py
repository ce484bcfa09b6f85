from reproduce.datasets.keel import read_keel


def test_text_becomes_indicators_and_the_last_field_the_label(tmp_path):
    (tmp_path / "a.dat").write_text("1.5, o, yes\n2,x,no\n")
    data = read_keel(tmp_path / "a.dat")
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5, 1, 0], [2, 0, 1]], ["yes", "no"])
    assert data.names == ("x0", "x1_o", "x1_x")
