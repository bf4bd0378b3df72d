"""A candidate is an image in the registry that is not released yet. Its tag names its inputs."""

from cudamatrix.build.bases import Bases
from cudamatrix.build.inputs import input_hash
from cudamatrix.matrix import Matrix
from cudamatrix.plan import Image
from cudamatrix.registry.client import Manifest, Repository
from cudamatrix.registry.copy import copy_image
from cudamatrix.registry.reference import Reference


def candidate_tag(image: Image, matrix: Matrix, bases: Bases) -> str:
    if image.row.image:
        inputs = _source_manifest(image, image.row.image).digest.removeprefix("sha256:")
    else:
        inputs = input_hash(image, matrix, bases)
    return f"candidate-{image.name}-{inputs[:16]}"


def find_candidate(repository: Repository, tag: str, image: Image) -> Manifest | None:
    return repository.image_manifest(tag, image.platform) if repository.manifest(tag) else None


def adopt(image: Image, source: Reference, repository: Repository, tag: str) -> None:
    """Makes a candidate of an image that was built elsewhere."""
    copy_image(_source_manifest(image, source), Repository(source), repository, tag)


def _source_manifest(image: Image, source: Reference) -> Manifest:
    return Repository(source).image_manifest(source.version, image.platform)
