//! The columns of each built-in kind.

use serde_json::Value;

use super::Cell::{Age, Count, Each, Made, Number, Or, Selector, Text, Timed};
use super::{Column, cells, pod, rare};
use crate::json::{Json, plain};

const NONE: &str = "<none>";
pub(super) const NAME: Column = ("Name", Text("metadata.name"));
pub(super) const AGE: Column = ("Age", Age("metadata.creationTimestamp"));
const TEMPLATE: &[Column] = &[
    ("+Containers", Each("spec.template.spec.containers", "name")),
    ("+Images", Each("spec.template.spec.containers", "image")),
];
const SELECTOR: &[Column] = &[("+Selector", Selector("spec.selector"))];

const POD: &[Column] = &[
    NAME,
    ("Ready", Made(pod::ready)),
    ("Status", Made(pod::status)),
    ("Restarts", Timed(pod::restarts)),
    AGE,
    ("+IP", Or("status.podIP", NONE)),
    ("+Node", Or("spec.nodeName", NONE)),
    ("+Nominated Node", Or("status.nominatedNodeName", NONE)),
    ("+Readiness Gates", Made(pod::readiness_gates)),
];
const NODE: &[Column] = &[
    NAME,
    ("Status", Made(cells::node_status)),
    ("Roles", Made(cells::node_roles)),
    AGE,
    ("Version", Text("status.nodeInfo.kubeletVersion")),
    ("+Internal-IP", Made(|node| cells::node_address(node, "InternalIP"))),
    ("+External-IP", Made(|node| cells::node_address(node, "ExternalIP"))),
    ("+OS-Image", Or("status.nodeInfo.osImage", "<unknown>")),
    ("+Kernel-Version", Or("status.nodeInfo.kernelVersion", "<unknown>")),
    ("+Container-Runtime", Or("status.nodeInfo.containerRuntimeVersion", "<unknown>")),
];
const DEPLOYMENT: &[Column] = &[
    NAME,
    ("Ready", Made(cells::ready_replicas)),
    ("Up-to-date", Number("status.updatedReplicas")),
    ("Available", Number("status.availableReplicas")),
    AGE,
];
const REPLICA_SET: &[Column] = &[
    NAME,
    ("Desired", Number("spec.replicas")),
    ("Current", Number("status.replicas")),
    ("Ready", Number("status.readyReplicas")),
    AGE,
];
const DAEMON_SET: &[Column] = &[
    NAME,
    ("Desired", Number("status.desiredNumberScheduled")),
    ("Current", Number("status.currentNumberScheduled")),
    ("Ready", Number("status.numberReady")),
    ("Up-to-date", Number("status.updatedNumberScheduled")),
    ("Available", Number("status.numberAvailable")),
    ("Node Selector", Selector("spec.template.spec.nodeSelector")),
    AGE,
];
const JOB: &[Column] = &[
    NAME,
    ("Status", Made(cells::job_status)),
    ("Completions", Made(cells::job_completions)),
    ("Duration", Timed(cells::job_duration)),
    AGE,
];
const CRON_JOB: &[Column] = &[
    NAME,
    ("Schedule", Text("spec.schedule")),
    ("Timezone", Or("spec.timeZone", NONE)),
    ("Suspend", Made(|job| if job.flag("spec.suspend") { "True" } else { "False" }.to_owned())),
    ("Active", Count("status.active")),
    (
        "Last Schedule",
        Timed(|job, now| job.at("status.lastScheduleTime").as_str().map_or(NONE.into(), |it| cells::age(it, now))),
    ),
    AGE,
    ("+Containers", Each("spec.jobTemplate.spec.template.spec.containers", "name")),
    ("+Images", Each("spec.jobTemplate.spec.template.spec.containers", "image")),
    ("+Selector", Selector("spec.jobTemplate.spec.selector")),
];
const BUDGET: &[Column] = &[
    NAME,
    ("Min Available", Or("spec.minAvailable", "N/A")),
    ("Max Unavailable", Or("spec.maxUnavailable", "N/A")),
    ("Allowed Disruptions", Number("status.disruptionsAllowed")),
    AGE,
];
const EVENT: &[Column] = &[
    (
        "Last Seen",
        Timed(|it, now| {
            cells::seen(it, &["series.lastObservedTime", "lastTimestamp", "firstTimestamp", "eventTime"], now)
        }),
    ),
    ("Type", Text("type")),
    ("Reason", Text("reason")),
    ("Object", Made(cells::event_object)),
    ("+Subobject", Text("involvedObject.fieldPath")),
    ("+Source", Made(cells::event_source)),
    ("Message", Made(|event| event.text("message").trim().to_owned())),
    ("+First Seen", Timed(|event, now| cells::seen(event, &["firstTimestamp", "eventTime"], now))),
    ("+Count", Made(|event| event.int("series.count").max(event.int("count")).max(1).to_string())),
    ("+Name", Text("metadata.name")),
];
const SERVICE: &[Column] = &[
    NAME,
    ("Type", Text("spec.type")),
    ("Cluster-IP", Or("spec.clusterIP", NONE)),
    ("External-IP", Made(cells::external_ips)),
    ("Port(s)", Made(cells::service_ports)),
    AGE,
];
const ENDPOINT_SLICE: &[Column] = &[
    NAME,
    ("AddressType", Text("addressType")),
    (
        "Ports",
        Made(|slice| cells::few(slice.list("ports").iter().map(|port| plain(port.at("port"))).collect(), "<unset>")),
    ),
    (
        "Endpoints",
        Made(|it| {
            cells::few(it.list("endpoints").iter().flat_map(|it| it.list("addresses")).map(plain).collect(), "<unset>")
        }),
    ),
    AGE,
];
const INGRESS: &[Column] = &[
    NAME,
    ("Class", Or("spec.ingressClassName", NONE)),
    (
        "Hosts",
        Made(|it| {
            cells::few(it.list("spec.rules").iter().filter_map(|rule| rule.get("host")).map(plain).collect(), "*")
        }),
    ),
    ("Address", Made(cells::load_balancers)),
    ("Ports", Made(|ingress| if ingress.has("spec.tls") { "80, 443" } else { "80" }.to_owned())),
    AGE,
];
const INGRESS_CLASS: &[Column] = &[
    NAME,
    ("Controller", Text("spec.controller")),
    ("Parameters", Made(|class| kind_and_name(class.at("spec.parameters")))),
    AGE,
];
const AUTOSCALER: &[Column] = &[
    NAME,
    ("Reference", Made(|autoscaler| kind_and_name(autoscaler.at("spec.scaleTargetRef")))),
    ("Targets", Made(cells::autoscaler_targets)),
    ("MinPods", Or("spec.minReplicas", "<unset>")),
    ("MaxPods", Number("spec.maxReplicas")),
    ("Replicas", Number("status.currentReplicas")),
    AGE,
];
const PRIORITY_CLASS: &[Column] = &[
    NAME,
    ("Value", Number("value")),
    ("Global-Default", Or("globalDefault", "false")),
    AGE,
    ("PreemptionPolicy", Text("preemptionPolicy")),
];
const CLAIM: &[Column] = &[
    NAME,
    ("Status", Made(cells::phase)),
    ("Volume", Text("spec.volumeName")),
    ("Capacity", Text("status.capacity.storage")),
    ("Access Modes", Made(|claim| cells::access_modes(claim, "status.accessModes"))),
    ("StorageClass", Text("spec.storageClassName")),
    ("VolumeAttributesClass", Or("spec.volumeAttributesClassName", "<unset>")),
    AGE,
    ("+VolumeMode", Or("spec.volumeMode", "<unset>")),
];
const VOLUME: &[Column] = &[
    NAME,
    ("Capacity", Text("spec.capacity.storage")),
    ("Access Modes", Made(|volume| cells::access_modes(volume, "spec.accessModes"))),
    ("Reclaim Policy", Text("spec.persistentVolumeReclaimPolicy")),
    ("Status", Made(cells::phase)),
    ("Claim", Made(|volume| pair(volume.at("spec.claimRef"), "namespace").unwrap_or_default())),
    ("StorageClass", Text("spec.storageClassName")),
    ("VolumeAttributesClass", Or("spec.volumeAttributesClassName", "<unset>")),
    ("Reason", Text("status.reason")),
    AGE,
    ("+VolumeMode", Or("spec.volumeMode", "<unset>")),
];
const STORAGE_CLASS: &[Column] = &[
    ("Name", Made(|class| cells::marked_default(class, "storageclass.kubernetes.io/is-default-class"))),
    ("Provisioner", Text("provisioner")),
    ("ReclaimPolicy", Or("reclaimPolicy", "Delete")),
    ("VolumeBindingMode", Or("volumeBindingMode", "Immediate")),
    ("AllowVolumeExpansion", Or("allowVolumeExpansion", "false")),
    AGE,
];
const ATTACHMENT: &[Column] = &[
    NAME,
    ("Attacher", Text("spec.attacher")),
    ("PV", Text("spec.source.persistentVolumeName")),
    ("Node", Text("spec.nodeName")),
    ("Attached", Or("status.attached", "false")),
    AGE,
];
const ROLE_BINDING: &[Column] = &[
    NAME,
    ("Role", Made(|binding| kind_and_name(binding.at("roleRef")))),
    AGE,
    ("+Users", Made(|binding| cells::subjects(binding, "User"))),
    ("+Groups", Made(|binding| cells::subjects(binding, "Group"))),
    ("+ServiceAccounts", Made(|binding| cells::subjects(binding, "ServiceAccount"))),
];
const QUOTA: &[Column] =
    &[NAME, ("Request", Made(|it| cells::quota(it, false))), ("Limit", Made(|it| cells::quota(it, true))), AGE];
const CONFIG_MAP: &[Column] =
    &[NAME, ("Data", Made(|it| it.entries("data").chain(it.entries("binaryData")).count().to_string())), AGE];
const REVISION: &[Column] = &[NAME, ("Controller", Made(controller)), ("Revision", Number("revision")), AGE];

/// In runs, so that kinds can share some.
pub(super) fn of(kind: &str) -> &'static [&'static [Column]] {
    match kind {
        "Pod" => &[POD],
        "Node" => &[NODE],
        "Deployment" => &[DEPLOYMENT, TEMPLATE, SELECTOR],
        "ReplicaSet" | "ReplicationController" => &[REPLICA_SET, TEMPLATE, SELECTOR],
        "DaemonSet" => &[DAEMON_SET, TEMPLATE, SELECTOR],
        "StatefulSet" => &[&[NAME, ("Ready", Made(cells::ready_replicas)), AGE], TEMPLATE],
        "Job" => &[JOB, TEMPLATE, SELECTOR],
        "CronJob" => &[CRON_JOB],
        "Scale" => &[&[NAME, ("Desired", Number("spec.replicas")), ("Available", Number("status.replicas")), AGE]],
        "ControllerRevision" => &[REVISION],
        "PodDisruptionBudget" => &[BUDGET],
        "Event" => &[EVENT],
        "Service" => &[SERVICE, SELECTOR],
        "Endpoints" => &[&[NAME, ("Endpoints", Made(cells::endpoints)), AGE]],
        "EndpointSlice" => &[ENDPOINT_SLICE],
        "Ingress" => &[INGRESS],
        "IngressClass" => &[INGRESS_CLASS],
        "NetworkPolicy" => &[&[NAME, ("Pod-Selector", Selector("spec.podSelector")), AGE]],
        "HorizontalPodAutoscaler" => &[AUTOSCALER],
        "PriorityClass" => &[PRIORITY_CLASS],
        "Namespace" => &[&[NAME, ("Status", Text("status.phase")), AGE]],
        "ConfigMap" => &[CONFIG_MAP],
        "Secret" => &[&[NAME, ("Type", Text("type")), ("Data", Count("data")), AGE]],
        "ServiceAccount" => &[&[NAME, ("Secrets", Count("secrets")), AGE]],
        "Lease" => &[&[NAME, ("Holder", Text("spec.holderIdentity")), AGE]],
        "PersistentVolumeClaim" => &[CLAIM],
        "PersistentVolume" => &[VOLUME],
        "StorageClass" => &[STORAGE_CLASS],
        "VolumeAttachment" => &[ATTACHMENT],
        "CSINode" => &[&[NAME, ("Drivers", Count("spec.drivers")), AGE]],
        "RoleBinding" | "ClusterRoleBinding" => &[ROLE_BINDING],
        "ResourceQuota" => &[QUOTA],
        "RuntimeClass" => &[&[NAME, ("Handler", Text("handler")), AGE]],
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            &[&[NAME, ("Webhooks", Count("webhooks")), AGE]]
        }
        "APIService" => &[rare::API_SERVICE],
        "CertificateSigningRequest" => &[rare::SIGNING_REQUEST],
        "ComponentStatus" => &[rare::COMPONENT],
        "CSIDriver" => &[rare::DRIVER],
        "DeviceClass" | "ResourceClaimTemplate" => &[&[NAME, AGE]],
        "PodTemplate" => &[rare::POD_TEMPLATE],
        "ResourceClaim" => &[rare::RESOURCE_CLAIM],
        "ResourceSlice" => &[rare::RESOURCE_SLICE],
        "ServiceCIDR" => &[rare::SERVICE_RANGE],
        "ValidatingAdmissionPolicy" => &[rare::POLICY],
        "ValidatingAdmissionPolicyBinding" => &[rare::POLICY_BINDING],
        "VolumeAttributesClass" => &[&[NAME, ("DriverName", Text("driverName")), AGE]],
        _ => &[&[NAME, ("Created At", Text("metadata.creationTimestamp"))]],
    }
}

pub(super) fn pair(reference: &Value, first: &str) -> Option<String> {
    reference.is_object().then(|| format!("{}/{}", reference.text(first), reference.text("name")))
}

fn kind_and_name(reference: &Value) -> String {
    pair(reference, "kind").unwrap_or(NONE.to_owned())
}

fn controller(document: &Value) -> String {
    let owner = document.list("metadata.ownerReferences").iter().find(|owner| owner.flag("controller"));
    owner.map_or(NONE.to_owned(), |owner| {
        let group = remuda_model::group_of(owner.text("apiVersion"));
        let kind = format!("{}.{group}", owner.text("kind").to_lowercase());
        format!("{}/{}", kind.trim_end_matches('.'), owner.text("name"))
    })
}
