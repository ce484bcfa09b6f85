import os
from pathlib import Path

import pytest
from PIL import Image

from reproduce.apply.outputs import check_output
from reproduce.cli import main
from reproduce.core.errors import InputError


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("v.csv").write_text("x,left\n")
    Path("soft").symlink_to("v.csv")
    Path("here").symlink_to(".")
    os.link("v.csv", "hard")


@pytest.mark.parametrize("out", ["v.csv", "soft", "hard", "here/v.csv", "absent/../v.csv"])
def test_no_spelling_of_an_input_is_an_output(out, capsys):
    assert main(["fit", "a.csv", "--views", "v.csv", "--out", out]) == 1
    assert "would be overwritten" in capsys.readouterr().err


@pytest.mark.parametrize("other", ["new", "here/new", "NEW", "new/inside"])
def test_nor_is_one_of_another_output(other):
    with pytest.raises(InputError, match="another output"):
        check_output(Path("new"), None, Path(other))
    check_output(Path("newer"), Path(other), Path("v.csv"))


def test_a_folder_of_images_may_hold_an_output_but_loses_no_image():
    Path("photos").mkdir(), Path("elsewhere").mkdir()
    Path("photos/cats").symlink_to("../elsewhere")
    Image.new("L", (2, 2)).save("elsewhere/1.png")
    Path("photos/old.model").write_text("from an earlier run")
    check_output(Path("photos/old.model"), Path("photos"))
    with pytest.raises(InputError, match="is an input"):
        check_output(Path("elsewhere/1.png"), Path("photos"))
