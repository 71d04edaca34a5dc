//! Manifests, and questions about objects.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::plane::Plane;

/// It has no kubelet. Admission taints it not-ready, which [`pod_spec`] tolerates.
pub(crate) fn node(name: &str, cpus: u32) -> String {
    format!(
        "{{apiVersion: v1, kind: Node, metadata: {{name: {name}, labels: {{kubernetes.io/hostname: {name}}}}},
          status: {{capacity: {{cpu: {cpus}, memory: 64Gi, pods: 110}}, conditions: [{{type: Ready, status: 'True'}}]}}}}"
    )
}

/// `more` is further fields, each followed by a comma.
pub(crate) fn pod_spec(millicpus: u32, more: &str) -> String {
    let usual = "tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoSchedule}],";
    let tolerations = if more.contains("tolerations") { "" } else { usual };
    format!(
        "{{{more} {tolerations} containers: [{{name: main, image: pause, resources: {{requests: {{cpu: {millicpus}m}}}}}}]}}"
    )
}

pub(crate) fn pod(name: &str, millicpus: u32, more: &str) -> String {
    format!("{{apiVersion: v1, kind: Pod, metadata: {{name: {name}}}, spec: {}}}", pod_spec(millicpus, more))
}

pub(crate) fn workload(kind: &str, name: &str, replicas: u32, pod_spec: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{replicas: {replicas},
          selector: {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{labels: {{app: {name}}}}}, spec: {pod_spec}}}}}}}"
    )
}

/// Of m5.large, which has 2 CPUs.
pub(crate) fn pool(name: &str, cluster: &str, min: u32, max: u32) -> String {
    format!(
        "{{apiVersion: multicloud.cluster.gke.io/v1, kind: AWSNodePool, metadata: {{name: {name}}}, spec: {{
          clusterName: {cluster}, version: 1.34.3, minNodeCount: {min}, maxNodeCount: {max}, instanceType: m5.large}}}}"
    )
}

pub(crate) fn name(object: &Json) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

pub(crate) fn host(pod: &Json) -> Option<&str> {
    pod["spec"]["nodeName"].as_str()
}

pub(crate) fn condition<'a>(object: &'a Json, kind: &str) -> &'a Json {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == kind).unwrap_or(&Json::Null)
}

pub(crate) fn is_terminating(pod: &Json) -> bool {
    pod["metadata"]["deletionTimestamp"].is_string()
}

pub(crate) fn is_ready(object: &Json) -> bool {
    condition(object, "Ready")["status"] == "True" && !is_terminating(object)
}

/// As `key:Effect`, sorted.
pub(crate) fn taints(node: &Json) -> Vec<String> {
    let taints = node["spec"]["taints"].as_array().into_iter().flatten();
    let word = |taint: &Json, field: &str| taint[field].as_str().unwrap().to_owned();
    let mut taints: Vec<String> =
        taints.map(|taint| format!("{}:{}", word(taint, "key"), word(taint, "effect"))).collect();
    taints.sort();
    taints
}

fn millicpus(amount: &Json) -> u64 {
    let text = amount.as_str().unwrap();
    text.strip_suffix('m').map_or_else(|| text.parse::<u64>().unwrap() * 1000, |millis| millis.parse().unwrap())
}

impl Plane {
    pub(crate) fn ready_pods(&self, app: &str) -> usize {
        self.pods_of(app).iter().filter(|pod| is_ready(pod)).count()
    }

    /// A new node is Ready a moment before it loses the taint that says otherwise, and only then takes pods.
    pub(crate) fn ready_nodes(&self) -> Vec<String> {
        let is_open = |node: &&Json| is_ready(node) && !taints(node).iter().any(|taint| taint.contains("/not-ready:"));
        self.list("nodes").iter().filter(is_open).map(|node| name(node).to_owned()).collect()
    }

    pub(crate) fn pool_status(&self, name: &str) -> Json {
        self.get(&format!("/apis/multicloud.cluster.gke.io/v1/namespaces/default/awsnodepools/{name}"))["status"].take()
    }

    /// The simulated provider's records, of every machine that it ever made.
    pub(crate) fn machines(&self) -> Vec<Json> {
        self.list("configmaps?labelSelector=remuda.dev/simulated-machine")
    }

    pub(crate) fn unended_machines(&self) -> usize {
        self.machines().iter().filter(|machine| machine["data"]["state"] != "terminated").count()
    }

    #[track_caller]
    pub(crate) fn assert_no_node_is_overbooked(&self) {
        let (pods, mut requested) = (self.list("pods"), BTreeMap::new());
        for pod in &pods {
            *requested.entry(host(pod)).or_insert(0) +=
                millicpus(&pod["spec"]["containers"][0]["resources"]["requests"]["cpu"]);
        }
        for node in self.list("nodes") {
            let requested = requested.get(&Some(name(&node))).copied().unwrap_or(0);
            assert!(
                requested <= millicpus(&node["status"]["allocatable"]["cpu"]),
                "{} holds {requested}m",
                name(&node)
            );
        }
    }
}
