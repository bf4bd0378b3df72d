"""Which of several runs counts."""

from datetime import UTC, datetime

import pytest

from cudamatrix.compat import Capability, Driver, Host
from cudamatrix.matrix import Runner
from cudamatrix.records import Evidence
from cudamatrix.release.standing import on_host, on_runner
from support.recordings import recording

PASS = recording("torch")["evidence"]
RUNNER = Runner.model_validate({"labels": "a", "gpu": "H100", "driver": "580"})


def run(day, status, gpu="H100", driver="580.65.06"):
    changes = {
        "time": datetime(2026, 1, day, tzinfo=UTC),
        "status": status,
        "grade": "verified" if status == "passed" else None,
        "gpu": gpu and {"name": gpu, "capability": "9.0", "driver": driver},
    }
    return Evidence.model_validate(PASS | changes)


@pytest.mark.parametrize(
    ("runs", "status"),
    [
        ([run(1, "failed"), run(2, "passed"), run(3, "blocked")], "passed"),
        ([run(1, "passed"), run(2, "failed")], "failed"),
        ([run(1, "passed"), run(1, "failed"), run(1, "passed")], "failed"),
        ([run(1, "passed"), run(2, "failed", gpu=None)], "failed"),
        ([run(1, "passed"), run(2, "failed", "H200"), run(2, "failed", driver="590.1")], "passed"),
    ],
)
def test_on_a_runner(runs, status):
    assert on_runner(runs, PASS["digest"], PASS["check_set"], RUNNER).status == status


@pytest.mark.parametrize(
    ("runs", "driver", "grade"),
    [
        ([run(1, "passed")], "595", "verified"),
        ([run(1, "passed")], "575", "unknown"),
        ([run(1, "failed"), run(2, "passed", "H200")], "580", "failed"),
        ([run(1, "failed"), run(2, "passed", driver="590.1")], "590", "verified"),
        ([run(1, "failed"), run(2, "passed", driver="590.1")], None, "failed"),
    ],
)
def test_on_anybodys_host(runs, driver, grade):
    assert on_host(None, runs, Host(gpu=Capability(9, 0), driver=driver and Driver.parse(driver))).grade == grade
