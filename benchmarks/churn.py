"""The part that shows whether the live controller's memory follows the cluster's size, or all that it has seen."""

import http.client
import json
import os
import ssl
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import KUBECTL, Bench, control_plane, memory, met, row, table

Obj = dict[str, Any]
PODS, JOBS = "/api/v1/namespaces/default/pods", "/apis/batch/v1/namespaces/default/jobs"
NODES, PODS_AT_ONCE, ROUNDS_IN_A_ROW, ROWS = 10, 500, 10, 6
MOST_BYTES_A_POD = 100


class Server:
    def __init__(self, plane: Path) -> None:
        self.port = int((plane / "kube-apiserver.port").read_text())

    def send(self, method: str, path: str, bodies: list[Obj]) -> list[Obj]:
        link = http.client.HTTPSConnection("127.0.0.1", self.port, context=ssl._create_unverified_context())
        answers = []
        for body in bodies:
            link.request(method, path, json.dumps(body), {"Authorization": "Bearer admin"})
            reply = link.getresponse()
            answers.append(json.load(reply))
            if reply.status >= 300:
                sys.exit(f"{method} {path}: {answers[-1]}")
        link.close()
        return answers

    def create(self, path: str, objects: list[Obj]) -> list[Obj]:
        with ThreadPoolExecutor() as pool:
            shares = pool.map(lambda first: self.send("POST", path, objects[first::4]), range(4))
        return [made for share in shares for made in share]

    def delete_all(self, path: str) -> None:
        self.send("DELETE", path, [{"gracePeriodSeconds": 0, "propagationPolicy": "Background"}])

    def has_unbound_pods(self) -> bool:
        return bool(self.send("GET", f"{PODS}?fieldSelector=spec.nodeName%3D&limit=1", [{}])[0]["items"])


def task() -> Obj:
    """A pod as a workflow engine makes one, with a name, labels and an image that no other has."""
    name = f"task-{uuid.uuid4().hex}"
    container = {"name": "main", "image": f"example.com/task:{name}", "resources": {"requests": {"cpu": "10m"}}}
    spec = {"containers": [container], "restartPolicy": "Never", "schedulerName": "remuda"}
    return {"metadata": {"name": name, "labels": {"task": name, "run": str(uuid.uuid4())}}, "spec": spec}


def pod_of(job: Obj) -> Obj:
    template, name, uid = job["spec"]["template"], job["metadata"]["name"], job["metadata"]["uid"]
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid, "controller": True}
    metadata = {"name": f"{name}-0", "labels": template["metadata"]["labels"], "ownerReferences": [owner]}
    return {"metadata": metadata, "spec": template["spec"]}


def wait_while(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while holds():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting, since {what}")
        time.sleep(0.2)


def come_and_go(server: Server) -> None:
    """Half of the pods are bare, and the others have a Job each."""
    templates = [task() for _ in range(PODS_AT_ONCE // 2)]
    jobs = server.create(JOBS, [{"metadata": it["metadata"], "spec": {"template": it}} for it in templates])
    server.create(PODS, [*map(pod_of, jobs), *(task() for _ in jobs)])
    wait_while("pods are still unbound", server.has_unbound_pods)
    server.delete_all(JOBS)
    server.delete_all(PODS)


def prepare(remuda: Path, plane: Path) -> Server:
    server, status = Server(plane), {"allocatable": {"cpu": "16", "memory": "64Gi", "pods": "110"}}
    kubectl = [str(KUBECTL), f"--kubeconfig={plane}/kubeconfig", f"--cache-dir={plane}/cache"]
    definitions = subprocess.run([remuda, "crds"], check=True, stdout=subprocess.PIPE).stdout
    subprocess.run([*kubectl, "create", "-f-"], input=definitions, check=True, stdout=subprocess.DEVNULL)
    server.create("/api/v1/nodes", [{"metadata": {"name": f"node-{i}"}, "status": status} for i in range(NODES)])
    for words in (["taint", "nodes", "node.kubernetes.io/not-ready-"], ["wait", "crd", "--for=condition=Established"]):
        subprocess.run([*kubectl, *words, "--all"], check=True, stdout=subprocess.DEVNULL)
    return server


def churn(bench: Bench) -> None:
    """The live controller's memory while 30,000 pods and 15,000 Jobs come and go."""
    with control_plane() as plane:
        server, resident = prepare(bench.remuda, plane), []
        flags = [f"--kubeconfig={plane}/kubeconfig", "--controllers=scheduler,autoscaler", "--provider=simulated"]
        table(f"pods seen, {PODS_AT_ONCE} at a time", "the controller's heap and stacks")
        # With huge pages, memory moves in steps of 2 MiB, and one step is more than all the growth that is allowed.
        env = os.environ | {"MIMALLOC_ALLOW_THP": "0"}
        with subprocess.Popen([bench.remuda, "controller", *flags], env=env, stderr=subprocess.DEVNULL) as controller:
            try:
                for rows in range(1, ROWS + 1):
                    for _ in range(ROUNDS_IN_A_ROW):
                        come_and_go(server)
                    time.sleep(3)
                    # The kernel may drop pages of the binary at any time, which would hide growth.
                    resident.append(memory(controller.pid, "RssAnon"))
                    row(f"{rows * ROUNDS_IN_A_ROW * PODS_AT_ONCE:,}", f"{resident[-1]:.1f} MiB")
            finally:
                controller.terminate()
    # Until the second row, tables and the allocator's pages are still growing to the cluster's size.
    each = (resident[-1] - resident[1]) * 2**20 / ((ROWS - 2) * ROUNDS_IN_A_ROW * PODS_AT_ONCE)
    print(f"\nFrom the second row on, it grows by {each:.0f} bytes a pod.", end=" ")
    print(f"Under {MOST_BYTES_A_POD}: {met(each < MOST_BYTES_A_POD)}.")
