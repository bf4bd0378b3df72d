"""The container engine: the host's own if there is one, or else a private one."""

from cudamatrix.engine.connection import Engine, connect, find_engine

__all__ = ["Engine", "connect", "find_engine"]
