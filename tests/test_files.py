import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lostcities_env.files import write_atomically
from lostcities_env.text import shell


def test_a_write_goes_through_a_link_and_keeps_the_files_permissions(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to("target")
    write_atomically(link, b"new")
    assert (link.is_symlink(), target.read_bytes()) == (True, b"new")
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        write_atomically(pipe, b"new")
        assert (received.result(), pipe.is_fifo()) == (b"new", True)


def test_writers_of_one_file_never_mix(tmp_path):
    contents = [bytes([n]) * 100_000 for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda data: write_atomically(tmp_path / "file", data), contents))
    assert [path.read_bytes() in contents for path in tmp_path.iterdir()] == [True]


def test_on_windows_a_write_waits_for_a_reader_to_close_the_file(tmp_path, monkeypatch):
    def replace(source, target, real=Path.replace):
        if refusals:
            raise refusals.pop()
        return real(source, target)

    refusals = [PermissionError(13, "Access is denied")] * 2
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("sys.platform", "win32")
    write_atomically(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        ("linux", "lostcities replay ./-a 'my runs\\b' 'c&d' --review"),
        ("win32", 'lostcities replay ./-a "my runs\\b" "c&d" --review'),
    ],
)
def test_a_printed_command_is_quoted_for_the_platform(monkeypatch, platform, expected):
    monkeypatch.setattr("sys.platform", platform)
    assert shell.command("replay", Path("-a"), "my runs\\b", "c&d", "--review") == expected
