"""What check-guest checks. Each returns what it saw, or raises GuestError."""

import json
import time
from datetime import datetime

from guest import BUSYBOX, NODE, GuestError, Obj, chart
from guest.cluster import Cluster, conditions, container_id, is_ready
from guest.machine import DEFAULT_CONFIG, until

MI = 1 << 20
THRESHOLD = 400 * MI
KUBELET_CONFIG = f"""{DEFAULT_CONFIG}evictionHard: {{memory.available: "{THRESHOLD}"}}
mergeDefaultEvictionSettings: true
evictionPressureTransitionPeriod: 10s
"""
# The two measure up to 10 s apart, on a machine that does not stand still.
SLACK = {"memory.available": 8 * MI, "available": MI, "inodesFree": 10, "pid.available": 5}
COMPARISONS = 20
# The chart's own condition rule.
TAINT, RULE_SECONDS = "remuda.dev/sick", 60


def require(holds: object, what: str) -> None:
    if not holds:
        raise GuestError(f"it is not so that {what}")


def pod_spec(command: str, resources: Obj) -> Obj:
    container = {"name": "app", "image": BUSYBOX, "command": ["sh", "-c", command], "resources": resources}
    return {"containers": [container], "terminationGracePeriodSeconds": 1}


def pod(name: str, spec: Obj) -> Obj:
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def await_event(cluster: Cluster, reason: str, part: str) -> str:
    def find() -> str | None:
        events = cluster.api.items(
            f"namespaces/default/events?fieldSelector=reason={reason},involvedObject.name={NODE}"
        )
        return next((event["message"] for event in events if part in event["message"]), None)

    return until(f"the node has an Event {reason} with {part!r}", find)


def await_condition(cluster: Cluster, kind: str, status: str) -> Obj:
    def find() -> Obj | None:
        condition = conditions(cluster.node()).get(kind, {})
        return condition if condition.get("status") == status else None

    return until(f"{kind} is {status}", find)


def the_chart_runs(cluster: Cluster) -> list[str]:
    chart.install(cluster)
    until("the agent is Ready", lambda: any(map(is_ready, chart.pods(cluster, "agent"))))
    until("both controllers are Ready", lambda: sum(map(is_ready, chart.pods(cluster, "controller"))) == 2)
    # They are False only while their logs can be read, and only the pod's token lets it say so.
    for kind in ("KernelDeadlock", "FanProblem"):
        await_condition(cluster, kind, "False")
    account = chart.pods(cluster, "agent")[0]["spec"]["serviceAccountName"]
    require(account == "remuda-agent", f"the agent has its own service account, and not {account}")
    return []


def kubelet_signals(summary: Obj) -> dict[str, tuple[int, int]]:
    """What is left of each signal, and its capacity, as the kubelet's eviction manager takes them."""
    node = summary["node"]
    memory, limit = node["memory"], node["rlimit"]
    signals = {
        "memory.available": (memory["availableBytes"], memory["availableBytes"] + memory["workingSetBytes"]),
        "pid.available": (limit["maxpid"] - limit["curproc"], limit["maxpid"]),
    }
    disks = {"nodefs": node["fs"], "imagefs": node["runtime"]["imageFs"], "containerfs": node["runtime"]["containerFs"]}
    for name, disk in disks.items():
        signals[f"{name}.available"] = disk["availableBytes"], disk["capacityBytes"]
        signals[f"{name}.inodesFree"] = disk["inodesFree"], disk["inodes"]
    return signals


def the_signals_are_the_kubelets(cluster: Cluster) -> list[str]:
    for _ in range(COMPARISONS):
        theirs, metrics = kubelet_signals(cluster.machine.statistics()), chart.agent_metrics(cluster)
        seen, agree = [], True
        for signal, (available, capacity) in theirs.items():
            ours = [metrics.get(f'remuda_signal_{part}{{signal="{signal}"}}', -1) for part in ("available", "capacity")]
            slack = SLACK.get(signal) or SLACK[signal.partition(".")[2]]
            agree &= abs(ours[0] - available) <= slack and ours[1] == capacity
            seen.append(f"{signal}: the agent has {ours[0]} of {ours[1]}, the kubelet {available} of {capacity}")
        if agree:
            level = metrics.get('remuda_signal_threshold{kind="hard",signal="memory.available"}')
            require(level == THRESHOLD, f"the agent has the threshold of the kubelet's config.yaml, and not {level}")
            return seen
        time.sleep(5)
    raise GuestError("\n  ".join(["they never agreed", *seen]))


def leave_memory(cluster: Cluster, available: int, file: str) -> None:
    excess = cluster.machine.statistics()["node"]["memory"]["availableBytes"] - available
    cluster.machine.sh(f"fallocate -l {excess} /dev/shm/{file}")


def the_pod_it_warns_of_is_evicted(cluster: Cluster) -> list[str]:
    # Mebibytes used and requested. The one to go is not the largest, the furthest above its request, or first by name.
    plans = {"large": (160, 200), "precious": (120, 10), "careless": (30, 10), "greedy": (100, 20)}
    cluster.api.apply(
        {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 9}
    )
    for name, (used, request) in plans.items():
        # dd keeps its buffer for as long as nobody reads the pipe.
        spec = pod_spec(f"dd if=/dev/zero bs={used}M count=1 | sleep 1d", {"requests": {"memory": f"{request}Mi"}})
        cluster.api.apply(pod(name, spec | ({"priorityClassName": "high"} if name == "precious" else {})))

    def have_grown() -> bool:
        used = {it["podRef"]["name"]: it.get("memory", {}) for it in cluster.machine.statistics()["pods"]}
        return all(used.get(name, {}).get("workingSetBytes", 0) >= plan[0] * MI for name, plan in plans.items())

    def evicted() -> list[str]:
        return [name for name, it in cluster.pods().items() if it["status"].get("reason") == "Evicted"]

    until("the pods have their memory", have_grown, pause=5)
    time.sleep(15)  # for the node's own figure to follow
    leave_memory(cluster, THRESHOLD + 50 * MI, "near")
    warning = await_event(cluster, "EvictionThresholdNear", "memory.available")
    require(not evicted(), "the warning comes before any eviction")
    named = sorted(
        (name for name in plans if f"default/{name}" in warning), key=lambda name: warning.index(f"default/{name}")
    )
    cluster.machine.sh(f"fallocate -l {90 * MI} /dev/shm/crossed")
    gone = until("the kubelet evicts a pod", evicted)
    cluster.machine.sh("rm /dev/shm/near /dev/shm/crossed")
    require(gone == named[:1], f"the kubelet evicted the first pod of {warning!r}, and not {gone}")
    message = cluster.pods()[gone[0]]["status"]["message"]
    cluster.api.kubectl("delete", "pods", *plans)
    await_condition(cluster, "MemoryPressure", "False")
    return [f"the agent: {warning}", f"the kubelet, of {gone[0]}: {message}"]


def it_follows_journald(cluster: Cluster) -> list[str]:
    def say(line: str) -> None:
        cluster.machine.sh(f"echo {line} | systemd-cat --identifier fand")

    cluster.machine.sh("echo fan9 stopped | systemd-cat --identifier another")
    say("fan1 is slow")
    seen = [await_event(cluster, "FanSlow", "fan1")]
    # journald compresses a message of this length.
    say("fan2 is slow" + " and slower" * 100)
    await_event(cluster, "FanSlow", "fan2")
    cluster.machine.sh("journalctl --rotate && systemctl restart systemd-journald")
    say("fan3 stopped")
    message = await_condition(cluster, "FanProblem", "True")["message"]
    require(message == "fan3 stopped", f"only fand's lines count, and not {message!r}")
    count = chart.agent_metrics(cluster)['problem_counter{reason="FanSlow"}']
    require(count == 2, f"each of 2 lines counts once across a rotation; the count is {count}")
    return [*seen, message]


def it_reports_the_kernels_oom_kill(cluster: Cluster) -> list[str]:
    spec = pod_spec("exec dd if=/dev/zero of=/dev/null bs=64M count=1", {"limits": {"memory": "32Mi"}})
    cluster.api.apply(pod("glutton", spec | {"restartPolicy": "Never"}))
    return [await_event(cluster, "OOMKilling", "(dd)")]


def a_kernel_line_drains_the_node(cluster: Cluster) -> list[str]:
    cluster.api.kubectl("create", "deployment", "web", f"--image={BUSYBOX}")
    web = until("web is Ready", lambda: next(filter(is_ready, cluster.api.items("pods?labelSelector=app=web")), None))
    name, tasks = web["metadata"]["name"], "ctr --namespace k8s.io tasks list --quiet"
    require(container_id(web) in cluster.machine.sh(tasks), "web's container runs")

    def is_tainted() -> bool:
        return any(taint["key"] == TAINT for taint in cluster.node()["spec"].get("taints", []))

    def eviction() -> Obj | None:
        return conditions(cluster.pods()[name]).get("DisruptionTarget")

    cluster.machine.sh("echo '<3>INFO: task containerd:412 blocked for more than 120 seconds.' >/dev/kmsg")
    condition = await_condition(cluster, "KernelDeadlock", "True")
    require(not is_tainted() and not eviction(), "the rule waits")
    # The pod ignores SIGTERM, so it stays to be seen for its 30 s of grace.
    target = until("web is evicted", eviction)
    require(is_tainted() and cluster.node()["spec"].get("unschedulable"), "the taint and the cordon come first")
    require(target["reason"] == "EvictionByEvictionAPI", f"it went by an eviction, and not {target['reason']}")
    raised, evicted = (datetime.fromisoformat(each["lastTransitionTime"]) for each in (condition, target))
    waited = (evicted - raised).total_seconds()
    require(waited >= RULE_SECONDS, f"the rule waited {RULE_SECONDS} s, and not {waited}")
    until("web is gone", lambda: name not in cluster.pods())
    require(container_id(web) not in cluster.machine.sh(tasks), "web's container has stopped")
    return [f"{condition['reason']}: {condition['message']}", f"{name} was evicted {waited:.0f} s later"]


def the_agent_had_no_trouble(cluster: Cluster) -> list[str]:
    agent = chart.pods(cluster, "agent")[0]
    require(is_ready(agent) and not agent["status"]["containerStatuses"][0]["restartCount"], "it never restarted")
    entries = [json.loads(line) for line in chart.logs(cluster, "agent").splitlines()]
    troubles = [entry for entry in entries if entry["level"] != "INFO"]
    require(entries and not troubles, f"its log has no warning: {troubles}")
    return []


ALL = [
    the_chart_runs,
    the_signals_are_the_kubelets,
    the_pod_it_warns_of_is_evicted,
    it_follows_journald,
    it_reports_the_kernels_oom_kill,
    a_kernel_line_drains_the_node,
    the_agent_had_no_trouble,
]
