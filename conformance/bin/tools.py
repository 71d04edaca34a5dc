"""What the programs in this folder share: the pinned tools, and the finding of cases."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / ".tools/venv"
K8S_BIN = ROOT / ".tools/k8s/bin"
CONTROL_PLANE = ROOT / "conformance/bin/control-plane"


def install() -> None:
    if status := subprocess.run([ROOT / "scripts/install-tools"], check=False).returncode:
        sys.exit(status)


def enter_venv() -> None:
    """Start this program again in the pinned Python environment, unless it is there already."""
    if Path(sys.prefix).resolve() != VENV.resolve():
        install()
        python = str(VENV / "bin/python")
        os.execv(python, [python, *sys.argv])


def yaml_documents(path: Path) -> list[Any]:
    import yaml  # Only the venv is sure to have it.

    return [document for document in yaml.safe_load_all(path.read_text()) if document]


def find_cases(folders: list[Path], marker: str) -> list[Path]:
    """Every folder at or under these that holds `marker`. A mistyped folder must not pass as an empty one."""
    cases: dict[Path, None] = {}
    for folder in folders:
        found = sorted(path.parent.resolve() for path in folder.rglob(marker))
        if not found:
            sys.exit(f"no cases in {folder}: nothing was checked")
        cases |= dict.fromkeys(found)
    return list(cases)
