"""A cluster that someone else started."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING

from gq_dist.errors import GQError, InputError
from gq_dist.runtime.attendance import Cluster
from gq_dist.runtime.build import other_build_error
from gq_dist.runtime.events import Listener, Note

if TYPE_CHECKING:
    from distributed import Client


def users_cluster(client: "Client") -> Cluster:
    """Dask's own errors would not say that gq_dist is missing there. Each task checks the rest."""
    ours = version("gq_dist")
    try:
        on_scheduler = client.run_on_scheduler(version, "gq_dist")
    except ImportError as error:
        on_scheduler = error
    on_workers = client.run(version, "gq_dist", on_error="return")
    everywhere = {"the scheduler": on_scheduler} | {
        f"the worker at {address}": found
        for address, found in on_workers.items()
        if not isinstance(found, OSError)  # it is leaving
    }
    for who, found in everywhere.items():
        if found != ours:
            theirs = f"gq_dist {found}" if isinstance(found, str) else "no gq_dist"
            raise other_build_error(who, theirs, f"gq_dist {ours}")
    return Cluster(client, lambda workers: f"none has joined {client.scheduler.address}")


@contextmanager
def joined_cluster(address: str, listener: Listener) -> Iterator[Cluster]:
    from distributed import Client, Security
    from distributed.comm import get_address_host_port, parse_address

    try:
        scheme, _ = parse_address(address)
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise InputError(
            f"'{address}' is not a scheduler address such as tls://10.0.0.5:8786"
        ) from None
    security = Security()  # from Dask's own configuration
    tls = security.get_tls_config_for_role("client")
    if scheme == "tls" and not (tls["ca_file"] and tls["cert"]):
        raise InputError(
            f"{address} needs a certificate: set distributed.comm.tls.ca-file, client.cert and "
            "client.key in Dask's configuration"
        )
    listener(Note(f"Connecting to the scheduler at {address}"))
    try:
        client = Client(address, security=security, set_as_default=False)
    except (OSError, RuntimeError) as error:
        raise GQError(
            f"cannot connect to a Dask scheduler at {address}: {error.__cause__ or error}"
        ) from None
    try:
        yield users_cluster(client)
    finally:
        client.close()
