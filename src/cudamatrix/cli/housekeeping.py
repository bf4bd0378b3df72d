"""The tasks that look after this host: engine and disk."""

from cudamatrix.cli.command import command
from cudamatrix.console import say, show, show_json, show_table, size_text
from cudamatrix.errors import BadInput
from cudamatrix.files import using_disk


@command(
    start="Start the private engine.",
    stop="Stop the private engine, and keep its images.",
    remove="Stop the private engine, and delete it with its images.",
)
def engine(start: bool = False, stop: bool = False, remove: bool = False, json: bool = False) -> None:
    """Show the Docker engine in use. Where the host has none, `build` starts a private one, which this manages.

    It comes from the distribution's signed packages, lives in /var/lib/cudamatrix (or CUDAMATRIX_ENGINE_HOME), listens
    on a socket of its own and changes no firewall rule. Its containers need --network=host to reach a network.
    """
    from cudamatrix.engine import find_engine
    from cudamatrix.engine.private import PrivateEngine

    private = PrivateEngine.default()
    if start + stop + remove > 1:
        raise BadInput("give one of --start, --stop and --remove")
    for asked, action in ((start, private.start), (stop, private.stop), (remove, private.remove)):
        if asked:
            action()
    state = "running" if private.answers() else "stopped" if private.installed else "not installed"
    found = None if stop or remove else find_engine()
    version = found.info["ServerVersion"] if found else None
    if json:
        in_use = {"url": found.url, "version": version, "private": found.private} if found else None
        return show_json(
            {"engine": in_use, "private": {"state": state, "url": private.url, "folder": str(private.home)}}
        )
    show(*[f"Docker {version} at {found.url}"] if found else [], f"The private engine in {private.home} is {state}.")
    if state == "running":
        show(f"To point docker at it: export DOCKER_HOST={private.url}")
    return None


@command(
    free="Delete our caches, and images of ours that a later build replaced.",
    images="With --free, also delete the images that we built, or pulled to test.",
    below="With --free, act only if fewer than this many GB are free.",
)
def disk(free: bool = False, images: bool = False, below: str | None = None, json: bool = False) -> None:
    """Show the disk that cudamatrix uses, or free it. Nothing else on the host or in the engine is touched."""
    from cudamatrix.disk import free_bytes, holdings
    from cudamatrix.engine import find_engine

    if below is not None and not (below.isascii() and below.isdigit()):
        raise BadInput(f"--below takes a whole number of GB, not {below!r}")
    found = find_engine()
    if free and (below is None or free_bytes(found) < int(below) * 10**9):
        with using_disk(alone=True):
            for holding in [holding for holding in holdings(found) if images or holding.kind != "image"]:
                say(f"Freeing {holding.kind} {holding.name}")
                holding.free()
    held = list(holdings(found))
    if json:
        return show_json(
            {"free": free_bytes(found), "held": [{"kind": h.kind, "name": h.name, "size": h.size} for h in held]}
        )
    show_table(("Kind", "Size", "What"), [(holding.kind, size_text(holding.size), holding.name) for holding in held])
    show(f"{size_text(free_bytes(found))} is free. Images share layers, so their sizes overlap.")
    if found and not found.private:
        show("This engine's build cache is shared with others, so we leave it to `docker buildx prune`.")
    return None
