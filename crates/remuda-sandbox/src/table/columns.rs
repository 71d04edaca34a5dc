//! The columns of each built-in kind.

use serde_json::Value;

use super::Cell::{Age, Count, Each, Few, Made, Number, Or, Reference, Selector, Text, Timed};
use super::{Column, cells, pod, rare};
use crate::json::Json;

const NONE: &str = "<none>";
pub(super) const UNSET: &str = "<unset>";
pub(super) const NAME: Column = ("Name", Text("metadata.name"));
pub(super) const AGE: Column = ("Age", Age(&["metadata.creationTimestamp"]));
const CONTAINERS: Column = ("+Containers", Each("spec.template.spec.containers", "name"));
const IMAGES: Column = ("+Images", Each("spec.template.spec.containers", "image"));
const SELECTOR: Column = ("+Selector", Selector("spec.selector"));

/// [`NAME`] comes before these, unless one of them has its heading.
pub(super) fn of(kind: &str) -> Vec<Column> {
    match kind {
        "Pod" => vec![
            ("Ready", Made(pod::ready)),
            ("Status", Made(pod::status)),
            ("Restarts", Timed(pod::restarts)),
            AGE,
            ("+IP", Or("status.podIP", NONE)),
            ("+Node", Or("spec.nodeName", NONE)),
            ("+Nominated Node", Or("status.nominatedNodeName", NONE)),
            ("+Readiness Gates", Made(pod::readiness_gates)),
        ],
        "Node" => vec![
            ("Status", Made(cells::node_status)),
            ("Roles", Made(cells::node_roles)),
            AGE,
            ("Version", Text("status.nodeInfo.kubeletVersion")),
            ("+Internal-IP", Made(|node| cells::node_address(node, "InternalIP"))),
            ("+External-IP", Made(|node| cells::node_address(node, "ExternalIP"))),
            ("+OS-Image", Or("status.nodeInfo.osImage", "<unknown>")),
            ("+Kernel-Version", Or("status.nodeInfo.kernelVersion", "<unknown>")),
            ("+Container-Runtime", Or("status.nodeInfo.containerRuntimeVersion", "<unknown>")),
        ],
        "Deployment" => vec![
            ("Ready", Made(cells::ready_replicas)),
            ("Up-to-date", Number("status.updatedReplicas")),
            ("Available", Number("status.availableReplicas")),
            AGE,
            CONTAINERS,
            IMAGES,
            SELECTOR,
        ],
        "ReplicaSet" | "ReplicationController" => vec![
            ("Desired", Number("spec.replicas")),
            ("Current", Number("status.replicas")),
            ("Ready", Number("status.readyReplicas")),
            AGE,
            CONTAINERS,
            IMAGES,
            SELECTOR,
        ],
        "DaemonSet" => vec![
            ("Desired", Number("status.desiredNumberScheduled")),
            ("Current", Number("status.currentNumberScheduled")),
            ("Ready", Number("status.numberReady")),
            ("Up-to-date", Number("status.updatedNumberScheduled")),
            ("Available", Number("status.numberAvailable")),
            ("Node Selector", Selector("spec.template.spec.nodeSelector")),
            AGE,
            CONTAINERS,
            IMAGES,
            SELECTOR,
        ],
        "StatefulSet" => vec![("Ready", Made(cells::ready_replicas)), AGE, CONTAINERS, IMAGES],
        "Job" => vec![
            ("Status", Made(cells::job_status)),
            ("Completions", Made(cells::job_completions)),
            ("Duration", Timed(cells::job_duration)),
            AGE,
            CONTAINERS,
            IMAGES,
            SELECTOR,
        ],
        "CronJob" => vec![
            ("Schedule", Text("spec.schedule")),
            ("Timezone", Or("spec.timeZone", NONE)),
            ("Suspend", Made(|job| if job.flag("spec.suspend") { "True" } else { "False" }.to_owned())),
            ("Active", Count("status.active")),
            ("Last Schedule", Timed(cells::last_schedule)),
            AGE,
            ("+Containers", Each("spec.jobTemplate.spec.template.spec.containers", "name")),
            ("+Images", Each("spec.jobTemplate.spec.template.spec.containers", "image")),
            ("+Selector", Selector("spec.jobTemplate.spec.selector")),
        ],
        "Scale" => vec![("Desired", Number("spec.replicas")), ("Available", Number("status.replicas")), AGE],
        "ControllerRevision" => vec![("Controller", Made(controller)), ("Revision", Number("revision")), AGE],
        "PodDisruptionBudget" => vec![
            ("Min Available", Or("spec.minAvailable", "N/A")),
            ("Max Unavailable", Or("spec.maxUnavailable", "N/A")),
            ("Allowed Disruptions", Number("status.disruptionsAllowed")),
            AGE,
        ],
        "Event" => vec![
            ("Last Seen", Age(&["series.lastObservedTime", "lastTimestamp", "firstTimestamp", "eventTime"])),
            ("Type", Text("type")),
            ("Reason", Text("reason")),
            ("Object", Made(cells::event_object)),
            ("+Subobject", Text("involvedObject.fieldPath")),
            ("+Source", Made(cells::event_source)),
            ("Message", Made(|event| event.text("message").trim().to_owned())),
            ("+First Seen", Age(&["firstTimestamp", "eventTime"])),
            ("+Count", Made(|event| event.int("series.count").max(event.int("count")).max(1).to_string())),
            ("+Name", Text("metadata.name")),
        ],
        "Service" => vec![
            ("Type", Text("spec.type")),
            ("Cluster-IP", Or("spec.clusterIP", NONE)),
            ("External-IP", Made(cells::external_ips)),
            ("Port(s)", Made(cells::service_ports)),
            AGE,
            SELECTOR,
        ],
        "Endpoints" => vec![("Endpoints", Made(cells::endpoints)), AGE],
        "EndpointSlice" => vec![
            ("AddressType", Text("addressType")),
            ("Ports", Few(|slice| slice.list("ports").iter().map(|port| port.at("port")).collect(), UNSET)),
            ("Endpoints", Few(|it| it.list("endpoints").iter().flat_map(|it| it.list("addresses")).collect(), UNSET)),
            AGE,
        ],
        "Ingress" => vec![
            ("Class", Or("spec.ingressClassName", NONE)),
            ("Hosts", Few(|it| it.list("spec.rules").iter().filter_map(|rule| rule.get("host")).collect(), "*")),
            ("Address", Made(cells::load_balancers)),
            ("Ports", Made(|ingress| if ingress.has("spec.tls") { "80, 443" } else { "80" }.to_owned())),
            AGE,
        ],
        "IngressClass" => vec![
            ("Controller", Text("spec.controller")),
            ("Parameters", Reference("spec.parameters", "kind", NONE)),
            AGE,
        ],
        "NetworkPolicy" => vec![("Pod-Selector", Selector("spec.podSelector")), AGE],
        "HorizontalPodAutoscaler" => vec![
            ("Reference", Reference("spec.scaleTargetRef", "kind", NONE)),
            ("Targets", Made(cells::autoscaler_targets)),
            ("MinPods", Or("spec.minReplicas", UNSET)),
            ("MaxPods", Number("spec.maxReplicas")),
            ("Replicas", Number("status.currentReplicas")),
            AGE,
        ],
        "PriorityClass" => vec![
            ("Value", Number("value")),
            ("Global-Default", Or("globalDefault", "false")),
            AGE,
            ("PreemptionPolicy", Text("preemptionPolicy")),
        ],
        "Namespace" => vec![("Status", Text("status.phase")), AGE],
        "ConfigMap" => {
            vec![("Data", Made(|it| it.entries("data").chain(it.entries("binaryData")).count().to_string())), AGE]
        }
        "Secret" => vec![("Type", Text("type")), ("Data", Count("data")), AGE],
        "ServiceAccount" => vec![("Secrets", Count("secrets")), AGE],
        "Lease" => vec![("Holder", Text("spec.holderIdentity")), AGE],
        "PersistentVolumeClaim" => vec![
            ("Status", Made(cells::phase)),
            ("Volume", Text("spec.volumeName")),
            ("Capacity", Text("status.capacity.storage")),
            ("Access Modes", Made(|claim| cells::access_modes(claim, "status.accessModes"))),
            ("StorageClass", Text("spec.storageClassName")),
            ("VolumeAttributesClass", Or("spec.volumeAttributesClassName", UNSET)),
            AGE,
            ("+VolumeMode", Or("spec.volumeMode", UNSET)),
        ],
        "PersistentVolume" => vec![
            ("Capacity", Text("spec.capacity.storage")),
            ("Access Modes", Made(|volume| cells::access_modes(volume, "spec.accessModes"))),
            ("Reclaim Policy", Text("spec.persistentVolumeReclaimPolicy")),
            ("Status", Made(cells::phase)),
            ("Claim", Reference("spec.claimRef", "namespace", "")),
            ("StorageClass", Text("spec.storageClassName")),
            ("VolumeAttributesClass", Or("spec.volumeAttributesClassName", UNSET)),
            ("Reason", Text("status.reason")),
            AGE,
            ("+VolumeMode", Or("spec.volumeMode", UNSET)),
        ],
        "StorageClass" => vec![
            ("Name", Made(|class| cells::marked_default(class, "storageclass.kubernetes.io/is-default-class"))),
            ("Provisioner", Text("provisioner")),
            ("ReclaimPolicy", Or("reclaimPolicy", "Delete")),
            ("VolumeBindingMode", Or("volumeBindingMode", "Immediate")),
            ("AllowVolumeExpansion", Or("allowVolumeExpansion", "false")),
            AGE,
        ],
        "VolumeAttachment" => vec![
            ("Attacher", Text("spec.attacher")),
            ("PV", Text("spec.source.persistentVolumeName")),
            ("Node", Text("spec.nodeName")),
            ("Attached", Or("status.attached", "false")),
            AGE,
        ],
        "CSINode" => vec![("Drivers", Count("spec.drivers")), AGE],
        "RoleBinding" | "ClusterRoleBinding" => vec![
            ("Role", Reference("roleRef", "kind", NONE)),
            AGE,
            ("+Users", Made(|binding| cells::subjects(binding, "User"))),
            ("+Groups", Made(|binding| cells::subjects(binding, "Group"))),
            ("+ServiceAccounts", Made(|binding| cells::subjects(binding, "ServiceAccount"))),
        ],
        "ResourceQuota" => {
            vec![("Request", Made(|it| cells::quota(it, false))), ("Limit", Made(|it| cells::quota(it, true))), AGE]
        }
        "RuntimeClass" => vec![("Handler", Text("handler")), AGE],
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => vec![("Webhooks", Count("webhooks")), AGE],
        _ => rare::of(kind),
    }
}

fn controller(document: &Value) -> String {
    let owner = document.list("metadata.ownerReferences").iter().find(|owner| owner.flag("controller"));
    owner.map_or(NONE.to_owned(), |owner| {
        let group = remuda_model::group_of(owner.text("apiVersion"));
        let kind = format!("{}.{group}", owner.text("kind").to_lowercase());
        format!("{}/{}", kind.trim_end_matches('.'), owner.text("name"))
    })
}
