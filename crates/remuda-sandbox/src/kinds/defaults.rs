//! The API server's defaults. They go by type, so a container gets its own wherever it is.

use serde_json::{Value, json};

use super::view::cpu_share;
use crate::json::Json;
use crate::schema::{Schema, Type};

/// For a document that has been conformed.
pub(crate) fn add_defaults(schema: &Schema, value: &mut Value) {
    if let (Type::Named(name), true) = (&schema.ty, value.is_object()) {
        let name = name.strip_prefix("api.").unwrap_or(name);
        for (path, default) in constants(name) {
            if !value.has(path) || value.at(path) == "" {
                value.set(path, serde_json::from_str::<Value>(default).unwrap_or_else(|_| (*default).into()));
            }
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

/// Each default is JSON, or else a bare string.
fn constants(type_name: &str) -> &'static [(&'static str, &'static str)] {
    match type_name {
        "core.v1.Pod" => &[("spec.enableServiceLinks", "true")],
        "core.v1.PodSpec" => &[
            ("dnsPolicy", "ClusterFirst"),
            ("restartPolicy", "Always"),
            ("schedulerName", "default-scheduler"),
            ("securityContext", "{}"),
            ("terminationGracePeriodSeconds", "30"),
        ],
        "core.v1.Container" | "core.v1.EphemeralContainer" => {
            &[("terminationMessagePath", "/dev/termination-log"), ("terminationMessagePolicy", "File")]
        }
        "core.v1.Probe" => {
            &[("timeoutSeconds", "1"), ("periodSeconds", "10"), ("successThreshold", "1"), ("failureThreshold", "3")]
        }
        "core.v1.HTTPGetAction" => &[("path", "/"), ("scheme", "HTTP")],
        "core.v1.GRPCAction" => &[("service", "")],
        "core.v1.ObjectFieldSelector" => &[("apiVersion", "v1")],
        "core.v1.SecretVolumeSource"
        | "core.v1.ConfigMapVolumeSource"
        | "core.v1.DownwardAPIVolumeSource"
        | "core.v1.ProjectedVolumeSource" => &[("defaultMode", "420")],
        "core.v1.ServiceAccountTokenProjection" => &[("expirationSeconds", "3600")],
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
        "apps.v1.DeploymentSpec" => &[
            ("replicas", "1"),
            ("revisionHistoryLimit", "10"),
            ("progressDeadlineSeconds", "600"),
            ("strategy.type", "RollingUpdate"),
        ],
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
        "apps.v1.RollingUpdateDeployment" => &[("maxSurge", "25%"), ("maxUnavailable", "25%")],
        "apps.v1.RollingUpdateDaemonSet" => &[("maxSurge", "0"), ("maxUnavailable", "1")],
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
            let image = value.text("image").rsplit('/').next().unwrap_or_default();
            let is_latest =
                !image.is_empty() && (!image.contains(':') || image.split('@').any(|it| it.ends_with(":latest")));
            value.fill("imagePullPolicy", if is_latest { "Always" } else { "IfNotPresent" });
        }
        "core.v1.Volume" if value.entries("").count() == 1 => value.set("emptyDir", json!({})),
        "core.v1.ServiceSpec" => service(value),
        "core.v1.ServicePort" if value.at("targetPort") == 0 || value.at("targetPort") == "" => {
            value.set("targetPort", value.int("port"));
        }
        "core.v1.Namespace" if value.has("metadata.name") => {
            let name = value.at("metadata.name").clone();
            value.slot("metadata.labels").object().insert("kubernetes.io/metadata.name".to_owned(), name);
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
        "batch.v1.Job" => job(value),
        "autoscaling.v2.HorizontalPodAutoscalerSpec" => value.fill("metrics", json!([cpu_share(80)])),
        "rbac.v1.Subject" if value.text("kind") != "ServiceAccount" => {
            value.fill("apiGroup", "rbac.authorization.k8s.io")
        }
        "networking.v1.NetworkPolicySpec" => {
            value.fill(
                "policyTypes",
                if value.has("egress") { json!(["Ingress", "Egress"]) } else { json!(["Ingress"]) },
            );
        }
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
    spec.fill("backoffLimit", if spec.has("backoffLimitPerIndex") { i32::MAX } else { 6 });
    spec.fill("podReplacementPolicy", if spec.has("podFailurePolicy") { "Failed" } else { "TerminatingOrFailed" });
}
