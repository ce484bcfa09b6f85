"""Redirected on Windows, the output is in a code page that lacks λ."""

import io
import sys
from contextlib import suppress

import pytest

from reproduce.cli import COMMANDS, main


@pytest.fixture
def redirected(monkeypatch):
    """Runs a command with its output in cp1252, and returns the bytes."""

    def run(*arguments):
        monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
        with suppress(SystemExit):
            assert main(arguments) == 0
        stream.flush()
        return stream.buffer.getvalue()

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_prints_its_help(redirected, command):
    assert redirected(command, "--help").startswith(f"usage: reproduce {command}".encode())


def test_only_what_the_code_page_lacks_is_escaped(redirected, monkeypatch, tmp_path):
    monkeypatch.setenv("REPRODUCE_DATA", str(tmp_path / "éλ"))
    assert b"\xe9\\u03bb" in redirected("data", "list")


def test_the_results_name_their_settings(redirected):
    assert b"\\u03bb" in redirected("results")
