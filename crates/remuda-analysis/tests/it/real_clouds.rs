//! Dead zones, spot notices, eksctl's groups, and the Cluster Autoscaler that an input has.

use serde_json::{Value, json};

use crate::{matching, rehearse, times, workload};

fn node(name: &str, zone: &str, labels: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Node, metadata: {{name: {name}, \
            labels: {{topology.kubernetes.io/zone: {zone}, {labels}}}}},
          status: {{capacity: {{cpu: 4, memory: 16Gi}}}}}}\n"
    )
}

/// `container` is the rest of its one container's fields.
fn owner(kind: &str, name: &str, replicas: u32, container: &str, spec: &str) -> String {
    let replicas = if kind == "DaemonSet" { String::new() } else { format!("replicas: {replicas},") };
    format!(
        "---\n{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{{replicas} \
            selector: {{matchLabels: {{app: {name}}}}},
          template: {{metadata: {{labels: {{app: {name}}}}}, \
            spec: {{containers: [{{name: main, {container}}}], {spec}}}}}}}}}\n"
    )
}

fn web(replicas: u32, cpu: &str) -> String {
    owner("Deployment", "web", replicas, &format!("image: web, resources: {{requests: {{cpu: {cpu}}}}}"), "")
}

fn autoscaler(args: &str) -> String {
    owner(
        "Deployment",
        "scaler",
        1,
        &format!("image: 'registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.0', args: [{args}]"),
        "",
    )
}

fn eksctl(groups: &str) -> String {
    format!(
        "---\n{{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, \
            metadata: {{name: shop, region: us-east-1}}, {groups}}}\n"
    )
}

fn zones(outcome: &Value) -> Vec<&str> {
    let mut zones: Vec<_> =
        matching(outcome, "nodes", json!({"ready": "True"})).iter().map(|it| it["zone"].as_str().unwrap()).collect();
    zones.sort_unstable();
    zones
}

fn verdict(outcome: &Value) -> &str {
    outcome["expectations"][0]["result"].as_str().unwrap()
}

#[test]
fn a_terminated_zone_is_made_up_for_elsewhere_but_not_on_gke() {
    let cluster = |pool: &str| node("n1", "a", pool) + &node("n2", "b", pool) + &web(2, "1");
    let (eks, gke) = (cluster("eks.amazonaws.com/nodegroup: all"), cluster("cloud.google.com/gke-nodepool: all"));
    assert_eq!(zones(&rehearse(&eks, "steps: [{terminate: {zone: a}}]")), ["b", "b"]);
    assert_eq!(zones(&rehearse(&gke, "steps: [{terminate: {zone: a}}]")), ["b"]);
    let recovered = rehearse(&gke, "steps: [{terminate: {zone: a}}, {at: 1h, recover: {zone: a}}]");
    assert_eq!((zones(&recovered), times(&recovered, json!({"event": "NodeAdded"}))), (vec!["a", "b"], vec![3690.0]));
}

#[test]
fn a_machine_that_is_booting_is_lost_with_its_zone() {
    let cluster = node("n1", "a", "remuda.dev/pool: all") + &web(2, "3");
    let outcome = rehearse(&cluster, "{pools: [{name: all, min: 1, max: 3}], steps: [{at: 30s, fail: {zone: a}}]}");
    assert_eq!((times(&outcome, json!({"event": "ScaleUp"})).len(), zones(&outcome).len()), (1, 0));
}

#[test]
fn a_spot_node_is_drained_only_by_what_hears_of_the_notice() {
    let karpenter = |env: &str| {
        let container =
            format!("image: 'public.ecr.aws/karpenter/controller:1.8.0', env: [{{name: {env}, value: shop}}]");
        owner("Deployment", "karpenter", 1, &container, "nodeSelector: {topology.kubernetes.io/zone: b}")
    };
    let handler = |kind, spec| owner(kind, "handler", 1, "image: 'aws-ec2/aws-node-termination-handler:v1'", spec);
    let (ours, elsewhere) = ("karpenter.sh/nodepool: default", "nodeSelector: {topology.kubernetes.io/zone: b}");
    let cases = [
        ("nothing", "", String::new(), false),
        ("a managed group", "eks.amazonaws.com/nodegroup: spot", String::new(), true),
        ("a handler on the node", "", handler("DaemonSet", ""), true),
        ("a handler on other nodes", "", handler("DaemonSet", elsewhere), false),
        ("a handler with a queue", "", handler("Deployment", elsewhere), true),
        ("Karpenter with a queue", ours, karpenter("INTERRUPTION_QUEUE"), true),
        ("Karpenter without one", ours, karpenter("CLUSTER_NAME"), false),
    ];
    let api = owner("Deployment", "api", 1, "image: api", "nodeSelector: {topology.kubernetes.io/zone: a}");
    for (case, labels, listener, is_drained) in cases {
        let cluster = node("n1", "a", labels) + &node("n2", "b", "") + &api + &listener;
        let outcome = rehearse(&cluster, "{duration: 10m, steps: [{at: 1m, interrupt: {node: n1}}]}");
        let evicted = times(&outcome, json!({"by": "interruption", "workload": "default/Deployment/api"}));
        assert_eq!(evicted, Vec::from_iter(is_drained.then_some(60.0)), "{case}");
    }
}

#[test]
fn a_budget_holds_a_drain_but_not_the_machine_and_its_group_launches_at_once() {
    let budget = "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, \
            spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}";
    let cluster = node("n1", "a", "eks.amazonaws.com/nodegroup: spot") + &web(1, "1") + budget;
    let outcome = rehearse(&cluster, "steps: [{interrupt: {node: n1, notice: 100s}}]");
    assert!(times(&outcome, json!({"by": "interruption"})).is_empty());
    assert_eq!(times(&outcome, json!({"event": "NodeAdded"})), [90.0]);
    let web = workload(&outcome, "default/Deployment/web");
    assert_eq!((web["harm"]["at"].as_f64(), &web["serving"]), (Some(100.0), &json!(1)));
}

#[test]
fn spot_nodes_have_their_own_price_or_none() {
    let price =
        |labels: &str| rehearse(&(node("n1", "a", labels) + &web(1, "1")), "{}")["pools"][0]["usdPerHour"].as_f64();
    let (gke, eks) = (
        "remuda.dev/pool: a, node.kubernetes.io/instance-type: n2-standard-4",
        "remuda.dev/pool: a, node.kubernetes.io/instance-type: m5.xlarge",
    );
    assert_eq!(
        [price(gke), price(&format!("{gke}, cloud.google.com/gke-spot: 'true'"))],
        [Some(0.194236), Some(0.09212)]
    );
    assert_eq!([price(eks), price(&format!("{eks}, eks.amazonaws.com/capacityType: SPOT"))], [Some(0.192), None]);
}

#[test]
fn an_unknown_type_doubts_only_what_could_run_on_it() {
    let groups = "managedNodeGroups: [{name: known}, {name: odd, instanceType: z9.large, \
            labels: {role: odd}, taints: [{key: odd, effect: NoSchedule}]}]";
    let odd = owner(
        "Deployment",
        "odd",
        1,
        "image: odd",
        "nodeSelector: {role: odd}, tolerations: [{key: odd, operator: Exists}]",
    );
    let cluster = eksctl(groups) + &web(2, "1") + &odd;
    for (name, wanted) in [("web", "pass"), ("odd", "inconclusive")] {
        let spec = format!(
            "{{steps: [{{drain: {{node: known-1}}}}, {{drain: {{node: odd-1}}}}, {{drain: {{node: odd-2}}}}], \
            expect: [{{workload: deploy/{name}, minServing: 0}}]}}"
        );
        assert_eq!(verdict(&rehearse(&cluster, &spec)), wanted, "{name}");
    }
}

#[test]
fn growth_of_an_eksctl_group_is_sure_only_where_an_autoscaler_shows() {
    let discovering = autoscaler("'--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled'");
    let cases = [
        ("managedNodeGroups", "", "", "inconclusive"),
        ("managedNodeGroups", "iam: {withAddonPolicies: {autoScaler: true}}", "", "pass"),
        ("managedNodeGroups", "", &discovering, "pass"),
        ("nodeGroups", "", &discovering, "inconclusive"),
        ("nodeGroups", "tags: {k8s.io/cluster-autoscaler/enabled: 'true'}", &discovering, "pass"),
    ];
    for (kind, fields, other, wanted) in cases {
        let cluster =
            eksctl(&format!("{kind}: [{{name: all, minSize: 1, maxSize: 3, {fields}}}]")) + &web(1, "1") + other;
        let spec = "{steps: [{scale: {workload: deploy/web, replicas: 2}}], expect: [{noPending: true}]}";
        assert_eq!(verdict(&rehearse(&cluster, spec)), wanted, "{kind} {fields}");
    }
}

#[test]
fn limits_come_from_the_status_or_the_flags_and_the_users_win() {
    let status = |text: &str| {
        format!(
            "---\n{}\n",
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "cluster-autoscaler-status"},
                "data": {"status": text}})
        )
    };
    let (eks, gke) = (
        node("n1", "a", "eks.amazonaws.com/nodegroup: web"),
        node("gke-sh-we-1a2b-x", "a", "cloud.google.com/gke-nodepool: web"),
    );
    let group = |name: &str| format!("nodeGroups: [{{name: '{name}', health: {{minSize: 1, maxSize: 4}}}}]");
    let report = "NodeGroups:\n  Name:  eksctl-shop-nodegroup-web-NodeGroup-A1\n  \
            Health: Healthy (ready=1 cloudProviderTarget=1 (minSize=1, maxSize=5))";
    let cases = [
        (&eks, autoscaler("--nodes=1:3:web"), "", 3),
        (&eks, autoscaler("--nodes, '1:3:web', --max-nodes-total=2"), "", 2),
        (&eks, autoscaler("--nodes=1:3:web, --max-nodes-total=2"), "settings: {maxNodesTotal: 0}", 3),
        (&eks, autoscaler("--nodes=1:3:web"), "pools: [{name: web, min: 1, max: 6}]", 6),
        (&eks, status(&group("eks-web-0ac7f1d2-1b2c-4d5e-8f90-a1b2c3d4e5f6")), "", 4),
        (&eks, status(&group("eks-web-gpu-0ac7f1d2-1b2c-4d5e-8f90-a1b2c3d4e5f6")), "", 1),
        (&eks, status(report), "", 5),
        (&gke, status(&group("https://example.com/zones/a/instanceGroups/gke-sh-we-1a2b-grp")), "", 4),
    ];
    for (node, source, spec, nodes) in cases {
        let outcome = rehearse(&format!("{node}{source}{}", web(9, "3")), &format!("{{{spec}}}"));
        assert_eq!(outcome["pools"][0]["nodes"], nodes, "{source}");
    }
}

#[test]
fn upstream_copies_a_label_that_was_put_on_later_and_buys_in_vain() {
    let picky =
        owner("Deployment", "web", 2, "image: web, resources: {requests: {cpu: 3}}", "nodeSelector: {tier: gold}");
    let cluster =
        node("n1", "a", "remuda.dev/pool: all, tier: gold") + &node("n2", "a", "remuda.dev/pool: all") + &picky;
    for (rules, nodes) in [("remuda", 2), ("upstream", 4)] {
        let spec =
            format!("{{duration: 9m, settings: {{autoscaler: {rules}}}, pools: [{{name: all, min: 2, max: 4}}]}}");
        assert_eq!(rehearse(&cluster, &spec)["pools"][0]["nodes"], nodes, "{rules}");
    }
}

#[test]
fn a_roll_takes_as_many_nodes_at_once_as_its_group_allows() {
    for (update, waves) in [("{}", 4), ("{maxUnavailable: 2}", 2), ("{maxUnavailablePercentage: 100}", 1)] {
        let cluster =
            eksctl(&format!("managedNodeGroups: [{{name: all, desiredCapacity: 4, updateConfig: {update}}}]"))
                + &web(1, "1");
        let mut added = times(&rehearse(&cluster, "steps: [{roll: {pool: all}}]"), json!({"event": "NodeAdded"}));
        added.dedup_by(|later, first| *later - *first < 60.0);
        assert_eq!(added.len(), waves, "{update}");
    }
}

#[test]
fn a_new_version_loses_nothing_unasked() {
    let pool = |version: &str| {
        format!(
            "{{apiVersion: multicloud.cluster.gke.io/v1, kind: AWSNodePool, metadata: {{name: all}}, \
            spec: {{minNodeCount: 1, maxNodeCount: 1, instanceType: m5.large, version: {version}}}}}\n"
        )
    };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("newer.yaml");
    std::fs::write(&file, pool("1.34.1")).unwrap();
    let bare =
        "---\n{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: main, image: job}]}}";
    let outcome = rehearse(&(pool("1.33.5") + bare), &format!("steps: [{{at: 1m, apply: {{file: {file:?}}}}}]"));
    assert_eq!(times(&outcome, json!({"event": "NodeAdded"})), [150.0]);
    assert_eq!(matching(&outcome, "pods", json!({"pod": "default/bare", "ready": true, "node": "all-1"})).len(), 1);
    assert_eq!(matching(&outcome, "pools", json!({"state": "Resizing", "reason": "all-1 stays*"})).len(), 1);
}
