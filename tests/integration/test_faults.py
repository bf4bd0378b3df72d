"""A full disk, and a kill in the middle of rendering. Other faults stand beside the commands that they hit."""

import contextlib
import os
import shutil
import signal
import subprocess

import pytest

from support.commands import ROOT, finish, start, wait_until

ROW = "cuda: 12.4, torch: 2.6.0"


@pytest.fixture
def small_disk(cli):
    folder = cli.folder / "disk"
    folder.mkdir()
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", folder]).returncode:
        pytest.skip("a small disk takes the right to mount one")
    yield folder
    subprocess.run(["umount", folder], check=True)


def test_a_full_disk_loses_nothing(cli, small_disk):
    def files():
        return {path: path.read_bytes() for path in small_disk.rglob("*") if path.is_file()}

    shutil.copy(ROOT / "matrix.lock", small_disk)
    matrix = cli.write(f"images: [{{{ROW}}}]", "disk/matrix.yaml")
    cli("render", "--matrix", matrix)
    for change in ("env: {A: b}", "name: other"):  # the first rewrites a Dockerfile, the second the lock
        matrix.write_text(f"images: [{{{ROW}, {change}}}]")
        with contextlib.suppress(OSError):
            (small_disk / "filler").write_bytes(bytes(4 << 20))
        before = files()
        assert "No space left on device; `cudamatrix disk`" in cli("render", "--matrix", matrix, code=3).err
        assert files() == before
        (small_disk / "filler").unlink()
        cli("render", "--matrix", matrix)


@pytest.mark.slow
@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_killed_render_leaves_whole_files_and_carries_on(cli, how, status):
    shutil.copy(ROOT / "matrix.lock", cli.folder)
    cli.write(f"images: [{', '.join(f'{{{ROW}, name: n{number}}}' for number in range(400))}]")
    process = start("render")
    wait_until((cli.folder / "images/n1-cuda12.4-cudnn9.1-torch2.6.0-py3.12-runtime").exists, "the first files")
    process.send_signal(how)
    finish(process).expect(status)
    assert all(path.read_text().endswith('CMD ["python"]\n') for path in cli.folder.glob("images/*/Dockerfile"))
    cli("render")
    cli("render", "--check")
