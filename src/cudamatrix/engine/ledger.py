"""The images that we built or pulled. Labels cannot tell, since a user's image inherits ours."""

from collections.abc import Iterator
from dataclasses import dataclass

from cudamatrix.engine.connection import Engine
from cudamatrix.files import append_text, cache_dir


@dataclass(frozen=True, kw_only=True)
class OurImage:
    """`names` are those that we gave it and that it still has."""

    id: str
    names: list[str]
    size: int


def note(engine: Engine, name: str) -> None:
    if inspected := engine.image(name):
        append_text(cache_dir("ledger") / inspected["Id"].removeprefix("sha256:"), f"{name}\n")


def our_images(engine: Engine) -> Iterator[OurImage]:
    """Without any that a user has tagged since."""
    for entry in sorted(cache_dir("ledger").iterdir()):
        if inspected := engine.image(f"sha256:{entry.name}"):
            given, tags = set(entry.read_text().split()), inspected.get("RepoTags") or []
            if given.issuperset(tags):
                names = sorted(given & {*tags, *(inspected.get("RepoDigests") or [])})
                yield OurImage(id=inspected["Id"], names=names, size=inspected["Size"])
