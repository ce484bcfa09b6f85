import bz2
import hashlib
import io
import socket
import tarfile
import zipfile

import pytest

from reproduce.cli import main
from reproduce.core.files import data_folder
from reproduce.datasets import CATALOGUE, fetch, locate
from reproduce.datasets.entry import Copy, Entry, File

CONTENT = b"1 1:0.5\n" * 1000
MD5 = "md5:" + hashlib.md5(CONTENT).hexdigest()


@pytest.fixture
def serve(server):
    """Offers one set, "toy", whose server gives the replies in turn and then repeats the last."""

    def offer(*replies, names=("toy.txt",), checksum=None, sites=(server.url,)):
        server.answer = lambda path: replies[min(len(server.requests), len(replies)) - 1]
        files = tuple(
            File(f"sets/{n}", f"{sites[0]}/{n}", checksum, tuple(f"{s}/{n}" for s in sites[1:]))
            for n in names
        )
        CATALOGUE["toy"] = Entry("toy", "Toy", "", (Copy("official", files, None),))

    return offer


def files_left():
    return [path.name for path in data_folder().rglob("*") if path.is_file()]


def tar_of(name, link=""):
    item, stream = tarfile.TarInfo(name), io.BytesIO()
    item.type, item.linkname = tarfile.SYMTYPE if link else tarfile.REGTYPE, link
    with tarfile.open(fileobj=stream, mode="w:gz") as tar:
        tar.addfile(item, io.BytesIO())
    return stream.getvalue()


def zip_of(name):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(name, "x")
    return stream.getvalue()


def test_a_set_is_fetched_once_and_then_found(serve, server, capsys):
    serve(CONTENT, checksum=MD5)
    assert [main(["data", "fetch", "TOY"]) for _ in range(2)] == [0, 0]
    assert locate("toy").paths[0].read_bytes() == CONTENT and len(server.requests) == 1
    out, err = capsys.readouterr()
    assert "matches the published checksum" in out and "100%" in err


def test_passing_failures_are_retried(serve, server):
    serve(503, (CONTENT[:99], len(CONTENT)), CONTENT)
    assert fetch.fetch("toy")[0].read_bytes() == CONTENT and len(server.requests) == 3


@pytest.mark.parametrize(
    ("name", "content", "checksum"),
    [
        ("a.tar.gz", tar_of("./a/b..c"), None),
        ("a.zip", zip_of("a/b"), None),
        ("a.bz2", bz2.compress(CONTENT), f"decompressed-{MD5}"),
    ],
    ids=["tar", "zip", "bz2"],
)
def test_sound_archives_are_kept_packed(serve, name, content, checksum):
    serve(content, names=[name], checksum=checksum)
    assert fetch.fetch("toy")[0].read_bytes() == content and files_left() == [name]


FAILURES = {
    "cut": ("a", (CONTENT[:99], len(CONTENT)), None, "cut short"),
    "cut at the source": ("a.bz2", bz2.compress(CONTENT)[:-5], None, "damaged"),
    "checksum": ("a", CONTENT + b"\n", MD5, "is published"),
    "inner checksum": ("a.bz2", bz2.compress(b"x"), f"decompressed-{MD5}", "is published"),
    "404": ("a", 404, None, "answered 404"),
    "page": ("a", b"<!DOCTYPE html><p>Moved", None, "web page"),
    "plain": ("a.bz2", b"Not found", None, "not compressed"),
    "empty": ("a", b"", None, "empty"),
    "parent": ("a.tar.gz", tar_of("a/../../b"), None, "leaves the archive's folder"),
    "absolute": ("a.tgz", tar_of("/b"), None, "leaves the archive's folder"),
    "link": ("a.tgz", tar_of("a", link="../b"), None, "leaves the archive's folder"),
    "zip": ("a.zip", zip_of("..\\b"), None, "leaves the archive's folder"),
}


@pytest.mark.parametrize("case", FAILURES)
def test_a_failure_is_explained_and_leaves_nothing(serve, server, capsys, case):
    name, reply, checksum, message = FAILURES[case]
    serve(reply, names=[name], checksum=checksum)
    assert main(["data", "fetch", "toy"]) == 1
    assert message in capsys.readouterr().err and not files_left()
    assert len(server.requests) == (1 if case == "404" else 3)


def test_the_addresses_are_tried_in_turn_until_one_gives_the_right_file(serve, server):
    serve(checksum=MD5, sites=[f"{server.url}/{site}" for site in "abcd"])
    replies = {"/a/toy.txt": 403, "/b/toy.txt": b"other", "/c/toy.txt": "/moved", "/moved": CONTENT}
    server.answer = replies.get
    assert fetch.fetch("toy")[0].read_bytes() == CONTENT and files_left() == ["toy.txt"]
    assert [path[1] for path in server.requests] == list("abbbcm")


def test_if_every_address_fails_each_reason_is_given(serve, server, capsys):
    serve(404, b"", sites=[f"{server.url}/a", f"{server.url}/b"])
    assert main(["data", "fetch", "toy"]) == 1
    err = capsys.readouterr().err
    assert "/a/toy.txt: the server answered 404" in err and "/b/toy.txt: it is empty" in err


def test_a_fetched_file_can_be_shared_like_any_new_file(serve, tmp_path):
    serve(CONTENT)
    (tmp_path / "new").touch()
    assert fetch.fetch("toy")[0].stat().st_mode == (tmp_path / "new").stat().st_mode


def test_without_a_network_it_says_which_file_to_put_where(serve, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        serve(names=["a", "b"], sites=[f"http://127.0.0.1:{port}"])
        assert main(["data", "fetch", "toy"]) == 1
    err = capsys.readouterr().err
    for name in "ab":
        assert f"http://127.0.0.1:{port}/{name}\n    as {data_folder() / 'sets' / name}" in err


def test_a_wrong_file_of_the_user_s_is_reported_and_kept(serve, server, capsys):
    serve(CONTENT, checksum=MD5)
    (path := data_folder() / "sets" / "toy.txt").parent.mkdir(parents=True)
    path.write_text("mine")
    assert main(["data", "fetch", "toy"]) == 1
    assert f"{path} is not the official file" in capsys.readouterr().err
    assert path.read_text() == "mine" and len(server.requests) == 0


def test_an_unknown_name_is_refused_before_any_download(serve, server, capsys):
    serve(CONTENT)
    assert main(["data", "fetch", "toy", "nope"]) == 1
    assert "Unknown data set 'nope'" in capsys.readouterr().err and len(server.requests) == 0


def test_the_list_has_every_set_of_both_papers_and_marks_stand_ins(capsys):
    (data_folder() / "libsvm").mkdir(parents=True)
    for name in ("real-sim_3000.xz", "Sensorless.scale", "phishing"):
        (data_folder() / "libsvm" / name).write_bytes(b"?" if name == "phishing" else CONTENT)
    assert main(["data", "list"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()[3:]]
    rows = {line[0]: line[1:5] for line in lines}
    assert rows["real-sim"] == ["present", "stand-in", "(subset)", "no"]
    assert rows["sensorless"] == ["present", "official", "no"]
    assert rows["phishing"][0] == "unusable"
    missing = (
        "flowers17 utkinect auslan pems-sf adult-8 news20 caltech101 rcv1 voc2007 w7a aloi covtype "
        "letter protein sensit shuttle SVHN"
    )
    for name in missing.split():
        assert rows[name][0] == "missing" and fetch.downloadable(name)
