"""One command in one container: with a GPU, without network or root, for a limited time, and then removed."""

import contextlib
import io
import os
import socket
import tarfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import docker.errors
from docker.types import DeviceRequest, LogConfig, Mount

from cudamatrix.diagnose.explain import likeliest
from cudamatrix.engine.connection import ENGINE_ERRORS, Engine
from cudamatrix.errors import HostUnable
from cudamatrix.files import is_running
from cudamatrix.smoke import devices

BROUGHT = "/cudamatrix"
TIMED_OUT, NOT_FOUND = 124, 127
_OWNER_LABEL = "cudamatrix.smoke"
_GRACE_SECONDS = 15
_ENVIRONMENT = {
    "HOME": "/tmp",
    "NCCL_SOCKET_IFNAME": "lo",
    # The hook would refuse an old driver before the probe could tell which error it really gives.
    "NVIDIA_DISABLE_REQUIRE": "1",
}


class Blocked(HostUnable):
    """The host kept a check from running."""

    def __init__(self, reason: str, cause: str | None) -> None:
        super().__init__(reason)
        self.cause = cause


@dataclass(frozen=True, kw_only=True)
class Finished:
    status: int
    stdout: str
    stderr: str
    seconds: float


class Sandbox:
    """`files` appear under BROUGHT. They travel through the API, so the engine may be remote."""

    def __init__(
        self, engine: Engine, image: str, *, probe: str, files: Mapping[str, bytes], device: str | None
    ) -> None:
        self.probe = probe
        self._engine, self._image, self._files = engine, image, _archive(files)
        self._ways = devices.requests_for(device)

    def run(self, command: Sequence[str], seconds: int, env: Mapping[str, str] | None = None) -> Finished:
        # The limit is kept inside too, so that it holds even if we are killed.
        limited = [self.probe, "limit", f"--timeout={seconds}", "--", *command]
        api, start = self._engine.client.api, time.monotonic()
        while self._ways:
            with self._engine.talking(), self._container(limited, seconds, env or {}, self._ways[0]) as container:
                try:
                    api.start(container)
                except docker.errors.APIError as error:
                    refusal = str(error.explanation)
                    if any(words in refusal for words in devices.NOT_OFFERED):
                        self._ways.pop(0)
                        continue
                    if f'exec: "{self.probe}"' in refusal:
                        return Finished(status=NOT_FOUND, stdout="", stderr=refusal, seconds=0)
                    known = likeliest(refusal)
                    raise Blocked(f"the container did not start: {refusal}", known.id if known else None) from None
                status = self._wait(container, start + seconds + _GRACE_SECONDS)
                stdout, stderr = (
                    api.logs(container, stdout=out, stderr=not out).decode(errors="replace") for out in (True, False)
                )
                return Finished(status=status, stdout=stdout, stderr=stderr, seconds=time.monotonic() - start)
        if devices.surely_has_no_gpu(self._engine):
            raise Blocked("this host has no NVIDIA GPU", "no-gpu-in-container")
        raise Blocked("the engine gives no GPU, neither through --gpus nor through CDI", "container-toolkit-missing")

    @contextlib.contextmanager
    def _container(self, command: list[str], seconds: int, env: Mapping[str, str], gpu: DeviceRequest) -> Iterator[str]:
        api = self._engine.client.api
        host_config = api.create_host_config(
            device_requests=[gpu],
            network_mode="none",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            tmpfs={"/tmp": "exec,mode=1777"},
            shm_size="1g",
            mounts=[Mount(BROUGHT, None)],
            log_config=LogConfig(type="json-file", config={"max-size": "4m", "max-file": "2"}),
        )
        owner = f"{socket.gethostname()} {os.getpid()} {int(time.time()) + seconds + 10 * _GRACE_SECONDS}"
        container = api.create_container(
            self._image, entrypoint=command, user="54321:54321", environment=_ENVIRONMENT | dict(env),
            host_config=host_config, labels={_OWNER_LABEL: owner}, healthcheck={"test": ["NONE"]},
        )["Id"]  # fmt: skip
        try:
            api.put_archive(container, BROUGHT, self._files)
            yield container
        finally:
            _remove(self._engine, container)

    def _wait(self, container: str, deadline: float) -> int:
        while (state := self._engine.client.api.inspect_container(container)["State"])["Running"]:
            if time.monotonic() > deadline:
                return TIMED_OUT
            time.sleep(0.05)
        return int(state["ExitCode"])


def sweep(engine: Engine) -> None:
    """Removes the containers that killed runs left."""
    with engine.talking():
        for container in engine.client.api.containers(all=True, filters={"label": _OWNER_LABEL}):
            host, pid, deadline = container["Labels"][_OWNER_LABEL].split()
            if int(deadline) < time.time() or (host == socket.gethostname() and not is_running(int(pid))):
                _remove(engine, container["Id"])


def _remove(engine: Engine, container: str) -> None:
    with contextlib.suppress(*ENGINE_ERRORS):  # the engine is gone, or another run's sweep came first
        engine.client.api.remove_container(container, v=True, force=True)


def _archive(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
