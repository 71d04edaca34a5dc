"""Container images, as archives that `ctr images import` takes."""

import hashlib
import io
import json
import re
import shlex
import tarfile
from pathlib import Path, PurePosixPath

import tools

from guest import BUSYBOX, GuestError, Obj, run


def archive(files: dict[str, bytes], links: dict[str, str]) -> bytes:
    buffer = io.BytesIO()
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents} - {"."}
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name in sorted(folders):
            entry = tarfile.TarInfo(name)
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(entry)
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
        for name, target in links.items():
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            tar.addfile(entry)
    return buffer.getvalue()


def image(name: str, layer: bytes, process: Obj) -> bytes:
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": process,
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    documents = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    return archive({"layer.tar": layer, **documents}, {})


def busybox(program: Path) -> bytes:
    """Busybox alone. Its default command sleeps, so it also stands in for the pause image."""
    links = {f"bin/{name}": "busybox" for name in run(program, "--list").split() if name != "busybox"}
    layer = archive({"bin/busybox": program.read_bytes()}, links)
    return image(BUSYBOX, layer, {"Env": ["PATH=/bin"], "Cmd": ["sleep", "2147483647"]})


def ballast(name: str, size: int) -> bytes:
    """An image that no pod can use, and only takes room."""
    return image(name, archive({"ballast": name.encode().ljust(size, b"\0")}, {}), {})


def remuda(name: str, binary: Path) -> bytes:
    """The Dockerfile's last stage, with the libraries that the binary was linked to in place of the base image's."""
    libraries = re.findall(r"(/\S+) \(0x", run("ldd", binary))
    files = {library.lstrip("/"): Path(library).read_bytes() for library in libraries}
    process: Obj = {}
    for line in (tools.ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2].splitlines():
        match shlex.split(line.removesuffix("\\"), comments=True):
            case ["COPY", "--from=build", _, target]:
                files[target.lstrip("/")] = binary.read_bytes()
            case ["COPY", *sources, folder]:
                files |= {folder.lstrip("/") + source: (tools.ROOT / source).read_bytes() for source in sources}
            case ["USER", user]:
                process["User"] = user
            case ["ENTRYPOINT", *_]:
                process["Entrypoint"] = json.loads(line.removeprefix("ENTRYPOINT"))
    if process.keys() != {"User", "Entrypoint"}:
        raise GuestError("the Dockerfile's last stage has no USER or no ENTRYPOINT")
    return image(name, archive(files, {}), process)
