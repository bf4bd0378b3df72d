"""One hash over everything that goes into an image. An image whose hash is unchanged is not built again."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from cudamatrix.build.bases import Bases
from cudamatrix.files import asset_root, sha256_of
from cudamatrix.matrix import Matrix
from cudamatrix.plan import Image
from cudamatrix.render.dockerfile import SUPPORT, dockerfile_of


def input_hash(image: Image, matrix: Matrix, bases: Bases) -> str:
    """It needs no rendered file, so the jobs that only look a candidate up write nothing."""
    dockerfile = dockerfile_of(image, matrix, bases.lock)
    whole = hashlib.sha256(dockerfile.encode())
    for base in (image.row.base, image.build_base):
        whole.update(bases.source(base).identity.encode())
    for source in sorted(set(_sources(dockerfile))):
        ours = source.removeprefix(f"{SUPPORT}/")
        folder = matrix.folder if ours == source else asset_root()
        for file in sorted(_files(folder, ours)):
            whole.update(f"\n{str(file.relative_to(folder))!a} {sha256_of(file)}".encode())
    return whole.hexdigest()


def _sources(dockerfile: str) -> Iterator[str]:
    """What the Dockerfile takes from its context, a user's own blocks included."""
    text = dockerfile.replace("\\\n", " ")
    for instruction, flags, rest in re.findall(r"(?im)^\s*(COPY|ADD|RUN)((?:\s+--\S+)*)\s+(.*)", text):
        if instruction.upper() == "RUN":
            for mount in re.findall(r"--mount=(\S+)", flags):
                options = dict(option.partition("=")[::2] for option in mount.split(","))
                if options.get("type", "bind") == "bind" and "from" not in options:
                    yield options.get("source") or options.get("src") or "."
        elif "--from=" not in flags:
            yield from (json.loads(rest) if re.fullmatch(r'\[(\s*"[^"\\]*",?)+\s*\]\s*', rest) else rest.split())[:-1]


def _files(folder: Path, source: str) -> Iterator[Path]:
    pattern = source.strip("/")
    for match in folder.glob(pattern) if pattern.strip("./") else [folder]:
        for file in match.rglob("*") if match.is_dir() else [match]:
            if file.is_file() and not {"__pycache__", ".git"} & set(file.relative_to(folder).parts):
                yield file
