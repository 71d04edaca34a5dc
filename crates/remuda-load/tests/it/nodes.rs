//! Nodes that are written by hand, stood in for, or made.

use std::collections::BTreeSet;

use remuda_load::Request;

use crate::*;

fn requesting(amounts: &str) -> String {
    format!("containers: [{{name: main, resources: {{limits: {{{amounts}}}}}}}]")
}

fn apart(key: &str) -> String {
    let term = format!("{{topologyKey: {key}, labelSelector: {{matchLabels: {{app: web}}}}}}");
    format!("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}")
}

fn zones(cluster: &Cluster) -> usize {
    cluster.nodes().filter_map(|(_, node)| node.zone()).collect::<BTreeSet<_>>().len()
}

#[test]
fn a_node_written_by_hand_is_as_its_kubelet_would_report_it() {
    let typed = "{kind: Node, metadata: {name: typed, labels: {node.kubernetes.io/instance-type: c5.2xlarge}}}";
    let loaded = load(&[&node("sized"), typed, "{kind: Node, metadata: {name: blank}}"]);
    for (name, cpu) in [("sized", 4000), ("typed", 8000), ("blank", 4000)] {
        let node = loaded.cluster.node_named(name.into()).unwrap();
        assert!(node.is_ready() && node.allocatable.cpu > cpu - 100, "{name}");
        assert_eq!(
            (node.capacity.cpu, node.allocatable.pods, node.labels.get("kubernetes.io/hostname")),
            (cpu, 110, Some(name.into()))
        );
    }
    assert_noted(&loaded, &["no size", ": blank"]);
}

#[test]
fn stand_ins_hold_their_pods_and_carry_what_those_select() {
    let large = format!("nodeName: ip-1, nodeSelector: {{disk: ssd}}, {}", requesting("cpu: 40, nvidia.com/gpu: 2"));
    let loaded = load(&[
        &pod("name: a", &large, ""),
        &pod("name: b", "nodeName: ip-2", ""),
        &pod("name: done", "nodeName: gone", "phase: Succeeded"),
    ]);
    let [first, second] = ["ip-1", "ip-2"].map(|name| loaded.cluster.node_named(name.into()).unwrap());
    assert!(first.allocatable.cpu >= 40_000 && first.allocatable.get("nvidia.com/gpu") >= 2);
    assert_eq!(
        (first.labels.get("disk"), second.labels.get("disk"), loaded.cluster.node_count()),
        (Some("ssd".into()), None, 2)
    );
    assert_noted(&loaded, &["kubectl get nodes", "ip-1 and ip-2"]);
}

#[test]
fn flags_make_nodes_or_say_why_not() {
    let web = workload("Deployment", "", "", "");
    let request = |nodes, zones, machine: &str| Request {
        nodes: Some(nodes),
        zones: Some(zones),
        instance_type: Some(machine.into()),
        ..Request::default()
    };
    let cluster = try_load(&[&web], &request(3, 2, "c6g.large")).unwrap().cluster;
    let made: Vec<String> =
        cluster.nodes().map(|(_, node)| format!("{} {}", node.name, node.zone().unwrap())).collect();
    assert_eq!(made, ["worker-1 us-east-1a", "worker-2 us-east-1b", "worker-3 us-east-1a"]);
    assert!(cluster.nodes().all(|(_, node)| node.labels.get("beta.kubernetes.io/arch") == Some("arm64".into())));
    let cases = [
        (web.clone(), request(3, 1, "m5.lrage"), r#"did you mean "m5.large"?"#),
        (web.clone(), request(2_000_000_000, 1, "m5.large"), "--nodes must be from 1 to 100000"),
        (web, request(3, 0, "m5.large"), "--zones must be from 1"),
        (node("a"), request(3, 1, "m5.large"), "for input without nodes"),
    ];
    for (object, request, wanted) in cases {
        let refusal = try_load(&[&object], &request).unwrap_err();
        assert!(refusal.contains(wanted), "{refusal}");
    }
}

#[test]
fn the_cluster_that_is_made_holds_the_pods_with_a_node_to_spare() {
    let daemons = workload("DaemonSet", "", "", &requesting("cpu: 1500m"));
    for (replicas, cpu) in [(1, 100), (40, 1000), (7, 30_000), (2, 200_000), (2000, 500), (900, 0)] {
        let web = workload("Deployment", "", &format!("replicas: {replicas}"), &requesting(&format!("cpu: {cpu}m")));
        let cluster = load(&[&web, &daemons]).cluster;
        let size = &cluster.nodes().next().unwrap().1.allocatable;
        let each = ((size.cpu - 1500) / cpu.max(1)).min(size.pods - 1);
        let (nodes, needed) = (cluster.node_count(), (replicas as usize).div_ceil(each as usize));
        assert!(nodes > needed && nodes <= 2 * needed + 1 && zones(&cluster) == 3, "{replicas} of {cpu}m on {nodes}");
    }
}

#[test]
fn pods_that_keep_apart_get_a_node_or_a_zone_each() {
    let cases = [
        (apart("kubernetes.io/hostname"), 6, 3),
        (apart("topology.kubernetes.io/zone"), 5, 5),
        ("containers: [{ports: [{containerPort: 80, hostPort: 80}]}]".into(), 6, 3),
    ];
    for (spec, nodes, zone_count) in cases {
        let cluster = load(&[&workload("Deployment", "", "replicas: 5", &spec)]).cluster;
        assert_eq!((cluster.node_count(), zones(&cluster)), (nodes, zone_count), "{spec}");
    }
}

#[test]
fn every_selector_finds_two_nodes_even_when_they_conflict() {
    let selectors = [
        "node-role.kubernetes.io/control-plane: ''",
        "pool: a",
        "pool: b",
        "kubernetes.io/os: windows",
        "topology.kubernetes.io/zone: eu-1",
    ];
    let objects: Vec<String> = (0..)
        .zip(selectors)
        .map(|(n, wanted)| {
            workload("Deployment", &format!("namespace: n{n}"), "", &format!("nodeSelector: {{{wanted}}}"))
        })
        .collect();
    let loaded = load(&objects.iter().map(String::as_str).collect::<Vec<_>>());
    for (_, workload) in loaded.cluster.workloads() {
        let hosts = loaded.cluster.nodes().filter(|(_, node)| workload.template.spec.selects(node.name, &node.labels));
        assert!(hosts.count() >= 2, "{}", workload.key);
    }
    assert_noted(&loaded, &["carry the labels that pods select"]);
}
