//! The owners of pods.

use std::sync::Arc;

use crate::{Claim, CountOrPercent, Id, JobRules, Labels, PodSpec, Selector, Span, Sym, Time};

pub type WorkloadId = Id<Workload>;

/// Prints as `shop/Deployment/web`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
#[display("{namespace}/{kind}/{name}")]
pub struct WorkloadKey {
    pub namespace: Sym,
    /// `Pod` for the workload of a bare or static pod.
    pub kind: Sym,
    pub name: Sym,
}

impl WorkloadKey {
    pub fn new(namespace: &str, kind: &str, name: &str) -> WorkloadKey {
        WorkloadKey { namespace: namespace.into(), kind: kind.into(), name: name.into() }
    }

    /// Whether it stands for one bare or static pod.
    pub fn is_lone_pod(&self) -> bool {
        self.kind == "Pod"
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    pub key: WorkloadKey,
    pub owner: Option<WorkloadId>,
    /// Its object names a controller, which the cluster may not hold.
    pub is_controlled: bool,
    pub labels: Labels,
    pub created: Time,
    /// A Job's parallelism, and 1 for a lone pod. Unused for a DaemonSet, and under [`Rules::Passive`].
    pub replicas: u32,
    pub rules: Rules,
    pub selector: Selector,
    pub template: Arc<Template>,
    pub min_ready: Span,
    /// Those of its own annotations that are fields of a profile.
    pub annotations: Labels,
    /// Only a simulation works it out, and only for a topmost owner.
    pub profile: Option<Arc<crate::Profile>>,
    /// Its object was not seen, and it is known only from the pods that name it.
    pub implied: bool,
    /// Bound to Ready, as its exported pods recorded.
    pub recorded_startup: Option<Span>,
    /// Its exported pods all crash or cannot pull their image, for this reason, so new ones of that template will too.
    pub broken: Option<Sym>,
}

impl Workload {
    pub fn new(key: WorkloadKey, rules: Rules, created: Time) -> Workload {
        Workload { key, rules, created, replicas: 1, ..Workload::default() }
    }
}

/// What new pods are made from, before admission.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template {
    pub labels: Labels,
    /// Only those that Remuda acts on.
    pub annotations: Labels,
    pub spec: Arc<PodSpec>,
    /// The names of the claims that it mounts.
    pub claims: Vec<Sym>,
    /// Generic ephemeral volumes, named after the volume. Each pod gets a claim `POD-VOLUME`.
    pub ephemeral_claims: Vec<Claim>,
    pub node_name: Option<Sym>,
    pub gated: bool,
    /// If it runs an autoscaler.
    pub flags: Option<crate::ControllerFlags>,
    /// As [`crate::Finalizers::foreign`].
    pub finalizer: Option<Sym>,
    /// Of the whole template as written, less `pod-template-hash`, so that a change to any field starts a rollout.
    pub fingerprint: u64,
}

/// How a workload keeps its pods.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Rules {
    /// `rolling` is `None` for the strategy Recreate.
    Deployment {
        rolling: Option<Rolling>,
        paused: bool,
        progress_deadline: Span,
    },
    /// Also a ReplicationController.
    ReplicaSet,
    StatefulSet(Arc<StatefulRules>),
    /// `rolling` is `None` for the strategy OnDelete.
    DaemonSet {
        rolling: Option<Rolling>,
    },
    Job(JobRules),
    /// An unknown or missing owner, taken to replace each pod with its like. One that `keeps_names` must wait for the
    /// old pod to be gone, as a StatefulSet does.
    LikeForLike {
        keeps_names: bool,
    },
    /// It owns other workloads and is taken to leave them be: a CronJob, an Argo Rollout, a missing Deployment.
    Passive,
    /// Nothing replaces the pod.
    #[default]
    Bare,
    /// The kubelet runs the pod whatever becomes of its mirror.
    Static,
}

impl Rules {
    /// Whether an autoscaler can set how many pods it has.
    pub fn has_replicas(&self) -> bool {
        !matches!(self, Rules::DaemonSet { .. } | Rules::Job(_) | Rules::Passive | Rules::Bare | Rules::Static)
    }

    /// Whether its pods are there for their node's sake, and never move to another.
    pub fn belongs_to_node(&self) -> bool {
        matches!(self, Rules::Static | Rules::DaemonSet { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rolling {
    pub max_surge: CountOrPercent,
    pub max_unavailable: CountOrPercent,
}

impl Rolling {
    /// How many of a Deployment's replicas may be unavailable. With neither allowed, nothing could ever move.
    pub fn unavailable_of(self, replicas: u32) -> u32 {
        self.max_unavailable.rounded_down(replicas).max(u32::from(self.max_surge.rounded_up(replicas) == 0))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StatefulRules {
    pub parallel: bool,
    /// The lowest ordinal that a rolling update touches, or `None` for the strategy OnDelete.
    pub partition: Option<u32>,
    pub first_ordinal: u32,
    /// Each pod gets a claim `TEMPLATE-POD`.
    pub claim_templates: Vec<Claim>,
}
