"""Stands in for metrics-server, on loopback, so that a real HorizontalPodAutoscaler can be recorded."""

import json
import re
import ssl
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

Json = dict[str, Any]
Usage = Callable[[str, str], list[tuple[Json, Json]]]  # From a namespace and a selector to pods and what each uses.

GROUP, VERSION = "metrics.k8s.io", "v1beta1"
ROOT = f"/apis/{GROUP}/{VERSION}"
API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices"
REGISTRATION = f"{API_SERVICES}/{VERSION}.{GROUP}"
THOUSANDTHS = {"m": 1, "": 1000, "Mi": 1000 << 20, "Gi": 1000 << 30}


def share(load: Json, pods: int) -> Json:
    """One pod's part of a `load` step."""
    parts = {}
    for resource in ("cpu", "memory"):
        ((number, unit),) = re.findall(r"^(\d+)(\D*)$", str(load.get(resource, 0)))
        parts[resource] = f"{int(number) * THOUSANDTHS[unit] // pods}m"
    return parts


def pod_metrics(pod: Json, usage: Json) -> Json:
    """The first container uses it all."""
    idle = dict.fromkeys(usage, "0")
    containers = pod["spec"]["containers"]
    return {
        "metadata": {key: pod["metadata"][key] for key in ("name", "namespace", "labels")},
        "timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "window": "0s",
        "containers": [{"name": it["name"], "usage": idle if at else usage} for at, it in enumerate(containers)],
    }


def answer(target: str, usage: Usage) -> Json | None:
    url = urlsplit(target)
    if url.path == ROOT:
        pods = {"name": "pods", "singularName": "", "namespaced": True, "kind": "PodMetrics", "verbs": ["get", "list"]}
        return {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": f"{GROUP}/{VERSION}", "resources": [pods]}
    if found := re.fullmatch(f"{ROOT}/namespaces/([^/]+)/pods", url.path):
        selector = quote(parse_qs(url.query).get("labelSelector", [""])[0])
        items = [pod_metrics(pod, used) for pod, used in usage(found[1], selector)]
        return {"kind": "PodMetricsList", "apiVersion": f"{GROUP}/{VERSION}", "metadata": {}, "items": items}
    return None


def start(certificates: Path, usage: Usage) -> list[tuple[str, Json]]:
    """Serves until the program ends. Returns the objects that lead the API server to it, each with its path."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            found = answer(self.path, usage)
            body = json.dumps(found or {}).encode()
            self.send_response(200 if found else 404)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificates / "apiserver.crt", certificates / "apiserver.key")
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    service = {"metadata": {"name": "metrics"}, "spec": {"type": "ExternalName", "externalName": "127.0.0.1"}}
    spec = {
        "group": GROUP,
        "version": VERSION,
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
        "insecureSkipTLSVerify": True,
        "service": {"namespace": "kube-system", "name": "metrics", "port": server.server_port},
    }
    registration = {"metadata": {"name": f"{VERSION}.{GROUP}"}, "spec": spec}
    return [("/api/v1/namespaces/kube-system/services", service), (API_SERVICES, registration)]
