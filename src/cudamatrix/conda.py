"""conda-forge through py-rattler: for the lock, and for the tools that this host lacks."""

import asyncio
import base64
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cudamatrix import network
from cudamatrix.compat import Platform
from cudamatrix.console import say
from cudamatrix.errors import BadInput, HostUnable
from cudamatrix.files import cache_dir, exclusive, sha256_of

if TYPE_CHECKING:
    from rattler import Client, RepoDataRecord

_TOOLS = {"docker-buildx": "docker-buildx>=0.28", "cosign": "cosign=2.6", "syft": "syft", "actionlint": "actionlint"}


def solve(specs: Sequence[str], target: Platform, constraints: Sequence[str] = ()) -> "list[RepoDataRecord]":
    import rattler
    from rattler.exceptions import GatewayError, SolverError

    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in (("__glibc", "2.28"), ("__linux", "4.18"), ("__unix", "0"))
    ]
    solving = rattler.solve(
        [network.conda_channel()],
        specs,
        gateway=rattler.Gateway(cache_dir("conda", "repodata"), client=_client()),
        platforms=[rattler.Subdir(target.conda_subdir), "noarch"],
        virtual_packages=system,
        constraints=constraints,
    )
    try:
        return asyncio.run(solving)
    except SolverError as error:
        raise BadInput(f"conda-forge cannot give {' '.join(specs)} for {target}:\n{str(error)[:1500]}") from None
    except GatewayError as error:
        raise HostUnable(f"cannot read conda-forge: {network.redact(str(error))}") from None


def environment(*specs: str) -> Path:
    """A prefix in the cache that holds these packages. It is installed at first use."""
    prefix = cache_dir("tools") / sha256_of(" ".join(specs))[:12]
    finished = prefix / ".finished"
    with exclusive(prefix):
        if not finished.exists():
            import rattler
            from rattler.exceptions import InstallerError

            say(f"Fetching {' '.join(specs[:2])} from conda-forge")
            shutil.rmtree(prefix, ignore_errors=True)
            records = solve(specs, Platform.of_host())
            packages = cache_dir("conda", "packages")
            try:
                asyncio.run(rattler.install(records, prefix, packages, show_progress=False, client=_client()))
            except InstallerError as error:
                raise HostUnable(f"cannot install {specs[0]}: {network.redact(str(error))}") from None
            finished.touch()
    return prefix


def tool(name: str) -> Path:
    prefix = environment(_TOOLS[name])
    return next(path for path in (prefix / "bin" / name, *prefix.rglob(name)) if path.is_file())


def _client() -> "Client":
    from rattler import Client
    from rattler.networking import AddHeadersMiddleware, RetryMiddleware

    def log_in(host: str, _path: str) -> dict[str, str] | None:
        login = logins.get(host)
        return {"Authorization": f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"} if login else None

    logins = network.credentials()
    return Client([RetryMiddleware(4), *([AddHeadersMiddleware(log_in)] if logins else [])])
