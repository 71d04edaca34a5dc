"""Remuda's chart, as it runs in the guest."""

import json
import os
import re
import subprocess

import tools

from guest import Obj
from guest.cluster import Cluster
from guest.machine import IMAGE_FOLDER

NAMESPACE, IMAGE = "remuda", "localhost/remuda:test"
FAN_MONITOR = {
    "plugin": "journald",
    "pluginConfig": {"source": "fand"},
    "lookback": "5m",
    "source": "fan-monitor",
    "conditions": [{"type": "FanProblem", "reason": "FansTurn", "message": "all fans turn"}],
    "rules": [
        {"type": "temporary", "reason": "FanSlow", "pattern": r"fan\d+ is slow.*"},
        {"type": "permanent", "condition": "FanProblem", "reason": "FanStopped", "pattern": r"fan\d+ stopped"},
    ],
}
# Mounts, permissions, probes, limits and the condition rule stay as the chart has them.
VALUES = {
    "image": dict(zip(("repository", "tag"), IMAGE.split(":"), strict=True)),
    "agent": {"imagefs": IMAGE_FOLDER, "monitors": {"fans": FAN_MONITOR}},
    # An emulated CPU can be too late for the usual 15 s.
    "controller": {"dryRun": False, "leaseDuration": "60s"},
}


def install(cluster: Cluster) -> None:
    release = ["remuda", str(tools.ROOT / "charts/remuda"), f"--namespace={NAMESPACE}", "--create-namespace"]
    subprocess.run(
        [str(tools.K8S_BIN / "helm"), "install", *release, f"--kubeconfig={cluster.api.kubeconfig}", "--values=-"],
        env=os.environ | {"KUBECACHEDIR": str(cluster.api.folder / "cache")},
        input=json.dumps(VALUES).encode(),
        stdout=subprocess.DEVNULL,
        check=True,
    )


def pods(cluster: Cluster, component: str) -> list[Obj]:
    return cluster.api.items(f"namespaces/{NAMESPACE}/pods?labelSelector=app.kubernetes.io/component={component}")


def logs(cluster: Cluster, component: str = "*") -> str:
    """From the guest's disk, since the API server has no route to the kubelet."""
    return cluster.machine.execute(f"cut -d' ' -f4- /var/log/pods/{NAMESPACE}_*/{component}/*.log").stdout.decode()


def agent_metrics(cluster: Cluster) -> dict[str, int]:
    """By the whole name of each series, with its labels."""
    agent = pods(cluster, "agent")[0]
    address = f"{agent['status']['podIP']}:{agent['spec']['containers'][0]['ports'][0]['containerPort']}"
    page = cluster.machine.sh(f"busybox wget -qO- http://{address}/metrics")
    return {series: int(value) for series, value in re.findall(r"^(\w.*) (\d+)$", page, re.MULTILINE)}
