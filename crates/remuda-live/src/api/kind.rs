//! The kinds that Remuda reads, and where an API server keeps them.

use std::fmt;

use remuda_document::Value;
use remuda_model::{Key, PodKey, Sym};

macro_rules! kinds {
    ($($kind:ident $version:literal $plural:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(clippy::upper_case_acronyms, reason = "they are spelt as Kubernetes spells them")]
        pub(crate) enum Kind { $($kind,)* }

        impl Kind {
            pub(crate) fn name(self) -> &'static str {
                match self { $(Kind::$kind => stringify!($kind),)* }
            }

            pub(crate) fn api_version(self) -> &'static str {
                match self { $(Kind::$kind => $version,)* }
            }

            pub(crate) fn plural(self) -> &'static str {
                match self { $(Kind::$kind => $plural,)* }
            }
        }
    };
}

kinds! {
    Node "v1" "nodes",
    Pod "v1" "pods",
    Namespace "v1" "namespaces",
    Service "v1" "services",
    ReplicationController "v1" "replicationcontrollers",
    LimitRange "v1" "limitranges",
    ResourceQuota "v1" "resourcequotas",
    PersistentVolume "v1" "persistentvolumes",
    PersistentVolumeClaim "v1" "persistentvolumeclaims",
    ConfigMap "v1" "configmaps",
    Secret "v1" "secrets",
    Event "v1" "events",
    Deployment "apps/v1" "deployments",
    ReplicaSet "apps/v1" "replicasets",
    StatefulSet "apps/v1" "statefulsets",
    DaemonSet "apps/v1" "daemonsets",
    Job "batch/v1" "jobs",
    CronJob "batch/v1" "cronjobs",
    PodDisruptionBudget "policy/v1" "poddisruptionbudgets",
    HorizontalPodAutoscaler "autoscaling/v1" "horizontalpodautoscalers",
    PriorityClass "scheduling.k8s.io/v1" "priorityclasses",
    RuntimeClass "node.k8s.io/v1" "runtimeclasses",
    StorageClass "storage.k8s.io/v1" "storageclasses",
    CSIDriver "storage.k8s.io/v1" "csidrivers",
    CSINode "storage.k8s.io/v1" "csinodes",
    VolumeAttachment "storage.k8s.io/v1" "volumeattachments",
    Lease "coordination.k8s.io/v1" "leases",
    AWSNodePool "multicloud.cluster.gke.io/v1" "awsnodepools",
    NodePool "karpenter.sh/v1" "nodepools",
}

/// Where kubelets renew their leases.
pub(crate) const NODE_LEASES: &str = "kube-node-lease";

impl Kind {
    /// The path of its objects in one namespace, or with the empty one of them all.
    pub(crate) fn path(self, namespace: &str) -> String {
        let (version, plural) = (self.api_version(), self.plural());
        let root = if version.contains('/') { "apis" } else { "api" };
        match namespace {
            "" => format!("/{root}/{version}/{plural}"),
            _ => format!("/{root}/{version}/namespaces/{namespace}/{plural}"),
        }
    }

    pub(crate) fn named(self, namespace: &str, name: &str) -> Subject {
        self.of_pod(PodKey { namespace: namespace.into(), name: name.into() })
    }

    pub(crate) fn keyed(self, key: Key) -> Subject {
        self.named(&key.namespace, &key.name)
    }

    pub(crate) fn of_pod(self, key: PodKey) -> Subject {
        Subject { kind: self, key }
    }

    pub(crate) fn of_object(self, object: Value) -> Subject {
        let [namespace, name] = ["namespace", "name"].map(|field| object.get("metadata").get(field).text());
        self.named(namespace.unwrap_or_default(), name.unwrap_or_default())
    }
}

/// Names one object. That of a cluster-wide kind has the empty namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub(crate) kind: Kind,
    pub(crate) key: PodKey,
}

impl Subject {
    pub(crate) fn node(name: Sym) -> Subject {
        Kind::Node.named("", &name)
    }

    pub(crate) fn path(&self) -> String {
        format!("{}/{}", self.kind.path(&self.key.namespace), self.key.name)
    }

    /// Interns the name, so it is not for pods.
    pub(crate) fn interned(&self) -> Key {
        Key { namespace: self.key.namespace, name: Sym::from(&*self.key.name) }
    }
}

/// As `shop/Pod/web` or `Node/worker-1`.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.key.namespace.is_empty() { "" } else { "/" };
        write!(f, "{}{slash}{}/{}", self.key.namespace, self.kind.name(), self.key.name)
    }
}
