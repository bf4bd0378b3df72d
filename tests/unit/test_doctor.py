"""The hosts that we lack are folders here, and NVML's answers are values."""

from pathlib import Path

import pytest

from cudamatrix.audit.contents import Contents
from cudamatrix.compat import Driver, find_gpu
from cudamatrix.diagnose.doctor import Examination
from cudamatrix.diagnose.host import Card, Containers, Nvml, System, Torch
from support.commands import ROOT

MODULE = "NVRM version: NVIDIA UNIX {} for x86_64  580.65.06  Release Build\n"
HEALTHY = {"proc/driver/nvidia/version": MODULE.format("Open Kernel Module"), "dev/nvidia0": "", "dev/nvidiactl": ""}
H100 = Nvml(cards=(Card(gpu=find_gpu("H100"), name="H100", memory_mib=81559),), driver=Driver.parse("580.65.06"))


def examine(root, files, env=None, nvml=H100, torch=None, gpu_path="CDI"):
    for name, content in (HEALTHY | files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            (root / name).symlink_to(content)
        elif content is not None:
            (root / name).write_text(content)
    containers = Containers(engine="28.0", gpu_path=gpu_path)
    seen = Examination(system=System(root=root, env=env or {}), nvml=nvml, torch=torch, containers=containers)
    assert "580.65.06" in seen.facts()["kernel module"]
    assert all(problem.fix for problem in seen.problems())
    return [problem.cause for problem in seen.problems()]


@pytest.mark.parametrize(
    ("files", "path", "found"),
    [
        ({}, "", []),
        (
            {"lib/libcuda.so.575.57.08": "", "lib/libcuda.so.1": Path("libcuda.so.575.57.08")},
            "/lib",
            ["driver-library-mismatch"],
        ),
        ({"cuda/compat/libcuda.so.1": ""}, "/cuda/compat", ["driver-library-mismatch"]),
        ({"cuda/stubs/libcuda.so.1": ""}, "/cuda/stubs", ["driver-library-mismatch"]),
        ({"dev/nvidia0": None}, "", ["no-gpu-in-container"]),
        ({"proc/sys/kernel/osrelease": "6.6-microsoft-standard-WSL2", "lib/libcuda.so.1": ""}, "/lib", ["wsl-driver"]),
        (
            {
                "proc/driver/nvidia/version": MODULE.format("Kernel Module"),
                "proc/driver/nvidia/gpus/0/information": "Model: \t NVIDIA GeForce RTX 5090\n",
            },
            "",
            ["open-kernel-module-required"],
        ),
    ],
)
def test_hosts(tmp_path, files, path, found):
    assert examine(tmp_path, files, {"LD_LIBRARY_PATH": path}) == found


def test_no_way_into_containers(tmp_path):
    assert examine(tmp_path, {}, gpu_path=None) == ["container-toolkit-missing"]


def test_an_unreadable_device(tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # root may open anything
    assert examine(tmp_path, {}) == ["device-permission"]


def test_a_path_that_shadows_the_wheels_cudnn(tmp_path):
    torch = Torch(version="2.10.0", cuda="12.8", contents=Contents(), wheel_libraries=tmp_path / "nvidia")
    files = {"nvidia/cudnn/lib/libcudnn.so.9": "", "old/libcudnn.so.9": ""}
    assert examine(tmp_path, files, {"LD_LIBRARY_PATH": "/old"}, torch=torch) == ["library-version-conflict"]


def test_it_answers_on_this_host_with_a_dead_engine_and_prints_no_secret(cli, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "tcp://me:hunter2@127.0.0.1:1")
    result = cli("doctor", "--matrix", ROOT / "matrix.yaml")
    assert "kernel module" in result.out
    assert "hunter2" not in result.out + result.err
