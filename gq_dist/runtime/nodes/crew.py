"""The workers of one batch job, MPI rank or pod: `python -m gq_dist.runtime.nodes.crew INVITATION`.

A worker that is killed is replaced. The crew ends when the scheduler has gone.
"""

import gc
import os
import socket
import sys
from multiprocessing.connection import wait
from pathlib import Path
from urllib.parse import urlsplit

from gq_dist.errors import GQError
from gq_dist.runtime.build import require_build
from gq_dist.runtime.nodes import forks, network
from gq_dist.runtime.nodes.driver import ONE_THREAD
from gq_dist.runtime.nodes.keys import Invitation

JOINED = "Joined the cluster."  # in a job's log, it tells a job that ended from one that failed


def crew_command(invitation: str, python: str = sys.executable) -> list[str]:
    return [python, "-P", "-m", "gq_dist.runtime.nodes.crew", invitation]


def main(invitation: Invitation) -> int:
    require_build(invitation.build, f"the worker on {socket.gethostname()}")
    os.environ.update(ONE_THREAD)  # before NumPy is imported
    from gq_dist.runtime.nodes import servers

    if invitation.interface:
        host = network.own_address(invitation.interface)
    else:
        host = network.address_facing(urlsplit(invitation.address).hostname or "")
    arguments = servers.run_worker, invitation.keys.security(), invitation.address, host
    with forks.family() as (scratch, stop_requested):
        servers.configure(scratch)
        gc.freeze()
        workers = [forks.fork(*arguments, JOINED)]
        workers += [forks.fork(*arguments) for _ in range(invitation.processes - 1)]
        while live := [w for w in workers if w.exitcode not in (0, servers.CANNOT_START)]:
            if stop_requested in wait([stop_requested, *(worker.sentinel for worker in live)]):
                return 0
            for place, worker in enumerate(workers):
                if worker.exitcode not in (None, 0, servers.CANNOT_START):
                    print(f"A worker died with status {worker.exitcode}.", file=sys.stderr)
                    workers[place] = forks.fork(*arguments)
    return int(all(worker.exitcode for worker in workers))


if __name__ == "__main__":
    try:
        sys.exit(main(Invitation.parse(Path(sys.argv[1]).read_text())))
    except (GQError, OSError) as error:
        sys.exit(f"Error: {error}")
