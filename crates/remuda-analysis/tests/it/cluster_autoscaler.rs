//! Plays the situations in `conformance/autoscaler` under `autoscaler: upstream`.

use serde_json::{Map, Value, json};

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

fn amounts(given: &Value, [cpu, memory]: [&str; 2]) -> Value {
    let gpus = given["gpu"].as_u64().map_or(json!({}), |count| json!({"nvidia.com/gpu": count}));
    merged(json!({"cpu": text(given, "cpu", cpu), "memory": text(given, "memory", memory)}), &gpus)
}

fn nodes(given: &Value) -> impl Iterator<Item = Value> {
    (1..=given["count"].as_u64().unwrap_or(1)).map(move |number| {
        let group = text(given, "group", "");
        let pool = if given["loose"] == true { json!({}) } else { json!({"remuda.dev/pool": group}) };
        let labels = merged(pool, &json!({"topology.kubernetes.io/zone": text(given, "zone", "near")}));
        let capacity = merged(amounts(given, ["1", "16Gi"]), &json!({"pods": given["pods"].as_u64().unwrap_or(110)}));
        json!({"apiVersion": "v1", "kind": "Node", "status": {"capacity": capacity},
            "metadata": {"name": format!("{group}-{number}"), "labels": labels, "annotations": given["annotations"]}})
    })
}

/// An owner, its budget, and those of its pods that are bound.
fn workload((index, given): (usize, &Value)) -> Vec<Value> {
    let (name, kind, namespace) =
        (format!("w{index}"), text(given, "kind", "ReplicaSet"), text(given, "namespace", "default"));
    let (labels, selector) = (json!({"app": name}), json!({"matchLabels": {"app": name}}));
    let amounts = amounts(given, ["0", "0"]);
    let container = json!({"name": "main", "image": "app", "resources": {"requests": amounts, "limits": amounts}});
    let mut spec = merged(json!({"containers": [merged(container, &given["container"])]}), &given["spec"]);
    if given["spread"].is_object() {
        let hard = json!({"whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector});
        spec["topologySpreadConstraints"] = json!([merged(hard, &given["spread"])]);
    }
    let (metadata, mut objects) = (json!({"labels": labels, "annotations": given["annotations"]}), Vec::new());
    let owners = if kind == "Pod" {
        json!([])
    } else {
        json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": name, "controller": true}])
    };
    for (at, node) in items(&given["on"]).iter().enumerate() {
        let own = json!({"name": format!("{name}-{at}"), "namespace": namespace, "ownerReferences": owners});
        objects.push(json!({"apiVersion": "v1", "kind": "Pod", "metadata": merged(own, &metadata),
            "spec": merged(json!({"nodeName": node}), &spec)}));
    }
    let mut owner = json!({"selector": selector, "template": {"metadata": metadata, "spec": spec}});
    if kind == "ReplicaSet" {
        owner["replicas"] = given["waiting"].as_u64().unwrap_or(objects.len() as u64).into();
    }
    if kind != "Pod" {
        objects.push(json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "namespace": namespace},
            "spec": owner}));
    }
    if let budget @ Value::Object(_) = &given["budget"] {
        objects.push(json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
            "metadata": {"name": name, "namespace": text(budget, "namespace", namespace)},
            "spec": merged(json!({"selector": selector}), &budget["spec"])}));
    }
    objects
}

fn play(case: &Value, scales_down: bool) -> Value {
    let pods = items(&case["pods"]).iter().enumerate().flat_map(workload);
    let objects: Vec<Value> = items(&case["nodes"]).iter().flat_map(nodes).chain(pods).collect();
    let groups = items(&case["nodes"]).iter().filter(|nodes| nodes["loose"] != true);
    let pools: Vec<Value> = groups.map(|nodes| json!({"name": nodes["group"], "min": 0, "max": 20})).collect();
    let settings = merged(json!({"autoscaler": "upstream", "scaleDownEnabled": scales_down}), &case["settings"]);
    let cluster = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    rehearse(&cluster.to_string(), &json!({"duration": "30m", "pools": pools, "settings": settings}).to_string())
}

/// Fails with every case whose `field` is not what `answer` gives.
fn check(table: &str, field: &str, answer: impl Fn(&Value) -> Value) {
    let cases = remuda_document::parse("cases", table).unwrap()[0].root().to_json();
    let difference = |case: &Value| {
        let got = answer(case);
        (got != case[field]).then(|| format!("{}: wanted {}, got {got}", case["why"], case[field]))
    };
    let differences: Vec<String> = items(&cases).iter().filter_map(difference).collect();
    assert!(items(&cases).len() > 15 && differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn scale_up_agrees_with_upstreams_tests() {
    check(include_str!("../../../../conformance/autoscaler/scale-up.yaml"), "grows", |case| {
        let outcome = play(case, false);
        let events = matching(&outcome, "timeline", json!({"event": "ScaleUp"}));
        let gain = |event: &&Value| {
            (text(event, "pool", "").to_owned(), json!(event["to"].as_u64().unwrap() - event["from"].as_u64().unwrap()))
        };
        events.iter().filter(|event| event["at"] == events[0]["at"]).map(gain).collect::<Map<_, _>>().into()
    });
}

#[test]
fn scale_down_agrees_with_upstreams_tests() {
    check(include_str!("../../../../conformance/autoscaler/scale-down.yaml"), "removes", |case| {
        let outcome = play(case, true);
        let removed = matching(&outcome, "timeline", json!({"event": "NodeRemoved"}));
        let mut names: Vec<&str> = removed.iter().map(|event| text(event, "node", "")).collect();
        names.sort_unstable();
        names.into()
    });
}
