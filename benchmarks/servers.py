"""The parts that run servers: the live scheduler, the sandbox and the agent."""

import base64
import http.client
import json
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from harness import KUBECTL, PODS, ROOT, Bench, control_plane, memory, met, row, table_of_costs


def race(bench: Bench) -> None:
    """kube-scheduler and `remuda controller` bind the same backlog on a real API server."""
    backlog = bench.cluster("pending", 5000, 10_000)
    command = [str(ROOT / "conformance/bin/race-schedulers"), str(backlog), "--remuda", str(bench.remuda)]
    results = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    table_of_costs()
    for name, result in results.items():
        bound, rate = result["bound"], result["podsPerSecond"]
        job = f"{name} binds {bound:,} pods, {rate} a second, {result['violations']} against a rule"
        print(f"| {job} | {bound / max(rate, 1):.0f} s | {result['cpuSeconds']} s | {result['peakMiB']} MiB |")
    rehearsed = PODS / bench.place().wall
    times = rehearsed / results["kube-scheduler"]["podsPerSecond"]
    print(f"\nA rehearsal places {rehearsed:,.0f} pods a second, {times:,.0f} times kube-scheduler's rate.", end=" ")
    print(f"At least 700 times: {met(times >= 700)}.")


@contextmanager
def serving(job: str, command: list[str], kubeconfig: Path) -> Iterator[int]:
    """Starts a sandbox, and prints how soon it answered. Gives its process id."""
    began = time.monotonic()
    with subprocess.Popen(
        [*command, "--write-kubeconfig", str(kubeconfig)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not kubeconfig.exists() and server.poll() is None:
                time.sleep(0.002)
            await_ready(kubeconfig)
            elapsed(job, began, [server.pid])
            yield server.pid
        finally:
            server.terminate()


def await_ready(kubeconfig: Path) -> None:
    """Asks as `control-plane up` does, without the time that kubectl takes to start."""
    config = yaml.safe_load(kubeconfig.read_text())
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
    link = http.client.HTTPSConnection(cluster["server"].removeprefix("https://"), context=tls, timeout=600)
    link.request("GET", "/api/v1/namespaces", headers={"Authorization": f"Bearer {user['token']}"})
    if link.getresponse().status != 200:
        sys.exit("the sandbox does not answer")


def elapsed(job: str, began: float, pids: list[int]) -> None:
    row(job, f"{time.monotonic() - began:.2f} s", "", f"{sum(memory(pid, 'VmHWM') for pid in pids):.0f} MiB")


def sandbox(bench: Bench) -> None:
    """How soon it answers, beside a real control plane, and kubectl on 150,000 pods."""
    table_of_costs()
    began = time.monotonic()
    with control_plane() as plane:
        elapsed("start etcd and kube-apiserver", began, [int(path.read_text()) for path in plane.glob("*.pid")])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with serving("start a sandbox of 3 nodes", [str(bench.remuda), "sandbox", "--nodes", "3"], folder / "small"):
            pass
        command = [str(bench.remuda), "sandbox", "-f", str(bench.cluster("snapshot"))]
        with serving("start a sandbox of the snapshot", command, folder / "large") as pid:
            kubectl = [str(KUBECTL), f"--kubeconfig={name}/large", f"--cache-dir={name}/cache"]
            for words in (["get", "pods", "-A"], ["drain", "node-00007", "--timeout=5m"]):
                began = time.monotonic()
                subprocess.run([*kubectl, *words], check=True, stdout=subprocess.DEVNULL)
                elapsed(f"`kubectl {' '.join(words[:3])}` on it", began, [pid])


def agent(bench: Bench) -> None:
    """At rest and under a flood of log lines, in the image's build."""
    table_of_costs()
    subprocess.run([sys.executable, ROOT / "benchmarks/agent.py", bench.remuda], check=True)
