"""How `gpu-check` stores what it measured. A bundled recording stands in for the GPU."""

import errno
import os

import pytest

from irlab.cli import gpu_check
from irlab.gpu import Recording, bundled_recordings


@pytest.fixture
def measured(monkeypatch):
    recording = bundled_recordings()[0]
    monkeypatch.setattr(gpu_check, "record", lambda _: recording)
    return recording


def test_a_full_disk_loses_no_figure_and_the_second_run_is_whole(
    irlab_cli, measured, monkeypatch, tmp_path
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    out = tmp_path / "out.json"
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        done = irlab_cli("gpu-check", "--out", out)
    assert done.returncode == 1 and "out.json: No space left" in done.stderr
    assert measured.device.name in done.stdout and not list(tmp_path.iterdir())

    assert irlab_cli("gpu-check", "--out", out).returncode == 0
    assert Recording.load(out) == measured
