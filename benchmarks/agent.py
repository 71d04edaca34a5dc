"""Measure `remuda agent` on a real API server: at rest, and under a flood of log lines. Prints rows of a table."""

import argparse
import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import met

ROOT = Path(__file__).resolve().parent.parent
RULES = ROOT / "crates/remuda-detector/src/config/kernel-rules.json"
NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "worker-1"}}
IDLE_SECONDS = 60
RATE, FLOOD_SECONDS, BATCH = 100_000, 10, 1000
NOISE = [
    "IN=eth0 OUT= MAC=02:42:ac:11:00:02 SRC=10.0.{}.7 DST=10.0.0.9 LEN=60 TOS=0x00 TTL=63 PROTO=TCP SPT=4100 DPT=443",
    "cni0: port {}(veth3f2a) entered forwarding state",
    'audit: type=1400 audit(1700000000.{}:88): apparmor="DENIED" operation="ptrace" profile="docker-default"',
]
PROBLEM = "Memory cgroup out of memory: Killed process {} (java) total-vm:900kB, anon-rss:800kB, file-rss:0kB"
# One line in a hundred is a problem, and each has its own message.
MESSAGES = [(NOISE[number % len(NOISE)] if number % 100 else PROBLEM).format(number) for number in range(BATCH)]


@dataclass
class Agent:
    pid: int
    address: str

    def metric(self, start: str) -> int:
        link = http.client.HTTPConnection(self.address, timeout=60)
        link.request("GET", "/metrics")
        lines = link.getresponse().read().decode().splitlines()
        return sum(int(line.split()[-1]) for line in lines if line.startswith(start))

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def mebibytes(self, name: str) -> float:
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(name)) / 1024

    def row(self, job: str, wall: float) -> None:
        print(f"| {job} | {wall:.2f} s | {self.cpu_seconds():.2f} s | {self.mebibytes('VmHWM'):.1f} MiB |", flush=True)


def wait_until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not holds():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting until {what}")
        time.sleep(0.02)


@contextmanager
def running(remuda: Path, folder: Path, *flags: str) -> Iterator[Agent]:
    """Gives it once it has written its conditions."""
    log = folder / "agent.log"
    cluster = ["--node", "worker-1", "--kubeconfig", str(folder / "kubeconfig"), "--listen", "127.0.0.1:0"]
    with log.open("w") as stderr, subprocess.Popen([remuda, "agent", *cluster, *flags], stderr=stderr) as process:
        try:
            wait_until("the agent reports", lambda: "reported the conditions" in log.read_text())
            serving = next(line for line in log.read_text().splitlines() if "serving" in line)
            yield Agent(process.pid, json.loads(serving)["address"])
        finally:
            process.terminate()


def idle(agent: Agent) -> None:
    for _ in range(IDLE_SECONDS // 10):
        time.sleep(10)
        agent.metric("problem_gauge")
    resident, own = agent.mebibytes("VmRSS"), agent.mebibytes("RssAnon")
    job = f"the agent at rest: {resident:.1f} MiB resident, of which {own:.1f} MiB is not files"
    agent.row(f"{job}. At most 15 MiB: {met(resident <= 15)}", IDLE_SECONDS)


def flood(agent: Agent, kind: str, log: Path, prefix: Callable[[], str]) -> None:
    """Into a file, since a pipe would slow the writer down to the reader's pace."""
    total, began, worst = RATE * FLOOD_SECONDS, time.monotonic(), 0
    with log.open("ab", buffering=0) as file:
        for written in range(BATCH, total + 1, BATCH):
            start = prefix()
            file.write((start + f"\n{start}".join(MESSAGES) + "\n").encode())
            if written % (RATE // 4) == 0:
                worst = max(worst, written - agent.metric("remuda_log_lines_total"))
            time.sleep(max(0, began + written / RATE - time.monotonic()))
    rate = total / (time.monotonic() - began)
    wait_until("every line is read", lambda: agent.metric("remuda_log_lines_total") == total)
    wall = time.monotonic() - began
    if agent.metric("problem_counter") != total // 100:
        sys.exit("the agent missed a problem")
    agent.row(f"it reads {total:,} {kind} at {rate:,.0f} a second, at most {worst / RATE:.2f} s behind", wall)


def kernel_prefix() -> str:
    return f"4,1,{time.clock_gettime_ns(time.CLOCK_BOOTTIME) // 1000},-;"


def syslog_prefix() -> str:
    return time.strftime("%b %e %H:%M:%S worker-1 kernel: [1234.567890] ")


def measure(remuda: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, plane = Path(name), ROOT / "conformance/bin/control-plane"
        kmsg, syslog, monitor = folder / "kmsg", folder / "syslog", folder / "monitor.json"
        form = {"timestamp": "^.{15}", "timestampFormat": "Jan _2 15:04:05", "message": r"kernel: \[.*\] (.*)"}
        as_file = {"plugin": "filelog", "logPath": str(syslog), "pluginConfig": form, "bufferSize": 10}
        monitor.write_text(json.dumps(json.loads(RULES.read_text()) | as_file))
        kmsg.touch()
        syslog.touch()
        try:
            subprocess.run([plane, "up", name], check=True, stdout=subprocess.DEVNULL)
            kubectl = [str(ROOT / ".tools/k8s/bin/kubectl"), f"--kubeconfig={name}/kubeconfig", f"--cache-dir={name}"]
            subprocess.run(
                [*kubectl, "create", "-f-"], input=json.dumps(NODE).encode(), check=True, capture_output=True
            )
            with running(remuda, folder, "--kmsg", str(kmsg)) as agent:
                idle(agent)
                flood(agent, "kernel records", kmsg, kernel_prefix)
            with running(remuda, folder, "--monitor", str(monitor)) as agent:
                flood(agent, "lines of syslog", syslog, syslog_prefix)
        finally:
            subprocess.run([plane, "down", name], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("remuda", type=Path, help="a release build")
    measure(parser.parse_args().remuda.resolve())
