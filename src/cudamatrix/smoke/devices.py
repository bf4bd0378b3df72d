"""The two ways by which an engine gives a container a GPU."""

import os
import shutil
from pathlib import Path

from docker.types import DeviceRequest

from cudamatrix.engine import Engine

# How an engine says that it lacks one of the ways.
NOT_OFFERED = ("could not select device driver", "unresolvable CDI devices", "failed to discover GPU vendor")


def requests_for(device: str | None) -> list[DeviceRequest]:
    """What `--gpus` sends, and what CDI takes. Only trying tells which of them a remote engine offers."""
    chosen = DeviceRequest(device_ids=[device], capabilities=[["gpu"]]) if device else None
    return [
        chosen or DeviceRequest(count=-1, capabilities=[["gpu"]]),
        DeviceRequest(driver="cdi", device_ids=[f"nvidia.com/gpu={device or 'all'}"]),
    ]


def gpu_path(engine: Engine) -> str | None:
    """Which ways seem to be there, found without starting a container."""
    hook = "nvidia" in (engine.info.get("Runtimes") or {}) or (
        engine.is_local and shutil.which("nvidia-container-runtime-hook")
    )
    folders = engine.info.get("CDISpecDirs") or [] if engine.is_local else []
    specs = [
        path.read_bytes()
        for folder in folders
        for path in Path(folder).glob("*")
        if path.is_file() and os.access(path, os.R_OK)
    ]
    cdi = "nvidia.com/gpu" in str([engine.info.get("DiscoveredDevices"), specs])
    return " and ".join(way for way, found in (("--gpus", hook), ("CDI", cdi)) if found) or None


def surely_has_no_gpu(engine: Engine) -> bool:
    return engine.is_local and not any(Path("/dev").glob("nvidia*")) and not Path("/dev/dxg").exists()
