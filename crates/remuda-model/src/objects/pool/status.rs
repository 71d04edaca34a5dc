//! What the autoscaler intends for a pool, and what the provider sees.

use std::sync::Arc;

use imbl::OrdMap;

use crate::{Learned, Node, PodKey, Purchase, Roll, Span, Sym, Time, WorkloadKey};

/// Everything that a restarted autoscaler must know. Only the autoscaler writes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PoolStatus {
    /// Counts the writes. One that does not follow from the last is refused, so a stale view cannot undo newer work.
    pub revision: u64,
    /// How many machines it should have, not counting those on their way out.
    pub target: u32,
    /// `None` until the autoscaler has seen the pool.
    pub state: Option<PoolState>,
    /// How many launch tokens it has used.
    pub tokens_used: u64,
    /// By launch token: the machines that are not yet started nodes.
    pub orders: OrdMap<Sym, Order>,
    /// By instance: the machines on their way out.
    pub removals: OrdMap<Sym, Removal>,
    /// The pods that scale-down has asked to evict, for removals that are under way or were abandoned.
    pub evictions: OrdMap<PodKey, Eviction>,
    /// Why it keeps a machine that should go.
    pub waits_for: Option<Arc<str>>,
    pub backoff: Option<Backoff>,
    pub last_scale_up: Option<Time>,
    pub last_scale_down: Option<Time>,
    pub last_failed_scale_down: Option<Time>,
    /// The `version` that its nodes have, or are being brought to.
    pub version: Option<Sym>,
    /// The roll that the last change of that began.
    pub upgrade: Option<Roll>,
    /// When the last finished roll began and ended.
    pub rolled: Option<(Time, Time)>,
    /// `None` until the autoscaler has seen the pool, and for any but an AWSNodePool.
    pub learned: Option<Learned>,
    /// By the [`placement_hash`](crate::Shape::placement_hash) of their pods.
    pub purchases: OrdMap<u64, Purchase>,
}

#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum PoolState {
    Resizing,
    Provisioned,
    Error(Arc<str>),
}

impl PoolState {
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

/// Where a machine stands and what it is: the ways in which the machines of one pool may differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub zone: Option<Sym>,
    pub instance_type: Option<Sym>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub slot: Slot,
    pub since: Time,
    /// It raised the target for pending pods, so the target falls again if it fails.
    pub for_pods: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Removal {
    /// `None` for a machine that never joined.
    pub node: Option<Sym>,
    pub reason: RemovalReason,
    pub stage: RemovalStage,
    /// When this stage began or, once it is terminating, the stage before.
    pub since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantArray)]
pub enum RemovalReason {
    /// Scale-down. It is the one kind that is given up when pods turn out to need the node.
    Unneeded,
    /// The pool's maximum was lowered, or the pool deleted.
    Excess,
    Roll,
    /// A condition rule asked for it, or the machine is off.
    Replace,
    Unregistered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString, strum::VariantArray)]
pub enum RemovalStage {
    /// For its taint to be seen, or in a roll for enough other nodes to be Ready.
    Waiting,
    Draining,
    /// Its pods are gone, and their replacements get a moment to show that they fit elsewhere.
    Drained,
    /// Its node is unreachable, so the machine is switched off before its pods are given up on.
    Stopping,
    /// The provider says that it is off.
    Stopped,
    Terminating,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Eviction {
    pub machine: Sym,
    /// The pod's topmost owner.
    pub workload: WorkloadKey,
    /// When the pod was made, which tells it from a successor of its name.
    pub created: Time,
    /// When it was first asked for or, once its removal is abandoned, when that was.
    pub since: Time,
    /// Once its removal is abandoned: a fingerprint of the cluster's workloads and budgets as they were then.
    pub abandoned_with: Option<u64>,
}

/// A pool launches nothing for a while after a launch has failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backoff {
    pub since: Time,
    pub length: Span,
    pub reason: Arc<str>,
}

impl Backoff {
    pub fn until(&self) -> Time {
        self.since + self.length
    }
}

/// The provider's view of one machine. Only a driver writes it. A machine that has none may still be there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    /// Its Node's [`Node::machine`]. For a launch that was refused, its token.
    pub id: Sym,
    pub pool: Option<Sym>,
    pub token: Option<Sym>,
    pub launched: Time,
    pub state: InstanceState,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InstanceState {
    Pending,
    Running,
    /// Off, and its Node stays.
    Stopped,
    /// Off for good. The cloud deletes its Node once that is no longer Ready.
    Terminated,
    /// It never ran, for this reason.
    Failed(Arc<str>),
}

impl InstanceState {
    pub fn is_off(&self) -> bool {
        !matches!(self, InstanceState::Pending | InstanceState::Running)
    }

    /// Whether there is nothing left to terminate.
    pub fn is_gone(&self) -> bool {
        matches!(self, InstanceState::Terminated | InstanceState::Failed(_))
    }
}

impl Node {
    /// The id of its instance: its `providerID`, or its name where it was written without one.
    pub fn machine(&self) -> Sym {
        self.provider_id.unwrap_or(self.name)
    }

    pub fn slot(&self) -> Slot {
        Slot { zone: self.zone(), instance_type: self.instance_type() }
    }
}
