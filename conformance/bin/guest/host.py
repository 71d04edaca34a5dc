"""The programs that make and run the guest. They are unpacked beside its disk, so the host's packages stay put."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from guest import GuestError, run

# Each program, and the Debian package that has it.
QEMU, MMDEBSTRAP = "qemu-system-x86_64", "mmdebstrap"
PACKAGES = {QEMU: "qemu-system-x86", MMDEBSTRAP: "mmdebstrap", "mke2fs": "e2fsprogs"}


def environment(folder: Path) -> dict[str, str]:
    """One in which every program of PACKAGES runs. Those that the host lacks are fetched on first use."""
    root = folder / "host"
    path = os.pathsep.join(
        [os.environ["PATH"], "/usr/sbin", *(str(root / bin) for bin in ("usr/bin", "usr/sbin", "sbin"))]
    )
    if missing := [package for program, package in PACKAGES.items() if not shutil.which(program, path=path)]:
        unpack(missing, root)
    libraries = [root / "usr/lib/x86_64-linux-gnu", root / "lib/x86_64-linux-gnu"]
    return os.environ | {
        "PATH": path,
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries)),
        "QEMU_MODULE_DIR": str(libraries[0] / "qemu"),
    }


def firmware(folder: Path) -> list[Path]:
    return [folder / "host/usr" / part for part in ("share/qemu", "share/seabios", "lib/ipxe/qemu")]


def unpack(packages: list[str], root: Path) -> None:
    if platform.machine() != "x86_64" or not shutil.which("apt-get"):
        raise GuestError(f"the guest needs an x86_64 Debian host, for {' and '.join(packages)}")
    plan = run("apt-get", "install", "--simulate", "--no-install-recommends", *packages)
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as downloads:
        wanted = re.findall(r"^Inst (\S+)", plan, re.MULTILINE)
        subprocess.run(["apt-get", "download", "-qq", *wanted], cwd=downloads, check=True)
        for package in Path(downloads).iterdir():
            run("dpkg", "--extract", package, root)
