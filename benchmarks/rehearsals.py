"""The parts that time commands on files."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from harness import ROOT, Bench, Cost, met, row, table, table_of_costs

GENERATE_SHAPE = ROOT / "benchmarks/generate-shape"
JSON_LOAD = "import gc, json, sys; gc.disable(); json.load(open(sys.argv[1]))"
ONE_MORE_REPLICA = """
import json, sys
first = next(it for it in json.load(sys.stdin)["items"] if it["kind"] == "Deployment" and it["spec"]["replicas"] > 2)
first["spec"]["replicas"] += 1
json.dump(first, sys.stdout)
"""


def shape(bench: Bench, name: str, size: int) -> Path:
    return bench.make(f"{name}-{size}.json", [str(GENERATE_SHAPE), name, str(size)])


def one_more_replica(bench: Bench, manifests: Path) -> Path:
    return bench.make(f"change-of-{manifests.name}", ["-c", ONE_MORE_REPLICA], manifests)


def multiples(of: str, base: Cost, most_mebibytes: int, jobs: list[tuple[str, Cost, float]]) -> None:
    table("job", f"wall, as a multiple of {of}", "at most", "peak memory", f"met, in {most_mebibytes:,} MiB")
    for job, cost, most in jobs:
        ratio = cost.wall / base.wall
        holds = ratio <= most and cost.mebibytes <= most_mebibytes
        row(job, f"{ratio:.2f}", most, f"{cost.mebibytes:.0f} MiB", met(holds))


def targets(bench: Bench) -> None:
    """Placing, failing and sweeping 5,000 nodes, beside Python's json.load."""
    snapshot = bench.cluster("snapshot")
    table_of_costs()
    bench.place()
    bench.run("the same, a tenth of the size", "simulate", bench.cluster("manifests", 500, 15_000))
    python = bench.measure("Python's `json.load` of the snapshot", [sys.executable, "-c", JSON_LOAD, str(snapshot)])
    node = bench.run("fail one node of the snapshot", "simulate", snapshot, "--fail", "node-00007")
    zone = bench.run("fail a zone of it", "simulate", snapshot, "--fail-zone", "us-east-1a")
    sweep = bench.run("sweep its 5,000 nodes", "sweep", snapshot, "--no-remedies")
    jobs = [("fail one node", node, 0.4), ("fail a zone", zone, 1), ("sweep 5,000 nodes", sweep, 1.5)]
    multiples("`json.load`", python, 500, jobs)


def shapes(bench: Bench) -> None:
    """Each shape of generate-shape, at its usual size and at ten times that."""
    listing = subprocess.run([sys.executable, GENERATE_SHAPE, "--list"], check=True, stdout=subprocess.PIPE, text=True)
    known = {name: (int(size), arguments) for name, size, *arguments in map(str.split, listing.stdout.splitlines())}
    if unknown := set(bench.shapes) - known.keys():
        sys.exit(f"no such shape: {', '.join(sorted(unknown))}. `benchmarks/generate-shape --list` names them")

    def cpu_seconds(name: str, size: int, arguments: list[str]) -> float:
        scenario = [str(GENERATE_SHAPE), name, str(size), "--scenario"]
        files: dict[str, Callable[[], Path]] = {
            "cluster.json": lambda: shape(bench, name, size),
            "scenario.json": lambda: bench.make(f"{name}-{size}-scenario.json", scenario),
            "report.html": lambda: bench.data / "report.html",
        }
        words = [str(files[word]()) if word in files else word for word in arguments]
        return bench.cost([str(bench.remuda), *words]).cpu

    table("shape", "usual size", "CPU", "CPU at ten times the size", "ratio", "at most 15, or under 1 s")
    usual_cpu = {}
    for name in bench.shapes or known:
        size, arguments = known[name]
        usual, large = (cpu_seconds(name, size * times, arguments) for times in (1, 10))
        ratio, usual_cpu[name] = large / usual, usual
        row(f"`{name}`", f"{size:,}", f"{usual:.2f} s", f"{large:.2f} s", f"{ratio:.1f}", met(ratio <= 15 or large < 1))
    if seconds := usual_cpu.get("sweep-zone"):
        print(f"\n`sweep-zone` at 100 nodes takes {seconds:.2f} s of CPU. Under 2 s: {met(seconds < 2)}.")


def questions(bench: Bench) -> None:
    """diff, upgrade and size on 5,000 nodes, beside a plain sweep."""
    snapshot, change = bench.cluster("snapshot"), one_more_replica(bench, bench.cluster("manifests"))
    table_of_costs()
    sweep = bench.run("sweep the snapshot's 5,000 nodes", "sweep", snapshot, "--no-remedies")
    bench.run("the same, with remedies", "sweep", snapshot)
    diff = bench.run("`diff` of one Deployment", "diff", snapshot, str(change))
    upgrade = bench.run("`upgrade` of every node at a surge of 10%", "upgrade", snapshot, "--surge", "10%")
    size = bench.run("`size --survive zone`", "size", snapshot, "--survive", "zone", keep_output=True)
    answer = json.loads(bench.output.read_text())
    multiples("the plain sweep", sweep, 1024, [("`diff`", diff, 1), ("`upgrade`", upgrade, 5), ("`size`", size, 5)])
    above = answer["usdPerHour"] / answer["lowerBoundUsdPerHour"] - 1
    print(f"\n`size` is {above:.1%} above its lower bound. At most 15%: {met(above <= 0.15)}.")


def small(bench: Bench) -> None:
    """diff, upgrade and size on 50 workloads, and what the table of instance types adds to a start."""
    cluster = shape(bench, "mixed-workloads", 50)
    change = str(one_more_replica(bench, cluster))
    table("on 50 workloads", "wall", "within a second")
    for command, *flags in (["diff", change], ["upgrade"], ["size"], ["size", "--survive", "zone"]):
        wall = bench.cost([str(bench.remuda), command, "-f", str(cluster), *flags]).wall
        row(f"`{' '.join(word for word in (command, *flags) if word != change)}`", f"{wall:.2f} s", met(wall < 1))

    def start(labels: dict[str, str]) -> float:
        path, capacity = bench.data / "node.json", {"cpu": "4", "memory": "16Gi", "pods": "58"}
        node = {"metadata": {"name": "node-0", "labels": labels}, "status": {"capacity": capacity}}
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "Node", **node}))
        return min(bench.cost([str(bench.remuda), "simulate", "-f", str(path)]).wall for _ in range(10)) * 1000

    typed, untyped = start({"node.kubernetes.io/instance-type": "m5.xlarge"}), start({})
    print(
        f"\nA run on one node takes {typed:.1f} ms if it names an instance type, and {untyped:.1f} ms if not.", end=" "
    )
    print(f"At most 5 ms more: {met(typed - untyped <= 5)}.")


def explain(bench: Bench) -> None:
    """The JSON of explain --pending for 10,000 pods on 1,000 nodes, folded and not."""
    command = [str(bench.remuda), "explain", "--pending", "-f", str(shape(bench, "explain-pending", 10_000)), "-o=json"]
    table("`explain --pending -o json`", "wall", "CPU", "peak memory", "output")
    for job, flags in (("with `--fold`", ["--fold"]), ("without", [])):
        cost, size = bench.cost([*command, *flags], keep_output=True), bench.output.stat().st_size
        row(job, f"{cost.wall:.2f} s", f"{cost.cpu:.2f} s", f"{cost.mebibytes:.0f} MiB", f"{size / 1e6:,.1f} MB")
    bench.output.unlink()


def karpenter(bench: Bench) -> None:
    """Provisioning for 10,000 pods, and a day of consolidation."""

    def cluster(nodes: int) -> Path:
        script = [str(ROOT / "benchmarks/karpenter-cluster"), "--nodes", str(nodes), "--seed", str(bench.seed)]
        return bench.make(f"karpenter-{nodes}.json", script)

    table("job", "wall", "CPU", "peak memory", "CPU, at most", "met, in 500 MiB")
    for job, nodes, duration, most in (
        ("launch nodes for 10,000 pods, from all AWS types", 0, "2m", 2),
        ("consolidate 1,000 nodes for a day", 1000, "24h", 10),
    ):
        cost = bench.cost([str(bench.remuda), "simulate", "-f", str(cluster(nodes)), "--duration", duration, "-o=json"])
        holds = cost.cpu <= most and cost.mebibytes <= 500
        row(job, f"{cost.wall:.2f} s", f"{cost.cpu:.2f} s", f"{cost.mebibytes:.0f} MiB", f"{most} s", met(holds))


def cliffs(bench: Bench) -> None:
    """kubectl's untidy exports, and a million pods."""

    def untidy(form: str) -> Path:
        return bench.make(f"untidy.{form}", [str(ROOT / "benchmarks/untidy-export"), form], bench.cluster("snapshot"))

    table_of_costs()
    for form in ("json", "yaml"):
        path = untidy(form)
        job = f"fail one node of kubectl's {form.upper()}, {path.stat().st_size / 1e6:,.0f} MB"
        bench.run(job, "simulate", path, "--fail", "node-00007")
    bench.run("sweep its 5,000 nodes", "sweep", untidy("json"), "--no-remedies")
    bench.run("fail a zone of it", "simulate", untidy("json"), "--fail-zone", "us-east-1a")
    large = bench.cluster("manifests", 50_000, 1_000_000)
    bench.run("place 1,000,000 pods on 50,000 nodes, and fail one", "simulate", large, "--fail", "node-00007")
