"""Where each FROM line's image comes from."""

from dataclasses import dataclass
from typing import Literal

from cudamatrix.build.bootstrap import debian_suite
from cudamatrix.console import say
from cudamatrix.engine import Engine
from cudamatrix.engine.connection import ENGINE_ERRORS
from cudamatrix.errors import BadInput, HostUnable
from cudamatrix.lock import Lock
from cudamatrix.registry.client import Repository, Unreachable
from cudamatrix.registry.reference import Reference


@dataclass(frozen=True, kw_only=True)
class BaseSource:
    """`identity` enters the input hash, so that a base that moved is a reason to rebuild."""

    origin: Literal["pinned", "unpinned", "bootstrapped"]
    identity: str
    context: str | None = None


class Bases:
    def __init__(self, lock: Lock, engine: Engine | None, *, bootstrap: bool) -> None:
        self._lock, self._engine, self._bootstrap = lock, engine, bootstrap
        self._found: dict[Reference, BaseSource] = {}

    def source(self, base: Reference) -> BaseSource:
        if base not in self._found:
            self._found[base] = self._find(base)
        return self._found[base]

    def _find(self, base: Reference) -> BaseSource:
        suite = debian_suite(base)
        if self._bootstrap and suite:
            return BaseSource(origin="bootstrapped", identity=suite)
        if digest := base.digest or self._lock.base_digest(base):
            return BaseSource(origin="pinned", identity=digest)
        try:
            manifest = Repository(base).manifest(base.version)
        except HostUnable as error:
            if found := self._ask_engine(base):
                return found
            if not (suite and isinstance(error, Unreachable)):
                raise HostUnable(f"cannot get the base {base}: {error}") from None
            say(f"The base {base} is made from Debian's packages, and labelled so: {error}")
            return BaseSource(origin="bootstrapped", identity=suite)
        if manifest:
            context = f"docker-image://{base.at(manifest.digest)}"
            return BaseSource(origin="unpinned", identity=manifest.digest, context=context)
        if found := self._ask_engine(base):
            return found
        raise BadInput(f"the base {base} does not exist in its registry")

    def _ask_engine(self, base: Reference) -> BaseSource | None:
        """The engine may hold the image, or have a mirror or proxy that we lack."""
        if not self._engine:
            return None
        if local := self._engine.image(base):
            return BaseSource(origin="unpinned", identity=local["Id"])
        if self._engine.private:
            return None
        try:
            digest = self._engine.client.api.inspect_distribution(str(base))["Descriptor"]["digest"]
        except ENGINE_ERRORS:
            return None
        return BaseSource(origin="unpinned", identity=digest)
