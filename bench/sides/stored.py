"""Runs the side `dquob_stored` against fresh NATS servers, one for each replica.

Usage: stored.py BUILD/bench replicas=1|3 [SETTING=VALUE...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests" / "jetstream"))
from nats_servers import PROGRAM, Cluster, Server  # type: ignore[import-not-found]


def main() -> int:
    folder, *settings = sys.argv[1:]
    if PROGRAM is None:
        sys.exit("stored.py: nats-server is not installed")
    # Beside the build, as /tmp may be memory.
    with tempfile.TemporaryDirectory(prefix="stores", dir=Path(folder).resolve()) as stores:
        servers = Cluster(stores).servers if "replicas=3" in settings else [Server(stores)]
        try:
            side = [f"{folder}/dquob_bench", "dquob_stored", f"port={servers[0].port}"]
            return subprocess.call([*side, *settings])
        finally:
            for server in servers:
                server.kill()


if __name__ == "__main__":
    sys.exit(main())
