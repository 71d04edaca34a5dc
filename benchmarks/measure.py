"""Time whole runs of Remuda, and print them as a table. `benchmarks/run` builds it first.

Inputs are generated once into the data folder, which takes a few minutes and 3 GB.
"""

import argparse
import base64
import http.client
import json
import os
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent
JSON_LOAD = "import gc, json, sys; gc.disable(); json.load(open(sys.argv[1]))"


ONE_MORE_REPLICA = """
import json, sys
first = next(it for it in json.load(sys.stdin)["items"] if it["kind"] == "Deployment" and it["spec"]["replicas"] > 2)
first["spec"]["replicas"] += 1
json.dump(first, sys.stdout)
"""


@dataclass
class Bench:
    remuda: Path
    data: Path
    seed: int
    runs: int

    def make(self, name: str, command: list[str], source: Path = Path(os.devnull)) -> Path:
        path = self.data / f"seed-{self.seed}-{name}"
        if not path.exists():
            draft = path.with_suffix(".draft")
            with source.open() as stdin, draft.open("w") as stdout:
                subprocess.run([sys.executable, *command], stdin=stdin, stdout=stdout, check=True)
            draft.rename(path)
        return path

    def cluster(self, form: str, nodes: int = 5000, pods: int = 150_000) -> Path:
        sizes = ["--nodes", str(nodes), "--pods", str(pods), "--seed", str(self.seed)]
        return self.make(f"{form}-{nodes}-{pods}.json", [str(ROOT / "conformance/bin/generate-cluster"), form, *sizes])

    def one_more_replica(self) -> Path:
        return self.make("change.json", ["-c", ONE_MORE_REPLICA], self.cluster("manifests"))

    def untidy(self, form: str) -> Path:
        return self.make(f"untidy.{form}", [str(ROOT / "benchmarks/untidy-export"), form], self.cluster("snapshot"))

    def measure(self, job: str, command: list[str]) -> None:
        """Prints the median of the runs. A job of over ten seconds is run once."""
        runs: list[tuple[float, float, float]] = []
        while len(runs) < self.runs and not (runs and runs[0][0] > 10):
            began = time.monotonic()
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"{' '.join(command)} failed")
            runs.append((time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
        wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
        print(f"| {job} | {wall:.2f} s | {cpu:.2f} s | {memory:.0f} MiB |", flush=True)

    def run(self, job: str, command: str, path: Path, *flags: str) -> None:
        self.measure(job, [str(self.remuda), command, "-f", str(path), "-o", "json", *flags])


def targets(bench: Bench) -> None:
    snapshot = bench.cluster("snapshot")
    bench.run("place 150,000 pods on 5,000 nodes", "simulate", bench.cluster("manifests"))
    bench.run("the same, a tenth of the size", "simulate", bench.cluster("manifests", 500, 15_000))
    bench.measure("Python's `json.load` of the snapshot", [sys.executable, "-c", JSON_LOAD, str(snapshot)])
    bench.run("fail one node of the snapshot", "simulate", snapshot, "--fail", "node-00007")
    bench.run("sweep its 5,000 nodes", "sweep", snapshot, "--no-remedies")
    bench.run("the same, with remedies", "sweep", snapshot)
    bench.run("size it to survive a zone", "size", snapshot, "--survive", "zone")
    bench.run("diff of one Deployment", "diff", snapshot, str(bench.one_more_replica()))
    bench.run("upgrade every node at a surge of 10%", "upgrade", snapshot, "--surge", "10%")


def cliffs(bench: Bench) -> None:
    for form in ("json", "yaml"):
        path = bench.untidy(form)
        job = f"fail one node of kubectl's {form.upper()}, {path.stat().st_size / 1e6:,.0f} MB"
        bench.run(job, "simulate", path, "--fail", "node-00007")
    bench.run("sweep its 5,000 nodes", "sweep", bench.untidy("json"), "--no-remedies")
    bench.run("fail a zone of it", "simulate", bench.untidy("json"), "--fail-zone", "us-east-1a")
    bench.run("fail a zone of the snapshot", "simulate", bench.cluster("snapshot"), "--fail-zone", "us-east-1a")
    large = bench.cluster("manifests", 50_000, 1_000_000)
    bench.run("place 1,000,000 pods on 50,000 nodes, and fail one", "simulate", large, "--fail", "node-00007")


def karpenter(bench: Bench) -> None:
    def cluster(nodes: int) -> Path:
        script = [str(ROOT / "benchmarks/karpenter-cluster"), "--nodes", str(nodes), "--seed", str(bench.seed)]
        return bench.make(f"karpenter-{nodes}.json", script)

    bench.run("launch nodes for 10,000 pods, from all AWS types", "simulate", cluster(0), "--duration", "2m")
    bench.run("consolidate 1,000 nodes for a day", "simulate", cluster(1000), "--duration", "24h")


def race(bench: Bench) -> None:
    """kube-scheduler and `remuda controller` bind the same backlog on a real API server."""
    backlog = bench.cluster("pending", 5000, 10_000)
    command = [str(ROOT / "conformance/bin/race-schedulers"), str(backlog), "--remuda", str(bench.remuda)]
    for name, result in json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout).items():
        bound, rate = result["bound"], result["podsPerSecond"]
        job = f"{name} binds {bound:,} pods, {rate} a second, {result['violations']} against a rule"
        print(f"| {job} | {bound / max(rate, 1):.0f} s | {result['cpuSeconds']} s | {result['peakMiB']} MiB |")


def peak_memory(pids: list[int]) -> float:
    lines = [line for pid in pids for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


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
            print(f"| {job} | {time.monotonic() - began:.2f} s | | {peak_memory([server.pid]):.0f} MiB |", flush=True)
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


def sandbox(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, plane = Path(name), str(ROOT / "conformance/bin/control-plane")
        began = time.monotonic()
        try:
            subprocess.run([plane, "up", name], check=True, stdout=subprocess.DEVNULL)
            seconds, pids = time.monotonic() - began, [int(path.read_text()) for path in folder.glob("*.pid")]
            print(f"| start etcd and kube-apiserver | {seconds:.2f} s | | {peak_memory(pids):.0f} MiB |")
        finally:
            subprocess.run([plane, "down", name], check=True)
        with serving("start a sandbox of 3 nodes", [str(bench.remuda), "sandbox", "--nodes", "3"], folder / "small"):
            pass
        command = [str(bench.remuda), "sandbox", "-f", str(bench.cluster("snapshot"))]
        with serving("start a sandbox of the snapshot", command, folder / "large") as pid:
            kubectl = [str(ROOT / ".tools/k8s/bin/kubectl"), f"--kubeconfig={name}/large", f"--cache-dir={name}/cache"]
            for words in (["get", "pods", "-A"], ["drain", "node-00007", "--timeout=5m"]):
                began = time.monotonic()
                subprocess.run([*kubectl, *words], check=True, stdout=subprocess.DEVNULL)
                job, seconds = f"`kubectl {' '.join(words[:3])}` on it", time.monotonic() - began
                print(f"| {job} | {seconds:.2f} s | | {peak_memory([pid]):.0f} MiB |", flush=True)


def agent(bench: Bench) -> None:
    sys.stdout.flush()
    subprocess.run([sys.executable, ROOT / "benchmarks/agent.py", bench.remuda], check=True)


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part for part in (targets, cliffs, karpenter, race, sandbox, agent)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, prog="benchmarks/run")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--remuda", type=Path, default=ROOT / "target/release/remuda")
    parser.add_argument("--data", type=Path, default=ROOT / "target/benchmarks")
    args = parser.parse_args()
    if unknown := set(args.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    args.data.mkdir(parents=True, exist_ok=True)
    print("| job | wall | CPU | peak memory |\n| --- | --- | --- | --- |")
    for part in args.parts or PARTS:
        PARTS[part](Bench(args.remuda, args.data, args.seed, args.runs))


if __name__ == "__main__":
    main()
