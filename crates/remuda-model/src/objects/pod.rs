//! Pods, and the shapes that like pods share.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use crate::{Cause, Demand, Finalizers, Id, Key, Labels, PodSpec, Span, Sym, Time, WorkloadId, stable_hash};

pub type PodId = Id<Pod>;

/// All of a pod that stays the same while it lives, after admission, less its name.
#[derive(Debug)]
pub struct Shape {
    pub namespace: Sym,
    pub labels: Labels,
    /// Only those that Remuda acts on, such as `safe-to-evict`.
    pub annotations: Labels,
    pub spec: Arc<PodSpec>,
    /// The names of its PersistentVolumeClaims, ephemeral ones included.
    pub claims: Vec<Sym>,
    pub demand: Demand,
    hash: u64,
    pub(crate) placement_hash: OnceLock<u64>,
}

impl Shape {
    pub fn new(
        namespace: Sym,
        labels: Labels,
        annotations: Labels,
        spec: Arc<PodSpec>,
        claims: Vec<Sym>,
    ) -> Arc<Shape> {
        let hash = stable_hash(&(namespace, &labels, &annotations, &spec, &claims));
        Arc::new(Shape {
            namespace,
            labels,
            annotations,
            demand: Demand::of(&spec),
            spec,
            claims,
            hash,
            placement_hash: OnceLock::new(),
        })
    }

    pub fn with_spec(&self, spec: PodSpec) -> Arc<Shape> {
        Shape::new(self.namespace, self.labels.clone(), self.annotations.clone(), Arc::new(spec), self.claims.clone())
    }

    pub fn priority(&self) -> i32 {
        self.spec.priority.unwrap_or(0)
    }
}

impl Eq for Shape {}
impl PartialEq for Shape {
    fn eq(&self, other: &Shape) -> bool {
        self.hash == other.hash
            && (self.namespace, &self.labels, &self.annotations, &self.spec, &self.claims)
                == (other.namespace, &other.labels, &other.annotations, &other.spec, &other.claims)
    }
}

impl Hash for Shape {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
#[display("{namespace}/{name}")]
pub struct PodKey {
    pub namespace: Sym,
    pub name: Arc<str>,
}

impl PodKey {
    pub fn new(namespace: &str, name: &str) -> PodKey {
        PodKey { namespace: namespace.into(), name: name.into() }
    }

    /// Interns the name, so it is not for pods.
    pub fn interned(&self) -> Key {
        Key { namespace: self.namespace, name: Sym::from(&*self.name) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pod {
    pub name: Arc<str>,
    pub shape: Arc<Shape>,
    /// Its controller. A bare or static pod has a workload of its own, so that no rule needs a special case.
    pub owner: WorkloadId,
    /// By name, since a pod outlives its Node object. [`crate::Cluster::host`] finds the node.
    pub node: Option<Sym>,
    /// The one node that a DaemonSet's `matchFields` term allows. It is here so that such pods share a shape.
    pub pinned_to: Option<Sym>,
    /// Where it preempted pods, and waits for them to go.
    pub nominated: Option<Sym>,
    /// It has scheduling gates.
    pub gated: bool,
    /// The scheduler has tried it and found no node.
    pub unschedulable: bool,
    pub phase: Phase,
    pub ready: bool,
    /// Whether its status shows a running container.
    pub containers_running: bool,
    pub restarts: u32,
    /// The annotation `controller.kubernetes.io/pod-deletion-cost`.
    pub deletion_cost: i32,
    /// The fingerprint of the template that it was made from, or 0 for one that is not known.
    pub revision: u64,
    pub created: Time,
    /// When it was bound, where that is known.
    pub bound: Option<Time>,
    /// `status.startTime`.
    pub started: Option<Time>,
    /// When `ready` last changed.
    pub ready_changed: Time,
    /// Set once it has been told to stop.
    pub leaving: Option<Arc<Leaving>>,
    pub finalizers: Finalizers,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Phase {
    #[default]
    Pending,
    Running,
    Succeeded,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Leaving {
    pub since: Time,
    pub grace: Span,
    pub cause: Cause,
}

impl Pod {
    /// A pod as it is when just created.
    pub fn new(name: impl Into<Arc<str>>, shape: Arc<Shape>, owner: WorkloadId, created: Time) -> Pod {
        Pod {
            name: name.into(),
            shape,
            owner,
            node: None,
            pinned_to: None,
            nominated: None,
            gated: false,
            unschedulable: false,
            phase: Phase::Pending,
            ready: false,
            containers_running: false,
            restarts: 0,
            deletion_cost: 0,
            revision: 0,
            created,
            bound: None,
            started: None,
            ready_changed: created,
            leaving: None,
            finalizers: Finalizers::default(),
        }
    }

    pub fn key(&self) -> PodKey {
        PodKey { namespace: self.shape.namespace, name: self.name.clone() }
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }

    /// Whether it has a deletion timestamp. A pod that its kubelet evicts is leaving, but not terminating.
    pub fn is_terminating(&self) -> bool {
        self.leaving.as_ref().is_some_and(|leaving| leaving.cause.deletes())
    }

    /// Whether its controller counts it as a replica.
    pub fn is_active(&self) -> bool {
        !self.is_finished() && !self.is_terminating()
    }

    /// Whether budgets and Services count it.
    pub fn is_healthy(&self) -> bool {
        self.ready && self.is_active()
    }

    /// Whether it waits for a scheduler.
    pub fn is_unbound(&self) -> bool {
        self.node.is_none() && self.is_active()
    }

    pub fn set_ready(&mut self, ready: bool, now: Time) {
        if self.ready != ready {
            (self.ready, self.ready_changed) = (ready, now);
        }
    }
}

impl Phase {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
