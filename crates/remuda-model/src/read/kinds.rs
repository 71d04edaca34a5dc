//! Which kind an object is, and whether Remuda acts on it.

use remuda_document::{Value, nearest};

use crate::names;

/// Each with its API group.
const KINDS: [(&str, &str); 27] = [
    ("Pod", ""),
    ("Node", ""),
    ("Namespace", ""),
    ("Service", ""),
    ("ReplicationController", ""),
    ("LimitRange", ""),
    ("ResourceQuota", ""),
    ("PersistentVolume", ""),
    ("PersistentVolumeClaim", ""),
    ("Deployment", "apps"),
    ("ReplicaSet", "apps"),
    ("StatefulSet", "apps"),
    ("DaemonSet", "apps"),
    ("Job", "batch"),
    ("CronJob", "batch"),
    ("PodDisruptionBudget", "policy"),
    ("HorizontalPodAutoscaler", "autoscaling"),
    ("PriorityClass", "scheduling.k8s.io"),
    ("RuntimeClass", "node.k8s.io"),
    ("StorageClass", "storage.k8s.io"),
    ("CSIDriver", "storage.k8s.io"),
    ("CSINode", "storage.k8s.io"),
    ("VolumeAttachment", "storage.k8s.io"),
    ("AWSNodePool", "multicloud.cluster.gke.io"),
    ("ClusterConfig", "eksctl.io"),
    ("NodePool", "karpenter.sh"),
    ("Provisioner", "karpenter.sh"),
];

/// Custom resources that run pods even when they give neither `replicas` nor a pod template.
const OPERATED: &str = "Alertmanager Elasticsearch Kafka Kibana Prometheus PrometheusAgent RabbitmqCluster ThanosRuler";

pub(super) enum Kind<'a> {
    Known(&'a str),
    Misspelt {
        likely: Option<&'static str>,
    },
    /// With its group added where the name alone would mislead.
    Other(String),
}

pub(super) fn classify<'a>(kind: &'a str, api_version: Option<&str>) -> Kind<'a> {
    let group = api_version.map(|version| version.rsplit_once('/').map_or("", |(group, _)| group));
    // The group of a custom resource always has a dot.
    let suits = |home: &str| group.is_none_or(|group| group == home || !group.contains('.'));
    let likely = || nearest(kind, KINDS.iter().filter(|(_, home)| suits(home)).map(|(name, _)| *name));
    match KINDS.iter().find(|(name, _)| *name == kind) {
        Some((_, home)) if suits(home) => Kind::Known(kind),
        Some(_) => Kind::Other(format!("{kind}.{}", group.unwrap_or_default())),
        None if !kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) && group.is_some() => {
            Kind::Misspelt { likely: likely() }
        }
        None => match likely() {
            Some(likely) => Kind::Misspelt { likely: Some(likely) },
            None => Kind::Other(kind.into()),
        },
    }
}

pub(super) fn runs_pods(kind: &str, object: Value) -> bool {
    let spec = object.get("spec");
    OPERATED.split(' ').any(|operated| operated == kind)
        || spec.get("template").get("spec").get("containers").is_list()
        || [spec.get("replicas"), spec.get("instances")]
            .iter()
            .any(|count| count.as_i64().is_some_and(|count| count > 0))
}

/// For API responses that were saved without their kinds.
pub(super) fn from_shape(object: Value) -> Option<&'static str> {
    let (spec, status) = (object.get("spec"), object.get("status"));
    let has = |map: Value, fields: &str| fields.split(' ').any(|field| map.get(field).exists());
    let signs = [
        (spec, "containers", "Pod"),
        (status, "allocatable nodeInfo", "Node"),
        (spec, "jobTemplate", "CronJob"),
        (spec, "minNodeCount maxNodeCount", "AWSNodePool"),
        (spec, "minAvailable maxUnavailable", "PodDisruptionBudget"),
        (spec, "scaleTargetRef", "HorizontalPodAutoscaler"),
        (spec, "capacity", "PersistentVolume"),
        (spec, "accessModes", "PersistentVolumeClaim"),
        (status, "capacity", "Node"),
        (object, "provisioner", "StorageClass"),
        (object, "handler", "RuntimeClass"),
        (object, "value", "PriorityClass"),
        (spec, "clusterIP sessionAffinity", "Service"),
        (spec, "limits", "LimitRange"),
        (spec, "hard", "ResourceQuota"),
        (spec, "attachRequired", "CSIDriver"),
        (spec, "drivers", "CSINode"),
        (spec, "attacher", "VolumeAttachment"),
        (spec, "finalizers", "Namespace"),
    ];
    let template = spec.get("template");
    if !template.get("spec").get("containers").exists() {
        return signs.into_iter().find(|(map, fields, _)| has(*map, fields)).map(|(.., kind)| kind);
    }
    let selector = spec.get("selector");
    Some(match () {
        () if has(spec, "serviceName volumeClaimTemplates podManagementPolicy") => "StatefulSet",
        () if has(spec, "updateStrategy") || has(status, "desiredNumberScheduled") => "DaemonSet",
        () if template.get("spec").get("restartPolicy").text().is_some_and(|policy| policy != "Always") => "Job",
        () if has(spec, "strategy") => "Deployment",
        () if !selector.is_empty() && !has(selector, "matchLabels matchExpressions") => "ReplicationController",
        () if has(status, "replicas") || has(template.get("metadata").get("labels"), names::POD_TEMPLATE_HASH) => {
            "ReplicaSet"
        }
        () => "Deployment",
    })
}
