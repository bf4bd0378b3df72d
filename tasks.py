"""The entry point of `invoke`. The tasks are in src/cudamatrix/cli."""

from cudamatrix.cli.program import namespace

ns = namespace()
