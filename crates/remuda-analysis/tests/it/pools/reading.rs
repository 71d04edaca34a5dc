use serde_json::json;

use super::*;

fn eksctl(groups: &str) -> String {
    format!(
        "{{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {{name: shop, region: eu-west-1}}, {groups}}}"
    )
}

#[test]
fn a_bad_pool_is_refused_with_what_to_try() {
    let with = |more| pool("general", "m5.xlarge", 1, 2, more);
    let cases = [
        (general(3, 2), "{}", "minNodeCount 3 is above maxNodeCount 2"),
        (general(1, 2).replace("maxNodeCount", "maxNodecount"), "{}", "did you mean \"maxNodeCount\"?"),
        (general(1, 2).replace("minNodeCount: 1", "minNodeCount: -1"), "{}", "a whole number from 0"),
        (general(4_000_000, 4_000_000), "{}", "a whole number from 0 to 20000"),
        (with(", taints: [{key: a, effect: Never}]"), "{}", "\"Never\" is not an effect"),
        (with(", labels: {'a b': c}"), "{}", "\"a b\" is not a valid key"),
        (with(", tags: {'aws:x': c}"), "{}", "is not a valid tag"),
        (with(", rootVolume: 100"), "{}", "must be a map"),
        (eksctl("nodeGroups: [{name: a, minSize: 3, maxSize: 2}]"), "{}", "minSize 3 is above maxSize 2"),
        (eksctl("nodeGroups: [{name: a}], managedNodeGroups: [{name: a}]"), "{}", "two node groups are named"),
        (nodes(1), "{pools: [{name: genral, min: 1, max: 2}]}", "did you mean \"general\"?"),
        (nodes(1), "{settings: {expander: least-wast}}", "did you mean \"least-waste\"?"),
        (nodes(1), "{settings: {expanderPriorities: {10: ['(']}}}", "is no regular expression"),
    ];
    for (cluster, spec, wanted) in cases {
        let faults = crate::try_rehearse(&cluster, spec).err().unwrap_or_else(|| panic!("{cluster} was accepted"));
        let said: String = faults.iter().map(ToString::to_string).collect();
        assert!(said.contains(wanted), "{wanted} is not in: {said}");
    }
}

#[test]
fn a_misspelt_instance_type_is_named_with_what_was_meant() {
    let outcome = rehearse(&pool("general", "m5.xlrage", 1, 2, ""), "{}");
    let said = outcome["unmodelled"][0].as_str().unwrap();
    assert!(said.contains("did you mean \"m5.xlarge\"?"), "{said}");
}

#[test]
fn pools_are_found_by_the_labels_of_managed_services() {
    let keys = [
        "eks.amazonaws.com/nodegroup",
        "alpha.eksctl.io/nodegroup-name",
        "cloud.google.com/gke-nodepool",
        "kubernetes.azure.com/agentpool",
        "kops.k8s.io/instancegroup",
        "karpenter.sh/nodepool",
    ];
    for key in keys {
        let cluster = node("n1", &format!("{key}: blue"))
            + &deployment("web", 4, "1500m", &format!(", nodeSelector: {{{key}: blue}}"));
        for (limits, size) in [("[]", 1), ("[{name: blue, min: 1, max: 5}]", 2)] {
            let outcome = rehearse(&cluster, &format!("{{duration: 5m, pools: {limits}}}"));
            assert_eq!(
                (&final_pool(&outcome, "blue")["nodes"], ready(&outcome, "web")),
                (&json!(size), size * 2),
                "{key} {limits}"
            );
        }
    }
}

#[test]
fn a_label_that_one_node_was_given_later_is_not_its_pools() {
    let cluster = node("n1", "agentpool: blue, disk: ssd")
        + &node("n2", "agentpool: blue")
        + &deployment("web", 4, "1500m", ", nodeSelector: {disk: ssd}");
    let outcome = rehearse(&cluster, "{duration: 5m, pools: [{name: blue, min: 2, max: 5}]}");
    assert_eq!(resizes(&outcome, "ScaleUp"), [""; 0]);
}

#[test]
fn eksctl_node_groups_have_eksctls_defaults() {
    let cases = [
        ("nodeGroups: [{name: a}]", json!({"nodes": 2, "min": 2, "max": 2, "usdPerHour": 0.192})),
        (
            "nodeGroups: [{name: a, instanceType: m5.xlarge, desiredCapacity: 3}]",
            json!({"nodes": 3, "min": 3, "max": 3, "usdPerHour": 0.576}),
        ),
        (
            "managedNodeGroups: [{name: a, minSize: 1, desiredCapacity: 2, maxSize: 8}]",
            json!({"nodes": 2, "min": 1, "max": 8}),
        ),
        (
            "managedNodeGroups: [{name: a, minSize: 1, maxSize: 8, instanceTypes: [c5.large, m5.large]}]",
            json!({"nodes": 1, "usdPerHour": 0.085}),
        ),
    ];
    for (groups, wanted) in cases {
        let outcome = rehearse(&eksctl(groups), "{duration: 1m}");
        assert_eq!(matching(&outcome, "pools", wanted).len(), 1, "{groups}: {}", outcome["pools"]);
    }
    let outcome = rehearse(&eksctl("nodeGroups: [{name: a, taints: {special: 'true:NoSchedule'}}]"), "{duration: 1m}");
    assert_eq!(matching(&outcome, "nodes", json!({"taints": ["special=true:NoSchedule"]})).len(), 2);
}

#[test]
fn each_subnet_is_a_zone() {
    let cluster = [("one", "subnet-1"), ("two", "subnet-2"), ("three", "subnet-1")]
        .map(|(name, subnet)| pool(name, "m5.large", 1, 1, &format!(", subnetID: {subnet}")));
    let loaded = remuda_load::load_text("cluster.yaml", &cluster.concat(), &Default::default()).unwrap();
    let zone = |name: &str| loaded.cluster.node_named(name.into()).unwrap().zone().unwrap().as_str();
    assert_eq!(["one-1", "two-1", "three-1"].map(zone), ["us-east-1a", "us-east-1b", "us-east-1a"]);
}

#[test]
fn a_mixed_group_is_doubted_only_if_it_may_launch_a_smaller_type() {
    // An m5.large has 8 GiB, an m5a.large too, and a c5.large 4.
    for (types, is_doubted) in
        [("m5.large, c5.large", true), ("c5.large, m5.large", false), ("m5.large, m5a.large", false)]
    {
        let group = eksctl(&format!("managedNodeGroups: [{{name: a, instanceTypes: [{types}]}}]"));
        let cluster = format!("{group}\n{}", deployment("web", 2, "100m", ""));
        let outcome = rehearse(&cluster, "{steps: [{at: 0s, drain: {node: a-1}}]}");
        assert_eq!(outcome["unmodelled"].to_string().contains("the smaller c5.large"), is_doubted, "{types}");
    }
}

#[test]
fn a_groups_tags_override_the_scale_down_flags() {
    let removed_at = |option: &str| {
        let tags = format!("{{k8s.io/cluster-autoscaler/node-template/autoscaling-options/{option}}}");
        let group = eksctl(&format!("nodeGroups: [{{name: a, minSize: 1, desiredCapacity: 2, tags: {tags}}}]"));
        let outcome = rehearse(&format!("{group}\n{}", deployment("web", 2, "500m", "")), "{duration: 1h}");
        crate::times(&outcome, json!({"event": "ScaleDown"}))
    };
    // Each node has a quarter of its CPU requested.
    assert_eq!(removed_at("scaledownunneededtime: 25m0s"), [1500.0]);
    assert_eq!(removed_at("scaledownunneededtime: soon"), [600.0]);
    assert_eq!(removed_at("scaledownutilizationthreshold: '0.2'"), [0.0; 0]);
}
