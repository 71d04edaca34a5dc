//! The API server's defaults. They go by type, so a container gets its own wherever it is.

use remuda_model::Rolling;
use remuda_model::read::defaults;
use serde_json::{Value, json};

use super::view::cpu_share;
use crate::json::Json;
use crate::schema::{Schema, Type};

/// For a document that has been conformed.
pub(crate) fn add_defaults(schema: &Schema, value: &mut Value) {
    if let (Type::Named(name), true) = (&schema.ty, value.is_object()) {
        let name = name.strip_prefix("api.").unwrap_or(name);
        let core = name.strip_prefix("core.v1.").unwrap_or_default();
        let shared = defaults::OF_TEMPLATE.iter().filter(|(.., types)| types.contains(&core));
        for (path, default) in shared.map(|row| (row.0, row.1)).chain(constants(name).iter().copied()) {
            fill(value, path, default);
        }
        for field in schema.fields().iter().filter(|field| field.schema.default.is_some()) {
            value.fill(&field.name, field.schema.default.clone());
        }
        derive(name, value);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| add_defaults(schema.item(), item)),
        Value::Object(map) if !matches!(schema.ty, Type::Any) => {
            map.iter_mut().for_each(|(key, member)| add_defaults(schema.member(key), member));
        }
        _ => {}
    }
}

/// The default is JSON, or else a bare string.
fn fill(value: &mut Value, path: &str, default: &str) {
    if !value.has(path) || value.at(path) == "" {
        value.set(path, serde_json::from_str::<Value>(default).unwrap_or_else(|_| default.into()));
    }
}

/// Those that the model has no use for.
fn constants(type_name: &str) -> &'static [(&'static str, &'static str)] {
    match type_name {
        "core.v1.Pod" => &[("spec.enableServiceLinks", "true")],
        "core.v1.PodSpec" => &[("securityContext", "{}")],
        "core.v1.HTTPGetAction" => &[("path", "/")],
        "core.v1.GRPCAction" => &[("service", "")],
        "core.v1.HostPathVolumeSource" => &[("type", "")],
        "core.v1.Secret" => &[("type", "Opaque")],
        "core.v1.ServiceSpec" => &[("type", "ClusterIP"), ("sessionAffinity", "None")],
        "core.v1.EndpointPort" | "networking.v1.NetworkPolicyPort" => &[("protocol", "TCP")],
        "discovery.v1.EndpointPort" => &[("name", ""), ("protocol", "TCP")],
        "core.v1.PersistentVolumeClaim" => &[("status.phase", "Pending")],
        "core.v1.PersistentVolumeClaimSpec" => &[("volumeMode", "Filesystem")],
        "core.v1.PersistentVolume" => &[
            ("spec.volumeMode", "Filesystem"),
            ("spec.persistentVolumeReclaimPolicy", "Retain"),
            ("status.phase", "Pending"),
        ],
        "core.v1.NamespaceStatus" => &[("phase", "Active")],
        "apps.v1.DeploymentSpec" => {
            &[("replicas", "1"), ("revisionHistoryLimit", "10"), ("strategy.type", "RollingUpdate")]
        }
        "apps.v1.ReplicaSetSpec" => &[("replicas", "1")],
        "apps.v1.DaemonSetSpec" => &[("revisionHistoryLimit", "10"), ("updateStrategy.type", "RollingUpdate")],
        "apps.v1.StatefulSetSpec" => &[
            ("replicas", "1"),
            ("revisionHistoryLimit", "10"),
            ("podManagementPolicy", "OrderedReady"),
            ("persistentVolumeClaimRetentionPolicy.whenDeleted", "Retain"),
            ("persistentVolumeClaimRetentionPolicy.whenScaled", "Retain"),
        ],
        "apps.v1.RollingUpdateStatefulSetStrategy" => &[("partition", "0")],
        "batch.v1.Job" => {
            &[("spec.completionMode", "NonIndexed"), ("spec.suspend", "false"), ("spec.manualSelector", "false")]
        }
        "batch.v1.PodFailurePolicyOnPodConditionsPattern" => &[("status", "True")],
        "batch.v1.CronJobSpec" => &[
            ("concurrencyPolicy", "Allow"),
            ("suspend", "false"),
            ("successfulJobsHistoryLimit", "3"),
            ("failedJobsHistoryLimit", "1"),
        ],
        "autoscaling.v1.HorizontalPodAutoscalerSpec" | "autoscaling.v2.HorizontalPodAutoscalerSpec" => {
            &[("minReplicas", "1")]
        }
        "autoscaling.v2.HorizontalPodAutoscalerBehavior" => &[
            ("scaleUp.selectPolicy", "Max"),
            ("scaleUp.stabilizationWindowSeconds", "0"),
            (
                "scaleUp.policies",
                r#"[{"type":"Pods","value":4,"periodSeconds":15},{"type":"Percent","value":100,"periodSeconds":15}]"#,
            ),
            ("scaleDown.selectPolicy", "Max"),
            ("scaleDown.policies", r#"[{"type":"Percent","value":100,"periodSeconds":15}]"#),
        ],
        "scheduling.v1.PriorityClass" => &[("preemptionPolicy", "PreemptLowerPriority")],
        "storage.v1.StorageClass" => &[("reclaimPolicy", "Delete"), ("volumeBindingMode", "Immediate")],
        "storage.v1.CSIDriverSpec" => &[
            ("attachRequired", "true"),
            ("podInfoOnMount", "false"),
            ("storageCapacity", "false"),
            ("requiresRepublish", "false"),
            ("seLinuxMount", "false"),
            ("fsGroupPolicy", "ReadWriteOnceWithFSType"),
            ("volumeLifecycleModes", r#"["Persistent"]"#),
        ],
        "rbac.v1.RoleRef" => &[("apiGroup", "rbac.authorization.k8s.io")],
        "admissionregistration.v1.ValidatingWebhook" | "admissionregistration.v1.MutatingWebhook" => &[
            ("failurePolicy", "Fail"),
            ("matchPolicy", "Equivalent"),
            ("namespaceSelector", "{}"),
            ("objectSelector", "{}"),
            ("timeoutSeconds", "10"),
        ],
        "admissionregistration.v1.ValidatingAdmissionPolicySpec" => &[("failurePolicy", "Fail")],
        "admissionregistration.v1.MatchResources" => {
            &[("matchPolicy", "Equivalent"), ("namespaceSelector", "{}"), ("objectSelector", "{}")]
        }
        "admissionregistration.v1.RuleWithOperations" | "admissionregistration.v1.NamedRuleWithOperations" => {
            &[("scope", "*")]
        }
        "admissionregistration.v1.ServiceReference" => &[("port", "443")],
        _ => &[],
    }
}

/// The defaults that depend on other fields.
fn derive(type_name: &str, value: &mut Value) {
    match type_name {
        "core.v1.Pod" => pod(value.slot("spec")),
        "core.v1.PodSpec" => {
            fill_from(value, "serviceAccountName", "serviceAccount");
            value.set("serviceAccount", value.at("serviceAccountName").clone());
        }
        "core.v1.Container" | "core.v1.EphemeralContainer" => {
            value.fill("imagePullPolicy", defaults::image_pull_policy(value.text("image")));
        }
        "core.v1.Volume" if value.entries("").count() == 1 => value.set("emptyDir", json!({})),
        "core.v1.ServiceSpec" => service(value),
        "core.v1.ServicePort" if value.at("targetPort") == 0 || value.at("targetPort") == "" => {
            value.set("targetPort", value.int("port"));
        }
        "core.v1.Namespace" if value.has("metadata.name") => {
            value.set_entry("metadata.labels", "kubernetes.io/metadata.name", value.at("metadata.name").clone());
        }
        "core.v1.NodeStatus" => fill_from(value, "allocatable", "capacity"),
        "core.v1.LimitRangeItem" if value.text("type") == "Container" => {
            for (to, from) in [("default", "max"), ("defaultRequest", "default"), ("defaultRequest", "min")] {
                fill_entries(value, to, from);
            }
        }
        "core.v1.ReplicationController" => {
            fill_from(value, "spec.selector", "spec.template.metadata.labels");
            fill_from(value, "metadata.labels", "spec.template.metadata.labels");
        }
        "apps.v1.DeploymentStrategy" | "apps.v1.DaemonSetUpdateStrategy" if value.text("type") == "RollingUpdate" => {
            value.fill("rollingUpdate", json!({}));
        }
        "apps.v1.StatefulSetUpdateStrategy" if !value.has("type") => {
            value.set("type", "RollingUpdate");
            value.fill("rollingUpdate", json!({}));
        }
        "apps.v1.StatefulSetSpec" => value.list_mut("volumeClaimTemplates").iter_mut().for_each(|claim| {
            claim.set("apiVersion", "v1");
            claim.set("kind", "PersistentVolumeClaim");
        }),
        "resource.v1.ExactDeviceRequest" | "resource.v1.DeviceSubRequest" if value.text("allocationMode") != "All" => {
            value.fill("allocationMode", "ExactCount");
            value.fill("count", 1);
        }
        "apps.v1.DeploymentSpec" => value.fill("progressDeadlineSeconds", defaults::PROGRESS_DEADLINE_SECONDS),
        "apps.v1.RollingUpdateDeployment" => rolling(value, defaults::DEPLOYMENT_ROLLING),
        "apps.v1.RollingUpdateDaemonSet" => rolling(value, defaults::DAEMON_SET_ROLLING),
        "batch.v1.Job" => job(value),
        "autoscaling.v2.HorizontalPodAutoscalerSpec" => value.fill("metrics", json!([cpu_share(80)])),
        "rbac.v1.Subject" if value.text("kind") != "ServiceAccount" => {
            value.fill("apiGroup", "rbac.authorization.k8s.io")
        }
        "networking.v1.NetworkPolicySpec" if value.has("egress") => value.fill("policyTypes", ["Ingress", "Egress"]),
        "networking.v1.NetworkPolicySpec" => value.fill("policyTypes", ["Ingress"]),
        "admissionregistration.v1.MutatingWebhook" => value.fill("reinvocationPolicy", "Never"),
        "apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinitionSpec" => {
            let kind = value.text("names.kind").to_owned();
            value.fill("names.singular", kind.to_lowercase());
            value.fill("names.listKind", format!("{kind}List"));
            value.fill("conversion.strategy", "None");
        }
        _ => {}
    }
}

fn rolling(update: &mut Value, usual: Rolling) {
    fill(update, "maxSurge", &usual.max_surge.to_string());
    fill(update, "maxUnavailable", &usual.max_unavailable.to_string());
}

fn fill_from(value: &mut Value, to: &str, from: &str) {
    value.fill(to, value.at(from).clone());
}

fn fill_entries(value: &mut Value, to: &str, from: &str) {
    for (key, entry) in value.at(from).clone().entries("") {
        value.slot(to).object().entry(key).or_insert_with(|| entry.clone());
    }
}

fn pod(spec: &mut Value) {
    let shares_host_ports = spec.flag("hostNetwork");
    for list in ["containers", "initContainers"] {
        for container in spec.list_mut(list) {
            fill_entries(container, "resources.requests", "resources.limits");
            for port in container.list_mut("ports").iter_mut().filter(|_| shares_host_ports) {
                fill_from(port, "hostPort", "containerPort");
            }
        }
    }
}

fn service(spec: &mut Value) {
    match spec.text("sessionAffinity") {
        "ClientIP" => spec.fill("sessionAffinityConfig.clientIP.timeoutSeconds", 10_800),
        _ => drop(spec.unset("sessionAffinityConfig")),
    }
    if matches!(spec.text("type"), "NodePort" | "LoadBalancer") || spec.has("externalIPs") {
        spec.fill("externalTrafficPolicy", "Cluster");
    }
    if spec.text("type") == "LoadBalancer" {
        spec.fill("allocateLoadBalancerNodePorts", true);
    }
    if spec.text("type") != "ExternalName" {
        spec.fill("internalTrafficPolicy", "Cluster");
    }
}

fn job(job: &mut Value) {
    fill_from(job, "metadata.labels", "spec.template.metadata.labels");
    let spec = job.slot("spec");
    if !spec.has("parallelism") {
        spec.set("parallelism", 1);
        spec.fill("completions", 1);
    }
    spec.fill("backoffLimit", defaults::backoff_limit(spec.has("backoffLimitPerIndex")));
    spec.fill("podReplacementPolicy", if spec.has("podFailurePolicy") { "Failed" } else { "TerminatingOrFailed" });
}
