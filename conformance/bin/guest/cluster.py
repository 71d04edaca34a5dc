"""A whole cluster for the length of one test: a real control plane, with the guest as its only node."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tools

from guest import Obj, disk, run
from guest.api import Api
from guest.machine import Machine, Setup

# Where the disk is kept between runs.
FOLDER = Path(os.environ.get("REMUDA_GUEST", tools.ROOT / ".tools/guest")).resolve()


@dataclass
class Cluster:
    api: Api
    machine: Machine

    def pods(self, namespace: str = "default") -> dict[str, Obj]:
        return {pod["metadata"]["name"]: pod for pod in self.api.items(f"namespaces/{namespace}/pods")}

    def node(self) -> Obj:
        return self.api.items("nodes")[0]


def conditions(obj: Obj) -> dict[str, Obj]:
    return {each["type"]: each for each in obj.get("status", {}).get("conditions", [])}


def is_ready(obj: Obj) -> bool:
    return conditions(obj).get("Ready", {}).get("status") == "True"


def container_id(pod: Obj, name: str | None = None) -> str:
    status = next(each for each in pod["status"]["containerStatuses"] if name in (None, each["name"]))
    return str(status["containerID"].removeprefix("containerd://"))


@contextlib.contextmanager
def running(setup: Setup, *, service_accounts: bool = False) -> Iterator[Cluster]:
    """Makes the disk first, if there is none. With `service_accounts`, pods get their tokens."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    if not disk.is_built(FOLDER):
        disk.build(FOLDER)
    machine = Machine(FOLDER)
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as cleanup:
        options = {"DISABLED_ADMISSION": "", "CONTROLLER_MANAGER_FLAGS": f"--root-ca-file={name}/certs/apiserver.crt"}
        cleanup.callback(run, tools.CONTROL_PLANE, "down", name)
        cleanup.callback(machine.down)
        subprocess.run(
            [tools.CONTROL_PLANE, "up", name, "scheduler", "controller-manager"],
            env=os.environ | (options if service_accounts else {}),
            stdout=subprocess.DEVNULL,
            check=True,
        )
        api = Api(Path(name))
        machine.up(api, setup)
        yield Cluster(api, machine)
