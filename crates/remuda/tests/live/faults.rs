//! Leaders that are killed, an API server that restarts, and a connection that stalls.

use serde_json::Value as Json;

use crate::objects::{host, is_ready, is_terminating, name, pod, pod_spec, pool, taints, workload};
use crate::plane::{Plane, WITHOUT_NODE_CONTROLLERS};
use crate::pools::BRISK_AUTOSCALER;
use crate::process::{Controller, leader_first};
use crate::proxy::Proxy;
use crate::{now, seconds, wait_for, wait_until};

#[test]
fn a_killed_leader_leaves_nothing_half_done() {
    let plane = Plane::up(&["controller-manager"], "");
    plane.install_crds();
    plane.create([pool("general", "test", 0, 10)]);
    let flags =
        format!("--controllers scheduler,autoscaler {BRISK_AUTOSCALER} --set nodeStartup=5s --lease-duration 6s");
    let [leader, standby] = leader_first([plane.controller(&flags), plane.controller(&flags)]);

    // Two pods fit on a node.
    plane.create([workload("Deployment", "web", 8, &pod_spec(800, "schedulerName: remuda, tolerations: [],"))]);
    leader.wait_to_say("launch ");
    drop(leader);
    let successor = plane.controller(&flags);
    wait_until("the scale-up is over", || {
        plane.ready_pods("web") == 8 && plane.pool_status("general")["state"] == "Provisioned"
    });
    assert_eq!((plane.machines().len(), plane.list("nodes").len()), (4, 4));
    assert_eq!(plane.done("create", "pods/eviction").len(), 0);
    plane.assert_no_node_is_overbooked();

    // Lowering the maximum drains a node, and the budget holds that drain open half way: the first pod's replacement
    // has nowhere to go, so the second pod has to stay.
    plane.kubectl("create pdb web --selector app=web --max-unavailable 1");
    let budget = || plane.get("/apis/policy/v1/namespaces/default/poddisruptionbudgets/web");
    wait_until("the budget is counted", || budget()["status"]["disruptionsAllowed"] == 1);
    let [leader, standby] = leader_first([standby, successor]);
    plane.kubectl(r#"patch awsnodepool general --type merge -p {"spec":{"maxNodeCount":3}}"#);
    wait_until("one pod is evicted", || !plane.done("create", "pods/eviction").is_empty());
    drop(leader);
    let leaving = plane.pool_status("general")["intent"]["removals"][0]["node"].as_str().unwrap().to_owned();
    wait_until("the successor finds the drain blocked", || {
        standby.is_acting()
            && plane.pods_of("web").iter().all(|pod| !is_terminating(pod))
            && plane.ready_pods("web") == 7
    });
    assert_eq!(plane.done("create", "pods/eviction").len(), 1);

    let kept = |pods: Vec<Json>| -> Vec<String> {
        pods.iter().filter(|pod| host(pod).is_some_and(|node| node != leaving)).map(|pod| name(pod).into()).collect()
    };
    let others = kept(plane.pods_of("web"));
    plane.kubectl("delete pdb web");
    wait_until("the node is gone", || {
        plane.list("nodes").len() == 3 && plane.pool_status("general")["state"] == "Provisioned"
    });
    assert_eq!((others.len(), kept(plane.pods_of("web"))), (6, others));
    assert_eq!((plane.machines().len(), plane.unended_machines()), (4, 3));
    assert!(plane.list("nodes").iter().all(|node| name(node) != leaving && taints(node).is_empty()));
    plane.assert_no_node_is_overbooked();
}

const GRACE: f64 = 15.0;
const BRIEF_TOLERATION: f64 = 12.0;
const LONG_TOLERATION: f64 = 70.0;

#[test]
fn outages_evict_nothing_and_move_no_countdown() {
    let plane = Plane::up(&["controller-manager"], WITHOUT_NODE_CONTROLLERS);
    plane.install_crds();
    plane.create([pool("general", "test", 3, 3)]);
    let grace = format!("--set nodeMonitorGracePeriod={GRACE}s");
    // The kubelets are in a process of their own, which the stall does not touch.
    let _kubelets = plane.controller(&format!(
        "--controllers autoscaler {BRISK_AUTOSCALER} --set nodeStartup=0s --lease-duration 5m {grace}"
    ));
    let nodes = wait_for("the nodes are Ready", || Some(plane.ready_nodes()).filter(|nodes| nodes.len() == 3));
    let tolerant = |name: &str, node: &str, time: f64| {
        let toleration = format!("{{key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: {time}}}");
        pod(
            name,
            100,
            &format!(
                "schedulerName: remuda, nodeSelector: {{kubernetes.io/hostname: {node}}}, tolerations: [{toleration}],"
            ),
        )
    };
    plane.create([
        tolerant("spared", &nodes[0], BRIEF_TOLERATION),
        tolerant("due", &nodes[1], LONG_TOLERATION),
        tolerant("undated", &nodes[2], LONG_TOLERATION),
    ]);

    // Its lease outlasts the stall, so only its own sense of staleness holds it back.
    let flags =
        format!("--controllers scheduler,node-lifecycle,taint-eviction --take-over --lease-duration 36s {grace}");
    let proxy = Proxy::to(&plane, &plane.account(&flags));
    let first = Controller::start(&proxy.kubeconfig, &flags);
    wait_until("the pods run", || plane.list("pods").iter().filter(|pod| is_ready(pod)).count() == 3);
    let tainted = taint(&plane, &nodes[1]);
    // This sets no timeAdded.
    let tainted_by_kubectl = now();
    plane.kubectl(&format!("taint node {} repair:NoExecute", nodes[2]));
    let kubectl_was_done = now();
    taint(&plane, &nodes[0]);
    // A pod that comes after the taints, and is refused for them, shows that they have been seen.
    plane.create([pod(
        "probe",
        100,
        &format!("schedulerName: remuda, nodeSelector: {{kubernetes.io/hostname: {}}},", nodes[0]),
    )]);
    first.wait_to_say("mark default/probe unschedulable");

    let (stall, stalled) = (proxy.stall(), now());
    plane.kubectl(&format!("taint node {} repair-", nodes[0]));
    wait_until("it holds still", || first.get("/readyz").0 == 503);
    assert!(now() - stalled < GRACE, "the stall was noticed only after {:.0}s", now() - stalled);
    wait_until("every node would seem silent, and the toleration over", || now() - stalled > GRACE + 5.0);
    drop(stall);
    wait_until("it acts again", || first.is_acting());

    plane.restart_api_server(|| wait_until("it holds still", || first.get("/readyz").0 == 503));
    wait_until("it acts again", || first.is_acting());
    assert_eq!(first.said("mark general-"), Vec::<Json>::new());
    drop(first);

    // Its successor need not wait out the long lease.
    plane.kubectl("delete leases -n kube-system remuda-scheduler-remuda remuda-node-lifecycle remuda-taint-eviction");
    let second = plane.controller(&flags);
    let took_over = seconds(&second.wait_to_say("the view of the cluster is current")["timestamp"]);
    for (pod, earliest, latest) in [("due", tainted, tainted), ("undated", tainted_by_kubectl, kubectl_was_done)] {
        let deletion = || plane.done("delete", "pods").into_iter().find(|entry| entry["objectRef"]["name"] == pod);
        let deleted = seconds(&wait_for("the pod is deleted", deletion)["requestReceivedTimestamp"]);
        let after = deleted - earliest;
        assert!(after >= LONG_TOLERATION, "{pod} was deleted early, after {after:.1}s");
        assert!(
            deleted < (latest + LONG_TOLERATION).max(took_over) + 15.0,
            "{pod} was deleted late, after {after:.1}s"
        );
    }
    assert!(plane.pod("spared").is_some_and(|pod| is_ready(&pod)));
    assert_eq!((plane.ready_nodes(), plane.machines().len()), (nodes, 3));
}

/// Returns its `timeAdded`.
fn taint(plane: &Plane, node: &str) -> f64 {
    let added = Json::from(format!("{:.0}", jiff::Timestamp::now()));
    plane.kubectl(&format!(
        r#"patch node {node} -p {{"spec":{{"taints":[{{"key":"repair","effect":"NoExecute","timeAdded":{added}}}]}}}}"#
    ));
    seconds(&added)
}
