"""How long the checks take in a container on this host's GPU, from its creation to its removal.

python benchmarks/gpu.py IMAGE    (one with our probe and torch)
"""

import json
import statistics
import sys
import time
from pathlib import Path

from cudamatrix.engine import connect
from cudamatrix.smoke.probe import INSTALLED
from cudamatrix.smoke.sandbox import BROUGHT, Sandbox
from cudamatrix.smoke.suite import WITH_TORCH, files_for

ROUNDS = 5
TORCH = json.dumps({"torch": True, "checks": WITH_TORCH, "timeout": 300})
COMMANDS = {
    "the probe's whole run (target 5 s)": [INSTALLED, "--provoke-fault"],
    "guard mode (target 1 s)": [INSTALLED, "guard"],
    "the torch checks, without torch.compile (target 30 s)": ["python", f"{BROUGHT}/run_checks.py", TORCH],
}


def main() -> None:
    sandbox = Sandbox(connect(), sys.argv[1], probe=INSTALLED, files=files_for((), Path()), device=None)
    for name, command in COMMANDS.items():
        times = []
        for _ in range(ROUNDS):
            start = time.monotonic()
            if (finished := sandbox.run(command, 600)).status:
                raise SystemExit(finished.stdout + finished.stderr)
            times.append(time.monotonic() - start)
        print(f"{name}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    main()
