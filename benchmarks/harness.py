"""What every part needs: inputs that are made once, timed runs, and tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONTROL_PLANE, KUBECTL = ROOT / "conformance/bin/control-plane", ROOT / ".tools/k8s/bin/kubectl"
PODS = 150_000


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

    @property
    def output(self) -> Path:
        """What the last command printed, if `cost` was asked to keep it."""
        return self.data / "output"

    def cost(self, command: list[str], keep_output: bool = False) -> Cost:
        """The median of the runs. A job of over ten seconds is run once."""
        runs: list[tuple[float, float, float]] = []
        # Remuda exits with 1 when its answer is "no", which is an answer like any other.
        answers = (0, 1) if command[0] == str(self.remuda) else (0,)
        destination = self.output if keep_output else Path(os.devnull)
        while len(runs) < self.runs and not (runs and runs[0][0] > 10):
            with tempfile.TemporaryFile("w+") as errors, destination.open("w") as output:
                began = time.monotonic()
                process = subprocess.Popen(command, stdout=output, stderr=errors)
                _, status, usage = os.wait4(process.pid, 0)
                wall = time.monotonic() - began
                if os.waitstatus_to_exitcode(status) not in answers:
                    errors.seek(0)
                    sys.exit(f"{' '.join(command)} failed\n{errors.read()}")
            runs.append((wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
        return Cost(*map(statistics.median, zip(*runs, strict=True)))

    def measure(self, job: str, command: list[str], keep_output: bool = False) -> Cost:
        cost = self.cost(command, keep_output)
        row(job, f"{cost.wall:.2f} s", f"{cost.cpu:.2f} s", f"{cost.mebibytes:.0f} MiB")
        return cost

    def run(self, job: str, command: str, path: Path, *flags: str, keep_output: bool = False) -> Cost:
        return self.measure(job, [str(self.remuda), command, "-f", str(path), "-o", "json", *flags], keep_output)

    def place(self) -> Cost:
        return self.run(f"place {PODS:,} pods on 5,000 nodes", "simulate", self.cluster("manifests"))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def table(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}", flush=True)


def table_of_costs() -> None:
    table("job", "wall", "CPU", "peak memory")


def met(holds: bool) -> str:
    return "yes" if holds else "**no**"


def memory(pid: int, field: str) -> float:
    """In MiB. `VmHWM` is the peak, and `VmRSS` what is resident now."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


@contextmanager
def control_plane() -> Iterator[Path]:
    """A real etcd and API server on loopback. Gives the folder with their kubeconfig, ports and process ids."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            subprocess.run([CONTROL_PLANE, "up", folder], check=True, stdout=subprocess.DEVNULL)
            yield Path(folder)
        finally:
            subprocess.run([CONTROL_PLANE, "down", folder], check=True)
