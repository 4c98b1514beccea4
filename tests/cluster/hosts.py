"""Several hosts on one machine: network namespaces on a bridge."""

import subprocess

HOSTS = {name: f"10.77.0.{n}" for n, name in enumerate(["scheduler", "one", "two", "driver"], 1)}


def make_hosts():
    lines = ["link add bridge0 type bridge", "link set bridge0 up"]
    for host, address in HOSTS.items():
        lines += [
            f"netns add {host}",
            f"link add to-{host} type veth peer name eth0 netns {host}",
            f"link set to-{host} master bridge0 up",
            f"-n {host} address add {address}/24 dev eth0",
            f"-n {host} link set eth0 up",
            f"-n {host} link set lo up",
        ]
    for line in lines:
        subprocess.run(["ip", *line.split()], check=True)


def on(host):
    return ["ip", "netns", "exec", host]
