//! From a line in a log to a new machine, with the chart's own arguments, files and service accounts.

use std::io::Write;

use serde_json::{Value as Json, json};

use crate::objects::{condition, host, is_ready, name, pod_spec, pool, taints, workload};
use crate::plane::Plane;
use crate::{wait_for, wait_until};

fn values(log: &str) -> Json {
    let fans = json!({
        "plugin": "filelog", "logPath": log, "lookback": "5m", "source": "fan-monitor",
        "pluginConfig": {"timestamp": r"^\S+", "message": r"^\S+ (.*)", "timestampFormat": "2006-01-02T15:04:05Z07:00"},
        "conditions": [{"type": "FanProblem", "reason": "FansTurn", "message": "all fans turn"}],
        "rules": [{"type": "permanent", "condition": "FanProblem", "reason": "FanStopped", "pattern": r"fan\d+ stopped"}],
    });
    let rule =
        json!({"condition": "FanProblem", "taint": "example.com/hot:NoSchedule", "drain": true, "replace": true});
    json!({
        "agent": {"monitors": {"fans": fans}, "kernelRules": false},
        "controller": {
            "controllers": ["remedy", "autoscaler"], "provider": "simulated", "dryRun": false, "leaseDuration": "1m",
            "settings": {
                "conditionRules": [rule], "nodeStartup": "0s", "scanInterval": "1s", "nodeDeleteDelayAfterTaint": "1s",
            },
        },
    })
}

#[test]
fn a_fault_in_a_log_ends_in_a_new_node() {
    let plane = Plane::up(&["scheduler", "controller-manager"], "");
    let (release, log) = (plane.release("remuda", "ops"), plane.write("fans.log", ""));
    release.install(&values(&log), "--create-namespace");
    plane.create([pool("general", "test", 2, 3)]);
    let controller = release.run("deployment", "controller", "");
    let first_nodes = wait_for("the nodes are Ready", || Some(plane.ready_nodes()).filter(|nodes| nodes.len() == 2));
    // Two pods fill a node, so none can move until there is a new one.
    plane.create([workload("Deployment", "web", 4, &pod_spec(800, "tolerations: [],"))]);
    plane.kubectl("create pdb web --selector app=web --min-available 4");
    wait_until("the pods run", || plane.ready_pods("web") == 4);

    let sick = first_nodes[0].as_str();
    let node = || plane.get(&format!("nodes/{sick}"));
    let tenants = || -> Vec<String> {
        plane.pods_of("web").iter().filter(|pod| host(pod) == Some(sick)).map(|pod| name(pod).into()).collect()
    };
    let agent = release.run("daemonset", "agent", sick);
    wait_until("the agent reports health", || condition(&node(), "FanProblem")["status"] == "False");
    assert_eq!((taints(&node()), agent.get("/healthz").0), (Vec::new(), 200));
    let doomed = tenants();

    let mut file = std::fs::OpenOptions::new().append(true).open(&log).unwrap();
    writeln!(file, "{:.0} fan2 stopped", jiff::Timestamp::now()).unwrap();
    wait_until("the node is tainted", || taints(&node()).contains(&"example.com/hot:NoSchedule".into()));
    let problem = condition(&node(), "FanProblem").clone();
    assert_eq!([&problem["status"], &problem["reason"], &problem["message"]], ["True", "FanStopped", "fan2 stopped"]);
    wait_until("the agent's Event is written", || !plane.list("events?fieldSelector=reason=FanStopped").is_empty());
    controller.wait_to_say(&format!("the drain of {sick} waits for budget default/web"));
    assert_eq!((doomed.len(), tenants()), (2, doomed.clone()));

    plane.kubectl(r#"patch pdb web -p {"spec":{"minAvailable":3}}"#);
    wait_until("the node is replaced", || {
        let (nodes, ready) = (plane.list("nodes"), plane.ready_pods("web"));
        assert!(ready >= 3, "only {ready} pods are Ready");
        ready == 4 && nodes.len() == 2 && nodes.iter().all(|node| name(node) != sick)
    });
    wait_until("the pool is at rest", || plane.pool_status("general")["state"] == "Provisioned");
    assert!(plane.ready_nodes().contains(&first_nodes[1]));
    assert_eq!((plane.machines().len(), plane.unended_machines()), (3, 2));
    let evictions = plane.done("create", "pods/eviction");
    let of_web = evictions.iter().map(|entry| &entry["objectRef"]).filter(|pod| pod["namespace"] == "default");
    let mut evicted: Vec<&str> = of_web.map(|pod| pod["name"].as_str().unwrap()).collect();
    evicted.sort_unstable();
    assert_eq!(evicted, doomed);

    // The chart's own pods came through it too: two controllers, and an agent on each node.
    wait_until("the release is whole", || {
        let pods = plane.list("namespaces/ops/pods");
        pods.iter().filter(|pod| is_ready(pod) && host(pod) != Some(sick)).count() == 4
    });
}
