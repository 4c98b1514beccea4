"""The address that a node listens on. Left to itself, Dask would probe a public address."""

import socket

import psutil

from gq_dist.errors import InputError

LOOPBACK = "127.0.0.1"


def own_address(interface: str | None) -> str:
    """That of the interface, or else of this machine's name."""
    name, addresses = socket.gethostname(), _addresses()
    if interface is not None:
        if interface not in addresses:
            raise InputError(
                f"{name} has no network interface '{interface}'; it has: {', '.join(addresses)}"
            )
        return addresses[interface]
    try:
        return socket.gethostbyname(name)
    except OSError:
        raise InputError(f"the name {name} has no address; set `interface`") from None


def own_interface() -> str:
    """The interface with the address of this machine's name."""
    address = own_address(None)
    address = LOOPBACK if address.startswith("127.") else address
    for interface, its_address in _addresses().items():
        if its_address == address:
            return interface
    raise InputError(f"no network interface has this machine's address {address}; set `interface`")


def address_facing(host: str) -> str:
    """Ours on the route to `host`. Connecting a datagram socket sends nothing."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((host, 1))
        return str(probe.getsockname()[0])


def _addresses() -> dict[str, str]:
    return {
        interface: each.address
        for interface, found in psutil.net_if_addrs().items()
        for each in reversed(found)
        if each.family == socket.AF_INET
    }
