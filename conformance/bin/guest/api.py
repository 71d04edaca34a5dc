"""The API server that `control-plane up` started."""

import http.client
import json
import ssl
import subprocess
from collections.abc import Iterator
from pathlib import Path

import tools

from guest import GuestError, Obj

ADMIN = {"Authorization": "Bearer admin"}


class Api:
    def __init__(self, folder: Path) -> None:
        self.folder, self.kubeconfig = folder, folder / "kubeconfig"
        self.port = int((folder / "kube-apiserver.port").read_text())

    def open(self, path: str) -> http.client.HTTPResponse:
        tls = ssl.create_default_context(cafile=self.folder / "certs/apiserver.crt")
        link = http.client.HTTPSConnection("127.0.0.1", self.port, context=tls)
        link.request("GET", f"/api/v1/{path}", headers=ADMIN)
        reply = link.getresponse()
        if reply.status != 200:
            raise GuestError(f"GET {path}: {reply.read().decode()}")
        return reply

    def items(self, path: str) -> list[Obj]:
        with self.open(path) as reply:
            return list(json.load(reply)["items"])

    def watch(self, path: str) -> Iterator[Obj]:
        """Each object as it changes, from now on."""
        with self.open(path) as reply:
            version = json.load(reply)["metadata"]["resourceVersion"]
        joint = "&" if "?" in path else "?"
        changes = self.open(f"{path}{joint}watch=1&resourceVersion={version}&timeoutSeconds=86400")
        return (json.loads(line)["object"] for line in changes)

    def apply(self, *objects: Obj) -> None:
        self.kubectl("apply", "-f-", given=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def kubectl(self, *args: str, given: str = "") -> str:
        command = [tools.K8S_BIN / "kubectl", f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder}/cache"]
        return subprocess.run(
            [*map(str, command), *args], input=given, check=True, stdout=subprocess.PIPE, text=True
        ).stdout
