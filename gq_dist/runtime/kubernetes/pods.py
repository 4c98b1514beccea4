"""What the scheduler's pod and the runner's pod run: `python -m ... INVITATION ROLE`."""

import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from gq_dist.errors import GQError
from gq_dist.runtime.build import require_build
from gq_dist.runtime.kubernetes.manifests import SCHEDULER_PORT
from gq_dist.runtime.nodes import servers
from gq_dist.runtime.nodes.driver import own_client
from gq_dist.runtime.nodes.keys import Invitation
from gq_dist.runtime.nodes.network import LOOPBACK

_FIRST_WAIT_SECONDS = 3600  # for the scheduler's pod to be placed, and the driver to connect
_GRACE_SECONDS = 10


def scheduler(invitation: Invitation) -> None:
    """Workers come by the pod's address, and the driver by kubectl, which reaches loopback."""
    require_build(invitation.build, "the image")
    servers.configure(Path(tempfile.gettempdir()), workers_come_and_go=True)
    hosts = [os.environ["POD_IP"], LOOPBACK]
    servers.run_scheduler(invitation.keys.security(), hosts, SCHEDULER_PORT, print)


def runner(invitation: Invitation) -> None:
    """Ends once the driver has gone, even if its machine vanished without a word."""
    deadline = time.monotonic() + _FIRST_WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError), own_client(invitation.address, invitation.keys, "runner") as client:
            while time.monotonic() < deadline:
                if client.run_on_scheduler(servers.has_driver):
                    deadline = time.monotonic() + _GRACE_SECONDS
                time.sleep(_GRACE_SECONDS / 10)


if __name__ == "__main__":
    try:
        role = {"scheduler": scheduler, "runner": runner}[sys.argv[2]]
        role(Invitation.parse(Path(sys.argv[1]).read_text()))
    except (GQError, OSError) as error:
        sys.exit(f"Error: {error}")
