"""Stands in for metrics-server, on loopback, so that a real HorizontalPodAutoscaler can be recorded."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

import loopback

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
        return {
            "kind": "APIResourceList",
            "apiVersion": "v1",
            "groupVersion": f"{GROUP}/{VERSION}",
            "resources": [pods],
        }
    if found := re.fullmatch(f"{ROOT}/namespaces/([^/]+)/pods", url.path):
        selector = quote(parse_qs(url.query).get("labelSelector", [""])[0])
        items = [pod_metrics(pod, used) for pod, used in usage(found[1], selector)]
        return {"kind": "PodMetricsList", "apiVersion": f"{GROUP}/{VERSION}", "metadata": {}, "items": items}
    return None


def start(certificates: Path, usage: Usage) -> list[tuple[str, Json]]:
    """Serves until the program ends. Returns the objects that lead the API server to it, each with its path."""

    port = loopback.serve(certificates, lambda path, _: answer(path, usage))
    service = {"metadata": {"name": "metrics"}, "spec": {"type": "ExternalName", "externalName": "127.0.0.1"}}
    spec = {
        "group": GROUP,
        "version": VERSION,
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
        "insecureSkipTLSVerify": True,
        "service": {"namespace": "kube-system", "name": "metrics", "port": port},
    }
    registration = {"metadata": {"name": f"{VERSION}.{GROUP}"}, "spec": spec}
    return [("/api/v1/namespaces/kube-system/services", service), (API_SERVICES, registration)]
