"""Reads wheels and layers as streams. Only binaries touch the disk, one at a time, in the cache."""

import gzip
import hashlib
import io
import lzma
import posixpath
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

import zstandard

from cudamatrix.audit import contents
from cudamatrix.audit.contents import Contents, Entry, Scanned
from cudamatrix.audit.elf import is_host_binary
from cudamatrix.errors import BadInput
from cudamatrix.files import cache_dir

CHUNK = 1 << 20
MAX_UNPACKED_BYTES = 256 << 30
_MAX_HEADER_BYTES = 1 << 20
_DAMAGE = (
    tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError, EOFError,
    NotImplementedError, RecursionError, ValueError, OverflowError,
)  # fmt: skip


class Layer(Scanned):
    """`others` are the further names that could hide a lower layer's entry; `removed` are its whiteouts."""

    entries: dict[str, Entry]
    others: tuple[str, ...]
    removed: tuple[str, ...]
    size: int


class Hashing(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read, self._hash = read, hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._read(len(buffer))
        self._hash.update(chunk)
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def digest(self) -> str:
        """Of the whole stream, whatever was left unread."""
        while chunk := self._read(CHUNK):
            self._hash.update(chunk)
        return f"sha256:{self._hash.hexdigest()}"


class Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._rest = iter(chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(filter(None, self._chunks), b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


class _BoundedHeader(tarfile.TarInfo):
    """tarfile reads an extended header whole, however long it claims to be."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        extended = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, b"X")
        if self.size < 0 or (self.type in extended and self.size > _MAX_HEADER_BYTES):
            raise tarfile.ReadError(f"a header claims {self.size} bytes")
        return cast("tarfile.TarInfo", super()._proc_member(archive))  # type: ignore[misc]

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Any:
        # tarfile takes a bad header for the end of the archive, which would hide every file after it.
        try:
            return super().frombuf(buf, encoding, errors)
        except (tarfile.TruncatedHeaderError, tarfile.InvalidHeaderError) as error:  # type: ignore[attr-defined]
            raise tarfile.ReadError(str(error)) from None


class _Forward(io.RawIOBase):
    """Lets tarfile treat a stream as a file, which spares the copying of its own stream mode."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._position = stream, 0

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        while len(data) < size and (more := self._stream.read(size - len(data))):
            data += more
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = 0) -> int:
        if offset < self._position or offset > MAX_UNPACKED_BYTES:
            raise tarfile.ReadError(f"a file ends outside the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
        while self._position < offset and self.read(min(offset - self._position, CHUNK)):
            pass
        return self._position


@contextmanager
def reading(what: object) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise BadInput(f"{what} is truncated or malformed: {str(error)[:200] or type(error).__name__}") from None


def tar_members(stream: io.BufferedReader) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
    """The members of a plain or compressed tar, each with its content if it is a file."""
    head, plain = stream.peek(6)[:6], cast("IO[bytes]", stream)
    if head.startswith(b"\x28\xb5\x2f\xfd"):
        plain = zstandard.ZstdDecompressor().stream_reader(stream, CHUNK, read_across_frames=True, closefd=False)
    elif head.startswith((b"\x1f\x8b", b"\xfd7zXZ")):
        plain = cast("IO[bytes]", gzip.GzipFile(fileobj=stream) if head[0] == 0x1F else lzma.LZMAFile(stream))  # noqa: SIM115
    with tarfile.TarFile(
        fileobj=cast("IO[bytes]", _Forward(plain)), tarinfo=_BoundedHeader, errors="replace"
    ) as archive:
        for _ in range(contents.MAX_ENTRIES):
            if (member := archive.next()) is None:
                return
            archive.members.clear()  # type: ignore[attr-defined]  # or memory grows with the archive
            yield member, archive.extractfile(member) if member.isreg() and not member.issparse() else None
    raise tarfile.ReadError(f"it has more than the limit of {contents.MAX_ENTRIES:,} entries")


def read_layer(stream: io.BufferedReader) -> Layer:
    entries: dict[str, Entry] = {}
    others, removed, size = [], [], 0
    with _spool() as spool:
        for member, content in tar_members(stream):
            path = posixpath.normpath(f"/{member.name}".replace("//", "/"))
            folder, name = posixpath.split(path)
            size += member.size
            entry = None
            if name.startswith(".wh."):
                removed.append(f"{folder.rstrip('/')}/" if name == ".wh..wh..opq" else posixpath.join(folder, name[4:]))
                continue
            if content:
                entry = _read_member(path, member.size, content, spool)
            elif member.issym() and (contents.is_library_name(path) or "." not in name or "cuda" in name):
                entry = Entry(link=member.linkname)
            elif member.islnk():
                entry = entries.get(posixpath.normpath(f"/{member.linkname}"))
            if entry:
                entries[path] = entry
            elif not member.isdir() and (contents.is_library_name(path) or "." not in name):
                others.append(path)
    return Layer(entries=entries, others=tuple(others), removed=tuple(removed), size=size)


def read_wheel(path: Path) -> Contents:
    found = Contents()
    with reading(path), zipfile.ZipFile(path) as wheel, _spool() as spool:
        for member in wheel.infolist():
            found.size += member.file_size
            if found.size > MAX_UNPACKED_BYTES or member.flag_bits & 1:
                raise BadInput(f"{path} is encrypted, or unpacks past the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
            if member.header_offset < 0:
                raise zipfile.BadZipFile("an entry lies before its start")
            with wheel.open(member) as content:
                if entry := _read_member(member.filename, member.file_size, content, spool):
                    found.entries[member.filename] = entry
    return found


def _spool() -> IO[bytes]:
    return tempfile.TemporaryFile(dir=cache_dir("audit"))


def _read_member(path: str, size: int, content: IO[bytes], spool: IO[bytes]) -> Entry | None:
    if contents.is_wanted_text(path) and size <= contents.MAX_TEXT_BYTES:
        return contents.text_entry(path, content)
    head = content.read(64)
    if not is_host_binary(head):
        return None
    # The section table comes last, so the file has to be whole before it can be read.
    contents.refuse_oversized(path, size)
    spool.seek(0)
    spool.write(head)
    shutil.copyfileobj(content, spool, CHUNK)
    spool.truncate()
    spool.flush()
    return contents.binary_entry(path, spool)
