"""The process that starts a scheduler and its local workers, replaces dead ones and clears up.

It imports Dask once and forks the others. It outlives the driver, however that ends, just long
enough to kill them.
"""

import gc
import os
import sys
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from gq_dist.runtime.local.launch import Order
from gq_dist.runtime.nodes import forks, servers


def main(driver: Connection) -> None:
    try:
        with forks.family() as (scratch, stop_requested):
            _supervise(driver, scratch, stop_requested)
    except (EOFError, ConnectionError):
        pass  # the driver or the scheduler has gone
    except OSError as error:  # no room for scratch files, or for another process
        with suppress(ConnectionError):
            driver.send(error)


def _supervise(driver: Connection, scratch: Path, stop_requested: int) -> None:
    driver_pid = os.getppid()
    order: Order = driver.recv()
    security = order.keys.security()
    security.get_listen_args("scheduler")  # passes through a file, so a full disk shows here
    servers.configure(scratch, workers_come_and_go=not order.workers)
    gc.freeze()  # or each child's collector would touch, and so copy, the shared pages

    answers, answer = Pipe(duplex=False)
    scheduler = forks.fork(
        servers.run_scheduler, security, [order.host], 0, answer.send, closing=driver
    )
    answer.close()
    driver.send(address := answers.recv())

    workers: list[BaseProcess] = []
    # A process that the driver forked may keep the line open, so watch for a new parent too.
    while os.getppid() == driver_pid and scheduler.is_alive():
        if any(worker.exitcode == servers.CANNOT_START for worker in workers):
            return
        workers = [worker for worker in workers if worker.exitcode in (None, servers.CANNOT_START)]
        while len(workers) < order.workers:
            workers.append(
                forks.fork(servers.run_worker, security, address, order.host, closing=driver)
            )
        sentinels = [process.sentinel for process in (scheduler, *workers)]
        ready = wait([driver, stop_requested, *sentinels], timeout=1)
        if driver in ready or stop_requested in ready:
            return


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
    os._exit(0)  # the driver is waiting, and unloading Dask takes longer than all of the above
