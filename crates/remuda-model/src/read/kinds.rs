//! Which kind an object is, and whether Remuda acts on it.

use remuda_document::{Value, nearest};

use crate::{Kind, Purpose, group_of, names};

/// Custom resources that run pods even when they give neither `replicas` nor a pod template.
const OPERATED: &str = "Alertmanager Elasticsearch Kafka Kibana Prometheus PrometheusAgent RabbitmqCluster ThanosRuler";

pub(super) enum Written {
    Known(Kind),
    /// With the kind that is likely meant.
    Misspelt(Option<&'static str>),
    /// With its group added where the name alone would mislead.
    Other(String),
}

pub(super) fn classify(kind: &str, api_version: Option<&str>) -> Written {
    let group = api_version.map(group_of);
    let mut read = Kind::ALL.iter().copied().filter(|known| known.purpose() != Purpose::Unread);
    // The group of a custom resource always has a dot.
    let suits = |known: &Kind| group.is_none_or(|group| group == known.group() || !group.contains('.'));
    let suited = read.clone().filter(suits).map(Kind::name);
    let is_word = || kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    match read.find(|known| known.name() == kind) {
        Some(known) if suits(&known) => Written::Known(known),
        Some(_) => Written::Other(format!("{kind}.{}", group.unwrap_or_default())),
        None => match nearest(kind, suited) {
            None if is_word() || group.is_none() => Written::Other(kind.into()),
            likely => Written::Misspelt(likely),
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
        (spec, "triggers", "ScaledObject"),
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
