"""A real node: kubelet 1.34, containerd and systemd in an emulated machine."""

import subprocess
from pathlib import Path
from typing import Any

Obj = dict[str, Any]

NODE, NODE_IP = "guest", "10.0.2.15"
# Inside the guest. The emulator relays this one address to the API server, and no other.
API = "10.0.2.100:6443"
BUSYBOX = "localhost/busybox:1"


class GuestError(Exception):
    """The guest could not be built, booted or driven."""


def run(*command: str | Path, env: dict[str, str] | None = None) -> str:
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
