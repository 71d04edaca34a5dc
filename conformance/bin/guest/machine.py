"""Boots the guest, runs commands in it, and stops it."""

import base64
import contextlib
import json
import os
import random
import shlex
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from guest import API, NODE, GuestError, Obj, disk, host
from guest.api import Api

T = TypeVar("T")

MEMORY = "1536M"
PATIENCE = 600  # seconds for anything that is awaited, since an emulated CPU on a busy host is very slow
DEFAULT_CONFIG = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
IMAGE_FOLDER = "/var/lib/containerd"


def until(what: str, find: Callable[[], T | None], pause: float = 1) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        if time.monotonic() > deadline:
            raise GuestError(f"gave up waiting until {what}")
        time.sleep(pause)
    return found


def drive(name: str) -> str:
    return f"/dev/disk/by-id/virtio-{name}"


@dataclass
class Setup:
    kubelet_config: str = DEFAULT_CONFIG
    # A second disk of the same size, for images and writable layers.
    image_disk: bool = False
    # Archives that are loaded before the kubelet starts.
    images: Sequence[Path] = ()


@dataclass
class Machine:
    folder: Path

    def up(self, api: Api, setup: Setup) -> None:
        if not disk.is_built(self.folder):
            raise GuestError(f"{self.folder} has no disk, or an outdated one; run real-kubelet build")
        self.down()
        earlier_boot = ready_boot(api)
        archives = {f"image{number}": path for number, path in enumerate(setup.images)}
        drives = dict(archives)
        start = ["udevadm settle"]
        if setup.image_disk:
            drives["imagefs"] = self.folder / "imagefs.img"
            disk.make_filesystem(drives["imagefs"])
            start += [
                f"mkdir -p {IMAGE_FOLDER}",
                f"echo {drive('imagefs')} {IMAGE_FOLDER} ext4 defaults 0 0 >>/etc/fstab",
                f"mount {IMAGE_FOLDER}",
            ]
        start += [
            f"mkdir -p {Path(disk.KUBELET_CONFIG).parent}",
            f"printf %s {shlex.quote(setup.kubelet_config)} >{disk.KUBELET_CONFIG}",
            "systemctl start containerd",
            "load-image",
            *(f"load-image {drive(name)}" for name in archives),
            "systemctl --quiet enable --now kubelet",
            "sync",
        ]
        self.boot(api.port, drives)
        until("the guest has booted", self.answers)
        self.sh(" && ".join(start))
        try:
            until("the node is Ready", lambda: ready_boot(api) not in (None, earlier_boot))
        except GuestError as error:
            raise GuestError(f"{error}\n{self.sh('journalctl -u kubelet -n 20')}") from error

    def boot(self, api_port: int, drives: dict[str, Path]) -> None:
        relay = shlex.join([str(self.folder / "busybox"), "nc", "127.0.0.1", str(api_port)])
        options = [
            *(("-L", firmware) for firmware in host.firmware(self.folder)),
            ("-accel", "tcg"),
            ("-smp", "1"),
            ("-m", MEMORY),
            ("-display", "none"),
            ("-kernel", self.folder / "kernel"),
            ("-initrd", self.folder / "initrd"),
            ("-append", "root=/dev/vda rw console=ttyS0 quiet mitigations=off apparmor=0"),
            ("-nic", f"user,model=virtio-net-pci,restrict=on,ipv6=off,guestfwd=tcp:{API}-cmd:{relay}"),
            ("-serial", f"file:{self.folder / 'console.log'}"),
            ("-chardev", f"socket,id=agent,path={self.folder / 'agent.sock'},server=on,wait=off"),
            ("-pidfile", self.folder / "qemu.pid"),
            ("-device", "virtio-rng"),
            ("-device", "virtio-serial"),
            ("-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0"),
        ]
        for name, path in ({"root": self.folder / "disk.img"} | drives).items():
            options.append(("-drive", f"file={path},format=raw,if=none,id={name},snapshot=on"))
            options.append(("-device", f"virtio-blk-pci,drive={name},serial={name}"))
        subprocess.run(
            [host.QEMU, "-nodefaults", "-daemonize", *(str(word) for option in options for word in option)],
            env=host.environment(self.folder)
            | {"TMPDIR": str(self.folder)},  # where the guest's writes go, until it stops
            check=True,
        )

    def down(self) -> None:
        if pid := self.pid():
            os.kill(pid, signal.SIGTERM)
        while self.pid():
            time.sleep(0.1)

    def pid(self) -> int | None:
        with contextlib.suppress(OSError, ValueError):
            pid = int((self.folder / "qemu.pid").read_text())
            if bytes(self.folder / "qemu.pid") in Path(f"/proc/{pid}/cmdline").read_bytes():
                return pid
        return None

    def answers(self) -> bool:
        with contextlib.suppress(OSError):
            self.ask("guest-ping", {}, timeout=3)
            return True
        return False

    def ask(self, command: str, arguments: Obj, timeout: float = PATIENCE) -> Any:
        """One request to QEMU's guest agent. The sync skips what an interrupted caller left unread."""
        if not self.pid():
            raise GuestError(f"no guest is up in {self.folder}; console.log there has its last words")
        token = random.getrandbits(31)
        with socket.socket(socket.AF_UNIX) as channel, channel.makefile("rb") as replies:
            channel.settimeout(timeout)
            channel.connect(str(self.folder / "agent.sock"))
            channel.sendall(b"\xff" + json.dumps({"execute": "guest-sync", "arguments": {"id": token}}).encode())
            if not any(str(token).encode() in line for line in replies):
                raise ConnectionError("the guest is gone")
            channel.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
            reply = json.loads(replies.readline() or '{"error": "the guest is gone"}')
        if "error" in reply:
            raise ConnectionError(reply["error"])
        return reply["return"]

    def execute(self, command: str) -> subprocess.CompletedProcess[bytes]:
        started = self.ask("guest-exec", {"path": "/bin/sh", "arg": ["-c", command], "capture-output": True})
        while not (state := self.ask("guest-exec-status", started))["exited"]:
            time.sleep(0.2)
        out, err = (base64.b64decode(state.get(field, "")) for field in ("out-data", "err-data"))
        return subprocess.CompletedProcess(command, state.get("exitcode", 128 + state.get("signal", 0)), out, err)

    def sh(self, command: str) -> str:
        done = self.execute(command)
        if done.returncode:
            raise GuestError(f"in the guest, `{command}` failed: {done.stderr.decode(errors='replace')}")
        return done.stdout.decode(errors="replace")

    def statistics(self) -> Obj:
        """The kubelet's /stats/summary."""
        return dict(json.loads(self.sh(f"busybox wget -qO- {disk.STATISTICS}")))


def ready_boot(api: Api) -> str | None:
    """The id of the boot that the Node last reported, if it is Ready."""
    for node in api.items("nodes"):
        conditions = {each["type"]: each["status"] for each in node["status"].get("conditions", [])}
        if node["metadata"]["name"] == NODE and conditions.get("Ready") == "True":
            return str(node["status"]["nodeInfo"]["bootID"])
    return None
