"""Build Remuda, time whole runs of it, and print them as tables that say whether each target is met.

Inputs are generated once into the data folder, which takes a few minutes and 3 GB.
"""

import argparse
import os
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

from churn import churn
from harness import ROOT, Bench
from rehearsals import cliffs, explain, karpenter, questions, shapes, small, targets
from servers import agent, race, sandbox

PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part
    for part in (targets, shapes, questions, small, explain, karpenter, cliffs, race, churn, sandbox, agent)
}


def build(parts: list[str]) -> Path:
    """The agent is measured as the image builds it, since features and linking change how much memory it takes."""
    command = ["cargo", "build", "--release", "--locked", "-p", "remuda"]
    if "agent" in parts:
        steps = (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
        command = shlex.split(next(step for step in steps if step.startswith("RUN cargo ")))[1:]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target")}, check=True)
    return ROOT / "target/release/remuda"


def main() -> None:
    listing = "parts:\n" + "\n".join(f"  {name:<11}{part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        "benchmarks/run", description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="all by default")
    parser.add_argument("--shape", action="append", default=[], help="only this shape in the part `shapes`; repeatable")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3, help="how many runs each median is of")
    parser.add_argument("--remuda", type=Path, metavar="BINARY", help="measure this one, and build nothing")
    parser.add_argument("--data", type=Path, metavar="FOLDER", default=ROOT / "target/benchmarks")
    args = parser.parse_args()
    parts = args.parts or list(PARTS)
    if unknown := set(parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    args.data.mkdir(parents=True, exist_ok=True)
    bench = Bench((args.remuda or build(parts)).resolve(), args.data, args.seed, args.runs, args.shape)
    for part in parts:
        print(f"\n## {part}", flush=True)
        PARTS[part](bench)


if __name__ == "__main__":
    main()
