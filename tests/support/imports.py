"""Images made from this host's own files, with no build and no network."""

import io
import re
import subprocess
import tarfile
from pathlib import Path


def glibc():
    """All that the probe and the driver load."""
    listed = subprocess.run(["ldd", "/bin/sh"], capture_output=True, text=True, check=True).stdout
    paths = list(map(Path, re.findall(r"\s(/\S+) \(0x", listed)))
    libc = next(path for path in paths if path.name == "libc.so.6")
    paths += map(libc.with_name, ("libdl.so.2", "librt.so.1", "libpthread.so.0", "libm.so.6"))
    return {str(path): path for path in paths}


def tar_of(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, source in files.items():
            content = source.read_bytes() if isinstance(source, Path) else source
            member = tarfile.TarInfo(name.lstrip("/"))
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def import_image(engine, tag, archive, changes=()):
    """`archive` is a tar, whole or in chunks."""
    repository, _, version = tag.rpartition(":")
    answer = engine.client.api.import_image_from_data(archive, repository, version, changes=list(changes))
    assert '"error"' not in answer, answer
    return tag


def derive_image(engine, base, tag, changes=(), files=None):
    container = engine.client.api.create_container(base, "none")
    try:
        if files:
            engine.client.api.put_archive(container, "/", tar_of(files))
        engine.client.api.commit(container, *tag.rsplit(":", 1), changes=list(changes))
    finally:
        engine.client.api.remove_container(container)
    return tag
