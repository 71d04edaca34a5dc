"""Makes the guest's disk: Debian, containerd, and the pinned kubelet."""

import json
import os
import shutil
from pathlib import Path

import tools

from guest import API, BUSYBOX, NODE, NODE_IP, GuestError, host, images, run

SIZE = 2 << 30
PACKAGES = [
    *("linux-image-cloud-amd64", "systemd-sysv", "udev", "dbus", "qemu-guest-agent", "busybox-static", "procps"),
    *("containerd", "runc", "containernetworking-plugins", "iptables"),
]
# Where kubeadm puts it, and so where the agent looks.
KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"
STATISTICS = "http://127.0.0.1:10255/stats/summary"
POD_NETWORK = {
    "cniVersion": "0.4.0",
    "name": "pods",
    "type": "ptp",
    "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]},
}

FILES = {
    "etc/hostname": f"{NODE}\n",
    "etc/hosts": f"127.0.0.1 localhost\n{NODE_IP} {NODE}\n",
    "etc/resolv.conf": "",
    "etc/fstab": "/dev/vda / ext4 defaults 0 0\n",
    "etc/systemd/network/guest.network": f"[Match]\nDriver=virtio_net\n[Network]\nAddress={NODE_IP}/24\n",
    "etc/cni/net.d/pods.conf": json.dumps(POD_NETWORK),
    "etc/containerd/config.toml": f"""version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{BUSYBOX}"
disable_apparmor = true
cni = {{bin_dir = "/usr/lib/cni"}}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {{SystemdCgroup = true}}
""",
    "etc/kubernetes/kubeconfig": f"""apiVersion: v1
kind: Config
current-context: reference
clusters: [{{name: reference, cluster: {{server: "https://{API}", insecure-skip-tls-verify: true}}}}]
users: [{{name: admin, user: {{token: admin}}}}]
contexts: [{{name: reference, context: {{cluster: reference, user: admin}}}}]
""",
    "etc/systemd/system/kubelet.service": f"""[Unit]
After=containerd.service dbus.service systemd-logind.service systemd-networkd.service
Wants=containerd.service systemd-logind.service
[Service]
ExecStartPre=/usr/local/bin/route-services
ExecStart=/usr/local/bin/kubelet --config {KUBELET_CONFIG} --v 2 --read-only-port 10255 \\
  --kubeconfig /etc/kubernetes/kubeconfig --node-ip {NODE_IP} --cgroup-driver systemd
Restart=always
[Install]
WantedBy=multi-user.target
""",
    "usr/local/bin/load-image": "#!/bin/sh\nexec ctr --namespace k8s.io images import ${1:-/opt/image.tar}\n",
    # In place of kube-proxy, for the Service `kubernetes` alone.
    "usr/local/bin/route-services": f"""#!/bin/sh -e
iptables -t nat -F PREROUTING
iptables -t nat -F POSTROUTING
iptables -t nat -A PREROUTING -p tcp -d 10.96.0.1 --dport 443 -j DNAT --to-destination {API}
iptables -t nat -A POSTROUTING -d {API.partition(":")[0]} -j MASQUERADE
""",
}


def debian_sources() -> str:
    """The host's own apt sources for Debian's main component, as the lines of a sources.list."""
    lines = run(
        *("apt-get", "indextargets", "--format", "deb $(REPO_URI) $(RELEASE) main"),
        *("Origin: Debian", "Component: main", "Identifier: Packages"),
    )
    if not lines.strip():
        raise GuestError("apt knows no Debian source; run apt-get update")
    return "".join(sorted(set(lines.splitlines(keepends=True))))


def recipe() -> str:
    """What a disk was made from, so that a change makes it again."""
    return json.dumps([SIZE, PACKAGES, FILES, (tools.K8S_BIN.parent / ".pins").read_text()])


def is_built(folder: Path) -> bool:
    stamp = folder / "recipe.json"
    return stamp.exists() and stamp.read_text() == recipe()


def make_filesystem(path: Path, *options: str | Path) -> None:
    path.unlink(missing_ok=True)
    with path.open("wb") as file:
        file.truncate(SIZE)
    run("mke2fs", "-q", "-t", "ext4", "-m", "0", *options, path, env=host.environment(path.parent))


def build(folder: Path) -> None:
    root, sources, options = folder / "root", folder / "sources.list", folder / "apt.conf"
    if os.geteuid() != 0:
        raise GuestError("only root can make the guest's disk")
    if root.exists():
        raise GuestError(f"{root} is left from a failed build; remove it once nothing is mounted there")
    tools.install()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "recipe.json").unlink(missing_ok=True)
    env = host.environment(folder)
    sources.write_text(debian_sources())
    options.write_text(run("apt-config", "dump", "--no-empty", "Acquire"))
    release = sources.read_text().split()[2].split("-")[0]
    choices = ["--variant=apt", f"--include={','.join(PACKAGES)}", f"--aptopt={options}"]
    run(host.MMDEBSTRAP, *choices, release, root, sources, env=env)
    for copy in (sources, options, root / "etc/apt/sources.list", root / "etc/apt/apt.conf.d/99mmdebstrap"):
        copy.unlink(missing_ok=True)

    for name, content in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).unlink(missing_ok=True)
        (root / name).write_text(content)
        (root / name).chmod(0o755 if content.startswith("#!") else 0o644)
    shutil.copy(tools.K8S_BIN / "kubelet", root / "usr/local/bin")
    shutil.copy(root / "bin/busybox", folder)
    shutil.copy(max(root.glob("boot/vmlinuz-*")), folder / "kernel")
    shutil.copy(max(root.glob("boot/initrd.img-*")), folder / "initrd")
    (root / "opt/image.tar").write_bytes(images.busybox(folder / "busybox"))
    run("chroot", root, "systemctl", "--quiet", "enable", "systemd-networkd")
    # It waits for its disk to be mounted.
    run("chroot", root, "systemctl", "--quiet", "disable", "containerd")

    make_filesystem(folder / "disk.img", "-d", root)
    shutil.rmtree(root)
    (folder / "recipe.json").write_text(recipe())
