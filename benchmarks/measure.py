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
GENERATE_SHAPE = ROOT / "benchmarks/generate-shape"
PODS = 150_000
JSON_LOAD = "import gc, json, sys; gc.disable(); json.load(open(sys.argv[1]))"


ONE_MORE_REPLICA = """
import json, sys
first = next(it for it in json.load(sys.stdin)["items"] if it["kind"] == "Deployment" and it["spec"]["replicas"] > 2)
first["spec"]["replicas"] += 1
json.dump(first, sys.stdout)
"""


@dataclass
class Cost:
    wall: float
    cpu: float
    mebibytes: float


@dataclass
class Bench:
    remuda: Path
    data: Path
    seed: int
    runs: int
    shapes: list[str]

    def make(self, name: str, command: list[str], source: Path = Path(os.devnull)) -> Path:
        path = self.data / f"seed-{self.seed}-{name}"
        if not path.exists():
            draft = path.with_suffix(".draft")
            with source.open() as stdin, draft.open("w") as stdout:
                subprocess.run([sys.executable, *command], stdin=stdin, stdout=stdout, check=True)
            draft.rename(path)
        return path

    def cluster(self, form: str, nodes: int = 5000, pods: int = PODS) -> Path:
        sizes = ["--nodes", str(nodes), "--pods", str(pods), "--seed", str(self.seed)]
        return self.make(f"{form}-{nodes}-{pods}.json", [str(ROOT / "conformance/bin/generate-cluster"), form, *sizes])

    def one_more_replica(self) -> Path:
        return self.make("change.json", ["-c", ONE_MORE_REPLICA], self.cluster("manifests"))

    def untidy(self, form: str) -> Path:
        return self.make(f"untidy.{form}", [str(ROOT / "benchmarks/untidy-export"), form], self.cluster("snapshot"))

    def shape(self, name: str, size: int, arguments: list[str]) -> list[str]:
        """The command that runs one of `generate-shape`'s shapes."""
        script = [str(GENERATE_SHAPE), name, str(size)]
        files: dict[str, Callable[[], Path]] = {
            "cluster.json": lambda: self.make(f"{name}-{size}.json", script),
            "scenario.json": lambda: self.make(f"{name}-{size}-scenario.json", [*script, "--scenario"]),
            "report.html": lambda: self.data / "report.html",
        }
        return [str(self.remuda), *(str(files[word]()) if word in files else word for word in arguments)]

    def cost(self, command: list[str]) -> Cost:
        """The median of the runs. A job of over ten seconds is run once."""
        runs: list[tuple[float, float, float]] = []
        # Remuda exits with 1 when its answer is "no", which is an answer like any other.
        answers = (0, 1) if command[0] == str(self.remuda) else (0,)
        while len(runs) < self.runs and not (runs and runs[0][0] > 10):
            with tempfile.TemporaryFile("w+") as errors:
                began = time.monotonic()
                process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
                _, status, usage = os.wait4(process.pid, 0)
                if os.waitstatus_to_exitcode(status) not in answers:
                    errors.seek(0)
                    sys.exit(f"{' '.join(command)} failed\n{errors.read()}")
            runs.append((time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
        return Cost(*map(statistics.median, zip(*runs, strict=True)))

    def measure(self, job: str, command: list[str]) -> Cost:
        cost = self.cost(command)
        print(f"| {job} | {cost.wall:.2f} s | {cost.cpu:.2f} s | {cost.mebibytes:.0f} MiB |", flush=True)
        return cost

    def run(self, job: str, command: str, path: Path, *flags: str) -> Cost:
        return self.measure(job, [str(self.remuda), command, "-f", str(path), "-o", "json", *flags])

    def place(self) -> Cost:
        return self.run(f"place {PODS:,} pods on 5,000 nodes", "simulate", self.cluster("manifests"))


def table(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}", flush=True)


def table_of_costs() -> None:
    table("job", "wall", "CPU", "peak memory")


def met(holds: bool) -> str:
    return "yes" if holds else "**no**"


def targets(bench: Bench) -> None:
    snapshot = bench.cluster("snapshot")
    table_of_costs()
    bench.place()
    bench.run("the same, a tenth of the size", "simulate", bench.cluster("manifests", 500, 15_000))
    python = bench.measure("Python's `json.load` of the snapshot", [sys.executable, "-c", JSON_LOAD, str(snapshot)])
    node = bench.run("fail one node of the snapshot", "simulate", snapshot, "--fail", "node-00007")
    zone = bench.run("fail a zone of it", "simulate", snapshot, "--fail-zone", "us-east-1a")
    sweep = bench.run("sweep its 5,000 nodes", "sweep", snapshot, "--no-remedies")
    table("job", "wall, as a multiple of `json.load`", "at most", "peak memory", "met, in 500 MiB")
    for job, cost, most in (("fail one node", node, 0.4), ("fail a zone", zone, 1), ("sweep 5,000 nodes", sweep, 1.5)):
        ratio = cost.wall / python.wall
        holds = ratio <= most and cost.mebibytes <= 500
        print(f"| {job} | {ratio:.2f} | {most} | {cost.mebibytes:.0f} MiB | {met(holds)} |")


def questions(bench: Bench) -> None:
    snapshot = bench.cluster("snapshot")
    table_of_costs()
    bench.run("sweep the snapshot's 5,000 nodes, with remedies", "sweep", snapshot)
    bench.run("size it to survive a zone", "size", snapshot, "--survive", "zone")
    bench.run("diff of one Deployment", "diff", snapshot, str(bench.one_more_replica()))
    bench.run("upgrade every node at a surge of 10%", "upgrade", snapshot, "--surge", "10%")


def shapes(bench: Bench) -> None:
    """Ten times the input may cost 15 times the CPU, or else under a second."""
    listing = subprocess.run([sys.executable, GENERATE_SHAPE, "--list"], check=True, stdout=subprocess.PIPE, text=True)
    table("shape", "usual size", "CPU", "CPU at ten times the size", "ratio", "at most 15, or under 1 s")
    usual_cpu = {}
    for name, size, *arguments in map(str.split, listing.stdout.splitlines()):
        if bench.shapes and name not in bench.shapes:
            continue
        usual, large = (bench.cost(bench.shape(name, int(size) * times, arguments)).cpu for times in (1, 10))
        ratio, usual_cpu[name] = large / usual, usual
        cells = f"{int(size):,} | {usual:.2f} s | {large:.2f} s | {ratio:.1f} | {met(ratio <= 15 or large < 1)}"
        print(f"| `{name}` | {cells} |", flush=True)
    if unknown := set(bench.shapes) - usual_cpu.keys():
        sys.exit(f"no such shape: {', '.join(sorted(unknown))}. `benchmarks/generate-shape --list` names them")
    if seconds := usual_cpu.get("sweep-zone"):
        print(f"\n`sweep-zone` at 100 nodes takes {seconds:.2f} s of CPU. Under 2 s: {met(seconds < 2)}.")


def cliffs(bench: Bench) -> None:
    table_of_costs()
    for form in ("json", "yaml"):
        path = bench.untidy(form)
        job = f"fail one node of kubectl's {form.upper()}, {path.stat().st_size / 1e6:,.0f} MB"
        bench.run(job, "simulate", path, "--fail", "node-00007")
    bench.run("sweep its 5,000 nodes", "sweep", bench.untidy("json"), "--no-remedies")
    bench.run("fail a zone of it", "simulate", bench.untidy("json"), "--fail-zone", "us-east-1a")
    large = bench.cluster("manifests", 50_000, 1_000_000)
    bench.run("place 1,000,000 pods on 50,000 nodes, and fail one", "simulate", large, "--fail", "node-00007")


def karpenter(bench: Bench) -> None:
    def cluster(nodes: int) -> Path:
        script = [str(ROOT / "benchmarks/karpenter-cluster"), "--nodes", str(nodes), "--seed", str(bench.seed)]
        return bench.make(f"karpenter-{nodes}.json", script)

    table_of_costs()
    bench.run("launch nodes for 10,000 pods, from all AWS types", "simulate", cluster(0), "--duration", "2m")
    bench.run("consolidate 1,000 nodes for a day", "simulate", cluster(1000), "--duration", "24h")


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
    table_of_costs()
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
    table_of_costs()
    subprocess.run([sys.executable, ROOT / "benchmarks/agent.py", bench.remuda], check=True)


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part for part in (targets, shapes, questions, cliffs, karpenter, race, sandbox, agent)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, prog="benchmarks/run")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument("--shape", action="append", default=[], help="only this shape in the part `shapes`; repeatable")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--remuda", type=Path, default=ROOT / "target/release/remuda")
    parser.add_argument("--data", type=Path, default=ROOT / "target/benchmarks")
    args = parser.parse_args()
    if unknown := set(args.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    args.data.mkdir(parents=True, exist_ok=True)
    for part in args.parts or PARTS:
        PARTS[part](Bench(args.remuda, args.data, args.seed, args.runs, args.shape))


if __name__ == "__main__":
    main()
