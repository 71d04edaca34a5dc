//! Plays the situations in `conformance/karpenter`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{matching, rehearse};

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text<'a>(holder: &'a Value, field: &str, usual: &'a str) -> &'a str {
    holder[field].as_str().unwrap_or(usual)
}

fn merged(mut base: Value, more: &Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    base
}

/// A list of values stands for `In`.
fn requirements(by_key: &Value) -> Vec<Value> {
    let requirement =
        |(key, rule): (&String, &Value)| merged(json!({"key": key, "operator": "In", "values": rule}), rule);
    by_key.as_object().unwrap().iter().map(requirement).collect()
}

fn node_pool(given: &Value, consolidate_after: &str) -> Value {
    let usual = json!({"karpenter.k8s.aws/instance-family": ["m5"], "karpenter.sh/capacity-type": ["on-demand"],
        "topology.kubernetes.io/zone": ["us-east-1a", "us-east-1b", "us-east-1c"]});
    let template = json!({"requirements": requirements(&merged(usual, &given["requirements"])),
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}});
    let disruption = json!({"consolidateAfter": consolidate_after, "budgets": [{"nodes": "100%"}]});
    let spec = json!({"template": {"spec": merged(template, &given["template"])}, "disruption": merged(disruption, &given["disruption"])});
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": text(given, "name", "default")},
        "spec": merged(spec, &given["spec"])})
}

fn node((index, given): (usize, &Value)) -> Value {
    let instance_type = text(given, "type", "m5.large");
    let mut labels = json!({"node.kubernetes.io/instance-type": instance_type, "topology.kubernetes.io/zone": text(given, "zone", "us-east-1a"),
        "karpenter.sh/capacity-type": text(given, "capacityType", "on-demand")});
    if given.get("pool") != Some(&Value::Null) {
        labels["karpenter.sh/nodepool"] = text(given, "pool", "default").into();
    }
    let cpus = instance_type[3..].strip_suffix("xlarge").map_or(2, |times| 4 * times.parse().unwrap_or(1));
    json!({"apiVersion": "v1", "kind": "Node", "status": {"capacity": {"cpu": cpus, "memory": format!("{}Gi", 2 * cpus), "pods": 110}},
        "metadata": {"name": format!("n{}", index + 1), "labels": labels, "annotations": given["annotations"]}})
}

fn pod_spec(given: &Value, selector: &Value) -> Value {
    let requests = json!({"cpu": text(given, "cpu", "0"), "memory": text(given, "memory", "0")});
    let container = json!({"name": "main", "image": "app", "resources": {"requests": requests}});
    let mut spec = merged(json!({"containers": [merged(container, &given["container"])]}), &given["spec"]);
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    if given["spread"].is_object() {
        let hard = json!({"whenUnsatisfiable": "DoNotSchedule", "maxSkew": 1, "labelSelector": selector});
        spec["topologySpreadConstraints"] = json!([merged(hard, &given["spread"])]);
    }
    for (word, field) in [("seeks", "podAffinity"), ("avoids", "podAntiAffinity")] {
        if given[word].is_string() {
            spec["affinity"][field][required] = json!([{"topologyKey": given[word], "labelSelector": selector}]);
        }
    }
    if given["requires"].is_array() {
        let terms = items(&given["requires"]).iter().map(|term| json!({"matchExpressions": requirements(term)}));
        spec["affinity"]["nodeAffinity"][required]["nodeSelectorTerms"] = terms.collect();
    }
    spec
}

/// An owner, its budget, and those of its pods that are bound.
fn workload((index, given): (usize, &Value)) -> Vec<Value> {
    let (name, kind) = (format!("w{index}"), text(given, "kind", "ReplicaSet"));
    let selector = json!({"matchLabels": {"app": name}});
    let (metadata, spec) =
        (json!({"labels": {"app": name}, "annotations": given["annotations"]}), pod_spec(given, &selector));
    let owners = (kind != "Pod")
        .then(|| json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": name, "controller": true}]));
    let pod = |(at, node): (usize, &Value)| {
        let own = json!({"name": format!("{name}-{at}"), "ownerReferences": owners});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": merged(own, &metadata), "spec": merged(json!({"nodeName": node}), &spec)})
    };
    let mut objects: Vec<Value> = items(&given["on"]).iter().enumerate().map(pod).collect();
    let mut owner = json!({"selector": selector, "template": {"metadata": metadata, "spec": spec}});
    if kind == "ReplicaSet" {
        owner["replicas"] = given["count"].as_u64().unwrap_or(objects.len().max(1) as u64).into();
    }
    if kind != "Pod" {
        objects.push(json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": owner}));
    }
    if given["budget"].is_object() {
        objects.push(json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name},
            "spec": merged(json!({"selector": selector}), &given["budget"])}));
    }
    objects
}

fn play(case: &Value, consolidate_after: &str) -> Value {
    let class = json!({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": "default"}, "spec": case["class"]});
    let usual = json!([{}]);
    let pools = items(case.get("pools").unwrap_or(&usual)).iter().map(|pool| node_pool(pool, consolidate_after));
    let nodes = items(&case["nodes"]).iter().flat_map(|it| vec![it; it["count"].as_u64().unwrap_or(1) as usize]);
    let pods = items(&case["pods"]).iter().enumerate().flat_map(workload);
    let objects: Vec<Value> = pools.chain([class]).chain(nodes.enumerate().map(node)).chain(pods).collect();
    let spec = json!({"duration": "30m", "settings": case["settings"], "steps": case["steps"]});
    rehearse(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(), &spec.to_string())
}

fn sorted<'a>(entries: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<&'a str> {
    let mut values: Vec<&str> = entries.into_iter().map(|entry| text(entry, field, "")).collect();
    values.sort_unstable();
    values
}

fn facts(outcome: &Value) -> Value {
    let (nodes, pods) = (items(&outcome["nodes"]), items(&outcome["pods"]));
    let mut by_zone: BTreeMap<&str, u32> = BTreeMap::new();
    for node in pods.iter().filter_map(|pod| nodes.iter().find(|node| node["node"] == pod["node"])) {
        *by_zone.entry(text(node, "zone", "")).or_default() += 1;
    }
    let mut by_zone = Vec::from_iter(by_zone.into_values());
    by_zone.sort_unstable();
    let gone = matching(outcome, "timeline", json!({"event": "NodeRemoved", "node": "n*"}));
    json!({
        "nodes": nodes.len(), "types": sorted(nodes, "instanceType"), "zones": sorted(nodes, "zone"),
        "pools": sorted(nodes, "pool"), "capacityTypes": sorted(nodes, "capacityType"), "byZone": by_zone,
        "pending": pods.iter().filter(|pod| pod["node"].is_null()).count(),
        "gone": sorted(gone.iter().copied(), "node"),
        "firstWave": gone.iter().filter(|event| event["at"] == gone[0]["at"]).count(),
        "evictedBy": sorted(matching(outcome, "timeline", json!({"event": "PodEvicted"})), "by"),
    })
}

fn check(table: &str, consolidate_after: &str) {
    let cases = remuda_document::parse("cases", table).unwrap()[0].root().to_json();
    let mut differences = Vec::new();
    for case in items(&cases) {
        let got = facts(&play(case, consolidate_after));
        for (fact, wanted) in case["then"].as_object().unwrap().iter().filter(|(fact, wanted)| got[fact] != **wanted) {
            differences.push(format!("{}: wanted {fact} {wanted}, got {}", case["why"], got[fact]));
        }
    }
    assert!(items(&cases).len() > 30 && differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn provisioning_agrees_with_upstreams_tests() {
    check(include_str!("../../../../../conformance/karpenter/provisioning.yaml"), "Never");
}

#[test]
fn disruption_agrees_with_upstreams_tests() {
    check(include_str!("../../../../../conformance/karpenter/disruption.yaml"), "0s");
}
