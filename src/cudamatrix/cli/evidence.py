"""The tasks that find out whether an image works: audit and smoke."""

from cudamatrix.cli.command import command
from cudamatrix.console import say, show, show_json, show_table
from cudamatrix.errors import GateFailed


@command(
    target="An ELF file, folder, wheel, requirement (torch==2.9.1), local image, image archive or registry reference.",
    archs="The architectures or GPUs that it must serve, such as 'sm_90,sm_120'. Without them it only reports.",
    driver="Judge with this driver.",
    platform="The platform of a requirement or a multi-platform image (default: this host's).",
    python="The Python of a requirement (default: 3.12).",
)
def audit(
    target: str,
    archs: str | None = None,
    driver: str | None = None,
    platform: str | None = None,
    python: str | None = None,
    json: bool = False,
) -> None:
    """Read the GPU code in anything, and tell which GPUs it serves. Needs no GPU, and runs nothing from it."""
    from cudamatrix.audit.result import Audit
    from cudamatrix.audit.sources import read_target
    from cudamatrix.compat import Driver, Host, Platform, Verdict, parse_archs
    from cudamatrix.compat.gpus import common_archs

    cpu, version = Platform.parse(platform) if platform else Platform.of_host(), Driver.parse(driver) if driver else None
    gpus = sorted({wanted.capability for wanted in parse_archs(archs)} if archs is not None else common_archs(cpu))
    result, hosts = Audit(read_target(target, cpu, python or "3.12")), [Host(gpu=gpu, driver=version) for gpu in gpus]
    judged = {host.gpu.sm: result.judge(host) for host in hosts}
    if json:
        show_json(result.as_json(gpus, version))
    else:
        overall = ("(all)", *(found.verdict for found in judged.values()))
        show_table(("Audited", *judged), [*((name, *row) for name, row in result.grid(hosts).items()), overall])
        show("", *(f"{arch} {found.verdict}: {found.reason}" for arch, found in judged.items() if found.verdict.broken))
        show(*(f"{finding.kind}: {finding.detail}" for finding in result.findings), f"Lowest driver: {result.min_driver or 'unknown'}")
    for path, damage in result.unreadable.items():
        say(f"warning: {path} was not read: {damage}")
    for reason in dict.fromkeys(found.reason for found in judged.values() if found.verdict is Verdict.UNKNOWN):
        say(f"warning: unknown: {reason}")
    if archs and (broken := [arch for arch, found in judged.items() if found.verdict.broken]):
        raise GateFailed(f"{target} does not serve {', '.join(broken)}")
