//! The one table of the kinds that Remuda knows. The reader, the live driver, snapshots and the sandbox go by it.

mod subject;

pub use self::subject::Subject;

use self::InSnapshot::{IfAllowed, Never, Optional, Required};
use self::Purpose::{Held, Noted, Unread, Workload};

/// What Remuda does with the objects of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// They are read into the [`Cluster`](crate::Cluster), and make pods from a template.
    Workload,
    /// They are read into the cluster.
    Held,
    /// They are read, but only the loader has a use for them.
    Noted,
    /// Only a driver reads or writes them.
    Unread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InSnapshot {
    Required,
    /// With what an answer may miss without it.
    Optional(&'static str),
    /// Its pods or nodes tell what an answer needs, or the answer says what it assumed.
    IfAllowed,
    Never,
}

struct Row {
    name: &'static str,
    api_version: &'static str,
    plural: &'static str,
    short_name: &'static str,
    purpose: Purpose,
    snapshot: InSnapshot,
}

macro_rules! kinds {
    ($($kind:ident $version:literal $plural:literal $short:literal $purpose:ident $snapshot:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $($kind,)*
        }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind,)*];
        }

        const ROWS: &[Row] = &[$(Row {
            name: stringify!($kind), api_version: $version, plural: $plural, short_name: $short,
            purpose: $purpose, snapshot: $snapshot,
        },)*];
    };
}

const OWNERS: InSnapshot = Optional("their pods are taken to be replaced like for like");
const VOLUMES: InSnapshot = Optional("a volume may seem free to follow its pod anywhere");
const ATTACHING: InSnapshot = Optional("limits and waits in attaching volumes may be missed");
const WEBHOOKS: InSnapshot = Optional("a webhook that is down may hold back pods that seem free to start");
const NEW_PODS: InSnapshot = Optional("new pods may get other defaults than admission would give them");

// In the order in which a snapshot lists them.
kinds! {
    Node "v1" "nodes" "no" Held Required;
    Namespace "v1" "namespaces" "ns" Held
        Optional("affinity terms that select namespaces by label may match the wrong pods");
    PriorityClass "scheduling.k8s.io/v1" "priorityclasses" "pc" Held NEW_PODS;
    RuntimeClass "node.k8s.io/v1" "runtimeclasses" "" Held NEW_PODS;
    LimitRange "v1" "limitranges" "limits" Held NEW_PODS;
    ResourceQuota "v1" "resourcequotas" "quota" Held Optional("a quota may hold back pods that seem free to start");
    ValidatingWebhookConfiguration "admissionregistration.k8s.io/v1" "validatingwebhookconfigurations" "" Held WEBHOOKS;
    MutatingWebhookConfiguration "admissionregistration.k8s.io/v1" "mutatingwebhookconfigurations" "" Held WEBHOOKS;
    Service "v1" "services" "svc" Held Optional("pods may be spread over nodes differently");
    PodDisruptionBudget "policy/v1" "poddisruptionbudgets" "pdb" Held
        Optional("a drain or scale-down that a budget would block may seem to succeed");
    HorizontalPodAutoscaler "autoscaling/v2" "horizontalpodautoscalers" "hpa" Held
        Optional("replica counts may change in ways that are not shown");
    ScaledObject "keda.sh/v1alpha1" "scaledobjects" "so" Held
        Optional("KEDA may hold replicas to limits that are not shown");
    CronJob "batch/v1" "cronjobs" "cj" Noted Optional("Jobs may start that are not shown");
    AWSNodePool "multicloud.cluster.gke.io/v1" "awsnodepools" "" Held Optional("pools may seem unable to grow");
    NodePool "karpenter.sh/v1" "nodepools" "" Held
        Optional("Karpenter may add and remove nodes in ways that are not shown");
    NodeClaim "karpenter.sh/v1" "nodeclaims" "" Held IfAllowed;
    EC2NodeClass "karpenter.k8s.aws/v1" "ec2nodeclasses" "ec2nc" Held IfAllowed;
    NodeClass "eks.amazonaws.com/v1" "nodeclasses" "" Held IfAllowed;
    AKSNodeClass "karpenter.azure.com/v1beta1" "aksnodeclasses" "aksnc" Held IfAllowed;
    GCENodeClass "karpenter.k8s.gcp/v1alpha1" "gcenodeclasses" "gcenc" Held IfAllowed;
    StorageClass "storage.k8s.io/v1" "storageclasses" "sc" Held Optional("new volumes may be made in the wrong zone");
    CSIDriver "storage.k8s.io/v1" "csidrivers" "" Held ATTACHING;
    CSINode "storage.k8s.io/v1" "csinodes" "" Held ATTACHING;
    Rollout "argoproj.io/v1alpha1" "rollouts" "ro" Noted IfAllowed;
    Cluster "postgresql.cnpg.io/v1" "clusters" "" Noted IfAllowed;
    StrimziPodSet "core.strimzi.io/v1beta2" "strimzipodsets" "sps" Noted IfAllowed;
    KafkaNodePool "kafka.strimzi.io/v1beta2" "kafkanodepools" "knp" Noted Never;
    Deployment "apps/v1" "deployments" "deploy" Workload Optional("a rollout that is under way is not played");
    ReplicaSet "apps/v1" "replicasets" "rs" Workload OWNERS;
    ReplicationController "v1" "replicationcontrollers" "rc" Workload OWNERS;
    StatefulSet "apps/v1" "statefulsets" "sts" Workload OWNERS;
    DaemonSet "apps/v1" "daemonsets" "ds" Workload OWNERS;
    Job "batch/v1" "jobs" "" Workload OWNERS;
    Pod "v1" "pods" "po" Held Required;
    // After the pods, so that the claim of a pod that has just been made is there too.
    PersistentVolumeClaim "v1" "persistentvolumeclaims" "pvc" Held VOLUMES;
    PersistentVolume "v1" "persistentvolumes" "pv" Held VOLUMES;
    VolumeAttachment "storage.k8s.io/v1" "volumeattachments" "" Held ATTACHING;
    ClusterConfig "eksctl.io/v1alpha5" "clusterconfigs" "" Noted Never;
    Provisioner "karpenter.sh/v1alpha5" "provisioners" "" Noted Never;
    ConfigMap "v1" "configmaps" "cm" Unread Never;
    Secret "v1" "secrets" "" Unread Never;
    Event "v1" "events" "ev" Unread Never;
    Lease "coordination.k8s.io/v1" "leases" "" Unread Never;
}

impl Kind {
    pub fn find(is_it: impl Fn(Kind) -> bool) -> Option<Kind> {
        Kind::ALL.iter().copied().find(|kind| is_it(*kind))
    }

    /// As kubectl takes it: by its name, plural or short name, in any case.
    pub fn called(word: &str) -> Option<Kind> {
        let is_word = |own: &&str| !own.is_empty() && own.eq_ignore_ascii_case(word);
        Kind::find(|kind| [kind.name(), kind.plural(), ROWS[kind as usize].short_name].iter().any(is_word))
    }

    /// The name of the kind that a word means, known or not. It takes kubectl's short names, plurals and API groups.
    pub fn spelt(word: &str) -> &str {
        let word = word.split('.').next().unwrap_or(word);
        Kind::called(word).map_or(word, |kind| kind.name())
    }

    pub fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    pub fn api_version(self) -> &'static str {
        ROWS[self as usize].api_version
    }

    pub fn group(self) -> &'static str {
        group_of(self.api_version())
    }

    pub fn plural(self) -> &'static str {
        ROWS[self as usize].plural
    }

    pub fn purpose(self) -> Purpose {
        ROWS[self as usize].purpose
    }

    pub fn in_snapshot(self) -> InSnapshot {
        ROWS[self as usize].snapshot
    }
}

/// The group in an `apiVersion`. The core group is the empty one.
pub fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}
