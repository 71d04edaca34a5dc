//! The names under which documents are stored.

use remuda_model::{Kind, Sym};

/// A plural and its group, as `pods` or `deployments.apps`. All versions of a kind share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
pub(crate) struct Resource(pub(crate) &'static str);

impl Resource {
    pub(crate) const BUDGETS: Resource = Resource("poddisruptionbudgets.policy");
    pub(crate) const CLAIMS: Resource = Resource("persistentvolumeclaims");
    pub(crate) const CLUSTER_ROLES: Resource = Resource("clusterroles.rbac.authorization.k8s.io");
    pub(crate) const COMPONENTS: Resource = Resource("componentstatuses");
    pub(crate) const CONFIG_MAPS: Resource = Resource("configmaps");
    pub(crate) const CRON_JOBS: Resource = Resource("cronjobs.batch");
    pub(crate) const DAEMON_SETS: Resource = Resource("daemonsets.apps");
    pub(crate) const DEFINITIONS: Resource = Resource("customresourcedefinitions.apiextensions.k8s.io");
    pub(crate) const DEPLOYMENTS: Resource = Resource("deployments.apps");
    pub(crate) const ENDPOINTS: Resource = Resource("endpoints");
    pub(crate) const ENDPOINT_SLICES: Resource = Resource("endpointslices.discovery.k8s.io");
    /// Events of both groups, in the form of the core group.
    pub(crate) const EVENTS: Resource = Resource("events");
    pub(crate) const INGRESSES: Resource = Resource("ingresses.networking.k8s.io");
    pub(crate) const JOBS: Resource = Resource("jobs.batch");
    pub(crate) const LEASES: Resource = Resource("leases.coordination.k8s.io");
    pub(crate) const NAMESPACES: Resource = Resource("namespaces");
    pub(crate) const NODES: Resource = Resource("nodes");
    pub(crate) const PODS: Resource = Resource("pods");
    pub(crate) const PRIORITY_CLASSES: Resource = Resource("priorityclasses.scheduling.k8s.io");
    pub(crate) const QUOTAS: Resource = Resource("resourcequotas");
    pub(crate) const REPLICATION_CONTROLLERS: Resource = Resource("replicationcontrollers");
    pub(crate) const REPLICA_SETS: Resource = Resource("replicasets.apps");
    pub(crate) const SECRETS: Resource = Resource("secrets");
    pub(crate) const SERVICES: Resource = Resource("services");
    pub(crate) const SERVICE_ACCOUNTS: Resource = Resource("serviceaccounts");
    pub(crate) const STATEFUL_SETS: Resource = Resource("statefulsets.apps");
    pub(crate) const STORAGE_CLASSES: Resource = Resource("storageclasses.storage.k8s.io");
    pub(crate) const VOLUMES: Resource = Resource("persistentvolumes");

    pub(crate) fn named(plural: &str, group: &str) -> Resource {
        Resource(if group.is_empty() { Sym::from(plural) } else { Sym::from(format!("{plural}.{group}")) }.as_str())
    }

    /// Its row in the model's table, if it has one.
    pub(crate) fn kind(self) -> Option<Kind> {
        let (plural, group) = (self.plural(), self.group());
        Kind::find(|kind| kind.plural() == plural && kind.group() == group)
    }

    pub(crate) fn plural(self) -> &'static str {
        self.0.split_once('.').map_or(self.0, |(plural, _)| plural)
    }

    pub(crate) fn group(self) -> &'static str {
        self.0.split_once('.').map_or("", |(_, group)| group)
    }

    /// What a field selector may name, besides the name and the namespace.
    pub(crate) fn selectable_fields(self) -> &'static [&'static str] {
        match self {
            Resource::PODS => &[
                "spec.nodeName",
                "status.phase",
                "spec.restartPolicy",
                "spec.schedulerName",
                "spec.serviceAccountName",
                "spec.hostNetwork",
                "status.podIP",
                "status.nominatedNodeName",
            ],
            Resource::EVENTS => &[
                "involvedObject.name",
                "involvedObject.namespace",
                "involvedObject.kind",
                "involvedObject.uid",
                "involvedObject.apiVersion",
                "involvedObject.resourceVersion",
                "involvedObject.fieldPath",
                "reason",
                "reportingComponent",
                "source",
                "type",
            ],
            Resource::NODES => &["spec.unschedulable"],
            Resource::NAMESPACES => &["status.phase"],
            Resource::SECRETS => &["type"],
            Resource::SERVICES => &["spec.clusterIP", "spec.type"],
            Resource::JOBS => &["status.successful"],
            Resource::REPLICA_SETS | Resource::REPLICATION_CONTROLLERS => &["status.replicas"],
            Resource("certificatesigningrequests.certificates.k8s.io") => &["spec.signerName"],
            Resource("resourceslices.resource.k8s.io") => &["spec.nodeName", "spec.driver"],
            _ => &[],
        }
    }
}
