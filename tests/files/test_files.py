import os
import subprocess
import sys
from pathlib import Path

import pytest

from driftgate import sizes
from driftgate.config.names import check_server_name
from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file, write_atomically


def test_unreadable_files_name_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_BYTES", 4)
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "big").write_text("12345")
    cases = {"absent": "no such file", ".": "folder", "fifo": "not a regular", "big": "limit", "a\0": "not valid"}
    for name, words in (cases | {os.devnull: "not a regular"}).items():
        with pytest.raises(EvolutionError, match=words):
            read_file(tmp_path / name)


def test_an_inherited_pipe_is_read():
    reader, writer = os.pipe()
    os.write(writer, b"[]")
    os.close(writer)
    assert read_file(Path(f"/dev/fd/{reader}")) == b"[]"
    os.close(reader)


def test_writing_makes_folders_and_an_ordinary_file(tmp_path):
    path = tmp_path / "a" / "b.json"
    write_atomically(path, b"old")
    write_atomically(path, b"new")
    (tmp_path / "ordinary").touch()
    assert (path.read_bytes(), os.listdir(path.parent)) == (b"new", ["b.json"])
    assert path.stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "b.json"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(EvolutionError, match="no space left"):
        write_atomically(path, b"new")
    with pytest.raises(EvolutionError, match="in the place of its folder"):
        write_atomically(path / "c.json", b"new")
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"old", ["b.json"])


@pytest.mark.parametrize(
    "name", ["", "..", "../a", "a/b", "a\\b", "C:a", "NUL", "com1.x", "a.", "a\n", "\ud800", "a" * 101], ids=ascii
)
def test_unsafe_server_names_are_refused(name):
    with pytest.raises(EvolutionError, match="cannot be used as a file name"):
        check_server_name(name, "config")


@pytest.mark.parametrize("name", ["default", "my-server_2.0", "My Server", "console", "größe"])
def test_ordinary_server_names_are_accepted(name):
    assert check_server_name(name, "config") is None


def test_reading_json_and_preparing_a_capture_import_nothing_heavy():
    program = (
        "import sys, driftgate.observe.run, driftgate.repository.readers as readers\n"
        "readers.read_contract(b'[]', 'f'); print(*{'yaml', 'mcp', 'anyio', 'asyncio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == []
