//! Objects as they were read, before they are tied to each other.

use std::sync::Arc;

use crate::admission::admitted_spec;
use crate::{
    Budget, Claim, Key, Labels, Node, Pod, PodKey, Policies, Policy, Pool, PoolPriorities, Reach, Rules, Selector,
    Shape, Span, StorageClass, Sym, Template, Time, Volume, Workload, WorkloadKey,
};

/// Stands for a time that the input does not give, until time 0 is known.
pub const UNDATED: Time = Time(i64::MIN);

/// The kind of [`Object::Unseen`].
pub const UNSEEN: &str = "UnseenKind";

#[derive(Clone, Debug, PartialEq)]
pub enum Object {
    Node(Box<NodeObject>),
    Pod(Box<PodObject>),
    Workload(Box<WorkloadObject>),
    Budget(Budget),
    Namespace(Sym, Labels),
    Service(Key, crate::Service),
    /// That of a cluster-wide kind has the empty namespace.
    Policy(Key, Policy),
    Claim(Box<Claim>),
    /// With the id that its driver knows it by.
    Volume(Box<Volume>, Option<Sym>),
    StorageClass(StorageClass),
    CsiDriver {
        name: Sym,
        attaches: bool,
    },
    CsiNode {
        name: Sym,
        drivers: Vec<Sym>,
        limits: Vec<(Sym, u32)>,
    },
    /// With its node and volume, if it is attached.
    Attachment(Sym, Option<(Sym, Sym)>),
    Autoscaler(Arc<crate::Autoscaler>),
    CronJob(Key),

    /// An AWSNodePool, or the node groups of an eksctl file.
    Pools(Vec<Pool>),
    /// The ConfigMap of Cluster Autoscaler's `priority` expander.
    PoolPriorities(PoolPriorities),
    /// Its status ConfigMap.
    AutoscalerStatus(Vec<crate::GroupLimits>),
    Karpenter(crate::karpenter::KarpenterObject),
    /// A custom resource whose operator is played.
    Plan(Box<Plan>),
    /// A custom resource whose operator would run pods for it.
    Operated(WorkloadKey),
    /// A snapshot's word of a kind that it could not read, and of what an answer may therefore miss.
    Unseen(String),
    /// Of a kind that Remuda does not act on.
    Skipped(Sym),
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodeObject {
    pub node: Node,
    /// The ids, as in [`Object::Volume`], of `status.volumesAttached`.
    pub attached: Vec<Sym>,
    pub last_heartbeat: Option<Time>,
    pub exported: bool,
    /// `spec.taints` is written, so applying it replaces the node's.
    pub sets_taints: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PodObject {
    /// Its `owner` is not yet set, and its shape is as written.
    pub pod: Pod,
    pub owner: Option<WorkloadKey>,
    /// It comes from an API server, so admission has seen it.
    pub exported: bool,
    pub has_status: bool,
    pub is_static: bool,
    /// Named after their volumes.
    pub ephemeral_claims: Vec<Claim>,
    /// Why a container does not start, such as `CrashLoopBackOff`.
    pub trouble: Option<Sym>,
    /// Bound to Ready, unless it has restarted or flapped since.
    pub startup: Option<Span>,
    /// Its spec has changed since it was made, as in a resize.
    pub is_edited: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadObject {
    /// Its `owner` is not yet set.
    pub workload: Workload,
    pub owner: Option<WorkloadKey>,
    pub exported: bool,
    pub sets_replicas: bool,
    /// A label that only its up-to-date pods carry, where its status shows that some may not be.
    pub current_label: Option<(Sym, Sym)>,
    /// `deployment.kubernetes.io/revision`. A Deployment has it only if its controller has acted on this template.
    pub rollout: Option<Sym>,
}

/// What an operator runs for a custom resource. Where the input has its pods, they count instead.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub given: WorkloadObject,
    pub budgets: Vec<Budget>,
    /// The Deployment whose template it runs, if it has none of its own.
    pub template_of: Option<WorkloadKey>,
}

impl Object {
    /// Its kind and name. Cluster-wide objects have the empty namespace.
    pub fn identity(&self) -> Option<(&'static str, PodKey)> {
        let global = |name: &Sym| Key { namespace: Sym::default(), name: *name };
        let local = |key: &WorkloadKey| (key.kind.as_str(), Key { namespace: key.namespace, name: key.name });
        let (kind, key) = match self {
            Object::Pod(given) => return Some(("Pod", given.pod.key())),
            Object::Node(given) => ("Node", global(&given.node.name)),
            Object::Workload(given) => local(&given.workload.key),
            Object::Operated(key) => local(key),
            Object::Plan(plan) => local(&plan.given.workload.key),
            Object::Budget(budget) => ("PodDisruptionBudget", budget.key),
            Object::Namespace(name, _) => ("Namespace", global(name)),
            Object::Service(key, _) => ("Service", *key),
            Object::Policy(key, policy) => (policy.kind().name(), *key),
            Object::Claim(claim) => ("PersistentVolumeClaim", claim.key),
            Object::Volume(volume, _) => ("PersistentVolume", global(&volume.name)),
            Object::StorageClass(class) => ("StorageClass", global(&class.name)),
            Object::CsiDriver { name, .. } => ("CSIDriver", global(name)),
            Object::CsiNode { name, .. } => ("CSINode", global(name)),
            Object::Attachment(name, _) => ("VolumeAttachment", global(name)),
            Object::Autoscaler(it) => (it.kind.name(), it.key),
            Object::CronJob(key) => ("CronJob", *key),

            Object::Karpenter(object) => (object.identity().0.name(), global(&object.identity().1)),
            Object::Pools(pools) if pools.len() == 1 => ("pool", global(&pools[0].name)),
            Object::Pools(_)
            | Object::PoolPriorities(_)
            | Object::AutoscalerStatus(_)
            | Object::Unseen(_)
            | Object::Skipped(_) => return None,
        };
        Some((kind, PodKey { namespace: key.namespace, name: key.name.as_str().into() }))
    }

    /// What it bears on, if that is less than the whole cluster.
    pub fn reach(&self) -> Option<Reach> {
        Some(match self {
            Object::Node(given) => Reach::Node(given.node.name),
            Object::CsiNode { name, .. } => Reach::Node(*name),
            Object::Pod(given) => {
                Reach::Pod(Key { namespace: given.pod.shape.namespace, name: (*given.pod.name).into() })
            }
            Object::Workload(given) => Reach::Owner(given.workload.key),
            Object::Plan(plan) => Reach::Owner(plan.given.workload.key),
            Object::Autoscaler(it) => Reach::Owner(it.target),
            Object::Claim(claim) => Reach::Claim(claim.key),
            Object::Volume(volume, _) => Reach::Volume(volume.name),
            Object::Budget(Budget { key, .. }) | Object::Service(key, _) | Object::CronJob(key) => {
                Reach::Namespace(key.namespace)
            }
            Object::Policy(key, _) if !key.namespace.is_empty() => Reach::Namespace(key.namespace),
            Object::Namespace(name, _) => Reach::Namespace(*name),
            _ => return None,
        })
    }
}

/// Replaces [`UNDATED`].
pub fn date(time: &mut Time, now: Time) {
    if *time == UNDATED {
        *time = now;
    }
}

impl NodeObject {
    pub fn dated(&self, now: Time) -> Node {
        let mut node = self.node.clone();
        date(&mut node.created, now);
        node.conditions.iter_mut().for_each(|condition| date(&mut condition.since, now));
        node
    }
}

impl PodObject {
    /// Its shape with all that admission adds, and whether the API server would accept it.
    pub fn admitted(&self, policies: &Policies) -> (Arc<Shape>, Result<(), String>) {
        let Shape { namespace, labels, annotations, spec, claims, .. } = &*self.pod.shape;
        let (spec, verdict) = admitted_spec(policies, *namespace, labels, spec);
        (Shape::new(*namespace, labels.clone(), annotations.clone(), spec, claims.clone()), verdict)
    }

    /// The claims that Kubernetes makes for its generic ephemeral volumes.
    pub fn own_claims(&self) -> impl Iterator<Item = Claim> {
        self.ephemeral_claims.iter().map(|template| {
            let name = as_read(&format!("{}-{}", self.pod.name, template.key.name));
            Claim { key: Key { name, ..template.key }, ..template.clone() }
        })
    }

    /// What its like would be made from, on any node.
    pub fn template(&self) -> Template {
        let shape = &self.pod.shape;
        let own: Vec<Sym> = self.own_claims().map(|claim| claim.key.name).collect();
        let spec = if shape.spec.is_resized() { Arc::new(shape.spec.unresized()) } else { shape.spec.clone() };
        Template {
            labels: shape.labels.clone(),
            annotations: shape.annotations.clone(),
            claims: shape.claims.iter().copied().filter(|name| !own.contains(name)).collect(),
            ephemeral_claims: self.ephemeral_claims.clone(),
            node_name: None,
            gated: false,
            flags: None,
            finalizer: self.pod.finalizers.foreign,
            fingerprint: crate::stable_hash(&spec).max(1),
            spec,
        }
    }

    /// The workload that stands for it when nothing owns it.
    pub fn lone_workload(&self, now: Time) -> Workload {
        let shape = &self.pod.shape;
        let key = WorkloadKey { namespace: shape.namespace, kind: "Pod".into(), name: as_read(&self.pod.name) };
        Workload {
            is_controlled: self.owner.is_some(),
            labels: shape.labels.clone(),
            selector: Selector::of(&shape.labels),
            template: Arc::new(Template { node_name: self.pod.node.filter(|_| self.is_static), ..self.template() }),
            ..Workload::new(key, if self.is_static { Rules::Static } else { Rules::Bare }, now)
        }
    }
}

/// A name that was borrowed when its object was read stays on loan.
fn as_read(name: &str) -> Sym {
    Sym::find(name).unwrap_or_else(|| name.into())
}
