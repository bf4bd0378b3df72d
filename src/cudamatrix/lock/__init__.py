"""What a matrix resolved to: every package by version and hash, and no address."""

from cudamatrix.lock.file import Lock, Pin, read_lock
from cudamatrix.lock.needs import Environment, Needs, needs_of

__all__ = ["Environment", "Lock", "Needs", "Pin", "needs_of", "read_lock"]
