import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.commands import Commands

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# No test asks a public container registry for anything.
os.environ["CUDAMATRIX_BOOTSTRAP_BASE"] = "1"


def pytest_addoption(parser):
    parser.addoption(
        "--slow", action="store_true", help="also run the tests that take minutes, some with images of several GB"
    )
    parser.addoption("--record", metavar="FOLDER", help="keep the gpu tests' images, and what they saw")


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("--slow"):
            item.add_marker(pytest.mark.skip(reason="it is slow; run with --slow"))
        if item.get_closest_marker("gpu") and not Path("/dev/nvidiactl").exists():
            item.add_marker(pytest.mark.skip(reason="this host has no NVIDIA GPU"))


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs our commands in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Commands(tmp_path, capfd)
