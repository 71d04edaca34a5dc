//! How each drain ended.

use super::{Obstacle, Stuck};
use remuda_engine::admission::Refusal;
use remuda_engine::drain::Reason::*;
use remuda_engine::drain::{Blocker, DrainState};
use remuda_model::{Finalizers, Key, PodKey, Span, Sym, WorkloadKey};
use remuda_sim::{DrainStatus, World};
use schemars::JsonSchema;
use serde::Serialize;

use super::values::{Seconds, unless_lone};
use crate::advice::decision;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DrainOutcome {
    pub node: Sym,
    pub state: DrainEnd,
    pub started_at: Seconds,
    pub ended_at: Option<Seconds>,
    /// The pods that keep it from completing.
    pub blockers: Vec<DrainBlocker>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum DrainEnd {
    Completed,
    /// The run ended first.
    Running,
    /// It can never end.
    Blocked,
    TimedOut,
    /// `kubectl drain` would exit with an error.
    Failed,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DrainBlocker {
    pub pod: PodKey,
    #[serde(serialize_with = "unless_lone")]
    #[schemars(with = "Option<String>")]
    pub workload: Option<WorkloadKey>,
    pub budget: Option<Key>,
    pub kind: BlockerKind,
    /// The same as `message` for the kinds `budget`, `loss` and `terminating`, and as `kind` for any other.
    pub reason: String,
    /// One clause that names the pod, the budget and the reason.
    pub message: String,
    /// The change that was found to help, or else what its owner must decide.
    pub hint: String,
}

/// What keeps a pod on its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum BlockerKind {
    /// A PodDisruptionBudget refuses its eviction.
    Budget,
    /// Evicting it would lose what nobody has agreed to lose.
    Loss,
    /// Its kubelet has not said that it stopped.
    Terminating,
    /// It has stopped, and a finalizer keeps its object.
    Finalizer,
    /// A fail-closed webhook is down, and refuses its eviction or the pod that its budget waits for.
    Webhook,
    /// The pod that its budget waits for would pass a ResourceQuota.
    Quota,
    ControlPlane,
    /// The pod that its budget waits for had its volume on a node that is gone.
    DataLost,
}

impl BlockerKind {
    fn behind(obstacle: Obstacle) -> Option<BlockerKind> {
        match obstacle {
            Obstacle::Webhook => Some(BlockerKind::Webhook),
            Obstacle::Finalizer => Some(BlockerKind::Finalizer),
            Obstacle::Quota => Some(BlockerKind::Quota),
            Obstacle::ControlPlane => Some(BlockerKind::ControlPlane),
            Obstacle::DataLost => Some(BlockerKind::DataLost),
            _ => None,
        }
    }
}

impl DrainBlocker {
    pub(crate) fn of(world: &World, blocker: Blocker) -> DrainBlocker {
        let view = world.view();
        // A budget may only be waiting for a pod that cannot come.
        let top = view.cluster.top_owner(blocker.owner);
        let track =
            world.record().health.track(top).filter(|_| matches!(blocker.reason, Unplaced { .. } | Missing { .. }));
        let behind = track.map(|track| Stuck::of(track.hindrance(&view, top)));
        let behind = behind.and_then(|stuck| Some((BlockerKind::behind(stuck.reason)?, stuck)));
        let kind = match blocker.reason {
            ManyBudgets(_) | NoLimit | NoScale { .. } | NoSlack { .. } => BlockerKind::Budget,
            Unplaced { .. } | Unready { .. } | Missing { .. } => {
                behind.as_ref().map_or(BlockerKind::Budget, |(kind, _)| *kind)
            }
            Unanswered(Refusal::ControlPlane) => BlockerKind::ControlPlane,
            Unanswered(_) => BlockerKind::Webhook,
            Finalizer(_) => BlockerKind::Finalizer,
            Spared { .. } => BlockerKind::Loss,
            Terminating { .. } => BlockerKind::Terminating,
        };
        let message = behind.as_ref().map_or(blocker.to_string(), |(_, stuck)| format!("{blocker}: {}", stuck.message));
        let is_sentence = matches!(kind, BlockerKind::Budget | BlockerKind::Loss | BlockerKind::Terminating);
        DrainBlocker {
            workload: view.top_key(blocker.owner),
            budget: blocker.budget,
            kind,
            reason: if is_sentence { message.clone() } else { kind.to_string() },
            message,
            hint: behind.and_then(|(_, stuck)| stuck.hint).unwrap_or_else(|| decision::for_blocker(&blocker)),
            pod: blocker.pod,
        }
    }
}

impl DrainOutcome {
    pub(crate) fn all(world: &World) -> Vec<DrainOutcome> {
        world.drains().map(|drain| DrainOutcome::of(world, drain)).collect()
    }

    fn of(world: &World, DrainStatus { node, state, started, ended, mut blockers, .. }: DrainStatus) -> DrainOutcome {
        let is_lasting = |blocker: &Blocker| {
            matches!(blocker.reason, ManyBudgets(_) | NoLimit | NoScale { .. } | NoSlack { .. } | Spared { .. })
                || matches!(blocker.reason, Finalizer(name) if name != Finalizers::JOB_TRACKING)
        };
        let state = match state {
            DrainState::Running if world.next_wake().is_none() || blockers.iter().any(is_lasting) => DrainEnd::Blocked,
            DrainState::Running => DrainEnd::Running,
            DrainState::Done => DrainEnd::Completed,
            DrainState::TimedOut => DrainEnd::TimedOut,
            DrainState::Refused | DrainState::Failed => DrainEnd::Failed,
        };
        blockers.sort_by(|one, other| one.pod.cmp(&other.pod));
        let view = world.view();
        let blockers = blockers.into_iter().map(|blocker| DrainBlocker::of(world, blocker));
        let (started_at, ended_at) = (Seconds::at(&view, started), ended.map(|at| Seconds::at(&view, at)));
        DrainOutcome { node, state, started_at, ended_at, blockers: blockers.collect() }
    }

    /// `None` if it has not ended.
    pub fn took(&self) -> Option<Span> {
        Some(self.ended_at?.0 - self.started_at.0)
    }
}
