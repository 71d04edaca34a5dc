//! How each drain ended.

use remuda_engine::drain::{self, Blocker, Drain, DrainState};
use remuda_model::{NodeId, RemovalReason, RemovalStage, Sym, Time};

use super::{DrainBlocker, DrainEnd, DrainOutcome, workload_name};
use crate::World;

impl World {
    /// Those that a step began, in their order, and then those of condition rules and pools that have not finished.
    pub fn drains(&self) -> Vec<DrainOutcome> {
        let of_rules = self.controllers_drains().map(|(name, node, started)| {
            let pods = self.cluster.tenants(node).filter(|(_, pod)| drain::takes(&self.cluster, pod));
            let blockers: Vec<_> =
                pods.filter_map(|(id, _)| Blocker::of_careful(&self.cluster, &self.settings.autoscaler, id)).collect();
            DrainOutcome {
                node: name.as_str(),
                state: self.state_of_unfinished(&blockers),
                started_at: self.since_start(started),
                ended_at: None,
                blockers: self.in_words(blockers),
            }
        });
        self.control.drains.iter().map(|drain| self.drain_outcome(drain)).chain(of_rules).collect()
    }

    /// The unfinished drains that neither a step nor a roll began.
    pub(crate) fn controllers_drains(&self) -> impl Iterator<Item = (Sym, NodeId, Time)> {
        self.recorder.timeline.open_drains.iter().filter_map(|(name, started)| {
            let id = self.cluster.node_id(*name)?;
            let node = self.cluster.node(id).filter(|node| node.cordoned)?;
            let pool = node.pool.and_then(|pool| self.cluster.pool(pool));
            let is_rolled = pool.is_some_and(|pool| pool.running_roll().is_some());
            // A pool's own drain still waits when a step has begun another of the same node.
            let by_pool = pool
                .and_then(|pool| pool.status.removals.get(&node.machine()))
                .filter(|removal| removal.stage == RemovalStage::Draining && removal.reason != RemovalReason::Unneeded);
            let is_users = self.control.drains.iter().any(|drain| (drain.node(), drain.started()) == (id, *started));
            let has_pods = self.cluster.tenants(id).any(|(_, pod)| drain::takes(&self.cluster, pod));
            let started = if is_users { by_pool?.since } else { *started };
            (has_pods && !is_rolled).then_some((*name, id, started))
        })
    }

    fn drain_outcome(&self, drain: &Drain) -> DrainOutcome {
        let blockers = drain.diagnose(&self.cluster);
        DrainOutcome {
            node: drain.node_name().as_str(),
            state: match drain.state() {
                DrainState::Running => self.state_of_unfinished(&blockers),
                DrainState::Done => DrainEnd::Completed,
                DrainState::TimedOut => DrainEnd::TimedOut,
                DrainState::Refused | DrainState::Failed => DrainEnd::Failed,
            },
            started_at: self.since_start(drain.started()),
            ended_at: drain.ended().map(|at| self.since_start(at)),
            blockers: self.in_words(blockers),
        }
    }

    fn state_of_unfinished(&self, blockers: &[Blocker]) -> DrainEnd {
        use drain::Reason::{ManyBudgets, NoLimit, NoScale, NoSlack, Spared};
        let is_lasting = |blocker: &Blocker| {
            matches!(blocker.reason, ManyBudgets(_) | NoLimit | NoScale { .. } | NoSlack { .. } | Spared { .. })
        };
        if self.next_wake().is_none() || blockers.iter().any(is_lasting) {
            DrainEnd::Blocked
        } else {
            DrainEnd::Running
        }
    }

    fn in_words(&self, mut blockers: Vec<Blocker>) -> Vec<DrainBlocker> {
        blockers.sort_by(|one, other| one.pod.cmp(&other.pod));
        let in_words = |blocker: &Blocker| DrainBlocker {
            pod: blocker.pod.to_string(),
            workload: self.top_key(blocker.owner).and_then(workload_name),
            budget: blocker.budget.map(|budget| budget.to_string()),
            reason: blocker.to_string(),
            hint: blocker.advice(),
        };
        blockers.iter().map(in_words).collect()
    }
}
