"""Stands in for the pods behind admission webhooks. It allows everything, and fails while a Service has no pod."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import loopback

Json = dict[str, Any]


def is_configuration(obj: Json) -> bool:
    return bool(obj["kind"].endswith("WebhookConfiguration"))


def start(certificates: Path, configurations: list[Json], serves: Callable[[str], bool]) -> list[Json]:
    """Returns the configurations with its URL in place of each Service. `serves` gets one as namespace/name."""

    def answer(path: str, review: Json) -> Json | None:
        verdict = {"uid": review["request"]["uid"], "allowed": True}
        reply = {"apiVersion": review["apiVersion"], "kind": review["kind"], "response": verdict}
        return reply if serves(urlsplit(path).path[1:]) else None

    port = loopback.serve(certificates, answer)
    authority = base64.b64encode((certificates / "apiserver.crt").read_bytes()).decode()

    def redirected(webhook: Json) -> Json:
        url = "https://127.0.0.1:{port}/{namespace}/{name}".format(port=port, **webhook["clientConfig"]["service"])
        return webhook | {"clientConfig": {"url": url, "caBundle": authority}}

    return [given | {"webhooks": [redirected(webhook) for webhook in given["webhooks"]]} for given in configurations]
